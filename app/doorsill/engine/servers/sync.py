"""Keeping the running servers in step with servers.json."""

import asyncio
import logging
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress

from msgspec.structs import replace

from doorsill.consent.masking import Masker
from doorsill.core.errors import ConfigError
from doorsill.core.files import change_stamp
from doorsill.core.language import tr
from doorsill.core.messages.base import FrontEnd, Trouble, handles
from doorsill.core.messages.chats import SkipServerStarts
from doorsill.core.messages.projects import Project
from doorsill.core.messages.server_setup import ReloadFiles
from doorsill.core.messages.servers import (
    EnableServer,
    RestartServer,
    ServerEntry,
    ServersChanged,
    ServerStatus,
    SetRoots,
)
from doorsill.core.paths import portable_path
from doorsill.core.text import sentences
from doorsill.engine.servers.launch_approval import Entries, LaunchApprovals
from doorsill.engine.servers.old_paths import upgrade_paths
from doorsill.engine.servers.renames import follow_renames
from doorsill.engine.settings import CurrentSettings
from doorsill.servers.hub import Hub
from doorsill.servers.server import Server
from doorsill.servers.status import status_of
from doorsill.storage.audit import AuditLog
from doorsill.storage.database import Database
from doorsill.storage.errors import StorageError
from doorsill.storage.projects import ProjectStore
from doorsill.storage.servers_file import ServersFile


