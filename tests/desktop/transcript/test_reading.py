from itertools import pairwise

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSlider, QLabel, QLineEdit, QMessageBox, QWidget

from doorsill.core.messages.chats import Thinking, TurnStarted
from doorsill.desktop.transcript.message_rows import EditorRow
from doorsill.desktop.transcript.text_row import TextRow

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def long_chat(stage):
    stage.fill(100)
    stage.view.show_chat("a")
    return stage


def tops(stage):
    stage.settle()
    return {place: row.y() for place, row in stage.area.shown.items()}


def test_a_chat_opens_at_its_end_with_widgets_only_for_what_is_in_sight(long_chat):
    assert long_chat.texts()[-2:] == ["Answer 99", "And more."]
    assert len(long_chat.view.findChildren(TextRow)) < 20
    rows = list(long_chat.area.shown.values())
    assert all(a.y() + a.height() == b.y() for a, b in pairwise(rows))


def test_the_view_follows_the_stream_until_the_user_scrolls_up(long_chat):
    long_chat.add("user", "Go")
    long_chat.engine.emit(TurnStarted("a"))
    text = "".join(f"Paragraph {number}\n\n" for number in range(60))
    long_chat.stream(text)
    assert long_chat.texts()[-1] == "Paragraph 59"
    QTest.keyClick(long_chat.area, Qt.Key.Key_PageUp)
    before = tops(long_chat)
    long_chat.stream(text)
    assert tops(long_chat) == before
    long_chat.add("assistant", text * 2 + "The end")
    assert tops(long_chat) == before
    QTest.keyClick(long_chat.area, Qt.Key.Key_End)
    long_chat.stream("Following again")
    assert long_chat.texts()[-1] == "Following again"


def test_thinking_that_is_being_read_does_not_fold_away(long_chat):
    long_chat.stream("A thought\n\n" * 60, "thinking")
    long_chat.settle()
    long_chat.area.scroll_by(-300)
    before = tops(long_chat)
    long_chat.stream("Answer", part=1)
    assert tops(long_chat) == before


def test_opening_a_card_leaves_it_under_the_pointer(long_chat):
    long_chat.add("assistant", long_chat.call())
    [line] = long_chat.buttons("files, read")
    before = line.mapToGlobal(QPoint())
    line.click()
    assert long_chat.buttons("Edit and run again")
    assert line.mapToGlobal(QPoint()) == before


