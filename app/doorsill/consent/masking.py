"""Keeping secrets out of what Doorsill shows, stores and sends."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from doorsill.consent.key_formats import without_keys
from doorsill.core.formats.content import Content
from doorsill.core.formats.secret_names import is_secret_name

T = TypeVar("T")

# English: Claude reads it, and calls are searched for it.
MASK = "[secret hidden by Doorsill]"
SHORTEST_SECRET = 4
SHORTEST_DISTINCT_SECRET = 8  # Shorter values turn up in ordinary text by chance.
SHORTEST_ENCODED_SECRET = 12

# Letters that can be pronounced. A generated password, such as Gmail's 16 letters, is longer.
_WORD = re.compile(r"(?!.*(?i:[^aeiouy]){5})(?:[A-Z]?[a-z]{1,13}|[A-Z]{1,13})")
# What comes before a password: a user in an address, SQL's phrase, or a name and a separator.
_BEFORE_PASSWORD = r"""(?P<before>
    ://[^/\s:@]*+:(?=[^/\s]*@)
  | (?i:identified\ by)\ ['"]
  | (?<![\w.-])(?P<name>[\w.-]{1,80}+) \\?["']? (?:[ \t]*[:=][ \t]*|\ is\ |[ \t]|",\s*) \\?["'`]?
)"""


class Masker:
    """Hides a secret wherever it occurs, and a short or ordinary word only as a password."""

    def __init__(self) -> None:
        self._secrets: list[str] = []
        self._encoded: list[str] = []  # in base64
        self._words: dict[str, re.Pattern[str]] = {}

    def hold(self, secret: str) -> None:
        if len(secret) < SHORTEST_SECRET or secret in self._secrets or secret in self._words:
            return
        if len(secret) < SHORTEST_DISTINCT_SECRET or _WORD.fullmatch(secret):
            pattern = rf"{_BEFORE_PASSWORD}{re.escape(secret)}(?![\w-])"
            self._words = self._words | {secret: re.compile(pattern, re.VERBOSE)}
            return
        # A result may quote it inside JSON or inside an address, or decode it from an address.
        forms = {secret, json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]}
        forms.add(quote(secret, safe="", errors="replace"))
        # Longest first, so that one secret inside another leaves no remainder.
        self._secrets = sorted(forms.union(self._secrets), key=len, reverse=True)
        self._encoded = sorted({*self._encoded, *_in_base64(secret)}, key=len, reverse=True)
        self.hold(unquote(secret))

    @property
    def secrets(self) -> list[str]:
        """The held secrets that are hidden wherever they occur, longest first."""
        return list(self._secrets)

    def finds_secret(self, value: object) -> bool:
        return self.mask(value) != value

    def secrets_in(self, text: str) -> list[str]:
        """The held secrets that are hidden wherever they occur, and that occur in this text."""
        return [secret for secret in self._secrets if secret in text]

    def mask(self, value: T) -> T:
        """A JSON value with every held secret replaced."""
        masked: T = self._mask(value) if self._secrets or self._words else value
        return masked

    def mask_content(self, content: Content, *, keys: bool = False) -> Content:
        """Pictures and binary files keep their bytes. `keys` also masks as `mask_keys` does."""
        if self.finds_secret([content.title, content.uri]):
            content = content._replace(title=self.mask(content.title), uri=self.mask(content.uri))
        if content.kind in ("image", "file"):
            return content
        text = content.data.decode()
        return content._replace(data=self.mask(mask_keys(text) if keys else text).encode())

    def _mask(self, value: Any, name: str = "") -> Any:
        if isinstance(value, str):
            return MASK if value in self._words and is_secret_name(name) else self._mask_text(value)
        if isinstance(value, dict):
            return {
                self._mask(key): self._mask_written(item)
                if isinstance(item, str) and _is_binary(value, key)
                else self._mask(item, str(key))
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            # In a command line, an option is the name of the word that follows it.
            options = (item if isinstance(item, str) and item[:1] == "-" else "" for item in value)
            return _array_like(value, map(self._mask, value, ("", *options)))
        return value

    def _mask_text(self, text: str) -> str:
        for encoded in self._encoded:
            text = text.replace(encoded, MASK)
        return self._mask_written(text)

    def _mask_written(self, text: str) -> str:
        """Mask secrets as they are written. Base64 stays whole, to be decoded and masked later."""
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        for word, pattern in self._words.items():
            if word in text:
                text = pattern.sub(_mask_password, text)
        return text


def _in_base64(secret: str) -> Iterator[str]:
    """The characters that the secret alone determines, for each offset at which it may start."""
    data = secret.encode(errors="replace")
    for offset in range(3) if len(data) >= SHORTEST_ENCODED_SECRET else ():
        encoded = b64encode(bytes(offset) + data).decode()
        yield encoded[(offset * 4 + 2) // 3 : (offset + len(data)) * 4 // 3]


def mask_keys(value: T) -> T:
    """A server's JSON answer with private keys and keys of well-known formats replaced."""
    # One pass over all the strings together settles the usual case, in which there is no key.
    joined = "\0".join(_strings(value))
    masked: T = value if without_keys(joined, MASK) == joined else _mask_keys(value)
    return masked


def _strings(value: Any) -> Iterator[str]:
    stack = [value]
    while stack:
        if isinstance(item := stack.pop(), str):
            yield item
        elif isinstance(item, list | tuple):
            stack += item
        elif isinstance(item, dict):
            stack += (
                part for pair in item.items() if not _is_binary(item, pair[0]) for part in pair
            )


def _mask_keys(value: Any) -> Any:
    if isinstance(value, str):
        return without_keys(value, MASK)
    if isinstance(value, dict):
        return {
            _mask_keys(name): item if _is_binary(value, name) else _mask_keys(item)
            for name, item in value.items()
        }
    return _array_like(value, map(_mask_keys, value)) if isinstance(value, list | tuple) else value


def _array_like(original: object, items: Iterator[Any]) -> list[Any] | tuple[Any, ...]:
    """An array without secrets must still equal its original."""
    return list(items) if isinstance(original, list) else tuple(items)


def _is_binary(block: dict[str, Any], name: str) -> bool:
    """Whether this field of a content block is base64, which could look like a key by chance."""
    is_media = name == "data" and block.get("type") in ("image", "audio")
    return is_media or (name == "blob" and "uri" in block)


def _mask_password(found: re.Match[str]) -> str:
    is_password = found["name"] is None or is_secret_name(found["name"])
    return found["before"] + MASK if is_password else found[0]
