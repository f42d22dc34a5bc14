"""Stored JSON as the rows of a tree, one level at a time.

A path has a value's position in each level on the way to it.
"""

from msgspec import DecodeError, Raw
from msgspec.json import decode

from doorsill.core.messages.base import Command, Value

GROUP = 100  # a longer level is folded into ranges
ROW_BYTES = 600  # bytes of a key or a value that its row gets
_UNREADABLE = (DecodeError, RecursionError, UnicodeDecodeError)

JsonPath = tuple[int, ...]
JsonSpan = tuple[int, int]


class JsonNode(Value, frozen=True):
    """One value, or with `span` a range of the values in the one at `path`."""

    path: JsonPath
    span: JsonSpan | None = None
    key: str | None = None
    preview: str = ""
    whole: bool = True  # whether the preview is all of it


class ListBranches(Command[list[JsonNode]], frozen=True):
    """Ask for `Outline.branches` of a piece that is too large for the window to parse."""

    piece: int
    path: JsonPath = ()
    span: JsonSpan | None = None


class ReadBranch(Command[str], frozen=True):
    """Ask for `Outline.value_text` of a piece that is too large for the window to parse."""

    piece: int
    path: JsonPath


class Outline:
    """A JSON document that parses each level once, when asked, and copies none of its values."""

    def __init__(self, data: bytes) -> None:
        self._whole = Raw(data)
        self._levels: dict[JsonPath, tuple[list[str], list[Raw]]] = {}

    def branches(self, path: JsonPath = (), span: JsonSpan | None = None) -> list[JsonNode]:
        """The children of the array or object at `path`. Any other value has none."""
        keys, values = self._level_at(path)
        start, stop = span if span and values else (0, len(values))
        step = 1
        while stop - start > step * GROUP:
            step *= GROUP
        if step > 1:
            return [JsonNode(path, (at, min(at + step, stop))) for at in range(start, stop, step)]
        return [
            JsonNode(
                (*path, at),
                key=keys[at][:ROW_BYTES] if keys else None,
                preview=bytes(memoryview(value)[:ROW_BYTES]).decode(errors="ignore"),
                whole=len(value) <= ROW_BYTES,
            )
            for at, value in enumerate(values[start:stop], start)
        ]

    def value_text(self, path: JsonPath) -> str:
        """A string without its quotes and escapes, and any other value as it is written."""
        value = self._value(path)
        try:
            return decode(value, type=str)
        except _UNREADABLE:
            return bytes(value).decode(errors="replace")

    def _level_at(self, path: JsonPath) -> tuple[list[str], list[Raw]]:
        if path not in self._levels:
            self._levels[path] = _level(self._value(path))
        return self._levels[path]

    def _value(self, path: JsonPath) -> Raw:
        value = self._whole
        for depth, at in enumerate(path):
            values = self._level_at(path[:depth])[1]
            value = values[at] if at < len(values) else Raw()  # The piece may have been deleted.
        return value


def _level(value: Raw) -> tuple[list[str], list[Raw]]:
    try:
        level: list[Raw] | dict[str, Raw] = decode(value, type=list[Raw] | dict[str, Raw])
    except _UNREADABLE:
        return [], []
    return (list(level), list(level.values())) if isinstance(level, dict) else ([], level)
