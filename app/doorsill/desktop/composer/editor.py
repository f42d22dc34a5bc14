"""The text field of the composer."""

import math
import sys
from collections.abc import Callable

from PySide6.QtCore import QMimeData, QSizeF, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QGuiApplication, QInputMethodEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QTextEdit

from doorsill.core.language import tr
from doorsill.core.text import scrub
from doorsill.desktop.kit.widgets import ENTER_KEYS, exact_text

MOST_LINES = 10


class MessageEditor(QTextEdit):
    """Plain text that grows with its lines. Enter submits, unless an input method wants it."""

    submitted = Signal()
    sign_typed = Signal()  # "@" or "/"

    def __init__(self) -> None:
        super().__init__()
        self.composing = False
        self.holds = False  # The last Enter came with Alt. Whoever sends the message resets this.
        # This callback sees each paste first, and returns whether it took it.
        self.take_paste: Callable[[QMimeData], bool] = lambda _: False
        self.setObjectName("editor")
        self.setAccessibleName(tr("Message"))
        self.setPlaceholderText(tr("Message Claude"))
        # QPlainTextEdit would align right-to-left lines at the left.
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit(QSizeF())

    def text(self) -> str:
        return scrub(exact_text(self.document()))

    def set_text(self, text: str) -> None:
        self.setPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.End)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if _is_menu_key(event):
            event.ignore()  # Alt+A, still held after its dialog closed, must not type here.
        elif event.key() not in ENTER_KEYS:
            super().keyPressEvent(event)
            self._note_sign(event.text())
        elif self.composing:
            QGuiApplication.inputMethod().commit()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
            self.ensureCursorVisible()
        elif not event.isAutoRepeat():  # Enter may still be held from a dialog that just closed.
            self.holds = bool(event.modifiers() & Qt.KeyboardModifier.AltModifier)
            self.submitted.emit()

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.composing = bool(event.preeditString())
        super().inputMethodEvent(event)
        self._note_sign(event.commitString())

    def canInsertFromMimeData(self, data: QMimeData) -> bool:
        return data.hasImage() or data.hasUrls() or data.hasText()

    def insertFromMimeData(self, data: QMimeData) -> None:
        if not self.take_paste(data):
            super().insertFromMimeData(data)

    def _note_sign(self, typed: str) -> None:
        if typed in ("@", "/"):
            self.sign_typed.emit()

    def _fit(self, text: QSizeF) -> None:
        line = math.ceil(QFontMetricsF(self.font()).height())
        margins = 2 * self.document().documentMargin()
        height = min(max(text.height(), line + margins), MOST_LINES * line + margins)
        self.setFixedHeight(math.ceil(height))


def _is_menu_key(event: QKeyEvent) -> bool:
    """Alt with a letter. On macOS that key is Option, which types characters."""
    alt = event.modifiers() == Qt.KeyboardModifier.AltModifier
    return alt and event.text().isalpha() and sys.platform != "darwin"
