"""What a chat holds that is not in the database yet: its running turn, and edits in progress."""

import time
from dataclasses import dataclass, field

from doorsill.core.language import tr, translated
from doorsill.core.markdown.blocks import Splitter
from doorsill.core.messages.calls import Call, Piece
from doorsill.core.messages.chats import ReplyGrew, RetryScheduled
from doorsill.desktop.transcript.rows import Status

# A refusal comes quickly. A new attempt that has lasted this long is working, even if Claude has
# shown nothing yet.
RETRY_GRACE_SECONDS = 2.0


@dataclass
class LivePart:
    kind: str
    splitter: Splitter = field(default_factory=Splitter)
    texts: list[str] = field(default_factory=list)
    picture: bytes = b""  # of a call's page


@dataclass
class LiveChat:
    running: bool = False
    pending: str | None = None  # a prompt that is not stored yet
    pending_pieces: tuple[Piece, ...] = ()
    pending_id: str = ""
    parts: dict[int, LivePart] = field(default_factory=dict)
    retry: Status | None = None
    awaited: tuple[str, ...] = ()
    # Progress is not stored, so the latest state of each unfinished call is kept here.
    calls: dict[int, Call] = field(default_factory=dict)
    editing: int | None = None  # the id of the prompt whose editor is open
    edits: dict[int, str] = field(default_factory=dict)  # neither sent nor cancelled

    def grow(self, event: ReplyGrew) -> None:
        self.running, self.retry = True, None
        if event.part not in self.parts:
            self.parts[event.part] = LivePart(event.kind)
        self.parts[event.part].splitter.feed(event.text)
        self.parts[event.part].texts.append(event.text)

    def await_retry(self, event: RetryScheduled) -> None:
        self.discard_reply()
        attempt = tr(
            "attempt {attempt} of {attempts}", attempt=event.attempt, attempts=event.attempts
        )
        self.retry = Status(
            True, translated(event.reason), attempt, time.monotonic() + event.seconds
        )

    def discard_reply(self) -> None:
        self.parts, self.retry, self.awaited = {}, None, ()

    def track_call(self, call: Call) -> None:
        if call.state in ("waiting", "running"):
            self.calls[call.id] = call
        else:
            self.calls.pop(call.id, None)

    @property
    def status(self) -> Status:
        if self.retry and time.monotonic() < self.retry.retry_at + RETRY_GRACE_SECONDS:
            return self.retry
        return Status(self.running or self.pending is not None, awaited=self.awaited)
