"""The viewer processes. Each starts on demand, and ends soon after its last page."""

import asyncio
import itertools
import logging
import os
import re
import subprocess
import sys
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Protocol

from doorsill.core.errors import DoorsillError
from doorsill.core.language import marked, tr
from doorsill.core.language.choice import chosen_language
from doorsill.core.link import Link, LinkClosed
from doorsill.core.messages.base import Event, R, Request
from doorsill.core.messages.viewer import (
    EXPLAINED,
    ClosePage,
    FromPage,
    PageDismissed,
    PagePlaced,
    PageUsed,
    PermissionWanted,
    ViewerReady,
)
from doorsill.core.text import one_line
from doorsill.servers.process.launch import child_environment

log = logging.getLogger(__name__)

COMMAND = (sys.executable, "-P", "-m", "doorsill.desktop.viewer")
# A click often follows the drawing of a picture, and one picture follows another.
LINGER_SECONDS = 5.0
ANSWER_SECONDS = 40
NO_SANDBOX = marked(
    "Doorsill shows no page, because Chromium's sandbox cannot start. The sandbox needs an "
    "ordinary user, not root, and a system that allows user namespaces."
)
# No variable that begins with QTWEBENGINE is among these, as one could switch the sandbox off.
_FOR_THE_DESKTOP = re.compile(
    r"""QT_(QPA_PLATFORM(THEME)?|SCALE_FACTOR\w*|SCREEN_SCALE_FACTORS|FONT_DPI|IM_MODULE)
    |XDG_(CURRENT_DESKTOP|SESSION_TYPE|DATA_DIRS|CONFIG_DIRS)|XCURSOR_\w+|XMODIFIERS
    |DBUS_SESSION_BUS_ADDRESS|FONTCONFIG_\w+|LD_LIBRARY_PATH|PYTHONPATH""",
    re.VERBOSE,
)
ViewerEvent = FromPage | PagePlaced | PageUsed | PageDismissed


class ShownPage(Protocol):
    def take(self, event: ViewerEvent) -> None: ...

    async def permit(self, wanted: PermissionWanted) -> bool: ...


class Viewer:
    """One process. Its link has handlers only for what a page's window can say."""

    def __init__(self, libraries: Path, origins: frozenset[str]) -> None:
        self.pages: dict[int, ShownPage] = {}
        self.idle: asyncio.TimerHandle | None = None
        self.has_ended = False
        self._unsent: list[bytes] = []
        self._process: asyncio.subprocess.Process | None = None
        self._stderr: deque[str] = deque(maxlen=50)
        self._link = Link(self._write)
        for kind in (FromPage, PagePlaced, PageUsed, PageDismissed):
            self._link.handle(kind, self._route)
        self._link.handle(PermissionWanted, self._permit)
        self.running = asyncio.ensure_future(self._run(str(libraries), *sorted(origins)))

    def emit(self, event: Event) -> None:
        self._link.emit(event)

    async def request(self, request: Request[R]) -> R:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                return await self._link.request(request)
        except LinkClosed:
            raise DoorsillError(self._why_ended()) from None
        except TimeoutError:
            raise DoorsillError(tr("The page does not respond. Try opening it again.")) from None

    def _write(self, data: bytes) -> None:
        if not (self._process and self._process.stdin):
            self._unsent.append(data)
        elif not self._process.stdin.is_closing():
            self._process.stdin.write(data)

    def _route(self, event: ViewerEvent) -> None:
        if page := self.pages.get(event.page):
            page.take(event)

    async def _permit(self, wanted: PermissionWanted) -> bool:
        return wanted.page in self.pages and await self.pages[wanted.page].permit(wanted)

    async def _run(self, *arguments: str) -> None:
        desktop = {k: value for k, value in os.environ.items() if _FOR_THE_DESKTOP.fullmatch(k)}
        desktop["DOORSILL_LANGUAGE"] = chosen_language()
        try:
            self._process = process = await asyncio.create_subprocess_exec(
                *COMMAND,
                *arguments,
                env=child_environment(os.environ, desktop),
                cwd=Path.home(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            await self._serve(process)
        except OSError as error:
            self._stderr.append(
                EXPLAINED + tr("The viewer cannot start: {cause}.", cause=error.strerror)
            )
        finally:
            self._dismiss_all()
            self._link.close()

    def _dismiss_all(self) -> None:
        self.has_ended = True
        for number, page in list(self.pages.items()):
            page.take(PageDismissed(number))

    async def _serve(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin
        assert process.stdout
        assert process.stderr
        listening = asyncio.ensure_future(self._listen(process.stderr))
        try:
            process.stdin.write(b"".join(self._unsent))
            self._unsent.clear()
            while data := await process.stdout.read(1 << 16):
                self._link.feed(data)
        finally:
            self._dismiss_all()  # Its last output can take a while, and a click must not wait.
            process.stdin.close()
            await asyncio.wait([listening], timeout=2)
            listening.cancel()
            if process.returncode is None and listening.cancelling():
                with suppress(ProcessLookupError):
                    process.kill()
            await process.wait()

    async def _listen(self, errors: asyncio.StreamReader) -> None:
        while data := await errors.read(1 << 16):
            self._stderr.extend(data.decode(errors="replace").splitlines())

    def _why_ended(self) -> str:
        said = list(self._stderr)
        for line in said:
            if line.startswith(EXPLAINED):
                return line.removeprefix(EXPLAINED)
        if any(re.search(r"(?i)(ERROR|FATAL).*(sandbox|zygote|credentials)", s) for s in said):
            return NO_SANDBOX
        log.warning("The viewer ended, and said: %s", " | ".join(one_line(s, 300) for s in said))
        return tr("The viewer stopped. Try again; the details are in doorsill.log.")


class Viewers:
    """A process can find only the hosts that it was started with, so each set has its own."""

    def __init__(self) -> None:
        self._running: dict[frozenset[str], Viewer] = {}
        self._processes: set[asyncio.Future[None]] = set()
        self._numbers = itertools.count(1)

    @asynccontextmanager
    async def hosting(
        self, page: ShownPage, libraries: Path, origins: tuple[str, ...]
    ) -> AsyncIterator[tuple[Viewer, int]]:
        """A viewer that is ready, and the page's number in it. Leaving closes the page."""
        key, number = frozenset(origins), next(self._numbers)
        viewer = self._running.get(key)
        if not viewer or viewer.has_ended:
            viewer = self._running[key] = Viewer(libraries, key)
            self._processes.add(viewer.running)
            viewer.running.add_done_callback(self._processes.discard)
        if viewer.idle:
            viewer.idle.cancel()
        viewer.pages[number] = page
        try:
            await viewer.request(ViewerReady())
            yield viewer, number
        finally:
            del viewer.pages[number]
            viewer.emit(ClosePage(number))
            if not viewer.pages:
                loop = asyncio.get_running_loop()
                viewer.idle = loop.call_later(LINGER_SECONDS, self._end, key, viewer)

    def tell_all(self, event: Event) -> None:
        for viewer in self._running.values():
            viewer.emit(event)

    async def close(self) -> None:
        for key, viewer in list(self._running.items()):
            self._end(key, viewer)
        await asyncio.gather(*self._processes, return_exceptions=True)

    def _end(self, key: frozenset[str], viewer: Viewer) -> None:
        if self._running.get(key) is viewer:
            del self._running[key]
        if not viewer.has_ended:
            viewer.running.cancel()
