"""All configured servers, and the part of them that each project sees."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path

from doorsill.core.errors import ConfigError
from doorsill.core.language import tr
from doorsill.core.messages.projects import Project
from doorsill.core.messages.servers import ServerEntry
from doorsill.servers.owner import Owner
from doorsill.servers.process.runtimes import CommandFinder
from doorsill.servers.protocol.background import BackgroundTasks
from doorsill.servers.server import Server


class ServerGroup:
    """Some servers, by name."""

    def __init__(self, servers: dict[str, Server]) -> None:
        self.servers = servers

    def get(self, name: str) -> Server:
        if name in self.servers:
            return self.servers[name]
        known = (
            tr("Choose from: {names}.", names=", ".join(self.servers))
            if self.servers
            else tr("Add one first.")
        )
        raise ConfigError(tr("There is no server named {name}.", name=name) + f" {known}")

    async def settle(self, timeout: float | None = None) -> None:
        """Wait until no server is starting.

        With `timeout`, each start is awaited for only that many seconds in all.
        """
        await asyncio.gather(*(server.settle(timeout) for server in self.servers.values()))


class Hub(ServerGroup):
    """Holds one `Server` for each entry, and a copy for each project that needs other roots."""

    def __init__(self, owner: Owner, data_folder: Path, finder: CommandFinder) -> None:
        super().__init__({})
        self.copies: dict[tuple[str, str], Server] = {}  # by project's id and server's name
        # Called before each request, and may `apply` entries that have changed meanwhile.
        self.before_use: Callable[[], None] = lambda: None
        self.project_of: Callable[[str], Project | None] = lambda _: None  # of a chat
        self.find_project: Callable[[str], Project | None] = lambda _: None  # by its id
        self._project_by_server: Mapping[str, Project] = {}
        self._owner = owner
        self._data_folder = data_folder
        self._finder = finder
        self._closing = BackgroundTasks()

    def apply(
        self,
        entries: Mapping[str, ServerEntry | ConfigError],
        owners: Mapping[str, Project] | None = None,
        only_project: Project | None = None,
    ) -> None:
        """Start new servers, restart changed ones and stop removed ones, all in the background.

        `owners` gives the project of each server that belongs to one. Such a server starts on
        demand. An engine that works for `only_project` gives its folder to every server.
        """
        self._project_by_server = owners or {}
        for removed in self.servers.keys() - entries.keys():
            self._closing.start(self.servers[removed].close())
        self.servers = {name: self.servers.get(name) or self._create(name) for name in entries}
        for name, entry in entries.items():
            project = self._project_by_server.get(name, only_project)
            on_demand = name in self._project_by_server and not only_project
            self.servers[name].configure(entry, project.folder if project else "", on_demand)
        for (_, name), copy in self.copies.items():
            if name in entries:
                copy.configure(entries[name], copy.folder, on_demand=True)
        self.close_copies(lambda _, copy: copy.name not in entries)

    def in_chat(self, chat: str | None) -> ServerGroup:
        """The servers that a chat may use. A call that has no chat may use any."""
        if chat is None:
            return self
        self.before_use()
        return self._group(self.project_of(chat))

    def in_project(self, project: str) -> ServerGroup:
        """The servers of the project with this id, or with "" all of them."""
        return self._group(self.find_project(project)) if project else self

    def _group(self, project: Project | None) -> ServerGroup:
        if not project:
            return ServerGroup(
                {n: s for n, s in self.servers.items() if n not in self._project_by_server}
            )
        names = (name for name in project.servers if name in self.servers)
        return ServerGroup({name: self._for_project(project, name) for name in names})

    def copies_of(self, name: str) -> list[Server]:
        return [copy for copy in self.copies.values() if copy.name == name]

    def restart_failed_programs(self) -> None:
        """Start the local servers that have failed again, since a runtime has arrived."""
        for server in (*self.servers.values(), *self.copies.values()):
            if server.status.state == "failed" and server.entry and server.entry.command:
                server.restart()

    def close_copies(self, is_outdated: Callable[[str, Server], bool]) -> None:
        """`is_outdated` is given each copy, after its project's id."""
        for key in [key for key, copy in self.copies.items() if is_outdated(key[0], copy)]:
            self._closing.start(self.copies.pop(key).close())

    async def stop(self, name: str) -> None:
        """Wait until a server's processes have gone. The next `apply` may start it again."""
        copies = [self.copies.pop(key) for key in list(self.copies) if key[1] == name]
        stopping = filter(None, (self.servers.pop(name, None), *copies))
        await asyncio.gather(*(server.close() for server in stopping))

    async def close(self) -> None:
        """Stop every server. A remote server's tasks go on, so they can be resumed."""
        for server in (*self.servers.values(), *self.copies.values()):
            self._closing.start(server.close())
        await self._closing.wait()

    def _for_project(self, project: Project, name: str) -> Server:
        shared, key = self.servers[name], (project.id, name)
        if shared.folder == project.folder or not (shared.uses_roots and shared.configured):
            return shared
        if key in self.copies and self.copies[key].folder != project.folder:
            self._closing.start(self.copies.pop(key).close())
        if key not in self.copies:
            self.copies[key] = self._create(name)
            self.copies[key].configure(shared.configured, project.folder, on_demand=True)
        return self.copies[key]

    def _create(self, name: str) -> Server:
        return Server(name, self._owner, self._data_folder, self._finder, lambda: self.before_use())
