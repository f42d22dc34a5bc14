"""Pages through the real engine and real servers, with the test in the browser's place."""

import asyncio
import base64
import json
import os
import sys
import threading

import jsonschema
import pytest

from doorsill.core.errors import DoorsillError
from doorsill.core.messages.base import Confirmation
from doorsill.core.messages.calls import CallTool, StopCall
from doorsill.core.messages.logs import WatchLog
from doorsill.core.messages.pages import (
    DestinationQuestion,
    DraftDrawn,
    DrawPage,
    OpenPage,
    PageContextChanged,
    PageLook,
    PageNetwork,
    PageWrote,
    PreviewHtml,
    SetPageLook,
)
from doorsill.core.messages.rules import ConsentAnswer, ConsentQuestion
from doorsill.core.messages.server_requests import LinkQuestion
from doorsill.core.messages.viewer import DisplayPage, FitPage, PermissionWanted
from doorsill.desktop.results.html_preview import is_html
from doorsill.engine.pages import drawing, viewers
from doorsill.storage.page_reader import page_picture
from helpers.claude_api import Reply, tool_use
from helpers.engine import calls_received, connect, results_in, running_engine, scripted
from helpers.programs import CHECKOUT
from helpers.servers import write_servers
from helpers.viewer_stand_in import (
    ViewerStandIn,
    install_empty_viewer,
    png,
    server_with_page,
    until,
)

BESIDE = (0, 0, 800, 600)
SITE = "https://maps.example"
RESULT = {"content": [{"type": "text", "text": "3 rows"}], "_meta": {"rows": "for the page alone"}}
SCHEMA = CHECKOUT / ".tools/node_modules/@modelcontextprotocol/ext-apps/dist/src/generated"


@pytest.fixture
async def viewer(home, monkeypatch):
    install_empty_viewer(home)
    stand_in = ViewerStandIn()
    monkeypatch.setattr(viewers, "COMMAND", stand_in.command)
    yield stand_in
    stand_in.close()


@pytest.fixture
async def engine(viewer, home, api, tmp_path):
    declared = {"csp": {"connectDomains": [SITE, "*"]}, "permissions": {"camera": {}}}
    board = server_with_page(tmp_path / "board", **declared)
    write_servers(home, board=board, mail=scripted(tmp_path / "mail"))
    async with running_engine() as running:
        await connect(running)
        yield running


async def call_show(engine, api):
    api.script([tool_use("show", {"result": RESULT})], "There.")
    await engine.ask()
    return engine.calls()[-1].id


@pytest.fixture
async def page(engine, viewer, api):
    await engine.run(OpenPage(await call_show(engine, api), BESIDE, (SITE,)))
    await viewer.pages[0].told("tool-result")
    engine.person.questions.clear()
    return viewer.pages[0]


def fits_schema(name, message):
    if not SCHEMA.exists() and not os.environ.get("CI"):
        pytest.skip("The published schema is not installed; `python3 dev.py test` installs it")
    schema = json.loads((SCHEMA / "schema.json").read_text())["$defs"][name]
    # The published schema lets no object have both a width and a height, which its types require.
    text = json.dumps(schema)
    schema = json.loads(text, object_hook=_open_dimensions)
    jsonschema.validate({k: v for k, v in message.items() if k not in ("jsonrpc", "id")}, schema)


def _open_dimensions(node):
    if {*node.get("properties", ())} in ({"width"}, {"height"}, {"maxWidth"}, {"maxHeight"}):
        node.pop("additionalProperties", None)
    return node


