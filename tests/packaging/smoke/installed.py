"""Using an installed Doorsill, whichever download it came from."""

import json
import os
import shutil
import subprocess
import time
import zipfile
from collections.abc import Callable
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import pytest

from doorsill import __version__
from doorsill.core.messages.chats import Text
from doorsill.storage.reader import Reader
from helpers.claude_api import tool_use
from helpers.programs import CHECKOUT, need, running
from helpers.servers import write_servers

PATIENCE_SECONDS = 180  # for wine on a busy machine
RECORD_ENVIRONMENT = (
    "import json, os, sys; open(sys.argv[1], 'w').write(json.dumps({**os.environ}))"
)
SAVE_KEY = """import asyncio, sys
from doorsill.core.paths import Home
from doorsill.storage.secrets import Secrets
assert asyncio.run(Secrets(Home.locate()).set(*sys.argv[1:]))"""
OLDER_DOWNLOAD = os.environ.get("TEST_OLDER_DOWNLOAD")

with_an_older_download = pytest.mark.skipif(not OLDER_DOWNLOAD, reason="It needs --upgrade-from")


def download(pattern):
    pattern = pattern.format(version=__version__)
    found = sorted((CHECKOUT / "dist").glob(pattern))
    assert found, f"dist/ holds no {pattern}; build it with `python3 dev.py package`"
    return found[0]


def run(*command, env=None, status=0, **options):
    done = subprocess.run(
        command,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        **options,
    )
    assert done.returncode == status, f"{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still false: {condition}"
        time.sleep(0.1)
    return value


