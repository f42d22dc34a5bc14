"""Frames, notes and empty states that pages and dialogs share."""

from collections.abc import Callable

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFocusEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QLayout,
    QMessageBox,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from doorsill.core.language import tr
from doorsill.desktop.kit.icons import paint_icon
from doorsill.desktop.kit.text import TextBlock
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import (
    LayoutItem,
    Margin,
    button,
    centred,
    column,
    label,
    row,
    show_or_hide,
    takes_tab,
)

ADVICE_WIDTH = 440


class Glyph(QWidget):
    """An icon beside text."""

    def __init__(self, theme: Theme, name: str, token: str = "muted", size: int = 16) -> None:
        super().__init__()
        self._theme, self._name, self._token = theme, name, token
        self.setFixedSize(size, size)

    def set_name(self, name: str) -> None:
        self._name = name
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_icon(painter, self.rect(), self._name, self._theme.hex(self._token))


def beside(glyph: Glyph, content: QWidget | QLayout, spacing: int = 8) -> QLayout:
    """`content` with an icon at its top left."""
    layout = row(glyph, content, spacing=spacing, grow=[content])
    layout.setAlignment(glyph, Qt.AlignmentFlag.AlignTop)
    return layout


def framed(role: str, *items: LayoutItem, margin: Margin = 12) -> QFrame:
    return frame_around(column(*items, margin=margin), role)


def frame_around(layout: QLayout, role: str = "") -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


def boxed(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def discard(widget: QWidget | None) -> None:
    """Remove a widget, which may be in the middle of handling the click that replaces it."""
    if widget:
        widget.hide()
        widget.deleteLater()


class Callout(QFrame):
    """A warning or a failure. It is hidden while it has nothing to say."""

    def __init__(
        self, theme: Theme, text: str = "", *, failure: bool = False, most_lines: int = 6
    ) -> None:
        super().__init__()
        self.setProperty("role", "failure" if failure else "caution")
        self._text = TextBlock(
            tr("Problem") if failure else tr("Warning"), text, most_lines=most_lines
        )
        glyph = Glyph(theme, "warning", "danger" if failure else "warning")
        self._box = column(beside(glyph, self._text), margin=12)
        self.setLayout(self._box)
        if not text:
            self.hide()

    def attach(self, widget: QWidget) -> None:
        self._box.addWidget(widget)

    def text(self) -> str:
        return self._text.toPlainText()

    def say(self, text: str) -> None:
        self._text.set_text(text)
        self.setVisible(bool(text))


class CachedColumn(QVBoxLayout):
    """A column that remembers its height at each width, for the repeated parts of a long page.

    A scroll area asks about several widths in turn, and Qt's layouts remember only the last, so
    all text would be wrapped again for each question.
    """

    def __init__(self, *widgets: QWidget, spacing: int) -> None:
        self._heights: dict[int, tuple[int, int]] = {}  # the preferred and the least
        super().__init__()
        self.setSpacing(spacing)
        self.setContentsMargins(0, 0, 0, 0)
        for widget in widgets:
            self.addWidget(widget)

    def invalidate(self) -> None:
        self._heights.clear()
        super().invalidate()

    def heightForWidth(self, width: int) -> int:
        return self._heights_at(width)[0]

    def minimumHeightForWidth(self, width: int) -> int:
        return self._heights_at(width)[1]

    def _heights_at(self, width: int) -> tuple[int, int]:
        if width not in self._heights:
            preferred = super().heightForWidth(width)
            self._heights[width] = preferred, preferred  # Qt asks again while it finds the least.
            self._heights[width] = preferred, super().minimumHeightForWidth(width)
        return self._heights[width]


class ScrollArea(QScrollArea):
    """Scrolls up and down only, with its content on the window's own colour."""

    def __init__(self, name: str) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._ring = QFrame(self)
        self._ring.setObjectName("ring")
        self._ring.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._ring.hide()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        # A dialog opens with the focus here, which needs no mark until Tab brings it back.
        # Qt gives the same reason as it shows a dialog, but before the focus has arrived.
        tabs = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        if event.reason() in tabs and self.hasFocus():
            self._ring.show()
            self._ring.raise_()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._ring.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._ring.setGeometry(self.rect())

    def fill(self, layout: QLayout) -> None:
        if old := self.takeWidget():
            old.setParent(self)
            discard(old)
        # Each new parent makes Qt style all the children again, so they go to their last at once.
        content = QWidget(self.viewport())
        content.setLayout(layout)
        self.setWidget(content)
        self.order_tabs()

    def order_tabs(self, *parts: QWidget) -> None:
        """Qt would put new content last in the tab order, after the buttons below.

        With `parts`, only their controls are ordered, and the first stays where it is.
        """
        previous: QWidget | None = None if parts else self
        roots = parts or [self.widget() or self]
        for widget in (child for root in roots for child in root.findChildren(QWidget)):
            if takes_tab(widget) and widget.window() is self.window():
                QWidget.setTabOrder(previous or widget, widget)
                previous = widget


class EmptyState(QWidget):
    """What a list shows in place of its rows: what is going on, and what to do next."""

    def __init__(self) -> None:
        super().__init__()
        self.heading = label(role="subtitle", shrinks=True)
        self.advice = label(role="muted", shrinks=True)
        self._act: Callable[[], object] | None = None
        self.action = button("", lambda: self._act and self._act())
        for text in (self.heading, self.advice):
            text.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        words = centred(boxed(column(self.heading, self.advice, spacing=4)), ADVICE_WIDTH)
        action = row(None, self.action, None)
        self.setLayout(column(None, words, action, None, spacing=16, margin=8))

    def say(
        self, heading: str, advice: str, action: str = "", act: Callable[[], object] | None = None
    ) -> None:
        self.heading.setText(heading)
        show_or_hide(self.advice, advice)
        self.action.setText(action)
        self.action.setVisible(bool(action))
        self._act = act


def open_dialog(dialog: QDialog) -> None:
    """Show a dialog without blocking, and delete it when it closes."""
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
    dialog.activateWindow()


def message_box(parent: QWidget, title: str, text: str) -> QMessageBox:
    """A box that shows its text as text, and is deleted when it closes."""
    box = QMessageBox(parent, textFormat=Qt.TextFormat.PlainText)
    box.setText(text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle(title)
    return box


def fit_screen(dialog: QDialog, width: int, height: int, zoom: float) -> None:
    """Give a dialog its usual size at this zoom, or as much of it as the screen has."""
    dialog.resize((QSize(width, height) * zoom).boundedTo(screen_room(dialog).size()))


def screen_room(widget: QWidget) -> QRect:
    """The part of the screen that a dialog may fill, leaving room for its frame."""
    return widget.screen().availableGeometry().adjusted(8, 32, -8, -16)
