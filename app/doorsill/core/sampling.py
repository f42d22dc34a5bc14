"""The two reviews of a server's request to use the model. A reply of None refuses."""

from typing import Literal

from doorsill.core.messages import Question, Value


class Passage(Value, frozen=True):
    role: Literal["system", "user", "assistant"]
    text: str
    editable: bool = True  # False: `text` describes a picture, a tool call or its result


class SamplingRequest(Question[tuple[str, ...] | None], frozen=True):
    """Before anything is sent. The reply is each passage's text, as the user left it."""

    server: str
    passages: tuple[Passage, ...]
    model: str
    max_tokens: int
    tools: tuple[str, ...] = ()  # the server's own, which it would run itself
    chat: str | None = None


class SamplingAnswer(Question[tuple[str, ...] | None], frozen=True):
    """Before the server gets the model's answer. The reply is as for `SamplingRequest`."""

    server: str
    passages: tuple[Passage, ...]
    model: str
    chat: str | None = None
