"""`doorsill audit`: what ran, what did not, and who decided."""

import click

from doorsill.cli import options
from doorsill.cli.stored import open_database
from doorsill.cli.terminal.output import print_json_lines, say
from doorsill.core.language.dates import date_and_time
from doorsill.core.messages.audit import AuditRecord
from doorsill.core.text import as_text, one_line, scrub, visible
from doorsill.storage.audit import AuditLog, as_line


@click.command()
@click.argument("words", nargs=-1)
@options.as_json
def audit(words: tuple[str, ...], as_json: bool) -> None:
    """Print the audit log, oldest first, or the records that hold all WORDS.

    --json prints one whole record a line, which is also the way to export it.
    """
    with open_database() as database:
        for page in filter(None, AuditLog(database).pages(scrub(" ".join(words)))):
            if as_json:
                print_json_lines(list(map(as_line, page)))
            else:
                say(visible("\n".join(map(_line, page))))


def _line(record: AuditRecord) -> str:
    moment = date_and_time(record.time, seconds=True)
    what = "/".join(filter(None, (record.server, record.tool)))
    # English: a log stays English, and these are the words that a search of it finds.
    verdict = f"{record.decision} by {record.decided_by}, {record.outcome}"
    about = record.arguments
    if record.kind == "rule":  # Its words say all that its definition does.
        about = {name: value for name, value in about.items() if name != "definition"}
    details = one_line(f"{what}  ({verdict})  {as_text(about, indent=0)}", 200)
    return f"{moment}  {record.kind:<11} {details}"
