import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QWidget

from doorsill.core.account import AccountChanged
from doorsill.desktop.actions import ACTIONS
from doorsill.desktop.state import Saved, WindowState
from helpers.window import WindowDriver, wait_until


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("platform", [None, "no-such-platform"])
def test_without_a_display_it_points_to_the_terminal(doorsill, platform):
    result = doorsill(env={"QT_QPA_PLATFORM": platform})
    assert result.returncode == 2
    assert "doorsill ask" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("content", [b"", b'{"drafts": {"a', b"[]", b'{"drafts": 1}', b"\xff\0"])
def test_a_damaged_state_file_is_ignored(qapp, tmp_path, content):
    (tmp_path / "window.json").write_bytes(content)
    assert WindowState(tmp_path / "window.json").saved == Saved()


def test_no_two_actions_share_a_shortcut():
    keys = [action.keys for action in ACTIONS.values() if action.keys]
    assert len(keys) == len(set(keys))


def test_every_control_is_named_and_the_first_run_fits_a_small_screen(qapp, home):
    with WindowDriver() as window:
        window.open(ready=False, size=(800, 600))
        assert window.main.focusWidget() is window.editor
        assert window.main.chat.welcome.verticalScrollBar().maximum() == 0
        controls = [
            widget
            for widget in window.main.findChildren(QWidget)
            if widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        ]
        assert len(controls) > 10
        for control in controls:
            text = control.text() if isinstance(control, QAbstractButton) else ""
            assert control.accessibleName() or text, control


def test_an_engine_that_cannot_start_is_explained_and_can_be_restarted(qapp, home):
    (home / "doorsill.db").write_bytes(b"not a database" * 100)
    (home / "servers.json").write_text("{oops")
    with WindowDriver() as window:
        banner = window.open(ready=False).main.banner
        wait_until(lambda: banner.messages and not window.engine.pid)
        [message] = banner.messages
        assert "doorsill.db" in message
        (home / "doorsill.db").unlink()
        window.click("Restart")
        wait_until(lambda: window.engine.latest(AccountChanged) and banner.messages)
        [message] = banner.messages
        assert "servers.json" in message
        window.click("Dismiss")
        assert banner.isHidden()

        window.click("Servers")
        assert window.main.windowTitle() == "Servers – Doorsill"
        window.click("Log")
        window.click("Permissions")
        window.main.run("stop")
        assert window.main.focusWidget() is window.editor
