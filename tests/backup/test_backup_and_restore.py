"""A backup is made while an engine runs, and restored under another user's name."""

import asyncio
import json
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from doorsill.backup.contents import MANIFEST, BackupManifest
from doorsill.backup.relocation import Relocation
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.messages.base import Confirmation
from doorsill.core.messages.own_data import MakeBackup
from doorsill.core.messages.projects import Project, ReviewFolder
from doorsill.core.messages.rules import Condition, Rule
from doorsill.core.messages.servers import AddServer
from doorsill.core.paths import Home
from doorsill.engine.own_data import restoring
from doorsill.storage.database import Database
from doorsill.storage.projects import ProjectStore
from doorsill.storage.rules import RuleStore
from doorsill.storage.search import search
from helpers.engine import running_engine, scripted
from helpers.formats import format_1_database

TOKEN, HEADER, OLD = "ghp_Zq81kdLw02mxPq7Rt55Yb", "hd-93kfPq81Lmz0Xw", "old-7Hq2Lw9Zk4Pm1x"


def write(path, text="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def become(user):
    """Another user, whose settings and data are in two folders where the system has two."""
    user.mkdir()
    os.environ.pop("DOORSILL_HOME", None)
    os.environ.update(HOME=str(user), USERPROFILE=str(user))
    os.environ.update(XDG_CONFIG_HOME=str(user / "c"), XDG_DATA_HOME=str(user / "d"))
    return Home.locate()


async def restore(file, variables=()):
    plan = await asyncio.to_thread(restoring.prepare, str(file), variables)
    restoring.finish(plan.unpacked, plan.keep_in)
    return plan


async def test_a_whole_home_moves_to_another_user_without_its_secrets(home, api, tmp_path):
    user, file = Path.home(), tmp_path / "backup.zip"
    kept = ["skills/tea/SKILL.md", "bundles/b-1/run.js", "sandboxes/s/.memory.json", "new/thing"]
    gone = ["undo/copies/1", "sign-ins/a/t", "addons/node-1/node", "servers.json.bak"]
    gone += ["sandboxes/s/.npm/x", "sandboxes/s/.config/token.json"]
    for name in (*kept, *gone):
        write(home / name)
    (home / "bundles/b-1/run.js").chmod(0o755)
    write(
        home / "settings.toml",
        f'# Mine\n# api_key = "{OLD}"\n[custom_headers]\nX-Api-Key = "{HEADER}"\n',
    )
    write(user / "Notes/plan.md", f"The plan, and {TOKEN}")
    async with running_engine() as engine:
        api.script("Noted.")
        await engine.ask(f"Remember the walrus, and {TOKEN}")
        database = engine.host.database
        ProjectStore(database).save(Project("p", "Blog", folder=str(user / "blog")))
        for value, resolved in ((str(user / "tax"),) * 2, ("~/bank", str(user / "bank"))):
            under = Condition("under", "*", value, resolved)
            RuleStore(database).save(Rule(0, "deny", "*", conditions=(under,)))
        entry = {"command": "node", "args": [str(home / "bundles/b-1/run.js"), f"--in={user}/x"]}
        entry |= {"env": {"GITHUB_TOKEN": TOKEN, "USE_AUTH": "true"}, "disabled": True}
        notes = {"builtin": "notes", "roots": [str(user / "Notes"), "~/Empty"], "disabled": True}
        listed = json.dumps({"mcpServers": {"git": entry, "notes": notes}})
        write(home / "servers.json", f'// "api_key": "{OLD}"\n{listed}')
        report = await engine.run(MakeBackup(str(file)))
        with pytest.raises(DoorsillError, match="Doorsill is running"):
            await restore(file)
    assert report.chats == 1
    assert all(name in " ".join(report.remarks) for name in ("token.json", "plan.md"))
    with zipfile.ZipFile(file) as archive:
        everything = b"".join(map(archive.read, archive.namelist())).lower()
        names = {name.partition("/")[2] for name in archive.namelist()}
    assert not [s for s in (TOKEN[4:], HEADER, OLD, api.key) if s.lower().encode() in everything]
    assert names >= set(kept)
    assert not names & set(gone)

    there = become(other := tmp_path / "other")
    plan = await restore(file)
    assert not plan.replaces_data
    told = "\n".join(plan.attention)
    assert all(w in told for w in ("API key", "X-Api-Key", "git needs a value", "project Blog"))
    assert "Notes" not in told
    assert "run.js" not in told
    assert (there.skills / "tea/SKILL.md").exists()
    assert (there.data / "new/thing").exists()
    assert os.access(there.data / "bundles/b-1/run.js", os.X_OK)
    assert (other / "Notes/plan.md").read_text().startswith("The plan")
    assert there.settings.read_text().startswith("# Mine")
    os.environ["HEADER_X_API_KEY"] = HEADER
    async with running_engine(chat=engine.chat) as moved:
        servers = moved.host.servers.file
        assert servers.raw("notes")["roots"] == ["~/Notes", "~/Empty"]
        assert (other / "Empty").is_dir()
        script = str(there.data / "bundles/b-1/run.js")
        assert servers.raw("git")["args"] == [script, f"--in={other / 'x'}"]
        assert servers.raw("git")["env"]["USE_AUTH"] == "true"
        rules = RuleStore(moved.host.database).all()
        assert [r.conditions[0].resolved for r in rules] == [
            str(other / "tax"),
            str(other / "bank"),
        ]
        assert search(moved.reader, "walrus")
        api.script("The walrus.")
        assert (await moved.ask("What was it?")).text == "The walrus."


async def test_a_folders_server_asks_once_under_another_user(home, api, tmp_path):
    def offer_server(**more):
        entry = scripted(write(Path.home() / "blog/post.md").parent / "db")
        entry["args"][-1] = "${workspaceFolder}/db"
        write(Path.home() / "blog/.mcp.json", json.dumps({"mcpServers": {"db": entry | more}}))

    offer_server()
    async with running_engine() as engine:
        engine.person.answers[Confirmation] = True
        ProjectStore(engine.host.database).save(Project("p", "Blog", folder="~/blog"))
        await engine.run(ReviewFolder("p"))
        await engine.run(MakeBackup(str(file := tmp_path / "backup.zip")))
    become(tmp_path / "other")
    offer_server()
    await restore(file)
    async with running_engine(answers={Confirmation: True}) as moved:
        person = moved.person
        await person.until(lambda: moved.host.hub.get("db").entry)
        await moved.ask(project="p")
        assert [question.yes for question in person.seen(Confirmation)] == ["Start it"]
        assert moved.host.hub.get("db").status.state == "ready"
        offer_server(env={"MODE": "new"})
        await moved.run(ReviewFolder("p"))
        assert person.seen(Confirmation)[-1].yes == "Use it"


async def test_a_home_of_0_1_0_is_saved_and_what_a_restore_replaces_is_kept(home, tmp_path):
    with closing(sqlite3.connect(format_1_database(home))) as old:
        titles = sorted(title for (title,) in old.execute("SELECT title FROM chats"))
    note = write(Path.home() / "Notes/a.md", "Then")
    async with running_engine() as engine:
        entry = {"builtin": "notes", "roots": [str(note.parent)], "disabled": True}
        await engine.run(AddServer("mine", entry))
        assert engine.host.servers.file.raw("mine")["roots"] == ["~/Notes"]
        await engine.run(MakeBackup(str(file := home / "inside.zip")))
        await engine.run(MakeBackup(str(file)))
        with pytest.raises(ConfigError, match="is not a backup"):
            await engine.run(MakeBackup(str(note)))
    write(note, "Now")
    write(home / "doorsill.db", "damaged" * 100)
    write(home / "settings.toml", "broken =")
    plan = await restore(file)
    kept = Path(plan.keep_in)
    assert plan.replaces_data
    assert file.exists()
    assert (kept / "doorsill.db").read_text().startswith("damaged")
    assert (kept / "settings.toml").read_text() == "broken ="
    assert (note.read_text(), (kept / "notes-from-backup/0/a.md").read_text()) == ("Now", "Then")
    async with running_engine() as engine:
        assert sorted(chat.title for chat in engine.reader.chats()) == titles != []
    assert (await restore(file)).keep_in != plan.keep_in


async def test_a_file_that_is_no_sound_backup_changes_nothing(home, tmp_path):
    manifest = {"format": 1, "made": 0, "user_folder": "", "config_folder": "", "data_folder": ""}
    sound = {MANIFEST: json.dumps(manifest)}
    cases = {
        "not a Doorsill backup": {"conversations.json": "[]"},
        "newer Doorsill": {MANIFEST: '{"format": 2}'},
        "outside Doorsill's folders": sound | {"data/../../x": ""},
        "cannot be opened": sound | {"data/doorsill.db": "rubbish" * 99},
    }
    write(home / "settings.toml", "# Mine")
    for cause, members in cases.items():
        with zipfile.ZipFile(file := tmp_path / "file.zip", "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
        with pytest.raises(ConfigError, match=cause):
            await restore(file)
    file.write_bytes(file.read_bytes()[:-30])
    with pytest.raises(ConfigError, match="damaged"):
        await restore(file)
    assert sorted(path.name for path in home.iterdir()) == ["locks", "settings.toml"]


def test_paths_from_windows_follow_and_other_text_stays(home):
    own = r"C:\Users\ann\AppData\Local\doorsill"
    moved = Relocation(BackupManifest(1, 0, r"C:\Users\ann", own, own), Home.locate()).of_text
    assert moved(rf"{own}\bundles\b\run.js") == str(home / "bundles/b/run.js")
    assert moved("C:/Users/ann/My notes") == str(Path.home() / "My notes")
    for text in (r"C:\Users\anna\x", r"D:\work", "https://example.org/a"):
        assert moved(text) == text


def test_a_rule_follows_the_home_folder_when_that_moves(home, tmp_path):
    with closing(Database(home / "doorsill.db")) as database:
        rules, folder = RuleStore(database), str(Path.home() / "tax")
        rule = Rule(0, "deny", "*", conditions=(Condition("under", "*", folder, folder),))
        assert rules.save(rule).conditions == rule.conditions
        become(tmp_path / "other")
        assert rules.all()[0].conditions[0].value == str(tmp_path / "other/tax")


async def test_a_restore_that_fails_halfway_puts_everything_back(home, tmp_path):
    note = write(Path.home() / "Notes/work/a.md")
    async with running_engine() as engine:
        await engine.run(
            AddServer("n", {"builtin": "notes", "roots": ["~/Notes"], "disabled": True})
        )
        await engine.run(MakeBackup(str(file := tmp_path / "backup.zip")))
    shutil.rmtree(note.parent)
    write(note.parent, "A file where the backup has a folder")
    write(home / "servers.json", "{}")
    with pytest.raises(DoorsillError, match="Nothing was restored"):
        await restore(file)
    assert (home / "servers.json").read_text() == "{}"
    assert (home / "doorsill.db").exists()


async def test_the_password_in_an_address_is_left_out_and_asked_for(home, tmp_path):
    write(home / "settings.toml", f'base_url = "http://ann:{OLD}@127.0.0.1:9/x"')
    async with running_engine() as engine:
        await engine.run(MakeBackup(str(file := tmp_path / "backup.zip")))
    plan = await restore(file)
    assert (home / "settings.toml").read_text().strip() == 'base_url = "http://ann@127.0.0.1:9/x"'
    assert "password back" in " ".join(plan.attention)


@pytest.mark.parametrize(
    ("servers", "is_saved", "remark"),
    [
        ('{"n": {"builtin": "notes", "roots": ["${userHome}/Notes"]}}', True, ""),
        ('{"x": 1, "n": {"builtin": "notes", "roots": ["~/Notes"]}}', True, "servers.json"),
        ('{"n": {"builtin": "notes", "roots": ["~/Notes", "~/Unplugged"]}}', True, "Unplugged"),
        ('{"n": {"builtin": "notes", "roots": ["${NOT_SET}", "~/Notes"]}}', True, "servers.json"),
        ('{"n": {"builtin": "notes", "roots": ["~/Notes"], "env": {"K": "${KEPT}"}}}', True, ""),
        ('{"n": {"builtin": "notes", "roots": ["~/Notes"], "sandbox": 7}}', False, "servers.json"),
        ('{"n": {"builtin": "notes", "roots": ["~/Notes"', False, "servers.json"),
    ],
)
async def test_notes_are_never_left_out_in_silence(home, tmp_path, servers, is_saved, remark):
    write(Path.home() / "Notes/a.md")
    write(home / "servers.json", f'{{"mcpServers": {servers}}}')
    async with running_engine() as engine:
        report = await engine.run(MakeBackup(str(file := tmp_path / "backup.zip")))
    with zipfile.ZipFile(file) as archive:
        assert any(name.endswith("/a.md") for name in archive.namelist()) == is_saved
    assert [remark in said for said in report.remarks] == ([True] if remark else [])
