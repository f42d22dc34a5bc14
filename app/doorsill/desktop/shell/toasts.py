"""Short notes that float over the top of the page and go by themselves."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QFrame, QWidget

from doorsill.desktop.kit.widgets import ElidedLabel, button, column, row, single_shot

NOTE_MS = 3000
MARGIN = 12


class Toast(QFrame):
    expired = Signal()

    def __init__(self, action: tuple[str, Callable[[], object]] | None = None) -> None:
        super().__init__()
        self.setObjectName("toast")
        self.words = ElidedLabel()
        self.timer = single_shot(self, 0, self._expire)
        self.setLayout(line := row(self.words, margin=(14, 4, 6, 4) if action else (14, 8, 14, 8)))
        if action:
            line.addWidget(act := button(*action, "quiet"))
            act.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.hide()

    def say(self, text: str, milliseconds: int) -> None:
        from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent

        self.words.setText(text)
        self.show()
        self.timer.start(milliseconds)
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def withdraw(self) -> None:
        self.timer.stop()
        self.hide()

    def _expire(self) -> None:
        if self.underMouse():  # The user may be about to click.
            self.timer.start(NOTE_MS)
        else:
            self.hide()
            self.expired.emit()


class Toasts(QWidget):
    """Holds the toasts over `page`, in no layout, so that nothing moves when one appears."""

    def __init__(self, page: QWidget) -> None:
        super().__init__(page)
        self._page = page
        self._layout = column()
        self.setLayout(self._layout)
        self.note = self.add(Toast())
        page.installEventFilter(self)
        self.show()

    def add(self, toast: Toast) -> Toast:
        self._layout.addWidget(toast, 0, Qt.AlignmentFlag.AlignHCenter)
        return toast

    def say(self, text: str) -> None:
        self.note.say(text, NOTE_MS)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._place()
        return super().event(event)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        room, wanted = self._page.width(), self._layout.sizeHint()
        width = min(wanted.width(), room - 2 * MARGIN)
        self.setGeometry((room - width) // 2, MARGIN, width, wanted.height())
        self.raise_()
