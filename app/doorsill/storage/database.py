"""Opening, migrating and writing doorsill.db. Only engines do this."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.storage import format_2
from doorsill.storage.errors import StorageError, explained
from doorsill.storage.format_1_pins import erase_variable_values
from doorsill.storage.reader import Reader
from doorsill.storage.schema import MIGRATIONS, Migration

BUSY_SECONDS = 5
# By step: what must be erased first, so that not even the backup keeps it.
ERASED_BEFORE: dict[Migration, Migration] = {format_2.MIGRATION: erase_variable_values}


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


class Database:
    """The connection that writes. `mask` hides secrets in calls' and audit records' arguments."""

    def __init__(
        self,
        path: Path,
        migrations: tuple[Migration, ...] = MIGRATIONS,
        mask: Callable[[JsonObject], JsonObject] = dict,
    ) -> None:
        self.mask = mask
        self.path = path
        self._on_commit: list[Callable[[], None]] = []
        with explained(self.path):
            if not path.exists():
                # SQLite gives its journal files the permissions of this one.
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            self._connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
            try:
                self._migrate(migrations)
                # With WAL, NORMAL survives a crash of Doorsill, and needs no flush at each commit.
                self._connection.executescript(
                    "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
                    "PRAGMA secure_delete = ON;"
                )
            except BaseException:
                self._connection.close()
                raise
        self.reader = Reader(path, self._connection)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit all of a block's writes or none. Blocks may nest, and must never await."""
        if self._connection.in_transaction:
            yield
            return
        with explained(self.path):
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                with self._connection:
                    yield
            finally:
                actions, self._on_commit = self._on_commit, []
        with ExitStack() as every_action:  # An action that fails does not stop the others.
            for action in reversed(actions):
                every_action.callback(action)

    def once_committed(self, action: Callable[[], None]) -> None:
        """Run an action when the open transaction commits, or at once if none is open."""
        if self._connection.in_transaction:
            self._on_commit.append(action)
        else:
            action()

    def write(self, statement: str, *values: object) -> sqlite3.Cursor:
        with explained(self.path):
            return self._connection.execute(statement, values)

    def insert(self, table: str, **values: object) -> int:
        marks = ", ".join("?" * len(values))
        statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})"
        return self.write(statement, *values.values()).lastrowid or 0

    def update(self, table: str, key: int | str, **values: object) -> None:
        columns = ", ".join(f"{column} = ?" for column in values)
        self.write(f"UPDATE {table} SET {columns} WHERE id = ?", *values.values(), key)

    def rows(self, query: str, *values: object) -> list[Any]:
        with explained(self.path):
            return self._connection.execute(query, values).fetchall()

    def recall(self, key: str) -> str | None:
        rows = self.rows("SELECT value FROM cache WHERE key = ?", key)
        return rows[0][0] if rows else None

    def remember(self, key: str, value: str) -> None:
        self.write("INSERT OR REPLACE INTO cache VALUES (?, ?)", key, value)

    def forget(self, prefix: str, suffix_length: int) -> None:
        """Delete the cache entries whose key is `prefix` and that many more characters."""
        query = "DELETE FROM cache WHERE substr(key, 1, length(key) - ?2) = ?1"
        self.write(query, prefix, suffix_length)

    def has_flag(self, name: str) -> bool:
        """Whether something that is done once for each home has been done."""
        return bool(self.rows("SELECT 1 FROM flags WHERE name = ?", name))

    def set_flag(self, name: str) -> None:
        self.write("INSERT OR IGNORE INTO flags VALUES (?)", name)

    def erase_old_copies(self) -> None:
        """Remove the old copies of deleted rows: the write-ahead log and migration backups."""
        with explained(self.path):
            for backup in self.path.parent.glob(f"{self.path.name}.format-*"):
                backup.unlink()
        if self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise StorageError(
                tr(
                    "That is deleted, but another program is reading {path}, so its text "
                    "stays in a temporary file until that program and Doorsill have closed.",
                    path=self.path,
                )
            )

    def close(self) -> None:
        self._connection.close()

    def _version(self) -> int:
        return int(self._connection.execute("PRAGMA user_version").fetchone()[0])

    def _migrate(self, migrations: tuple[Migration, ...]) -> None:
        if self._version() == len(migrations):
            return
        with FileLock(f"{self.path}.lock", mode=0o600):
            version = self._version()  # Another engine may have done it meanwhile.
            if version > len(migrations):
                raise StorageError(
                    tr(
                        "{path} was written by a newer Doorsill (format {version}; this one "
                        "reads up to {newest}). It is unchanged. Install the newer version.",
                        path=self.path,
                        version=version,
                        newest=len(migrations),
                    )
                )
            if 0 < version < len(migrations):
                if erase := ERASED_BEFORE.get(migrations[version]):
                    with self.transaction():
                        _run_step(self._connection, erase)
                    # Old copies of rows would stay in free space and in the write-ahead log.
                    self._connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
                backup = self.path.with_name(f"{self.path.name}.format-{version}.bak")
                backup.touch(0o600)
                with closing(sqlite3.connect(backup)) as copy:
                    self._connection.backup(copy)
            self._connection.execute("PRAGMA journal_mode = WAL")
            with self.transaction():
                for step in migrations[version:]:
                    _run_step(self._connection, step)
                self._connection.execute(f"PRAGMA user_version = {len(migrations)}")


class Store:
    """The base of the classes that each hold the SQL for one subject."""

    def __init__(self, database: Database) -> None:
        self._db = database


def _run_step(connection: sqlite3.Connection, step: Migration) -> None:
    if isinstance(step, tuple):
        for action in step:
            _run_step(connection, action)
    elif callable(step):
        step(connection)
    else:
        # `executescript` would commit the open transaction, so each statement runs by itself.
        statement = ""
        for part in step.split(";"):
            statement += f"{part};"
            if sqlite3.complete_statement(statement):
                connection.execute(statement)
                statement = ""
