"""Checking one entry of servers.json, in any of the spellings that hosts and READMEs use."""

import re
import shlex
import sys
from collections.abc import Container, Iterable
from typing import Any, Literal
from urllib.parse import urlsplit

import msgspec

from doorsill.core.errors import ConfigError
from doorsill.core.formats.config_text import Repeated, check_plain, quoted, scalar_text
from doorsill.core.formats.sign_in_keys import parse_sign_in
from doorsill.core.language import marked, tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.servers import ServerEntry
from doorsill.core.text import visible

BUILTINS = ("notes",)
MAX_NAME_LENGTH = 100
MAX_SECONDS = 30 * 24 * 3600
URL_KEYS = ("url", "httpUrl", "serverUrl", "uri")
TYPE_KEYS = ("type", "transportType", "transport")

# Every field of `ServerEntry` is in one of these four. The first two say what a server launches.
# Stored launch approvals depend on their order.
PROGRAM_FIELDS = ("command", "args", "env", "cwd", "builtin", "sandbox")
ADDRESS_FIELDS = ("url", "headers", "oauth")
RESTART_FIELDS = ("transport", "disabled", "watch")  # A change restarts the same launch.
# A running server takes up a change.
LIVE_FIELDS = ("roots", "timeout_seconds", "max_seconds", "enabled_tools", "disabled_tools")

_SECTIONS = (
    ("mcpServers",),
    ("servers",),
    ("mcp", "servers"),
    ("context_servers",),
    ("mcp_servers",),
)
_TRANSPORTS: dict[str, Literal["stdio", "http", "sse"]] = {
    "stdio": "stdio",
    "local": "stdio",
    "http": "http",
    "https": "http",
    "remote": "http",
    "streamablehttp": "http",
    "httpstream": "http",
    "sse": "sse",
}
_SANDBOXES: dict[str, Literal["off", "offline", "online"]] = {
    "off": "off",
    "false": "off",
    "offline": "offline",
    "true": "offline",
    "online": "online",
}
_NO_WEBSOCKET = marked(
    "Doorsill cannot connect by WebSocket. Use the server's https:// address, or its command."
)


def parse_if_valid(raw: object) -> ServerEntry | None:
    try:
        return parse_entry(raw)
    except ConfigError:
        return None


def parse_entry(raw: object) -> ServerEntry:
    """Raises `ConfigError` with the cause. Unknown keys and null values are ignored."""
    if isinstance(raw, Repeated):
        raise ConfigError(tr("Two servers have this name. Rename or remove one of them."))
    if not isinstance(raw, dict):
        raise ConfigError(tr('An entry must be an object with a "command" or a "url".'))
    check_plain(raw)
    keys = {key: value for key, value in raw.items() if value is not None}
    transport = _transport(keys)
    common = ServerEntry(transport)
    timeout = _seconds(keys, "timeoutSeconds", common.timeout_seconds)
    sandbox = _SANDBOXES.get(scalar_text(keys.get("sandbox", "off"), "sandbox").lower())
    if sandbox is None:
        raise ConfigError(tr('"sandbox" must be "off", "offline" or "online".'))
    entry = ServerEntry(
        transport,
        **(_local(keys) if transport == "stdio" else _remote(keys)),
        roots=_one_or_more(keys, "roots"),
        timeout_seconds=timeout,
        max_seconds=_seconds(keys, "maxSeconds", max(timeout, common.max_seconds)),
        disabled=_flag(keys, "disabled", False) or not _flag(keys, "enabled", True),
        sandbox=sandbox if transport == "stdio" else "off",  # only a process can be confined
        watch=_one_or_more(keys, "watch"),
        enabled_tools=_one_or_more(keys, "enabledTools"),
        disabled_tools=_one_or_more(keys, "disabledTools"),
    )
    for text in (entry.command, entry.cwd, *entry.args, *entry.env.values(), *entry.roots):
        # In "C:\temp\new" each backslash happens to make a legal escape.
        if re.match(r"[A-Za-z]:(?:[\b\f\n\r\t]|\\.*[\b\f\n\r\t])", text):
            raise ConfigError(tr("A backslash in a path must be written twice, as in C:\\\\temp."))
    return entry


def launch_fields(entry: ServerEntry, without: Container[str] = ()) -> JsonObject:
    """What an entry runs or contacts, by field."""
    fields = (*PROGRAM_FIELDS, *ADDRESS_FIELDS)
    return {field: getattr(entry, field) for field in fields if field not in without}


def describe(entry: ServerEntry) -> str:
    """The whole command line, quoted, or the address."""
    if entry.builtin:
        return tr("{builtin} (part of Doorsill)", builtin=entry.builtin)
    return visible(entry.url or join_command([entry.command, *entry.args]))


