"""The audit log. A record is written before its action, and gets its outcome afterwards."""

import time

from doorsill.core.messages import JsonObject
from doorsill.storage.database import Database, as_json


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._db = database

    def record(
        self,
        kind: str,
        server: str,
        tool: str = "",
        arguments: JsonObject | None = None,
        *,
        decided_by: str,
        allowed: bool = True,
        chat: str | None = None,
        call: int | None = None,
        outcome: str = "",
    ) -> int:
        return self._db.insert(
            "audit",
            time=time.time(),
            kind=kind,
            chat=chat,
            call=call,
            server=server,
            tool=tool,
            decision="allowed" if allowed else "denied",
            decided_by=decided_by,
            outcome=outcome or ("unknown" if allowed else "not run"),
            arguments=as_json(arguments or {}),
        )

    def conclude_call(self, call: int, outcome: str) -> None:
        query = "UPDATE audit SET outcome = ? WHERE call = ? AND decision = 'allowed'"
        self._db.write(query, outcome, call)

    def conclude(self, record: int, outcome: str) -> None:
        self._db.update("audit", record, outcome=outcome)
