"""What tools, resources and files hold, in one neutral form."""

import binascii
import json
import re
from contextlib import suppress
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

import msgspec

from doorsill.core.language import marked
from doorsill.core.messages.base import JsonObject

PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
STRUCTURED = marked("Structured result")
_LONG_REPEAT = 200  # bytes; a shorter text is left in structured output even if it is repeated
_REPEATED = b"[given in another part of this result]"


class Content(NamedTuple):
    """A `Piece` before it is stored. Text is UTF-8."""

    kind: Literal["text", "json", "image", "link", "file"]
    data: bytes
    mime: str = ""
    title: str = ""
    uri: str = ""
    for_claude: bool = True  # False: only the user sees it
    block: JsonObject | None = None  # a result's picture or PDF as Claude gets it
    converted: tuple["Content", ...] = ()  # These three are as in `Piece`.
    tokens: int = 0
    problem: str = ""
    text: str = ""  # the words in a PDF that Claude gets as a PDF
    outline: str = ""


def text_content(text: str, title: str = "", uri: str = "") -> Content:
    data = text.encode(errors="replace")
    return Content("json" if _is_json(data) else "text", data, "", title, uri)


def json_content(value: Any, title: str = "") -> Content:
    return Content("json", msgspec.json.encode(value), title=title)


def binary_content(data: bytes, mime: str, title: str = "", uri: str = "") -> Content:
    return Content("image" if mime in PICTURE_TYPES else "file", data, mime, title, uri)


def contents_of(result: JsonObject) -> list[Content]:
    """Everything in an MCP tool result, with nothing large in it twice."""
    blocks, structured = result.get("content") or [], result.get("structuredContent")
    contents = [content_of(block)._replace(for_claude=_is_for_claude(block)) for block in blocks]
    if structured is not None and not _repeats(structured, blocks, contents):
        hidden = [item.data for item in contents if not item.for_claude and _is_text(item)]
        long = [item.data for item in contents if len(item.data) > _LONG_REPEAT and _is_text(item)]
        extra = json_content(structured, STRUCTURED)
        for text in filter(None, (*hidden, *long)):
            quoted = msgspec.json.encode(text.decode())
            extra = extra._replace(data=extra.data.replace(quoted, b'"%s"' % _REPEATED))
        contents.append(extra)
    for encoded in filter(None, map(_base64_in, blocks)):
        contents = [
            item._replace(data=item.data.replace(encoded, _REPEATED))
            if item.kind == "json"
            else item
            for item in contents
        ]
    return contents


def is_plain_result(result: JsonObject) -> bool:
    """Whether a result has no base64, which masking cannot read, and no part for users alone."""
    return all(_is_for_claude(b) and not _base64_in(b) for b in result.get("content") or ())


def content_of(block: JsonObject) -> Content:
    """One MCP content block. A kind that we do not know is kept as JSON."""
    match block:
        case {"type": "text", "text": str(text)}:
            return text_content(text)
        case {"type": "image" | "audio", "data": str(data), "mimeType": str(mime)}:
            return _decoded(data, mime)
        case {"type": "resource", "resource": dict(resource)}:
            return resource_content(resource)
        case {"type": "resource_link", "uri": str(uri)}:
            about = str(block.get("description") or "").encode(errors="replace")
            title = str(block.get("title") or block.get("name") or uri)
            return Content("link", about, str(block.get("mimeType") or ""), title, uri)
    return json_content(block)


def resource_content(resource: JsonObject) -> Content:
    uri = str(resource.get("uri") or "")
    title = unquote(uri).rstrip("/").rpartition("/")[2]
    match resource:
        case {"text": str(text)}:
            return text_content(text, title, uri)
        case {"blob": str(blob)}:
            return _decoded(blob, str(resource.get("mimeType") or ""), title, uri)
    return json_content(resource, title)


def _decoded(encoded: str, mime: str, title: str = "", uri: str = "") -> Content:
    try:
        data = binascii.a2b_base64(encoded + "==")
    except ValueError:
        # English: Claude reads it in place of the data.
        return text_content(f"[The server sent {mime or 'data'} that is not valid base64.]")
    if uri and re.match(r"text/|application/([\w.-]+\+)?(json|xml|yaml|toml)\b", mime.lower()):
        with suppress(UnicodeDecodeError):
            return text_content(data.decode(json.detect_encoding(data)), title, uri)
    return binary_content(data, mime.lower(), title, uri)


def _is_json(data: bytes) -> bool:
    if not data[:64].lstrip().startswith((b"{", b"[")):
        return False
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _is_text(item: Content) -> bool:
    return item.kind in ("text", "json")


def _is_for_claude(block: JsonObject) -> bool:
    match block:
        case {"annotations": {"audience": list(audience)}}:
            return "assistant" in audience or "user" not in audience
    return True


def _base64_in(block: JsonObject) -> bytes:
    match block:
        case {"type": "image" | "audio", "data": str(data)} | {"resource": {"blob": str(data)}}:
            return data.encode(errors="replace") if len(data) > len(_REPEATED) else b""
    return b""


def _repeats(structured: Any, blocks: list[JsonObject], contents: list[Content]) -> bool:
    """Whether structured output only repeats the blocks or one text, bare or under one key."""
    forms = [structured]
    if isinstance(structured, dict) and len(structured) == 1:
        forms += structured.values()
    for item in filter(_is_text, contents):
        with suppress(msgspec.DecodeError, RecursionError):
            if item.data.decode() in forms or msgspec.json.decode(item.data) in forms:
                return True
    return bool(blocks) and blocks in forms
