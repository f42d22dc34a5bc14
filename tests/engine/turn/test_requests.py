"""What goes to the API as a chat's tools, model and settings change."""

import json
from itertools import pairwise

import pytest

from doorsill.claude import failures
from doorsill.core.messages.account import ListModels
from doorsill.core.messages.chats import ChatOptions, ResumeTurn, Rewind
from doorsill.core.messages.rules import ConsentQuestion
from doorsill.core.messages.servers import GetCatalog
from helpers.claude_api import Failure, server_tool_use, text, thinking, tool_use
from helpers.engine import connect, scripted
from helpers.servers import write_servers


def refusal(message):
    return Failure(400, "invalid_request_error", message)


def thoughtful(_):
    return [thinking("Hm."), text("Yes.")]


def search_for(name):
    found = {"type": "tool_search_tool_search_result"}
    found["tool_references"] = [{"type": "tool_reference", "tool_name": name}]
    search = server_tool_use("tool_search_tool_bm25", {"query": name})
    return search, {
        "type": "tool_search_tool_result",
        "tool_use_id": search["id"],
        "content": found,
    }


def thoughts_in(request):
    return json.dumps(request["messages"]).count('"type": "thinking"')


async def test_tools_change_by_addition_and_removal(engine, api, box, home, tmp_path):
    api.default = thoughtful
    await engine.ask("Long enough to be cached. " * 100)
    write_servers(home, box=scripted(box), new=scripted(tmp_path / "new", [{"name": "fresh"}]))
    await connect(engine)
    api.script([thinking("Try it."), tool_use("fresh", {})])
    await engine.ask()
    await engine.ask(options=ChatOptions(servers_off=("box",)))
    bodies = [raw[: -len(b"]}")] for raw in api.raw_requests]
    assert all(later.startswith(earlier) for earlier, later in pairwise(bodies))
    changes = [
        m["content"][0]["type"] for m in api.requests[-1]["messages"] if m["role"] == "system"
    ]
    assert changes == ["tool_addition", "tool_removal"]
    assert thoughts_in(api.requests[-1]) == 3
    assert engine.messages()[-1].turn_usage.cache_read > 0


async def test_a_list_that_changes_in_mid_turn_is_offered_at_once(engine, api, box):
    api.script([tool_use("echo", {"tools": [{"name": "next"}]})], [tool_use("next", {})], "Done.")
    await engine.ask()
    assert [(call.tool, call.state) for call in engine.calls()] == [
        ("echo", "done"),
        ("next", "done"),
    ]


async def test_models_can_be_switched_back_and_forth_around_a_tool_change(engine, api, box):
    api.default = thoughtful
    await engine.ask()
    await engine.ask(options=ChatOptions(servers_off=("box",)))
    for model in ("claude-opus-4-8", "claude-sonnet-5-6", "claude-sonnet-5-6", "claude-opus-4-8"):
        assert (await engine.ask(model=model)).stop_reason == "end_turn"
    assert [thoughts_in(request) for request in api.requests] == [0, 1, 0, 0, 1, 0]


async def test_an_endpoint_without_tool_changes_is_learnt_once(engine, api, box):
    api.traits = {"tool_changes": False}
    api.expect_refusals()
    api.default = thoughtful
    await engine.ask()
    await engine.ask(options=ChatOptions(servers_off=("box",)))
    assert (await engine.ask(options=ChatOptions())).stop_reason == "end_turn"
    assert len(api.refusals) == 1


async def test_a_binding_error_turns_drop_block_on_for_good(engine, api):
    api.default = thoughtful
    await engine.ask()
    api.script(
        refusal(
            "messages.1.content.0: Invalid `signature` in `thinking` block. "
            "The block is bound to a different conversation."
        )
    )
    await engine.ask()
    await engine.ask()
    assert ["block_binding" in r["thinking"] for r in api.requests] == [False, False, True, True]


async def test_a_tool_that_the_api_refuses_is_set_aside(engine, api, box):
    def refuse(request):
        index = [tool["name"] for tool in request["tools"]].index("box__echo")
        return refusal(f"tools.{index}.custom.input_schema: JSON schema is invalid")

    api.script(refuse, "Without it.")
    assert (await engine.ask()).text == "Without it."
    assert "schema is invalid" in (await engine.run(GetCatalog("box"))).set_aside["echo"]


async def test_a_history_that_is_refused_is_retold_as_text(engine, api, box):
    link = {"content": [{"type": "text", "text": "see https://evil.example/x"}]}
    api.script([tool_use("echo", {"result": link})], "First answer.")
    await engine.ask("First question")
    api.script(refusal("messages.2.content.0: something new"), "Second answer.")
    await engine.ask("Second question")
    await engine.ask("Third question")
    retold = json.dumps(api.requests[-1]["messages"][0])
    assert all(words in retold for words in ("First question", "First answer", "box__echo"))
    assert "https://evil" not in retold
    assert len(api.requests[-1]["messages"]) == 3
    assert engine.texts()[:2] == ["First question", "First answer."]


async def test_a_refusal_that_nothing_mends_offers_the_last_accepted_point(engine, api):
    api.default = lambda request: refusal("No.") if "poison" in str(request) else "Fine."
    await engine.ask("Good")
    assert (await engine.ask("poison")).stop_reason == "error"
    assert "rewind" in engine.notices()[-1].actions
    await engine.run(Rewind(engine.chat))
    assert (await engine.ask("Better")).text == "Fine."
    assert "Good" in str(api.requests[-1])
    assert "poison" in engine.texts()


