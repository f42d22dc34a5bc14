from contextlib import closing

from doorsill.storage.database import Database
from helpers.formats import format_1_database

CALLS = """
INSERT INTO chats (id, title, model, created, updated) VALUES ('c', '', '', 0, 0);
INSERT INTO calls (id, chat, server, tool, state, arguments)
VALUES (901, NULL, 's', 't', 'done', '{}'), (902, 'c', 's', 't', 'done', '{}');
"""


def test_an_old_call_without_a_chat_was_the_users(tmp_path):
    with closing(Database(format_1_database(tmp_path, CALLS))) as database:
        assert [database.reader.call(n).origin.kind for n in (901, 902)] == ["user", "claude"]
