from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence

from doorsill.desktop.shell.mac_window import MacWindowMenu


def test_a_closed_window_keeps_its_engine_and_comes_back_from_the_dock(window, qapp, request):
    window.open()
    before = qapp.quitOnLastWindowClosed()
    request.addfinalizer(lambda: qapp.setQuitOnLastWindowClosed(before))
    menu = MacWindowMenu(qapp, window.main.menuBar(), window.main.come_forward).menu
    titles = [action.text() for action in window.main.menuBar().actions()]
    assert titles[-2:] == ["Window", "&Help"]
    by_keys = {action.shortcut(): action for action in menu.actions()}
    engine = window.engine.pid

    by_keys[QKeySequence("Ctrl+W")].trigger()
    assert not window.main.isVisible()
    assert not qapp.quitOnLastWindowClosed()
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    assert window.main.isVisible()
    assert window.wait_until_ready().engine.pid == engine

    by_keys[QKeySequence("Ctrl+M")].trigger()
    assert window.main.isMinimized()
