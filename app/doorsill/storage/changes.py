"""The record of the files that calls changed, and of each undo."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.json import Decoder

from doorsill.core.messages.calls import Call
from doorsill.core.messages.changes import BeyondUndo, FileState, LastingCall
from doorsill.storage.database import Store, as_json
from doorsill.storage.turn_changes import turn_at

_STATE = Decoder(FileState | None)
# An edit or a regeneration can take the message that told Claude off the branch.
_UNREPORTED = """chat = ?1 AND finished
    AND NOT EXISTS (SELECT 1 FROM branch WHERE message = undos.reported_in)"""


class ChangeRecord(NamedTuple):
    """One path before and after one call or one undo. None means that nothing was there."""

    path: str
    before: FileState | None
    after: FileState | None
    during_command: bool = False
    id: int = 0
    undone_by: int | None = None


class ChangeStore(Store):
    def add(self, chat: str, turn: int, call: int, records: Iterable[ChangeRecord]) -> None:
        """Nothing is added if the chat is gone, or if this call's changes are already stored."""
        stored = "SELECT 1 FROM file_changes WHERE chat = ? AND turn = ? AND call = ? LIMIT 1"
        with self._db.transaction():
            exists = self._db.rows("SELECT 1 FROM chats WHERE id = ?", chat)
            if exists and not self._db.rows(stored, chat, turn, call):
                self._insert(records, chat=chat, turn=turn, call=call)

    def current_turn(self, chat: str) -> int:
        return turn_at(self._db.reader, chat, self._db.reader.length(chat))

    def is_named_earlier(self, call: Call, name: str) -> bool:
        """Whether a call that comes before this one, and has not ended, mentions this name.

        Only the calls of the same script count, since its own code names the file too.
        """
        query = """SELECT 1 FROM calls WHERE chat = ? AND id < ? AND parent IS ?
                   AND state IN ('waiting', 'running') AND instr(arguments, ?) LIMIT 1"""
        quoted = as_json(name)[1:-1]
        return bool(self._db.rows(query, call.chat, call.id, call.origin.parent, quoted))

    def add_lasting_call(self, chat: str, turn: int, call: int, reason: BeyondUndo) -> None:
        self._db.insert("lasting_calls", call=call, chat=chat, turn=turn, reason=reason)

    def lasting_calls(self, chat: str, turn: int | None) -> list[LastingCall]:
        """A tool of unknown purpose that changed the files it named is taken to do only that."""
        rows = self._db.rows(
            """SELECT call, reason FROM lasting_calls WHERE chat = ?1 AND turn = coalesce(?2, turn)
               AND NOT (reason = 'unknown' AND call IN
                        (SELECT call FROM file_changes WHERE chat = ?1 AND call IS NOT NULL))
               ORDER BY call""",
            chat,
            turn,
        )
        calls = ((self._db.reader.call(number), reason) for number, reason in rows)
        return [
            LastingCall(call.id, call.server, call.tool, call.main_argument, reason)
            for call, reason in calls
            if call
        ]

    def unreported_undos(self, chat: str) -> list[tuple[int, int | None]]:
        """The id of each undo that Claude was not told of, and the undo that it reverts."""
        return self._db.rows(f"SELECT id, reverts FROM undos WHERE {_UNREPORTED} ORDER BY id", chat)

    def mark_reported(self, chat: str, message: int) -> None:
        self._db.write(f"UPDATE undos SET reported_in = ?2 WHERE {_UNREPORTED}", chat, message)

    def of_calls(self, chat: str, turn: int | None) -> list[ChangeRecord]:
        if turn is None:
            return self._select("chat = ? AND call IS NOT NULL", chat)
        return self._select("chat = ? AND turn = ?", chat, turn)

    def of_path(self, chat: str, turn: int | None, record: int) -> list[ChangeRecord]:
        """The records of `of_calls` that are about the same path as this record."""
        path = "(SELECT path FROM file_changes WHERE id = ?)"
        return self._select(
            f"chat = ? AND turn = coalesce(?, turn) AND path = {path}", chat, turn, record
        )

    def of_undo(self, chat: str, undo: int) -> list[ChangeRecord]:
        return self._select("chat = ? AND turn IS NULL AND undo = ?", chat, undo)

    def begin_undo(
        self, chat: str, steps: Sequence[ChangeRecord], undone: Iterable[int], reverts: int | None
    ) -> int:
        """Store what an undo is about to do, so that another engine can finish it after a kill."""
        with self._db.transaction():
            undo = self._db.insert("undos", chat=chat, reverts=reverts)
            self._insert(steps, chat=chat, undo=undo)
            for record in undone:
                self._db.update("file_changes", record, undone_by=undo)
        return undo

    def finish_undo(self, chat: str, undo: int, skipped: Iterable[str]) -> None:
        own = "chat = ? AND turn IS NULL AND undo = ?"
        with self._db.transaction():
            for path in map(os.fsencode, skipped):
                self._db.write(
                    f"DELETE FROM file_changes WHERE {own} AND path = ?", chat, undo, path
                )
                self._db.write(
                    "UPDATE file_changes SET undone_by = NULL "
                    "WHERE chat = ? AND undone_by = ? AND path = ?",
                    *(chat, undo, path),
                )
            self._start_from_replaced_work(chat, undo)
            # What the reverted undo had taken back is in force again.
            self._db.write(
                "UPDATE file_changes SET undone_by = NULL WHERE chat = ? "
                "AND undone_by = (SELECT reverts FROM undos WHERE id = ?) "
                f"AND path IN (SELECT path FROM file_changes WHERE {own})",
                *(chat, undo, chat, undo),
            )
            self._db.update("undos", undo, finished=True)

    def _start_from_replaced_work(self, chat: str, undo: int) -> None:
        """If taking back an undo replaced the user's work, undoing again must return that work."""
        [(reverted,)] = self._db.rows("SELECT reverts FROM undos WHERE id = ?", undo) or [(None,)]
        if reverted is None:
            return
        undone = self._select("chat = ? AND undone_by = ?", chat, reverted)
        first = {record.path: record for record in reversed(undone)}
        for step in self.of_undo(chat, undo):
            record = first.get(step.path)
            if record and step.before and step.before not in (record.before, step.after):
                self._db.update("file_changes", record.id, before=as_json(step.before))

    def last_changing_turn(self, chat: str) -> int | None:
        query = "SELECT max(turn) FROM file_changes WHERE chat = ?"
        turn: int | None = self._db.rows(query, chat)[0][0]
        return turn

    def unfinished_undos(self) -> list[tuple[str, int]]:
        return self._db.rows("SELECT chat, id FROM undos WHERE NOT finished")

    def copies_in_use(self, since: float) -> list[str]:
        """The names of the copies that changes since then refer to, newest first."""
        rows = self._db.rows(
            "SELECT json_extract(before, '$[2]'), json_extract(after, '$[2]') FROM file_changes "
            "WHERE created >= ? ORDER BY id DESC",
            since,
        )
        return list(dict.fromkeys(name for row in rows for name in row if name))

    def _insert(self, records: Iterable[ChangeRecord], **owner: object) -> None:
        for record in records:
            self._db.insert(
                "file_changes",
                path=os.fsencode(record.path),
                before=as_json(record.before),
                after=as_json(record.after),
                during_command=record.during_command,
                **owner,
            )

    def _select(self, condition: str, *values: object) -> list[ChangeRecord]:
        rows = self._db.rows(
            "SELECT path, before, after, during_command, id, undone_by FROM file_changes "
            f"WHERE {condition} ORDER BY id",
            *values,
        )
        return [
            ChangeRecord(
                os.fsdecode(path), _STATE.decode(before), _STATE.decode(after), bool(during), *ids
            )
            for path, before, after, during, *ids in rows
        ]
