"""Where the keyboard goes on Tab, and when a dialog closes."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QWidget
from shiboken6 import isValid

from doorsill.desktop.kit.widgets import takes_tab


def move_focus(window: QWidget, areas: Sequence[QWidget | None], forward: bool) -> bool:
    """Take `areas` in this order, where Qt would take them in the order in which they were built.

    A control belongs to the innermost area that holds it.
    """

    def rank(control: QWidget | None) -> int:
        while control and control not in areas:
            control = control.parentWidget()
        return areas.index(control) if control else len(areas)

    stops, now, control = [], window.focusWidget(), window.nextInFocusChain()
    while control and control is not window:
        usable = takes_tab(control) and control.isVisible() and control.isEnabled()
        if control is now or (usable and control.window() is window):
            stops.append(control)
        control = control.nextInFocusChain()
    stops.sort(key=rank)
    if not forward:
        stops.reverse()
    if stops:
        reason = Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason
        stops[(stops.index(now) + 1) % len(stops) if now and now in stops else 0].setFocus(reason)
    return bool(stops)


def put_before(control: QWidget, later: QWidget) -> None:
    """Move `control` to just before `later` in the tab order."""
    earlier = later.previousInFocusChain()
    while earlier and (earlier.focusPolicy() == Qt.FocusPolicy.NoFocus or earlier.focusProxy()):
        earlier = earlier.previousInFocusChain()  # Qt orders only what takes the focus itself.
    if earlier and earlier is not control:
        QWidget.setTabOrder(earlier, control)


class FocusReturn(QObject):
    """Hands the keyboard back when a dialog closes, which only a window manager does unasked."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        app = QApplication.instance()
        if isinstance(app, QApplication):
            app.focusWindowChanged.connect(self._watch_active_dialog)

    def _watch_active_dialog(self) -> None:
        if isinstance(dialog := QApplication.activeWindow(), QDialog):
            dialog.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Qt takes the keyboard from a closing dialog just before it hides it. One that had lost
        # the keyboard earlier must not pull the user back from another program.
        if event.type() == QEvent.Type.WindowDeactivate and isinstance(watched, QDialog):
            behind = (watched.parentWidget() or self._window).window()
            if watched.isVisible():
                QTimer.singleShot(0, behind, lambda: _return_from(watched, behind))
        return False


def _return_from(dialog: QDialog, behind: QWidget) -> None:
    closed = not (isValid(dialog) and dialog.isVisible())
    if closed and behind.isVisible() and not QApplication.activeWindow():
        (QApplication.activeModalWidget() or behind).activateWindow()
