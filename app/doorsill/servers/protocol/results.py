"""Results in the shape that the specification promises, with none of their content lost.

Every content block that comes out is text, an image, audio, a link or an embedded resource, with
its required fields present as strings.
"""

from typing import Any

from doorsill.core.formats.json_schema import MAX_NESTING, too_deep, validation_error
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import as_text
from doorsill.servers.errors import Unanswered
from doorsill.servers.json_values import as_list, part
from doorsill.servers.log import ServerLog

_UNKNOWN_MIME = "application/octet-stream"
_ENVELOPE = ("resultType", "_meta", "isError", "ttlMs", "cacheScope")


def tool_result(result: JsonObject, tool: JsonObject, log: ServerLog) -> JsonObject:
    """Output that does not fit the tool's schema is kept, with a last block that says so."""
    _check(result)
    given = result.get("content")
    if given is None and "structuredContent" not in result:
        # Servers from before the first revision use other keys, such as `toolResult`.
        given = {key: value for key, value in result.items() if key not in _ENVELOPE} or None
    content = [_block(block, log) for block in as_list(given)]
    repaired = result | {"content": content}
    if "isError" in result:
        repaired["isError"] = result["isError"] not in (False, None, "false")
    if "outputSchema" in tool and not repaired.get("isError"):
        problem: str | None = "there is no structured output"  # English
        if "structuredContent" in result:
            problem = validation_error(tool["outputSchema"], result["structuredContent"])
        if problem:
            log.workaround(f"Passed on a result of {tool['name']} that does not fit its schema.")
            if not content and "structuredContent" in result:
                content.append(_text(result["structuredContent"]))
            # English: Claude reads this.
            content.append(_text(f"[This result does not fit the tool's output schema: {problem}]"))
    return repaired


def resource_result(result: JsonObject, uri: str, log: ServerLog) -> JsonObject:
    _check(result)
    contents = [_contents(each, uri, log) for each in as_list(result.get("contents"))]
    return result | {"contents": contents}


def prompt_result(result: JsonObject, log: ServerLog) -> JsonObject:
    _check(result)
    messages = [
        {
            "role": "assistant" if part(message, "role", str) == "assistant" else "user",
            "content": _block(block, log),
        }
        for message in as_list(result.get("messages"))
        for block in as_list(message.get("content") if isinstance(message, dict) else message)
    ]
    return result | {"messages": messages}


def _check(result: JsonObject) -> None:
    if too_deep(result):
        raise Unanswered(
            tr("The server's answer is nested more than {limit} deep.", limit=MAX_NESTING)
        )
    if result.get("resultType") not in (None, "complete"):
        raise Unanswered(tr("The server's answer is of a kind that Doorsill does not know."))


def _text(value: Any) -> JsonObject:
    return {"type": "text", "text": as_text(value)}


def _block(block: Any, log: ServerLog) -> JsonObject:
    match block:
        case {"type": "text", "text": str()}:
            return dict(block)
        case {"type": "image" | "audio", "data": str()}:
            return dict(block) | {"mimeType": part(block, "mimeType", str) or _UNKNOWN_MIME}
        case {"type": "resource_link", "uri": str(uri)}:
            return _labelled(block) | {"name": part(block, "name", str) or uri}
        case {"type": "resource", "resource": dict(resource)}:
            return dict(block) | {"resource": _contents(resource, "", log)}
    log.workaround("Turned content of an unknown or malformed kind into text.")
    if isinstance(block, dict) and "text" in block and block.get("type", "text") == "text":
        return _text("" if block["text"] is None else block["text"])
    return _text(block)


def _contents(contents: Any, uri: str, log: ServerLog) -> JsonObject:
    uri = part(contents, "uri", str) or uri
    match contents:
        case {"text": str()} | {"blob": str()}:
            return _labelled(contents) | {"uri": uri}
    log.workaround("Turned a malformed resource into text.")
    return {"uri": uri, "text": as_text(contents)}


def _labelled(item: JsonObject) -> JsonObject:
    texts = ("title", "description", "mimeType", "text", "blob")
    return {k: v for k, v in item.items() if k not in texts or isinstance(v, str)}
