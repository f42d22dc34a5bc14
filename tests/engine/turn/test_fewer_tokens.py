"""What requests leave out, and how a chat still gets each such tool when it needs it."""

from itertools import pairwise

import pytest
from msgspec.json import decode, encode

from doorsill.core.messages.chats import ChatOptions
from helpers.claude_api import thinking, tool_use
from helpers.engine import connect, results_in, running_engine, scripted, words_of
from helpers.scripts import script
from helpers.servers import write_servers

READ_MORE = "doorsill_read_more"
LONG = {"result": {"content": [{"type": "text", "text": "word " * 20_000}]}}
COUNT = {"type": "integer", "title": "Count", "maximum": 2**53 - 1}
TOOLS = [
    {"name": "new", "inputSchema": {"type": "object", "properties": {"count": COUNT}}},
    {"name": "old", "description": "Deprecated: use new instead."},
]


def loaded(request):
    """The tools whose definitions Claude reads."""
    changes = (b for m in request["messages"] if m["role"] == "system" for b in m["content"])
    added = [block["tool"]["definition"] for block in changes if block["type"] == "tool_addition"]
    return {tool["name"] for tool in request["tools"] + added if not tool.get("defer_loading")}


def only_grew(api):
    bodies = [raw.removesuffix(b"]}") for raw in api.raw_requests]
    return all(later.startswith(earlier) for earlier, later in pairwise(bodies))


@pytest.mark.parametrize("others", [0, 50])
async def test_reading_on_arrives_with_the_first_excerpt(engine, api, home, tmp_path, others):
    tools = [{"name": "echo"}, *({"name": f"t{n}"} for n in range(others))]
    write_servers(home, box=scripted(tmp_path, tools))
    await connect(engine)
    api.script([tool_use("echo")], [thinking("More."), tool_use("echo", LONG)], "Done.", "Yes.")
    await engine.ask()
    await engine.ask()
    assert [READ_MORE in loaded(request) for request in api.requests] == [False, False, True, True]
    assert (READ_MORE in api.tools_in_force[0]) == bool(others)  # Tool search can find it.
    assert only_grew(api)


@pytest.mark.parametrize(
    "more", [{"model": "claude-haiku-4-5"}, {"options": ChatOptions({"web_search": True})}]
)
async def test_reading_on_comes_first_where_it_could_not_be_added(engine, api, box, more):
    await engine.ask(**more)
    assert READ_MORE in loaded(api.requests[0])


async def test_an_endpoint_that_refuses_the_addition_gets_the_tool_anyway(engine, api, box):
    api.traits = {"tool_changes": False}
    api.expect_refusals()
    for _ in range(2):
        api.script([thinking("Look."), tool_use("echo", LONG)], "Done.")
        assert (await engine.ask(new=True)).text == "Done."
        assert READ_MORE in loaded(api.requests[-1])
    assert len(api.refusals) == 1


async def test_a_deprecated_tool_stays_callable_and_stands_in(engine, api, home, tmp_path):
    write_servers(home, box=scripted(tmp_path, TOOLS))
    await connect(engine)
    api.script([tool_use("box__old"), script('await call("box/old")')], "Done.")
    await engine.ask()
    assert "box__old" not in loaded(api.requests[-1])
    assert [call.state for call in engine.calls()] == ["done", "done"]
    await engine.ask(options=ChatOptions(tools_off=(("box", "new"),)))
    assert "box__old" in api.tools_in_force[-1]


async def test_a_bound_that_is_not_sent_is_still_checked(engine, api, home, tmp_path):
    write_servers(home, box=scripted(tmp_path, TOOLS))
    await connect(engine)
    api.script([tool_use("new", {"count": 2**53})], "Oh.")
    await engine.ask()
    sent = api.requests[0]["tools"][-1]["input_schema"]
    assert sent["properties"] == {"count": {"type": "integer"}}
    assert "greater than the maximum" in words_of(results_in(api.requests[1])[0])


@pytest.mark.parametrize("others", [0, 50])
async def test_a_chat_keeps_the_definitions_that_it_holds(api, home, tmp_path, others):
    write_servers(home, box=scripted(tmp_path, TOOLS + [{"name": f"t{n}"} for n in range(others)]))
    async with running_engine() as engine:
        await connect(engine)
        await engine.ask()
        # The chat is made into one of 0.1.0, which sent every tool in full.
        step = next(step for step in engine.host.chats.steps(engine.chat) if step.metadata.setup)
        metadata = decode(encode(step.metadata))
        held = {tool["name"]: tool for tool in metadata["setup"]["added"]}
        held["box__new"]["input_schema"]["properties"]["count"] = COUNT
        old = held["box__new"] | TOOLS[1] | {"name": "box__old", "input_schema": {"type": "object"}}
        metadata["setup"]["added"].append(old)
        engine.host.database.update("messages", step.id, facts=encode(metadata).decode())
    async with running_engine(chat=engine.chat) as engine:
        await connect(engine)
        await engine.ask()
    assert api.requests[1]["tools"] == metadata["setup"]["added"]
    assert "system" not in [message["role"] for message in api.requests[1]["messages"]]
