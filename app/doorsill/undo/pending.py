"""The snapshots of calls that are running, kept on disk so that a kill loses none of them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock, Timeout

from doorsill.core.messages.changes import FileState
from doorsill.undo.scanner import Snapshot, Target


class CallPlace(NamedTuple):
    """The call that a snapshot was taken for."""

    chat: str
    turn: int
    call: int


class _Stored(NamedTuple):
    """Paths are bytes here, since they need not be Unicode."""

    place: CallPlace
    targets: list[tuple[bytes, bool]]
    paths: bytes
    states: list[FileState]
    ignored: list[bytes]


class PendingSnapshot:
    """The snapshot taken before one call. Its lock tells other engines that the call runs."""

    def __init__(self, folder: Path, place: CallPlace, snapshot: Snapshot) -> None:
        self.place, self.snapshot = place, snapshot
        self._path = folder / f"{place.call}.snapshot"
        self._lock = FileLock(f"{self._path}.lock", blocking=False, mode=0o600, thread_local=False)
        self._lock.acquire()

    def save(self) -> None:
        targets, states, ignored, _ = self.snapshot
        stored = _Stored(
            self.place,
            [(os.fsencode(target.path), target.skip_ignored) for target in targets],
            os.fsencode("\0".join(states)),
            list(states.values()),
            list(map(os.fsencode, ignored)),
        )
        self._path.write_bytes(msgspec.msgpack.encode(stored))

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
        self._lock.release()
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()


def stored_snapshots(folder: Path) -> Iterator[tuple[CallPlace, Snapshot]]:
    """The caller holds the undo lock, so no file here is still being written."""
    for path in folder.glob("*.snapshot"):
        try:
            stored = msgspec.msgpack.decode(path.read_bytes(), type=_Stored)
        except FileNotFoundError:
            continue
        except msgspec.DecodeError:  # The kill came before the call was sent.
            path.unlink()
            continue
        # After a kill any time may have passed, so every change may be the user's own.
        targets = [Target(os.fsdecode(name), skip, watched=True) for name, skip in stored.targets]
        states = dict(zip(os.fsdecode(stored.paths).split("\0"), stored.states, strict=False))
        yield stored.place, Snapshot(targets, states, list(map(os.fsdecode, stored.ignored)), {})


def abandoned_snapshots(folder: Path) -> list[PendingSnapshot]:
    found = []
    for place, snapshot in stored_snapshots(folder):
        with suppress(Timeout):
            found.append(PendingSnapshot(folder, place, snapshot))
    return found
