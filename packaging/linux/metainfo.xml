<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.doorsill.Doorsill</id>
  <name>Doorsill</name>
  <summary>Chat with Claude, and decide which tools it may use</summary>
  <summary xml:lang="fr">Discutez avec Claude et décidez des outils qu’il peut utiliser</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Doorsill lets Claude use the tools of Model Context Protocol servers. It shows each call
      before it runs, and keeps chats on this computer.
    </p>
  </description>
  <launchable type="desktop-id">doorsill.desktop</launchable>
  <provides>
    <binary>doorsill</binary>
    <mediatype>application/x-mcpb</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="@@{version}" date="@@{date}"/>
  </releases>
</component>
