"""Text widgets that are as tall as their text, and wrap even a long path or address."""

import math

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QKeyEvent,
    QResizeEvent,
    QTextDocument,
    QTextOption,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QPlainTextEdit, QSizePolicy, QTextEdit, QWidget

from doorsill.core.language import tr
from doorsill.core.text import visible, visible_line
from doorsill.desktop.kit.theme import code_font
from doorsill.desktop.kit.widgets import ENTER_KEYS, button, exact_text

# More than any widget here shows at once, so the rest need not be measured.
_MEASURED = 8000
_LONGEST_WORD = 5000


def spelled_name(name: str) -> str:
    """A server's or tool's name with nothing hidden, line breaks included."""
    return visible_line(name).replace("\t", "⟦U+0009⟧")


class _Ruler(QTextDocument):
    """Makes a widget's height follow its width, and measures its text."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        widget.setSizePolicy(policy)
        self.setDefaultFont(widget.font())
        self.setDocumentMargin(0)
        # Layouts ask about a few widths dozens of times, and Qt would wrap the text anew for each.
        self._heights: dict[int, float] = {}

    def measure(self, text: str) -> None:
        self._heights.clear()
        self.setPlainText(text[:_MEASURED])

    def height_at(self, width: int) -> float:
        if width not in self._heights:
            self.setTextWidth(width)
            self._heights[width] = self.size().height()
        return self._heights[width]


def _show_bar(area: QAbstractScrollArea, needed: bool) -> None:
    # Qt would keep a scroll bar for a line that wraps only because the bar takes room.
    bars = Qt.ScrollBarPolicy
    area.setVerticalScrollBarPolicy(bars.ScrollBarAsNeeded if needed else bars.ScrollBarAlwaysOff)


class TextBlock(QTextEdit):
    """Outside text to read and select, with hidden characters spelled out.

    Past `most_lines` it scrolls.
    """

    def __init__(
        self, name: str, text: str = "", *, font: QFont | None = None, most_lines: int = 40
    ) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self.most_lines = most_lines
        self.setAccessibleName(name)
        self.setStyleSheet(
            "QTextEdit { background: transparent; border: none; padding: 0; }"
            "QTextEdit:focus { background: palette(alternate-base); }"
        )
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if font:
            self.setFont(font)
        self._ruler = _Ruler(self)
        self.document().setDocumentMargin(0)
        self.set_text(text)

    def set_text(self, text: str) -> None:
        text = visible(text.replace("\r\n", "\n"))
        if text != self.toPlainText():
            self.setPlainText(text)
            self._ruler.measure(text)
            self.updateGeometry()
            self._allow_scrolling()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._allow_scrolling()

    def overflows(self, width: int) -> bool:
        return self._text_height(width) > self._tallest()

    def heightForWidth(self, width: int) -> int:
        return min(self._text_height(width), self._tallest())

    def sizeHint(self) -> QSize:
        return QSize(240, self.heightForWidth(self.width()))

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.fontMetrics().height())

    def _allow_scrolling(self) -> None:
        _show_bar(self, self._text_height(self.width()) > self.height())

    def _text_height(self, width: int) -> int:
        return math.ceil(self._ruler.height_at(width))

    def _tallest(self) -> int:
        return self.most_lines * (self.fontMetrics().lineSpacing() + 1)


class FoldedText(TextBlock):
    """The start of a long text. The owner places `more`, the button that unfolds the rest."""

    FOLDED, UNFOLDED = 3, 40

    def __init__(self, name: str, text: str) -> None:
        super().__init__(name, text, most_lines=self.FOLDED)
        self.more = button(tr("Show all"), self._toggle, "quiet")
        self.more.setAccessibleDescription(name)
        # The button keeps its room while hidden, so that showing it moves nothing.
        policy = self.more.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.more.setSizePolicy(policy)
        self.more.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.most_lines == self.FOLDED:
            self.more.setVisible(self.overflows(self.width()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.most_lines == self.FOLDED:
            event.ignore()
        else:
            super().wheelEvent(event)

    def _allow_scrolling(self) -> None:
        _show_bar(self, self.most_lines != self.FOLDED and self.overflows(self.width()))

    def _toggle(self) -> None:
        unfold = self.most_lines == self.FOLDED
        self.most_lines = self.UNFOLDED if unfold else self.FOLDED
        self.verticalScrollBar().setValue(0)
        self.updateGeometry()
        self.more.setText(tr("Show less") if unfold else tr("Show all"))


class GrowingEdit(QPlainTextEdit):
    """A text box that starts as one line. Enter submits, and Shift+Enter adds a line."""

    submitted = Signal()

    def __init__(self, *, code: bool = False, fewest_lines: int = 1, most_lines: int = 10) -> None:
        super().__init__(tabChangesFocus=True)
        self._line_range = (fewest_lines, most_lines)
        self._line_end = "\n"
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if code:
            self.setFont(code_font())
        self.document().setDocumentMargin(1)
        self._ruler = _Ruler(self)
        self.textChanged.connect(self._measure)

    def text(self) -> str:
        return exact_text(self.document()).replace("\n", self._line_end)

    def setText(self, text: str) -> None:
        self._line_end = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
        # Qt's search for a place to break a word takes time with the square of its length.
        if max(map(len, text.split()), default=0) > _LONGEST_WORD:
            self.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
        self.setPlainText(text)

    def heightForWidth(self, width: int) -> int:
        fewest, most = self._line_range
        return self._height_of(min(max(self._lines_at(width), fewest), most))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._allow_scrolling()

    def sizeHint(self) -> QSize:
        return QSize(120, self._height_of(self._line_range[0]))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def _measure(self) -> None:
        self._ruler.measure(self.toPlainText())
        self.updateGeometry()
        self._allow_scrolling()

    def _allow_scrolling(self) -> None:
        _show_bar(self, self._height_of(self._lines_at(self.width())) > self.height())

    def _lines_at(self, width: int) -> int:
        margins = self.contentsMargins()
        height = self._ruler.height_at(width - margins.left() - margins.right() - 4)
        return round(height / self._line_height())

    def _line_height(self) -> int:
        return math.ceil(QFontMetricsF(self.font()).lineSpacing())

    def _height_of(self, lines: int) -> int:
        self.ensurePolished()
        margins = self.contentsMargins()
        return lines * self._line_height() + margins.top() + margins.bottom() + 4

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ENTER_KEYS:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif not event.isAutoRepeat():
            self.submitted.emit()
