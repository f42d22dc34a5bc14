"""Opening the window, or saying why that cannot be done."""

import gc
import os
import signal
import sys
from typing import TYPE_CHECKING

from doorsill.desktop.qt_loading import load_qt

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

NO_WINDOW = 2


def main() -> int:
    """Run the window until it is closed."""
    if sys.platform == "linux" and not any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    ):
        return _explain("there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set).")
    # Until the event loop takes the signal over, there is nothing to put away.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # Starting up makes many objects and no garbage.
    try:
        load_qt()
        app = _application()
    except ImportError as error:
        return _explain(f"Qt cannot load: {error}.\nInstall what it names, and try again.")

    from doorsill.core.paths import Home
    from doorsill.desktop.program import Program

    program = Program(app, Home.locate())
    program.window.painted.connect(program.take_over_process)
    program.window.painted.connect(gc.freeze)
    program.window.painted.connect(gc.enable)
    program.open()
    status = app.exec()
    program.close()
    return status


def _application() -> "QApplication":
    """Qt aborts when it cannot reach the display, so its last words are caught first."""
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    said: list[str] = []

    def listen(kind: QtMsgType, _: object, text: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            details = "".join(f"\n  {line}" for line in said or [text])
            os._exit(_explain(f"Qt cannot use the display.{details}"))
        said.append(text)

    qInstallMessageHandler(listen)
    # The theme is made for Fusion. `setStyle` would have PySide6 build QStyle's many enums.
    app = QApplication(["doorsill", "-style", "fusion"])
    qInstallMessageHandler(None)
    app.setApplicationName("Doorsill")
    app.setDesktopFileName("doorsill")
    return app


def _explain(cause: str) -> int:
    print(
        f"Doorsill cannot open its window: {cause}\n"
        'To chat in the terminal, run: doorsill ask "your question"',
        file=sys.stderr,
        flush=True,
    )
    return NO_WINDOW
