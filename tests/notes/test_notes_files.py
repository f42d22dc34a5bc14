import os
import random
import re
import sys

import pytest

from doorsill.notes import files, folders, reports
from doorsill.notes.errors import NoteError
from doorsill.notes.folders import Folders
from doorsill.notes.search import search

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and file modes")


@posix
def test_no_path_leads_outside_the_roots(root):
    outside = root.with_name(root.name + "-private")
    outside.mkdir()
    (root / "sub").mkdir()
    (outside / "a.md").write_text("private")
    (root / "a.md").write_text("mine")
    (root / "plain.txt").write_text("private")
    links = {
        "out": outside,
        "out.md": outside / "a.md",
        "dangling.md": outside / "new.md",
        "dangling": outside / "new",
        "text.md": root / "plain.txt",
        "in": root / "sub",
        "loop": root / "loop",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    steps = ["..", "..", ".", "sub", "absent", "out", "dangling", "in", "loop"]
    steps += [root.name, outside.name]
    names = ["a.md", "new.md", "out.md", "dangling.md", "text.md", "plain.txt"]
    chance, allowed = random.Random(2), set()
    paths = ["loop/../out.md", "loop/../out/a.md"] + [
        chance.choice(["", "", f"{root}/", f"{outside}/"])
        + "/".join([*chance.choices(steps, k=chance.randrange(4)), chance.choice(names)])
        for _ in range(1000)
    ]
    confined = Folders([root])
    for path in paths:
        try:
            allowed.add(confined.note(path))
        except NoteError:
            continue
    assert len(allowed) > 20
    for note in allowed:
        files.append(note, "added")
        assert "private" not in files.read(note)
    assert set(root.parent.iterdir()) == {root, outside}
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("a.md", "private")]
    assert {note.path for note in confined.scan().notes} == set(map(str, allowed))


@pytest.mark.parametrize("path", ["", "a\0.md", "a\n.md", "a" * 5000 + ".md", "a.md.sh", "a"])
def test_unusable_paths_are_refused(root, path):
    with pytest.raises(NoteError, match=r"A path needs|not a Markdown"):
        Folders([root]).note(path)


@posix
def test_special_and_hidden_files_are_not_listed(root):
    os.mkfifo(root / "pipe.md")
    (root / "folder.md").mkdir()
    (root / "folder.md" / "A.MD").touch()
    (root / ".hidden.md").touch()
    (root / "two\nlines.md").touch()
    scan = Folders([root, root / "folder.md"]).scan()
    assert [note.name for note in scan.notes] == ["folder.md/A.MD"]
    assert ["Rename it" in problem for problem in scan.problems] == [True]
    for name in ("pipe.md", "folder.md"):
        with pytest.raises(NoteError, match="special file"):
            files.append(root / name, "x")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_note_reads_alike_and_keeps_its_form_however_it_was_saved(root, encoding):
    note = root / "a.md"
    for bom in ("", "\ufeff"):
        for end in ("\n", "\r\n", "\r"):
            note.write_bytes(f"{bom}# Été{end}un".encode(encoding))
            assert files.read(note) == "# Été\nun"
            files.append(note, "deux\n😀")
            saved = note.read_bytes()
            assert saved == f"{bom}# Été{end}un{end}deux{end}😀{end}".encode(encoding)
            assert files.rewritten(note, saved, "a\nb") == f"{bom}a{end}b".encode(encoding)


@posix
def test_permissions_are_kept_and_obeyed(root):
    note = root / "a.md"
    note.write_text("a\n")
    note.chmod(0o640)
    os.utime(note, (1, 1))
    files.append(note, "b")
    assert note.stat().st_mode & 0o777 == 0o640
    assert note.stat().st_mtime > 1
    note.chmod(0o440)
    with pytest.raises(NoteError, match="read-only"):
        files.append(note, "c")
    assert [path.read_text() for path in root.iterdir()] == ["a\nb\n"]


def test_a_failed_write_leaves_the_note_whole(root, monkeypatch):
    def full_disk(_descriptor):
        raise OSError(28, "No space left on device")

    (root / "a.md").write_text("old")
    with pytest.raises(NoteError, match="over the limit"):
        files.append(root / "a.md", "x" * files.MAX_NOTE_BYTES)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(NoteError, match="No space left"):
        files.append(root / "a.md", "new")
    assert [path.read_text() for path in root.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("text", "query"),
    [("Straße", "STRASSE"), ("e\u0301te\u0301", "été"), ("Łódź", "lodz"), ("l’œuf", "l'oeuf")],
)
def test_an_excerpt_shows_the_match_in_a_long_line(root, text, query):
    (root / "a.md").write_bytes(f"one\x0c\n{'ß ' * 500}{text}{' x' * 500}".encode())
    (hit,) = search(Folders([root]).scan(), query).hits
    ((number, excerpt),) = hit.excerpts
    assert number == 2
    assert text in excerpt
    assert len(excerpt) == 202


def test_long_results_say_what_was_cut(root, monkeypatch):
    for number in range(201):
        (root / f"{number}.md").write_text("word\n" * 7)
    (root / "word.md").touch()
    os.utime(root / "word.md", (1e6, 1e6))
    scan = Folders([root]).scan()
    assert reports.listing(scan, "here", 0).endswith("offset=200.")
    assert reports.listing(scan, "here", 200).count(".md (") == 2
    found = reports.findings(search(scan, "word"), "here")
    assert found.startswith(f"Found 202 notes in here.\n\n{root / 'word.md'}\n")
    assert "and 2 more lines\n\nShowing the first 50." in found
    monkeypatch.setattr(folders, "MAX_SCANNED_ENTRIES", 10)
    assert "limit of 10 files" in Folders([root]).scan().problems[0]


def test_the_parts_of_a_long_note_add_up(root):
    text = "short\n" * 30_000 + "long" * 30_000 + "\nend\n"
    parts, start = [], 1
    while start:
        part = reports.page(root, text, start)
        notice = re.search(r"\n\[Lines .*start_line=(\d+)\.\]$", part)
        parts.append(part[: notice.start()] if notice else part)
        start = notice and int(notice[1])
    assert len(parts) == 4
    assert "".join(parts) == text
    with pytest.raises(NoteError, match="only 30,002 lines"):
        reports.page(root, text, 30_003)
