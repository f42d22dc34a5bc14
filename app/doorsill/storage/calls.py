"""Writing tool calls and the pieces of their results."""

from collections.abc import Iterable

from msgspec.json import decode
from msgspec.structs import replace

from doorsill.core.formats.content import Content
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import (
    BY_CLAUDE,
    PREVIEW_BYTES,
    Call,
    CallOrigin,
    Piece,
    is_hosted_use,
)
from doorsill.storage.database import Store, as_json
from doorsill.storage.drafts import pieces_in_drafts


class CallStore(Store):
    def create(
        self,
        chat: str | None,
        use_id: str | None,
        server: str,
        tool: str,
        arguments: JsonObject,
        origin: CallOrigin = BY_CLAUDE,
    ) -> Call:
        number = self._db.insert(
            "calls",
            chat=chat,
            use_id=use_id,
            server=server,
            tool=tool,
            state="waiting",
            origin=as_json(origin),
            parent=origin.parent,
            arguments=as_json(self._db.mask(arguments)),
        )
        hosted = is_hosted_use(use_id)
        return Call(number, server, tool, arguments, "waiting", chat, origin=origin, hosted=hosted)

    def save(self, call: Call, answer: JsonObject | None = None) -> None:
        """Store a call's state, with the result for Claude once there is one."""
        self._db.update(
            "calls",
            call.id,
            server=call.server,
            state=call.state,
            detail=call.detail,
            seconds=call.seconds,
            pieces=as_json(call.pieces),
            arguments=as_json(self._db.mask(call.arguments)),
            answer=None if answer is None else as_json(answer),
        )

    def by_use(self, chat: str, use_id: str) -> Call | None:
        query = "SELECT max(id) FROM calls WHERE chat = ? AND use_id = ?"
        number = self._db.rows(query, chat, use_id)[0][0]
        return self._db.reader.call(number) if number else None

    def set_task(self, call: int, task: str) -> None:
        self._db.update("calls", call, task=task)

    def task(self, call: int) -> str | None:
        task: str | None = self._db.rows("SELECT task FROM calls WHERE id = ?", call)[0][0]
        return task

    def store(self, chat: str | None, contents: Iterable[Content]) -> tuple[Piece, ...]:
        pieces = []
        with self._db.transaction():
            for content in contents:
                kind, data, mime, title, uri, *_ = content
                is_text = kind not in ("image", "file")
                number = self._db.insert("pieces", chat=chat, data=data)
                preview = data[:PREVIEW_BYTES].decode(errors="ignore") if is_text else ""
                piece = Piece(number, kind, len(data), preview, mime, title, uri)
                if words := content.text.encode():
                    piece = replace(piece, text_id=self._db.insert("pieces", chat=chat, data=words))
                parts = (replace(part, preview="") for part in self.store(chat, content.converted))
                pieces.append(
                    replace(
                        piece,
                        converted=tuple(parts),
                        tokens=content.tokens,
                        problem=content.problem,
                        outline=content.outline,
                    )
                )
        return tuple(pieces)

    def delete_unsent(self, pieces: Iterable[Piece]) -> None:
        """Delete attachments that belong to no chat, unless they are a call's result."""
        query = "DELETE FROM pieces WHERE id = ? AND chat IS NULL AND server = ''"
        with self._db.transaction():
            for piece in pieces:
                for part in (piece, *piece.converted):
                    self._db.write(query, part.id)
                    self._db.write(query, part.text_id)

    def load(self, piece: Piece) -> Content | None:
        # A draft can outlive its database, and in the next one its ids name other pieces.
        query = "SELECT data FROM pieces WHERE id = ? AND length(data) = ?"
        for (data,) in self._db.rows(query, piece.id, piece.size):
            parts = tuple(filter(None, map(self.load, piece.converted)))
            if len(parts) == len(piece.converted):
                content = Content(piece.kind, data, piece.mime, piece.title, piece.uri)
                return content._replace(
                    converted=parts,
                    tokens=piece.tokens,
                    problem=piece.problem,
                    outline=piece.outline,
                    text=self._db.reader.piece_bytes(piece.text_id).decode(),
                )
        return None

    def answer(self, call: int) -> JsonObject | None:
        stored = self._db.reader.call_answer(call)
        return decode(stored, type=JsonObject) if stored else None

    def delete_expired(self) -> None:
        """Results of calls by hand last for a week, and so do attachments that no draft holds."""
        in_drafts = pieces_in_drafts(self._db.path.with_name("window.json"))
        if in_drafts is None:
            return
        for table, spared in (("calls", "[]"), ("pieces", as_json(in_drafts))):
            old = f"""FROM {table} WHERE chat IS NULL AND created < strftime('%s') - 7 * 86400
                      AND id NOT IN (SELECT value FROM json_each(?))"""
            if self._db.rows(f"SELECT 1 {old} LIMIT 1", spared):
                self._db.write(f"DELETE {old}", spared)

    def page(self, piece: int, offset: int, length: int) -> bytes:
        return self._db.reader.piece_bytes(piece, offset, length)

    def readable(self, chat: str | None, piece: int) -> tuple[str, int] | None:
        """A piece's server and size, if Claude may read that piece in this chat."""
        query = "SELECT server, length(data) FROM pieces WHERE id = ? AND chat = ? AND server != ''"
        return next(iter(self._db.rows(query, piece, chat)), None)

    def let_claude_read(self, pieces: Iterable[int], server: str) -> None:
        for piece in pieces:
            self._db.update("pieces", piece, server=server)

    def keep_readable(self, chat: str, content: str | bytes, server: str) -> int:
        """The id of a piece with this content that Claude may read. An equal one is reused."""
        if isinstance(content, str):
            content = self._db.mask({"text": content})["text"].encode()
        query = """SELECT id FROM pieces
                   WHERE chat = ?1 AND server IN ('', ?2) AND length(data) = ?3 AND data = ?4"""
        for (piece,) in self._db.rows(query, chat, server, len(content), content):
            self.let_claude_read([piece], server)
            return int(piece)
        return self._db.insert("pieces", chat=chat, server=server, data=content)
