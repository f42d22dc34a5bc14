"""Stored rules. They are read at each decision, so every engine sees a withdrawal at once."""

import time

from doorsill.core.errors import ConfigError
from doorsill.core.rules import Effect, Rule
from doorsill.storage.database import Database


class RuleStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, effect: Effect, server: str, tool: str, chat: str | None) -> int:
        return self._db.insert(
            "rules", effect=effect, server=server, tool=tool, chat=chat, created=time.time()
        )

    def all(self) -> list[Rule]:
        rows = self._db.rows(
            """SELECT r.id, effect, server, tool, chat, coalesce(title, ''), r.created, last_used
               FROM rules r LEFT JOIN chats ON chats.id = r.chat ORDER BY r.id"""
        )
        return [Rule(*row) for row in rows]

    def mark_used(self, rule: int) -> None:
        self._db.update("rules", rule, last_used=time.time())

    def remove(self, rule: int) -> None:
        if not self._db.write("DELETE FROM rules WHERE id = ?", rule).rowcount:
            raise ConfigError(f"There is no rule {rule}. `doorsill rules list` shows the ids.")

    def remove_grants(self, server: str) -> None:
        self._db.write("DELETE FROM rules WHERE server = ? AND effect = 'allow'", server)
