"""Knowing whether the user is typing, so that a question takes no key that was meant elsewhere."""

import time
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QTextEdit, QWidget
from shiboken6 import isValid

from doorsill.desktop.kit.widgets import ENTER_KEYS

PAUSE_SECONDS = 3.0


def is_typed_text(event: QKeyEvent) -> bool:
    commands = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
    # Windows reports AltGr as both of these keys.
    is_command = event.modifiers() & commands not in (Qt.KeyboardModifier.NoModifier, commands)
    is_text = bool(event.text()) and event.text().isprintable()
    return (is_text or event.key() == Qt.Key.Key_Backspace) and not is_command


class TypingWatcher(QObject):
    """Follows the text field that has the focus, outside the questions' own dialogs."""

    def __init__(self, parent: QObject, ignored: type[QWidget]) -> None:
        super().__init__(parent)
        # This callback sees each key of the field first, and returns whether it took it.
        self.take_key: Callable[[QKeyEvent], bool] = lambda _: False
        self._ignored = ignored
        self._field: QWidget | None = None
        self._last_key = -PAUSE_SECONDS
        if isinstance(app := QApplication.instance(), QApplication):
            app.focusChanged.connect(self._follow_focus)
        self._follow_focus(None, QApplication.focusWidget())

    @property
    def field(self) -> QWidget | None:
        """The field that the user was in last, unless they have moved on to another control."""
        field = self._field
        return field if field and isValid(field) and field.isVisible() else None

    @property
    def is_typing(self) -> bool:
        return self.field is not None and time.monotonic() - self._last_key < PAUSE_SECONDS

    @property
    def has_draft(self) -> bool:
        field = self.field
        if isinstance(field, QTextEdit | QPlainTextEdit):
            return not field.document().isEmpty()
        return isinstance(field, QLineEdit) and bool(field.text())

    def hand_back(self, event: QKeyEvent) -> bool:
        """Give a key, and the keyboard, back to the field. Returns False if there is none."""
        if not (field := self.field):
            return False
        field.activateWindow()
        key = QKeyEvent(event.type(), event.key(), event.modifiers(), event.text())
        QGuiApplication.sendEvent(field, key)
        return True

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and self.take_key(event):
            event.accept()  # An accepted ShortcutOverride opens no menu.
            return True
        if event.type() == QEvent.Type.InputMethod:
            if event.preeditString() or event.commitString():  # type: ignore[attr-defined]
                self._last_key = time.monotonic()
        elif event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            sends = (
                event.key() in ENTER_KEYS
                and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            )
            self._last_key = -PAUSE_SECONDS if sends else time.monotonic()
        return False

    def _follow_focus(self, _: QWidget | None, now: QWidget | None) -> None:
        if now is None or now is self._field or isinstance(now.window(), self._ignored):
            return
        if self._field and isValid(self._field):
            self._field.removeEventFilter(self)
        editable = isinstance(now, QLineEdit | QTextEdit | QPlainTextEdit) and not now.isReadOnly()
        self._field, self._last_key = now if editable else None, -PAUSE_SECONDS
        if editable:
            now.installEventFilter(self)
