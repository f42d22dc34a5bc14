"""Rules for the order of messages, and for pairing calls with their results."""

from dataclasses import dataclass
from itertools import groupby

from helpers.claude_api.errors import require
from helpers.claude_api.request import THINKING, TOOL_CHANGES, blocks_of

PREFILL = (
    "This model does not support assistant message prefill. "
    "The conversation must end with a user message."
)


@dataclass
class Turn:
    """Neighbouring messages of one role, which the API reads as one."""

    role: str
    path: str
    blocks: list


def check_turns(request, tools, issued):
    turns = []
    for role, group in groupby(enumerate(request.body["messages"]), lambda item: item[1]["role"]):
        indexes, messages = zip(*group, strict=True)
        blocks = [block for message in messages for block in blocks_of(message["content"] or [])]
        turns.append(Turn(role, f"messages.{indexes[0]}", blocks))
    _check_system_turns(request, turns)
    _check_client_calls(request, [turn for turn in turns if turn.role != "system"], tools)
    paused = turns[-1].role == "assistant" and issued.ends_with_paused_reply(turns[-1].blocks)
    _check_server_calls(turns, tools)
    for index, message in enumerate(request.body["messages"]):
        if (blocks := blocks_of(message["content"])) and not paused:
            final = "The final block in an assistant message cannot be `thinking`."
            require(blocks[-1]["type"] not in THINKING, f"messages.{index}", final)
    if turns[-1].role == "assistant" and not paused:
        require(request.traits.prefill or request.setting("compaction"), "", PREFILL)


def _check_system_turns(request, turns):
    for index, turn in enumerate(turns):
        if turn.role != "system":
            continue
        supported = request.traits.system_messages
        require(supported, turn.path, "role 'system' is not supported on this model")
        follows_user = index > 0 and turns[index - 1].role == "user"
        require(follows_user, turn.path, "role 'system' must follow a 'user' message")
        leads_on = index == len(turns) - 1 or turns[index + 1].role == "assistant"
        misplaced = "role 'system' must precede an 'assistant' message or end the array"
        require(leads_on, turn.path, misplaced)


def _check_client_calls(request, turns, tools):
    seen, running, calls = set(), set(), []
    for turn in turns:
        if turn.role == "assistant":
            _require_answered([call["id"] for call in calls], turn.path)
            calls = [block for block in turn.blocks if block["type"] == "tool_use"]
            for call in calls:
                require(call["id"] not in seen, turn.path, "`tool_use` ids must be unique")
                seen.add(call["id"])
            continue
        asked = [call["id"] for call in calls]
        _check_results(turn, asked, running, "wait" in tools)
        if turn is turns[-1]:
            from_code = any((c.get("caller") or {}).get("tool_id") for c in calls)
            missing = (
                "container_id is required when there are pending tool uses from code execution"
            )
            require(not from_code or request.setting("container"), "", missing)
        calls = []
    _require_answered([call["id"] for call in calls], turns[-1].path)


def _check_results(turn, asked, running, can_wait):
    answered, leading, after_other = set(), set(), False
    for block in turn.blocks:
        if block["type"] != "tool_result":
            after_other = True
            continue
        call = block["tool_use_id"]
        require(
            call in asked or call in running,
            turn.path,
            f"unexpected `tool_use_id` found in `tool_result` blocks: {call}. Each `tool_result` "
            "block must have a corresponding `tool_use` block in the previous message.",
        )
        require(
            call not in answered,
            turn.path,
            "each tool_use must have a single result. "
            f"Found multiple `tool_result` blocks with id: {call}",
        )
        answered.add(call)
        if not after_other:
            leading.add(call)
        running.discard(call)
        if block.get("status") == "running":
            require(can_wait, turn.path, "`status: running` requires the `wait_20261101` tool")
            running.add(call)
    _require_answered([call for call in asked if call not in leading], turn.path)


def _require_answered(missing, path):
    require(
        not missing,
        path,
        "`tool_use` ids were found without `tool_result` blocks immediately after: "
        f"{', '.join(missing)}. Each `tool_use` block must have a corresponding `tool_result` "
        "block in the next message.",
    )


def _check_server_calls(turns, tools):
    waiting = {}
    for turn in turns:
        kinds = {block["type"] for block in turn.blocks}
        if turn.role == "assistant":
            _pair_server_blocks(turn, waiting)
        # A server call can wait only for the results of the client calls beside it.
        elif kinds & TOOL_CHANGES or (turn.role == "user" and kinds != {"tool_result"}):
            for call, name in waiting.items():
                require(False, turn.path, _unfinished(call, name))
    for call, name in waiting.items():
        tool = "code_execution" if name.endswith("code_execution") else name
        absent = f"{_unfinished(call, name)}, but no `{tool}` tool was provided"
        require(tool in tools or name == "mcp", turns[-1].path, absent)


def _pair_server_blocks(turn, waiting):
    for block in turn.blocks:
        kind = block["type"]
        if kind in ("server_tool_use", "mcp_tool_use"):
            waiting[block["id"]] = "mcp" if kind == "mcp_tool_use" else block["name"]
        elif kind.endswith("_tool_result"):
            call = block.get("tool_use_id")
            require(
                waiting.pop(call, None),
                turn.path,
                f"unexpected `tool_use_id` found in `{kind}` blocks: {call}. Each `{kind}` block "
                "must have a corresponding `server_tool_use` block before it.",
            )


def _unfinished(call, name):
    return (
        f"`{name}` tool use with id `{call}` was found without a corresponding "
        f"`{name}_tool_result` block"
    )
