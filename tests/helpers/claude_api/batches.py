"""The Message Batches API."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from helpers.claude_api.errors import Failure, check_fields, require
from helpers.claude_api.messages import parse
from helpers.claude_api.replies import fresh_id

CUSTOM_ID = "^[a-zA-Z0-9_-]{1,64}$"
OUTCOMES = ("succeeded", "errored", "canceled", "expired")
STAMP = "2026-01-01T00:00:00Z"


@dataclass
class Batch:
    id: str
    requests: list
    betas: set
    polls: int = 0
    canceled: bool = False
    results: list | None = field(default=None, repr=False)


class Batches:
    """Each request is checked and answered like a direct one, from the same script.

    `answer`, if set, takes a request's params and returns its scripted reply instead.
    `outcomes` maps a custom_id or a prompt to "expired" or "canceled". A batch ends once it has
    been polled or listed `polls_needed` times. `failures` are raised first, one a call.
    `before` and `after` map a step (create, list, retrieve, cancel, results) to functions that
    each run once, around its work; what one of `after` returns replaces the reply.
    `created` lists every batch.
    """

    def __init__(self, url, run):
        self._url, self._run = url, run
        self.created, self.failures, self.outcomes = [], [], {}
        self.answer = None
        self.polls_needed = 1
        self.before, self.after = defaultdict(list), defaultdict(list)

    def respond(self, call, route):
        if self.failures:
            raise self.failures.pop(0)
        bare = "create" if call.method == "POST" else "list"
        step = route[1] if route[1:] else "retrieve" if route else bare
        if self.before[step]:
            self.before[step].pop(0)()
        reply = self._respond(call, route)
        return (self.after[step] and self.after[step].pop(0)(reply)) or reply

    def _poll(self, batch):
        batch.polls += 1
        if batch.results is None and (batch.canceled or batch.polls >= self.polls_needed):
            batch.results = [self._result(batch, request) for request in batch.requests]
        return self._describe(batch)

    def _respond(self, call, route):
        batch = next((batch for batch in self.created if [batch.id] == route[:1]), None)
        match call.method, route:
            case "POST", []:
                return self._describe(self._create(call))
            case "GET", []:
                return call.page([self._poll(batch) for batch in reversed(self.created)])
            case "GET", [_] if batch:
                return self._poll(batch)
            case "POST", [_, "cancel"] if batch:
                batch.canceled = True
                return self._describe(batch)
            case "GET", [_, "results"] if batch:
                require(batch.results is not None, "", "The batch has no results yet")
                # The API promises no order, so a client that relies on one should fail here.
                return "".join(f"{json.dumps(line)}\n" for line in reversed(batch.results)).encode()
        raise Failure(404, message="Batch not found")

    def _create(self, call):
        body = parse(call.raw)
        check_fields(body, "", ["requests"])
        requests = body["requests"]
        require(1 <= len(requests) <= 100_000, "requests", "List should have 1 to 100000 items")
        for index, request in enumerate(requests):
            path = f"requests.{index}"
            check_fields(request, path, ("custom_id", "params"))
            fits = re.fullmatch(CUSTOM_ID, request["custom_id"])
            require(fits, f"{path}.custom_id", f"String should match pattern '{CUSTOM_ID}'")
            require(not request["params"].get("stream"), path, "streaming is not supported")
        unique = len({request["custom_id"] for request in requests}) == len(requests)
        require(unique, "requests", "`custom_id`s must be unique within a batch")
        self.created.append(Batch(fresh_id("msgbatch"), requests, call.betas))
        return self.created[-1]

    def _result(self, batch, request):
        custom_id = request["custom_id"]
        prompt = str(request["params"]["messages"][0]["content"])
        scripted = self.outcomes.get(custom_id) or self.outcomes.get(prompt)
        if outcome := "canceled" if batch.canceled else scripted:
            return {"custom_id": custom_id, "result": {"type": outcome}}
        answer = self._run(request["params"], batch.betas, self.answer)
        if isinstance(answer, Failure):
            return {"custom_id": custom_id, "result": {"type": "errored", "error": answer.body()}}
        answer["usage"]["service_tier"] = "batch"
        return {"custom_id": custom_id, "result": {"type": "succeeded", "message": answer}}

    def _describe(self, batch):
        ended = batch.results is not None
        counts = Counter(line["result"]["type"] for line in batch.results or [])
        waiting = "canceling" if batch.canceled else "in_progress"
        return {
            "type": "message_batch",
            "id": batch.id,
            "processing_status": "ended" if ended else waiting,
            "request_counts": {
                "processing": 0 if ended else len(batch.requests),
                **{outcome: counts[outcome] for outcome in OUTCOMES},
            },
            "created_at": STAMP,
            "expires_at": "2026-01-02T00:00:00Z",
            "ended_at": STAMP if ended else None,
            "cancel_initiated_at": STAMP if batch.canceled else None,
            "archived_at": None,
            "results_url": f"{self._url}/v1/messages/batches/{batch.id}/results" if ended else None,
        }
