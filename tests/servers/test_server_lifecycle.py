import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from doorsill.core.errors import ConfigError, DoorsillError, OutcomeUnknown
from doorsill.core.formats.server_entry import parse_entry
from doorsill.servers import limits
from doorsill.servers.errors import NotConnected
from helpers import servers
from helpers.programs import announcement, running
from helpers.systems import WINDOWS, posix_only
from sample_servers.entries import unruly
from sample_servers.host import gone, until


def test_the_hub_imports_without_the_sdk_and_the_file_watcher():
    code = "import sys, doorsill.servers.hub; exit(bool({'mcp', 'watchfiles'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_broken_and_slow_servers_spoil_nothing_else(host):
    entries = {
        "good": unruly(),
        "mute": unruly("mute"),
        "missing": {"command": "no-such-program"},
        "exits": {"command": sys.executable, "args": ["-c", "raise SystemExit('no config')"]},
        "unset": unruly(env={"TOKEN": "${NOT_SET}"}),
        "off": unruly(disabled=True),
    }
    host.hub.apply({n: parse_entry(e) for n, e in entries.items()} | {"bad": ConfigError("Typo.")})
    await host.hub.get("good").ready()
    for name, words in {
        "missing": "no-such-program was not found.*looked in",
        "exits": "exit code 1.*\nno config",
        "unset": "NOT_SET is not set",
        "off": "disabled",
        "bad": "Typo",
    }.items():
        with pytest.raises(DoorsillError, match=words):
            await host.hub.get(name).ready()
    assert host.hub.get("mute").status.state == "starting"
    with pytest.raises(ConfigError, match="good, mute"):
        host.hub.get("other")


async def test_a_server_that_is_removed_while_it_is_spawned_leaves_no_process(host):
    for turns in range(1, 8):
        host.hub.apply({"sample": parse_entry(unruly())})
        for _ in range(turns):
            await asyncio.sleep(0)
        host.hub.apply({})
    await host.hub.close()
    assert not [child for child in psutil.Process().children() if "unruly" in str(child.cmdline())]


async def test_a_start_has_a_time_limit(host, monkeypatch):
    monkeypatch.setattr(limits, "START_SECONDS", 0.1)
    assert "not ready after" in (await host.start(unruly("mute"))).status.error


async def test_patience_with_a_start_is_spent_once(host):
    host.hub.apply({"sample": parse_entry(unruly("mute"))})
    server = host.hub.get("sample")

    async def waits():
        shorter = asyncio.create_task(asyncio.sleep(0.05))
        await asyncio.sleep(0)
        await server.settle(0.2)
        return shorter.done()

    assert await waits()
    settling = asyncio.create_task(server.settle(0.2))
    for _ in range(10):
        await asyncio.sleep(0)
    assert settling.done()
    server.restart()
    assert await waits()


async def test_a_child_gets_its_own_variables_and_none_of_our_secrets(host):
    os.environ.update(ANTHROPIC_API_KEY="ours", https_proxy="http://127.0.0.1:9", PLACE="/tmp")
    host.secrets["sample", "KEPT"] = "from the keyring"
    await host.start(unruly(env={"A": "${KEPT}", "B": "${PLACE}", "API_KEY": "literal"}))
    env = (await host.about())["env"]
    assert (env["A"], env["B"], env["PYTHONUTF8"]) == ("from the keyring", "/tmp", "1")
    assert "https_proxy" in map(str.lower, env)
    assert "ours" not in env.values()
    assert host.held == {"from the keyring", "literal"}


@pytest.mark.parametrize("quirks", ["ignore-probe", "die-on-probe", "slow die-on-probe"])
async def test_the_probe_is_survived_and_then_spared(host, monkeypatch, quirks):
    if quirks != "die-on-probe":
        monkeypatch.setattr(limits, "PROBE_SECONDS", 0.05)
    server = await host.start(unruly(*quirks.split()))
    assert server.status.protocol == "2025-11-25"
    server.restart()
    assert server.status.state == "starting"
    assert server.catalog.tools, "the cached catalog stands in"
    assert (await host.about())["received"][0] == "initialize"


async def test_only_a_change_to_the_launch_restarts(host):
    await host.start(unruly())
    first = (await host.about())["pids"]
    await host.start(unruly(timeoutSeconds=5, roots=["~"]))
    assert (await host.about())["pids"] == first
    await host.start(unruly(env={"A": "1"}))
    second = (await host.about())["pids"]
    assert gone(first)
    host.hub.apply({})
    await until(lambda: gone(second))


async def test_a_death_fails_the_call_at_once_and_it_is_not_sent_again(host):
    await host.start(unruly("stubborn"))
    pids = (await host.about())["pids"]
    with pytest.raises(OutcomeUnknown, match=r"exit code 7.*\nout of cheese"):
        await host.call("crash")
    await until(lambda: gone(pids))
    await host.start(unruly())
    with pytest.raises(OutcomeUnknown):
        await host.call("crash")
    assert "crash" not in (await host.about())["received"]
    assert "tools/list" in (await host.about())["received"]
    assert host.hub.get("sample").status.tools == len(host.hub.get("sample").catalog.tools) > 0


