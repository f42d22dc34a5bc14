"""What every question's dialog shares: its frame, and its guard against typing ahead."""

import sys
from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence, QPaintEvent, QShortcut
from PySide6.QtWidgets import QApplication, QDialog, QFrame, QLayout, QPushButton, QWidget

from doorsill.core.language import tr
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.dialogs.body import DialogBody
from doorsill.desktop.dialogs.keyboard import TypingWatcher, is_typed_text
from doorsill.desktop.kit.parts import Glyph, beside, screen_room
from doorsill.desktop.kit.text import TextBlock
from doorsill.desktop.kit.widgets import (
    ButtonRole,
    ElidedLabel,
    button,
    column,
    label,
    literal_title,
    row,
    show_or_hide,
    single_shot,
)

Q = TypeVar("Q")

WAKE_MS = 500  # A button that agrees is disabled for this long after its question appears.
CHAT_KEYS = "Alt+C"  # the shortcut of "Allow for this chat"
WIDTH = 620
TALLEST = 720
_MARGIN = 24


class QuestionDialog(QDialog, Generic[Q]):
    """A window that is not modal, so that the chat can be read or stopped meanwhile.

    The dialog leaves the keyboard to someone who is typing. If they begin after it opens, their
    text goes back to the field that they were in. So the focus starts on the scrolling body, where
    no such key answers, and a button that agrees is enabled late.
    """

    fixed_height = 0  # If it is 0, the height follows the content.
    yielded_changed = Signal()
    answered = Signal(object)
    closed = Signal(object)  # the answer to this question and to those queued behind it

    def __init__(self, context: Context, parent: QWidget, icon: str, dismissal: object) -> None:
        super().__init__(parent)
        self.context = context
        self._dismissal = dismissal
        self._shortcuts: list[tuple[QKeySequence, QPushButton]] = []
        self._guarded: list[QPushButton] = []
        self.typing: TypingWatcher | None = None
        self.has_yielded = False  # The dialog has left the keyboard to a user who was typing.
        self._unseen = self._in_background = False
        self._pause_timer = QTimer(self, interval=WAKE_MS)
        self._pause_timer.timeout.connect(self._take_keyboard_if_free)
        self._wake_timer = single_shot(self, WAKE_MS, lambda: self._enable_guarded(True))
        self._wake_timer.setTimerType(Qt.TimerType.PreciseTimer)

        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 1.4)
        font.setWeight(font.Weight.DemiBold)
        self.heading = TextBlock(tr("Question"), font=font, most_lines=3)
        self.heading.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.subheading = ElidedLabel(role="muted")
        self.position = label(role="chip")
        self.position.hide()
        self.body = DialogBody()
        self.above_footer = column(margin=(_MARGIN, 4, _MARGIN, 10))
        self.footer = column(spacing=12, margin=(_MARGIN, 12, _MARGIN, 16))

        titles = column(self.heading, self.subheading, spacing=2)
        self.icon = Glyph(context.theme, icon, "accent", 28)
        margin = (_MARGIN, 20, _MARGIN, 12)
        header = row(beside(self.icon, titles, 12), self.position, margin=margin)
        header.setAlignment(self.position, Qt.AlignmentFlag.AlignTop)
        rule = QFrame()
        rule.setProperty("role", "card")
        rule.setFixedHeight(1)
        parts = (header, self.body, self.above_footer, rule, self.footer)
        self._frame = column(*parts, spacing=0, grow=[self.body])
        self.setLayout(self._frame)
        if isinstance(app := QApplication.instance(), QApplication):
            app.focusWindowChanged.connect(self._activate_on_return)

    @property
    def holds_input(self) -> bool:
        """Whether the user may have entered something here, which closing would lose."""
        return False

    def draw(self, question: Q) -> None:
        """Call `set_content` for this question."""
        raise NotImplementedError

    def escape(self) -> None:
        self.answered.emit(self._dismissal)

    def present(self, question: Q) -> None:
        self.restart_guard()
        self.draw(question)
        self._fit()
        if not self.isVisible():
            self._appear()

    def reopen_at(self, place: QRect) -> None:
        """Open where the last dialog of this kind was, if that is still on the screen."""
        if self.screen().availableVirtualGeometry().contains(place):
            self.setGeometry(place)

    def restart_guard(self) -> None:
        """Disable the guarded buttons and restart their delay, because the question changed."""
        # First, because a button that is disabled hands its focus to a neighbour.
        self.body.setFocus()
        self._wake_timer.stop()
        self._enable_guarded(False)
        self._unseen = True
        self.update()

    def reveal(self, widget: QWidget) -> None:
        """Make room for a part of the body that has changed, and scroll to its top."""

        def settle(rounds: int) -> None:
            if not (content := self.body.widget()) or not content.isAncestorOf(widget):
                return
            self._fit()
            self.body.verticalScrollBar().setValue(widget.mapTo(content, QPoint()).y() - 4)
            # A new size takes a pass of the event loop to reach each nested layout.
            if rounds:
                QTimer.singleShot(0, widget, lambda: settle(rounds - 1))

        self.body.order_tabs()
        settle(4)

    def set_position(self, number: int, total: int) -> None:
        self.position.setText(tr("{number} of {total}", number=number, total=total))
        self.position.setVisible(total > 1)

    def set_content(self, title: str, subheading: str, *items: QWidget | QLayout) -> None:
        self.setWindowTitle(literal_title(title))
        self.heading.set_text(title)
        show_or_hide(self.subheading, subheading)
        self.body.fill(column(*items, None, spacing=12, margin=(_MARGIN, 4, _MARGIN, 4)))

    def guarded_button(
        self, text: str, clicked: Callable[[], object], role: ButtonRole = ""
    ) -> QPushButton:
        """A button that is disabled until each question has been on the screen for a moment."""
        self._guarded.append(widget := button(text, clicked, role))
        return widget

    def add_shortcut(self, keys: str, target: QPushButton) -> None:
        sequence = QKeySequence(keys)
        QShortcut(sequence, self, autoRepeat=False).activated.connect(target.click)
        target.setToolTip(sequence.toString(QKeySequence.SequenceFormat.NativeText))
        # On macOS, Option with a letter types a character, so it never answers from a text field.
        if sys.platform != "darwin" or "Alt" not in keys:
            self._shortcuts.append((sequence, target))

    def take_key(self, event: QKeyEvent) -> bool:
        """Let a shortcut answer from the field that this dialog has left the keyboard to."""
        for sequence, target in self._shortcuts if self.has_yielded and self.isVisible() else ():
            if sequence == QKeySequence(event.keyCombination()):
                if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
                    target.click()
                return True
        return False

    def server_subheading(self, chat: str | None) -> str:
        found = self.context.reader.chat(chat) if chat else None
        if not found:
            return tr("The server is asking, not Claude")
        if not (title := visible(one_line(found.title, 60))):
            return tr("The server is asking, not Claude, during a call in a chat")
        return tr("The server is asking, not Claude, during a call in “{title}”", title=title)

    def paintEvent(self, event: QPaintEvent) -> None:
        # The wait counts from the paint, so that a slow layout cannot use it up.
        if self._unseen:
            self._unseen = False
            self._wake_timer.start()
        super().paintEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and not event.isAutoRepeat():
            self.escape()
        elif self.typing and self.body.hasFocus() and (is_typed_text(event) or self.has_yielded):
            # Keys can still arrive here while the keyboard is on its way back.
            self._set_yielded(self.typing.hand_back(event))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:
            typing = self.has_yielded or bool(self.typing and self.typing.is_typing)
            self._set_yielded(typing and not self.isActiveWindow())
        super().changeEvent(event)

    def reject(self) -> None:
        self.escape()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.accept()
        self.closed.emit(self._dismissal)

    def _appear(self) -> None:
        """Take the keyboard only from Doorsill: keys meant for another program must not answer."""
        self._in_background = QApplication.activeWindow() is None
        self._set_yielded(bool(self.typing and self.typing.is_typing))
        passive = self._in_background or self.has_yielded
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating, passive)
        if not self.has_yielded and (menu := QApplication.activePopupWidget()):
            menu.close()
        if QApplication.activeModalWidget():  # which would block a window that is not modal too
            if self.has_yielded:  # A modal question would block the typing, so it waits.
                return
            self.setModal(True)
        self.show()
        if not passive:
            self.activateWindow()
        elif self.has_yielded and not self._in_background and self.typing and self.typing.field:
            self.typing.field.activateWindow()  # Some platforms activate every new window.
        QApplication.alert(self)

    def _set_yielded(self, yielded: bool) -> None:
        if yielded != self.has_yielded:
            self.has_yielded = yielded
            (self._pause_timer.start if yielded else self._pause_timer.stop)()
            self.yielded_changed.emit()

    def _take_keyboard_if_free(self) -> None:
        """A pause in the middle of a sentence is not enough: the text must be sent or gone."""
        if not self.typing or self.typing.is_typing:
            return
        if not self.isVisible():
            self._appear()
        elif not self.typing.has_draft and QApplication.activeWindow():
            self._set_yielded(False)
            self.restart_guard()
            self.activateWindow()

    def _activate_on_return(self) -> None:
        if self._in_background and self.isVisible() and QApplication.activeWindow():
            self._in_background = False
            if not self.isActiveWindow() and not self.has_yielded:
                self.restart_guard()
                self.activateWindow()

    def _enable_guarded(self, enabled: bool) -> None:
        for widget in self._guarded:
            widget.setEnabled(enabled)

    def _fit(self) -> None:
        """Be tall enough for the content if the screen allows. An open dialog never shrinks."""
        self.ensurePolished()
        room = screen_room(self)
        zoom = self.context.theme.zoom
        width = self.width() if self.isVisible() else min(round(WIDTH * zoom), room.width())
        if self.fixed_height:
            if not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
                self.resize(width, min(round(self.fixed_height * zoom), room.height()))
            return
        content = self.body.widget()
        assert content
        around = self._frame.heightForWidth(width) - self.body.sizeHint().height()
        height = around + max(content.heightForWidth(width), content.minimumSizeHint().height())
        height = min(height + 8, TALLEST, room.height())
        if not self.isVisible():
            self.resize(width, height)
        elif height > self.height():
            self.resize(width, height)
            if (excess := self.geometry().bottom() - room.bottom()) > 0:
                self.move(self.x(), self.y() - excess)
