"""The database, for commands that need no engine and so load no SDK."""

from contextlib import closing

from doorsill.core.messages.chats import Chat
from doorsill.core.paths import Home
from doorsill.core.text import scrub
from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database


def open_database() -> "closing[Database]":
    home = Home.locate()
    home.create()
    return closing(Database(home.database))


def stored_chat(database: Database, chat: str) -> Chat:
    """The chat with the id that the user typed. Raises `ConfigError` if there is none."""
    return ChatStore(database).get(scrub(chat))
