"""`doorsill prompts`: list them, or fill one in."""

import click

from doorsill.cli import options
from doorsill.cli.call import print_content
from doorsill.cli.running import catalogs, run_command, with_engine
from doorsill.cli.terminal.output import print_json, print_list
from doorsill.core.formats.content import content_of
from doorsill.core.language import tr
from doorsill.core.language.labels import described
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.command_line import GetRawPrompt
from doorsill.core.messages.resources import GetPrompt
from doorsill.core.text import as_text, one_line


@click.command()
@click.argument("target", required=False, metavar="[SERVER/PROMPT]")
@click.option("--args", "arguments", default="{}", metavar="JSON", help="The prompt's arguments.")
@options.as_json
@options.trace
def prompts(target: str | None, arguments: str, as_json: bool, trace: bool) -> None:
    """List the servers' prompts, or print one, filled in."""
    if target:
        server, name = options.split_target(target, "PROMPT")
        values = {key: as_text(value) for key, value in options.parse_arguments(arguments).items()}
        _print_one(GetPrompt(server, name, values), as_json, trace)
    else:
        _print_all(as_json, trace)


def _print_one(command: GetPrompt, as_json: bool, trace: bool) -> None:
    result = run_command(GetRawPrompt(command), servers=[command.server], trace=trace)
    if as_json:
        print_json(result, indent=2)
    else:
        for message in result["messages"]:
            print_content(content_of(message["content"]))


def _print_all(as_json: bool, trace: bool) -> None:
    found = with_engine(catalogs, trace=trace)
    listed: list[JsonObject] = [
        item | {"server": name} for name, catalog in found.items() for item in catalog.prompts
    ]
    print_list(listed, map(_row, listed), tr("There are no prompts."), as_json)


def _row(prompt: JsonObject) -> tuple[str, ...]:
    arguments = ", ".join(argument["name"] for argument in prompt.get("arguments") or ())
    about = one_line(described(prompt.get("description") or ""), 60)
    return f"{prompt['server']}/{prompt['name']}", arguments, about
