"""`doorsill chat`: a running conversation in the terminal."""

import click

from doorsill.cli.conversation import RunOptions, TerminalChat, run_options
from doorsill.cli.terminal.output import has_terminal, note
from doorsill.core.errors import ConfigError
from doorsill.core.language import tr


@click.command()
@run_options
def chat(**given: object) -> None:
    """Talk with Claude in the terminal, beginning with PROMPT if you give one.

    Enter sends, and Alt+Enter adds a line. Ctrl+C stops a reply, and Ctrl+D leaves.
    /help lists the rest.
    """
    request = RunOptions(**given)  # type: ignore[arg-type]
    if not has_terminal():
        raise ConfigError(tr("A chat needs a terminal. In a script or a pipe, use “doorsill ask”."))
    from doorsill.cli.chat_loop import HINTS, ChatLoop
    from doorsill.cli.terminal.turn_printers import TextPrinter

    printer = None if request.as_json else TextPrinter(HINTS)
    conversation = TerminalChat(request, printer, scripted=False)
    conversation.run(lambda send: ChatLoop(conversation, send).run(request))
    if conversation.is_stored:
        note(tr("Go on with: doorsill chat --chat {id}", id=conversation.id), dim=True)
    conversation.enforce_strict()
