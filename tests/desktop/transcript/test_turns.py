import json
import shlex

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLabel, QPlainTextEdit

from doorsill.core.formats.content import Content
from doorsill.core.messages.calls import ANTHROPIC, Call
from doorsill.core.messages.chats import (
    Attachment,
    BranchChanged,
    Notice,
    RetryScheduled,
    ServersAwaited,
    Thinking,
    TurnEnded,
    TurnStarted,
    Usage,
)
from doorsill.desktop.transcript.card import CardRow, as_command
from doorsill.desktop.transcript.line import FoldRow
from doorsill.desktop.transcript.message_rows import EditorRow
from helpers.window import wait_until


@pytest.fixture
def turn(stage):
    """Chat "a" is open, and Claude is answering its first prompt."""
    stage.view.show_chat("a")
    stage.prompt = stage.add("user", "Hello")
    stage.engine.emit(TurnStarted("a"))
    return stage


def end(stage):
    stage.engine.emit(TurnEnded("a", "end_turn"))


def labels(stage):
    stage.settle()
    return [label.text() for label in stage.view.findChildren(QLabel) if label.isVisible()]


def boxes(stage):
    stage.settle()
    return [box.toPlainText() for box in stage.view.findChildren(QPlainTextEdit)]


def test_a_pending_prompt_gives_way_to_the_stored_one(stage):
    stage.view.show_chat("a")
    stage.view.show_pending("a", "Hello")
    assert stage.texts() == ["Hello"]
    stage.add("user", "Hello")
    assert stage.texts() == ["Hello"]
    stage.view.show_pending("a", "Refused")
    stage.view.clear_pending("a")
    assert stage.texts() == ["Hello"]


def test_a_reply_is_drawn_without_being_asked_and_then_nothing_runs(turn, qtbot):
    turn.stream("One")
    qtbot.waitUntil(lambda: any("One" in r.accessibleName() for r in turn.area.shown.values()))
    turn.add("assistant", "One", usage=Usage(100, 5, 300, cost=0.0123))
    end(turn)
    assert turn.texts() == ["Hello", "One"]
    assert "about $0.012" in labels(turn)
    qtbot.waitUntil(lambda: not any(t.isActive() for t in turn.view.findChildren(QTimer)))


def test_switching_chats_in_mid_stream_loses_nothing(turn):
    turn.stream("One ")
    turn.view.show_chat("b")
    turn.stream("two")
    turn.stream("Other", chat="b")
    assert turn.texts() == ["Other"]
    turn.view.show_chat("a")
    assert turn.texts() == ["Hello", "One two"]


def test_thinking_shows_while_it_streams_then_folds_to_its_first_line(turn):
    turn.stream("Let me **look**.\n\nMore.", "thinking")
    assert turn.texts() == ["Hello", "Let me look.", "More."]
    turn.stream("Found", part=1)
    assert turn.texts() == ["Hello", "Found"]
    turn.buttons("Let me look.")[0].click()
    turn.add("assistant", Thinking("Let me **look**.\n\nMore."), "Found")
    assert turn.texts() == ["Hello", "Let me look.", "More.", "Found"]


def test_a_retry_voids_the_reply_counts_down_and_can_be_cancelled(turn, qtbot):
    turn.stream("Void")
    turn.engine.emit(RetryScheduled("a", "Claude is overloaded.", 60, 2, 5))
    assert turn.texts() == ["Hello"]
    assert "Trying again in 60 s (attempt 2 of 5)" in labels(turn)
    with qtbot.waitSignal(turn.view.stop_requested):
        turn.buttons("Cancel")[0].click()
    turn.stream("Anew")
    assert turn.texts() == ["Hello", "Anew"]
    assert not turn.buttons("Cancel")


def test_a_wait_for_a_server_is_shown_until_it_ends(turn):
    turn.engine.emit(ServersAwaited("a", ("files", "git")))
    assert any("Waiting for files, git to start." in text for text in labels(turn))
    assert turn.buttons("Go on without waiting")
    turn.engine.emit(ServersAwaited("a", ()))
    assert not turn.buttons("Go on without waiting")


def test_the_engines_death_ends_every_turn(turn):
    turn.stream("Half")
    turn.context.engine.died.emit("It stopped.", True)
    assert turn.texts() == ["Hello"]
    assert turn.buttons("Edit the message")[0].isEnabled()


def test_a_notice_offers_its_actions_only_while_it_is_last(turn, qtbot):
    turn.add("system", Notice("<b>No</b> key", "error", ("key", "retry", "rewind", "continue")))
    end(turn)
    assert "<b>No</b> key" in labels(turn)
    with qtbot.waitSignal(turn.view.action_requested) as asked:
        turn.buttons("Try again")[0].click()
    assert asked.args == ["retry"]
    turn.add("user", "Next")
    assert not turn.buttons("Try again")


