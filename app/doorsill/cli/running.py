"""Sending commands to an engine in this process. No other module of `cli` sees the `Host`."""

import gc
import signal
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

from doorsill.cli.terminal.output import note
from doorsill.core.collector import loading_code
from doorsill.core.language import in_force, speaking, tr, translated
from doorsill.core.messages.base import Command, Event, FrontEnd, Question, R
from doorsill.core.messages.command_line import AwaitServers, StartServers
from doorsill.core.messages.rules import Rule
from doorsill.core.messages.servers import Catalog, GetCatalog
from doorsill.core.paths import Home

if TYPE_CHECKING:
    from doorsill.cli.terminal.front_end import Terminal

T = TypeVar("T")


class Send(Protocol):
    """Sends one command to the engine, and returns its reply."""

    async def __call__(self, command: Command[R], /) -> R: ...


class TranslatingFrontEnd:
    """Gives the terminal its language back whenever the engine calls it."""

    def __init__(self, terminal: FrontEnd) -> None:
        self._terminal, self._words = terminal, in_force.get()

    @property
    def attended(self) -> bool:
        return self._terminal.attended

    def emit(self, event: Event) -> None:
        with speaking(self._words):
            self._terminal.emit(event)

    async def request(self, question: Question[R], /) -> R:
        with speaking(self._words):
            return await self._terminal.request(question)


def with_engine(
    work: Callable[[Send], Awaitable[T]],
    *,
    servers: Collection[str] | None = None,
    off_in_chat: tuple[str, ...] | None = None,
    listeners: Sequence[object] = (),
    terminal: "Terminal | None" = None,
    allowances: Sequence[tuple[str, str]] = (),
    flows: Sequence[Rule] = (),
    trace: bool = False,
    project: str = "",
) -> T:
    """Start `servers` (None: all), do the work, and stop them whatever happens.

    With the id of a `project`, only its servers start, and its folder is their root. With
    `off_in_chat`, the engine works for one chat, and starts no server that the chat is not offered.
    """
    # These load only now, so that help and the commands that need no engine start quickly.
    with loading_code():
        import asyncio
        import logging

        from doorsill.cli.terminal.front_end import Terminal
        from doorsill.core.logfile import start_logging
        from doorsill.engine.host import Host

    home = Home.locate()

    async def run() -> T:
        front = TranslatingFrontEnd(terminal or Terminal(*listeners))
        with speaking(None):  # The engine works in English, as do all the tasks that it starts.
            host = Host(home, front, allowances, flows)

        async def send(command: Command[R], /) -> R:
            with speaking(None):
                return await host.run(command)

        try:
            only = None if servers is None else tuple(servers)
            await send(StartServers(only, trace, project, off_in_chat))
            return await work(send)
        finally:
            with speaking(None):
                await host.close()

    handler = start_logging(home, "terminal")
    # SIGTERM acts as Ctrl+C does: the turn is stopped and stored.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    gc.set_threshold(100_000)  # A command is mostly imports, which leave no garbage.
    try:
        return asyncio.run(run())
    finally:
        logging.getLogger().removeHandler(handler)
        handler.close()


def run_command(
    command: Command[R],
    *listeners: object,
    servers: Collection[str] | None = (),
    trace: bool = False,
) -> R:
    """Send one command to a new engine, which by default starts no server."""
    return with_engine(
        lambda send: send(command), servers=servers, listeners=listeners, trace=trace
    )


async def catalogs(send: Send) -> dict[str, Catalog]:
    """The catalog of each server that connects. The others are named on standard error."""
    found = {}
    for status in await send(AwaitServers()):
        if status.state == "ready":
            found[status.name] = await send(GetCatalog(status.name))
        elif status.state != "disabled":
            note(
                tr(
                    "{name} is not available: {error}",
                    name=status.name,
                    error=translated(status.error),
                )
            )
    return found
