from contextlib import closing

from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database
from helpers.formats import format_1_database

RECORDS = """
    INSERT INTO audit (time, kind, chat, server, tool, decision, decided_by, outcome, arguments)
    SELECT 0, column1, column2, column3, '', 'allowed', 'user', 'done', column4 FROM (VALUES
        ('call', 'deleted', 'a', '{}'),
        ('call', (SELECT id FROM chats), 'b', '{}'),
        ('sampling', NULL, 'a', '{"messages": "of the deleted chat"}'),
        ('elicitation', NULL, 'b', '{"message": "of the kept chat"}'))
"""
TEXTS = "SELECT arguments FROM audit WHERE kind IN ('sampling', 'elicitation') ORDER BY id"


def test_a_request_that_format_1_recorded_goes_with_its_chat(tmp_path):
    with closing(Database(format_1_database(tmp_path, RECORDS))) as database:
        assert database.rows(TEXTS) == [("{}",), ('{"message": "of the kept chat"}',)]
        ChatStore(database).delete(database.reader.chats()[0].id)
        assert database.rows(TEXTS) == [("{}",), ("{}",)]
