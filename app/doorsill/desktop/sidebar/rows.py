"""The list of one-line rows that shows the chats, the servers and the finder's results."""

from typing import NamedTuple

from PySide6.QtCore import (
    QModelIndex,
    QRect,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QCursor, QFont, QFontMetrics, QKeyEvent, QPainter
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from doorsill.desktop.kit.icons import paint_icon
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import ENTER_KEYS, Index, tip


class SidebarRow(NamedTuple):
    key: str  # empty for a heading
    text: str
    note: str = ""  # a word or two at the right
    note_token: str = "muted"
    dot_token: str = ""
    details: str = ""
    icon: str = ""
    nested: bool = False
    is_link: bool = False  # A link shows more rows, and has no menu.


class RowModel(QStringListModel):
    """The base class keeps the row count, which Qt asks for too often to answer in Python."""

    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.rows: list[SidebarRow] = []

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

    def replace(self, rows: list[SidebarRow]) -> None:
        """Change the rows without a reset, which would lose the scroll position."""
        old, new = len(self.rows), len(rows)
        if new > old:
            self.rows = rows
            for at in range(old, new, 512):  # Qt takes time with the square of each insertion.
                self.insertRows(at, min(512, new - at))
        elif new < old:
            self.removeRows(new, old - new)
        self.rows = rows
        if rows:
            self.dataChanged.emit(self.index(0), self.index(new - 1))


class SidebarList(QListView):
    """A click or Enter picks a row; the arrow keys only move."""

    picked = Signal(str)
    chosen_changed = Signal()

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.chosen = ""
        self.row_model = RowModel(self)
        self.has_menus = False  # then the row under the mouse ends in three dots
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setItemDelegate(RowPainter(theme, self))
        self.setModel(self.row_model)
        self.clicked.connect(self._pick)
        theme.zoomed.connect(self.doItemsLayout)

    @property
    def rows(self) -> list[SidebarRow]:
        return self.row_model.rows

    @property
    def row_height(self) -> int:
        return self.fontMetrics().height() + 12

    @property
    def current(self) -> str:
        """The key of the row that the keyboard is on."""
        index = self.currentIndex()
        return self.rows[index.row()].key if index.isValid() else ""

    def show_rows(self, rows: list[SidebarRow]) -> None:
        if rows != self.rows:
            current = self.current or self.chosen
            self.row_model.replace(rows)
            # The keyboard stays with its row, or Delete would hit whichever took its place.
            self.setAutoScroll(False)
            self._move_to(current)
            self.setAutoScroll(True)

    def choose(self, key: str) -> None:
        """Mark the row whose content is on show."""
        if key != self.chosen:
            self.chosen = key
            self._move_to(key)
            self.chosen_changed.emit()
            if self.isVisible():  # The first `viewport()` makes PySide6 load every widget class.
                self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*ENTER_KEYS, Qt.Key.Key_Space):
            self._pick(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def moveCursor(
        self, action: "QListView.CursorAction", modifiers: Qt.KeyboardModifier
    ) -> QModelIndex:
        """Qt would not move at all where Home or a page key leads to a heading."""
        index = super().moveCursor(action, modifiers)
        if not index.isValid() or self.rows[index.row()].key:
            return index
        self.scrollTo(index)
        return index.siblingAtRow(index.row() + 1)

    def _move_to(self, key: str) -> None:
        if key and key in (keys := [row.key for row in self.rows]):
            self.setCurrentIndex(self.row_model.index(keys.index(key)))

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid() and (key := self.rows[index.row()].key):
            self.picked.emit(key)


class RowPainter(QStyledItemDelegate):
    def __init__(self, theme: Theme, view: SidebarList) -> None:
        super().__init__(view)
        self.theme = theme
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, self._view.row_height)  # the arrow keys get lost in rows of no width

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, colour = self._view.rows[index.row()], self.theme.colour
        area = option.rect.adjusted(10, 0, -8, 0)
        small = QFont(option.font)
        small.setPointSizeF(small.pointSizeF() * 0.9)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        view = self._view
        # The style option knows this too, but loading QStyle's enums would delay the first paint.
        hovered = view.underMouse() and option.rect.contains(view.mapFromGlobal(QCursor.pos()))
        if row.key:
            self._paint_ground(painter, option.rect, index, hovered)
        if row.key and hovered and view.has_menus and not row.is_link:
            side = view.fontMetrics().height()
            dots = QRect(area.right() - side + 2, area.top() + 6, side, side)
            paint_icon(painter, dots, "more", self.theme.hex("text"))
            area.adjust(0, 0, -side - 4, 0)
        if row.icon:
            side = view.fontMetrics().height() - 2
            sign = QRect(area.left(), area.top() + 7, side, side)
            paint_icon(painter, sign, row.icon, self.theme.hex("muted"))
        if row.icon or row.nested:
            area.adjust(view.fontMetrics().height() + 4, 0, 0, 0)
        if row.dot_token:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(row.dot_token))
            painter.drawEllipse(QRectF(area.left() + 4, area.center().y() - 3, 8, 8))
            area.adjust(22, 0, 0, 0)
        if row.note:
            painter.setFont(small)
            painter.setPen(colour(row.note_token))
            first_line = QRect(area.left(), area.top(), area.width(), view.row_height)
            middle_right = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
            painter.drawText(first_line, middle_right, row.note)
            area.adjust(0, 0, -QFontMetrics(small).horizontalAdvance(row.note) - 8, 0)
        painter.setFont(option.font if row.key else small)
        self.paint_words(painter, area if row.key else area.adjusted(0, 8, 0, 0), row)
        painter.restore()

    def paint_words(self, painter: QPainter, area: QRect, row: SidebarRow) -> None:
        painter.setPen(self.theme.colour("text" if row.key and not row.is_link else "muted"))
        text = painter.fontMetrics().elidedText(row.text, Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)

    def _paint_ground(self, painter: QPainter, rect: QRect, index: Index, hovered: bool) -> None:
        view = self._view
        chosen = view.rows[index.row()].key == view.chosen
        focused = view.hasFocus() and view.currentIndex().row() == index.row()
        filled = chosen or hovered
        if filled or focused:
            fill = self.theme.colour("selected" if chosen else "hover")
            painter.setPen(self.theme.colour("accent") if focused else Qt.PenStyle.NoPen)
            painter.setBrush(fill if filled else Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 1.5, -0.5, -0.5), 6, 6)
