"""What Claude still gets when a chat outgrows one of the API's limits."""

import base64
import io
import json
import random
import re
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from doorsill.core.errors import DoorsillError
from doorsill.core.messages.base import Confirmation
from doorsill.core.messages.chats import ChatOptions, ResumeTurn, Rewind
from doorsill.core.messages.resources import READ_RESOURCE, AttachData
from doorsill.engine.turn import stream
from helpers.claude_api import Failure, Reply, server_tool_use, text, thinking, tool_use
from helpers.claude_api.request import nested
from helpers.engine import connect, results_in, running_engine, scripted, words_of
from helpers.servers import write_servers

SMALL_MODEL = "claude-haiku-4-5"
CODE_ON = ChatOptions({"code_execution": True})
COMPACTION = {"type": "compaction", "content": "So far."}


@pytest.fixture(autouse=True)
def refusals_and_short_waits(api, monkeypatch):
    api.expect_refusals()
    monkeypatch.setattr(stream, "FIRST_WAIT_SECONDS", 0.001)


def pdf(pages, words="", padding=0):
    writer = PdfWriter()
    for _ in range(pages):
        page = writer.add_blank_page(200, 200)
    font = {NameObject("/Subtype"): NameObject("/Type1")}
    font[NameObject("/BaseFont")] = NameObject("/Helvetica")
    fonts = DictionaryObject({NameObject("/F1"): DictionaryObject(font)})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    content = DecodedStreamObject()
    content.set_data(f"BT /F1 9 Tf ({words}) Tj ET".encode())
    page.replace_contents(content)
    writer.add_attachment("padding", b"x" * padding)
    writer.write(data := io.BytesIO())
    return data.getvalue()


def picture(number):
    Image.new("RGB", (4, 4), (number, 0, 0)).save(data := io.BytesIO(), "PNG")
    return base64.b64encode(data.getvalue()).decode()


def returning(*items):
    """A call whose result holds these texts and, for each number, a picture."""
    content = [
        text(item)
        if isinstance(item, str)
        else {"type": "image", "data": picture(item), "mimeType": "image/png"}
        for item in items
    ]
    return tool_use("echo", {"result": {"content": content}})


def blocks_in(request, kind):
    return [block for block in nested(request["messages"]) if block.get("type") == kind]


def said(request):
    return " ".join(block.get("text", "") for block in blocks_in(request, "text"))


def read_first_pointer(request):
    result, offset = re.search(r"result=(\d+) and offset=(\d+)", said(request)).groups()
    return [tool_use("doorsill_read_more", {"result": int(result), "offset": int(offset)})]


def summaries_asked(api):
    return [request for request in api.requests if "system" not in request]


async def attach(engine, name, data):
    return (await engine.run(AttachData(name, data)),)


async def test_leaving_out_a_large_attachment_keeps_the_earlier_turns_unpaid(engine, api):
    api.context_tokens = 5000
    await engine.ask("My name is Ada.")
    huge = await attach(engine, "log.txt", b"line " * 20_000)
    assert (await engine.ask("Read it", attachments=huge)).stop_reason == "error"
    await engine.run(Rewind(engine.chat))
    await engine.ask("Who am I?")
    assert "My name is Ada." in said(api.requests[-1])
    assert not blocks_in(api.requests[-1], "document")
    assert not summaries_asked(api)


async def test_leaving_out_a_summarised_turn_tells_of_every_call_each_time(engine, api, box):
    api.context_tokens = 4000
    await engine.ask("My name is Ada. " + "words " * 1500)
    no = Failure(400, message="No.")
    api.script("The summary.", [tool_use("echo", {"pay": 5})], *[no] * 4)  # and a plainer request
    await engine.ask("Pay. " + "words " * 1500)
    assert summaries_asked(api)
    await engine.run(Rewind(engine.chat))
    assert (await engine.ask("Well?")).stop_reason == "error"
    await engine.run(Rewind(engine.chat))
    await engine.ask("And now?")
    assert "My name is Ada." in said(api.requests[-1])
    assert "Calls in it: echo of box (done)." in said(api.requests[-1])


