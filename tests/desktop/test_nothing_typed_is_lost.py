"""What the user typed or attached outlives time, crashes, damaged files and slips of the hand."""

import json
from contextlib import closing

import pytest
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QKeySequence

from benchmarks.stored_chats import store_chats
from doorsill.core.formats.content import Content
from doorsill.desktop.composer.intake import LONG_PASTE
from doorsill.desktop.shell.actions import ACTIONS
from doorsill.desktop.state import WindowState
from doorsill.desktop.transcript.message_rows import EditorRow
from doorsill.desktop.transcript.scroller import START
from doorsill.storage.calls import CallStore
from doorsill.storage.database import Database
from helpers.window import wait_until

# Every field that version 0.1.0 wrote.
RELEASED_STATE = """{"geometry":"","sidebar_width":200,"sidebar_hidden":false,"zoom":1.1,
"deleting":[],"chat":"a","drafts":{"a":"words"},"attachments":{"a":[{"id":7,"kind":"text",
"size":5,"preview":"","mime":"","title":"Pasted text","uri":""}]},"new_chat_options":{},
"unsent":[{"chat":"b","text":"sent","attachments":[],"after":3}],"server_step_skipped":true,
"theme":"dark","model":"claude-sonnet-5-6"}"""


def test_a_long_paste_in_a_draft_is_still_there_after_a_week(window, home, api):
    pasted = QMimeData()
    pasted.setText("word " * LONG_PASTE)
    window.open().editor.insertFromMimeData(pasted)
    wait_until(lambda: window.main.chat.outbox.draft("").attachments)
    window.close()
    with closing(Database(home / "doorsill.db")) as database:
        store = CallStore(database)
        [abandoned] = store.store(None, [Content("text", b"in no draft")])
        database.write("UPDATE pieces SET created = 0")
        store.delete_expired()
        assert store.load(abandoned) is None
    window.open().send("Read this")
    window.wait_until_idle()
    assert "word word" in json.dumps(api.requests[0]["messages"])


@pytest.mark.parametrize(
    "state", ['{"unsent": [{"attachments": [{"id": 1}]}]}', '{"attachments": {"": [{"id"']
)
def test_no_attachment_expires_that_a_draft_may_hold(tmp_path, state):
    (tmp_path / "window.json").write_text(state)
    with closing(Database(tmp_path / "doorsill.db")) as database:
        store = CallStore(database)
        [piece] = store.store(None, [Content("text", b"pasted")])
        database.write("UPDATE pieces SET created = 0")
        store.delete_expired()
        assert store.load(piece)


def test_an_edit_outlives_a_crash_unless_it_was_cancelled(window, home):
    def on_disk():
        return path.read_text() if path.exists() else ""

    def edit(text):
        window.click("Edit the message")
        main.findChildren(EditorRow)[-1].text.setPlainText(text)
        wait_until(lambda: text in on_disk())

    store_chats(home / "doorsill.db", 1)
    path, main = home / "window.json", window.open(ready=False).main
    main.open_chat("chat0")
    main.chat.load_transcript().area.go_to(START, 0)
    edit("Cancelled")
    window.click("Cancel")
    edit("Half an edit")
    as_a_crash_leaves_it = on_disk()
    window.close()
    path.write_text(as_a_crash_leaves_it)
    assert window.open(ready=False).editor.text() == "Half an edit"
    assert window.reopen(ready=False).editor.text() == "Half an edit"


def test_a_damaged_state_file_is_kept_and_named(window, home):
    for number, damaged in enumerate((b'{"drafts": {"": "precious', b'{"drafts": {"": "more'), 1):
        (home / "window.json").write_bytes(damaged)
        [message] = window.open(ready=False).main.banner.messages
        window.close()
        assert f"window.damaged-{number}.json" in message
        assert (home / f"window.damaged-{number}.json").read_bytes() == damaged


def test_one_bad_value_costs_no_draft(qapp, tmp_path):
    (tmp_path / "window.json").write_text('{"zoom": "large", "drafts": {"": "precious"}}')
    assert WindowState(tmp_path / "window.json").saved.drafts == {"": "precious"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_state_file_of_the_first_release_opens_whole(qapp, tmp_path, encoding):
    (tmp_path / "window.json").write_text(RELEASED_STATE, encoding)
    state = WindowState(tmp_path / "window.json")
    saved = state.saved
    assert (saved.drafts, saved.attachments["a"][0].id) == ({"a": "words"}, 7)
    assert (saved.unsent[0].text, saved.theme, saved.zoom) == ("sent", "dark", 1.1)
    assert not state.damage


def test_no_key_that_edits_text_changes_a_chat(window, home):
    store_chats(home / "doorsill.db", 1)
    main = window.open().main
    main.open_chat("chat0")
    window.type("some words")
    window.shortcut("Ctrl+Shift+Backspace")
    assert main.chat.id == "chat0"

    for name, action in ACTIONS.items():
        for keys in action.keys.split():
            assert not keys.endswith(("Backspace", "Del", "Left", "Right", "Home", "End")), name
            # On X11 these delete the next character and the whole line, and go to the line's end.
            assert QKeySequence(keys) not in map(QKeySequence, ("Ctrl+D", "Ctrl+U", "Ctrl+E")), name


def test_a_prompt_is_known_by_its_id_and_not_by_its_words(window, home):
    window.open().send("again")
    window.wait_until_idle()
    chat = window.main.chat.id
    [(stored,)] = window.context.reader.rows("SELECT id FROM prompt_ids")
    window.close()
    unsent = [
        {"chat": chat, "text": "stored with a secret masked", "id": stored},
        {"chat": chat, "text": "again", "id": "another"},
    ]
    (home / "window.json").write_text(json.dumps({"chat": chat, "unsent": unsent}))
    assert window.open(ready=False).editor.text() == "again"
