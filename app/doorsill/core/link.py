"""One end of the link: requests, replies and events as JSON lines, over any byte pipe."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable
from typing import Any, Literal

import msgspec

from doorsill.core.errors import DoorsillError
from doorsill.core.language import marked, tr, translated
from doorsill.core.messages.base import Event, R, Request, reply_type

log = logging.getLogger(__name__)

UNEXPECTED = marked(
    "Something went wrong inside Doorsill. Try again; the details are in doorsill.log."
)
FrameKind = Literal["request", "reply", "failure", "cancel", "event"]


class LinkClosed(DoorsillError):
    """The other process went away before it answered."""

    def __init__(self) -> None:
        super().__init__(tr("Doorsill's engine stopped before it finished that. Try again."))


class Frame(msgspec.Struct, array_like=True):
    kind: FrameKind
    id: int
    name: str
    body: msgspec.Raw


class _Reply(asyncio.Future[Any]):
    """A pending reply. Cancelling it notifies the other end before any later request is sent."""

    def __init__(self, kind: Any, withdraw: Callable[[], None]) -> None:
        super().__init__()
        self.kind = kind
        self._withdraw = withdraw

    def cancel(self, msg: object = None) -> bool:
        if cancelled := super().cancel(msg):
            self._withdraw()
        return cancelled


class Link:
    """One process's end of the link. Its owner feeds it bytes, and closes it at end of file."""

    attended = True

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._handlers: dict[str, tuple[type[Any], Callable[[Any], Any]]] = {}
        self._ids = itertools.count(1)
        self._awaited: dict[int, _Reply] = {}
        self._serving: dict[int, asyncio.Task[None]] = {}
        self._unfinished = bytearray()
        self._closed = False

    def handle(self, kind: type[Any], handler: Callable[[Any], Any]) -> None:
        """Route a request kind to a coroutine function, or an event kind to a plain one."""
        self._handlers[kind.__name__] = (kind, handler)

    def emit(self, event: Event) -> None:
        self._send("event", 0, type(event).__name__, event)

    async def request(self, request: Request[R], /) -> R:
        """Raises the other end's `DoorsillError`. Cancelling this cancels its handler."""
        return await self.begin(request)

    def begin(self, request: Request[R], /) -> asyncio.Future[R]:
        """Like `request`, but the message is written before this returns."""
        number = next(self._ids)
        reply = _Reply(reply_type(type(request)), lambda: self._send("cancel", number))
        self._awaited[number] = reply
        reply.add_done_callback(lambda _: self._awaited.pop(number))
        if self._closed:
            reply.set_exception(LinkClosed())
        try:
            self._send("request", number, type(request).__name__, request)
        except UnicodeEncodeError:
            cause = tr("That has a name which is not valid UTF-8. Rename it, and try again.")
            reply.set_exception(DoorsillError(cause))
        return reply

    def feed(self, data: bytes) -> None:
        """Take bytes from the pipe. A line that cannot be handled is logged and skipped."""
        self._unfinished += data
        if b"\n" not in data:
            return
        *lines, self._unfinished = self._unfinished.split(b"\n")
        for line in lines:
            try:
                self._receive(msgspec.json.decode(bytes(line), type=Frame))
            except Exception:
                log.exception("A message on the link could not be handled")

    def close(self) -> list[asyncio.Task[None]]:
        """Fail the pending requests, cancel the running handlers and return their tasks."""
        self._closed = True
        for reply in self._awaited.values():
            if not reply.done():
                reply.set_exception(LinkClosed())
        for task in self._serving.values():
            task.cancel()
        return list(self._serving.values())

    def _send(self, kind: FrameKind, number: int, name: str = "", body: object = None) -> None:
        if not self._closed:
            self._write(msgspec.json.encode((kind, number, name, body)) + b"\n")

    def _receive(self, frame: Frame) -> None:
        if frame.kind == "event":
            if frame.name in self._handlers:
                self._dispatch(frame)
        elif frame.kind == "request":
            self._serving[frame.id] = task = asyncio.ensure_future(self._serve(frame))
            task.add_done_callback(lambda _: self._serving.pop(frame.id, None))
        elif frame.kind == "cancel":
            if frame.id in self._serving:
                self._serving[frame.id].cancel()
        elif (reply := self._awaited.get(frame.id)) and not reply.done():
            try:
                if frame.kind == "failure":
                    raise DoorsillError(translated(msgspec.json.decode(frame.body)))
                reply.set_result(msgspec.json.decode(frame.body, type=reply.kind))
            except Exception as error:
                reply.set_exception(error)

    def _dispatch(self, frame: Frame) -> Any:
        kind, handler = self._handlers[frame.name]
        return handler(msgspec.json.decode(frame.body, type=kind))

    async def _serve(self, frame: Frame) -> None:
        try:
            answer: Awaitable[object] = self._dispatch(frame)
            self._send("reply", frame.id, body=await answer)
        except DoorsillError as error:
            self._send("failure", frame.id, body=str(error).encode(errors="replace").decode())
        except Exception:
            log.exception("%s failed", frame.name)
            self._send("failure", frame.id, body=UNEXPECTED)
