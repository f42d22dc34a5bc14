"""What a Mac's user expects of a window: a Window menu, and a program that outlives it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar, QWidget

from doorsill.core.language import tr


class MacWindowMenu(QObject):
    """Closing the window leaves its turns running, and the Dock's icon brings it back."""

    def __init__(self, app: QApplication, bar: QMenuBar, come_forward: Callable[[], None]) -> None:
        super().__init__(bar)
        self._window, self._come_forward = bar.window(), come_forward
        app.setQuitOnLastWindowClosed(False)
        # Qt reports a click on the Dock's icon as this change, also if the program was active.
        app.applicationStateChanged.connect(self._reopen)
        self.menu = QMenu(tr("Window"), bar)
        bar.insertMenu(bar.actions()[-1], self.menu)  # Help stays last.
        self._add(tr("Minimise"), "Ctrl+M", self._window.showMinimized)
        self._add(tr("Zoom"), "", self._zoom)
        self._add(tr("Close window"), "Ctrl+W", lambda: self._front().close())
        self.menu.addSeparator()
        self._add(tr("Show Doorsill"), "", come_forward)

    def _add(self, text: str, keys: str, run: Callable[[], object]) -> None:
        action = self.menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)
        action.setAutoRepeat(False)
        action.setMenuRole(QAction.MenuRole.NoRole)
        action.triggered.connect(lambda: run())

    def _front(self) -> QWidget:
        return QApplication.activeWindow() or self._window

    def _zoom(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowMaximized)

    def _reopen(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive and not self._window.isVisible():
            self._come_forward()
