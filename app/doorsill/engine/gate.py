"""The one gate. Nothing else in Doorsill reaches `tools/call`."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from doorsill.consent.masking import Masker
from doorsill.core.calls import Call, CallTool, StopCall
from doorsill.core.content import contents_of
from doorsill.core.errors import ConfigError, DoorsillError, OutcomeUnknown
from doorsill.core.messages import JsonObject, handles
from doorsill.core.offerings import LIST_RESOURCES, READ_RESOURCE
from doorsill.core.schemas import misfit
from doorsill.core.servers import Tool
from doorsill.engine.call_ledger import UNKNOWN, CallLedger
from doorsill.engine.clovis import read_clovis
from doorsill.engine.permissions import Decision, Permissions
from doorsill.engine.resource_tools import find_tool, list_resources, read_resource
from doorsill.engine.server_owner import calling_chat
from doorsill.servers.hub import Hub
from doorsill.servers.server import Server
from doorsill.storage.audit import AuditLog
from doorsill.storage.database import StorageError

log = logging.getLogger(__name__)

STOPPED = "The user stopped this call while it ran. It may or may not have taken effect."
PROGRESS_SECONDS = 0.05


class Passage(NamedTuple):
    call: Call  # ended
    result: JsonObject | None = None  # in MCP's own spelling
    misuse: bool = False  # no such tool, or arguments that do not fit it


class Gate:
    def __init__(
        self,
        hub: Hub,
        permissions: Permissions,
        ledger: CallLedger,
        audit: AuditLog,
        masker: Masker,
    ) -> None:
        self._hub = hub
        self._permissions = permissions
        self._ledger = ledger
        self._audit = audit
        self._masker = masker
        self._running: dict[int, asyncio.Future[JsonObject]] = {}
        self.closing = False

    async def run(self, call: Call) -> Passage:
        """Check, decide, record, and only then run. Raises only if nothing can be stored."""
        try:
            server, decision = await self._decide(call)
        except StorageError:
            raise
        except DoorsillError as error:
            self._record(call, Decision(False, "check"))
            ended = self._ledger.end(call, "failed", self._masker.mask(str(error)))
            return Passage(ended, misuse=isinstance(error, ConfigError))
        except Exception:
            log.exception("The gate could not decide")
            decision = Decision(False, "error", "Doorsill could not check this call, so denied it.")
        self._record(call, decision)
        if not decision.allowed:
            return Passage(self._ledger.end(call, "denied", decision.why_not))
        call = self._ledger.begin(call)
        return await self._carry_out(call, partial(self._send, server, call))

    async def resume(self, call: Call, task: str) -> Passage:
        """Pick up a task that was allowed and sent before a restart. Nothing is sent again."""

        async def rejoin() -> JsonObject:
            try:
                server = self._hub.get(call.server)
                return await server.resume_task(task, on_progress=self._reporter(call))
            except DoorsillError as error:
                raise OutcomeUnknown(str(error)) from error

        return await self._carry_out(call, rejoin)

    async def by_hand(self, server: str, tool: str, arguments: JsonObject) -> Passage:
        return await self.run(self._ledger.store.create(None, None, server, tool, arguments))

    @handles(CallTool)
    async def call_tool(self, command: CallTool) -> Call:
        return (await self.by_hand(command.server, command.tool, command.arguments)).call

    @handles(StopCall)
    async def stop_call(self, command: StopCall) -> None:
        if command.id in self._running:
            self._running[command.id].cancel()

    async def _decide(self, call: Call) -> tuple[Server, Decision]:
        while True:
            server, tool = await self._look_up(call)
            if problem := misfit(tool.schema, call.arguments):
                raise ConfigError(
                    f"The arguments do not fit {call.tool}, so it was not run: {problem}"
                )
            shown = (tool, server.identity)
            decision = await self._permissions.decide(call, server, tool)
            if not decision.allowed:
                return server, decision
            # A yes is for what was shown, and the server may have changed while the user read.
            server, tool = await self._look_up(call)
            if (tool, server.identity) == shown:
                return server, decision

    async def _look_up(self, call: Call) -> tuple[Server, Tool]:
        server = self._hub.get(call.server)
        await server.ready()
        if tool := find_tool(server, call.tool):
            return server, tool
        if why := server.catalog.set_aside.get(call.tool):
            raise ConfigError(f"{call.tool} of {call.server} cannot be used: {why}")
        raise ConfigError(f"{call.server} has no tool {call.tool}. `doorsill tools` lists them.")

    def _record(self, call: Call, decision: Decision) -> None:
        self._audit.record(
            "resource" if call.tool in (READ_RESOURCE, LIST_RESOURCES) else "call",
            call.server,
            call.tool,
            self._masker.mask(call.arguments),
            decided_by=decision.by,
            allowed=decision.allowed,
            chat=call.chat,
            call=call.id,
        )

    async def _send(self, server: Server, call: Call) -> JsonObject:
        if call.tool == READ_RESOURCE:
            return await read_resource(server, call.arguments)
        if call.tool == LIST_RESOURCES:
            return list_resources(server, call.arguments)
        return await server.call_tool(
            call.tool,
            call.arguments,
            on_progress=self._reporter(call),
            on_task=partial(self._ledger.store.set_task, call.id),
        )

    def _reporter(self, call: Call) -> Callable[[float | None, str], None]:
        latest: list[tuple[float | None, str]] = []

        def show() -> None:
            if call.id in self._running:
                self._ledger.report(call, *latest.pop())

        def note(progress: float | None, message: str) -> None:
            if not latest:
                asyncio.get_running_loop().call_later(PROGRESS_SECONDS, show)
            latest[:] = [(progress, self._masker.mask(message))]

        return note

    async def _carry_out(self, call: Call, work: Callable[[], Awaitable[JsonObject]]) -> Passage:
        calling_chat.set(call.chat)
        began = time.monotonic()
        self._running[call.id] = running = asyncio.ensure_future(work())
        try:
            await asyncio.wait([running])
        finally:
            del self._running[call.id]
            running.cancel()
            passage = self._conclude(replace(call, seconds=time.monotonic() - began), running)
        return passage

    def _conclude(self, call: Call, running: asyncio.Future[JsonObject]) -> Passage:
        ended = running.done() and not running.cancelled()
        error = running.exception() if ended else None
        if ended and not error:
            result = self._masker.mask(running.result())
            contents, failed = read_clovis(call.tool, contents_of(result))
            failed |= bool(result.get("isError"))
            return Passage(self._ledger.finish(call, contents, failed=failed), result)
        if self.closing:
            return Passage(call)  # Left running: the next engine resumes it, or calls it unknown.
        if not error:
            return Passage(self._ledger.end(call, "stopped", STOPPED))
        if not isinstance(error, DoorsillError):
            log.error("A call failed", exc_info=error)
            return Passage(self._ledger.end(call, "unknown", UNKNOWN))
        said = self._masker.mask(str(error))
        if isinstance(error, OutcomeUnknown):
            return Passage(self._ledger.end(call, "unknown", said, for_claude=f"{said}\n{UNKNOWN}"))
        return Passage(self._ledger.end(call, "failed", said))
