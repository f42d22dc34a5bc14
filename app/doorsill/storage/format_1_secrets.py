"""Erasing the held secrets from what Doorsill 0.1.0 stored, and from the backup of that."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from doorsill.storage.database import BUSY_SECONDS
from doorsill.storage.errors import explained
from doorsill.storage.format_2 import UNMASKED_COLUMNS
from doorsill.storage.search import indexed

_SHORT_MASK = "[hidden]"
# A picture or a PDF in a message, which the API would refuse with a mask in its base64.
_ENCODED_FILE = re.compile(r'("data":"[A-Za-z0-9+/=]{200,}")')


def erase_secrets(path: Path, secrets: Sequence[str], mask: str) -> None:
    """Search once for each secret. This takes long, and has its own connection for a thread."""
    with _opened(path) as database:
        last_rows = dict(database.execute("SELECT name, last FROM format_1_rows"))
        done = {name for (name,) in database.execute("SELECT name FROM flags")}
        if not last_rows or not (
            new := [secret for secret in secrets if _flag(secret) not in done]
        ):
            return
        masks = {secret: of_equal_size(secret, mask) for secret in new}
        if (backup := path.with_name(f"{path.name}.format-1.bak")).exists():
            with _opened(backup) as copy:
                _erase(copy, last_rows, masks)
        _erase(database, last_rows, masks)
        database.executemany("INSERT OR IGNORE INTO flags VALUES (?)", zip(map(_flag, new)))


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    with explained(path), closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
        connection.execute("PRAGMA secure_delete = ON")
        with connection:
            yield connection


def _erase(
    connection: sqlite3.Connection, last_rows: Mapping[str, int], masks: Mapping[str, str]
) -> None:
    for table, last in last_rows.items():
        is_index = table.endswith("_search")
        wanted = {indexed(secret): "" for secret in masks} if is_index else masks
        for column in UNMASKED_COLUMNS[table]:
            rows = connection.execute(
                f"SELECT rowid, {column} FROM {table} WHERE rowid <= ?", (last,)
            )
            changes = [(new, row) for row, old in rows if (new := masked_value(old, wanted)) != old]
            with connection:
                connection.executemany(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", changes)
                if changes and is_index:  # An index keeps replaced words until it is optimized.
                    connection.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def masked_value(value: str | bytes | None, masks: Mapping[str, str]) -> str | bytes | None:
    if value is None:
        return None
    try:
        text = value.decode() if isinstance(value, bytes) else value
    except UnicodeDecodeError:  # Replacing bytes in a binary file would damage it.
        return value
    if not (found := [secret for secret in masks if secret in text]):
        return value
    parts = _ENCODED_FILE.split(text)
    for secret in found:
        parts[::2] = [part.replace(secret, masks[secret]) for part in parts[::2]]
    masked = "".join(parts)
    # A secret made of digits can match a number in the JSON of a row, which must stay readable.
    if _is_json(text) and not _is_json(masked):
        return value
    return masked.encode() if isinstance(value, bytes) else masked


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


def of_equal_size(secret: str, mask: str) -> str:
    """The sizes of pieces and the offsets into them are stored, so no length may change."""
    size = len(secret.encode(errors="replace"))
    return (mask if size >= len(mask) else _SHORT_MASK).ljust(size)


def _flag(secret: str) -> str:
    """Sixteen bits of a hash tell a user's secrets apart, and are too few to confirm a guess."""
    return f"erased/{hashlib.sha256(secret.encode(errors='replace')).hexdigest()[:4]}"
