"""What to try when the API refuses a request that we thought was legal."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from doorsill.claude.models import Traits
from doorsill.claude.request import DROP_BLOCK, FOLD_TOOLS, NO_OLD_THINKING, PLAIN, Request


class Mend(NamedTuple):
    quirk: str = ""
    bad_tool: str = ""  # the API name of a tool to set aside
    retell: bool = False  # go on from the chat retold as plain text


_SYSTEM_MESSAGES = re.compile(
    r"role .system.|tool_addition|tool_removal|inline-tools|tool_name_conflict"
    r"|tool_reference_unresolved|available_tools_limit"
)
_OPTIONAL_FIELDS = re.compile(
    r"anthropic-beta|^(cache_control|context_management|output_config|thinking)\b|adaptive"
)
_HISTORY = re.compile(
    r"messages?\b|tool_use|tool_result|tool use|tool_reference|thinking|content block|image|"
    r"document|container|compaction|pdf|\bfile",
    re.IGNORECASE,
)


def mends_for(said: str, request: Request, traits: Traits, quirks: Sequence[str]) -> list[Mend]:
    """The mends that may answer the API's words, the least costly first."""
    if found := re.match(r"tools\.(\d+)\.custom\b", said):
        return [Mend(bad_tool=tool["name"]) for tool in request.tools[int(found[1]) :][:1]]
    mends = []
    if _SYSTEM_MESSAGES.search(said) or re.search(r"\.tool\.(definition|tool_definition)", said):
        mends.append(Mend(FOLD_TOOLS))
    if "bound to a different conversation" in said and traits.adaptive and PLAIN not in quirks:
        mends.append(Mend(DROP_BLOCK))
    if re.search(r"`(redacted_)?thinking`", said):
        mends.append(Mend(NO_OLD_THINKING))
    if _OPTIONAL_FIELDS.search(said):
        mends.append(Mend(PLAIN))
    if _HISTORY.search(said):
        mends.append(Mend(retell=True))
    return [mend for mend in mends if mend.quirk == NO_OLD_THINKING or mend.quirk not in quirks]
