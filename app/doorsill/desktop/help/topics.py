"""The section of the manual for each page, dialog and group of settings."""

SHORTCUTS = "shortcuts"  # This page is made from the window's actions, so it has no file.
TOPICS = {
    "contents": "README.md",
    "shortcuts": SHORTCUTS,
    "servers": "servers.md",
    "add_server": "directory.md",
    "permissions": "permissions.md#rules",
    "audit": "permissions.md#the-audit-log",
    "log": "troubleshooting.md#the-log",
    "skills": "skills.md",
    "spending": "spending.md",
    "projects": "projects.md",
    "changes": "undo.md",
    "general_settings": "configuration.md#settings",
    "account_settings": "providers.md",
    "tool_settings": "server-tools.md",
    "credentials": "providers.md#keys-and-workspaces",
    # These four are named as their tables in settings.toml are.
    "scripts": "scripts.md",
    "web_search": "server-tools.md#domain-filters",
    "web_fetch": "server-tools.md#domain-filters",
    "code_execution": "server-tools.md#code-execution",
    "limit_settings": "spending.md#limits",
    "addons": "addons.md",
    "policy": "administrators.md",
}
