"""The one-line button that heads a card or a fold."""

from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton

from doorsill.core.language import tr
from doorsill.core.text import visible
from doorsill.desktop.kit.icons import paint_icon
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import ENTER_KEYS, row
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget
from doorsill.desktop.transcript.rows import Fold, RowContent, RowPosition

ICON = 16
SPACE = 8


class Words(NamedTuple):
    text: str
    token: str = "muted"
    strong: bool = False


class LineStyle(NamedTuple):
    """What a `CardLine` shows."""

    icon: str
    icon_token: str
    words: tuple[Words, ...]
    status: Words
    open: bool | None
    progress: float | None = None


class CardLine(QAbstractButton):
    """A one-line button. Its status and chevron are at the right only when it is in a card."""

    def __init__(self, theme: Theme, *, in_card: bool) -> None:
        super().__init__()
        self._theme = theme
        self._in_card = in_card
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def set_style(self, style: LineStyle) -> None:
        words = tuple(w._replace(text=visible(w.text)) for w in style.words if w.text)
        self._style = style._replace(words=words)
        self.setEnabled(style.open is not None)
        self.setAccessibleName(", ".join(w.text for w in (*words, style.status) if w.text))
        self.setAccessibleDescription(tr("Expanded") if style.open else tr("Collapsed"))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + (16 if self._in_card else 10))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.click()
        elif event.key() == Qt.Key.Key_Space:
            super().keyPressEvent(event)
        else:
            event.ignore()  # the arrows scroll the transcript

    def paintEvent(self, _: QPaintEvent) -> None:
        style, theme = self._style, self._theme
        margin = 10 if self._in_card else 0
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus():
                painter.setPen(theme.colour("accent"))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
            if style.progress is not None:
                done = (self.width() - 2 * margin) * min(1, max(0, style.progress))
                painter.fillRect(QRectF(margin, self.height() - 2, done, 2), theme.colour("accent"))
            self._icon(painter, margin, style.icon, style.icon_token)
            status = self.fontMetrics().horizontalAdvance(style.status.text)
            limit = self.width() - margin - ICON - SPACE - status
            x = margin + ICON + SPACE
            for words in style.words:
                # A long name must leave room for what follows it.
                room = limit - SPACE - x
                x = self._write(painter, x, room if words is style.words[-1] else room // 2, words)
            x = self._write(painter, limit if self._in_card else x, status + 1, style.status)
            if style.open is not None:
                x = self.width() - margin - ICON if self._in_card else x - SPACE // 2
                chevron = "chevron-down" if style.open else "chevron-right"
                self._icon(painter, x, chevron, "text" if self.underMouse() else "muted")

    def _icon(self, painter: QPainter, x: int, name: str, token: str) -> None:
        area = QRect(x, (self.height() - ICON) // 2, ICON, ICON)
        paint_icon(painter, area, name, self._theme.hex(token))

    def _write(self, painter: QPainter, x: int, room: int, words: Words) -> int:
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold if words.strong else QFont.Weight.Normal)
        metrics = QFontMetrics(font)
        text = metrics.elidedText(words.text, Qt.TextElideMode.ElideRight, room)
        lit = self.underMouse() and self.isEnabled() and words.token == "muted"
        painter.setFont(font)
        painter.setPen(self._theme.colour("text" if lit else words.token))
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        painter.drawText(QRect(x, 0, room + 1, self.height()), flags, text)
        return x + metrics.horizontalAdvance(text) + SPACE if text else x


class FoldRow(RowWidget):
    content: Fold

    def __init__(self, host: RowHost, place: RowPosition, content: Fold) -> None:
        super().__init__(host, place, content)
        self.line = CardLine(self.theme, in_card=False)
        self.line.clicked.connect(lambda: self.act("toggle", not self.content.open))
        self.setLayout(row(self.line, margin=(0, 2, 0, 2)))
        self.become(content)

    def become(self, content: RowContent) -> bool:
        assert isinstance(content, Fold)
        self.content = content
        words = (Words(content.title, strong=bool(content.summary)), Words(content.summary))
        status = Words(content.problems, "warning")
        self.line.set_style(LineStyle(content.icon, "muted", words, status, content.open))
        return True
