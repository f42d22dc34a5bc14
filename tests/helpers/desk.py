"""The real program on a real X server, with no window manager, driven by its keyboard."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

from helpers.programs import need, running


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