def test_a_card_follows_its_call_and_opens_to_everything(turn, qtbot):
    ref = turn.call(result="the text", state="running", seconds=None)
    turn.add("assistant", ref)
    turn.change(ref, progress=0.4)
    [line] = turn.buttons("files, read, /notes/a.md, Running · 40%")
    line.click()
    assert turn.buttons("Stop")
    turn.change(ref, state="done", seconds=1.5)
    assert not turn.buttons("Stop")
    assert turn.buttons("1.5 s")
    turn.buttons("What Claude received")[0].click()
    assert {"/notes/a.md", "the text"} < set(boxes(turn))
    assert any("for Claude: the text" in text for text in boxes(turn))
    with qtbot.waitSignal(turn.view.rerun_requested) as asked:
        turn.buttons("Edit and run again")[0].click()
    assert asked.args[0].id == ref.id
    turn.buttons("Copy as a command")[0].click()
    assert turn.app.clipboard().text().startswith("doorsill call ")


def test_anthropics_own_calls_cannot_be_run_by_hand(turn):
    turn.add("assistant", turn.call("web_search", server=ANTHROPIC, use="srvtoolu_1"))
    turn.buttons("Web search")[0].click()
    assert turn.buttons("Copy the result")
    assert not turn.buttons("run again") + turn.buttons("command")


def test_a_server_named_anthropic_gets_an_ordinary_card(turn):
    turn.add("assistant", turn.call("web_search", server=ANTHROPIC, use="toolu_1"))
    assert not turn.buttons("Web search")
    turn.buttons("web_search")[0].click()
    assert turn.buttons("Copy as a command")


def test_a_run_of_calls_folds_when_the_turn_ends(turn):
    for state in ("done", "failed", "done"):
        turn.add("assistant", Thinking(""), turn.call(state=state))
        turn.add("user")
    turn.add("assistant", "Then", turn.call("last"))
    assert len(turn.rows(CardRow)) == 4
    end(turn)
    [fold] = turn.rows(FoldRow)
    assert fold.line.accessibleName() == "Read a.md, read failed"
    assert len(turn.rows(CardRow)) == 1
    fold.line.click()
    assert len(turn.rows(CardRow)) == 4


def test_the_footer_copies_and_regenerates_the_whole_turn(turn, qtbot):
    turn.add("assistant", "**First**", turn.call())
    turn.add("user")
    turn.add("assistant", "Second", usage=Usage(1, 1))
    end(turn)
    [copy] = turn.buttons("Copy the reply")
    copy.click()
    assert turn.app.clipboard().text() == "**First**\n\nSecond"
    with qtbot.waitSignal(turn.view.regenerate_requested) as asked:
        turn.buttons("Regenerate")[0].click()
    assert asked.args == [turn.prompt.id]


def test_a_footer_is_switched_on_in_place_when_the_turn_ends(turn):
    turn.add("assistant", "Hello", usage=Usage(1, 1))
    [edit] = turn.buttons("Edit the message")
    assert not edit.isEnabled()
    end(turn)
    assert turn.buttons("Edit the message") == [edit]
    assert edit.isEnabled()


def test_editing_in_place_and_stepping_between_versions(turn, qtbot):
    end(turn)
    turn.buttons("Edit the message")[0].click()
    qtbot.keyClick(turn.rows(EditorRow)[0].text, Qt.Key.Key_Escape)
    turn.buttons("Edit the message")[0].click()
    editor = turn.rows(EditorRow)[0].text
    qtbot.keyClicks(editor, " you")
    with qtbot.waitSignal(turn.view.edit_requested) as asked:
        qtbot.keyClick(editor, Qt.Key.Key_Return)
    assert asked.args == [turn.prompt.id, "Hello you"]
    turn.chats.branch_at("a", 0)
    turn.engine.emit(BranchChanged("a"))
    turn.add("user", "Hello you")
    assert "2/2" in labels(turn)
    with qtbot.waitSignal(turn.view.version_requested) as asked:
        turn.buttons("Previous version")[0].click()
    assert asked.args == [turn.prompt.id]


def test_an_attachment_opens_from_its_chip(turn):
    [piece] = turn.calls.store("a", [Content("text", b"the plan", title="plan.txt")])
    turn.add("user", Attachment(piece))
    turn.buttons("plan.txt")[0].click()
    assert boxes(turn) == ["the plan"]


def test_a_copied_command_holds_exactly_the_call():
    arguments = {"text": 'it\'s ’ $(x) `y` "z"\n\x1b\x9b\u202e\U000e0041 é'}
    call = Call(1, "my files", "write", arguments, "done")
    command = as_command(call, "linux")
    *start, text = shlex.split(command)
    assert start == ["doorsill", "call", "my files/write", "--args"]
    assert json.loads(text) == arguments
    assert command.isprintable()
    assert "it''s ’’ $(x)" in as_command(call, "win32")


def test_a_card_at_the_end_of_a_long_chat_opens_under_the_pointer(turn):
    turn.add("assistant", "Words.\n\n" * 40, turn.call(result="line\n" * 30))
    [card] = turn.rows(CardRow)
    top, height = card.y(), card.height()
    card.line.click()
    wait_until(lambda: card.height() > height)
    turn.settle()
    assert card.y() == top
