"""The rows that hold text: prose, code, tables, thinking and the user's bubble."""

from math import ceil

from PySide6.QtCore import QMargins, QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QTextCharFormat,
    QTextCursor,
)

from doorsill.core.language import tr
from doorsill.core.markdown.blocks import Block
from doorsill.core.messages.typesetting import Drawing, Figure
from doorsill.desktop.kit.widgets import ENTER_KEYS
from doorsill.desktop.transcript import documents
from doorsill.desktop.transcript.bullets import paint_bullet, take_bullets
from doorsill.desktop.transcript.documents import INDENT, LinkSpan
from doorsill.desktop.transcript.formulas import formula_area, paint_formula
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget
from doorsill.desktop.transcript.rows import Prose, RowContent, RowPosition

GAP = 5  # above and below each block
PADDING = 14
BUBBLE_SHARE = 0.85
RADIUS = 10
OVERHANG = 8  # A table may be this much too wide, and lose only padding.
_SPEAKERS = {"reply": "Claude", "prompt": tr("You"), "thinking": tr("Claude's thinking")}

# A highlight: its start, its end, and the colour tokens of its background and its text.
Mark = tuple[int, int, str, str]


def paint_panel(painter: QPainter, area: QRectF, colour: QColor, top: bool, bottom: bool) -> None:
    """One slice of a rounded panel that may go on in the rows above and below."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    whole = area.adjusted(0, 0 if top else -2 * RADIUS, 0, 0 if bottom else 2 * RADIUS)
    painter.drawRoundedRect(whole, RADIUS, RADIUS)


class TextRow(RowWidget):
    """Paints one block. The reading area handles the mouse, because a selection spans rows."""

    content: Prose

    def __init__(self, host: RowHost, place: RowPosition, content: Prose) -> None:
        super().__init__(host, place, content)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._marks: list[Mark] = []
        self._focused_link = 0
        self.become(content)

    def become(self, content: RowContent) -> bool:
        assert isinstance(content, Prose)
        self.content = content
        self._show(content.block)
        self._width = self._height = 0
        self.setUpdatesEnabled(False)  # The scroller repaints the row when it has placed it.
        return True

    def _show(self, block: Block, room: float = float("inf")) -> None:
        self._shown, self._formula_room, tone = block, room, self.content.tone
        self._awaited: set[Figure] = set()
        self.document = documents.document(
            block, self.theme, self._find_drawing, small=tone == "thinking", room=room
        )
        linked = block.kind in ("prose", "table") and any(
            s in block.text for s in ("]", "://", "<")
        )
        self.links = documents.links(self.document) if linked else []
        self._bullets = take_bullets(self.document) if block.kind == "prose" else []
        self.text = self.document.toPlainText()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if self.links else Qt.FocusPolicy.NoFocus)
        spoken = block.text if self.document.formulas else self.text
        self.setAccessibleName(f"{_SPEAKERS[tone]}: {spoken}")

    def _find_drawing(self, figure: Figure) -> Drawing | None:
        if not (drawing := self.host.figures.drawing(figure)):
            self._awaited.add(figure)
        return drawing

    def height_at(self, width: int) -> int:
        if any(map(self.host.figures.drawing, self._awaited)):
            self.become(self.content)
        if width != self._width or self.is_outdated:
            self._width, self._height = width, self._lay_out(width)
        return self._height

    def reveal(self, offset: int) -> None:
        """Scroll sideways to a position in the text, in a row that can."""

    def mark(self, marks: list[Mark]) -> None:
        if marks != self._marks:
            self._marks = marks
            self.update()

    def offset_at(self, point: QPoint) -> int:
        """The position in the text that is nearest to a point of this row."""
        inside = QPointF(point) - self._origin
        if inside.y() < 0:
            return 0
        if inside.y() > self.document.size().height():
            return self.document.characterCount() - 1
        return max(0, self.document.documentLayout().hitTest(inside, Qt.HitTestAccuracy.FuzzyHit))

    def link_at(self, point: QPoint) -> LinkSpan | None:
        url = self.document.documentLayout().anchorAt(QPointF(point) - self._origin)
        at = self.offset_at(point)
        return next((k for k in self.links if k.url == url and k.start <= at <= k.end), None)

    def top_of(self, offset: int) -> int:
        paragraph = self.document.findBlock(offset)
        line = paragraph.layout().lineForTextPosition(offset - paragraph.position())
        top = self.document.documentLayout().blockBoundingRect(paragraph).top()
        return int(self._origin.y() + top + (line.y() if line.isValid() else 0))

    def focusNextPrevChild(self, forward: bool) -> bool:
        following = self._focused_link + (1 if forward else -1)
        if self.hasFocus() and 0 <= following < len(self.links):
            self._focused_link = following
            self.update()
            return True
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            for link in self.links[self._focused_link :][:1]:
                self.act("link", link)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter, event.rect())

    def _paint(self, painter: QPainter, shown: QRect) -> None:
        block, tone = self.content.block, self.content.tone
        if block.kind == "code":
            paint_panel(painter, self._panel, self.theme.colour("sunken"), False, block.last)
        elif tone == "prompt":
            paint_panel(painter, self._panel, self.theme.colour("hover"), block.first, block.last)
        elif tone == "thinking":
            painter.fillRect(7, 0, 2, self.height(), self.theme.colour("border"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.translate(self._origin)
        context = QAbstractTextDocumentLayout.PaintContext()
        ink = self.theme.colour("muted" if tone == "thinking" else "text")
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Text, ink)
        context.palette = palette
        context.clip = QRectF(shown).translated(-self._origin)
        focused = self.links[self._focused_link :][:1] if self.hasFocus() else []
        marks = self._marks + [(k.start, k.end, "accent", "on_accent") for k in focused]
        context.selections = [self._selection(mark) for mark in marks]
        self.document.documentLayout().draw(painter, context)
        for bullet in self._bullets:
            paint_bullet(painter, self.theme, bullet)
        for formula in self.document.formulas:
            area = formula_area(self.document, formula, self.devicePixelRatioF())
            colour = ink.name()
            for start, end, background, token in marks:
                if start <= formula.position < end:
                    painter.fillRect(area, self.theme.colour(background))
                    colour = self.theme.hex(token)
            if area.intersects(context.clip):
                paint_formula(painter, area, formula.drawing, colour)

    def word_at(self, offset: int, unit: QTextCursor.SelectionType) -> tuple[int, int]:
        cursor = documents.cursor_between(self.document, offset, offset)
        cursor.select(unit)
        return max(cursor.selectionStart(), cursor.block().position()), cursor.selectionEnd()

    def _selection(self, mark: Mark) -> QAbstractTextDocumentLayout.Selection:
        look = QTextCharFormat()
        look.setBackground(self.theme.colour(mark[2]))
        look.setForeground(self.theme.colour(mark[3]))
        selection = QAbstractTextDocumentLayout.Selection()
        selection.cursor = documents.cursor_between(self.document, mark[0], mark[1])
        selection.format = look
        return selection

    def _lay_out(self, width: int) -> int:
        block, tone = self.content.block, self.content.tone
        outer = QMargins(INDENT * block.nested, GAP * block.first, 0, GAP * block.last)
        inner = QMargins()
        if block.kind == "code":
            outer.setTop(0)
            inner = QMargins(PADDING, 0, PADDING, 12 * block.last)
        elif tone == "prompt":
            outer = QMargins(int(width * (1 - BUBBLE_SHARE)), 8 * block.first, 0, 0)
            inner = QMargins(PADDING, 7 * block.first, PADDING, 10 * block.last)
        elif tone == "thinking":
            outer.setLeft(outer.left() + INDENT)
        elif block.first and block.text.startswith("#"):
            outer.setTop(3 * GAP)
        elif block.text.startswith(">"):
            outer += QMargins(0, GAP * block.first, 0, GAP * block.last)
        room = width - outer.left() - inner.left() - inner.right()
        if self._shown is not block or self._formula_room < float("inf"):
            self._show(block)
        self.document.setTextWidth(room)
        if self.document.formulas and self.document.size().width() > room:
            widest = max(formula.drawing.width for formula in self.document.formulas)
            self._show(block, widest - (self.document.size().width() - room) - 2)
            self.document.setTextWidth(room)
        if block.kind == "prose" and self.document.size().width() > room + OVERHANG:
            # The row would clip a list or a quoted table this wide, so it shows the source.
            self._show(block._replace(kind="plain"))
            self.document.setTextWidth(room)
        if tone == "prompt" and block.first and block.last:
            needed = min(room, ceil(self.document.idealWidth()) + 1)
            self.document.setTextWidth(needed)
            outer.setLeft(outer.left() + room - needed)
        height = ceil(self.document.size().height()) + inner.top() + inner.bottom()
        self._panel = QRectF(outer.left(), outer.top(), width - outer.left(), height)
        self._origin = self._panel.topLeft() + QPointF(inner.left(), inner.top())
        return outer.top() + height + outer.bottom()
