"""Adding, changing and removing entries, with their secrets, rules and files."""

import asyncio
import os
import re
import shutil
import time
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from secrets import token_hex

from doorsill.core.errors import ConfigError
from doorsill.core.formats.server_entry import check_free, describe, parse_entry, parse_if_valid
from doorsill.core.language import tr
from doorsill.core.messages.base import FrontEnd, JsonObject, Trouble, handles
from doorsill.core.messages.projects import ProjectsChanged
from doorsill.core.messages.rules import RulesChanged
from doorsill.core.messages.server_setup import EditServer, GetServer, SavedServer
from doorsill.core.messages.servers import (
    AddServer,
    AddServers,
    ParseServerText,
    RemoveServer,
    ServerDraft,
    ServerRenamed,
)
from doorsill.core.paths import Home
from doorsill.engine.servers.callbacks import secrets_scope
from doorsill.engine.servers.no_keyring import read_from_environment
from doorsill.engine.servers.renames import copy_restrictions, rename_in_database
from doorsill.engine.servers.sync import ServerSync
from doorsill.policy.enforcement import Policy
from doorsill.servers.bundles.install import remove_bundle, unpacked_folder
from doorsill.servers.bundles.stored_files import copy_stored
from doorsill.servers.config.secrets import TOKEN_KEY_NAME, lift_secrets, token_folder
from doorsill.servers.config.variables import (
    at_home,
    names_read,
    names_unset,
    with_portable_paths,
    with_reference_replaced,
)
from doorsill.servers.importing.paste import parse_pasted
from doorsill.servers.process.sandbox import private_home, remove_private_files
from doorsill.servers.protocol.catalog_cache import DIGEST_LENGTH, key_prefixes
from doorsill.storage.rules import RuleStore
from doorsill.storage.secrets import Secrets
from doorsill.storage.skills import SkillStore


