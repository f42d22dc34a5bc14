"""What the log panel shows."""

from typing import Literal

from doorsill.core.messages.base import Command, Event, Value

# MCP's levels, lowest first.
LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
KEPT_LINES = 5000  # of each server's log, and again of its JSON-RPC messages
KEPT_BYTES = 4_000_000  # of all of them together
LINE_LIMIT = 4000

# "log" is an MCP log message; "sent" and "received" are JSON-RPC messages.
LogSource = Literal["stderr", "stdout", "log", "state", "sent", "received"]
WIRE = ("sent", "received")


class LogLine(Value, frozen=True):
    time: float
    server: str
    source: LogSource
    text: str
    level: str = "info"
    seconds: float | None = None  # on a JSON-RPC reply: the time since its request


class WatchLog(Command[list[LogLine]], frozen=True):
    """Start or stop `LogGrew` events. The reply is the lines kept so far."""

    watching: bool = True
    server: str = ""  # empty: all of them, each with an equal share of the reply
    wire: bool | None = None  # only the JSON-RPC messages, or only the rest; None: both


class LogGrew(Event, frozen=True):
    """New log lines. At most 20 events come a second, each with up to 200 lines of a server."""

    lines: tuple[LogLine, ...]
    skipped: int = 0  # lines that a flood pushed out before these
