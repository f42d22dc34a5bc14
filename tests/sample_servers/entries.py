"""Entries for servers.json that start the sample servers. Keywords become further keys."""

import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def unruly(*quirks, **more):
    """A quick server that misbehaves on request. unruly.py lists its quirks and tools."""
    arguments = ["-I", "-S", str(FOLDER / "unruly.py"), *quirks]
    return {"command": sys.executable, "args": arguments, **more}


def stateless(**more):
    """A well-behaved server of revision 2026-07-28, built on the SDK."""
    return {"command": sys.executable, "args": ["-P", str(FOLDER / "stateless.py")], **more}
