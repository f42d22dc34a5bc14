"""What Claude is told of scripts: the tool's definition, and which of a script's calls ran."""

# English file: its text is written for Claude.

from collections import Counter
from collections.abc import Sequence

from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import SCRIPT_TOOL, Call
from doorsill.core.text import as_text, one_line

MAX_CODE_CHARS = 100_000
MODULES = (
    "asyncio base64 bisect collections csv dataclasses datetime decimal fnmatch functools hashlib "
    "itertools json math os.path random re statistics time unicodedata"
).split()
CALLS_LISTED = 10  # at each end of a long list
ARGUMENT_CHARS = 200

# No setting appears in this text, so a change of settings keeps the prompt cache.
RUN_SCRIPT: JsonObject = {
    "name": SCRIPT_TOOL,
    "description": (
        "Run Python locally, for loops of calls, large results and exact arithmetic. You see only "
        "what it prints. Make a few small calls directly. Begin with a comment on the aim.\n"
        "await call('SERVER/TOOL', {...}): runs any SERVER__TOOL, even deferred. Gives the "
        "structured result, else parsed JSON, else text, or raises. asyncio.gather overlaps "
        "reads.\n"
        "await load(x): a whole earlier result (excerpt number, or 'SERVER/TOOL' for the latest), "
        "or an attached or reference file's text by name.\n"
        "await load_rows(name, sheet=None): such a table as lists.\n"
        "await save_file('name.csv', rows_or_text): a file for the user.\n"
        "To learn a shape, print(repr(r)[:500]). Variables last this turn, even after an error, "
        "so repeat no call. No files, network, yield or del. "
        f"Modules: {' '.join(MODULES)}."
    ),
    "input_schema": {
        "type": "object",
        "properties": {"code": {"type": "string"}},
        "required": ["code"],
    },
}
# The gate checks this schema. No real script comes near its limit, so only the refusal states it.
CHECKED_SCHEMA: JsonObject = RUN_SCRIPT["input_schema"] | {
    "properties": {"code": {"type": "string", "maxLength": MAX_CODE_CHARS}}
}

_UNKNOWN = "outcome unknown"


def calls_report(calls: Sequence[Call], *, in_full: bool) -> str:
    """Counts by tool. `in_full` adds the first and last calls, and all whose outcome is open."""
    if not calls:
        return "[The script made no calls.]" if in_full else ""
    counts = Counter((f"{call.server}/{call.tool}", _outcome(call)) for call in calls)
    totals = "; ".join(f"{tool}: {n:,} {outcome}" for (tool, outcome), n in counts.items())
    lines = [f"[Script calls: {totals}."]
    listed = 0
    for number, call in enumerate(calls if in_full else (), 1):
        is_at_an_end = not CALLS_LISTED < number <= len(calls) - CALLS_LISTED
        if is_at_an_end or _outcome(call) == _UNKNOWN:
            if number > listed + 1:
                lines.append(f"(calls {listed + 1:,} to {number - 1:,} are not listed)")
            # As JSON, no argument can pass for one of Doorsill's notes.
            arguments = one_line(as_text(call.arguments, indent=0), ARGUMENT_CHARS)
            lines.append(f"{number}. {_outcome(call)}: {call.server}/{call.tool} {arguments}")
            listed = number
    return "\n".join(lines) + "]"


def _outcome(call: Call) -> str:
    """Only a call that was sent has a duration."""
    if call.state == "stopped":
        return "not run" if call.seconds is None else _UNKNOWN
    return call.state if call.state in ("done", "failed", "denied") else _UNKNOWN
