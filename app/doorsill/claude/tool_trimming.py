"""Leaving out what tells Claude nothing, since every request repeats the tools' definitions.

The gate still checks arguments against the server's own schema.
"""

import re
from collections.abc import Mapping

from doorsill.claude.tool_schemas import OfferedTool
from doorsill.core.formats.json_schema import rewrite
from doorsill.core.messages.base import JsonObject

# Generators such as Zod bound every integer by the range of its type.
_LARGEST_EXACT = 2**53 - 1
# A mark must open a sentence, so that "Lists deprecated packages" is none.
_DEPRECATED = re.compile(
    r"(^|\. )\W{0,4}(this tool is )?deprecated ?([-\u2013\u2014:.,;)\]*]|in favou?r of )", re.I
)
# The advice must end its sentence, so that "Use X instead for pictures" is none.
_REPLACEMENT = re.compile(
    r"(?:use (?:the )?[`'\"]?([\w.-]{1,128})[`'\"]?(?: tool)? instead"
    r"|(?:in favou?r of|replaced by) [`'\"]?([\w.-]{0,127}\w)[`'\"]?)(?:[.)\]](?!\w)|$)",
    re.I,
)
_MARK_WITHIN = 2000  # characters of a description


def trimmed(definition: JsonObject) -> JsonObject:
    """The definition without titles that repeat a name, empty defaults and the bounds of a type."""
    schema = rewrite(definition["input_schema"], _trim)
    if isinstance(title := schema.get("title"), str):
        # FastMCP titles a tool's input as "NAMEArguments".
        tool = definition["name"].partition("__")[2]
        if _letters(title).removesuffix("arguments") == _letters(tool):
            del schema["title"]
    return definition | {"input_schema": schema}


def as_held(definition: JsonObject, held: JsonObject | None) -> JsonObject:
    """The definition to send. A chat keeps an untrimmed one, since a change costs the cache."""
    if held is None or held == definition:
        return definition
    loaded = {key: value for key, value in held.items() if key != "defer_loading"}
    return loaded if loaded != definition and trimmed(loaded) == definition else definition


def superseded(offers: Mapping[str, OfferedTool]) -> set[str]:
    """The offers that their servers mark as deprecated in favour of another of these offers."""
    marked = {
        name: _replacement(item)
        for name, item in offers.items()
        if "deprecated" in item.tool.description.lower()
    }
    current = {(i.tool.server, i.tool.name) for name, i in offers.items() if not marked.get(name)}
    return {name for name, other in marked.items() if (offers[name].tool.server, other) in current}


def _replacement(item: OfferedTool) -> str:
    """Only the first line counts, because later ones may be about a single argument."""
    line = item.tool.description.strip()[:_MARK_WITHIN].partition("\n")[0].strip()
    mark = _DEPRECATED.search(line)
    if not (mark and (advice := _REPLACEMENT.search(line, mark.start()))):
        return ""
    name = advice[1] or advice[2]
    return "" if name in item.definition["input_schema"].get("properties", ()) else name


def _trim(node: JsonObject) -> JsonObject:
    for keyword, sign in (("maximum", 1), ("minimum", -1)):
        if sign * node.get(keyword, 0) >= _LARGEST_EXACT:
            del node[keyword]
    for keyword in ("properties", "$defs", "definitions"):
        for name, item in node.get(keyword, {}).items():
            if not isinstance(item, dict):
                continue
            if "title" in item and _letters(item["title"]) == _letters(name):
                del item["title"]
            is_optional = keyword == "properties" and name not in node.get("required", ())
            if is_optional and "default" in item and item["default"] in (None, []):
                del item["default"]
    return node


def _letters(text: str) -> str:
    return re.sub(r"[\s_-]+", "", text).lower()
