"""Choosing the change that may get a refused request accepted."""

from collections.abc import Sequence
from typing import NamedTuple

from doorsill.claude import error_texts
from doorsill.claude.models import Traits
from doorsill.claude.request import (
    DROP_BLOCK,
    FOLD_TOOLS,
    HOSTED_FEATURES,
    NO_OLD_THINKING,
    ApiRequest,
)
from doorsill.core.messages.account import Feature


class Repair(NamedTuple):
    """One change to a refused request. Exactly one of its first four fields is set."""

    quirk: str = ""
    bad_tool: str = ""  # the API name of a tool to set aside
    retell: bool = False  # go on from the chat retold as plain text
    without: tuple[Feature, ...] = ()  # features to leave out for this endpoint and model
    guessed: bool = False  # the error did not name those features


_REPAIRS: dict[error_texts.Topic, Repair] = {
    "tool_changes": Repair(FOLD_TOOLS),
    "thinking_binding": Repair(DROP_BLOCK),
    "thinking": Repair(NO_OLD_THINKING),
    "history": Repair(retell=True),
}


def repairs_for(
    said: str, request: ApiRequest, traits: Traits, quirks: Sequence[str]
) -> list[Repair]:
    """The repairs that may answer the API's error text, the least costly first."""
    named, about_deferral = error_texts.refused_features(said), error_texts.mentions_deferral(said)
    if (index := error_texts.refused_tool(said)) is not None:
        tools = request.tools[index : index + 1]
        # An endpoint that does not know one of Anthropic's tools takes it for a custom one.
        if own := [HOSTED_FEATURES[t["name"]] for t in tools if t["name"] in HOSTED_FEATURES]:
            named = own
        elif not about_deferral:
            return [Repair(bad_tool=tool["name"]) for tool in tools]
    if about_deferral and "tool_search" not in request.features:
        named.append("tool_changes")  # Adding a tool by name defers it too.
    if refused := tuple(feature for feature in request.features if feature in named):
        return [Repair(without=refused)]
    # Old thinking can be left out again, since more has arrived since the last time.
    useless = set(quirks) - {NO_OLD_THINKING}
    if "thinking_binding" in traits.lacks or not traits.adaptive:
        useless.add(DROP_BLOCK)
    topics = error_texts.topics_of(said)
    return [fix for topic, fix in _REPAIRS.items() if topic in topics and fix.quirk not in useless]


def plainer(request: ApiRequest) -> Repair:
    """The last resort for an error that names nothing: only what the user switched on stays."""
    chosen = ("web_search", "web_fetch", "code_execution")
    return Repair(without=tuple(f for f in request.features if f not in chosen), guessed=True)
