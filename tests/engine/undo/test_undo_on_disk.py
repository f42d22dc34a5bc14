"""Recording and undoing changes, on a real disk and a real database."""

import asyncio
import os
import random
import shutil
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import pytest

from doorsill.core.messages.changes import GetDiff, RevertUndo
from doorsill.core.paths import Home
from doorsill.storage.database import Database
from doorsill.undo import copies, scanner
from doorsill.undo.history import text_diff
from doorsill.undo.pending import CallPlace
from doorsill.undo.scanner import Target
from helpers.systems import WINDOWS, junctions, posix_only
from helpers.undo_workspace import Workspace


@pytest.fixture
def empty(home, tmp_path):
    located = Home.locate()
    located.create()
    with closing(Database(located.database)) as database:
        database.insert("chats", id="c", title="", model="", created=0, updated=0)
        (tmp_path / "shop").mkdir()
        yield Workspace(located, database, (tmp_path / "shop").resolve())


@pytest.fixture
def work(empty):
    empty.shell("mkdir -p src/deep empty; echo a >src/a; echo b >src/deep/b; echo r >run")
    empty.shell("chmod 750 run src/deep")
    empty.shell("touch link" if WINDOWS else "ln -s src/a link")
    return empty


def edit_under_another_case(folder):
    (folder / "SRC/NOTES.TXT").parent.mkdir(exist_ok=True)
    (folder / "SRC/NOTES.TXT").write_bytes(b"new")


def replace_a_read_only_file(folder):
    (folder / "locked.txt").chmod(0o644)
    (folder / "locked.txt").write_bytes(b"new")
    (folder / "locked.txt").chmod(0o444)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (edit_under_another_case, ["SRC/NOTES.TXT"]),
        (replace_a_read_only_file, ["locked.txt"]),
        (lambda folder: (folder / "src/Notes.txt").rename(folder / "src/notes.txt"), []),
        (lambda folder: (folder / "src").rename(folder / "Src"), []),
        (lambda folder: (folder / "src").rename(folder / "moved é"), []),
        (lambda folder: shutil.rmtree(folder / "src"), ["src"]),
        (lambda folder: (folder / "new.txt").touch(0o444), []),
    ],
    ids="other-case read-only file-case folder-case move delete new-read-only".split(),
)
async def test_undo_holds_where_case_is_ignored_and_files_are_read_only(empty, change, named):
    (empty.folder / "src").mkdir()
    (empty.folder / "src/Notes.txt").write_bytes(b"one\r\ntwo\r\n")
    (empty.folder / "locked.txt").touch(0o444)
    before = empty.tree()
    async with empty.recording(*named):
        change(empty.folder)
    after, result = empty.tree(), await empty.undo()
    assert (empty.tree(), result.skipped) == (before, ())
    await empty.commands.revert(RevertUndo("c", result.id))
    assert empty.tree() == after


async def test_nothing_behind_a_junction_is_copied_or_listed(empty, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "pay.csv").write_text("private")
    with junctions() as make_junction:
        async with empty.recording():
            make_junction(outside, empty.folder / "out")
        assert list(await empty.listed()) == ["out"]
        assert b"private" not in empty.copies()
        assert (await empty.undo()).skipped == ()
    assert (empty.tree(), (outside / "pay.csv").read_text()) == ({}, "private")


