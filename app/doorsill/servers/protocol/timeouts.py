"""A call's time limits, and the progress reports that restart them."""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from doorsill.core.language import figure, tr
from doorsill.core.text import one_line
from doorsill.servers.errors import Refused, TimedOut

_TICK_SECONDS = 1.0
# A tick that comes later than this means that the process was suspended or its loop was blocked.
_LATE_SECONDS = 0.25
# Requests that are sent this close together may reach a remote server in either order.
_TOGETHER_SECONDS = 1.0


class Clock:
    """The two time limits of one request: on silence, and on the whole of it.

    Time is counted in ticks, and a late tick does not count. So an answer that arrived while the
    process was suspended is read before a limit runs out.
    """

    def __init__(self, timeout: asyncio.Timeout, silence: float, ceiling: float) -> None:
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self.began = self._tick_began = self._loop.time()
        self.silence = self._silence_left = silence
        self.left = ceiling
        self._tick: asyncio.TimerHandle | None = None

    def heard(self) -> None:
        """Start counting silence afresh."""
        if self._tick:
            self.stop()
            self.start()

    def start(self) -> None:
        self._silence_left = self.silence
        self._schedule()

    def stop(self) -> None:
        if self._tick:
            self._tick.cancel()
            if (now := self._loop.time()) < self._tick.when() + _LATE_SECONDS:
                self.left -= now - self._tick_began
                self._silence_left -= now - self._tick_began
        self._tick = None

    def _schedule(self) -> None:
        self.stop()
        self._tick_began = self._loop.time()
        if (left := min(self.left, self._silence_left)) > 0:
            self._tick = self._loop.call_later(min(left, _TICK_SECONDS), self._schedule)
        elif not self._timeout.expired():
            self._timeout.reschedule(self._tick_began)


class Clocks:
    """The clocks of one server's open requests. They all stop while the server asks the user."""

    def __init__(self) -> None:
        self._clocks: set[Clock] = set()
        self._pauses = 0
        self.disabled = False  # for a server that may be standing at a breakpoint

    @asynccontextmanager
    async def limit(
        self, ceiling: float, late: str = "", silence: float = 0
    ) -> AsyncIterator[Clock]:
        """Cancel the body and raise `TimedOut` when time runs out, with `late` as its text."""
        try:
            async with asyncio.timeout(None) as timeout:
                clock = Clock(timeout, silence or ceiling, ceiling)
                self._clocks.add(clock)
                if not (self._pauses or self.disabled):
                    clock.start()
                try:
                    yield clock
                except Refused:
                    self.heard(clock, _TOGETHER_SECONDS)
                    raise
                else:
                    self.heard(clock, _TOGETHER_SECONDS)
                finally:
                    self._clocks.remove(clock)
                    clock.stop()
        except TimeoutError:
            if not timeout.expired():
                raise
            if clock.left <= 0.01:
                cause = tr(
                    'The server did not finish in {duration} s, which "maxSeconds" sets.',
                    duration=figure(f"{ceiling:g}"),
                )
            else:
                cause = tr(
                    'The server was silent for {duration} s, which "timeoutSeconds" sets.',
                    duration=figure(f"{silence:g}"),
                )
            raise TimedOut(late or cause) from None

    def heard(self, clock: Clock, earlier: float = 0) -> None:
        """The server is working on this request, so those that may be queued behind it wait on."""
        for each in self._clocks:
            if each.began >= clock.began - earlier:
                each.heard()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._pauses += 1
        for clock in self._clocks:
            clock.stop()
        try:
            yield
        finally:
            self._pauses -= 1
            if not (self._pauses or self.disabled):
                for clock in self._clocks:
                    clock.start()


# A fraction from 0 to 1, where there is a total, and the server's words.
ReportProgress = Callable[[float | None, str], None]


class Reporter:
    """Passes a request's progress on in the caller's context, until the request has ended."""

    def __init__(self, on_progress: ReportProgress, clocks: Clocks, clock: Clock) -> None:
        self._on_progress = on_progress
        self._clocks = clocks
        self.clock = clock
        self._context = contextvars.copy_context()
        self._latest: tuple[float | None, str] = (None, "")
        self._ended = False

    def close(self) -> None:
        self._ended = True

    async def heard(self, done: float, total: float | None, message: str | None) -> None:
        self._clocks.heard(self.clock)
        self.report(min(max(done / total, 0), 1) if total else None, message or "")

    def report(self, fraction: float | None, message: str) -> None:
        if not self._ended and (latest := (fraction, one_line(message, 300))) != self._latest:
            self._latest = latest
            self._context.copy().run(self._on_progress, *latest)
