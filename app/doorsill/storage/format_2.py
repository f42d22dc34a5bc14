"""The migration from format 1 to format 2."""

import sqlite3

# This prefix marks a digest that only `engine.calls.format_1_pins` can check.
FORMAT_1_DIGEST = "format-1:"
# By table: the columns in which format 1 may have stored a secret.
UNMASKED_COLUMNS = {
    "messages": ("parts", "facts", "blocks"),
    "calls": ("detail", "pieces", "arguments", "answer"),
    "pieces": ("data",),
    "audit": ("outcome", "arguments"),
    "chats": ("title",),
    "message_search": ("words",),
    "title_search": ("words",),
}

_SCRIPT = """
    -- The batch results that have been counted, since a file and its copy both receive them.
    CREATE TABLE batch_results (id TEXT PRIMARY KEY, day TEXT NOT NULL) WITHOUT ROWID;

    -- A call records who started it. In format 1, a call with no chat was the user's own.
    ALTER TABLE calls ADD COLUMN origin TEXT NOT NULL DEFAULT '{}';
    UPDATE calls SET origin = '{"kind":"user"}' WHERE chat IS NULL;

    -- These ids tell a deleted chat from one that a replaced database lacks.
    CREATE TABLE deleted_chats (id TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TRIGGER note_deleted_chat AFTER DELETE ON chats
    BEGIN INSERT OR IGNORE INTO deleted_chats VALUES (old.id); END;

    -- The record of changed files, for undo.
    CREATE TABLE undos (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        reverts INTEGER,
        finished INTEGER NOT NULL DEFAULT 0,
        reported_in INTEGER -- the message that told Claude
    );
    -- A call or an undo made each change. A path is stored as bytes, since it need not be Unicode.
    CREATE TABLE file_changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        created REAL NOT NULL DEFAULT (strftime('%s')),
        turn INTEGER,
        call INTEGER,
        undo INTEGER,
        undone_by INTEGER,
        during_command INTEGER NOT NULL DEFAULT 0,
        path BLOB NOT NULL,
        before TEXT NOT NULL,
        after TEXT NOT NULL
    );
    CREATE TABLE lasting_calls (
        call INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE,
        chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        turn INTEGER NOT NULL,
        reason TEXT NOT NULL
    );
    CREATE INDEX lasting_calls_by_turn ON lasting_calls (chat, turn);
    CREATE INDEX file_changes_by_turn ON file_changes (chat, turn);
    CREATE INDEX undos_by_chat ON undos (chat);

    -- The messages that came from a file, so that a second import adds no copies.
    CREATE TABLE imported_messages (
        chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        key TEXT NOT NULL,
        message INTEGER NOT NULL,
        PRIMARY KEY (chat, key)
    ) WITHOUT ROWID;

    CREATE TABLE launch_decisions (
        server TEXT NOT NULL,
        digest TEXT NOT NULL,
        approved INTEGER NOT NULL,
        PRIMARY KEY (server, digest)
    );
    -- A row says that something which happens once for each home has happened.
    CREATE TABLE flags (name TEXT PRIMARY KEY);

    -- A call can have an interactive page. The large columns come last, so that reading the
    -- others does not page through them.
    CREATE TABLE pages (
        id INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE,
        html INTEGER,  -- a piece, which the chat's other calls with this page share
        declared TEXT NOT NULL DEFAULT '{}',
        drawn TEXT NOT NULL DEFAULT '',
        picture BLOB NOT NULL DEFAULT x'',
        tool TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT '{}',
        result TEXT
    );

    CREATE TABLE projects (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        folder TEXT NOT NULL,
        servers TEXT NOT NULL,
        model TEXT NOT NULL,
        instructions TEXT NOT NULL
    );
    CREATE TABLE reference_files (
        project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
        name TEXT NOT NULL,
        size INTEGER NOT NULL,
        text TEXT NOT NULL,
        PRIMARY KEY (project, name)
    );
    -- What the user has seen of a project's folder.
    CREATE TABLE folder_decisions (
        project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
        item TEXT NOT NULL,
        digest TEXT NOT NULL,
        approved INTEGER NOT NULL,
        PRIMARY KEY (project, item)
    );
    -- The entries of servers.json that belong to one project. `item` names one in its folder.
    CREATE TABLE project_servers (
        server TEXT PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
        item TEXT NOT NULL
    );
    ALTER TABLE chats ADD COLUMN project TEXT REFERENCES projects ON DELETE SET NULL;
    CREATE INDEX chats_by_project ON chats (project, pinned DESC, updated DESC);
    ALTER TABLE rules ADD COLUMN project TEXT REFERENCES projects ON DELETE CASCADE;

    -- The ids of the prompts that the window sent to each chat.
    CREATE TABLE prompt_ids (
        chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        id TEXT NOT NULL,
        PRIMARY KEY (chat, id)
    ) WITHOUT ROWID;

    -- An allow rule says which kind of calls it covers. In format 1, its conditions alone decided.
    ALTER TABLE rules ADD COLUMN access TEXT NOT NULL DEFAULT 'any';

    -- A call names the script or page that made it, and a script keeps the sources that it read.
    ALTER TABLE calls ADD COLUMN parent INTEGER;
    ALTER TABLE calls ADD COLUMN sources TEXT;
    -- This covers the counts on a card, which are read many times a second while a script runs.
    CREATE INDEX calls_by_parent ON calls (parent, server, tool, state) WHERE parent IS NOT NULL;

    -- A chat records that a script began it, so that the sidebar can keep it apart.
    ALTER TABLE chats ADD COLUMN scripted INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX scripted_chats ON chats (updated DESC) WHERE scripted;

    -- What each name in servers.json last stood for, so that a rename by hand can be recognised.
    CREATE TABLE seen_servers (
        name TEXT PRIMARY KEY,
        target TEXT NOT NULL,
        launch TEXT NOT NULL
    );

    -- Format 1 recorded most forms and sampling requests with no chat, so they outlived it.
    -- A request belongs to the call that its server was given last.
    UPDATE audit SET chat = (
        SELECT chat FROM audit AS earlier
        WHERE earlier.id < audit.id AND earlier.kind = 'call'
          AND earlier.server = audit.server AND earlier.decision = 'allowed'
        ORDER BY earlier.id DESC LIMIT 1)
    WHERE kind IN ('sampling', 'elicitation') AND chat IS NULL;
    UPDATE audit SET arguments = '{}'
    WHERE kind IN ('sampling', 'elicitation')
      AND chat IS NOT NULL AND chat NOT IN (SELECT id FROM chats);

    -- `project` is empty for the general choice. Another program's folder has a name with / first.
    CREATE TABLE skill_switches (
        project TEXT NOT NULL,
        name TEXT NOT NULL,
        is_on INTEGER NOT NULL,
        PRIMARY KEY (project, name)
    );
    CREATE TABLE skill_approvals (
        server TEXT NOT NULL,
        uri TEXT NOT NULL,
        digest TEXT NOT NULL,
        PRIMARY KEY (server, uri)
    );
    -- `server` and `entry` are empty for a skill on disk that the user picked.
    CREATE TABLE chat_skills (
        chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        server TEXT NOT NULL,
        location TEXT NOT NULL,
        name TEXT NOT NULL,
        entry TEXT NOT NULL,
        PRIMARY KEY (chat, server, location)
    );

    -- Spending is kept by model and chat as well as by day. Format 1's days stay, with neither.
    ALTER TABLE spending RENAME TO spending_by_day;
    -- `chat` is no foreign key, because a deleted chat's cost stays in the totals.
    CREATE TABLE spending (
        day TEXT NOT NULL,
        model TEXT NOT NULL,
        chat TEXT NOT NULL,
        purpose TEXT NOT NULL,
        dollars REAL NOT NULL,
        input_tokens INTEGER NOT NULL DEFAULT 0,
        output_tokens INTEGER NOT NULL DEFAULT 0,
        price_assumed INTEGER NOT NULL DEFAULT 0,
        price_missing INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (day, model, chat, purpose)
    ) WITHOUT ROWID;
    -- For a day or a month: the total at which the user last agreed to go on.
    CREATE TABLE accepted_spending (period TEXT PRIMARY KEY, dollars REAL NOT NULL) WITHOUT ROWID;
    INSERT INTO spending (day, model, chat, purpose, dollars)
    SELECT day, '', '', 'earlier', dollars FROM spending_by_day WHERE dollars;
    INSERT INTO accepted_spending SELECT day, accepted FROM spending_by_day WHERE accepted;
    DROP TABLE spending_by_day;

    -- Uploads are listed, so that they can be deleted with their chat. `chat` is no foreign key,
    -- because a file is uploaded before a new chat is stored.
    CREATE TABLE uploads (file TEXT PRIMARY KEY NOT NULL, chat TEXT, created REAL NOT NULL);
"""


