"""Getting requests to the Batches API exactly once, and their results back.

The API has no idempotency key, and shows a batch's custom_ids only once the batch has ended. So
each submission is stored before it is sent. If the reply is lost, any newer batch of the same size
could be ours, and we send again only when each of those has proved to be someone else's.
"""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import aclosing

from msgspec.structs import replace

from doorsill.claude.batches import Batches, BatchResult, surely_not_created
from doorsill.claude.failures import ApiFailure
from doorsill.core.errors import DoorsillError
from doorsill.core.language import marked, tr, tr_plural
from doorsill.storage.batch.job import Job, Submission

# How long a create request that was left unanswered gets to show up in the listing.
SETTLE_SECONDS, SETTLE_BYTES_PER_SECOND = 10.0, 1_000_000
SETTLED_AFTER_SECONDS = 3600
ATTEMPTS = 5
_START_OVER = marked(
    "Or add --forget once to give up the kept answers, and pay for every row again."
)


class BatchDelivery:
    """Creates batches and polls them. `receive` must store its results with `Job.receive`."""

    def __init__(
        self,
        api: Batches,
        job: Job,
        receive: Callable[[dict[str, BatchResult]], None],
        progress: Callable[[str], None],
    ) -> None:
        self._api, self._job, self._receive, self._progress = api, job, receive, progress
        self._foreign_batches: set[str] = set()
        self._missed_at: dict[str, float] = {}
        self._short_results: Counter[str] = Counter()
        self._lost = 0

    async def send(self, requests: dict[str, bytes]) -> None:
        """Raises `ApiFailure` if no batch was made. If that is unknown, `poll` finds out."""
        try:
            newest = await self._api.newest()
        except ApiFailure as failure:
            if not failure.is_missing_route:
                raise
            newest = ""
        size = sum(map(len, requests.values()))
        name, account = os.urandom(8).hex(), self._api.account
        submission = Submission(name, len(requests), size, time.time(), account, newest)
        self._job.put(submission, requests)
        try:
            batch = await self._api.create({f"{name}-{key}": p for key, p in requests.items()})
        except ApiFailure as failure:
            if failure.is_missing_route:
                self._job.drop(submission)
                raise DoorsillError(
                    tr(
                        "This provider has no Message Batches API (HTTP {status}). Check the API "
                        "address, or use “doorsill ask”.",
                        status=failure.status,
                    )
                ) from failure
            if surely_not_created(failure):
                self._job.drop(submission)
                raise
            self._progress(str(failure))
            return
        self._job.put(replace(submission, batch=batch.id))
        self._progress(
            tr_plural(
                "Sent {count} request as {batch}.",
                "Sent {count} requests as {batch}.",
                submission.count,
                batch=batch.id,
            )
        )

    async def poll(self, submission: Submission) -> bool:
        """True once the submission's results are stored, or it proves never to have arrived."""
        try:
            if not submission.batch:
                return await self._find_unconfirmed(submission)
            if not (await self._api.retrieve(submission.batch)).ended:
                return False
            return await self._collect(submission)
        except ApiFailure as failure:
            if not failure.is_missing_route:
                raise
            lost = (
                tr(
                    "The API cannot find {batch}, which was sent earlier (HTTP {status}).",
                    batch=submission.batch,
                    status=failure.status,
                )
                if submission.batch
                else tr(
                    "The API cannot find the batch, which was sent earlier (HTTP {status}).",
                    status=failure.status,
                )
            )
            advice = tr("Use the key and address that it was sent with.")
            raise DoorsillError(f"{lost} {advice} {_START_OVER}") from failure

    async def _collect(self, submission: Submission) -> bool:
        async with aclosing(self._api.results(submission.batch)) as chunks:
            async for lines in chunks:
                by_key = {line.custom_id.partition("-")[2]: line.result for line in lines}
                awaited = self._job.awaited
                self._receive({k: r for k, r in by_key.items() if awaited.get(k) == submission.id})
                await asyncio.sleep(0)  # This lets Ctrl+C interrupt a long download.
        if submission.id not in self._job.awaited.values():
            self._job.drop(submission)
            return True
        self._short_results[submission.id] += 1
        if self._short_results[submission.id] < ATTEMPTS:
            return False
        raise DoorsillError(
            tr(
                "The results of {batch} keep arriving without some rows. Run this again later. "
                "{advice}",
                batch=submission.batch,
                advice=_START_OVER,
            )
        )

    async def _find_unconfirmed(self, submission: Submission) -> bool:
        if submission.id not in self._missed_at:
            self._missed_at[submission.id] = time.monotonic()
            self._progress(
                tr("The API never confirmed a batch. Looking for it, so as not to pay twice.")
            )
        waited = time.monotonic() - self._missed_at[submission.id]
        settled = (
            waited >= SETTLE_SECONDS + submission.size / SETTLE_BYTES_PER_SECOND
            or time.time() - submission.time > SETTLED_AFTER_SECONDS
        )
        cleared = self._foreign_batches | {other.batch for other in self._job.submissions.values()}
        candidates = [
            batch
            for batch in await self._api.since(submission.newest_before)
            if batch.count == submission.count and batch.id not in cleared
        ]
        for batch in candidates:
            if batch.ended:
                owner = self._job.submissions.get(await self._sender_of(batch.id))
                if owner:  # It may be another of our submissions whose reply was lost.
                    self._job.put(replace(owner, batch=batch.id))
                    return owner.id == submission.id and await self.poll(
                        self._job.submissions[owner.id]
                    )
                self._foreign_batches.add(batch.id)
        if not settled or not all(batch.ended for batch in candidates):
            return False
        if submission.account != self._api.account:
            raise DoorsillError(
                tr(
                    "A batch may have been sent with another API key or address, where this one "
                    "cannot see it. Run the command with that key. {advice}",
                    advice=_START_OVER,
                )
            )
        self._job.drop(submission)
        self._lost += 1
        if self._lost >= ATTEMPTS:
            raise DoorsillError(
                tr("The API keeps failing to take the batch. Run this again later.")
            )
        self._progress(tr("It never arrived."))
        return True

    async def _sender_of(self, batch: str) -> str:
        try:
            async with aclosing(self._api.results(batch)) as chunks:
                async for lines in chunks:
                    if lines:
                        return lines[0].custom_id.partition("-")[0]
        except ApiFailure as failure:
            if failure.status == 404:  # The batch is deleted, or too old to have results.
                return ""
            raise
        raise ApiFailure("passing", tr("The results of {batch} came back empty.", batch=batch))
