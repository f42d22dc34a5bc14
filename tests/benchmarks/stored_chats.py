"""A database with many chats in it."""

import random
import time
from contextlib import closing

from benchmarks.varied import sentences
from doorsill.core.messages.account import DEFAULT_MODEL
from doorsill.core.messages.chats import Text
from doorsill.core.messages.projects import Project
from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database
from doorsill.storage.projects import ProjectStore


def store_chats(path, count):
    """Store chats `chat0` onwards, of one exchange each and three hours apart, newest first."""
    with closing(Database(path)) as database, database.transaction():
        store = ChatStore(database)
        for number in range(count):
            chat, question = f"chat{number}", f"What does step {number} of the plan need?"
            store.create(chat, question, DEFAULT_MODEL)
            for role, text in (("user", question), ("assistant", "It needs **two** things.")):
                store.append(chat, role, [Text(text)], [{"type": "text", "text": text}])
            store.change(chat, updated=time.time() - number * 3 * 3600)


def store_messages(home, chats, each):
    lines, chance = sentences(), random.Random(1)
    with closing(Database(home / "doorsill.db")) as database, database.transaction():
        store = ChatStore(database)
        for chat in map(str, range(chats)):
            store.create(chat, chance.choice(lines), DEFAULT_MODEL)
            for number in range(each):
                words = " ".join(chance.choices(lines, k=6 if number % 2 else 2))
                role = "assistant" if number % 2 else "user"
                store.append(chat, role, [Text(words)], [{"type": "text", "text": words}])


def store_projects(path, count, servers=()):
    """Projects p0, p1 and so on, each with a folder, among which half the chats are shared."""
    with closing(Database(path)) as database, database.transaction():
        store = ProjectStore(database)
        for number in range(count):
            (folder := path.parent.parent / "projects" / str(number)).mkdir(parents=True)
            name = f"Project {number}"
            store.save(Project(f"p{number}", name, "Be brief. " * 100, str(folder), tuple(servers)))
            store.add_file(f"p{number}", "facts.md", "A fact to keep in mind. " * 400)
        database.write("UPDATE chats SET project = 'p' || (rowid / 2 % ?) WHERE rowid % 2", count)
