"""Where one entry's tokens are kept. Every engine of a home shares the place."""

import asyncio
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from mcp.client import oauth

from doorsill.core.files import write_atomically
from doorsill.core.paths import SIGN_IN_STAMP
from doorsill.servers.config.secrets import TOKEN_KEY_NAME
from doorsill.servers.owner import Owner


class TokenStore:
    """The SDK's encrypted store, made on first use: most servers never need the keyring.

    Another engine may sign out and in again, which replaces the key. Asking the keyring for each
    request would be slow, so a stamp in the folder changes with the key.
    """

    def __init__(self, server: str, owner: Owner, folder: Path) -> None:
        self._server = server
        self._owner = owner
        self._folder = folder
        self._opened: oauth.FileOAuthStore | None = None
        self._opened_at: bytes | None = None
        self._opening = asyncio.Lock()

    async def get(self, key: oauth.StoreKey, /) -> str | None:
        store = await self._open(create=False)
        return await store.get(key) if store else None

    async def compare_and_set(
        self, key: oauth.StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        store = await self._open(create=value is not None)
        return await store.compare_and_set(key, expected, value, ttl) if store else not expected

    async def erase(self) -> None:
        self._opened = None
        if self._folder.exists():
            shutil.rmtree(self._folder, ignore_errors=True)
            await self._owner.keep_secret(self._server, TOKEN_KEY_NAME, None)

    def tell_windows(self) -> None:
        """Rewrite the file that an open window watches, after a sign-in or a sign-out."""
        with suppress(OSError):  # The window then finds out at its next call.
            write_atomically(self._folder.with_name(SIGN_IN_STAMP), secrets.token_bytes(16))

    async def _open(self, *, create: bool) -> oauth.FileOAuthStore | None:
        async with self._opening:
            stamp = self._stamp()
            if self._opened and stamp == self._opened_at:
                return self._opened
            self._opened = None
            if stamp is None and not create:
                return None
            key = await self._owner.secret(self._server, TOKEN_KEY_NAME)
            if create and (stamp is None or not key):
                if not key:
                    key = secrets.token_hex(32)
                    await self._owner.keep_secret(self._server, TOKEN_KEY_NAME, key)
                stamp = secrets.token_hex(16).encode()
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomically(self._folder / "stamp", stamp)
            if key:
                self._opened = oauth.FileOAuthStore(self._folder, encryption_key=key)
                self._opened_at = stamp
            return self._opened

    def _stamp(self) -> bytes | None:
        """The stamp is None if there is no folder, and empty in a folder that 0.1.0 made."""
        try:
            return (self._folder / "stamp").read_bytes()
        except OSError:
            return b"" if self._folder.exists() else None
