"""Telling a held key from a pressed one on X11, where Qt often fails to.

X11 repeats a key as a release and a press with the same time. Qt marks the pair only if the press
has already arrived when it reads the release. Unmarked, a held Alt+A would allow call after call.
"""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent

from doorsill.desktop.kit.widgets import ENTER_KEYS

SAME_MOMENT_MS = 2
# These keys answer, send or delete. Any other key may as well count as pressed again.
DECISIVE = (Qt.Key.Key_Escape, *ENTER_KEYS, Qt.Key.Key_Delete)


class HeldKeys(QObject):
    """Marks the repeats that Qt missed, and keeps them from shortcuts, in every window."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._released_key, self._released_at = 0, 0
        if isinstance(app := QGuiApplication.instance(), QGuiApplication):
            app.focusWindowChanged.connect(self._watch_focus_window)
        self._watch_focus_window()

    def _watch_focus_window(self) -> None:
        # A filter on the application would be called for each event of each widget.
        if window := QGuiApplication.focusWindow():
            window.installEventFilter(self)

    def eventFilter(self, window: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.isAutoRepeat():
            return False
        key, modifiers = event.key(), event.modifiers()
        if event.type() == QEvent.Type.KeyRelease:
            self._released_key, self._released_at = key, event.timestamp()
            return False
        gap = abs(event.timestamp() - self._released_at)
        held = key == self._released_key and gap <= SAME_MOMENT_MS
        if not (held and (key in DECISIVE or modifiers == Qt.KeyboardModifier.AltModifier)):
            return False
        if event.type() == QEvent.Type.KeyPress:
            repeat = QKeyEvent(event.type(), key, modifiers, event.text(), True)
            QGuiApplication.sendEvent(window, repeat)
        event.accept()  # An accepted ShortcutOverride triggers no shortcut.
        return True
