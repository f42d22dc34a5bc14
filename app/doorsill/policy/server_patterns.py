"""Recognising a server by what it runs or contacts. Its name, which users choose, never counts."""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from doorsill.core.errors import ConfigError
from doorsill.core.formats.config_text import quoted
from doorsill.core.formats.server_entry import join_command
from doorsill.core.language import tr
from doorsill.core.messages.servers import ServerEntry
from doorsill.servers.config.variables import at_home

ANY_FURTHER_WORDS = "..."
_DEFAULT_PORTS = {"http": 80, "https": 443}


class WebAddress(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str


class ServerPattern(NamedTuple):
    """Exactly one of `builtin`, `url` and `command` is set."""

    builtin: str = ""
    url: str = ""
    command: tuple[str, ...] = ()
    env: tuple[str, ...] = ()  # the variables that a permitted entry may set
    cwd: str = ""  # the working folder that a permitted entry may have

    def describe(self) -> str:
        words = (word if " " not in word else join_command([word]) for word in self.command)
        return (
            self.url or " ".join(words) or tr("{builtin} (part of Doorsill)", builtin=self.builtin)
        )

    def is_exactly(self, entry: ServerEntry) -> bool:
        """The strict test, for permitting. See also `unlisted_extras`."""
        if self.url:
            wanted, found = web_address(self.url), web_address(entry.url)
            if not (wanted and found):
                return False
            same_service = (found.scheme, found.port) == (wanted.scheme, wanted.port)
            return same_service and _is_within(found, wanted)
        if self.builtin or not entry.command:
            return bool(self.builtin) and self.builtin == entry.builtin
        patterns, words = self.command, (entry.command, *entry.args)
        if patterns[-1] == ANY_FURTHER_WORDS:
            patterns, words = patterns[:-1], words[: len(patterns) - 1]
        return len(patterns) == len(words) and all(map(_is_word, patterns, words))

    def unlisted_extras(self, entry: ServerEntry) -> list[str]:
        """A variable such as NODE_OPTIONS, or a working folder, changes what a command runs."""
        extras = [name for name in entry.env if not any(fnmatchcase(name, p) for p in self.env)]
        return extras + ["cwd"] * bool(entry.cwd and not _is_word(self.cwd, entry.cwd))

    def resembles(self, entry: ServerEntry) -> bool:
        """The loose test, for forbidding. It sees through a wrapper, a path and a version."""
        if self.builtin:
            return self.builtin == entry.builtin or f"doorsill.{self.builtin}" in entry.args
        line = " ".join((entry.url, entry.command, *entry.args))
        if self.url:
            # A bridge such as mcp-remote has the address among its arguments or variables.
            urls = re.findall(r"(?i)https?://[^\s\"']+", " ".join((line, *entry.env.values())))
            wanted = web_address(self.url.lower())
            return any(_is_within(web_address(url.lower()), wanted) for url in urls)
        words = iter(re.findall(r"[^\s\"';&|]+", line.lower()))
        patterns = " ".join(self.command).lower().split()
        return bool(entry.command) and all(
            any(_resembles_word(pattern, word) for word in words)
            for pattern in patterns
            if pattern != ANY_FURTHER_WORDS
        )


def web_address(url: str) -> WebAddress | None:
    try:
        parts = urlsplit(url.replace("\\", "/"))
        host = (parts.hostname or "").encode("idna").decode().removesuffix(".")
        port = parts.port or _DEFAULT_PORTS[parts.scheme]
    except (ValueError, KeyError):
        return None
    path = posixpath.normpath("/" + unquote(parts.path).lstrip("/"))
    # Libraries disagree about a backslash, so such an address has a scheme that permits nothing.
    return WebAddress("" if "\\" in url else parts.scheme, host, port, path) if host else None


def check_url_pattern(url: str) -> None:
    address = web_address(url)
    if not address or not re.fullmatch(r"\*|(\*\.)?[\w.:-]+", address.host) or "?" in url:
        raise ConfigError(
            tr(
                "{url} is not an address without a query. Write one such as "
                "https://mcp.example.com/mcp, or https://*.example.com for its subdomains.",
                url=quoted(url),
            )
        )


def _is_within(found: WebAddress | None, wanted: WebAddress | None) -> bool:
    if not (found and wanted and fnmatchcase(found.host, wanted.host)):
        return False
    below = _as_regex(wanted.path.removesuffix("/*").rstrip("/")) + "(/.*)?"
    return bool(re.fullmatch(below, found.path, re.DOTALL))


def _is_word(pattern: str, word: str) -> bool:
    pattern, word = at_home(pattern), at_home(word)
    climbs_out = "*" in pattern and pattern != "*" and ".." in re.split(r"[/\\]", word)
    return not climbs_out and bool(re.fullmatch(_as_regex(pattern), word, re.DOTALL))


def _resembles_word(pattern: str, word: str) -> bool:
    endings = r"(\.(exe|cmd|bat))?([@:/\\\[=<>~].*)?"
    return bool(re.fullmatch(rf"(.*[/\\=:])?{_as_regex(pattern)}{endings}", word))


def _as_regex(pattern: str) -> str:
    # After "@" a star stands for a version, since "name@npm:other" would run another package.
    pieces = re.split(r"(@\*$|\*)", pattern)
    wildcards = {"*": ".*", "@*": r"@(latest|\d[\w.+-]*)(?<!\.tgz)(?<!\.tar)(?<!\.gz)"}
    return "".join(wildcards.get(piece) or re.escape(piece) for piece in pieces)
