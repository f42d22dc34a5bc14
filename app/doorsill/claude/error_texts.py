"""The only module that reads the wording of the API's errors, which can change without notice.

Most errors have no code of their own, so this turns their words into codes for everything else.
"""

# English file: these are patterns for the API's wording.

import ast
import json
import re
from contextlib import suppress
from typing import Literal

from doorsill.core.messages.account import Feature

Topic = Literal[
    "no_credit",
    "spend_limit",
    "too_long",
    "media",
    "file",
    "container",
    "tool_changes",
    "thinking_binding",
    "thinking",
    "workspace",
    "history",
]

_PATTERNS: dict[Topic, str] = {
    "no_credit": r"credit balance",
    "spend_limit": r"(?i)spend(ing)?[ _](limit|cap)|usage limits?",
    "too_long": r"(?i)prompt is too long|input is too long|context (length|window|size|limit)",
    "media": r"(?i)\b(images|pages|media)\b",
    "file": r"(?i)\b(file|container_upload)",
    "container": r"(?i)\bcontainer(?!_upload)",
    "tool_changes": r"role .system.|tool_addition|tool_removal|inline-tools|tool_name_conflict"
    r"|tool_reference_unresolved|available_tools_limit|\.tool\.(tool_)?definition",
    "thinking_binding": r"bound to a different conversation",
    "thinking": r"`(redacted_)?thinking`",
    "workspace": r"(?i)anthropic-workspace-id",
    "history": r"(?i)messages?\b|tool[_ ]use|tool_result|tool_reference|thinking|content block"
    r"|image|document|container|compaction|pdf|\bfile",
}

# A feature's field, beta or name. A path into `messages` is about the history, and is not here.
_FEATURES: dict[Feature, str] = {
    "caching": r"cache_control|prompt.caching",
    "thinking_binding": r"thinking-binding|block_binding\W+(Extra|is not|not )",
    "thinking_display": r"thinking(\.adaptive)?\.display",
    "thinking": r"\badaptive\b(?!\.(display|block_binding))|^thinking:|thinking\.type"
    r"|(support|parameters?|argument|field)\W+(supplied\W+)?thinking\b(?!\.)",
    "effort": r"output_config|\beffort\b",
    "compaction": r"context.management|compact[-_]20|compaction is not",
    "tool_changes": r"inline-tools|mid-conversation-tool|role .system. is not"
    r"|tool_(addition|removal)\S* (is not|found using)",
    "tool_search": r"tool.search|defer_loading",
    "citations": r"\.citations\W+(Extra|is not|not )|citations (is|are) not",
    "web_search": r"web.search",
    "web_fetch": r"web.fetch",
    "code_execution": r"code.execution",
}
_HOSTED: tuple[Feature, ...] = ("tool_search", "web_search", "web_fetch", "code_execution")
_BETAS: tuple[Feature, ...] = ("compaction", "tool_changes", "thinking_binding")
# These errors name a tool of Anthropic's, but are about its settings or its earlier calls.
_ABOUT_ITS_USE = r"^messages\.|srvtoolu_|_tool_result|_domains|max_uses|container|was provided"
_WRAPPERS = re.compile(
    r"^(?:litellm\.\w+: |\w+(?:Exception|Error)(?: \w+Error)? ?[-:] |Error code: \d+ - "
    r"|The model returned the following errors: )+"
)
_LONGEST, _DEEPEST = 20_000, 12


def said_in(body: object, depth: int = 0) -> str:
    """An error's own words and code, whichever gateway or platform has wrapped them."""
    if depth > _DEEPEST:
        return ""
    match body:
        case {"loc": list(path), "msg": str(message)}:  # FastAPI's validation
            return f"{'.'.join(str(part) for part in path if part != 'body')}: {message}"
        case dict():
            fields = (body.get(key) for key in ("error", "message", "Message", "detail"))
            # Some gateways put only the status's name in `error`, beside a `message`.
            ordered = sorted(
                fields, key=lambda value: value is body.get("error") and isinstance(value, str)
            )
            said = next(filter(None, (said_in(value, depth + 1) for value in ordered)), "")
            match body:
                case {"details": {"error_code": str(code)}}:
                    return f"{said} {code}".strip()
            return said
        case [first, *_]:
            return said_in(first, depth + 1)
        case str() if not body.lstrip().startswith("<"):
            text = _WRAPPERS.sub("", body.strip()[:_LONGEST])
            return said_in(_leading_value(text), depth + 1) or text
    return ""


def _leading_value(text: str) -> object:
    """The JSON that a text starts with, or the bytes that Python has printed there."""
    with suppress(ValueError, SyntaxError, RecursionError):
        if printed := re.match(r"b'(?:[^'\\]|\\.)*'", text):
            return ast.literal_eval(printed[0]).decode()
        if text.startswith(("{", "[")):
            return json.JSONDecoder().raw_decode(text)[0]
    return None


def refused_features(said: str) -> list[Feature]:
    """The features that an error names. One that names only the beta header may mean any beta."""
    named = [feature for feature, pattern in _FEATURES.items() if re.search(pattern, said, re.I)]
    if re.search(_ABOUT_ITS_USE, said):
        named = [feature for feature in named if feature not in _HOSTED]
    return named or list(_BETAS if re.search(r"(?i)anthropic.beta|beta flag", said) else ())


def topics_of(said: str) -> set[Topic]:
    return {topic for topic, pattern in _PATTERNS.items() if re.search(pattern, said)}


def mentions_workspace(said: str) -> bool:
    return "workspace" in said.lower()


def mentions_deferral(said: str) -> bool:
    return "defer_loading" in said


def mentions_skills(said: str) -> bool:
    return "skill" in said.lower()


def refused_tool(said: str) -> int | None:
    """The index in `tools` of the definition that the API objects to."""
    found = re.match(r"tools\.(\d+)\.(custom|input_schema|name|description)\b", said)
    return int(found[1]) if found else None


def share_that_fits(said: str) -> float | None:
    """The context's size as a share of the request's, if the API has named both."""
    found = re.search(
        r"([1-9]\d*) tokens(?: > |\) exceeds the available context size \()(\d+)", said
    )
    return int(found[2]) / int(found[1]) if found else None


def reports_lost(said: str, file: str) -> bool:
    """Whether an upload is gone. An expiry that names no file may be about any of them."""
    named = re.findall(r"\bfile_[A-Za-z0-9]{8,}", said)
    return file in named if named else "file_expired" in said
