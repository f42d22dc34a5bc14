"""Telling a server which folders it is meant to work in."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from doorsill.core.errors import DoorsillError
from doorsill.core.messages import JsonObject
from doorsill.servers import launch
from doorsill.servers.connection import Connection

if TYPE_CHECKING:
    from doorsill.servers.server import Server

_ASK_AGAIN_SECONDS = 1


class Roots:
    def __init__(self, server: "Server", connection: Connection) -> None:
        self._server = server
        self._connection = connection
        self._told: list[Path] | None = None
        self._asked = asyncio.Event()

    async def answer(self) -> JsonObject:
        self._told = await self._folders()
        self._asked.set()
        return {"roots": [{"uri": f.as_uri(), "name": f.name or str(f)} for f in self._told]}

    async def announce(self) -> None:
        """Make a change take effect, by a restart if the server would hold on to a removed root."""
        # The stateless era has no notice: such a server asks whenever it needs to know.
        if self._connection.stateless:
            return None
        before, folders = self._told, await self._folders()
        removed = set(before or ()) - set(folders)
        # The reference filesystem server takes an empty list to mean that nothing has changed.
        if removed and not folders:
            return self._server.restart()
        self._asked.clear()
        await self._connection.notify("notifications/roots/list_changed")
        if before is None:
            return None
        with suppress(TimeoutError, DoorsillError):
            async with asyncio.timeout(_ASK_AGAIN_SECONDS):
                await self._asked.wait()
                # Gives it time to take up the answer before the next call.
                await self._connection.request("ping")
        return self._server.restart() if removed and not self._asked.is_set() else None

    async def _folders(self) -> list[Path]:
        server = self._server
        if not (server.entry and server.entry.roots):
            return []
        only_roots = replace(server.entry, args=(), env={}, headers={}, oauth={})
        try:
            roots = (await launch.expand(server.name, only_roots, server.owner)).roots
        except DoorsillError as error:
            server.journal.mend(f"Gave it no roots: {error}")
            return []
        folders = []
        for root in roots:
            try:
                folders.append((Path.home() / root).resolve(strict=True))
            except (OSError, RuntimeError, ValueError):
                server.journal.mend(f"Left out the root {root}, which does not exist.")
        return list(dict.fromkeys(folders))
