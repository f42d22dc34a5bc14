"""What a page can and cannot do in a real viewer. Run this with `python -m viewer`."""

import os
from pathlib import Path

import psutil
from PySide6.QtWidgets import QApplication, QFileDialog

from doorsill.desktop.transcript.page_row import DraftPageRow
from helpers.claude_api import Reply, tool_use
from helpers.desk import is_alive
from helpers.engine import calls_received
from helpers.window import wait_until
from viewer.driving import LivePage, serving, xdotool

COUNTER = """<button onclick="localStorage.count = +(localStorage.count ?? 0) + 1">Count</button>
<button onclick="while (true);">Hang</button>"""


def test_a_page_keeps_its_state_over_a_restart_and_shares_none(desk, tmp_path):
    desk.start(one=serving(tmp_path / "one", COUNTER), two=serving(tmp_path / "two", COUNTER))
    page = desk.open(desk.call("one__show"), "one")
    page.click("Count")
    page.until("localStorage.count == 1")
    page.value("(document.cookie = 'a=b', indexedDB.open('kept'), 1)")
    other = desk.open(desk.call("two__show"), "two")
    other.value("(indexedDB.databases().then((all) => window.kept = `${all.length}`), 1)")
    found = other.until("window.kept && [localStorage.length, document.cookie, kept]")
    assert found == [0, "", "0"]
    other.close()
    viewer = psutil.Process(page.look()["pid"])
    family = [viewer, *viewer.children(recursive=True)]
    page.close()
    wait_until(lambda: not any(map(is_alive, family)))
    desk.window.reopen(size=(820, 940))
    first = min(wait_until(desk.rows), key=lambda row: row.content.call)
    assert first.picture
    assert desk.open(first, "one").until("localStorage.count") == "1"
    assert len(calls_received(tmp_path / "one")) == 1


def test_a_page_that_hangs_or_crashes_harms_nothing_else(desk, tmp_path):
    desk.start(one=serving(tmp_path / "one", COUNTER), two=serving(tmp_path / "two", COUNTER))
    hung = desk.open(desk.call("one__show"), "one")
    renderer = psutil.Process(hung.look()["renderer"])
    hung.click("Hang")
    row = desk.call("two__show")
    page = desk.open(row, "two")
    hung.close()
    wait_until(lambda: not is_alive(renderer))
    page.click("Count")
    page.until("localStorage.count == 1")
    psutil.Process(page.look()["renderer"]).kill()
    wait_until(lambda: "stopped working" in page.look()["notice"])
    desk.screenshot("crashed")
    viewer = psutil.Process(page.look()["pid"])
    viewer.kill()
    wait_until(lambda: not psutil.pid_exists(viewer.pid))
    desk.open(max(desk.rows(), key=lambda row: row.content.call), "two").shows("Count")


def test_devices_the_clipboard_and_downloads_ask_and_files_stay_out(desk, tmp_path):
    Path(os.environ["XDG_RUNTIME_DIR"], "with-devices").touch()
    body = """<script>
    const note = (work) => work.then(() => window.said = "yes", () => window.said = "no");
    const where = (...ends) => navigator.geolocation.getCurrentPosition(...ends);
    const media = (wanted) => note(navigator.mediaDevices.getUserMedia(wanted));</script>
    <button onclick="media({video: true})">Camera</button>
    <button onclick="media({audio: true})">Microphone</button>
    <button onclick="note(new Promise(where))">Where</button>
    <button onclick="note(navigator.clipboard.writeText('from the page'))">Copy</button>
    <button onclick="note(navigator.clipboard.readText())">Paste</button>
    <button onclick="note(showOpenFilePicker())">Pick</button>
    <button onclick="document.querySelector('input').click()">Upload</button><input type="file">
    <a download="../table.csv" href="data:text/csv,a%2Cb">Export</a>"""
    wanted = {name: {} for name in ("camera", "geolocation", "clipboardWrite")}
    page = desk.open(
        desk.start(kit=serving(tmp_path, body, permissions=wanted)).call("show"), "kit"
    )
    for name, about, answer, said in (
        ("Camera", "camera", "Allow", "yes"),
        ("Microphone", "", "", "no"),
        ("Where", "location", "Don’t allow", "no"),
        ("Copy", "clipboard", "Don’t allow", "no"),
        ("Paste", "", "", "no"),
        ("Pick", "", "", "no"),
    ):
        page.value("window.said = ''")
        page.click(name)
        if about:
            assert about in desk.question().windowTitle()
            desk.answer(answer)
        assert page.until("window.said") == said, name
    assert QApplication.clipboard().text() != "from the page"
    page.click("Upload")
    wait_until(lambda: "cannot read your files" in page.look()["notice"])
    desk.screenshot("notice")
    page.click("Export")
    desk.answer("Choose where to save…")
    picker = wait_until(lambda: desk.window.main.findChild(QFileDialog))
    assert picker.selectedFiles()[0].endswith("table.csv")
    picker.setDirectory(str(tmp_path))
    picker.accept()
    wait_until((tmp_path / "table.csv").exists)
    assert (tmp_path / "table.csv").read_text() == "a,b"


