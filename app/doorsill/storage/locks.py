"""One writer for each chat, batch job or config file. The system frees a dead holder's lock."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.language import tr
from doorsill.core.paths import Home

LOCK_SECONDS = 10


class Busy(DoorsillError):
    """Another turn or another process holds the lock."""

    def __init__(self) -> None:
        super().__init__(
            tr(
                "This chat is in the middle of a turn, here or in another Doorsill. Wait for "
                "that turn or stop it, then try again."
            )
        )


def take_lock(home: Home, what: str) -> BaseFileLock:
    """Take the lock at once or raise `Busy`. The caller releases it."""
    name = hashlib.sha256(what.encode(errors="replace")).hexdigest()[:24]
    lock = FileLock(home.locks / name, blocking=False, mode=0o600, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise Busy from None
    except OSError as error:
        raise DoorsillError(
            tr(
                "Doorsill cannot write in {locks}: {reason}. Check that the folder is "
                "writable and has space, then try again.",
                locks=home.locks,
                reason=error.strerror,
            )
        ) from error
    return lock


@contextmanager
def saving(path: Path) -> Iterator[None]:
    """Keep other Doorsill processes from saving this file, and explain a failure to write it."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_SECONDS):
            yield
    except Timeout as error:
        raise ConfigError(tr("Another Doorsill is saving {path}. Try again.", path=path)) from error
    except OSError as error:
        raise ConfigError(
            tr("{path} cannot be saved: {reason}.", path=path, reason=error.strerror)
        ) from error
