"""The terminal as the engine's front end."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from doorsill.cli.terminal.approval import ConsentPrompts
from doorsill.cli.terminal.keyboard import Keyboard
from doorsill.cli.terminal.output import has_terminal, note
from doorsill.cli.terminal.questions import QuestionPrompts
from doorsill.core.language import translated
from doorsill.core.messages.account import WorkspaceQuestion
from doorsill.core.messages.base import (
    Confirmation,
    Event,
    Question,
    R,
    Trouble,
    handlers_of,
    handles,
)
from doorsill.core.messages.command_line import BatchProgress
from doorsill.core.messages.logs import LogGrew
from doorsill.core.messages.rules import ConsentAnswer, ConsentQuestion, ResultReview
from doorsill.core.messages.server_requests import (
    FormAnswer,
    FormQuestion,
    LinkQuestion,
    SamplingAnswer,
    SamplingRequest,
)

_UNATTENDED: dict[type[Any], Any] = {
    ConsentQuestion: ConsentAnswer("unattended"),
    FormQuestion: FormAnswer("decline"),
    LinkQuestion: "decline",
    ResultReview: None,
    SamplingRequest: None,
    SamplingAnswer: None,
    Confirmation: False,
    WorkspaceQuestion: "",
}
_ARROWS = {"sent": "→", "received": "←"}


class Terminal:
    """The engine's front end: it passes events to `listeners`, and asks questions in turn."""

    def __init__(self, *listeners: object) -> None:
        self.attended = has_terminal()
        keyboard = self._keyboard = Keyboard()
        self._listeners = [handlers_of(listener) for listener in (self, *listeners)]
        self._askers = handlers_of(QuestionPrompts(keyboard), ConsentPrompts(keyboard))
        self._asking = asyncio.Lock()
        self._held: list[Event] = []

    def emit(self, event: Event) -> None:
        if self._asking.locked():
            self._held.append(event)  # Nothing may push the question off the screen.
            return
        for handlers in self._listeners:
            if handler := handlers.get(type(event)):
                handler(event)

    @asynccontextmanager
    async def reserved(self) -> AsyncIterator[None]:
        """Keep events and other questions off the screen while the user types."""
        try:
            async with self._asking:
                yield
        finally:
            held, self._held = self._held, []
            for event in held:
                self.emit(event)

    async def request(self, question: Question[R], /) -> R:
        answer: R = _UNATTENDED[type(question)]
        if not self.attended:
            return answer
        with suppress(EOFError):
            async with self.reserved():
                # A grant from the last answer may cover this question, which is then withdrawn.
                await asyncio.sleep(0.05)
                note("")
                self._keyboard.forget_typing()
                answer = await self._askers[type(question)](question)
        return answer

    @handles(Trouble)
    def trouble(self, event: Trouble) -> None:
        note(translated(event.message))

    @handles(BatchProgress)
    def batch_progress(self, event: BatchProgress) -> None:
        note(translated(event.text))

    @handles(LogGrew)
    def trace(self, event: LogGrew) -> None:
        for line in event.lines:
            clock = time.strftime("%H:%M:%S", time.localtime(line.time))
            took = "" if line.seconds is None else f" ({line.seconds * 1000:.0f} ms)"
            source = _ARROWS.get(line.source, line.source)
            note(f"{clock} {line.server} {source}{took} {line.text}", dim=True)
