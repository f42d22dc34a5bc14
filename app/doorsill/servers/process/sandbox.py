"""Confining a server with bubblewrap, so that its roots are a real boundary."""

import errno
import hashlib
import os
import platform
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import doorsill
from doorsill.core.errors import ConfigError
from doorsill.core.files import write_atomically
from doorsill.core.language import marked, tr
from doorsill.core.paths import Home
from doorsill.core.text import one_line
from doorsill.servers.process.install_advice import how_to_install
from doorsill.servers.process.launch import ServerProgram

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
    """The files that a command needs to run, but never the home folder or one above it."""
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
            # This prefix may be a version under nvm or pyenv. The rest may hold credentials.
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


_SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /etc /etc/resolv.conf /opt /nix/store".split()
_CERTIFICATES = "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE"
# Places outside the sandbox. Without them, programs fall back on the home folder.
_OUTSIDE = re.compile(r"(WAYLAND_)?DISPLAY|XAUTHORITY|(XDG|DBUS)_\w+|TMPDIR|TMP|TEMP")
# A document written to /tmp would vanish with the sandbox, so that fails. A program's scratch
# files go to the folder that TMPDIR names. Java needs an option for that, and .NET keeps its locks
# in /tmp whatever it is told.
_SHARED_TEMPORARY = (Path("/tmp"), Path("/var/tmp"))
_SCRATCH = {"TMPDIR": "/dev/shm", "JAVA_TOOL_OPTIONS": "-Djava.io.tmpdir=/dev/shm"}
_DOTNET_LOCKS = Path("/tmp/.dotnet")
_OFFLINE = {"npm_config_offline": "true", "UV_OFFLINE": "1"}
# By processor: its name in a seccomp filter, and the number of socket().
_PROCESSORS = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_TRIAL_SECONDS = 20
# Where package managers put what they can fetch again, relative to the home folder.
# English: these are names.
DOWNLOADS = ".cache .npm .bun .deno .yarn .m2 .nuget .local/share/uv .local/share/pnpm go".split()
_STATE_FOLDERS = (".config", ".dotnet", *(name.partition("/")[0] for name in DOWNLOADS))
_OR_OFF = marked(
    "The server was not started. To run it with all your rights, turn its sandbox off."
)
_ADVICE = marked(
    "It runs in a sandbox, where it sees only its folders and its own program. If it "
    "needs a folder of its own, create that folder and add it to the server's folders."
)
_OFFLINE_ADVICE = marked('If it has to download itself, start it once with the sandbox "online".')


def private_home(data: Path, server: str) -> Path:
    """What a sandboxed server sees as the home folder. Its downloads and state stay there."""
    return data / "sandboxes" / hashlib.sha256(server.encode()).hexdigest()[:32]


def remove_private_files(data: Path, server: str, keep_in: Path) -> None:
    """Delete a server's downloads, and move whatever else its home holds to `keep_in`."""
    private = private_home(data, server)
    # Some package managers, such as Go's, leave folders that cannot be written to.
    for parent, folders, _ in os.walk(private):
        for folder in (Path(parent, name) for name in folders):
            with suppress(OSError):
                if not folder.is_symlink():
                    folder.chmod(0o700)
    for name in DOWNLOADS:
        # The server may have left a link on the way, which would lead to the user's own files.
        if (private / name).resolve() == private.resolve() / name:
            shutil.rmtree(private / name, ignore_errors=True)
    # The empty files are mount points.
    if any(file.is_file() and file.stat().st_size for file in private.rglob("*")):
        keep_in.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        private.rename(keep_in)
    shutil.rmtree(private, ignore_errors=True)
    _filter_file(private).unlink(missing_ok=True)


