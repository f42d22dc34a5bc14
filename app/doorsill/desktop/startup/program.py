"""The window's life: paint first, then start the engine and build the rest, and end cleanly."""

import sys

from PySide6.QtCore import QEventLoop, QObject
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from doorsill.core.messages.settings import SettingsChanged
from doorsill.core.paths import RESOURCES, Home
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import EngineClient
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.main_window import MainWindow
from doorsill.desktop.state import WindowState
from doorsill.storage.reader import Reader


class Program(QObject):
    """Builds every long-lived object, in one place. `start` and `close` need an asyncio loop."""

    def __init__(self, app: QApplication, home: Home) -> None:
        super().__init__()
        self._app = app
        self.started = False
        self.state = WindowState(home.window_state)
        theme = Theme(app, self.state.saved.theme, self.state.saved.zoom)
        self.context = Context(EngineClient(), Reader(home.database), theme, home)
        self.state.hide_secrets(self.context.engine)
        self.window = MainWindow(self.context, self.state)
        self.context.engine.on(SettingsChanged, self._follow_settings, self.window)

    def show_until_painted(self) -> None:
        loop = QEventLoop()
        self.window.painted.connect(loop.quit)
        self.window.show()
        loop.exec()

    def start(self) -> None:
        """Start the engine, and build what the first paint did without."""
        from doorsill.desktop.kit.file_pickers import FileDrops
        from doorsill.desktop.shell.actions import MAC
        from doorsill.desktop.shell.caret import CaretBlinkTimeout
        from doorsill.desktop.shell.held_keys import HeldKeys
        from doorsill.desktop.shell.watchers import FileWatcher

        FileWatcher(self.context, self.window)
        self.context.engine.start()
        self.window.build_the_rest()
        # On macOS this sets the Dock's icon, and the bundle has one with Apple's margin.
        if not (MAC and ".app/Contents/MacOS/" in sys.executable):
            self._app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "doorsill.svg")))
        if MAC:
            from doorsill.desktop.shell.mac_window import MacWindowMenu

            MacWindowMenu(self._app, self.window.menuBar(), self.window.come_forward)
        # The native window sees a drag before the composer, which would attach the bundle.
        self.window.setAcceptDrops(True)
        self._drops = FileDrops(
            self.window.windowHandle(), lambda paths: self.open_bundle(*paths), _only_bundles
        )
        CaretBlinkTimeout(self._app, self.window.chat.composer.editor)
        if self._app.platformName() == "xcb":
            HeldKeys(self)
        self.started = True

    def open_bundle(self, *paths: str) -> None:
        for path in filter(None, paths):
            self.window.show_servers().open_bundle(path)

    async def close(self) -> None:
        """Once the window is closed: finish deleting, save the drafts, and stop the engine."""
        if self.started:
            await self.window.shut_down()
        await self.state.finish_check()
        self.state.close()
        await self.context.engine.stop()
        self.context.reader.close()
        await self.window.finish_restore()

    def _follow_settings(self, event: SettingsChanged) -> None:
        self.context.theme.choose(event.settings.theme)
        self.state.saved.theme = event.settings.theme
        self.state.save_soon()


def _only_bundles(paths: list[str]) -> list[str]:
    return paths if all(path.lower().endswith((".mcpb", ".dxt")) for path in paths) else []
