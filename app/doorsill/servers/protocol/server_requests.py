"""Answering what a server asks: forms, links, sampling and roots."""

import asyncio
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import mcp_types as types
from mcp.shared.exceptions import MCPError
from msgspec.structs import replace

from doorsill.core.errors import DoorsillError
from doorsill.core.formats.forms import defaults_left_out
from doorsill.core.formats.json_schema import MAX_NESTING, too_deep, validation_error
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.server_requests import Action, FormQuestion, LinkQuestion
from doorsill.core.text import one_line
from doorsill.servers import limits
from doorsill.servers.errors import Refused, reason
from doorsill.servers.json_values import number, part
from doorsill.servers.process import launch
from doorsill.servers.protocol.connection import Connection
from doorsill.servers.protocol.context import ServerContext

T = TypeVar("T")
_ASK_AGAIN_SECONDS = 1
# The reference filesystem server checks new roots on disk, and meanwhile refuses every path.
_APPLY_SECONDS = 0.25
_REJECTED = -1  # the code that the specification's examples give to a refusal
_FORM_ATTEMPTS = 3
_RELATED_TASK = "io.modelcontextprotocol/related-task"
_NO_FIELDS = {"type": "object", "properties": {}}


class Roots:
    """Tells a server which folders it may use."""

    def __init__(self, context: ServerContext, connection: Connection) -> None:
        self._context = context
        self._connection = connection
        self._told: list[Path] | None = None
        self._asked = asyncio.Event()
        self._answering = asyncio.Lock()
        self._applied_at = 0.0

    async def answer(self) -> JsonObject:
        self._context.on_roots_asked()
        async with self._answering:
            before, self._told = self._told, await self._folders()
        if self._told and self._told != before and not self._connection.stateless:
            self._applied_at = time.monotonic() + _APPLY_SECONDS
        self._asked.set()
        return {"roots": [{"uri": f.as_uri(), "name": f.name or str(f)} for f in self._told]}

    async def applied(self) -> None:
        """Give the server a moment to take up new roots. MCP has no message that says it has."""
        async with self._answering:
            left = self._applied_at - time.monotonic()
        if left > 0:
            await asyncio.sleep(left)

    async def announce(self) -> None:
        """Make a change take effect, by a restart if the server would hold on to a removed root."""
        # The stateless era has no notification for this. Its servers ask each time.
        if self._connection.stateless:
            return None
        before, folders = self._told, await self._folders()
        removed = set(before or ()) - set(folders)
        # The reference filesystem server takes an empty list to mean that nothing has changed.
        if removed and not folders:
            return self._context.restart()
        self._asked.clear()
        await self._connection.notify("notifications/roots/list_changed")
        if before is None:
            return None
        with suppress(TimeoutError, DoorsillError):
            async with asyncio.timeout(_ASK_AGAIN_SECONDS):
                await self._asked.wait()
                # The round trip gives the server time to apply the roots before the next call.
                await self._connection.request("ping")
        return self._context.restart() if removed and not self._asked.is_set() else None

    async def _folders(self) -> list[Path]:
        context = self._context
        if not (context.entry and context.entry.roots):
            return []
        only_roots = replace(context.entry, args=(), env={}, headers={}, oauth={})
        try:
            roots = (await launch.expand(context.name, only_roots, context.owner)).roots
        except DoorsillError as error:
            context.log.workaround(f"Gave it no roots: {error}")  # English
            return []
        folders = []
        for root in roots:
            try:
                folders.append((Path.home() / root).resolve(strict=True))
            except (OSError, RuntimeError, ValueError):
                # English: this goes to the log.
                context.log.workaround(f"Left out the root {root}, which does not exist.")
        return list(dict.fromkeys(folders))


class Unanswerable(DoorsillError):
    """A question that is malformed or one too many. The server may be told why."""

    def __init__(self, cause: str, code: int = types.INVALID_PARAMS) -> None:
        super().__init__(tr("The server's question was not put to you: {cause}", cause=cause))
        self.error = MCPError(code, cause)


