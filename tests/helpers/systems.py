"""Skipping what Windows, or wine in its place, cannot do."""

import os
import stat
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import pytest

from doorsill.core import folder_walk
from doorsill.undo import scanner

WINDOWS = os.name == "nt"
PATIENCE_SECONDS = 180 if WINDOWS else 30  # Under wine, a first import can take half a minute.
_MOUNT_POINT = 0xA0000003


def posix_only(reason):
    return pytest.mark.skipif(WINDOWS, reason=f"POSIX only: {reason}")


def link(path, target):
    """Make a symbolic link, or skip the test. wine 8 reports success, and makes none."""
    try:
        path.symlink_to(target)
    except OSError:
        if not WINDOWS:
            raise
    if not path.is_symlink():
        pytest.skip("wine makes no symbolic links, and Windows only in developer mode")


@contextmanager
def junctions():
    """Yields a function that makes a junction. On POSIX, links to folders are reported as such."""
    if WINDOWS:
        yield _real_junction
        return
    lstat, scandir = os.lstat, os.scandir

    def status_of(path, **options):
        status = lstat(path, **options)
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        if stat.S_ISLNK(status.st_mode) and os.path.isdir(path):  # noqa: PTH112
            fields |= {"st_mode": stat.S_IFDIR | 0o777, "st_reparse_tag": _MOUNT_POINT}
        return SimpleNamespace(**{"st_reparse_tag": 0, **fields})

    def entry_of(entry):
        return SimpleNamespace(
            name=entry.name,
            path=entry.path,
            is_dir=lambda **_: entry.is_dir(),
            is_file=entry.is_file,
            stat=lambda **_: status_of(entry.path),
        )

    @contextmanager
    def listing(folder):
        with scandir(folder) as entries:
            yield map(entry_of, entries)

    with (
        mock.patch.object(folder_walk, "sys", SimpleNamespace(platform="win32")),
        mock.patch.object(folder_walk, "os", SimpleNamespace(**vars(os) | {"scandir": listing})),
        mock.patch.object(scanner, "os", SimpleNamespace(**vars(os) | {"lstat": status_of})),
        mock.patch.object(stat, "IO_REPARSE_TAG_MOUNT_POINT", _MOUNT_POINT, create=True),
    ):
        yield os.symlink


def _real_junction(target, path):
    subprocess.run(["cmd", "/c", "mklink", "/J", path, target], capture_output=True)
    if not (path.exists() and path.lstat().st_reparse_tag):
        pytest.skip("wine makes no junctions")
