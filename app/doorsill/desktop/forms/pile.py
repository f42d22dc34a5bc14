"""A long column of widgets that can grow while it is on show."""

from PySide6.QtCore import QEvent, QObject, QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from doorsill.desktop.forms.parts import tab_after


class Pile(QWidget):
    """It measures each item once for each width. A layout measures them all at every change."""

    def __init__(self, spacing: int) -> None:
        super().__init__()
        self._spacing = spacing
        self._heights: dict[QWidget, dict[int, int]] = {}  # by width
        self._reserved = self._narrowest = 0
        self._last_stop: QWidget | None = None
        policy = self.sizePolicy()
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def add(self, item: QWidget, reserve: int = 0) -> None:
        """`item` has a layout. `reserve` is the height to keep for those that are to come."""
        self._heights[item], self._reserved = {}, reserve
        item.setParent(self)
        item.installEventFilter(self)
        self._last_stop = tab_after(self._last_stop, item)
        self._narrowest = max(self._narrowest, item.minimumSizeHint().width())
        self._arrange()
        item.show()

    def heightForWidth(self, width: int) -> int:
        taken = sum(self._height_of(item, width) + self._spacing for item in self._heights)
        return max(0, taken - self._spacing) + self._reserved

    def minimumSizeHint(self) -> QSize:
        return QSize(self._narrowest, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._arrange()

    def eventFilter(self, item: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest and isinstance(item, QWidget):
            self._heights[item] = {}
            self._arrange()
        return False

    def _height_of(self, item: QWidget, width: int) -> int:
        known = self._heights[item]
        if width not in known:
            wraps = item.hasHeightForWidth()
            known[width] = item.heightForWidth(width) if wraps else item.sizeHint().height()
        return known[width]

    def _arrange(self) -> None:
        top, width = 0, self.width()
        for item in self._heights:
            item.setGeometry(0, top, width, height := self._height_of(item, width))
            top += height + self._spacing
        self.updateGeometry()