@pytest.mark.parametrize(
    "script",
    [
        ["The summary.", Failure(402, message="pay")],
        [Reply("The summ", "max_tokens")] * 2,
        [Reply("The summ", "refusal")],
    ],
    ids=["no reply", "cut off", "refused"],
)
async def test_a_summary_is_kept_only_whole_and_with_a_reply(engine, api, script):
    api.context_tokens = 4000
    await engine.ask("First. " + "words " * 1500)
    api.script(*script)
    assert (await engine.ask("Second. " + "words " * 1500)).stop_reason == "error"
    api.context_tokens = None
    await engine.turn(ResumeTurn(engine.chat))
    assert "First." in said(api.requests[-1])
    assert "The summ" not in said(api.requests[-1])
    assert not any("works from a summary" in notice.text for notice in engine.notices())


async def test_a_summary_that_is_cut_off_is_asked_for_again_in_fewer_words(engine, api):
    api.context_tokens = 4000
    await engine.ask("First. " + "words " * 1500)
    api.script(Reply("A long st", "max_tokens"), "In brief.", "Answer.")
    assert (await engine.ask("Second. " + "words " * 1500)).text == "Answer."
    assert "In brief." in said(api.requests[-1])


async def test_a_summary_in_mid_turn_keeps_the_file_and_the_unseen_results(engine, api, box):
    api.context_tokens = 10_000
    await engine.ask("words " * 4500)
    api.script([thinking("Look."), returning("x" * 6000 + " THE END", 7)], "The summary.")
    await engine.ask("Compare", attachments=await attach(engine, "spec.txt", b"The spec."))
    last = api.requests[-1]
    assert "The summary." in said(last)
    assert words_of(results_in(last)[0]).endswith("THE END")
    assert [block["source"]["data"] for block in blocks_in(last, "image")] == [picture(7)]
    assert blocks_in(last, "document")[0]["source"]["data"] == "The spec."
    assert (await engine.ask("More")).stop_reason == "end_turn"
    assert all("too long" in refusal for refusal in api.refusals)


async def test_old_results_go_first_and_can_be_read_again_after_a_restart(home, api, tmp_path):
    pages = {f"page://{n}": f"{n} " * 6000 for n in range(3)}
    write_servers(home, box=scripted(tmp_path, resources=pages))
    api.context_tokens = 9000
    async with running_engine() as engine:
        await connect(engine)
        api.script(*([thinking("Next."), tool_use(READ_RESOURCE, {"uri": uri})] for uri in pages))
        api.script([thinking("So."), text("Read.")])
        await engine.ask()
        assert "Long tool results" in engine.notices()[0].text
    trimmed = api.requests[-1]
    assert not summaries_asked(api)
    assert not blocks_in(trimmed, "thinking")
    assert len(words_of(results_in(trimmed)[0])) >= 12_000
    api.context_tokens = None
    async with running_engine(chat=engine.chat) as engine:
        api.script(read_first_pointer, "Again.")
        await engine.ask("What did the first say?")
    assert api.requests[-1]["messages"][: len(trimmed["messages"])] == trimmed["messages"]
    assert len(blocks_in(api.requests[-1], "thinking")) == 1
    assert words_of(results_in(api.requests[-1])[0]) == words_of(results_in(api.requests[1])[0])
    assert len(api.refusals) == 1


async def test_an_unseen_result_that_cannot_fit_is_cut_and_can_be_read_on(
    engine, api, home, tmp_path
):
    write_servers(home, box=scripted(tmp_path, resources={"page://1": str(list(range(6000)))}))
    await connect(engine)
    api.context_tokens = 5000
    api.script([tool_use(READ_RESOURCE, {"uri": "page://1"})])

    def read_on(request):
        api.context_tokens = None
        return read_first_pointer(request)

    api.script(read_on, "Read.")
    assert (await engine.ask()).text == "Read."
    first, rest = (words_of(block) for block in blocks_in(api.requests[-1], "tool_result"))
    head = first.rpartition("\n[Excerpt")[0]
    assert len(head) > 4000
    assert head + rest == words_of(results_in(api.requests[1])[0])


async def test_picture_101_drops_only_the_oldest_and_they_can_be_seen_again(engine, api, box):
    calls = [returning(*range(start, start + 10)) for start in range(0, 100, 10)]
    api.script(calls, [returning(100)], read_first_pointer, "Seen.")
    assert (await engine.ask(model=SMALL_MODEL)).text == "Seen."
    sent = [block["source"]["data"] for block in blocks_in(api.requests[-1], "image")]
    assert sent == [*map(picture, range(31, 101)), picture(0)]
    assert "Pictures from tools: 31." in engine.notices()[0].text
    assert not api.refusals


