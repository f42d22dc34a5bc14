"""The name and keys of each action that a menu, a shortcut or the palette offers.

`MainWindow` says what each one does.
"""

import sys
from typing import NamedTuple

from PySide6.QtGui import QKeySequence

from doorsill.core.language import tr

MAC = sys.platform == "darwin"


class MenuAction(NamedTuple):
    text: str
    keys: str = ""  # any of these, with spaces between; "Ctrl" is Command on macOS
    needs_chat: bool = False
    needs_project: bool = False


ACTIONS = {
    "new_chat": MenuAction(tr("New chat"), "Ctrl+N"),
    "new_project": MenuAction(tr("New project…")),
    "project_chat": MenuAction(tr("New chat in this project"), "Ctrl+Shift+N", needs_project=True),
    "project_settings": MenuAction(tr("Project settings…"), needs_project=True),
    "attach": MenuAction(tr("Attach files…"), "Ctrl+O"),
    "add_server": MenuAction(tr("Add a server…"), "Ctrl+Shift+M"),
    "import_servers": MenuAction(tr("Import servers…")),
    "import_chats": MenuAction(tr("Import chats…")),
    "back_up": MenuAction(tr("Back up…")),
    "restore": MenuAction(tr("Restore a backup…")),
    "key": MenuAction(tr("API key…")),
    "settings": MenuAction(tr("Settings…"), "Ctrl+,"),
    "quit": MenuAction(tr("Quit"), "Ctrl+Q"),
    "find": MenuAction(tr("Find in this chat"), "Ctrl+F", needs_chat=True),
    "search": MenuAction(tr("Search chats…"), "Ctrl+Shift+F"),
    "search_project": MenuAction(tr("Search in this project…"), needs_project=True),
    "stop": MenuAction(tr("Stop"), "Esc"),  # English: a key.
    "question": MenuAction(tr("Go to the waiting question"), "Ctrl+Shift+A"),
    "rename": MenuAction(tr("Rename chat…"), "F2", needs_chat=True),
    "name": MenuAction(tr("Have Claude name it"), needs_chat=True),
    "pin": MenuAction(tr("Pin chat"), "Ctrl+Shift+D", needs_chat=True),
    "move": MenuAction(tr("Move to project…"), needs_chat=True),
    "changes": MenuAction(tr("Changed files…"), needs_chat=True),
    "export_word": MenuAction(tr("Export as Word…"), needs_chat=True),
    "export_pdf": MenuAction(tr("Export as PDF…"), needs_chat=True),
    "export_html": MenuAction(tr("Export as HTML…"), needs_chat=True),
    "export_markdown": MenuAction(tr("Export as Markdown…"), "Ctrl+Shift+E", needs_chat=True),
    "export_json": MenuAction(tr("Export as JSON…"), needs_chat=True),
    "print": MenuAction(tr("Print…"), "Ctrl+P", needs_chat=True),
    # Deleting has no shortcut, which a slip could press while typing. The chat list takes Delete.
    "delete": MenuAction(tr("Delete chat"), needs_chat=True),
    "undo_delete": MenuAction(tr("Undo delete"), "Ctrl+Shift+T"),
    "next_chat": MenuAction(
        tr("Next chat"), "Ctrl+Shift+] Meta+Tab" if MAC else "Ctrl+PgDown Ctrl+Tab"
    ),
    "previous_chat": MenuAction(
        tr("Previous chat"), "Ctrl+Shift+[ Meta+Shift+Tab" if MAC else "Ctrl+PgUp Ctrl+Shift+Tab"
    ),
    "palette": MenuAction(tr("Command palette…"), "Ctrl+K Ctrl+Shift+P"),
    "composer": MenuAction(tr("Go to the message box"), "Ctrl+L"),
    "chats": MenuAction(tr("Go to the chat list"), "Ctrl+Shift+L"),
    "servers": MenuAction(tr("Servers"), "Ctrl+Shift+S"),
    "permissions": MenuAction(tr("Permissions"), "Ctrl+Shift+R"),
    "audit": MenuAction(tr("Audit log")),
    "skills": MenuAction(tr("Skills")),
    "spending": MenuAction(tr("Spending")),
    "log": MenuAction(tr("Show or hide the log"), "Ctrl+J"),
    "sidebar": MenuAction(tr("Show or hide the sidebar"), "Ctrl+B"),
    "zoom_in": MenuAction(tr("Zoom in"), "Ctrl++ Ctrl+="),
    "zoom_out": MenuAction(tr("Zoom out"), "Ctrl+-"),
    "zoom_reset": MenuAction(tr("Actual size"), "Ctrl+0"),
    "theme_system": MenuAction(tr("System theme")),
    "theme_light": MenuAction(tr("Light theme")),
    "theme_dark": MenuAction(tr("Dark theme")),
    "full_screen": MenuAction(tr("Full screen"), "Meta+Ctrl+F" if MAC else "F11"),
    "manual": MenuAction(tr("Manual"), "Ctrl+? F1" if MAC else "F1"),
    "shortcuts": MenuAction(tr("Keyboard shortcuts"), "Ctrl+/"),
    "diagnostics": MenuAction(tr("Copy diagnostics")),
    "updates": MenuAction(tr("Check for updates…")),
    "about": MenuAction(tr("About Doorsill")),
}
EXPORT_ACTIONS = (*(name for name in ACTIONS if name.startswith("export_")), "print")


def shortcut_text(name: str) -> str:
    """An action's first shortcut, as this platform writes it."""
    first = ACTIONS[name].keys.partition(" ")[0]
    return QKeySequence(first).toString(QKeySequence.SequenceFormat.NativeText)