class ServerRequests:
    """Validates a server's requests and passes them to the owner."""

    def __init__(self, context: ServerContext, connection: Connection) -> None:
        self._context = context
        self._owner = context.owner
        self._calls = connection.open_calls
        self.roots = Roots(context, connection)
        self._open = 0
        self._pages: dict[str, asyncio.Event] = {}

    async def answer_request(self, method: str, params: JsonObject) -> JsonObject:
        """Answer a request of the handshake era. The answer to a task's question names the task."""
        answer = await self._answer_while_wanted(method, params)
        if task := part(part(params, "_meta", dict).get(_RELATED_TASK), "taskId", str):
            meta = part(answer, "_meta", dict) | {_RELATED_TASK: {"taskId": task}}
            return answer | {"_meta": meta}
        return answer

    async def _answer_while_wanted(self, method: str, params: JsonObject) -> JsonObject:
        """Nothing ties the request to one call, so it is withdrawn once all the calls that were
        open have ended. The server never sees the text of our own failures.
        """
        try:
            if method in ("ping", "roots/list") or not self._calls:
                return await self._answer(method, params)
            answer = await _unless(asyncio.wait(set(self._calls)), self._answer(method, params))
        except Exception as error:
            # English: this goes to the log.
            self._context.log.state(f"Refused {one_line(method)}. {reason(error)}", "warning")
            if isinstance(error, Unanswerable):
                raise error.error from None
            raise MCPError(_REJECTED, "The request was refused") from None  # English
        if answer is None and method != "elicitation/create":
            raise MCPError(_REJECTED, "The call that made this request has ended")  # English
        return answer or {"action": "cancel"}

    async def answer_all(self, requests: JsonObject) -> JsonObject:
        """Answer the `inputRequests` of the stateless era, which has no way to refuse sampling."""
        if len(requests) > limits.OPEN_QUESTIONS:
            raise Unanswerable(
                tr("it asks more than {limit} things at once.", limit=limits.OPEN_QUESTIONS)
            )
        return {
            key: await self._answer(part(request, "method", str), part(request, "params", dict))
            for key, request in requests.items()
        }

    async def visit_required_pages(self, refusal: Refused) -> None:
        """Returns when the refused request is worth repeating, and raises if it is not."""
        pages = part(refusal.data, "elicitations", list)
        if not 0 < len(pages) <= limits.OPEN_QUESTIONS:
            raise refusal
        completed = {part(page, "elicitationId", str): asyncio.Event() for page in pages}
        self._pages |= completed

        async def all_completed() -> None:
            for event in completed.values():
                await event.wait()

        declined = DoorsillError(
            tr("{reason} Its page was not completed, so nothing was run.", reason=refusal)
        )
        try:
            with self._asking():
                for page in pages:
                    if await self._link(page) != "accept":
                        raise declined
                if all(event.is_set() for event in completed.values()):
                    return
                message = tr(
                    "Finish in your browser. Then accept here, and the request is repeated."
                )
                question = FormQuestion(self._context.name, message, _NO_FIELDS)
                answer = await _unless(all_completed(), self._owner.ask_form(question))
                if answer and answer.action != "accept":
                    raise declined
        finally:
            for page_id in completed:
                self._pages.pop(page_id, None)

    def page_completed(self, page_id: str) -> None:
        if page_id in self._pages:
            self._pages[page_id].set()

    async def _answer(self, method: str, params: JsonObject) -> JsonObject:
        if too_deep(params):
            raise Unanswerable(tr("it is nested more than {limit} deep.", limit=MAX_NESTING))
        match method, params.get("mode") or "form":
            case "ping", _:
                return {}
            case "roots/list", _:
                return await self.roots.answer()
            case "elicitation/create", "form":
                with self._asking():
                    return await self._form(params)
            case "elicitation/create", "url":
                with self._asking():
                    return {"action": await self._link(params)}
            case "elicitation/create", _:
                raise Unanswerable(tr("its mode is neither form nor url."))
            case "sampling/createMessage", _:
                if not part(params, "messages", list) or (number(params, "maxTokens") or 0) < 1:
                    raise Unanswerable(tr("sampling needs messages and maxTokens."))
                with self._asking():
                    return await self._owner.sample(self._context.name, params)
        raise Unanswerable(
            tr("{method} is not a known method.", method=one_line(method)), types.METHOD_NOT_FOUND
        )

    @contextmanager
    def _asking(self) -> Iterator[None]:
        if self._open >= limits.OPEN_QUESTIONS:
            raise Unanswerable(
                tr("{limit} others are still open.", limit=limits.OPEN_QUESTIONS), _REJECTED
            )
        self._open += 1
        try:
            with self._context.clocks.paused():
                yield
        finally:
            self._open -= 1

    async def _form(self, params: JsonObject) -> JsonObject:
        schema = part(params, "requestedSchema", dict) or _NO_FIELDS
        message = shown = part(params, "message", str)
        for _ in range(_FORM_ATTEMPTS):
            answer = await self._owner.ask_form(FormQuestion(self._context.name, shown, schema))
            if answer.action != "accept":
                return {"action": answer.action}
            content = answer.content or {}
            content = content | defaults_left_out(schema, content)
            if (problem := validation_error(schema, content)) is None:
                return {"action": "accept", "content": content}
            shown = tr(
                "{message}\n\nYour answer was not sent: {problem}", message=message, problem=problem
            )
        # English: this goes to the log.
        self._context.log.state("Cancelled a form whose answers did not fit it.", "warning")
        return {"action": "cancel"}

    async def _link(self, params: Any) -> Action:
        url = part(params, "url", str)
        try:
            address = urlsplit(url)
        except ValueError:
            address = urlsplit("")
        # Any other scheme would hand the address to a program instead of the browser.
        if address.scheme not in ("http", "https") or not address.hostname:
            raise Unanswerable(tr("its link is not a web address."))
        question = LinkQuestion(self._context.name, part(params, "message", str), url)
        return await self._owner.ask_link(question)


async def _unless(ended: Awaitable[object], answer: Awaitable[T]) -> T | None:
    """Return the answer, or None if `ended` completes first. The other one is cancelled."""
    asking, waiting = asyncio.ensure_future(answer), asyncio.ensure_future(ended)
    try:
        await asyncio.wait([asking, waiting], return_when=asyncio.FIRST_COMPLETED)
        return asking.result() if asking.done() else None
    finally:
        asking.cancel()
        waiting.cancel()