async def test_a_page_is_drawn_without_reach_and_reopens_without_a_call(
    viewer, home, api, tmp_path
):
    write_servers(home, board=server_with_page(tmp_path, csp={"connectDomains": [SITE]}))
    async with running_engine() as engine:
        call = await call_show(engine, api)
        assert await engine.run(DrawPage(call))
        [drawn] = viewer.pages
        assert (drawn.shown.network, drawn.shown.beside) == (PageNetwork(), None)
        assert drawn.all_told("tool-result") == [RESULT]
        assert "for the page alone" not in json.dumps(results_in(api.requests[-1]))
        lines = await engine.run(WatchLog(wire=True))
        assert any("io.modelcontextprotocol/ui" in line.text for line in lines)
        engine.person.answers[Confirmation] = True
        await engine.run(OpenPage(call, BESIDE))
        assert engine.person.seen(Confirmation)[0].verbatim == SITE
        assert viewer.pages[1].shown.network.origins == (SITE,)
        await viewer.pages[1].ask("doorsill/view-state", state='{"tab": "2"}')
    assert viewer.pages[1].all_told("resource-teardown") == [{}]
    write_servers(home)
    async with running_engine() as engine:
        assert page_picture(engine.reader, call) == png()
        await engine.run(OpenPage(call, BESIDE, (SITE,)))
        again = viewer.pages[2]
        assert await again.told("tool-result") == RESULT
        assert (again.shown.state, again.shown.network) == ('{"tab":"2"}', PageNetwork())
    assert len(calls_received(tmp_path)) == 1


async def test_our_messages_fit_the_published_schema(engine, page, viewer, monkeypatch):
    monkeypatch.setattr(viewers, "LINGER_SECONDS", 0)
    await engine.run(SetPageLook(PageLook(dark=True)))
    assert (await page.told("host-context-changed"))["theme"] == "dark"
    page.post(method="ui/notifications/size-changed", params={"height": 300.4})
    mode = (await page.ask("ui/request-display-mode", mode="fullscreen"))["result"]
    assert page.events == [FitPage(1, 300), DisplayPage(1, "fullscreen")]
    assert (await page.ask("ui/request-display-mode", mode=[]))["result"] == mode
    page.post(method="notifications/message", params={"level": "error", "data": "oops"})
    page.post(method="ui/notifications/request-teardown")
    await until(lambda: not viewer.running)
    assert "page: oops" in [line.text for line in await engine.run(WatchLog())]
    assert page.host["hostCapabilities"]["sandbox"]["csp"]["connectDomains"] == [SITE]
    fits_schema("McpUiInitializeResult", page.host)
    fits_schema("McpUiRequestDisplayModeResult", mode)
    names = {
        "tool-input": "ToolInputNotification",
        "tool-result": "ToolResultNotification",
        "host-context-changed": "HostContextChangedNotification",
        "resource-teardown": "ResourceTeardownRequest",
    }
    sent = {m["method"].rpartition("/")[2]: m for m in page.received if "method" in m}
    assert list(sent) == list(names)
    for name, message in sent.items():
        fits_schema(f"McpUi{names[name]}", message)


async def test_a_page_that_polls_asks_once_until_it_is_closed(engine, page, viewer, api, tmp_path):
    engine.person.answers[ConsentQuestion] = ConsentAnswer("scope")
    polls = (page.ask("tools/call", name="poll", arguments={"result": RESULT}) for _ in range(3))
    assert [reply["result"] for reply in await asyncio.gather(*polls)] == [RESULT] * 3
    [question] = engine.person.questions
    assert (question.origin.kind, question.tool.server) == ("page", "board")
    assert engine.audit()[-1] == ("poll", "allowed", "user, for the page", "done")
    await page.close()
    await engine.run(OpenPage(question.origin.parent, BESIDE, (SITE,)))
    again = viewer.pages[-1]
    engine.person.answers[ConsentQuestion] = ConsentAnswer("deny")
    for _ in range(2):
        assert (await again.ask("tools/call", name="poll"))["result"]["isError"]
    assert len(engine.person.questions) == 2
    del engine.person.answers[ConsentQuestion]
    again.use()
    again.begin("tools/call", name="poll")
    await until(lambda: len(engine.person.questions) == 3)
    await again.close()
    assert engine.person.withdrawn == engine.person.questions[-1:]
    assert len(calls_received(tmp_path / "board")) == 4
    assert not engine.host.database.rows("SELECT 1 FROM calls WHERE state = 'waiting'")


