"""What the log panel shows."""

from typing import Literal

from doorsill.core.messages import Command, Event, Value

# MCP's levels, lowest first.
LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
KEPT_LINES = 5000
LINE_LIMIT = 4000

# "log" is an MCP log message; "sent" and "received" are JSON-RPC messages.
Source = Literal["stderr", "stdout", "log", "state", "sent", "received"]


class LogLine(Value, frozen=True):
    time: float
    server: str
    source: Source
    text: str
    level: str = "info"
    seconds: float | None = None  # on a JSON-RPC reply: the time since its request


class WatchLog(Command[list[LogLine]], frozen=True):
    """Start or stop `LogGrew` events. The reply is the lines kept so far."""

    watching: bool = True


class LogGrew(Event, frozen=True):
    """At most 20 a second, of at most 200 lines each."""

    lines: tuple[LogLine, ...]
    skipped: int = 0  # lines that a flood pushed out before these