def _move_launch_approvals(connection: sqlite3.Connection) -> None:
    """Launch approvals leave the cache, because they cannot be learnt again."""
    connection.execute("INSERT INTO flags SELECT key FROM cache WHERE key = 'approvals-begun'")
    approvals = connection.execute("SELECT key, value FROM cache WHERE key GLOB 'approved/*'")
    for key, digests in approvals.fetchall():
        connection.executemany(
            "INSERT OR IGNORE INTO launch_decisions VALUES (?, ?, 1)",
            [(key.removeprefix("approved/"), digest) for digest in digests.split()],
        )
    connection.execute("DELETE FROM cache WHERE key GLOB 'approved/*' OR key = 'approvals-begun'")


def _mark_format_1_rows(connection: sqlite3.Connection) -> None:
    """Only a running engine can carry the pins over and erase the secrets from the old rows."""
    connection.execute("UPDATE pins SET digest = ? || digest", (FORMAT_1_DIGEST,))
    connection.execute("CREATE TABLE format_1_rows (name TEXT PRIMARY KEY, last INTEGER NOT NULL)")
    for table in UNMASKED_COLUMNS:
        connection.execute(
            f"INSERT INTO format_1_rows SELECT ?, rowid FROM {table} ORDER BY rowid DESC LIMIT 1",
            (table,),
        )


MIGRATION = (_SCRIPT, _move_launch_approvals, _mark_format_1_rows)
