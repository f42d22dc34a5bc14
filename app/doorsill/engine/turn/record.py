"""Storing a reply, with a call for each tool use in it."""

import os
from typing import NamedTuple

from msgspec.json import decode
from msgspec.structs import replace

from doorsill.claude import replies
from doorsill.claude.containers import container_after
from doorsill.claude.failures import ApiFailure
from doorsill.claude.hosted_tools import outcome_of
from doorsill.claude.own_tools import OWN_TOOLS
from doorsill.claude.stream import Reply
from doorsill.core.formats.content import binary_content, text_content
from doorsill.core.formats.history import StepMetadata
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import ANTHROPIC, DOORSILL, Call
from doorsill.core.messages.chats import Part, Text, Usage
from doorsill.core.messages.resources import MAX_FILE_BYTES
from doorsill.engine.turn.branch import Branch, Draft
from doorsill.engine.turn.context import TurnContext
from doorsill.engine.turn.request import PreparedRequest


class Recorded(NamedTuple):
    """What the turn needs from a reply once it is stored."""

    stored: bool  # False for a reply with nothing in it
    text: str
    calls: list[Call]  # the calls that Doorsill is to run
    files: dict[int, tuple[str, ...]]  # by call: the ids of files that its code made


def record_reply(
    branch: Branch,
    prepared: PreparedRequest,
    reply: Reply,
    *,
    whole: bool,
    turn_usage: Usage | None,
) -> Recorded:
    """Store it in one transaction. If it is not `whole`, the user keeps more than Claude does."""
    seen, sent = reply.blocks(), prepared.metadata
    unreadable = [b for b in seen if b["type"] == "tool_use" and b["id"] in reply.unreadable]
    paused = whole and reply.stop_reason == "pause_turn"
    kept = replies.replayable(seen, paused=paused) if whole else replies.salvage(seen)
    calls: dict[str, Call] = {}
    files: dict[int, tuple[str, ...]] = {}
    with branch.database.transaction():
        for draft in prepared.drafts if kept else ():
            branch.add(draft)
        taken = {use for step in branch.steps for use in step.metadata.uses}
        for block in seen:
            if block["type"] == "tool_use" and whole:
                if block["id"] in taken or not block["id"]:  # Some gateways repeat their ids.
                    block["id"] = f"toolu_{os.urandom(12).hex()}"
                taken.add(block["id"])
                broken = any(block is other for other in unreadable)
                calls[block["id"]] = _client_call(branch, prepared, block, broken)
            elif block["type"] in replies.SERVER_USES:
                calls[block["id"]] = _hosted_call(branch, block)
            elif replies.is_server_result(block):
                files |= _hosted_result(branch, block)
        pending = replies.still_pending(sent.pending, kept)
        for use in replies.still_pending((), seen):
            if use not in pending:  # The reply was cut off while it ran.
                branch.ledger.abandon(replace(calls[use], state="running"))
        uses = tuple(block["id"] for block in kept if block["type"] == "tool_use")
        metadata = replace(
            sent,
            uses=uses,
            pending=pending,
            paused=paused,
            compacted=any(map(replies.is_summary, kept)),
            found=replies.tools_found(kept),
            container=container_after(reply.container, sent.container, prepared.uploads),
        )
        shown = [block for block in seen if whole or not replies.is_summary(block)]
        numbers = {use: call.id for use, call in calls.items()}
        earlier = (block for step in branch.sent for block in decode(step.blocks))
        parts: list[Part] = replies.parts_of(shown, numbers, earlier)
        if parts or kept:
            draft = Draft("assistant", parts, kept, metadata if kept else StepMetadata())
            branch.add(draft, turn_usage)
    text = "\n\n".join(part.text for part in parts if isinstance(part, Text))
    return Recorded(bool(parts or kept), text, [calls[use] for use in uses], files)


async def fetch_files(
    context: TurnContext, branch: Branch, files: dict[int, tuple[str, ...]]
) -> None:
    """Download the files that code made, since their container expires."""
    for number, ids in files.items():
        contents = []
        for file in ids:
            try:
                name, mime, data = await context.client.download(file, MAX_FILE_BYTES)
                contents.append(binary_content(data, mime, name))
            except ApiFailure as failure:
                contents.append(
                    text_content(
                        tr(
                            "The file {file} could not be fetched. {error}",
                            file=file,
                            error=failure,
                        )
                    )
                )
        branch.ledger.extend(number, contents)


def _client_call(
    branch: Branch, prepared: PreparedRequest, block: JsonObject, broken: bool
) -> Call:
    offer = prepared.offers.get(block["name"])
    server, tool = (offer.tool.server, offer.tool.name) if offer else (DOORSILL, block["name"])
    arguments = offer.restore(block["input"]) if offer else block["input"]
    call = branch.ledger.store.create(branch.chat, block["id"], server, tool, arguments)
    if broken:
        why = tr("The call was not run: its input is not a JSON object, or nests too deeply.")
        return branch.ledger.reject(call, why)
    if offer or tool in OWN_TOOLS:
        return call
    why = tr(
        "There is no tool named {tool} now. It may be switched off, or its server gone.", tool=tool
    )
    return branch.ledger.reject(call, why)


def _hosted_call(branch: Branch, block: JsonObject) -> Call:
    # English: rules match this name.
    server = f"{block['server_name']} via {ANTHROPIC}" if "server_name" in block else ANTHROPIC
    call = branch.ledger.store.create(
        branch.chat, block["id"], server, block["name"], block["input"]
    )
    branch.ledger.audit_hosted(branch.chat, server, block, call.id)
    return call


def _hosted_result(branch: Branch, block: JsonObject) -> dict[int, tuple[str, ...]]:
    call = branch.ledger.store.by_use(branch.chat, block["tool_use_id"])
    if not call:
        return {}
    outcome = outcome_of(block)
    branch.ledger.finish_hosted(call, outcome.contents, outcome.error)
    return {call.id: outcome.files} if outcome.files else {}
