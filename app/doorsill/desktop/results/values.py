"""JSON values as styled text: plain values, outlines of nested ones, and edits as diffs."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from doorsill.core.formats.diffs import diff_lines
from doorsill.core.language import figure, tr, tr_plural
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import as_text, byte_size, json_string, visible
from doorsill.desktop.results.paging import Span, Style

EDIT_KEYS = (("oldText", "newText"), ("old_string", "new_string"), ("old_str", "new_str"))
DIFF_PAIRS = 10_000  # This many pairs of lines can be matched within a frame.
# Deeper levels state their depth instead of moving further right.
MAX_INDENT = 12
_PLAIN_KEY = re.compile(r"[\w$@.\-/]+( [\w$@.\-/]+)*")
_SIGNS: dict[Style, str] = {"plain": "  ", "removed": "− ", "added": "+ "}


def describe(value: Any) -> str:
    """The kind and the size of a value, in words."""
    if isinstance(value, str):
        lines = value.count("\n") + 1
        size = [byte_size(len(value.encode(errors="replace")))] if len(value) > 500 else []
        facts = [
            tr("text"),
            *([tr_plural("{count} line", "{count} lines", lines)] if lines > 1 else []),
            *size,
        ]
        if not value.strip():
            return tr("only white space") if value else tr("empty text")
        return ", ".join(facts)
    if isinstance(value, list):
        return tr("list of {count}", count=figure(f"{len(value):,}")) if value else tr("empty list")
    if isinstance(value, dict):
        return (
            tr_plural("{count} field", "{count} fields", len(value)) if value else tr("no fields")
        )
    if isinstance(value, bool):
        return tr("true or false")
    return tr("no value") if value is None else tr("number")


def key_text(key: str) -> str:
    """A field's name on one line, in quotes if it could be misread without them."""
    return key if _PLAIN_KEY.fullmatch(key) else visible(json_string(key))


def edit_keys(value: Any) -> tuple[str, str] | None:
    """The names under which `value` holds an edit's old and new text."""
    if isinstance(value, dict):
        for old, new in EDIT_KEYS:
            if isinstance(value.get(old), str) and isinstance(value.get(new), str):
                return old, new
    return None


class Writer:
    """Writes values as spans, with each of `marks` highlighted wherever it occurs in a text."""

    def __init__(self, marks: Sequence[str] = ()) -> None:
        longest_first = sorted(filter(None, marks), key=len, reverse=True)
        self._marks = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
        self._marking = bool(longest_first)

    def is_marked(self, text: str) -> bool:
        return self._marking and self._marks.search(text) is not None

    def value(self, value: Any) -> Iterator[Span]:
        if isinstance(value, str) and value:
            core = value.strip(" \t")
            before = len(value) - len(value.lstrip(" \t"))
            yield Span(value[:before], "space")
            yield from self._text(core)
            yield Span(value[before + len(core) :], "space")
        elif isinstance(value, dict | list) and value:
            yield from self._outline(value)
        else:
            yield from self._leaf(value, "")

    def diff(self, old: str, new: str, indent: str = "") -> Iterator[Span]:
        """Every line of both texts. Each starts with a sign, so no text can imitate one."""
        for number, (style, line) in enumerate(diff_lines(old, new, DIFF_PAIRS)):
            if number:
                yield Span("\n")
            yield Span(indent + _SIGNS[style], style)
            yield from self._text(line, style)

    def _text(self, text: str, style: Style = "plain") -> Iterator[Span]:
        start = 0
        for match in self._marks.finditer(text) if self._marking else ():
            yield Span(text[start : match.start()], style)
            yield Span(match[0], "mark")
            start = match.end()
        yield Span(text[start:], style)

    def _leaf(self, value: Any, indent: str) -> Iterator[Span]:
        if not isinstance(value, str):
            text = as_text(value)
            yield Span(text, "mark" if self.is_marked(text) else "literal")
        elif "\n" not in value:
            yield Span("“", "muted")
            yield from self._text(value)
            yield Span("”", "muted")
        else:
            # The bar keeps a text's lines from passing for fields of their own.
            bar = Span(f"\n{indent}│ ", "muted")
            yield bar
            for text, style in self._text(value):
                for number, line in enumerate(text.split("\n")):
                    if number:
                        yield bar
                    yield Span(line, style)

    def _outline(self, value: JsonObject | list[Any]) -> Iterator[Span]:
        stack = [_entries(value)]  # not recursion, which deep nesting would exhaust
        newline = ""
        while stack:
            if (entry := next(stack[-1], None)) is None:
                stack.pop()
                continue
            name, item = entry
            depth = len(stack) - 1
            indent = "  " * min(depth, MAX_INDENT)
            level = tr("(level {number})", number=depth + 1) + " " if depth > MAX_INDENT else ""
            yield Span(newline)
            yield Span(indent + level, "muted")
            yield from self._text(f"{name} ", "muted")
            newline = "\n"
            if isinstance(item, tuple):
                yield Span("\n")
                yield from self.diff(item[0], item[1], indent + "  ")
            elif isinstance(item, dict | list) and item:
                stack.append(_entries(item))
            else:
                yield from self._leaf(item, indent + "  ")


def fields(value: JsonObject) -> Iterator[tuple[str, Any]]:
    """Names and values. An edit's two texts come as one field, whose value is a tuple."""
    old, new = edit_keys(value) or (None, None)
    for key, item in value.items():
        if key == old and new:
            yield f"{old} → {new}", (item, value[new])
        elif key != new:
            yield key_text(key), item


def _entries(value: JsonObject | list[Any]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        return ((f"{name}:", item) for name, item in fields(value))
    return ((f"{number}.", item) for number, item in enumerate(value, 1))
