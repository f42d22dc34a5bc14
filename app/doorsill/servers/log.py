"""One server's lines for the log."""

import time
from collections.abc import Callable
from typing import Literal

from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.logs import LEVELS, LINE_LIMIT, LogLine, LogSource
from doorsill.core.text import as_text, counted
from doorsill.servers import limits
from doorsill.servers.json_values import part
from doorsill.servers.owner import Owner

_KEPT_WORKAROUNDS = 50
WorkaroundKind = Literal["repaired", "set-aside"]


class ServerLog:
    """Passes one server's lines to the owner, and collects the faults that were worked around."""

    def __init__(
        self, server: str, owner: Owner, on_workaround: Callable[[], None] = lambda: None
    ) -> None:
        self.server = server
        self.workarounds: dict[str, WorkaroundKind] = {}  # by their text
        self._on_workaround = on_workaround
        self._owner = owner
        self._second = 0
        self._written = 0

    def write(
        self,
        source: LogSource,
        text: str | bytes,
        level: str = "info",
        seconds: float | None = None,
    ) -> None:
        """Log a line, unless the server is flooding."""
        second = int(time.monotonic())
        if second != self._second:
            if (dropped := self._written - limits.LOG_LINES_PER_SECOND) > 0:
                self.state(f"Left out {counted(dropped, 'line')} of a flood.", "warning")  # English
            self._second, self._written = second, 0
        self._written += 1
        if self._written <= limits.LOG_LINES_PER_SECOND:
            self._log(source, text, level, seconds)

    def message(self, params: JsonObject) -> None:
        """Log the parameters of `notifications/message`."""
        text, logger = as_text(params.get("data", ""), indent=0), part(params, "logger", str)
        level = params["level"] if params.get("level") in LEVELS else "info"
        self.write("log", f"{logger}: {text}" if logger else text, level)

    def state(self, text: str, level: str = "info") -> None:
        self._log("state", text, level, None)

    def workaround(self, text: str, kind: WorkaroundKind = "repaired") -> None:
        """Log a fault of the server that was worked around, unless it has been logged before."""
        if text not in self.workarounds and len(self.workarounds) < _KEPT_WORKAROUNDS:
            self.workarounds[text] = kind
            self.state(text, "warning")
            self._on_workaround()

    def _log(self, source: LogSource, text: str | bytes, level: str, seconds: float | None) -> None:
        if isinstance(text, bytes):
            text = text[: LINE_LIMIT * 4].decode(errors="replace")
        if len(text) > LINE_LIMIT:
            text = text[: LINE_LIMIT - 1] + "…"
        self._owner.log(LogLine(time.time(), self.server, source, text, level, seconds))