@pytest.mark.allow_logged("CallTool failed")
async def test_a_page_reaches_only_the_tools_that_are_for_it(engine, page, api, tmp_path):
    listed = (await page.ask("tools/list"))["result"]["tools"]
    assert [tool["name"] for tool in listed] == ["show", "poll"]
    for name in ("think", "echo", "mail__echo", "mail/echo", "doorsill_script", 7):
        reply = await page.ask("tools/call", name=name, arguments={"code": "1"}, server="mail")
        assert reply["error"]["code"] == -32602, name
    assert (await page.ask("sampling/createMessage"))["error"]["code"] == -32601
    with pytest.raises(DoorsillError):
        await page.link.request(CallTool("mail", "echo", {}))
    assert not engine.person.questions
    read = await page.ask("resources/read", uri="data://table")
    assert read["result"] == {"contents": [{"uri": "data://table", "text": "a,b"}]}
    assert len(engine.person.questions) == 1
    assert "board__poll" not in json.dumps(api.requests[-1]["tools"])
    script = tool_use("doorsill_script", {"code": 'await call("board/poll", {})'})
    api.script([tool_use("board__poll"), script], "I cannot.")
    await engine.ask()
    assert [call["name"] for call in calls_received(tmp_path / "board")] == ["show"]
    assert not calls_received(tmp_path / "mail")


async def test_context_and_messages_wait_for_the_user_and_count_as_the_servers(engine, page, api):
    words = "The third quarter's budget for marketing stands at forty thousand crowns"
    before = len(api.requests)
    message = {"role": "user", "content": [{"type": "text", "text": "Hi\u202e"}]}
    assert (await page.ask("ui/message", **message))["result"] == {}
    assert "error" in await page.ask("ui/message", **message)
    [wrote] = engine.person.seen(PageWrote)
    assert (wrote.chat, "\u202e" in wrote.text) == (engine.chat, False)
    for _ in range(2):
        await page.ask("ui/update-model-context", content=[{"type": "text", "text": words}])
    [context] = engine.person.seen(PageContextChanged)
    assert len(api.requests) == before
    api.script([tool_use("echo", {"body": words})], "Sent.")
    await engine.ask("Mail it", attachments=context.attachments)
    assert words in json.dumps(api.requests[before])
    [crossing] = engine.person.seen(ConsentQuestion)[-1].crossings
    assert (crossing.kind, crossing.source) == ("server", "board")


async def test_a_busy_page_ends_with_its_last_context_and_a_flood_is_refused(engine, page):
    for step in range(30):
        page.begin("ui/update-model-context", structuredContent={"step": step})
    offers = engine.person.seen
    await until(
        lambda: any('"step":29' in e.attachments[0].preview for e in offers(PageContextChanged))
    )
    del engine.person.answers[ConsentQuestion]
    for _ in range(100):
        page.post(method="tools/call", params={"name": "poll"})
    assert "open already" in (await page.ask("ping"))["error"]["message"]
    await engine.person.until(lambda: engine.person.questions)
    await page.close()
    assert len(engine.person.questions) == 1


async def test_links_downloads_and_devices_ask(engine, page, tmp_path):
    person = engine.person
    person.answers |= {LinkQuestion: "decline", Confirmation: True}
    person.answers[DestinationQuestion] = str(tmp_path / "saved.csv")
    declined = (await page.ask("ui/open-link", url=SITE))["result"]
    assert declined == {"isError": True}
    assert "error" in await page.ask("ui/open-link", url=SITE)
    assert len(person.questions) == 1
    page.use()
    link = {"type": "resource_link", "uri": "data://table", "name": "table"}
    assert (await page.ask("ui/download-file", contents=[link]))["result"] == {}
    assert (tmp_path / "saved.csv").read_text() == "a,b"
    kinds = [LinkQuestion, ConsentQuestion, Confirmation, DestinationQuestion]
    assert list(map(type, person.questions)) == kinds
    assert await page.link.request(PermissionWanted(1, ("camera",)))
    assert not await page.link.request(PermissionWanted(1, ("microphone",)))
    assert len(person.questions) == 5
    for text in ("", "[]", '{"method": 1}', "[" * 5000):
        page.link.emit(viewers.FromPage(1, text))
    for method in ("ui/open-link", "ui/download-file", "ui/message", "ui/update-model-context"):
        reply = await page.ask(method, url=1, contents=[{"resource": {"blob": 1}}], content=3)
        assert reply["error"]["code"] == -32602


