import sqlite3
import stat
import sys
from contextlib import closing

import pytest

from doorsill.core.chats import Text
from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database
from doorsill.storage.reader import Reader
from doorsill.storage.schema import MIGRATIONS
from doorsill.storage.trouble import StorageError

NEXT = (*MIGRATIONS, "ALTER TABLE chats ADD COLUMN colour TEXT")


@pytest.fixture
def path(tmp_path):
    with closing(Database(tmp_path / "doorsill.db")) as database:
        ChatStore(database).create("c", "Title", "model")
        ChatStore(database).append("c", "user", [Text("Hello")])
    return tmp_path / "doorsill.db"


def first_words(path):
    with closing(Reader(path)) as reader:
        return [message.parts for message in reader.messages("c", 0, 1)]


def test_a_migration_keeps_the_chats_and_a_backup(path):
    with closing(Database(path, NEXT)) as database:
        assert database.rows("SELECT title, colour FROM chats") == [("Title", None)]
    (backup,) = path.parent.glob("*.bak")
    assert first_words(backup) == [(Text("Hello"),)]
    if sys.platform != "win32":
        assert {stat.S_IMODE(file.stat().st_mode) for file in (path, backup)} == {0o600}


def test_a_migration_that_fails_changes_nothing(path):
    with pytest.raises(sqlite3.OperationalError):
        Database(path, (*MIGRATIONS, "DELETE FROM messages; SELECT * FROM missing"))
    assert first_words(path) == [(Text("Hello"),)]


def test_a_newer_format_is_left_alone(path):
    Database(path, NEXT).close()
    before = path.read_bytes()
    with pytest.raises(StorageError, match="newer Doorsill"):
        Database(path)
    assert (path.read_bytes(), first_words(path)) == (before, [])


def test_a_damaged_file_is_explained_and_kept(path):
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match="damaged"):
        Database(path)
    assert path.read_bytes() == b"not a database" * 100
