"""The rounded box around the editor, with the model picker and Send or Stop."""

from PySide6.QtCore import QRectF, Signal, SignalInstance
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from doorsill.core.language import tr, tr_plural
from doorsill.core.text import one_line
from doorsill.desktop.composer.editor import MessageEditor
from doorsill.desktop.composer.models import ModelPicker
from doorsill.desktop.composer.outbox import PromptDraft
from doorsill.desktop.context import Context
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    icon_button,
    label,
    row,
)

RADIUS = 14
WHILE_WORKING = tr("Enter steers Claude now. Alt+Enter waits until the turn ends.")


class QueuedStrip(QFrame):
    """A message that waits: for Claude's next step, or for the turn to end."""

    def __init__(self, heading: str, switch: QWidget, edit: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "well")
        self.words = ElidedLabel()
        title = label(heading, "muted", wrap=False)
        self.setLayout(row(title, self.words, switch, edit, margin=(8, 2, 2, 2), grow=[self.words]))

    def show_draft(self, draft: PromptDraft) -> None:
        pieces = (
            tr_plural("{count} attachment", "{count} attachments", len(draft.attachments))
            if draft.attachments
            else ""
        )
        self.words.setText(" · ".join(filter(None, (pieces, one_line(draft.text, 200)))))
        self.setVisible(bool(draft))


class Composer(QWidget):
    submitted = Signal()
    stop_requested = Signal()
    unqueue_requested = Signal()
    steer_requested = Signal()  # with the queued message
    hold_requested = Signal()
    withdraw_requested = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._theme = theme = context.theme
        self._working = self._attached = self._waiting = False
        self.queued: QueuedStrip | None = None
        self.steering: QueuedStrip | None = None
        self.editor = MessageEditor()
        self.models = ModelPicker(context)
        self.send_button = icon_button(icon(theme, "send", "on_accent"), tr("Send"), self.submit)
        self.stop_button = icon_button(icon(theme, "stop", "text"), tr("Stop"), self._stop)
        self.send_button.setObjectName("send")
        self.stop_button.setObjectName("stop")
        self._controls = row(STRETCH, self.models, self.stop_button, self.send_button, spacing=4)
        self._layout = column(self.editor, self._controls, spacing=4, margin=(12, 10, 10, 10))
        self.setLayout(self._layout)
        self.editor.submitted.connect(self.submit)
        self.editor.textChanged.connect(self._show_buttons)
        if isinstance(app := QApplication.instance(), QApplication):
            app.focusChanged.connect(self._show_focus)
        self._show_buttons()

    def add_controls(self, leading: list[QWidget], after_model: list[QWidget]) -> None:
        for widget in reversed(leading):
            self._controls.insertWidget(0, widget)
        for widget in after_model:
            self._controls.insertWidget(self._controls.indexOf(self.stop_button), widget)

    def add_tray(self, tray: QWidget) -> None:
        self._layout.insertWidget(self._layout.indexOf(self.editor), tray)

    def show_attached(self, attached: bool) -> None:
        self._attached = attached
        self._show_buttons()

    def show_waiting(self, waiting: bool) -> None:
        if waiting != self._waiting:
            self._waiting = waiting
            self.send_button.setIcon(icon(self._theme, "clock" if waiting else "send", "on_accent"))
            self.send_button.setToolTip(
                tr("Sends once the attachments are read") if waiting else tr("Send")
            )

    def submit(self) -> None:
        self.editor.setFocus()
        self.submitted.emit()

    def show_turn(self, working: bool, queued: PromptDraft, steering: PromptDraft) -> None:
        self._working = working
        self._show_buttons()
        self.editor.setPlaceholderText(WHILE_WORKING if working else tr("Message Claude"))
        if (queued or steering) and not self.queued:
            self.queued = QueuedStrip(
                tr("After this turn"),
                self._strip_button(tr("Send now"), tr("Send now"), self.steer_requested),
                self._strip_button(
                    tr("Edit"), tr("Edit the queued message"), self.unqueue_requested
                ),
            )
            self.steering = QueuedStrip(
                tr("Before the next call"),
                self._strip_button(tr("Hold"), tr("Hold until the turn ends"), self.hold_requested),
                self._strip_button(
                    tr("Edit"), tr("Edit the waiting message"), self.withdraw_requested
                ),
            )
            self._layout.insertWidget(0, self.queued)
            self._layout.insertWidget(0, self.steering)
        if self.queued and self.steering:
            self.queued.show_draft(queued)
            self.steering.show_draft(steering)

    def _strip_button(self, text: str, name: str, signal: SignalInstance) -> QWidget:
        made = button(text, signal.emit, "quiet")
        made.clicked.connect(lambda: self.editor.setFocus())
        made.setAccessibleName(name)
        made.setToolTip(name)
        return made

    def paintEvent(self, _: QPaintEvent) -> None:
        edge = "accent" if self.editor.hasFocus() else "border_strong"
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self._theme.colour(edge), 1))
            painter.setBrush(self._theme.colour("raised"))
            inside = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
            painter.drawRoundedRect(inside, RADIUS, RADIUS)

    def mousePressEvent(self, _: QMouseEvent) -> None:
        self.editor.setFocus()

    def _show_focus(self) -> None:
        self.update()

    def _show_buttons(self) -> None:
        written = self._attached or not self.editor.document().isEmpty()
        if self.stop_button.hasFocus() and not self._working:
            self.editor.setFocus()
        self.stop_button.setVisible(self._working)
        self.send_button.setVisible(written or not self._working)
        self.send_button.setEnabled(written)

    def _stop(self) -> None:
        self.editor.setFocus()
        self.stop_requested.emit()
