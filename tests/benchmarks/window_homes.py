"""What is stored and scripted before each scene of `window_scenes.py` opens its window."""

import json
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks import feature_inputs as inputs
from benchmarks.addon_channel import serving_addon
from benchmarks.stored_chats import store_chats, store_messages, store_projects
from benchmarks.varied import Varied
from doorsill.core.messages.rules import Condition, Rule
from doorsill.storage.database import Database
from doorsill.storage.rules import RuleStore
from helpers.claude_api import tool_use
from helpers.engine import scripted
from helpers.servers import write_servers
from helpers.skills import write_many_skills, write_skill


@contextmanager
def writing(home):
    with closing(Database(home / "doorsill.db")) as database, database.transaction():
        yield database


def one_server(home, tools=None, **lists):
    write_servers(home, box=scripted(home.parent / "box", tools, lists=lists))


def tools(home, _, size):
    one_server(home, Varied().tools(size))


def resources(home, _, size):
    one_server(home, resources=Varied().resources(size))


def prompts(home, _, size):
    one_server(home, prompts=Varied().prompts(size))


def servers(home, _, size):
    varied = Varied()
    entries = {
        name: scripted(
            home.parent / name,
            varied.tools(varied.randint(5, 40)),
            lists={"resources": varied.resources(30), "prompts": varied.prompts(5)},
        )
        for name in varied.names(size, "-")
    }
    write_servers(home, **entries)


def importing(home, _, size):
    """One in 25 is on, since 500 running servers would measure the machine."""
    varied, entry = Varied(), scripted(home.parent / "box")
    entries = {
        name: entry
        | {"args": [*entry["args"], *(varied.path() for _ in range(varied.randint(0, 4)))]}
        | {"env": {f"APP_{n}": varied.title() for n in range(varied.randint(0, 3))}}
        | ({"disabled": True} if number % 25 else {})
        for number, name in enumerate(varied.names(size, "-"))
    }
    (folder := Path.home() / ".cursor").mkdir(parents=True)
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": entries}, indent=2))


def audit(home, _, size):
    kinds = Varied().audit_rows(5000)
    with writing(home) as database:
        database.write("CREATE TEMP TABLE kinds (server, tool, decision, who, outcome, arguments)")
        for kind in kinds:
            database.write("INSERT INTO kinds VALUES (?, ?, ?, ?, ?, ?)", *kind)
        database.write(
            """WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < ?)
               INSERT INTO audit
                   (time, kind, server, tool, decision, decided_by, outcome, arguments)
               SELECT 1.7e9 + i * 60, 'call', server, tool, decision, who, outcome,
                      json_set(arguments, '$.ticket', 'T' || i || 'X')
               FROM n CROSS JOIN kinds ON kinds.rowid = i % ? + 1""",
            size,
            len(kinds),
        )


def rules(home, _, size):
    varied = Varied()
    one_server(home, offered := varied.tools(2 * size))
    with writing(home) as database:
        for tool in offered[:size]:
            folders = (Condition("under", "*", varied.path()) for _ in range(varied.randint(1, 3)))
            effect = varied.choice(["allow", "allow", "ask", "deny", "review"])
            RuleStore(database).save(Rule(0, effect, "box", tool["name"], tuple(folders)))


def chats(home, _, size):
    store_messages(home, size, 0)
    with writing(home) as database:
        database.write("UPDATE chats SET updated = updated - id * 3600, pinned = id % 9000 = 7")


def finder(home, _, size):
    store_messages(home, size // 20, 20)


def long_chat(home, _, size):
    store_messages(home, 1, size)


def pasting(home, _, size):
    (home.parent / "notes.txt").write_text(Varied().text(size), encoding="utf-8")


def attaching(home, _, size):
    varied = Varied()
    (folder := home.parent / "files").mkdir()
    for name in varied.names(size):
        (folder / f"{name}.md").write_text(varied.text(varied.randint(200, 8000)), encoding="utf-8")


def consent(home, api, size):
    varied = Varied()
    one_server(home)
    text = varied.text(size)
    edited = "\n".join(varied.prose(1, 1) if varied.random() < 0.1 else t for t in text.split("\n"))
    for arguments in (
        {"path": varied.path()},
        {"path": varied.path(), "content": text},
        {"path": varied.path(), "oldText": text[: size // 2], "newText": edited[: size // 2]},
        {"rows": [varied.record() for _ in range(size // 150)]},
        {name: varied.text(size // 100) for name in varied.names(100)},
    ):
        api.script([tool_use("echo", arguments)], "Done.")


def form(home, *_):
    one_server(home)


def documents(home, _, size):
    inputs.word(size)
    inputs.pdf(size)
    inputs.sheet(250 * size)
    inputs.folder(2 * size)


def replies(home, api, size):
    sums = (f"Step {n}:\n\n$$\\sum_{{i=1}}^{{{n}}} x_i^2$$\n\n" for n in range(size))
    api.script(inputs.cited_claims(size), "".join(sums), inputs.diagram(size))


def exports(home, _, size):
    inputs.store_answers(home, size)


def projects(home, api, size):
    store_chats(home / "doorsill.db", 10 * size)
    store_projects(home / "doorsill.db", size)
    inputs.folder(size, 50_000)
    api.script([tool_use("doorsill_reference", {"query": "closed file descriptor"})], "Done.")


def skills(home, _, size):
    write_many_skills(home / "skills", size)
    for name in Varied().names(size, "-"):
        write_skill(Path.home() / "new", name)


def own_data(home, _, size):
    inputs.claude_export(size)


def undo(home, api, size):
    inputs.script_of_edits(home, api, size)


def spending(home, _, size):
    inputs.store_spending(home, size)


def addon(home, _, size):
    return serving_addon(size)


def manual(*_):
    """It needs nothing stored."""


# scene: what prepares it, its full size, and of what. The first may return a context to run in.
HOMES = {
    prepare.__name__: (prepare, size, unit)
    for prepare, size, unit in (
        (tools, 2000, "tools"),
        (resources, 10_000, "resources"),
        (prompts, 2000, "prompts"),
        (servers, 50, "servers"),
        (importing, 500, "servers to import"),
        (audit, 1_000_000, "audit rows"),
        (rules, 1000, "rules, on a server with twice as many tools"),
        (chats, 50_000, "chats"),
        (finder, 100_000, "messages in chats of 20"),
        (long_chat, 10_000, "messages in one chat"),
        (pasting, 1_900_000, "characters to attach"),
        (attaching, 100, "files to attach"),
        (consent, 1_000_000, "characters of arguments"),
        (form, 150, "fields in a form"),
        (documents, 200, "pages, with 250 rows and 2 files for each"),
        (replies, 100, "citations, formulas, and boxes in a diagram"),
        (exports, 400, "messages with tables, code and formulas"),
        (projects, 200, "projects, and reference files of 50 KB"),
        (skills, 500, "skills"),
        (own_data, 1000, "chats from claude.ai"),
        (undo, 500, "files"),
        (spending, 2000, "chats a month, for a year"),
        (addon, 500, "MB of an add-on"),
        (manual, 10, "copies of the manual"),
    )
}
