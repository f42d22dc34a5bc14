import json
import sys
import threading
from contextlib import closing

import psutil
from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from benchmarks.stored_chats import store_chats
from doorsill.desktop.composer.editor import MOST_LINES, MessageEditor
from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database
from helpers.claude_api import Reply
from helpers.window import WindowDriver, wait_until


def editor_with_submits(qtbot):
    editor, submits = MessageEditor(), []
    qtbot.addWidget(editor)
    editor.submitted.connect(lambda: submits.append(editor.text()))
    editor.show()
    return editor, submits


def test_shift_enter_adds_lines_and_the_editor_grows_up_to_a_limit(qtbot):
    editor, submits = editor_with_submits(qtbot)
    heights = []
    for _ in range(MOST_LINES + 2):
        heights.append(editor.height())
        qtbot.keyClick(editor, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert heights == sorted(heights)
    assert len(set(heights)) == MOST_LINES
    qtbot.keyClick(editor, Qt.Key.Key_Enter)
    assert submits == ["\n" * (MOST_LINES + 2)]


def test_enter_does_not_send_while_an_input_method_is_composing(qtbot):
    editor, submits = editor_with_submits(qtbot)
    QApplication.sendEvent(editor, QInputMethodEvent("にほん", []))
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    assert submits == []
    commit = QInputMethodEvent()
    commit.setCommitString("日本")
    QApplication.sendEvent(editor, commit)
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    assert submits == ["日本"]


def test_a_paste_is_plain_text_with_its_characters_kept(qtbot):
    editor, _ = editor_with_submits(qtbot)
    pasted = QMimeData()
    pasted.setHtml("<b>rich</b>")
    pasted.setText("<b>10\u00a0km</b>\r\n\tnext")
    editor.insertFromMimeData(pasted)
    assert editor.text() == "<b>10\u00a0km</b>\n\tnext"


def test_the_key_that_allows_a_call_types_nothing(qtbot):
    editor, _ = editor_with_submits(qtbot)
    qtbot.keyClick(editor, "a", Qt.KeyboardModifier.AltModifier)
    assert editor.text() == ("a" if sys.platform == "darwin" else "")


def test_right_to_left_text_starts_at_the_right(qtbot):
    editor, _ = editor_with_submits(qtbot)
    editor.set_text("שלום")
    assert editor.cursorRect().x() > editor.width() / 2


def test_a_queued_message_follows_a_normal_end_and_comes_back_otherwise(qapp, home, api):
    gates = [threading.Event() for _ in range(3)]
    failing = Reply("Half", gate=gates[2], error_after=(4, "permission_error"))
    api.script(Reply("One", gate=gates[0]), Reply("Two", gate=gates[1]), failing)
    with WindowDriver() as window:
        window.open(ready=False).send("first")  # before there is an engine
        window.send("second")
        assert window.composer.steering.words.text() == "second"
        window.click("Hold until the turn ends")
        wait_until(lambda: window.composer.queued.words.text() == "second")
        gates[0].set()
        wait_until(lambda: len(api.requests) == 2)
        assert window.said() == [("user", "first"), ("assistant", "One"), ("user", "second")]
        assert not window.composer.queued.isVisible()

        window.send("third")
        window.type("unfinished")
        window.press(Qt.Key.Key_Escape)
        window.wait_until_idle()
        gates[1].set()
        assert window.editor.text() == "third\n\nunfinished"

        window.press(Qt.Key.Key_Return)
        wait_until(lambda: len(api.requests) == 3)
        window.send("fourth")
        gates[2].set()
        window.wait_until_idle()
        assert window.editor.text() == "fourth"
        assert len(api.requests) == 3

        first = window.context.reader.messages(window.main.chat.id, 0, 1)[0]
        window.main.chat.load_transcript().edit_requested.emit(first.id, "edited")
        window.wait_until_idle()
        assert window.said() == [("user", "edited"), ("assistant", "Done.")]


def test_chats_run_at_once_and_keep_their_own_drafts_and_models(qapp, home, api):
    gate = threading.Event()
    api.script(Reply("Slow", gate=gate), "Quick")
    with WindowDriver() as window:
        window.open().send("slow chat")
        wait_until(lambda: api.requests)
        slow, usual_model = window.main.chat.id, window.composer.models.model
        window.type("draft of slow")
        window.main.run("new_chat")
        window.click("Model")
        menu = wait_until(QApplication.activePopupWidget)
        next(action for action in menu.actions() if "Haiku" in action.text()).trigger()
        menu.close()
        window.send("quick chat")
        wait_until(lambda: window.main.chat.outbox.working == {slow})
        assert "haiku" in api.requests[1]["model"]
        assert api.requests[1]["model"] in (home / "settings.toml").read_text()
        notes = {row.text: row.note for row in window.main.sidebar.chats.rows if row.key}
        assert notes == {"slow chat": "Working", "quick chat": ""}

        window.main.run("next_chat")
        gate.set()
        window.wait_until_idle()
        window.reopen(ready=False)
        assert window.main.chat.id == slow
        assert window.editor.text() == "draft of slow"
        assert window.composer.models.model == usual_model


def test_a_prompt_reaches_claude_before_the_window_draws_it(qapp, home, api):
    with WindowDriver() as window:
        window.open().type("Hello")
        window.editor.submitted.emit()
        assert len(api.wait_for_requests(1)) == 1  # The window's loop stands still meanwhile.
        window.wait_until_idle()


def test_a_first_prompt_that_is_stored_before_its_chat_opens_shows_once(qapp, home, api):
    with WindowDriver() as window:
        window.open().type("Hello")
        window.main.chat.outbox.sent.connect(lambda *_: api.wait_for_requests(1))
        window.editor.submitted.emit()
        model = window.main.chat.load_transcript().area.model
        assert (model.message(0).parts[0].text, model.live.pending) == ("Hello", None)
        window.wait_until_idle()


def test_a_prompt_outlives_an_engine_that_dies_before_storing_it(qapp, home, api):
    def on_disk():
        path = home / "window.json"
        unsent = json.loads(path.read_bytes())["unsent"] if path.exists() else []
        return [prompt["text"] for prompt in unsent]

    with WindowDriver() as window:
        window.open()
        psutil.Process(window.engine.pid).suspend()
        window.send("precious")
        wait_until(lambda: on_disk() == ["precious"])
        psutil.Process(window.engine.pid).kill()
        wait_until(lambda: window.editor.text() == "precious")
        assert any("was restarted" in message for message in window.main.banner.messages)
        window.press(Qt.Key.Key_Return)
        window.wait_until_idle()
        assert window.said() == [("user", "precious"), ("assistant", "Done.")]
        assert window.main.banner.messages == []


def test_a_prompt_outlives_a_window_that_closes_before_it_is_stored(qapp, home):
    with WindowDriver() as window:
        window.open(ready=False).send("precious")
        assert window.reopen(ready=False).editor.text() == "precious"


def test_a_prompt_sent_at_once_follows_the_end_of_an_interrupted_turn(window, home, api):
    store_chats(home / "doorsill.db", 1)
    with closing(Database(home / "doorsill.db")) as database:
        ChatStore(database).change("chat0", in_turn=True)
    (home / "window.json").write_text('{"chat": "chat0"}')
    window.open(ready=False).send("Go on")
    window.wait_until_idle()
    assert window.said()[-2:] == [("user", "Go on"), ("assistant", "Done.")]
    assert (window.editor.text(), window.main.banner.messages) == ("", [])
