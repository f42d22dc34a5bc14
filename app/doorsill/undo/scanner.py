"""Reading the state of files and folders, and keeping a copy of each file on the way."""

import os
import re
import stat
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from doorsill.consent.paths import MAX_PATH
from doorsill.core.folder_walk import IgnoreCache, is_link, walk
from doorsill.core.messages.changes import FileState, NoCopy
from doorsill.storage.changes import ChangeRecord
from doorsill.undo.copies import CopyStore, KnownFiles

MAX_FILES = 200_000
MAX_FILE_BYTES = 200 * 2**20
MAX_NEW_BYTES = 2 * 2**30
# Within this time a file can change again and keep its time stamp, on the coarsest file systems.
SETTLING_SECONDS = 2
# Fewer files than this are read faster than a large index is loaded or saved.
INDEXED_FROM = 500

_NOT_A_FILE = re.compile(r"\x00|^\\\\|^/+(dev(?!/shm/)|proc|sys)(/|$)")
_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".db3", ".duckdb", ".ddb")
_DATABASE_LOGS = ("-wal", "-shm", "-journal", ".wal")


class Target(NamedTuple):
    """An absolute path that a call may change. Of a folder, everything below it is meant."""

    path: str
    skip_ignored: bool = False
    watched: bool = False  # the call only runs there, so a change in it may be the user's own


class Snapshot(NamedTuple):
    targets: list[Target]  # with their links resolved, and without those that are past a limit
    states: dict[str, FileState]
    ignored: list[str]
    refused: dict[str, NoCopy]  # the targets that are past a limit

    def without_copy(self) -> dict[str, NoCopy]:
        """Of a folder that is only watched, keys and .git are not worth a mention each time."""
        whole = {target.path for target in self.targets if not target.skip_ignored}
        return self.refused | {
            path: state.no_copy
            for path, state in self.states.items()
            if state.no_copy and (state.no_copy == "too_large" or _is_within(path, whole))
        }


class Scanner:
    """Takes snapshots. It caches what it has read, so an unchanged file costs one `stat`."""

    def __init__(
        self,
        copies: CopyStore,
        is_protected: Callable[[str], bool],
        holds_secret: Callable[[bytes], bool],
    ) -> None:
        self._copies = copies
        self.is_protected = is_protected
        self._holds_secret = holds_secret
        self._known: KnownFiles = {}
        self._has_index = False
        self._unsaved = 0
        self._ignore_cache: IgnoreCache = {}

    def forget(self) -> None:
        self._known, self._ignore_cache = {}, {}
        self._has_index, self._unsaved = False, 0

    def snapshot(self, targets: Iterable[Target]) -> Snapshot:
        """Raises OSError if a copy cannot be stored."""
        snapshot, statuses = self._list_all(targets)
        self._read_all(statuses, snapshot.states)
        if self._has_index and self._unsaved >= INDEXED_FROM:
            self._copies.save_index(self._known)
            self._unsaved = 0
        return snapshot

    def survey(self, targets: Iterable[Target]) -> Snapshot:
        """Like `snapshot`, but no file is read, and it holds only those that can get no copy."""
        snapshot, statuses = self._list_all(targets)
        for path, status in statuses.items():
            if path not in self._known and (reason := self._no_copy(path, status)):
                snapshot.states[path] = FileState("file", 0, "", reason)
        return snapshot

    def changes_since(self, snapshot: Snapshot) -> list[ChangeRecord]:
        now: dict[str, FileState] = {}
        for target in snapshot.targets:
            # A path that has become a link is recorded as one, and nothing behind it is read.
            if not leads_elsewhere(target.path):
                statuses = self._list(target, [])
                self._read_all(statuses, now, self._refusal(statuses))
        # The call may have changed a .gitignore, so what one scan lacks need not be new or gone.
        for path in snapshot.states.keys() - now.keys():
            if not leads_elsewhere(path) and (state := self.state_of(path)):
                now[path] = state
        ignored = set(snapshot.ignored)
        named = {target.path for target in snapshot.targets if not target.watched}
        whole = {target.path for target in snapshot.targets if not target.skip_ignored}
        before = snapshot.states
        changed = [path for path, state in now.items() if before.get(path) != state]
        return [
            ChangeRecord(path, before.get(path), now.get(path), not _is_within(path, named))
            for path in sorted((*changed, *before.keys() - now.keys()))
            if path in before or _is_within(path, whole) or not _is_within(path, ignored)
        ]

    def state_of(self, path: str) -> FileState | None:
        states: dict[str, FileState] = {}
        self._read_all(_statuses([path]), states)
        return states.get(path)

    def _list_all(self, targets: Iterable[Target]) -> tuple[Snapshot, dict[str, os.stat_result]]:
        snapshot = Snapshot([], {}, [], {})
        found: dict[str, os.stat_result] = {}
        home = Path.home().resolve()
        for target in dict.fromkeys(real for given in targets for real in _resolved(given)):
            refusal: NoCopy | None
            if ".git" in Path(target.path).parts[:-1]:
                refusal = "git"
            elif home.is_relative_to(target.path):
                refusal = "home"
            else:
                refusal = self._refusal(statuses := self._list(target, snapshot.ignored))
            if refusal:
                snapshot.refused[target.path] = refusal
            else:
                snapshot.targets.append(target)
                found |= statuses
        return snapshot, found

    def _list(self, target: Target, ignored: list[str]) -> dict[str, os.stat_result]:
        statuses = _statuses([target.path])
        top = statuses.get(target.path)
        if top and _is_folder(top) and Path(target.path).name != ".git":
            entries = walk(
                target.path,
                skip_ignored=target.skip_ignored,
                skipped=ignored,
                cache=self._ignore_cache,
            )
            statuses |= _statuses(entry.path for entry in islice(entries, MAX_FILES))
            # A .git gets no copy, but its loss must be listed.
            statuses |= _statuses(path for path in ignored if path.endswith(f"{os.sep}.git"))
        if len(statuses) >= INDEXED_FROM and not self._has_index:
            self._known, self._has_index = self._copies.load_index() | self._known, True
        return statuses

    def _refusal(self, statuses: dict[str, os.stat_result]) -> NoCopy | None:
        if len(statuses) > MAX_FILES:
            return "too_many"
        sizes = (statuses[path].st_size for path in statuses.keys() - self._known.keys())
        too_large = sum(size for size in sizes if size <= MAX_FILE_BYTES) > MAX_NEW_BYTES
        return "too_large" if too_large else None

    def _read_all(
        self,
        statuses: dict[str, os.stat_result],
        states: dict[str, FileState],
        refusal: NoCopy | None = None,
    ) -> None:
        settled = time.time() - SETTLING_SECONDS
        for path, status in statuses.items():
            # On Windows, st_ctime is the time of creation, and does not follow the mode.
            times = status.st_mtime_ns, status.st_ctime_ns
            signature = hash((times, status.st_size, status.st_ino, status.st_mode))
            known = self._known.get(path)
            if known and known[0] == signature:
                states[path] = known[1]
            elif state := self._read(path, status, refusal):
                states[path] = state
                # Whether a database is in use shows in its neighbours, and not in its own status.
                lasting = not (state.no_copy or path.endswith(_DATABASE_SUFFIXES))
                if lasting and max(status.st_mtime, status.st_ctime) < settled:
                    self._known[path] = (signature, state)
                    self._unsaved += 1

    def _read(self, path: str, status: os.stat_result, refusal: NoCopy | None) -> FileState | None:
        """A path's state, or None for a device, a socket, a pipe or a file that has gone."""
        mode = stat.S_IMODE(status.st_mode)
        # This stays the same through a move, which can therefore be undone without a copy.
        identity = f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"
        refusal = self._no_copy(path, status) or refusal
        if _is_folder(status):
            if refusal == "git":
                return FileState("folder", mode, str(status.st_ino), "git")
            return FileState("folder", mode)
        linked = is_link(status)
        if not linked and not stat.S_ISREG(status.st_mode):
            return None
        data = b""
        try:
            if not refusal:
                # `Path.readlink` would tidy the target's spelling.
                read = os.readlink if linked else _read_file
                data = os.fsencode(read(path))
        except FileNotFoundError:
            return None
        except OSError:
            refusal = "unreadable"
        if refusal or self._holds_secret(data):
            return FileState("file", mode, identity, refusal or "secret")
        name = self._copies.add(data)
        return FileState("link", 0, name) if linked else FileState("file", mode, name)

    def _no_copy(self, path: str, status: os.stat_result) -> NoCopy | None:
        """The reasons that show without reading the file."""
        if path.endswith(f"{os.sep}.git"):
            return "git"
        if not stat.S_ISREG(status.st_mode):
            return None
        if self.is_protected(path):
            return "protected"
        if status.st_size > MAX_FILE_BYTES:
            return "too_large"
        return "database" if _is_database_in_use(path) else None


