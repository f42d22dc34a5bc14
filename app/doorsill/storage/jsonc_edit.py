"""Editing a JSON5 text so that only the part that changes is touched, and comments stay."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from doorsill.core.formats.config_text import json_tokens, parse_json


class _Member(NamedTuple):
    """A key and its value in a JSON object, as offsets into the text."""

    key: str
    start: int
    key_end: int
    value_start: int
    end: int
    comma: int | None


def set_member(text: str, path: tuple[str, ...], value: object) -> str:
    """Set the value that these keys lead to, in a JSON5 text that parses."""
    return set_members(text, path[:-1], {path[-1]: value})


def set_members(text: str, path: tuple[str, ...], values: dict[str, Any]) -> str:
    """Set several keys of one object. New ones go to its end, all in one pass."""
    opening, members = _object_at(text, path)
    newline = "\r\n" if "\r\n" in text else "\n"
    outer = _indent(text, opening)
    indent = _indent(text, members[-1].start) if members else outer + "  "
    written = {
        key: json.dumps(value, indent=2, ensure_ascii=False).replace("\n", newline + indent)
        for key, value in values.items()
    }
    for member in members:
        if member.key in values:
            text = text[: member.value_start] + written[member.key] + text[member.end :]
            others = {key: value for key, value in values.items() if key != member.key}
            return set_members(text, path, others) if others else text
    added = ",".join(
        f"{newline}{indent}{json.dumps(key, ensure_ascii=False)}: {value}"
        for key, value in written.items()
    )
    if not members:
        rest = text[opening + 1 :]
        closing = newline + outer if rest.startswith("}") else ""
        return text[: opening + 1] + added + closing + rest
    last = members[-1]
    after = last.end if last.comma is None else last.comma + 1
    # A comment at the end of the line stays with the member that it follows.
    if comment := re.match(r"[ \t]*//[^\r\n]*", text[after:]):
        after += comment.end()
    comma = "," if last.comma is None else ""
    return text[: last.end] + comma + text[last.end : after] + added + text[after:]


def remove_member(text: str, path: tuple[str, ...]) -> str:
    """Remove every occurrence of a key from one object."""
    members = _object_at(text, path[:-1])[1]
    member = next((member for member in members if member.key == path[-1]), None)
    if member is None:
        return text
    before, after = text[: member.start], text[member.end :]
    if member.comma is not None:
        after = text[member.end : member.comma] + text[member.comma + 1 :]
    elif len(members) > 1 and (comma := members[-2].comma):
        before = before[:comma] + before[comma + 1 :]
    if re.match(r"[ \t]*[\r\n]", after):
        before = before.rstrip()
    return remove_member(before + after, path)


def rename_member(text: str, path: tuple[str, ...], key: str) -> str:
    member = next(each for each in _object_at(text, path[:-1])[1] if each.key == path[-1])
    return text[: member.start] + json.dumps(key, ensure_ascii=False) + text[member.key_end :]


def _object_at(text: str, path: tuple[str, ...]) -> tuple[int, list[_Member]]:
    opening = next(json_tokens(text)).start()
    for key in path:
        opening = next(each.value_start for each in _members(text, opening) if each.key == key)
    return opening, list(_members(text, opening))


def _members(text: str, opening: int) -> Iterator[_Member]:
    tokens: list[re.Match[str]] = []
    depth = 0
    for token in json_tokens(text, opening + 1):
        if depth == 0 and token[0] in ",}":
            if tokens:
                key, _colon, value = tokens[:3]
                (name,) = parse_json(f"{{{key[0]}: 0}}")
                comma = token.start() if token[0] == "," else None
                yield _Member(name, *key.span(), value.start(), tokens[-1].end(), comma)
            if token[0] == "}":
                return
            tokens = []
        else:
            depth += (token[0] in "{[") - (token[0] in "}]")
            tokens.append(token)


def _indent(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
