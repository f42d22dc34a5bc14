"""The main window. It wires the areas together, and says what each action does."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QPaintEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from doorsill.core.language import tr
from doorsill.core.messages.account import KeySaved
from doorsill.core.messages.settings import ChangeSettings
from doorsill.desktop.chat_page import ChatPage
from doorsill.desktop.context import Context
from doorsill.desktop.kit.widgets import literal_title, single_shot
from doorsill.desktop.shell.banner import Banner
from doorsill.desktop.shell.menu_bar import add_empty_menus
from doorsill.desktop.sidebar.chats import PROJECT
from doorsill.desktop.sidebar.panel import Sidebar
from doorsill.desktop.state import NEW_CHAT, WindowState
from doorsill.desktop.window_layout import WindowLayout

if TYPE_CHECKING:
    from doorsill.desktop.log.panel import LogPanel
    from doorsill.desktop.own_data.actions import OwnDataActions
    from doorsill.desktop.permissions.page import PermissionsPage
    from doorsill.desktop.servers.page import ServersPage
    from doorsill.desktop.settings.dialog import SettingsDialog
    from doorsill.desktop.shell.toasts import Toasts
    from doorsill.desktop.sidebar.library import ChatLibraryActions
    from doorsill.desktop.skills.page import SkillsPage
    from doorsill.desktop.spending.page import SpendingPage

# A window that opens minimised or on another desktop is not painted, and must start anyway.
PAINT_WAIT_MS = 500


class MainWindow(QMainWindow):
    """What the first paint does not show is imported and built later."""

    painted = Signal()  # once

    def __init__(self, context: Context, state: WindowState) -> None:
        super().__init__()
        self.context = context
        self._state = state
        self._first_paint = single_shot(self, PAINT_WAIT_MS, self.painted.emit)
        self._first_paint.start()
        self._log: LogPanel | None = None
        self._settings: SettingsDialog | None = None
        self._own_data: OwnDataActions | None = None
        self._empty_menus = add_empty_menus(self.menuBar())
        self.banner = Banner(context)  # first, so that it hears of trouble in the first read
        self.sidebar: Sidebar = Sidebar(context, state.saved.deleting)
        self.chat: ChatPage = ChatPage(context, state)
        self._layout = WindowLayout(
            self,
            context.theme,
            state,
            sidebar=self.sidebar,
            banner=self.banner,
            first_page=self.chat,
        )
        self._restore_size()
        self.chat.setFocus()
        self._wire()
        self._show_current_page()
        self.banner.track("drafts_damage", state.damage)

    def build_the_rest(self) -> None:
        """Build what has to be there before the engine's first message, after the first paint."""
        from doorsill.desktop.dialogs.questions import QuestionQueue
        from doorsill.desktop.finder.overlay import Finder
        from doorsill.desktop.page_offers import PagesInWindow
        from doorsill.desktop.projects.actions import ProjectActions
        from doorsill.desktop.shell.actions import shortcut_text
        from doorsill.desktop.shell.focus import FocusReturn
        from doorsill.desktop.shell.menus import Menus
        from doorsill.desktop.shell.notifying import Notifier
        from doorsill.desktop.shell.watchers import DatabaseWatcher

        self.menus = Menus(self.menuBar(), self._empty_menus, self.run)
        self.chat.load_transcript()
        self.banner.follow_files()
        self.sidebar.build_the_rest()
        self.sidebar.servers.picked.connect(lambda name: self.show_servers().select(name))
        self.projects = ProjectActions(self.context, self.sidebar, self.chat, self)
        self.projects.chat_requested.connect(self.new_chat)
        self.projects.skills_requested.connect(self.show_skills)
        self.projects.search_requested.connect(self.search_project)
        self.library.menu_built.connect(self.projects.add_move_menu)
        self.chat.changed.connect(self._refresh_menus)
        self.sidebar.show_shortcuts(shortcut_text)
        self.sidebar.chats.chosen_changed.connect(self._refresh_menus)
        self.sidebar.chats.refreshed.connect(self._refresh_menus)
        self.library.hidden_changed.connect(self._refresh_menus)
        self.library.resume()
        self._refresh_menus()
        hidden = self._state.saved.deleting
        self.finder = Finder(self.context, hidden, self.menus.on_offer, self._layout)
        self.finder.action_chosen.connect(self.run)
        self.finder.chat_chosen.connect(self.open_chat)
        self.finder.project_chosen.connect(self.new_chat)
        self.finder.message_chosen.connect(self.chat.jump_to)
        self.questions = QuestionQueue(self.context, self)
        self.questions.follow_chat(self.chat.id)
        self.chat.changed.connect(lambda: self.questions.follow_chat(self.chat.id))
        self.questions.waiting_changed.connect(self._tell_of_waiting)
        self.notifier = Notifier(self.context, self)
        self.questions.waiting_changed.connect(self.sidebar.chats.mark_waiting)
        self.questions.waiting_changed.connect(self.notifier.follow_waiting)
        self.questions.asked_outside_chats.connect(self.notifier.tell_of_question)
        self.notifier.clicked.connect(self._answer_notification)
        for area in (self.sidebar, self._layout, self.chat):
            area.action_requested.connect(self.run)
        PagesInWindow(self.context, self.chat).message_written.connect(self.open_chat)
        FocusReturn(self)
        self._watcher = watcher = DatabaseWatcher(self.context.reader, self)
        watcher.changed.connect(self.sidebar.chats.refresh)
        watcher.changed.connect(self.chat.catch_up)
        self.windowHandle().activeChanged.connect(watcher.check)
        # The headings of the chat list depend on today's date.
        self.windowHandle().activeChanged.connect(self.sidebar.chats.refresh)
        self.chat.setting_requested.connect(lambda key: self.open_settings().show_setting(key))
        self.chat.retried.connect(self.banner.dismiss_past)
        self.chat.released.connect(self.banner.dismiss)  # It may say that the chat is busy.
        self.context.engine.on(KeySaved, self._follow_key, self)

    async def shut_down(self) -> None:
        """End what `build_the_rest` began. The engine must still be running."""
        self.notifier.close()
        self.finder.stop()
        await self.library.finish()

    async def finish_restore(self) -> None:
        """Put a backup in place, if the user chose one. Nothing may have the database open."""
        if self._own_data:
            await self._own_data.finish()

    def run(self, action: str) -> None:
        """Do one of `ACTIONS`. While the finder is open, Esc only closes it."""
        if not (self.finder.dismiss() and action == "stop"):
            self._handlers()[action]()

    @property
    def chat_in_front(self) -> str:
        """The id of the chat that is on show, or `NEW_CHAT` for a new chat or another page."""
        return self.chat.id if self._layout.page is self.chat else NEW_CHAT

    def new_chat(self, project: str = "") -> None:
        self.chat.open_new(project)
        self.show_chat()

    def search_project(self, project: str) -> None:
        self.finder.open(commands=False, project=project, only_project=True)

    def open_chat(self, chat: str) -> None:
        self.chat.open(chat)
        self.show_chat()

    def show_chat(self) -> ChatPage:
        self._show_page(self.chat)
        return self.chat

    def show_servers(self) -> "ServersPage":
        self._show_page(self._servers)
        return self._servers

    def show_permissions(self) -> "PermissionsPage":
        self._show_page(self._permissions)
        return self._permissions

    def show_skills(self, project: str = "") -> "SkillsPage":
        self._skills.show_project(project)
        self._show_page(self._skills)
        return self._skills

    def show_spending(self) -> "SpendingPage":
        self._show_page(self._spending)
        return self._spending

    def show_log(self) -> "LogPanel":
        from doorsill.desktop.log.panel import LogPanel

        if not self._log:
            self._log = LogPanel(self.context)
            self._log.close_requested.connect(self.toggle_log)
            self._layout.add_below_pages(self._log)
        self._log.show()
        self.sidebar.mark_entry("log", True)
        return self._log

    def toggle_log(self) -> None:
        if self._log and self._log.isVisible():
            self._log.hide()
            self.sidebar.mark_entry("log", False)
            self._layout.page.setFocus()
        else:
            self.show_log()

    def focus_chats(self) -> None:
        if self.sidebar.isHidden():
            self._layout.toggle_sidebar()
        self.sidebar.chats.setFocus()

    def zoom(self, steps: int) -> None:
        """Larger (1), smaller (-1) or the system's size (0)."""
        self._state.saved.zoom = zoom = self.context.theme.step_zoom(steps)
        self._state.save_soon()
        self.toasts.say(tr("Zoom {number}%", number=f"{zoom * 100:.0f}"))

    def open_settings(self) -> "SettingsDialog":
        from doorsill.desktop.settings.dialog import SettingsDialog

        self._settings = self._settings or SettingsDialog(self.context, self)
        self._settings.present()
        return self._settings

    def come_forward(self) -> None:
        front = self.questions.dialog or self
        self.show()  # On macOS it may have been closed.
        for window in (self, front):
            window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
            window.raise_()
        front.activateWindow()

    def quit(self) -> None:
        self.close()
        if not QApplication.quitOnLastWindowClosed():  # as on macOS
            QApplication.quit()

    def show_question(self) -> None:
        if not self.questions.dialog and self.questions.waiting:
            self.open_chat(min(self.questions.waiting))
        if self.questions.dialog:
            self.come_forward()
        else:
            self.toasts.say(tr("No question is waiting"))

    def escape(self) -> None:
        """Stop the turn; from another page, go back to the chat."""
        if self._layout.page is not self.chat:
            self.show_chat()
        elif not self.chat.composer.editor.composing:
            self.chat.stop()
            self.chat.setFocus()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._first_paint.isActive():
            # Activating waits for the display server, so it follows the paint.
            self._first_paint.timeout.connect(self.activateWindow)
            self._first_paint.start(0)

    def focusNextPrevChild(self, forward: bool) -> bool:
        from doorsill.desktop.shell.focus import move_focus

        return move_focus(self, self._layout.tab_order(self.chat.composer), forward)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.isVisible():
            self._state.saved.geometry = bytes(self.saveGeometry().data())
            self._layout.keep_sidebar_width()
            self.chat.move_edits_to_drafts()
            self._state.save()
            if self._settings:
                self._settings.leave()
        super().closeEvent(event)

    @property
    def toasts(self) -> "Toasts":
        return self._layout.toasts

    @cached_property
    def library(self) -> "ChatLibraryActions":
        from doorsill.desktop.sidebar.library import ChatLibraryActions

        library = ChatLibraryActions(self.context, self._state, self.toasts, self)
        library.hidden_changed.connect(self._follow_deleting)
        library.restored.connect(self.open_chat)
        library.deleted.connect(self.chat.forget)
        chats = self.sidebar.chats
        chats.menu_requested.connect(library.pop_up)
        chats.rename_requested.connect(library.rename)
        chats.delete_requested.connect(library.delete)
        chats.undo_requested.connect(library.undo)
        self.chat.export_menu_requested.connect(library.exporter.add_to)
        return library

    @property
    def own_data(self) -> "OwnDataActions":
        from doorsill.desktop.own_data.actions import OwnDataActions

        self._own_data = self._own_data or OwnDataActions(self.context, self)
        return self._own_data

    @cached_property
    def _servers(self) -> "ServersPage":
        from doorsill.desktop.servers.page import ServersPage

        page = ServersPage(self.context, self._layout.pages)
        page.setObjectName("servers")
        page.log_requested.connect(lambda server: self.show_log().show_server(server))
        page.attach_requested.connect(lambda pieces: self.show_chat().attach(pieces))
        page.prompt_chosen.connect(lambda filled: self.show_chat().use_prompt(filled))
        return page

    @cached_property
    def _permissions(self) -> "PermissionsPage":
        from doorsill.desktop.permissions.page import PermissionsPage

        page = PermissionsPage(self.context)
        page.setObjectName("permissions")
        return page

    @cached_property
    def _skills(self) -> "SkillsPage":
        from doorsill.desktop.skills.page import SkillsPage

        page = SkillsPage(self.context)
        page.setObjectName("skills")
        return page

    @cached_property
    def _spending(self) -> "SpendingPage":
        from doorsill.desktop.spending.page import SpendingPage

        page = SpendingPage(self.context, self._state.saved.deleting)
        page.setObjectName("spending")
        page.chat_chosen.connect(self.open_chat)
        page.setting_requested.connect(lambda key: self.open_settings().show_setting(key))
        self._watcher.changed.connect(page.refresh)
        self.library.hidden_changed.connect(page.refresh)
        return page

    def _handlers(self) -> dict[str, Callable[[], object]]:
        """What each of `ACTIONS` does now."""
        from doorsill.desktop.about.diagnostics import copy_diagnostics
        from doorsill.desktop.about.dialog import AboutDialog
        from doorsill.desktop.help.button import show_help
        from doorsill.desktop.kit.parts import open_dialog
        from doorsill.desktop.shell.actions import EXPORT_ACTIONS
        from doorsill.desktop.shell.updates import check_for_updates
        from doorsill.desktop.welcome.key_dialog import KeyDialog

        context, chat, full = self.context, self.chat_in_front, Qt.WindowState.WindowFullScreen
        project, page = self.chat.project, self._layout.page
        return {
            "new_chat": self.new_chat,
            "new_project": lambda: self.projects.edit(),
            "project_chat": lambda: self.new_chat(project),
            "project_settings": lambda: self.projects.edit(project),
            "search_project": lambda: self.search_project(project),
            "move": lambda: self.projects.offer_move(chat),
            "attach": lambda: self.show_chat().attach_files(),
            "add_server": lambda: self.show_servers().open_add(),
            "import_servers": lambda: self.show_servers().open_import(),
            "import_chats": lambda: self.own_data.choose_import(),
            "back_up": lambda: self.own_data.choose_backup(),
            "restore": lambda: self.own_data.choose_restore(),
            "key": lambda: open_dialog(KeyDialog(context, self)),
            "settings": self.open_settings,
            "quit": self.quit,
            "find": self.chat.open_find,
            "search": lambda: self.finder.open(commands=False, project=project),
            "stop": self.escape,
            "question": self.show_question,
            "rename": lambda: self.library.rename(chat),
            "name": lambda: self.library.name(chat),
            "pin": lambda: self.library.toggle_pin(chat),
            "changes": lambda: self.library.show_changes(chat),
            **{name: partial(self.library.exporter.run, name, chat) for name in EXPORT_ACTIONS},
            "delete": lambda: self.library.delete(chat),
            "undo_delete": self.library.undo,
            "next_chat": lambda: self.sidebar.chats.step(1),
            "previous_chat": lambda: self.sidebar.chats.step(-1),
            "palette": lambda: self.finder.open(commands=True),
            "composer": self.show_chat,
            "chats": self.focus_chats,
            "servers": self.show_servers,
            "permissions": self.show_permissions,
            "audit": lambda: self.show_permissions().show_audit(),
            "skills": lambda: self.show_skills(project),
            "spending": self.show_spending,
            "log": self.toggle_log,
            "sidebar": self._layout.toggle_sidebar,
            "zoom_in": lambda: self.zoom(1),
            "zoom_out": lambda: self.zoom(-1),
            "zoom_reset": lambda: self.zoom(0),
            "theme_system": lambda: context.engine.send(ChangeSettings({"theme": "system"})),
            "theme_light": lambda: context.engine.send(ChangeSettings({"theme": "light"})),
            "theme_dark": lambda: context.engine.send(ChangeSettings({"theme": "dark"})),
            "full_screen": lambda: self.setWindowState(self.windowState() ^ full),
            "manual": lambda: show_help(context.theme, self, page.objectName() or "contents"),
            "shortcuts": lambda: show_help(context.theme, self, "shortcuts"),
            "diagnostics": lambda: self.toasts.say(copy_diagnostics(context)),
            "updates": lambda: check_for_updates(self),
            "about": lambda: open_dialog(AboutDialog(context, self)),
        }

    def _restore_size(self) -> None:
        # A 1366x768 screen leaves about 420 points of height at 150%, and half of it is 683 wide.
        self.setMinimumSize(640, 400)
        if not self.restoreGeometry(self._state.saved.geometry):
            frame = QSize(16, 40)  # The system adds a title bar and borders.
            self.resize((self.screen().availableSize() - frame).boundedTo(QSize(1100, 760)))

    def _wire(self) -> None:
        chats = self.sidebar.chats
        chats.picked.connect(self.open_chat)
        chats.project_picked.connect(self.new_chat)
        self.chat.changed.connect(self._show_current_page)
        self.chat.rerun_requested.connect(lambda call: self.show_servers().run_by_hand(call))
        self.chat.outbox.working_changed.connect(chats.mark_working)
        self.chat.outbox.failed.connect(self.banner.tell)
        self.chat.outbox.sent.connect(self.banner.dismiss_past)
        self.context.theme.zoomed.connect(self.chat.refresh_fonts)
        self._state.problem_changed.connect(self._show_state_problem)

    def _follow_key(self, event: KeySaved) -> None:
        from doorsill.core.formats.account_words import describe_saving

        self.toasts.say(describe_saving(event))
        self.chat.send_waiting()

    def _tell_of_waiting(self, chats: set[str]) -> None:
        from doorsill.desktop.shell.actions import shortcut_text

        if self.sidebar.isHidden() and chats - {self.chat.id}:
            self.toasts.say(
                tr("Another chat needs you. {keys} goes there.", keys=shortcut_text("question"))
            )

    def _show_state_problem(self, problem: str) -> None:
        """The signal comes from the writing thread, so its slot must be a widget's method."""
        self.banner.track("drafts", problem)

    def _follow_deleting(self) -> None:
        for chat in self._state.saved.deleting:
            self.chat.outbox.stop(chat)
        if self.chat.id in self._state.saved.deleting:
            self.chat.open(NEW_CHAT)
        self.sidebar.chats.refresh()

    def _answer_notification(self, chat: str) -> None:
        if self.context.reader.chat(chat) and chat not in self._state.saved.deleting:
            self.open_chat(chat)
        self.come_forward()

    def _refresh_menus(self) -> None:
        chat, undoable = self.chat_in_front, bool(self.library.undoable)
        stored = self.context.reader.chat(chat)
        self.menus.refresh(
            stored, in_chat=bool(chat), in_project=bool(self.chat.project), can_undo_delete=undoable
        )

    def _show_page(self, page: QWidget) -> None:
        self._layout.show_page(page)
        self._show_current_page()

    def _show_current_page(self) -> None:
        """Make the title and the sidebar agree with the page in front."""
        page = self._layout.page
        title = self.chat.title if page is self.chat else page.accessibleName()
        for name in ("servers", "permissions", "skills", "spending"):
            self.sidebar.mark_entry(name, page.objectName() == name)
        is_new_in_project = page is self.chat and self.chat.project and not self.chat.id
        self.sidebar.chats.choose(
            PROJECT + self.chat.project if is_new_in_project else self.chat_in_front
        )
        self.setWindowTitle(f"{literal_title(title)} – Doorsill" if title else "Doorsill")
