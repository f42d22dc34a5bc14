"""Recorded replies, branches and find, through the real engine into the real window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QPlainTextEdit, QWidget

from doorsill.core.messages.settings import ChangeSettings
from doorsill.desktop.transcript.card import CardRow
from doorsill.desktop.transcript.find import FindBar
from doorsill.desktop.transcript.message_rows import NoticeRow
from doorsill.desktop.transcript.rows import Card, Fold, Prose
from doorsill.desktop.transcript.scroller import START, TOP
from doorsill.desktop.transcript.text_row import TextRow
from helpers.claude_api import Failure, recording, recording_names, server_tool_use
from helpers.window import WindowDriver, wait_until

SERVER_TOOLS = {f"{name}.enabled": True for name in ("web_search", "web_fetch", "code_execution")}
ON_CARDS = {
    "web-search-citations": ("Web search", "San Francisco", "10 sources", "https://"),
    "web-fetch": ("Web fetch", "https://", "Page"),
    "code-execution-bash": ("Shell", "Command", "Output"),
    "code-execution-text-editor": ("Create file", "View file", "Content"),
    "tool-search-then-tool-use": ("Tool search", "Tools found"),
    "mcp-connector-tool-use": ("via Anthropic",),
}


@pytest.fixture
def window(qapp, home, api):
    with WindowDriver() as driver:
        yield driver.open()


def ask(window, text):
    window.send(text)
    window.wait_until_idle()


def shown(window, kind):
    area = window.main.chat.load_transcript().area
    area.arrange()
    return [row for row in area.shown.values() if isinstance(row, kind)]


def texts(window):
    return [row.text for row in shown(window, TextRow)]


def words_in(row):
    found = [widget.accessibleName() for widget in (row, *row.findChildren(QWidget))]
    found += [w.text() for kind in (QLabel, QAbstractButton) for w in row.findChildren(kind)]
    return "\n".join(found + [box.toPlainText() for box in row.findChildren(QPlainTextEdit)])


def read_through(area, most_cards=4):
    """Open the folds and the first cards, and draw each row. Returns what they say."""
    for place, content in list(area.walk(START, 1)):
        if isinstance(content, Fold):
            area.model.set_open(place, True)
    for place in [p for p, content in area.walk(START, 1) if isinstance(content, Card)][
        :most_cards
    ]:
        area.model.set_open(place, True)
    area.arrange()
    said = []
    for place, content in list(area.walk(START, 1)):
        if place not in area.shown:
            area.go_to(place, TOP)
            area.viewport().repaint()
        assert not isinstance(content, Prose) or area.shown[place].height() > 0
        said.append(words_in(area.shown[place]))
    return "\n".join(said)


def test_every_recording_renders(window, api):
    names = [name for name in recording_names() if not name.endswith("-followup")]
    if not names:
        pytest.skip("The recorded API streams are not beside this checkout")
    window.request(ChangeSettings(SERVER_TOOLS))
    area = window.main.chat.load_transcript().area
    for name in names:
        stem = name.removesuffix("-then-tool-use")
        sequels = {f"{name}-followup", f"{stem}-followup"} & set(recording_names())
        api.script(*map(recording, (name, *sequels)))
        window.main.new_chat()
        ask(window, name)
        said = read_through(area)
        assert "Claude: " in said or shown(window, NoticeRow), name
        assert "Try again" not in said or name == "no-content-blocks", said
        for words in ON_CARDS.get(name, ()):
            assert words in said, name
        if name in ("web-search-citations", "mcp-connector-tool-use"):
            assert "Edit and run again" not in said
        if name == "web-search-citations":
            area.select_all()
            copied = area.selected_text()
            assert "[1](https://" in copied
            assert " (https://" in copied.partition("Sources:")[2]


def test_a_card_shows_coloured_code_its_errors_and_its_files(window, api):
    window.request(ChangeSettings(SERVER_TOOLS))
    use = server_tool_use("bash_code_execution", {"command": "echo 'made' > out.bin; exit 3"})
    file = {"type": "bash_code_execution_output", "file_id": api.files.add("out.bin", b"\0\1")}
    body = {"stdout": "", "stderr": "no such thing", "return_code": 3, "content": [file]}
    body["type"] = "bash_code_execution_result"
    result = {"type": "bash_code_execution_tool_result", "tool_use_id": use["id"], "content": body}
    api.script([use, result, "It failed."])
    ask(window, "Run it")
    said = read_through(window.main.chat.load_transcript().area)
    for words in ("exited with status 3", "no such thing", "out.bin", "Save…"):
        assert words in said
    code = shown(window, CardRow)[0].findChild(QPlainTextEdit).document()
    stretches = code.firstBlock().textFormats()
    assert len({stretch.format.foreground().color().name() for stretch in stretches}) > 2


def test_regenerate_versions_rewind_find_and_a_turn_from_the_terminal(window, api, doorsill):
    api.script("First answer", "Second answer")
    ask(window, "Question")
    window.click("Regenerate")
    wait_until(lambda: texts(window) == ["Question", "Second answer"])
    window.click("Previous version")
    wait_until(lambda: texts(window) == ["Question", "First answer"])
    window.click("Next version")
    wait_until(lambda: texts(window) == ["Question", "Second answer"])

    api.default = Failure(400, message="The request is odd")
    ask(window, "Poison")
    api.default = "Done."
    window.click("Leave this turn out")
    ask(window, "Carry on")
    assert "Poison" not in str(api.requests[-1]["messages"])
    assert "Second answer" in str(api.requests[-1]["messages"])

    api.script("An answer in the terminal")
    assert doorsill("ask", "--chat", window.main.chat.id, "Elsewhere").returncode == 0
    other = QWidget()
    for front in (other, window.main):
        front.show()
        front.activateWindow()
        wait_until(front.isActiveWindow)
    other.close()
    wait_until(lambda: texts(window)[-2:] == ["Elsewhere", "An answer in the terminal"])

    window.press(Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    bar = wait_until(lambda: window.main.findChild(FindBar))
    window.type("ÁNSWER")
    wait_until(lambda: bar.tally.text() == "1 of 2")
    window.press(Qt.Key.Key_Return)
    assert (bar.tally.text(), bar.hit.place.position) == ("2 of 2", 1)
    window.press(Qt.Key.Key_Escape)
    assert not bar.isVisible()
    assert QApplication.focusWidget() is not bar.field
