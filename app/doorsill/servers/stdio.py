"""Messages over a process's standard streams, whatever else it prints there."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import msgspec
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import PARSE_ERROR, jsonrpc_message_adapter

from doorsill.core.errors import DoorsillError
from doorsill.core.text import byte_size, scrub
from doorsill.servers import limits
from doorsill.servers.journal import Journal
from doorsill.servers.process import Overlong, Process
from doorsill.servers.transport import Delivery

_ID_AT_START = re.compile(rb'^\{\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?"id"\s*:\s*(\d+)')
_ID_AT_END = re.compile(rb'"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}\s*$')
_MESSAGE_START = re.compile(r'\{\s*"(?:jsonrpc|result|id|method|error)"')
_LINES_PER_TURN = 200


class Stdio(ObjectReceiveStream[SessionMessage], ObjectSendStream[SessionMessage]):
    kind = "stdio"

    def __init__(self, process: Process, journal: Journal) -> None:
        self._process = process
        self._journal = journal
        self._batch: Iterator[SessionMessage] = iter(())
        self._lines = 0
        self.on_doubt: Callable[[], None] = lambda: None

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Any, Any]]:
        yield self, self

    def why_closed(self) -> str:
        return self._process.obituary()

    def explain(self, error: Exception, delivery: Delivery) -> DoorsillError | None:
        return None

    async def send(self, item: SessionMessage) -> None:
        fields = item.message.model_dump(by_alias=True, exclude_unset=True)
        if not self._process.write(msgspec.json.encode(fields)):
            # The exit code is wanted for the report.
            await self._process.stop()
            raise anyio.BrokenResourceError

    async def receive(self) -> SessionMessage:
        while (message := next(self._batch, None)) is None:
            self._lines += 1
            if self._lines % _LINES_PER_TURN == 0:
                await asyncio.sleep(0)
            if (line := await self._process.read()) is None:
                raise anyio.EndOfStream
            self._batch = self._messages(line)
        return message

    async def aclose(self) -> None:
        """The process belongs to whoever started it."""

    def _messages(self, line: bytes | Overlong) -> Iterator[SessionMessage]:
        if isinstance(line, Overlong):
            problem = f"is larger than {byte_size(limits.MESSAGE_BYTES)}. Ask for less at a time"
            yield from self._unreadable(line.head, line.tail, problem)
            return
        try:
            value = self._decode(line)
            # Revision 2025-03-26 allowed batches.
            for fields in value if isinstance(value, list) and value else [value]:
                yield SessionMessage(jsonrpc_message_adapter.validate_python(fields))
        except (ValueError, RecursionError):
            yield from self._unreadable(line, line[-200:], "is not valid JSON-RPC")

    def _decode(self, line: bytes) -> Any:
        with suppress(ValueError):
            return msgspec.json.decode(line)
        text = line.decode(errors="replace")
        if not (start := _MESSAGE_START.search(text)):
            raise ValueError("no message")
        value = json.loads(text[start.start() :], parse_constant=lambda _: None, strict=False)
        if start.start():
            self._stray(text[: start.start()])
        else:
            self._journal.mend("Replaced bytes or numbers that JSON in UTF-8 does not allow.")
        return json.loads(scrub(json.dumps(value, ensure_ascii=False)))

    def _unreadable(self, head: bytes, tail: bytes, problem: str) -> Iterator[SessionMessage]:
        """Fail the request that the line answers, which would otherwise wait in vain."""
        self._stray(head)
        found = _ID_AT_START.search(head) or _ID_AT_END.search(tail)
        if found and re.search(rb'"(result|error)"', head[:200]) and b'"jsonrpc"' in head + tail:
            error = {"code": PARSE_ERROR, "message": f"The server's answer {problem}."}
            reply = {"jsonrpc": "2.0", "id": int(found[1]), "error": error}
            yield SessionMessage(jsonrpc_message_adapter.validate_python(reply))

    def _stray(self, text: str | bytes) -> None:
        self._journal.mend("Ignored text on stdout, where only MCP messages belong.")
        self._journal.write("stdout", text)
