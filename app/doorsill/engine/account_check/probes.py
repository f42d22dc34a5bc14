"""One probe for each assumption. A probe that returns has found that its assumption holds.

A gateway may accept a feature and then drop it, so the probes look at what comes back too.
"""

# English file: Claude reads these texts.

import secrets
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from doorsill.claude import replies
from doorsill.claude.attachments import blocks_of
from doorsill.claude.hosted_tools import TOOL_SEARCH, outcome_of
from doorsill.claude.models import Traits
from doorsill.claude.own_tools import READ_MORE
from doorsill.core.formats.content import text_content
from doorsill.core.messages.account import Feature
from doorsill.core.messages.account_check import CheckName
from doorsill.core.messages.base import JsonObject
from doorsill.engine.account_check.probe_chat import ProbeChat, ProbeEnded

_SAY_OK = "Reply with the word OK."
_PUZZLE = "Which is the least prime above 200 whose digits add up to 14? Think it through first."
_CALL_IT = "Call the tool get_code_word, and then tell me the code word."
_CODE_WORD_TOOL: JsonObject = {
    "name": "get_code_word",
    "description": "Returns today's code word.",
    "input_schema": {"type": "object", "properties": {}},
}
# About 5,000 tokens, since some models cache no prefix shorter than 4,096.
_FILLER = "This line only makes the prompt long, so that it can be put in the cache.\n" * 270


class Probe(NamedTuple):
    name: CheckName
    run: Callable[[ProbeChat], Awaitable[None]]
    feature: Feature | None = None  # It is off until this probe, and set aside if it is refused.
    applies: Callable[[Traits], object] = lambda _: True
    needs: CheckName = "reply"
    tokens: tuple[int, int] = (50, 30)  # about how many go in and come out


async def _reply(chat: ProbeChat) -> None:
    if not _text(await chat.say(_SAY_OK)).strip():
        raise ProbeEnded("fails", "no_text")


async def _thinking_display(chat: ProbeChat) -> None:
    if not any(block.get("thinking") for block in await _thoughts(chat)):
        raise ProbeEnded("fails", "empty_thinking")


async def _thinking_replay(chat: ProbeChat) -> None:
    await _thoughts(chat)
    await chat.say(_SAY_OK)


async def _tool_call(chat: ProbeChat) -> None:
    calls = _calls(await chat.say(_CALL_IT, tools=[_CODE_WORD_TOOL]), _CODE_WORD_TOOL)
    if not calls:
        raise ProbeEnded("fails", "not_used")
    word = _code_word()
    results = ({"type": "tool_result", "tool_use_id": c["id"], "content": word} for c in calls)
    if word not in _text(await chat.say(*results, tools=[_CODE_WORD_TOOL])):
        raise ProbeEnded("fails", "not_arrived")


async def _tool_changes(chat: ProbeChat) -> None:
    await chat.say(_SAY_OK, tools=[READ_MORE])
    if not _calls(await chat.say(_CALL_IT, tools=[READ_MORE, _CODE_WORD_TOOL]), _CODE_WORD_TOOL):
        raise ProbeEnded("fails", "not_used", set_aside=True)


async def _tool_search(chat: ProbeChat) -> None:
    tools = [READ_MORE, TOOL_SEARCH, _CODE_WORD_TOOL | {"defer_loading": True}]
    blocks = await chat.say("Use tool search to find a tool that gives the code word.", tools=tools)
    if _calls(blocks, TOOL_SEARCH):
        raise ProbeEnded("fails", "taken_for_custom", set_aside=True)
    if not any(map(replies.is_server_result, blocks)):
        raise ProbeEnded("fails", "not_used", set_aside=True)
    if _CODE_WORD_TOOL["name"] not in replies.tools_found(blocks):
        raise ProbeEnded("unclear", "not_found")  # The model chose the words of the search.


async def _caching(chat: ProbeChat) -> None:
    # The code word keeps an earlier check's entry from being found.
    await chat.say(f"{_code_word()}\n{_FILLER}\n{_SAY_OK}")
    written = chat.usage.get("cache_creation_input_tokens")
    for _ in range(2):  # One miss can be chance.
        await chat.say(_SAY_OK)
        if chat.usage.get("cache_read_input_tokens"):
            return
    if written:
        raise ProbeEnded("fails", "cache_not_read", set_aside=True)
    # A gateway may cache and only leave the figures out, so Doorsill goes on asking for it.
    raise ProbeEnded("unclear", "cache_not_reported")


