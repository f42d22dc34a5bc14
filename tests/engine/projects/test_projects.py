"""Projects through the real engine: what Claude is told, their servers and their folders."""

import asyncio
import json
import sys

import pytest
from msgspec.structs import replace

from doorsill.core.errors import ConfigError
from doorsill.core.messages.base import Confirmation, Trouble
from doorsill.core.messages.projects import (
    MoveChat,
    Project,
    RemoveProject,
    SaveProject,
    new_project_id,
)
from doorsill.core.messages.rules import ConsentQuestion
from doorsill.core.messages.servers import AddServer, RemoveServer
from doorsill.servers import limits
from helpers.claude_api import tool_use
from helpers.engine import connect, results_in, scripted, words_of
from helpers.servers import write_servers

ASK_ROOTS = {"ask": {"method": "roots/list"}}
LINE = "The spare key to the warehouse lies under the third flowerpot from the left."


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "blog").mkdir()
    return tmp_path / "blog"


async def add(engine, name="Blog", files=(), folder="", **fields):
    project = Project(new_project_id(), name, folder=str(folder), **fields)
    return await engine.run(SaveProject(project, tuple(map(str, files))))


async def result_of(engine, api, tool, arguments, **more):
    api.script([tool_use(tool, arguments)], "Done.")
    await engine.ask("Go", **more)
    return words_of(results_in(api.requests[-1])[0])


def sent(api):
    return json.dumps(api.requests[-1]["messages"])


async def test_a_chat_gets_the_model_instructions_and_folder(engine, api, folder):
    project = await add(engine, folder=folder, instructions="Rhyme.", model="claude-haiku-4-5")
    await engine.ask(project=project.id)
    first = api.requests[-1]
    assert first["model"] == "claude-haiku-4-5"
    assert "Rhyme." in first["system"]
    assert json.dumps(str(folder)) in first["system"]
    await engine.ask()
    assert "changed" not in sent(api)
    await engine.run(SaveProject(replace(project, instructions="Be brief.")))
    await engine.ask()
    assert api.requests[-1]["system"] == first["system"]
    assert "Be brief." in sent(api)
    await engine.run(RemoveProject(project.id))
    await engine.ask()
    assert "in no project" in sent(api)
    assert folder.is_dir()


async def test_reference_files_go_in_once_and_count_as_a_source(engine, api, box, tmp_path):
    (file := tmp_path / "keys.txt").write_text(f"{LINE}\n" + "Filler words here. " * 1500)
    project = await add(engine, files=[file], servers=("box",))
    await engine.ask(project=project.id)
    await result_of(engine, api, "box__echo", {"text": LINE})
    assert sent(api).count("<reference_file>") == 1
    [question] = engine.person.seen(ConsentQuestion)
    assert [crossing.source for crossing in question.crossings] == ["keys.txt"]
    await engine.ask("Another chat", new=True, project=project.id)
    usage = api.responses[-1]["usage"]
    assert usage["cache_read_input_tokens"] > 5000 > usage["cache_creation_input_tokens"]
    await engine.run(MoveChat(engine.chat, ""))
    await engine.ask()
    assert "no longer applies" in sent(api)


async def test_long_reference_files_are_searched_and_read(engine, api, box, tmp_path):
    (file := tmp_path / "manual.md").write_text("The key is blue.\n" * 8000 + LINE)
    project = await add(engine, files=[file], servers=("box",))
    query = {"query": "KEY flowerpot"}
    found = await result_of(engine, api, "doorsill_reference", query, project=project.id)
    assert LINE in found.split("[manual.md")[1]
    assert len(json.dumps(api.requests[0])) < 10_000
    page = await result_of(engine, api, "doorsill_reference", {"file": "manual.md"})
    assert "offset=12000" in page
    await result_of(engine, api, "box__echo", {"text": LINE})
    [question] = engine.person.seen(ConsentQuestion)
    assert question.crossings
    outside = await result_of(engine, api, "doorsill_reference", query, new=True)
    assert "flowerpot" not in outside