def is_local_path(path: str) -> bool:
    """A look at a network path would contact its host, and a device is no file to copy."""
    return len(path) <= MAX_PATH and Path(path).is_absolute() and not _NOT_A_FILE.search(path)


def leads_elsewhere(path: str) -> bool:
    """Whether one of the folders on the way to this path is a link."""
    parent = str(Path(path).parent)
    return os.path.normcase(os.path.realpath(parent)) != os.path.normcase(parent)


def names_a_link(path: str) -> bool:
    return any(map(is_link, _statuses([str(Path(path))]).values()))


def _is_folder(status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode) and not is_link(status)


def _resolved(target: Target) -> list[Target]:
    """The name itself, where a link of that name leads, and the first missing folder above it."""
    path = Path(target.path)
    real = Path(os.path.realpath(path))
    while not os.path.lexists(real.parent) and real != real.parent:
        real = real.parent
    found = [real]
    if names_a_link(target.path):
        found.append(Path(os.path.realpath(path.parent), path.name))
    return [target._replace(path=str(item)) for item in found]


def _statuses(paths: Iterable[str]) -> dict[str, os.stat_result]:
    statuses = {}
    for path in paths:
        try:  # noqa: SIM105  (`suppress` costs more than the call, for each of 100,000 files)
            statuses[path] = os.lstat(path)
        except (OSError, ValueError):
            pass
    return statuses


def _read_file(path: str) -> bytes:
    # The file may have become a link or a pipe since it was listed.
    guards = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | guards)) as file:
        return file.read()


def _is_database_in_use(path: str) -> bool:
    """A database and its log are of use only together, and a copy of each alone would do harm."""
    for log in _DATABASE_LOGS:
        if path.endswith(log) and path.removesuffix(log).endswith(_DATABASE_SUFFIXES):
            return True
    is_database = path.endswith(_DATABASE_SUFFIXES)
    return is_database and any(os.path.lexists(path + log) for log in _DATABASE_LOGS)


def _is_within(path: str, folders: set[str]) -> bool:
    return path in folders or any(str(parent) in folders for parent in Path(path).parents)
