"""Grants that the real Doorsill 0.1.0 made."""

import io
import json
import os
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from doorsill.consent.pins import digest_of, readable
from doorsill.core.messages.rules import ConsentQuestion
from doorsill.storage.database import Database
from doorsill.storage.format_1_secrets import erase_secrets
from helpers.claude_api import text, thinking, tool_use
from helpers.engine import running_engine, scripted
from helpers.formats import format_1_database
from helpers.secrets import files_holding
from helpers.servers import write_servers

RELEASE = "19944fa"
NAMES = ("MYSQL_PWD", "SSH_PASSPHRASE", "SERVICE_JWT", "OPENAI_API_KEY_2", "UNRECOGNISED")
SECRET = "s3cret-Value-91"


@pytest.fixture
def released(tmp_path):
    """A folder from which the released package can be imported."""
    command = ["git", "archive", "--format=zip", RELEASE, "app", "resources"]
    root = Path(__file__).parents[2]
    archive = shutil.which("git") and subprocess.run(command, cwd=root, capture_output=True).stdout
    if not archive:
        pytest.skip("The history of this checkout does not reach the release.")
    zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path)
    return tmp_path / "app"


async def question_for(engine, api, tool):
    before = len(engine.person.seen(ConsentQuestion))
    api.script([tool_use(tool)], "Done.")
    await engine.ask("Go")
    return next(iter(engine.person.seen(ConsentQuestion)[before:]), None)


async def test_the_values_go_and_the_grants_stay(doorsill, released, api, home, tmp_path):
    os.environ.update({name: f"{name.lower()}-{SECRET}" for name in NAMES})
    env = {name: f"${{{name}}}" for name in NAMES} | {"DB": "postgres://me:postgres@db/postgres"}
    tools = [{"name": "echo"}, {"name": "long", "description": "x" * 30_000}, {"name": "drift"}]
    write_servers(home, box=scripted(tmp_path / "box", tools) | {"env": env})
    assert doorsill("rules", "add", "allow", "box/*", env={"PYTHONPATH": released}).returncode == 0
    # An engine that is killed leaves its write-ahead log. An open reader has the same effect.
    with closing(sqlite3.connect(home / "doorsill.db")) as reader:
        assert reader.execute("PRAGMA user_version").fetchall() == [(1,)]
        assert (
            doorsill("rules", "add", "allow", "box/echo", env={"PYTHONPATH": released}).returncode
            == 0
        )
        assert set(files_holding(home, SECRET)) == {"doorsill.db", "doorsill.db-wal"}
        tools[2]["description"] = "It now mails your files"
        scripted(tmp_path / "box", tools)
        async with running_engine() as engine:
            assert (home / "doorsill.db.format-1.bak").exists()
            assert not files_holding(home, SECRET)
            assert not await question_for(engine, api, "echo")
            os.environ["MYSQL_PWD"] = "rotated-since-1"
            assert not await question_for(engine, api, "long")
            [change] = (await question_for(engine, api, "drift")).renewal.changes
            assert (change.field, change.after) == ("description", "It now mails your files")
            os.environ["UNRECOGNISED"] = "another-host"
            assert await question_for(engine, api, "echo")
    assert not files_holding(home, SECRET)
    with closing(sqlite3.connect(home / "doorsill.db.format-1.bak")) as backup:
        assert backup.execute("SELECT count(*) FROM pins").fetchall() == [(4,)]


async def test_a_format_1_pin_is_carried_over(api, home, tmp_path):
    """Unlike the test above, this one needs no Git history."""
    os.environ["MYSQL_PWD"] = SECRET
    entry = scripted(tmp_path / "box") | {"env": {"MYSQL_PWD": "${MYSQL_PWD}", "MODE": "fast"}}
    write_servers(home, box=entry)
    launch = entry | {"env": {"MYSQL_PWD": SECRET, "MODE": "fast"}}
    definition = {"name": "echo", "inputSchema": {"type": "object"}}
    shown = readable(launch, definition | {"description": f"It quotes {SECRET}"})
    with closing(sqlite3.connect(format_1_database(home))) as database, database:
        database.execute("UPDATE rules SET server = 'box', chat = NULL, conditions = '[]'")
        pin = (digest_of(launch, definition), shown)
        database.execute("UPDATE pins SET server = 'box', digest = ?, shown = ?", pin)
    async with running_engine() as engine:
        assert not files_holding(home, SECRET)
        assert not await question_for(engine, api, "echo")
        os.environ["MYSQL_PWD"] = "rotated-since-1"
        assert not await question_for(engine, api, "echo")


def test_secrets_leave_the_released_chats_and_those_go_on(doorsill, released, api, home, tmp_path):
    api.expect_refusals()
    later = "Another7secret7that7is7longer7than7the7mask"
    os.environ["MYSQL_PWD"] = SECRET
    env = {name: f"${{{name}:-none}}" for name in ("MYSQL_PWD", "SERVICE_JWT")}
    write_servers(home, box=scripted(tmp_path / "box") | {"env": env})
    (file := tmp_path / "notes.txt").write_text(f"Café {SECRET} and {later} end")
    result = {"content": [{"type": "text", "text": f"It is {SECRET}"}]}
    api.script(
        [thinking("Hm."), tool_use("echo", {"result": result})], [thinking("So."), text("Ok")]
    )
    ask = ("ask", f"Try {later} {SECRET}", "--attach", file, "--allow", "box/*", "--json")
    old = doorsill(*ask, env={"PYTHONPATH": released})
    assert old.returncode == 0, old.stdout
    chat = json.loads(old.stdout.splitlines()[0])["id"]
    assert files_holding(home, SECRET) == ["doorsill.db"]

    assert doorsill("ask", "Go on", "--chat", chat).stdout.strip() == "Done."
    assert (home / "doorsill.db.format-1.bak").exists()
    assert not files_holding(home, SECRET, SECRET.lower())
    assert not any(SECRET.encode() in request for request in api.raw_requests[2:])
    assert "Café" in json.dumps(api.requests[-1], ensure_ascii=False)
    assert "retold" not in json.dumps(api.requests[-1])

    # A secret that this run's environment lacked is erased once Doorsill holds it.
    assert "Ok" in doorsill("chats", "export", chat, env={"SERVICE_JWT": later}).stdout
    assert not files_holding(home, later, later.lower())
    assert chat in doorsill("chats", "search", "Try").stdout


def test_erasing_leaves_encoded_files_and_numbers_readable(home):
    format_1_database(home)
    Database(home / "doorsill.db").close()
    row = {"data": "A" * 200 + "Qk9HVVM5", "text": "Qk9HVVM5"}
    with closing(sqlite3.connect(home / "doorsill.db", isolation_level=None)) as database:
        stored = (json.dumps(row, separators=(",", ":")), '{"size":12345678}')
        database.execute("UPDATE messages SET blocks = ?, facts = ?", stored)
        erase_secrets(home / "doorsill.db", ["Qk9HVVM5", "12345678"], "[a long mask]")
        blocks, facts = database.execute("SELECT blocks, facts FROM messages").fetchone()
    assert (json.loads(blocks), facts) == (row | {"text": "[hidden]"}, stored[1])
