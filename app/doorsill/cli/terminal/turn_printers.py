"""A turn's events, as text for a person or as JSON lines for a program."""

import asyncio
import sys
import time
from collections import Counter
from typing import TYPE_CHECKING

import msgspec

from doorsill.cli.terminal.output import note, print_json, say
from doorsill.core.formats.quoted_rules import translated_detail
from doorsill.core.formats.script_words import count_lines
from doorsill.core.formats.start_words import waiting_for
from doorsill.core.language import tr, translated
from doorsill.core.messages.base import handles
from doorsill.core.messages.calls import STATE_LABELS, Call, CallChanged, CallState
from doorsill.core.messages.changes import FilesChanged
from doorsill.core.messages.chats import (
    ChatChanged,
    ChatOptionsChanged,
    MessageAdded,
    Notice,
    ReplyGrew,
    RetryScheduled,
    ServersAwaited,
    Text,
    TurnEnded,
    Usage,
)
from doorsill.core.messages.servers import ServersChanged, ServerStatus
from doorsill.core.text import one_line

if TYPE_CHECKING:
    from doorsill.cli.terminal.live_markdown import LiveMarkdown

COUNT_SECONDS = 1
_HINTS = {
    "retry": tr("--continue in place of PROMPT tries again."),
    "continue": tr("--continue in place of PROMPT goes on from there."),
    "rewind": tr("--rewind with a PROMPT leaves this turn out."),
}


class TurnWatcher:
    """Lets a command wait for the turn's end, and notes what it reports then."""

    def __init__(self) -> None:
        self.ended: asyncio.Queue[TurnEnded] = asyncio.Queue()
        self.servers: tuple[ServerStatus, ...] = ()
        self.reset()

    def reset(self) -> None:
        self.changed_files = self.web_denied = False
        self.denied: set[int] = set()

    @handles(ServersChanged)
    def servers_changed(self, event: ServersChanged) -> None:
        self.servers = event.servers

    @handles(CallChanged)
    def call_changed(self, event: CallChanged) -> None:
        if event.call.state == "denied":
            self.denied.add(event.call.id)

    @handles(ChatOptionsChanged)
    def options_changed(self, event: ChatOptionsChanged) -> None:
        self.web_denied |= event.web_denied

    @handles(FilesChanged)
    def files_changed(self, _: FilesChanged) -> None:
        self.changed_files = True

    @handles(TurnEnded)
    def turn_ended(self, event: TurnEnded) -> None:
        self.ended.put_nowait(event)


class JsonPrinter:
    def __init__(self) -> None:
        self._usage: Usage | None = None

    @handles(ChatChanged)
    def chat(self, event: ChatChanged) -> None:
        print_json({"type": "chat", "id": event.chat.id})

    @handles(ReplyGrew)
    def grew(self, event: ReplyGrew) -> None:
        if event.kind != "call":
            print_json({"type": event.kind, "text": event.text})

    @handles(RetryScheduled)
    def retry(self, event: RetryScheduled) -> None:
        line = {"reason": event.reason, "seconds": event.seconds, "attempt": event.attempt}
        print_json({"type": "retry", **line})

    @handles(CallChanged)
    def call(self, event: CallChanged) -> None:
        shown = ("id", "server", "tool", "arguments", "state", "detail", "progress")
        line = {"type": "call"} | {key: getattr(event.call, key) for key in shown}
        print_json(line | ({"parent": parent} if (parent := event.call.origin.parent) else {}))

    @handles(MessageAdded)
    def message(self, event: MessageAdded) -> None:
        self._usage = event.message.turn_usage or self._usage
        for part in event.message.parts:
            if isinstance(part, Notice) and part.level == "info":
                print_json({"type": "notice", "text": part.text})

    def finish(self, end: TurnEnded, denied: int) -> None:
        if end.stop_reason != "error":
            usage = msgspec.structs.asdict(self._usage or Usage())
            line = {"type": "done", "stop_reason": end.stop_reason, "text": end.text}
            print_json({**line, "usage": usage, "denied": denied})
        self._usage = None


