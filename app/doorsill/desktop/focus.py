"""Where the keyboard goes on Tab, and when a dialog closes."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QApplication, QDialog, QWidget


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
        takes_tab = control.focusPolicy() & Qt.FocusPolicy.TabFocus and not control.focusProxy()
        usable = takes_tab and control.isVisible() and control.isEnabled()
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
        # A dialog that closes while the user is in another program must not pull them back.
        if (
            event.type() == QEvent.Type.Hide
            and not event.spontaneous()
            and isinstance(watched, QDialog)
            and watched.isActiveWindow()
        ):
            behind = (watched.parentWidget() or self._window).window()
            if behind.isVisible():
                behind.activateWindow()
        return False
