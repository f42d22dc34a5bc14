"""Small building blocks. Outside text goes through these, because Qt guesses at HTML."""

from collections.abc import Callable, Container, Iterable
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex, QSize, Qt, QTimer
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

if TYPE_CHECKING:
    from PySide6.QtGui import QTextDocument

# Each role has a rule in theme.qss.
LabelRole = Literal["", "title", "subtitle", "heading", "muted", "error", "warning", "chip"]
ButtonRole = Literal["", "primary", "danger", "quiet"]
STRETCH = None
LayoutItem = QWidget | QLayout | None
Margin = int | tuple[int, int, int, int]  # all round, or left, top, right and bottom
TAB_MARGIN = (0, 12, 0, 0)
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
# For item models and delegates.
Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


def label(
    text: str = "",
    role: LabelRole = "",
    *,
    selectable: bool = False,
    wrap: bool = True,
    shrinks: bool = False,
) -> QLabel:
    """A label that shows its text as text. If it `shrinks`, a long word cannot widen the window."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap and role != "chip")
    widget.setProperty("role", role)
    if selectable:
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    if shrinks:
        widget.setMinimumWidth(1)
    return widget


def show_or_hide(widget: QLabel, text: str) -> None:
    """Put `text` in a label that takes no room while it is empty."""
    widget.setText(text)
    widget.setVisible(bool(text))


class ElidedLabel(QLabel):
    """One line of plain text that is cut short with an ellipsis."""

    def __init__(self, text: str = "", role: LabelRole = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, _: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment() | Qt.TextFlag.TextSingleLine, text)


def literal(text: str) -> str:
    """`text` for a button, menu or tab, where Qt would read "&" as a shortcut."""
    return text.replace("&", "&&")


def literal_title(text: str) -> str:
    """`text` for a window's title, where Qt would read "[*]" as its mark of unsaved changes."""
    return text.replace("[*]", "[*][*]")


def tip(text: str) -> str:
    """`text` for a tooltip, which Qt may read as HTML."""
    escaped = text.replace("&", "&amp;").replace("<", "&lt;")
    return f"<p style='white-space:pre-wrap'>{escaped}</p>" if text else ""


def exact_text(document: "QTextDocument") -> str:
    """`toPlainText` would turn no-break spaces into ordinary ones."""
    return document.toRawText().replace("\u2029", "\n")


def button(text: str, clicked: Callable[[], object], role: ButtonRole = "") -> QPushButton:
    """A button that Enter presses only once it is made the default."""
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: clicked())
    return widget


def icon_button(icon: QIcon, name: str, clicked: Callable[[], object]) -> QToolButton:
    widget = QToolButton()
    widget.setIcon(icon)
    widget.setAccessibleName(name)
    widget.setToolTip(tip(name))
    widget.clicked.connect(lambda: clicked())
    return widget


def popup_menu(parent: QWidget, name: str) -> QMenu:
    """A menu that is shown once."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.setAccessibleName(name)
    return menu


def takes_tab(widget: QWidget) -> bool:
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and not widget.focusProxy()


def single_shot(owner: QObject, milliseconds: int, fired: Callable[[], object]) -> QTimer:
    """A timer that calls `fired` once after each `start`."""
    timer = QTimer(owner, singleShot=True, interval=milliseconds)
    timer.timeout.connect(fired)
    return timer


def row(
    *items: LayoutItem, spacing: int = 8, margin: Margin = 0, grow: Container[LayoutItem] = ()
) -> QBoxLayout:
    """The items that are named in `grow` share the spare room."""
    return _fill(QHBoxLayout(), items, spacing, margin, grow)


def column(
    *items: LayoutItem, spacing: int = 8, margin: Margin = 0, grow: Container[LayoutItem] = ()
) -> QBoxLayout:
    return _fill(QVBoxLayout(), items, spacing, margin, grow)


def centred(widget: QWidget, width: int, margin: Margin = 0) -> QBoxLayout:
    """A row in which `widget` takes all the room up to `width`."""
    widget.setMaximumWidth(width)
    box = row(spacing=0, margin=margin)
    box.addStretch(0)
    box.addWidget(widget, 1)
    box.addStretch(0)
    return box


def _fill(
    box: QBoxLayout,
    items: Iterable[LayoutItem],
    spacing: int,
    margin: Margin,
    grow: Container[LayoutItem],
) -> QBoxLayout:
    box.setSpacing(spacing)
    box.setContentsMargins(*(margin if isinstance(margin, tuple) else (margin,) * 4))
    for item in items:
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, int(item in grow))
        else:
            box.addWidget(item, int(item in grow))
    return box
