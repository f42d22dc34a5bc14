"""Reading a server's JSON into JSON-RPC messages, and repairing what has only one meaning."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from mcp_types import INTERNAL_ERROR, PARSE_ERROR

from doorsill.core.formats.json_schema import MAX_NESTING
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import as_text, byte_size, scrub
from doorsill.servers import limits
from doorsill.servers.json_values import as_table, part
from doorsill.servers.log import ServerLog

_ID_AT_START = re.compile(rb'^\{\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?"id"\s*:\s*"?(\d{1,18})')
_ID_AT_END = re.compile(rb'"id"\s*:\s*"?(\d{1,18})"?\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}\s*$')
_MESSAGE_START = re.compile(r'\{\s*"(?:jsonrpc|result|id|method|error)"')
_LENIENT = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
_EDGE_BYTES = 200


def messages_in(data: bytes, log: ServerLog) -> Iterator[JsonObject]:
    """Yield valid messages. An unreadable answer becomes an error, so that its call ends."""
    problem = tr("The server's answer is not valid JSON-RPC.")
    try:
        for value in _values(data, log):
            # Revision 2025-03-26 allowed batches.
            for fields in value if isinstance(value, list) and value else [value]:
                yield _repaired(fields, log)
        return
    except RecursionError:
        problem = tr("The server's answer is nested more than {limit} deep.", limit=MAX_NESTING)
    except ValueError:
        pass
    yield from unreadable(data, data[-_EDGE_BYTES:], problem, log)


def unreadable(head: bytes, tail: bytes, problem: str, log: ServerLog) -> Iterator[JsonObject]:
    """Log an unreadable message, and yield an error for the request that it answers."""
    _stray(head, log)
    head = head[:_EDGE_BYTES]
    found = _ID_AT_START.search(head) or _ID_AT_END.search(tail)
    if found and re.search(rb'"(result|error)"', head) and b'"jsonrpc"' in head + tail:
        yield failure(int(found[1]), problem)


def too_large() -> str:
    return tr(
        "The server's answer is larger than {limit}. Ask for less at a time.",
        limit=byte_size(limits.MESSAGE_BYTES),
    )


def failure(request: int, cause: str) -> JsonObject:
    return {"jsonrpc": "2.0", "id": request, "error": {"code": PARSE_ERROR, "message": cause}}


def _values(data: bytes, log: ServerLog) -> Iterator[Any]:
    data = data.removeprefix(b"\xef\xbb\xbf")
    with suppress(ValueError):
        return iter([msgspec.json.decode(data)])
    return _values_among_text(data.decode(errors="replace"), log)


def _values_among_text(text: str, log: ServerLog) -> Iterator[Any]:
    position = 0
    while start := _MESSAGE_START.search(text, position):
        value, end = _LENIENT.raw_decode(text, start.start())
        if before := text[position : start.start()].strip():
            if "jsonrpc" not in value:  # The server may have logged a web service's reply.
                raise ValueError("not a message")
            _stray(before, log)
        elif position or end < len(text):
            log.workaround("Separated a message from what followed it on the same line.")
        else:
            log.workaround("Replaced bytes or numbers that JSON in UTF-8 does not allow.")
        position = end
        yield _LENIENT.decode(scrub(json.dumps(value, ensure_ascii=False)))
    if not position:
        raise ValueError("no message")  # English
    if after := text[position:].strip():
        _stray(after, log)


def _repaired(fields: Any, log: ServerLog) -> JsonObject:
    """Raises `ValueError` for a value that is not a message, such as a log line in JSON."""
    if not isinstance(fields, dict):
        raise ValueError("not an object")  # English
    labelled = "jsonrpc" in fields
    method, result, error = part(fields, "method", str), fields.get("result"), fields.get("error")
    number = fields.get("id")
    if isinstance(number, float) and number.is_integer():
        number = int(number)
    message: JsonObject = {"jsonrpc": "2.0"}
    if type(number) in (int, str):
        message["id"] = number
    answers = "result" in fields or bool(error)
    if error and (labelled or part(error, "message", str)):
        code = as_table(error).get("code")
        said = part(error, "message", str) or as_text(error, indent=0)
        known = {"code": code if type(code) is int else INTERNAL_ERROR, "message": said}
        message |= {"id": message.get("id"), "error": as_table(error) | known}
    elif "id" in message and (isinstance(result, dict) or (labelled and answers and not result)):
        message["result"] = result or {}
    elif not answers and method and (labelled or "/" in method):
        message["method"] = method
        if isinstance(fields.get("params"), dict):
            message["params"] = fields["params"]
    else:
        raise ValueError("neither a request nor an answer")  # English
    if odd := [key for key, value in message.items() if value != fields.get(key)]:
        log.workaround(f'Repaired the "{odd[0]}" of a message, which was missing or malformed.')
    return message


def _stray(text: str | bytes, log: ServerLog) -> None:
    log.workaround("Ignored text where only MCP messages belong. Logs go to stderr.")
    log.write("stdout", text)
