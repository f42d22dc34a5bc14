"""Assembling a reply from raw stream events, in time linear in its size."""

import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Literal

import msgspec

from doorsill.claude.failures import ApiFailure, cut_off, from_stream_error
from doorsill.core.formats.json_schema import too_deep
from doorsill.core.messages.base import JsonObject

log = logging.getLogger(__name__)

LiveKind = Literal["text", "thinking", "call"]
# English has about four bytes a token on older models, and those from 4.7 on count 30% more.
BYTES_PER_TOKEN = 3

# The field that each type of delta carries. Except for JSON, it extends that field of the block.
_GROWING = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class Reply:
    """One response. Until `complete`, `blocks()` gives what has arrived so far."""

    def __init__(
        self,
        grew: Callable[[int, LiveKind, str], None] = lambda *_: None,
        input_grew: Callable[[int, str, str], None] = lambda *_: None,
    ) -> None:
        """`input_grew` gets a call's part, its tool's name and a fragment of its JSON."""
        self._grew, self._input_grew = grew, input_grew
        self._blocks: dict[int, JsonObject] = {}
        self._fragments: dict[tuple[int, str], list[str]] = {}
        self._closed: set[int] = set()
        self._part = -1
        self._last_kind: LiveKind | None = None
        self._generated_bytes = 0
        self._output_counted = False
        self.complete = False
        self.stop_reason = ""
        self.stop_details: JsonObject = {}
        self.usage: JsonObject = {}
        self.container: JsonObject | None = None
        self.unreadable: set[str] = set()  # ids of calls whose input is not a JSON object

    def take(self, event: JsonObject) -> None:
        """Raises `ApiFailure` for an error event or one that makes no sense."""
        try:
            self._take(event)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            # The error's message may quote the reply, so only its type is logged.
            log.info("A stream event could not be read: %s", type(error).__name__)
            raise cut_off() from None

    def blocks(self) -> list[JsonObject]:
        for (index, field), fragments in self._fragments.items():
            block, text = self._blocks[index], "".join(fragments)
            if field != "partial_json":
                block[field] = f"{block.get(field) or ''}{text}"
            elif text.strip():
                block["input"] = self._parse_input(block, text)
        self._fragments.clear()
        return list(self._blocks.values())

    def billed(self) -> JsonObject:
        """The usage. The API counts output only at a reply's end, so a cut one's is estimated."""
        if self._output_counted or not self.usage:
            return self.usage
        reported = self.usage.get("output_tokens")
        output = -(-self._generated_bytes // BYTES_PER_TOKEN)
        searches = sum(
            block["type"] == "web_search_tool_result" and isinstance(block.get("content"), list)
            for block in self._blocks.values()
        )
        return self.usage | {
            "output_tokens": max(output, reported if isinstance(reported, int) else 0),
            "server_tool_use": {"web_search_requests": searches},
        }

    def _take(self, event: JsonObject) -> None:
        match event["type"]:
            case "content_block_delta":
                self._grow(event["index"], event["delta"])
            case "content_block_start":
                self._start(event["index"], event["content_block"])
            case "content_block_stop":
                self._closed.add(event.get("index", -1))
            case "message_start":
                self._note(event["message"], event["message"].get("usage"))
            case "message_delta":
                self._note(event["delta"], event.get("usage"))
                self._output_counted |= bool((event.get("usage") or {}).get("output_tokens"))
            case "message_stop":
                self.complete = bool(self.stop_reason)
                # Some gateways end a reply with `end_turn` even when it calls a tool.
                if self.stop_reason == "end_turn" and self._has_only_whole_calls():
                    self.stop_reason = "tool_use"
            case "error":
                raise from_stream_error(event.get("error"), in_reply=bool(self._blocks))

    def _has_only_whole_calls(self) -> bool:
        self.blocks()  # This parses their input.
        calls = {index for index, block in self._blocks.items() if block["type"] == "tool_use"}
        return bool(calls) and calls <= self._closed and not self.unreadable

    def _start(self, index: int, block: JsonObject) -> None:
        if index in self._blocks:
            raise ValueError(index)
        if block["type"].endswith("tool_use"):
            msgspec.convert((block["id"], block["name"]), tuple[str, str])
            block["input"] = dict(block.get("input") or {})
            self._last_kind = None
            self._show("call", block["name"])
        elif block["type"] in ("text", "thinking"):
            kind = block["type"]
            block[kind] = msgspec.convert(block.get(kind) or "", str)
            self._show(kind, block[kind])
        if not all(isinstance(item, dict) for item in block.get("citations") or ()):
            raise TypeError("citations")
        self._blocks[index] = block

    def _grow(self, index: int, delta: JsonObject) -> None:
        block = self._blocks[index]
        if field := _GROWING.get(delta["type"]):
            text = delta[field]
            if not isinstance(text, str):
                raise TypeError(field)
            self._fragments.setdefault((index, field), []).append(text)
            if field != "signature":
                self._generated_bytes += len(text.encode(errors="replace"))
            if field == "text" or field == "thinking":
                self._show("text" if field == "text" else "thinking", text)
            elif block["type"] == "tool_use":
                self._input_grew(self._part, block["name"], text)
        elif delta["type"] == "citations_delta":
            block["citations"] = [*(block.get("citations") or ()), dict(delta["citation"])]
        elif delta["type"] == "compaction_delta":
            block.update({key: value for key, value in delta.items() if key != "type"})

    def _note(self, fields: JsonObject, usage: JsonObject | None) -> None:
        self.stop_reason = str(fields.get("stop_reason") or self.stop_reason)
        self.stop_details = dict(fields.get("stop_details") or self.stop_details)
        if fields.get("container"):
            self.container = dict(fields["container"])
        self.usage.update({key: value for key, value in (usage or {}).items() if value is not None})

    def _show(self, kind: LiveKind, text: str) -> None:
        if text:
            # A cited answer is many small text blocks, which read as one.
            self._part += kind != self._last_kind
            self._last_kind = kind
            self._grew(self._part, kind, text)

    def _parse_input(self, block: JsonObject, text: str) -> JsonObject:
        try:
            value = msgspec.json.decode(text, type=JsonObject)
            if not too_deep(value):
                return value
        except (msgspec.DecodeError, RecursionError):
            pass
        self.unreadable.add(str(block.get("id")))
        return {}


async def receive(events: AsyncGenerator[JsonObject], reply: Reply) -> None:
    """Fill `reply`, or raise `ApiFailure`. The SDK does not report a stream that ends early."""
    try:
        async with aclosing(events):
            async for event in events:
                reply.take(event)
    except ApiFailure:
        if not reply.complete:
            raise
    if not reply.complete:
        raise cut_off()
