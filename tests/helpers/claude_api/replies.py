"""What a test can script: blocks, whole replies and recordings of real ones."""

import secrets
import threading
from dataclasses import dataclass, field
from pathlib import Path

import pytest

RECORDINGS = Path(__file__).resolve().parents[4] / "shared" / "streams"


def fresh_id(prefix):
    return f"{prefix}_{secrets.token_hex(12)}"


def text(words, **more):
    return {"type": "text", "text": words, **more}


def thinking(words=""):
    """Signed when it is sent. Recent models send it empty unless the request sets `display`."""
    return {"type": "thinking", "thinking": words}


def tool_use(name, input=None, **more):
    """A call of the tool named `name`, else of the one ending in `__name`, else of no tool.

    An `input` that is a string is streamed as it stands, so it can be broken JSON.
    """
    input = {} if input is None else input
    return {"type": "tool_use", "id": fresh_id("toolu"), "name": name, "input": input, **more}


def server_tool_use(name, input=None):
    return tool_use(name, input, type="server_tool_use", id=fresh_id("srvtoolu"))


@dataclass
class Reply:
    """One answer and the way it is streamed.

    The events are message_start, then each block's start, deltas and stop, then message_delta
    and message_stop. So after 3 events, one delta of the first block has arrived.
    """

    blocks: list | str = field(default_factory=list)
    stop_reason: str | None = None  # tool_use or end_turn unless given
    usage: dict | None = None  # laid over the simulated figures
    stop_details: dict | None = None
    container: dict | str | None = None
    chunk: int = 24  # characters in a delta
    delay: float = 0  # seconds between events
    gate: threading.Event | tuple | None = None  # an event, or (gate_after, event)
    gate_after: int = 3  # the stream stalls here until the gate is set
    cut_after: int | None = None  # the connection is cut
    end_after: int | None = None  # the body ends cleanly
    error_after: tuple | None = None  # (N, error type): an error event ends the stream
    junk_after: int | None = None  # an event that is not JSON
    recorded: bytes | None = field(default=None, repr=False)  # sent in place of `blocks`

    def __post_init__(self):
        blocks = [self.blocks] if isinstance(self.blocks, str | dict) else self.blocks
        self.blocks = [text(block) if isinstance(block, str) else block for block in blocks]
        if isinstance(self.gate, tuple):
            self.gate_after, self.gate = self.gate
        if isinstance(self.container, str):
            self.container = {"id": self.container, "expires_at": "2099-01-01T00:00:00Z"}


def recording(name, **streaming):
    """A real reply, byte for byte. Skips the test where the recordings are absent."""
    if not RECORDINGS.is_dir():
        pytest.skip("The recorded API streams are not beside this checkout")
    recorded = (RECORDINGS / f"{name.removesuffix('.sse')}.sse").read_bytes()
    return Reply(recorded=recorded, **streaming)


def recording_names():
    return sorted(path.stem for path in RECORDINGS.glob("*.sse"))
