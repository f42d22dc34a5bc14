"""The instructions and the servers that a project's folder offers."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.json import decode, encode
from msgspec.structs import replace

from doorsill.core.errors import ConfigError
from doorsill.core.formats.config_text import naming
from doorsill.core.formats.server_entry import MAX_NAME_LENGTH, parse_entry
from doorsill.core.formats.text_encoding import decode_text
from doorsill.core.language import tr
from doorsill.core.messages.base import Confirmation, FrontEnd
from doorsill.core.messages.projects import Project, ProjectsChanged
from doorsill.core.messages.server_setup import EditServer
from doorsill.core.messages.servers import AddServer, AddServers, ServerDraft
from doorsill.core.text import byte_size, visible
from doorsill.engine.projects.folder_review import FolderItem
from doorsill.engine.servers.edit import ServerEditor
from doorsill.servers.config.launch_words import launch_effect, launch_words
from doorsill.servers.config.variables import with_portable_paths
from doorsill.servers.importing.files import import_document, parse_document
from doorsill.servers.importing.plan import free_name
from doorsill.storage.projects import ProjectStore

INSTRUCTIONS = "instructions/"  # how the key of such an item begins
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
SERVER_FILES = (".mcp.json", ".vscode/mcp.json")
MAX_FOLDER_FILE_BYTES = 100_000
MAX_FOLDER_SERVERS = 30


def read_in_folder(folder: str, name: str) -> str:
    """The text of a file in the folder, which is empty if there is no such file."""
    path = Path(folder, name)
    try:
        if not path.is_file():
            return ""
        if not path.resolve().is_relative_to(Path(folder).resolve()):
            raise ConfigError(
                tr("{path} is not used, because it links to a file outside the folder.", path=path)
            )
        with path.open("rb") as file:
            data = file.read(MAX_FOLDER_FILE_BYTES + 1)
        if len(data) > MAX_FOLDER_FILE_BYTES:
            limit = byte_size(MAX_FOLDER_FILE_BYTES)
            raise ConfigError(
                tr(
                    "{path} is not used, because it is over {limit}. Shorten it.",
                    path=path,
                    limit=limit,
                )
            )
        return decode_text(data)[0].replace("\r\n", "\n").strip()
    except OSError as error:
        raise ConfigError(
            tr("{path} cannot be read: {cause}.", path=path, cause=error.strerror)
        ) from error
    except UnicodeDecodeError:
        raise ConfigError(tr("{path} is not valid text. Save it as UTF-8.", path=path)) from None


class FolderInstructions:
    """Finds AGENTS.md or, where there is none, CLAUDE.md."""

    def find(self, project: Project, problems: list[str]) -> Sequence[FolderItem]:
        for name in INSTRUCTION_FILES:
            try:
                text = read_in_folder(project.folder, name)
            except ConfigError as error:
                problems.append(str(error))
                continue
            if text:
                first = Confirmation(
                    tr("Give Claude {name}?", name=name),
                    tr(
                        "The folder of the project “{project}” has these instructions. Claude "
                        "would read them in each of its chats. They grant no permission.",
                        project=project.name,
                    ),
                    yes=tr("Use them"),
                    no=tr("Leave them out"),
                    verbatim=visible(text),
                )
                again = replace(
                    first,
                    text=tr(
                        "These instructions in the folder of the project “{project}” have changed "
                        "since you saw them. They grant no permission.",
                        project=project.name,
                    ),
                )
                return [FolderItem(INSTRUCTIONS + name, text, first, again)]
        return []

    async def decided(self, project: Project, item: FolderItem, approved: bool) -> None:
        """There is nothing to do, since each turn takes the approved text itself."""


@dataclass
class FolderServers:
    """A server that the user agrees to is copied to servers.json, as the project's own."""

    store: ProjectStore
    editor: ServerEditor
    front: FrontEnd

    def find(self, project: Project, problems: list[str]) -> Sequence[FolderItem]:
        items: dict[str, FolderItem] = {}
        for name in SERVER_FILES:
            try:
                for draft in _drafts(project.folder, name, problems):
                    items.setdefault(draft.name, _server_item(project, name, draft))
            except ConfigError as error:
                problems.append(str(error))
        return [
            item._replace(matches_own_copy=partial(self._matches_entry, project, item))
            for item in items.values()
        ]

    def _matches_entry(self, project: Project, item: FolderItem) -> bool:
        """A restore moves the paths in both files, and `LaunchApprovals` asks about that."""
        name, offered = self.store.server_from(project.id, item.key), decode(item.content)
        with suppress(ConfigError):
            if name and name in self.editor.file.read():
                own = self.editor.file.raw(name)
                return with_portable_paths(own) == with_portable_paths(offered)
        return False

    async def decided(self, project: Project, item: FolderItem, approved: bool) -> None:
        name, taken = self.store.server_from(project.id, item.key), self.editor.file.read()
        if not approved:
            self.store.save(
                replace(project, servers=tuple(s for s in project.servers if s != name))
            )
        elif name and name in taken:
            before = self.editor.file.raw(name)
            await self.editor.edit(EditServer(name, name, before, decode(item.content)))
            self.store.add_own_server(project.id, name, item.key)
        else:
            name = item.key.partition("/")[2]
            if name in taken:
                name = free_name(f"{name} ({project.name})"[:MAX_NAME_LENGTH], taken)
            added = AddServers((AddServer(name, decode(item.content)),))
            await self.editor.add_to_project(added, project.id, item.key)
        self.front.emit(ProjectsChanged())


def _drafts(folder: str, name: str, problems: list[str]) -> list[ServerDraft]:
    if not (text := read_in_folder(folder, name)):
        return []
    path = Path(folder, name)
    with naming(path):
        imported = import_document(
            parse_document(text, ".json"), os.environ, Path(folder), guess=False
        )
        if len(imported.drafts) > MAX_FOLDER_SERVERS:
            raise ConfigError(
                tr("It has over {limit} servers. Import those you need.", limit=MAX_FOLDER_SERVERS)
            )
    problems += [f"{path}: {problem}" for problem in imported.problems.values()]
    return [draft for draft in imported.drafts if not draft.entry.get("disabled")]


def _server_item(project: Project, file: str, draft: ServerDraft) -> FolderItem:
    entry = parse_entry(draft.entry)
    first = Confirmation(
        tr("Use the server “{name}”?", name=draft.name),
        tr(
            "{file} in the folder of the project “{project}” offers it. {advice} Use it only if "
            "you trust the folder.",
            file=file,
            project=project.name,
            advice=launch_effect(entry),
        ),
        yes=tr("Use it"),
        no=tr("Leave it off"),
        verbatim=launch_words(entry),
        is_launch=True,
    )
    again = replace(
        first,
        text=tr(
            "It has changed in {file} of the project “{project}” since you saw it. {advice} Use "
            "it only if you know who changed it.",
            file=file,
            project=project.name,
            advice=launch_effect(entry),
        ),
    )
    content = encode(draft.entry, order="sorted").decode()
    return FolderItem(f"server/{draft.name}", content, first, again)
