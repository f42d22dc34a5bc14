"""Calls that reach no server: paging through a long result, and names that are not offered."""

from msgspec.structs import replace

from doorsill.claude.results import PAGE_BYTES, READ_MORE, excerpt
from doorsill.core.calls import Call
from doorsill.core.schemas import misfit
from doorsill.engine.call_ledger import CallLedger


def answer_locally(ledger: CallLedger, call: Call) -> Call:
    """Needs no consent: it reads only what a call in this chat already returned for Claude."""
    if call.tool != READ_MORE["name"]:
        why = f"There is no tool named {call.tool} now. It may be switched off, or its server gone."
        return ledger.turn_away(call, why)
    if problem := misfit(READ_MORE["input_schema"], call.arguments):
        return ledger.end(call, "failed", f"The arguments do not fit: {problem}")
    piece, offset = int(call.arguments["result"]), int(call.arguments["offset"])
    if not (found := ledger.store.readable(call.chat, piece)):
        return ledger.end(call, "failed", f"This chat has no text result {piece}.")
    server, size = found
    if offset >= size:
        return ledger.end(call, "failed", f"That result ends at offset {size}.")
    text = excerpt(ledger.store.page(piece, offset, PAGE_BYTES), piece, offset, size)
    # The page is that server's data, wherever Claude takes it next.
    return ledger.answer_with(
        replace(call, server=server), text if text.strip() else "(only white space)"
    )
