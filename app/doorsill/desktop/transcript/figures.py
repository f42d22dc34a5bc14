"""The pictures of formulas and diagrams, which the engine draws when a row first asks."""

from collections import OrderedDict
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from doorsill.core.messages.typesetting import Drawing, Figure, Typeset
from doorsill.desktop.context import Context
from doorsill.desktop.transcript.fonts import pixel_size, prose_font

KEPT_BYTES = 24_000_000
ENTRY_BYTES = 1000  # what a drawing costs besides its PNG
# Few requests are sent at a time, so that what is in sight overtakes what has scrolled away.
IN_FLIGHT = 2
MAX_WAITING = 300


class Figures(QObject):
    arrived = Signal(object)  # a Figure

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self._context = context
        self._drawings: OrderedDict[Typeset, Drawing] = OrderedDict()
        self._bytes = 0
        self._waiting: OrderedDict[Typeset, None] = OrderedDict()
        self._sent: set[Typeset] = set()
        self._look: tuple[float, float] | None = None
        context.theme.changed.connect(self._forget_look)

    def drawing(self, figure: Figure) -> Drawing | None:
        """Return None, and ask the engine, if the figure has not been drawn in this look yet."""
        request = self._request(figure)
        if request in self._drawings:
            self._drawings.move_to_end(request)
            return self._drawings[request]
        if request not in self._sent:
            self._waiting[request] = None
            self._waiting.move_to_end(request)
            if len(self._waiting) > MAX_WAITING:
                self._waiting.popitem(last=False)
            self._send()
        return None

    def _forget_look(self) -> None:
        self._look = None

    def _request(self, figure: Figure) -> Typeset:
        if not self._look:
            ratio = max(screen.devicePixelRatio() for screen in QApplication.screens())
            self._look = pixel_size(prose_font()), ratio
        pixels, ratio = self._look
        if figure.kind in ("inline", "display"):
            return Typeset(figure, pixels, ratio, dark=False)  # The row gives it its colour.
        # A diagram has pixels to spare, because it can be enlarged.
        return Typeset(figure, pixels, 2, figure.kind == "mermaid" and self._context.theme.dark)

    def _send(self) -> None:
        while self._waiting and len(self._sent) < IN_FLIGHT:
            request, _ = self._waiting.popitem()
            self._sent.add(request)
            keep, give_up = partial(self._keep, request), partial(self._give_up, request)
            self._context.engine.send(request, keep, give_up, owner=self)

    def _give_up(self, request: Typeset, _: str) -> None:
        """The engine has stopped, which the window reports. The next row to ask tries again."""
        self._sent.remove(request)
        self._send()

    def _keep(self, request: Typeset, drawing: Drawing) -> None:
        self._sent.remove(request)
        self._drawings[request] = drawing
        self._bytes += len(drawing.png) + ENTRY_BYTES
        while self._bytes > KEPT_BYTES and len(self._drawings) > 1:
            self._bytes -= len(self._drawings.popitem(last=False)[1].png) + ENTRY_BYTES
        self._send()
        self.arrived.emit(request.figure)
