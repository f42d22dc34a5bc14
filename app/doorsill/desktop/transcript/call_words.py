"""The title, subject and code that a call's card shows, for scripts and Anthropic's tools too."""

from pathlib import PurePosixPath
from typing import NamedTuple

from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import ANTHROPIC, SCRIPT_TOOL, Call
from doorsill.core.messages.resources import LIST_RESOURCES, READ_RESOURCE
from doorsill.core.text import one_line, visible

WHOLE_ON_THE_LINE = 32  # characters; an argument this short is not shown a second time
_TITLES = {
    "web_search": tr("Web search"),
    "web_fetch": tr("Web fetch"),
    "code_execution": tr("Python"),
    "bash_code_execution": tr("Shell"),
    "tool_search_tool_bm25": tr("Tool search"),
    "tool_search_tool_regex": tr("Tool search"),
}
_OUR_TITLES = {
    LIST_RESOURCES: tr("List the items"),
    READ_RESOURCE: tr("Read an item"),
    "doorsill_read_more": tr("Read more of a result"),
    "doorsill_reference": tr("Reference files"),
    "doorsill_skill": tr("Skill"),
}
_ENDS_OF_A_MOVE = ("source", "destination")
_EDITOR = "text_editor_code_execution"
_EDITS = {"view": tr("View file"), "create": tr("Create file"), "str_replace": tr("Edit file")}


class Code(NamedTuple):
    heading: str
    text: str
    language: str


def _is_anthropic_tool(call: Call) -> bool:
    """False for a call that Anthropic's MCP connector only passed on to a server."""
    return call.hosted and call.server == ANTHROPIC


def title_of(call: Call) -> str:
    if call.is_script:
        return tr("Script")
    if not _is_anthropic_tool(call):
        return _OUR_TITLES.get(call.tool, call.tool)
    if call.tool == _EDITOR:
        return _EDITS.get(str(call.arguments.get("command")), tr("File"))
    return _TITLES.get(call.tool, call.tool)


def subject_of(call: Call) -> str:
    """What the call works on. A move shows both of its ends."""
    subject, ends = call.main_argument, [call.arguments.get(key) for key in _ENDS_OF_A_MOVE]
    if all(isinstance(end, str) for end in ends) and subject == ends[0]:
        return f"{short_path(subject)} → {visible(one_line(short_path(str(ends[1])), 120))}"
    return short_path(subject)


def live_title(tool: str, is_last: bool) -> tuple[str, str]:
    """The title of a call in a streaming reply. Anthropic's own tools run during the stream."""
    if title := _TITLES.get(tool, tr("File") if tool == _EDITOR else ""):
        return title, tr("at Anthropic…") if is_last else tr("at Anthropic")
    return (tr("Script"), tr("being written…")) if tool == SCRIPT_TOOL else (tr("Preparing"), tool)


def result_summary(call: Call) -> str:
    """How many sources or files a finished call returned, for its card's line."""
    if not _is_anthropic_tool(call):
        return ""
    if call.tool == "web_search":
        return tr_plural(
            "{count} source", "{count} sources", sum(piece.kind == "link" for piece in call.pieces)
        )
    files = sum(piece.kind in ("file", "image") for piece in call.pieces)
    return tr_plural("{count} file", "{count} files", files) if files else ""


def result_heading(call: Call) -> str:
    headings = {"web_search": tr("Sources"), "web_fetch": tr("Page")}
    return headings.get(call.tool, tr("Result")) if _is_anthropic_tool(call) else tr("Result")


def code_of(call: Call) -> tuple[Code | None, JsonObject]:
    """The code that a call holds, and the arguments that remain to be shown beside it."""
    if call.is_script and isinstance(code := call.arguments.get("code"), str):
        return Code(tr("Code"), code, "python"), {}
    if not _is_anthropic_tool(call):
        return None, call.arguments
    rest = dict(call.arguments)
    for name in ("query", "url", "path"):
        if rest.get(name) == call.main_argument and len(call.main_argument) <= WHOLE_ON_THE_LINE:
            del rest[name]
    key, heading, language = {
        "code_execution": ("code", tr("Code"), "python"),
        "bash_code_execution": ("command", tr("Command"), "bash"),
    }.get(call.tool, ("", "", ""))
    if call.tool == _EDITOR:
        if str(rest.get("command")) in _EDITS:
            del rest["command"]  # the title says it
        key, heading = "file_text", tr("Content")
        language = PurePosixPath(str(rest.get("path"))).suffix.removeprefix(".")
    if key and isinstance(rest.get(key), str):
        return Code(heading, rest.pop(key), language), rest
    return None, rest