class TextPrinter:
    """Streams Markdown to a terminal. A pipe gets whole replies, which no retry can void."""

    def __init__(self, hints: dict[str, str] = _HINTS) -> None:
        self._hints = hints  # how the user takes each action that a notice offers
        self._live: LiveMarkdown | None = None
        self._chat = ""
        self._last_error = ""
        self._actions: list[str] = []
        self._progress: dict[int, str] = {}
        self._counts: Counter[tuple[str, str, CallState]] = Counter()
        self._shown_counts, self._counted_at = "", 0.0
        if sys.stdout.isatty():
            from doorsill.cli.terminal import live_markdown

            self._live = live_markdown.LiveMarkdown()

    @handles(ReplyGrew)
    def grew(self, event: ReplyGrew) -> None:
        if self._live and event.kind != "call":
            self._live.add(event.part, event.text, dim=event.kind == "thinking")

    @handles(ServersAwaited)
    def await_servers(self, event: ServersAwaited) -> None:
        if event.servers:
            self._settle()
            note(waiting_for(event.servers))

    @handles(RetryScheduled)
    def retry(self, event: RetryScheduled) -> None:
        self._settle()
        again = tr(
            "Trying again from the start of the reply in {seconds} s ({number} of {total}).",
            seconds=f"{event.seconds:.0f}",
            number=event.attempt,
            total=event.attempts,
        )
        note(f"{translated(event.reason)} {again}")

    @handles(CallChanged)
    def call(self, event: CallChanged) -> None:
        call = event.call
        state = tr(STATE_LABELS[call.state]).lower()
        if call.progress is not None:
            state += f" {int(call.progress * 10) * 10}%"
        if call.origin.parent:
            self._inner_call(call)
        elif call.is_script:
            self._script(call)
        elif self._progress.get(call.id) != state:
            self._progress[call.id] = state
            self._settle()
            what = one_line(f"{call.server}/{call.tool} {call.main_argument}", 100)
            line = tr("{label}: {text}", label=what, text=state)
            note(f"• {line}. {one_line(translated_detail(call.detail), 200)}".rstrip(), dim=True)

    @handles(MessageAdded)
    def message(self, event: MessageAdded) -> None:
        self._chat = event.chat
        self._settle()
        notices = [part for part in event.message.parts if isinstance(part, Notice)]
        self._actions = [name for notice in notices for name in notice.actions if name in _HINTS]
        for part in event.message.parts:
            if isinstance(part, Notice) and part.level == "error":
                self._last_error = part.text
            elif isinstance(part, Notice):
                note(translated(part.text))
            elif isinstance(part, Text) and event.message.role == "assistant":
                streamed = self._live and not part.sources
                if not streamed:
                    say(part.text)

    def finish(self, end: TurnEnded, denied: int) -> None:
        self._settle()
        if self._last_error and end.stop_reason != "error":
            note(translated(self._last_error))
        self._last_error = ""
        if self._hints is _HINTS and (sys.stderr.isatty() or end.stop_reason != "end_turn"):
            note(tr("Go on with: doorsill ask --chat {chat} PROMPT", chat=self._chat), dim=True)
        for action in self._actions:
            note(self._hints[action], dim=True)

    def _inner_call(self, call: Call) -> None:
        """A script's calls are counted by tool. The counts are printed at most once a second."""
        if call.state not in ("waiting", "running") and call.id not in self._progress:
            self._progress[call.id] = call.state
            self._counts[call.server, call.tool, call.state] += 1
            if time.monotonic() - self._counted_at >= COUNT_SECONDS:
                self._show_counts()

    def _script(self, call: Call) -> None:
        if self._progress.get(call.id) == call.state:
            return
        self._progress[call.id] = call.state
        self._settle()
        if call.state != "running" and self._counts:
            self._show_counts()
        self._counts.clear()
        self._shown_counts = ""
        note(tr("• Script: {state}.", state=tr(STATE_LABELS[call.state]).lower()), dim=True)
        if files := ", ".join(piece.title for piece in call.pieces if piece.kind == "file"):
            note(
                "  "
                + tr(
                    "It made {files}. To save, run: doorsill chats files {chat} --out FOLDER",
                    files=files,
                    chat=call.chat,
                )
            )

    def _show_counts(self) -> None:
        counts = "; ".join(count_lines((*key, number) for key, number in self._counts.items()))
        if counts != self._shown_counts:
            note(f"  {counts}", dim=True)
        self._shown_counts, self._counted_at = counts, time.monotonic()

    def _settle(self) -> None:
        if self._live:
            self._live.settle()
