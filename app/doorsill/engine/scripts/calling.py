"""A script's `call`: finding the tool, keeping the order, and passing each call to the gate."""

import asyncio
from difflib import get_close_matches
from pathlib import PurePath
from typing import Any

from msgspec import json

from doorsill.claude.tool_schemas import OfferedTool
from doorsill.core.language import tr_plural
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import Call, CallOrigin
from doorsill.core.text import as_text, one_line
from doorsill.engine.calls.gate import Gate
from doorsill.engine.calls.ledger import CallLedger
from doorsill.engine.calls.offered import ToolOffers
from doorsill.engine.calls.order import READS_AT_ONCE
from doorsill.engine.calls.run import CallOutcome
from doorsill.engine.calls.scopes import CallScope
from doorsill.engine.scripts.loading import ScriptInputs
from doorsill.servers.protocol.timeouts import ReportProgress
from doorsill.storage.errors import StorageError

MAX_ARGUMENT_CHARS = 10_000_000
MAX_ARGUMENT_DEPTH = 64
_CHARS_PER_ITEM = 10
MAX_EDITS_TOLD = 10
# A script that catches every error could otherwise go on trying until its CPU time is used up.
REFUSALS_BEFORE_GIVING_UP = 1000
# English: Claude reads this.
STEERED = "The user sent a message, so the script made no further calls."


class ScriptCalls:
    """The calls of one script. They start in its order, and only neighbouring reads overlap."""

    def __init__(
        self,
        script: Call,
        scope: CallScope,
        gate: Gate,
        ledger: CallLedger,
        offers: ToolOffers,
        inputs: ScriptInputs,
        report: ReportProgress,
    ) -> None:
        self._chat = script.chat or ""
        self._origin = CallOrigin("script", script.id, script.origin.attended)
        self._scope = scope
        self._gate = gate
        self._ledger = ledger
        self._offers = offers
        self._inputs = inputs
        self._report = report
        self._next_in_line = asyncio.Lock()
        self._running: dict[asyncio.Task[CallOutcome], Call] = {}
        self.made = self._queued = self._refused = 0
        self._has_ended = False
        self.dropped = 0  # the calls that had not started when the script ended
        self.notes: list[str] = []  # for Claude
        self.problem = ""  # It fails the script, even if the script has caught the exception.
        self.given_up: asyncio.Future[None] = asyncio.Future()
        self._interrupted = gate.interruptions.get(script.id) or asyncio.Future()
        self._interrupted.add_done_callback(self._withdraw_waiting)

    async def call(self, tool: str, arguments: Any = None) -> Any:
        self._queued += 1
        async with self._next_in_line:
            try:
                task = await self._start(tool, arguments)
            except Exception:
                self._refused += 1
                if self._refused >= REFUSALS_BEFORE_GIVING_UP:
                    # English: Claude reads this.
                    self._give_up(f"The script went on after {self._refused:,} refused calls.")
                raise
        if not task.done():  # Unlike a plain await, this never cancels a call that is sent.
            await asyncio.wait([task])
        if task.cancelled() and self.problem == STEERED:
            raise RuntimeError(STEERED)
        return self._inputs.value_of(task.result())

    async def finish(self) -> None:
        """Let the calls that were sent end, and drop those that the script left waiting."""
        self._has_ended = True
        self.dropped = self._queued + self._cancel_waiting()
        if self._running:
            await asyncio.wait(self._running)

    async def stop(self) -> None:
        self._has_ended = True
        self._interrupted.remove_done_callback(self._withdraw_waiting)
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running)

    def _cancel_waiting(self) -> int:
        waiting = [task for task, call in self._running.items() if self._ledger.is_waiting(call)]
        return sum(task.cancel() for task in waiting)

    def _withdraw_waiting(self, _: object) -> None:
        """A message from the user holds back a script's calls, as it does direct ones."""
        # The calls that it could still have made are refused through no fault of its own.
        self._refused -= self._scope.calls_left or 0
        if self._cancel_waiting():
            self.problem = self.problem or STEERED

    async def _start(self, tool: str, arguments: Any) -> asyncio.Task[CallOutcome]:
        try:
            offer = self._find(tool)
            plain = offer.restore(_as_json(arguments))
            self._check_limit()
        except Exception:
            self._queued -= 1
            raise
        while len(self._running) >= (READS_AT_ONCE if offer.tool.only_reads else 1):
            await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
        if self._has_ended:
            # English: Claude reads this.
            raise RuntimeError("The script has ended.")
        if self._interrupted.done():
            self.problem, self._queued = self.problem or STEERED, self._queued - 1
            raise RuntimeError(STEERED)
        try:
            call = self._ledger.store.create(
                self._chat, None, offer.tool.server, offer.tool.name, plain, self._origin
            )
        except StorageError as error:
            self._give_up(str(error))
            raise
        self.made, self._queued = self.made + 1, self._queued - 1
        self._scope.calls_left = (self._scope.calls_left or 1) - 1
        task = asyncio.create_task(self._run(call))
        self._running[task] = call
        task.add_done_callback(self._forget)
        self._report(None, tr_plural("{count} call", "{count} calls", self.made))
        if not offer.tool.only_reads:
            await asyncio.wait([task])
        return task

    async def _run(self, call: Call) -> CallOutcome:
        outcome = await self._gate.run(call)
        if outcome.call.arguments is not call.arguments and len(self.notes) < MAX_EDITS_TOLD:
            edited = one_line(as_text(self._ledger.as_stored(outcome.call).arguments, 0), 500)
            # English: Claude reads this.
            self.notes.append(f"[The user edited a call of {call.tool}. Its arguments: {edited}]")
        return outcome

    def _forget(self, task: asyncio.Task[CallOutcome]) -> None:
        del self._running[task]
        self._report(None, tr_plural("{count} call", "{count} calls", self.made))
        if not task.cancelled() and (error := task.exception()):
            self._give_up(str(error))

    def _give_up(self, why: str) -> None:
        self._has_ended, self.problem = True, self.problem or why
        if not self.given_up.done():
            self.given_up.set_result(None)

    def _check_limit(self) -> None:
        if not self._scope.calls_left:
            self.problem = tr_plural(
                "The script reached its limit of {count} call. Go on in another script, or raise "
                "scripts.max_calls in the settings.",
                "The script reached its limit of {count} calls. Go on in another script, or raise "
                "scripts.max_calls in the settings.",
                self.made,
            )
            raise RuntimeError(self.problem)

    # English: Claude reads this.
    def _find(self, name: object) -> OfferedTool:
        """The switches are read at each call, so a tool that is switched off stops at once."""
        if not isinstance(name, str):
            raise TypeError('call() takes the name of a tool first, as "SERVER/TOOL".')
        offers = self._offers.for_chat(self._chat)
        options = self._inputs.options()
        server, _, tool = name.partition("/")
        if offer := offers.find(options, server, tool):
            return offer
        as_for_api = name.replace("/", "__", 1)
        by_api_name = offers.offers(options, [as_for_api])
        known = {f"{item.tool.server}/{item.tool.name}": item for item in by_api_name.values()}
        if offer := known.get(name) or by_api_name.get(as_for_api):
            return offer
        close = get_close_matches(name[:200], known, cutoff=0.5)
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise LookupError(f"No tool named {name[:200]} is on in this chat.{hint}")


