"""The end of the chat: a working indicator, what the turn waits for, or just a margin."""

import time
from math import ceil, sin

from PySide6.QtCore import QPointF, QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QWidget

from doorsill.core.formats.start_words import waiting_for
from doorsill.core.language import tr
from doorsill.core.messages.chats import SkipServerStarts
from doorsill.core.text import one_line, visible
from doorsill.desktop.kit.parts import Glyph, frame_around
from doorsill.desktop.kit.widgets import button, column, label, row
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget
from doorsill.desktop.transcript.rows import RowPosition, Status

HEIGHT = 36
TICK_MS = 80


class StatusRow(RowWidget):
    content: Status

    def __init__(self, host: RowHost, place: RowPosition, content: Status) -> None:
        super().__init__(host, place, content)
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._tick)
        self.setAccessibleName(
            tr("Claude is working") if content.working else tr("End of the chat")
        )
        self._banner: QFrame | None = None
        if content.retry:
            self._countdown = label(role="muted")
            reason = label(visible(one_line(content.retry, 400)), shrinks=True)
            cancel = button(tr("Cancel"), lambda: self.act("stop"))
            self._show_banner(column(reason, self._countdown, spacing=2), cancel)
            self._tick()
        elif content.awaited:
            waiting = label(waiting_for(content.awaited), shrinks=True)
            skip = SkipServerStarts(content.awaited)
            go_on = button(tr("Go on without waiting"), lambda: host.context.engine.send(skip))
            self._show_banner(column(waiting), go_on)

    def _show_banner(self, texts: QBoxLayout, action: QWidget) -> None:
        box = row(Glyph(self.theme, "clock", "warning"), texts, action, margin=10, grow=[texts])
        self._banner = frame_around(box, "caution")
        self.setLayout(column(self._banner, margin=(0, 6, 0, 12)))

    def sizeHint(self) -> QSize:
        return super().sizeHint() if self._banner else QSize(0, HEIGHT)

    def showEvent(self, _: QShowEvent) -> None:
        if self.content.working:
            self._timer.start()

    def hideEvent(self, _: QHideEvent) -> None:
        self._timer.stop()

    def paintEvent(self, _: QPaintEvent) -> None:
        if not self.content.working or self._banner:
            return
        colour = self.theme.colour("accent")
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for dot in range(3):
                colour.setAlphaF(0.62 + 0.37 * sin(time.monotonic() * 5 - dot))
                painter.setBrush(colour)
                painter.drawEllipse(QPointF(4 + 11 * dot, 14), 3, 3)

    def _tick(self) -> None:
        if self.content.retry:
            left = ceil(self.content.retry_at - time.monotonic())
            attempt = self.content.attempt
            self._countdown.setText(
                tr("Trying again in {left} s ({attempt})", left=left, attempt=attempt)
                if left > 0
                else tr("Trying again now ({attempt})", attempt=attempt)
            )
        else:
            self.update(0, 0, HEIGHT, HEIGHT)
