"""A server's sampling request, mapped onto what today's models accept, and the way back."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec.json import encode

from doorsill.claude.images import fit_image
from doorsill.claude.models import Traits
from doorsill.claude.replies import replayable
from doorsill.claude.results import answer, encoded_block, text_block
from doorsill.claude.stream import Reply
from doorsill.claude.tool_schemas import OfferedTool, offer
from doorsill.core.errors import DoorsillError
from doorsill.core.formats.content import content_of, contents_of
from doorsill.core.formats.json_schema import UnusableSchema
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.server_requests import SamplingMessage
from doorsill.core.messages.servers import Tool
from doorsill.core.text import as_text, byte_size

MAX_TOKENS = 16_000
MAX_TOOL_ROUNDS = 25
_STOP_REASONS = {
    "end_turn": "endTurn",
    "stop_sequence": "stopSequence",
    "max_tokens": "maxTokens",
    "tool_use": "toolUse",
}


def choose_model(preferences: JsonObject | None, available: Sequence[str], default: str) -> str:
    """The first hint that names a model; else the lightest one if only cost or speed matter."""
    wanted = preferences or {}
    hints = [str(hint.get("name") or "").lower() for hint in wanted.get("hints") or ()]
    # A hint such as "claude-3-sonnet" still says which line it wants.
    hints += [line for hint in hints for line in re.findall("haiku|sonnet|opus|fable", hint)]
    economy = max(wanted.get("costPriority") or 0, wanted.get("speedPriority") or 0)
    if economy > max(wanted.get("intelligencePriority") or 0, 0.5):
        hints.append("haiku")
    candidates = (default, *available) if default in available else (default,)
    return next(
        (model for hint in hints for model in candidates if hint and hint in model), default
    )


class Sampling:
    """One request, with nothing of any chat. Raises `DoorsillError` if the API cannot take it."""

    def __init__(self, server: str, params: JsonObject, traits: Traits) -> None:
        self._params = params
        self._traits = traits
        self.max_tokens = max(1, min(params["maxTokens"], traits.max_tokens, MAX_TOKENS))
        self._items: list[tuple[Any, JsonObject]] = [
            (message["role"], block)
            for message in params["messages"]
            for block in _listed(message["content"])
        ]
        self._items.insert(0, ("system", text_block(params.get("systemPrompt") or "")))
        rounds = sum(
            any(block["type"] == "tool_use" for block in _listed(message["content"]))
            for message in params["messages"]
        )
        if rounds > MAX_TOOL_ROUNDS:
            raise DoorsillError(
                tr(
                    "A server's request to Claude is limited to {limit} rounds of tool calls.",
                    limit=MAX_TOOL_ROUNDS,
                )
            )
        try:
            offers = (offer(Tool(server, tool["name"], tool)) for tool in params.get("tools") or ())
            self.tools: dict[str, OfferedTool] = {item.tool.name: item for item in offers}
        except UnusableSchema as error:
            raise DoorsillError(
                tr("A tool in the server's request to Claude is unusable: {error}.", error=error)
            ) from None

    def passages(self) -> tuple[SamplingMessage, ...]:
        return tuple(passage_of(role, block) for role, block in self._items)

    def body(self, texts: Sequence[str]) -> bytes:
        """`texts` are the passages as the user left them."""
        messages: list[JsonObject] = []

        def say(role: str, block: JsonObject) -> None:
            if not messages or messages[-1]["role"] != role:
                messages.append({"role": role, "content": []})
            messages[-1]["content"].append(block)

        for (role, block), text in list(zip(self._items, texts, strict=True))[1:]:
            if block["type"] != "text":
                say(role, self._block(block))
            elif text.strip():
                say(role, text_block(text))
        if not messages:
            raise DoorsillError(tr("The server's request to Claude holds no message."))
        # Today's models refuse a prefill, a forced tool call and a temperature.
        if messages[-1]["role"] == "assistant":
            # English: Claude reads this.
            say("user", text_block("Continue your last message from exactly where it stops."))
        mode = (self._params.get("toolChoice") or {}).get("mode")
        if self.tools and mode == "required":
            say("user", text_block("Answer by calling at least one of the tools."))  # English
        body: JsonObject = {"model": self._traits.id, "max_tokens": self.max_tokens, "stream": True}
        if texts[0].strip():
            body["system"] = texts[0]
        if "low" in self._traits.efforts:
            body["output_config"] = {"effort": "low"}  # Thinking comes out of the server's cap.
        if stops := [stop for stop in self._params.get("stopSequences") or () if stop.strip()]:
            body["stop_sequences"] = stops
        if self.tools:
            body["tools"] = [item.definition for item in self.tools.values()]
            body["tool_choice"] = {"type": "none" if mode == "none" else "auto"}
        return encode(body | {"messages": messages})

    def answer_blocks(self, reply: Reply) -> list[JsonObject]:
        """The reply in MCP's spelling: its words, then its calls under the server's own names."""
        blocks = [] if reply.stop_reason == "refusal" else replayable(reply.blocks())
        answer_blocks = [text_block("".join(b["text"] for b in blocks if b["type"] == "text"))]
        by_alias = {item.definition["name"]: item for item in self.tools.values()}
        for block in blocks if reply.stop_reason == "tool_use" else ():
            if block["type"] == "tool_use" and (item := by_alias.get(block["name"])):
                use = {"id": block["id"], "name": item.tool.name}
                answer_blocks.append(
                    {"type": "tool_use", **use, "input": item.restore(block["input"])}
                )
        return answer_blocks

    def result(self, reply: Reply, blocks: list[JsonObject], texts: Sequence[str]) -> JsonObject:
        words, uses = text_block(texts[0]), blocks[1:]
        return {
            "role": "assistant",
            "model": self._traits.id,
            "stopReason": _STOP_REASONS.get(reply.stop_reason, reply.stop_reason),
            "content": [words, *uses][not texts[0].strip() :] if uses else words,
        }

    def _block(self, block: JsonObject) -> JsonObject:
        if block["type"] == "image":
            return encoded_block("image", *fit_image(content_of(block).data))
        if block["type"] == "tool_use":
            known = self.tools.get(block["name"])
            name = known.definition["name"] if known else _legal(block["name"])
            return {
                "type": "tool_use",
                "id": _legal(block["id"]),
                "name": name,
                "input": block["input"],
            }
        if block["type"] == "tool_result":
            contents = ((0, item) for item in contents_of(block))
            body = answer(contents, failed=bool(block.get("isError")))
            return {"type": "tool_result", "tool_use_id": _legal(block["toolUseId"]), **body}
        raise DoorsillError(tr("Claude cannot take {kind} content.", kind=block["type"]))


def passage_of(role: Any, block: JsonObject) -> SamplingMessage:
    if block["type"] == "text":
        return SamplingMessage(role, block["text"])
    if block["type"] == "tool_use":
        # English: Claude reads this.
        return SamplingMessage(role, f"Call {block['name']} with {as_text(block['input'])}", False)
    contents = contents_of(block) if block["type"] == "tool_result" else [content_of(block)]
    lines = (
        f"({item.mime}, {byte_size(len(item.data))})"
        if item.kind in ("image", "file")
        else item.data.decode()
        for item in contents
    )
    label = "Result of a call:\n" if block["type"] == "tool_result" else ""  # English
    return SamplingMessage(role, label + "\n".join(lines), False)


def _listed(content: Any) -> list[JsonObject]:
    return content if isinstance(content, list) else [content]


def _legal(identifier: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", lambda found: f"_{ord(found[0]):x}", identifier)[:128] or "_"
