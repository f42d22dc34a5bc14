"""`doorsill chats import`."""

import sys
from pathlib import Path

import click

from doorsill.cli import options
from doorsill.cli.running import run_command
from doorsill.cli.terminal.output import note, print_json, say
from doorsill.core.errors import DoorsillError
from doorsill.core.formats.own_data_words import import_problems, import_progress, import_summary
from doorsill.core.language import tr
from doorsill.core.messages.base import handles
from doorsill.core.messages.own_data import ImportChats, ImportProgress


class ProgressLine:
    """A terminal gets one line that is written over, and a log gets a line for each tenth."""

    def __init__(self) -> None:
        self._in_place = sys.stderr.isatty()
        self._shown: int | None = None

    @handles(ImportProgress)
    def show(self, event: ImportProgress) -> None:
        step = int(event.share * (100 if self._in_place else 10))
        if step != self._shown and (event.share < 1 or self._shown is not None):
            self._shown = step
            start, end = ("\r", "") if self._in_place else ("", "\n")
            print(start + import_progress(event), end=end, file=sys.stderr, flush=True)

    def end(self) -> None:
        if self._in_place and self._shown is not None:
            note("")


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@options.as_json
def import_chats(file: Path, as_json: bool) -> None:
    """Import claude.ai's export, zipped or not, or a chat exported as JSON."""
    command, progress = ImportChats(str(file.expanduser())), ProgressLine()
    try:
        report = run_command(command, progress)
    finally:
        progress.end()
    if as_json:
        print_json(report, indent=2)
    else:
        say("\n".join(import_summary(report)))
    if report.problems:
        raise DoorsillError(
            "\n".join([tr("Not all of the file was imported."), *import_problems(report)])
        )
