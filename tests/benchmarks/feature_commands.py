"""More rows of `bench_scale.py`: documents, exports, projects, skills, scripts and your data."""

import os
import secrets
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks import feature_inputs as inputs
from benchmarks.addon_channel import serving_addon, use_served_pins
from benchmarks.stored_chats import store_chats, store_messages, store_projects
from benchmarks.varied import Varied
from doorsill.storage.reader import Reader
from helpers.claude_api import Reply, tool_use
from helpers.claude_api.clouds import REGION, Bedrock
from helpers.engine import scripted
from helpers.registry import described, package, record, registry
from helpers.scripts import script
from helpers.servers import write_servers
from helpers.skills import write_many_skills
from helpers.terminal import at_a_terminal

READY = "\x1b[?2004h"  # `doorsill chat` switches bracketed paste on when it starts to read.


def doorsill(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "doorsill", *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert not done.returncode, done.stderr[-2000:]


def add_setting(home, line):
    with (home / "settings.toml").open("a") as file:
        file.write(f"\n{line}\n")


def asking(*options):
    return ["ask", "Go", "--strict", *options]


def word_pages(api, home, size):
    return asking("--attach", inputs.word(size))


def pdf_pages(api, home, size):
    return asking("--attach", inputs.pdf(size))


def sheet_rows(api, home, size):
    api.script([script('print(len(await load_rows("sales.xlsx")))')], "Done.")
    return asking("--attach", inputs.sheet(size))


def folder_files(api, home, size):
    return asking("--attach", inputs.folder(size))


def held_secrets(api, home, size):
    """Each is looked for in a result of 2 MB."""
    entry = scripted(home.parent / "box", resources={"a:b": Varied().text(2_000_000)})
    keys = {f"KEY{number}_TOKEN": secrets.token_urlsafe() for number in range(size)}
    write_servers(home, box=entry | {"env": keys})
    api.script([tool_use("doorsill_read_resource", {"uri": "a:b"})])
    return asking("--allow", "box/*")


def citations(api, home, size):
    api.script(inputs.cited_claims(size))
    return asking()


def word_export(api, home, size):
    inputs.store_answers(home, size)
    return ["chats", "export", "0", "--out", Path.home() / "chat.docx"]


def html_export(api, home, size):
    inputs.store_answers(home, size)
    return ["chats", "export", "0", "--out", Path.home() / "chat.html"]


def batch_documents(api, home, size):
    options = ["--prompt", "Sum it up", "--poll", "0", "--out", Path.home() / "out.xlsx"]
    return ["batch", inputs.folder(size), *options]


def batch_sheet_rows(api, home, size):
    options = ["--prompt", "Who is {customer} of {order}?", "--poll", "0"]
    return ["batch", inputs.sheet(size), *options, "--out", Path.home() / "out.xlsx"]


def bedrock_messages(api, home, size):
    store_messages(home, 1, size)
    add_setting(home, f'provider = "bedrock"\naws_region = "{REGION}"')

    def ask():
        with Bedrock() as cloud:
            os.environ.update(cloud.variables())
            doorsill(*asking("--chat", "0"))
            assert cloud.models_asked

    return ask


def projects(api, home, size):
    store_chats(home / "doorsill.db", 10 * size)
    store_projects(home / "doorsill.db", size)
    return lambda: [doorsill("projects", "list"), doorsill(*asking("--project", "Project 7"))]


def reference_files(api, home, size):
    """They are added, and Claude then searches them."""
    files = [f"--file={path}" for path in inputs.folder(size, 50_000).iterdir()]
    api.script([tool_use("doorsill_reference", {"query": "closed file descriptor"})], "Done.")
    return lambda: [doorsill("projects", "add", "P", *files), doorsill(*asking("--project", "P"))]


def skills(api, home, size):
    """They are added, and a turn then uses one."""
    write_many_skills(folder := Path.home() / "new", size)
    return lambda: [doorsill("skills", "add", folder), doorsill("ask", "/job-7 Go")]


def imported_chats(api, home, size):
    return ["chats", "import", inputs.claude_export(size)]


def backed_up_messages(api, home, size):
    store_messages(home, size // 20, 20)
    return ["backup", Path.home() / "backup.zip"]


def restored_messages(api, home, size):
    doorsill(*backed_up_messages(api, home, size))
    return ["restore", Path.home() / "backup.zip", "--yes"]


def chat_paragraphs(api, home, size):
    """One reply is drawn as it streams, with 20 stored messages for each of its parts."""
    varied = Varied()
    store_messages(home, size, 20)
    api.script(Reply("\n\n".join(inputs.answer(varied, n) for n in range(size)), delay=0.0005))

    def converse():
        with at_a_terminal("chat", typed_ahead=b"") as screen:
            screen.answer(READY, "Go")
            screen.answer(READY, "/exit")
            screen.wait_for("doorsill chat --chat")

    return converse


def registry_results(api, home, size):
    servers = (described(f"io.github.n{n}/weather", packages=[package()]) for n in range(size))
    records = list(map(record, servers))

    def search():
        with registry(*records) as site:
            add_setting(home, f'registry_url = "{site.url}"')
            doorsill("servers", "search", "weather", "--registry")

    return search


def script_calls(api, home, size):
    inputs.script_of_calls(home, api, size)
    return asking("--allow", "box/*")


def undone_files(api, home, size):
    inputs.script_of_edits(home, api, size)
    doorsill(*asking("--allow", "box/*"))
    with closing(Reader(home / "doorsill.db")) as reader:
        chat = reader.chats()[0].id

    def undo():
        doorsill("chats", "changes", chat, "--diff")
        doorsill("chats", "undo", chat, "--yes")
        assert all(path.read_text() != "New" for path in Path.home().glob("files/*"))

    return undo


def spending_chats(api, home, size):
    inputs.store_spending(home, size)
    return ["spending"]


def addon_megabytes(api, home, size):
    serving = ExitStack()
    serving.enter_context(serving_addon(size))
    use_served_pins()

    def install():
        with serving:
            doorsill("addons", "install", "node")
        assert [*home.glob(f"addons/node-*/lib/{size - 1}")]

    return install


def french_chats(api, home, size):
    store_messages(home, size, 0)
    os.environ["DOORSILL_LANGUAGE"] = "fr"
    return ["chats", "list"]


FEATURES = {
    word_pages: 200,
    pdf_pages: 200,
    sheet_rows: 50_000,
    folder_files: 500,
    held_secrets: 100,
    citations: 200,
    word_export: 400,
    html_export: 400,
    batch_documents: 1000,
    batch_sheet_rows: 5000,
    bedrock_messages: 1000,
    projects: 200,
    reference_files: 200,
    skills: 500,
    imported_chats: 2000,
    backed_up_messages: 50_000,
    restored_messages: 50_000,
    chat_paragraphs: 100,
    registry_results: 500,
    script_calls: 1000,
    undone_files: 500,
    spending_chats: 2000,
    addon_megabytes: 500,
    french_chats: 50_000,
}
