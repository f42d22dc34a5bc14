"""Which native libraries a runtime loads, so that the others can be left out."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from installers import macho
from installers.tools import files_in, run

_MAGIC = (b"\x7fELF", b"MZ\x90\x00", b"MZx\x00", macho.THIN, macho.UNIVERSAL)


def binaries_in(folder: Path) -> list[Path]:
    def is_binary(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) in _MAGIC

    return [path for path in files_in(folder) if is_binary(path)]


def needs_of(binary: Path) -> list[str]:
    """The file names of the libraries that a binary links to."""
    if (data := binary.read_bytes()).startswith(macho.THIN):
        return [library.rpartition("/")[2] for library in macho.libraries(data)]
    return re.findall(r"^\s+(?:NEEDED|DLL Name:)\s+(\S+)$", headers_of(binary), re.MULTILINE)


def headers_of(binary: Path) -> str:
    return run("objdump", "--private-headers", binary, env={"LC_ALL": "C"})


def follow(
    folder: Path, roots: Iterable[Path], needs: Callable[[Path], list[str]] = needs_of
) -> tuple[set[Path], set[str]]:
    """The files in `folder` that loading `roots` reaches, and the names that lead outside it."""
    named: dict[str, list[Path]] = {}
    for path in folder.rglob("*"):
        if path.is_file():
            named.setdefault(path.name.lower(), []).append(path)  # Windows ignores case.
    reached, outside, waiting = set[Path](), set[str](), list(roots)
    while waiting:
        if (path := waiting.pop()) in reached:
            continue
        reached.add(path)
        for name in [path.readlink().name] if path.is_symlink() else needs(path):
            waiting += named.get(name.lower(), [])
            if name.lower() not in named:
                outside.add(name)
    return reached, outside
