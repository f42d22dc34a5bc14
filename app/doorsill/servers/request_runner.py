"""Getting a request to a server: waiting for a session, and repeating only what is safe."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from doorsill.core.errors import ConfigError, DoorsillError, OutcomeUnknown
from doorsill.core.language import tr
from doorsill.servers import limits
from doorsill.servers.errors import (
    ConnectionGone,
    NeedsSignIn,
    NotConnected,
    TimedOut,
    Unreachable,
    reason,
)
from doorsill.servers.protocol.context import ServerContext
from doorsill.servers.supervisor import Down, Ready, Starting, Supervisor

if TYPE_CHECKING:
    from doorsill.servers.protocol.session import Session
    from doorsill.servers.transport.oauth import OAuthSession

T = TypeVar("T")


@dataclass
class RequestRunner:
    """Runs one server's requests on whichever connection is usable."""

    _context: ServerContext
    _supervisor: Supervisor
    _before_use: Callable[[], None]  # It may apply an entry that has changed meanwhile.
    _wake: Callable[[], None]  # It starts a server that runs on demand, or puts off its stop.
    open: int = 0  # the requests that are running, or waiting for a session

    async def ready(self) -> None:
        with self._in_use():
            await self._ready_session()

    async def run(self, act: Callable[["Session"], Awaitable[T]]) -> T:
        with self._in_use():
            return await self._attempt(act)

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        """Put off the idle stop, also while a request still waits for its session."""
        self.open += 1
        try:
            yield
        finally:
            self.open -= 1
            self._wake()

    async def _attempt(self, act: Callable[["Session"], Awaitable[T]]) -> T:
        """Run `act`, and repeat it only after a failure that proves that it was not carried out."""
        reconnected, sign_ins = False, 0
        while True:
            session = await self._ready_session()
            try:
                with session.connection.during_call():
                    result = await act(session)
            except (ConnectionGone, Unreachable):
                if reconnected:
                    raise
                reconnected = True
            except TimedOut:
                session.pinger.ping_soon()
                raise
            except NeedsSignIn as need:
                sign_ins += 1
                await self._sign_in_for_call(session, need, may_ask=sign_ins <= 2)
            else:
                self._supervisor.failed_restarts = 0
                return result

    async def read(self, act: Callable[["Session"], Awaitable[T]]) -> T:
        """Like `run`, for a request that changes nothing, so its outcome is never unknown."""
        try:
            return await self.run(act)
        except OutcomeUnknown as error:
            raise DoorsillError(reason(error)) from None

    async def _sign_in_for_call(self, session: "Session", need: NeedsSignIn, may_ask: bool) -> None:
        try:
            if not may_ask:
                raise need
            with self._context.clocks.paused():
                await (await self.oauth()).sign_in()
        except DoorsillError:
            if not need.step_up:
                session.connection.lose(need)
            raise
        self._supervisor.announce()

    async def oauth(self) -> "OAuthSession":
        self._wake()
        while self._supervisor.is_between_connections:
            await self._supervisor.changed()
        if (oauth := self._supervisor.oauth) is None:
            raise ConfigError(
                tr(
                    "{name} does not sign in through the browser. That is for enabled remote "
                    "servers that have no key in their entry.",
                    name=self._context.name,
                )
            )
        return oauth

    async def _ready_session(self) -> "Session":
        self._wake()
        if isinstance(state := self._supervisor.state, Down) and state.retrying:
            self._context.restart()  # The network may be back, and now somebody is waiting.
        while True:
            self._before_use()
            await self._wait_for_start()
            match self._supervisor.state:
                case Down("closed"):
                    raise NotConnected(
                        tr("{name} was removed, renamed or shut down.", name=self._context.name)
                    )
                case Down("disabled"):
                    raise NotConnected(
                        tr("{name} is disabled. Enable it first.", name=self._context.name)
                    )
                case Down(_, cause):
                    raise NotConnected(
                        tr("{name} is not connected. {cause}", name=self._context.name, cause=cause)
                    )
                case Ready(session):
                    await session.pinger.ping_if_idle()
                    await session.subscriptions.caught_up()
                    await session.questions.roots.applied()
                    self._before_use()
                    if session is self._supervisor.session and session.loss is None:
                        return session

    async def _wait_for_start(self) -> None:
        """Wait for a first start to end, but for a restart only while it is not overdue.

        The restart itself goes on, as it may be downloading or waiting for a sign-in.
        """
        while self._supervisor.is_between_connections:
            state, took = self._supervisor.state, self._supervisor.last_start_seconds
            if took is None or not isinstance(state, Starting):
                await self._supervisor.changed()
                continue
            wait = limits.RESTART_WAIT_SECONDS + limits.RESTART_WAIT_STARTS * took
            left = state.since + min(wait, limits.START_SECONDS) - time.monotonic()
            try:
                async with self._context.clocks.limit(left):
                    await self._supervisor.changed()
            except TimedOut:
                raise NotConnected(
                    tr(
                        "{name} is taking much longer than usual to restart. Check its log, "
                        "and try again once it is ready.",
                        name=self._context.name,
                    )
                ) from None