@pytest.mark.parametrize("pages", [(120,), (60, 60)])
async def test_too_many_pages_are_refused_with_the_limit_before_anything_is_paid(
    engine, api, pages
):
    files = [(await attach(engine, f"{n}.pdf", pdf(count)))[0] for n, count in enumerate(pages)]
    with pytest.raises(DoorsillError, match=r"120 PDF pages \(0.pdf.*takes 100"):
        await engine.send("Sum up", attachments=tuple(files), model=SMALL_MODEL)
    assert not api.requests
    api.script(Failure(402))
    await engine.ask("Sum up", attachments=tuple(files), new=True)
    assert "takes 100" in (await engine.turn(ResumeTurn(engine.chat, SMALL_MODEL))).text
    assert not api.responses


async def test_two_large_pdfs_both_arrive(engine, api):
    for name in ("old.pdf", "new.pdf"):
        await engine.ask("Read", attachments=await attach(engine, name, pdf(1, padding=13 * 10**6)))
    assert len(blocks_in(api.requests[-1], "document")) == 2


@pytest.mark.parametrize("limit", ["pages", "bytes"])
async def test_of_two_pdfs_that_cannot_both_go_the_older_is_still_readable(engine, api, limit):
    api.request_mebibytes = 1
    pages, padding = (60, 0) if limit == "pages" else (1, 500_000)
    old = await attach(engine, "old.pdf", pdf(pages, "Rent is 900", padding))
    await engine.ask("Read", attachments=old, model=SMALL_MODEL)
    api.script(read_first_pointer, "Compared.")
    new = await attach(engine, "new.pdf", pdf(pages, "Rent is 950", padding))
    assert (await engine.ask("Compare", attachments=new)).text == "Compared."
    assert [block["title"] for block in blocks_in(api.requests[-1], "document")] == ["new.pdf"]
    assert "Rent is 900" in words_of(results_in(api.requests[-1])[0])
    assert "Attachments: old.pdf." in engine.notices()[0].text


async def test_a_refused_attachment_is_never_answered_without(engine, api):
    await engine.ask()
    refusal = Failure(400, message="messages.2.content.0.document: Could not process PDF")
    api.default = lambda request: refusal if blocks_in(request, "document") else "Fine."
    end = await engine.ask("Read", attachments=await attach(engine, "odd.pdf", pdf(1)))
    assert "Could not process PDF" in end.text
    assert (await engine.ask("Never mind")).text == "Fine."
    assert '"odd.pdf"' in said(api.requests[-1])


async def test_tool_changes_outlast_a_compaction(engine, api, box, home, tmp_path):
    api.default = [thinking("Hm."), text("Yes.")]
    await engine.ask()
    write_servers(home, new=scripted(tmp_path / "new", [{"name": "fresh"}]))
    await connect(engine)
    api.script([COMPACTION, thinking("Hm."), tool_use("fresh")])
    await engine.ask()
    await engine.ask()
    await engine.ask(options=ChatOptions(servers_off=("new",)))
    assert api.tools_in_force[1:4] == [{"doorsill_script", "new__fresh"}] * 3
    assert api.tools_in_force[4] == {"doorsill_script"}
    assert not api.refusals


async def test_a_compaction_without_content_compacts_nothing(engine, api, home, tmp_path):
    write_servers(home, box=scripted(tmp_path, instructions="Echo twice."))
    await connect(engine)
    api.script([{**COMPACTION, "content": None}, text("Yes.")])
    await engine.ask()
    await engine.ask()
    await engine.ask(model=SMALL_MODEL)
    assert json.dumps(api.requests[1]).count("Echo twice.") == 1
    assert "summarised" not in said(api.requests[2])
    assert not api.refusals