@posix_only("it changes a mode, and a name that is not Unicode")
async def test_every_kind_of_change_is_listed_undone_and_redone(work):
    odd = os.fsdecode(b"src/caf\xe9")
    (work.folder / odd).write_text("not Unicode")
    before = work.tree()
    await work.call(f"echo more >>src/a; mv src/deep moved; rm -r {odd} link empty; chmod 600 run")
    await work.call("mkdir -p new/sub; echo n >new/sub/n", "new/sub/n")
    after, listed = work.tree(), await work.listed()
    assert {name: change.kind for name, change in listed.items()} == {
        **dict.fromkeys(("src/a", "run"), "edited"),
        **dict.fromkeys(("link", "empty", "src/caf?"), "deleted"),
        "moved/b": "moved",
        "new/sub/n": "created",
    }
    assert (listed["src/a"].during_command, listed["new/sub/n"].during_command) == (True, False)
    diff = await work.commands.get_diff(GetDiff("c", listed["src/a"].id))
    assert diff.text == "@@ -1,1 +1,2 @@\n a\n+more"
    result = await work.undo()
    assert (work.tree(), result.skipped) == (before, ())
    assert {change.undone_by for change in (await work.listed()).values()} == {result.id}
    await work.commands.revert(RevertUndo("c", result.id))
    assert (work.tree(), await work.listed()) == (after, listed)


async def test_one_file_or_one_turn_can_be_undone_alone(work):
    await work.call("echo 1 >src/a; mkdir new; mv run new/run", turn=1)
    await work.call("echo 2 >src/deep/b", turn=2)
    await work.undo(turn=1, only=((await work.listed(1))["new/run"].id,))
    await work.undo(turn=2)
    tree = work.tree()
    assert (tree["src/a"][1], tree["src/deep/b"][1], tree["run"][1]) == (b"1\n", b"b\n", b"r\n")
    assert "new" not in tree


async def test_the_users_own_edits_are_overwritten_only_when_named_and_then_kept(work):
    await work.call("echo 1 >src/a; echo 1 >run")
    work.shell("echo mine >>src/a; echo mine >>run")
    await work.call("echo 2 >>src/a", "src/a")
    mine = work.tree()
    result = await work.undo()
    assert (work.reasons(result), work.tree()) == ({"src/a": "changed", "run": "changed"}, mine)
    result = await work.undo(overwrite=tuple(item.path for item in result.skipped))
    assert work.tree()["src/a"][1] == b"a\n"
    await work.commands.revert(RevertUndo("c", result.id))
    assert work.tree() == mine


async def test_secrets_and_git_get_no_copy_but_a_move_of_them_is_undone(work):
    work.shell("echo key >src/.env; echo hush-4471-hush >src/t")
    work.shell("mkdir src/.git; echo git >src/.git/config")
    before = work.tree()
    await work.call("mv src lib", "src", "lib")
    assert ((await work.undo()).skipped, work.tree()) == ((), before)
    await work.call("rm -rf src", "src", turn=2)
    reasons = {"src/.env": "protected", "src/t": "secret", "src/.git": "git"}
    assert {n: c.no_copy for n, c in (await work.listed(2)).items() if c.no_copy} == reasons
    assert work.reasons(await work.undo()) == reasons
    assert not {b"key\n", b"hush-4471-hush\n", b"git\n"} & set(work.copies())


async def test_a_folder_that_an_undo_had_to_make_goes_with_that_undo(work):
    await work.call("rm src/deep/b")
    work.shell("rmdir src/deep")
    before, result = work.tree(), await work.undo()
    assert work.tree()["src/deep/b"][1] == b"b\n"
    reverted = await work.commands.revert(RevertUndo("c", result.id))
    assert (reverted.skipped, work.tree()) == ((), before)


async def test_a_known_file_that_is_made_read_only_is_listed(work, monkeypatch):
    monkeypatch.setattr(scanner, "SETTLING_SECONDS", -1)
    await work.call("chmod 444 src/a")
    assert list(await work.listed()) == ["src/a"]


async def test_a_database_in_use_is_left_alone(work):
    work.shell("echo 1 >a.db; echo 1 >a.db-wal")
    await work.call("echo 2 >a.db")
    assert work.reasons(await work.undo()) == {"a.db": "database"}


async def test_a_change_to_gitignore_makes_no_file_look_new_or_deleted(work):
    work.shell("echo build >.gitignore; mkdir build; echo x >build/x")
    await work.call("echo src >.gitignore")
    assert list(await work.listed()) == [".gitignore"]


