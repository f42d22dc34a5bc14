import pytest
from PySide6.QtCore import Qt

from helpers.claude_api import tool_use
from helpers.pages import unnamed_controls
from helpers.servers import filesystem, write_servers
from helpers.window import wait_until

pytestmark = pytest.mark.qt_log_ignore("propagateSizeHints", extend=True)  # offscreen only


def test_a_grant_from_the_dialog_is_listed_and_can_be_withdrawn(qtbot, home, tmp_path, api, window):
    def make(name):
        return tool_use("create_directory", {"path": str(tmp_path / name)})

    def say(text):
        main.show_chat()
        window.send(text)
        return window.dialog("Allow create_directory from files?")

    write_servers(home, files=filesystem(tmp_path))
    api.script([make("one"), make("two")], make("three"), "Made.", make("four"), "Left.")
    main = window.open().main
    page = main.show_permissions()
    wait_until(lambda: "Nothing is allowed" in page.empty.heading.text())

    dialog = say("Make folders")
    wait_until(dialog.allow_chat.isEnabled)
    assert dialog.position.text() == "1 of 2"
    assert unnamed_controls(dialog) == []
    assert not (tmp_path / "one").exists()
    dialog.allow_chat.click()
    wait_until(lambda: len(api.responses) == 3 and not main.chat.outbox.working)
    assert all((tmp_path / name).is_dir() for name in ("one", "two", "three"))
    assert main.questions.dialog is None

    main.show_permissions()
    wait_until(lambda: page.list.rows)
    (row,) = page.list.rows
    assert row.title == "Allow create_directory from files"
    assert (row.detail, row.note) == ("Only in “Make folders”", "Used just now")
    assert unnamed_controls(page) == []
    assert not page.withdraw.isEnabled()
    page.list.select(row.key)
    page.withdraw.click()
    wait_until(page.empty.isVisible)

    dialog = say("One more")
    wait_until(dialog.isActiveWindow)
    dialog.reason.setText("Three is enough")
    qtbot.keyClick(dialog.windowHandle(), Qt.Key.Key_Escape)
    wait_until(lambda: len(api.requests) == 5)
    assert "Three is enough" in str(api.requests[-1]["messages"][-1])
    assert not (tmp_path / "four").exists()
    wait_until(window.editor.hasFocus)
