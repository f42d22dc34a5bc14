"""Walking a folder without following links, with or without what Git would ignore.

Git itself is not run, since a repository's configuration can make it run anything.
"""

import os
import stat
import sys
from collections.abc import Callable, Container, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class _IgnoreFile(NamedTuple):
    folder: str  # with a separator at its end
    text: str


_IgnoreFiles = tuple[_IgnoreFile, ...]
# Matching costs more than listing, so a caller that walks one folder often keeps the answers.
IgnoreCache = dict[_IgnoreFiles, dict[str, bool]]


def is_link(status: os.stat_result) -> bool:
    """Whether this result of `lstat` is a link's. A Windows junction has the mode of a folder."""
    return stat.S_ISLNK(status.st_mode) or (
        sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    )


def walk(
    folder: str,
    *,
    skip_ignored: bool,
    skipped: list[str] | None = None,
    cache: IgnoreCache | None = None,
    matters: Callable[[str], bool] = lambda _: True,
    leave_out: Container[str] = (),
    enter_junctions: bool = False,
) -> Iterator[os.DirEntry[str]]:
    """Every file, link and folder below `folder`, each folder before its content.

    A .git folder is listed but not entered, and a folder that cannot be read counts as empty. With
    `skip_ignored`, .git and what a .gitignore file ignores are left out and added to `skipped`.
    A file whose name fails `matters` is listed without that costly test.
    A file or folder whose name is in `leave_out` counts as absent.
    """
    meets_junctions = sys.platform == "win32" and not enter_junctions
    pending = [(folder, _ignore_files_above(Path(folder)) if skip_ignored else ())]
    while pending:
        current, ignore_files = pending.pop()
        try:
            with os.scandir(current) as listing:
                entries = [entry for entry in listing if entry.name not in leave_out]
        except OSError:
            continue
        if skip_ignored and any(entry.name == ".gitignore" for entry in entries):
            ignore_files += _read_ignore_file(Path(current), ".gitignore")
        answers = {} if cache is None else cache.setdefault(ignore_files, {})
        for entry in entries:
            is_git, is_folder = entry.name == ".git", entry.is_dir(follow_symlinks=False)
            ignored = skip_ignored and is_git
            if ignore_files and not ignored and (is_folder or matters(entry.name)):
                path = f"{entry.path}/" if is_folder else entry.path
                if path not in answers:
                    answers[path] = _is_ignored(path, ignore_files)
                ignored = answers[path]
            if not ignored:
                yield entry
                is_junction = meets_junctions and is_link(entry.stat(follow_symlinks=False))
                if is_folder and not is_git and not is_junction:
                    pending.append((entry.path, ignore_files))
            elif skipped is not None:
                skipped.append(entry.path)


def _is_ignored(path: str, ignore_files: _IgnoreFiles) -> bool:
    for folder, text in reversed(ignore_files):  # The nearest file decides.
        ignored = _compile(text).check_file(path[len(folder) :]).include
        if ignored is not None:
            return ignored
    return False


def _ignore_files_above(folder: Path) -> _IgnoreFiles:
    """The ignore files above the folder in its repository, outermost first."""
    root = next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None)
    if root is None:
        return ()
    found = _read_ignore_file(root, ".git/info/exclude")
    for parent in reversed(folder.parents):
        if parent.is_relative_to(root):
            found += _read_ignore_file(parent, ".gitignore")
    return found


def _read_ignore_file(folder: Path, name: str) -> _IgnoreFiles:
    path = folder / name
    try:
        text = path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
        if not any(pattern.include for pattern in _compile(text).patterns) and "!" not in text:
            return ()
    except (OSError, ValueError):  # To ignore nothing is the safe side for every caller.
        return ()
    return (_IgnoreFile(str(folder).rstrip(os.sep) + os.sep, text),)


@lru_cache(maxsize=256)
def _compile(text: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(text.splitlines())
