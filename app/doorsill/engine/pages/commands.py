"""The commands about pages, and the record of each call that has one."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from doorsill.addons.store import AddonStore
from doorsill.consent.masking import Masker
from doorsill.core.formats.content import Content
from doorsill.core.messages.base import FrontEnd, JsonObject, handles
from doorsill.core.messages.calls import Call, Piece
from doorsill.core.messages.pages import (
    VIEWER_ADDON,
    DrawPage,
    OpenPage,
    PageLook,
    PreviewHtml,
    SetPageLook,
)
from doorsill.core.messages.servers import Tool
from doorsill.engine.calls.gate import Gate
from doorsill.engine.calls.ledger import CallLedger
from doorsill.engine.calls.observer import CallObserver
from doorsill.policy.enforcement import Policy
from doorsill.servers.hub import Hub
from doorsill.storage.database import Database
from doorsill.storage.pages import PageStore

if TYPE_CHECKING:
    from doorsill.engine.pages.opening import PageOpener


@dataclass
class PageCommands(CallObserver):
    database: Database
    hub: Hub
    gate: Gate
    ledger: CallLedger
    addons: AddonStore
    policy: Policy
    masker: Masker
    front: FrontEnd
    attach: Callable[[Content], Awaitable[Piece]]
    has_window: bool = False
    _look: PageLook = field(default_factory=PageLook)
    _called: set[str] = field(default_factory=set)  # the servers that have had a call in this run

    def can_show(self) -> bool:
        return self._libraries() is not None

    def announce_viewer(self) -> None:
        """A server hears of the viewer when it starts. One that was called may hold work."""
        for server in (*self.hub.servers.values(), *self.hub.copies.values()):
            if server.status.state == "ready" and server.name not in self._called:
                server.restart()

    def close_in_chat(self, chat: str) -> None:
        if self._in_use:
            self._opener.close_in_chat(chat)

    @handles(SetPageLook)
    async def set_look(self, command: SetPageLook) -> None:
        self._look = command.look
        if self._in_use:
            self._opener.restyle(command.look)

    @handles(DrawPage)
    async def draw(self, command: DrawPage) -> bool:
        if libraries := self._libraries():
            await self._opener.draw(command.call, libraries)
        return bool(libraries)

    @handles(OpenPage)
    async def open(self, command: OpenPage) -> bool:
        if libraries := self._libraries():
            await self._opener.open(command, libraries)
        return bool(libraries)

    @handles(PreviewHtml)
    async def preview(self, command: PreviewHtml) -> bool:
        if libraries := self._libraries():
            await self._opener.preview(command, libraries)
        return bool(libraries)

    def written(self, chat: str, part: int, tool: Tool, fragment: str) -> None:
        if tool.page_uri and (libraries := self._libraries()):
            self._opener.draft(chat, part, tool, libraries).fragments.append(fragment)

    def reply_ended(self, chat: str) -> None:
        if self._in_use:
            self._opener.drop_drafts(chat)

    def began(self, call: Call, tool: Tool) -> None:
        """A call's page is recorded without a viewer too, since one may be installed later."""
        self._called.add(call.server)
        if tool.page_uri and call.chat and call.origin.kind == "claude":
            PageStore(self.database).add(call.id, tool)

    def answered(self, call: Call, result: JsonObject) -> None:
        PageStore(self.database).set_result(call.id, result)

    def changed(self, call: Call) -> None:
        if self._in_use:
            self._opener.end_call(call)

    async def close(self) -> None:
        if self._in_use:
            await self._opener.close()

    def _libraries(self) -> Path | None:
        """The folder that holds PySide6 with Qt WebEngine."""
        if not self.has_window or self.addons.refusal(VIEWER_ADDON):
            return None
        module = self.addons.activate(VIEWER_ADDON)
        return module.parents[1] if module else None

    @property
    def _in_use(self) -> bool:
        return "_opener" in vars(self)

    @cached_property
    def _opener(self) -> "PageOpener":
        from doorsill.engine.pages.opening import PageOpener

        return PageOpener(
            self.database,
            self.hub,
            self.gate,
            self.ledger,
            self.policy,
            self.masker,
            self.front,
            self.attach,
            self._look,
        )
