"""One page in a viewer, from its loading to its teardown."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import STATE_LABELS, Call
from doorsill.core.messages.pages import PageLook, Permission
from doorsill.core.messages.servers import Tool
from doorsill.core.messages.viewer import (
    PICTURE_WIDTH,
    TALLEST_PICTURE,
    DisplayMode,
    DisplayPage,
    FitPage,
    FromPage,
    PagePlaced,
    PageUsed,
    PermissionWanted,
    ShowPage,
    TakePicture,
    ToPage,
)
from doorsill.engine.pages.bridge import Bridge, PageMethod
from doorsill.engine.pages.host_context import host_context
from doorsill.engine.pages.viewers import Viewer, ViewerEvent, Viewers
from doorsill.servers.json_values import number

_BLOCKS: JsonObject = {kind: {} for kind in ("text", "image", "resource", "resourceLink")}
# What is announced for each method that a page is given.
_CAPABILITIES: dict[str, JsonObject] = {
    "ui/open-link": {"openLinks": {}},
    "ui/download-file": {"downloadFile": {}},
    "tools/call": {"serverTools": {}},
    "resources/read": {"serverResources": {}},
    "notifications/message": {"logging": {}},
    "ui/message": {"message": _BLOCKS},
    "ui/update-model-context": {"updateModelContext": _BLOCKS | {"structuredContent": {}}},
}
SERVER_METHODS = tuple(_CAPABILITIES)
_TALLEST = 100_000


async def _refuse(_: tuple[Permission, ...]) -> bool:
    return False


class RunningPage:
    """A page can do only what `methods` holds, besides the housekeeping of the protocol."""

    def __init__(
        self,
        shown: ShowPage,
        methods: Mapping[str, PageMethod],
        ask_permission: Callable[[tuple[Permission, ...]], Awaitable[bool]] = _refuse,
        on_use: Callable[[], None] = lambda: None,
    ) -> None:
        self._shown = shown
        self._ask_permission, self._on_use = ask_permission, on_use
        self._viewer: Viewer | None = None
        self._place = PagePlaced(0, "inline", PICTURE_WIDTH, TALLEST_PICTURE, True)
        self._has_ended = False
        self._may_take_screen = True
        self.dismissed = asyncio.Event()
        self.last_picture = b""
        housekeeping = {
            "ui/notifications/size-changed": self._fit,
            "ui/notifications/request-teardown": self._leave,
            "ui/request-display-mode": self._change_mode,
        }
        self.bridge = Bridge(self._write, {**housekeeping, **methods}, _announced(shown, methods))
        self.restyle(shown.look)

    @asynccontextmanager
    async def showing(self, viewers: Viewers, libraries: Path) -> AsyncIterator[None]:
        origins = self._shown.network.origins
        async with viewers.hosting(self, libraries, origins) as (viewer, page_number):
            self._viewer, self._shown = viewer, replace(self._shown, page=page_number)
            try:
                await viewer.request(self._shown)
                yield
            finally:
                await self.bridge.close()

    def describe_tool(self, tool: Tool) -> None:
        self.bridge.set_context({"toolInfo": {"tool": tool.definition}})

    def begin_call(self, call: Call) -> None:
        self.bridge.tell_of_call("input", {"arguments": call.arguments})

    def end_call(self, call: Call, result: JsonObject | None) -> None:
        if self._has_ended or call.state in ("waiting", "running"):
            return
        self._has_ended = True
        if result is not None:
            self.bridge.tell_of_call("result", result)
        else:
            reason = call.detail or STATE_LABELS[call.state]
            self.bridge.tell_of_call("cancelled", {"reason": reason})

    def restyle(self, look: PageLook) -> None:
        self._shown = replace(self._shown, look=look)
        self.bridge.set_context(host_context(look, self._place, live=bool(self._shown.beside)))

    def raise_window(self) -> None:
        if self._viewer:
            self._viewer.emit(DisplayPage(self._shown.page, self._place.mode))

    async def picture(self) -> bytes:
        assert self._viewer
        return await self._viewer.request(TakePicture(self._shown.page))

    def take(self, event: ViewerEvent) -> None:
        if isinstance(event, FromPage):
            self.bridge.receive(event.message)
        elif isinstance(event, PagePlaced):
            self._place = event
            self.restyle(self._shown.look)
        elif isinstance(event, PageUsed):
            self._may_take_screen = True
            self._on_use()
        else:
            self.last_picture = event.png or self.last_picture
            self.dismissed.set()

    async def permit(self, wanted: PermissionWanted) -> bool:
        is_declared = {*wanted.permissions} <= {*self._shown.permissions}
        return (
            bool(wanted.permissions)
            and is_declared
            and await self._ask_permission(wanted.permissions)
        )

    def _write(self, message: str) -> None:
        if self._viewer:
            self._viewer.emit(ToPage(self._shown.page, message))

    async def _fit(self, params: JsonObject) -> JsonObject:
        if self._viewer and (height := number(params, "height")) and height > 0:
            self._viewer.emit(FitPage(self._shown.page, round(min(height, _TALLEST))))
        return {}

    async def _leave(self, _: JsonObject) -> JsonObject:
        self.dismissed.set()
        return {}

    async def _change_mode(self, params: JsonObject) -> JsonObject:
        """Once for each use, or a page could keep itself in front of everything else."""
        mode, own = params.get("mode"), self.bridge.display_modes
        is_possible = mode in get_args(DisplayMode) and (own is None or mode in own)
        is_possible &= self._may_take_screen or mode == "inline"
        if self._viewer and self._shown.beside and is_possible and mode != self._place.mode:
            self._may_take_screen &= mode == "inline"
            self._place = replace(self._place, mode=mode)
            self.raise_window()
        return {"mode": self._place.mode}


def _announced(shown: ShowPage, methods: Mapping[str, PageMethod]) -> JsonObject:
    network = shown.network
    csp = {
        "connectDomains": network.connect,
        "resourceDomains": network.resources,
        "frameDomains": network.frames,
        "baseUriDomains": network.bases,
    }
    announced = {"sandbox": {"csp": csp, "permissions": {name: {} for name in shown.permissions}}}
    for method in methods:
        announced |= _CAPABILITIES.get(method, {})
    return announced
