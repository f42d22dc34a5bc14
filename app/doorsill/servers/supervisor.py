"""Keeping one server up: starting it, and starting it again when it ends or its files change."""

import asyncio
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.packages import pinned_package
from doorsill.core.language import tr
from doorsill.core.messages.servers import Catalog, ServerEntry
from doorsill.core.sdk_loading import load
from doorsill.core.text import sentences
from doorsill.servers import limits
from doorsill.servers.errors import (
    ConnectionGone,
    KeyRefused,
    NeedsSignIn,
    ProbeFatal,
    TimedOut,
    Unanswered,
    Unreachable,
    innermost,
    reason,
)
from doorsill.servers.process import dev_reload, download, launch, running_marks, sandbox
from doorsill.servers.process.child import Process
from doorsill.servers.process.runtimes import CommandFinder
from doorsill.servers.protocol.background import BackgroundTasks
from doorsill.servers.protocol.catalog_cache import CatalogCache
from doorsill.servers.protocol.context import ServerContext

if TYPE_CHECKING:  # These load the SDK, which waits until a server starts.
    from doorsill.servers.protocol.session import Session
    from doorsill.servers.transport.oauth import OAuthSession

# A connection that lasts this long, or completes a call, has recovered.
_STABLE_SECONDS = 30


@dataclass(frozen=True)
class Starting:
    cause: str = ""  # why the last connection ended
    since: float = field(default_factory=time.monotonic)


class Ready(NamedTuple):
    session: "Session"
    catalog: Catalog


class Down(NamedTuple):
    """A server that takes no requests. A "closed" one was removed, and never starts again."""

    kind: Literal["failed", "needs-auth", "disabled", "idle", "closed"]
    cause: str = ""
    retrying: bool = False  # It cannot be reached, and is tried again now and then.


