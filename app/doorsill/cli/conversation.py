"""What `ask` and `chat` share: their options, and the turns of one chat."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import click
from msgspec.structs import replace

from doorsill.cli import options
from doorsill.cli.changes import last_turn_summary
from doorsill.cli.projects import project_of_run
from doorsill.cli.running import Send, with_engine
from doorsill.cli.stored import open_database, stored_chat
from doorsill.cli.terminal.output import note
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.language import tr, translated
from doorsill.core.messages.calls import ANTHROPIC, Piece
from doorsill.core.messages.chats import (
    ChatOptions,
    ResumeTurn,
    SendMessage,
    SetChatOptions,
    StopTurn,
    TurnEnded,
    new_chat_id,
)
from doorsill.core.messages.command_line import GatherSecrets, ListServerNames, MaskTexts
from doorsill.core.messages.rules import CheckAllowances, Rule
from doorsill.core.text import scrub

if TYPE_CHECKING:
    from doorsill.cli.terminal.turn_printers import TextPrinter

T = TypeVar("T")

COMPLETE = ("end_turn", "stop_sequence")
_SERVER_TOOL = click.Choice(["web_search", "web_fetch", "code_execution", "scripts"])


class RunOptions(NamedTuple):
    prompt: str | None
    chat: str | None
    project: str | None
    model: str | None
    servers: tuple[str, ...]
    system: str | None
    allow: tuple[str, ...]
    flows: tuple[tuple[str, str], ...]
    attach: tuple[str, ...]
    switched_on: tuple[str, ...]
    switched_off: tuple[str, ...]
    resume: bool
    rewind: bool
    strict: bool
    as_json: bool
    trace: bool


_PARAMETERS = (
    click.argument("prompt", required=False),
    click.option("--chat", metavar="ID", help="Go on with this chat."),
    click.option("--project", metavar="NAME", help="Start the chat in this project."),
    click.option(
        "--model", metavar="M", help="The model; otherwise the chat's own, or the setting."
    ),
    click.option(
        "--server",
        "servers",
        multiple=True,
        metavar="NAME",
        help="Use this server, and switch off for this chat all that are not named.",
    ),
    click.option("--system", metavar="TEXT", help="Add to the system prompt of a new chat."),
    click.option(
        "--allow",
        multiple=True,
        metavar="SERVER/TOOL",
        help="Allow these calls for this run, without asking. * matches any name.",
    ),
    click.option(
        "--allow-flow",
        "flows",
        multiple=True,
        nargs=2,
        metavar="FROM TO",
        help="For this run, let text from one server's results go to another. * matches any name.",
    ),
    click.option(
        "--attach",
        multiple=True,
        metavar="PATH",
        help="Attach a file or a folder. With ask, - is standard input.",
    ),
    click.option(
        "--with",
        "switched_on",
        multiple=True,
        type=_SERVER_TOOL,
        help="Turn on, for this chat, scripts or a tool that runs at Anthropic without asking.",
    ),
    click.option(
        "--without",
        "switched_off",
        multiple=True,
        type=_SERVER_TOOL,
        help="Turn one of those off for this chat.",
    ),
    click.option("--continue", "resume", is_flag=True, help="Try again or go on, with no prompt."),
    click.option("--rewind", is_flag=True, help="First leave out a turn that the API refused."),
    click.option(
        "--strict",
        is_flag=True,
        help="Exit with 1 if a call was denied, a reply is not complete or a --server is down.",
    ),
    options.as_json,
    options.trace,
)


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    for parameter in reversed(_PARAMETERS):
        command = parameter(command)
    return command


class TerminalChat:
    """One chat at the command line. A `printer` of None prints JSON."""

    def __init__(self, request: RunOptions, printer: "TextPrinter | None", scripted: bool) -> None:
        from doorsill.cli.terminal.front_end import Terminal
        from doorsill.cli.terminal.turn_printers import JsonPrinter, TurnWatcher

        _check_combination(request)
        self._request = request
        self._scripted = scripted
        self.project = project_of_run(request.project, request.chat)
        self._watcher, self._printer = TurnWatcher(), printer or JsonPrinter()
        self._reported: set[tuple[str, str]] = set()  # servers with their errors
        self.terminal = Terminal(self._watcher, self._printer)
        self.model = request.model and scrub(request.model)
        self.id, self.title, self.options = new_chat_id(), "", ChatOptions()
        self.is_stored = bool(request.chat)
        self.shortfalls: list[str] = []  # what `--strict` fails for
        if request.chat:
            with open_database() as database:
                stored = stored_chat(database, request.chat)
                self.options = database.reader.options(stored.id)
            self.id, self.title = stored.id, stored.title

    def run(self, work: Callable[[Send], Awaitable[T]]) -> T:
        """Do the work in an engine that starts only the servers which this chat is offered."""
        request = self._request
        named = tuple(map(scrub, request.servers))

        async def prepare_and_work(send: Send) -> T:
            await self._prepare(send, named)
            return await work(send)

        return with_engine(
            prepare_and_work,
            servers=named or None,
            off_in_chat=() if named else self.options.servers_off,
            terminal=self.terminal,
            allowances=[options.split_target("*/*" if t == "*" else t) for t in request.allow],
            flows=[Rule(0, "flow", scrub(to), source=scrub(start)) for start, to in request.flows],
            trace=request.trace,
            project=self.project,
        )

    async def begin_turn(self, send: Send, text: str, pieces: Sequence[Piece]) -> None:
        await send(
            SendMessage(
                self.id,
                text,
                not self.is_stored,
                self.model,
                self.options,
                tuple(pieces),
                project=self.project,
                scripted=self._scripted,
            )
        )
        self.is_stored = True

    async def resume_turn(self, send: Send) -> None:
        await send(SetChatOptions(self.id, self.options))
        await send(ResumeTurn(self.id, self.model))

    async def follow_turn(self, send: Send) -> TurnEnded:
        """Print the turn to its end. A cancellation stops the turn, and an API error is raised."""
        import asyncio

        watcher = self._watcher
        try:
            end = await watcher.ended.get()
        except asyncio.CancelledError:  # Ctrl+C
            await send(StopTurn(self.id))
            end = await watcher.ended.get()
        denied, changed_files = len(watcher.denied), watcher.changed_files
        if watcher.web_denied:
            self.shortfalls.append(tr("The use of the web was denied."))
        watcher.reset()
        self._report_servers()
        self._printer.finish(end, denied)
        if changed_files and not self._request.as_json:
            note(await last_turn_summary(send, self.id))
        if denied:
            self.shortfalls.append(
                tr("Calls that were denied: {number}. “doorsill audit” says why.", number=denied)
            )
        if end.stop_reason not in COMPLETE:
            self.shortfalls.append(
                tr("The reply is not complete: {stop_reason}.", stop_reason=end.stop_reason)
            )
        if end.stop_reason == "error":
            raise DoorsillError(end.text)
        return end

    def reload_options(self) -> None:
        """Read the chat's options, which the engine or the window may have changed."""
        if self.is_stored:
            with open_database() as database:
                self.options = database.reader.options(self.id)

    def enforce_strict(self) -> None:
        if self._request.strict and self.shortfalls:
            raise DoorsillError(" ".join(dict.fromkeys(self.shortfalls)))

    async def _prepare(self, send: Send, named: Sequence[str]) -> None:
        request, chosen = self._request, self.options
        await send(GatherSecrets(need_key=True))
        await send(CheckAllowances())
        configured = await send(ListServerNames())
        _warn_of_unknown_ends(request.flows, configured)
        on, off = request.switched_on, request.switched_off
        switches = dict.fromkeys(on, True) | dict.fromkeys(off, False)
        chosen = replace(chosen, server_tools=chosen.server_tools | switches)
        if named:
            chosen = replace(chosen, servers_off=tuple(n for n in configured if n not in named))
        if request.system:
            (masked,) = await send(MaskTexts((scrub(request.system),)))
            chosen = replace(chosen, instructions=masked)
        self.options = chosen

    def _report_servers(self) -> None:
        for status in self._watcher.servers:
            is_down = status.state in ("failed", "needs-auth")
            if is_down and (status.name, status.error) not in self._reported:
                self._reported.add((status.name, status.error))
                note(
                    tr(
                        "{name} was not available: {error}",
                        name=status.name,
                        error=translated(status.error),
                    )
                )
                if self._request.servers:
                    self.shortfalls.append(
                        tr("The run needed {name}, which was down.", name=status.name)
                    )


def _check_combination(request: RunOptions) -> None:
    if (request.resume or request.rewind) and not request.chat:
        raise ConfigError(tr("--continue and --rewind need --chat ID."))
    if request.resume and (request.prompt or request.attach):
        raise ConfigError(tr("--continue takes no prompt and no attachment. Leave one out."))
    if request.system and request.chat:
        raise ConfigError(
            tr(
                "A chat keeps the system prompt that it began with. Leave out --system, or leave "
                "out --chat to start a new chat."
            )
        )


def _warn_of_unknown_ends(flows: Sequence[tuple[str, str]], servers: Sequence[str]) -> None:
    for source, receiver in flows:
        for end in (source, receiver):
            is_file = end is source and end.startswith(("attachment:", "reference:"))
            if not (is_file or "*" in end or end in (*servers, ANTHROPIC)):
                note(
                    tr(
                        "--allow-flow {source} {receiver} allows nothing. No server is named "
                        "{server}.",
                        source=source,
                        receiver=receiver,
                        server=end,
                    )
                )
