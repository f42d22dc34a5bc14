"""The commands that add, change and remove projects, and move chats between them."""

import asyncio
import os.path
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from doorsill.consent.masking import Masker
from doorsill.core.errors import ConfigError
from doorsill.core.formats.content import Content
from doorsill.core.language import tr
from doorsill.core.messages.base import FrontEnd, handles
from doorsill.core.messages.chats import ChatChanged
from doorsill.core.messages.projects import (
    MAX_PROJECT_NAME,
    MAX_REFERENCE_FILES,
    AddFolderProject,
    MoveChat,
    Project,
    ProjectsChanged,
    RemoveProject,
    SaveProject,
)
from doorsill.core.messages.resources import MAX_FILE_BYTES
from doorsill.core.messages.rules import RulesChanged
from doorsill.core.text import byte_size, scrub
from doorsill.engine.documents import DocumentReader
from doorsill.engine.servers.secrets import HeldSecrets
from doorsill.engine.servers.sync import ServerSync, no_such_server
from doorsill.policy.enforcement import Policy
from doorsill.servers.config.variables import REFERENCE
from doorsill.storage.chats import ChatStore
from doorsill.storage.projects import ProjectStore

LONGEST_INSTRUCTIONS = 100_000


@dataclass
class ProjectCommands:
    store: ProjectStore
    chats: ChatStore
    servers: ServerSync
    documents: DocumentReader
    secrets: HeldSecrets
    masker: Masker
    front: FrontEnd
    policy: Policy

    @handles(SaveProject)
    async def save(self, command: SaveProject) -> Project:
        self._checked(command.project)  # A mistake is reported before any file is converted.
        await self.secrets.gather()
        texts = await self._read_files(command.add_files)
        with self.store.transaction():
            project = self._checked(command.project)
            kept = {file.name for file in self.store.files(project.id)}
            for name in set(command.remove_files) - kept:
                raise ConfigError(
                    tr(
                        "{project} has no reference file named {name}.",
                        project=project.name,
                        name=name,
                    )
                )
            if len(kept - set(command.remove_files) | texts.keys()) > MAX_REFERENCE_FILES:
                raise _too_many_files()
            self.store.save(project)
            for name in command.remove_files:
                self.store.remove_file(project.id, name)
            for name, text in texts.items():
                self.store.add_file(project.id, name, text)
        self._announce()
        return project

    @handles(AddFolderProject)
    async def add_folder(self, command: AddFolderProject) -> Project:
        on = (server.name for server in self.servers.statuses() if server.state != "disabled")
        servers = tuple(self.store.usable_servers("", on))
        project = self.store.for_folder(_checked_folder(command.folder), servers)
        self._announce()
        return project

    @handles(RemoveProject)
    async def remove(self, command: RemoveProject) -> None:
        project = self.store.get(command.project)
        # The project's own servers would otherwise be on in every chat from now on.
        for server, owner in self.store.server_owners().items():
            if owner == project.id and server in self.servers.file.read():
                self.servers.file.update(server, disabled=True)
        self.store.remove(project.id)
        self._announce()

    @handles(MoveChat)
    async def move(self, command: MoveChat) -> None:
        chat = self.chats.get(command.chat).id
        if chat in self.chats.in_turn():
            raise ConfigError(
                tr("Claude is still answering in this chat. Move it when that is done.")
            )
        self.store.move_chat(chat, command.project and self.store.get(command.project).id)
        self.front.emit(ChatChanged(self.chats.get(chat)))

    def _announce(self) -> None:
        self.servers.refresh()
        self.front.emit(ProjectsChanged())
        self.front.emit(RulesChanged())

    def _checked(self, project: Project) -> Project:
        """The project as it is stored. Only what has changed is checked against the outside."""
        before = self.store.find(project.id) or Project(project.id, "")
        if not (name := " ".join(scrub(project.name).split())):
            raise ConfigError(tr("A project needs a name. Type one."))
        if len(name) > MAX_PROJECT_NAME:
            raise ConfigError(
                tr("A project's name takes {limit} characters at most.", limit=MAX_PROJECT_NAME)
            )
        others = (known for key, known in self.store.names().items() if key != project.id)
        if name.casefold() in map(str.casefold, others):
            raise ConfigError(
                tr("There is already a project named {name}. Choose another name.", name=name)
            )
        if len(project.instructions) > LONGEST_INSTRUCTIONS:
            raise ConfigError(
                tr(
                    "The instructions are over {limit} characters. Add the long parts as a "
                    "reference file.",
                    limit=f"{LONGEST_INSTRUCTIONS:,}",
                )
            )
        folder = project.folder
        if folder and folder != before.folder:
            folder = _checked_folder(folder)
        servers = tuple(dict.fromkeys(project.servers))
        self._check_servers(project.id, [s for s in servers if s not in before.servers])
        instructions = self.masker.mask(scrub(project.instructions)).strip()
        if (model := scrub(project.model).strip()) != before.model:
            self.policy.model(model)
        return replace(
            project,
            name=name,
            instructions=instructions,
            folder=folder,
            servers=servers,
            model=model,
        )

    def _check_servers(self, project: str, added: Sequence[str]) -> None:
        configured, owners = self.servers.file.read() if added else {}, self.store.server_owners()
        for server in added:
            if server not in configured:
                raise no_such_server(server, configured)
            if owners.get(server, project) != project:
                owner = self.store.get(owners[server]).name
                raise ConfigError(
                    tr(
                        "{server} belongs to the project {owner}. Choose another.",
                        server=server,
                        owner=owner,
                    )
                )

    async def _read_files(self, paths: Sequence[str]) -> dict[str, str]:
        if len(paths) > MAX_REFERENCE_FILES:
            raise _too_many_files()
        texts = {}
        for path in dict.fromkeys(Path(path).expanduser().absolute() for path in paths):
            name = self.masker.mask(scrub(path.name))
            if name in texts:
                raise ConfigError(tr("Two of the files are named {name}. Rename one.", name=name))
            data = await asyncio.to_thread(_read, path)
            content = await self.documents.read_attachment(Content("file", data, title=name))
            if content.problem:
                raise ConfigError(
                    tr("{name} cannot be read as text. Attach it to a message instead.", name=name)
                )
            parts = content.converted or (content,)
            words = (p.data.decode() if p.kind in ("text", "json") else p.text for p in parts)
            if not (text := "\n\n".join(filter(None, words))).strip():
                raise ConfigError(
                    tr(
                        "{name} holds no text, and a reference file must. Attach a picture or a "
                        "scan to a message instead.",
                        name=name,
                    )
                )
            texts[name] = text
        return texts


def _too_many_files() -> ConfigError:
    return ConfigError(
        tr("A project takes {limit} reference files at most.", limit=MAX_REFERENCE_FILES)
    )


def _read(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise ConfigError(
                tr("{path} is not an ordinary file. Choose the files themselves.", path=path)
            )
        if path.stat().st_size > MAX_FILE_BYTES:
            limit = byte_size(MAX_FILE_BYTES)
            raise ConfigError(
                tr(
                    "{path} is over the {limit} for a file. Add a part of it.",
                    path=path,
                    limit=limit,
                )
            )
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(
            tr("{path} cannot be read: {cause}.", path=path, cause=error.strerror)
        ) from error


def _checked_folder(given: str) -> str:
    folder = os.path.abspath(os.path.expanduser(given))  # noqa: PTH100, PTH111
    if scrub(folder) != folder or REFERENCE.search(folder):
        raise ConfigError(
            tr("Servers cannot be given a folder named {folder}. Rename it.", folder=scrub(folder))
        )
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir can raise)
        raise ConfigError(tr("{folder} is not a folder. Choose one that exists.", folder=folder))
    return folder
