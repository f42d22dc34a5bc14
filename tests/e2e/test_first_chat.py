"""The real program on a real X server, with no window manager, driven by its keyboard."""

import os
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import psutil

from doorsill.core.chats import Text
from doorsill.storage.reader import Reader
from helpers.claude_api import Reply, tool_use
from helpers.programs import need, running
from helpers.servers import filesystem, write_servers


def eventually(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still false after {timeout} s: {condition}"
        time.sleep(0.02)
    return value


class Desk:
    def __init__(self, display):
        self.env = {**os.environ, "DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
        self.xdotool("mousemove", "1599", "999")  # away from the window: focus must not need it

    def xdotool(self, *arguments):
        command = [need("xdotool"), *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout.strip()

    def focused_title(self):
        return self.xdotool("getwindowfocus", "getwindowname")

    def send(self, text):
        eventually(lambda: self.focused_title().endswith("Doorsill"))
        self.xdotool("type", "--delay", "2", text)
        self.xdotool("key", "Return")

    @contextmanager
    def doorsill(self):
        command = [sys.executable, "-m", "doorsill"]
        with running(command, env=self.env, stderr=None) as program:
            yield program
            family = psutil.Process(program.pid).children(recursive=True)
            program.terminate()
            assert program.wait(10) == 0
            eventually(lambda: not any(map(is_alive, family)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_tool_runs_after_consent_and_the_chat_outlives_a_restart(api, home, xvfb, tmp_path):
    note = tmp_path / "note.txt"
    write_servers(home, files=filesystem(tmp_path))
    call = tool_use("write_file", {"path": str(note), "content": "milk"})
    away = threading.Event()
    api.script(
        Reply(["I will write it.", call], gate=away, delay=0.04),  # Qt notes lost focus late
        "The note is saved.",
        "You are welcome.",
        "Milk.",
    )
    desk = Desk(xvfb)

    with closing(Reader(home / "doorsill.db")) as reader:

        def said():
            messages = [m for chat in reader.chats() for m in reader.messages(chat.id, 0, -1)]
            return [part.text for m in messages for part in m.parts if isinstance(part, Text)]

        def allowed():
            desk.xdotool("key", "alt+a")  # ignored until the dialog wakes
            return note.exists()

        with desk.doorsill():
            desk.send("Note that I need milk")
            api.wait_for_requests(1)
            main, root = desk.xdotool("getwindowfocus"), desk.xdotool("search", "--maxdepth=0", "")
            desk.xdotool("windowfocus", "--sync", root)  # as if to another program
            away.set()
            eventually(lambda: desk.xdotool("search", "--onlyvisible", "--name", "^Allow"))
            assert desk.xdotool("getwindowfocus", "-f") == root
            desk.xdotool("windowfocus", "--sync", main, "key", "ctrl+shift+a")
            eventually(lambda: desk.focused_title() == "Allow write_file from files?")
            desk.xdotool("key", "a", "y")
            assert not note.exists()
            assert len(api.requests) == 1
            eventually(allowed)
            eventually(lambda: "The note is saved." in said())
            assert note.read_text() == "milk"
            result = api.requests[1]["messages"][-1]["content"][0]
            assert result["tool_use_id"] == call["id"]
            assert not result.get("is_error")

            eventually(lambda: desk.focused_title().endswith("Doorsill"))
            desk.xdotool("key", "F2")
            eventually(lambda: desk.focused_title() == "Rename chat")
            desk.xdotool("key", "Escape")  # The keyboard must come back by itself.
            desk.send("Thanks")
            eventually(lambda: "You are welcome." in said())

        with desk.doorsill():
            desk.send("What do I need?")
            eventually(lambda: "Milk." in said())

        assert len(reader.chats()) == 1
        assert said() == [
            "Note that I need milk",
            "I will write it.",
            "The note is saved.",
            "Thanks",
            "You are welcome.",
            "What do I need?",
            "Milk.",
        ]
    assert "The note is saved." in str(api.requests[-1]["messages"])
    assert not (home / "doorsill.log").exists()
