"""Reading JSON from outside, which may have any shape."""

from typing import Any, TypeVar

T = TypeVar("T")


def as_table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """A list as it is, a single value as a list of one, and None as an empty list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def part(value: Any, key: str, kind: type[T]) -> T:
    """Return `value[key]` if it is there and of this kind, or else an empty value of the kind."""
    found = as_table(value).get(key)
    return found if isinstance(found, kind) else kind()


def number(value: Any, key: str) -> float | None:
    found: Any = as_table(value).get(key)
    return found if type(found) in (int, float) and abs(found) < 1e300 else None
