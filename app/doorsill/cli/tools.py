"""`doorsill tools`: what the servers can do."""

import click

from doorsill.cli import options
from doorsill.cli.running import catalogs, with_engine
from doorsill.cli.terminal.output import note, print_list
from doorsill.core.language import tr, translated
from doorsill.core.text import one_line


@click.command()
@options.as_json
@options.trace
def tools(as_json: bool, trace: bool) -> None:
    """List every server's tools."""
    found = with_engine(catalogs, trace=trace)
    for server, catalog in found.items():
        for name, why in catalog.set_aside.items():
            note(
                tr(
                    "{server}/{name} is set aside: {reason}",
                    server=server,
                    name=name,
                    reason=translated(why),
                )
            )
    listed = [tool for catalog in found.values() for tool in catalog.tools]
    items = [t.definition | {"server": t.server, "description": t.description} for t in listed]
    rows = ((f"{t.server}/{t.name}", one_line(t.description, 70)) for t in listed)
    advice = tr("There are no tools. “doorsill servers add notes” adds a first server.")
    print_list(items, rows, advice, as_json)