@pytest.mark.parametrize("seed", range(3))
async def test_any_mix_of_long_content_ends_well_and_breaks_no_other_rule(engine, api, box, seed):
    chance = random.Random(seed)
    api.context_tokens = 9000
    searching = []

    def reply(request):
        if "system" not in request:
            return "The summary."
        found = [
            {"type": "web_search_tool_result", "tool_use_id": use["id"], "content": []}
            for use in searching
        ]
        searching.clear()
        blocks = [*found, thinking("Hm."), text("word " * chance.choice((1, 300)))]
        if chance.random() < 0.4:
            return blocks
        if chance.random() < 0.3:
            searching.append(server_tool_use("web_search", {"query": "q"}))
        result = returning(*chance.sample([1, "short", "long " * 300], 2))
        return [*blocks, *searching, result]

    api.default = reply
    engine.person.answers[Confirmation] = True
    for number in range(12):
        files = await attach(engine, f"{number}.txt", b"line " * chance.choice((5, 1200)))
        options = ChatOptions({"web_search": True}, ("box",) if chance.random() < 0.2 else ())
        model = chance.choice(("claude-sonnet-5-6", "claude-sonnet-5-6", SMALL_MODEL))
        end = await engine.ask(f"Ask {number}", attachments=files, options=options, model=model)
        assert end.stop_reason == "end_turn", end.text
        assert f"Ask {number}" in said(api.requests[-1])
        assert blocks_in(api.requests[-1], "document")[-1]["title"] == f"{number}.txt"
    assert api.refusals
    assert [refusal for refusal in api.refusals if "too long" not in refusal] == []


def in_container(name, days_ago=0):
    moment = datetime.now(UTC) - timedelta(days=days_ago, minutes=10)
    return Reply("Ran.", container={"id": name, "expires_at": moment.isoformat()})


@pytest.mark.parametrize("fate", ["idle", "too old", "broken", "gone", "never made", "summarised"])
async def test_a_data_file_reaches_whichever_container_runs_next(engine, api, fate):
    api.script("Got it." if fate == "never made" else in_container("one", 31 * (fate == "too old")))
    sales = await attach(engine, "sales.csv", b"a,b\n1,2")
    await engine.ask("words " * 1500, attachments=sales, options=CODE_ON)
    if fate == "broken":
        api.containers.broken.add("one")
    elif fate == "gone":
        api.containers.files.clear()
    elif fate == "summarised":
        api.context_tokens = 4000
        api.script("The summary.")
    api.default = lambda request: in_container(request.get("container", "two"))
    await engine.ask("words " * 1500)
    await engine.ask("More")
    restored = fate in ("idle", "summarised")
    assert api.requests[-1]["container"] == ("one" if restored else "two")
    assert api.containers.files[api.requests[-1]["container"]] == set(api.files.metadata)
    told = [notice for notice in engine.notices() if "new container" in notice.text]
    assert len(told) == (fate in ("too old", "broken", "gone"))


async def test_an_upload_that_has_expired_is_reported_and_not_sent_again(engine, api):
    sales = await attach(engine, "sales.csv", b"a,b\n1,2")
    await engine.ask("Sum it", attachments=sales, options=CODE_ON)
    api.files.metadata.clear()
    for _ in range(2):
        assert (await engine.ask("And?")).stop_reason == "end_turn"
    assert len(api.refusals) == 1
    assert any("Attach it again" in notice.text for notice in engine.notices())


async def test_an_attachment_can_be_read_again_after_the_apis_own_summary(engine, api):
    api.default = [thinking("Hm."), text("Yes.")]
    await engine.ask("Read", attachments=await attach(engine, "lease.pdf", pdf(2, "Rent is 950")))
    api.script([COMPACTION, text("Yes.")])
    await engine.ask()
    api.script(read_first_pointer, "950.")
    await engine.ask("What is the rent?")
    assert "Rent is 950" in words_of(results_in(api.requests[-1])[0])
    assert "lease.pdf" in engine.notices()[-1].text
    await engine.ask()
    assert said(api.requests[-1]).count("lease.pdf") == 1
    assert not api.refusals


async def test_a_pointer_to_an_attachment_outlasts_later_summaries(engine, api):
    api.context_tokens = 5000
    await engine.ask("Read", attachments=await attach(engine, "log.txt", b"A line.\n" * 5000))
    await engine.ask("Never mind")
    while len(summaries_asked(api)) < 3:
        assert (await engine.ask("More words. " * 400)).stop_reason == "end_turn"
    api.context_tokens = None
    api.script(read_first_pointer, "Read.")
    await engine.ask("What was in the log?")
    assert said(api.requests[-1]).count("log.txt") == 1
    assert "A line." in words_of(results_in(api.requests[-1])[0])