def confine(
    program: ServerProgram,
    roots: Sequence[Path],
    private: Path,
    *,
    online: bool,
    system: str = sys.platform,
) -> ServerProgram:
    """Wrap a program in bwrap, after a blocking trial run. Raises `ConfigError` if that fails."""
    if system != "linux":
        raise ConfigError(tr("The sandbox works on Linux alone. {advice}", advice=_OR_OFF))
    # Our own PATH is searched, since the server's may lead into a folder that it can write to.
    if not (bwrap := shutil.which("bwrap")):
        how = how_to_install("bwrap", system)
        raise ConfigError(tr("The sandbox needs the command bwrap.") + f" {how} {_OR_OFF}")
    env = {name: value for name, value in program.env.items() if not _OUTSIDE.fullmatch(name)}
    env = _SCRATCH | env
    command = [bwrap, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    # These variables would load code into the keeper and bwrap, which run outside.
    for name in [name for name in env if name.startswith(("LD_", "GCONV_"))]:
        command += ["--setenv", name, env.pop(name)]
    try:
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
        command += _mounts(program, roots, private)
        command += ["--chdir", str(program.cwd.resolve())]
        if online:
            with_filter = ["/bin/sh", "-c", 'exec "$@" 9<"$0"', str(_socket_filter(private))]
            command = [*with_filter, *command, "--share-net", "--seccomp", "9"]
        trial = subprocess.run(
            [*command, "--", "/bin/sh", "-c", ":"],
            env={},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TRIAL_SECONDS,
        )
    except (OSError, RuntimeError, subprocess.TimeoutExpired) as error:
        raise ConfigError(
            tr("The sandbox cannot be made: {error}. {advice}", error=error, advice=_OR_OFF)
        ) from None
    if trial.returncode:
        said = one_line(trial.stderr.decode(errors="replace"), 300).rstrip(".")
        raise ConfigError(
            tr(
                "The sandbox does not work here ({reason}). It needs user namespaces, which "
                "Ubuntu allows only once an AppArmor profile for bwrap is loaded. {advice}",
                reason=said,
                advice=_OR_OFF,
            )
        )
    env, advice = (env, _ADVICE) if online else (_OFFLINE | env, f"{_ADVICE} {_OFFLINE_ADVICE}")
    return ServerProgram([*command, "--", *program.command], env, program.cwd, advice)


def _mounts(program: ServerProgram, roots: Sequence[Path], private: Path) -> list[str]:
    home, data = Path.home().resolve(), private.parent.parent.resolve()
    roots = [root for root in roots if root.exists()]
    writable = [root.resolve() for root in roots]
    secret = _secret_folders(data)
    for root in writable:
        if _within(root, secret):
            raise ConfigError(
                tr("A sandbox never shows {root}. Remove it from the server's folders.", root=root)
            )

    wanted = [*map(Path, _SYSTEM), *(Path(program.env.get(n, "")) for n in _CERTIFICATES.split())]
    wanted += program_files(program.command, program.env.get("PATH", ""), program.cwd)
    wanted += program.addons
    # A server that could write to Doorsill's code would escape at Doorsill's next start.
    ours = map(Path, (doorsill.__path__[0], sys.prefix, sys.base_prefix))
    wanted += [f for f in ours if program.command[0] == sys.executable or _within(f, writable)]
    wanted = [file for file in wanted if file.is_absolute() and file.exists()]
    readable = {file.resolve() for file in wanted}
    # Bundles and add-ons are the only programs that lie in Doorsill's folders.
    readable = {f for f in readable if not _within(f, secret) or data / "bundles" in f.parents}
    readable |= {folder.resolve() for folder in program.addons}

    plan: dict[Path, list[str]] = {folder: ["--tmpfs"] for folder in _SHARED_TEMPORARY}
    if own_home := not _within(home, writable):
        plan[home] = ["--bind", str(private)]
    plan |= {file: ["--ro-bind", str(file)] for file in readable}
    plan |= {root: ["--bind", str(root)] for root in writable}
    temporary = [folder for folder in _SHARED_TEMPORARY if plan[folder] == ["--tmpfs"]]
    if _DOTNET_LOCKS.parent in temporary:
        plan[_DOTNET_LOCKS] = ["--tmpfs"]
    shown = [*readable, *writable]
    hidden = [folder for folder in secret if folder.is_dir() and _within(folder, shown)]
    plan |= {folder: ["--tmpfs"] for folder in hidden}
    plan |= {Path("/proc"): ["--proc"], Path("/dev"): ["--dev"]}
    # A mount point cannot be renamed. Any other folder could be moved from under what it holds.
    for folder in sorted({parent for place in plan for parent in place.parents}):
        above = next((parent for parent in folder.parents if parent in plan), None)
        if folder not in plan and above and plan[above] == ["--bind", str(above)]:
            plan[folder] = ["--bind", str(folder)]
    for link in {link for file in (*wanted, *roots, Path.home()) for link in _links_to(file)}:
        if not _within(link, shown):
            plan[link] = ["--symlink", str(link.readlink())]

    # Hidden names hold a program's state. A document that is written anywhere else in the private
    # home would be lost to the user, so that fails.
    state = {*_STATE_FOLDERS, *(path.name for path in private.glob(".*") if not path.is_symlink())}
    state = {name for name in state if own_home and home / name not in plan}
    plan |= {home / name: ["--bind", str(private / name)] for name in state}

    # bwrap would follow a link that the server has left where a mount point goes.
    for place in sorted({step for each in plan for step in (each, *each.parents)}):
        if home in place.parents and (left := private / place.relative_to(home)).is_symlink():
            left.unlink()
    for name in state:
        if not (private / name).exists():
            (private / name).mkdir()
    arguments = [word for place in sorted(plan) for word in (*plan[place], str(place))]
    # A write to these places must fail, or the file would vanish with the sandbox.
    sealed = hidden if Path("/") in plan else [*hidden, Path("/")]
    sealed = [*sealed, *temporary, *([home] if own_home else [])]
    return arguments + [word for place in sealed for word in ("--remount-ro", str(place))]


def _secret_folders(data: Path) -> list[Path]:
    """Doorsill's folders, the keyring's folders, and those that hold the desktop's sockets."""
    shared = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    folders = [data, Home.locate().config, shared / "keyrings", shared / "kwalletd"]
    sockets = [os.environ.get("XDG_RUNTIME_DIR"), "/run/user", "/run/dbus", "/tmp/.X11-unix"]
    return [folder.resolve() for folder in (*folders, *map(Path, filter(None, sockets)))]


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _links_to(path: Path) -> list[Path]:
    """The symbolic links on the way to a file that exists."""
    links: list[Path] = []
    while link := next(filter(Path.is_symlink, (*reversed(path.parents), path)), None):
        if links.count(link) > 8:
            break
        links.append(link)
        path = Path(os.path.normpath(link.parent / link.readlink() / path.relative_to(link)))
    return links


def _filter_file(private: Path) -> Path:
    return private.with_suffix(".bpf")


def _socket_filter(private: Path) -> Path:
    """A seccomp program that refuses Unix sockets.

    Abstract ones, such as the display's, belong to the network, and no mount can hide them.
    """
    if platform.machine() not in _PROCESSORS:
        raise ConfigError(
            tr('On this processor the sandbox can only be "offline". {advice}', advice=_OR_OFF)
        )
    processor, socket_call = _PROCESSORS[platform.machine()]
    load, equal, at_least, give = 0x20, 0x15, 0x35, 0x06
    # Each is: operation, steps skipped if true, steps skipped if false, value.
    steps = [
        (load, 0, 0, 4),
        (equal, 0, 7, processor),
        (load, 0, 0, 0),
        (at_least, 5, 0, 0x40000000),  # the x32 calls
        (equal, 4, 0, 425),  # io_uring_setup: a ring can open sockets too
        (equal, 0, 2, socket_call),
        (load, 0, 0, 16),
        (equal, 1, 0, 1),  # AF_UNIX
        (give, 0, 0, 0x7FFF0000),  # allow
        (give, 0, 0, 0x00050000 | errno.EPERM),
    ]
    file = _filter_file(private)
    write_atomically(file, b"".join(struct.pack("HBBI", *step) for step in steps))
    return file
