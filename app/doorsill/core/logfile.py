"""doorsill.log: where failures go that the user's screen does not show."""

import logging
from collections.abc import Callable
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler

from doorsill.core.files import private_opener
from doorsill.core.language import back_in_english
from doorsill.core.paths import Home

_SDK_LOGGERS = ("mcp", "client", "anthropic", "httpx", "httpcore")


class _PrivateLog(RotatingFileHandler):
    """A log file that only its owner can read, and that holds no secret."""

    mask: Callable[[str], str] = str

    def _open(self) -> TextIOWrapper:
        return open(
            self.baseFilename,
            "a",
            encoding="utf-8",
            errors="backslashreplace",
            opener=private_opener,
        )

    def format(self, record: logging.LogRecord) -> str:
        if record.name.startswith(_SDK_LOGGERS):
            # The SDKs quote what they could not parse, which may hold chat text or a secret.
            # So only the place in their code and the type of the exception are kept.
            kind = record.exc_info and record.exc_info[0]
            place = f"{kind.__name__ if kind else record.levelname} at {record.filename}"
            record = logging.makeLogRecord({"name": record.name, "msg": f"{place}:{record.lineno}"})
        return self.mask(back_in_english(super().format(record)))

    def emit(self, record: logging.LogRecord) -> None:
        super().emit(record)
        self.close()  # Other processes rotate the same file. The next record opens it again.

    def handleError(self, record: logging.LogRecord) -> None:
        """Ignore a failure to write the log, because there is nowhere to report it."""


def start_logging(home: Home, process: str) -> logging.Handler:
    handler = _PrivateLog(home.log, maxBytes=1_000_000, backupCount=2, delay=True)
    handler.setFormatter(logging.Formatter(f"%(asctime)s {process} %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
    # Doorsill logs the errors that it works around at this level.
    logging.getLogger("doorsill").setLevel(logging.INFO)
    logging.captureWarnings(True)
    return handler


def mask_log(mask: Callable[[str], str]) -> None:
    """Pass each later line of the log through `mask`."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler, _PrivateLog):
            handler.mask = mask
