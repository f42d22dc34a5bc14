"""JSON as a foldable tree. A level is decoded only when it is opened."""

from msgspec import DecodeError, Raw
from msgspec.json import decode
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QHeaderView, QTreeWidget, QTreeWidgetItem

from doorsill.core.text import counted, one_line, visible
from doorsill.desktop.results.values import key_text
from doorsill.desktop.theme import Theme, code_font
from doorsill.desktop.widgets import tip

GROUP = 100  # a longer level is folded into ranges
MAX_ROWS = 12
GLIMPSE = 600  # bytes of a value that its row looks at
UNREADABLE = (DecodeError, RecursionError, UnicodeDecodeError)

Level = list[Raw] | dict[str, Raw]


def top_level(data: bytes | bytearray | Raw) -> Level | None:
    """The outermost array or object, or None if `data` is neither."""
    try:
        level: Level = decode(data, type=Level)
    except UNREADABLE:
        return None
    return level


class _Node(QTreeWidgetItem):
    """One value, or with `within` a range of the values of a level."""

    def __init__(self, name: str, glimpse: str, raw: Raw | None) -> None:
        super().__init__([name, glimpse])
        self.raw = raw
        self.within: tuple[list[str] | None, list[Raw], range] | None = None


class JsonTree(QTreeWidget):
    def __init__(self, theme: Theme, level: Level) -> None:
        super().__init__()
        self._theme = theme
        self._nodes: list[_Node] = []
        self.setAccessibleName("Result as a tree")
        self.setProperty("role", "well")
        self.setFont(code_font())
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(16)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.header().setResizeContentsPrecision(0)
        self._open_level(self.invisibleRootItem(), level)
        self.itemExpanded.connect(self._expand)
        self.itemCollapsed.connect(self._fit)
        theme.changed.connect(self._recolour)
        if len(level) == 1:
            self._nodes[0].setExpanded(True)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        node = self.currentItem()
        if event.matches(QKeySequence.StandardKey.Copy) and isinstance(node, _Node) and node.raw:
            text = bytes(node.raw).decode(errors="replace")
            QApplication.clipboard().setText(_string(node.raw) if text[0] == '"' else text)
        else:
            super().keyPressEvent(event)

    def _expand(self, node: QTreeWidgetItem) -> None:
        if isinstance(node, _Node) and not node.childCount():
            if node.within:
                self._add(node, *node.within)
            elif node.raw:
                self._open_level(node, top_level(node.raw) or [])
        self._fit()

    def _open_level(self, parent: QTreeWidgetItem, level: Level) -> None:
        if isinstance(level, dict):
            self._add(parent, list(level), list(level.values()), range(len(level)))
        else:
            self._add(parent, None, level, range(len(level)))

    def _add(
        self, parent: QTreeWidgetItem, keys: list[str] | None, values: list[Raw], span: range
    ) -> None:
        step = 1
        while len(span) > step * GROUP:
            step *= GROUP
        nodes = []
        for at in span[::step]:
            if step > 1:
                part = range(at, min(at + step, span.stop))
                node = _Node(f"{at:,} – {part[-1]:,}", counted(len(part), "item"), None)
                node.within = (keys, values, part)
            else:
                name = one_line(visible(key_text(keys[at][:GLIMPSE])), 40) if keys else str(at)
                start = bytes(memoryview(values[at])[:GLIMPSE]).decode(errors="ignore")
                glimpse = start if start[0] == '"' else one_line(start, GLIMPSE)
                more = "…" if len(values[at]) > GLIMPSE else ""
                node = _Node(name, visible(glimpse) + more, values[at])
                node.setToolTip(1, tip(node.text(1)))
            if node.within or (node.text(1)[0] in "[{" and node.text(1) not in ("[]", "{}")):
                node.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            self._colour(node)
            nodes.append(node)
        self._nodes += nodes
        parent.addChildren(nodes)

    def _colour(self, node: _Node) -> None:
        first = node.text(1)[0]
        token = "muted" if node.within or first in "[{" else "text" if first == '"' else "accent"
        node.setData(1, Qt.ItemDataRole.ForegroundRole, self._theme.colour(token))

    def _recolour(self) -> None:
        for node in self._nodes:
            self._colour(node)

    def _fit(self) -> None:
        self.ensurePolished()
        rows, index = 0, self.model().index(0, 0)
        while index.isValid() and rows <= MAX_ROWS:
            rows, index = rows + 1, self.indexBelow(index)
        shown = min(rows, MAX_ROWS + 0.5)
        self.setFixedHeight(int(shown * self.sizeHintForRow(0)) + 2 * self.frameWidth() + 2)


def _string(raw: Raw) -> str:
    try:
        return decode(raw, type=str)
    except UNREADABLE:
        return bytes(raw).decode(errors="replace")
