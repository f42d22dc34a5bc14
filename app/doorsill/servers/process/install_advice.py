"""Telling from an error which program is missing, and how to install it on this system."""

import platform
import re
from contextlib import suppress
from typing import NamedTuple

from doorsill.addons.catalog import addon_with, shipped_pins
from doorsill.core.language import marked, tr

_FAMILIES = {"debian": "apt", "ubuntu": "apt", "fedora": "dnf", "rhel": "dnf", "arch": "pacman"}
_UV_SCRIPT = "curl -LsSf https://astral.sh/uv/install.sh | sh"  # English
# How env, a shell, cmd.exe, Python, Node.js, GitPython and uv say that a program is missing.
_MISSED = re.compile(
    r"(\w+)\W{0,4}(?:No such file or|(?:command |was |executable )?not found|is not recognized)"
    r"|No such file or directory: '(\w+)'|spawn (\w+) ENOENT|Bad (git) executable"
)


_RUN = marked("To install it, run “{first}”.")
_RUN_EITHER = marked("To install it, run “{first}”, or run “{second}”.")
_RUN_OR_VISIT = marked("To install it, run “{first}”, or get the installer from {second}.")
_RUN_FOR_PYTHON = marked("To install it, run “{first}”, which gives the command python3.")
_SEE = marked("To install it, see {first}.")
_GET_DOCKER = marked("To install it, get Docker Desktop from {first}.")
_GET_PACKAGE = marked("To install it, get the package {first} from your distribution.")


class Way(NamedTuple):
    """A sentence on how to install a program, and the commands or addresses that it names."""

    sentence: str
    first: str
    second: str = ""


class Runtime(NamedTuple):
    """A well-known program that servers need, and how to install it."""

    commands: str  # a pattern
    what: str  # a sentence about {name}
    ways: dict[str, Way]  # by system; "" is for any other


# English: the unmarked strings are commands and addresses.
_RUNTIMES = (
    Runtime(
        "node|npx|npm",
        marked("{name} is part of Node.js, which runs servers that are written in JavaScript."),
        {
            "win32": Way(_RUN, "winget install OpenJS.NodeJS.LTS"),
            "darwin": Way(_RUN_OR_VISIT, "brew install node", "https://nodejs.org"),
            "apt": Way(_RUN, "sudo apt install nodejs npm"),
            "dnf": Way(_RUN, "sudo dnf install nodejs npm"),
            "pacman": Way(_RUN, "sudo pacman -S nodejs npm"),
            "": Way(_SEE, "https://nodejs.org/en/download"),
        },
    ),
    Runtime(
        "uvx?",
        marked(
            "{name} is part of uv, which downloads and runs servers that are written in Python."
        ),
        {
            "win32": Way(_RUN, "winget install --id astral-sh.uv -e"),
            "darwin": Way(_RUN_EITHER, "brew install uv", _UV_SCRIPT),
            "dnf": Way(_RUN, "sudo dnf install uv"),
            "pacman": Way(_RUN, "sudo pacman -S uv"),
            "": Way(_RUN, _UV_SCRIPT),
        },
    ),
    Runtime(
        "git",
        marked("{name} is part of Git, which keeps the history of files."),
        {
            "win32": Way(_RUN, "winget install Git.Git"),
            "darwin": Way(_RUN, "xcode-select --install"),
            "apt": Way(_RUN, "sudo apt install git"),
            "dnf": Way(_RUN, "sudo dnf install git"),
            "pacman": Way(_RUN, "sudo pacman -S git"),
            "": Way(_SEE, "https://git-scm.com/downloads"),
        },
    ),
    Runtime(
        "docker",
        marked("{name} is part of Docker, which runs servers in containers."),
        {
            "win32": Way(_RUN, "winget install Docker.DockerDesktop"),
            "darwin": Way(_GET_DOCKER, "https://docs.docker.com/desktop"),
            "apt": Way(_RUN, "sudo apt install docker.io"),
            "dnf": Way(_RUN, "sudo dnf install moby-engine"),
            "pacman": Way(_RUN, "sudo pacman -S docker"),
            "": Way(_SEE, "https://docs.docker.com/engine/install"),
        },
    ),
    Runtime(
        "python3?|py",
        marked("{name} is part of Python, the language that this server is written in."),
        {
            "win32": Way(_RUN, "winget install Python.Python.3.13"),
            "darwin": Way(_RUN_FOR_PYTHON, "brew install python"),
            "apt": Way(_RUN, "sudo apt install python3 python-is-python3"),
            "dnf": Way(_RUN, "sudo dnf install python3 python-unversioned-command"),
            "pacman": Way(_RUN, "sudo pacman -S python"),
            "": Way(_SEE, "https://www.python.org/downloads"),
        },
    ),
    Runtime(
        "bwrap",
        marked("{name} is part of bubblewrap, which makes the sandbox."),
        {
            "apt": Way(_RUN, "sudo apt install bubblewrap"),
            "dnf": Way(_RUN, "sudo dnf install bubblewrap"),
            "pacman": Way(_RUN, "sudo pacman -S bubblewrap"),
            "": Way(_GET_PACKAGE, "bubblewrap"),
        },
    ),
)


def _with_package_manager(system: str) -> str:
    """`sys.platform`, or on Linux the distribution's package manager where it is known."""
    if system == "linux":
        with suppress(OSError):
            release = platform.freedesktop_os_release()
            related = [release["ID"], *release.get("ID_LIKE", "").split()]
            return next((_FAMILIES[name] for name in related if name in _FAMILIES), system)
    return system


def program_name(command: str) -> str:
    return re.sub(r"\.(exe|cmd)$", "", re.split(r"[\\/]", command)[-1].lower())


def missed_commands(error: str) -> list[str]:
    """The words in an error that may be the names of programs that were not found."""
    return ["".join(groups).lower() for groups in _MISSED.findall(error)]


def how_to_install(command: str, system: str) -> str:
    """Return advice, or nothing for an unknown command."""
    system = _with_package_manager(system)
    name = program_name(command)
    for runtime in _RUNTIMES:
        if re.fullmatch(runtime.commands, name):
            way = runtime.ways.get(system, runtime.ways[""])
            # A running program on Windows never sees a change of PATH.
            then = tr("Then start Doorsill again.") if system == "win32" else tr("Then try again.")
            advice = [
                tr(runtime.what, name=name),
                tr(way.sentence, first=way.first, second=way.second),
                then,
            ]
            if (addon := addon_with(name)) and addon.name in shipped_pins().addons:
                advice.append(
                    tr(
                        "Or get a private copy with “doorsill addons install {name}”.",
                        name=addon.name,
                    )
                )
            return " ".join(advice)
    return ""
