"""Handing the keyboard back when a dialog closes, which only a window manager does unasked."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication, QDialog, QWidget


class FocusReturn(QObject):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        app = QApplication.instance()
        if isinstance(app, QApplication):
            app.focusWindowChanged.connect(self._watch_active_dialog)

    def _watch_active_dialog(self) -> None:
        if isinstance(dialog := QApplication.activeWindow(), QDialog):
            dialog.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A dialog that closes while the user is in another program must not pull them back.
        if (
            event.type() == QEvent.Type.Hide
            and not event.spontaneous()
            and isinstance(watched, QDialog)
            and watched.isActiveWindow()
        ):
            behind = (watched.parentWidget() or self._window).window()
            if behind.isVisible():
                behind.activateWindow()
        return False
