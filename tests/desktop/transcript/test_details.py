"""Footnotes, scripts, lists from right to left, folded pastes, times and links to files."""

from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QDesktopServices, QHoverEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from doorsill.core.formats.content import binary_content
from doorsill.core.messages.chats import Usage
from doorsill.desktop.transcript import documents
from doorsill.desktop.transcript.bullets import take_bullets
from doorsill.desktop.transcript.message_rows import FooterRow
from doorsill.desktop.transcript.reading_area import Point
from doorsill.desktop.transcript.scroller import START
from doorsill.desktop.transcript.text_row import TextRow

PASTE = "\n".join(f"line {n}" for n in range(300))


def follow_first_link(stage):
    row = next(row for row in stage.rows(TextRow) if row.links)
    QTest.keyClick(row, Qt.Key.Key_Return)


def test_copy_has_markdown_and_formatted_text(stage):
    stage.add("assistant", text := "# Sum\n\n**Bold** <script>x</script>", usage=Usage())
    stage.view.show_chat("a")
    stage.buttons("Copy the reply")[0].click()
    copied = QApplication.clipboard().mimeData()
    assert copied.text() == text
    assert "<h1>Sum</h1>\n<p><strong>Bold</strong> &lt;script&gt;" in copied.html()


def test_part_of_a_paragraph_or_a_list_is_copied_with_its_formatting(stage):
    words = "So **bold** `a<b` *x*<sup>2</sup> [link](https://example.com/) ends."
    stage.add("assistant", f"{words}\n\n3. one\n4. **two**\n5. three")
    stage.view.show_chat("a")

    def copied(first, last):
        start, end = (next(r for r in stage.rows(TextRow) if w in r.text) for w in (first, last))
        offsets = start.text.index(first), end.text.index(last) + len(last)
        stage.area.select((Point(start.place, offsets[0]), Point(end.place, offsets[1])))
        stage.area.copy()
        return QApplication.clipboard().mimeData().html().partition("<body>")[2]

    assert copied("old", "lin").startswith(
        "<strong>old</strong> <code>a&lt;b</code> <em>x</em><sup>2</sup> "
        '<a href="https://example.com/">lin</a></body>'
    )
    assert copied("ends", "two").startswith(
        '<p>ends.</p><ol><li value="3">one</li><li value="4"><strong>two</strong></li></ol>'
    )
    assert copied("end", "ends") == ""


def test_a_power_and_a_footnote_are_not_copied_as_part_of_their_number(stage):
    stage.add("assistant", "10<sup>3</sup>, H<sub>2</sub>O and 412[^1]")
    stage.view.show_chat("a")
    stage.area.select_all()
    assert stage.area.selected_text() == "10³, H₂O and 412[1]"


def test_a_footnote_leads_to_its_note(stage):
    stage.add("assistant", "So[^n].\n\n" + "More.\n\n" * 80 + "[^n]: Smith")
    stage.view.show_chat("a")
    stage.area.go_to(START, 0)
    follow_first_link(stage)
    assert "[n] Smith" in stage.texts()


def test_a_numbered_item_from_right_to_left_has_no_bullet(stage):
    stage.add("assistant", "1. Python הוא כלי\n2. שני")
    stage.view.show_chat("a")
    [row] = stage.rows(TextRow)
    assert take_bullets(row.document) == []
    assert row.document.firstBlock().textDirection() == Qt.LayoutDirection.RightToLeft
    assert documents.text_between(row.document, 0, 99) == "1. Python הוא כלי\n2. שני"


def test_a_numbered_list_inside_a_bulleted_one_keeps_its_numbers(stage):
    stage.add("assistant", text := "- Steps\n  1. one\n  2. two")
    stage.view.show_chat("a")
    stage.area.select_all()
    assert stage.area.selected_text() == text


def test_a_long_paste_folds_and_is_still_copied_and_found_whole(stage):
    stage.add("user", PASTE)
    stage.view.show_chat("a")
    assert stage.texts()[0].endswith("line 7 …")
    stage.area.select_all()
    assert stage.area.selected_text() == PASTE
    stage.buttons("Show all 300 lines")[0].click()
    assert "line 20\n" in stage.texts()[0]
    stage.area.follow()
    stage.buttons("Show less")[0].click()
    assert len(stage.texts()) == 1
    stage.view.highlights.jump_to(0, "250")
    assert any("line 250" in text for text in stage.texts())


def test_a_message_shows_its_time_under_the_pointer(stage):
    stage.add("user", "Question")
    stage.add("assistant", "Answer", usage=Usage())
    stage.view.show_chat("a")

    def hover(kind, row):
        at = QPointF(row.geometry().center())
        QApplication.sendEvent(stage.area.viewport(), QHoverEvent(kind, at, at, at))
        return [":" in footer.time.text() for footer in stage.rows(FooterRow)]

    question, answer = stage.rows(TextRow)
    assert hover(QEvent.Type.HoverMove, question) == [True, False]
    assert hover(QEvent.Type.HoverMove, answer) == [False, True]
    assert hover(QEvent.Type.HoverLeave, answer) == [False, False]


def test_a_link_to_a_made_file_opens_the_stored_copy(stage, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url) or True)
    pieces = stage.calls.store("a", [binary_content(b"a,b", "text/csv")])
    made = stage.call(pieces=(replace(pieces[0], title="my sales.csv"),))
    stage.add("assistant", made)
    stage.add("assistant", "[Get it](sandbox:/tmp/outputs/my%20sales.csv)")
    stage.view.show_chat("a")
    follow_first_link(stage)
    assert Path(opened[0].toLocalFile()).read_bytes() == b"a,b"
