"""Running a call that the gate has allowed, and letting the user review its result."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from doorsill.claude.results import parts_for_claude
from doorsill.consent.masking import MASK, Masker, mask_keys
from doorsill.core.errors import DoorsillError, OutcomeUnknown
from doorsill.core.formats.content import Content
from doorsill.core.language import marked, tr, tr_plural
from doorsill.core.messages.base import FrontEnd, JsonObject, decider, handles
from doorsill.core.messages.calls import Call, CallState, StopCall
from doorsill.core.messages.rules import ResultReview
from doorsill.engine.calls.ledger import UNKNOWN, CallLedger
from doorsill.engine.calls.providers import ToolResult
from doorsill.engine.documents import DocumentReader
from doorsill.servers.protocol.timeouts import ReportProgress
from doorsill.storage.audit import AuditLog

log = logging.getLogger(__name__)

STOPPED = marked("The user stopped this call while it ran. It may or may not have taken effect.")
HIDDEN = marked("Doorsill hid a key or another secret in this result. Claude gets only the mask.")
_MASK = MASK.encode()
PROGRESS_SECONDS = 0.05
REVIEW_CHARS = 200_000
STOP_GRACE_SECONDS = 2


class Reviewer:
    """Lets the user pass on, trim or withhold a result before Claude gets it."""

    def __init__(self, ledger: CallLedger, audit: AuditLog, front: FrontEnd) -> None:
        self._ledger = ledger
        self._audit = audit
        self._front = front

    async def review(
        self, call: Call, contents: Sequence[Content], notes: Sequence[str]
    ) -> tuple[Call, bool]:
        """Returns the call, and whether the user passed all of its result on.

        The result is stored as withheld, so a Stop or a crash leaks nothing.
        """
        if not call.origin.attended:
            return call, False
        for_claude = [
            part for item in contents if item.for_claude for part in parts_for_claude(item)
        ]
        texts = [item for item in for_claude if item.kind not in ("image", "file")]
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
            remarks.append(
                tr(
                    "Only these first {limit} characters can go to Claude.",
                    limit=f"{REVIEW_CHARS:,}",
                )
            )
        if pictures := sum(item.kind == "image" for item in for_claude):
            remarks.append(
                tr_plural(
                    "The card shows {count} picture: an edit leaves that out.",
                    "The card shows {count} pictures: an edit leaves that out.",
                    pictures,
                )
            )
        if any(item.kind == "file" and item.block for item in for_claude):
            remarks.append(tr("Claude also gets the pages of the PDF. An edit leaves those out."))
        question = ResultReview(call.server, call.tool, shown, call.chat or "", " ".join(remarks))
        passed = await self.ask(question, whole)
        if passed == whole:
            self._ledger.release(call, contents, notes)
        elif passed is not None:
            call = self._ledger.release_instead(call, passed, notes)
        return call, passed == whole

    async def ask(self, question: ResultReview, whole: str) -> str | None:
        """The text that the user passes on, if any. Their choice is audited."""
        passed = await self._front.request(question)
        self._audit.record(
            "review",
            question.server,
            question.tool,
            decided_by=decider(self._front),
            allowed=passed is not None,
            chat=question.chat or None,
            outcome="withheld" if passed is None else "passed" if passed == whole else "trimmed",
        )
        return passed


class CallOutcome(NamedTuple):
    call: Call  # in its final state
    result: JsonObject | None = None  # in MCP's own spelling, unless a review kept any of it back
    misuse: bool = False  # There is no such tool, or the arguments do not fit it.
    is_local: bool = False  # A server on this computer ran it.


class Runner:
    """Runs allowed calls, reports their progress, and stores how each one ends."""

    def __init__(
        self, ledger: CallLedger, reviewer: Reviewer, masker: Masker, documents: DocumentReader
    ) -> None:
        self._documents = documents
        self._ledger = ledger
        self._reviewer = reviewer
        self._masker = masker
        self._running: dict[int, asyncio.Future[ToolResult]] = {}
        self.closing = False

    async def run(
        self,
        call: Call,
        work: Callable[[ReportProgress], Awaitable[ToolResult]],
        notes: Sequence[str],
        review: bool,
    ) -> CallOutcome:
        """`work` is a provider's method. Claude reads the `notes` ahead of the result."""
        began, result = time.monotonic(), None
        self._running[call.id] = running = asyncio.ensure_future(work(self._reporter(call)))
        try:
            await asyncio.wait([running])
        finally:
            # This also runs when the turn is stopped, so that a result that has arrived is kept.
            del self._running[call.id]
            if running.cancel() and call.is_script:  # It stops its own calls, and reports on them.
                await asyncio.wait([running])
            call = replace(call, seconds=time.monotonic() - began)
            ended = running.done() and not running.cancelled()
            if ended and not running.exception():
                result = running.result()
                notes = [*notes, *result.notes]
                call, contents = await self._store(call, result, None if review else notes)
            elif not self.closing:  # Otherwise the next engine resumes it, or calls it unknown.
                call = self._end(call, running.exception() if ended else None, notes, review)
        if review and result:
            call, is_whole = await self._reviewer.review(call, contents, notes)
            result = result if is_whole else None
        return CallOutcome(call, result.raw if result else None)

    @handles(StopCall)
    async def stop_call(self, command: StopCall) -> None:
        if command.id in self._running:
            self._running[command.id].cancel()

    def _reporter(self, call: Call) -> ReportProgress:
        """The function that it returns passes on at most one update in each interval."""
        latest: list[tuple[float | None, str]] = []

        def show() -> None:
            if call.id in self._running:
                progress, message = latest.pop()
                self._ledger.report(call, progress, self._masker.mask(message))

        def report(progress: float | None, message: str) -> None:
            if not latest:
                asyncio.get_running_loop().call_later(PROGRESS_SECONDS, show)
            latest[:] = [(progress, message)]

        return report

    async def _store(
        self, call: Call, result: ToolResult, notes: Sequence[str] | None
    ) -> tuple[Call, list[Content]]:
        """Returns the ended call, and its contents with the files converted for Claude."""
        state: CallState = "stopped" if result.stopped else "failed" if result.failed else "done"
        call = replace(
            call, state=state, server=result.source or call.server, inner_calls=result.inner_calls
        )
        if call.origin.kind == "page":  # It is for the page alone, which may ask every second.
            return self._ledger.finish(call, (), None), []
        self._ledger.observer.answered(call, result.raw)
        if result.is_excerpt:
            return self._ledger.finish_with_excerpt(call, result.contents[0]), result.contents
        reading = asyncio.ensure_future(self._documents.read_result(result.contents))
        try:
            await asyncio.wait([reading])
        finally:  # After a Stop the result is still stored, if need be without its conversions.
            if not reading.done():
                await asyncio.wait([reading], timeout=STOP_GRACE_SECONDS)
            contents = result.contents if reading.cancel() else reading.result()
            if any(_MASK in part.data for item in contents for part in item.converted or (item,)):
                call = replace(call, detail=HIDDEN)
            call = self._ledger.finish(call, contents, notes)
        return call, contents

    def _end(
        self, call: Call, error: BaseException | None, notes: Sequence[str], review: bool
    ) -> Call:
        if error is None:
            return self._ledger.end(
                call, "stopped", STOPPED, for_claude="\n".join((*notes, STOPPED))
            )
        if not isinstance(error, DoorsillError):
            log.error("A call failed", exc_info=error)
            error = OutcomeUnknown(tr("Doorsill could not read the server's answer."))
        message, unknown = (
            self._masker.mask(mask_keys(str(error))),
            isinstance(error, OutcomeUnknown),
        )
        # An error quotes the server, whose words the user has not reviewed.
        # English: Claude reads this.
        words = [
            *notes,
            "The call gave no result. The user has the details." if review else message,
        ]
        words += [UNKNOWN] if unknown else []
        return self._ledger.end(
            call, "unknown" if unknown else "failed", message, for_claude="\n".join(words)
        )