class ServerEditor:
    """Edits servers.json. It stores secrets first, as another engine may start an entry at once."""

    def __init__(
        self,
        home: Home,
        sync: ServerSync,
        secrets: Secrets,
        rules: RuleStore,
        front: FrontEnd,
        policy: Policy,
    ) -> None:
        self.file = sync.file
        self.bundles = home.data / "bundles"
        self._data = home.data
        self._sync = sync
        self._secrets = secrets
        self._rules = rules
        self._policy = policy
        self._front = front
        self.has_window = False  # Only a window runs long enough to use a secret kept in memory.

    @handles(ParseServerText)
    async def parse(self, command: ParseServerText) -> list[ServerDraft]:
        return parse_pasted(command.text)

    @handles(GetServer)
    async def get(self, command: GetServer) -> SavedServer:
        raw = self.file.raw(command.name)
        if not (entry := parse_if_valid(raw)):
            return SavedServer(ServerDraft(command.name, raw))
        kept = await self._read_secrets(command.name, names_read(entry))
        unset = names_unset(entry, lambda name: os.environ.get(name, kept.get(name)))
        draft = ServerDraft(command.name, raw, describe(entry), needs={n: n for n in unset})
        return SavedServer(draft, tuple(kept))

    @handles(AddServer)
    async def add(self, command: AddServer) -> None:
        await self.add_all(AddServers((command,)))

    @handles(AddServers)
    async def add_all(self, command: AddServers) -> None:
        await self.add_to_project(command)

    async def add_to_project(self, command: AddServers, project: str = "", item: str = "") -> None:
        """With a `project`, the servers are its own, and came from this `item` of its folder."""
        entries, secrets, taken = {}, {}, set(self.file.read())
        for server in command.servers:
            check_free(server.name, taken)
            taken.add(server.name)
            entries[server.name], secrets[server.name] = split_secrets(
                with_portable_paths(server.entry), server.secrets
            )
            self._check_permitted(server.name, entries[server.name], secrets[server.name])
        unsaved = {name: await self._save_secrets(name, values) for name, values in secrets.items()}
        if not self.has_window:
            lost = {name: {v: secrets[name][v] for v in unsaved.pop(name)} for name in entries}
            entries = read_from_environment(entries, lost, self._secrets.problem)
        parsed = {name: parse_entry(entry) for name, entry in entries.items()}
        with ExitStack() as approved:
            for name, entry in parsed.items():
                # Grants left by an earlier server of this name were never meant for this one.
                self._rules.remove_grants(name)
                approved.enter_context(self._sync.approvals.writing(name, entry))
            # Another engine may see the file at once, and must know whose servers these are.
            projects = self._sync.projects
            for server in command.servers:
                projects.forget_server(server.name)
                if project:
                    projects.add_own_server(project, server.name, item)
                else:
                    projects.add_imported_server(server.name, server.folders)
            self.file.add(entries)
        if any(server.folders for server in command.servers):
            self._front.emit(ProjectsChanged())
        for name, variables in unsaved.items():
            self._warn_of_unsaved(name, variables)
        try:
            _create_folders([root for e in parsed.values() if e.builtin for root in e.roots])
        finally:
            self._sync.refresh()

    @handles(EditServer)
    async def edit(self, command: EditServer) -> None:
        old, name = command.name, command.new_name
        self._check_unchanged(command)
        # A path that the user left alone keeps its spelling, or the server's grants would lapse.
        changed = {k: v for k, v in command.entry.items() if v != command.before.get(k)}
        entry, secrets = split_secrets(
            command.entry | with_portable_paths(changed), command.secrets
        )
        read_before = _read_by(command.before)
        self._check_permitted(name, entry, await self._read_secrets(old, read_before) | secrets)
        if name != old:
            check_free(name, self.file.read())
            secrets = await self._secrets_to_move(old, command.before, secrets) | secrets
        unsaved = await self._save_secrets(name, secrets)
        # With no keyring, the file holds the only lasting copy of what was written out in it.
        literals = _literal_secrets(command.before)
        for variable in [n for n in unsaved if n not in command.secrets and secrets[n] in literals]:
            entry = with_reference_replaced(entry, variable, secrets[variable])
            unsaved.remove(variable)
        if not self.has_window:
            lost = {name: {variable: secrets[variable] for variable in unsaved}}
            entry = read_from_environment({name: entry}, lost, self._secrets.problem)[name]
            unsaved = []
        parsed = parse_entry(entry)
        try:
            if name != old:
                await self._sync.stop(old)
                await self._clear_files(name, {})  # An earlier server may have had that name.
            self._check_unchanged(command)  # A keyring or a server may have kept us waiting.
            if name != old:
                # Another engine may start the new name as soon as it is saved.
                self._rules.remove_grants(name)
                copy_restrictions(self._rules, [(old, name)])
            with self._sync.approvals.writing(name, parsed):
                self.file.replace(old, name, entry, scrub=bool(literals))
            if name != old:
                # Nothing is awaited before this, or the server could start without its files.
                self._rename_everywhere(old, name, command.before)
                await self._forget(old, command.before)
                await self._clear_files(old, {})
        finally:
            self._sync.refresh()
        if secrets:
            self._sync.restart_now(name)
        for variable in await self._read_secrets(name, set(read_before) - set(names_read(parsed))):
            await self._secrets.delete(secrets_scope(name), variable)
        self._warn_of_unsaved(name, unsaved)

    @handles(RemoveServer)
    async def remove(self, command: RemoveServer) -> None:
        raw = self.raw_or_empty(command.name)  # A missing entry is refused in the next step.
        self.file.remove(command.name, scrub=bool(_literal_secrets(raw)))
        await self._sync.stop(command.name)
        self._sync.refresh()
        await self._forget(command.name, raw)
        await self._clear_files(command.name, raw)

    def raw_or_empty(self, name: str) -> JsonObject:
        try:
            return self.file.raw(name)
        except ConfigError:
            return {}

    async def _clear_files(self, name: str, raw: JsonObject) -> None:
        """Delete a server's program and downloads. What it stored may be the user's only copy."""
        label = re.sub(r"\W+", "-", name)
        kept = self._data / "removed" / f"{label}-{time.strftime('%Y-%m-%d')}-{token_hex(3)}"
        await asyncio.to_thread(remove_private_files, self._data, name, kept / "home")
        if unpacked := unpacked_folder(self.bundles, raw):
            await asyncio.to_thread(copy_stored, unpacked, kept / "bundle")
            await asyncio.to_thread(remove_bundle, self.bundles, raw)
        if kept.exists():
            self._front.emit(
                Trouble(
                    tr(
                        "The files that {name} stored are now in {kept}. Delete them if you wish.",
                        name=name,
                        kept=kept,
                    )
                )
            )

    def _check_permitted(self, name: str, raw: JsonObject, secrets: dict[str, str]) -> None:
        if refusal := self._policy.refusal_to_add(parse_entry(raw), secrets):
            raise ConfigError(tr("{name} was not saved. {reason}", name=name, reason=refusal))

    def _check_unchanged(self, command: EditServer) -> None:
        if self.file.raw(command.name) != command.before:
            raise ConfigError(tr("This server was changed elsewhere meanwhile. Open it again."))

    async def _read_secrets(self, server: str, variables: Collection[str]) -> dict[str, str]:
        scope = secrets_scope(server)
        values = {name: await self._secrets.get(scope, name) for name in variables}
        return {name: value for name, value in values.items() if value is not None}

    async def _save_secrets(self, server: str, secrets: dict[str, str]) -> list[str]:
        """Return the variables that could not be saved in a keyring."""
        scope = secrets_scope(server)
        return [n for n, value in secrets.items() if not await self._secrets.set(scope, n, value)]

    def _warn_of_unsaved(self, server: str, unsaved: list[str]) -> None:
        if unsaved:
            self._front.emit(
                Trouble(
                    tr(
                        "{problem} So {server}'s secrets last for this run only. To keep them, "
                        "set {unsaved} in your environment.",
                        problem=self._secrets.problem,
                        server=server,
                        unsaved=", ".join(unsaved),
                    )
                )
            )

    async def _secrets_to_move(
        self, old: str, raw: JsonObject, given: dict[str, str]
    ) -> dict[str, str]:
        variables = _read_by(raw)
        if self._token_folder(old, raw):
            variables.append(TOKEN_KEY_NAME)
        kept = await self._read_secrets(old, variables)
        entry, known = parse_if_valid(raw), {**os.environ, **kept, **given}
        if self._secrets.problem and entry and (unset := names_unset(entry, known.get)):
            raise ConfigError(
                tr(
                    "{problem} Until then {unset} cannot follow the server to a new name. Enter a "
                    "value, or keep the name.",
                    problem=self._secrets.problem,
                    unset=", ".join(unset),
                )
            )
        return kept

    def _rename_everywhere(self, old: str, new: str, raw: JsonObject) -> None:
        rename_in_database(self._sync.database, old, new)
        self._front.emit(ServerRenamed(old, new))
        if tokens := self._token_folder(old, raw):
            _move(tokens, token_folder(self._data, new))
        _move(private_home(self._data, old), private_home(self._data, new))
        for rule in self._rules.all():
            if rule.server == old:
                self._rules.remove(rule.id)

    async def _forget(self, name: str, raw: JsonObject) -> None:
        self._sync.approvals.forget(name)
        self._sync.projects.forget_server(name)
        SkillStore(self._sync.database).withdraw_all(name)
        for prefix in key_prefixes(name):
            self._sync.database.forget(prefix, DIGEST_LENGTH)
        self._rules.remove_grants(name)
        self._front.emit(RulesChanged())
        if tokens := self._token_folder(name, raw):
            shutil.rmtree(tokens, ignore_errors=True)
        await self._secrets.forget(secrets_scope(name))

    def _token_folder(self, name: str, raw: JsonObject) -> Path | None:
        """The folder of a server's tokens, if it has one."""
        entry, folder = parse_if_valid(raw), token_folder(self._data, name)
        return folder if entry and entry.url and folder.exists() else None


