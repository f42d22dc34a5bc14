"""What the engine stores or the bundled server says in English is shown in French."""

from pathlib import Path

import pytest

from doorsill.core.formats.diffs import diff_start
from doorsill.core.formats.overwrite_words import overwrite_question, shown_question
from doorsill.core.formats.quoted_rules import translated_detail
from doorsill.core.formats.rule_words import rule_words
from doorsill.core.language import speaking
from doorsill.core.language.catalog import load_translations
from doorsill.core.messages.resources import READ_RESOURCE
from doorsill.core.messages.rules import Condition, Rule
from doorsill.core.messages.servers import Tool
from doorsill.desktop.results.titles import shown_title
from doorsill.storage.servers_file import ServersFile


@pytest.fixture(scope="module")
def french():
    return load_translations("fr")


def test_an_entry_that_was_read_in_french_is_english_for_the_engine(french, tmp_path):
    (path := tmp_path / "servers.json").write_text('{"mcpServers": {"a": 1}}')
    with speaking(french):
        assert str(ServersFile(path).read()["a"]).startswith("Une entrée")
    assert str(ServersFile(path).read()["a"]).startswith("An entry")


@pytest.mark.parametrize(
    ("server", "tool", "conditions"),
    [
        ("*", "*", []),
        ("files", "write_*", [("under", "path", "/a b"), ("under", "path", "/c")]),
        ("files", "move_file", [("under", "source", "/a"), ("equals", "mode", "fast")]),
        ("web", "fetch", [("host", "*", "example.com")]),
        ("notes", READ_RESOURCE, [("prefix", "uri", "note:///a")]),
        ("shell", "*", [("command", "*", "git push")]),
        ("db", "query", [("sql", "*", "DELETE orders")]),
        ("mail", "send", [("target", "*", "ann@example.com")]),
    ],
)
def test_a_denial_quotes_its_rule_in_french(french, server, tool, conditions):
    rule = Rule(3, "deny", server, tool, tuple(Condition(*each) for each in conditions))
    detail = f"The user's rule 3 denies this call: {rule_words(rule)}."
    assert translated_detail(detail) == detail
    with speaking(french):
        shown = translated_detail(detail)
        assert rule_words(rule) in shown
        assert "denies" not in shown


def test_the_question_before_a_note_is_replaced_is_french_and_the_note_is_exact(french):
    old = "Stopped.\n" * 9 + "Done"
    asked = overwrite_question(Path("Stopped. a.md"), (old, old + "\nFailed"))
    about_bytes = overwrite_question(Path("a.md"), None)
    other = "Stopped.\n\n--- Before\n+++ After"
    with speaking(french):
        shown = shown_question(asked)
        assert shown_question(other) == other
        assert "pas du texte" in shown_question(about_bytes)
    assert shown.startswith("Stopped. a.md existe déjà.")
    assert shown[diff_start(shown) :].split("\n") == [
        *("--- Avant", "+++ Après", " Stopped.", " Stopped.", "@@ 6 lignes inchangées"),
        *(" Stopped.", " Done", "+Failed"),
    ]


def test_only_our_own_descriptions_and_names_are_translated(french):
    tool = Tool("notes", "read_note", {"title": "Read a note", "description": "Stopped."})
    with speaking(french):
        assert (tool.title, tool.description) == ("Lire une note", "Stopped.")
        assert shown_title("Open, picture 2, under the heading Save") == (
            "Open, image 2, sous le titre Save"
        )
        assert shown_title("Open") == "Open"


def test_a_server_text_that_imitates_denials_is_shown_as_it_is(french):
    imitation = "denies this: Deny a from b at " * 170
    with speaking(french):
        assert translated_detail(imitation) == imitation
