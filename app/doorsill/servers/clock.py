"""Time limits that count a server's silence and stand still while the user is being asked."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from doorsill.servers.failures import TimedOut


class Clock:
    def __init__(self, timeout: asyncio.Timeout, silence: float, ceiling: float) -> None:
        self._timeout = timeout
        self.silence = silence
        self._time = asyncio.get_running_loop().time
        self.left = ceiling
        self._running_since: float | None = None

    def heard(self) -> None:
        """Start counting silence afresh."""
        if self._running_since is not None:
            self.stop()
            self.start()

    def start(self) -> None:
        self._running_since = self._time()
        self._set(self._running_since + min(self.silence, self.left))

    def stop(self) -> None:
        if self._running_since is not None:
            self.left -= self._time() - self._running_since
        self._running_since = None
        self._set(None)

    def _set(self, deadline: float | None) -> None:
        if not self._timeout.expired():
            self._timeout.reschedule(deadline)


class Clocks:
    """All the clocks of one server."""

    def __init__(self) -> None:
        self._clocks: set[Clock] = set()
        self._pauses = 0
        self.suspended = False  # for a server that may be standing at a breakpoint

    @asynccontextmanager
    async def limit(self, silence: float, ceiling: float, late: str = "") -> AsyncIterator[Clock]:
        """Cancel the body and raise `TimedOut` when time runs out, saying `late` if given."""
        try:
            async with asyncio.timeout(None) as timeout:
                clock = Clock(timeout, silence, ceiling)
                self._clocks.add(clock)
                if not (self._pauses or self.suspended):
                    clock.start()
                try:
                    yield clock
                finally:
                    self._clocks.remove(clock)
                    clock.stop()
        except TimeoutError:
            if not timeout.expired():
                raise
            if clock.left <= 0.01:
                cause = f'The server did not finish in {ceiling:g} s, which "maxSeconds" sets.'
            else:
                cause = f'The server was silent for {silence:g} s, which "timeoutSeconds" sets.'
            raise TimedOut(late or cause) from None

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._pauses += 1
        for clock in self._clocks:
            clock.stop()
        try:
            yield
        finally:
            self._pauses -= 1
            if not (self._pauses or self.suspended):
                for clock in self._clocks:
                    clock.start()