def as_written(entry: ServerEntry) -> JsonObject:
    """An entry in the form of servers.json, without its defaults."""
    keys: JsonObject = {"type": "sse"} if entry.transport == "sse" else {}
    spelt = {"timeout_seconds": "timeoutSeconds", "max_seconds": "maxSeconds"}
    lists = {"enabled_tools": "enabledTools", "disabled_tools": "disabledTools"}
    for key, value in msgspec.json.decode(msgspec.json.encode(entry)).items():
        if key in spelt:
            if value != getattr(ServerEntry("stdio"), key):
                keys[spelt[key]] = int(value) if value == int(value) else value
        elif key != "transport" and value and (key, value) != ("sandbox", "off"):
            keys[lists.get(key, key)] = value
    if "command" in keys and "args" not in keys and _holds_arguments(entry.command):
        keys["command"] = [entry.command]  # A string would be split when it is read again.
    return keys


def check_name(name: str) -> None:
    if not name.strip():
        raise ConfigError(tr("A server needs a name."))
    if len(name) > MAX_NAME_LENGTH:
        raise ConfigError(
            tr("A server's name can have at most {limit} characters.", limit=MAX_NAME_LENGTH)
        )
    if "*" in name:
        raise ConfigError(tr("A server's name cannot hold *, which means any server in a rule."))
    if name != name.strip() or not name.isprintable() or visible(name) != name:
        raise ConfigError(
            tr("A server's name cannot hold invisible characters, or end in a space.")
        )


def check_free(name: str, taken: Container[str]) -> None:
    check_name(name)
    if name in taken:
        raise ConfigError(
            tr("There is already a server named {name}. Pick another name.", name=quoted(name))
        )


def check_url(url: str) -> None:
    """The message never quotes the address, which may hold a secret."""
    if url.lower().startswith(("ws://", "wss://")):
        raise ConfigError(tr(_NO_WEBSOCKET))
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in parts.netloc:
        raise ConfigError(tr('"url" must be a whole address, such as https://example.com/mcp.'))


def check_headers(headers: dict[str, str]) -> None:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise ConfigError(tr("{name} cannot be the name of a header.", name=quoted(name)))
        if not re.fullmatch(r"[\t -~]*", value):
            raise ConfigError(
                tr(
                    "The header {name} holds a line break or a character that is not ASCII.",
                    name=quoted(name),
                )
            )


def join_command(words: Iterable[str], system: str = sys.platform) -> str:
    """A command line in the quotes that this system's users write."""
    if system != "win32":
        return shlex.join(words)
    # A quote is doubled, as cmd.exe and PowerShell both read it.
    return " ".join(
        word if re.fullmatch(r"[\w@%+=:,./\\~-]+", word) else '"' + word.replace('"', '""') + '"'
        for word in words
    )


