"""Searching for figures, and for words that are in different messages."""

from contextlib import closing

import pytest

from doorsill.core.messages.chats import Text
from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database
from doorsill.storage.reader import Reader
from doorsill.storage.search import search

CHATS = {
    "Budget": ["In week 1 we had 412 orders. " * 9 + "They came to $1,412,000.", "And Lisbon?"],
    "Export": ["total=1412000", "Lisbon has a warehouse"],
    "Trip": ["Lisbon in May", "The warehouse visit", "Lisbon again"],
    "Other": ["1 order of 412 for 000", "a warehouse"],
}


@pytest.fixture
def found(tmp_path):
    with closing(Database(tmp_path / "a.db")) as database:
        chats = ChatStore(database)
        for title, texts in CHATS.items():
            chats.create(title, title, "model")
            for text in texts:
                chats.append(title, "user", [Text(text)])
        with closing(Reader(tmp_path / "a.db")) as reader:
            yield lambda typed: [(h.chat, h.position, h.match) for h in search(reader, typed)]


@pytest.mark.parametrize("typed", ["1,412,000", "1412000", "$1,412,000", "1.412.000"])
def test_a_figure_is_found_and_marked_however_it_is_written(found, typed):
    assert found(typed) == [("Export", 0, "1412000"), ("Budget", 0, "1,412,000")]


def test_words_in_different_messages_find_their_chat_once(found):
    assert found("warehouse lisbon") == [("Export", 1, "warehouse"), ("Trip", 1, "warehouse")]
    assert found("budget lisbon") == [("Budget", 1, "Lisbon")]
    assert found("may orders") == []


def test_a_common_word_is_found_in_an_old_chat_that_has_a_rare_one(found, monkeypatch):
    monkeypatch.setattr("doorsill.storage.search.MATCHES_READ", 2)
    assert found("lisbon came") == [("Budget", 0, "came")]


def test_a_short_list_has_the_newest_hits_though_chats_are_read_a_few_at_a_time(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("doorsill.storage.search.CHATS_AT_ONCE", 1)
    written = "a:fig a:plum titled:plum b:fig b:plum c:fig d:plum d:plum titled:pear"
    with closing(Database(tmp_path / "a.db")) as database:
        chats = ChatStore(database)
        for chat in ("a", "b", "c", "d", "titled"):
            chats.create(chat, "Fig" if chat == "titled" else "", "model")
        for chat, text in (each.split(":") for each in written.split()):
            chats.append(chat, "user", [Text(text)])
        with closing(Reader(tmp_path / "a.db")) as reader:
            hits = [{h.chat for h in search(reader, "fig plum", limit)} for limit in (1, 2, 9)]
    assert hits == [{"b"}, {"b", "titled"}, {"a", "b", "titled"}]
