import json
import os

import pytest

from doorsill.core.errors import ConfigError
from doorsill.core.messages.account import (
    ListModels,
    RetryRefusedFeatures,
    SaveHeaders,
    SaveKey,
    WorkspaceQuestion,
)
from doorsill.core.messages.chats import ChatOptions
from doorsill.core.messages.resources import AttachData
from doorsill.core.messages.settings import ChangeSettings
from helpers.claude_api import Failure, Reply, tool_use
from helpers.documents import pdf_of
from helpers.engine import calls_received, connect, running_engine, scripted
from helpers.servers import write_servers
from helpers.terminal import at_a_terminal

OPTIONAL = {"cache_control", "thinking", "context_management", "output_config"}


async def with_tools(engine, home, folder, *names):
    write_servers(home, box=scripted(folder, [{"name": name} for name in names]))
    await connect(engine)


async def test_a_gateway_with_its_own_habits_needs_no_setting(engine, api, home, tmp_path):
    os.environ["ANTHROPIC_AUTH_TOKEN"] = os.environ.pop("ANTHROPIC_API_KEY")
    os.environ["ANTHROPIC_BASE_URL"] += "/v1/"
    api.key_header = "x-api-key"
    await with_tools(engine, home, tmp_path, "echo")
    api.script(Reply([tool_use("echo", {"a": 1})], "end_turn"), "It ran.")
    assert (await engine.ask()).text == "It ran."
    api.script(Reply([tool_use("echo", '{"a": 1')], "end_turn"))
    await engine.ask()
    assert len(calls_received(tmp_path)) == 1, "a call that was cut short does not run"


@pytest.mark.parametrize("first_run", [True, False])
async def test_the_workspace_is_asked_for_until_it_is_right(engine, api, home, first_run):
    api.workspace, answers = "wrkspc_right", iter(["two words", "wrkspc_wrong", " wrkspc_right "])
    engine.person.answers[WorkspaceQuestion] = lambda _: next(answers)
    if first_run:
        await engine.run(SaveKey(os.environ.pop("ANTHROPIC_API_KEY")))
    await engine.ask()
    assert (await engine.ask()).text == "Done."
    assert "not found" in engine.person.seen(WorkspaceQuestion)[2].problem
    assert (home / "settings.toml").read_text().strip() == 'workspace_id = "wrkspc_right"'


def test_the_terminal_asks_for_the_workspace_or_names_the_setting(api, doorsill):
    api.workspace = "wrkspc_right"
    assert "workspace_id" in doorsill("ask", "Hi").stderr
    with at_a_terminal("ask", "Hi") as terminal:
        terminal.answer("gives up):", "wrkspc_right")
        terminal.wait_for("Done.")


async def test_a_secret_header_stays_out_of_files_and_with_its_origin(engine, api, home):
    secret = "Bearer gateway-secret-0123456789"
    await engine.run(SaveHeaders({"Helicone-Auth": secret, "X-Team": "research"}))
    await engine.ask(f"My token is {secret}")
    assert (api.headers[0]["helicone-auth"], api.headers[0]["x-team"]) == (secret, "research")
    assert not any(b"gateway-secret" in p.read_bytes() for p in home.rglob("*") if p.is_file())
    os.environ["ANTHROPIC_BASE_URL"] = api.url.replace("127.0.0.1", "localhost")
    assert "Enter the header again" in (await engine.ask()).text
    for wrong in ({"Two words": "x"}, {"X-Team": "a\r\nHost: b"}, {"Host": "b"}):
        with pytest.raises(ConfigError, match="header"):
            await engine.run(SaveHeaders(wrong))


@pytest.mark.parametrize("wrapping", ["litellm", "bedrock", "google", "detail", "text"])
async def test_a_refused_schema_is_set_aside_whatever_wraps_it(
    engine, api, home, tmp_path, wrapping
):
    api.wrap_errors(wrapping)
    api.expect_refusals()
    await with_tools(engine, home, tmp_path, "good", "odd")
    api.refused = {"box__odd": "tools.2.custom.input_schema: JSON schema is invalid"}
    assert (await engine.ask()).text == "Done."
    assert api.tools_in_force[-1] == {"box__good", "doorsill_script"}
    assert "cache_control" in api.requests[-1]


