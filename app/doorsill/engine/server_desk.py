"""Keeping the running servers in step with servers.json, and the commands that change it."""

from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from doorsill.consent.masking import Masker
from doorsill.core.entries import parse_entry
from doorsill.core.errors import ConfigError
from doorsill.core.messages import FrontEnd, Trouble, handles
from doorsill.core.rules import RulesChanged
from doorsill.core.servers import (
    AddServer,
    EnableServer,
    ListPresets,
    ParseServerText,
    RemoveServer,
    RestartServer,
    ServerDraft,
    ServersChanged,
    ServerStatus,
    SetRoots,
)
from doorsill.engine.server_owner import secrets_scope
from doorsill.servers.hub import Hub
from doorsill.servers.pasting import lift_secrets, parse_pasted
from doorsill.servers.presets import presets
from doorsill.storage.audit import AuditLog
from doorsill.storage.rules import RuleStore
from doorsill.storage.secrets import Secrets
from doorsill.storage.servers_file import ServersFile


class ServerDesk:
    def __init__(
        self,
        *,
        file: ServersFile,
        hub: Hub,
        secrets: Secrets,
        rules: RuleStore,
        audit: AuditLog,
        masker: Masker,
        front: FrontEnd,
    ) -> None:
        self._file = file
        self._hub = hub
        self._secrets = secrets
        self._rules = rules
        self._audit = audit
        self._masker = masker
        self._front = front
        self._announced: ServersChanged | None = None
        self.only: Collection[str] | None = None  # the servers that this engine runs; None: all
        self.configured: list[str] = []
        self.problem = ""

    def reload(self) -> None:
        """Apply the file. One that does not parse leaves the last good one in force."""
        try:
            entries = self._file.read()
        except ConfigError as error:
            self.problem = str(error)
        else:
            self.problem = ""
            self.configured = list(entries)
            wanted = entries if self.only is None else self.only
            self._hub.apply({name: entry for name, entry in entries.items() if name in wanted})
        self.announce()

    def statuses(self) -> tuple[ServerStatus, ...]:
        return tuple(
            replace(server.status, error=self._masker.mask(server.status.error))
            for server in self._hub.servers.values()
        )

    def announce(self) -> None:
        event = ServersChanged(self.statuses(), self.problem)
        if event != self._announced:
            self._announced = event
            self._front.emit(event)

    @handles(ListPresets)
    async def list_presets(self, _: ListPresets) -> list[ServerDraft]:
        return presets()

    @handles(ParseServerText)
    async def parse(self, command: ParseServerText) -> list[ServerDraft]:
        return parse_pasted(command.text)

    @handles(AddServer)
    async def add(self, command: AddServer) -> None:
        entry, secrets = lift_secrets(command.entry)
        secrets |= {name: value.strip() for name, value in command.secrets.items()}
        parsed = parse_entry(entry)
        self._file.add(command.name, entry)
        # Grants left by an earlier server of this name were never meant for this one.
        self._rules.remove_grants(command.name)
        scope = secrets_scope(command.name)
        unkept = [n for n, value in secrets.items() if not await self._secrets.set(scope, n, value)]
        if unkept:
            self._front.emit(
                Trouble(
                    f"{self._secrets.problem} So {command.name}'s secrets last for this run only. "
                    f"To keep them, set {', '.join(unkept)} in your environment."
                )
            )
        if parsed.builtin:
            _create_folders(parsed.roots)
        self.reload()

    @handles(RemoveServer)
    async def remove(self, command: RemoveServer) -> None:
        self._file.remove(command.name)
        self.reload()
        self._rules.remove_grants(command.name)
        self._front.emit(RulesChanged())
        await self._secrets.forget(secrets_scope(command.name))

    @handles(RestartServer)
    async def restart(self, command: RestartServer) -> None:
        self.reload()
        self._hub.get(command.name).restart()

    @handles(EnableServer)
    async def enable(self, command: EnableServer) -> None:
        self._file.update(command.name, disabled=None if command.enabled else True, enabled=None)
        self.reload()

    @handles(SetRoots)
    async def set_roots(self, command: SetRoots) -> None:
        roots = list(dict.fromkeys(command.roots))
        self._audit.record(
            "roots", command.name, "", {"roots": roots}, decided_by="user", outcome="changed"
        )
        self._file.update(command.name, roots=roots or None)
        self.reload()
        server = self._hub.get(command.name)
        if server.entry and server.entry.builtin:
            server.restart()  # It lists its resources from the roots that it was started with.


def _create_folders(folders: Collection[str]) -> None:
    for folder in folders:
        try:
            Path(folder).expanduser().mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ConfigError(
                f"The server was added, but {folder} cannot be created: {error.strerror}. "
                "Give the server another folder."
            ) from error
