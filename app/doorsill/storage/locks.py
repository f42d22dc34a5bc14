"""One writer for each chat, across processes. The system frees the lock if its holder dies."""

import hashlib

from filelock import BaseFileLock, FileLock, Timeout

from doorsill.core.errors import DoorsillError
from doorsill.core.paths import Home


class ChatBusy(DoorsillError):
    def __init__(self) -> None:
        super().__init__(
            "This chat is in the middle of a turn, here or in another Doorsill. "
            "Wait for that turn or stop it, then try again."
        )


def lock_chat(home: Home, chat: str) -> BaseFileLock:
    """Take the lock at once or raise `ChatBusy`. The caller releases it."""
    name = hashlib.sha256(chat.encode()).hexdigest()[:24]
    lock = FileLock(home.locks / name, blocking=False, mode=0o600, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise ChatBusy from None
    except OSError as error:
        raise DoorsillError(
            f"Doorsill cannot write in {home.locks}: {error.strerror}. "
            "Check that the folder is writable and has space, then try again."
        ) from error
    return lock
