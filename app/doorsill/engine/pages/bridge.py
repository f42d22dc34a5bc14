"""The host's side of the MCP Apps protocol, for one page."""

# English file: these texts go to the page, not to the user.

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from doorsill import __version__
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.json_schema import too_deep
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import one_line

log = logging.getLogger(__name__)

PROTOCOL = "2026-01-26"
MAX_OPEN_REQUESTS = 64
TEARDOWN_SECONDS = 1.0
UNKNOWN_METHOD, BAD_PARAMETERS, REFUSED = -32601, -32602, -32000
_NEVER_WAIT = (
    "ui/initialize",
    "ui/notifications/initialized",
    "ui/notifications/size-changed",
    "notifications/cancelled",
    "notifications/message",
    "doorsill/view-state",
)

PageMethod = Callable[[JsonObject], Awaitable[JsonObject]]


class _Incoming(msgspec.Struct):
    id: int | str | None = None
    method: str = ""
    params: JsonObject | None = None


class Bridge:
    """Answers a page's requests with `methods`, and tells it of its call once it is ready.

    A method refuses with `DoorsillError`, and with `ConfigError` if the parameters are wrong.
    """

    def __init__(
        self,
        write: Callable[[str], None],
        methods: Mapping[str, PageMethod],
        capabilities: JsonObject,
    ) -> None:
        self._write = write
        self._methods = {
            "ui/initialize": self._initialize,
            "ui/notifications/initialized": self._note_ready,
            "notifications/cancelled": self._cancel,
            "ping": self._ping,
            **methods,
        }
        self._capabilities = capabilities
        self._context: JsonObject = {}
        self._context_told: JsonObject = {}
        self._about_call: dict[str, JsonObject] = {}
        self._serving: dict[asyncio.Task[None], int | str | None] = {}
        self._awaited: dict[int | str | None, asyncio.Event] = {}
        self.ready = asyncio.Event()
        self.display_modes: list[str] | None = None  # those that the page says it can take

    def receive(self, text: str) -> None:
        """A page may post other things to its parent, and those are ignored."""
        try:
            message = msgspec.json.decode(text, type=_Incoming)
        except (msgspec.DecodeError, RecursionError):
            return
        if not message.method:
            if answered := self._awaited.pop(message.id, None):
                answered.set()
        elif len(self._serving) >= MAX_OPEN_REQUESTS and message.method not in _NEVER_WAIT:
            why = f"This page has {MAX_OPEN_REQUESTS} requests open already."
            self._reply(message, error={"code": REFUSED, "message": why})
        else:
            task = asyncio.ensure_future(self._serve(message))
            self._serving[task] = message.id
            task.add_done_callback(self._serving.pop)

    def set_context(self, context: JsonObject) -> None:
        self._context |= context
        changed = {
            k: value for k, value in self._context.items() if self._context_told.get(k) != value
        }
        if changed and self.ready.is_set():
            self._context_told |= changed
            self.notify("ui/notifications/host-context-changed", changed)

    def tell_of_call(self, stage: str, params: JsonObject) -> None:
        """`stage` ends a notification's name. A page that loads again is told again."""
        self._about_call[stage] = params
        self.notify(f"ui/notifications/tool-{stage}", params)

    def notify(self, method: str, params: JsonObject) -> None:
        if self.ready.is_set():
            self._send(method=method, params=params)

    async def tear_down(self) -> None:
        """Give the page a moment to save its work."""
        await self._request("ui/resource-teardown", TEARDOWN_SECONDS)

    async def catch_up(self, seconds: float) -> None:
        """Wait until the page has taken in all that it was told."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.ready.wait(), seconds)
        await self._request("ping", seconds)

    async def _request(self, method: str, seconds: float) -> None:
        if self.ready.is_set():
            answered = self._awaited[method] = asyncio.Event()
            self._send(id=method, method=method, params={})
            with suppress(TimeoutError):
                await asyncio.wait_for(answered.wait(), seconds)

    async def close(self) -> None:
        """Withdraw the page's questions, and stop its calls."""
        self._methods = {}
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)

    async def _serve(self, message: _Incoming) -> None:
        if not (method := self._methods.get(message.method)):
            why = f"Doorsill has no method {one_line(message.method)}."
            self._reply(message, error={"code": UNKNOWN_METHOD, "message": why})
            return
        try:
            if too_deep(message.params or {}):
                raise ConfigError("The parameters are nested too deeply.")
            self._reply(message, result=await method(message.params or {}))
        except (ConfigError, msgspec.ValidationError) as error:
            self._reply(message, error={"code": BAD_PARAMETERS, "message": str(error)})
        except DoorsillError as error:
            self._reply(message, error={"code": REFUSED, "message": str(error)})
        except Exception:
            log.exception("A page's %s failed", message.method)
            self._reply(message, error={"code": REFUSED, "message": "Doorsill could not do that."})

    def _reply(self, message: _Incoming, **outcome: JsonObject) -> None:
        if message.id is not None:
            self._send(id=message.id, **outcome)

    def _send(self, **fields: Any) -> None:
        self._write(msgspec.json.encode({"jsonrpc": "2.0", **fields}).decode())

    async def _initialize(self, params: JsonObject) -> JsonObject:
        self.ready.clear()
        for task in self._serving:  # After a reload, the new document uses the same ids again.
            if task is not asyncio.current_task() and self._serving[task] is not None:
                task.cancel()
        match params:
            case {"appCapabilities": {"availableDisplayModes": list(modes)}}:
                self.display_modes = modes
        self._context_told = dict(self._context)
        return {
            "protocolVersion": PROTOCOL,
            "hostInfo": {"name": "doorsill", "title": "Doorsill", "version": __version__},
            "hostCapabilities": self._capabilities,
            "hostContext": self._context,
        }

    async def _note_ready(self, _: JsonObject) -> JsonObject:
        if not self.ready.is_set():
            self.ready.set()
            self.set_context({})
            for stage, params in self._about_call.items():
                self.notify(f"ui/notifications/tool-{stage}", params)
        return {}

    async def _cancel(self, params: JsonObject) -> JsonObject:
        for task, number in self._serving.items():
            if number is not None and number == params.get("requestId"):
                task.cancel()
        return {}

    async def _ping(self, _: JsonObject) -> JsonObject:
        return {}
