"""The account check, which tries on the real endpoint each thing that Doorsill assumes."""

from typing import Literal

from doorsill.core.messages.account import Feature, Provider
from doorsill.core.messages.base import Command, Event, Value

CheckName = Literal[
    "reply",
    "thinking",
    "thinking_display",
    "thinking_replay",
    "effort",
    "compaction",
    "tool_call",
    "tool_changes",
    "tool_search",
    "caching",
    "documents",
    "citations",
    "web_search",
    "web_fetch",
    "code_execution",
]
CheckOutcome = Literal["holds", "fails", "unclear", "skipped"]
CheckReason = Literal[
    "",
    "refused",
    "error",
    "unfinished",
    "no_text",
    "no_thinking",
    "empty_thinking",
    "not_used",
    "not_found",
    "not_arrived",
    "taken_for_custom",
    "tool_error",
    "cache_not_reported",
    "cache_not_read",
    "no_citation",
    "not_offered",
    "not_for_model",
    "needs_earlier",
    "forbidden",
]


class Finding(Value, frozen=True, omit_defaults=False):
    check: CheckName
    outcome: CheckOutcome
    reason: CheckReason = ""
    said: str = ""  # the endpoint's or the error's own words
    set_aside: Feature | None = None  # what chats with this model now go without


class CheckPlan(Value, frozen=True):
    model: str
    checks: tuple[CheckName, ...]
    cost: float | None  # expected, in US dollars; None for a model without a price
    price_assumed: bool


class CheckReport(Value, frozen=True, omit_defaults=False):
    """A check's findings for a public bug report, so without a private endpoint's address."""

    version: str
    day: str
    provider: Provider
    custom_address: bool
    model: str
    cost: float | None
    findings: list[Finding]


class PlanAccountCheck(Command[CheckPlan], frozen=True):
    """What the check would try and cost. This is free."""

    model: str | None = None


class RunAccountCheck(Command[CheckReport], frozen=True):
    """Run the check, which is paid for. Cancelling it keeps what was found so far."""

    model: str | None = None


class CheckFinished(Event, frozen=True):
    """One of the checks has its finding."""

    finding: Finding
