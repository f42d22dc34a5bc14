"""What the programs are that servers most often need, and how each system installs them."""

import platform
import re
from contextlib import suppress
from dataclasses import dataclass

_FAMILIES = {"debian": "apt", "ubuntu": "apt", "fedora": "dnf", "rhel": "dnf", "arch": "pacman"}
_UV_SCRIPT = "run `curl -LsSf https://astral.sh/uv/install.sh | sh`"


@dataclass(frozen=True)
class Runtime:
    commands: str  # a pattern
    what: str
    ways: dict[str, str]  # by system; "" is for any other


_RUNTIMES = (
    Runtime(
        "node|npx|npm",
        "Node.js, which runs servers that are written in JavaScript",
        {
            "win32": "run `winget install OpenJS.NodeJS.LTS`",
            "darwin": "run `brew install node`, or get the installer from https://nodejs.org",
            "apt": "run `sudo apt install nodejs npm`",
            "dnf": "run `sudo dnf install nodejs npm`",
            "pacman": "run `sudo pacman -S nodejs npm`",
            "": "see https://nodejs.org/en/download",
        },
    ),
    Runtime(
        "uvx?",
        "uv, which downloads and runs servers that are written in Python",
        {
            "win32": "run `winget install --id astral-sh.uv -e`",
            "darwin": f"run `brew install uv`, or {_UV_SCRIPT}",
            "dnf": "run `sudo dnf install uv`",
            "pacman": "run `sudo pacman -S uv`",
            "": _UV_SCRIPT,
        },
    ),
    Runtime(
        "docker",
        "Docker, which runs servers in containers",
        {
            "win32": "run `winget install Docker.DockerDesktop`",
            "darwin": "get Docker Desktop from https://docs.docker.com/desktop",
            "apt": "run `sudo apt install docker.io`",
            "dnf": "run `sudo dnf install moby-engine`",
            "pacman": "run `sudo pacman -S docker`",
            "": "see https://docs.docker.com/engine/install",
        },
    ),
    Runtime(
        "python3?|py",
        "Python, the language that this server is written in",
        {
            "win32": "run `winget install Python.Python.3.13`",
            "darwin": "run `brew install python`, which gives the command python3",
            "apt": "run `sudo apt install python3 python-is-python3`",
            "dnf": "run `sudo dnf install python3 python-unversioned-command`",
            "pacman": "run `sudo pacman -S python`",
            "": "see https://www.python.org/downloads",
        },
    ),
    Runtime(
        "bwrap",
        "bubblewrap, which makes the sandbox",
        {
            "apt": "run `sudo apt install bubblewrap`",
            "dnf": "run `sudo dnf install bubblewrap`",
            "pacman": "run `sudo pacman -S bubblewrap`",
            "": "get the package bubblewrap from your distribution",
        },
    ),
)


def this_system(system: str) -> str:
    """`sys.platform`, or on Linux the distribution's package manager where it is known."""
    if system == "linux":
        with suppress(OSError):
            release = platform.freedesktop_os_release()
            kin = [release["ID"], *release.get("ID_LIKE", "").split()]
            return next((_FAMILIES[name] for name in kin if name in _FAMILIES), system)
    return system


def how_to_install(command: str, system: str) -> str:
    """Empty for a command that is not well known. `system` is as `this_system` gives it."""
    name = re.sub(r"\.(exe|cmd)$", "", re.split(r"[\\/]", command)[-1].lower())
    for runtime in _RUNTIMES:
        if re.fullmatch(runtime.commands, name):
            way = runtime.ways.get(system, runtime.ways[""])
            # A running program on Windows never sees a change of PATH.
            then = "start Doorsill again" if system == "win32" else "try again"
            return f"{name} is part of {runtime.what}. To install it, {way}. Then {then}."
    return ""
