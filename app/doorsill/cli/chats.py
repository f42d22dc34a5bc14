"""`doorsill chats`: list, search, export, rename and delete stored chats."""

import sys
from pathlib import Path

import click
from msgspec.structs import asdict

from doorsill.cli import changes, chat_import, options
from doorsill.cli.running import run_command
from doorsill.cli.script_files import script_files
from doorsill.cli.stored import open_database, stored_chat
from doorsill.cli.terminal.output import (
    agrees,
    has_terminal,
    note,
    print_encoded,
    print_list,
    say,
)
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.files import write_atomically
from doorsill.core.language import language_code, tr
from doorsill.core.language.dates import date_and_time
from doorsill.core.messages.chats import DeleteChat, PinChat, RenameChat, chat_data
from doorsill.core.messages.command_line import GetChatFile
from doorsill.core.messages.exports import ExportFormat
from doorsill.core.messages.own_data import NameChat
from doorsill.core.text import visible

EXPORT_FORMATS: tuple[ExportFormat, ...] = ("md", "html", "docx", "json")
_SUFFIX_FORMATS: dict[str, ExportFormat] = {
    **{f".{kind}": kind for kind in EXPORT_FORMATS},
    "": "md",
    ".txt": "md",
    ".markdown": "md",
    ".htm": "html",
}


@click.group()
def chats() -> None:
    """Work with stored chats."""


chats.add_command(changes.list_changes)
chats.add_command(changes.undo)
chats.add_command(script_files)
chats.add_command(chat_import.import_chats)


@chats.command("list")
@options.as_json
def list_chats(as_json: bool) -> None:
    """List the chats: pinned ones, then the most recent."""
    with open_database() as database:
        found = database.reader.chats()
    untitled = tr("Untitled")
    rows = (
        (c.id, date_and_time(c.updated), f"{'* ' if c.pinned else ''}{c.title or untitled}")
        for c in found
    )
    advice = tr("There are no chats yet. “doorsill ask Hello” starts one.")
    print_list(list(map(chat_data, found)), rows, advice, as_json)


@chats.command()
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--limit", default=50, type=click.IntRange(5, 100_000), help="Show at most this many results."
)
@click.option("--project", metavar="NAME", help="Only in the chats of this project.")
@options.as_json
def search(words: tuple[str, ...], limit: int, project: str | None, as_json: bool) -> None:
    """Find the titles and messages that hold all WORDS, newest first."""
    from doorsill.cli.projects import project_named
    from doorsill.storage import search as index

    within = project_named(project).id if project else ""
    with open_database() as database:
        hits = index.search(database.reader, " ".join(words), limit, within)
    rows = ((hit.chat, date_and_time(hit.updated), hit.excerpt or hit.title) for hit in hits)
    advice = tr("Nothing was found. Try fewer or shorter words.")
    print_list([asdict(hit) for hit in hits], rows, advice, as_json)


@chats.command()
@click.argument("chat", metavar="ID")
@click.option(
    "--format",
    "kind",
    type=click.Choice(EXPORT_FORMATS),
    help="The kind of file; otherwise the ending of --out, or md.",
)
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Write to this file.")
@options.as_json
def export(chat: str, kind: ExportFormat | None, out: Path | None, as_json: bool) -> None:
    """Export a chat as Markdown, HTML, Word or JSON, with your saved secrets hidden."""
    kind = _export_format(kind, out, as_json)
    data = run_command(GetChatFile(chat, kind, language_code()))
    if out:
        try:
            write_atomically(out.expanduser(), data)
        except OSError as error:
            raise ConfigError(
                tr(
                    "{file} cannot be written: {error}. Name another --out.",
                    file=out,
                    error=error.strerror,
                )
            ) from error
        note(tr("Wrote {file}.", file=out))
    elif kind == "json":
        print_encoded(data)
    elif kind == "md" or sys.stdout.isatty():
        say(data.decode().removesuffix("\n"))
    else:
        sys.stdout.buffer.write(data)  # The page says that it is UTF-8, whatever the locale is.


def _export_format(kind: ExportFormat | None, out: Path | None, as_json: bool) -> ExportFormat:
    if as_json and kind not in (None, "json"):
        raise ConfigError(
            tr("--json and --format {kind} ask for different things. Leave one out.", kind=kind)
        )
    suffix = out.suffix.lower() if out else ""
    kind = "json" if as_json else kind or _SUFFIX_FORMATS.get(suffix)
    if not kind and suffix == ".pdf":
        raise ConfigError(tr("Only the window writes a PDF. Use Chat > Export as PDF there."))
    if not kind:
        raise ConfigError(
            tr("{suffix} names no format. Add --format md, html, docx or json.", suffix=suffix)
        )
    if kind == "docx" and not out:
        raise ConfigError(tr("A Word file cannot be printed as text. Add --out FILE.docx."))
    return kind


@chats.command()
@click.argument("chat", metavar="ID")
@click.argument("title")
def rename(chat: str, title: str) -> None:
    """Give a chat another title."""
    run_command(RenameChat(chat, title))


@chats.command()
@click.argument("chat", metavar="ID")
def name(chat: str) -> None:
    """Have the cheapest model give a chat a title."""
    say(run_command(NameChat(chat)))


@chats.command()
@click.argument("chat", metavar="ID")
@click.option("--off", is_flag=True, help="Unpin it.")
def pin(chat: str, off: bool) -> None:
    """Keep a chat at the top of the list."""
    run_command(PinChat(chat, not off))


@chats.command()
@click.argument("chat", metavar="ID")
def delete(chat: str) -> None:
    """Delete a chat for good. On a terminal it asks first."""
    with open_database() as database:
        title = stored_chat(database, chat).title
    if has_terminal() and not agrees(tr("Delete “{title}” for good?", title=visible(title))):
        raise DoorsillError(tr("Nothing was deleted."))
    run_command(DeleteChat(chat))
    say(tr("Deleted {chat}.", chat=chat))
