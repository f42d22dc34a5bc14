"""A scroll area with widgets only for the rows in sight.

Its position is a row and that row's distance from the top, so nothing that happens elsewhere in
the chat can move what the user is reading.

A fast stream can replace every row in sight between two frames. So a scheduled frame prepares its
rows in slices while the old picture stays, and then shows them all at once.
"""

from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator
from functools import cache
from itertools import accumulate

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QAbstractSlider, QApplication, QFrame

from doorsill.core.language import tr
from doorsill.desktop.kit.parts import discard
from doorsill.desktop.kit.slices import SlicedJob
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import single_shot
from doorsill.desktop.transcript.model import ChatModel
from doorsill.desktop.transcript.row_widget import RowWidget
from doorsill.desktop.transcript.rows import (
    AFTER,
    BEFORE,
    Key,
    RowContent,
    RowPosition,
    Rows,
    guess_height,
)

MARGIN = 24
TOP = 12
STEP = 40
FRAME_MS = 16
# This many of the last messages are sized on opening. The others get their average height.
SAMPLE = 12
KEPT_HEIGHTS = 200
START = RowPosition(0, (BEFORE - 2, 0))
_Action = QAbstractSlider.SliderAction
_RowsAt = Callable[[int], Rows]
_Placed = list[tuple[RowPosition, int, int]]  # each row with its top and its height


