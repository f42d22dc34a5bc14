"""The requests that Doorsill makes of a server over one connection."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

import mcp_types as types
from mcp.shared import inbound

from doorsill.core.errors import DoorsillError
from doorsill.core.language import figure, tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.servers import ServerEntry
from doorsill.servers import limits
from doorsill.servers.errors import NeedsSignIn, Refused, Unanswered, innermost
from doorsill.servers.json_values import part
from doorsill.servers.process.child import Process
from doorsill.servers.protocol import results, skills
from doorsill.servers.protocol.connection import Connection
from doorsill.servers.protocol.context import ServerContext
from doorsill.servers.protocol.ping import Pinger
from doorsill.servers.protocol.server_requests import ServerRequests
from doorsill.servers.protocol.subscriptions import Subscriptions
from doorsill.servers.protocol.tasks import Tasks
from doorsill.servers.protocol.timeouts import Reporter, ReportProgress
from doorsill.servers.transport.base import Transport
from doorsill.servers.transport.stdio import Stdio

if TYPE_CHECKING:
    from doorsill.servers.transport.oauth import OAuthSession

_NOT_STREAMABLE = (400, 404, 405)
_FALLBACK_SECONDS = 10
_DRAIN_SECONDS = 1
_COMPLETION_SECONDS = 10
_STATE_ONLY_PAUSE = 0.25


@asynccontextmanager
async def connect(
    context: ServerContext,
    expanded: ServerEntry,
    process: Process | None,
    oauth: "OAuthSession | None",
    handshake_first: bool,
) -> AsyncIterator["Session"]:
    """Yield a session that has agreed on a revision and listed its tools."""
    async with AsyncExitStack() as stack:
        if process:
            session = Session(context, Stdio(process, context.log))
        else:
            from doorsill.servers.transport.http import Remote

            remote = partial(Remote, expanded, oauth, context.owner.hold, context.log)
            session = Session(context, remote(expanded.transport))
        try:
            await session.start(stack, handshake_first, limits.START_SECONDS)
        except Refused as refusal:
            if expanded.transport != "http" or refusal.status not in _NOT_STREAMABLE:
                raise
            try:
                session = Session(context, remote("sse"))
                await session.start(stack, handshake_first, _FALLBACK_SECONDS)
            except DoorsillError as error:
                raise error if isinstance(error, NeedsSignIn) else refusal from None
            # English: this goes to the log.
            context.log.workaround("Used the older HTTP+SSE transport, the only one on offer.")
        yield session


class Session:
    """One connection to a server, with the parts that live as long as it does."""

    def __init__(self, context: ServerContext, transport: Transport) -> None:
        self._context = context
        self.connection = Connection(transport, context.log, context.owner.shows_pages())
        self.subscriptions = Subscriptions(context, self.connection)
        self.questions = ServerRequests(context, self.connection)
        self.pinger = Pinger(context, self.connection)
        self._tasks = Tasks(context, self.connection, self.questions)

    async def start(self, stack: AsyncExitStack, handshake_first: bool, seconds: float) -> None:
        """Connect and list the tools. Leaving `stack` closes the connection."""
        late = tr(
            "The server was not ready after {duration} s. Check its log, and restart it.",
            duration=figure(f"{seconds:g}"),
        )
        try:
            async with AsyncExitStack() as opened, self._context.clocks.limit(seconds, late):
                answer = self.questions.answer_request
                await opened.enter_async_context(
                    self.connection.open(answer, self._on_notification)
                )
                await self.connection.negotiate(handshake_first=handshake_first)
                await self.subscriptions.start()
                stack.push_async_exit(opened.pop_all())
        except ExceptionGroup as group:
            raise innermost(group) from None

    @property
    def loss(self) -> DoorsillError | None:
        return self.connection.lost.result() if self.connection.lost.done() else None

    async def until_lost(self) -> DoorsillError:
        loss = await asyncio.shield(self.connection.lost)
        # Other calls may be about to learn that they were refused, and so are safe to send again.
        if calls := self.connection.open_calls:
            await asyncio.wait(calls, timeout=_DRAIN_SECONDS)
        return loss

    def roots_changed(self) -> None:
        self.subscriptions.run_tracked(self.questions.roots.announce())

    async def call_tool(
        self,
        name: str,
        arguments: JsonObject,
        on_progress: ReportProgress,
        on_task: Callable[[str], None],
    ) -> JsonObject:
        params: JsonObject = {"name": name, "arguments": arguments}
        if self._tasks.must_ask_for(self.subscriptions.tool(name)):
            params["task"] = {}
        async with self._context.timed(on_progress) as reporter:
            try:
                result = await self._exchange("tools/call", params, reporter)
            except Refused as refusal:
                if refusal.code != types.HEADER_MISMATCH or not self.connection.stateless:
                    raise
                # The tool's definition says which arguments are repeated in headers.
                self.subscriptions.refetch("tools")
                await self.subscriptions.caught_up()
                result = await self._exchange("tools/call", params, reporter)
            if task := self._tasks.started_by(result):
                on_task(self._tasks.handle(name, task))
                result = await self._tasks.follow(task, reporter)
        return results.tool_result(result, self.subscriptions.tool(name), self._context.log)

    async def resume_task(self, handle: str, on_progress: ReportProgress) -> JsonObject:
        name, task = self._tasks.parse(handle)
        async with self._context.timed(on_progress) as reporter:
            result = await self._tasks.follow(task, reporter)
        return results.tool_result(result, self.subscriptions.tool(name), self._context.log)

    async def read_resource(self, uri: str) -> JsonObject:
        result = await self._fetch("resources/read", {"uri": uri})
        return results.resource_result(result, uri, self._context.log)

    async def get_skill(self, uri: str) -> JsonObject:
        if not self.connection.serves_skills:
            raise DoorsillError(tr("This server offers no skills."))
        entry = skills.valid_entry((await self._fetch("skills/get", {"uri": uri})).get("skill"))
        if entry["uri"] != uri:
            raise DoorsillError(
                tr("The server answered with another skill than the one asked for.")
            )
        return entry

    async def get_prompt(self, name: str, arguments: dict[str, str]) -> JsonObject:
        result = await self._fetch("prompts/get", {"name": name, "arguments": arguments})
        return results.prompt_result(result, self._context.log)

    async def complete(
        self, ref: JsonObject, argument: str, value: str, context: dict[str, str]
    ) -> list[str]:
        # The first revision had completion, but no capability for it.
        offered = "completions" in self.connection.capabilities
        if not offered and self.connection.version != "2024-11-05":
            return []
        params = {"ref": ref, "argument": {"name": argument, "value": value}}
        if context:
            params["context"] = {"arguments": context}
        with suppress(Refused, Unanswered):
            async with self._context.clocks.limit(_COMPLETION_SECONDS):
                result = await self.connection.request("completion/complete", params)
                values = part(result.get("completion"), "values", list)
                return [value for value in values if isinstance(value, str)][:100]
        return []

    async def _fetch(self, method: str, params: JsonObject) -> JsonObject:
        async with self._context.timed() as reporter:
            return await self._exchange(method, params, reporter)

    async def _exchange(self, method: str, params: JsonObject, reporter: Reporter) -> JsonObject:
        """Send a request, and repeat it for as long as the server answers with questions."""
        headers = self._argument_headers(params) if method == "tools/call" else None
        answers: JsonObject = {}
        for _ in range(limits.INPUT_ROUNDS):
            try:
                result = await self.connection.request(
                    method, params | answers, on_progress=reporter.heard, headers=headers
                )
            except Refused as refusal:
                if refusal.code != types.URL_ELICITATION_REQUIRED:
                    raise
                await self.questions.visit_required_pages(refusal)
                continue
            reporter.clock.heard()
            if result.get("resultType") != "input_required":
                return result
            answers = {key: result[key] for key in ["requestState"] if result.get(key) is not None}
            if asked := part(result, "inputRequests", dict):
                answers["inputResponses"] = await self.questions.answer_all(asked)
            else:
                await asyncio.sleep(_STATE_ONLY_PAUSE)
        raise DoorsillError(
            tr(
                "The server still wanted more input after {limit} rounds. Check its log.",
                limit=limits.INPUT_ROUNDS,
            )
        )

    def _argument_headers(self, params: JsonObject) -> dict[str, str]:
        if not self.connection.mirrors_arguments:
            return {}
        mirrored = inbound.x_mcp_header_map(
            self.subscriptions.tool(params["name"]).get("inputSchema")
        )
        return inbound.mcp_param_headers(mirrored, params["arguments"])

    def _on_notification(self, method: str, params: JsonObject) -> None:
        match method:
            case "notifications/message":
                self._context.log.message(params)
            case "notifications/elicitation/complete":
                self.questions.page_completed(part(params, "elicitationId", str))
            case "notifications/tasks/status" | "notifications/tasks":
                self._tasks.wake(part(params, "taskId", str))
            case _:
                self.subscriptions.on_notification(method, params)
