"""The rows of a table: its pieces, and the line with its scroll bar and its buttons."""

from functools import partial
from math import ceil

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QLinearGradient, QPainter, QPaintEvent, QPixmap, QTextLength, QTextTable
from PySide6.QtWidgets import QScrollBar

from doorsill.core.language import tr
from doorsill.core.markdown.blocks import Block
from doorsill.core.messages.typesetting import ConvertTable
from doorsill.desktop.kit.file_pickers import pick_destination
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.widgets import icon_button, popup_menu, row
from doorsill.desktop.results.actions import confirming_button, show_failure, write_file
from doorsill.desktop.transcript.clipboard import copy_markdown
from doorsill.desktop.transcript.documents import CELL_TOP, INDENT
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget
from doorsill.desktop.transcript.rows import (
    RowContent,
    RowPosition,
    TableKey,
    TablePiece,
    TableTools,
)
from doorsill.desktop.transcript.table_columns import TableColumns
from doorsill.desktop.transcript.text_row import GAP, TextRow

FADE = 28  # An edge that hides more columns fades out over this width.
SCROLL_STEP = 60


def _columns(host: RowHost, table: TableKey) -> TableColumns:
    columns = host.tables.get(table)
    if not isinstance(columns, TableColumns):
        columns = host.tables[table] = TableColumns(small=table.in_thinking)
    return columns


def _fit(columns: TableColumns, host: RowHost, table: TableKey, width: int) -> None:
    indent = INDENT * (table.nested + table.in_thinking)
    columns.fit(width, min(width, host.context.theme.column_width), indent)


class TablePieceRow(TextRow):
    content: TablePiece
    is_wide = True

    def __init__(self, host: RowHost, place: RowPosition, content: TablePiece) -> None:
        self._columns = _columns(host, content.table)
        self._widths: list[int] = []
        self._painted = QPixmap()
        self._painted_look: tuple[object, ...] = ()
        super().__init__(host, place, content)
        self._columns.moved.connect(self._follow_columns)

    def become(self, content: RowContent) -> bool:
        assert isinstance(content, TablePiece)
        return content.table == self.content.table and super().become(content)

    @property
    def is_outdated(self) -> bool:
        return self._widths != self._columns.widths

    def scroll_sideways(self, pixels: int) -> bool:
        self._columns.scroll_to(self._columns.offset + pixels)
        return self._columns.overflow > 0

    def reveal(self, offset: int) -> None:
        columns, paragraph = self._columns, self.document.findBlock(offset)
        cell = self.document.documentLayout().blockBoundingRect(paragraph)
        if not columns.offset <= cell.left() <= columns.offset + columns.shown_width - cell.width():
            columns.scroll_to(int(cell.left()) - 2 * FADE)

    def paintEvent(self, _: QPaintEvent) -> None:
        self.paint_ahead()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._painted)

    def paint_ahead(self) -> None:
        # Qt is slow to draw cells, and a streaming table moves all its pieces in every frame.
        ratio, link = self.devicePixelRatioF(), self.hasFocus() and self._focused_link + 1
        size = QSize(self._width, self._height)
        look = (self.document, self._widths, self._origin, size, self._marks, link, ratio)
        if look != self._painted_look:
            self._painted_look, self._painted = look, QPixmap(size * ratio)
            self._painted.setDevicePixelRatio(ratio)
            self._painted.fill(self.theme.colour("window"))
            with QPainter(self._painted) as painter:
                painter.setClipRect(self._panel.adjusted(0, 0, 0, 1))
                painter.save()
                self._paint(painter, self._panel.toRect())
                painter.restore()
                self._paint_rules(painter)
                self._fade_edges(painter)

    @property
    def _table(self) -> QTextTable:
        [table] = self.document.rootFrame().childFrames()
        assert isinstance(table, QTextTable)
        return table

    def _paint_rules(self, painter: QPainter) -> None:
        table, colour = self._table, self.theme.colour("border")
        starts = (table.cellAt(at, 0).firstPosition() for at in range(1, table.rows()))
        for bottom in (*(self.top_of(start) - CELL_TOP for start in starts), self._height):
            painter.fillRect(0, bottom - 1, self._width, 1, colour)

    def _fade_edges(self, painter: QPainter) -> None:
        columns, shown = self._columns, self._panel
        edges = [(shown.left(), FADE)] * (columns.offset > 0)
        edges += [(shown.right(), -FADE)] * (columns.offset < columns.overflow)
        for x, inwards in edges:
            fade, colour = QLinearGradient(x, 0, x + inwards, 0), self.theme.colour("window")
            fade.setColorAt(0, colour)
            colour.setAlpha(0)
            fade.setColorAt(1, colour)
            painter.fillRect(QRectF(x, 0, inwards, self._height).normalized(), fade)

    def _show(self, block: Block, room: float = float("inf")) -> None:
        super()._show(block, room)
        self._widths = []
        needs = self._columns.ruler.needs(block, self.host.figures.drawing)
        self._columns.report(self.place.key[1], needs)

    def _lay_out(self, width: int) -> int:
        _fit(self._columns, self.host, self.content.table, width)
        if self.is_outdated:
            self.setUpdatesEnabled(False)  # All pieces show their new columns in the same frame.
            self._widths, table = self._columns.widths, self._table
            look, fixed = table.format(), QTextLength.Type.FixedLength
            look.setColumnWidthConstraints([QTextLength(fixed, one) for one in self._widths])
            table.setFormat(look)
            self.document.setTextWidth(sum(self._widths))
        self._follow_columns()
        return ceil(self._panel.bottom())

    def _follow_columns(self) -> None:
        if self.is_outdated:
            return
        columns, top = self._columns, 2 * GAP * self.content.block.first
        self._panel = QRectF(columns.left, top, columns.shown_width, self.document.size().height())
        self._origin = QPointF(columns.left - columns.offset, top)
        self.update()


