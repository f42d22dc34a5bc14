"""Limits on rates and on spending. Reaching one pauses the work and asks the user."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from datetime import date
from typing import Literal

from doorsill.core.language import marked, tr
from doorsill.core.messages.base import Confirmation, FrontEnd
from doorsill.core.messages.chats import Usage
from doorsill.core.messages.settings import Settings
from doorsill.core.messages.spending import Purpose
from doorsill.core.text import visible
from doorsill.engine.settings import CurrentSettings
from doorsill.storage.database import Database
from doorsill.storage.spending import accept_spending, add_spending, spent_in

WINDOW_SECONDS = 60


class Rate:
    """Counts events in a sliding window of one minute."""

    def __init__(self) -> None:
        self._times: deque[float] = deque()
        self.refused = False  # the user said no, which holds until the window has room again

    def admit(self, now: float, limit: int) -> bool:
        while self._times and now - self._times[0] >= WINDOW_SECONDS:
            self._times.popleft()
        if len(self._times) >= limit:
            return False
        self._times.append(now)
        self.refused = False
        return True

    def start_afresh(self) -> None:
        self._times.clear()


RateKind = Literal["calls", "samplings", "questions"]
_WHAT: dict[RateKind, str] = {
    "calls": marked(
        "Claude has made {limit} calls to {server} within a minute, which is your limit."
    ),
    "samplings": marked(
        "{server} has asked to use the model {limit} times within a minute, which is your limit."
    ),
    "questions": marked(
        "{server} has asked you {limit} questions within a minute, which is your limit."
    ),
}


class RateLimits:
    """Limits how often each server is called, samples and asks questions."""

    def __init__(self, settings: CurrentSettings, front: FrontEnd) -> None:
        self._settings = settings
        self._front = front
        self._rates: dict[tuple[str, RateKind], Rate] = defaultdict(Rate)
        self._asking: dict[tuple[str, RateKind], asyncio.Lock] = defaultdict(asyncio.Lock)

    def admit_now(self, server: str, kind: RateKind) -> bool:
        if self._asking[server, kind].locked():
            return False
        return self._rates[server, kind].admit(time.monotonic(), self._limit(kind))

    async def admit(self, server: str, kind: RateKind, chat: str | None) -> bool:
        """Ask the user at the limit. Callers that wait for that question share its answer."""
        limit, rate = self._limit(kind), self._rates[server, kind]
        async with self._asking[server, kind]:
            while not rate.admit(time.monotonic(), limit):
                text = tr(_WHAT[kind], server=visible(server), limit=limit)
                question = Confirmation(
                    tr("Go on at this rate?"), text, tr("Go on"), tr("Refuse"), chat
                )
                if rate.refused or not await self._front.request(question):
                    rate.refused = True
                    return False
                rate.start_afresh()
        return True

    def _limit(self, kind: RateKind) -> int:
        return int(getattr(self._settings.current(), f"{kind}_per_minute"))


Period = Literal["daily", "monthly"]
_REACHED = {
    "turn": marked("This turn comes to about {amount}, and your limit is {limit}."),
    "daily": marked("Today's use comes to about {amount}, and your limit is {limit}."),
    "monthly": marked("This month's use comes to about {amount}, and your limit is {limit}."),
}
_WITH_BATCH = marked("That includes this batch's input.")
_ASSUMED = marked("A model without a known price was counted at the highest known price.")
_ASKS_AGAIN = marked("If you go on, Doorsill asks again after another {limit}.")


class Spending:
    """Records each request's estimated cost, and asks the user before a limit is passed."""

    def __init__(self, database: Database, front: FrontEnd) -> None:
        self._db = database
        self._front = front

    def add(self, usage: Usage, model: str, purpose: Purpose, chat: str | None = None) -> None:
        if usage.cost or usage.input or usage.output:
            add_spending(self._db, str(date.today()), usage, model, chat, purpose)

    async def stopping_limit(
        self, settings: Settings, chat: str | None, batch_input: float = 0
    ) -> Period | None:
        """The limit at which the user would not go on, if there is one.

        The user's yes holds, in every engine, until the same amount has been spent again.
        """
        for name, period, limit, spent, assumed in self._reached(settings, batch_input):
            notes = [_WITH_BATCH] * bool(batch_input) + [_ASSUMED] * assumed
            if not await self._ask([_REACHED[name], *notes], spent, limit, chat):
                return name
            accept_spending(self._db, period, spent)
        return None

    def has_reached_limit(self, settings: Settings) -> bool:
        return any(self._reached(settings, 0))

    def _reached(
        self, settings: Settings, batch_input: float
    ) -> Iterator[tuple[Period, str, float, float, bool]]:
        day = str(date.today())
        periods: list[tuple[Period, str, float]] = [
            ("monthly", day[:7], settings.monthly_spending_limit),
            ("daily", day, settings.daily_spending_limit),
        ]
        for name, period, limit in periods:
            if not limit:
                continue
            spent, accepted, assumed = spent_in(self._db, period)
            if spent + batch_input - accepted >= limit:
                yield name, period, limit, spent + batch_input, assumed

    async def may_continue_turn(self, usage: Usage, limit: float, chat: str) -> bool:
        sentences = [_REACHED["turn"]] + [_ASSUMED] * usage.price_assumed
        return await self._ask(sentences, usage.cost or 0, limit, chat)

    async def _ask(
        self, sentences: list[str], spent: float, limit: float, chat: str | None
    ) -> bool:
        sums = {"amount": f"${spent:,.2f}", "limit": f"${limit:,.2f}"}
        text = " ".join(tr(sentence, **sums) for sentence in [*sentences, _ASKS_AGAIN])
        return await self._front.request(
            Confirmation(tr("Spend more?"), text, tr("Go on"), tr("Stop"), chat)
        )
