"""Which add-ons there are, and the exact files that each is made of on this computer."""

import hashlib
import platform
import sys
from functools import cache
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from doorsill.core.errors import ConfigError
from doorsill.core.language import marked, tr
from doorsill.core.paths import RESOURCES
from doorsill.core.text import visible


class Addon(NamedTuple):
    """An add-on has either `commands`, for servers, or a `module`, for Doorsill's own Python."""

    name: str  # For one with a `module`, this is also the name of its extra in pyproject.toml.
    title: str
    purpose: str
    main_package: str  # whose version is the add-on's
    commands: tuple[str, ...] = ()
    module: str = ""
    # Only a process of its own imports it. It then has its own copy of all that these need.
    whole: tuple[str, ...] = ()


_ADDONS = (
    Addon(
        "node",
        "Node.js",
        marked("Runs servers that are written in JavaScript."),
        "nodejs",
        commands=("node", "npx", "npm"),
    ),
    Addon(
        "uv",
        marked("uv and Python"),
        marked("Runs servers that are written in Python."),
        "uv",
        commands=("uv", "uvx", "python", "python3"),
    ),
    Addon(
        "git",
        marked("Git"),
        marked("Lets servers work with Git repositories."),
        "git",
        commands=("git",),
    ),
    Addon(
        "aws",
        marked("AWS libraries"),
        marked(
            "Signs in to Amazon Bedrock and to Claude Platform on AWS with your AWS credentials."
        ),
        "boto3",
        module="boto3",
    ),
    Addon(
        "google",
        marked("Google Cloud libraries"),
        marked("Signs in to Google Vertex with your Google Cloud credentials."),
        "google-auth",
        module="google.auth",
    ),
    Addon(
        "viewer",
        marked("Page viewer"),
        marked(
            "Shows the interactive pages of tools, and previews the web pages that Claude writes."
        ),
        "pyside6-webengine",
        module="PySide6.QtWebEngineWidgets",
        whole=("pyside6-essentials", "shiboken6"),
    ),
)
ADDONS = {addon.name: addon for addon in _ADDONS}

_PLATFORMS = {
    ("linux", "x86_64"): "linux-64",
    ("darwin", "arm64"): "osx-arm64",
    ("win32", "AMD64"): "win-64",
}


class CondaFile(Struct, frozen=True):
    file: str  # its path within conda-forge
    sha256: str
    size: int


class Wheel(Struct, frozen=True):
    requirement: str
    sha256: tuple[str, ...]  # one for each version of Python that has a wheel of its own
    size: int


class AddonPin(Struct, frozen=True):
    version: str
    packages: tuple[CondaFile, ...] = ()  # in the order in which they must be installed
    wheels: tuple[Wheel, ...] = ()

    @property
    def size(self) -> int:
        return sum(each.size for each in self.packages) + sum(each.size for each in self.wheels)

    @property
    def fingerprint(self) -> str:
        """A hash of the pin, with Python's version if it has wheels, which are built for one."""
        python = sys.implementation.cache_tag if self.wheels else ""
        return hashlib.sha256(msgspec.json.encode((self, python))).hexdigest()[:8]


class AddonPins(Struct, frozen=True):
    """The contents of a file in resources/addons, which packaging/installers/addon_pins writes."""

    addons: dict[str, AddonPin] = field(default_factory=dict)
    pip: CondaFile | None = None  # installs the wheels where Python has no pip


@cache
def shipped_pins() -> AddonPins:
    if not (name := _PLATFORMS.get((sys.platform, platform.machine()))):
        return AddonPins()
    return msgspec.json.decode((RESOURCES / "addons" / f"{name}.json").read_bytes(), type=AddonPins)


def addon_named(name: str) -> Addon:
    if name not in ADDONS:
        raise ConfigError(
            tr(
                "There is no add-on named {name}. Choose from: {names}.",
                name=visible(name),
                names=", ".join(ADDONS),
            )
        )
    return ADDONS[name]


def addon_with(command: str) -> Addon | None:
    return next((addon for addon in ADDONS.values() if command in addon.commands), None)
