"""The database, for commands that need no engine and so load no SDK."""

from contextlib import closing

from doorsill.core.paths import Home
from doorsill.storage.database import Database


def open_database() -> "closing[Database]":
    home = Home.locate()
    home.create()
    return closing(Database(home.database))
