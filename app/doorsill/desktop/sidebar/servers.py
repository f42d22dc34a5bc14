"""The servers with their states."""

from doorsill.core.servers import ServersChanged, ServerState, ServerStatus
from doorsill.core.text import counted, one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.sidebar.rows import Row, RowList

MOST_ROWS = 5
# state: its word, the word's colour, the dot's colour
_LOOKS: dict[ServerState, tuple[str, str, str]] = {
    "starting": ("Starting…", "muted", "warning"),
    "ready": ("Ready", "muted", "accent"),
    "failed": ("Failed", "danger", "danger"),
    "disabled": ("Off", "muted", "border_strong"),
    "needs-auth": ("Sign in", "warning", "warning"),
}


def _row(server: ServerStatus) -> Row:
    note, note_token, dot_token = _LOOKS[server.state]
    if server.state == "ready" and server.tools:
        note = counted(server.tools, "tool")
    name = visible(one_line(server.name))
    details = visible(f"{name}\n{one_line(server.error or server.target, 400)}".strip())
    return Row(server.name, name, note, note_token, dot_token, details)


class ServerList(RowList):
    def __init__(self, context: Context) -> None:
        super().__init__(context.theme, "Servers")
        self._theme = context.theme
        self.hide()
        context.engine.on(ServersChanged, self._show_servers, self)
        context.theme.zoomed.connect(self._fit)

    def _show_servers(self, event: ServersChanged) -> None:
        self.show_rows([_row(server) for server in event.servers])
        self._fit()
        self.setVisible(bool(self.rows))

    def _fit(self) -> None:
        # With large text, fewer rows leave room for the chats.
        most = round(MOST_ROWS / max(self._theme.zoom, 1) ** 2)
        self.setFixedHeight(min(len(self.rows), most) * self.row_height)
