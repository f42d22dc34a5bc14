"""Files, replies and stored data of any size, which `scale` and `window_scale` share."""

import random
from contextlib import closing
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

from xlsxwriter import Workbook

from benchmarks.bench_documents import word_file
from benchmarks.bench_import import chats
from benchmarks.stored_chats import store_chats
from benchmarks.varied import Varied
from doorsill.core.messages.account import DEFAULT_MODEL
from doorsill.core.messages.chats import Text, Usage
from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database
from doorsill.storage.spending import add_spending
from helpers.claude_api import text
from helpers.claude_export import write_export
from helpers.documents import pdf_of
from helpers.engine import scripted
from helpers.scripts import script
from helpers.servers import filesystem, write_servers


def saved(name, data):
    (path := Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def word(pages):
    return saved("long.docx", word_file(pages))


def pdf(pages):
    varied = Varied()
    return saved("long.pdf", pdf_of(*(" ".join(varied.words(300, 400)) for _ in range(pages))))


def sheet(rows):
    with Workbook(path := Path.home() / "sales.xlsx") as book:
        cells = book.add_worksheet()
        cells.write_row(0, 0, ["order", "customer", "region", "date", "amount"])
        for n in range(1, rows + 1):
            cells.write_row(n, 0, [n, f"Customer {n % 997}", "North", "2026-01-15", n * 7 % 9000])
    return path


def folder(files, characters=1000):
    varied = Varied()
    for name in varied.names(files):
        saved(f"files/{name}.md", varied.text(characters))
    return Path.home() / "files"


def claude_export(count):
    return write_export(Path.home() / "export.zip", islice(chats(), count))


def answer(varied, number):
    """Prose and a list, and in turn code, a table or a formula."""
    rows = "".join(f"| {varied.title()} | {varied.randint(1, 9000)} |\n" for _ in range(6))
    more = (
        f"```python\ndef step_{number}(items):\n    return [x * {number} for x in items]\n```",
        f"| Item | Count |\n| --- | --: |\n{rows}",
        f"So $x_{{{number}}}^2$ is small.",
    )
    prose, *items = (" ".join(varied.words(count, 2 * count)) for count in (40, 5, 5))
    return f"**{varied.title()}**: {prose}.\n\n- {items[0]}\n- {items[1]}\n\n{more[number % 3]}"


def store_answers(home, messages):
    """One chat, whose id is 0."""
    varied = Varied()
    with closing(Database(home / "doorsill.db")) as database, database.transaction():
        (store := ChatStore(database)).create("0", "Answers", DEFAULT_MODEL)
        for number in range(messages // 2):
            for role, words in (("user", varied.title()), ("assistant", answer(varied, number))):
                store.append("0", role, [Text(words)], [text(words)])


def diagram(boxes):
    chance = random.Random(1)
    arrows = (f"N{chance.randrange(n)} --> N{n}[Step {n}]\n" for n in range(1, boxes))
    return f"```mermaid\nflowchart TD\n{''.join(arrows)}```"


def cited_claims(count):
    varied = Varied()
    return [
        text(
            " ".join(varied.words(8, 16)) + (". " if number % 4 else ".\n\n"),
            citations=[
                {"type": "page_location", "document_index": 0, "document_title": "long.pdf"}
                | {"start_page_number": number + 1, "end_page_number": number + 2}
                | {"cited_text": varied.prose(2, 4)}
            ],
        )
        for number in range(count)
    ]


def store_spending(home, count):
    """A year of use, with `count` chats in each month."""
    store_chats(home / "doorsill.db", count)
    with closing(Database(home / "doorsill.db")) as database, database.transaction():
        for number in range(12 * count):
            day = str(date.today() - timedelta(number % 365))
            usage, chat = Usage(9000, 400, cost=0.001), f"chat{number % count}"
            add_spending(database, day, usage, DEFAULT_MODEL, chat, "chat")


def script_of_calls(home, api, count):
    write_servers(home, box=scripted(home.parent / "box"))
    api.script([script(f'for n in range({count}): await call("box/echo", {{"n": n}})')], "Done.")


def script_of_edits(home, api, count):
    """It rewrites each file of a folder, through the filesystem server."""
    write_servers(home, box=filesystem(files := folder(count)))
    paths = [str(path) for path in files.iterdir()]
    code = f'for p in {paths}: await call("box/write_file", {{"path": p, "content": "New"}})'
    api.script([script(code)], "Done.")
