"""What a run shows without a click: pictures, files, tables, diffs, and only current errors."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from PySide6.QtCore import QObject, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QLabel, QMessageBox, QPlainTextEdit

from doorsill.core.formats.content import Content, binary_content, text_content
from doorsill.core.messages.chats import Notice, RetryScheduled, TurnEnded, TurnStarted, Usage
from doorsill.desktop.results.arguments import ArgumentsView
from doorsill.desktop.results.opening import refusal
from doorsill.desktop.results.picture import Picture
from doorsill.desktop.results.table import RowsTable
from doorsill.desktop.transcript import live, view
from doorsill.desktop.transcript.card import CardRow
from doorsill.desktop.transcript.line import FoldRow
from doorsill.desktop.transcript.message_rows import NoticeRow
from doorsill.desktop.transcript.output_row import OutputRow
from helpers.window import wait_until


def png(size=(900, 600)):
    Image.new("RGB", size, "red").save(data := io.BytesIO(), "PNG")
    return Content("image", data.getvalue(), "image/png")


def archive(*names):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as opened:
        for name in names:
            opened.writestr(name, "")
    return data.getvalue()


def returning(stage, *contents, tool="make"):
    return stage.call(tool, pieces=stage.calls.store("a", contents))


def show(stage, *parts):
    stage.add("assistant", *parts)
    stage.view.show_chat("a")


def open_result(stage, text):
    show(stage, returning(stage, text_content(text)))
    stage.rows(CardRow)[0].line.click()
    stage.settle()


def cells(table):
    model = table.model()
    columns = range(model.columnCount())
    return [[model.index(row, n).data() for n in columns] for row in range(model.rowCount())]


@pytest.fixture
def opened():
    """The files that were handed to the desktop."""
    paths = []

    class Desktop(QObject):
        @Slot(QUrl)
        def take(self, url):
            paths.append(Path(url.toLocalFile()))

    QDesktopServices.setUrlHandler("file", _desktop := Desktop(), "take")
    yield paths
    QDesktopServices.unsetUrlHandler("file")


def test_a_picture_shows_below_a_folded_group_and_is_enlarged_and_copied(stage):
    show(stage, stage.call(), returning(stage, png()), stage.call())
    assert (len(stage.rows(FoldRow)), len(stage.rows(CardRow))) == (1, 0)
    [row] = stage.rows(OutputRow)
    stage.app.clipboard().clear()
    stage.buttons("Copy the picture")[0].click()
    wait_until(lambda: stage.app.clipboard().image().width() == 900)
    row.findChild(Picture).click()
    viewer = stage.view.findChild(QDialog)
    wait_until(lambda: viewer.picture.image)
    assert viewer.picture.image.width() == 900
    assert viewer.picture.width() > row.findChild(Picture).width()
    viewer.close()


def test_an_open_card_shows_its_picture_once(stage):
    show(stage, returning(stage, png((20, 20))))
    stage.rows(CardRow)[0].line.click()
    stage.settle()
    assert len([p for p in stage.view.findChildren(Picture) if p.isVisible()]) == 1


def test_a_file_opens_as_a_private_read_only_copy(stage, opened):
    show(stage, returning(stage, binary_content(b"a,b\n-1,2\n", "text/csv", "../sales.csv")))
    assert stage.buttons("Save…")
    stage.buttons("Open")[0].click()
    [path] = opened
    assert (path.name, path.read_bytes()) == ("sales.csv", b"a,b\n-1,2\n")
    assert not path.stat().st_mode & 0o222


def test_a_file_that_would_run_is_not_opened(stage, opened):
    show(stage, returning(stage, binary_content(b"echo", "application/pdf", "report.pdf.bat")))
    stage.buttons("Open")[0].click()
    box = stage.view.findChild(QMessageBox)
    assert "could run code" in box.text()
    assert not opened
    box.close()


def test_a_file_is_judged_by_its_name_and_its_content():
    cases = {
        ("a.PDF", b"%PDF-1.7"): None,
        ("a.csv", b"MZ,Mozambique\n=A1+1,-5|6"): None,
        ("a.xlsx", archive("xl/workbook.xml")): None,
        ("a.html", b""): "kind",
        ("a.svg", b""): "kind",
        ("a.xlsm", b""): "kind",
        ("a", b""): "kind",
        ("a.txt", b"#!/bin/sh"): "program",
        ("a.txt", b"# Hi\n[Desktop Entry]"): "program",
        ("a.pdf", b"MZ\x90\0"): "program",
        ("a.png", b" <svg>"): "program",
        ("a.csv", b"=cmd|'/c calc'!A0"): "program",
        ("a.docx", archive("word/vbaProject.bin")): "macros",
        ("a.odt", archive("Basic/Standard/Module1.xml")): "macros",
        ("a.docx", b"{\\rtf1"): "damaged",
    }
    assert {case: refusal(*case) for case in cases} == cases


@pytest.mark.parametrize(
    "text",
    [
        '[{"name": "Ana", "total": 123400.55}, {"total": null, "name": "Bo"}]',
        '{"columns": ["name", "total"], "rows": [["Ana", 123400.55], ["Bo", null]], "more": true}',
        "[{'name': 'Ana', 'total': 123400.55}, {'name': 'Bo', 'total': None}]",
    ],
)
def test_rows_in_a_result_are_a_table_with_a_raw_view(stage, text):
    open_result(stage, text)
    assert cells(stage.view.findChild(RowsTable)) == [["Ana", "123400.55"], ["Bo", "null"]]
    beside = [label for label in stage.view.findChildren(QLabel) if label.text() == "more: true"]
    assert len(beside) == text.count("more")
    stage.buttons("Raw")[0].click()
    assert text in [box.toPlainText() for box in stage.view.findChildren(QPlainTextEdit)]


def test_a_table_keeps_every_digit_and_every_column(stage):
    open_result(stage, f'[{{"a": 1.10}}, {{"a": {10**30}, "late": "x"}}]')
    assert cells(stage.view.findChild(RowsTable)) == [["1.10", ""], [str(10**30), "x"]]


def test_a_diff_in_a_result_is_coloured(stage):
    lines = [
        "Message",
        "- not removed",
        "--- a",
        "+++ b",
        "@@ -1,2 +1,2 @@",
        " same",
        "-old",
        "+new",
    ]
    open_result(stage, "\n".join([*lines, "```", "- not removed"]))
    box = stage.view.findChildren(QPlainTextEdit)[-1].document()
    blocks = map(box.findBlockByNumber, range(box.blockCount()))
    colours = {b.text(): b.blockFormat().background() for b in blocks}
    theme = stage.context.theme
    assert {text: brush.color() for text, brush in colours.items() if brush.style().value} == {
        "-old": theme.colour("danger_soft"),
        "+new": theme.colour("accent_soft"),
    }


def test_arguments_show_a_command_line_and_rows(stage):
    arguments = {"command": ["git", "commit", "-m", "a b"], "values": [["a", 1], ["b", 2]]}
    shown = ArgumentsView(stage.context.theme, arguments)
    assert shown.findChild(QPlainTextEdit).toPlainText() == "git commit -m 'a b'"
    assert cells(shown.findChild(RowsTable)) == [["a", "1"], ["b", "2"]]


@pytest.mark.parametrize("cell", ["x" * 61, "a\nb", " a", "a\u200b", "secret"], ids=json.dumps)
def test_arguments_that_a_table_would_cut_or_not_flag_stay_an_outline(stage, cell):
    shown = ArgumentsView(stage.context.theme, {"rows": [["a"], [cell]]}, marks=["secret"])
    assert not shown.findChild(RowsTable)


def test_an_error_goes_when_it_is_tried_again_and_stays_after_a_new_prompt(stage):
    def fail():
        stage.add("system", Notice("Overloaded", "error", ("retry",)), usage=Usage())
        stage.engine.emit(TurnEnded("a", "error"))
        return len(stage.rows(NoticeRow))

    stage.view.show_chat("a")
    stage.add("user", "Hello")
    assert fail() == 1
    stage.engine.emit(TurnStarted("a"))
    assert not stage.rows(NoticeRow)
    assert fail() == 1
    stage.add("assistant", "Hi")
    assert not stage.rows(NoticeRow)
    stage.add("user", "More")
    fail()
    stage.add("user", "Never mind")
    assert len(stage.rows(NoticeRow)) == 1


def test_the_countdown_goes_when_the_new_attempt_is_not_refused(stage, monkeypatch):
    for module in (live, view):
        monkeypatch.setattr(module, "RETRY_GRACE_SECONDS", 0.3)
    stage.view.show_chat("a")
    stage.engine.emit(TurnStarted("a"))
    stage.engine.emit(RetryScheduled("a", "Overloaded", 0.1, 2, 5))
    [cancel] = stage.buttons("Cancel")
    gone = []
    cancel.destroyed.connect(lambda: gone.append(True))
    wait_until(lambda: gone, timeout=5)
    assert stage.area.model.live.status.working