class ServerSync:
    """Gives the hub the approved entries of servers.json, and announces each server's status."""

    def __init__(
        self,
        *,
        file: ServersFile,
        hub: Hub,
        database: Database,
        settings: CurrentSettings,
        masker: Masker,
        front: FrontEnd,
    ) -> None:
        self.file = file
        self.database = database
        self.approvals = LaunchApprovals(database, front)
        self._hub = hub
        self._audit = AuditLog(database)
        self._settings = settings
        self._masker = masker
        self._front = front
        self._announced: ServersChanged | None = None
        self._due: asyncio.Handle | None = None
        self._entries: Entries = {}
        self._closed = False
        self._project: Project | None = None
        self._project_by_server: dict[str, Project] = {}
        self.only: Collection[str] | None = None  # the servers that this engine runs; None: all
        self.problem = ""
        self._file_stamp: tuple[int, ...] | None = None
        self._names_loaded: Collection[str] = ()
        self.only_project = ""  # the id of the one project that this engine works for, if any
        self.off_in_chat: Collection[str] | None = None  # set if it works for one chat
        self.projects = ProjectStore(database)
        self._failed_copies: set[tuple[str, str]] = set()
        hub.before_use = self.drop_outdated
        hub.project_of = self.projects.of_chat
        hub.find_project = self.projects.find

    @property
    def configured(self) -> list[str]:
        return list(self._entries)

    def start_for_window(self) -> None:
        self._read()
        self.approvals.adopt_once(self._entries)
        self._upgrade_paths()
        self._apply()

    def reload(self) -> None:
        """Run the file for a command that the user typed, except what they declined to start."""
        self._read()
        self._upgrade_paths()
        self.approvals.trust_for_this_run(self._entries)
        self._apply()

    def refresh(self) -> None:
        """Apply the file, and ask about each launch that is new to the user."""
        self._read()
        self._apply()

    def drop_outdated(self) -> None:
        """Apply what another process has changed in the file, but start no new server.

        This runs before each request, as an engine at a terminal has nothing that watches the file.
        """
        if self._file_stamp != change_stamp(self.file.path):
            self._read(only=self._names_loaded)
            self._apply()

    async def stop(self, name: str) -> None:
        """Wait until a server's process has gone. The next `refresh` may start it again."""
        await self._hub.stop(name)

    def close(self) -> None:
        self._closed = True
        self.approvals.close()

    def statuses(self) -> tuple[ServerStatus, ...]:
        return tuple(self._completed(server.status) for server in self._hub.servers.values())

    def announce_soon(self) -> None:
        """Send one event for all changes in this turn of the loop, as it lists every server."""
        self._due = self._due or asyncio.get_running_loop().call_soon(self.announce)

    def announce(self) -> None:
        self._due = None
        event = ServersChanged(self.statuses(), self.problem)
        if event != self._announced:
            self._announced = event
            self._front.emit(event)
        self._tell_of_failed_copies()

    def restart_now(self, name: str) -> None:
        if server := self._hub.servers.get(name):
            for each in (server, *self._hub.copies_of(name)):
                each.restart()

    @handles(ReloadFiles)
    async def reload_files(self, _: ReloadFiles) -> None:
        with suppress(ConfigError):  # The event carries the problem.
            self._settings.current()
        self.refresh()
        for server in list(self._hub.servers.values()):
            await server.follow_sign_in()

    @handles(SkipServerStarts)
    async def skip_starts(self, command: SkipServerStarts) -> None:
        for server in (*self._hub.servers.values(), *self._hub.copies.values()):
            if server.name in command.servers:
                server.skip_start()

    @handles(RestartServer)
    async def restart(self, command: RestartServer) -> None:
        self.approvals.ask_again(command.name)
        self.refresh()
        server = self._hub.get(command.name)
        self.restart_now(command.name)
        server.wake()

    @handles(EnableServer)
    async def enable(self, command: EnableServer) -> None:
        self.file.update(command.name, disabled=None if command.enabled else True)
        self.refresh()

    @handles(SetRoots)
    async def set_roots(self, command: SetRoots) -> None:
        roots = list(dict.fromkeys(map(portable_path, command.roots)))
        self._audit.record(
            "roots", command.name, "", {"roots": roots}, decided_by="user", outcome="changed"
        )
        self._write_roots(command.name, roots)
        self.refresh()

    def _write_roots(self, name: str, roots: list[str]) -> None:
        entry = self.file.read().get(name)
        with ExitStack() as approved:
            # Choosing folders must not approve a command that the user has not seen.
            if isinstance(entry, ServerEntry) and self.approvals.allows(name, entry):
                changed = replace(entry, roots=tuple(roots))
                approved.enter_context(self.approvals.writing(name, changed))
            self.file.update(name, roots=roots or None)

    def _upgrade_paths(self) -> None:
        try:
            if not self.problem and upgrade_paths(
                self.database, self._entries, self._write_roots, self._front
            ):
                self._read()
        except (ConfigError, StorageError) as error:  # The next start tries again.
            logging.getLogger(__name__).info("The stored paths were not upgraded: %s", error)

    def _read(self, only: Collection[str] | None = None) -> None:
        """Read the entries. A file that does not parse leaves the last good ones in force."""
        self._file_stamp = change_stamp(self.file.path)
        try:
            entries, self.problem = self.file.read(), ""
            try:
                follow_renames(self.database, entries, self._front)
            except StorageError:
                # No call runs while the database fails, and the next request tries this again.
                self._file_stamp = None
            self._names_loaded = set(entries if only is None else only)
            self._entries = {name: e for name, e in entries.items() if name in self._names_loaded}
        except ConfigError as error:
            kept = tr("Meanwhile the last good version stays in force.") if self._entries else ""
            self.problem = sentences(str(error), kept)

    def _apply(self) -> None:
        if self._closed:
            return
        wanted = {n: e for n, e in self._entries.items() if self.only is None or n in self.only}
        # While the database fails no call runs, and the next request reads the projects again.
        try:
            self._project_by_server = self._read_owners()
            self._hub.close_copies(self._is_outdated)
            self._project = self.projects.find(self.only_project) if self.only_project else None
        except StorageError:
            self._file_stamp = None
        if only_project := self._project:
            wanted = {name: e for name, e in wanted.items() if name in only_project.servers}
        if self.off_in_chat is not None:
            unused = {*self.off_in_chat, *(() if only_project else self._project_by_server)}
            wanted = {name: e for name, e in wanted.items() if name not in unused}
        self._hub.apply(
            self.approvals.screen(wanted, self.refresh), self._project_by_server, only_project
        )
        self.announce()

    def _read_owners(self) -> dict[str, Project]:
        owners = self.projects.server_owners()
        projects = {project.id: project for project in self.projects.all()} if owners else {}
        return {server: projects[owner] for server, owner in owners.items() if owner in projects}

    def _is_outdated(self, project: str, copy: Server) -> bool:
        found = self.projects.find(project)
        return not (found and found.folder == copy.folder and copy.name in found.servers)

    def _tell_of_failed_copies(self) -> None:
        """The sidebar shows only the shared copy of each, which may be working."""
        failed = {key: c for key, c in self._hub.copies.items() if c.status.state == "failed"}
        for key, copy in failed.items():
            if key not in self._failed_copies and copy.entry:
                error = self._masker.mask(copy.status.error)
                self._front.emit(
                    Trouble(
                        tr(
                            "{name} is not running for {folder}. {error}",
                            name=copy.name,
                            folder=copy.folder,
                            error=error,
                        )
                    )
                )
        self._failed_copies = set(failed)

    def _completed(self, status: ServerStatus) -> ServerStatus:
        copies = tuple(
            ServerStatus(
                copy.name,
                copy.status.state,
                error=self._masker.mask(copy.status.error),
                roots=(copy.folder,),
            )
            for copy in self._hub.copies_of(status.name)
        )
        status = replace(masked_status(status, self._masker), copies=copies)
        entry = self._entries.get(status.name)
        if not (isinstance(entry, ServerEntry) and status.name in self.approvals.held):
            return status
        # A command at a terminal names the servers that failed, and not those that are off.
        held = status_of(status.name, "disabled" if self.approvals.asks else "failed", entry)
        return replace(held, error=status.error, unapproved=True)


def masked_status(status: ServerStatus, masker: Masker) -> ServerStatus:
    """Mask the two fields that quote the server."""
    workarounds = tuple(map(masker.mask, status.workarounds))
    return replace(status, error=masker.mask(status.error), workarounds=workarounds)


def no_such_server(name: str, configured: Iterable[str]) -> ConfigError:
    if known := ", ".join(configured):
        return ConfigError(
            tr("There is no server named {name}. The servers are: {known}.", name=name, known=known)
        )
    return ConfigError(
        tr("There is no server named {name}. To add one, use “doorsill servers add”.", name=name)
    )