# English: Claude reads this.
def _as_json(arguments: Any) -> JsonObject:
    """A script's values as plain JSON. Dates, paths and decimals become text, and tuples lists."""
    if not isinstance(arguments, dict | None):
        raise TypeError("call() takes the tool's arguments second, as a dict.")
    values = arguments or {}
    _check_values(values)
    try:
        encoded = json.encode(values, enc_hook=_path_as_text)
    except (TypeError, ValueError) as error:
        raise TypeError(f"The arguments cannot be sent as JSON: {error}.") from None
    return json.decode(encoded, type=JsonObject)


def _path_as_text(value: object) -> str:
    if not isinstance(value, PurePath):
        # English: Claude reads this.
        raise TypeError(f"it has no form for {type(value).__name__}")
    return value.as_posix()


# English: Claude reads this.
def _check_values(values: JsonObject) -> None:
    """The encoder would send NaN as null. One list can also stand in a value many times."""
    level: list[Any] = [values]
    size = 0
    for _ in range(MAX_ARGUMENT_DEPTH):
        inner: list[Any] = []
        for value in level:
            if isinstance(value, float) and value - value != 0:
                raise ValueError(f"The arguments hold {value}, which JSON has no number for.")
            if isinstance(value, dict | list | tuple | set | frozenset):
                inner += value.values() if isinstance(value, dict) else value
                size += _CHARS_PER_ITEM * len(value)
            size += len(value) if isinstance(value, str | bytes) else 0
            if size > MAX_ARGUMENT_CHARS:
                raise ValueError(f"The arguments are over {MAX_ARGUMENT_CHARS:,} characters.")
        if not (level := inner):
            return
    raise ValueError(f"The arguments nest over {MAX_ARGUMENT_DEPTH} deep.")
