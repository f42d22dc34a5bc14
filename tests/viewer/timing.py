"""The measurements of the benchmark `pages`, which runs this as an ordinary user."""

import itertools
import json
import statistics
import subprocess
import sys
import time

import psutil
import pytest
from PySide6.QtCore import Qt, QTimer

from benchmarks.bench_window_scale import Stopwatch
from helpers.desk import is_alive
from helpers.window import wait_until
from viewer.driving import LivePage, example, serving
from viewer.setting import FOLDER

FIRST_SECONDS, LATER_SECONDS, PAUSE_MS, RUNS = 2, 0.5, 50, 3
PAINTED = """performance.getEntriesByName("first-contentful-paint")
             .map((paint) => performance.timeOrigin + paint.startTime)[0]"""
BARE = """
import os, sys
sys.path.insert(0, sys.argv[1])
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication
app, view = QApplication(["bare"]), QWebEngineView()
view.loadFinished.connect(lambda: os._exit(0))
view.setHtml("<p>Hello")
view.show()
app.exec()
"""
TABLE = """<table></table><script>
function fill() {
  for (const order of got["tool-result"].structuredContent.orders) {
    const row = document.querySelector("table").insertRow();
    for (const value of Object.values(order)) row.insertCell().textContent = value;
  }
  requestAnimationFrame(() => requestAnimationFrame(() => window.filled = true));
}
got["tool-result"] ? fill() : addEventListener("tool-result", fill);
</script>"""


def bare_seconds():
    began = time.time()
    command = [sys.executable, "-c", BARE, next(FOLDER.glob("addons/viewer-*/wheels"))]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return time.time() - began


def timed_click(row, title, gaps):
    """The seconds until the page's own first paint. Nothing looks into the viewer meanwhile."""
    ticks = [time.time()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.time()))
    timer.start()
    row.opener.click()
    wait_until(lambda: row.opener.text() != "Opening…")
    timer.stop()
    gaps += [later - earlier for earlier, later in itertools.pairwise(ticks)]
    return LivePage(title).until(PAINTED) / 1000 - ticks[0]


def test_speed(desk):
    desk.start(clock=example("basic-vanillajs"), react=example("basic-react"))
    desk.window.main.resize(820, 2000)  # so that both cards are in view
    desk.call("clock__get-time")
    desk.call("react__get-time")
    engine = psutil.Process(desk.window.engine.pid)

    def viewers():
        children = filter(is_alive, engine.children())
        return [child for child in children if "doorsill.desktop.viewer" in child.cmdline()]

    bare, first, later, gaps = [], [], [], []
    for _ in range(RUNS):
        wait_until(lambda: not viewers())
        bare.append(bare_seconds())
        rows = sorted(desk.rows(), key=lambda row: row.content.call)
        first.append(timed_click(rows[0], "clock", gaps))
        later.append(timed_click(rows[1], "react", gaps))
        LivePage("react").close()
        LivePage("clock").close()
    bare, first, later = map(statistics.median, (bare, first, later))
    print(f"\n  A bare Qt WebEngine window: {bare:.2f} s.")
    print(f"  The first page: {first:.2f} s, or {first / bare:.2f} of that.")
    print(f"  A later page: {later:.2f} s, or {later / bare:.2f} of that.")
    print(f"  The chat window's longest pause: {max(gaps) * 1000:.0f} ms.")
    assert first < FIRST_SECONDS
    assert later < LATER_SECONDS
    assert max(gaps) * 1000 < PAUSE_MS


@pytest.mark.parametrize("times", [1, 10])
def test_two_sizes(desk, tmp_path, times):
    """The usual page has 400 KB of script, as the official examples do. This sets no limit."""
    lines = (f"sum += ((x) => x * {n:6} % 7)({n:6});\n" for n in range(10_500 * times))
    orders = [
        {"order": f"A-{n:05}", "customer": f"Customer {n % 97}", "city": "Lisbon", "total": n * 7}
        for n in range(500 * times)
    ]
    data = {"orders": orders}
    result = {"content": [{"type": "text", "text": json.dumps(data)}], "structuredContent": data}
    body = f"<script>let sum = 0;{''.join(lines)}</script>{TABLE}"
    desk.start(box=serving(tmp_path / "box", body, result))
    desk.send("Hello")  # The SDK loads in the first turn.
    desk.window.wait_until_idle()
    timed, page = Stopwatch(), LivePage("box")
    timed("the turn, until the picture", lambda: desk.call("box__show"))
    timed("a click, until filled", desk.rows()[0].opener.click, lambda: page.value("window.filled"))
    assert page.value("document.querySelector('table').rows.length") == len(orders)
    print(f"\n  A page of {len(body) // 1000:,} KB, with a result of {len(orders):,} rows:")
    for step, (taken, _, pause, work) in timed.figures.items():
        print(f"    {step}: {taken:.0f} ms. In CPU time, work {work:.0f} and pause {pause:.0f} ms.")
