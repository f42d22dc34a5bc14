"""Secrets in the system keyring or, where there is none, in memory for this run."""

import asyncio
import hashlib
import json
import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from doorsill.core.errors import DoorsillError
from doorsill.core.language import tr
from doorsill.core.paths import Home

log = logging.getLogger(__name__)

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

TIMEOUT_SECONDS = 120  # long enough to type the password of a locked keyring
PART_LENGTH = 1200  # Windows holds 1,280 characters in an entry

_ACCOUNT = "doorsill"
_Values = dict[str, str]


class Secrets:
    """Named values in scopes, such as `server:<name>`. No method raises for a keyring failure.

    After a failure, reads leave the keyring alone, so that a locked one does not prompt once for
    each server. The next change tries it again.
    """

    def __init__(self, home: Home) -> None:
        self.problem = ""  # why the keyring does not work
        self.changes = 0  # how often a value was set or deleted in this run
        self._home = home
        self._stored: dict[str, _Values] = {}
        self._unsaved: dict[str, dict[str, str | None]] = {}  # None marks a deleted value.
        self._to_clear = set[str]()  # the scopes that are still to be deleted from the keyring
        self._lock = asyncio.Lock()

    async def get(self, scope: str, name: str, *, fresh: bool = False) -> str | None:
        """`fresh` asks the keyring again, for a value that another engine may have replaced."""
        if name in self._unsaved.get(scope, {}):
            return self._unsaved[scope][name]
        if (fresh or name not in self._stored.get(scope, {})) and scope not in self._to_clear:
            async with self._lock:
                if not self.problem:
                    await self._use(scope, _Record.read)
        return self._stored.get(scope, {}).get(name)

    async def set(self, scope: str, name: str, value: str) -> bool:
        """Returns False if no keyring works. The value then lasts only for this run."""
        self._unsaved.setdefault(scope, {})[name] = value
        return await self._save(scope)

    async def delete(self, scope: str, name: str) -> None:
        self._unsaved.setdefault(scope, {})[name] = None
        await self._save(scope)

    async def forget(self, scope: str) -> None:
        """Delete every value of a scope."""
        self._unsaved.pop(scope, None)
        self._stored.pop(scope, None)
        self._to_clear.add(scope)
        await self._save(scope)

    async def _save(self, scope: str) -> bool:
        self.changes += 1
        async with self._lock:
            changes, clear_first = dict(self._unsaved.get(scope, {})), scope in self._to_clear
            self._to_clear.discard(scope)
            saved = False
            try:
                saved = await self._use(scope, lambda record: record.change(changes, clear_first))
            finally:
                if clear_first and not saved:
                    self._to_clear.add(scope)
            if saved:
                waiting = self._unsaved.get(scope, {}).items() - changes.items()
                self._unsaved[scope] = dict(waiting)
            return saved

    async def _use(self, scope: str, action: Callable[["_Record"], _Values]) -> bool:
        outcome: Future[_Values] = Future()
        outcome.set_running_or_notify_cancel()

        def work() -> None:
            try:
                from filelock import FileLock

                backend = _real_backend()
                self._home.create()
                with FileLock(self._home.locks / "keyring.lock", timeout=TIMEOUT_SECONDS):
                    values = action(_Record(backend, self._home, scope))
            except Exception as error:  # Each backend raises its own system's errors.
                outcome.set_exception(DoorsillError(_explain(error)))
            else:
                outcome.set_result(values)

        # With the loop's executor, exit would wait for a keyring that is still prompting.
        threading.Thread(target=work, name="keyring", daemon=True).start()
        try:
            values = await asyncio.wait_for(asyncio.wrap_future(outcome), TIMEOUT_SECONDS)
        except TimeoutError:
            self.problem = tr("The system keyring did not answer. Unlock it, then try again.")
        except DoorsillError as error:
            self.problem = str(error)
        else:
            self.problem = ""
            if scope not in self._to_clear:
                self._stored[scope] = values
        return not self.problem


class _Record:
    """One scope's values as JSON. They are stored together because a keyring cannot be listed.

    The first entry holds the start of the text and names the entries that hold the rest. It is
    written last, so a save that is cut short leaves the old record whole.
    """

    def __init__(self, backend: "KeyringBackend", home: Home, scope: str) -> None:
        self._backend = backend
        # The digest keeps homes apart, and scopes too on Windows, which ignores case.
        digest = hashlib.sha256(ascii((str(home.config.resolve()), scope)).encode()).hexdigest()
        self._service = f"Doorsill {ascii(scope)[1:-1][:80]} {digest[:16]}"  # English

    def read(self) -> _Values:
        return self._load()[0]

    def change(self, changes: dict[str, str | None], clear_first: bool) -> _Values:
        old, old_services = self._load()
        merged = changes if clear_first else old | changes
        values = {name: value for name, value in merged.items() if value is not None}
        if values:
            text, stamp = json.dumps(values), os.urandom(4).hex()
            first, *rest = (text[at : at + PART_LENGTH] for at in range(0, len(text), PART_LENGTH))
            for service, part in zip(self._parts(stamp, len(rest)), rest, strict=True):
                self._backend.set_password(service, _ACCOUNT, part)
            self._backend.set_password(self._service, _ACCOUNT, f"{stamp} {len(rest)} {first}")
            if old_services and type(self._backend).__name__ == "WinVaultKeyring":
                # It has just copied the replaced text to an entry of this name.
                self._backend.delete_password(f"{_ACCOUNT}@{self._service}", _ACCOUNT)
        for service in old_services[1:] if values else old_services:
            self._backend.delete_password(service, _ACCOUNT)
        return values

    def _load(self) -> tuple[_Values, list[str]]:
        """The values, and the entries that hold them. A damaged record counts as empty."""
        head = self._backend.get_password(self._service, _ACCOUNT)
        if head is None:
            return {}, []
        services = [self._service]
        try:
            stamp, count, text = head.split(" ", 2)
            for service in self._parts(stamp, int(count)):
                if (part := self._backend.get_password(service, _ACCOUNT)) is not None:
                    services.append(service)
                    text += part
            return json.loads(text), services
        except ValueError:
            log.info("The keyring entry %s is damaged, and counts as empty", self._service)
            return {}, services

    def _parts(self, stamp: str, count: int) -> list[str]:
        return [f"{self._service} {stamp}.{number}" for number in range(count)]


def _real_backend() -> "KeyringBackend":
    import keyring
    from keyring.errors import NoKeyringError

    chosen = keyring.get_keyring()
    # A chained backend would fall back on an insecure member. Backends that store plain text,
    # or nothing, have a priority below 1.
    for backend in getattr(chosen, "backends", [chosen]):
        if backend.priority >= 1:
            real: KeyringBackend = backend
            return real
    raise NoKeyringError


def _explain(error: Exception) -> str:
    from keyring.errors import InitError, KeyringLocked, NoKeyringError

    if isinstance(error, NoKeyringError):
        return tr(
            "No system keyring was found. On Linux, start GNOME Keyring, KWallet or KeePassXC."
        )
    if isinstance(error, KeyringLocked):
        return tr("The system keyring is locked. Unlock it, then try again.")
    if isinstance(error, InitError):
        return tr("The system keyring has not been set up. Create a default keyring in it.")
    return tr("The system keyring failed: {error}", error=str(error) or type(error).__name__)
