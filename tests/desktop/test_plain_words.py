"""People who have never heard of MCP are shown paths, and not the protocol's spellings."""

from pathlib import Path
from urllib.parse import quote

from doorsill.core.messages.calls import Call
from doorsill.desktop.servers.item_words import place_of
from doorsill.desktop.transcript.call_words import subject_of


def test_a_note_or_a_file_is_shown_by_its_path():
    note, short = Path.home() / "C# tips.md", str(Path("~/C# tips.md"))
    assert place_of(f"note:///{quote(str(note), safe='')}") == short
    assert place_of("file:///srv/a%20b.txt") == "/srv/a b.txt"
    assert place_of("file:///C:/a.txt") == "C:/a.txt"
    assert place_of("demo://a/b%20c") == "demo://a/b c"


def test_a_card_shows_short_paths_and_both_ends_of_a_move(monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: Path("/h"))  # A long one would be cut off.
    a, b = str(Path("/h/a")), str(Path("/h/b"))

    def subject(**arguments):
        return subject_of(Call(1, "files", "tool", arguments, "done")).replace("\\", "/")

    assert subject(path=a) == "~/a"
    assert subject(source=a, destination=b) == "~/a → ~/b"
    assert subject(query="x", source=a, destination=b) == "x"
