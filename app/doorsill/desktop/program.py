"""The window's life: paint first, then start the event loop and the engine, and end cleanly."""

import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from doorsill.core.errors import DoorsillError
from doorsill.core.paths import RESOURCES, Home
from doorsill.core.settings import SettingsChanged
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import EngineClient
from doorsill.desktop.main_window import MainWindow
from doorsill.desktop.state import WindowState
from doorsill.desktop.theme import Theme
from doorsill.storage.reader import Reader

if TYPE_CHECKING:
    import asyncio

# A cancelled task needs a turn of the loop for each `await` that it unwinds through.
UNWINDING_TURNS = 20


class Program:
    """Builds every long-lived object, in one place."""

    def __init__(self, app: QApplication, home: Home) -> None:
        self._app = app
        self._loop: asyncio.AbstractEventLoop | None = None
        self.state = WindowState(home.window_state)
        theme = Theme(app, self.state.saved.theme)
        self.context = Context(EngineClient(), Reader(home.database), theme, home)
        self.window = MainWindow(self.context, self.state)
        self.window.painted.connect(self._start)
        self.context.engine.on(SettingsChanged, self._follow_settings, self.window)

    def open(self) -> None:
        self.window.show()

    def take_over_process(self) -> None:
        """Send logging, unexpected exceptions and signals our way. Call it after `painted`."""
        from doorsill.core.logfile import start_logging

        start_logging(self.context.home, "window")
        sys.excepthook = lambda _kind, error, _trace: self.window.banner.unexpected(error)
        if self._loop:
            self._loop.set_exception_handler(
                lambda _, details: self.window.banner.unexpected(
                    details.get("exception") or RuntimeError(details["message"])
                )
            )
            with suppress(NotImplementedError):  # Windows
                for number in (signal.SIGINT, signal.SIGTERM):
                    self._loop.add_signal_handler(number, self._app.exit)

    def close(self) -> None:
        """Save the drafts, and stop the engine with its servers."""
        self.window.close()
        self.state.close()
        self.context.engine.stop()
        if self._loop:
            self._close_loop(self._loop)
        self.context.reader.close()

    def _start(self) -> None:
        import asyncio

        import qasync

        self._loop = qasync.QEventLoop(self._app, already_running=True)
        asyncio.set_event_loop(self._loop)
        with suppress(DoorsillError):  # The engine meets the same trouble, and explains it.
            self.context.home.create()
        self.window.finish()
        self.context.engine.start()
        self._app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "doorsill.svg")))
        # In a turn of its own, so that keys typed meanwhile are not held up.
        QTimer.singleShot(0, self.window, self.window.chat.load_transcript)

    def _close_loop(self, loop: "asyncio.AbstractEventLoop") -> None:
        import asyncio

        for _ in range(UNWINDING_TURNS):
            if asyncio.all_tasks(loop):
                self._app.processEvents()
        # WORKAROUND: qasync 0.28 cannot leave a loop that it joined while it was running:
        # `stop` would tell Qt to exit a second time, and the loop would stay the running one.
        loop._QEventLoop__is_running = False  # type: ignore[attr-defined]
        asyncio.events._set_running_loop(None)
        asyncio.set_event_loop(None)
        loop.close()
        self._loop = None

    def _follow_settings(self, event: SettingsChanged) -> None:
        self.context.theme.choose(event.settings.theme)
        self.state.saved.theme = event.settings.theme
        self.state.save_soon()
