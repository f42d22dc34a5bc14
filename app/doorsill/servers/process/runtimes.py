"""Finding a server's program among the user's own and the add-ons', and what an entry lacks."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from doorsill.addons.catalog import addon_with
from doorsill.addons.store import AddonStore
from doorsill.core.errors import ConfigError
from doorsill.core.messages.servers import ServerEntry
from doorsill.servers.process.find_command import LoginShell, find
from doorsill.servers.process.install_advice import missed_commands, program_name
from doorsill.servers.process.placeholders import with_addons

# Most systems have Python under only one of its names.
_OTHER_NAMES = {"python": "python3"} | ({"python3": "python"} if sys.platform == "win32" else {})
# A package that is fetched from a repository, and the reference server, which runs git.
_NEEDS_GIT = re.compile(r"(--from=)?(git\+|github:)|\S+ ?@ ?git\+|mcp[-_]server[-_]git($|[@=<>])")


class CommandFinder:
    """Looks on the user's PATH first, and in the add-ons last."""

    def __init__(self, addons: AddonStore) -> None:
        self.addons = addons
        self._shell = LoginShell()

    async def locate(
        self, command: str, env: Mapping[str, str], cwd: Path, *, ask_shell: bool = True
    ) -> tuple[str, str]:
        """The program, and the PATH to run it with. Raises `ConfigError` if there is none."""
        ours = self.addons.program_folders()
        try:
            program, path = await self.locate_own(command, env, cwd, ask_shell=ask_shell)
        except ConfigError:
            for name in (command, _OTHER_NAMES.get(command, command)) if ours else ():
                with suppress(ConfigError):
                    program = find(name, {**env, "PATH": os.pathsep.join(ours)}, cwd)
                    break
            else:
                raise
            path = self._shell.known_path(env) if ask_shell else env["PATH"]
        return program, with_addons(path, ours)

    async def locate_own(
        self, command: str, env: Mapping[str, str], cwd: Path, *, ask_shell: bool = True
    ) -> tuple[str, str]:
        """As `locate`, without the add-ons."""
        try:
            if ask_shell:
                return await self._shell.locate(command, env, cwd)
            return find(command, env, cwd), env["PATH"]
        except ConfigError:
            if other := _OTHER_NAMES.get(command):
                path = self._shell.known_path(env) if ask_shell else env["PATH"]
                with suppress(ConfigError):
                    return find(other, {**env, "PATH": path}, cwd), path
            raise


def commands_needed(entry: ServerEntry, error: str = "") -> list[str]:
    """The commands that an entry looks up on the PATH, as far as it and its `error` show."""
    needed = [name for name in missed_commands(error) if addon_with(name)]
    # A PATH of the entry's own may lead to any of them.
    if not entry.command or "PATH" in map(str.upper, entry.env):
        return list(dict.fromkeys(needed))
    command = entry.command
    if program_name(command) == "cmd" and len(entry.args) > 1 and entry.args[0].lower() == "/c":
        command = entry.args[1]
    if re.fullmatch(r"[\w.+-]+", command):
        needed.append(program_name(command) if addon_with(program_name(command)) else command)
    if addon_with(program_name(command)) and any(map(_NEEDS_GIT.match, entry.args)):
        needed.append("git")
    return list(dict.fromkeys(needed))
