"""One server: what it runs or contacts, how it is doing, and a tab for each thing it offers."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import figure, tr, tr_plural, translated
from doorsill.core.language.labels import shown_target
from doorsill.core.messages.base import Confirmation, JsonObject
from doorsill.core.messages.resources import LIST_RESOURCES, READ_RESOURCE
from doorsill.core.messages.server_setup import GetServer, SavedServer
from doorsill.core.messages.servers import EnableServer, RemoveServer, RestartServer, ServerStatus
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.dialogs.confirmation import confirm
from doorsill.desktop.directory.update_notice import UpdateNotice
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import Callout, framed, open_dialog
from doorsill.desktop.kit.text import TextBlock, spelled_name
from doorsill.desktop.kit.theme import code_font
from doorsill.desktop.kit.widgets import (
    ElidedLabel,
    button,
    column,
    icon_button,
    label,
    row,
    show_or_hide,
)
from doorsill.desktop.servers.catalog import CatalogFeed
from doorsill.desktop.servers.folders_tab import FoldersTab
from doorsill.desktop.servers.health import HealthCheck
from doorsill.desktop.servers.prompts_tab import PromptsTab
from doorsill.desktop.servers.resources_tab import ResourcesTab
from doorsill.desktop.servers.status_panel import StatusPanel
from doorsill.desktop.servers.tools_tab import ToolsTab
from doorsill.desktop.sidebar.servers import state_of

_DEVELOPING = tr(
    "Development mode: it restarts when its files change, and its calls never time out."
)


class ServerDetail(QWidget):
    log_requested = Signal(str)
    renamed = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._engine = context.engine
        self._server: ServerStatus | None = None
        self.summary = ElidedLabel(role="muted")
        self.target = TextBlock(tr("Command or address"), font=code_font(), most_lines=4)
        self.developing = label(_DEVELOPING, "warning")
        self.copies = label(role="muted")
        self.workarounds = Callout(context.theme, most_lines=8)
        self.show_workarounds = button("", self._follow_workarounds, "quiet")
        self.show_workarounds.setCheckable(True)
        self.show_workarounds.setToolTip(tr("What Doorsill had to work around for this server"))
        self.status = StatusPanel(context)
        self.status.edit_requested.connect(self.open_edit)
        self.error = self.status.error
        self.sign_out = button(tr("Sign out"), self.status.sign_out, "quiet")
        self.edit = icon_button(icon(context.theme, "edit"), tr("Edit…"), self.open_edit)
        self.restart = button(
            tr("Restart"), lambda: self._engine.send(RestartServer(self.name)), "quiet"
        )
        self.switch = button(tr("Disable"), self._toggle, "quiet")
        self.show_log = icon_button(
            icon(context.theme, "log"), tr("Show log"), lambda: self.log_requested.emit(self.name)
        )
        self.remove = icon_button(
            icon(context.theme, "trash"), tr("Remove…"), self._confirm_removal
        )

        self._feed = feed = CatalogFeed(context, self)
        self.health = HealthCheck(context, feed)
        self.newer = UpdateNotice(context)
        self.tools = ToolsTab(context, feed)
        self.resources = ResourcesTab(context, feed)
        self.prompts = PromptsTab(context, feed)
        self.folders = FoldersTab(context)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName(tr("What the server offers"))
        self.tabs.tabBar().setAccessibleName(tr("Sections"))
        self.tabs.addTab(self.tools, tr("Tools"))
        self.tabs.addTab(self.resources, tr("Resources"))
        self.tabs.addTab(self.prompts, tr("Prompts"))
        self.tabs.addTab(self.folders, tr("Folders"))

        words = (self.show_workarounds, self.sign_out, self.restart, self.switch)
        icons = (self.edit, self.show_log, self.remove)
        actions = row(self.summary, *words, *icons, spacing=0, grow=[self.summary])
        target = framed("well", self.target, margin=8)
        notes = (
            self.developing,
            self.status,
            self.copies,
            self.workarounds,
            self.health,
            self.newer,
        )
        self.setLayout(column(actions, target, *notes, self.tabs, grow=[self.tabs]))

    @property
    def name(self) -> str:
        return self._server.name if self._server else ""

    def show_server(self, server: ServerStatus | None) -> None:
        if server == self._server:
            return
        self._server = server
        if not server:
            return
        here = tr("On this computer") if server.sandbox == "off" else tr("In a sandbox")
        facts = [
            state_of(server)[0],
            spelled_name(server.host) or here,
            f"MCP {spelled_name(server.protocol)}" if server.protocol else "",
        ]
        self.summary.setText(" · ".join(filter(None, facts)))
        self.target.set_text(
            shown_target(server.target) or tr("This entry has no usable command or address.")
        )
        self.status.show_server(server)
        show_or_hide(self.copies, "\n".join(map(_copy_words, server.copies)))
        self.newer.show_server(server)
        self._follow_workarounds()
        self.developing.setVisible(server.developing)
        self.sign_out.setVisible(server.signed_in)
        self.restart.setText(tr("Retry") if server.state == "failed" else tr("Restart"))
        self.restart.setEnabled(server.state != "disabled")
        self.switch.setText(tr("Enable") if self._switched_off else tr("Disable"))
        counts = {
            self.tools: server.tools,
            self.resources: server.resources,
            self.prompts: server.prompts,
        }
        for number, (tab, count) in enumerate(counts.items()):
            title, amount = tab.words.title, figure(f"{count:,}")
            self.tabs.setTabText(number, f"{title}  {amount}" if count else title)
        self._feed.show_server(server)
        self.folders.show_server(server)

    def open_tool(self, name: str, arguments: JsonObject) -> None:
        if name in (READ_RESOURCE, LIST_RESOURCES):
            self.tabs.setCurrentWidget(self.resources)
            self.resources.show_overview()
            if isinstance(uri := arguments.get("uri"), str):
                self.resources.open(uri, read=False)
        else:
            self.tabs.setCurrentWidget(self.tools)
            self.tools.open_tool(name, arguments)

    def open_edit(self, for_sign_in: bool = False) -> None:
        from doorsill.desktop.servers.edit import EditDialog

        def show(saved: SavedServer) -> None:
            dialog = EditDialog(self._context, self, saved)
            dialog.saved.connect(self.renamed)
            open_dialog(dialog)
            if for_sign_in:
                dialog.show_sign_in()

        self._engine.send(GetServer(self.name), show, owner=self)

    @property
    def _switched_off(self) -> bool:
        server = self._server
        return bool(server and server.state == "disabled" and not server.unapproved)

    def _follow_workarounds(self) -> None:
        found = self._server.workarounds if self._server else ()
        self.show_workarounds.setText(
            tr_plural("{count} workaround", "{count} workarounds", len(found))
        )
        self.show_workarounds.setVisible(bool(found))
        self.workarounds.say(
            "\n".join(map(translated, found)) if self.show_workarounds.isChecked() else ""
        )

    def _toggle(self) -> None:
        self._engine.send(EnableServer(self.name, self._switched_off))

    def _confirm_removal(self) -> None:
        name = self.name
        sandboxed = self._server and self._server.sandbox != "off"
        lines = [
            tr(
                "Doorsill stops this server and forgets its settings, its secrets and what you "
                "allowed it."
            ),
            tr("The files in its sandbox are moved to the data folder.") if sandboxed else "",
            tr(
                "Your chats and files stay, and so do your deny, ask and review rules. To keep "
                "everything, disable it instead."
            ),
        ]
        question = Confirmation(
            tr("Remove the server “{name}”?", name=name),
            " ".join(filter(None, lines)),
            yes=tr("Remove"),
            no=tr("Keep it"),
            verbatim=self._server.target if self._server else "",
        )
        remove = partial(self._engine.send, RemoveServer(name))
        confirm(self._context, self, question, lambda yes: yes and remove(), "danger")


def _copy_words(copy: ServerStatus) -> str:
    folder, state = short_path(copy.roots[0]), state_of(copy)[0]
    words = tr(
        "Its copy for the project in {folder}: {state}. {error}",
        folder=folder,
        state=state,
        error=translated(copy.error),
    )
    return visible(one_line(words, 300))
