"""Finding the paths, addresses and text in a call's arguments, however deep they lie."""

# English file: its words are matched against calls, and never shown.

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from doorsill.consent.paths import is_file_uri
from doorsill.core.messages.servers import Tool

_PATH_NAME = re.compile(
    r"((?<!^x)(?<!json)path|(?<!pro)file|dir|director(y|ie)|folder|cwd|root|repo)(name)?s?$"
)
# These names hold a path in one tool, and a branch, a language or a town in another.
_MAYBE_PATH_WORDS = frozenset(
    "source sources src destination dest dst target to from output out input location".split()
)
# These arguments hold prose, in which "/* x */" is no path and an address is not visited.
_PROSE_WORDS = frozenset(
    "content contents text body message description title summary comment query".split()
)
_ANCHORS = frozenset("repo repository cwd workdir project workspace".split())
_ROOTED = re.compile(r"\s*[\"']?([/\\~]|[a-zA-Z]:[/\\]|file:)|(.*[/\\])?\.\.([/\\]|$)")
_ADDRESS = re.compile(r"\s*([a-zA-Z][a-zA-Z0-9+.-]*://|https?:|www\.)", re.IGNORECASE)


class Leaf(NamedTuple):
    """One string from a call's arguments."""

    argument: str  # the top-level argument that it lies in
    key: str  # the name of the innermost object member that holds it
    text: str


def leaves(arguments: dict[str, Any]) -> Iterator[Leaf]:
    """Every string, with the keys of nested objects, which can be paths too."""
    stack = [(name, name, value) for name, value in reversed(arguments.items())]
    while stack:
        argument, key, value = stack.pop()
        if isinstance(value, str):
            yield Leaf(argument, key, value)
        elif isinstance(value, int) and abs(value) >= 10**7:  # It may be an account number.
            yield Leaf(argument, "", str(value))
        elif isinstance(value, list):
            stack += [(argument, key, item) for item in reversed(value)]
        elif isinstance(value, dict):
            stack += [(argument, name, item) for name, item in reversed(value.items())]
            stack += [(argument, "", name) for name in value]


@lru_cache(maxsize=1024)
def words_of(name: str) -> list[str]:
    """The words of a name, in lower case. Callers share the list, so none may change it."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """One spelling for `filePath`, `file_path` and `file-path`."""
    return "".join(words_of(name))


def declared(tool: Tool) -> dict[str, Any]:
    """The schema of each argument that the tool declares."""
    properties = tool.schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def is_anchor(argument: str) -> bool:
    """Whether the call's other paths start from this one, as they do from a repository."""
    return not _ANCHORS.isdisjoint(words_of(argument))


def is_path(leaf: Leaf) -> bool:
    """Whether the value may be a path. A wrong yes only costs the user a question."""
    last_word = words_of(leaf.key)[-1:]
    maybe = bool(leaf.text) and not _MAYBE_PATH_WORDS.isdisjoint(last_word)
    return is_surely_path(leaf) or (maybe and not is_address(leaf))


def is_surely_path(leaf: Leaf) -> bool:
    """Whether the argument's name or the value's form shows that it is a path."""
    if not leaf.text or _PROSE_WORDS.intersection(words_of(leaf.key)[-1:]) or is_address(leaf):
        return False
    looks_like_one = "\n" not in leaf.text.strip() and _ROOTED.match(leaf.text[:4096])
    return bool(_PATH_NAME.search(plain_name(leaf.key)) or looks_like_one)


def is_address(leaf: Leaf) -> bool:
    words = words_of(leaf.key)
    if (words and words[-1] in _PROSE_WORDS) or is_file_uri(leaf.text):
        return False
    named = bool(leaf.text and words) and words[-1] in ("url", "urls", "uri", "uris", "endpoint")
    return named or bool(_ADDRESS.match(leaf.text))
