"""Reading what Claude was given in a chat, on any branch, for the checks on data that crosses."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.json import decode

from doorsill.core.formats.history import REFERENCE_KEY
from doorsill.core.formats.page_context import server_behind
from doorsill.core.messages.calls import SCRIPT_TOOL, Call, Piece
from doorsill.core.messages.rules import Source
from doorsill.storage.database import Store, as_json

# The instructions of a skill on disk are the user's own, as a prompt is, and so are no source.
_ANSWERED = """state IN ('done', 'failed') AND answer IS NOT NULL AND CASE tool
    WHEN 'doorsill_skill' THEN instr(json_extract(arguments, '$.name'), ':')
        OR coalesce(json_extract(arguments, '$.file'), '') NOT IN ('', 'SKILL.md')
    ELSE 1 END"""
_ATTACHED = "role = 'user' AND json_extract(value, '$.type') = 'attachment'"


class StoredSource(NamedTuple):
    """A source that a script had read when it ended."""

    source: Source
    folder: str  # the real path that holds all that it read there; empty if there is none


def source_of(attachment: Piece) -> Source:
    """What a page has added to a message is its server's text."""
    if server := server_behind(attachment.uri):
        return Source("server", server)
    return Source("attachment", attachment.title or attachment.uri)


class SourceStore(Store):
    def answers(
        self, chat: str, after: int, open_calls: Iterable[int]
    ) -> list[tuple[int, str, str, str, str | None, str | None, int | None]]:
        """The id, server, tool, arguments, answer, sources and parent of the calls with a result.

        It reads the calls after the id `after`, and those in `open_calls`. One that has not
        ended has no answer. A script's answer counts however it ended, as it names its calls.
        """
        # The plus keeps SQLite on the range of ids, where it would read the whole chat's index.
        wanted = f"SELECT id FROM calls WHERE {'+' if after else ''}chat = ?1 AND id > ?2"
        return self._db.rows(
            f"""SELECT id, server, tool, arguments, answer, sources, parent FROM calls
                WHERE id IN ({wanted} UNION ALL SELECT value FROM json_each(?3))
                  AND (answer IS NULL OR sources IS NOT NULL OR {_ANSWERED}) ORDER BY id""",
            chat,
            after,
            as_json(list(open_calls)),
        )

    def set_sources(self, script: int, sources: Sequence[StoredSource]) -> None:
        self._db.update("calls", script, sources=as_json(sources))

    def all_in(self, chat: str) -> list[Source]:
        """Every server that has answered in a chat, and every file that was attached to it."""
        servers = self.servers_that_answered(chat)
        files = map(source_of, self._attached(chat, 0, 2**62))
        return [*(Source("server", name) for name in servers), *files]

    def latest_call(self, chat: str, name: str) -> Call | None:
        """The last call of "SERVER/TOOL" that gave a result, whether or not a review passed it."""
        query = """SELECT max(id) FROM calls WHERE chat = ?1 AND state = 'done' AND tool != ?3
                   AND json_extract(origin, '$.kind') IS NOT 'page'
                   AND ?2 IN (server || '/' || tool, server || '__' || tool)"""
        number = self._db.rows(query, chat, name, SCRIPT_TOOL)[0][0]
        return self._db.reader.call(number) if number else None

    def attached_on_branch(self, chat: str) -> list[Piece]:
        rows = self._db.rows(
            f"""SELECT json_extract(value, '$.piece')
                FROM branch JOIN messages m ON m.id = branch.message CROSS JOIN json_each(parts)
                WHERE branch.chat = ? AND {_ATTACHED} ORDER BY position, key""",
            chat,
        )
        return [decode(stored, type=Piece) for (stored,) in rows]

    def servers_that_answered(self, chat: str) -> list[str]:
        """Only a call that was sent has a duration."""
        query = f"""SELECT DISTINCT server FROM calls
                    WHERE chat = ? AND tool != ?
                    AND seconds IS NOT NULL AND {_ANSWERED} ORDER BY 1"""
        return [server for (server,) in self._db.rows(query, chat, SCRIPT_TOOL)]

    def last_message(self, chat: str) -> int:
        return self._db.rows("SELECT max(id) FROM messages WHERE chat = ?", chat)[0][0] or 0

    def reference_files(self, chat: str, after: int, up_to: int) -> list[tuple[str, str]]:
        """The name and the text of each reference file that went with one of these messages."""
        return self._db.rows(
            """SELECT substr(key, length(?4) + 1), value
               FROM messages CROSS JOIN json_each(facts, '$.setup.briefings')
               WHERE messages.id > ?1 AND messages.id <= ?2 AND chat = ?3 AND instr(key, ?4) = 1""",
            after,
            up_to,
            chat,
            REFERENCE_KEY,
        )

    def attachments(self, chat: str, after: int, up_to: int) -> Iterator[tuple[Source, bytes]]:
        """The source and the words of each attachment of the messages between these ids."""
        for piece in self._attached(chat, after, up_to):
            if piece.outline:
                yield source_of(piece), piece.outline.encode()
            for part in piece.converted or (piece,):
                if number := part.id if part.kind in ("text", "json") else part.text_id:
                    yield source_of(piece), self._db.reader.piece_bytes(number)

    def _attached(self, chat: str, after: int, up_to: int) -> list[Piece]:
        rows = self._db.rows(
            f"""SELECT json_extract(value, '$.piece') FROM messages CROSS JOIN json_each(parts)
                WHERE messages.id > ? AND messages.id <= ? AND chat = ? AND {_ATTACHED}""",
            after,
            up_to,
            chat,
        )
        return [decode(stored, type=Piece) for (stored,) in rows]
