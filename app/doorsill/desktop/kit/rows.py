"""A list of two-line rows that stays cheap with thousands of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import (
    QItemSelection,
    QModelIndex,
    QRect,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont, QImage, QKeyEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from doorsill.core.text import one_line, visible
from doorsill.desktop.kit.icons import paint_icon
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import ENTER_KEYS, Index

_ICON = 18


class ListRow(NamedTuple):
    key: str
    title: str
    detail: str
    icon: str
    note: str = ""  # at the end of the first line
    token: str = "muted"  # the colour of the icon and the note
    picture: Callable[[], QImage | None] | None = None  # drawn in place of the icon


def matching(rows: Sequence[ListRow], typed: str) -> Sequence[ListRow]:
    """The rows that hold every word of `typed`."""
    for word in typed.casefold().split():
        rows = [row for row in rows if word in f"{row.key} {row.title} {row.detail}".casefold()]
    return rows


class _AccessibleRows(QStringListModel):
    """Gives each row's text to screen readers. The base class only keeps the row count."""

    rows: Sequence[ListRow] = ()

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole or not index.isValid():
            return None
        row = self.rows[index.row()]
        return f"{row.title}, {row.note}, {row.detail[:200]}"


class RowList(QListView):
    opened = Signal(str)  # a row was clicked, or Enter was pressed on it
    removal_requested = Signal()
    selection_changed = Signal()

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(uniformItemSizes=True)
        self._model = _AccessibleRows(self)
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(_RowPainter(theme, self))
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.clicked.connect(self._open)
        self.selectionModel().selectionChanged.connect(self.selection_changed)

    @property
    def rows(self) -> Sequence[ListRow]:
        return self._model.rows

    def set_rows(self, rows: Sequence[ListRow]) -> None:
        """Replace the rows, keeping the selection and the scroll position."""
        chosen, position = self.selected_keys(), self.verticalScrollBar().value()
        self._model.rows = rows
        self._model.setStringList([""] * len(rows))
        self.blockSignals(True)
        self.select(*chosen)
        self.blockSignals(False)
        self.verticalScrollBar().setValue(position)
        if self.selected_keys() != chosen:
            self.selection_changed.emit()

    def add_rows(self, rows: Sequence[ListRow]) -> None:
        self._model.rows = [*self.rows, *rows]
        self._model.insertRows(len(self.rows) - len(rows), len(rows))

    def selected_keys(self) -> list[str]:
        return [self.rows[index.row()].key for index in self.selectedIndexes()]

    def select(self, *keys: str) -> None:
        wanted, chosen, last = set(keys), QItemSelection(), None
        for number, row in enumerate(self.rows if keys else ()):
            if row.key in wanted:
                last = self._model.index(number)
                chosen.select(last, last)
        if last:
            # In one go: Qt would compare each further row with all that are selected.
            selection = self.selectionModel()
            selection.setCurrentIndex(last, selection.SelectionFlag.NoUpdate)
            selection.select(chosen, selection.SelectionFlag.ClearAndSelect)

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 56)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self._open(self.currentIndex())
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.removal_requested.emit()
        else:
            super().keyPressEvent(event)

    def _open(self, index: QModelIndex) -> None:
        if index.isValid():
            self.opened.emit(self.rows[index.row()].key)


class _RowPainter(QStyledItemDelegate):
    def __init__(self, theme: Theme, view: RowList) -> None:
        super().__init__(view)
        self._theme = theme
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, _: Index) -> QSize:
        return QSize(120, 2 * option.fontMetrics.height() + 22)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._view.rows[index.row()]
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        self._paint_ground(painter, option)
        height = option.fontMetrics.height()
        area = option.rect.adjusted(12, 10, -12, -10)
        place = QRect(area.left(), area.center().y() - _ICON // 2, _ICON, _ICON)
        if row.picture and (picture := row.picture()):
            painter.drawImage(place, picture)
        else:
            paint_icon(painter, place, row.icon, self._theme.hex(row.token))
        area.setLeft(place.right() + 12)
        first = area.adjusted(0, 0, 0, height - area.height())
        second = first.translated(0, height + 2)
        self._write(painter, second, row.detail, "muted")
        if row.note:
            width = min(option.fontMetrics.horizontalAdvance(row.note) + 2, area.width() // 2)
            self._write(
                painter, first.adjusted(first.width() - width, 0, 0, 0), row.note, row.token
            )
            first.setWidth(first.width() - width - 8)
        font = QFont(option.font)
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        self._write(painter, first, row.title, "text")
        painter.restore()

    def _paint_ground(self, painter: QPainter, option: QStyleOptionViewItem) -> None:
        selected = option.state & QStyle.StateFlag.State_Selected
        marked = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)
        if selected or marked:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._theme.colour("accent_soft" if selected else "hover"))
            painter.drawRoundedRect(option.rect.adjusted(3, 3, -3, -3), 6, 6)

    def _write(self, painter: QPainter, area: QRect, text: str, token: str) -> None:
        line = visible(one_line(text, 300))
        painter.setPen(self._theme.colour(token))
        painter.drawText(
            area,
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter,
            painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, area.width()),
        )
