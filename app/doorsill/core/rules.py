"""Rules and the question that makes them."""

from typing import Literal

from doorsill.core.messages import Command, Event, JsonObject, Question, Value
from doorsill.core.servers import Tool

Effect = Literal["allow", "ask", "deny"]


class Rule(Value, frozen=True):
    id: int
    effect: Effect
    server: str
    tool: str
    chat: str | None = None  # None: in every chat
    chat_title: str = ""
    created: float = 0
    last_used: float | None = None


class Verdict(Value, frozen=True):
    # "dismiss" is a closed dialog, and "unattended" means that nobody could be asked.
    choice: Literal["once", "chat", "always", "deny", "dismiss", "unattended"]
    reason: str = ""  # the user's words for Claude, with a denial


class Approval(Question[Verdict], frozen=True):
    """Claude wants to run a tool. Withdrawn if its turn stops or a new grant covers it."""

    tool: Tool
    arguments: JsonObject
    chat: str
    chat_title: str
    host: str = ""  # where the arguments go; empty for this computer


class ListRules(Command[list[Rule]], frozen=True):
    pass


class RemoveRule(Command[None], frozen=True):
    id: int


class RulesChanged(Event, frozen=True):
    pass
