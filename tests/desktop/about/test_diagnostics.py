import json
import logging

from PySide6.QtWidgets import QApplication

from doorsill.core.logfile import start_logging
from doorsill.core.paths import Home
from doorsill.core.release import version_order
from helpers.servers import write_servers

FORGED = 'Private\n  File "/home/private/diary.py", line 3, in private\nPrivateError: private'


def log_failures():
    handler = start_logging(Home.locate(), "engine")
    for fail in (lambda: version_order("private"), lambda: json.loads("private")):
        try:
            fail()
        except ValueError as error:
            error.add_note(FORGED)
            logging.getLogger("doorsill").error(
                "private", exc_info=ExceptionGroup("private", [error])
            )
    logging.getLogger().removeHandler(handler)
    logging.captureWarnings(False)
    handler.close()


def test_diagnostics_name_servers_and_code_places_and_nothing_private(window, home, api, caplog):
    write_servers(home, mail={"command": "private", "env": {"A": "private"}, "disabled": True})
    log_failures()
    assert "PrivateError" in (home / "doorsill.log").read_text()
    window.open().main.run("diagnostics")
    report = QApplication.clipboard().text()
    assert "mail: disabled" in report
    assert "ValueError at doorsill/core/release.py:" in report
    assert "JSONDecodeError at json/decoder.py:" in report
    assert "private" not in report.lower()
    assert api.key not in report
    assert str(home) not in report
