"""One server: what it runs or contacts, how it is doing, and a tab for each thing it offers."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from doorsill.core.messages import Command, Confirmation, JsonObject
from doorsill.core.servers import (
    EnableServer,
    RemoveServer,
    RestartServer,
    ServerState,
    ServerStatus,
)
from doorsill.desktop.context import Context
from doorsill.desktop.dialogs.confirmation import ConfirmationDialog
from doorsill.desktop.forms.parts import Callout, framed
from doorsill.desktop.forms.text import TextBlock, spelled_name
from doorsill.desktop.icons import icon
from doorsill.desktop.servers.folders_tab import FoldersTab
from doorsill.desktop.servers.tools_tab import ToolsTab
from doorsill.desktop.theme import code_font
from doorsill.desktop.widgets import ElidedLabel, button, column, icon_button, row

# state: its words, and their colour
STATES: dict[ServerState, tuple[str, str]] = {
    "starting": ("Starting…", "warning"),
    "ready": ("Ready", "accent"),
    "failed": ("Failed", "danger"),
    "disabled": ("Disabled", "muted"),
    "needs-auth": ("Needs sign-in", "warning"),
}


class ServerDetail(QWidget):
    log_requested = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._server: ServerStatus | None = None
        self.summary = ElidedLabel(role="muted")
        self.target = TextBlock("Command or address", font=code_font(), most_lines=4)
        self.error = Callout(context.theme, failure=True, most_lines=5)
        self.restart = button("Restart", lambda: self._send(RestartServer(self.name)), "quiet")
        self.switch = button("Disable", self._toggle, "quiet")
        self.show_log = button("Show log", lambda: self.log_requested.emit(self.name), "quiet")
        self.remove = icon_button(icon(context.theme, "trash"), "Remove…", self._confirm_removal)

        self.tools = ToolsTab(context)
        self.folders = FoldersTab(context)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("What the server offers")
        self.tabs.tabBar().setAccessibleName("Sections")
        self.tabs.addTab(self.tools, "Tools")
        self.tabs.addTab(self.folders, "Folders")

        actions = row(self.summary, self.restart, self.switch, self.show_log, self.remove)
        actions.setSpacing(0)
        actions.setStretch(0, 1)
        layout = column(actions, framed("well", self.target, margin=8), self.error, self.tabs)
        layout.setStretch(3, 1)
        self.setLayout(layout)

    @property
    def name(self) -> str:
        return self._server.name if self._server else ""

    def show_server(self, server: ServerStatus | None) -> None:
        if server == self._server:
            return
        self._server = server
        if not server:
            return
        facts = [
            STATES[server.state][0],
            spelled_name(server.host) or "On this computer",
            f"MCP {spelled_name(server.protocol)}" if server.protocol else "",
        ]
        self.summary.setText(" · ".join(filter(None, facts)))
        self.target.set_text(server.target or "This entry has no usable command or address.")
        self.error.say(server.error)
        self.restart.setText("Retry" if server.state == "failed" else "Restart")
        self.restart.setEnabled(server.state != "disabled")
        self.switch.setText("Enable" if server.state == "disabled" else "Disable")
        self.tools.show_server(server)
        self.folders.show_server(server)

    def open_tool(self, name: str, arguments: JsonObject) -> None:
        self.tabs.setCurrentWidget(self.tools)
        self.tools.open_tool(name, arguments)

    def _send(self, command: Command[None]) -> None:
        self._context.engine.send(command)

    def _toggle(self) -> None:
        if self._server:
            self._send(EnableServer(self.name, self._server.state == "disabled"))

    def _confirm_removal(self) -> None:
        name = self.name
        dialog = ConfirmationDialog(self._context, self, "danger")

        def finish(confirmed: bool) -> None:
            dialog.hide()
            dialog.deleteLater()
            if confirmed:
                self._send(RemoveServer(name))

        dialog.answered.connect(finish)
        dialog.closed.connect(finish)
        dialog.setModal(True)
        dialog.present(
            Confirmation(
                f"Remove the server “{name}”?",
                "Doorsill stops this server and forgets its settings, secrets and permissions. "
                "Your chats and files stay. To keep everything, disable it instead.",
                yes="Remove",
                no="Keep it",
                verbatim=self._server.target if self._server else "",
            )
        )
