"""The reading area: a scroller with selection across messages, links and keyboard control."""

from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import (
    QClipboard,
    QContextMenuEvent,
    QFocusEvent,
    QHelpEvent,
    QHoverEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextCursor,
)
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from doorsill.core.language import tr, translated
from doorsill.core.markdown.blocks import Block, Kind
from doorsill.core.messages.chats import SOURCE_LINK
from doorsill.core.text import one_line, visible
from doorsill.desktop.kit.links import open_link, real_address
from doorsill.desktop.kit.widgets import popup_menu, takes_tab, tip
from doorsill.desktop.results.actions import file_name, save_piece
from doorsill.desktop.results.opening import open_piece, refusal
from doorsill.desktop.transcript import documents
from doorsill.desktop.transcript.clipboard import copy_formatted
from doorsill.desktop.transcript.documents import LinkSpan
from doorsill.desktop.transcript.link_targets import (
    citations_at,
    cited_piece,
    describe_citations,
    linked_file,
    linked_note,
)
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget
from doorsill.desktop.transcript.rows import (
    AFTER,
    FOOTNOTE_LINK,
    Card,
    Diagram,
    NoticeLine,
    Prose,
    RowContent,
    RowPosition,
)
from doorsill.desktop.transcript.scroller import FRAME_MS, START, STEP, TOP, Scroller
from doorsill.desktop.transcript.text_row import Mark, TextRow

# A longer selection is copied as Markdown, because drawing all of it would take seconds.
RENDERED_ROWS = 200


class Point(NamedTuple):
    place: RowPosition
    offset: int


