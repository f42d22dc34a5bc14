"""Reading one policy file. Unlike in settings.toml, an unknown key is an error."""

import re
import shlex
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from doorsill.addons.catalog import addon_named
from doorsill.consent.paths import local_disk
from doorsill.consent.rule_validation import checked
from doorsill.core.errors import ConfigError
from doorsill.core.formats.config_text import check_plain, naming, parse_toml, quoted, read_text
from doorsill.core.formats.domains import domain_filter
from doorsill.core.formats.server_entry import BUILTINS
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.rules import (
    EVERY_PATH,
    HOSTED_TOOLS,
    WHOLE_CALL_KINDS,
    Condition,
    ConditionKind,
    Rule,
)
from doorsill.core.messages.settings import Settings
from doorsill.core.text import one_line, visible
from doorsill.policy.server_patterns import ANY_FURTHER_WORDS, ServerPattern, check_url_pattern
from doorsill.storage.settings_file import settings_with

_EFFECTS: tuple[Literal["deny", "ask"], ...] = ("deny", "ask")
_ABOUT_AN_ARGUMENT: tuple[ConditionKind, ...] = ("under", "host", "equals", "prefix", "target")


class PolicyRule(NamedTuple):
    rule: Rule  # Its server is "*", and its id is below zero, which no stored rule's is.
    server: ServerPattern | None  # None: every server, and the tools that Anthropic runs


class PolicyFile(NamedTuple):
    path: Path
    owner: str
    settings: JsonObject  # the locked values, by dotted key
    allowed: tuple[ServerPattern, ...] | None  # None: any server that is not denied
    denied: tuple[ServerPattern, ...]
    rules: tuple[PolicyRule, ...]
    addons: tuple[str, ...] | None = None  # those that are permitted; None: all


def read_policy_file(path: Path, rules_before: int = 0) -> PolicyFile:
    """Raises `ConfigError` with the place and the cause, also for a missing file."""
    with naming(path):
        if not (text := read_text(path)).strip():
            # A copy that failed leaves an empty file, which must not lift every restriction.
            empty = tr("It is empty. For a policy without limits, write a comment in it.")
            raise ConfigError(empty if path.exists() else tr("There is no such file."))
        document = _table(parse_toml(text), ("owner", "settings", "servers", "addons", "rules"))
        check_plain(document)
        with naming("owner"):
            owner = one_line(_text(document["owner"]), 120) if "owner" in document else str(path)
        with naming("[settings]"):
            settings = _locked_values(document.get("settings", {}))
        with naming("[servers]"):
            servers = _table(document.get("servers", {}), ("allow", "deny"))
        lists = {name: tuple(_patterns(name, value)) for name, value in servers.items()}
        with naming("[addons]"):
            addons = _addons(_table(document.get("addons", {}), ("allow",)))
        rules = []
        for number, table in enumerate(_list(document.get("rules", [])), 1):
            with naming(tr("rule {number}", number=number)):
                rules.append(_rule(table, -(rules_before + number)))
    allowed, denied = lists.get("allow"), lists.get("deny", ())
    return PolicyFile(path, visible(owner), settings, allowed, denied, tuple(rules), addons)


def _addons(table: JsonObject) -> tuple[str, ...] | None:
    if "allow" not in table:
        return None
    return tuple(addon_named(_text(name)).name for name in _list(table["allow"]))


def _locked_values(table: Any) -> JsonObject:
    settings = settings_with(Settings(), _table(table, Settings.__struct_fields__))
    for name in ("web_search", "web_fetch"):
        domain_filter(name, getattr(settings, name))
    if not re.match(r"(?i)\s*https?://[^\s/]", settings.base_url):
        raise ConfigError(
            tr("base_url is not a web address. Write one such as https://example.com")
        )
    values = dict(_flattened(table, settings))
    # Another provider would bypass the address, and an alias could disguise an ineligible model.
    if "base_url" in values:
        values.setdefault("provider", settings.provider)
    if values.get("zero_data_retention"):
        values.setdefault("model_aliases", {})
    return values


def _flattened(table: JsonObject, converted: Struct) -> Iterator[tuple[str, Any]]:
    for key, written in table.items():
        if isinstance(value := getattr(converted, key), Struct):
            with naming(key):
                inner = _table(written, value.__struct_fields__)
            yield from ((f"{key}.{name}", each) for name, each in _flattened(inner, value))
        else:
            yield key, value


def _patterns(name: str, value: Any) -> Iterator[ServerPattern]:
    for number, table in enumerate(_list(value), 1):
        with naming(tr("servers.{name}, entry {number}", name=name, number=number)):
            pattern = _pattern(table, permits=name == "allow")
        yield pattern