def test_the_scroll_bar_is_honest(long_chat):
    bar = long_chat.area.verticalScrollBar()
    assert bar.value() == bar.maximum()
    bar.setValue(bar.maximum() // 2)
    assert abs(min(tops(long_chat)).position - 100) < 12
    before = tops(long_chat)
    bar.triggerAction(QAbstractSlider.SliderAction.SliderSingleStepSub)
    assert {tops(long_chat).get(place, y + 40) - y for place, y in before.items()} == {40}
    bar.setValue(0)
    assert long_chat.texts()[0] == "Question 0"
    assert bar.value() == 0


def test_a_chat_reopens_where_it_was_left(long_chat):
    long_chat.view.highlights.jump_to(50)
    before = tops(long_chat)
    long_chat.view.show_chat("b")
    long_chat.view.show_chat("a")
    assert tops(long_chat) == before


def test_an_edit_in_progress_survives_scrolling_and_a_new_theme(long_chat):
    long_chat.buttons("Edit the message")[-1].click()
    QTest.keyClicks(long_chat.rows(EditorRow)[0].text, "!")
    QTest.keyClick(long_chat.area, Qt.Key.Key_Home)
    long_chat.view.refresh_fonts()
    QTest.keyClick(long_chat.area, Qt.Key.Key_End)
    assert long_chat.rows(EditorRow)[0].text.toPlainText() == "Question 99!"


def test_an_edit_in_progress_survives_a_visit_to_another_chat(long_chat, qtbot):
    long_chat.buttons("Edit the message")[-1].click()
    editor = long_chat.rows(EditorRow)[0].text
    QTest.keyClick(editor, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    editor.insertPlainText("1\xa0kg")
    for chat in "ba":
        long_chat.view.show_chat(chat)
    with qtbot.waitSignal(long_chat.view.edit_requested) as asked:
        QTest.keyClick(long_chat.rows(EditorRow)[0].text, Qt.Key.Key_Return)
    assert asked.args[1] == "Question 99\n1\xa0kg"
    assert long_chat.view.edits() == []


def test_dragging_selects_across_messages_and_past_the_screen(long_chat):
    long_chat.view.highlights.jump_to(1)
    port, first = long_chat.area.viewport(), long_chat.rows(TextRow)[0]
    QTest.mousePress(port, LEFT, pos=first.pos() + QPoint(0, 14))
    long_chat.view.highlights.jump_to(41)
    last = long_chat.rows(TextRow)[0]
    QTest.mouseMove(port, last.geometry().center())
    QTest.mouseRelease(port, LEFT, pos=last.geometry().center())
    QTest.keySequence(long_chat.area, QKeySequence(QKeySequence.StandardKey.Copy))
    copied = long_chat.app.clipboard().text()
    assert copied.startswith("Answer 0\n\nAnd more.\n\nQuestion 1\n\n")
    assert copied.endswith("Question 20\n\nAnswer 20")


def test_a_double_click_selects_a_word(long_chat):
    row = long_chat.rows(TextRow)[-2]
    QTest.mouseDClick(long_chat.area.viewport(), LEFT, pos=row.pos() + QPoint(10, 14))
    assert long_chat.area.selected_text() == "Answer"


def test_a_clicked_link_shows_its_address_first(stage):
    stage.add("assistant", "[your bank's page](https://elsewhere.test/x)")
    stage.view.show_chat("a")
    [row] = stage.rows(TextRow)
    QTest.mouseClick(stage.area.viewport(), LEFT, pos=row.pos() + QPoint(20, 16))
    box = stage.view.findChild(QMessageBox)
    assert "https://elsewhere.test/x" in box.text()
    box.reject()


def test_find_searches_the_store_and_unfolds_what_it_finds(stage, qtbot):
    stage.add("assistant", Thinking("First\n\n😀 a **CAFÉ** au lait"))
    stage.fill(60)
    stage.add("user", "One more cafe\u0301 au lait")
    stage.view.show_chat("a")
    stage.view.highlights.open_find()
    field = stage.view.findChild(QLineEdit)
    QTest.keyClicks(field, "cafe au")
    qtbot.waitUntil(lambda: "1 of 2" in [w.text() for w in stage.view.findChildren(QLabel)])
    QTest.keyClick(field, Qt.Key.Key_Return)
    assert "😀 a CAFÉ au lait" in stage.texts()
    QTest.keyClick(field, Qt.Key.Key_Escape)
    assert not field.isVisible()


def test_a_jump_lands_on_the_words_deep_in_a_long_message(stage):
    stage.add("assistant", "Filler\n\n" * 200 + "The needle\n\n" + "Filler\n\n" * 200)
    stage.view.show_chat("a")
    stage.view.highlights.jump_to(0, "needle")
    assert "The needle" in stage.texts()


def test_tab_visits_named_controls_from_top_to_bottom(stage, qtbot):
    stage.add("user", "Hello")
    stage.add("assistant", stage.call(), "[a](https://a.test)\n\n```\nx\n```")
    stage.view.show_chat("a")
    with qtbot.waitActive(stage.view):
        stage.view.activateWindow()
    stage.view.setFocus()
    visited = []
    for _ in range(10):
        QTest.keyClick(stage.app.focusWidget(), Qt.Key.Key_Tab)
        visited.append(QWidget.accessibleName(stage.app.focusWidget()))
    assert visited == [
        "Copy the message",
        "Edit the message",
        "files, read, /notes/a.md, 200 ms",
        "Claude: a",
        "Copy the code",
        "Save the code…",
        "Copy the reply",
        "Export or print the reply",
        "Regenerate",
        "Transcript",
    ]
