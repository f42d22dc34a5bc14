"""Memory after 1,000 turns and 100 chats opened, and CPU when idle, in the real window."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.setting import fresh_home, report
from helpers.claude_api import text, thinking, tool_use
from helpers.engine import results_in, scripted
from helpers.programs import private_display
from helpers.servers import write_servers

GROWTH, IDLE_SHARE, IDLE_SECONDS = 1.3, 0.001, 30
ANSWER = (
    "Here is **what** I found:\n\n- one\n- two\n\n```python\nprint('three')\n```\n\n"
    + "More. " * 80
)
ONLY_BY_NAME = True


def drive():
    """Runs in the window's process. It pauses at each stage until it is sent a line."""
    from PySide6.QtCore import QEventLoop, QSocketNotifier
    from PySide6.QtWidgets import QApplication

    from benchmarks.bench_frames import linger
    from doorsill.core.messages.rules import Rule, SaveRule
    from doorsill.desktop.shell.caret import REST_MS
    from helpers.window import WindowDriver

    def pause():
        print(json.dumps(window.engine.pid), flush=True)
        loop, told = QEventLoop(), QSocketNotifier(0, QSocketNotifier.Type.Read)
        told.activated.connect(loop.quit)
        loop.exec()
        told.setEnabled(False)
        sys.stdin.readline()

    QApplication([])
    with WindowDriver().open() as window:
        window.request(SaveRule(Rule(0, "allow", "box", "echo")))
        chats = []
        for number in range(100):
            window.main.new_chat()
            for turn in range(10):
                window.send(f"Question {number}.{turn}")
                window.wait_until_idle()
            chats.append(window.main.chat.id)
            if number == 0:
                pause()
        for chat in chats:
            window.main.open_chat(chat)
            linger(0.05)  # Only a running event loop deletes the widgets that were let go.
        window.editor.setFocus()
        assert window.editor.hasFocus()
        linger(REST_MS / 1000)  # for the cursor to stop blinking
        pause()


def run():
    with private_display() as display, fresh_home() as (api, home):
        os.environ.update(DISPLAY=display, QT_QPA_PLATFORM="xcb")
        write_servers(home, box=scripted(home.parent / "box"))

        def reply(request):
            del api.requests[:-1], api.raw_requests[:], api.responses[:], api.calls[:]
            return (
                [text(ANSWER)] if results_in(request) else [thinking("Hm."), tool_use("echo", {})]
            )

        api.default = reply
        with subprocess.Popen(
            [sys.executable, "-c", "from benchmarks.bench_endurance import drive; drive()"],
            cwd=Path(__file__).parents[1],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as window:
            memory = []
            for last in (False, True):
                both = [
                    psutil.Process(pid)
                    for pid in (window.pid, json.loads(window.stdout.readline()))
                ]
                time.sleep(2)
                sizes = [process.memory_full_info().pss / 2**20 for process in both]
                print("  window {:.0f} MiB, engine {:.0f} MiB".format(*sizes), flush=True)
                memory.append(sum(sizes))
                if last:
                    before = cpu_seconds(both)
                    time.sleep(IDLE_SECONDS)
                    share = (cpu_seconds(both) - before) / IDLE_SECONDS
                print(file=window.stdin, flush=True)
    early, late = memory
    figures = (
        f"{early:.0f} MiB after 10 turns, {late:.0f} MiB after 1,000: {late / early:.2f} times"
    )
    return all(
        [
            report("window and engine", figures, late / early <= GROWTH),
            report(
                f"CPU in {IDLE_SECONDS} idle seconds", f"{share:.3%} of a core", share < IDLE_SHARE
            ),
        ]
    )


def cpu_seconds(processes):
    """From the scheduler's own count, which is in nanoseconds and not in ticks."""
    threads = (task for p in processes for task in Path(f"/proc/{p.pid}/task").iterdir())
    return sum(int((task / "schedstat").read_text().split()[0]) for task in threads) / 1e9