def end_window(program):
    """Ends the window alone. Its engine and servers must follow."""
    assert program.poll() is None, "The window ended by itself"
    started = psutil.Process(program.pid)
    family = started.children(recursive=True)
    (family[0] if started.name() == "bwrap" else started).terminate()
    program.wait(PATIENCE_SECONDS)
    eventually(lambda: not any(map(is_alive, family)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def x11(display):
    return {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}


@dataclass
class Installed:
    command: list
    window: list
    python: str
    folder: str  # where it is installed
    home: Path  # where it stores things, as the test names that folder
    documents: Path
    env: dict = field(default_factory=dict)
    inside: Callable = str  # how Doorsill names one of the test's paths

    def __call__(self, *arguments, **options):
        return run(*self.command, *arguments, env=self.env, timeout=PATIENCE_SECONDS, **options)

    @contextmanager
    def opened(self, variables, stderr=subprocess.DEVNULL):
        env = {**os.environ, **variables, **self.env}
        # Under wine, Python cannot start with pytest's capture files as its streams.
        with running(self.window, env=env, stdout=subprocess.DEVNULL, stderr=stderr) as program:
            try:
                yield
            finally:
                end_window(program)

    def use_only(self, *server):
        """Added by Doorsill itself, since one written into servers.json waits for consent."""
        write_servers(self.home)
        self("servers", "add", "--yes", *server)

    def add_notes(self):
        self.use_only("notes", "--root", self.inside(self.documents))

    def said(self):
        with closing(Reader(self.home / "doorsill.db")) as reader:
            messages = [m for chat in reader.chats() for m in reader.messages(chat.id, 0, -1)]
        return [part.text for m in messages for part in m.parts if isinstance(part, Text)]

    def check_nothing_went_wrong(self):
        log = self.home / "doorsill.log"
        assert not log.exists(), log.read_text(encoding="utf-8")


def script_a_note(doorsill, api, name):
    note = doorsill.documents / name
    call = tool_use("write_note", {"path": doorsill.inside(note), "content": "Crème 🥛"})
    api.script(["I will write it.", call], f"Saved as `{name}`:\n\n```json\n[1]\n```")
    return note


def check_the_note(doorsill, api, note):
    eventually(lambda: any(text.startswith(f"Saved as `{note.name}`") for text in doorsill.said()))
    assert note.read_text(encoding="utf-8") == "Crème 🥛"
    result = api.requests[-1]["messages"][-1]["content"][0]
    assert (result["type"], bool(result.get("is_error"))) == ("tool_result", False)
    doorsill.check_nothing_went_wrong()


def check_ask_calls_a_tool(doorsill, api):
    assert __version__ in doorsill("--version")
    doorsill.add_notes()
    note = script_a_note(doorsill, api, "asked é.md")
    prompt = 'Note "crème" & 🥛 in $TEMP or %USERPROFILE%'
    lines = doorsill("ask", prompt, "--allow", "notes/write_note", "--json").splitlines()
    assert json.loads(lines[-1])["type"] == "done"
    assert prompt in doorsill.said()
    check_the_note(doorsill, api, note)


def check_an_upgrade_keeps_everything(doorsill, api, python, upgrade):
    """`doorsill` is the older version until `upgrade` has been called."""
    del os.environ["ANTHROPIC_API_KEY"]  # Both versions must find it in the keyring.
    try:
        assert __version__ not in doorsill("--version")
        key = f"api:{api.url}", "ANTHROPIC_API_KEY", api.key
        run(*python, "-c", SAVE_KEY, *key, env=doorsill.env)
        doorsill.add_notes()
        folder = doorsill.inside(doorsill.documents)
        doorsill("rules", "add", "allow", "notes/write_note", "--under", f"path={folder}")
        doorsill("rules", "add", "deny", "*/*", "--under", "*=~/.ssh")
        before = script_a_note(doorsill, api, "before.md")
        chat = json.loads(doorsill("ask", "Note this", "--json").splitlines()[0])["id"]
        assert before.exists()
    finally:
        upgrade()
    assert __version__ in doorsill("--version")
    rules = json.loads(doorsill("rules", "list", "--json"))
    assert sorted(rule["effect"] for rule in rules) == ["allow", "deny"]
    after = script_a_note(doorsill, api, "after.md")
    doorsill("ask", "And this", "--chat", chat)
    check_the_note(doorsill, api, after)
    assert "Saved as `before.md`" in json.dumps(api.requests[-1]["messages"])
    assert {"Note this", "And this"} <= set(doorsill.said())


def check_documents_go_in_and_out(doorsill, api):
    """The converters and typesetters load only in the worker, and only for such a job."""
    source, exported = doorsill.documents / "report.docx", doorsill.documents / "answer.docx"
    shutil.copy(CHECKOUT / "tests/documents/samples/report.docx", source)
    api.script("$$\\sum_i x_i^2$$\n\n```mermaid\ngraph TD; A-->B\n```\n\n| a |\n|---|\n| 10,412 |")
    lines = doorsill("ask", "Sum up", "--attach", doorsill.inside(source), "--json").splitlines()
    assert "10,412" in json.dumps(api.requests[-1]["messages"][0])
    chat = json.loads(lines[0])["id"]
    doorsill("chats", "export", chat, "--format", "docx", "--out", doorsill.inside(exported))
    with zipfile.ZipFile(exported) as archive:
        assert b"<w:tbl>" in archive.read("word/document.xml")
        assert sum(name.startswith("word/media/") for name in archive.namelist()) >= 2
    doorsill.check_nothing_went_wrong()


def check_a_script_runs(doorsill, api):
    """Scripts run in a program of their own, which is easily left out of a download."""
    doorsill.add_notes()
    note = doorsill.documents / "scripted.md"
    arguments = f'{{"path": {doorsill.inside(note)!r}, "content": f"é {{sum(range(101))}}"}}'
    code = f'await call("notes/write_note", {arguments})\nprint(6 * 7)'
    api.script([tool_use("doorsill_script", {"code": code})], "Done.")
    doorsill("ask", "Add them up", "--allow", "notes/write_note")
    result = api.requests[-1]["messages"][-1]["content"][0]
    assert result["content"][-1]["text"] == "42\n", result
    assert note.read_text(encoding="utf-8") == "é 5050"
    doorsill.check_nothing_went_wrong()


@dataclass
class Keyboard:
    display: str

    def __call__(self, *arguments):
        command, env = [need("xdotool"), *arguments], {**os.environ, **x11(self.display)}
        return subprocess.run(command, env=env, capture_output=True, text=True).stdout.split()

    def windows(self, title):
        return self("search", "--onlyvisible", "--name", title)

    def focus(self, title):
        self("windowfocus", "--sync", eventually(lambda: self.windows(title))[0])

    def enter(self, text):
        self("type", text)
        self("key", "Return")


def add_from_the_directory(doorsill, keyboard, title, name, folder):
    """Search for a server, give it a folder, and accept the add-ons that it needs."""
    keyboard.focus("Doorsill$")
    eventually(lambda: keyboard("key", "ctrl+shift+m") or keyboard.windows("^Add a server$"))
    keyboard.focus("^Add a server$")
    keyboard.enter(title)
    keyboard.focus(f"^Add {title}$")
    keyboard("type", folder)
    # Enter is ignored until the form wakes, and again while the add-ons are installed.
    eventually(lambda: keyboard("key", "Return") or not keyboard.windows(f"^Add {title}$"))
    assert name in json.loads((doorsill.home / "servers.json").read_text())["mcpServers"]
    # A first start downloads the server, which can outlast the wait for an answer.
    with closing(Reader(doorsill.home / "doorsill.db")) as reader:
        eventually(lambda: reader.rows("SELECT 1 FROM cache WHERE key LIKE ?", f"catalog/{name}/%"))


def check_the_window_runs_a_tool_after_consent(doorsill, api, display):
    keyboard = Keyboard(display)
    doorsill.add_notes()
    note = script_a_note(doorsill, api, "typed.md")
    with doorsill.opened(x11(display)):
        keyboard.focus("Doorsill$")
        keyboard.enter("Note that I need cream")
        keyboard.focus(r"^Allow write_note from notes\?$")
        assert not note.exists()
        eventually(lambda: keyboard("key", "alt+a") or note.exists())  # ignored until it wakes
        check_the_note(doorsill, api, note)


def add_a_recorder(doorsill):
    """A server that writes its environment into the file that is returned."""
    record = doorsill.documents / "environment.json"
    (script := record.with_suffix(".py")).write_text(RECORD_ENVIRONMENT)
    doorsill.use_only("recorder", "--", doorsill.python, *map(doorsill.inside, (script, record)))
    record.unlink(missing_ok=True)
    return record


def check_the_window_starts_a_server(doorsill, variables, **options):
    """The engine starts only after the window has painted, so this needs no keyboard."""
    record = add_a_recorder(doorsill)
    with doorsill.opened(variables, **options):
        text = eventually(lambda: record.exists() and record.read_text())
    doorsill.check_nothing_went_wrong()
    return json.loads(text)


def check_python_stays_apart(doorsill, variables):
    """Another Python's settings do not reach ours, and ours do not reach a server."""
    decoy = doorsill.documents / "decoy"
    (decoy / "msgspec").mkdir(parents=True, exist_ok=True)
    (decoy / "msgspec/__init__.py").write_text("raise SystemExit('the wrong msgspec')")
    other = dict.fromkeys(("PYTHONPATH", "PYTHONHOME"), doorsill.inside(decoy))
    inherited = check_the_window_starts_a_server(doorsill, {**variables, **other})
    assert not {*other, "LD_LIBRARY_PATH", "ANTHROPIC_API_KEY"} & set(inherited)
    ours = os.path.join(doorsill.folder, "runtime").replace("\\", "/")  # noqa: PTH118
    assert [name for name, value in inherited.items() if ours in value.replace("\\", "/")] == []


def check_pictures_and_libraries(python, env=None):
    """What is loaded only on demand, and so might have been trimmed away unnoticed."""
    script = Path(__file__).with_name("load_everything.py").read_text(encoding="utf-8")
    assert run(*python, "-I", "-c", script, env=env).split() == ["loaded"]
