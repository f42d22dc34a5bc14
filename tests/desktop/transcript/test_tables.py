"""Tables break no word, use the window's width, and then scroll sideways."""

import random

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from doorsill.desktop.transcript.documents import paragraphs
from doorsill.desktop.transcript.table_rows import TablePieceRow, TableToolsRow
from doorsill.desktop.transcript.text_row import TextRow

CELLS = ["10,412", "**1,412,000.50**", "`get_total_amount`", "-$5.25", "1 412 000 €", "2027-01-02"]
CELLS += ["Donaudampfschifffahrt", "several plain words that may well wrap", "[W](https://a.test)"]


def table(rows):
    lines = [rows[0], ["-"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def show(stage, text, width=800):
    stage.view.resize(width, 600)
    stage.add("assistant", text)
    stage.view.show_chat("a")
    return stage.rows(TablePieceRow)


def cell_lefts(row):
    layout = row.document.documentLayout()
    cells = (p for p in paragraphs(row.document) if p.text())
    return sorted({round(layout.blockBoundingRect(p).left()) for p in cells})


@pytest.mark.parametrize(("columns", "width"), [(3, 300), (7, 800), (12, 1400), (60, 800)])
def test_no_word_or_number_breaks_and_the_pieces_line_up(stage, columns, width):
    pick = random.Random(columns).choice
    rows = [["1"] * columns] * 11 + [[pick(CELLS) for _ in range(columns)] for _ in range(4)]
    pieces = show(stage, table(rows), width)
    stage.area.scroll_by(-200)
    pieces = stage.rows(TablePieceRow)
    assert len(pieces) > 1
    assert all(cell_lefts(piece) == cell_lefts(pieces[0]) for piece in pieces)
    for piece in pieces:
        for paragraph in paragraphs(piece.document):
            assert paragraph.layout().lineCount() <= 1 or paragraph.text().startswith("several")


def test_a_table_spreads_over_the_window_before_it_scrolls(stage):
    [piece] = show(stage, table([["1,412,000"] * 12] * 2), 1400)
    assert stage.context.theme.column_width < piece.document.size().width() < 1400
    assert not stage.rows(TableToolsRow)[0].bar.isVisible()
    stage.view.resize(600, 600)
    assert stage.rows(TableToolsRow)[0].bar.isVisible()


def test_the_wheel_the_bar_and_find_scroll_every_piece(stage):
    pieces = show(stage, table([[f"c{x}r{y}" for x in range(60)] for y in range(4)]))
    [tools] = stage.rows(TableToolsRow)

    def first_shown():
        return {
            piece.document.findBlock(piece.offset_at(QPoint(20, piece.height() - 12))).text()[:3]
            for piece in pieces
        }

    assert first_shown() == {"c0r"}
    at, keys = QPointF(pieces[0].geometry().center()), Qt.KeyboardModifier.ShiftModifier
    no_button, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, -240), no_button, keys, phase, False)
    QApplication.sendEvent(stage.area.viewport(), wheel)
    assert tools.bar.value() > 100
    assert len(first_shown() - {"c0r"}) == 1
    tools.bar.setValue(0)
    assert first_shown() == {"c0r"}
    stage.view.highlights.jump_to(0, "c59r2")
    assert tools.bar.value() == tools.bar.maximum()


def test_copy_gives_the_whole_table_as_markdown_and_as_html(stage):
    text = table([["Name", "Sum"], *([f"n{y}", "=1+1" if y % 2 else "007"] for y in range(40))])
    show(stage, f"Before\n\n{text}\n\nAfter")
    stage.buttons("Copy the table")[-1].click()
    copied = QApplication.clipboard().mimeData()
    assert copied.text() == text
    assert copied.html().count("<tr>") == 41
    assert copied.html().count("mso-number-format") == 40


def test_the_column_grows_with_the_zoom(stage):
    show(stage, "Words", 1600)
    try:
        stage.context.theme.step_zoom(2)
        assert stage.rows(TextRow)[0].width() == 760 * 1.25
    finally:
        stage.context.theme.step_zoom(0)


def test_a_rule_lies_below_each_row_whatever_its_height(stage):
    [piece] = show(stage, table([["A", "B"], ["", "one<br>two<br>three"], ["# x", "y"]]))
    image, border = piece.grab().toImage(), stage.context.theme.colour("border")
    rules = [y for y in range(image.height()) if image.pixelColor(2, y) == border]
    words = [piece.top_of(piece.text.index(word)) for word in ("B", "three", "y")]
    assert len(rules) == 3
    assert words[0] < rules[0] < words[1] < rules[1] - 12 < words[2] < rules[2] - 12
