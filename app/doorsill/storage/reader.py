"""The reading side of the database, which the window uses directly."""

import os
import sqlite3
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from msgspec.json import decode
from msgspec.structs import replace

from doorsill.core.messages.calls import Call, CallOrigin, Piece, is_hosted_use
from doorsill.core.messages.chats import CallRef, Chat, ChatOptions, Message, Part, Usage
from doorsill.storage.errors import StorageError, explained
from doorsill.storage.schema import VERSION

_CHAT = "SELECT id, title, model, updated, pinned, ifnull(project, ''), scripted FROM chats"


class Reader:
    """Reads chats. Until an engine has made or migrated the database, it finds nothing."""

    def __init__(self, path: Path, connection: sqlite3.Connection | None = None) -> None:
        self._path = path
        self._connection = connection
        # If this callback is set, a failed read calls it and returns no rows instead of raising.
        # It is called with an empty text once that query works again.
        self.on_trouble: Callable[[str], object] | None = None
        self._failed_query = ""

    def chats(self, limit: int = -1, project: str | None = None) -> list[Chat]:
        """Pinned chats first, then the most recently used. A `project` of "" means in none.

        A project's list, and the list of those in none, leave out the `scripted_chats`.
        """
        in_project = "WHERE project IS ? AND (pinned OR NOT scripted)"
        where, values = ("", ()) if project is None else (in_project, (project or None,))
        query = f"{_CHAT} {where} ORDER BY pinned DESC, updated DESC LIMIT ?"  # English
        return [_chat(*row) for row in self.rows(query, *values, limit)]

    def scripted_chats(self, limit: int) -> list[Chat]:
        query = f"{_CHAT} WHERE scripted AND NOT pinned ORDER BY updated DESC LIMIT ?"
        return [_chat(*row) for row in self.rows(query, limit)]

    def project_names(self) -> dict[str, str]:
        """Each project's name by its id: the most recently used first, then the newest."""
        # With the test of `pinned`, SQLite finds the maximum in the index.
        return dict(
            self.rows(
                """SELECT id, name FROM projects ORDER BY (SELECT max(updated) FROM chats
                   WHERE project = projects.id AND pinned IN (0, 1)) DESC, rowid DESC"""
            )
        )

    def chat(self, chat: str) -> Chat | None:
        return next((_chat(*row) for row in self.rows(f"{_CHAT} WHERE id = ?", chat)), None)

    def is_deleted(self, chat: str) -> bool:
        """Whether the user deleted it. A chat can also be missing from a restored database."""
        return bool(self.rows("SELECT 1 FROM deleted_chats WHERE id = ?", chat))

    def is_missing(self, chat: str) -> bool:
        """Whether the chat is surely absent. An unreadable database gives False."""
        return self.rows("SELECT count(*) FROM chats WHERE id = ?", chat) == [(0,)]

    def has_prompt(self, chat: str, prompt: str) -> bool:
        """Whether the message with this `SendMessage.id` is stored in the chat."""
        return bool(self.rows("SELECT 1 FROM prompt_ids WHERE chat = ? AND id = ?", chat, prompt))

    def is_in_turn(self, chat: str) -> bool:
        """Whether a turn has begun in the chat, in any process, and has not ended."""
        return bool(self.rows("SELECT 1 FROM chats WHERE id = ? AND in_turn", chat))

    def data_version(self) -> int | None:
        """A number that changes whenever another connection commits."""
        return next((row[0] for row in self.rows("PRAGMA data_version")), None)

    def options(self, chat: str) -> ChatOptions:
        rows = self.rows("SELECT options FROM chats WHERE id = ?", chat)
        return decode(rows[0][0], type=ChatOptions) if rows else ChatOptions()

    def usage(self, chat: str) -> Usage:
        """The total of a chat's turns on all branches, with the latest turn's context size."""
        rows = self.rows("SELECT usage FROM chats WHERE id = ?", chat)
        return decode(rows[0][0], type=Usage) if rows else Usage()

    def length(self, chat: str) -> int:
        """How many messages the current branch has."""
        rows = self.rows("SELECT max(position) + 1 FROM branch WHERE chat = ?", chat)
        return (rows[0][0] or 0) if rows else 0

    def messages(self, chat: str, start: int, count: int) -> list[Message]:
        """A range of the current branch. The cost does not grow with the chat's length."""
        rows = self.rows(
            """SELECT m.id, position, role, parts, turn_usage,
                      (SELECT json_group_array(id) FROM messages
                       WHERE chat = m.chat AND parent IS m.parent)
               FROM branch JOIN messages m ON m.id = branch.message
               WHERE branch.chat = ? AND position >= ? ORDER BY position LIMIT ?""",
            chat,
            start,
            count,
        )
        messages = []
        for number, position, role, stored_parts, usage, stored_siblings in rows:
            parts = decode(stored_parts, type=tuple[Part, ...])
            calls = (self.call(part.id) for part in parts if isinstance(part, CallRef))
            siblings = sorted(decode(stored_siblings))
            messages.append(
                Message(
                    number,
                    position,
                    role,
                    parts,
                    tuple(call for call in calls if call),
                    tuple(siblings) if len(siblings) > 1 else (),
                    decode(usage, type=Usage) if usage else None,
                )
            )
        return messages

    def created(self, message: int) -> float | None:
        """When a message was stored."""
        rows = self.rows("SELECT created FROM messages WHERE id = ?", message)
        return rows[0][0] if rows else None

    def call(self, number: int) -> Call | None:
        # English: this is SQL.
        columns = "server, tool, arguments, state, chat, detail, seconds, pieces, origin, use_id"
        count = "SELECT count(*) FROM calls WHERE parent = ?1"
        for *row, inner in self.rows(
            f"SELECT {columns}, ({count}) FROM calls WHERE id = ?1", number
        ):
            server, tool, arguments, state, chat, detail, seconds, pieces, origin, use_id = row
            call = Call(number, server, tool, decode(arguments), state, chat, detail, None, seconds)
            pieces, origin = decode(pieces, type=tuple[Piece, ...]), decode(origin, type=CallOrigin)
            return replace(
                call, pieces=pieces, origin=origin, hosted=is_hosted_use(use_id), inner_calls=inner
            )
        return None

    def call_answer(self, number: int) -> str:
        """The result block that Claude received for a call, as JSON; empty if there is none."""
        rows = self.rows("SELECT answer FROM calls WHERE id = ?", number)
        return (rows[0][0] or "") if rows else ""

    def piece_bytes(self, piece: int, offset: int = 0, length: int = -1) -> bytes:
        """Part of a piece's content, without loading the rest. Text is UTF-8."""
        if not self.rows("SELECT 1 FROM pieces WHERE id = ?", piece) or not self._connection:
            return b""
        with self._connection.blobopen("pieces", "data", piece, readonly=True) as blob:
            blob.seek(min(offset, len(blob)))
            return blob.read(length)

    def rows(self, query: str, *values: object) -> list[Any]:
        self._connection = connection = self._connection or self._open()
        try:
            with explained(self._path):
                rows = connection.execute(query, values).fetchall() if connection else []
        except StorageError as error:
            if not self.on_trouble:
                raise
            self._failed_query = query
            self.on_trouble(str(error))
            return []
        if self.on_trouble and query == self._failed_query:
            self._failed_query = ""
            self.on_trouble("")
        return rows

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection | None:
        connection = None
        try:
            connection = sqlite3.connect(read_only_uri(self._path), uri=True, timeout=0.2)
            if connection.execute("PRAGMA user_version").fetchone()[0] == VERSION:
                return connection
        except sqlite3.Error:
            pass  # The engine gets the same error, and reports it.
        if connection:
            connection.close()
        return None


def read_only_uri(path: PurePath) -> str:
    """SQLite refuses a URI that has a host, so the host of a Windows share goes in its path."""
    return f"file://{'/' * (path.drive[1:2] == ':')}{quote(os.fsencode(path.as_posix()))}?mode=ro"


def _chat(
    chat: str, title: str, model: str, updated: float, pinned: int, project: str, scripted: int
) -> Chat:
    return Chat(chat, title, model, updated, bool(pinned), project, bool(scripted))
