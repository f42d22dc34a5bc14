import base64
import io
import json
import random

from PIL import Image

from doorsill.core.messages.chats import ReplyGrew
from doorsill.core.messages.rules import ConsentAnswer, ConsentQuestion
from doorsill.engine.calls import offered
from doorsill.engine.turn.stream import LiveFeed
from doorsill.servers import limits
from helpers.claude_api import thinking, tool_use
from helpers.engine import (
    Person,
    calls_received,
    connect,
    results_in,
    running_engine,
    scripted,
    words_of,
)
from helpers.servers import write_servers
from sample_servers.entries import unruly


async def serve(engine, home, **entries):
    write_servers(home, **entries)
    await connect(engine)


def answering(result):
    """An entry whose tools all give this result."""
    return unruly(env={"ANSWERS": json.dumps({"tools/call": result})})


def uncompressed(picture):
    picture.save(file := io.BytesIO(), "png", compress_level=0)
    data = base64.b64encode(file.getvalue()).decode()
    return {"type": "image", "data": data, "mimeType": "image/png"}


async def test_a_server_that_never_answers_does_not_hold_up_a_chat(
    engine, api, home, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "FIRST_START_SECONDS", 0.1)
    monkeypatch.setattr(offered, "START_WAIT_SECONDS", 0.1)
    write_servers(home, mute=unruly("mute"), box=scripted(tmp_path))
    engine.host.servers.reload()
    await engine.host.hub.get("box").ready()
    api.script([tool_use("echo", {})], "Done.")
    assert (await engine.ask()).text == "Done."
    states = {status.name: status.state for status in engine.host.servers.statuses()}
    assert states == {"mute": "starting", "box": "ready"}


async def test_a_grant_is_for_one_server_and_one_operation_and_outlasts_a_restart(
    home, api, tmp_path
):
    operation = {"type": "string", "enum": ["read", "delete"]}
    tools = [{"name": "sql", "inputSchema": {"type": "object", "properties": {"op": operation}}}]
    write_servers(home, **{name: scripted(tmp_path / name, tools) for name in ("one", "two")})

    async def asks(engine, server, op):
        before = len(engine.person.seen(ConsentQuestion))
        api.script([tool_use(f"{server}__sql", {"op": op})], "Done.")
        await engine.ask(new=True)
        return engine.person.seen(ConsentQuestion)[before:]

    async with running_engine() as engine:
        engine.person.answers[ConsentQuestion] = ConsentAnswer("always")
        (question,) = await asks(engine, "one", "read")
        assert question.grants[0].words == "Use sql from one when op is read"
    async with running_engine() as engine:
        engine.person.answers[ConsentQuestion] = ConsentAnswer("deny")
        assert not await asks(engine, "one", "read")
        assert await asks(engine, "one", "delete")
        assert await asks(engine, "two", "read")
    assert [len(calls_received(tmp_path / name)) for name in ("one", "two")] == [2, 0]


async def test_thinking_between_calls_is_replayed_unchanged_after_reopening(home, api, tmp_path):
    write_servers(home, box=scripted(tmp_path))
    thoughts = [" First,\r\n é ", "", "Third."]
    api.script(*([thinking(words), tool_use("echo", {})] for words in thoughts), "Done.", "Yes.")
    async with running_engine() as engine:
        await engine.ask()
    async with running_engine(chat=engine.chat) as engine:
        assert (await engine.ask("Sure?")).text == "Yes."
    before, after = (
        [m["content"][0] for m in request["messages"] if m["role"] == "assistant"][:3]
        for request in api.requests[-2:]
    )
    assert after == before
    assert [block["thinking"] for block in after] == thoughts


async def test_many_wide_screenshots_leave_the_chat_working(engine, api, home):
    wide = uncompressed(Image.new("L", (2100, 1)))
    await serve(engine, home, box=answering({"content": [wide] * 8}))
    api.script(*[[tool_use("about", {})]] * 3, "Done.")
    assert (await engine.ask()).text == "Done."
    assert json.dumps(api.requests[-1]).count('"type": "image"') == 24


async def test_a_raw_4k_screenshot_is_recompressed(engine, api, home, tmp_path):
    noise = Image.frombytes("L", (960, 540), random.Random(1).randbytes(960 * 540))
    screenshot = uncompressed(noise.resize((3840, 2160), Image.Resampling.NEAREST))
    (tmp_path / "result.json").write_text(json.dumps({"content": [screenshot]}))
    await serve(engine, home, box=unruly())
    api.script([tool_use("stored", {"path": str(tmp_path / "result.json")})], "Done.")
    assert (await engine.ask()).text == "Done."
    assert results_in(api.requests[-1])[0]["content"][0]["source"]["media_type"] == "image/jpeg"
    assert len(json.dumps(api.requests[-1])) < len(screenshot["data"]) / 5


async def test_megabytes_of_text_become_a_marked_excerpt_and_are_kept_whole(engine, api, home):
    await serve(engine, home, box=unruly())
    api.script([tool_use("large", {"size": 3_000_000})], "Done.")
    await engine.ask()
    sent = words_of(results_in(api.requests[-1])[0])
    assert "[Excerpt:" in sent
    assert len(sent) < 100_000
    assert len(engine.reader.piece_bytes(engine.calls()[0].pieces[0].id)) == 3_000_000


async def test_small_deltas_reach_the_window_in_batches():
    person = Person()
    feed = LiveFeed(person, "chat")
    for _ in range(10_000):
        feed.grew(0, "text", "**a** ")
    (batch,) = await person.until(lambda: person.seen(ReplyGrew))
    assert batch.text == "**a** " * 10_000
