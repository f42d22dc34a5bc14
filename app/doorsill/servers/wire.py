"""Logs each JSON-RPC message on its way between the SDK's dispatcher and a transport."""

import time
from typing import Any

import msgspec
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCRequest

from doorsill.core.logs import Source
from doorsill.servers.journal import Journal
from doorsill.servers.transport import DELIVERY

_TIMED_REQUESTS = 1000


class Wire(ObjectReceiveStream[SessionMessage], ObjectSendStream[SessionMessage]):
    def __init__(self, reading: Any, writing: Any, journal: Journal) -> None:
        self._reading = reading
        self._writing = writing
        self._journal = journal
        self._asked: dict[tuple[Source, object], float] = {}

    async def send(self, item: SessionMessage) -> None:
        self._log("sent", item)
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
        while isinstance(item := await self._reading.receive(), Exception):
            self._journal.mend(f"Ignored a message that could not be read: {item}"[:300])
        message: SessionMessage = item
        self._log("received", message)
        return message

    async def aclose(self) -> None:
        """The transport closes its own streams."""

    def _log(self, source: Source, item: SessionMessage) -> None:
        fields = {name: value for name, value in item.message if value is not None}
        seconds = None
        if "method" not in fields:
            asker: Source = "sent" if source == "received" else "received"
            if (asked := self._asked.pop((asker, fields.get("id")), None)) is not None:
                seconds = time.monotonic() - asked
        elif "id" in fields:
            self._asked[source, fields["id"]] = time.monotonic()
            if len(self._asked) > _TIMED_REQUESTS:
                del self._asked[next(iter(self._asked))]
        self._journal.write(source, msgspec.json.encode(fields, enc_hook=dict), "debug", seconds)
