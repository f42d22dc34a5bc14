"""What Claude has seen in a chat, by the source that it came from."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.json import decode

from doorsill.claude.own_tools import LOAD_SKILL, READ_REFERENCE
from doorsill.claude.results import refusal
from doorsill.consent.flow import SourceText
from doorsill.consent.key_formats import secrets_in
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import SCRIPT_TOOL
from doorsill.core.messages.rules import Source
from doorsill.core.text import scrub
from doorsill.engine.calls.ledger import WITHHELD
from doorsill.storage.database import Database
from doorsill.storage.sources import SourceStore, StoredSource

CHATS_KEPT = 4
# English: this names a source, that of a search in all the files of a project.
_ALL_FILES = "(found by a search)"
_WITHHELD_BLOCKS = refusal(WITHHELD)["content"]
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/nrt]')


@dataclass
class Passage:
    """One result or attachment."""

    text: bytes
    tool: str = ""  # with `arguments`: the call that returned it
    arguments: str = "{}"  # as JSON
    folder: str | None = None  # set for a script's output: where the script read this source
    is_unseen: bool = False  # It went to a script or a page, so only its secrets are looked for.

    @cached_property
    def secrets(self) -> set[str]:
        return set().union(*map(secrets_in, self.text.decode(errors="replace").split("\0")))

    @cached_property
    def call_arguments(self) -> JsonObject:
        return decode(self.arguments, type=JsonObject)


@dataclass
class Passages:
    """All the passages of one source. They are joined and searched for secrets only on demand."""

    items: list[Passage] = field(default_factory=list)
    _joined: int = 0
    _text: bytes = b""
    _secrets: set[str] = field(default_factory=set)

    def whole(self) -> SourceText:
        if fresh := self.items[self._joined :]:
            self._text = b"\0".join([self._text, *(i.text for i in fresh if not i.is_unseen)])
            self._secrets.update(*(item.secrets for item in fresh))
            self._joined = len(self.items)
        return SourceText(self._text, self._secrets)

    def without(self, left_out: Callable[[Passage], bool]) -> SourceText:
        kept = [item for item in self.items if not left_out(item)]
        return (self if len(kept) == len(self.items) else Passages(kept)).whole()


@dataclass
class _SeenInChat:
    sources: dict[Source, Passages] = field(default_factory=dict)
    last_call: int = 0  # The results up to this one are in `sources`, except the open ones.
    open_calls: set[int] = field(default_factory=set)
    last_message: int = 0  # whose attachments are in `sources`


class SeenText:
    """Caches the sources of a few recent chats, and reads only what is new in them."""

    def __init__(self, database: Database) -> None:
        self._store = SourceStore(database)
        self._chats: dict[str, _SeenInChat] = {}

    def by_source(self, chat: str, unseen: frozenset[int]) -> dict[Source, Passages]:
        """The results of the calls in `unseen` are not read yet."""
        seen = self._chats[chat] = self._chats.pop(chat, _SeenInChat())
        if len(self._chats) > CHATS_KEPT:
            del self._chats[next(iter(self._chats))]
        for source, passage in (*self._results(chat, seen, unseen), *self._attached(chat, seen)):
            seen.sources.setdefault(source, Passages()).items.append(passage)
        return seen.sources

    def _results(
        self, chat: str, seen: _SeenInChat, unseen: frozenset[int]
    ) -> Iterator[tuple[Source, Passage]]:
        rows = self._store.answers(chat, seen.last_call, seen.open_calls)
        seen.open_calls = set()
        for number, server, tool, arguments, answer, sources, parent in rows:
            seen.last_call = max(seen.last_call, number)
            blocks = decode(answer)["content"] if answer and number not in unseen else None
            # A review that is still open may yet pass a withheld result on.
            if blocks is None or blocks == _WITHHELD_BLOCKS:
                seen.open_calls.add(number)
                continue
            text = "\0".join(_plain(block["text"]) for block in blocks if "text" in block)
            if tool == SCRIPT_TOOL:
                for source, folder in decode(sources or "[]", type=list[StoredSource]):
                    yield source, Passage(text.encode(), folder=folder)
                continue
            passage, source = Passage(text.encode(), tool, arguments), Source("server", server)
            passage.is_unseen = parent is not None
            if tool == READ_REFERENCE["name"]:
                source = Source("reference", passage.call_arguments.get("file") or _ALL_FILES)
            elif tool == LOAD_SKILL["name"] and ":" not in str(passage.call_arguments.get("name")):
                source = Source("reference", str(passage.call_arguments.get("file")))
            yield source, passage

    def _attached(self, chat: str, seen: _SeenInChat) -> Iterator[tuple[Source, Passage]]:
        newest = self._store.last_message(chat)
        for source, data in self._store.attachments(chat, seen.last_message, newest):
            text = _plain(data.decode(errors="replace"))
            yield source, Passage(text.encode())
        for name, text in self._store.reference_files(chat, seen.last_message, newest):
            yield Source("reference", name), Passage(text.encode())
        seen.last_message = newest


def _plain(text: str) -> str:
    """Undo JSON's escapes, because Claude quotes the characters that they stand for."""
    if "\\" not in text or not text.lstrip().startswith(("{", "[", "Resource <")):
        return text
    return _ESCAPES.sub(lambda found: scrub(json.loads(f'"{found[0]}"')), text)
