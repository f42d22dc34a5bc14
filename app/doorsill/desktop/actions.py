"""Everything that the window does on a shortcut, declared once."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QAction, QKeySequence

if TYPE_CHECKING:
    from doorsill.desktop.main_window import MainWindow


class Action(NamedTuple):
    text: str
    keys: str  # "Ctrl" is Command on macOS
    run: Callable[["MainWindow"], object]


ACTIONS = {
    "new_chat": Action("New chat", "Ctrl+N", lambda window: window.new_chat()),
    "next_chat": Action("Next chat", "Ctrl+PgDown", lambda window: window.sidebar.chats.step(1)),
    "previous_chat": Action(
        "Previous chat", "Ctrl+PgUp", lambda window: window.sidebar.chats.step(-1)
    ),
    "composer": Action("Go to the message box", "Ctrl+L", lambda window: window.show_chat()),
    "find": Action("Find in this chat", "Ctrl+F", lambda window: window.chat.open_find()),
    "stop": Action("Stop", "Esc", lambda window: window.escape()),
    "servers": Action("Servers", "Ctrl+Shift+S", lambda window: window.show_servers()),
    "add_server": Action("Add a server…", "", lambda window: window.show_servers().open_add()),
    "permissions": Action("Permissions", "Ctrl+Shift+R", lambda window: window.show_permissions()),
    "log": Action("Log", "Ctrl+J", lambda window: window.toggle_log()),
    "key": Action("API key…", "", lambda window: window.open_key_form()),
    "quit": Action("Quit", "Ctrl+Q", lambda window: window.close()),
}


def install_actions(window: "MainWindow") -> None:
    """Give the window a `QAction` for each entry, named by its key."""
    for name, declared in ACTIONS.items():
        action = QAction(declared.text, window)
        action.setObjectName(name)
        action.setShortcut(QKeySequence(declared.keys))
        action.triggered.connect(lambda _=False, name=name: window.run(name))
        window.addAction(action)


def shortcut_text(name: str) -> str:
    """An action's keys as this platform writes them."""
    return QKeySequence(ACTIONS[name].keys).toString(QKeySequence.SequenceFormat.NativeText)
