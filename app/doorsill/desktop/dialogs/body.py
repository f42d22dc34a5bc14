"""The scrolling part of a question's dialog."""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPoint
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

from doorsill.core.language import tr
from doorsill.desktop.kit.parts import ScrollArea, boxed
from doorsill.desktop.kit.widgets import button, row, single_shot


class DialogBody(ScrollArea):
    """When there is more below, the body says so, and ends between two lines and not within one."""

    def __init__(self) -> None:
        super().__init__(tr("Details"))
        bar = self.verticalScrollBar()
        self.more = button(
            tr("More below"), lambda: bar.setValue(bar.value() + bar.pageStep() * 2 // 3), "quiet"
        )
        self.more.setFocusPolicy(self.more.focusPolicy().NoFocus)
        self.more.setAccessibleDescription(tr("The Page Down key does the same."))
        self.cover = boxed(row(None, self.more, None))
        self.cover.setParent(self)
        self.cover.setAutoFillBackground(True)
        self.cover.hide()
        self._soon = single_shot(self, 0, self._place_cover)
        bar.valueChanged.connect(self._place_cover)
        bar.rangeChanged.connect(lambda: self._soon.start())

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize) and self.widget():
            self._soon.start()
        return super().event(event)

    def _place_cover(self) -> None:
        bar, view = self.verticalScrollBar(), self.viewport().geometry()
        # The last few pixels are only the content's margin.
        self.cover.setVisible(bar.maximum() - bar.value() > 4)
        if not self.cover.isHidden():
            top = self._gap_above(view.height() - self.more.sizeHint().height())
            self.cover.setGeometry(view.x(), view.y() + top, view.width(), view.height() - top)
            self.cover.raise_()

    def _gap_above(self, edge: int) -> int:
        """The top of the line that this height would cut through, or the height itself."""
        tops = [edge]
        for widget, start in _crossing(self.viewport(), 0, edge):
            if isinstance(widget, QTextEdit | QPlainTextEdit | QAbstractItemView):
                start += widget.viewport().y()
                point = QPoint(1, edge - start)
                if isinstance(widget, QAbstractItemView):
                    tops.append(start + widget.visualRect(widget.indexAt(point)).top())
                else:
                    tops.append(start + widget.cursorRect(widget.cursorForPosition(point)).top())
            elif isinstance(widget, QLabel | QAbstractButton | QLineEdit):
                tops.append(start)
        return max(min(tops), edge // 2)


def _crossing(parent: QWidget, top: int, edge: int) -> Iterator[tuple[QWidget, int]]:
    """The widgets in `parent` that a height cuts through, each with its top."""
    for child in parent.children():
        if isinstance(child, QWidget) and child.isVisible() and not child.isWindow():
            start = top + child.y()
            if start < edge < start + child.height():
                yield child, start
                yield from _crossing(child, start, edge)
