"""doorsill.log: where unexpected failures go, instead of the user's screen."""

import logging
import os
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler

from doorsill.core.paths import Home


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        return open(
            self.baseFilename,
            "a",
            encoding="utf-8",
            errors="backslashreplace",
            opener=lambda name, flags: os.open(name, flags, 0o600),
        )

    def emit(self, record: logging.LogRecord) -> None:
        # The SDKs quote what they could not parse, which may hold chat text or a secret.
        if not record.name.startswith(("mcp", "client", "anthropic", "httpx", "httpcore")):
            super().emit(record)
            self.close()  # Other processes rotate the same file. The next record opens it again.

    def handleError(self, record: logging.LogRecord) -> None:
        """A log that cannot be written has nowhere to say so."""


def start_logging(home: Home, process: str) -> logging.Handler:
    handler = _PrivateLog(home.log, maxBytes=1_000_000, backupCount=2, delay=True)
    handler.setFormatter(logging.Formatter(f"%(asctime)s {process} %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
    logging.captureWarnings(True)
    return handler
