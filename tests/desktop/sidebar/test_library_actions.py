import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from benchmarks.stored_chats import store_chats
from doorsill.desktop.sidebar.exporting import file_stem
from helpers.window import wait_until


def listed(window):
    return [row.key for row in window.main.sidebar.chats.rows if row.key]


def open_menu(window, chat):
    """Click the three dots at the end of a chat's row."""
    chats = window.main.sidebar.chats
    area = chats.visualRect(chats.row_model.index([row.key for row in chats.rows].index(chat)))
    dots = QPoint(area.right() - 12, area.center().y())
    QTest.mouseClick(chats.viewport(), Qt.MouseButton.LeftButton, pos=dots)


def test_rename_pin_and_export_by_mouse_and_by_keyboard(window, home, tmp_path):
    store_chats(home / "doorsill.db", 3)
    main = window.open().main
    open_menu(window, "chat2")
    window.choose("Pin")
    wait_until(lambda: listed(window) == ["chat2", "chat0", "chat1"])
    assert not main.chat.id

    window.shortcut("Ctrl+PgDown")
    assert main.menus.on_offer()["pin"] == "Unpin chat"
    window.shortcut("F2")
    dialog = window.dialog("Rename chat")
    dialog.field.setText(" ")
    QTest.keyClick(dialog.field, Qt.Key.Key_Return)
    wait_until(lambda: "empty" in dialog.problem.text())
    dialog.field.setText("<b>Q&A</b>: 1/2")
    QTest.keyClick(dialog.field, Qt.Key.Key_Return)
    wait_until(lambda: main.windowTitle() == "<b>Q&A</b>: 1/2 – Doorsill" and not window.dialogs())
    window.shortcut("Ctrl+Shift+D")
    wait_until(lambda: listed(window)[0] == "chat0")

    for item, name in (("Export as Markdown…", "chat.md"), ("Export as JSON…", "chat.json")):
        open_menu(window, "chat1")
        window.choose(item)
        picker = window.dialog("Export chat")
        picker.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "chat"))
        picker.accept()
        wait_until(lambda name=name: main.toasts.note.words.text() == f"Exported to {name}")
        assert "step 1 of the plan" in (tmp_path / name).read_text()
    assert json.loads((tmp_path / "chat.json").read_text())["id"] == "chat1"


def test_a_chat_is_deleted_only_when_the_offer_to_undo_ends(window, home):
    store_chats(home / "doorsill.db", 4)
    (home / "window.json").write_text('{"deleting": ["chat3", "gone"]}')  # as a crash leaves it
    main, reader = window.open().main, window.context.reader
    assert listed(window) == ["chat0", "chat1", "chat2"]
    window.click("Undo")
    assert main.chat.id == "chat3"

    window.type("a private draft")
    main.run("delete")
    assert (main.chat.id, window.editor.text()) == ("", "")
    window.shortcut("Ctrl+Shift+T")
    assert (main.chat.id, window.editor.text()) == ("chat3", "a private draft")

    window.shortcut("Ctrl+Shift+L")
    window.press(Qt.Key.Key_Delete)
    assert "chat3" not in listed(window)
    assert reader.chat("chat3")
    main.library.offer.timer.start(0)
    wait_until(lambda: not reader.chat("chat3"))

    open_menu(window, "chat1")
    window.choose("Delete")
    window.close()
    assert [chat.id for chat in reader.chats()] == ["chat0", "chat2"]
    reader.close()
    left = (home / "window.json").read_text()
    assert "private" not in left
    assert json.loads(left)["deleting"] == []


@pytest.mark.parametrize(
    ("title", "name"), [("../a\\b: c?", "a b c"), ("计划 été", "计划 été"), ("?*", "Chat")]
)
def test_a_title_becomes_a_plain_file_stem(title, name):
    assert file_stem(title) == name