class TableToolsRow(RowWidget):
    content: TableTools
    is_wide = True

    def __init__(self, host: RowHost, place: RowPosition, content: TableTools) -> None:
        super().__init__(host, place, content)
        self._columns = _columns(host, content.table)
        self.bar = QScrollBar(Qt.Orientation.Horizontal)
        self.bar.setSingleStep(SCROLL_STEP)
        self.bar.setAccessibleName(tr("Position in the table"))
        self.bar.valueChanged.connect(self._columns.scroll_to)
        copy = confirming_button(
            self.theme, tr("Copy the table"), lambda: copy_markdown(host.text(place))
        )
        self._save = icon_button(
            icon(self.theme, "save"), tr("Save the table…"), self._offer_formats
        )
        self._box = row(self.bar, spacing=0)
        self._box.setStretch(0, 1000)
        self._box.addStretch(1)
        self._box.addWidget(copy)
        self._box.addWidget(self._save)
        self.setLayout(self._box)
        self._room = 0
        self._columns.moved.connect(self._follow_columns)

    def height_at(self, width: int) -> int:
        if width != self._room:
            self._room = width
            _fit(self._columns, self.host, self.content.table, width)
            self._follow_columns()
        return super().height_at(width)

    def _follow_columns(self) -> None:
        columns = self._columns
        shown = columns.shown_width or min(self._room, self.theme.column_width)
        left = columns.left if columns.shown_width else (self._room - shown) // 2
        self._box.setContentsMargins(left, 2, max(0, self._room - left - shown), 0)
        offset = columns.offset
        self.bar.setRange(0, columns.overflow)
        self.bar.setPageStep(shown)
        self.bar.setValue(offset)
        self.bar.setVisible(columns.overflow > 0)

    def _offer_formats(self) -> None:
        # This row may scroll away before the user has answered, so nothing below refers to it.
        host, window, markdown = self.host, self.window(), self.host.text(self.place)

        def save(command: ConvertTable, kind: str) -> None:
            def convert(path: str) -> None:
                failed = partial(show_failure, window, tr("Not saved"))
                write = partial(write_file, window, path)
                host.context.engine.send(command, write, failed, owner=window)

            pick_destination(
                window, tr("Save the table"), f"table.{command.format}", convert, kind=kind
            )

        menu = popup_menu(window, tr("Save the table"))
        excel = "Excel"  # English: a product's name.
        menu.addAction(tr("Save as Excel…"), lambda: save(ConvertTable(markdown, "xlsx"), excel))
        menu.addAction(tr("Save as CSV…"), lambda: save(ConvertTable(markdown, "csv"), "CSV"))
        menu.popup(self._save.mapToGlobal(self._save.rect().bottomLeft()))
