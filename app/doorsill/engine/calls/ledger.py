"""Storing each change of a call's state, and announcing it to the front end."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from doorsill.claude import results
from doorsill.claude.script_tool import calls_report
from doorsill.core.formats.content import Content, text_content
from doorsill.core.language import marked, tr
from doorsill.core.messages.base import FrontEnd, JsonObject
from doorsill.core.messages.calls import Call, CallChanged, CallState
from doorsill.core.text import one_line
from doorsill.engine.calls.observer import CallObserver
from doorsill.storage.audit import AuditLog
from doorsill.storage.calls import CallStore
from doorsill.storage.database import Database
from doorsill.storage.errors import StorageError
from doorsill.storage.inner_calls import inner_calls

NOT_RUN = marked("This call was not run, because the turn ended first.")
# English: Claude reads this.
WITHHELD = "The call ran. The user reviews this tool's results, and did not pass this one on."
UNKNOWN = marked(
    "The outcome is unknown: the call was sent and no result came back, so it may or may not have "
    "taken effect. It was not repeated. Check before trying it again."
)


class CallLedger:
    """Keeps a call's state, its whole result, and the answer that Claude gets."""

    def __init__(self, database: Database, front: FrontEnd) -> None:
        self._db = database
        self._front = front
        self._audit = AuditLog(database)
        self.transaction = database.transaction
        self.store = CallStore(database)
        self.observer = CallObserver()
        self._unstored: dict[int, tuple[Call, Callable[[], Call]]] = {}

    def begin(self, call: Call) -> Call:
        return self._save(replace(call, state="running"))

    def is_waiting(self, call: Call) -> bool:
        stored = self._db.reader.call(call.id)
        return bool(stored and stored.state == "waiting")

    def report(self, call: Call, progress: float | None, message: str) -> None:
        """Show a call's progress without storing it."""
        self._front.emit(
            CallChanged(replace(call, progress=progress, detail=one_line(message, 200)))
        )

    def finish(self, call: Call, contents: Sequence[Content], notes: Sequence[str] | None) -> Call:
        """Store a call's result. If `notes` is None, Claude gets none of it until `release`."""

        def write() -> Call:
            with self._db.transaction():
                stored = replace(call, pieces=self.store.store(call.chat, contents))
                self._save(stored, results.refusal(WITHHELD))
                if notes is not None:
                    self.release(stored, contents, notes)
            return stored

        return self._write_ending(call, write)

    def release(self, call: Call, contents: Sequence[Content], notes: Sequence[str]) -> None:
        """Make the answer for Claude from the last pieces of a call, which hold `contents`."""
        pieces = call.pieces[len(call.pieces) - len(contents) :]
        ids = [part.id for piece in pieces for part in piece.converted or (piece,)]
        parts = [part for content in contents for part in results.parts_for_claude(content)]
        stored = list(zip(ids, parts, strict=True))
        answer = results.answer(stored, failed=call.state != "done")
        answer["content"][:0] = map(results.text_block, notes)
        texts = (n for n, item in stored if item.for_claude and item.kind not in ("image", "file"))
        with self._db.transaction():
            self.store.let_claude_read(texts, call.server)
            self.store.save(call, answer)

    def release_instead(self, call: Call, text: str, notes: Sequence[str]) -> Call:
        """Claude gets the user's cut of a result, which is kept beside the original."""
        trimmed = [text_content(text, tr("As passed on to Claude"))]
        with self._db.transaction():
            call = self._save(
                replace(call, pieces=call.pieces + self.store.store(call.chat, trimmed))
            )
            # English: Claude reads this.
            self.release(call, trimmed, [*notes, "[The user reviewed and cut this result.]"])
        return call

    def audit_hosted(self, chat: str, server: str, use: JsonObject, call: int | None) -> None:
        """Audit a call that Anthropic runs, which we learn of only after it has begun."""
        self._audit.record(
            "anthropic",
            server,
            use["name"],
            use["input"],
            decided_by="switch",
            chat=chat,
            call=call,
        )

    def finish_hosted(self, call: Call, contents: Sequence[Content], error: str) -> None:
        """End a call that Anthropic ran. Claude has its result already."""
        pieces = self.store.store(call.chat, contents)
        self._save(replace(call, state="failed" if error else "done", detail=error, pieces=pieces))

    def extend(self, number: int, contents: Sequence[Content]) -> None:
        """Add contents, such as the files that its code made, to an ended call."""
        if call := self._db.reader.call(number):
            self._save(replace(call, pieces=call.pieces + self.store.store(call.chat, contents)))

    def finish_with_excerpt(self, call: Call, excerpt: Content) -> Call:
        """End a call whose result is already cut to size, and goes to Claude as it is."""
        answer = {"content": [results.text_block(excerpt.data.decode())]}
        return self._save(replace(call, pieces=self.store.store(call.chat, [excerpt])), answer)

    def end(self, call: Call, state: CallState, detail: str, *, for_claude: str = "") -> Call:
        """End a call that gave no result."""
        call = replace(call, state=state, detail=detail[: results.PAGE_BYTES])
        answer = results.refusal(for_claude or call.detail)
        has_run = call.seconds is not None  # A Stop can land while a script makes its result.
        if call.is_script and (has_run or state in ("unknown", "failed")):
            answer["content"].append(results.text_block(self.settle_inner_calls(call)))
        return self._write_ending(call, lambda: self._save(call, answer))

    def settle_inner_calls(self, script: Call, *, in_full: bool = True) -> str:
        """End the calls that a script left open. Returns what Claude is told of all its calls."""
        calls = [self.abandon(call) for call in inner_calls(self._db.reader, script.id)]
        return calls_report(calls, in_full=in_full)

    def as_stored(self, call: Call) -> Call:
        return self._db.reader.call(call.id) or call

    def reject(self, call: Call, why: str) -> Call:
        """End a call whose tool is unknown or whose input is unreadable, without asking."""
        self.audit_undecided(call, "check")
        return self.end(call, "failed", why)

    def audit_undecided(self, call: Call, decided_by: str) -> None:
        """Audit a call that ends before it reaches the gate."""
        self._audit.record(
            "call",
            call.server,
            call.tool,
            call.arguments,
            decided_by=decided_by,
            allowed=False,
            chat=call.chat,
        )

    def abandon(self, call: Call) -> Call:
        """End a call that its turn left open."""
        if call.id in self._unstored:
            return self._write_ending(*self._unstored[call.id])
        if call.state == "waiting":
            return self.end(call, "stopped", NOT_RUN)
        return self.end(call, "unknown", UNKNOWN) if call.state == "running" else call

    def show_as_not_run(self, calls: Sequence[Call]) -> None:
        """Tell the front end that these calls no longer wait, when that cannot be stored."""
        for call in calls:
            stored = self._db.reader.call(call.id)
            if stored and stored.state == "waiting" and call.id not in self._unstored:
                self._front.emit(CallChanged(replace(stored, state="stopped", detail=NOT_RUN)))

    def _write_ending(self, call: Call, write: Callable[[], Call]) -> Call:
        """An ending that the disk refuses stays in memory, and `abandon` writes it later."""
        self._unstored[call.id] = call, write
        try:
            stored = write()
        except StorageError as error:
            detail = tr(
                "The call has ended, but its outcome is not saved yet. {error}", error=error
            )
            self._front.emit(CallChanged(replace(call, detail=detail)))
            raise
        self._db.once_committed(lambda: self._forget(call))
        return stored

    def _forget(self, call: Call) -> None:
        self._unstored.pop(call.id, None)

    def _save(self, call: Call, answer: JsonObject | None = None) -> Call:
        with self._db.transaction():
            self.store.save(call, answer)
            if call.state != "running":
                self._audit.conclude_call(call.id, call.state)
        self._db.once_committed(lambda: self._front.emit(CallChanged(call)))
        self._db.once_committed(lambda: self.observer.changed(call))
        return call
