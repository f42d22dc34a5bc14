"""The server itself: its tools, the notes as resources, a prompt, and completion."""

from asyncio import to_thread
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from mcp import MCPError
from mcp.server.mcpserver import MCPServer, RequestStateSecurity, ResourceSecurity, UserMessage
from mcp.server.subscriptions import InMemorySubscriptionBus
from mcp.types import (
    INVALID_PARAMS,
    Completion,
    CompletionArgument,
    EmbeddedResource,
    Resource,
    TextResourceContents,
)
from pydantic import Field

from doorsill import __version__
from doorsill.notes import files
from doorsill.notes.errors import NoteError
from doorsill.notes.folders import Folders, Note
from doorsill.notes.roots import RootsMiddleware, request_folders
from doorsill.notes.search import fold
from doorsill.notes.tools import add_tools

MAX_RESOURCES = 1000
# Not {+path}, whose expansion would take the "#" in "C# tips.md" for a fragment.
URI_TEMPLATE = "note:///{path}"
MARKDOWN = "text/markdown"
# The SDK's ten minutes would void the answer of someone who stepped away from the form.
_SECONDS_TO_ANSWER = 24 * 60 * 60


class NotesServer(MCPServer):
    def __init__(self, at_launch: Folders) -> None:
        subscriptions = InMemorySubscriptionBus()
        super().__init__(
            "notes",
            title="Notes",
            version=__version__,
            instructions="The user's Markdown notes. Name each note by its absolute path.",
            log_level=None,
            subscriptions=subscriptions,
            middleware=[RootsMiddleware(at_launch, subscriptions)],
            request_state_security=RequestStateSecurity.ephemeral(ttl=_SECONDS_TO_ANSWER),
        )
        add_tools(self)
        self.resource(
            URI_TEMPLATE,
            name="note",
            title="Note",
            description="A Markdown note, by its path.",
            mime_type=MARKDOWN,
            # Folders confines the path; the SDK's own check would refuse every absolute one.
            security=ResourceSecurity(exempt_params={"path"}),
        )(_note_resource)
        self.prompt(title="Summarize a note")(summarize_note)
        self.completion()(_complete)  # type: ignore[no-untyped-call]

    async def list_resources(self) -> list[Resource]:
        return [
            Resource(uri=_uri(note.path), name=note.name, mime_type=MARKDOWN, size=note.size)
            for note in (await _notes())[:MAX_RESOURCES]
        ]


def summarize_note(
    path: Annotated[str, Field(description="The path of the note.")],
) -> list[UserMessage]:
    """Sum up one note and list what it leaves to do."""
    note, text = _read(path)
    contents = TextResourceContents(uri=_uri(str(note)), mime_type=MARKDOWN, text=text)
    return [
        UserMessage(EmbeddedResource(resource=contents)),
        UserMessage(
            f"Summarize my note {note} in a few sentences, in the language it is written in. "
            "Then list any open tasks and questions in it."
        ),
    ]


def _note_resource(path: str) -> str:
    return _read(path)[1]


async def _complete(
    _reference: object, argument: CompletionArgument, _context: object
) -> Completion | None:
    if argument.name != "path":
        return None
    typed = fold(argument.value)
    # Bare words are matched below the root, or "notes" would match everything in ~/notes.
    whole = Path(argument.value).is_absolute()
    paths = [
        note.path for note in await _notes() if typed in fold(note.path if whole else note.name)
    ]
    return Completion(values=paths, total=len(paths))


async def _notes() -> list[Note]:
    folders = request_folders.get()
    return (await to_thread(folders.scan)).notes if folders.roots else []


def _read(path: str) -> tuple[Path, str]:
    try:
        note = request_folders.get().note(path)
        return note, files.read(note)
    except NoteError as error:
        raise MCPError(code=INVALID_PARAMS, message=str(error)) from error


def _uri(path: str) -> str:
    return URI_TEMPLATE.format(path=quote(path, safe=""))