class ReadingArea(Scroller):
    selection_changed = Signal()
    hovered = Signal()  # the pointer is over another row

    def __init__(self, host: RowHost, make: Callable[[RowPosition, RowContent], RowWidget]) -> None:
        super().__init__(host.context.theme, make)
        self._host = host
        self.under_pointer: RowPosition | None = None
        self._ends: tuple[Point, Point] | None = None  # the selection's anchor and cursor
        self._pressed: QPoint | None = None
        self._pointer = QPoint()
        self._double_clicked = 0
        self._shows_focus = False
        self._edge_scroll = QTimer(self, interval=FRAME_MS)
        self._edge_scroll.timeout.connect(self._drag)
        self.arranged.connect(self._repaint_focus)
        self.setAccessibleName(tr("Transcript"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)

    @property
    def has_selection(self) -> bool:
        return self._ends is not None and self._ends[0] != self._ends[1]

    def select(self, ends: tuple[Point, Point] | None) -> None:
        self._ends = ends
        self.selection_changed.emit()

    def select_all(self) -> None:
        self.select((Point(START, 0), Point(RowPosition(AFTER, (0, 0)), 0)))

    def selected_in(self, place: RowPosition) -> list[Mark]:
        if not self._ends or not self.has_selection:
            return []
        first, last = sorted(self._ends)
        if not first.place <= place <= last.place:
            return []
        start = first.offset if place == first.place else 0
        return [(start, last.offset if place == last.place else AFTER, "accent", "on_accent")]

    def selected_text(self) -> str:
        return self._selected()[0]

    def copy(self) -> None:
        text, blocks = self._selected()
        if blocks:
            copy_formatted(text, blocks)
        elif text:
            QApplication.clipboard().setText(text)

    def follow_link(self, place: RowPosition, link: LinkSpan) -> None:
        context = self._host.context
        if self.model and (note := linked_note(self.model, place, link.url)):
            self.go_to(note[0], self.viewport().height() // 3)
        elif self.model and (
            piece := cited_piece(context.reader, self.model, place, link.url)
            or linked_file(self.model, place, link.url)
        ):
            # A file that could run code is never opened, so its link saves it.
            is_refused = refusal(file_name(piece), context.reader.piece_bytes(piece.id))
            (save_piece if is_refused else open_piece)(context, piece, self)
        elif not link.url.startswith((FOOTNOTE_LINK, SOURCE_LINK)):
            open_link(self, link.url, link.label)

    def _describe_link(self, place: RowPosition, url: str) -> str:
        if self.model and (citations := citations_at(self.model, place, url)):
            return describe_citations(citations)
        if self.model and (note := linked_note(self.model, place, url)):
            return visible(one_line(note[1], 500))
        if self.model and (piece := linked_file(self.model, place, url)):
            return file_name(piece)
        return "" if url.startswith(FOOTNOTE_LINK) else one_line(real_address(url), 500)

    def _selected(self) -> tuple[str, list[Block | str]]:
        """The selection as it reads, and as blocks to format, unless it is very long."""
        if not self._ends or not self.has_selection:
            return "", []
        first, last = sorted(self._ends)
        rows = list(takewhile(lambda row: row[0] <= last.place, self.walk(first.place, 1)))
        is_short = len(rows) <= RENDERED_ROWS
        parts: list[str] = []
        blocks: list[Block | str] = []
        for place, content in rows:
            if not (selected := self._selected_block(place, content, is_short)):
                continue
            text, block, page = selected
            parts += [text, "" if block.cut else "\n\n" if block.last else "\n"]
            if blocks and isinstance(blocks[-1], Block) and (page or blocks[-1].kind != block.kind):
                blocks[-1] = blocks[-1]._replace(last=True)
            blocks.append(page or block)
        # Words without any markup take the formatting of the place where they are pasted.
        is_formatted = is_short and any(
            "<" in block if isinstance(block, str) else block.kind != "plain" for block in blocks
        )
        return "".join(parts).strip("\n"), blocks if is_formatted else []

    def _selected_block(
        self, place: RowPosition, content: RowContent, is_short: bool
    ) -> tuple[str, Block, str] | None:
        """The text, its block, and HTML to use instead where only a part of prose is selected."""
        if isinstance(content, Prose):
            block, (start, end, *_) = content.block, self.selected_in(place)[0]
            if not is_short and (start, end) == (0, AFTER):
                return content.folded or block.text, block, ""
            document = documents.document(block, self._theme, self._host.figures.drawing)
            text = documents.text_between(document, start, end)
            if text == documents.text_between(document, 0, AFTER):
                return content.folded or text, block._replace(text=content.folded or block.text), ""
            page = ""
            if block.kind == "prose":
                from doorsill.desktop.transcript.fragments import html_between, inline_html

                is_alone = all(point.place == place for point in self._ends or ())
                page = (is_alone and inline_html(document, start, end)) or html_between(
                    document, start, end
                )
            kind: Kind = "code" if block.kind == "code" else "plain"
            return text, block._replace(kind=kind, text=text), page
        if isinstance(content, Diagram):
            return content.figure.text, Block("code", content.figure.text), ""
        if isinstance(content, Card):
            call = content.call
            text = f"[{call.server}/{call.tool} {call.main_argument}".strip() + "]"
            return text, Block("plain", text), ""
        if isinstance(content, NoticeLine):
            text = translated(content.notice.text)
            return text, Block("plain", text), ""
        return None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        at = event.position().toPoint()
        if self._double_clicked > event.timestamp() - QApplication.doubleClickInterval() > 0:
            self._select_unit(at, QTextCursor.SelectionType.BlockUnderCursor)
        elif point := self._point(at):
            self._pressed = at
            extends = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.select((self._ends[0] if extends and self._ends else point, point))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._double_clicked = event.timestamp()
        self._select_unit(event.position().toPoint(), QTextCursor.SelectionType.WordUnderCursor)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = at = event.position().toPoint()
        if self._pressed is None:
            shape = Qt.CursorShape.IBeamCursor if self._text_row(at) else Qt.CursorShape.ArrowCursor
            self.viewport().setCursor(
                Qt.CursorShape.PointingHandCursor if self._link(at) else shape
            )
        elif self.has_selection or (at - self._pressed).manhattanLength() > 3:
            self._drag()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        self._edge_scroll.stop()
        if self.has_selection:
            if QApplication.clipboard().supportsSelection():
                QApplication.clipboard().setText(self.selected_text(), QClipboard.Mode.Selection)
        elif pressed is not None and (link := self._link(at := event.position().toPoint())):
            self.follow_link(self._place_at(at) or START, link)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = popup_menu(self, tr("Transcript"))
        menu.addAction(tr("Copy"), self.copy).setEnabled(self.has_selection)
        if link := self._link(event.pos()):
            url = link.url
            menu.addAction(
                tr("Copy the link's address"), lambda: QApplication.clipboard().setText(url)
            )
        menu.addAction(tr("Select all"), self.select_all)
        menu.popup(event.globalPos())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (link := self._link(event.pos())):
            words = self._describe_link(self._place_at(event.pos()) or START, link.url)
            QToolTip.showText(event.globalPos(), tip(words), self.viewport())
            return True
        if isinstance(event, QHoverEvent):
            has_left = event.type() == QEvent.Type.HoverLeave
            place = None if has_left else self._place_at(event.position().toPoint())
            if place != self.under_pointer:
                self.under_pointer = place
                self.hovered.emit()
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page = self.viewport().height() - STEP
        steps: dict[int, int] = {
            Qt.Key.Key_Up: -STEP,
            Qt.Key.Key_Down: STEP,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_PageDown: page,
            Qt.Key.Key_Space: page,
        }
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.select_all()
        elif event.key() == Qt.Key.Key_Home:
            self.go_to(START, TOP)
        elif event.key() == Qt.Key.Key_End:
            self.follow()
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            pixels = STEP if event.key() == Qt.Key.Key_Right else -STEP
            any(row.scroll_sideways(pixels) for row in self.shown.values())  # the first that can
        elif event.key() in steps:
            self.scroll_by(steps[event.key()])
        else:
            event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        tabs = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self._shows_focus = event.reason() in tabs
        self.viewport().update()

    def focusOutEvent(self, _: QFocusEvent) -> None:
        self._shows_focus = False
        self.viewport().update()

    def _repaint_focus(self) -> None:
        if self._shows_focus:
            self.viewport().update()  # Scrolling has moved the ring with the rows.

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._shows_focus:
            with QPainter(self.viewport()) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(self._theme.colour("accent"))
                painter.drawRoundedRect(self.viewport().rect().adjusted(4, 2, -4, -2), 8, 8)

    def focusNextPrevChild(self, forward: bool) -> bool:
        # Rows are made in any order, so Tab's order is set when it is needed.
        previous: QWidget = self
        for row in self.shown.values():
            stops = [w for w in (row, *row.findChildren(QWidget)) if takes_tab(w) and w.isVisible()]
            stops.sort(key=lambda w: (w.mapTo(row, w.rect().center()).y() // 8, w.x()))
            for stop in stops:
                QWidget.setTabOrder(previous, stop)
                previous = stop
        moved = super().focusNextPrevChild(forward)
        focused = QApplication.focusWidget()
        if focused and self.viewport().isAncestorOf(focused):
            top = focused.mapTo(self.viewport(), QPoint()).y()
            overhang = top + focused.height() + STEP - self.viewport().height()
            self.scroll_by(min(top - STEP, max(0, overhang)))
        return moved

    def _drag(self) -> None:
        y, room = self._pointer.y(), self.viewport().height()
        beyond = min(y, 0) or max(y - room, 0)
        if beyond and not self._edge_scroll.isActive():
            self._edge_scroll.start()
        elif beyond:
            self.scroll_by(max(-STEP, min(STEP, beyond)))
        else:
            self._edge_scroll.stop()
        if self._ends and (point := self._point(self._pointer)):
            self.select((self._ends[0], point))

    def _select_unit(self, at: QPoint, unit: QTextCursor.SelectionType) -> None:
        if row := self._text_row(at):
            start, end = row.word_at(row.offset_at(at - row.pos()), unit)
            self.select((Point(row.place, start), Point(row.place, end)))

    def _point(self, at: QPoint) -> Point | None:
        above = [row for row in self.shown.values() if row.y() <= at.y()]
        row = above[-1] if above else next(iter(self.shown.values()), None)
        if isinstance(row, TextRow):
            return Point(row.place, row.offset_at(at - row.pos()))
        return Point(row.place, 0) if row else None

    def _place_at(self, at: QPoint) -> RowPosition | None:
        return next((p for p, row in self.shown.items() if row.geometry().contains(at)), None)

    def _text_row(self, at: QPoint) -> TextRow | None:
        rows = (row for row in self.shown.values() if isinstance(row, TextRow))
        return next((row for row in rows if row.geometry().contains(at)), None)

    def _link(self, at: QPoint) -> LinkSpan | None:
        row = self._text_row(at)
        return row.link_at(at - row.pos()) if row and row.links else None
