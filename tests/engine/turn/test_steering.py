"""Messages that are sent during a turn."""

import asyncio
import json
import threading

import pytest

from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.messages.base import Confirmation
from doorsill.core.messages.calls import CallChanged
from doorsill.core.messages.chats import (
    ChatOptions,
    ReplyGrew,
    SteerTurn,
    StopTurn,
    WithdrawSteering,
)
from doorsill.core.messages.resources import AttachData
from doorsill.core.messages.rules import ConsentQuestion
from helpers.claude_api import Reply, server_tool_use, text, tool_use
from helpers.documents import pdf_of
from helpers.engine import calls_received

WORDS = "Do not touch prod"


async def steer(engine, words=WORDS, **more):
    waiting = asyncio.create_task(engine.run(SteerTurn(engine.chat, words, **more)))
    await asyncio.sleep(0.02)
    return waiting


async def while_streaming(engine, api, blocks, *later, **more):
    """Starts a turn whose first reply stalls. Returns the event that lets it go on."""
    api.script(Reply([text("Working on it."), *blocks], gate=(gate := threading.Event())), *later)
    await engine.send("Go", **more)
    await engine.person.until(lambda: engine.person.seen(ReplyGrew))
    return gate


def after_the_last_reply(request):
    last = max(at for at, m in enumerate(request["messages"]) if m["role"] == "assistant")
    return [block for m in request["messages"][last + 1 :] for block in m["content"]]


async def test_a_running_call_ends_and_no_further_one_starts(engine, api, box):
    api.script([tool_use("echo", {"seconds": 0.3}), tool_use("echo", {"n": 2})], "Understood.")
    await engine.send("Go")
    changes = engine.person.seen
    await engine.person.until(lambda: any(e.call.state == "running" for e in changes(CallChanged)))
    first, second = await steer(engine, id="a"), await steer(engine, "Nor staging", id="b")
    assert (await engine.ended()).stop_reason == "end_turn"
    assert [await first, await second] == [True, True]
    assert all(engine.reader.has_prompt(engine.chat, name) for name in "ab")
    assert [call.state for call in engine.calls()] == ["done", "stopped"]
    assert len(calls_received(box)) == 1
    assert engine.texts() == ["Go", WORDS, "Nor staging", "Understood."]
    blocks = after_the_last_reply(api.requests[1])
    assert [block["type"] for block in blocks[:3]] == ["tool_result", "tool_result", "text"]
    assert [block["text"] for block in blocks[3::2]] == [WORDS, "Nor staging"]
    earlier = api.requests[0]["messages"]
    assert api.requests[1]["messages"][: len(earlier)] == earlier


async def test_an_open_question_is_withdrawn_and_later_calls_run_again(engine, api, box):
    allow = engine.person.answers.pop(ConsentQuestion)
    api.script([tool_use("echo", {"n": 1})], [tool_use("echo", {"n": 2})], "Done.")
    await engine.send("Go")
    await engine.person.until(lambda: engine.person.seen(ConsentQuestion))
    engine.person.answers[ConsentQuestion] = allow
    assert await (await steer(engine))
    await engine.ended()
    assert len(engine.person.withdrawn) == 1
    assert [call["arguments"] for call in calls_received(box)] == [{"n": 2}]


async def test_a_message_during_a_reply_holds_back_its_calls(engine, api, box):
    gate = await while_streaming(engine, api, [tool_use("echo")], "Understood.")
    piece = await engine.run(AttachData("hosts.txt", b"prod-1"))
    waiting = await steer(engine, attachments=(piece,))
    gate.set()
    await engine.ended()
    assert await waiting
    assert not calls_received(box)
    assert not engine.person.seen(ConsentQuestion)
    assert engine.audit() == [("echo", "denied", "stop", "not run")]
    assert "document" in [block["type"] for block in after_the_last_reply(api.requests[1])]


@pytest.mark.parametrize("waits_again", [False, True])
async def test_only_results_follow_a_waiting_server_call(engine, api, box, waits_again):
    engine.person.answers[Confirmation] = True
    search = server_tool_use("web_search", {"query": "q"})
    found = {"type": "web_search_tool_result", "tool_use_id": search["id"], "content": []}
    again = [server_tool_use("web_search", {"query": "r"})] * waits_again
    replies = ([search, tool_use("echo")], [found, *again, tool_use("echo")], "Understood.")
    gate = await while_streaming(engine, api, *replies, options=ChatOptions({"web_search": True}))
    waiting = await steer(engine)
    gate.set()
    assert (await engine.ended()).stop_reason == "end_turn"
    assert await waiting
    assert [WORDS in json.dumps(request) for request in api.requests] == [False, False, True]
    assert not api.refusals
    assert not calls_received(box)


@pytest.mark.parametrize("ending", ["stop", "withdraw", "last reply"])
async def test_a_message_that_is_not_taken_stays_with_its_sender(engine, api, box, ending):
    gate = await while_streaming(engine, api, [] if ending == "last reply" else [tool_use("echo")])
    waiting = await steer(engine, id="a")
    if ending != "last reply":
        await engine.run((StopTurn if ending == "stop" else WithdrawSteering)(engine.chat))
    gate.set()
    await engine.ended()
    assert not await waiting
    assert not engine.reader.has_prompt(engine.chat, "a")
    assert WORDS not in engine.texts()
    assert len(calls_received(box)) == (ending == "withdraw")
    assert not await engine.run(SteerTurn(engine.chat, WORDS))


async def test_a_message_that_cannot_be_sent_is_refused_and_the_turn_goes_on(engine, api, box):
    gate = await while_streaming(engine, api, [tool_use("echo")])
    with pytest.raises(ConfigError, match="empty"):
        await engine.run(SteerTurn(engine.chat, " "))
    gate.set()
    assert (await engine.ended()).stop_reason == "end_turn"
    assert len(calls_received(box)) == 1


async def test_too_many_pages_are_refused_for_a_model_that_has_an_alias(engine, api, home):
    # The stand-in has to know the name, so one of its models stands for the smaller one.
    (home / "settings.toml").write_text('[model_aliases]\nclaude-sonnet-5-5 = "claude-haiku-4-5"')
    gate = await while_streaming(engine, api, [], model="claude-sonnet-5-5")
    paper = await engine.run(AttachData("long.pdf", pdf_of(*["A page"] * 120)))
    with pytest.raises(DoorsillError, match=r"120 PDF pages.*takes 100"):
        await engine.run(SteerTurn(engine.chat, WORDS, attachments=(paper,)))
    gate.set()
    assert (await engine.ended()).stop_reason == "end_turn"
