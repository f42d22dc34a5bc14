"""Finding and replacing the secrets in an entry, and locating a server's sign-in tokens."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from doorsill.core.formats.secret_names import is_plain_name, is_secret_name
from doorsill.core.formats.server_entry import URL_KEYS, as_written, describe, parse_entry
from doorsill.core.formats.sign_in_keys import PUBLIC_ADDRESSES, sign_in_key
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.servers import ServerEntry
from doorsill.servers.config.variables import GENERATED_REFERENCE, REFERENCE, at_home, secret_name

_KNOWN_TOKEN = (
    r"\b(?:(?:sk|pk|rk|xox[a-z]|glpat|tvly)[-_]|gh[pousr]_|github_pat_|hf_|ntn_|AKIA|AIza|eyJ)"
    r"(?=[\w.-]{0,200}[A-Z0-9])[\w.-]{16,}"
)
_SCHEME = r"(?i)(?:bearer|basic|token) +"
# These patterns find a secret within a longer text. Each match ends with the secret.
_IN_TEXT = (
    r"://[^/\s:@]*:(?P<secret>[^/\s]+)(?=@)",
    r'"(?P<name>[\w-]{1,80})"\s*:\s*"(?P<secret>[^"]+)',
    r"(?<![^?&;\s])(?P<name>[\w.-]{1,80})=(?P<secret>[^&;#\s]+)",
    r"\bBearer +(?P<secret>[^\s\"']+)",
    rf"(?P<secret>{_KNOWN_TOKEN})",
)
# Some services put the key in the address's path.
_IN_PATH = r"(?<=[^/]/)(?=[\w=-]*\d)(?=[\w=-]*[A-Za-z])(?P<secret>[\w=-]{24,})(?=[/?]|$)"
# A switch or a path is no secret. Only known folders count, because Base64 can start with "/".
_HARMLESS = re.compile(
    r"(?i)|true|false|none|[01]|(~|\.\.?|[a-z]:)[/\\].*|/(home|users|etc|var|run|opt)/.*"
    r"|sqlite:///[^?]*"
)
HIDDEN = "***"

# A store takes a label and a secret, and returns the replacement, or None to keep the secret.
StoreSecret = Callable[[str, str], str | None]


def lift_secrets(entry: JsonObject) -> tuple[JsonObject, dict[str, str]]:
    """The entry with references for its secrets, and those secrets by variable name."""
    names: dict[str, str] = {}

    def store(label: str, secret: str) -> str:
        return f"${{{names.setdefault(secret, secret_name(label))}}}"

    return replace_secrets(entry, store), {name: secret for secret, name in names.items()}


def describe_discreetly(entry: ServerEntry) -> str:
    """The command line or address for a list or a record, without the secrets written in it."""
    return describe(without_secrets(entry))


def without_secrets(entry: ServerEntry, store: StoreSecret = lambda *_: HIDDEN) -> ServerEntry:
    """A checked or expanded entry, with what `store` returns in place of each secret."""

    def named(values: dict[str, str]) -> dict[str, str]:
        return {name: _named(name, value, store) for name, value in values.items()}

    return replace(
        entry,
        args=tuple(_arguments(entry.args, store)),
        env=named(entry.env),
        url=_inside("url", entry.url, store),
        headers=named(entry.headers),
        oauth=_sign_in(entry.oauth, store),
    )


def is_secret_variable(name: str, value: str, *, in_keyring: bool = False) -> bool:
    """Whether the whole value is a secret. A folder or a user name must not be masked."""
    named = is_secret_name(name) or GENERATED_REFERENCE.fullmatch(f"${{{name}}}")
    is_secret = named or (in_keyring and not is_plain_name(name))
    return bool(is_secret) and not (is_existing_path(value) or _HARMLESS.fullmatch(value))


def is_existing_path(value: str) -> bool:
    path = at_home(value)
    return os.path.isabs(path) and os.path.exists(path)  # noqa: PTH110, PTH117 (These never raise.)


def public_part(name: str, secret: str) -> str:
    """What stays the same when a secret is rotated: the host and path of a connection string."""
    is_address = "://" in secret or "DSN" in name.upper() or is_existing_path(secret)
    return _inside("", secret, lambda *_: HIDDEN) if is_address else HIDDEN


def replace_secrets(entry: JsonObject, store: StoreSecret) -> JsonObject:
    """Replace each secret with what `store` returns. Raises `ConfigError` for a bad entry."""
    plain = as_written(parse_entry(entry))
    changed: JsonObject = {}
    for key in ("env", "headers"):
        # Variables beside a "url" are unused, but their secrets would still be in the file.
        if isinstance(values := plain.get(key, entry.get(key)), dict):
            changed[key] = {name: _named(name, value, store) for name, value in values.items()}
    if "oauth" in plain:
        changed["oauth"] = _sign_in(entry["oauth"], store)
    for key in URL_KEYS:
        if isinstance(entry.get(key), str):
            changed[key] = _inside("url", entry[key], store)
    if args := plain.get("args"):
        lifted = _arguments(args, store)
        if lifted != args:
            changed |= {"command": plain["command"], "args": lifted}
    return entry | changed


def secrets_within(text: str) -> list[str]:
    """The passwords and keys in a text that is no secret as a whole, such as an address."""
    found: list[str] = []
    _inside("", text, lambda _, secret: found.append(secret))
    return found


def _sign_in(keys: JsonObject, store: StoreSecret) -> JsonObject:
    return {
        name: value if sign_in_key(name) in PUBLIC_ADDRESSES else _named(name, value, store)
        for name, value in keys.items()
    }


def _arguments(args: Sequence[str], store: StoreSecret) -> list[str]:
    return [_argument(*pair, store) for pair in zip(["", *args], args, strict=False)]


def _argument(before: str, argument: str, store: StoreSecret) -> str:
    if pair := re.fullmatch(r"(?s)(--?[\w.-]+=)(?!--?[\w.-]+=)(.*)", argument):
        return pair[1] + _argument(pair[1][:-1], pair[2], store)
    if re.fullmatch(r"--?[\w-]+", before) and is_secret_name(before) and argument[:1] != "-":
        return str(_named(before, argument, store))
    if pair := re.fullmatch(r"(?s)([\w.-]+)(=|:(?!//) *)(.+)", argument):
        is_header = before in ("-H", "--header", "--headers") or pair[2] == ": "
        # With spaces, NAME=value may be the start of a shell script, which must stay readable.
        is_variable = pair[2] == "=" and (" " not in argument or before in ("-e", "--env"))
        if is_variable or is_header:
            return f"{pair[1]}{pair[2]}{_named(pair[1], pair[3], store)}"
    return _inside("argument", argument, store)


def _named(name: str, value: Any, store: StoreSecret) -> Any:
    if not isinstance(value, str):
        return value
    if _HARMLESS.fullmatch(value) or not is_secret_name(name) or REFERENCE.search(value):
        return _inside(name, value, store)
    return _whole(name, value, store)


def _whole(name: str, value: str, store: StoreSecret) -> str:
    start = scheme.end() if (scheme := re.match(_SCHEME, value)) else 0
    return value[:start] + (store(name, value[start:]) or value[start:])


def _inside(label: str, text: str, store: StoreSecret) -> str:
    def lifted(found: re.Match[str]) -> str:
        name, secret = found.groupdict().get("name"), found["secret"]
        if REFERENCE.search(secret) or (name and not is_secret_name(name)):
            return found[0]
        if any(each.start() < found.end() <= each.end() for each in REFERENCE.finditer(text)):
            return found[0]  # The match is the default in ${NAME:-default}.
        return found[0].removesuffix(secret) + _whole(name or label, secret, store)

    for pattern in (*_IN_TEXT, _IN_PATH) if text.startswith("http") else _IN_TEXT:
        text = re.sub(pattern, lifted, text)
    return text


# This secret encrypts a server's sign-in tokens.
TOKEN_KEY_NAME = "DOORSILL_OAUTH_KEY"


def token_folder(data: Path, server: str) -> Path:
    return data / "sign-ins" / hashlib.sha256(server.encode()).hexdigest()[:32]
