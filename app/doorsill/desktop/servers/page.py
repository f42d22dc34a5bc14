"""The Servers page: the list of servers beside the chosen one."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.calls import Call
from doorsill.core.messages.servers import ServersChanged, ServerStatus
from doorsill.desktop.context import Context
from doorsill.desktop.help.button import title_with_help
from doorsill.desktop.kit.file_pickers import pick_path
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import Callout, EmptyState, boxed, open_dialog
from doorsill.desktop.kit.picker import Picker
from doorsill.desktop.kit.rows import ListRow, RowList
from doorsill.desktop.kit.text import spelled_name
from doorsill.desktop.kit.widgets import button, column, row
from doorsill.desktop.servers.detail import ServerDetail
from doorsill.desktop.sidebar.servers import state_of

if TYPE_CHECKING:
    from doorsill.desktop.servers.add import AddDialog
    from doorsill.desktop.servers.bundle_dialog import BundleDialog
    from doorsill.desktop.servers.import_dialog import ImportDialog

LIST_WIDTH = 216
# On a narrower page the list becomes a drop-down.
WIDE = 780


class ServersPage(QWidget):
    log_requested = Signal(str)
    attach_requested = Signal(object)  # a tuple of `Piece`s
    prompt_chosen = Signal(object)  # a `FilledPrompt`

    def __init__(self, context: Context, parent: QWidget | None = None) -> None:
        super().__init__(parent)  # A later change of parent would style each control again.
        self._context = context
        self._servers: dict[str, ServerStatus] = {}
        self._wanted = ""  # may name a server that the engine has yet to report
        self.setAccessibleName(tr("Servers"))
        self.list = RowList(context.theme, tr("Configured servers"))
        self.list.setFixedWidth(LIST_WIDTH)
        self.list.selection_changed.connect(self._follow_list)
        self.picker = Picker(tr("Server"))
        self.picker.activated.connect(lambda number: self.select(list(self._servers)[number]))
        self.detail = ServerDetail(context)
        self.detail.log_requested.connect(self.log_requested)
        self.detail.renamed.connect(self.select)
        self.detail.resources.attach_requested.connect(self.attach_requested)
        self.detail.prompts.prompt_chosen.connect(self.prompt_chosen)
        self.import_button = button(tr("Import…"), self.open_import)
        self.empty = EmptyState()
        self.empty.say(tr("Starting…"), tr("Your servers will be listed here in a moment."))
        self.notice = Callout(context.theme)
        self.add_button = button(tr("Add server"), self.open_add, "primary")
        self.add_button.setIcon(icon(context.theme, "plus", "on_accent"))

        self._content = boxed(row(self.list, self.detail, spacing=16))
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._content)
        buttons = row(self.import_button, self.add_button)
        title = title_with_help(self._context.theme, tr("Servers"), "servers")
        header = row(title, self.picker, None, buttons, spacing=16)
        header.setAlignment(title, Qt.AlignmentFlag.AlignTop)  # where other pages have theirs
        header.setStretch(1, 4)
        self.setLayout(column(header, self.notice, self._stack, spacing=12, margin=16))
        self._arrange()

        context.engine.follow(ServersChanged, self._show_servers, self)

    def select(self, name: str) -> None:
        self._wanted = name
        self.notice.say("")
        self._show_chosen()

    def open_add(self) -> "AddDialog":
        from doorsill.desktop.servers.add import AddDialog

        dialog = AddDialog(self._context, self, self._servers.keys())
        dialog.listing_added.connect(self.detail.health.expect)
        dialog.sign_in_wanted.connect(self.detail.status.sign_in_when_asked)
        dialog.added.connect(self.select)
        dialog.import_requested.connect(self.open_import)
        dialog.bundle_requested.connect(self._pick_bundle)
        open_dialog(dialog)
        return dialog

    def open_import(self) -> "ImportDialog":
        from doorsill.desktop.servers.import_dialog import ImportDialog

        dialog = ImportDialog(self._context, self)
        dialog.added.connect(self.select)
        open_dialog(dialog)
        return dialog

    def open_bundle(self, path: str | Path) -> "BundleDialog":
        from doorsill.desktop.servers.bundle_dialog import BundleDialog

        dialog = BundleDialog(self._context, self, str(Path(path).absolute()))
        dialog.added.connect(self.select)
        open_dialog(dialog)
        return dialog

    def _pick_bundle(self) -> None:
        pick_path(self, tr("Install a bundle"), self.open_bundle, tr("MCP bundles (*.mcpb *.dxt)"))

    def run_by_hand(self, call: Call) -> None:
        """Open the call's tool with its arguments filled in. Nothing runs yet."""
        if call.server not in self._servers:
            name = spelled_name(call.server)
            self.notice.say(
                tr("There is no server named {name}. Add it to run this call again.", name=name)
            )
            return
        self.select(call.server)
        self.detail.open_tool(call.tool, call.arguments)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _arrange(self) -> None:
        wide = self.width() >= WIDE
        self.list.setVisible(wide)
        self.import_button.setVisible(wide or not self._servers)
        self.picker.setVisible(not wide and bool(self._servers))

    def _show_servers(self, event: ServersChanged) -> None:
        self._servers = {server.name: server for server in event.servers}
        rows = [_row(server) for server in event.servers]
        if rows != self.list.rows:
            self.list.set_rows(rows)
            self.picker.offer([f"{item.title}  ·  {item.detail}" for item in rows])
        if event.problem:
            self.empty.say(
                tr("The list of servers cannot be read"), tr("Fix the problem named above.")
            )
        else:
            self.empty.say(
                tr("No servers yet"),
                tr(
                    "A server gives Claude tools, such as reading files or searching the web. "
                    "Search for one by name, or paste the setup text from its documentation."
                ),
                tr("Add your first server"),
                self.open_add,
            )
        self._stack.setCurrentWidget(self._content if rows else self.empty)
        self._arrange()
        self._show_chosen()

    def _follow_list(self) -> None:
        chosen = self.list.selected_keys()
        if chosen and chosen[0] != self.detail.name:
            self.select(chosen[0])

    def _show_chosen(self) -> None:
        names = [*self._servers]
        name = next((n for n in (self._wanted, self.detail.name, *names) if n in names), None)
        self.detail.show_server(self._servers[name] if name else None)
        if name:
            self.list.select(name)
            self.picker.setCurrentIndex(names.index(name))


def _row(server: ServerStatus) -> ListRow:
    words, token = state_of(server)
    if server.state == "ready":
        words = f"{words}, " + tr_plural("{count} tool", "{count} tools", server.tools)
    glyph = "warning" if server.state == "failed" else "globe" if server.host else "computer"
    return ListRow(
        server.name,
        spelled_name(server.name),
        words,
        glyph,
        tr("Dev") if server.developing else "",
        token,
    )
