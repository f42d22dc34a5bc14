from contextlib import closing

from doorsill.storage.database import Database
from doorsill.storage.launches import LaunchStore
from helpers.formats import format_1_database


def test_approvals_move_out_of_the_cache(tmp_path):
    path = format_1_database(
        tmp_path,
        """DELETE FROM cache;
        INSERT INTO cache VALUES ('approved/files', 'a b'), ('approved/gone', ''),
            ('approvals-begun', 'yes'), ('models:x', '[]')""",
    )
    with closing(Database(path)) as database:
        store = LaunchStore(database)
        store.approve_once({"added-outside": "c"})
        assert store.decisions("files") == {"a": True, "b": True}
        assert store.decisions("gone") == store.decisions("added-outside") == {}
        assert database.rows("SELECT key FROM cache") == [("models:x",)]
