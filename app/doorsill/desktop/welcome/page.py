"""What an empty chat shows: the setup steps that are still to do, or a greeting."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from doorsill.core.formats.account_words import describe_key
from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.account import AccountChanged
from doorsill.core.messages.servers import ServersChanged, ServerStatus
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.icons import paint_icon
from doorsill.desktop.kit.widgets import STRETCH, centred, column, label
from doorsill.desktop.state import WindowState
from doorsill.desktop.welcome.key_form import KeyForm
from doorsill.desktop.welcome.server_offer import ServerOffer

if TYPE_CHECKING:
    from doorsill.desktop.welcome.ideas import IdeaButtons

WIDTH = 560


class _Logo(QWidget):
    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_icon(painter, self.rect(), "doorsill", "")


class SetupCard(QFrame):
    """A card whose content is built only if it is ever needed."""

    def __init__(self, heading: str, build: Callable[[], QWidget]) -> None:
        super().__init__()
        self._heading = heading
        self._build = build
        self.needed = False
        self.setProperty("role", "card")
        self.hide()

    def set_needed(self, needed: bool) -> None:
        if needed and not self.layout():
            content = self._build()
            self.setLayout(column(label(self._heading, "heading"), content, spacing=4, margin=16))
        self.needed = needed
        self.setVisible(needed)


class WelcomePage(QScrollArea):
    action_requested = Signal(str)  # a key of `ACTIONS`
    step_done = Signal()
    idea_chosen = Signal(str)

    def __init__(self, context: Context, state: WindowState) -> None:
        super().__init__()
        self._context = context
        self._state = state
        self._project = ""
        self.ideas: IdeaButtons | None = None
        self.title = label(role="title")
        self.subtitle = label(role="muted")
        self.key_note = label(role="warning")
        self.key_step = SetupCard(tr("Connect to Claude"), lambda: KeyForm(context))
        self.server_step = SetupCard(tr("Add a server"), self._server_offer)
        self._lay_out()
        context.engine.on(AccountChanged, lambda _: self._show_steps(), self)
        context.engine.on(ServersChanged, lambda _: self._show_steps(), self)
        self._show_steps()

    def show_project(self, project: str) -> None:
        if project or self._project:
            self._project = project
            self._show_steps()

    def _lay_out(self) -> None:
        self._logo = _Logo()
        self._logo.setFixedSize(48, 48)
        for text in (self.title, self.subtitle, self.key_note):
            text.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        words = column(self.title, self.subtitle, spacing=4)
        steps = (self.key_step, self.server_step)
        self._column = layout = column(self._logo, words, self.key_note, *steps, spacing=12)
        layout.setAlignment(self._logo, Qt.AlignmentFlag.AlignHCenter)
        middle = QWidget()
        middle.setLayout(layout)
        page = QWidget()
        margin = (24, 12, 24, 12)
        page.setLayout(column(STRETCH, centred(middle, WIDTH), STRETCH, spacing=0, margin=margin))
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def _server_offer(self) -> ServerOffer:
        offer = ServerOffer(self._context)
        offer.other_requested.connect(lambda: self.action_requested.emit("add_server"))
        offer.import_requested.connect(lambda: self.action_requested.emit("import_servers"))
        offer.skipped.connect(self._skip_servers)
        return offer

    def _skip_servers(self) -> None:
        self._state.saved.server_step_skipped = True
        self._state.save_soon()
        self._show_steps()

    def _show_steps(self) -> None:
        """Until the engine has reported, the files on disk show whether this is a first run."""
        engine, home = self._context.engine, self._context.home
        account, servers = engine.latest(AccountChanged), engine.latest(ServersChanged)
        if account:
            needs_key = account.account.key_source == "none"
        else:
            needs_key = self.key_step.needed or not (
                os.environ.get("ANTHROPIC_API_KEY")
                or os.environ.get("ANTHROPIC_AUTH_TOKEN")
                or home.database.exists()
            )
        has_servers = bool(servers.servers or servers.problem) if servers else home.servers.exists()
        needs_server = not (has_servers or self._state.saved.server_step_skipped)
        for step, needed in ((self.key_step, needs_key), (self.server_step, needs_server)):
            if step.needed and not needed and self.isVisible():
                self.step_done.emit()
            step.set_needed(needed)
        for_this_run = account and account.account.key_source == "memory"
        self.key_note.setText(describe_key(account.account) if account else "")
        self.key_note.setVisible(bool(for_this_run))
        self._logo.setVisible(not (needs_key and needs_server))
        first_run = needs_key or needs_server
        self.title.setText(tr("Welcome to Doorsill") if first_run else tr("What shall we work on?"))
        self.subtitle.setText(
            tr("Chat with Claude, and decide which tools it may use.")
            if first_run
            else self._tools_on_offer(servers)
        )
        if servers and not first_run:
            self._suggest(self._servers_on(servers))
        elif self.ideas:
            self.ideas.hide()

    def _suggest(self, servers: list[ServerStatus]) -> None:
        from doorsill.desktop.welcome.ideas import IdeaButtons

        if not self.ideas:
            self.ideas = IdeaButtons()
            self.ideas.chosen.connect(self.idea_chosen)
            self._column.addWidget(self.ideas)
        self.ideas.suggest(servers)
        self.ideas.show()

    def _servers_on(self, event: ServersChanged) -> list[ServerStatus]:
        from msgspec.structs import replace

        from doorsill.storage.project_reader import ProjectReader

        on = {server.name: server for server in event.servers if server.state in ("ready", "idle")}
        projects = ProjectReader(self._context.reader)
        servers = [on[name] for name in projects.usable_servers(self._project, on)]
        if (project := projects.find(self._project)) and project.folder:
            # The event describes the shared copies, which keep their own folders.
            return [replace(s, roots=(project.folder,)) if s.roots else s for s in servers]
        return servers

    def _tools_on_offer(self, event: ServersChanged | None) -> str:
        if event:
            on = self._servers_on(event)
            names = [server.name for server in on]
            if self._project and names:
                servers = visible(one_line(", ".join(names), 200))
                return tr(
                    "With your consent, Claude can use this project’s servers: {servers}.",
                    servers=servers,
                )
            if self._project:
                return tr("No server is on in this project. Choose some under Project settings.")
            if tools := sum(server.tools for server in on):
                return tr_plural(
                    "Claude can use {tools} from {count} server, with your consent.",
                    "Claude can use {tools} from {count} servers, with your consent.",
                    len(names),
                    tools=tr_plural("{count} tool", "{count} tools", tools),
                )
        return tr("Write a message below to start a chat.")
