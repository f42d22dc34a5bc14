"""Finding, tidying and exporting stored chats."""

from typing import Literal

from doorsill.core.messages import Command, Event, Value


class Hit(Value, frozen=True):
    chat: str
    title: str
    updated: float
    position: int | None  # of the message in the current branch; None when the title matched
    excerpt: str = ""  # one line around the match
    match: str = ""  # the matching text as it is written there


class RenameChat(Command[None], frozen=True):
    chat: str
    title: str


class PinChat(Command[None], frozen=True):
    chat: str
    pinned: bool


class DeleteChat(Command[None], frozen=True):
    """For good: there is no undo once this is sent. A running turn is stopped first."""

    chat: str


class ChatDeleted(Event, frozen=True):
    chat: str


class ExportChat(Command[None], frozen=True):
    """Write the current branch to a file, with held secrets masked."""

    chat: str
    path: str
    form: Literal["markdown", "json"] = "markdown"
