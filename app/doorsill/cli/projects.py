"""`doorsill projects`: add, list, change and remove projects."""

from collections.abc import Callable
from typing import Any

import click
from msgspec.structs import asdict, replace

from doorsill.cli import options
from doorsill.cli.running import Send, run_command, with_engine
from doorsill.cli.stored import open_database
from doorsill.cli.terminal.output import agrees, has_terminal, note, print_list, say
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.projects import (
    MoveChat,
    Project,
    RemoveProject,
    ReviewFolder,
    SaveProject,
    new_project_id,
)
from doorsill.core.text import scrub, visible
from doorsill.storage.project_reader import ProjectReader

Names = tuple[str, ...]


def project_named(name: str) -> Project:
    with open_database() as database:
        return ProjectReader(database.reader).named(scrub(name))


def project_of_run(name: str | None, chat: str | None) -> str:
    """The id of the project that `--project` and `--chat` lead to, or "" for none."""
    if not (name or chat):
        return ""
    with open_database() as database:
        named = ProjectReader(database.reader).named(scrub(name)).id if name else ""
        stored = database.reader.chat(scrub(chat)) if chat else None
    if stored and named not in ("", stored.project):
        raise ConfigError(
            tr("That chat is not in {name}. “doorsill projects move” moves it there.", name=name)
        )
    return stored.project if stored else named


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--model", metavar="M", help="The model of its new chats."),
        click.option("--server", "servers", multiple=True, metavar="NAME", help="Add a server."),
        click.option(
            "--file", "files", multiple=True, metavar="FILE", help="Add a reference file."
        ),
        click.option("--instructions", metavar="TEXT", help="What Claude is told in each chat."),
        click.option("--folder", metavar="DIR", help="The folder in which its local servers work."),
    ):
        command = option(command)
    return command


@click.group()
def projects() -> None:
    """Keep chats together with their instructions, files, servers and permissions."""


@projects.command()
@click.argument("name")
@_shared_options
def add(name: str, servers: Names, files: Names, **fields: str | None) -> None:
    """Add a project. Its chats use only the servers that you give it."""
    project = replace(Project(new_project_id(), name, servers=servers), **_given(fields))
    saved = _save(SaveProject(project, files))
    say(tr("Added the project {name}.", name=saved.name))
    if not project_named(saved.name).servers:
        note(
            tr(
                'It has no servers yet. Add one: doorsill projects edit "{name}" --server NAME',
                name=saved.name,
            )
        )


@projects.command()
@click.argument("project", metavar="NAME")
@click.option("--name", metavar="NEW", help="Rename it.")
@_shared_options
@click.option("--remove-file", multiple=True, metavar="NAME", help="Remove a reference file.")
@click.option("--remove-server", multiple=True, metavar="NAME", help="Take a server out of it.")
def edit(
    project: str,
    servers: Names,
    files: Names,
    remove_file: Names,
    remove_server: Names,
    **fields: str | None,
) -> None:
    """Change a project. An empty --folder, --instructions or --model clears it."""
    before = project_named(project)
    for server in set(remove_server) - set(before.servers):
        raise ConfigError(
            tr("{name} has no server named {server}.", name=before.name, server=server)
        )
    kept = (server for server in before.servers if server not in remove_server)
    changed = replace(before, servers=(*kept, *servers), **_given(fields))
    say(tr("Saved the project {name}.", name=_save(SaveProject(changed, files, remove_file)).name))


@projects.command("list")
@options.as_json
def list_projects(as_json: bool) -> None:
    """List the projects."""
    with open_database() as database:
        reader = ProjectReader(database.reader)
        found = [(p, [file.name for file in reader.files(p.id)]) for p in reader.all()]
    rows = (
        (
            p.name,
            p.folder or "-",
            tr_plural("{count} file", "{count} files", len(files)),
            ", ".join(p.servers) or "-",
        )
        for p, files in found
    )
    advice = tr("There are no projects yet. “doorsill projects add NAME” makes one.")
    print_list([asdict(p) | {"files": files} for p, files in found], rows, advice, as_json)


@projects.command()
@click.argument("name")
def review(name: str) -> None:
    """Go through the instructions, servers and skills that a project's folder offers."""
    project = project_named(name)
    if not has_terminal():
        raise ConfigError(tr("This command asks questions, so run it on a terminal."))
    run_command(ReviewFolder(project.id, again=True))
    say(tr("{name} has nothing more to review.", name=project.name))


@projects.command()
@click.argument("chat", metavar="ID")
@click.argument("name", required=False)
def move(chat: str, name: str | None) -> None:
    """Move a chat into a project or, with no NAME, out of its project."""
    run_command(MoveChat(scrub(chat), project_named(name).id if name else ""))


@projects.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a project. Its chats and its folder stay. On a terminal it asks first."""
    project = project_named(name)
    question = tr(
        "Remove “{name}” with its instructions and permissions?", name=visible(project.name)
    )
    if has_terminal() and not agrees(question):
        raise DoorsillError(tr("Nothing was removed."))
    run_command(RemoveProject(project.id))
    say(tr("Removed the project {name}. Its chats are kept.", name=project.name))


def _given(fields: dict[str, str | None]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _save(command: SaveProject) -> Project:
    async def save(send: Send) -> Project:
        saved = await send(command)
        await send(ReviewFolder(saved.id))
        return saved

    return with_engine(save, servers=())
