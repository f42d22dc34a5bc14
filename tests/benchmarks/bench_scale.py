"""Each feature at its usual size and at ten times that, through the command line.

CPU time is the command's own, with its workers and servers. ROWS names the rows to run.
"""

import json
import os
import time
from contextlib import closing
from functools import partial

from benchmarks.feature_commands import FEATURES, doorsill
from benchmarks.setting import fresh_home, median_ms, report
from benchmarks.stored_chats import store_messages
from doorsill.storage.database import Database
from doorsill.storage.reader import Reader
from doorsill.storage.search import search
from helpers.claude_api import tool_use
from helpers.engine import scripted
from helpers.servers import write_servers

# Ten times the input may take this many times as long, start-up included.
LINEAR = 12
SEARCH_MS = 50
ONLY_BY_NAME = True


def some_tools(count):
    schema = {"type": "object", "properties": {f"p{n}": {"type": "string"} for n in range(6)}}
    return [
        {"name": f"t{n}", "description": "Does it. " * 20, "inputSchema": schema}
        for n in range(count)
    ]


def tools(api, home, size):
    write_servers(home, box=scripted(home.parent / "box", some_tools(size)))
    return ["tools", "--json"]


def turn_with_tools(api, home, size):
    tools(api, home, size)
    return ["ask", "Hello"]


def resources(api, home, size):
    listed = {f"mem://notes/{number}": "" for number in range(size)}
    write_servers(home, box=scripted(home.parent / "box", resources=listed))
    return ["resources", "--json"]


def result_bytes(api, home, size):
    write_servers(home, box=scripted(home.parent / "box", resources={"a:b": "word " * (size // 5)}))
    api.script([tool_use("doorsill_read_resource", {"uri": "a:b"})])
    return ["ask", "Read it", "--allow", "box/*"]


def servers(api, home, size):
    write_servers(home, **{f"s{n}": scripted(home.parent / f"s{n}") for n in range(size)})
    return ["servers", "list"]


def imported_servers(api, home, size):
    entries = {f"s{n}": {"command": "npx", "args": ["-y", f"server-{n}"]} for n in range(size)}
    (path := home.parent / "other.json").write_text(json.dumps({"mcpServers": entries}, indent=2))
    return ["servers", "import", str(path), "--yes"]


def audit_rows(api, home, size):
    with closing(Database(home / "doorsill.db")) as database:
        database.write(
            """WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < ?)
               INSERT INTO audit
                   (time, kind, server, tool, decision, decided_by, outcome, arguments)
               SELECT 1.8e9 + i, 'call', 'files', 'read_file', 'allowed', 'user', 'done',
                      json_object('path', '/notes/' || i || '.md') FROM n""",
            size,
        )
    return ["audit", "--json"]


def audit_rows_searched(api, home, size):
    return [*audit_rows(api, home, size), "/77777.md"]


def exported_messages(api, home, size):
    store_messages(home, 1, size)
    return ["chats", "export", "0"]


def turn_after_messages(api, home, size):
    store_messages(home, 1, size)
    return ["ask", "Hello", "--chat", "0"]


def listed_chats(api, home, size):
    store_messages(home, size, 0)
    return ["chats", "list"]


def deletion_among_messages(api, home, size):
    store_messages(home, size // 20, 20)
    return ["chats", "delete", "0"]


SIZES = {
    tools: 2000,
    turn_with_tools: 2000,
    resources: 10_000,
    result_bytes: 20_000_000,
    servers: 50,
    imported_servers: 500,
    audit_rows: 1_000_000,
    audit_rows_searched: 1_000_000,
    exported_messages: 10_000,
    turn_after_messages: 5000,
    listed_chats: 50_000,
    deletion_among_messages: 100_000,
    **FEATURES,
}


def seconds(prepare, size):
    """By the clock and in CPU time. A row gives a command's arguments, or a function to call."""
    with fresh_home() as (api, home):
        work = prepare(api, home, size)
        began, before = time.perf_counter(), os.times()
        work() if callable(work) else doorsill(*work)
        return time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])


def searching():
    with fresh_home() as (_, home):
        store_messages(home, 5000, 20)
        typed = ["the file descriptor is closed", "unicode error", "zebra", "a b c"]
        keystrokes = [words[:end] for words in typed for end in range(1, len(words) + 1)]
        with closing(Reader(home / "doorsill.db")) as reader:
            times = sorted(median_ms(lambda k=k: search(reader, k), 3) for k in keystrokes)
    figures = f"median {times[len(times) // 2]:.1f} ms, slowest {times[-1]:.1f} ms"
    return report(
        f"searching 100,000 messages, {len(times)} keystrokes", figures, times[-1] < SEARCH_MS
    )


def compared(prepare, size):
    (usual, usual_cpu), (large, cpu) = seconds(prepare, size // 10), seconds(prepare, size)
    figures = (
        f"{usual:.2f} s at {size // 10:,}, {large:.2f} s at {size:,}: {large / usual:.1f} times "
        f"(CPU {usual_cpu:.2f} s and {cpu:.2f} s)"
    )
    return report(prepare.__name__, figures, large / usual < LINEAR)


def run():
    rows = {"searching": searching}
    rows |= {row.__name__: partial(compared, row, size) for row, size in SIZES.items()}
    held = [rows[name]() for name in os.environ.get("ROWS", "").split() or rows]
    return all(held)
