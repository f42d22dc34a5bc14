"""The database's format. Step N of `MIGRATIONS` takes format N to format N + 1.

A step is never edited once it has been released: add another.
"""

import sqlite3
from collections.abc import Callable

from doorsill.storage import format_2

# A step is an SQL script, a function that must not commit, or several of those in order.
_Action = str | Callable[[sqlite3.Connection], None]
Migration = _Action | tuple[_Action, ...]

MIGRATIONS: tuple[Migration, ...] = (
    """
    CREATE TABLE chats (
        id TEXT PRIMARY KEY,
        title TEXT NOT NULL,
        model TEXT NOT NULL,
        created REAL NOT NULL,
        updated REAL NOT NULL,
        pinned INTEGER NOT NULL DEFAULT 0,
        in_turn INTEGER NOT NULL DEFAULT 0,
        options TEXT NOT NULL DEFAULT '{}',
        usage TEXT NOT NULL DEFAULT '{}'
    );
    CREATE INDEX chats_in_turn ON chats (id) WHERE in_turn;
    CREATE INDEX chats_by_recency ON chats (pinned DESC, updated DESC);

    -- `blocks` is what the API gets, `parts` what the user sees. The large column comes last,
    -- so that reading the others does not page through it.
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        parent INTEGER,
        role TEXT NOT NULL,
        created REAL NOT NULL,
        turn_usage TEXT,
        parts TEXT NOT NULL,
        facts TEXT NOT NULL,
        blocks TEXT NOT NULL
    );
    CREATE INDEX messages_by_parent ON messages (chat, parent);

    -- The current branch of each chat, so that any page of it is one range read.
    CREATE TABLE branch (
        chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        position INTEGER NOT NULL,
        message INTEGER NOT NULL,
        PRIMARY KEY (chat, position)
    ) WITHOUT ROWID;
    CREATE INDEX branch_by_message ON branch (message);

    -- These hold text as `search.indexed` gives it. A message's row has the message's id.
    CREATE VIRTUAL TABLE message_search USING fts5 (
        words, prefix = '1 2 3', columnsize = 0, tokenize = "unicode61 categories 'L* N* M* So'"
    );
    CREATE VIRTUAL TABLE title_search USING fts5 (
        words, chat UNINDEXED, columnsize = 0, tokenize = "unicode61 categories 'L* N* M* So'"
    );

    CREATE TABLE calls (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT REFERENCES chats ON DELETE CASCADE,
        created REAL NOT NULL DEFAULT (strftime('%s')),
        use_id TEXT,
        server TEXT NOT NULL,
        tool TEXT NOT NULL,
        state TEXT NOT NULL,
        detail TEXT NOT NULL DEFAULT '',
        seconds REAL,
        task TEXT,
        pieces TEXT NOT NULL DEFAULT '[]',
        arguments TEXT NOT NULL,
        answer TEXT
    );
    CREATE INDEX calls_by_chat ON calls (chat, use_id);

    CREATE TABLE pieces (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT REFERENCES chats ON DELETE CASCADE,
        created REAL NOT NULL DEFAULT (strftime('%s')),
        server TEXT NOT NULL DEFAULT '',  -- set once Claude may read it: whose result it is
        data BLOB NOT NULL
    );
    CREATE INDEX pieces_by_chat ON pieces (chat);

    CREATE TABLE rules (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        effect TEXT NOT NULL,
        server TEXT NOT NULL,
        tool TEXT NOT NULL,
        conditions TEXT NOT NULL,
        source TEXT NOT NULL,
        chat TEXT REFERENCES chats ON DELETE CASCADE,
        created REAL NOT NULL,
        last_used REAL
    );

    -- The tools that an allow rule covers, as they were when it was made.
    CREATE TABLE pins (
        rule INTEGER NOT NULL REFERENCES rules ON DELETE CASCADE,
        server TEXT NOT NULL,
        tool TEXT NOT NULL,
        digest TEXT NOT NULL,
        shown TEXT NOT NULL,
        PRIMARY KEY (rule, server, tool)
    );
    CREATE INDEX pins_by_tool ON pins (server, tool, rule, digest);

    CREATE TABLE audit (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        time REAL NOT NULL,
        kind TEXT NOT NULL,
        chat TEXT,
        call INTEGER,
        server TEXT NOT NULL,
        tool TEXT NOT NULL,
        decision TEXT NOT NULL,
        decided_by TEXT NOT NULL,
        outcome TEXT NOT NULL,
        arguments TEXT NOT NULL
    );
    CREATE INDEX audit_by_call ON audit (call) WHERE call IS NOT NULL;

    CREATE TABLE spending (
        day TEXT PRIMARY KEY,
        dollars REAL NOT NULL,
        accepted REAL NOT NULL DEFAULT 0
    );

    -- What can be learnt again, such as catalogs and model lists.
    CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
    format_2.MIGRATION,
)
VERSION = len(MIGRATIONS)
