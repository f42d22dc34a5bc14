"""A search tool's text as `search_result` blocks, which Claude can cite. Nothing is left out.

Each request is made from this anew, so a change in its output breaks stored chats' signatures.
"""

# English file: its text is written for Claude.

import re
from pathlib import PureWindowsPath
from typing import Any

import msgspec

from doorsill.claude.results import text_block
from doorsill.core.messages.base import JsonObject

# Other tools may return a file that looks like a list of hits, and Claude needs that exactly.
SEARCH_TOOL = re.compile("search|extract|crawl", re.IGNORECASE)
MAX_DEPTH = 3
_SOURCE_KEYS = ("url", "uri", "link", "source", "path")
_TEXT_KEYS = ("content", "raw_content", "text", "snippet", "excerpt", "description")
_NOTES_FOUND = re.compile(r"Found [\d,]+ notes? in ")
_NOTE_HIT = re.compile(r"^((?:/|[A-Za-z]:\\|\\\\).+)((?:\n  .+)*)", re.MULTILINE)
_PASSAGE = re.compile(r".{1,600}(?:\Z|\n|(?<=[.!?]) |。)|.{1,600}\S{0,100}", re.DOTALL)


def as_search_results(tool: str, content: list[JsonObject]) -> list[JsonObject] | None:
    """The result as blocks of hits, or None if it has none. The API allows no others beside."""
    if any(block["type"] != "text" for block in content):
        return None
    hits: list[JsonObject] = []
    rest = "\n".join(_without_hits(block["text"], hits) for block in content)
    if not hits:
        return None
    if rest.strip() not in ("", "[]"):
        hits.insert(0, _block(tool, "About these results", rest))
    return hits


def _without_hits(text: str, hits: list[JsonObject]) -> str:
    if _NOTES_FOUND.match(text):
        for path, lines in _NOTE_HIT.findall(text):
            found = [line.strip() for line in lines.split("\n") if line.strip()]
            hits.append(_block(path, PureWindowsPath(path).name, *found or ["The name matches."]))
        return _NOTE_HIT.sub("", text)
    known = len(hits)
    try:
        rest = _take_hits(msgspec.json.decode(text), hits, MAX_DEPTH)
        return msgspec.json.encode(rest).decode() if len(hits) > known else text
    except (msgspec.DecodeError, RecursionError):
        del hits[known:]
        return text


def _take_hits(value: Any, hits: list[JsonObject], depth: int) -> Any:
    if isinstance(value, dict) and depth:
        return {key: _take_hits(item, hits, depth - 1) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    blocks = [_hit(item) if isinstance(item, dict) else None for item in value]
    hits += filter(None, blocks)
    return [item for item, block in zip(value, blocks, strict=True) if not block]


def _hit(item: JsonObject) -> JsonObject | None:
    def present(*keys: str) -> list[str]:
        return [key for key in keys if isinstance(item.get(key), str) and item[key].strip()]

    if not ((sources := present(*_SOURCE_KEYS)) and (texts := present(*_TEXT_KEYS))):
        return None
    title = (present("title", "name") or sources)[0]
    others = {key: v for key, v in item.items() if key not in (sources[0], title, *texts)}
    details = [msgspec.json.encode(others).decode()] if others else []
    return _block(item[sources[0]], item[title], *(item[key] for key in texts), *details)


def _block(source: str, title: str, *texts: str) -> JsonObject:
    """A whole text block is what gets cited, so long text is cut into passages."""
    passages = [part for text in texts for part in _PASSAGE.findall(text) if part.strip()]
    return {
        "type": "search_result",
        "source": source,
        "title": title or source,
        "content": list(map(text_block, passages)),
        "citations": {"enabled": True},
    }
