"""The copies themselves: one private file for each distinct content, named by its hash."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from doorsill.core.files import private_opener
from doorsill.core.messages.changes import FileState

MAX_TOTAL_BYTES = 10 * 2**30
# Making room goes below the limit, so that the next call need not make room again.
ROOM_MADE = 0.2

# For each path, a hash of the status that the file had when it was read, and its state then.
KnownFiles = dict[str, tuple[int, FileState]]


class CopyStore:
    """The folder of copies. Callers hold the undo lock while they add or remove any."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._total_file = folder.with_name("size")
        self._uncounted = 0
        # The index lies among the copies, so that it goes whenever any of them do.
        self._index = folder / "index"

    def add(self, data: bytes) -> str:
        name = hashlib.sha256(data).hexdigest()
        if self._size(name) != len(data):  # A power cut can leave a copy short.
            self._folder.mkdir(mode=0o700, exist_ok=True)
            # No flush to disk, which would cost minutes for a repository. `read` checks the hash.
            draft = self._folder / "draft"
            with open(draft, "wb", opener=private_opener) as file:
                file.write(data)
            draft.replace(self._folder / name)
            self._uncounted += len(data)
        return name

    @property
    def exists(self) -> bool:
        return self._folder.exists()

    def has(self, name: str) -> bool:
        return (self._folder / name).exists()

    def read(self, name: str) -> bytes | None:
        """A copy's content, or None if it has expired or is damaged."""
        with suppress(FileNotFoundError):
            data = (self._folder / name).read_bytes()
            if hashlib.sha256(data).hexdigest() == name:
                return data
        return None

    def load_index(self) -> KnownFiles:
        """What earlier engines have read. An index that is missing or cut short only costs time."""
        try:
            form = tuple[bytes, list[tuple[int, FileState]]]
            paths, entries = msgspec.msgpack.decode(self._index.read_bytes(), type=form)
        except (FileNotFoundError, msgspec.DecodeError):
            return {}
        return dict(zip(os.fsdecode(paths).split("\0"), entries, strict=False))

    def save_index(self, known: KnownFiles) -> None:
        # Paths are stored as bytes, since they need not be Unicode.
        data = msgspec.msgpack.encode((os.fsencode("\0".join(known)), list(known.values())))
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with open(self._index, "wb", opener=private_opener) as file:
            file.write(data)

    def count_added(self) -> None:
        """Add the new copies to the total that all engines share."""
        if self._uncounted:
            self._set_total(self._total() + self._uncounted)

    @property
    def is_full(self) -> bool:
        return self._total() > MAX_TOTAL_BYTES

    def remove_all_but(self, needed: Iterable[str], wanted: Iterable[str]) -> None:
        """If the wanted copies are past the limit, only the first of them stay."""
        sizes = {name: self._size(name) or 0 for name in needed if name}
        others = {name: self._size(name) or 0 for name in wanted if name not in sizes}
        total = sum(sizes.values())
        fits = total + sum(others.values()) <= MAX_TOTAL_BYTES
        for name, size in others.items():
            if not fits and total + size > MAX_TOTAL_BYTES * (1 - ROOM_MADE):
                break
            sizes[name] = size
            total += size
        self._index.unlink(missing_ok=True)  # First, so that a kill leaves none that is wrong.
        for path in self._folder.glob("*"):
            if path.name not in sizes:
                path.unlink(missing_ok=True)
        self._set_total(total)

    def _size(self, name: str) -> int | None:
        try:
            return (self._folder / name).stat().st_size
        except OSError:  # A file without a copy has a name that Windows refuses.
            return None

    def _total(self) -> int:
        try:
            return int(self._total_file.read_bytes())
        except (FileNotFoundError, ValueError):  # The daily cleaning counts again.
            return 0

    def _set_total(self, total: int) -> None:
        self._total_file.write_bytes(b"%d" % total)
        self._uncounted = 0