async def test_undo_follows_no_link_out_of_the_folder(work, tmp_path):
    (tmp_path / "outside").mkdir()
    before = work.tree()
    await work.call("rm -r src; ln -s ../outside src")
    assert ((await work.undo()).skipped, work.tree()) == ((), before)
    await work.call("rm src/deep/b", turn=2)
    work.shell("rmdir src/deep; ln -s ../../outside src/deep")
    assert work.reasons(await work.undo()) == {"src/deep/b": "link"}
    assert not list((tmp_path / "outside").iterdir())


async def test_a_folder_past_a_limit_is_named_beforehand(work, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_FILES", 3)
    monkeypatch.setattr(scanner, "MAX_FILE_BYTES", 1)
    src, run = str(work.folder / "src"), str(work.folder / "run")
    preview = work.recorder.scanner.survey([Target(src), Target(run)])
    assert preview.without_copy() == {src: "too_many", run: "too_large"}


@pytest.mark.parametrize("survives", range(4))
async def test_an_undo_that_is_cut_short_is_finished_later(work, monkeypatch, survives):
    class Killed(BaseException):
        pass

    before, writes, replace = work.tree(), count(), os.replace
    await work.call("rm -r src run link; echo file >src; mkdir run")

    def dying(source, target):
        if Path(target).is_relative_to(work.folder) and next(writes) == survives:
            raise Killed
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", dying)
        with pytest.raises(Killed):
            await work.undo()
    work.restart()
    await work.commands.recover()
    assert work.tree() == before


async def test_what_a_server_does_just_after_a_stop_is_recorded(work):
    pending = await work.recorder.begin(CallPlace("c", 1, 1), [Target(str(work.folder))])
    work.recorder.end(pending, may_still_run=True)
    await asyncio.sleep(0.05)
    work.shell("rm run")
    assert list(await work.listed()) == ["run"]


async def test_a_new_file_in_an_ignored_folder_is_recorded_if_the_command_names_it(work):
    work.shell("echo build >.gitignore; mkdir build")
    targets = [Target(str(work.folder), True, True), Target(str(work.folder / "build/new"))]
    pending = await work.recorder.begin(CallPlace("c", 1, 1), targets)
    work.shell("touch build/new build/other")
    await work.recorder.end(pending)
    assert list(await work.listed()) == ["build/new"]


async def test_copies_go_with_their_chat_but_not_from_under_a_call(work, monkeypatch):
    monkeypatch.setattr(scanner, "SETTLING_SECONDS", -1)
    before = work.tree()
    await work.call("true")
    await work.recorder.remove_unused_copies()
    assert work.copies() == []
    async with work.recording():
        await work.recorder.remove_unused_copies()
        work.shell("rm -r src")
    await work.undo()
    assert work.tree() == before
    work.database.write("DELETE FROM chats")
    await work.recorder.remove_unused_copies()
    assert work.copies() == []


async def test_work_that_taking_back_an_undo_replaces_returns_with_the_next_undo(work):
    await work.call("echo 1 >src/a; echo 1 >run")
    first = await work.undo()
    work.shell("echo mine >src/a")
    mine = work.tree()
    await work.commands.revert(RevertUndo("c", first.id, (str(work.folder / "src/a"),)))
    assert work.tree()["src/a"][1] == b"1\n"
    assert ((await work.undo()).skipped, work.tree()) == ((), mine)


async def test_past_the_total_limit_the_oldest_copies_go(work, monkeypatch):
    monkeypatch.setattr(copies, "MAX_TOTAL_BYTES", 5000)
    for turn in range(12):
        work.restart()  # as each `doorsill ask` does
        await work.call(f"echo {turn:0999} >big", "big", turn=turn)
        assert sum(map(len, work.copies())) <= 6000
    assert (await work.listed(1))["big"].no_copy == "expired"
    assert (await work.undo(turn=11)).skipped == ()
    assert work.tree()["big"][1].lstrip(b"0") == b"10\n"


async def test_the_next_engine_reads_only_the_files_that_changed(work, monkeypatch):
    monkeypatch.setattr(scanner, "SETTLING_SECONDS", -1)
    monkeypatch.setattr(scanner, "INDEXED_FROM", 2)
    await work.call("true")
    work.shell("echo longer >run")
    before, read, read_file = work.tree(), [], scanner._read_file
    monkeypatch.setattr(scanner, "_read_file", lambda path: read.append(path) or read_file(path))
    work.restart()
    await work.call("true")
    assert read == [str(work.folder / "run")]
    await work.recorder.remove_unused_copies()  # The index must go with the copies.
    work.restart()
    await work.call("rm -r src run")
    assert ((await work.undo()).skipped, work.tree()) == ((), before)


async def test_copies_that_the_user_deleted_are_made_again(work, monkeypatch):
    monkeypatch.setattr(scanner, "SETTLING_SECONDS", -1)
    before = work.tree()
    await work.call("true")
    shutil.rmtree(work.home.data / "undo/copies")
    await work.call("rm -r src run")
    assert ((await work.undo()).skipped, work.tree()) == ((), before)


def test_a_diff_of_a_long_file_shows_only_what_differs():
    lines = [f"{number}\n".encode() for number in range(50_000)]
    edited = b"".join([*lines[:30_000], b"new\n", *lines[30_001:]])
    assert text_diff(b"".join(lines), edited).splitlines()[:6] == [
        "@@ -29998,7 +29998,7 @@",
        *(" 29997", " 29998", " 29999", "-30000", "+new"),
    ]


def change_something(folder, chance):
    first, second = (folder.joinpath(*chance.choices("abc", k=chance.randint(1, 3))) for _ in "12")
    if any(parent.is_symlink() for path in (first, second) for parent in path.parents):
        return
    with suppress(OSError):
        match chance.randrange(7):
            case 0 | 1 if not first.is_symlink():
                first.parent.mkdir(parents=True, exist_ok=True)
                first.write_bytes(chance.randbytes(chance.randrange(3)))
            case 2:
                first.mkdir(parents=True)
            case 3:
                shutil.rmtree(
                    first
                ) if first.is_dir() and not first.is_symlink() else first.unlink()
            case 4:
                first.rename(second)
            case 5 if not first.is_symlink():
                first.chmod(chance.choice((0o700, 0o755)))
            case 6:
                first.symlink_to(second)


@pytest.mark.parametrize("seed", [*range(20), 40, 72, 145, 353])
async def test_random_calls_mixed_with_the_users_edits_lose_nothing(work, seed):
    chance, users_files = random.Random(seed), {}
    for _ in range(15):
        change_something(work.folder, chance)
    start = work.tree()
    for turn in range(6):
        async with work.recording(turn=turn):
            for _ in range(4):
                change_something(work.folder, chance)
        if seed % 2:
            earlier = work.tree()
            change_something(work.folder, chance)
            users_files |= {k: v for k, v in work.tree().items() if earlier.get(k) != v}
    end = work.tree()
    result = await work.undo()
    if seed % 2:
        surviving = {name: value for name, value in users_files.items() if end.get(name) == value}
        assert surviving.items() <= work.tree().items()
    else:
        assert (work.tree(), result.skipped) == (start, ())
    if result.id:
        assert (await work.commands.revert(RevertUndo("c", result.id))).skipped == ()
    assert end.items() <= work.tree().items()


def test_a_file_that_goes_during_a_scan_is_not_taken_for_unreadable(tmp_path):
    (folder := tmp_path.resolve() / "src").mkdir()
    files = [folder / name for name in "ab"]
    for file in files:
        file.write_text("x")

    def remove_both(_):
        for file in files:
            file.unlink(missing_ok=True)
        return False

    scan = scanner.Scanner(copies.CopyStore(tmp_path / "copies"), lambda _: False, remove_both)
    snapshot = scan.snapshot([Target(str(folder))])
    assert len(snapshot.states) == 2  # the folder, and the file that was read first
    assert not snapshot.without_copy()
