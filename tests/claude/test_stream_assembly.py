import contextlib

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from doorsill.claude.failures import ApiFailure
from doorsill.claude.replies import parts_of, replayable, salvage
from doorsill.claude.stream import Reply

KEYS = "id name input text thinking signature partial_json citation citations url content".split()
KINDS = (
    "text thinking tool_use server_tool_use web_search_tool_result compaction novel text_delta "
    "thinking_delta signature_delta input_json_delta citations_delta compaction_delta"
).split()
values = st.sampled_from([None, 1, "", "x", '{"a":', "1}", [], [1], {}, {"url": 2}])
bodies = st.builds(
    lambda kind, rest: {"type": kind, **rest},
    st.sampled_from(KINDS),
    st.dictionaries(st.sampled_from(KEYS), values, max_size=4),
)
events = st.builds(
    lambda kind, index, body: {"type": kind, "index": index, "content_block": body, "delta": body},
    st.sampled_from(["content_block_start", "content_block_delta", "message_delta", "novel"]),
    st.integers(0, 1),
    bodies,
)


def call_with(*fragments):
    reply = Reply()
    block = {"type": "tool_use", "id": "toolu_1", "name": "t", "input": {}}
    reply.take({"type": "content_block_start", "index": 0, "content_block": block})
    for fragment in fragments:
        delta = {"type": "input_json_delta", "partial_json": fragment}
        reply.take({"type": "content_block_delta", "index": 0, "delta": delta})
    return reply.blocks()[0]["input"], reply.unreadable


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(events, max_size=6))
def test_any_stream_gives_blocks_or_a_clear_failure(stream):
    reply = Reply()
    with contextlib.suppress(ApiFailure):
        for event in stream:
            reply.take(event)
    blocks = reply.blocks()
    msgspec.json.encode(parts_of(blocks, {}))
    for kept in (replayable(blocks), salvage(blocks)):
        assert all(block["text"] for block in kept if block["type"] == "text")
        assert not kept or kept[-1]["type"] != "thinking"


def test_tool_input_is_parsed_once_and_strictly():
    assert call_with('{"a":"\\u00', 'e9"}') == ({"a": "é"}, set())
    assert call_with("") == ({}, set())
    for broken in ('{"keep":["x","y', "[1]", '{"a":' * 150 + "1" + "}" * 150):
        assert call_with(broken) == ({}, {"toolu_1"})