async def test_a_server_that_keeps_dying_while_idle_ends_as_failed(host, monkeypatch):
    monkeypatch.setattr(limits, "RESTART_PAUSES", (0.01,))
    server = await host.start(unruly())
    for launches in (1, 2):
        await until(lambda n=launches: len(host.launched) == n and server.status.state == "ready")
        (keeper,) = [c for c in psutil.Process().children() if "unruly.py" in str(c.cmdline())]
        keeper.children(recursive=True)[-1].kill()
    await until(lambda: server.status.state == "failed")
    assert ("exit code" if WINDOWS else "SIGKILL") in server.status.error
    assert not server.catalog.tools


@posix_only("Windows has one keeper and a job object, in place of this chain")
@pytest.mark.parametrize("keepers_too", [False, True])
async def test_nothing_outlives_an_engine_that_is_killed(home, keepers_too):
    # With no process of ours left, as after `pkill -9 -f doorsill`, only the group can be ended.
    quirks = ["stubborn"] if keepers_too else ["stubborn", "daemon"]
    code = f"""if True:
        import asyncio, pathlib
        from sample_servers.host import Host
        async def main():
            host = Host(pathlib.Path({str(home)!r}))
            await host.start({unruly(*quirks)!r})
            print(await host.text("about"), flush=True)
            await asyncio.sleep(60)
        asyncio.run(main())"""
    tests = Path(__file__).parents[1]
    with running([sys.executable, "-c", code], cwd=tests, stdout=subprocess.PIPE) as engine:
        pids = json.loads(announcement(engine))["pids"]
        ours = psutil.Process(pids[0]).parents()[0 if keepers_too else 2 : 3]
        assert ours[-1].pid == engine.pid
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for process in ours:
                act(process)
    assert len(pids) == 1 + len(quirks)
    await until(lambda: gone(pids))


async def test_roots_replace_the_filesystem_servers_folders_only_while_there_are_any(
    host, tmp_path
):
    given, root = tmp_path / "given", tmp_path / "root"
    given.mkdir()
    root.mkdir()

    async def allows_only(folder):
        async with asyncio.timeout(10):
            while (await host.text("list_allowed_directories")).split("\n")[1:] != [str(folder)]:
                pass

    await host.start(servers.filesystem(given))
    await allows_only(given)
    await host.start(servers.filesystem(given, roots=[str(root)]))
    await allows_only(root)
    assert len(host.launched) == 1
    await host.start(servers.filesystem(given))
    assert str(root) not in await host.text("list_allowed_directories")
    await allows_only(given)


