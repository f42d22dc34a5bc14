"""Ending what a server has left running when its keeper was killed and could not."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from doorsill.servers.keeper import KILL_SECONDS

# A daemon leaves its parent, its group and its session, but takes its environment along.
MARK = "DOORSILL_LAUNCH"

if sys.platform == "linux":

    def end_marked(mark: str) -> None:
        """Blocks until no process has this value of `MARK`. Repeats, for what forks meanwhile."""
        wanted, deadline = f"{MARK}={mark}".encode(), time.monotonic() + KILL_SECONDS
        while _kill_each(wanted) and time.monotonic() < deadline:
            time.sleep(0.005)

    def _kill_each(wanted: bytes) -> bool:
        found = False
        for folder in Path("/proc").iterdir():
            with suppress(OSError, ValueError):
                pid = int(folder.name)
                if wanted in (folder / "environ").read_bytes().split(b"\0"):
                    os.kill(pid, signal.SIGKILL)
                    found = True
        return found
