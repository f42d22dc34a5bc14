"""Text in a window that is clipped, or still English although the catalog has its French."""

from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QLineEdit, QTabBar, QWidget

from doorsill.core.language import translated
from doorsill.desktop.kit.widgets import ElidedLabel

SLACK = 2
PADDING = 20  # inside a field, on both sides together


def text_faults(*windows):
    """Text that a widget paints by itself, as the transcript and lists do, is not seen here."""
    for window in filter(None, windows):
        for widget in filter(QWidget.isVisible, window.findChildren(QWidget)):
            text = _text_of(widget)
            if text and _is_clipped(widget, text):
                yield f"clipped: {text[:80]!r}"
            is_argument_name = text.isidentifier() and text.islower()
            if translated(text) != text and not is_argument_name:
                yield f"English: {text[:80]!r}"


def _text_of(widget):
    if isinstance(widget, QLabel | QAbstractButton):
        return widget.text()
    if isinstance(widget, QComboBox):
        return widget.currentText()
    if isinstance(widget, QTabBar):
        return " | ".join(map(widget.tabText, range(widget.count())))
    return widget.placeholderText() if isinstance(widget, QLineEdit) and not widget.text() else ""


def _is_clipped(widget, text):
    if isinstance(widget, ElidedLabel) or isinstance(widget.parent(), QLineEdit):  # only an icon
        return False
    if widget.geometry().right() > widget.parentWidget().width() + SLACK:
        return True
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.heightForWidth(widget.width()) > widget.height() + SLACK
    if isinstance(widget, QComboBox | QLineEdit):
        return widget.fontMetrics().horizontalAdvance(text) + PADDING > widget.width()
    return widget.sizeHint().width() > widget.width() + SLACK
