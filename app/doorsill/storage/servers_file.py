"""Reading and saving servers.json. A save keeps the user's comments and layout."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from doorsill.core.errors import ConfigError
from doorsill.core.files import write_atomically
from doorsill.core.formats.config_text import (
    Repeated,
    check_plain,
    complete_json,
    decode,
    naming,
    parse_json,
    quoted,
    read_text,
)
from doorsill.core.formats.server_entry import (
    check_free,
    check_name,
    find_servers,
    looks_like_entry,
    parse_entry,
    parse_if_valid,
)
from doorsill.core.language import language_code, tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.servers import ServerEntry
from doorsill.storage.jsonc_edit import remove_member, rename_member, set_member, set_members
from doorsill.storage.locks import saving

_DEFAULT_SECTION = ("mcpServers",)


class ServersFile:
    """Each method raises `ConfigError`, and changes nothing, if the file does not parse.

    A save keeps the previous file as the backup. With `scrub`, the backup is a copy of the new
    file instead, so that a secret that has just moved to the keyring is left in neither.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.backup = path.with_name(f"{path.name}.bak")

    def read(self) -> dict[str, ServerEntry | ConfigError]:
        with naming(self.path):
            return dict(_entries(read_text(self.path), language_code()))

    def raw(self, name: str) -> JsonObject:
        """An entry as it is written, with its unknown keys."""
        return self._load().raw(name)

    def add(self, entries: dict[str, JsonObject]) -> None:
        def edit(document: _Document) -> str:
            for name, entry in entries.items():
                check_free(name, document.servers)
                parse_entry(entry)
            if document.section is None:
                return set_member(document.text, _DEFAULT_SECTION, entries)
            return set_members(document.text, document.section, entries)

        self._save(edit)

    def replace(self, name: str, new_name: str, entry: JsonObject, *, scrub: bool = False) -> None:
        def edit(document: _Document) -> str:
            path = document.path_of(name)
            if new_name != name:
                check_free(new_name, document.servers)
            parse_entry(entry)
            if isinstance(old := document.servers[name], Repeated):
                parse_entry(old)  # This raises, because two entries have the name.
            if parse_if_valid(old):
                text = document.with_keys(name, dict.fromkeys(old) | entry)
            else:
                text = set_member(document.text, path, entry)
            return rename_member(text, path, new_name)

        self._save(edit, scrub)

    def update(self, name: str, /, **keys: object) -> None:
        """Set some keys of an entry. None deletes a key."""

        def edit(document: _Document) -> str:
            old = document.raw(name)
            # Other hosts' spelling would otherwise keep the server switched off.
            changes = {"enabled": None, **keys} if "disabled" in keys else keys
            check_plain(changes)
            if parse_if_valid(old):
                parse_entry(old | changes)
            return document.with_keys(name, changes)

        self._save(edit)

    def remove(self, name: str, *, scrub: bool = False) -> None:
        self._save(lambda document: remove_member(document.text, document.path_of(name)), scrub)

    def _load(self) -> "_Document":
        with naming(self.path):
            return _Document(read_text(self.path))

    def _save(self, edit: Callable[["_Document"], str], scrub: bool = False) -> None:
        with saving(self.path):
            data = edit(self._load()).encode()
            with naming(self.path):
                _Document(decode(data))  # Text that does not parse must not be written.
            if self.path.exists():
                previous = self.path.read_bytes()
                if previous == data and not scrub:
                    return
                write_atomically(self.backup, data if scrub else previous)
            write_atomically(self.path, data)


@lru_cache(maxsize=1)
def _entries(text: str, _language: str) -> dict[str, ServerEntry | ConfigError]:
    """Each prompt reads the file, and checking it costs far more than reading it.

    Callers share the result, and must not change it. `_language` is part of the cache's key,
    because the errors are translated.
    """
    entries: dict[str, ServerEntry | ConfigError] = {}
    for name, raw in _Document(text).servers.items():
        try:
            check_name(name)
            entries[name] = parse_entry(raw)
        except ConfigError as error:
            entries[name] = error
    return entries


class _Document:
    """The parsed text of servers.json, with the keys that lead to each entry."""

    def __init__(self, text: str) -> None:
        parsed = parse_json(text)
        sections = find_servers(parsed)
        self.text = complete_json(text)
        self.section = next(iter(sections), None)
        self.servers: JsonObject = {}
        self._paths: dict[str, tuple[str, ...]] = {}
        if looks_like_entry(parsed):
            raise ConfigError(
                tr("The server needs a name: {example}.", example='{"mcpServers": {"name": {...}}}')
            )
        # An entry pasted one brace too far out is still one of the user's servers.
        misplaced = {name: raw for name, raw in parsed.items() if looks_like_entry(raw)}
        for section, servers in ({(): misplaced} | sections).items():
            for name, raw in servers.items():
                if (*section, name) in sections:
                    continue
                self.servers[name] = Repeated() if name in self.servers else raw
                self._paths[name] = (*section, name)

    def path_of(self, name: str) -> tuple[str, ...]:
        if name not in self._paths:
            raise ConfigError(
                tr("There is no server named {name} in servers.json.", name=quoted(name))
            )
        return self._paths[name]

    def raw(self, name: str) -> JsonObject:
        self.path_of(name)
        raw = self.servers[name]
        with naming(name):
            if not isinstance(raw, dict):
                parse_entry(raw)  # This raises an error that names the cause.
            check_plain(raw)
        return dict(raw)

    def with_keys(self, name: str, keys: JsonObject) -> str:
        text, old = self.text, self.raw(name)
        for key, value in keys.items():
            path = (*self.path_of(name), key)
            if value is None:
                text = remove_member(text, path)
            elif repr(value) != repr(old.get(key)):
                text = set_member(text, path, value)
        return text