def split_command(line: str) -> list[str]:
    """Split on spaces, honouring quotes and keeping backslashes."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    try:
        return list(words)
    except ValueError as error:
        raise ConfigError(tr("The command has a quote that is never closed.")) from error


def with_scheme(text: str) -> str:
    """An address that was written without "https://", in full. Any other text is left as it is."""
    if re.fullmatch(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(/\S*)?", text):
        return f"http://{text}"
    # Without a port or the usual ending, it could be the path of a program.
    if re.fullmatch(r"[\w-]+(\.[\w-]+)+(:\d+(/\S*)?|(/[\w.-]+)*/(mcp|sse)/?(\?\S*)?)", text):
        return f"https://{text}"
    return text


def looks_like_entry(value: object) -> bool:
    starts = ("command", "builtin", *URL_KEYS)
    return isinstance(value, dict) and any(isinstance(value.get(key), str | list) for key in starts)


def find_servers(document: JsonObject) -> dict[tuple[str, ...], JsonObject]:
    """The objects that map names to entries, by the keys that lead to each."""
    found: dict[tuple[str, ...], JsonObject] = {}
    for path in _SECTIONS:
        section: Any = document
        for key in path:
            section = section.get(key) if isinstance(section, dict) else None
            if isinstance(section, Repeated):
                raise ConfigError(
                    tr('"{key}" is given twice. Put all the servers under one.', key=key)
                )
        if isinstance(section, dict):
            found[path] = section
        elif section:
            raise ConfigError(
                tr('"{path}" must be an object that gives each server a name.', path=path[-1])
            )
    if not found and document and all(_is_server(value) for value in document.values()):
        return {(): document}
    for key, value in document.items():
        misspelt = re.fullmatch(r"(?i)\s*mcp[-_ ]?servers?\s*", key) and (key,) not in _SECTIONS
        if misspelt and value and () not in found:
            raise ConfigError(tr('{key} must be spelt "mcpServers".', key=quoted(key)))
    return found


def _flag(keys: JsonObject, key: str, default: bool) -> bool:
    word = str(keys.get(key, default)).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ConfigError(tr('"{key}" must be true or false.', key=key))
    return word in ("true", "yes", "on", "1")


def _is_server(value: object) -> bool:
    return looks_like_entry(value) or isinstance(value, Repeated)


def _transport(keys: JsonObject) -> Literal["stdio", "http", "sse"]:
    local = bool(keys.get("command") or keys.get("builtin"))
    remote = any(keys.get(key) for key in URL_KEYS)
    stated = next((scalar_text(keys[key], key) for key in TYPE_KEYS if keys.get(key)), "")
    kind = re.sub(r"[-_\s]", "", stated.lower())
    if kind in ("ws", "wss", "websocket"):
        raise ConfigError(tr(_NO_WEBSOCKET))
    if kind and kind not in _TRANSPORTS:
        raise ConfigError(
            tr('The type {stated} is unknown. Use "stdio", "http" or "sse".', stated=quoted(stated))
        )
    if not local and not remote:
        raise ConfigError(tr('It has no "command" to run and no "url" to connect to. Add one.'))
    if not kind and local and remote:
        raise ConfigError(tr('It has both a "command" and a "url". Remove one.'))
    transport = _TRANSPORTS[kind or ("stdio" if local else "http")]
    if not (local if transport == "stdio" else remote):
        needed = "command" if transport == "stdio" else "url"
        raise ConfigError(
            tr('The type {stated} needs a "{needed}".', stated=quoted(stated), needed=needed)
        )
    return transport


def _local(keys: JsonObject) -> dict[str, Any]:
    env = text_mapping(keys, "env")
    for name in env:
        if not name or "=" in name:
            raise ConfigError(
                tr('{name} in "env" cannot be the name of a variable.', name=quoted(name))
            )
    if builtin := keys.get("builtin"):
        if builtin not in BUILTINS or keys.get("command"):
            raise ConfigError(
                tr(
                    '"builtin" must be "{builtins}", with no "command" beside it.',
                    builtins=BUILTINS[0],
                )
            )
        return {"builtin": builtin, "env": env}
    args = text_list(keys, "args")
    if isinstance(keys["command"], list):
        words = list(text_list(keys, "command"))
    else:
        command = scalar_text(keys["command"], "command").strip()
        words = split_command(command) if _holds_arguments(command) and not args else [command]
    if not words or not words[0].strip():
        raise ConfigError(tr('"command" is empty. Give the program to run.'))
    cwd = scalar_text(keys.get("cwd", ""), "cwd")
    return {"command": words[0].strip(), "args": (*words[1:], *args), "env": env, "cwd": cwd}


def _holds_arguments(command: str) -> bool:
    return bool(re.match(r"""[^\s/\\]+\s|["']""", command))


def _remote(keys: JsonObject) -> dict[str, Any]:
    url = next(scalar_text(keys[key], key) for key in URL_KEYS if keys.get(key)).strip()
    if not re.search(r"[$<]", url) or url.lower().startswith("ws"):
        check_url(url)  # An address with variables is checked once they are expanded.
    headers = {name.strip(): value.strip() for name, value in text_mapping(keys, "headers").items()}
    check_headers(headers)
    return {"url": url, "headers": headers, "oauth": parse_sign_in(keys.get("oauth", {}))}


def text_list(keys: JsonObject, key: str) -> tuple[str, ...]:
    values = keys.get(key) or []
    if not isinstance(values, list | tuple):
        raise ConfigError(tr('"{key}" must be a list, such as ["one", "two"].', key=key))
    return tuple(scalar_text(value, key) for value in values if value is not None)


def _one_or_more(keys: JsonObject, key: str) -> tuple[str, ...]:
    texts = (keys[key],) if isinstance(keys.get(key), str) else text_list(keys, key)
    return tuple(text for text in texts if text.strip())


def text_mapping(keys: JsonObject, key: str) -> dict[str, str]:
    values = keys.get(key) or {}
    if not isinstance(values, dict):
        raise ConfigError(tr('"{key}" must be an object, such as {{"NAME": "value"}}.', key=key))
    return {
        str(name): scalar_text(value, key) for name, value in values.items() if value is not None
    }


def _seconds(keys: JsonObject, key: str, default: float) -> float:
    try:
        seconds = float(scalar_text(keys.get(key, default), key))
    except ValueError:
        seconds = 0
    if not 0 < seconds <= MAX_SECONDS:
        raise ConfigError(
            tr(
                '"{key}" must be a number of seconds, above 0 and up to {limit}.',
                key=key,
                limit=MAX_SECONDS,
            )
        )
    return seconds
