"""What a script can do, what Claude is told of it, and how it ends."""

import asyncio
from contextlib import suppress

import psutil
import pytest

from doorsill.claude.script_tool import MAX_CODE_CHARS, MODULES, RUN_SCRIPT
from doorsill.core.messages.calls import CallChanged, StopCall
from doorsill.core.messages.chats import ChatOptions, StopTurn
from doorsill.core.messages.rules import ConsentAnswer, ConsentQuestion, Rule, SaveRule
from doorsill.core.messages.settings import ChangeSettings
from helpers.engine import calls_received, results_in, running_engine, words_of
from helpers.policy import write_policy
from helpers.scripts import asked, calls_inside, run_scripts, says, script, until


def workers():
    """The library may collect a killed worker's exit status some time later."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if child.name().startswith("monty") and child.status() != psutil.STATUS_ZOMBIE:
                found.append(child)
    return found


async def test_a_script_calls_tools_and_claude_reads_only_what_it_prints(engine, api, servers):
    structured = {"result": says("Twelve")["result"] | {"structuredContent": {"n": 12}}}
    assert not workers()
    first, second = await run_scripts(
        engine,
        api,
        f"""
        import {", ".join(MODULES)}
        a = await call("files/read_file", {structured})
        b = await call("files__read_file", {says("[30, 31]")})
        c = await call("files/read_file", {says("plain words in between")})
        print(a["n"] + b[0], len(c))
        """,
        "print(sum(b))\nc",
    )
    assert first == "[Script calls: files/read_file: 3 done.]\n42 22\n"
    assert second == "61\n"
    assert [row[0] for row in engine.audit()].count("read_file") == 3
    assert [question.origin.kind for question in asked(engine)] == ["script"] * 3
    assert len(engine.calls()) == 2
    assert RUN_SCRIPT in api.requests[0]["tools"]
    await until(lambda: not workers())
    assert "NameError" in (await run_scripts(engine, api, "b"))[0]


async def test_a_script_has_no_files_network_or_environment(engine, api, tmp_path):
    (tmp_path / "note.txt").write_text("private")
    answers = await run_scripts(
        engine,
        api,
        f"open({str(tmp_path / 'note.txt')!r}).read()",
        f"import pathlib\npathlib.Path({str(tmp_path / 'new.txt')!r}).write_text('x')",
        "import os\nos.getenv('ANTHROPIC_API_KEY')",
        "import socket",
    )
    causes = ["PermissionError", "PermissionError", "not supported", "No module named"]
    assert all(cause in answer for cause, answer in zip(causes, answers, strict=True))
    assert not (tmp_path / "new.txt").exists()


async def test_an_error_names_its_line_and_the_calls_that_ran(engine, api, servers):
    failure = {"result": says("Disk full")["result"] | {"isError": True}}
    first, *others = await run_scripts(
        engine,
        api,
        """
        kept = await call("files/write_file", {"n": 1})
        print("so far")
        kept["missing"]
        """,
        "print(kept)",
        "x = (",
        'await call("files/write_fil", {})',
        'await call("files/write_file", [1])',
        'await call("files/write_file", {"n": float("nan")})',
        'a = [1]\nfor _ in range(60): a = [a, a]\nawait call("files/write_file", {"n": a})',
        f'await call("files/write_file", {failure})',
    )
    assert '1. done: files/write_file {"n": 1}' in first
    assert "so far" in first
    assert "Script, line 3" in first
    assert "KeyError" in first
    expected = ["{'n': 1}", "SyntaxError", "Did you mean files/write_file", "as a dict"]
    expected += ["JSON has no number", "The arguments are over", "RuntimeError: Disk full"]
    for words, answer in zip(expected, others, strict=True):
        assert words in answer
    assert len(calls_received(servers / "files")) == 2


async def test_reads_overlap_and_changes_keep_their_order(engine, api, servers):
    engine.person.answers[ConsentQuestion] = ConsentAnswer("scope")
    code = """
        import asyncio
        names = ["read_file"] * 3 + ["write_file"] * 3 + ["read_file"]
        await asyncio.gather(*[call(f"files/{name}", {"seconds": 0.1}) for name in names])
    """
    await run_scripts(engine, api, code)
    running, together = set(), []
    for call in (e.call for e in engine.person.seen(CallChanged) if e.call.origin.parent):
        (running.add if call.state == "running" else running.discard)(call.id)
        together += [len(running)] if call.state == "running" else []
    assert max(together[:3]) > 1
    assert together[3:] == [1, 1, 1, 1]


async def test_calls_that_wait_when_the_script_fails_are_not_run(engine, api, servers):
    engine.person.answers[ConsentQuestion] = ConsentAnswer("deny", "Not those")
    code = """
        import asyncio
        await asyncio.gather(*[call("files/write_file", {"n": n}) for n in range(50)])
    """
    (answer,) = await run_scripts(engine, api, code)
    assert "PermissionError: The user denied this call. Their reason: Not those" in answer
    assert len(asked(engine)) == 1
    assert not calls_received(servers / "files")
    assert {call.state for call in calls_inside(engine)} <= {"denied", "stopped"}


async def test_a_script_goes_on_after_a_failed_gather_or_a_missing_await(engine, api, servers):
    await engine.run(SaveRule(Rule(0, "allow", "files")))
    failing = """
        import asyncio
        done = []
        async def write(n):
            await call("files/write_file" if n != 2 else "files/nothing", {"n": n})
            done.append(n)
        await asyncio.gather(*[write(n) for n in range(30)])
    """
    again = "await asyncio.gather(write(100), write(101))\nprint(done[-2:])"
    forgetful = 'save_file("a.txt", "Kept")\nleft = [call("files/write_file") for _ in range(9)]'
    answers = await run_scripts(engine, api, failing, again, forgetful, "await left[-1]", "", "1/0")
    assert "calls did not start before the script ended" in answers[0]
    assert answers[1] == "[Script calls: files/write_file: 2 done.]\n[100, 101]\n"
    assert "Await every call." in answers[2]
    assert "a.txt" in answers[2]
    assert "Await each call in the script that makes it" in answers[3]
    assert "  Script, line 1" in answers[5]


async def test_each_limit_gives_a_clear_error(engine, api, servers):
    limits = {"scripts.cpu_seconds": 0.3, "scripts.memory_mb": 20, "scripts.max_calls": 5}
    await engine.run(ChangeSettings(limits | {"calls_per_minute": 2}))
    await engine.run(SaveRule(Rule(0, "allow", "files", "read_file")))
    waits, output, kept, cpu, lost, memory, calls, endless = await run_scripts(
        engine,
        api,
        'x = await call("files/read_file", {"seconds": 0.4})\nprint("waited")',
        'print("é" * 30_000)\ny = 2',
        "print(y)",
        "while True: pass",
        "y",
        '"x" * 30_000_000',
        'for n in range(9):\n  try: await call("files/read_file")\n  except Exception: pass',
        'while True:\n  try: await call("files/nothing")\n  except Exception: pass',
    )
    assert waits.endswith("waited\n")
    assert "all after the limit of 50,000 was dropped" in output
    assert "doorsill_read_more" not in output
    assert kept == "2\n"
    assert "limit of 0.3 seconds of CPU time" in cpu
    assert "variables of this turn's scripts are gone" in cpu
    assert "NameError" in lost
    assert "limit of 20 MB of memory" in memory
    assert "limit of 5 calls" in calls
    assert "files/read_file: 5 done" in calls
    assert "1,000 refused calls" in endless
    assert not engine.person.questions


@pytest.mark.parametrize("whole_turn", [True, False])
async def test_stop_ends_a_script_and_claude_is_told_what_ran(engine, api, servers, whole_turn):
    code = """
        await call("files/write_file", {"n": 1})
        print("one is done")
        await call("files/write_file", {"seconds": 60})
        await call("files/write_file", {"n": 3})
    """
    api.script([script(code)], "Done.")
    await engine.send("Go")
    await until(lambda: len(calls_received(servers / "files")) == 2)
    await engine.run(StopTurn(engine.chat) if whole_turn else StopCall(engine.calls()[0].id))
    await engine.ended()
    told = engine.reader.call_answer(engine.calls()[0].id)
    assert "1. done: files/write_file" in told
    assert "2. outcome unknown: files/write_file" in told
    assert "one is done" in told
    assert engine.calls()[0].state == "stopped"
    assert len(calls_received(servers / "files")) == 2
    await until(lambda: not workers())


async def test_claude_is_told_what_ran_when_a_stop_lands_as_the_script_ends(engine, api, servers):
    api.script([script('await call("files/write_file", {"seconds": 60})')], "Done.")
    await engine.send("Go")
    await until(lambda: calls_received(servers / "files"))
    number = engine.calls()[0].id
    while engine.calls()[0].state == "running":  # One Stop lands at each step of the ending.
        await engine.run(StopCall(number))
        await asyncio.sleep(0)
    await engine.ended()
    assert "1. outcome unknown: files/write_file" in words_of(results_in(api.requests[-1])[0])
    assert [call.state for call in calls_inside(engine)] in (["stopped"], ["unknown"])


async def test_stop_ends_a_script_that_computes_or_waits_for_a_dialog(engine, api, servers):
    await engine.run(ChangeSettings({"scripts.cpu_seconds": 600}))
    del engine.person.answers[ConsentQuestion]
    for code, has_begun in (
        ("while True: pass", workers),
        ('await call("files/write_file")', lambda: asked(engine)),
    ):
        api.script([script(code)])
        await engine.send("Go")
        await until(has_begun)
        await engine.run(StopTurn(engine.chat))
        await until(lambda: not workers())
    assert engine.person.withdrawn == asked(engine)
    assert "1. not run: files/write_file" in engine.reader.call_answer(engine.calls()[-1].id)


async def test_a_worker_that_dies_fails_one_script(engine, api):
    api.script([script("while True: pass")], [script("print(2)")], "Done.")
    await engine.send("Go")
    await until(lambda: workers() and workers()[0].cpu_times().user > 0.02)
    workers()[0].kill()
    await engine.ended()
    assert "process died" in words_of(results_in(api.requests[1])[0])
    assert words_of(results_in(api.requests[2])[0]) == "2\n"


async def test_switches_and_deny_rules_hold(engine, api, servers):
    off = ChatOptions(servers_off=("web",), tools_off=(("files", "write_file"),))
    codes = ('await call("web/get_page")', 'await call("files__write_file")')
    for answer in await run_scripts(engine, api, *codes, options=off):
        assert "is on in this chat" in answer
    options = ChatOptions({"scripts": False})
    assert "switched off" in (await run_scripts(engine, api, "1", options=options, new=True))[0]
    assert RUN_SCRIPT not in api.requests[-1]["tools"]
    await engine.run(SaveRule(Rule(0, "deny", "*", "doorsill_script")))
    assert "denies this call" in (await run_scripts(engine, api, "1", new=True))[0]
    assert RUN_SCRIPT not in api.requests[-1]["tools"]


async def test_a_chat_cannot_lift_a_policys_lock(home, api):
    write_policy('owner = "IT"\n[settings]\nscripts.enabled = false')
    async with running_engine() as engine:
        (answer,) = await run_scripts(engine, api, "1", options=ChatOptions({"scripts": True}))
    assert "switched off" in answer
    assert "tools" not in api.requests[0]


async def test_a_script_past_the_size_limit_is_refused_with_the_limit(engine, api, servers):
    [refusal] = await run_scripts(engine, api, "print('ran' * 2)  " + "#" * MAX_CODE_CHARS)
    assert "ranran" not in refusal
    assert str(MAX_CODE_CHARS) in refusal.replace(",", "")
    assert len(refusal) < 1000
