"""The real window and real viewers on a private X server, with a real mouse."""

import json
import os
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from doorsill.desktop.transcript.page_row import PageRow
from helpers.claude_api import tool_use
from helpers.engine import scripted
from helpers.programs import need
from helpers.servers import write_servers
from helpers.window import WindowDriver, wait_until
from viewer.setting import DISPLAY, FOLDER, HERE, SCREENSHOTS, SERVERS

# The least that a page needs to speak the protocol. `got` collects what it is told.
CLIENT = """<!doctype html><script>
const got = {}, waiting = new Map();
const tell = (method, params, id) => parent.postMessage({jsonrpc: "2.0", id, method, params}, "*");
const ask = (method, params) => new Promise((done) => {
  waiting.set(waiting.size, done);
  tell(method, params, waiting.size - 1);
});
addEventListener("message", ({data}) => {
  if (!data.method) return waiting.get(data.id)(data);
  got[data.method.split("/").pop()] = data.params;
  dispatchEvent(new CustomEvent(data.method.split("/").pop(), {detail: data.params}));
  if (data.id) parent.postMessage({jsonrpc: "2.0", id: data.id, result: {}}, "*");
});
const hello = {appInfo: {name: "test", version: "1"}, appCapabilities: {}, protocolVersion: "x"};
ask("ui/initialize", hello).then((reply) => {
  got.host = reply.result;
  tell("ui/notifications/initialized");
});
</script>"""


def example(name):
    program = SERVERS / f"server-{name}/dist/index.js"
    return {"command": need("node"), "args": [str(program), "--stdio"]}


def serving(folder, body, result=None, title="show", **declared):
    """A server whose tool `show` has a page with this body."""
    uri = "ui://test/page"
    tools = [
        {"name": "show", "title": title, "_meta": {"ui": {"resourceUri": uri}}},
        {"name": "echo"},
    ]
    listed = [{"uri": uri, "name": "page", "_meta": {"ui": declared}}]
    resources = {uri: CLIENT + body}
    return scripted(folder, tools, resources=resources, lists={"resources": listed}, result=result)


class LivePage:
    def __init__(self, title):
        self.title = title

    def look(self, **asked):
        """What the viewer says of this page's window, or None if no viewer shows it."""
        for path in Path(os.environ["XDG_RUNTIME_DIR"]).glob("viewer-*"):
            with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as door:
                door.settimeout(3)
                door.connect(str(path))
                door.sendall(json.dumps({"title": self.title, **asked}).encode())
                if facts := json.loads(door.makefile().read()):
                    return facts
        return None

    def value(self, script):
        facts = self.look(script=script)
        return json.loads(facts["value"] or "null") if facts else None

    def until(self, script):
        return wait_until(lambda: self.value(script))

    def shows(self, text):
        return self.until(f"document.body?.innerText.includes({json.dumps(text)})")

    def click(self, text, selector="button, a", across=0.5):
        """Click with the real pointer, on the first element that holds this text."""
        x, y = self.until(
            f"""[...document.querySelectorAll({json.dumps(selector)})]
                .filter((each) => each.textContent.includes({json.dumps(text)}))
                .slice(0, 1).map((each) => {{
                    each.scrollIntoView({{block: "nearest"}});
                    const box = each.getBoundingClientRect();
                    return box.width && [box.x + box.width * {across}, box.y + box.height / 2];
                }})[0]"""
        )
        # Chromium routes the pointer by the last frame that it has drawn.
        later = "requestAnimationFrame(() => requestAnimationFrame(() => drawn = 1))"
        self.value(f"(window.drawn = 0, {later})")
        self.until("window.drawn")
        facts = self.look()
        xdotool("mousemove", round(facts["x"] + x), round(facts["y"] + y), "click", 1)

    def close(self):
        self.look(close=True)
        wait_until(lambda: not self.look())


def xdotool(*arguments):
    subprocess.run([need("xdotool"), *map(str, arguments)], check=True)


class PageDesk:
    def __init__(self, window, api, home):
        self.window, self.api, self.home = window, api, home

    def start(self, **servers):
        write_servers(self.home, **servers)
        self.window.open(size=(820, 940))
        self.window.main.move(0, 0)
        return self

    def call(self, tool, arguments=None):
        """Have Claude call a tool, allow it, and return the row once it has its picture."""
        self.api.script([tool_use(tool, arguments)], "Here it is.")
        before = {row.content.call for row in self.rows()}
        self.send("Show me")
        self.answer("Allow once")
        self.window.wait_until_idle()

        def drawn():
            new = [row for row in self.rows() if row.content.call not in before]
            assert not any(row.problem.text() for row in new), new[0].problem.text()
            return [row for row in new if row.picture]

        return wait_until(drawn)[0]

    def send(self, text):
        self.window.editor.set_text(text)
        self.window.composer.submitted.emit()

    def rows(self):
        return [row for row in self.window.main.findChildren(PageRow) if row.isVisible()]

    def open(self, row, title):
        self.window.click("Picture of the page", row)
        page = LivePage(title)
        page.until("location.protocol == 'doorsill:' && document.readyState == 'complete'")
        return page

    def question(self):
        return wait_until(lambda: self.window.main.questions.dialog)

    def answer(self, name):
        dialog = self.question()
        shown = self.window.main.questions._shown
        self.window.click(name, dialog)
        wait_until(shown.answer.done)

    def screenshot(self, name):
        if SCREENSHOTS:
            QApplication.processEvents()
            QApplication.primaryScreen().grabWindow(0).save(f"{SCREENSHOTS}/{name}.png")


@pytest.fixture(scope="session")
def on_x11(request):
    if not DISPLAY:
        pytest.fail("Run these with: PYTHONPATH=tests .venv/bin/python -m viewer", pytrace=False)
    os.environ.update(DISPLAY=DISPLAY, QT_QPA_PLATFORM="xcb")
    request.getfixturevalue("qapp")
    return DISPLAY


@pytest.fixture
def desk(on_x11, home, api):
    (home / "addons").mkdir()
    for folder in (FOLDER / "addons").glob("viewer-*"):
        (home / "addons" / folder.name).symlink_to(folder)
    # A socket's path is limited to about 100 bytes, which pytest's folders can exceed.
    with tempfile.TemporaryDirectory() as runtime, WindowDriver() as window:
        os.environ.update(DISPLAY=on_x11, QT_QPA_PLATFORM="xcb", XDG_RUNTIME_DIR=runtime)
        os.environ["PYTHONPATH"] = str(HERE / "startup")
        desk = PageDesk(window, api, home)
        yield desk
        desk.screenshot("last")
    log = home / "doorsill.log"
    assert not log.exists(), log.read_text()
