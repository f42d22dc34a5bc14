"""The items of the menus and the shortcuts, made from the declared actions."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar

from doorsill.core.language import tr, tr_in
from doorsill.core.messages.chats import Chat
from doorsill.core.release import release_address
from doorsill.desktop.shell.actions import ACTIONS

# Each text is a group of items, between lines.
# English: these are keys, and TITLES has the words.
LAYOUT = {
    "File": [
        "new_chat attach",
        "new_project project_chat project_settings",
        "add_server import_servers",
        "import_chats back_up restore",
        "key settings",
        "quit",
    ],
    "Edit": ["undo redo", "cut copy paste select_all", "find search search_project"],
    "Chat": [
        "stop question",
        "rename name pin move changes",
        "export_word export_pdf export_html export_markdown export_json print",
        "delete undo_delete",
        "next_chat previous_chat composer chats",
    ],
    "View": [
        "palette",
        "servers skills permissions audit spending",
        "sidebar log",
        "zoom_in zoom_out zoom_reset",
        "theme_system theme_light theme_dark",
        "full_screen",
    ],
    "Help": ["manual shortcuts", "diagnostics updates", "about"],
}
EDITING = {
    "undo": (tr_in("typing", "Undo"), QKeySequence.StandardKey.Undo),
    "redo": (tr("Redo"), QKeySequence.StandardKey.Redo),
    "cut": (tr("Cut"), QKeySequence.StandardKey.Cut),
    "copy": (tr("Copy"), QKeySequence.StandardKey.Copy),
    "paste": (tr("Paste"), QKeySequence.StandardKey.Paste),
    "select_all": (tr("Select all"), QKeySequence.StandardKey.SelectAll),
}
# Other keys act once however long they are held, or the Esc that denies would stop the turn too.
REPEATING = ("next_chat", "previous_chat", "zoom_in", "zoom_out")
# macOS moves these into the menu that bears the program's name.
ROLES = {
    "about": QAction.MenuRole.AboutRole,
    "updates": QAction.MenuRole.ApplicationSpecificRole,
    "settings": QAction.MenuRole.PreferencesRole,
    "quit": QAction.MenuRole.QuitRole,
}


class Menus(QObject):
    """Fills the menus that `add_empty_menus` made, and keeps their items up to date."""

    def __init__(
        self, bar: QMenuBar, by_title: dict[str, QMenu], run: Callable[[str], object]
    ) -> None:
        super().__init__(bar)
        self._bar = bar
        self._run = run
        self.by_title = by_title
        names = [name for name in ACTIONS if name != "updates" or release_address()]
        self.actions = {name: self._declared(name) for name in names}
        items = self.actions | {name: self._editing(*edit) for name, edit in EDITING.items()}
        for title, menu in self.by_title.items():
            for group in LAYOUT[title]:
                menu.addSeparator()  # Qt does not draw one that comes first.
                menu.addActions([items[name] for name in group.split() if name in items])

    def refresh(
        self, chat: Chat | None, *, in_chat: bool, in_project: bool, can_undo_delete: bool
    ) -> None:
        """`chat` is the one on show, and is None while its first prompt is not yet stored."""
        for name, action in self.actions.items():
            action.setEnabled(
                in_project
                if ACTIONS[name].needs_project
                else in_chat or not ACTIONS[name].needs_chat
            )
        self.actions["undo_delete"].setEnabled(can_undo_delete)
        self.actions["pin"].setText(tr("Unpin chat") if chat and chat.pinned else tr("Pin chat"))

    def on_offer(self) -> dict[str, str]:
        """The texts of the actions that can be run now, by name."""
        return {name: action.text() for name, action in self.actions.items() if action.isEnabled()}

    def _declared(self, name: str) -> QAction:
        action = QAction(ACTIONS[name].text, self)
        action.setShortcuts([QKeySequence(keys) for keys in ACTIONS[name].keys.split()])
        action.setAutoRepeat(name in REPEATING)
        action.setMenuRole(ROLES.get(name, QAction.MenuRole.NoRole))
        action.triggered.connect(lambda: self._run(name))
        self._bar.window().addAction(action)
        return action

    def _editing(self, text: str, keys: QKeySequence.StandardKey) -> QAction:
        action = QAction(text, self)
        action.setShortcut(keys)
        # The keys are only shown here: the control that has the focus takes them itself.
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: _press(QKeySequence(keys)))
        return action


def _press(keys: QKeySequence) -> None:
    if target := QApplication.focusWidget():
        key = keys[0]  # type: ignore[index]
        QApplication.sendEvent(
            target, QKeyEvent(QEvent.Type.KeyPress, key.key(), key.keyboardModifiers())
        )
