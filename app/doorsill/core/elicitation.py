"""What a server asks the user."""

from typing import Literal

from doorsill.core.messages import JsonObject, Question, Value

Action = Literal["accept", "decline", "cancel"]


class FormAnswer(Value, frozen=True):
    action: Action
    content: JsonObject | None = None


class FormQuestion(Question[FormAnswer], frozen=True):
    server: str
    message: str
    schema: JsonObject
    chat: str | None = None  # None when the question cannot be tied to one call


class LinkQuestion(Question[Action], frozen=True):
    """A server wants a page opened. The front end opens it only when the user accepts."""

    server: str
    message: str
    url: str
    chat: str | None = None