async def test_a_server_that_asks_for_roots_gets_a_copy_which_stops_when_idle(
    engine, api, box, folder, monkeypatch
):
    project, hub = await add(engine, folder=folder, servers=("box",)), engine.host.hub
    await result_of(engine, api, "box__echo", {}, project=project.id)
    assert not hub.copies
    assert "next call" in await result_of(engine, api, "box__echo", ASK_ROOTS)
    assert folder.as_uri() in await result_of(engine, api, "box__echo", ASK_ROOTS)
    [copy] = hub.copies.values()
    monkeypatch.setattr(limits, "STOP_WHEN_IDLE_SECONDS", 0.05)
    assert "0.3" in await result_of(engine, api, "box__echo", {"seconds": 0.3})
    async with asyncio.timeout(10):
        while copy.status.state != "idle":
            await asyncio.sleep(0.02)
    monkeypatch.setattr(limits, "STOP_WHEN_IDLE_SECONDS", 600)
    assert folder.as_uri() in await result_of(engine, api, "box__echo", ASK_ROOTS)
    assert folder.as_uri() not in await result_of(engine, api, "box__echo", ASK_ROOTS, new=True)


async def test_a_copy_that_fails_beside_another_says_so(engine, home, folder, tmp_path):
    entry = scripted(tmp_path / "db")
    once = (
        f"import os, runpy, sys; os.mkdir({str(tmp_path / 'lock')!r}); "
        f"sys.argv = {entry['args'][1:]!r}; runpy.run_path(sys.argv[0])"
    )
    write_servers(home, db={"command": sys.executable, "args": ["-c", once], "roots": ["~"]})
    await connect(engine)
    await engine.ask(project=(await add(engine, folder=folder, servers=("db",))).id)
    [trouble] = await engine.person.until(lambda: engine.person.seen(Trouble))
    assert "another copy of this server" in trouble.message


async def test_a_server_added_later_joins_no_project(engine, api, box, tmp_path):
    project = await add(engine, servers=("box",))
    await engine.run(RemoveServer("box"))
    await engine.run(AddServer("box", scripted(tmp_path / "other")))
    await engine.ask(project=project.id)
    assert api.tools_in_force[-1] == {"doorsill_script"}


async def test_instructions_in_the_folder_are_shown_first_and_after_each_change(
    engine, api, folder
):
    (folder / "AGENTS.md").write_bytes("Use tabs.\r\n".encode("utf-16"))
    project, person = await add(engine, folder=folder), engine.person
    person.attended = False
    await engine.ask(project=project.id)
    assert "tabs" not in json.dumps(api.requests[-1])
    person.attended, person.answers[Confirmation] = True, True
    await engine.ask()
    await engine.ask()
    assert sent(api).count("Use tabs.") == 1
    assert "tabs" not in api.requests[-1]["system"]
    (folder / "AGENTS.md").write_text("Use spaces.")
    person.answers[Confirmation] = False
    await engine.ask()
    await engine.ask()
    assert "spaces" not in sent(api)
    assert [q.verbatim for q in person.seen(Confirmation)] == ["Use tabs.", "Use spaces."]


async def test_a_server_in_the_folder_is_offered_and_stays_in_its_project(engine, api, box, folder):
    entry = scripted(folder / "db")
    entry["args"][-1] = "${workspaceFolder}/db"
    (folder / ".vscode").mkdir()
    (file := folder / ".vscode/mcp.json").write_text(json.dumps({"servers": {"box": entry}}))
    project, person = await add(engine, folder=folder), engine.person
    person.answers[Confirmation] = True
    await engine.ask(project=project.id)
    await engine.ask()
    [question] = person.seen(Confirmation)
    assert f"{folder}/db" in question.verbatim
    own = engine.host.hub.get("box (Blog)")
    assert (own.status.state, own.entry.cwd) == ("ready", str(folder))
    in_project = set(api.tools_in_force[-1])
    file.write_text(json.dumps({"servers": {"box": entry | {"env": {"MODE": "x"}}}}))
    await engine.ask()
    assert "changed" in person.seen(Confirmation)[1].text
    await engine.ask(new=True)
    assert in_project & set(api.tools_in_force[-1]) == {"doorsill_script"}
    await engine.run(RemoveProject(project.id))
    assert own.status.state == "disabled"


async def test_a_refused_project_saves_nothing(engine, tmp_path):
    await add(engine, "Blog")
    for fields, words in [
        ({"name": " blog "}, "already a project"),
        ({"name": " "}, "needs a name"),
        ({"name": "B", "folder": tmp_path / "gone"}, "not a folder"),
        ({"name": "B", "servers": ("gone",)}, "no server named gone"),
        ({"name": "B", "files": [tmp_path / "gone"]}, "cannot be read"),
    ]:
        with pytest.raises(ConfigError, match=words):
            await add(engine, **fields)
    assert len(engine.host.servers.projects.all()) == 1
