"""Marks the matches of Find or of a search result, and brings the current one into view."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QBoxLayout

from doorsill.desktop.context import Context
from doorsill.desktop.shell.focus import put_before
from doorsill.desktop.transcript.find import FindBar, FindMatch, SearchPattern
from doorsill.desktop.transcript.reading_area import ReadingArea
from doorsill.desktop.transcript.rows import RowPosition
from doorsill.desktop.transcript.scroller import START, STEP, TOP
from doorsill.desktop.transcript.text_row import Mark, TextRow


class SearchHighlights(QObject):
    """The find bar is built when it is first opened, at the top of `layout`."""

    changed = Signal()  # `marks` would answer differently now

    def __init__(self, context: Context, area: ReadingArea, layout: QBoxLayout) -> None:
        super().__init__(area)
        self._context = context
        self._area = area
        self._layout = layout
        self._find: FindBar | None = None
        self._pattern: SearchPattern | None = None
        self._hit: FindMatch | None = None

    def jump_to(self, position: int, highlight: str = "") -> None:
        """Bring a message into view, and mark the words of `highlight`."""
        if model := self._area.model:
            self._pattern = SearchPattern(*highlight.split())
            message = model.message(position)
            self._hit = next(self._pattern.hits(message), None) if message else None
            self._area.go_to(RowPosition(position, START.key), TOP)
            self._reveal_hit()

    def open_find(self) -> None:
        if not self._area.model:
            return
        if not self._find:
            self._find = FindBar(self._context)
            self._layout.insertWidget(0, self._find)
            for control in self._find.controls:
                put_before(control, self._area)
            self._find.changed.connect(self._show_found)
            self._find.closed.connect(self._close_find)
        self._find.open(self._area.model)

    def clear(self) -> None:
        """Close the find bar, and forget all matches."""
        if self._find:
            self._find.dismiss()
        self._pattern = self._hit = None

    def clear_result(self) -> None:
        """Forget the matches of a search result. Those of the find bar stay."""
        if not (self._find and self._find.pattern):
            self._pattern = self._hit = None

    def marks(self, row: TextRow) -> list[Mark]:
        spans = self._pattern.spans(row.text) if self._pattern else []
        here = self._hit.number if self._hit and self._hit.place == row.place else -1
        return [
            (*span, "warning", "window") if n == here else (*span, "warning_soft", "warning")
            for n, span in enumerate(spans)
        ]

    def _show_found(self) -> None:
        if self._find:
            self._pattern, self._hit = self._find.pattern, self._find.hit
            self._reveal_hit()

    def _close_find(self) -> None:
        self._pattern = self._hit = None
        if self._find and self._find.field.hasFocus():
            self._area.setFocus()
        self.changed.emit()

    def _reveal_hit(self) -> None:
        area, model = self._area, self._area.model
        if model and self._hit and self._pattern:
            place, room = self._hit.place, area.viewport().height()
            if not model.content(place):
                model.reveal(place)
                area.arrange()
            if place not in area.shown:
                area.go_to(place, room // 3)
            if isinstance(row := area.shown.get(place), TextRow):
                spans = self._pattern.spans(row.text)[: self._hit.number + 1]
                row.reveal(spans[-1][0] if spans else 0)
                y = row.y() + row.top_of(spans[-1][0] if spans else 0)
                if not 0 <= y <= room - STEP:
                    area.scroll_by(y - room // 3)
        self.changed.emit()
