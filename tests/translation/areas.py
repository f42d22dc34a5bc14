"""The areas of the app. Each has a catalog of its own, so translators never share a file."""

from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
APP = CHECKOUT / "app" / "doorsill"
CATALOGS = CHECKOUT / "resources" / "locale" / "fr"
# A file belongs to the area with the longest prefix of its path.
AREAS = {
    "terminal": "cli/",
    "chat": "desktop/",
    "manage": """desktop/servers/ desktop/directory/ desktop/permissions/ desktop/settings/
        desktop/addons/ desktop/projects/ desktop/skills/ desktop/spending/ desktop/log/
        desktop/own_data/ core/messages/settings.py""",
    "core": "core/ consent/ directory/",
    "engine": "engine/ skills/ undo/ backup/ chat_import/",
    "services": "",
}
# The bundled server speaks English. `sources.py` asks it for its titles and descriptions.
ENGLISH_ONLY = ("notes/",)


def area_of(path):
    name = path.relative_to(APP).as_posix()
    owners = [(len(p), a) for a, all in AREAS.items() for p in all.split() if name.startswith(p)]
    return max(owners, default=(0, "services"))[1]


def files_of(area):
    return [
        path
        for path in sorted(APP.rglob("*.py"))
        if area_of(path) == area and not path.relative_to(APP).as_posix().startswith(ENGLISH_ONLY)
    ]