def _read_by(raw: JsonObject) -> list[str]:
    return names_read(entry) if (entry := parse_if_valid(raw)) else []


def _literal_secrets(raw: JsonObject) -> set[str]:
    """The secrets that are written out in an entry, even in an invalid one."""
    parts = ({"command": "-", key: raw.get(key)} for key in ("env", "args", "headers"))
    usable = [raw] if parse_if_valid(raw) else [part for part in parts if parse_if_valid(part)]
    return {secret for each in usable for secret in lift_secrets(each)[1].values()}


def _move(folder: Path, target: Path) -> None:
    if folder.exists():
        shutil.rmtree(target, ignore_errors=True)  # left by an earlier server of that name
        folder.rename(target)


def split_secrets(entry: JsonObject, typed: dict[str, str]) -> tuple[JsonObject, dict[str, str]]:
    """Return the entry with references in place of its secrets, and all secrets by variable."""
    entry, lifted = lift_secrets(entry)
    return entry, lifted | {name: value.strip() for name, value in typed.items()}


def _create_folders(folders: Collection[str]) -> None:
    for folder in folders:
        try:
            (Path.home() / at_home(folder)).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ConfigError(
                tr(
                    "The server was added, but {folder} cannot be created: {cause}. Give the "
                    "server another folder.",
                    folder=folder,
                    cause=error.strerror,
                )
            ) from error
