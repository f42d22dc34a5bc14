"""The live reply, sent on in batches so that a fast stream cannot swamp the window."""

import asyncio
from itertools import groupby

from doorsill.claude.stream import LiveKind
from doorsill.core.chats import ReplyGrew
from doorsill.core.messages import FrontEnd

BATCH_SECONDS = 0.008


class LiveFeed:
    def __init__(self, front: FrontEnd, chat: str) -> None:
        self._front = front
        self._chat = chat
        self._held: list[tuple[int, LiveKind, str]] = []

    def grew(self, part: int, kind: LiveKind, text: str) -> None:
        if not self._held:
            asyncio.get_running_loop().call_later(BATCH_SECONDS, self.flush)
        self._held.append((part, kind, text))

    def flush(self) -> None:
        held, self._held = self._held, []
        for (part, kind), deltas in groupby(held, key=lambda delta: delta[:2]):
            self._front.emit(ReplyGrew(self._chat, part, kind, "".join(d[2] for d in deltas)))
