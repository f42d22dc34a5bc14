"""Writing a file whole or not at all, and noticing that a file has changed."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedWriter
from pathlib import Path


def private_opener(path: str, flags: int) -> int:
    """An `opener` for `open` that makes a new file readable by its owner alone."""
    return os.open(path, flags, 0o600)


@contextmanager
def replacing(path: Path) -> Iterator[BufferedWriter]:
    """Open a private file that replaces `path`. A symbolic link's target is replaced instead."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with open(draft, "wb", opener=private_opener) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        # Windows refuses while another program, such as a virus scanner, has either file open.
        for pause in (0.02, 0.1, 0.4) if os.name == "nt" else ():
            with suppress(PermissionError):
                draft.replace(target)
                return
            time.sleep(pause)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def change_stamp(path: Path | str) -> tuple[int, ...] | None:
    """A value that changes when the file does. It is None if the file cannot be found."""
    try:
        status = os.stat(path)  # noqa: PTH116 (Making a Path costs more than the call.)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
