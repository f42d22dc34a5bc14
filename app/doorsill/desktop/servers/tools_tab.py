"""A server's tools: a list to filter, which opens on one tool."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QStackedWidget

from doorsill.core.messages import JsonObject
from doorsill.core.servers import Catalog, CatalogChanged, GetCatalog, ServerStatus, Tool
from doorsill.core.text import counted, one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import Pending
from doorsill.desktop.forms.parts import Callout, EmptyState, boxed
from doorsill.desktop.forms.rows import Row, RowList
from doorsill.desktop.forms.text import spelled_name
from doorsill.desktop.servers.tool_icons import tool_picture
from doorsill.desktop.servers.tool_runner import ToolRunner
from doorsill.desktop.widgets import column

KEPT_RUNNERS = 5
_NOT_READY = {
    "starting": ("Starting…", "The tools appear once it answers. A first start may download it."),
    "failed": ("No tools while it is not running", "Fix the cause above, then press Retry."),
    "disabled": ("This server is disabled", "Enable it to see and use its tools."),
    "needs-auth": ("This server wants credentials", "Its tools appear once it accepts you."),
}


class ToolsTab(QStackedWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._server = ServerStatus("", "starting")
        self._catalog: Catalog | None = None
        self._rows: list[tuple[str, Row]] = []  # each with the text that the filter searches
        self._loading: Pending | None = None
        self._to_open: tuple[str, JsonObject | None] | None = None
        self.runner: ToolRunner | None = None
        # A call by hand goes on, and keeps its result, while the user looks elsewhere.
        self._runners: dict[tuple[str, str], ToolRunner] = {}

        self.filter = QLineEdit(clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter tools")
        self.filter.textChanged.connect(self._show_rows)
        self.list = RowList(context.theme, "Tools")
        self.list.opened.connect(self.open_tool)
        self.empty = EmptyState()
        self.notice = Callout(context.theme)
        layout = column(self.notice, self.filter, self.list, self.empty)
        layout.setContentsMargins(0, 12, 0, 0)
        layout.setStretch(2, 1)
        layout.setStretch(3, 1)
        self._overview = boxed(layout)
        self.addWidget(self._overview)
        context.engine.on(CatalogChanged, self._follow, self)

    def show_server(self, server: ServerStatus) -> None:
        before, self._server = self._server, server
        if server.name != before.name:
            self._to_open = None
            self._set_catalog(None)
            self.filter.clear()
            self._show_overview()
        if (server.name, server.state) != (before.name, before.state):
            self._load()

    def open_tool(self, name: str, arguments: JsonObject | None = None) -> None:
        """Show a tool's form, at once or when the server has listed its tools."""
        self._show_overview()
        if self._catalog is None:
            self._to_open = (name, arguments)
            return
        if (tool := self._tool(name)) is None:
            why = self._catalog.set_aside.get(name, "The server no longer offers it.")
            self.notice.say(f"{spelled_name(name)} cannot be run. {why}")
            return
        key = (tool.server, name)
        runner = self._runners.get(key)
        if not runner or arguments is not None:
            runner = ToolRunner(self._context, tool, arguments, self._catalog.set_aside.get(name))
            runner.back_requested.connect(self._go_back)
            self.addWidget(runner)
        self._runners.pop(key, None)
        self._runners[key] = self.runner = runner
        self.setCurrentWidget(runner)
        runner.setFocus()
        self._forget_idle_runners()

    def _tool(self, name: str) -> Tool | None:
        tools = self._catalog.tools if self._catalog else ()
        return next((tool for tool in tools if tool.name == name), None)

    def _forget_idle_runners(self) -> None:
        recent = list(self._runners.items())[-KEPT_RUNNERS:]
        self._runners = {key: r for key, r in self._runners.items() if r.running} | dict(recent)
        for runner in self.findChildren(ToolRunner):
            if runner not in self._runners.values() and not runner.running:
                self.removeWidget(runner)
                runner.deleteLater()

    def _go_back(self) -> None:
        self._show_overview()
        self.list.setFocus()

    def _show_overview(self) -> None:
        if self.runner and self.runner.isAncestorOf(self.window().focusWidget() or self):
            self.setFocus()  # or Qt would hand it to the start of the window
        self.runner = None
        self.notice.say("")
        self.setCurrentWidget(self._overview)

    def _follow(self, event: CatalogChanged) -> None:
        if event.server == self._server.name:
            self._load()

    def _load(self) -> None:
        if self._loading:
            self._loading.cancel()
        if self._server.state != "ready":
            self._set_catalog(None)
            self.empty.say(*_NOT_READY[self._server.state])
            return
        if self._catalog is None:
            self.empty.say("Loading…", "The tools will be listed here in a moment.")
        self._loading = self._context.engine.send(
            GetCatalog(self._server.name), self._loaded, self._failed, owner=self
        )

    def _failed(self, message: str) -> None:
        self._set_catalog(None)
        self.empty.say("The tools could not be listed", visible(message), "Try again", self._load)

    def _loaded(self, catalog: Catalog) -> None:
        self._set_catalog(catalog)
        for (server, name), runner in list(self._runners.items()):
            if server == self._server.name and runner.tool != self._tool(name):
                del self._runners[server, name]
                runner.mark_outdated()
        if self._to_open:
            wanted, self._to_open = self._to_open, None
            self.open_tool(*wanted)

    def _set_catalog(self, catalog: Catalog | None) -> None:
        self._catalog = catalog
        rows = _rows(catalog) if catalog else []
        self._rows = [(f"{r.key} {r.title} {r.detail}".casefold(), r) for r in rows]
        self.filter.setPlaceholderText(f"Filter {counted(len(rows), 'tool')}")
        self.filter.setVisible(bool(rows))
        self._show_rows()

    def _show_rows(self) -> None:
        words = self.filter.text().casefold().split()
        rows = [row for text, row in self._rows if all(word in text for word in words)]
        self.list.set_rows(rows)
        self.list.setVisible(bool(rows))
        self.empty.setVisible(not rows)
        if self._rows:
            wanted = visible(one_line(self.filter.text(), 40))
            self.empty.say(
                f"No tool matches “{wanted}”", "Try another word.", "Show all", self.filter.clear
            )
        elif self._catalog:
            self.empty.say("This server offers no tools", "If it should, its log may say why.")


def _rows(catalog: Catalog) -> list[Row]:
    usable = [
        Row(
            tool.name,
            tool.title or tool.name,
            tool.description[:1000] or "No description",
            "tool",
            note=tool.name if tool.title else "",
            picture=partial(tool_picture, tool),
        )
        for tool in catalog.tools
        if tool.name not in catalog.set_aside
    ]
    return usable + [
        Row(name, name, why, "warning", "Set aside", "warning")
        for name, why in catalog.set_aside.items()
    ]
