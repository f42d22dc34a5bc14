"""One JSON-RPC connection, in either era of the protocol.

It is built on the SDK's dispatcher and not on its `Client`, whose typed results reject a whole list
for one malformed entry, drop what they do not know, and cannot carry tasks.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import mcp_types as types
from mcp.shared import inbound
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp_types import version as versions

from doorsill import __version__
from doorsill.core.errors import DoorsillError
from doorsill.core.formats.json_schema import MAX_NESTING
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.pages import PAGE_EXTENSION, PAGE_TYPE
from doorsill.core.text import one_line
from doorsill.servers import limits
from doorsill.servers.errors import (
    ConnectionGone,
    KeyRefused,
    ProbeFatal,
    Refused,
    Unanswered,
    Unreachable,
    reason,
)
from doorsill.servers.json_values import part
from doorsill.servers.log import ServerLog
from doorsill.servers.protocol.background import BackgroundTasks
from doorsill.servers.transport import sdk_internals
from doorsill.servers.transport.base import DELIVERY, Delivery, Transport, Wire

TASKS_EXTENSION = "io.modelcontextprotocol/tasks"
SKILLS_EXTENSION = "io.modelcontextprotocol/skills"
_CLIENT = {"name": "doorsill", "title": "Doorsill", "version": __version__}
_ABILITIES: JsonObject = {"elicitation": {"form": {}, "url": {}}, "sampling": {"tools": {}}}
_HANDSHAKE_ABILITIES = _ABILITIES | {"roots": {"listChanged": True}}
_STATELESS_ABILITIES: JsonObject = _ABILITIES | {"roots": {}}
_NAMED_BY = {
    **inbound.NAME_BEARING_METHODS,
    **dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId"),
}
_OPENING_METHODS = ("initialize", "server/discover")

Answerer = Callable[[str, JsonObject], Awaitable[JsonObject]]
Listener = Callable[[str, JsonObject], None]
OnProgress = Callable[[float, float | None, str | None], Awaitable[None]]


class Connection:
    """Negotiates the protocol revision, sends requests, and turns failures into our errors."""

    _dispatcher: JSONRPCDispatcher[Any]
    wire: Wire

    def __init__(self, transport: Transport, log: ServerLog, shows_pages: bool) -> None:
        self.transport = transport
        self._shows_pages = shows_pages
        self.version = ""
        self.capabilities: JsonObject = {}
        self.instructions = ""
        self.knows_discovery = False
        self.background = BackgroundTasks(log)
        # This gets the cause as its result once the connection can no longer be used.
        self.lost: asyncio.Future[DoorsillError] = asyncio.get_running_loop().create_future()
        self.open_calls: set[asyncio.Future[None]] = set()  # Each is done when its call ends.
        self._log = log

    @property
    def stateless(self) -> bool:
        return self.version in versions.MODERN_PROTOCOL_VERSIONS

    @property
    def serves_skills(self) -> bool:
        return SKILLS_EXTENSION in part(self.capabilities, "extensions", dict)

    @property
    def mirrors_arguments(self) -> bool:
        """Whether the arguments that a tool marks with `x-mcp-header` go into headers too."""
        return self.stateless and self.transport.kind == "http"

    @asynccontextmanager
    async def open(self, answer: Answerer, listen: Listener) -> AsyncIterator[None]:
        """Enter and leave in one task, as the SDK's transports demand."""

        async def on_request(_: Any, method: str, params: Mapping[str, Any] | None) -> JsonObject:
            return await answer(method, dict(params or {}))

        async def ignore(*_: Any) -> None:
            pass

        # This hook runs in order, so a notification is handled before the result that follows it.
        def on_notification(method: str, params: Mapping[str, Any] | None) -> bool:
            listen(method, dict(params or {}))
            return True

        async def dispatch() -> None:
            try:
                await self._dispatcher.run(on_request, ignore, on_notification)
            finally:
                self.lose(DoorsillError(self.transport.why_closed()))

        async with self.transport.open() as streams:
            self.wire = Wire(*streams, self._log)
            self._dispatcher = JSONRPCDispatcher(self.wire, self.wire)
            dispatching = BackgroundTasks(self._log)
            dispatching.start(dispatch(), "Reading from the server failed")  # English
            try:
                # Two turns of the loop: one starts the task, and then the dispatcher is running.
                await asyncio.sleep(0)
                await asyncio.sleep(0)
                yield
            finally:
                self.lose(DoorsillError(tr("The server was stopped.")))
                try:
                    await self.background.close()
                finally:
                    await dispatching.close()

    @contextmanager
    def during_call(self) -> Iterator[None]:
        self.open_calls.add(call := asyncio.Future[None]())
        try:
            yield
        finally:
            self.open_calls.remove(call)
            call.set_result(None)

    def lose(self, cause: DoorsillError) -> None:
        """Mark the connection as unusable. The supervisor then closes it."""
        if not self.lost.done():
            self.lost.set_result(cause)

    async def negotiate(self, *, handshake_first: bool) -> None:
        """Find the era and the revision that both sides speak."""
        if handshake_first or self.transport.kind == "sse":
            try:
                return await self._initialize()
            except Refused as refusal:
                return await self._adopt_discovery(self._discover(), refusal)
        probe = self.background.start(self._discover())
        # Over HTTP, silence means a slow server far more often than one that ignores the probe.
        timeout = limits.PROBE_SECONDS * (10 if self.transport.kind == "http" else 1)
        if not (await asyncio.wait([probe], timeout=timeout))[0]:
            # The server is slow to start or ignores what it does not know.
            # English: this goes to the log.
            self._log.state("No answer to server/discover yet. Trying the handshake as well.")
        elif (error := probe.exception()) is None:
            return self._adopt(probe.result())
        elif self.lost.done() and self.transport.kind == "stdio":
            raise ProbeFatal(reason(error))
        elif not isinstance(error, Refused | Unanswered):
            raise error
        try:
            await self._initialize()
        except Refused as refusal:
            await self._adopt_discovery(probe, refusal)
        except (Unanswered, ConnectionGone) as error:
            # A server that was slow to start has only now read the probe.
            if self.lost.done() and self.transport.kind == "stdio":
                raise ProbeFatal(reason(error)) from None
            raise
        probe.cancel()
        return None

    async def request(
        self,
        method: str,
        params: JsonObject | None = None,
        *,
        on_progress: OnProgress | None = None,
        headers: dict[str, str] | None = None,
        version: str = "",
        request_id: str = "",
    ) -> JsonObject:
        """Send one request, with no time limit. Cancelling it cancels it at the server."""
        if self.lost.done():
            raise ConnectionGone(str(self.lost.result()))
        params, options = self._add_meta(method, params or {}, version or self.version)
        options["headers"] |= headers or {}
        options["cancel_on_abandon"] = method not in _OPENING_METHODS
        if on_progress:
            options["on_progress"] = on_progress  # type: ignore[typeddict-item]
        if request_id:
            options["request_id"] = request_id
        delivery = Delivery(probe=method == "ping")
        token = DELIVERY.set(delivery)
        try:
            return await self._dispatcher.send_raw_request(method, params, options)
        except Exception as error:
            failure = self._explain(error, delivery)
            if isinstance(failure, ConnectionGone | KeyRefused | Unreachable):
                self.lose(failure)
            raise failure from error
        finally:
            DELIVERY.reset(token)

    async def notify(self, method: str) -> None:
        await self._dispatcher.notify(method, None, self._add_meta(method, {}, self.version)[1])

    def _add_meta(
        self, method: str, params: JsonObject, version: str
    ) -> tuple[JsonObject, CallOptions]:
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version} if version else {}
        if version in versions.MODERN_PROTOCOL_VERSIONS:
            headers[inbound.MCP_METHOD_HEADER] = method
            if method in _NAMED_BY:
                name = params[_NAMED_BY[method]]
                headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
            extensions = (TASKS_EXTENSION, SKILLS_EXTENSION, *self.transport.extensions)
            declared: JsonObject = {"extensions": {name: {} for name in extensions}}
            meta = {
                types.PROTOCOL_VERSION_META_KEY: version,
                types.CLIENT_INFO_META_KEY: _CLIENT,
                types.CLIENT_CAPABILITIES_META_KEY: self._with_pages(
                    _STATELESS_ABILITIES | declared
                ),
                types.LOG_LEVEL_META_KEY: "debug",
            }
            params = params | {"_meta": meta}
        return params, {"headers": headers}

    def _with_pages(self, abilities: JsonObject) -> JsonObject:
        if not self._shows_pages:
            return abilities
        pages = {PAGE_EXTENSION: {"mimeTypes": [PAGE_TYPE]}}
        return abilities | {"extensions": abilities.get("extensions", {}) | pages}

    def _explain(self, error: Exception, delivery: Delivery) -> DoorsillError:
        if failure := self.transport.explain(error, delivery):
            return failure
        if isinstance(error, ConnectionClosedError):
            self.lose(DoorsillError(self.transport.why_closed()))
            cause = str(self.lost.result())
            return Unanswered(cause) if delivery.sent else ConnectionGone(cause)
        if not isinstance(error, MCPError):
            return Unanswered(reason(error)) if delivery.sent else DoorsillError(reason(error))
        said = one_line(error.message, 2000)
        if error.code == types.PARSE_ERROR:
            deep = tr("The server's answer is nested more than {limit} deep.", limit=MAX_NESTING)
            return Unanswered(deep if sdk_internals.TOO_DEEP in said else said)
        return Refused(
            tr("The server answered with error {code}: {reason}", code=error.code, reason=said),
            error.code,
            error.data,
        )

    async def _discover(self) -> tuple[str, JsonObject]:
        version = versions.LATEST_MODERN_VERSION
        try:
            result = await self.request("server/discover", version=version)
        except Refused as refusal:
            if refusal.code != types.UNSUPPORTED_PROTOCOL_VERSION:
                raise
            version = _newest_shared(part(refusal.data, "supported", list))
            result = await self.request("server/discover", version=version)
        version = _newest_shared(part(result, "supportedVersions", list))
        self.knows_discovery = True
        return version, result

    async def _adopt_discovery(
        self, probe: Awaitable[tuple[str, JsonObject]], handshake_refusal: Refused
    ) -> None:
        # Over HTTP even an unknown method gets an answer, however slowly.
        timeout = limits.PROBE_SECONDS if self.transport.kind != "http" else None
        try:
            async with asyncio.timeout(timeout):
                self._adopt(await probe)
        except (Refused, Unanswered, TimeoutError):
            raise handshake_refusal from None

    async def _initialize(self) -> None:
        hello = {
            "protocolVersion": versions.LATEST_HANDSHAKE_VERSION,
            "capabilities": self._with_pages(_HANDSHAKE_ABILITIES),
            "clientInfo": _CLIENT,
        }
        result = await self.request("initialize", hello)
        version = named = part(result, "protocolVersion", str)
        if named in versions.MODERN_PROTOCOL_VERSIONS:
            # Those revisions have no handshake, so it is discovery that counts.
            cause = tr(
                "The server names {named} but does not answer server/discover. Update it.",
                named=named,
            )
            raise Refused(cause, types.UNSUPPORTED_PROTOCOL_VERSION)
        if named not in versions.HANDSHAKE_PROTOCOL_VERSIONS:
            dated = re.fullmatch(r"\d{4}-\d\d-\d\d", named)
            if dated and named > versions.LATEST_MODERN_VERSION:
                raise DoorsillError(_unknown_revision([named]))
            # The server made the handshake, and up to that date those revisions only added things.
            known = sorted(versions.HANDSHAKE_PROTOCOL_VERSIONS)
            version = max((each for each in known if dated and each < named), default=known[0])
            # English: this goes to the log.
            self._log.workaround(f'Spoke {version}, as it names the revision "{one_line(named)}".')
        self._adopt((version, result))
        await self.notify("notifications/initialized")

    def _adopt(self, agreed: tuple[str, JsonObject]) -> None:
        self.version, result = agreed
        self.capabilities = part(result, "capabilities", dict)
        self.instructions = part(result, "instructions", str)


def _newest_shared(offered: list[Any]) -> str:
    for version in reversed(versions.MODERN_PROTOCOL_VERSIONS):
        if version in offered:
            return version
    raise Refused(_unknown_revision(offered), types.UNSUPPORTED_PROTOCOL_VERSION)


def _unknown_revision(offered: list[Any]) -> str:
    named = one_line(", ".join(map(str, offered))) or "none"
    return tr(
        "The server speaks no revision of MCP that Doorsill knows (it names {named}). "
        "Update Doorsill or the server.",
        named=named,
    )
