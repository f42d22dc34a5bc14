"""`doorsill chats files`: the files that a chat's scripts have handed the user."""

from pathlib import Path

import click

from doorsill.cli.stored import open_database, stored_chat
from doorsill.cli.terminal.output import note, say
from doorsill.core.errors import ConfigError
from doorsill.core.language import tr
from doorsill.core.text import byte_size


@click.command("files")
@click.argument("chat", metavar="ID")
@click.option("--out", type=Path, metavar="FOLDER", help="Save them here, replacing no file.")
def script_files(chat: str, out: Path | None) -> None:
    """List or save the files that a chat's scripts made. Of two with one name, the later counts."""
    with open_database() as database:
        reader = database.reader
        messages = reader.messages(stored_chat(database, chat).id, 0, -1)
        scripts = (call for message in messages for call in message.calls if call.is_script)
        files = {p.title: p for call in scripts for p in call.pieces if p.kind == "file"}
        if not files:
            note(tr("No script in this chat has made a file."))
        for name, piece in files.items():
            if out:
                say(str(_save(out.expanduser() / name, reader.piece_bytes(piece.id))))
            else:
                say(f"{name}  {byte_size(piece.size)}")


def _save(wanted: Path, data: bytes) -> Path:
    path, number = wanted, 1
    try:
        wanted.parent.mkdir(parents=True, exist_ok=True)
        while path.exists() or path.is_symlink():
            path = wanted.with_stem(f"{wanted.stem} ({(number := number + 1)})")
        with path.open("xb") as file:
            file.write(data)
    except OSError as error:
        raise ConfigError(
            tr(
                "{path} cannot be written: {error}. Name another --out.",
                path=path,
                error=error.strerror,
            )
        ) from error
    return path