def _pattern(value: Any, *, permits: bool) -> ServerPattern:
    kinds = ("url", "command", "builtin")
    if not isinstance(value, dict):
        raise ConfigError(
            tr(
                "Users choose their servers' names, so say what the server contacts or runs: "
                '{ url = "https://mcp.example.com" } or { command = "uvx mcp-server-git ..." '
                "}."
            )
        )
    table = _table(value, (*kinds, "env", "cwd") if permits and "url" not in value else kinds)
    if sum(kind in table for kind in kinds) != 1:
        raise ConfigError(tr("Give exactly one of url, command and builtin."))
    url, builtin, cwd = (_text(table[k]) if k in table else "" for k in ("url", "builtin", "cwd"))
    if url:
        check_url_pattern(url)
    if builtin and builtin not in BUILTINS:
        raise ConfigError(
            tr("builtin must be one of {names}.", names=", ".join(map(quoted, BUILTINS)))
        )
    command = _words(table["command"]) if "command" in table else ()
    return ServerPattern(builtin, url, command, tuple(map(_text, _list(table.get("env", [])))), cwd)


def _words(command: Any) -> tuple[str, ...]:
    if isinstance(command, str):
        try:  # A backslash is part of a Windows path here, and escapes nothing.
            command = shlex.split(" ".join(command.split()).replace("\\", "\\\\"))
        except ValueError as error:
            raise ConfigError(tr("A quote in command is not closed.")) from error
    words = tuple(_text(word).replace("…", ANY_FURTHER_WORDS) for word in _list(command))
    if not words or ANY_FURTHER_WORDS in (words[0], *words[:-1]):
        raise ConfigError(tr("command needs a program, and ... can only be its last word."))
    return words


def _rule(value: Any, number: int) -> PolicyRule:
    table = _table(value, ("effect", "server", "tool", *_ABOUT_AN_ARGUMENT, *WHOLE_CALL_KINDS))
    effect = next((effect for effect in _EFFECTS if effect == table.get("effect")), None)
    if not effect:
        if "effect" not in table:
            raise ConfigError(tr('effect must be "deny" or "ask".'))
        given = quoted(table["effect"])
        raise ConfigError(tr('effect must be "deny" or "ask", not {value}.', value=given))
    tool = _text(table.get("tool", "*"))
    if "/" in tool:
        raise ConfigError(tr("tool takes a tool's name alone. Describe its server under server."))
    with naming("server"):
        server = table.get("server", "*")
        pattern = None if server == "*" else _pattern(server, permits=False)
    if effect == "ask" and tool in HOSTED_TOOLS and not pattern:
        raise ConfigError(
            tr("Doorsill cannot ask about {tool}, which Anthropic runs. Deny it.", tool=tool)
        )
    conditions = tuple(
        _condition(kind, _text(text))
        for kind in (*_ABOUT_AN_ARGUMENT, *WHOLE_CALL_KINDS)
        for text in _list(table.get(kind, []))
    )
    return PolicyRule(checked(Rule(number, effect, "*", tool, conditions), local_disk()), pattern)


def _condition(kind: ConditionKind, text: str) -> Condition:
    """Conditions are written as for `doorsill rules add`."""
    if kind in WHOLE_CALL_KINDS:
        return Condition(kind, EVERY_PATH, text)
    if named := re.fullmatch(r"([\w.*-]+)\s*=\s*(.*)", text):
        return Condition(kind, named[1], named[2])
    if kind == "under":
        return Condition(kind, EVERY_PATH, text)
    example = "url=example.com" if kind == "host" else "repo=acme/shop"
    raise ConfigError(
        tr('{kind} needs an argument and a value, as in "{example}".', kind=kind, example=example)
    )


def _table(value: Any, keys: Collection[str]) -> JsonObject:
    if not isinstance(value, dict):
        raise ConfigError(tr("This must be a table."))
    for key in value:
        if key not in keys:
            meant = get_close_matches(key.lower(), keys, 1, 0.75)
            hint = (
                tr("Write {suggestion}.", suggestion=meant[0])
                if meant
                else tr("The keys here are: {names}.", names=", ".join(keys))
            )
            raise ConfigError(tr("There is no key named {key}.", key=quoted(key)) + f" {hint}")
    return value


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    if not (isinstance(value, str) and value.strip()):
        raise ConfigError(tr("{value} must be text in quotes, and not empty.", value=quoted(value)))
    text: str = value.strip()
    if visible(text) != text:
        raise ConfigError(
            tr("{text} holds an invisible character. Type it again.", text=quoted(text))
        )
    return text