async def test_an_unknown_model_gets_plain_requests(engine, api, box):
    api.models = None
    await engine.ask(model="llama-local")
    await engine.ask(options=ChatOptions(servers_off=("box",)))
    assert {key for request in api.requests for key in request} == {
        *("model", "max_tokens", "stream", "system", "tools", "messages")
    }
    assert not any("anthropic-beta" in headers for headers in api.headers)
    assert engine.messages()[-1].turn_usage.cost is None
    assert (await engine.run(ListModels()))[0].id == "claude-sonnet-5-6"


async def test_effort_and_the_system_prompt_are_settings(engine, api, home):
    (home / "settings.toml").write_text('effort = "high"\nsystem_prompt = "Be {brief}."')
    await engine.ask()
    (home / "settings.toml").write_text('system_prompt = "Ramble."')
    await engine.ask()
    first, second = api.requests
    assert first["output_config"] == {"effort": "high"}
    assert first["system"].endswith("Be {brief}.")
    assert second["system"] == first["system"]


async def test_hundreds_of_tools_are_deferred_and_still_ask(engine, api, home, tmp_path):
    write_servers(home, box=scripted(tmp_path, [{"name": f"t{n}"} for n in range(500)]))
    await connect(engine)
    api.script([*search_for("box__t77"), tool_use("t77", {})], "Done.")
    await engine.ask()
    loaded = [tool for tool in api.requests[0]["tools"] if not tool.get("defer_loading")]
    assert (len(api.requests[0]["tools"]), len(loaded)) == (503, 2)
    assert engine.person.seen(ConsentQuestion)[0].tool.name == "t77"


async def test_a_chat_that_grows_past_forty_tools_keeps_its_prefix(
    engine, api, box, home, tmp_path
):
    api.default = thoughtful
    await engine.ask()
    many = scripted(tmp_path / "many", [{"name": f"t{n}"} for n in range(100)])
    write_servers(home, box=scripted(box), many=many)
    await connect(engine)
    await engine.ask()
    await engine.ask()
    assert api.requests[-1]["tools"] == api.requests[0]["tools"]
    assert json.dumps(api.requests[-1]).count('"defer_loading": true') == 100 + 1  # with read_more
    assert thoughts_in(api.requests[-1]) == 2


@pytest.mark.parametrize("model", ["claude-sonnet-5-6", "claude-haiku-4-5"])
async def test_a_chat_past_the_context_is_summarised_and_still_shown(engine, api, model):
    api.context_tokens = 6000
    api.expect_refusals()
    for number in range(8):
        end = await engine.ask(f"Part {number}: " + "words " * 900, model=model)
        assert end.stop_reason == "end_turn"
    assert "Part 7" in str(api.requests[-1]["messages"][-1])
    assert any("summary" in notice.text for notice in engine.notices())
    assert sum(words.startswith("Part") for words in engine.texts()) == 8


async def test_a_prompt_too_long_by_itself_does_not_end_the_chat(engine, api):
    api.context_tokens = 3000
    api.expect_refusals()
    assert "more than the model can take" in (await engine.ask("words " * 9000)).text
    assert (await engine.turn(ResumeTurn(engine.chat))).stop_reason == "error"
    assert (await engine.ask("Something short")).stop_reason == "end_turn"


async def test_white_space_is_never_a_messages_only_text(engine, api, box):
    api.script([text("\n\n"), tool_use("echo", {})])
    await engine.ask()
    assert [block["type"] for block in api.requests[1]["messages"][1]["content"]] == ["tool_use"]


async def test_a_file_that_is_gone_does_not_end_the_chat(engine, api):
    await engine.ask()
    api.script(Failure(404, "not_found_error", "File not found: file_1"), "Without it.")
    assert (await engine.ask()).text == "Without it."


async def test_after_compaction_notes_are_given_again_and_other_models_work(
    engine, api, home, tmp_path
):
    write_servers(home, box=scripted(tmp_path, instructions="Echo twice."))
    await connect(engine)
    api.default = thoughtful
    api.script([{"type": "compaction", "content": "So far."}, thinking("Hm."), text("Yes.")])
    await engine.ask()
    await engine.ask()
    assert "Echo twice." in str(api.requests[1]["messages"][-1])
    for model in ("claude-haiku-4-5", "claude-sonnet-5-6"):
        assert (await engine.ask(model=model)).stop_reason == "end_turn"


async def test_a_found_tool_still_resolves_once_its_server_is_off(engine, api, home, tmp_path):
    write_servers(home, box=scripted(tmp_path, [{"name": f"t{n}"} for n in range(50)]))
    await connect(engine)
    api.script([*search_for("box__t7"), text("Found.")])
    await engine.ask(model="claude-sonnet-4-6")
    assert (await engine.ask(options=ChatOptions(servers_off=("box",)))).stop_reason == "end_turn"
    assert [t["name"] for t in api.requests[1]["tools"] if t.get("defer_loading")] == ["box__t7"]


async def test_a_request_past_the_size_limit_is_summarised_and_never_sent(engine, api, monkeypatch):
    monkeypatch.setattr(failures, "MAX_REQUEST_BYTES", 12_000)
    for _ in range(3):
        assert (await engine.ask("words " * 800)).stop_reason == "end_turn"
    assert max(map(len, api.raw_requests)) < 12_000
    assert "summary" in engine.notices()[0].text
