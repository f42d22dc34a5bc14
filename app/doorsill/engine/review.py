"""Letting the user see, trim or withhold a result before Claude gets it."""

from collections.abc import Sequence

from doorsill.core.calls import Call
from doorsill.core.content import Content
from doorsill.core.messages import FrontEnd, decider
from doorsill.core.rules import ResultReview
from doorsill.core.text import counted
from doorsill.engine.call_ledger import CallLedger
from doorsill.storage.audit import AuditLog

REVIEW_CHARS = 200_000


class Reviewer:
    def __init__(self, ledger: CallLedger, audit: AuditLog, front: FrontEnd) -> None:
        self._ledger = ledger
        self._audit = audit
        self._front = front

    async def review(self, call: Call, contents: Sequence[Content], notes: Sequence[str]) -> Call:
        """The result is stored as withheld already, so a Stop or a crash here leaks nothing."""
        assert call.chat
        meant = [item for item in contents if item.for_claude]
        texts = [item for item in meant if item.kind not in ("image", "file")]
        whole = "\n\n".join(
            " ".join(
                filter(
                    None, (item.title if item.kind == "link" else "", item.uri, item.data.decode())
                )
            )
            for item in texts
        )
        shown, remarks = whole[:REVIEW_CHARS], []
        if shown != whole:
            remarks.append(f"Only these first {REVIEW_CHARS:,} characters can go to Claude.")
        if pictures := sum(item.kind == "image" for item in meant):
            remarks.append(
                f"The card shows {counted(pictures, 'picture')}: an edit leaves that out."
            )
        passed = await self._front.request(
            ResultReview(call.server, call.tool, shown, call.chat, " ".join(remarks))
        )
        outcome = "withheld" if passed is None else "passed" if passed == whole else "trimmed"
        self._audit.record(
            "review",
            call.server,
            call.tool,
            decided_by=decider(self._front),
            allowed=passed is not None,
            chat=call.chat,
            outcome=outcome,
        )
        if passed == whole:
            self._ledger.release(call, contents, notes)
        elif passed is not None:
            return self._ledger.release_instead(call, passed, notes)
        return call
