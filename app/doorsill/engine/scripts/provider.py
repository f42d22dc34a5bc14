"""The tool that runs a script, and reports what it printed and which of its calls ran."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from doorsill.claude.script_tool import CHECKED_SCHEMA
from doorsill.consent.masking import Masker
from doorsill.core.errors import DoorsillError
from doorsill.core.formats.content import Content
from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.calls import DOORSILL, SCRIPT_TOOL, Call
from doorsill.core.messages.servers import Tool
from doorsill.core.messages.settings import ScriptSettings
from doorsill.engine.calls.gate import Gate
from doorsill.engine.calls.ledger import CallLedger
from doorsill.engine.calls.offered import ToolOffers
from doorsill.engine.calls.providers import ToolProvider, ToolResult
from doorsill.engine.calls.scopes import CallScope
from doorsill.engine.calls.script_reads import ScriptReads
from doorsill.engine.documents import DocumentReader
from doorsill.engine.scripts.calling import STEERED, ScriptCalls
from doorsill.engine.scripts.loading import ScriptInputs
from doorsill.engine.scripts.output import ScriptOutput
from doorsill.servers.protocol.timeouts import ReportProgress
from doorsill.storage.database import Database

if TYPE_CHECKING:
    from doorsill.engine.scripts.sandbox import ScriptEnding, ScriptSandbox

# English: Claude reads this.
_STOPPED = "The user stopped the script."
# English: Claude reads this.
_LOST = "The variables of this turn's scripts are gone."


@dataclass
class _TurnState:
    """The variables of one turn. Their sources last exactly as long as they do."""

    sandbox: "ScriptSandbox"
    reads: ScriptReads


@dataclass(eq=False)
class ScriptProvider(ToolProvider):
    """A script needs no consent, because it can act only through calls that pass the gate."""

    gate: Gate
    ledger: CallLedger
    offers: ToolOffers
    documents: DocumentReader
    database: Database
    masker: Masker
    _turns: dict[str, _TurnState] = field(default_factory=dict)
    _closing: set[asyncio.Task[None]] = field(default_factory=set)

    tool = Tool(DOORSILL, SCRIPT_TOOL, {"inputSchema": CHECKED_SCHEMA})
    only_reads = False

    async def call(self, call: Call, report: ReportProgress) -> ToolResult:
        """A cancellation gives a result too, so that Claude learns how far the script got."""
        if not (chat := call.chat):
            raise DoorsillError(tr("A script can run only in a chat."))
        settings, options = self.offers.hosted.restrict(self.database.reader.options(chat))
        if not self.offers.hosted.runs_scripts(options):
            raise DoorsillError(
                tr("Scripts are switched off in this chat. Call the tools directly.")
            )
        turn = self._turns.get(chat) or self._begin_turn(chat, settings.scripts)
        scope = CallScope(call.arguments["code"], settings.scripts.max_calls, turn.reads)
        tool_named = self.offers.for_chat(chat).tool_named
        inputs = ScriptInputs(call, turn.reads, self.database, self.documents, tool_named)
        calls = ScriptCalls(call, scope, self.gate, self.ledger, self.offers, inputs, report)
        output = ScriptOutput(self.masker)
        functions = (calls.call, inputs.load, inputs.load_rows, output.save_file)
        run = turn.sandbox.run(scope.code, {f.__name__: f for f in functions}, output.write)
        ending = None
        try:
            with self.gate.scopes.opened(call.id, scope):
                ending = await _until_ended(run, calls, output)
        finally:
            if not (ending and ending.keeps_variables):
                self.end_turn(chat)
            inputs.store_sources()
        calls.notes += inputs.notes
        return self._result(call, ending, calls, output)

    def end_turn(self, chat: str) -> None:
        if turn := self._turns.pop(chat, None):
            self._closing.add(task := asyncio.create_task(turn.sandbox.close()))
            task.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        for chat in list(self._turns):
            self.end_turn(chat)
        await asyncio.gather(*self._closing)

    def _begin_turn(self, chat: str, limits: ScriptSettings) -> _TurnState:
        from doorsill.engine.scripts.sandbox import ScriptSandbox

        reads = ScriptReads(self.database.reader.piece_bytes)
        return self._turns.setdefault(chat, _TurnState(ScriptSandbox(limits), reads))

    def _result(
        self, call: Call, ending: "ScriptEnding | None", calls: ScriptCalls, output: ScriptOutput
    ) -> ToolResult:
        errors = [calls.problem, ending.error if ending else "" if calls.problem else _STOPPED]
        if calls.dropped:
            errors.append(
                tr_plural(
                    "{count} call did not start before the script ended.",
                    "{count} calls did not start before the script ended.",
                    calls.dropped,
                )
            )
            # English: Claude reads this.
            errors.append("Await every call." if ending and not any(errors[:2]) else "")
        errors.append(output.problem)
        errors.append("" if ending and ending.keeps_variables else _LOST)
        error = self.masker.mask("\n".join(dict.fromkeys(filter(None, errors))))
        contents = output.contents(has_error=bool(error))
        if error:
            contents.append(Content("text", error.encode(errors="replace"), title=tr("Error")))
        report = self.ledger.settle_inner_calls(call, in_full=bool(error))
        return ToolResult(
            {},
            contents,
            failed=bool(error),
            notes=tuple(filter(None, (report, *calls.notes, *output.notes))),
            stopped=calls.problem == STEERED or not (ending or calls.problem),
            inner_calls=calls.made,
        )


async def _until_ended(
    run: Coroutine[Any, Any, "ScriptEnding"], calls: ScriptCalls, output: ScriptOutput
) -> "ScriptEnding | None":
    """Returns None if the script was cut off. None of its calls is running afterwards."""
    running = asyncio.create_task(run)
    try:
        endings: list[asyncio.Future[Any]] = [running, calls.given_up]
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        await calls.finish()
        await output.finish()
        return running.result() if running.done() else None
    except asyncio.CancelledError:
        return None
    finally:
        was_running = running.cancel()
        await calls.stop()
        if was_running:  # A needless wait would let a Stop discard a finished script's output.
            await asyncio.wait([running])
