"""The real SDK can talk to every endpoint of the stand-in, and sees its scripted mishaps."""

import json
import threading

import anthropic
import pytest

from helpers.claude_api import Failure, Reply, thinking, tool_use

ASK = {
    "model": "claude-sonnet-5-6",
    "max_tokens": 100,
    "messages": [{"role": "user", "content": "Hi"}],
}


@pytest.fixture
def client(api):
    with anthropic.Anthropic(max_retries=0) as client:
        yield client


def test_a_streamed_reply_arrives_whole(api, client):
    api.script(Reply([thinking("Hm"), "Reading", tool_use("read", {"path": "é"})], chunk=2))
    shown = {"type": "adaptive", "display": "summarized"}
    with client.messages.stream(**ASK, thinking=shown) as stream:
        message = stream.get_final_message()
    thought, words, call = message.content
    assert (thought.thinking, words.text, call.input) == ("Hm", "Reading", {"path": "é"})
    assert message.stop_reason == "tool_use"
    assert api.wait_for_requests(1) == [json.loads(api.raw_requests[0])]


@pytest.mark.parametrize(
    ("scripted", "raised"),
    [
        (Failure(529), anthropic.OverloadedError),
        (Reply("Hello", cut_after=3), anthropic.APIConnectionError),
        (Reply("Hello", error_after=(3, "overloaded_error")), anthropic.APIStatusError),
        (Reply("Hello", junk_after=3), json.JSONDecodeError),
    ],
)
def test_mishaps_reach_the_client(api, client, scripted, raised):
    api.script(scripted)
    with pytest.raises(raised):
        list(client.messages.create(**ASK, stream=True))


def test_a_stream_can_end_early_or_stall_until_the_client_leaves(api, client):
    api.script(Reply("Hello", end_after=2), Reply("Hello", gate=threading.Event()))
    assert len(list(client.messages.create(**ASK, stream=True))) == 2
    with client.messages.create(**ASK, stream=True) as stream:
        assert [next(stream) for _ in range(3)][-1].delta.text == "Hello"
    assert api.hung_up.wait(10)


def test_models_come_in_pages_and_need_the_key(api, client):
    assert len(list(client.models.list())) == len(api.models) > api.models_per_page
    anthropic.types.ModelInfo.model_validate(api.models[0])
    with pytest.raises(anthropic.AuthenticationError):
        client.with_options(api_key="wrong").models.list()
    api.models = None
    with pytest.raises(anthropic.NotFoundError):
        client.models.list()


def test_files_go_up_and_made_ones_come_down(api, client):
    content = bytes(range(256)) + b"\r\n"
    uploaded = client.files.upload(file=("é.bin", content))
    assert (uploaded.filename, api.files.contents[uploaded.id]) == ("é.bin", content)
    assert client.files.download(api.files.add("chart.png", content)).read() == content


def test_a_batch_reports_each_request(api, client):
    api.script("Yes", Failure(500))
    api.batches.outcomes["c"] = "expired"
    batch = client.messages.batches.create(
        requests=[{"custom_id": c, "params": ASK} for c in "abc"]
    )
    assert batch.processing_status == "in_progress"
    outcomes = {r.custom_id: r.result.type for r in client.messages.batches.results(batch.id)}
    assert outcomes == {"a": "succeeded", "b": "errored", "c": "expired"}
