"""The per-user installer. It can be built on Windows or on Linux."""

import re
import shutil
from pathlib import Path

from doorsill import __version__
from installers import binaries, icons, signing
from installers.runtime import Options, search_path, stage
from installers.targets import HOST, PYTHON, WINDOWS
from installers.tools import (
    CACHE,
    DIST,
    PACKAGING,
    BuildError,
    files_in,
    filled,
    fresh,
    run,
    say,
    write,
)

MINGW = "" if HOST is WINDOWS else "x86_64-w64-mingw32-"
# Of Windows' 260 characters, this leaves 79 for the install folder: a user name of 38.
LONGEST_PATH = 180
# NSIS's own release has only 32-bit installers, which a 64-bit wine cannot run.
_NSIS_TARGET = "x86-unicode" if HOST is WINDOWS else "amd64-unicode"
_NSIS_PLUGINS = ("System.dll", "nsDialogs.dll", "nsExec.dll")
_LIBRARY = f"python{PYTHON.replace('.', '')}"


def build(options: Options) -> list[Path]:
    work = fresh(CACHE / "build" / "windows")
    app = work / "app"
    runtime = stage(WINDOWS, app, options)
    write(runtime / f"{_LIBRARY}._pth", search_path(WINDOWS, "."))
    shutil.copyfile(PACKAGING / "windows/user_path.py", runtime / "user_path.py")
    fit_lengths(app)
    icons.write_ico(work / "doorsill.ico")
    _build_launchers(work, app)
    path = DIST / f"Doorsill-{__version__}-windows-x64-setup.exe"
    values = {
        "VERSION": __version__,
        "NUMBERS": ".".join(version_numbers(__version__)),
        "APP": app,
        "ICON": work / "doorsill.ico",
        "OUTPUT": path,
        "LIBRARY": f"{_LIBRARY}.dll",
        "KIBIBYTES": sum(file.stat().st_size for file in files_in(app)) // 1024,
        "TARGET": _NSIS_TARGET,
    }
    if options.sign_command:
        # Smart App Control checks every library that is loaded, and not only the launchers.
        plugins = _copy_plugins(work / "plugins")
        signing.sign(options.sign_command, [*binaries.binaries_in(app), *files_in(plugins)])
        values |= {"SIGN": options.sign_command, "PLUGINS": plugins}
    say("Packing the installer")
    defines = [f"-D{name}={value}" for name, value in values.items()]
    script = PACKAGING / "windows/doorsill.nsi"
    run("makensis", "-V2", "-WX", "-INPUTCHARSET", "UTF8", *defines, script)
    return [path]


def version_numbers(version: str) -> list[str]:
    """Windows wants exactly four numbers."""
    release = re.split(r"\.?[^\d.]", version)[0]
    return [*release.split("."), "0", "0", "0"][:4]


def fit_lengths(app: Path) -> None:
    """Leave out bytecode whose path is too long. Python does without it."""
    for path in files_in(app):
        if len(name := str(path.relative_to(app))) <= LONGEST_PATH:
            continue
        if path.suffix != ".pyc":
            raise BuildError(
                f"{name} is longer than {LONGEST_PATH} characters, so Windows could not install "
                "it for a user with a long name. Leave it out, or shorten the folders above it."
            )
        path.unlink()


def _copy_plugins(folder: Path) -> Path:
    """The installer unpacks and loads these libraries of NSIS, which come unsigned."""
    (nsis,) = re.findall(r"\bNSISDIR=([^,\n]+)", run("makensis", "-HDRINFO"))
    folder.mkdir()
    for name in _NSIS_PLUGINS:
        shutil.copyfile(Path(nsis, "Plugins", _NSIS_TARGET, name), folder / name)
    return folder


def _build_launchers(work: Path, app: Path) -> None:
    """The command has a folder to itself, so that PATH gains nothing else of ours."""
    numbers = ",".join(version_numbers(__version__))
    write(work / "launcher.rc", filled("windows/launcher.rc", version=__version__, numbers=numbers))
    shutil.copyfile(PACKAGING / "windows/launcher.manifest", work / "launcher.manifest")
    run(f"{MINGW}windres", "launcher.rc", "-O", "coff", "resources.o", cwd=work)
    (app / "bin").mkdir()
    kinds = {app / "Doorsill.exe": ["-mwindows", "-DWINDOW"], app / "bin/doorsill.exe": []}
    for program, flags in kinds.items():
        run(
            *(f"{MINGW}gcc", "-O2", "-s", "-municode", "-Wall", "-Werror", *flags),
            f'-DLIBRARY=L"{_LIBRARY}.dll"',
            *(PACKAGING / "windows/launcher.c", work / "resources.o", "-o", program),
        )
