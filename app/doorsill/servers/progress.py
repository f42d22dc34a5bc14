"""Passing on a call's progress at a pace that a window can draw."""

import asyncio
import contextvars
from collections.abc import Callable
from typing import Self

from doorsill.core.text import one_line
from doorsill.servers.clock import Clock

# A fraction from 0 to 1, where there is a total, and the server's words.
Progress = Callable[[float | None, str], None]
_SECONDS_BETWEEN = 0.05


class Reporter:
    """Reports in the caller's context, and never after the call has ended."""

    def __init__(self, on_progress: Progress, clock: Clock) -> None:
        self._on_progress = on_progress
        self._clock = clock
        self._context = contextvars.copy_context()
        self._latest: tuple[float | None, str] = (None, "")
        self._reported: tuple[float | None, str] = self._latest
        self._quiet: asyncio.TimerHandle | None = None
        self._ended = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        if self._quiet:
            self._quiet.cancel()

    async def heard(self, done: float, total: float | None, message: str | None) -> None:
        self._clock.heard()
        self.report(min(max(done / total, 0), 1) if total else None, message or "")

    def report(self, fraction: float | None, message: str) -> None:
        self._latest = (fraction, one_line(message, 300))
        if self._quiet is None and not self._ended:
            self._flush()

    def _flush(self) -> None:
        self._quiet = None
        if self._latest != self._reported:
            self._reported = self._latest
            self._quiet = asyncio.get_running_loop().call_later(_SECONDS_BETWEEN, self._flush)
            self._context.copy().run(self._on_progress, *self._latest)
