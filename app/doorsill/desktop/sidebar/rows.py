"""The quiet one-line list that shows both the chats and the servers."""

from typing import NamedTuple

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QCursor, QFont, QFontMetrics, QKeyEvent, QPainter
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from doorsill.desktop.theme import Theme
from doorsill.desktop.widgets import tip

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


class Row(NamedTuple):
    key: str  # empty for a heading
    text: str
    note: str = ""  # a word or two at the right
    note_token: str = "muted"
    dot_token: str = ""
    details: str = ""


class RowModel(QAbstractListModel):
    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def flags(self, index: Index) -> Qt.ItemFlag:
        usable = index.isValid() and self.rows[index.row()].key
        return Qt.ItemFlag.ItemIsEnabled if usable else Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return row.text
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return f"{row.text}, {row.note}" if row.note else row.text
        if role == Qt.ItemDataRole.ToolTipRole and row.key:
            return tip(row.details or row.text)
        return None

    def replace(self, rows: list[Row]) -> None:
        """Change the rows without a reset, which would lose the scroll position."""
        old, new = len(self.rows), len(rows)
        if new > old:
            self.beginInsertRows(ROOT, old, new - 1)
            self.rows = rows
            self.endInsertRows()
        elif new < old:
            self.beginRemoveRows(ROOT, new, old - 1)
            self.rows = rows
            self.endRemoveRows()
        self.rows = rows
        if rows:
            self.dataChanged.emit(self.index(0), self.index(new - 1))


class RowList(QListView):
    """A click or Enter picks a row; the arrow keys only move."""

    picked = Signal(str)

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.chosen = ""
        self.row_model = RowModel(self)
        self.row_height = self.fontMetrics().height() + 12
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setItemDelegate(_RowPainter(theme, self))
        self.setModel(self.row_model)
        self.clicked.connect(self._pick)

    @property
    def rows(self) -> list[Row]:
        return self.row_model.rows

    def show_rows(self, rows: list[Row]) -> None:
        if rows != self.rows:
            self.row_model.replace(rows)

    def choose(self, key: str) -> None:
        """Mark the row whose content is on show."""
        if key != self.chosen:
            self.chosen = key
            for number, row in enumerate(self.rows):
                if key and row.key == key:
                    self.setCurrentIndex(self.row_model.index(number))
            if self.isVisible():  # The first `viewport()` makes PySide6 load every widget class.
                self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._pick(self.currentIndex())
        elif event.key() == Qt.Key.Key_Home and self.rows and not self.rows[0].key:
            self.setCurrentIndex(self.row_model.index(1))  # Qt would stop at the heading
            self.scrollToTop()
        else:
            super().keyPressEvent(event)

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid() and (key := self.rows[index.row()].key):
            self.picked.emit(key)


class _RowPainter(QStyledItemDelegate):
    def __init__(self, theme: Theme, view: RowList) -> None:
        super().__init__(view)
        self._theme = theme
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, self._view.row_height)  # the arrow keys get lost in rows of no width

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, colour = self._view.rows[index.row()], self._theme.colour
        area = option.rect.adjusted(10, 0, -8, 0)
        small = QFont(option.font)
        small.setPointSizeF(small.pointSizeF() * 0.9)
        middle = Qt.AlignmentFlag.AlignVCenter
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if row.key:
            self._paint_ground(painter, option.rect, index)
        if row.dot_token:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(row.dot_token))
            painter.drawEllipse(QRectF(area.left() + 4, area.center().y() - 3, 8, 8))
            area.adjust(22, 0, 0, 0)
        if row.note:
            painter.setFont(small)
            painter.setPen(colour(row.note_token))
            painter.drawText(area, middle | Qt.AlignmentFlag.AlignRight, row.note)
            area.adjust(0, 0, -QFontMetrics(small).horizontalAdvance(row.note) - 8, 0)
        painter.setFont(option.font if row.key else small)
        painter.setPen(colour("text" if row.key else "muted"))
        text = painter.fontMetrics().elidedText(row.text, Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area if row.key else area.adjusted(0, 8, 0, 0), middle, text)
        painter.restore()

    def _paint_ground(self, painter: QPainter, rect: QRect, index: Index) -> None:
        # The style option knows these too, but loading QStyle's enums would delay the first paint.
        view = self._view
        chosen = view.rows[index.row()].key == view.chosen
        focused = view.hasFocus() and view.currentIndex().row() == index.row()
        filled = chosen or (view.underMouse() and rect.contains(view.mapFromGlobal(QCursor.pos())))
        if filled or focused:
            fill = self._theme.colour("selected" if chosen else "hover")
            painter.setPen(self._theme.colour("accent") if focused else Qt.PenStyle.NoPen)
            painter.setBrush(fill if filled else Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 1.5, -0.5, -0.5), 6, 6)
