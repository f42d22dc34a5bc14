"""`doorsill ask`: one turn, stored like any chat."""

import json
import sys
from typing import TYPE_CHECKING

import click

from doorsill.cli import options
from doorsill.cli.output import note, print_json
from doorsill.core.errors import ConfigError, DoorsillError

if TYPE_CHECKING:
    from doorsill.engine.host import Host

MOST_INPUT = 8_000_000
SERVER_TOOLS = ("web_search", "web_fetch", "code_execution")


@click.command()
@click.argument("prompt", required=False)
@click.option("--chat", metavar="ID", help="Go on with this chat.")
@click.option("--model", metavar="M", help="The model; otherwise the chat's own, or the setting.")
@click.option(
    "--allow",
    multiple=True,
    metavar="SERVER/TOOL",
    help="Allow these calls for this run, without asking. Takes *.",
)
@click.option("--attach", multiple=True, metavar="FILE", help="Attach a picture, PDF or text file.")
@click.option(
    "--with",
    "switched_on",
    multiple=True,
    type=click.Choice(SERVER_TOOLS),
    help="Turn on, for this chat, a tool that runs at Anthropic without asking.",
)
@options.as_json
@options.trace
def ask(
    prompt: str | None,
    chat: str | None,
    model: str | None,
    allow: tuple[str, ...],
    attach: tuple[str, ...],
    switched_on: tuple[str, ...],
    as_json: bool,
    trace: bool,
) -> None:
    """Ask Claude one thing, with your servers' tools.

    With no PROMPT, or with -, it is read from standard input. Without a terminal nobody can be
    asked, so a call that no rule and no --allow covers is denied.
    """
    import asyncio

    from msgspec.structs import replace

    from doorsill.cli.running import with_engine
    from doorsill.cli.terminal import Terminal
    from doorsill.cli.turn_printers import JsonPrinter, TextPrinter, TurnWatcher
    from doorsill.core.chats import ChatOptions, SendMessage, StopTurn, TurnEnded, new_chat_id
    from doorsill.core.offerings import AttachFile
    from doorsill.engine.accounts import NoKey

    watcher, printer = TurnWatcher(), JsonPrinter() if as_json else TextPrinter()
    chat_id = chat or new_chat_id()

    async def turn(host: "Host") -> TurnEnded:
        if (await host.accounts.announce()).key_source == "none":
            raise NoKey
        await host.secrets.gather()
        chosen = host.chats.options(host.chats.get(chat).id) if chat else ChatOptions()
        chosen = replace(
            chosen, server_tools=chosen.server_tools | dict.fromkeys(switched_on, True)
        )
        pieces = tuple([await host.run(AttachFile(path)) for path in attach])
        await host.run(SendMessage(chat_id, text, not chat, model, chosen, pieces))
        try:
            end = await watcher.ended.get()
        except asyncio.CancelledError:  # Ctrl+C
            await host.run(StopTurn(chat_id))
            end = await watcher.ended.get()
        for status in host.servers.statuses():
            if status.state in ("failed", "needs-auth"):
                note(f"{status.name} was not available: {status.error}")
        return end

    try:
        text = _read_prompt() if prompt in (None, "-") else prompt or ""
        allowances = [options.split_target("*/*" if rule == "*" else rule) for rule in allow]
        terminal = Terminal(watcher, printer)
        end = with_engine(turn, terminal=terminal, allowances=allowances, trace=trace)
        printer.finish(end)
        if end.stop_reason == "error":
            raise DoorsillError(end.text)
    except DoorsillError as error:
        if as_json:
            print_json({"type": "error", "message": str(error)})
        raise
    if end.stop_reason in ("stopped", "spending_limit", "max_tool_rounds"):
        sys.exit(1)


def _read_prompt() -> str:
    if not sys.stdin or sys.stdin.isatty():
        raise ConfigError('Give a prompt, as in: doorsill ask "What is in my notes?"')
    data = sys.stdin.buffer.read(MOST_INPUT + 1)
    if len(data) > MOST_INPUT:
        raise ConfigError("Standard input is over 8 MB, more than a message holds. Send a part.")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise ConfigError(
            "Standard input is not UTF-8 text. Convert it, or use --attach."
        ) from None