class Scroller(QAbstractScrollArea):
    arranged = Signal()

    def __init__(self, theme: Theme, make: Callable[[RowPosition, RowContent], RowWidget]) -> None:
        super().__init__()
        self._theme = theme
        self._make = make
        self.model: ChatModel | None = None
        self.shown: dict[RowPosition, RowWidget] = {}  # top to bottom
        self.following = True
        self.anchor = (START, TOP)
        self._made: dict[RowPosition, RowWidget] = {}
        self._heights: list[int] = []  # of each message
        self._measured: dict[int, dict[Key, int]] = {}
        self._size = QSize()
        self._job = SlicedJob(self)
        self._frame = single_shot(self, FRAME_MS, self._begin_frame)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        # Qt scrolls only an opaque widget by copying its pixels.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(STEP)
        self.verticalScrollBar().setAccessibleName(tr("Position in the chat"))
        self.verticalScrollBar().actionTriggered.connect(self._follow_bar)
        self.verticalScrollBar().sliderReleased.connect(self.schedule)

    def set_model(
        self, model: ChatModel | None, anchor: tuple[RowPosition, int] | None = None
    ) -> None:
        self.model = model
        self.following, self.anchor = anchor is None, anchor or (START, TOP)
        self._heights, self._measured = [], {}
        self._drop_all_but({})
        self.arrange()

    def rebuild(self) -> None:
        """Make the rows anew, after a change of theme or font."""
        self._drop_all_but({place: row for place, row in self._made.items() if row.holds_input})
        self.arrange()

    def schedule(self) -> None:
        """Arrange within a frame, however often this is called until then."""
        if not self._frame.isActive():
            self._frame.start(FRAME_MS)

    def scroll_by(self, pixels: int) -> None:
        if pixels:
            self.go_to(self.anchor[0], self.anchor[1] - pixels)

    def scroll_pages(self, pages: int) -> None:
        self.scroll_by(pages * (self.viewport().height() - STEP))

    def go_to(self, place: RowPosition, y: int) -> None:
        self.following, self.anchor = False, (place, y)
        self.arrange()

    def follow(self) -> None:
        self.following = True
        self.arrange()

    def walk(
        self, start: RowPosition, step: int, rows_at: _RowsAt | None = None
    ) -> Iterator[tuple[RowPosition, RowContent]]:
        """The rows from `start` down, or with a step of -1 those above it, going up."""
        if model := self.model:
            first = min(start.position, model.count - 1)
            for position in range(first, model.count if step > 0 else -1, step):
                rows = list((rows_at or model.rows)(position).items())
                at = bisect_right(rows, False, key=lambda row: (position, row[0]) >= start)
                for key, content in rows[at:] if step > 0 else reversed(rows[:at]):
                    yield RowPosition(position, key), content

    def arrange(self) -> None:
        """Make, measure and place the rows that are in sight, before returning."""
        if not self._job.in_step:
            self._frame.stop()
            self._job.run_whole(self._arrangement())

    def showEvent(self, _: QShowEvent) -> None:
        self._follow_size()

    def resizeEvent(self, _: QResizeEvent) -> None:
        if self.size() != self._size:  # The scroll bar resizes only the viewport, and moves no row.
            self._size = self.size()
            self._follow_size()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), self._theme.colour("window"))

    def scrollContentsBy(self, _: int, __: int) -> None:
        if not self._job.in_step:
            self._seek(self.verticalScrollBar().value())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
            return
        notches = event.angleDelta() * (QApplication.wheelScrollLines() * STEP * 0.75 / 120)
        moved = notches if event.pixelDelta().isNull() else event.pixelDelta()
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not moved.x():
            moved = moved.transposed()
        if abs(moved.x()) <= abs(moved.y()):
            self.scroll_by(-moved.y())
            return
        for row in self.shown.values():
            if row.geometry().contains(event.position().toPoint()):
                row.scroll_sideways(-moved.x())

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            return True  # A row emits `resized` when its height changes.
        return super().viewportEvent(event)

    def _begin_frame(self) -> None:
        if self._job.isActive():
            self.schedule()  # A stream would otherwise keep each frame from ending.
        else:
            self._job.begin(self._arrangement())

    def _follow_size(self) -> None:
        if self.shown or (self.model and self.model.length):
            self.arrange()
        else:  # Sending a chat's first prompt takes half a frame, so its rows get the next pause.
            self._frame.start(0)

    def _follow_row(self) -> None:
        if self._job.isActive() or self._frame.isActive():
            self.schedule()  # Arranging now would draw all that has streamed in, in one pause.
        else:
            self.arrange()

    def _arrangement(self) -> Iterator[None]:
        if not self.isVisible():
            return
        rows_at = cache(self._rows_at)  # The reply may grow between two steps.
        rows = yield from self._fill(rows_at)
        while any(self._made[place].is_outdated for place, _, _ in rows):
            rows = yield from self._fill(rows_at)
        for place, _, _ in rows:
            self._made[place].paint_ahead()
            yield
        self._place(rows)
        self._update_bar(rows_at)
        if self._frame.isActive():
            self._frame.start(FRAME_MS)  # This frame is painted before the next one begins.
        self.arranged.emit()

    def _rows_at(self, position: int) -> Rows:
        return self.model.rows(position) if self.model else {}

    def _column(self, row: RowWidget) -> tuple[int, int]:
        # The outer width is used, so that the text stays put when the scroll bar appears.
        room = max(120, self.width() - 2 * MARGIN)
        width = room if row.is_wide else min(self._theme.column_width, room)
        return (self.width() - width) // 2, width

    def _fill(self, rows_at: _RowsAt) -> Generator[None, None, _Placed]:
        """Prepare the rows in sight. Neither end of the chat leaves a gap."""
        room = self.viewport().height()
        start, top = (RowPosition(AFTER, (0, 0)), room) if self.following else self.anchor
        below, above = self.walk(start, 1, rows_at), self.walk(start, -1, rows_at)
        rows: list[tuple[RowPosition, int]] = []
        bottom, at_end = top, False
        for _ in range(2):  # closing a gap at one end uncovers more at the other
            while bottom <= room and not at_end:
                if row := next(below, None):
                    rows.append((row[0], (yield from self._measure(*row))))
                    bottom += rows[-1][1]
                else:
                    top, bottom, at_end = top + room - bottom, room, True
            while top > 0 and (row := next(above, None)):
                rows.insert(0, (row[0], (yield from self._measure(*row))))
                top -= rows[0][1]
            if top > TOP:
                top, bottom = TOP, bottom - (top - TOP)
            if at_end:
                break
        self.following = at_end
        tops = accumulate((height for _, height in rows), initial=top)
        placed = [(place, y, height) for (place, height), y in zip(rows, tops, strict=False)]
        return [row for row in placed if row[1] + row[2] > 0 and row[1] <= room]

    def _measure(self, place: RowPosition, content: RowContent) -> Generator[None, None, int]:
        widget = self._made.get(place)
        if not widget or widget.content != content:
            widget = self._renew(place, content)
            yield
        x, width = self._column(widget)
        height = widget.height_at(width)
        if widget.isHidden():
            widget.setGeometry(x, -height - 1, width, height)  # out of sight until it is placed
            widget.show()
            height = widget.height_at(width)  # Showing a widget applies its style.
        self._measured.setdefault(place.position, {})[place.key] = height
        yield
        return height

    def _renew(self, place: RowPosition, content: RowContent) -> RowWidget:
        if old := self._made.get(place):
            if type(old.content) is type(content) and old.become(content):
                return old
            if old is not self.shown.get(place):  # A row in sight stays until the next is placed.
                self._drop(old)
        self._made[place] = widget = self._make(place, content)
        widget.setParent(self.viewport())
        widget.resized.connect(self._follow_row)
        return widget

    def _place(self, rows: _Placed) -> None:
        shown = {place: self._made[place] for place, _, _ in rows}
        typed_in = {
            place: row
            for place, row in self._made.items()
            if row.holds_input and self.model and self.model.content(place) == row.content
        }
        self._drop_all_but(shown | typed_in)
        staying = (y - self.shown[place].y() for place, y, _ in rows if place in self.shown)
        self.viewport().scroll(0, next(staying, 0))
        self.shown = shown
        for place, y, height in rows:
            x, width = self._column(shown[place])
            shown[place].setGeometry(x, y, width, height)
            shown[place].setUpdatesEnabled(True)
        for place in typed_in.keys() - shown.keys():
            typed_in[place].move(typed_in[place].x(), -typed_in[place].height() - 1)
        if rows:
            self.anchor = rows[0][:2]

    def _drop_all_but(self, kept: dict[RowPosition, RowWidget]) -> None:
        dropped = {*self._made.values(), *self.shown.values()} - {*kept.values()}
        self._made = kept
        self.shown = {place: row for place, row in self.shown.items() if row not in dropped}
        for widget in dropped:
            self._drop(widget)

    def _drop(self, widget: RowWidget) -> None:
        if widget.holds_focus:
            self.setFocus()
        widget.resized.disconnect(self._follow_row)
        discard(widget)

    def _row_heights(self, position: int, rows_at: _RowsAt) -> dict[Key, int]:
        rows, known = rows_at(position), self._measured.get(position, {})
        return {key: known.get(key) or guess_height(content) for key, content in rows.items()}

    def _update_bar(self, rows_at: _RowsAt) -> None:
        bar, room = self.verticalScrollBar(), self.viewport().height()
        if bar.isSliderDown():
            return  # the handle stays under the pointer
        if not self.model or not self.shown:
            bar.setRange(0, 0)
            return
        count, heights = self.model.count, self._heights
        row_heights = cache(lambda position: self._row_heights(position, rows_at))
        del heights[count:]
        fresh = range(max(len(heights) - 3, count - SAMPLE, 0), count)
        sample = [sum(row_heights(position).values()) for position in fresh]
        heights += [sum(sample) // len(sample)] * (count - len(heights))
        heights[fresh.start :] = sample
        place, y = self.anchor
        for position in range(place.position, min(max(self.shown).position + 1, fresh.start)):
            heights[position] = sum(row_heights(position).values())
        if len(self._measured) > KEPT_HEIGHTS:
            del self._measured[next(iter(self._measured))]
        within = sum(h for key, h in row_heights(place.position).items() if key < place.key)
        value = TOP + sum(heights[: place.position]) + within - y
        if self.following:
            end = value
        else:
            end = max(value + 1, value + y - within + sum(heights[place.position :]) - room)
        bar.setPageStep(room)
        bar.setRange(0, end)
        bar.setValue(value)

    def _follow_bar(self, action: int) -> None:
        """Steps move by exact pixels. Only dragging the handle uses estimated heights."""
        page = self.viewport().height() - STEP
        steps = {
            _Action.SliderSingleStepAdd: STEP,
            _Action.SliderSingleStepSub: -STEP,
            _Action.SliderPageStepAdd: page,
            _Action.SliderPageStepSub: -page,
        }
        if pixels := steps.get(_Action(action)):
            self.verticalScrollBar().setSliderPosition(self.verticalScrollBar().value())
            self.scroll_by(pixels)

    def _seek(self, value: int) -> None:
        if value >= self.verticalScrollBar().maximum() or not self._heights:
            self.follow()
            return
        tops = list(accumulate(self._heights[:-1], initial=TOP))
        position = max(0, bisect_right(tops, value) - 1)
        rows = self._row_heights(position, self._rows_at)
        inside = value - tops[position]
        if inside > 0:
            inside = inside * sum(rows.values()) // max(1, self._heights[position])
        for key, height in rows.items():
            if inside < height:
                self.go_to(RowPosition(position, key), -inside)
                return
            inside -= height
        self.go_to(RowPosition(position, (AFTER, AFTER)), 0)
