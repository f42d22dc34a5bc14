"""The name and keys of each action that a menu, a shortcut or the palette offers.

`MainWindow` says what each one does.
"""

import sys
from typing import NamedTuple

from PySide6.QtGui import QKeySequence

from doorsill.core.language import tr

MAC = sys.platform == "darwin"


class Action(NamedTuple):
    text: str
    keys: str = ""  # any of these, with spaces between; "Ctrl" is Command on macOS
    needs_chat: bool = False
    needs_project: bool = False


ACTIONS = {
    "new_chat": Action(tr("New chat"), "Ctrl+N"),
    "new_project": Action(tr("New project…")),
    "project_chat": Action(tr("New chat in this project"), "Ctrl+Shift+N", needs_project=True),
    "project_settings": Action(tr("Project settings…"), needs_project=True),
    "attach": Action(tr("Attach files…"), "Ctrl+O"),
    "add_server": Action(tr("Add a server…"), "Ctrl+Shift+M"),
    "import_servers": Action(tr("Import servers…")),
    "import_chats": Action(tr("Import chats…")),
    "back_up": Action(tr("Back up…")),
    "restore": Action(tr("Restore a backup…")),
    "key": Action(tr("API key…")),
    "settings": Action(tr("Settings…"), "Ctrl+,"),
    "quit": Action(tr("Quit"), "Ctrl+Q"),
    "find": Action(tr("Find in this chat"), "Ctrl+F", needs_chat=True),
    "search": Action(tr("Search chats…"), "Ctrl+Shift+F"),
    "search_project": Action(tr("Search in this project…"), needs_project=True),
    "stop": Action(tr("Stop"), "Esc"),  # English: a key.
    "question": Action(tr("Go to the waiting question"), "Ctrl+Shift+A"),
    "rename": Action(tr("Rename chat…"), "F2", needs_chat=True),
    "name": Action(tr("Have Claude name it"), needs_chat=True),
    "pin": Action(tr("Pin chat"), "Ctrl+Shift+D", needs_chat=True),
    "move": Action(tr("Move to project…"), needs_chat=True),
    "changes": Action(tr("Changed files…"), needs_chat=True),
    "export_word": Action(tr("Export as Word…"), needs_chat=True),
    "export_pdf": Action(tr("Export as PDF…"), needs_chat=True),
    "export_html": Action(tr("Export as HTML…"), needs_chat=True),
    "export_markdown": Action(tr("Export as Markdown…"), "Ctrl+Shift+E", needs_chat=True),
    "export_json": Action(tr("Export as JSON…"), needs_chat=True),
    "print": Action(tr("Print…"), "Ctrl+P", needs_chat=True),
    # Deleting has no shortcut, which a slip could press while typing. The chat list takes Delete.
    "delete": Action(tr("Delete chat"), needs_chat=True),
    "undo_delete": Action(tr("Undo delete"), "Ctrl+Shift+T"),
    "next_chat": Action(
        tr("Next chat"), "Ctrl+Shift+] Meta+Tab" if MAC else "Ctrl+PgDown Ctrl+Tab"
    ),
    "previous_chat": Action(
        tr("Previous chat"), "Ctrl+Shift+[ Meta+Shift+Tab" if MAC else "Ctrl+PgUp Ctrl+Shift+Tab"
    ),
    "palette": Action(tr("Command palette…"), "Ctrl+K Ctrl+Shift+P"),
    "composer": Action(tr("Go to the message box"), "Ctrl+L"),
    "chats": Action(tr("Go to the chat list"), "Ctrl+Shift+L"),
    "servers": Action(tr("Servers"), "Ctrl+Shift+S"),
    "permissions": Action(tr("Permissions"), "Ctrl+Shift+R"),
    "audit": Action(tr("Audit log")),
    "skills": Action(tr("Skills")),
    "spending": Action(tr("Spending")),
    "log": Action(tr("Show or hide the log"), "Ctrl+J"),
    "sidebar": Action(tr("Show or hide the sidebar"), "Ctrl+B"),
    "zoom_in": Action(tr("Zoom in"), "Ctrl++ Ctrl+="),
    "zoom_out": Action(tr("Zoom out"), "Ctrl+-"),
    "zoom_reset": Action(tr("Actual size"), "Ctrl+0"),
    "theme_system": Action(tr("System theme")),
    "theme_light": Action(tr("Light theme")),
    "theme_dark": Action(tr("Dark theme")),
    "full_screen": Action(tr("Full screen"), "Meta+Ctrl+F" if MAC else "F11"),
    "manual": Action(tr("Manual"), "Ctrl+? F1" if MAC else "F1"),
    "shortcuts": Action(tr("Keyboard shortcuts"), "Ctrl+/"),
    "diagnostics": Action(tr("Copy diagnostics")),
    "updates": Action(tr("Check for updates…")),
    "about": Action(tr("About Doorsill")),
}
EXPORT_ACTIONS = (*(name for name in ACTIONS if name.startswith("export_")), "print")


def shortcut_text(name: str) -> str:
    """An action's first shortcut, as this platform writes it."""
    first = ACTIONS[name].keys.partition(" ")[0]
    return QKeySequence(first).toString(QKeySequence.SequenceFormat.NativeText)
