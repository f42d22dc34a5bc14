import os
import sys
from contextlib import closing

import psutil
import pytest
from PySide6.QtCore import QEvent, QMimeData, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from benchmarks.stored_chats import store_chats
from doorsill.core.messages.account import AccountChanged
from doorsill.core.messages.chats import WarmUp
from doorsill.desktop.kit.theme import code_font
from doorsill.desktop.shell import caret
from doorsill.desktop.shell.actions import ACTIONS
from doorsill.desktop.shell.menus import EDITING, LAYOUT
from doorsill.desktop.sidebar.rail import Rail
from doorsill.desktop.state import Saved, WindowState
from doorsill.desktop.transcript.message_rows import EditorRow
from doorsill.desktop.transcript.scroller import START
from doorsill.storage.database import Database
from helpers.desk import eventually, is_alive
from helpers.window import WindowDriver, wait_until

PAGE = 4096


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
    keys = [keys for action in ACTIONS.values() for keys in action.keys.split()]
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


def test_a_damaged_database_is_explained_and_costs_no_draft(window, home):
    store_chats(home / "doorsill.db", 1)
    with (home / "doorsill.db").open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(PAGE)  # The first page stays, so the file still opens.
        file.write(b"\xff" * (size - PAGE))
    (home / "window.json").write_text('{"drafts": {"chat0": "precious"}}')
    main = window.open(ready=False).main
    main.chat.forget_missing()
    [message] = main.banner.messages
    assert "doorsill.db: it is damaged" in message
    assert main.chat.outbox.draft("chat0").text == "precious"


def test_every_action_is_in_one_menu_and_does_something(window):
    assert window.open(ready=False).main._handlers().keys() == ACTIONS.keys()
    listed = " ".join(" ".join(groups) for groups in LAYOUT.values()).split()
    assert sorted(listed) == sorted([*ACTIONS, *EDITING])


def test_a_python_that_has_gone_is_explained_and_drafts_are_pruned_once_it_is_back(
    window, home, monkeypatch, tmp_path
):
    store_chats(home / "doorsill.db", 2)
    with closing(Database(home / "doorsill.db")) as database:
        database.write("DELETE FROM chats WHERE id = 'chat1'")
    (home / "window.json").write_text('{"drafts": {"": "new", "chat0": "kept", "chat1": "secret"}}')
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "gone"))
        banner = window.open(ready=False).main.banner
        wait_until(lambda: banner.messages)
    [message] = banner.messages
    assert "cannot start its engine" in message
    window.click("Restart")
    window.wait_until_ready()
    assert not banner.messages
    window.close()
    assert WindowState(home / "window.json").saved.drafts == {"": "new", "chat0": "kept"}


def test_zoom_and_a_hidden_sidebar_are_remembered(window):
    def sizes():
        main = window.main
        texts = (window.editor, main.chat.welcome.title, main.sidebar.chats, fixed)
        return [text.font().pointSizeF() for text in texts]

    window.open(ready=False)
    wait_until(lambda: window.program.started)
    fixed = QWidget(font=code_font())
    fixed.ensurePolished()
    before = sizes()
    for keys in ("Ctrl+=", "Ctrl++", "Ctrl+B"):
        window.shortcut(keys)
    larger = pytest.approx([size * 1.25 for size in before], abs=0.3)
    assert sizes() == larger
    window.context.theme.choose("dark")
    assert sizes() == larger
    window.reopen(ready=False)
    fixed = QWidget(font=code_font())
    assert sizes() == larger
    assert window.main.sidebar.isHidden()
    wait_until(lambda: window.program.started)
    rail, sidebar = window.main.findChild(Rail), window.main.sidebar
    on_rail, in_sidebar = (
        {each.accessibleName() for each in side.findChildren(QAbstractButton)}
        for side in (rail, sidebar)
    )
    assert {"Servers", "Skills", "Permissions", "Spending", "Log"} <= on_rail & in_sidebar
    window.click("Show the sidebar")
    assert window.main.sidebar.isVisible()
    window.main.run("zoom_reset")
    assert sizes() == pytest.approx(before)


def test_the_edit_menu_acts_on_the_focus_and_a_dropped_bundle_opens(window, tmp_path):
    main = window.open(ready=False).main
    wait_until(lambda: window.program.started and window.editor.hasFocus())
    assert "updates" not in main.menus.on_offer(), "a checkout has no release address"
    window.type("twice ")
    items = {action.text(): action for action in main.menus.by_title["Edit"].actions()}
    for text in ("Select all", "Cut", "Paste", "Paste"):
        items[text].trigger()
    assert window.editor.text() == "twice twice "

    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(tmp_path / "Tool.MCPB")])
    place = window.editor.mapTo(main, window.editor.rect().center()).toPointF()
    how = (Qt.DropAction.CopyAction, dragged, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0))
    for event in (QDragEnterEvent(place, *how), QDropEvent(place, *how)):
        QApplication.sendEvent(main.windowHandle(), event)
        assert event.isAccepted()
    assert [type(dialog).__name__ for dialog in window.dialogs()] == ["BundleDialog"]


def test_nothing_typed_is_lost_or_sent_by_a_held_key(window, home):
    store_chats(home / "doorsill.db", 1)
    main = window.open(ready=False).main
    main.open_chat("chat0")
    wait_until(lambda: window.program.started)
    area = main.chat.load_transcript().area
    area.setFocus()
    QTest.keyClick(area, "h")
    window.type("i")
    held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier(0), "", True)
    QApplication.sendEvent(window.editor, held)
    assert window.editor.text() == "hi"
    assert not main.menus.actions["stop"].autoRepeat()

    area.go_to(START, 0)
    window.click("Edit the message")
    main.findChild(EditorRow).text.setPlainText("An edit")
    window.close()
    assert WindowState(home / "window.json").saved.drafts == {"chat0": "hi\n\nAn edit"}


def test_the_sidebar_unmarks_a_page_that_was_left(window, qtbot):
    main = window.open(ready=False).main
    main.show_permissions()
    [entry] = [entry for entry in main.sidebar.findChildren(QAbstractButton) if entry.isChecked()]
    with qtbot.waitSignal(entry.toggled, timeout=0):  # which is when Qt repaints it
        main.show_chat()
    assert not entry.isChecked()


def test_a_listener_that_fails_hides_no_event_from_the_others(window, qtbot):
    window.open(ready=False)
    heard = []
    window.engine.on(AccountChanged, lambda _: 1 / 0, window.main)
    window.engine.on(AccountChanged, heard.append, window.main)
    with qtbot.captureExceptions() as reported:
        wait_until(lambda: heard)
    assert {kind for kind, *_ in reported} == {ZeroDivisionError}


def test_an_engine_that_died_between_two_commands_is_restarted(window):
    engine, failures = psutil.Process(window.open().engine.pid), []
    engine.kill()
    eventually(lambda: not is_alive(engine) and engine.num_threads() <= 1)  # The loop stands still.
    for _ in range(2):
        window.engine.send(WarmUp(), failed=failures.append)
    wait_until(lambda: len(failures) == 2 and window.engine.pid not in (0, engine.pid))


def test_the_cursor_stops_blinking_until_the_next_key(qapp, window, monkeypatch):
    monkeypatch.setattr(caret, "REST_MS", 20)
    usual = qapp.cursorFlashTime()
    window.open().editor.setFocus()
    wait_until(lambda: qapp.cursorFlashTime() == 0)
    window.type("a")
    assert qapp.cursorFlashTime() == usual > 0
