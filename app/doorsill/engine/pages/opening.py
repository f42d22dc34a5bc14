"""Drawing, opening and previewing. It is loaded when the first page is wanted."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, get_args

import msgspec

from doorsill.consent.masking import Masker
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.content import Content
from doorsill.core.formats.origins import origins_named_in
from doorsill.core.language import tr
from doorsill.core.messages.base import FrontEnd, JsonObject
from doorsill.core.messages.calls import Call, Piece
from doorsill.core.messages.pages import (
    DraftDrawn,
    OpenPage,
    PageDrawn,
    PageLook,
    Permission,
    PreviewHtml,
)
from doorsill.core.messages.servers import Tool
from doorsill.core.messages.viewer import RestylePages, ShowPage
from doorsill.core.text import byte_size, one_line, visible
from doorsill.engine.calls.gate import Gate
from doorsill.engine.calls.ledger import CallLedger
from doorsill.engine.calls.scopes import CallScope
from doorsill.engine.pages.asking import PageQuestions
from doorsill.engine.pages.chat_access import ChatAccess
from doorsill.engine.pages.drawing import PageDraft, draw, hidden_page
from doorsill.engine.pages.network import network_for_page, network_for_preview, network_words
from doorsill.engine.pages.page import RunningPage
from doorsill.engine.pages.server_access import ServerAccess
from doorsill.engine.pages.source import html_of, read_source
from doorsill.engine.pages.viewers import Viewers
from doorsill.policy.enforcement import Policy
from doorsill.servers.hub import Hub
from doorsill.storage.audit import AuditLog
from doorsill.storage.database import Database
from doorsill.storage.page_reader import Drawn, page_summary
from doorsill.storage.pages import PageSource, PageStore, StoredPage
from doorsill.storage.rules import RuleStore

MAX_STATE_CHARS = 1_000_000
MAX_OPEN_PAGES = 20


@dataclass
class PageOpener:
    database: Database
    hub: Hub
    gate: Gate
    ledger: CallLedger
    policy: Policy
    masker: Masker
    front: FrontEnd
    attach: Callable[[Content], Awaitable[Piece]]
    look: PageLook
    viewers: Viewers = field(default_factory=Viewers)
    _live: dict[int, RunningPage] = field(default_factory=dict)  # by the call that shows it
    _previews: set[RunningPage] = field(default_factory=set)
    _coming: list[PreviewHtml] = field(default_factory=list)  # the previews that do not show yet
    _drafts: dict[tuple[str, int], tuple[PageDraft, asyncio.Task[None]]] = field(
        default_factory=dict
    )
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)
    _opening: dict[int, asyncio.Task[None]] = field(default_factory=dict)
    _drawing: asyncio.Lock = field(default_factory=asyncio.Lock)
    _undrawable: dict[int, str] = field(default_factory=dict)  # A card asks at each scroll past it.

    @property
    def _store(self) -> PageStore:
        return PageStore(self.database)

    def restyle(self, look: PageLook) -> None:
        self.look = look
        self.viewers.tell_all(RestylePages(look))
        for page in (*self._live.values(), *self._previews):
            page.restyle(look)

    def end_call(self, call: Call) -> None:
        if page := self._live.get(call.id):
            page.end_call(call, self._store.result(call.id))

    def close_in_chat(self, chat: str) -> None:
        """Close the pages whose calls have been deleted with this chat."""
        self.drop_drafts(chat)
        for number, page in self._live.items():
            if not self.database.reader.call(number):
                page.dismissed.set()

    async def draw(self, number: int, libraries: Path) -> None:
        async with self._drawing:
            summary, look = page_summary(self.database.reader, number), self.look
            wanted: Drawn = "dark" if look.dark else "light"
            if not summary or summary.drawn in (wanted, "live"):
                return
            if why := self._undrawable.get(number):
                raise DoorsillError(why)
            try:
                call, stored, source = await self._load(number)
                page = hidden_page(source.html, stored.tool, look, stored.state)
                page.begin_call(call)
                page.end_call(call, self._store.result(number))
                self._keep_picture(call, await draw(page, self.viewers, libraries), wanted)
            except DoorsillError as error:
                self._undrawable[number] = str(error)
                raise

    def draft(self, chat: str, part: int, tool: Tool, libraries: Path) -> PageDraft:
        async def load() -> RunningPage:
            return hidden_page((await self._read(chat, tool)).html, tool, self.look)

        def drawn(png: bytes) -> None:
            self.front.emit(DraftDrawn(chat, part, png))

        if (chat, part) not in self._drafts:
            self.drop_drafts(chat)
            draft = PageDraft()
            task = self._spawn(draft.follow(load, self.viewers, libraries, drawn))
            self._drafts[chat, part] = draft, task
        return self._drafts[chat, part][0]

    def drop_drafts(self, chat: str) -> None:
        for key in [key for key in self._drafts if key[0] == chat]:
            self._drafts.pop(key)[1].cancel()

    async def open(self, command: OpenPage, libraries: Path) -> None:
        """Returns once the page shows. It stays open after that."""
        if (page := self._live.get(command.call)) and not page.dismissed.is_set():
            page.raise_window()
            return
        if earlier := self._opening.get(command.call):
            if not page:  # The second click of a double click.
                return
            await asyncio.wait([earlier])
        self._undrawable.clear()
        shown = asyncio.Future[None]()
        self._opening[command.call] = task = self._spawn(self._run_live(command, libraries, shown))
        task.add_done_callback(lambda _: self._opening.pop(command.call, None))
        await _until_shown(task, shown)

    async def preview(self, command: PreviewHtml, libraries: Path) -> None:
        if command in self._coming:  # The second click of a double click.
            return
        shown = asyncio.Future[None]()
        self._coming.append(command)
        try:
            await _until_shown(self._spawn(self._run_preview(command, libraries, shown)), shown)
        finally:
            self._coming.remove(command)

    async def close(self) -> None:
        await asyncio.gather(*(page.bridge.tear_down() for page in self._live.values()))
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.viewers.close()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _load(self, number: int) -> tuple[Call, StoredPage, PageSource]:
        """The page is read once, so that it opens later as it was, also without its server."""
        call = self.database.reader.call(number)
        if not (call and (stored := self._store.get(call))):
            raise ConfigError(tr("This call has no page."))
        if not (source := stored.source):
            source = await self._read(call.chat, stored.tool)
            self._store.set_source(call, source)
        return self.ledger.as_stored(call), stored, source

    async def _read(self, chat: str | None, tool: Tool) -> PageSource:
        server, uri = self.hub.in_chat(chat).get(tool.server), tool.page_uri
        audit = AuditLog(self.database)
        record = audit.record(
            "resource", server.name, "", {"uri": uri}, decided_by="page", chat=chat
        )
        with audit.concluding(record):
            source = await read_source(server, uri)
        return source._replace(html=self.masker.mask(source.html))

    def _keep_picture(self, call: Call, png: bytes, drawn: Drawn) -> None:
        self._store.set_picture(call.id, png, drawn)
        self.front.emit(PageDrawn(call.chat or "", call.id))

    def _check_room(self) -> None:
        if len(self._live) + len(self._previews) >= MAX_OPEN_PAGES:
            raise DoorsillError(
                tr("{limit} pages are open already. Close one of them first.", limit=MAX_OPEN_PAGES)
            )

    async def _run_live(
        self, command: OpenPage, libraries: Path, shown: asyncio.Future[None]
    ) -> None:
        self._check_room()
        call, stored, (html, declared) = await self._load(command.call)
        server = self.hub.in_chat(call.chat).servers.get(call.server)
        entry = server.entry if server else None
        if server and entry and self.policy.refusal(server.expanded_entry or entry):
            entry = None
        network = await network_for_page(
            self.front, call.server, entry, declared.network, command.seen
        )
        title = visible(one_line(f"{call.server}: {stored.tool.title or call.tool}"))
        rules = RuleStore(self.database)
        to_server = ServerAccess(call, self.hub, self.gate, self.ledger, self.masker, rules)
        to_chat = ChatAccess(call, self.front, self.attach, to_server.is_reviewed)
        questions, scope = PageQuestions(self.front, call.server, to_server.read_one), CallScope()

        def note_use() -> None:
            scope.denials.clear()
            questions.note_use()
            to_chat.note_use()

        methods = to_server.methods | to_chat.methods | questions.methods
        methods["doorsill/view-state"] = partial(self._keep_state, call.id)
        window = ShowPage(
            0,
            html,
            self.look,
            title,
            network_words(network),
            network,
            # Few pages declare their Copy button, which would otherwise fail in silence.
            tuple(dict.fromkeys((*declared.permissions, "clipboardWrite"))),
            stored.state,
            command.beside,
        )
        self._live[call.id] = page = RunningPage(window, methods, questions.permit, note_use)
        try:
            page.describe_tool(stored.tool)
            page.begin_call(call)
            self.end_call(self.ledger.as_stored(call))
            with self.gate.scopes.opened(call.id, scope):
                await self._keep_open(page, libraries, shown)
        finally:
            del self._live[call.id]
        if page.last_picture and page.bridge.ready.is_set():
            with suppress(DoorsillError):
                self._keep_picture(call, page.last_picture, "live")

    async def _run_preview(
        self, command: PreviewHtml, libraries: Path, shown: asyncio.Future[None]
    ) -> None:
        self._check_room()
        file = command.file
        html = html_of(self.database.reader.piece_bytes(file.id) if file else command.html)
        origins = await asyncio.to_thread(origins_named_in, html)
        network = await network_for_preview(self.front, origins)
        title = visible(
            one_line(
                tr("Preview of {title}", title=file.title) if file and file.title else tr("Preview")
            )
        )
        window = ShowPage(
            0,
            html,
            self.look,
            title,
            network_words(network),
            network,
            get_args(Permission),
            beside=command.beside,
            fits_content=False,
        )
        questions = PageQuestions(self.front, "")
        page = RunningPage(window, questions.methods, questions.permit, questions.note_use)
        self._previews.add(page)
        try:
            await self._keep_open(page, libraries, shown)
        finally:
            self._previews.remove(page)

    async def _keep_open(
        self, page: RunningPage, libraries: Path, shown: asyncio.Future[None]
    ) -> None:
        async with page.showing(self.viewers, libraries):
            shown.set_result(None)
            await page.dismissed.wait()
            await page.bridge.tear_down()

    async def _keep_state(self, call: int, params: JsonObject) -> JsonObject:
        if len(text := msgspec.convert(params.get("state"), str)) > MAX_STATE_CHARS:
            # English: this goes to the page, not to the user.
            raise ConfigError(f"A page keeps {byte_size(MAX_STATE_CHARS)} at most.")
        with suppress(msgspec.DecodeError):
            self._store.set_state(call, msgspec.json.decode(text, type=dict[str, str]))
        return {}


async def _until_shown(task: asyncio.Task[None], shown: asyncio.Future[None]) -> None:
    await asyncio.wait([task, shown], return_when=asyncio.FIRST_COMPLETED)
    if not shown.done():
        task.result()
