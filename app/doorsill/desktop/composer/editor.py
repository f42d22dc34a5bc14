"""The text field of the composer."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QInputMethodEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from doorsill.core.text import scrub

MOST_LINES = 10


class Editor(QPlainTextEdit):
    """Plain text that grows with its lines. Enter submits, unless an input method wants it."""

    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.composing = False
        self.setObjectName("editor")
        self.setAccessibleName("Message")
        self.setPlaceholderText("Message Claude")
        self.setTabChangesFocus(True)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def text(self) -> str:
        # `toPlainText` would turn no-break spaces into ordinary ones.
        return scrub(self.document().toRawText()).replace("\u2029", "\n")

    def set_text(self, text: str) -> None:
        self.setPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.End)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.composing:
            QGuiApplication.inputMethod().commit()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
            self.ensureCursorVisible()
        else:
            self.submitted.emit()

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    def _fit(self) -> None:
        document = self.document()
        lines = min(max(document.lineCount(), 1), MOST_LINES)
        text_height = lines * (self.fontMetrics().lineSpacing() + 1)
        self.setFixedHeight(text_height + math.ceil(2 * document.documentMargin()) + 2)