def test_the_older_way_of_copying_asks_too_even_if_nothing_is_declared(desk, tmp_path):
    body = """<input value="from the page"><script>
    const inner = () => document.body.appendChild(document.createElement("iframe")).contentDocument;
    const copy = (from, command) => {
      document.querySelector("input").select();
      from.execCommand.call(document, command);
      window.tries = (window.tries ?? 0) + 1;
    };
    let looks = 0;</script>
    <button onclick="copy(document, {toString: () => looks++ ? 'copy' : 'x'})">Changing</button>
    <button onclick="copy(inner(), 'copy')">Frame</button>"""
    page = desk.open(desk.start(kit=serving(tmp_path, body)).call("show"), "kit")
    QApplication.clipboard().setText("mine")
    for number, name in enumerate(("Changing", "Frame"), 1):
        page.click(name)
        page.until(f"window.tries == {number}")
    assert "clipboard" in desk.question().windowTitle()
    assert QApplication.clipboard().text() == "mine"
    desk.answer("Allow")
    wait_until(lambda: QApplication.clipboard().text() == "from the page")


def test_the_picture_grows_with_the_call_and_the_window_follows_the_page(desk, tmp_path):
    body = """<p id="text"></p><script>for (const kind of ["tool-input", "tool-input-partial"])
    addEventListener(kind, ({detail}) => text.textContent = detail.arguments.text)</script>"""
    desk.start(poem=serving(tmp_path, body))
    desk.api.script(Reply([tool_use("show", {"text": "la " * 400})], delay=0.12), "Done.")
    desk.send("Write")
    wait_until(lambda: desk.window.main.findChild(DraftPageRow))
    desk.screenshot("draft")
    assert not calls_received(tmp_path)
    desk.answer("Allow once")
    desk.open(wait_until(lambda: [row for row in desk.rows() if row.picture])[0], "poem")
    page = LivePage("poem")
    page.until("got['tool-result']")
    tall = page.look()["height"]
    page.value("tell('ui/notifications/size-changed', {height: 200})")
    page.until("innerHeight == 200")
    page.value("ask('ui/request-display-mode', {mode: 'pip'})")
    page.until("innerWidth == 420")
    page.value("ask('ui/request-display-mode', {mode: 'inline'})")
    wait_until(lambda: page.look()["height"] == tall)
    xdotool("search", "--name", "poem: show", "windowsize", page.look()["width"], 500)
    page.until("got['host-context-changed'].containerDimensions.height > 400")
    page.value("ask('ui/notifications/size-changed', {height: 200}).then(() => window.fitted = 1)")
    page.until("window.fitted")
    assert page.look()["height"] == 500
    desk.window.context.theme.choose("dark")
    page.until("got['host-context-changed']?.theme == 'dark'")
    page.until("matchMedia('(prefers-color-scheme: dark)').matches")
    page.value("tell('ui/notifications/request-teardown')")
    wait_until(lambda: not page.look())


def test_a_window_shows_its_title_letter_for_letter(desk, tmp_path):
    desk.start(kit=serving(tmp_path, COUNTER, title="Sales [*] 2026"))
    desk.open(desk.call("kit__show"), "kit")
    xdotool("search", "--name", r"kit: Sales \[\*\] 2026")
