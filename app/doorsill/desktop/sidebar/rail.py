"""The column of icons that replaces the sidebar while that is hidden."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QToolButton

from doorsill.core.language import tr
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import STRETCH, column, icon_button


class Rail(QFrame):
    action_requested = Signal(str)  # a key of `ACTIONS`

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("rail")

        def entry(action: str, picture: str, name: str) -> QToolButton:
            ask = partial(self.action_requested.emit, action)
            made = icon_button(icon(theme, picture), name, ask)
            made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            return made

        self.setLayout(
            column(
                entry("sidebar", "sidebar", tr("Show the sidebar")),
                entry("new_chat", "edit", tr("New chat")),
                entry("search", "search", tr("Search chats")),
                STRETCH,
                entry("servers", "server", tr("Servers")),
                entry("skills", "book", tr("Skills")),
                entry("permissions", "shield", tr("Permissions")),
                entry("spending", "chart", tr("Spending")),
                entry("log", "log", tr("Log")),
                entry("settings", "settings", tr("Settings")),
                spacing=4,
                margin=8,
            )
        )