async def _documents(chat: ProbeChat) -> None:
    word = _code_word()
    if word not in _text(await chat.say(_document(word), "What is the document's code word?")):
        raise ProbeEnded("fails", "not_arrived", set_aside=True)


async def _citations(chat: ProbeChat) -> None:
    blocks = await chat.say(_document(_code_word()), "What is the code word? Cite the document.")
    if not any(block.get("citations") for block in blocks):
        raise ProbeEnded("fails", "no_citation")


async def _web_search(chat: ProbeChat) -> None:
    await _hosted(chat, f"Search the web once for {_site(chat)}, and give one result's title.")


async def _web_fetch(chat: ProbeChat) -> None:
    await _hosted(chat, f"Fetch https://{_site(chat)} and give its title.")


async def _code_execution(chat: ProbeChat) -> None:
    await _hosted(chat, "Run code that prints 6 * 7, and give its output.")


async def _hosted(chat: ProbeChat, prompt: str) -> None:
    blocks = await chat.say(prompt, tools=[chat.hosted_tool])
    if _calls(blocks, chat.hosted_tool):
        raise ProbeEnded("fails", "taken_for_custom", set_aside=True)
    errors = [outcome_of(block).error for block in blocks if replies.is_server_result(block)]
    # The user turned this tool on, so one reply without it is too little to set it aside.
    if not errors:
        raise ProbeEnded("unclear", "not_used")
    if all(errors):
        raise ProbeEnded("unclear", "tool_error", errors[0])


async def _thoughts(chat: ProbeChat) -> list[JsonObject]:
    if thoughts := [b for b in await chat.say(_PUZZLE) if b["type"] in replies.THINKING]:
        return thoughts
    raise ProbeEnded("unclear", "no_thinking")


def _site(chat: ProbeChat) -> str:
    return str(next(iter(chat.hosted_tool.get("allowed_domains", ())), "example.com"))


def _code_word() -> str:
    return str(100_000 + secrets.randbelow(900_000))


def _document(word: str) -> JsonObject:
    return blocks_of(text_content(f"The code word is {word}.", "note.txt"))[0]


def _text(blocks: list[JsonObject]) -> str:
    return "".join(block["text"] for block in blocks if block["type"] == "text")


def _calls(blocks: list[JsonObject], tool: JsonObject) -> list[JsonObject]:
    return [b for b in blocks if b["type"] == "tool_use" and b["name"] == tool["name"]]


def _thinks(traits: Traits) -> bool:
    return traits.adaptive


def _is_known(traits: Traits) -> bool:
    return traits.known


# Each adds one feature to those that have held, so a refusal needs no reading to be placed.
# Thinking comes before effort, which is then set low to save tokens.
PROBES = (
    Probe("reply", _reply),
    Probe("thinking", _reply, "thinking", _thinks),
    Probe(
        "thinking_display", _thinking_display, "thinking_display", _thinks, "thinking", (70, 300)
    ),
    Probe("thinking_replay", _thinking_replay, "thinking_replay", _thinks, tokens=(450, 330)),
    Probe("effort", _reply, "effort", lambda traits: "low" in traits.efforts),
    Probe("compaction", _reply, "compaction", lambda traits: traits.compaction),
    Probe("tool_call", _tool_call, tokens=(1100, 100)),
    Probe(
        "tool_changes",
        _tool_changes,
        "tool_changes",
        lambda traits: traits.inline_tools,
        "tool_call",
        (1400, 80),
    ),
    Probe("tool_search", _tool_search, "tool_search", _is_known, "tool_call", (1800, 150)),
    Probe("caching", _caching, "caching", _is_known, tokens=(7000, 40)),
    Probe("documents", _documents, "documents", tokens=(120, 30)),
    Probe("citations", _citations, "citations", _is_known, "documents", (700, 60)),
    Probe("web_search", _web_search, "web_search", tokens=(12_000, 150)),
    Probe("web_fetch", _web_fetch, "web_fetch", tokens=(3000, 150)),
    Probe("code_execution", _code_execution, "code_execution", tokens=(5000, 150)),
)
