"""The audit log. A record is written before its action, and gets its outcome afterwards."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from msgspec.json import decode
from msgspec.structs import asdict

from doorsill.core.messages.audit import AuditRecord
from doorsill.core.messages.base import JsonObject
from doorsill.storage.database import Store, as_json

PAGE = 1000
MOST_WORDS = 20
_COLUMNS = "id, time, kind, chat, server, tool, decision, decided_by, outcome, arguments"  # English
_SEARCHED = (
    "kind || ' ' || server || '/' || tool || ' ' || decision || ' ' || decided_by || ' ' "
    "|| outcome || ' ' || arguments"
)


class AuditLog(Store):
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
        # English: the outcome is a stored code.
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
            arguments=as_json(self._db.mask(arguments or {})),
        )

    @contextmanager
    def concluding(self, record: int) -> Iterator[None]:
        """Give the record the outcome of the block."""
        outcome = "failed"
        try:
            yield
            outcome = "done"
        finally:
            self.conclude(record, outcome)

    def chats_calling(self, server: str) -> list[str | None]:
        """The chats with a call running on this server. None stands for a call by hand."""
        query = "SELECT DISTINCT chat FROM calls WHERE server = ? AND state = 'running'"
        return [chat for (chat,) in self._db.rows(query, server)]

    def record_request(
        self,
        kind: str,
        server: str,
        text: JsonObject,
        chats: Sequence[str | None],
        **details: Any,
    ) -> int:
        """Record what a server asked on behalf of one of `chats`.

        The text must be deleted with its chat, so it is left out if that chat is in doubt or gone.
        """
        chat = chats[0] if len(chats) == 1 else None
        known = len(chats) == 1 and (chat is None or self._db.reader.chat(chat))
        return self.record(kind, server, "", text if known else {}, chat=chat, **details)

    def conclude_call(self, call: int, outcome: str) -> None:
        query = "UPDATE audit SET outcome = ? WHERE call = ? AND decision = 'allowed'"
        self._db.write(query, outcome, call)

    def conclude(self, record: int, outcome: str) -> None:
        self._db.update("audit", record, outcome=outcome)

    def pages(
        self, words: str = "", *, newest_first: bool = False, before: int | None = None
    ) -> Iterator[list[AuditRecord]]:
        """The records that hold every word. Each page scans a range of ids, and may be empty."""
        last = self._db.rows("SELECT coalesce(max(id), 0) FROM audit")[0][0]
        last = min(last, before - 1) if before else last
        patterns = [re.sub(r"([\\%_])", r"\\\1", word) for word in words.split()[:MOST_WORDS]]
        tests = f" AND {_SEARCHED} LIKE '%' || ? || '%' ESCAPE '\\'" * len(patterns)
        order = "DESC" if newest_first else "ASC"
        query = f"SELECT {_COLUMNS} FROM audit WHERE id > ? AND id <= ? {tests} ORDER BY id {order}"
        ends = range(last, 0, -PAGE)
        for end in ends if newest_first else reversed(ends):
            rows = self._db.rows(query, end - PAGE, end, *patterns)
            yield [AuditRecord(*row[:-1], arguments=decode(row[-1])) for row in rows]  # type: ignore[misc]


def as_line(record: AuditRecord) -> JsonObject:
    """A record as it is exported."""
    moment = datetime.fromtimestamp(record.time, UTC).isoformat(timespec="milliseconds")
    return asdict(record) | {"time": moment}
