"""The sidebar as a whole."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractButton, QFrame, QPushButton, QToolButton

from doorsill.core.language import tr
from doorsill.desktop.context import Context
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.widgets import button, column, icon_button, label, row, tip
from doorsill.desktop.sidebar.chats import ChatList

if TYPE_CHECKING:
    from doorsill.core.messages.servers import ServersChanged

NO_SERVERS = tr("No servers yet. Add one with + to give Claude tools.")


class Sidebar(QFrame):
    action_requested = Signal(str)  # a key of `ACTIONS`

    def __init__(self, context: Context, hidden_chats: Collection[str]) -> None:
        super().__init__()
        self._context, self._theme = context, context.theme
        self._entries: dict[str, QAbstractButton] = {}
        self.setObjectName("sidebar")
        self.setMaximumWidth(400)
        top = row(
            self._entry("new_chat", "edit", tr("New chat")),
            self._small_entry("sidebar", "sidebar", tr("Hide the sidebar")),
            spacing=0,
        )
        self.chats = ChatList(context, hidden_chats)
        self._no_chats = label(tr("Your chats will appear here."), "muted")
        self._no_chats.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._server_hint = label(
            tr("Starting…") if context.home.servers.exists() else NO_SERVERS, "muted"
        )
        rule = QFrame()
        rule.setObjectName("rule")
        self._search_row = row(self._entry("search", "search", tr("Search chats")), spacing=0)
        self._column = column(
            top,
            self._search_row,
            self.chats,
            self._no_chats,
            rule,
            row(
                self._entry("servers", "server", tr("Servers")),
                self._small_entry("add_server", "plus", tr("Add a server")),
                spacing=0,
            ),
            self._server_hint,
            self._entry("permissions", "shield", tr("Permissions")),
            self._entry("spending", "chart", tr("Spending")),
            self._entry("log", "log", tr("Log")),
            self._entry("settings", "settings", tr("Settings")),
            spacing=2,
            margin=8,
            grow=[self.chats, self._no_chats],
        )
        self.setLayout(self._column)
        self.chats.refreshed.connect(self._show_chats)
        context.theme.zoomed.connect(self._fit)
        self._fit()
        self._show_chats()

    def build_the_rest(self) -> None:
        """Add what the first paint does without, before the engine's first message."""
        from doorsill.core.messages.servers import ServersChanged
        from doorsill.desktop.sidebar.servers import ServerList

        self.servers = ServerList(self._context)
        self._column.insertWidget(self._column.indexOf(self._server_hint), self.servers)
        self.setTabOrder(self._entries["add_server"], self.servers)
        self._context.engine.on(ServersChanged, self._show_servers, self)
        self._context.engine.died.connect(self._engine_died)
        self._search_row.addWidget(
            entry := self._small_entry("new_project", "folder-plus", tr("New project"))
        )
        self.setTabOrder(self._entries["search"], entry)
        skills = self._entry("skills", "book", tr("Skills"))
        self._column.insertWidget(self._column.indexOf(self._entries["permissions"]), skills)
        self.setTabOrder(self.servers, skills)

    def show_shortcuts(self, keys_of: Callable[[str], str]) -> None:
        for action, entry in self._entries.items():
            entry.setToolTip(tip(f"{entry.accessibleName()}  {keys_of(action)}".strip()))

    def mark_entry(self, action: str, on_show: bool) -> None:
        if not (entry := self._entries.get(action)):  # Skills is added after the first paint.
            return
        if not on_show:
            entry.setChecked(False)  # `setCheckable` would clear the mark without a repaint
        entry.setCheckable(on_show)
        entry.setChecked(on_show)

    def _entry(self, action: str, icon_name: str, name: str) -> QPushButton:
        # The space widens the gap after the icon, which a style sheet cannot set.
        entry = button(f" {name}", lambda: self.action_requested.emit(action))
        entry.setProperty("role", "entry")
        entry.setIcon(icon(self._theme, icon_name))
        entry.setAccessibleName(name)
        entry.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._entries[action] = entry
        return entry

    def _small_entry(self, action: str, icon_name: str, name: str) -> QToolButton:
        picture = icon(self._theme, icon_name)
        entry = icon_button(picture, name, lambda: self.action_requested.emit(action))
        entry.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._entries[action] = entry
        return entry

    def _fit(self) -> None:
        # A translation of the longest entry may need more room than English does.
        entry = self._entries["new_chat"]
        needed = entry.fontMetrics().horizontalAdvance(entry.text()) + 96
        self.setMinimumWidth(max(round(64 + 120 * self._theme.zoom), needed))

    def _show_chats(self) -> None:
        self.chats.setVisible(bool(self.chats.rows))
        self._no_chats.setVisible(not self.chats.rows)

    def _show_servers(self, event: "ServersChanged") -> None:
        self._server_hint.setText(
            tr("servers.json cannot be read.") if event.problem else NO_SERVERS
        )
        self._server_hint.setVisible(not event.servers)

    def _engine_died(self, _: str, restarting: bool) -> None:
        self.servers.hide()
        self._server_hint.setText(tr("Starting…") if restarting else tr("No server is running."))
        self._server_hint.show()