@pytest.mark.parametrize(
    ("text", "said", "lost"),
    [
        (
            "compact_2",
            "'m' does not support the 'compact_20260112' context management strategy",
            "context_management",
        ),
        (
            "compact-2",
            "Unexpected value(s) `compact-2026-01-12` for the `anthropic-beta` header",
            "context_management",
        ),
        ("compact-2", "invalid beta flag", "context_management"),
        ("cache_control", "cache_control: Extra inputs are not permitted", "cache_control"),
        ("output_config", "output_config: Extra inputs are not permitted", "output_config"),
        ("adaptive", "adaptive thinking is not supported on this model", "thinking"),
        ("summarized", "thinking.adaptive.display: Extra inputs are not permitted", None),
    ],
)
async def test_a_refused_feature_costs_only_itself_for_that_model(api, home, text, said, lost):
    (home / "settings.toml").write_text('effort = "low"')
    api.expect_refusals()
    api.wrap_errors("litellm")
    api.refused = {text: said}
    async with running_engine() as engine:
        assert (await engine.ask()).text == "Done."
        assert OPTIONAL - api.requests[-1].keys() == {lost} - {None}
        [notice] = engine.notices()
        assert notice.text.endswith(said)
    async with running_engine() as engine:
        await engine.ask()
        assert len(api.refusals) == 1
        api.refused = {}
        await engine.ask(model="claude-opus-5-6")
        assert text in json.dumps([api.requests[-1], api.headers[-1]["anthropic-beta"]])
        await engine.run(RetryRefusedFeatures())
        await engine.ask(model="claude-sonnet-5-6")
        assert api.requests[-1].keys() >= OPTIONAL


@pytest.mark.parametrize("in_mid_chat", [False, True])
async def test_refused_hosted_tools_give_way_to_a_whole_list(
    engine, api, home, tmp_path, in_mid_chat
):
    api.expect_refusals()
    await with_tools(engine, home, tmp_path, *(f"tool{n}" for n in range(45)))
    options = ChatOptions(server_tools={"web_fetch": True, "web_search": True})
    if in_mid_chat:
        await engine.ask(options=options)
    said = "Not available to HIPAA organizations: context_management, tool search, web fetch"
    api.refused = dict.fromkeys(
        ("tool_search_tool", "defer_loading", "web_fetch_2", "compact"), said
    )
    assert (await engine.ask(options=options)).text == "Done."
    assert len(api.refusals) == 1
    assert len(api.tools_in_force[-1]) == 48
    assert "web_search" in api.tools_in_force[-1]


async def test_an_unexplained_refusal_gets_one_plainer_request(engine, api):
    api.script(*[Failure(400, message="No.")] * 2)
    assert (await engine.ask()).stop_reason == "error"
    assert [bool(OPTIONAL & request.keys()) for request in api.requests] == [True, False]
    api.script(Failure(400, message="No."))
    assert (await engine.ask()).text == "Done."
    assert "cache_control" in api.requests[2], "a plainer request that failed taught nothing"
    assert "for the next hour" in engine.notices()[-1].text


@pytest.mark.parametrize("model", ["local-model", "claude-sonnet-5-6"])
async def test_an_unknown_model_gets_text_and_a_whole_tool_list(engine, api, home, tmp_path, model):
    api.models = [{"id": "local-model", "owned_by": "llamacpp"}]
    await engine.run(ListModels())
    piece = await engine.run(AttachData("note.txt", b"The code is 4711."))
    await engine.ask("Read it.", attachments=(piece,), model=model)
    await with_tools(engine, home, tmp_path, "echo")
    await engine.ask()
    request = api.requests[-1]
    assert {block["type"] for m in request["messages"] for block in m["content"]} == {"text"}
    assert "The code is 4711." in json.dumps(request["messages"][0])
    assert "box__echo" in [tool["name"] for tool in request["tools"]]


async def test_an_unknown_model_gets_a_pdfs_text_from_the_worker(engine, api, monkeypatch):
    piece = await engine.run(AttachData("note.pdf", pdf_of("The code is 4711.")))
    monkeypatch.delattr("pypdf.PageObject.extract_text")  # The worker has its own.
    api.models = [{"id": "local-model", "owned_by": "llamacpp"}]
    await engine.ask("Read it.", attachments=(piece,), model="local-model")
    await engine.ask()
    first, second = (json.dumps(request["messages"][0]) for request in api.requests)
    assert "[Document: note.pdf" in first
    assert "The code is 4711." in first
    assert first == second


async def test_a_slip_does_not_replace_settings_that_work(engine, api, home):
    await engine.run(ChangeSettings({"base_url": os.environ.pop("ANTHROPIC_BASE_URL")}))
    for slip in ({"base_url": "localhost:4000"}, {"provider": "bedrock", "aws_region": "us east"}):
        with pytest.raises(ConfigError, match=list(slip)[-1]):
            await engine.run(ChangeSettings(slip))
    assert (await engine.ask()).text == "Done."


async def test_a_proxys_password_does_not_reach_claude(api, home):
    os.environ["https_proxy"] = "ann:p@ss#word123@127.0.0.1:9"
    os.environ["ALL_PROXY"] = "socks5://ann:0ther-Secret9@127.0.0.1:9"
    async with running_engine() as own:
        await own.ask(f"I have {os.environ['https_proxy']} and {os.environ['ALL_PROXY']}")
    sent = json.dumps(api.requests[0])
    assert "socks5://ann:" in sent
    assert not [password for password in ("word123", "Secret9") if password in sent]
