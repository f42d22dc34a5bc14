from datetime import date, timedelta

import pytest
from PySide6.QtCore import Qt

from benchmarks.stored_chats import store_chats
from doorsill.desktop.sidebar.chats import FIRST_PAGE, PAGE, date_heading
from helpers.window import WindowDriver, wait_until


@pytest.mark.parametrize(
    ("age", "heading"),
    [
        (-1, "Today"),
        (0, "Today"),
        (1, "Yesterday"),
        (7, "Previous 7 days"),
        (8, "Previous 30 days"),
        (31, "February 2027"),
    ],
)
def test_date_headings(age, heading):
    today = date(2027, 3, 15)
    assert date_heading(today - timedelta(days=age), today) == heading


def test_chats_are_read_as_they_are_scrolled_to_and_open_by_keyboard(qapp, home):
    store_chats(home / "doorsill.db", PAGE * 3)
    with WindowDriver() as window:
        chats = window.open(ready=False).main.sidebar.chats
        assert sum(bool(row.key) for row in chats.rows) == FIRST_PAGE
        for _ in range(4):
            chats.scrollToBottom()
        assert sum(bool(row.key) for row in chats.rows) == PAGE * 3
        chats.setFocus()
        wait_until(chats.hasFocus)
        window.press(Qt.Key.Key_End)
        window.press(Qt.Key.Key_Return)
        assert window.main.chat.id == chats.rows[-1].key
        assert window.main.windowTitle() == f"{chats.rows[-1].text} – Doorsill"
        assert window.main.focusWidget() is window.editor
