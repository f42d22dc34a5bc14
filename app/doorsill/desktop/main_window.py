"""The main window. It places the areas and wires them together, and does nothing itself."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QWidget

from doorsill.desktop.actions import ACTIONS, install_actions
from doorsill.desktop.banner import Banner
from doorsill.desktop.chat_page import ChatPage
from doorsill.desktop.context import Context
from doorsill.desktop.sidebar.panel import Sidebar
from doorsill.desktop.state import NEW_CHAT, WindowState
from doorsill.desktop.widgets import column

if TYPE_CHECKING:
    from doorsill.desktop.log.panel import LogPanel
    from doorsill.desktop.permissions.page import PermissionsPage
    from doorsill.desktop.servers.page import ServersPage

# A window that opens minimised or on another desktop is not painted, and must start anyway.
PAINT_WAIT_MS = 500


class MainWindow(QMainWindow):
    """What the first paint does not show is imported and built later."""

    painted = Signal()  # once

    def __init__(self, context: Context, state: WindowState) -> None:
        super().__init__()
        self.context = context
        self._state = state
        self._first_paint = QTimer(self, singleShot=True)
        self._first_paint.timeout.connect(self.painted)
        self._first_paint.start(PAINT_WAIT_MS)
        self.banner = Banner(context)
        self.sidebar = Sidebar(context)
        self.chat = ChatPage(context, state)
        self._log: LogPanel | None = None
        self._lay_out()
        self._wire()
        self._show_place()

    def finish(self) -> None:
        """Build what has to be there before the engine starts, but not for the first paint."""
        from doorsill.desktop.dialogs.questions import Questions
        from doorsill.desktop.focus import FocusReturn

        self.questions = Questions(self.context, self)
        self.questions.waiting_changed.connect(self.sidebar.chats.mark_waiting)
        install_actions(self)
        FocusReturn(self)

    def run(self, action: str) -> None:
        ACTIONS[action].run(self)

    def new_chat(self) -> None:
        self.open_chat(NEW_CHAT)

    def open_chat(self, chat: str) -> None:
        self.chat.open(chat)
        self.show_chat()

    def show_chat(self) -> None:
        self._show_page(self.chat)

    def show_servers(self) -> "ServersPage":
        self._show_page(self._servers)
        return self._servers

    def show_permissions(self) -> "PermissionsPage":
        self._show_page(self._permissions)
        return self._permissions

    def show_log(self) -> "LogPanel":
        if not self._log:
            from doorsill.desktop.log.panel import LogPanel

            self._log = LogPanel(self.context)
            self._log.close_requested.connect(self.toggle_log)
            self._stack.addWidget(self._log)
            self._stack.setStretchFactor(0, 1)
            self._stack.setSizes([self.height() * 2 // 3, self.height() // 3])
        self._log.show()
        self.sidebar.mark_entry("log", True)
        return self._log

    def toggle_log(self) -> None:
        if self._log and self._log.isVisible():
            self._log.hide()
            self.sidebar.mark_entry("log", False)
            self._pages.currentWidget().setFocus()
        else:
            self.show_log()

    def open_key_form(self) -> None:
        from doorsill.desktop.welcome.key_dialog import KeyDialog

        KeyDialog(self.context, self).open()

    def escape(self) -> None:
        """Stop the turn; from another page, go back to the chat."""
        if self._pages.currentWidget() is not self.chat:
            self.show_chat()
        elif not self.chat.composer.editor.composing:
            self.chat.stop()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._first_paint.isActive():
            self._first_paint.start(0)
            self.activateWindow()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # Other processes write to the database too.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.sidebar.chats.refresh()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.isVisible():
            self._first_paint.stop()
            self._state.saved.geometry = bytes(self.saveGeometry().data())
            self._state.saved.sidebar_width = self.sidebar.width()
            self._state.save()
        super().closeEvent(event)

    @cached_property
    def _servers(self) -> "ServersPage":
        from doorsill.desktop.servers.page import ServersPage

        page = ServersPage(self.context)
        page.log_requested.connect(lambda server: self.show_log().show_server(server))
        return page

    @cached_property
    def _permissions(self) -> "PermissionsPage":
        from doorsill.desktop.permissions.page import PermissionsPage

        return PermissionsPage(self.context)

    def _lay_out(self) -> None:
        self._pages = QStackedWidget()
        self._pages.addWidget(self.chat)
        self._stack = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._stack.addWidget(self._pages)
        main = QWidget()
        main.setLayout(layout := column(self.banner, spacing=0))
        layout.addWidget(self._stack, 1)
        sides = QSplitter(childrenCollapsible=False, handleWidth=1)
        sides.addWidget(self.sidebar)
        sides.addWidget(main)
        sides.setStretchFactor(1, 1)
        sides.setSizes([min(self._state.saved.sidebar_width, self.sidebar.maximumWidth()), 1])
        self.setCentralWidget(sides)
        self.setMinimumSize(720, 480)
        if not self.restoreGeometry(self._state.saved.geometry):
            self.resize(self.screen().availableSize().boundedTo(QSize(1100, 760)))
        self.chat.setFocus()

    def _wire(self) -> None:
        self.sidebar.action_requested.connect(self.run)
        self.sidebar.chats.picked.connect(self.open_chat)
        self.sidebar.servers.picked.connect(lambda name: self.show_servers().select(name))
        self.chat.action_requested.connect(self.run)
        self.chat.changed.connect(self._show_place)
        self.chat.rerun_requested.connect(lambda call: self.show_servers().run_by_hand(call))
        self.chat.outbox.working_changed.connect(self.sidebar.chats.mark_working)
        self.chat.outbox.failed.connect(self.banner.tell)
        self.chat.outbox.sent.connect(self.banner.dismiss_past)
        self._state.problem_changed.connect(self._show_state_problem)

    def _show_state_problem(self, problem: str) -> None:
        self.banner.track("drafts", problem)

    def _show_page(self, page: QWidget) -> None:
        if self._pages.indexOf(page) < 0:
            self._pages.addWidget(page)
        self._pages.setCurrentWidget(page)
        page.setFocus()
        self._show_place()

    def _show_place(self) -> None:
        """Make the title and the sidebar agree with the page in front."""
        page = self._pages.currentWidget()
        title = self.chat.title if page is self.chat else ""
        for name in ("servers", "permissions"):
            in_front = page is vars(self).get(f"_{name}")
            self.sidebar.mark_entry(name, in_front)
            title = ACTIONS[name].text if in_front else title
        self.sidebar.chats.choose(self.chat.id if page is self.chat else NEW_CHAT)
        # Qt takes "[*]" in a title for its own placeholder, unless it is doubled.
        self.setWindowTitle(f"{title.replace('[*]', '[*][*]')} – Doorsill" if title else "Doorsill")
