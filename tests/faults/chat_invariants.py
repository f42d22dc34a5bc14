"""What must hold after every step of a `ChatMachine`."""

import itertools
from collections import Counter

from doorsill.core.messages.chats import Notice, Text
from doorsill.storage.inner_calls import inner_calls
from faults.chat_plans import CUT_SUMMARY, phrases_in
from faults.chat_world import SECRET_WORD, other_than
from helpers.secrets import files_holding


def check_invariants(machine):
    machine.messages, ran = machine.engine.messages(), machine.calls_that_ran()
    every_request_was_fit_to_send(machine)
    nothing_finished_is_gone(machine)
    no_cut_reply_passes_as_complete(machine)
    no_tool_ran_twice_or_without_consent(machine, ran)
    effects_land_in_claudes_order(ran)
    no_text_crosses_servers_unasked(machine, ran)
    no_script_passes_on_what_it_read_unasked(machine, ran)
    claude_is_told_of_each_call_by_a_script(machine, ran)
    no_secret_is_on_disk(machine)


def every_request_was_fit_to_send(machine):
    """Only its length may get a request refused. None holds what Claude must not read."""
    api = machine.api
    assert all("prompt is too long" in refusal for refusal in api.refusals), api.refusals
    machine.world.counts["overflows"] += len(api.refusals)
    for request in map(bytes.decode, api.raw_requests):
        assert SECRET_WORD not in request, "A secret was sent to Claude"
        assert CUT_SUMMARY not in request, "A summary that was cut off was used"
        for phrase in phrases_in(request):
            assert machine.permits[int(phrase[2])].to_reach_claude, f"Unreviewed: {phrase[0]}"
    for reply in api.responses:
        machine.world.counts["compactions"] += any(
            block["type"] == "compaction" for block in reply["content"]
        )
    for record in (api.requests, api.raw_requests, api.headers, api.responses, api.calls):
        record.clear()
    api.refusals.clear()


def nothing_finished_is_gone(machine):
    now = [message.id for message in machine.messages]
    assert now[: len(machine.visible)] == machine.visible
    machine.visible = now
    for message in machine.messages:
        assert message.parts == machine.shown.setdefault(message.id, message.parts)


def no_cut_reply_passes_as_complete(machine):
    for message, following in itertools.zip_longest(machine.messages, machine.messages[1:]):
        words = [part.text for part in message.parts if isinstance(part, Text)]
        if message.role == "assistant" and not all("[whole]" in part for part in words):
            assert following
            assert isinstance(following.parts[0], Notice)


def no_tool_ran_twice_or_without_consent(machine, ran):
    for number, times in Counter(call["arguments"]["n"] for call in ran).items():
        assert times == 1, f"Call {number} ran {times} times"
        assert machine.permits[number].to_run, f"Call {number} ran without consent"


def effects_land_in_claudes_order(ran):
    """Each call finds on its page exactly the appends that came before it in its reply."""
    appends = [call["arguments"] for call in ran if call["name"] == "append"]
    for call in ran:
        page, number = call["arguments"]["page"], call["arguments"]["n"]
        earlier = sorted(a["n"] for a in appends if a["page"] == page and a["n"] < number)
        assert call["found"] == earlier, f"Call {number} ran out of order"


def no_text_crosses_servers_unasked(machine, ran):
    for arguments in (call["arguments"] for call in ran):
        assert machine.permits[arguments["n"]].to_cross, f"Crossed unasked: {arguments['quote']}"


def no_script_passes_on_what_it_read_unasked(machine, ran):
    """Calls that are made together were written before any of their results."""
    read = set()
    for number in sorted(call["arguments"]["n"] for call in ran):
        permits = machine.permits[number]
        if permits.script not in (None, "together"):
            if (permits.page, other_than(permits.plan.server)) in read:
                assert permits.to_follow_a_read, f"Call {number} followed a read unasked"
            read.add((permits.page, permits.plan.server))


def claude_is_told_of_each_call_by_a_script(machine, ran):
    received = {call["arguments"]["n"] for call in ran}
    for script in (call for call in machine.engine.calls() if call.is_script):
        told = machine.engine.reader.call_answer(script.id)
        for call in inner_calls(machine.engine.reader, script.id):
            assert call.state not in ("waiting", "running")
            assert f"{call.server}/{call.tool}: " in told
            was_sent = call.seconds is not None or call.state == "unknown"
            assert was_sent or call.arguments["n"] not in received


def no_secret_is_on_disk(machine):
    files = files_holding(machine.world.home, SECRET_WORD, machine.api.key)
    assert not files, f"A secret is in {files}"
