"""One configured server, which outlasts any number of connections."""

import asyncio
import hashlib
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.server_entry import launch_fields
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.servers import (
    Catalog,
    CatalogChanged,
    ServerEntry,
    ServerStatus,
)
from doorsill.servers import limits
from doorsill.servers.config.tool_switches import (
    SWITCHED_OFF,
    is_switched_off,
)
from doorsill.servers.config.variables import names_read
from doorsill.servers.errors import (
    ConnectionGone,
    KeyRefused,
    NeedsSignIn,
    NotConnected,
    Unanswered,
    Unreachable,
)
from doorsill.servers.log import ServerLog
from doorsill.servers.owner import Owner
from doorsill.servers.process.runtimes import CommandFinder
from doorsill.servers.protocol.catalog_cache import launch_of
from doorsill.servers.protocol.context import ServerContext
from doorsill.servers.protocol.timeouts import ReportProgress
from doorsill.servers.request_runner import RequestRunner
from doorsill.servers.status import current_status
from doorsill.servers.supervisor import Down, Starting, Supervisor

if TYPE_CHECKING:
    from doorsill.servers.protocol.session import Session


class Server:
    """What the engine uses of one server. Each request waits for a usable connection first."""

    def __init__(
        self,
        name: str,
        owner: Owner,
        data: Path,
        finder: CommandFinder,
        before_use: Callable[[], None],
    ) -> None:
        self.name = name
        self.status = ServerStatus(name, "starting")
        self.catalog = Catalog()
        self.log = ServerLog(name, owner, self._announce_if_ready)
        self._context = ServerContext(
            name, owner, self.log, lambda catalog: self._supervisor.publish(catalog), self.restart
        )
        self._supervisor: Supervisor = Supervisor(self._context, data, finder, self._report)
        self._requests = RequestRunner(self._context, self._supervisor, before_use, self.wake)
        self._first_awaited = 0.0
        self._skipped: Starting | None = None
        self._context.on_roots_asked = self._supervisor.note_roots_asked
        self.configured: ServerEntry | None = None  # the entry with its own roots
        self._on_demand = False
        self._idle_timer: asyncio.TimerHandle | None = None  # set while it is in demand

    @property
    def keyring_values(self) -> dict[str, str]:
        """The variables that the keyring filled in when the server was started."""
        return self._supervisor.keyring_values

    @property
    def entry(self) -> ServerEntry | None:
        return self._context.entry

    @property
    def expanded_entry(self) -> ServerEntry | None:
        """What it runs or contacts. This is None while its variables have not been read."""
        is_literal = self.entry and not names_read(self.entry)
        return self._supervisor.expanded or (self.entry if is_literal else None)

    @property
    def folder(self) -> str:
        """The folder of the project that it runs for, if any."""
        return self._context.folder

    @property
    def uses_roots(self) -> bool:
        """Whether it is a local server that is given roots, or that has ever asked for them."""
        if not (entry := self.configured) or entry.url:
            return False
        is_given = entry.roots or entry.builtin or entry.sandbox != "off"
        return bool(is_given) or self._supervisor.asks_for_roots

    def configure(
        self, entry: ServerEntry | ConfigError, folder: str = "", on_demand: bool = False
    ) -> None:
        """Apply a new entry, and restart only if the change needs it.

        A project's `folder` takes the place of a local server's roots.
        """
        context, before = self._context, self.entry
        if (folder, on_demand) != (context.folder, self._on_demand):
            context.folder, self._on_demand, before = folder, on_demand, None
        self.configured = None if isinstance(entry, ConfigError) else entry
        if isinstance(entry, ConfigError):
            context.entry, context.identity = None, ""
            self._supervisor.stop(Down("failed", str(entry)))
            return
        if folder and not entry.url:
            entry = replace(entry, roots=(folder,))
        context.entry = entry
        if before is None or launch_of(before) != launch_of(entry):
            fields = launch_fields(entry, without=("builtin", "sandbox", "headers", "oauth"))
            what = (*fields.values(), entry.builtin)  # Stored tasks depend on this order.
            context.identity = hashlib.sha256(msgspec.json.encode(what, order="sorted")).hexdigest()
            context.clocks.disabled = bool(entry.watch)
            self._supervisor.reset()
            self.log.workarounds.clear()
            self.restart()
        elif before.roots != entry.roots:
            # A sandbox, and a bundled server's resources, are made from the roots at launch.
            if (
                (session := self._supervisor.session)
                and not entry.builtin
                and entry.sandbox == "off"
            ):
                session.roots_changed()
                self._supervisor.announce()
            else:
                self.restart()
        elif before != entry:
            self._supervisor.announce()

    def restart(self) -> None:
        if self.entry and self.entry.disabled:
            self._supervisor.stop(Down("disabled"))
        elif self.entry and self._on_demand and not self._idle_timer:
            self._supervisor.stop(Down("idle"))
        elif self.entry:
            self._supervisor.start(self.entry)

    def wake(self) -> None:
        """Start a server that runs on demand, or put off its stop."""
        if self._on_demand and self.entry:
            if earlier := self._idle_timer:
                earlier.cancel()
            loop = asyncio.get_running_loop()
            self._idle_timer = loop.call_later(limits.STOP_WHEN_IDLE_SECONDS, self._stop_if_idle)
            if not earlier:
                self.restart()

    def close(self) -> Coroutine[None, None, None]:
        """Take no more requests from now on. Awaiting the result waits for the process to end."""
        self._context.entry = None
        self._supervisor.stop(Down("closed"))
        return self._supervisor.stopped()

    async def settle(self, timeout: float | None = None, *, for_chat: bool = False) -> None:
        """Wait until the server is no longer starting. `Hub.settle` explains `timeout`.

        A chat waits up to `FIRST_START_SECONDS` if the tools are not cached, or until `skip_start`.
        """
        if timeout is not None and isinstance(state := self._supervisor.state, Starting):
            # The timeout counts once for each start, or a stuck server would delay every request.
            if self._first_awaited < state.since:
                self._first_awaited = time.monotonic()
            deadline = self._first_awaited + timeout
            if for_chat and self.holds_up_chats:
                deadline = max(deadline, state.since + limits.FIRST_START_SECONDS)
            timeout = deadline - time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while self._supervisor.is_between_connections:
                    if for_chat and self._supervisor.state is self._skipped:
                        return
                    await self._supervisor.changed()

    @property
    def holds_up_chats(self) -> bool:
        """Whether it is starting, and a chat that went on now would lack its tools."""
        state = self._supervisor.state
        is_awaited = isinstance(state, Starting) and state is not self._skipped
        return is_awaited and self._supervisor.cache.catalog() is None

    def skip_start(self) -> None:
        """Let chats go on without waiting for this start, which itself goes on."""
        if isinstance(state := self._supervisor.state, Starting):
            self._skipped = state
            self._supervisor.announce()

    async def ready(self) -> None:
        """Wait for a start, a restart or a list that is being fetched again."""
        await self._requests.ready()

    async def catalog_settled(self) -> None:
        """Wait for lists that are being fetched, and refresh remote ones in the background."""
        if session := self._supervisor.session:
            await session.subscriptions.caught_up(with_expired=not self.status.host)
            if session.loss is None:
                session.subscriptions.refetch_expired()

    async def call_tool(
        self,
        name: str,
        arguments: JsonObject,
        *,
        on_progress: ReportProgress,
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
            if self.entry and is_switched_off(self.entry, name):
                raise ConfigError(
                    tr("{name} cannot be used. {reason}", name=name, reason=SWITCHED_OFF)
                )
            if agreed[1] and self._tool_as_known(name) != agreed:
                raise DoorsillError(
                    tr("{name} changed before it could run. Call it again.", name=name)
                )
            return await session.call_tool(name, arguments, on_progress, became_task)

        try:
            return await self._requests.run(call)
        except (ConnectionGone, Unreachable, NotConnected, NeedsSignIn, KeyRefused) as error:
            if task:
                raise Unanswered(str(error)) from None
            raise

    async def resume_task(self, task: str, *, on_progress: ReportProgress) -> JsonObject:
        return await self._requests.run(lambda session: session.resume_task(task, on_progress))

    async def read_resource(self, uri: str) -> JsonObject:
        return await self._requests.read(lambda session: session.read_resource(uri))

    async def get_skill(self, uri: str) -> JsonObject:
        """The current entry of the skill whose SKILL.md has this address."""
        return await self._requests.read(lambda session: session.get_skill(uri))

    async def get_prompt(self, name: str, arguments: dict[str, str]) -> JsonObject:
        return await self._requests.read(lambda session: session.get_prompt(name, arguments))

    async def complete(
        self, ref: JsonObject, argument: str, value: str, context: dict[str, str]
    ) -> list[str]:
        """Suggestions for an argument; none from a server that offers none."""
        return await self._requests.read(
            lambda session: session.complete(ref, argument, value, context)
        )

    async def follow(self, uri: str, following: bool) -> None:
        """Start or stop `ResourceUpdated` events for a resource. They go on after a restart."""
        if following:
            await self._requests.read(lambda session: session.subscriptions.follow(uri))
        elif session := self._supervisor.session:
            await session.subscriptions.unfollow(uri)
        else:
            self._context.followed.discard(uri)

    async def sign_in(self) -> None:
        """Send the user to the browser, and connect once they are back."""
        await (await self._requests.oauth()).sign_in()
        self.restart()
        await self.ready()

    async def sign_out(self) -> None:
        await (await self._requests.oauth()).sign_out()
        self._supervisor.cache.keep_catalog(None)
        self.restart()

    async def follow_sign_in(self) -> None:
        """Catch up with a sign-in or a sign-out by another engine."""
        if not (oauth := self._supervisor.oauth) or self.status.state == "starting":
            return
        with suppress(DoorsillError):  # The next request reports tokens that cannot be read.
            await oauth.check()
            if oauth.signed_in and self._supervisor.session:
                self._supervisor.announce()
            elif oauth.signed_in != self.status.signed_in:
                self._supervisor.cache.keep_catalog(None)
                self.restart()

    def _stop_if_idle(self) -> None:
        is_needed = (
            self._requests.open or self._context.followed or self._supervisor.is_between_connections
        )
        if self.entry and is_needed:
            self.wake()
            return
        self._idle_timer = None
        if self._on_demand:
            self.restart()

    def _announce_if_ready(self) -> None:
        if self._supervisor.session:
            self._supervisor.announce()

    def _report(self) -> None:
        """Bring `status` and `catalog` up to date, and tell the owner what has changed."""
        before, supervisor = self.status, self._supervisor
        if supervisor.state == Down("closed"):
            self.status = replace(before, state="disabled")
            return
        status, catalog = current_status(self._context, supervisor)
        catalog_changed, self.catalog, self.status = catalog != self.catalog, catalog, status
        state, error = status.state, status.error
        if (state, error) != (before.state, before.error) or not before.target:
            level = "error" if state == "failed" else "warning" if error else "info"
            self.log.state(": ".join(filter(None, (state, error or status.protocol))), level)
        if catalog_changed:
            self._context.owner.emit(CatalogChanged(self.name))
        if status != before:
            self._context.owner.status_changed(self.name)

    def _tool_as_known(self, name: str) -> tuple[str, JsonObject | None]:
        tools = (tool.definition for tool in self.catalog.tools if tool.name == name)
        return self._context.identity, next(tools, None)
