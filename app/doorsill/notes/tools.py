"""The five tools. Their docstrings are the descriptions that the model reads."""

import inspect
from asyncio import to_thread
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import InputRequiredResult, ToolAnnotations
from pydantic import Field

from doorsill.notes import files, reports
from doorsill.notes.errors import NoteError
from doorsill.notes.folders import Folders
from doorsill.notes.overwrite import confirm_overwrite
from doorsill.notes.roots import request_folders
from doorsill.notes.search import search

NotePath = Annotated[
    str,
    Field(
        description="Absolute path of a Markdown file (.md) inside the notes folders, which "
        "list_notes names. Prefer it to a path that starts with ~ or is relative to the first "
        "folder: the user's folder rules match absolute paths only."
    ),
]
FolderPath = Annotated[
    str, Field(description="Absolute path of one folder to look under. Omit it to look in all.")
]


def list_notes(
    folder: FolderPath = "",
    offset: Annotated[int, Field(ge=0, description="How many notes to skip.")] = 0,
) -> str:
    """List the user's Markdown notes, newest first, with absolute path, size and date.

    Also names the notes folders, so call it to learn where a new note can go. Returns 200
    notes at a time.
    """
    with _folders() as folders:
        return reports.listing(folders.scan(folder), folders.describe(folder), offset)


def search_notes(
    query: Annotated[str, Field(description="Plain words, with no quotes or operators.")],
    folder: FolderPath = "",
) -> str:
    """Find the notes whose name or text has every word of the query.

    Ignores case and accents, and matches parts of words. Returns up to 50 notes by absolute
    path, each with up to 5 numbered lines.
    """
    with _folders() as folders:
        return reports.findings(search(folders.scan(folder), query), folders.describe(folder))


def read_note(
    path: NotePath,
    start_line: Annotated[int, Field(ge=1, description="The first line to return.")] = 1,
) -> str:
    """Return the text of one note.

    A note of over 100,000 characters comes in parts, each ending with the start_line of the next.
    """
    with _folders() as folders:
        note = folders.note(path)
        return reports.page(note, files.read(note), start_line)


async def write_note(
    path: NotePath,
    content: Annotated[str, Field(description="The whole text of the note, in Markdown.")],
    ctx: Context,
) -> str | InputRequiredResult:
    """Create a note, with any missing folders, or replace the whole text of one.

    The user is asked before an existing note is replaced. To add to a note, use append_note.
    """
    with _folders() as folders:
        note = folders.note(path)
        old = await to_thread(files.load, note)
        new = files.rewritten(note, old, content)
        if new == old and not ctx.request_state:
            return f"{note} already has this text."
        if next_round := await confirm_overwrite(ctx, note, old, new):
            return next_round
        await to_thread(files.save, note, new, expected=old)
    await ctx.notify_resources_changed()
    return f"{'Created' if old is None else 'Replaced'} {note}."


async def append_note(
    path: NotePath,
    content: Annotated[str, Field(min_length=1, description="The Markdown text to add.")],
    ctx: Context,
) -> str:
    """Add text to the end of a note, starting on a new line. Creates the note if it is missing."""
    with _folders() as folders:
        note = folders.note(path)
        created = await to_thread(files.append, note, content)
    await ctx.notify_resources_changed()
    return f"{'Created' if created else 'Appended to'} {note}."


def add_tools(server: MCPServer) -> None:
    for tool, title, read_only, destructive, idempotent in (
        (list_notes, "List notes", True, False, True),
        (search_notes, "Search notes", True, False, True),
        (read_note, "Read a note", True, False, True),
        (write_note, "Write a note", False, True, True),
        (append_note, "Append to a note", False, False, False),
    ):
        hints = ToolAnnotations(
            title=title,
            read_only_hint=read_only,
            destructive_hint=destructive,
            idempotent_hint=idempotent,
            open_world_hint=False,
        )
        paragraphs = (inspect.getdoc(tool) or "").split("\n\n")
        description = "\n\n".join(paragraph.replace("\n", " ") for paragraph in paragraphs)
        server.add_tool(
            tool, title=title, description=description, annotations=hints, structured_output=False
        )


@contextmanager
def _folders() -> Iterator[Folders]:
    try:
        yield request_folders.get()
    except NoteError as error:
        # The SDK hides the text of any other exception.
        raise ToolError(str(error)) from error
