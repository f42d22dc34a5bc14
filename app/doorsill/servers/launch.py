"""From an entry to what is run: variables, the program, its environment and its roots."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from doorsill.core.errors import ConfigError
from doorsill.core.servers import ServerEntry
from doorsill.servers import variables
from doorsill.servers.owner import Owner

# All that a child inherits. Anything else may be a secret, as our own API key is.
_INHERITED = re.compile(
    r"""HOME|LOGNAME|PATH|SHELL|TERM|USER|TZ|LANG|LANGUAGE|LC_\w+
    |TMPDIR|TEMP|TMP|XDG_(CACHE|CONFIG|DATA|STATE)_HOME|XDG_RUNTIME_DIR
    |DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|(HTTP|HTTPS|ALL|NO)_PROXY
    |SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE
    |APPDATA|LOCALAPPDATA|HOMEDRIVE|HOMEPATH|USERNAME|USERPROFILE|COMSPEC|PATHEXT|WINDIR
    |SYSTEMDRIVE|SYSTEMROOT|PROGRAMDATA|PROGRAMFILES(\(X86\))?|PROCESSOR_ARCHITECTURE""",
    re.VERBOSE | re.IGNORECASE,
)
_CREDENTIAL = re.compile(
    r"(key|token|secret|password)$|\b(auth|pat|pass|passwd|authorization|cookie)$"
    r"|\b(token|secret|password)\b(?!.*\b(file|path|dir|url|limit|name|type)$)",
    re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_CMD_SPECIAL = re.compile(r'([()\][%!^"`<>&|;, *?])')


@dataclass(frozen=True)
class Program:
    command: list[str]
    env: dict[str, str]
    cwd: Path


def is_credential(name: str) -> bool:
    """Whether a header or variable of this name holds a secret."""
    return bool(_CREDENTIAL.search(name.replace("_", "-")))


async def expand(server: str, entry: ServerEntry, owner: Owner) -> ServerEntry:
    """Fill in variables, from the environment and then from this server's keyring entries."""
    values: dict[str, str | None] = {}
    for name in variables.names_read(entry):
        value = os.environ.get(name)
        kept = None if value else await owner.secret(server, name)
        values[name] = kept or value
        # A folder or user name from the environment would be masked in every result.
        if secret := kept or (is_credential(name) and value):
            owner.hold(secret)
    expanded = variables.expand(entry, values.get)
    for name, value in (expanded.env | expanded.headers | expanded.oauth).items():
        if value.strip() and is_credential(name):
            # The scheme in "Bearer TOKEN" is no secret, and a server may echo the token alone.
            owner.hold(value.split()[-1] if name in expanded.headers else value)
    for text in (expanded.url, *expanded.args, *expanded.env.values()):
        for password in _URL_PASSWORD.findall(text):
            owner.hold(password)
    return expanded


def child_environment(ours: Mapping[str, str], entry_env: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in ours.items() if _INHERITED.fullmatch(name)}
    return {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8", **inherited, **entry_env}


def program_for(expanded: ServerEntry) -> Program:
    """Raises `ConfigError` when the folder or the command does not exist."""
    env = child_environment(os.environ, expanded.env)
    # Never the folder that Doorsill happened to be started in, whose files could be picked up.
    cwd = Path.home() / expanded.cwd
    if not cwd.is_dir():
        raise ConfigError(f'The working folder {cwd} does not exist. Create it, or change "cwd".')
    if expanded.builtin:
        env["DOORSILL_ROOTS"] = json.dumps([str(Path.home() / root) for root in expanded.roots])
        return Program([sys.executable, "-P", "-m", f"doorsill.{expanded.builtin}"], env, cwd)
    program = _find(expanded.command, env.get("PATH", os.defpath), cwd)
    command = [program, *expanded.args]
    return Program(windows_command(command, env) if os.name == "nt" else command, env, cwd)


def _find(command: str, path: str, cwd: Path) -> str:
    if Path(command).name != command:
        file = cwd / os.path.expanduser(command)  # noqa: PTH111
        if found := shutil.which(file):
            return str(found)
        if file.is_file():
            raise ConfigError(f"{file} is not executable. Allow it to run, as with chmod +x.")
        raise ConfigError(f'The command {file} was not found. Correct "command" in its entry.')
    if found := shutil.which(command, path=path):
        return str(Path(found).absolute())
    raise ConfigError(
        f"The command {command} was not found. Install it, or give its whole path. "
        f"Doorsill looked in: {', '.join(path.split(os.pathsep))}"
    )


def windows_command(command: list[str], env: Mapping[str, str]) -> list[str]:
    """The program to run and its whole command line, such that each argument arrives unchanged."""
    program, *arguments = command
    if not program.lower().endswith((".cmd", ".bat")):
        return [program, subprocess.list2cmdline(command)]
    if any("\n" in argument or "\r" in argument for argument in arguments):
        raise ConfigError(f"{program} cannot take an argument with a line break. Remove it.")

    def escape(text: str) -> str:
        return _CMD_SPECIAL.sub(r"^\1", text)

    def quote(text: str) -> str:
        return '"' + re.sub(r'(\\*)("|\Z)', lambda m: m[1] * 2 + (m[2] and '\\"'), text) + '"'

    # cmd.exe reads each argument twice: on this line, and where the script passes on %*.
    words = [escape(program), *(escape(escape(quote(argument))) for argument in arguments)]
    shell = env.get("COMSPEC", r"C:\Windows\System32\cmd.exe")
    return [shell, f'"{shell}" /d /s /c "{" ".join(words)}"']
