"""A lasting server: its state and catalog, through any number of connections."""

import asyncio
import hashlib
import importlib
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from doorsill.core.entries import describe
from doorsill.core.errors import ConfigError, DoorsillError, OutcomeUnknown
from doorsill.core.messages import JsonObject
from doorsill.core.servers import Catalog, ServerEntry, ServerState, ServerStatus
from doorsill.servers import launch, limits
from doorsill.servers.chores import Chores
from doorsill.servers.clock import Clock, Clocks
from doorsill.servers.failures import (
    ConnectionGone,
    KeyRefused,
    NeedsSignIn,
    NotConnected,
    ProbeFatal,
    Unanswered,
    Unreachable,
    innermost,
    reason,
)
from doorsill.servers.journal import Journal
from doorsill.servers.owner import Owner
from doorsill.servers.process import Process
from doorsill.servers.progress import Progress

if TYPE_CHECKING:
    from doorsill.servers.oauth import Account
    from doorsill.servers.session import Session

T = TypeVar("T")
# A connection that lasts this long, or completes a call, has recovered.
_STABLE_SECONDS = 30


class Server:
    def __init__(self, name: str, owner: Owner, data_folder: Path) -> None:
        self.name = name
        self.entry: ServerEntry | None = None
        self.identity = ""
        self.status = ServerStatus(name, "starting")
        self.catalog = Catalog()
        self.owner = owner
        self.journal = Journal(name, owner)
        self.clocks = Clocks()
        self.followed: set[str] = set()
        self._data_folder = data_folder
        self._chores = Chores(self.journal)
        self._life: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()
        self._session: Session | None = None
        self._account: Account | None = None
        self._changed = asyncio.Event()
        self._setbacks = 0
        self._was_ready = False
        self._host = ""

    def configure(self, entry: ServerEntry | ConfigError) -> None:
        """Take up a new entry, restarting only if the server has to."""
        if isinstance(entry, ConfigError):
            self.entry, self.identity = None, ""
            self._stop()
            self._set("failed", str(entry))
            return
        before, self.entry = self.entry, entry
        if before is None or _launch_of(before) != _launch_of(entry):
            what = (entry.command, entry.args, entry.env, entry.cwd, entry.url, entry.builtin)
            self.identity = hashlib.sha256(msgspec.json.encode(what, order="sorted")).hexdigest()
            self._account, self._host = None, _host(entry.url)
            self.journal.mended.clear()
            self.restart()
        elif before.roots != entry.roots:
            # A bundled server lists its resources from the roots that it was launched with.
            if self._session and not entry.builtin:
                self._session.roots_changed()
                self._set(self.status.state, self.status.error)
            else:
                self.restart()

    def restart(self) -> None:
        if self.entry is None:
            return
        self._stop()
        self._setbacks, self._was_ready = 0, False
        if self.entry.disabled:
            self._set("disabled")
        else:
            self._set("starting")
            self._life = self._chores.start(self._supervise(self.entry), "Starting failed")

    async def close(self) -> None:
        self._stop()
        self.entry = None
        self.status = replace(self.status, state="disabled")
        self._wake()
        await self._chores.wait()

    async def settle(self, patience: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(patience if self._cached_catalog() is not None else None):
                while self.status.state == "starting" or self._going():
                    await self._changed.wait()

    async def ready(self) -> None:
        """Wait for a start, a restart or a list that is being fetched again."""
        await self._ready_session()

    async def call_tool(
        self,
        name: str,
        arguments: JsonObject,
        *,
        on_progress: Progress,
        on_task: Callable[[str], None],
    ) -> JsonObject:
        """Run a tool once. `on_task` is given what `resume_task` needs, if it becomes a task."""
        agreed = self._tool_as_known(name)
        task = ""

        def became_task(handle: str) -> None:
            nonlocal task
            task = handle
            on_task(handle)

        async def call(session: "Session") -> JsonObject:
            if task:
                return await session.resume_task(task, on_progress)
            if agreed[1] and self._tool_as_known(name) != agreed:
                raise DoorsillError(f"{name} changed before it could run. Call it again.")
            return await session.call_tool(name, arguments, on_progress, became_task)

        try:
            return await self._use(call)
        except (ConnectionGone, Unreachable, NotConnected, NeedsSignIn, KeyRefused) as error:
            if task:
                raise Unanswered(str(error)) from None
            raise

    async def resume_task(self, task: str, *, on_progress: Progress) -> JsonObject:
        return await self._use(lambda session: session.resume_task(task, on_progress))

    async def read_resource(self, uri: str) -> JsonObject:
        return await self._read(lambda session: session.read_resource(uri))

    async def get_prompt(self, name: str, arguments: dict[str, str]) -> JsonObject:
        return await self._read(lambda session: session.get_prompt(name, arguments))

    async def complete(
        self, ref: JsonObject, argument: str, value: str, context: dict[str, str]
    ) -> list[str]:
        """Suggestions for an argument; none from a server that offers none."""
        return await self._read(lambda session: session.complete(ref, argument, value, context))

    async def follow(self, uri: str, following: bool) -> None:
        """Start or stop `Owner.resource_updated` for a resource. It outlasts restarts."""
        if following:
            await self._read(lambda session: session.changes.follow(uri))
        elif self._session:
            await self._session.changes.unfollow(uri)
        else:
            self.followed.discard(uri)

    async def sign_in(self) -> None:
        """Send the user to the browser, and connect once they are back."""
        await (await self._signable()).sign_in()
        self.restart()
        await self.ready()

    async def sign_out(self) -> None:
        await (await self._signable()).sign_out()
        self.owner.remember(self._key("catalog"), "")
        self.restart()

    def timed(self) -> AbstractAsyncContextManager[Clock]:
        """The entry's time limits, for one request."""
        entry = self.entry or ServerEntry("stdio")
        return self.clocks.limit(entry.timeout_seconds, entry.max_seconds)

    def publish(self, catalog: Catalog) -> None:
        """Take up what the live connection has listed."""
        if self._session is None:
            return
        if catalog != self._cached_catalog():
            self.owner.remember(self._key("catalog"), msgspec.json.encode(catalog).decode())
        self._set("ready", catalog=catalog)

    async def _ready_session(self) -> "Session":
        while True:
            await self.settle()
            if (session := self._session) is None:
                if self.status.state == "disabled":
                    raise NotConnected(f"{self.name} is disabled. Enable it first.")
                raise NotConnected(f"{self.name} is not connected. {self.status.error}")
            await session.changes.caught_up()
            if session is self._session and not self._going():
                return session

    async def _use(self, act: Callable[["Session"], Awaitable[T]]) -> T:
        """Only what the server provably did not run is tried again."""
        renewed, sign_ins = False, 0
        while True:
            session = await self._ready_session()
            try:
                with session.questions.during_call():
                    result = await act(session)
            except (ConnectionGone, Unreachable):
                if renewed:
                    raise
                renewed = True
            except NeedsSignIn as need:
                sign_ins += 1
                await self._sign_in_for_call(session, need, may_ask=sign_ins <= 2)
            else:
                self._setbacks = 0
                return result

    async def _read(self, act: Callable[["Session"], Awaitable[T]]) -> T:
        try:
            return await self._use(act)
        except OutcomeUnknown as error:
            raise DoorsillError(reason(error)) from None

    async def _sign_in_for_call(self, session: "Session", need: NeedsSignIn, may_ask: bool) -> None:
        try:
            if not may_ask:
                raise need
            with self.clocks.paused():
                await (await self._signable()).sign_in()
        except DoorsillError:
            if not need.step_up:
                session.connection.lose(need)
            raise
        self._set(self.status.state, self.status.error)

    async def _signable(self) -> "Account":
        await self.settle()
        if self._account is None:
            raise ConfigError(
                f"{self.name} does not sign in through the browser. That is for enabled remote "
                "servers that have no key in their entry."
            )
        return self._account

    async def _supervise(self, entry: ServerEntry) -> None:
        # The process before this one has to be gone: it may hold a port or a lock.
        async with self._turn:
            patience, longest = limits.RECONNECT_SECONDS
            while True:
                error = await self._run(self.entry or entry)
                if asyncio.current_task() is not self._life:
                    return
                curable = self._was_ready and not isinstance(error, ConfigError | KeyRefused)
                if isinstance(error, NeedsSignIn):
                    self._set("needs-auth", str(error))
                    return
                if curable and self._setbacks < len(limits.RESTART_PAUSES):
                    self._set("starting", reason(error))
                    self._setbacks += 1
                    await asyncio.sleep(limits.RESTART_PAUSES[self._setbacks - 1])
                    continue
                self._set("failed", reason(error))
                if not (entry.url and isinstance(error, Unreachable | Unanswered)):
                    return
                await asyncio.sleep(patience)
                patience = min(patience * 2, longest)

    async def _run(self, entry: ServerEntry) -> BaseException:
        """Live through one connection, and return what ended it."""
        try:
            handshake_first = self.owner.recall(self._key("era")) == "handshake"
            await self.owner.launching(self.name, entry)
            expanded = await launch.expand(self.name, entry, self.owner)
            self._host = _host(expanded.url)
            try:
                return await self._connect(entry, expanded, handshake_first)
            except ProbeFatal:
                self.journal.state("Ended on server/discover. Starting again without that.")
                return await self._connect(entry, expanded, True)
        except Exception as error:
            return innermost(error)

    async def _connect(
        self, entry: ServerEntry, expanded: ServerEntry, handshake_first: bool
    ) -> DoorsillError:
        process = None
        if expanded.transport == "stdio":
            process = await Process.start(launch.program_for(expanded), self.journal)
        try:
            # The SDK takes long to import, and the process can start up meanwhile.
            await asyncio.to_thread(importlib.import_module, "doorsill.servers.session")
            from doorsill.servers import oauth, session, web

            if not process:
                web.check_safe(entry, expanded)
                self._account = self._account or oauth.account_for(
                    self.name, expanded, self.owner, self._data_folder
                )
            async with session.connect(
                self, expanded, process, self._account, handshake_first
            ) as live:
                return await self._serve(live)
        finally:
            if process:
                await process.stop()

    async def _serve(self, session: "Session") -> DoorsillError:
        if self._account:
            await self._account.check()
        if asyncio.current_task() is not self._life:
            raise asyncio.CancelledError
        era = "stateless" if session.connection.knows_discovery else "handshake"
        self.owner.remember(self._key("era"), era)
        self._session, self._was_ready, began = session, True, time.monotonic()
        try:
            self.publish(session.changes.catalog())
            return await session.until_lost()
        finally:
            if self._session is session:
                self._session = None
                self._set("starting", str(session.loss or ""))
                if time.monotonic() - began > _STABLE_SECONDS:
                    self._setbacks = 0

    def _stop(self) -> None:
        if self._life:
            self._life.cancel()
        if self._session:
            self._session.connection.lose(DoorsillError("The server was stopped."))
        self._life = self._session = None

    def _going(self) -> bool:
        return self._session is not None and self._session.loss is not None

    def _set(self, state: ServerState, error: str = "", catalog: Catalog | None = None) -> None:
        if catalog is None and state == "ready":
            catalog = self.catalog
        catalog = catalog or (state == "starting" and self._cached_catalog()) or Catalog()
        entry, before = self.entry, self.status
        live = self._session if state == "ready" else None
        self.status = ServerStatus(
            self.name,
            state,
            target=describe(entry) if entry else "",
            host=self._host if entry else "",
            error=error,
            roots=entry.roots if entry else (),
            protocol=live.connection.version if live else "",
            tools=len(catalog.tools),
            resources=len(catalog.resources) + len(catalog.templates),
            prompts=len(catalog.prompts),
            mended=tuple(self.journal.mended),
            signed_in=bool(state != "needs-auth" and self._account and self._account.signed_in),
        )
        catalog_changed, self.catalog = catalog != self.catalog, catalog
        self._wake()
        if (state, error) != (before.state, before.error) or not before.target:
            level = "error" if state == "failed" else "warning" if error else "info"
            detail = error or self.status.protocol
            self.journal.state(f"{state}: {detail}" if detail else state, level)
        if catalog_changed:
            self.owner.catalog_changed(self.name)
        if self.status != before:
            self.owner.status_changed(self.name)

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _tool_as_known(self, name: str) -> tuple[str, JsonObject | None]:
        tools = (tool.definition for tool in self.catalog.tools if tool.name == name)
        return self.identity, next(tools, None)

    def _cached_catalog(self) -> Catalog | None:
        try:
            return msgspec.json.decode(self.owner.recall(self._key("catalog")) or "", type=Catalog)
        except msgspec.DecodeError:
            return None

    def _key(self, what: str) -> str:
        """Other headers may be another account, with a catalog of its own."""
        entry = msgspec.json.encode(self.entry and _launch_of(self.entry), order="sorted")
        return f"{what}/{self.name}/{hashlib.sha256(entry).hexdigest()[:32]}"


def _launch_of(entry: ServerEntry) -> ServerEntry:
    """The entry without what can change while the server runs."""
    return replace(entry, roots=(), timeout_seconds=0, max_seconds=0)


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or url
    except ValueError:
        return url
