"""Estimated spending, and the limits that pause a turn and ask."""

from datetime import date

from doorsill.core.chats import Usage
from doorsill.core.messages import Confirmation, FrontEnd
from doorsill.engine.preferences import Preferences
from doorsill.storage.database import Database


class Spending:
    def __init__(self, database: Database, preferences: Preferences, front: FrontEnd) -> None:
        self._db = database
        self._preferences = preferences
        self._front = front

    def add(self, usage: Usage) -> None:
        if usage.cost:
            self._db.write(
                "INSERT INTO spending (day, dollars) VALUES (?1, ?2) "
                "ON CONFLICT DO UPDATE SET dollars = dollars + ?2",
                str(date.today()),
                usage.cost,
            )

    async def within_day(self, chat: str | None, planned: float = 0) -> bool:
        """A yes holds, in every engine, until as much again has been spent."""
        limit, day = self._preferences.current().daily_spending_limit, str(date.today())
        query = "SELECT dollars, accepted FROM spending WHERE day = ?"
        spent, accepted = next(iter(self._db.rows(query, day)), (0, 0))
        if limit and spent + planned - accepted >= limit:
            what = "With this batch's input, today's use" if planned else "Today's use"
            if not await self.ask(what, spent + planned, limit, chat):
                return False
            self._db.write(
                "INSERT INTO spending VALUES (?1, 0, ?2) ON CONFLICT DO UPDATE SET accepted = ?2",
                day,
                spent + planned,
            )
        return True

    async def ask(self, what: str, spent: float, limit: float, chat: str | None) -> bool:
        text = (
            f"{what} comes to about ${spent:,.2f}, and your limit is ${limit:,.2f}. "
            f"If you go on, Doorsill asks again after another ${limit:,.2f}."
        )
        return await self._front.request(Confirmation("Spend more?", text, "Go on", "Stop", chat))
