"""The panel behind the Tools button: Anthropic's tools, scripts, and each server with its own."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QLineEdit, QWidget

from doorsill.core.formats.policy_words import locked_by
from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.resources import LIST_RESOURCES, READ_RESOURCE
from doorsill.core.messages.servers import Catalog
from doorsill.desktop.composer.catalogs import FetchedCatalogs
from doorsill.desktop.composer.switches import SCRIPTS, SERVER_TOOLS, ToolSwitches
from doorsill.desktop.kit.choices import ICON, SPACE, ChoiceList, ChoiceStyle
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import (
    ENTER_KEYS,
    STRETCH,
    button,
    column,
    label,
    row,
    show_or_hide,
    tip,
)
from doorsill.desktop.sidebar.servers import STATES

WIDTH_IN_LETTERS = 66
FEWEST_ROWS, MOST_ROWS = 3, 7
ABOUT_SCRIPTS = tr(
    "Claude writes a short program for work with many calls or much data, and "
    "reads only its output. Each of its calls needs your consent like any other."
)


class ToolsPanelRow(NamedTuple):
    server: str
    tool: str = ""  # empty for the server itself
    title: str = ""
    about: str = ""


def _entries(server: str, catalog: Catalog) -> list[ToolsPanelRow]:
    tools = [tool for tool in catalog.tools if tool.name not in catalog.set_aside]
    entries = [ToolsPanelRow(server, tool.name, tool.name, tool.description) for tool in tools]
    if catalog.resources or catalog.templates:
        entries.append(ToolsPanelRow(server, LIST_RESOURCES, tr("List the items")))
        entries.append(ToolsPanelRow(server, READ_RESOURCE, tr("Read an item")))
    return entries


class ToolsPanel(QFrame):
    action_requested = Signal(str)

    def __init__(
        self, theme: Theme, switches: ToolSwitches, catalogs: FetchedCatalogs, anchor: QWidget
    ) -> None:
        super().__init__(anchor.window(), Qt.WindowType.Popup)
        self._theme = theme
        self._switches = switches
        self._catalogs = catalogs
        self._anchor = anchor
        self._tools: dict[str, list[ToolsPanelRow]] = {}
        self._opened: set[str] = set()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)  # or its button would reopen it
        self.setObjectName("tools")
        self.setAccessibleName(tr("Tools"))
        self.here: dict[str, QCheckBox] = {}
        self.always: dict[str, QCheckBox] = {}
        self.objection = label(role="warning")
        self.filter = QLineEdit(placeholderText=tr("Filter tools"), clearButtonEnabled=True)
        self.filter.setAccessibleName(tr("Filter tools"))
        self.filter.textChanged.connect(self._list_entries)
        self.list = ChoiceList(theme, tr("Servers and tools in this chat"), self._look)
        self._none = label(tr("No server is on. Add one to give Claude tools."), "muted")
        self._lay_out()
        for watched in (self.filter, self.list, self.list.viewport()):
            watched.installEventFilter(self)
        switches.changed.connect(self._show_switches)
        catalogs.changed.connect(self._load)
        self._show_switches()
        self._load()

    def pop_up(self) -> None:
        self._switches.check_rules()  # A terminal may have changed them.
        self.show()
        self._place()
        self.here["web_search"].setFocus(Qt.FocusReason.PopupFocusReason)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if watched is self.list:
                return self._press(event.key())
            if event.key() == Qt.Key.Key_Down:
                self.list.setFocus()
                return True
        elif isinstance(event, QMouseEvent) and watched is self.list.viewport():
            presses = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
            if event.type() in presses:
                self._click(event.position().toPoint())
            return True
        return False

    def _lay_out(self) -> None:
        grid = self._switch_grid({name: tool.title for name, tool in SERVER_TOOLS.items()})
        scripts = self._switch_grid({SCRIPTS: tr("Scripts")})
        self.here[SCRIPTS].setText(tr("Scripts, which run on this computer"))
        self.here[SCRIPTS].setToolTip(tip(ABOUT_SCRIPTS))
        theirs = label(tr("Anthropic’s tools in this chat"), "heading")
        note = label(tr("They run at Anthropic, without asking you."), "muted")
        ours = label(tr("Servers in this chat"), "heading")
        for words in (theirs, note, ours, self.objection, self._none):
            words.setContentsMargins(SPACE, 0, SPACE, 0)
            words.setWordWrap(words not in (theirs, ours))
        domains = button(tr("Domain filters…"), partial(self._leave_for, "settings"), "quiet")
        servers = button(tr("Manage…"), partial(self._leave_for, "servers"), "quiet")
        servers.setAccessibleName(tr("Manage servers"))
        rules = QFrame(), QFrame()
        for rule in rules:
            rule.setObjectName("rule")
        head = column(row(theirs, STRETCH, domains), note, spacing=0)
        listing = column(row(ours, STRETCH, servers), self._none, self.filter, self.list, spacing=4)
        self.setLayout(
            column(head, grid, self.objection, rules[0], scripts, rules[1], listing, margin=8)
        )

    def _switch_grid(self, titles: dict[str, str]) -> QGridLayout:
        grid = QGridLayout()
        grid.setContentsMargins(SPACE, 0, SPACE, 0)
        grid.setVerticalSpacing(8)
        grid.setColumnStretch(0, 1)
        for line, (name, title) in enumerate(titles.items()):
            self.here[name], self.always[name] = QCheckBox(title), QCheckBox(tr("On by default"))
            self.here[name].setAccessibleName(tr("{title} in this chat", title=title))
            self.always[name].setAccessibleName(tr("{title} by default", title=title))
            self.here[name].toggled.connect(partial(self._switches.turn, name))
            self.always[name].toggled.connect(partial(self._switches.turn_default, name))
            grid.addWidget(self.here[name], line, 0)
            grid.addWidget(self.always[name], line, 1)
        return grid

    def _leave_for(self, action: str) -> None:
        self.close()
        self.action_requested.emit(action)

    def _place(self) -> None:
        layout, step = self.layout(), self.list.row_height
        assert layout
        corner = self._anchor.mapToGlobal(QPoint())
        screen = self._anchor.screen().availableGeometry()
        window = self._anchor.window().geometry() & screen
        width = min(self.fontMetrics().averageCharWidth() * WIDTH_IN_LETTERS, window.width())
        self.list.setFixedHeight(0)
        layout.invalidate()
        layout.activate()
        rest = layout.totalHeightForWidth(width)
        wanted = len(self._tools) + sum(map(len, self._tools.values()))
        room = (corner.y() - screen.top() - rest - 8) // step
        rows = max(FEWEST_ROWS, min(wanted, MOST_ROWS, room)) if wanted else 0
        self.list.setFixedHeight(rows * step)
        self.setFixedSize(width, rest + rows * step)
        x = max(window.left(), min(corner.x(), window.right() - width))
        self.move(x, max(screen.top(), corner.y() - self.height() - 4))

    def _show_switches(self) -> None:
        switches, objections = self._switches, []
        for name in self.here:
            objection = switches.objection(name)
            boxes = {self.here[name]: switches.is_on, self.always[name]: switches.is_default}
            for box, is_on in boxes.items():
                box.blockSignals(True)
                box.setChecked(is_on(name))
                box.blockSignals(False)
                box.setEnabled(is_on(name) or not objection)  # it can always be turned off
            if owner := switches.owner_of_lock(name):
                self.always[name].setEnabled(False)
                self.always[name].setToolTip(tip(locked_by(owner)))
            if objection:
                objections.append(
                    f"{objection} {tr('Turn it off to send.')}"
                    if switches.is_on(name)
                    else objection
                )
        show_or_hide(self.objection, "\n".join(objections))
        self.list.viewport().update()
        if self.isVisible():
            self._place()

    def _load(self) -> None:
        catalogs = self._catalogs.ready()
        self._tools = {
            server: _entries(server, catalogs.get(server, Catalog()))
            for server, state in self._catalogs.states.items()
            if state != "disabled"
        }
        self._none.setVisible(not self._tools)
        self.filter.setVisible(bool(self._tools))
        self.list.setVisible(bool(self._tools))
        self._list_entries()
        if self.isVisible():
            self._place()

    def _list_entries(self) -> None:
        wanted, current = self.filter.text().strip().casefold(), self.list.current
        entries: list[ToolsPanelRow] = []
        for server, tools in self._tools.items():
            if wanted in server.casefold():
                entries += [ToolsPanelRow(server), *(tools if server in self._opened else ())]
            elif found := [tool for tool in tools if wanted in tool.title.casefold()]:
                entries += [ToolsPanelRow(server), *found]
        self.list.show_items(entries, entries.index(current) if current in entries else 0)

    def _look(self, entry: ToolsPanelRow) -> ChoiceStyle:
        options = self._switches.options
        server_on = entry.server not in options.servers_off
        if entry.tool:
            on = (entry.server, entry.tool) not in options.tools_off
            return ChoiceStyle(
                entry.title, entry.about, checked=on, nested=True, dimmed=not server_on
            )
        tools = self._tools[entry.server]
        ours = sum(tool.tool in (LIST_RESOURCES, READ_RESOURCE) for tool in tools[-2:])
        off = sum(server == entry.server for server, _ in options.tools_off)
        count = tr_plural("{count} tool", "{count} tools", len(tools) - ours)
        count += ", " + tr_plural("{count} off", "{count} off", off) if off else ""
        now = self._catalogs.states.get(entry.server, "ready")
        state = count if now == "ready" else STATES[now][0]
        unfolded = entry.server in self._opened or not self._is_named(entry.server)
        return ChoiceStyle(
            entry.server, "", state, checked=server_on, open=unfolded if tools else None
        )

    def _is_named(self, server: str) -> bool:
        return self.filter.text().strip().casefold() in server.casefold()

    def _press(self, key: int) -> bool:
        if not (entry := self.list.current):
            return False
        if key in (Qt.Key.Key_Space, *ENTER_KEYS):
            self._toggle(entry)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._unfold(entry.server, key == Qt.Key.Key_Right)
        else:
            return False
        return True

    def _click(self, at: QPoint) -> None:
        if (index := self.list.indexAt(at)).isValid():
            self.list.setCurrentIndex(index)
            entry = self.list.current
            if entry.tool or at.x() < ICON + 2 * SPACE:
                self._toggle(entry)
            else:
                self._unfold(entry.server, entry.server not in self._opened)

    def _toggle(self, entry: ToolsPanelRow) -> None:
        if entry.tool:
            self._switches.toggle_tool(entry.server, entry.tool)
        else:
            self._switches.toggle_server(entry.server)

    def _unfold(self, server: str, unfolded: bool) -> None:
        self._opened = self._opened | {server} if unfolded else self._opened - {server}
        self.list.go_to(self.list.items.index(ToolsPanelRow(server)))
        self._list_entries()
