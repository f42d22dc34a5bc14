"""Finding a command as the user's terminal would."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from doorsill.core.errors import ConfigError
from doorsill.core.language import tr
from doorsill.servers.process import login_environment
from doorsill.servers.process.install_advice import how_to_install
from doorsill.servers.process.placeholders import is_placeholder

# PATHEXT also lists scripts, such as .js, that cannot be started as a process.
_WINDOWS_PROGRAMS = (".com", ".exe", ".bat", ".cmd")


class LoginShell:
    """The PATH that the user's profile sets, which a program opened from a dock does not get."""

    def __init__(self) -> None:
        self._asking = threading.Lock()
        self._path = ""
        self._answered = float("-inf")

    async def locate(self, command: str, env: Mapping[str, str], cwd: Path) -> tuple[str, str]:
        """The program, and the PATH to run it with."""
        path, shell = env.get("PATH", os.defpath), env.get("SHELL")
        if sys.platform == "win32" or not shell:
            return find(command, env, cwd), path
        began, silent = time.monotonic(), ""
        if login_environment.is_from_terminal(env):
            with suppress(ConfigError):
                return find(command, env, cwd), path
        # The cached PATH is used unless it lacks the command, which may be newly installed.
        for since in (float("-inf"), began):
            theirs = await asyncio.to_thread(self._path_since, since, shell)
            path = self.known_path(env)
            try:
                return find(command, {**env, "PATH": path}, cwd), path
            except ConfigError as error:
                problem = str(error)
        if not theirs:
            silent = "\n" + tr(
                "Your shell, {shell}, did not tell its PATH. Its profile may hang or fail.",
                shell=shell,
            )
        raise ConfigError(problem + silent)

    def known_path(self, env: Mapping[str, str]) -> str:
        """The PATH of `env`, after the shell's if that has been asked for."""
        folders = f"{self._path}{os.pathsep}{env.get('PATH', os.defpath)}".split(os.pathsep)
        return os.pathsep.join(dict.fromkeys(filter(None, folders)))

    def _path_since(self, since: float, shell: str) -> str:
        with self._asking:
            if self._answered <= since:
                self._path = login_environment.read(shell).get("PATH", "")
                self._answered = time.monotonic()
            return self._path


def find(command: str, env: Mapping[str, str], cwd: Path, system: str = sys.platform) -> str:
    """The program's whole path. Raises `ConfigError` with where it was looked for."""
    windows = system == "win32"
    if windows:
        env = {name.upper(): value for name, value in env.items()}
    folders = env.get("PATH", os.defpath).split(";" if windows else ":")
    folders = [folder.strip('"') if windows else folder for folder in folders if folder]
    has_folder = Path(command).name != command
    files = [cwd / command] if has_folder else [cwd / folder / command for folder in folders]
    for file in files:
        found = _windows_program(file, env) if windows else shutil.which(file)
        # A placeholder that is named by its whole path is the user's choice.
        if found and (has_folder or not is_placeholder(Path(found), system)):
            return str(found)
    advice = how_to_install(command, system)
    if not has_folder:
        missing = tr("The command {command} was not found.", command=command)
        advice = advice or tr("Install it, or give its whole path.")
        looked = tr("Doorsill looked in: {names}", names=", ".join(folders))
        raise ConfigError(f"{missing} {advice} {looked}")
    if not files[0].is_file():
        hint = " " + tr('Arguments belong in "args".') if " " in command else ""
        raise ConfigError(
            tr('The command {path} was not found. Correct "command" in its entry.', path=files[0])
            + hint
        )
    if windows:
        raise ConfigError(
            tr('{path} is not executable. Put what runs it in "command".', path=files[0])
        )
    raise ConfigError(
        tr("{path} is not executable. Allow it to run, as with chmod +x.", path=files[0])
    )


def _windows_program(file: Path, env: Mapping[str, str]) -> Path | None:
    """Skip a file with no extension: the npx beside npx.cmd is a script for other systems."""
    listed = env.get("PATHEXT", "").lower().split(";")
    endings = [ending for ending in listed if ending in _WINDOWS_PROGRAMS] or _WINDOWS_PROGRAMS
    named = [file] if file.suffix.lower() in _WINDOWS_PROGRAMS else []
    candidates = [*named, *(Path(f"{file}{ending}") for ending in endings)]
    return next(filter(os.path.isfile, candidates), None)


def windows_command(command: list[str], env: Mapping[str, str]) -> list[str]:
    """The program to run and its whole command line, such that each argument arrives unchanged."""
    program, *arguments = command
    if not program.lower().endswith((".cmd", ".bat")):
        return [program, subprocess.list2cmdline(command)]
    if any("\n" in argument or "\r" in argument for argument in arguments):
        raise ConfigError(
            tr("{program} cannot take an argument with a line break. Remove it.", program=program)
        )

    words = " ".join([f'"{_keep_percent(program)}"', *map(_batch_argument, arguments)])
    shell = env.get("COMSPEC", r"C:\Windows\System32\cmd.exe")
    return [shell, f'"{shell}" /e:on /v:off /d /s /c "{words}"']


def _batch_argument(text: str) -> str:
    """Quotes hold however often cmd.exe reads them, so a script may use `%~1` or `%*`."""
    if re.fullmatch(r"[\w#$*+./:?@\\-]+", text):
        return text
    doubled = re.sub(r'(\\*)("|\Z)', lambda found: found[1] * 2 + found[2] * 2, text)
    return f'"{_keep_percent(doubled)}"'


def _keep_percent(text: str) -> str:
    """Quotes do not stop `%name%`. An empty slice of a variable after each sign does."""
    return text.replace("%", "%%cd:~,%")
