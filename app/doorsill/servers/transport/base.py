"""What a connection needs from a transport, and the logging and pacing of its messages."""

# English file: its text goes to the server's log.

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import msgspec
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCNotification, JSONRPCRequest

from doorsill.core.errors import DoorsillError
from doorsill.core.messages.logs import LogSource
from doorsill.core.text import one_line
from doorsill.servers import limits
from doorsill.servers.log import ServerLog


@dataclass
class Delivery:
    """What the transport found out about one request, which the SDK does not pass on."""

    probe: bool = False  # a ping, for which an HTTP 404 can only mean that the session expired
    sent: bool = False
    status: int = 0  # of the HTTP reply
    in_session: bool = False
    too_large: bool = False
    error_body: bytes = b""  # only its start, and only if the SDK read it


# The SDK carries the sender's context into its HTTP tasks.
DELIVERY: ContextVar[Delivery | None] = ContextVar("delivery", default=None)


class Transport(ABC):
    kind: str  # "stdio", "http" or "sse"
    extensions: tuple[str, ...] = ()  # those of MCP that its way of signing in declares
    request_ping: Callable[[], None] = staticmethod(lambda: None)  # for when the server seems gone

    @abstractmethod
    def open(self) -> AbstractAsyncContextManager[tuple[Any, Any]]:
        """Yield the pair of streams that the SDK reads and writes."""

    @abstractmethod
    def why_closed(self) -> str: ...

    def explain(self, error: Exception, delivery: Delivery) -> DoorsillError | None:
        """Return our error for a failure that the transport caused, and None for any other."""
        return None


_TIMED_REQUESTS = 1000
# Dropping one of these notifications would leave a list stale or a question open.
_NEVER_DROPPED = ("/list_changed", "/cancelled", "/acknowledged", "/complete")


class Wire(ObjectReceiveStream[SessionMessage], ObjectSendStream[SessionMessage]):
    """Wraps a transport's streams, to log each message and to limit a flood."""

    def __init__(self, reading: Any, writing: Any, log: ServerLog) -> None:
        self._reading = reading
        self._writing = writing
        self._log = log
        self._asked: dict[tuple[LogSource, str], float] = {}
        self._second = self._unasked = 0
        self.heard_at = time.time()

    async def send(self, item: SessionMessage) -> None:
        self._record("sent", item)
        delivery = DELIVERY.get() if isinstance(item.message, JSONRPCRequest) else None
        # A cancellation is sent in the context of its request, but is no part of that delivery.
        token = DELIVERY.set(delivery)
        try:
            await self._writing.send(item)
        finally:
            DELIVERY.reset(token)
        if delivery:
            delivery.sent = True

    async def receive(self) -> SessionMessage:
        while True:
            item: SessionMessage | Exception = await self._reading.receive()
            self.heard_at = time.time()
            if isinstance(item, Exception):
                self._log.workaround(f"Ignored a message that could not be read: {item}"[:300])
            elif await self._admit(item.message):
                self._record("received", item)
                return item

    async def aclose(self) -> None:
        """The transport closes its own streams."""

    async def _admit(self, message: object) -> bool:
        """In a flood, notifications are dropped and requests wait. Answers always pass."""
        if not isinstance(message, JSONRPCNotification | JSONRPCRequest):
            return True
        now = time.monotonic()
        if int(now) != self._second:
            self._second, self._unasked = int(now), 0
        self._unasked += 1
        if self._unasked <= (limit := limits.NOTIFICATIONS_PER_SECOND):
            return True
        self._log.workaround(f"Dropped or delayed what it sent beyond {limit:,} messages a second.")
        if isinstance(message, JSONRPCNotification):
            return message.method.endswith(_NEVER_DROPPED)
        await asyncio.sleep(1 - now % 1)
        return True

    def _record(self, source: LogSource, item: SessionMessage) -> None:
        fields = {name: value for name, value in item.message if value is not None}
        seconds = None
        if "method" not in fields:
            asker: LogSource = "sent" if source == "received" else "received"
            if (asked := self._asked.pop((asker, str(fields.get("id"))), None)) is not None:
                seconds = time.monotonic() - asked
            elif source == "received":
                # An error with no id may be all that tells why a call gets no answer.
                note = "Ignored an answer whose id is missing or fits no request."
                if error := fields.get("error"):
                    note += f" It said: {one_line(error.message, 300)}"
                self._log.workaround(note)
        elif "id" in fields:
            self._asked[source, str(fields["id"])] = time.monotonic()
            if len(self._asked) > _TIMED_REQUESTS:
                del self._asked[next(iter(self._asked))]
        try:
            text = msgspec.json.encode(fields, enc_hook=dict)
        except RecursionError:
            text = b"(a message that is nested too deeply to show)"
        self._log.write(source, text, "debug", seconds)