class Supervisor:
    """Owns one server's state, and calls `on_change` whenever its status may have changed."""

    def __init__(
        self,
        context: ServerContext,
        data: Path,
        finder: CommandFinder,
        on_change: Callable[[], None],
    ) -> None:
        self.state: Starting | Ready | Down = Starting()
        self.failed_restarts = 0
        self._context = context
        self._data = data
        self._finder = finder
        self._on_change = on_change
        self._background = BackgroundTasks(context.log)
        self._task: asyncio.Task[None] | None = None
        self._one_process = asyncio.Lock()
        self._stop_watching = asyncio.Event()
        self._changed = asyncio.Event()
        self._launches = 0
        self._was_ready = False
        self.reset()

    def reset(self) -> None:
        """Forget what was learnt about the previous entry."""
        context = self._context
        self.cache = CatalogCache(context.name, context.entry, context.owner, context.folder)
        self.asks_for_roots = self.cache.asks_for_roots()
        self.oauth: OAuthSession | None = None
        self.url = context.entry.url if context.entry else ""  # expanded at each launch
        self.expanded: ServerEntry | None = None  # the entry as it was last launched
        self.keyring_values: dict[str, str] = {}  # the variables that a launch read from there
        self.last_start_seconds: float | None = None

    @property
    def session(self) -> "Session | None":
        return self.state.session if isinstance(self.state, Ready) else None

    @property
    def is_between_connections(self) -> bool:
        state = self.state
        return bool(state.session.loss) if isinstance(state, Ready) else isinstance(state, Starting)

    async def changed(self) -> None:
        """Wait for the next `announce`."""
        await self._changed.wait()

    def announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        self._on_change()

    def start(self, entry: ServerEntry) -> None:
        if not (isinstance(self.state, Down) and self.state.kind == "failed"):
            self._launches = 0
        self._stop_watching.set()
        if entry.watch:
            self._stop_watching = stop = asyncio.Event()
            self._background.start(self._watch(entry, stop), "Cannot watch its files")  # English
        self._relaunch(entry)

    def stop(self, state: Down) -> None:
        self._stop_watching.set()
        self._disconnect(state)

    async def stopped(self) -> None:
        await self._background.wait()

    def publish(self, catalog: Catalog) -> None:
        """Store and announce the lists of the live connection."""
        if session := self.session:
            self.cache.keep_catalog(catalog)
            self._set(Ready(session, catalog))

    def note_roots_asked(self) -> None:
        if not self.asks_for_roots:
            self.asks_for_roots = True
            self.cache.keep_asks_for_roots()

    def _set(self, state: Starting | Ready | Down) -> None:
        self.state = state
        self.announce()

    def _relaunch(self, entry: ServerEntry) -> None:
        self._disconnect(Starting())
        self.failed_restarts, self._was_ready = 0, False
        self._task = self._background.start(self._supervise(entry), "Starting failed")  # English

    def _disconnect(self, state: Starting | Down) -> None:
        if self._task:
            self._task.cancel()
        if self.session:
            self.session.connection.lose(DoorsillError(tr("The server was stopped.")))
        self._task = None
        self._set(state)

    async def _watch(self, entry: ServerEntry, stop: asyncio.Event) -> None:
        expanded = await launch.expand(self._context.name, entry, self._context.owner)
        paths = [Path.home() / expanded.cwd / path for path in expanded.watch]
        await dev_reload.watch(paths, stop, self._context.log, lambda: self._relaunch(entry))

    async def _supervise(self, entry: ServerEntry) -> None:
        # The previous process has to be gone first, as it may hold a port or a lock.
        async with self._one_process:
            pause, longest = limits.RECONNECT_SECONDS
            stuck = False
            while True:
                error = await self._run(self._context.entry or entry)
                if asyncio.current_task() is not self._task:
                    return
                stuck, was_stuck = isinstance(error, TimedOut), stuck
                if stuck:
                    may_pass = self.last_start_seconds is not None and not was_stuck
                else:
                    may_pass = self._was_ready and not isinstance(error, ConfigError | KeyRefused)
                if isinstance(error, NeedsSignIn):
                    self._set(Down("needs-auth", str(error)))
                    return
                if may_pass and self.failed_restarts < len(limits.RESTART_PAUSES):
                    self._set(Starting(reason(error)))
                    self.failed_restarts += 1
                    await asyncio.sleep(limits.RESTART_PAUSES[self.failed_restarts - 1])
                    pause = limits.RECONNECT_SECONDS[0]
                elif not stuck and self._deserves_second_try(error):
                    self._set(Starting(reason(error)))
                    await asyncio.sleep(limits.SECOND_TRY_PAUSE)
                elif entry.url and isinstance(error, Unreachable | Unanswered):
                    self._set(Down("failed", reason(error), retrying=True))
                    await asyncio.sleep(pause)
                    pause = min(pause * 2, longest)
                else:
                    may_be_locked = not (entry.url or isinstance(error, ConfigError))
                    cause = reason(error)
                    if may_be_locked and running_marks.is_running(self._data, self._context.name):
                        cause = sentences(cause, running_marks.ANOTHER_COPY)
                    self._set(Down("failed", cause))
                    return

    def _deserves_second_try(self, error: BaseException) -> bool:
        """A server that has worked may exit by chance, or meet a lock that its last run left."""
        exited = not self.url and isinstance(error, Unanswered | ConnectionGone)
        return exited and self._launches == 1 and self.cache.catalog() is not None

    async def _run(self, entry: ServerEntry) -> BaseException:
        """Run one connection from its start to its end, and return what ended it."""
        context = self._context
        self._launches += 1
        try:
            handshake_first = self.cache.handshake_first()
            expanded = await launch.expand(context.name, entry, context.owner, self.keyring_values)
            await context.owner.launching(context.name, entry, expanded)
            self.url, self.expanded = expanded.url, expanded
            try:
                return await self._connect(entry, expanded, handshake_first)
            except ProbeFatal:
                # English: this goes to the log.
                context.log.state("Ended on server/discover. Starting again without that.")
                return await self._connect(entry, expanded, True)
        except Exception as error:
            return innermost(error)

    async def _spawn(self, expanded: ServerEntry) -> Process:
        program = await launch.program_for(expanded, self._finder)
        if expanded.sandbox != "off":
            roots = [Path.home() / root for root in expanded.roots]
            home = sandbox.private_home(self._data, self._context.name)
            online = expanded.sandbox == "online"
            if not online and (package := pinned_package(expanded)):
                await download.provide(package, program, home)
            program = await asyncio.to_thread(sandbox.confine, program, roots, home, online=online)
        return await Process.start(program, self._context.log)

    async def _connect(
        self, entry: ServerEntry, expanded: ServerEntry, handshake_first: bool
    ) -> DoorsillError:
        context, launched = self._context, time.monotonic()
        process = await self._spawn(expanded) if expanded.transport == "stdio" else None
        try:
            # The SDK takes long to import, and the process can start up meanwhile.
            await load("doorsill.servers.protocol.session")
            from doorsill.servers.protocol.session import connect

            if not process:
                await load("doorsill.servers.transport.http")
                from doorsill.servers.transport import http_client, oauth

                http_client.check_safe(entry, expanded)
                if not self.oauth or self.oauth.entry != expanded:  # A variable may be new.
                    self.oauth = oauth.session_for(
                        context.name, expanded, context.owner, self._data
                    )
            async with connect(context, expanded, process, self.oauth, handshake_first) as session:
                running = running_marks.marked_as_running(self._data, context.name)
                with running if process else nullcontext():
                    return await self._serve(session, launched)
        finally:
            if process:
                await process.stop()

    async def _serve(self, session: "Session", launched: float) -> DoorsillError:
        if self.oauth:
            await self.oauth.check()
        if asyncio.current_task() is not self._task:
            raise asyncio.CancelledError
        self.cache.keep_era(stateless=session.connection.knows_discovery)
        self._was_ready, began = True, time.monotonic()
        self.last_start_seconds = began - launched
        try:
            self.state = Ready(session, session.subscriptions.catalog())
            self.publish(self.state.catalog)
            return await session.until_lost()
        finally:
            if self.session is session:
                self._set(Starting(str(session.loss or "")))
                if time.monotonic() - began > _STABLE_SECONDS:
                    self.failed_restarts = 0
