"""Knowing whether another copy of a local server is running, in any engine of this home."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from doorsill.core.language import marked

ANOTHER_COPY = marked(
    "Doorsill is running another copy of this server, for another project or command, "
    "and that copy may hold a lock or a port. Give each project a server of its own, or "
    "try again later."
)


@contextmanager
def marked_as_running(data: Path, server: str) -> Iterator[None]:
    """The mark is a lock, which the system frees if the engine dies."""
    path = data / "running" / f"{_prefix(server)}-{os.urandom(6).hex()}"
    with ExitStack() as marked:
        marked.callback(_remove, path)
        with suppress(OSError):  # The mark only improves a message.
            marked.enter_context(FileLock(path, blocking=False, mode=0o600))
        yield


def is_running(data: Path, server: str) -> bool:
    for path in (data / "running").glob(f"{_prefix(server)}-*"):
        try:
            with FileLock(path, blocking=False, mode=0o600):
                pass
        except Timeout:
            return True
        except OSError:
            continue
        _remove(path)
    return False


def _prefix(server: str) -> str:
    return hashlib.sha256(server.encode(errors="replace")).hexdigest()[:16]


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