async def test_the_notes_of_a_removed_root_are_no_longer_listed(host, tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.md").write_text("A note")
        server = await host.start({"builtin": "notes", "roots": [str(tmp_path / name)]})
        assert [resource["name"] for resource in server.catalog.resources] == [f"{name}.md"]


async def test_a_start_is_not_held_to_the_limit_of_a_call(host):
    host.hub.apply({"sample": parse_entry(unruly("slow", timeoutSeconds=0.01))})
    server = host.hub.get("sample")
    assert server.status.state == "starting"
    await server.ready()
    assert len(host.launched) == 1


async def test_disabling_ends_a_grandchild_that_ignores_the_end_of_its_input(host):
    await host.start(unruly("daemon"))
    pids = (await host.about())["pids"]
    await host.start(unruly("daemon", disabled=True))
    await until(lambda: gone(pids))


@posix_only("Windows has one keeper and a job object, in place of this chain")
@pytest.mark.parametrize("victims", [[0], [1], [0, 1], [2]], ids=str)
async def test_nothing_is_left_whichever_process_is_killed(host, victims):
    await host.start(unruly("daemon"))
    server, daemon = (await host.about())["pids"]
    chain = [*reversed(psutil.Process(server).parents()[:2]), psutil.Process(server)]
    for act in (psutil.Process.suspend, psutil.Process.kill):
        for victim in victims:
            act(chain[victim])
    await until(lambda: len(host.launched) == 2)
    assert gone([server, daemon]), "they could hold a port or a lock that the next one needs"
    await until(lambda: gone([process.pid for process in chain]))


@posix_only("the sweep reads /proc")
async def test_the_sweep_after_a_killed_keeper_spares_other_servers(host):
    host.hub.apply({name: parse_entry(unruly("daemon")) for name in ("one", "other")})
    await host.hub.settle()

    async def pids(name):
        result = await host.hub.get(name).call_tool("about", {}, on_progress=print, on_task=print)
        return json.loads(result["content"][0]["text"])["pids"]

    one, other = await pids("one"), await pids("other")
    psutil.Process(one[0]).parents()[1].kill()
    await until(lambda: len(host.launched) == 3)
    assert gone(one)
    assert not any(gone([pid]) for pid in other)


@pytest.mark.parametrize("by_hand", [False, True])
async def test_a_stuck_restart_holds_no_call_up_and_is_tried_again(
    host, monkeypatch, tmp_path, by_hand
):
    trap = tmp_path / "trap"
    server = await host.start(unruly(env={"STALL_ONCE": str(trap)}))
    monkeypatch.setattr(limits, "RESTART_WAIT_SECONDS", 0.2)
    monkeypatch.setattr(limits, "RESTART_WAIT_STARTS", 0)
    monkeypatch.setattr(limits, "START_SECONDS", 2)
    trap.touch()
    if by_hand:
        server.restart()
    else:
        with pytest.raises(OutcomeUnknown):
            await host.call("crash")
    with pytest.raises(NotConnected, match="longer than usual to restart"):
        await host.call("grow")
    await server.settle()
    assert "grow" not in (await host.about())["received"]
    assert len(host.launched) == 3


async def test_a_stuck_server_is_restarted_but_one_that_ignores_pings_is_not(host):
    await host.start(unruly("no-ping", timeoutSeconds=0.4))
    pids = (await host.about())["pids"]
    with pytest.raises(OutcomeUnknown, match="silent"):
        await host.call("hang")
    assert (await host.about())["pids"] == pids
    with pytest.raises(OutcomeUnknown, match="silent"):
        await host.call("freeze")
    assert "freeze" not in (await host.about())["received"]
    assert gone(pids)


async def test_a_server_that_is_stuck_twice_in_a_row_has_failed(host, monkeypatch, tmp_path):
    server = await host.start(unruly(env={"STALL_ONCE": str(trap := tmp_path / "trap")}))
    monkeypatch.setattr(limits, "START_SECONDS", 0.5)
    server.restart()

    def failed():
        trap.touch()
        return server.status.state == "failed"

    await until(failed)
    assert len(host.launched) == 3


@posix_only("the server starts through sh")
async def test_only_a_server_that_worked_before_gets_a_second_first_start(
    host, monkeypatch, tmp_path
):
    monkeypatch.setattr(limits, "SECOND_TRY_PAUSE", 0.01)
    lock, real = tmp_path / "lock", unruly()
    script = f'rm {lock} 2>/dev/null && exit 1; exec "$@"'
    entry = {"command": "sh", "args": ["-c", script, "-", real["command"], *real["args"]]}
    await host.start(entry)
    host.hub.apply({})
    lock.touch()
    assert (await host.start(entry)).status.state == "ready"
    assert len(host.launched) == 3
    assert (await host.start({"command": "false"}, "new")).status.state == "failed"
    assert host.launched.count("new") == 1


@posix_only("the server starts through sh")
async def test_a_working_server_that_is_killed_as_it_restarts_gets_one_more_try(
    host, monkeypatch, tmp_path
):
    monkeypatch.setattr(limits, "SECOND_TRY_PAUSE", 0.01)
    once, always, real = tmp_path / "once", tmp_path / "always", unruly()
    script = f'{{ rm {once} || test -e {always}; }} 2>/dev/null && kill -9 $$; exec "$@"'
    args = ["-c", script, "-", real["command"], *real["args"]]
    server = await host.start({"command": "sh", "args": args})

    async def restarted():
        before = len(host.launched)
        server.restart()
        await server.settle()
        return server.status.state, len(host.launched) - before

    once.touch()
    assert await restarted() == ("ready", 2)
    always.touch()
    assert await restarted() == ("failed", 2)
    assert await restarted() == ("failed", 1), "a server that has failed reports at once"


async def test_a_kept_folder_or_user_name_is_not_masked_but_a_key_within_an_address_is(
    host, tmp_path
):
    kept = {
        "WORK_DIR": "/not/made/yet",
        "PLACE": str(tmp_path),
        "DOORSILL_JIRA_YOUR_USERNAME": "some.person",
        "SITE_URL": "https://example.com/a?token=hush-1234",
        "WEBHOOK_URL": "https://example.com/hooks/a",
        "DOORSILL_URL_0A1B2C3D": "lifted-from-an-address",
        "UNKNOWN": "/starts+like+a+path",
    }
    host.secrets = {("sample", name): value for name, value in kept.items()}
    await host.start(unruly(env={f"V{n}": f"${{{name}}}" for n, name in enumerate(kept)}))
    assert host.held == {"hush-1234", *list(kept.values())[-3:]}


async def test_a_python_crash_is_quoted_without_its_underlining(host):
    code = "import json; json.loads('')"
    error = (await host.start({"command": sys.executable, "args": ["-c", code]})).status.error
    assert "JSONDecodeError" in error
    assert "^" not in error
