"""Limits on how often a server is called or may ask. Reaching one pauses and asks."""

import asyncio
import time
from collections import defaultdict
from typing import Literal

from doorsill.consent.rates import Rate
from doorsill.core.messages import Confirmation, FrontEnd
from doorsill.core.text import visible
from doorsill.engine.preferences import Preferences

Kind = Literal["calls", "samplings", "questions"]
_WHAT: dict[Kind, str] = {
    "calls": "Claude has made {limit} calls to {server}",
    "samplings": "{server} has asked to use the model {limit} times",
    "questions": "{server} has asked you {limit} questions",
}


class RateLimits:
    def __init__(self, preferences: Preferences, front: FrontEnd) -> None:
        self._preferences = preferences
        self._front = front
        self._rates: dict[tuple[str, Kind], Rate] = defaultdict(Rate)
        self._asking: dict[tuple[str, Kind], asyncio.Lock] = defaultdict(asyncio.Lock)

    def admit_now(self, server: str, kind: Kind) -> bool:
        if self._asking[server, kind].locked():
            return False
        return self._rates[server, kind].admit(time.monotonic(), self._limit(kind))

    async def admit(self, server: str, kind: Kind, chat: str | None) -> bool:
        """Whoever waits behind a question shares its answer."""
        limit, rate = (
            self._limit(kind),
            self._rates[server, kind],
        )
        async with self._asking[server, kind]:
            while not rate.admit(time.monotonic(), limit):
                what = _WHAT[kind].format(server=visible(server), limit=limit)
                text = f"{what} within a minute, which is your limit."
                question = Confirmation("Go on at this rate?", text, "Go on", "Refuse", chat)
                if rate.refused or not await self._front.request(question):
                    rate.refused = True
                    return False
                rate.start_afresh()
        return True

    def _limit(self, kind: Kind) -> int:
        return int(getattr(self._preferences.current(), f"{kind}_per_minute"))
