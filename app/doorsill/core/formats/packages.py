"""The exact version of a package that an `npx` or `uvx` entry runs."""

import re
from typing import NamedTuple

from doorsill.core.messages.servers import ServerEntry

_PINS = {
    "npx": re.compile(r"((?:@[\w.-]+/)?\w[\w.-]*)(@)(\d+\.\d+\.\d+[\w.+-]*)", re.ASCII),
    "uvx": re.compile(r"(\w[\w.-]*)(@|==)(\d[\w.+!]*)", re.ASCII),
}


class PinnedPackage(NamedTuple):
    runner: str
    name: str
    separator: str
    version: str

    @property
    def word(self) -> str:
        """The package as the command line has it."""
        return f"{self.name}{self.separator}{self.version}"


def read_pin(runner: str, word: str) -> PinnedPackage | None:
    found = _PINS[runner].fullmatch(word) if runner in _PINS else None
    return PinnedPackage(runner, found[1], found[2], found[3]) if found else None


def pinned_package(entry: ServerEntry) -> PinnedPackage | None:
    """The package, or None for a range, a tag, or an option that may change its source."""
    word = next((word for word in entry.args if word not in ("-y", "--yes")), "")
    return read_pin(entry.command, word)