async def test_a_draft_gets_partial_input_and_a_stopped_call_is_cancelled(
    engine, viewer, api, monkeypatch
):
    monkeypatch.setattr(drawing, "DRAFT_AFTER_SECONDS", 0)
    gate = threading.Event()
    api.script(
        Reply([tool_use("show", {"text": "la " * 40, "seconds": 60})], gate=(5, gate)), "Oh."
    )
    await engine.send("Write")
    await engine.person.until(lambda: engine.person.seen(DraftDrawn))
    [draft] = viewer.pages
    assert draft.all_told("input-partial")[0]["arguments"]["text"].startswith("la la")
    fits_schema("McpUiToolInputPartialNotification", draft.received[-1])
    draft.begin("tools/call", name="poll")
    await draft.ask("ui/message", content=[{"type": "text", "text": "Hi"}])
    assert (engine.person.questions, engine.person.seen(PageWrote)) == ([], [])
    gate.set()
    [call] = await until(lambda: [call for call in engine.calls() if call.state == "running"])
    await until(lambda: draft.is_closed)
    await engine.run(OpenPage(call.id, BESIDE, (SITE,)))
    await engine.run(StopCall(call.id))
    assert "stopped" in (await viewer.pages[1].told("tool-cancelled"))["reason"]
    fits_schema("McpUiToolCancelledNotification", viewer.pages[1].received[-1])
    await engine.ended()


async def test_a_preview_has_no_tools_and_by_default_no_network(viewer, home, api):
    async with running_engine() as engine:
        engine.person.answers[Confirmation] = False
        await engine.run(PreviewHtml(BESIDE, f'<script src="{SITE}/a.js"></script>'))
        assert engine.person.questions[0].verbatim == SITE
        [page] = viewer.pages
        assert page.shown.network == PageNetwork()
        assert (await page.ask("tools/call", name="show"))["error"]["code"] == -32601


async def test_an_html_file_from_a_tool_is_previewed_as_it_was_written(engine, viewer, api):
    html = "<!doctype html><title>Café</title><script>draw()</script><p>Hélène a payé très cher"
    files = [{"uri": "file:///a.html", "mimeType": "text/html", "text": html}]
    for codec in ("utf-8-sig", "utf-16", "cp1252"):
        blob = base64.b64encode(html.encode(codec)).decode()
        files.append({"uri": f"file:///{codec}.html", "mimeType": "text/html", "blob": blob})
    result = {"content": [{"type": "resource", "resource": file} for file in files]}
    api.script([tool_use("echo", {"result": result})], "There.")
    await engine.ask()
    for piece in filter(is_html, engine.calls()[-1].pieces):
        await engine.run(PreviewHtml(BESIDE, file=piece))
    assert [page.shown.html for page in viewer.pages] == [html] * 4


async def test_without_a_sandbox_no_page_is_shown(viewer, home, api, monkeypatch):
    said = "[1:1:ERROR:zygote_host_impl_linux.cc:115] Running as root without --no-sandbox"
    program = f"import os, sys; sys.exit(os.environ.get('QTWEBENGINE_DISABLE_SANDBOX', {said!r}))"
    monkeypatch.setattr(viewers, "COMMAND", (sys.executable, "-IS", "-c", program))
    monkeypatch.setenv("QTWEBENGINE_DISABLE_SANDBOX", "1")
    async with running_engine() as engine:
        with pytest.raises(DoorsillError, match="sandbox cannot start"):
            await engine.run(PreviewHtml(BESIDE, "<p>Hello"))


async def test_without_the_viewer_the_tool_works_as_text(home, api, tmp_path):
    write_servers(home, board=server_with_page(tmp_path))
    async with running_engine() as engine:
        call = await call_show(engine, api)
        assert "3 rows" in json.dumps(results_in(api.requests[-1]))
        assert not await engine.run(DrawPage(call))
        lines = [line.text for line in await engine.run(WatchLog(wire=True))]
        assert any("capabilities" in line for line in lines)
        assert not any("io.modelcontextprotocol/ui" in line for line in lines)
