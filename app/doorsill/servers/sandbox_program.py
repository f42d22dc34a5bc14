"""Which files make up a server's program, and so have to be readable in its sandbox."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".php", ".sh", ".jar", ".dll")
_PROJECT_FILES = ("package.json", "pyproject.toml", "requirements.txt", "manifest.json")
_PROJECT_OPTIONS = ("--directory", "--project")
# Programs that others start by name.
_COMPANIONS = {"uvx": "uv", "npx": "node"}
# The first form is how pip and uv name an interpreter whose path is long or has spaces.
_FIRST_LINE = re.compile(
    rb"""#!/bin/sh\n'''exec' ['"]?([^'"]+?)['"]? "\$0|#! *(?:\S*/env +(?:-S +)?)?(\S+)"""
)


def program_files(command: Sequence[str], path: str, cwd: Path) -> list[Path]:
    """Never the home folder or one above it. Other folders in the arguments are data."""
    program, *arguments = command
    found = [cwd, *_installed(Path(program), path, set())]
    if Path(program).name == "uv":
        found += [cwd / value for key, value in pairwise(arguments) if key in _PROJECT_OPTIONS]
    scripts = (cwd / argument for argument in arguments if argument.endswith(_SCRIPTS))
    if script := next(filter(os.path.isfile, scripts), None):
        real = script.resolve()
        projects = (f for f in real.parents if any((f / name).exists() for name in _PROJECT_FILES))
        found += [script, _modules_around(real) or next(projects, real)]
    home = Path.home().resolve()
    return [file for file in found if file.exists() and not home.is_relative_to(file.resolve())]


def _installed(program: Path, path: str, seen: set[Path]) -> Iterator[Path]:
    if program in seen:
        return
    seen.add(program)
    yield program
    real = program.resolve()
    if modules := _modules_around(real):
        yield modules
    for prefix in {file.parent.parent for file in (program, real) if file.parent.name == "bin"}:
        if (prefix / "pyvenv.cfg").exists():
            yield prefix
        elif prefix not in (Path.home(), Path.home() / ".local"):
            # Such as one version under nvm or pyenv. The rest of a prefix may hold credentials.
            yield from (prefix / name for name in ("bin", "lib", "lib64", "libexec"))
    for name in filter(None, (_interpreter(real), _COMPANIONS.get(program.name))):
        if other := shutil.which(name, path=f"{path}:{program.parent}"):
            yield from _installed(Path(other), path, seen)


def _modules_around(file: Path) -> Path | None:
    return next((f for f in reversed(file.parents) if f.name == "node_modules"), None)


def _interpreter(script: Path) -> str:
    with suppress(OSError), script.open("rb") as file:
        if line := _FIRST_LINE.match(file.read(1000)):
            return os.fsdecode(line[1] or line[2])
    return ""
