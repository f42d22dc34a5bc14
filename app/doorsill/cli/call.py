"""`doorsill call`: one tool, by hand."""

import click

from doorsill.cli import options
from doorsill.cli.running import run_command
from doorsill.cli.terminal.output import note, print_json, say
from doorsill.core.errors import DoorsillError
from doorsill.core.formats.content import Content, contents_of
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import CallTool
from doorsill.core.messages.command_line import GetRawResult
from doorsill.core.text import byte_size


@click.command()
@click.argument("target", metavar="SERVER/TOOL")
@click.option("--args", "arguments", default="{}", metavar="JSON", help="The tool's arguments.")
@options.as_json
@options.trace
def call(target: str, arguments: str, as_json: bool, trace: bool) -> None:
    """Run one tool by hand. Needs no API key.

    Doorsill does not ask first. The call goes in the audit log, and deny rules still apply.
    """
    server, tool = options.split_target(target)
    run_by_hand(server, tool, options.parse_arguments(arguments), as_json, trace)


def run_by_hand(server: str, tool: str, arguments: JsonObject, as_json: bool, trace: bool) -> None:
    command = GetRawResult(CallTool(server, tool, arguments))
    result, succeeded = run_command(command, servers=[server], trace=trace)
    if as_json:
        print_json(result, indent=2)
    else:
        for content in contents_of(result):
            print_content(content)
    if not succeeded:
        raise DoorsillError(
            tr(
                "{server}/{tool} reported an error, which is in its result.",
                server=server,
                tool=tool,
            )
        )


def print_content(content: Content) -> None:
    if content.kind in ("text", "json"):
        say(content.data.decode().removesuffix("\n"))
    elif content.kind == "link":
        say(f"{content.title} <{content.uri}>")
    else:
        note(
            tr(
                "({kind}, {size}: --json prints it)",
                kind=content.mime or tr("data"),
                size=byte_size(len(content.data)),
            )
        )
