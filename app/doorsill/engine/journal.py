"""The servers' log: bounded in memory, and sent to the window only while it looks."""

import asyncio
from collections import deque

from msgspec.structs import replace

from doorsill.consent.masking import Masker
from doorsill.core.logs import KEPT_LINES, LINE_LIMIT, LogGrew, LogLine, WatchLog
from doorsill.core.messages import FrontEnd, handles

BATCH_SECONDS, BATCH_LINES = 0.05, 200


class Journal:
    def __init__(self, masker: Masker, front: FrontEnd) -> None:
        self._masker = masker
        self._front = front
        self._kept: deque[LogLine] = deque(maxlen=KEPT_LINES)
        self._unsent: deque[LogLine] = deque(maxlen=BATCH_LINES)
        self._arrived = 0
        self._watching = False
        self.tracing = False  # a terminal takes every line, at once

    def add(self, line: LogLine) -> None:
        line = replace(line, text=self._masker.mask(line.text)[:LINE_LIMIT])
        self._kept.append(line)
        if self.tracing:
            self._front.emit(LogGrew((line,)))
        elif self._watching:
            if not self._arrived:
                asyncio.get_running_loop().call_later(BATCH_SECONDS, self.flush)
            self._arrived += 1
            self._unsent.append(line)

    def flush(self) -> None:
        if self._unsent:
            self._front.emit(LogGrew(tuple(self._unsent), self._arrived - len(self._unsent)))
        self._unsent.clear()
        self._arrived = 0

    @handles(WatchLog)
    async def watch(self, command: WatchLog) -> list[LogLine]:
        self._watching = command.watching
        self._unsent.clear()
        return list(self._kept) if command.watching else []
