"""An offer in words: its label, and examples of what it would and would not cover."""

from collections.abc import Iterator

from doorsill.consent.grants import GrantOffer
from doorsill.consent.matching import CallSubject
from doorsill.core.formats.rule_words import grant_words, short_path, tool_words
from doorsill.core.language import marked, tr
from doorsill.core.messages.rules import EVERY_PATH, Condition, Grant

MOST_TOOLS_NAMED = 12
_STILL_ASKS = {
    "read": marked("Any change, and any command that does more than read"),
    "edit": marked("Deleting, discarding work, sending, paying, uploading and running code"),
    "send": marked("Deleting, paying, uploading and running code"),
    "run": marked("Any other command, also as a part of a chain"),
}


def describe_offer(call: CallSubject, offer: GrantOffer) -> Grant:
    words = grant_words(offer.as_rule(call.tool.server))
    if offer.renews:
        words = tr("{reason}, as before", reason=words)
    covers = [
        *_tools_covered(call, offer),
        *(line for item in offer.conditions for line in _covered(item, offer)),
    ]
    if offer.access == "any":
        every = tr("Every call of {tools}", tools=tool_words(offer.tools))
        covers.append(tr("Any values for the other arguments") if offer.conditions else every)
    excludes = [
        *([_STILL_ASKS[offer.access]] if offer.access != "any" else []),
        *(line for item in offer.conditions for line in _excluded(item, call, offer)),
        tr("Protected files, such as .env, keys, .git and CI workflows"),
        tr("Other tools, or a tool that has changed or whose server has changed"),
        tr("Doorsill's own folders, a secret that it holds, or data from another server"),
    ]
    return Grant(
        words,
        offer.tools,
        offer.conditions,
        tuple(dict.fromkeys(covers)),
        tuple(dict.fromkeys(excludes)),
        offer.renews,
        offer.access,
        offer.spans,
    )


def _tools_covered(call: CallSubject, offer: GrantOffer) -> Iterator[str]:
    if offer.access in ("any", "run"):
        return
    by_server: dict[str, list[str]] = {}
    for server, tool in offer.spans or [(call.tool.server, name) for name in offer.tools]:
        by_server.setdefault(server, []).append(tool)
    form = {
        "read": marked("Calls that only read, through {server}: {tools}"),
        "edit": marked("Reads and ordinary changes, through {server}: {tools}"),
        "send": marked("Sending, through {server}: {tools}"),
    }[offer.access]
    for server, tools in by_server.items():
        named = ", ".join(tools[:MOST_TOOLS_NAMED])
        more = len(tools) - MOST_TOOLS_NAMED
        yield tr(form, server=server, tools=f"{named}, … (+{more})" if more > 0 else named)


def _is_exact(offer: GrantOffer) -> bool:
    return any(item.kind == "exact" for item in offer.conditions)


def _covered(condition: Condition, offer: GrantOffer) -> Iterator[str]:
    argument, value = condition.argument, condition.value
    if condition.kind == "under" and _is_exact(offer):
        yield tr("Only when it starts in {value}", value=short_path(value))
        return
    pages = (
        marked("Any page at http://{host} or https://{host}")
        if ":" in value
        else marked("Any page at http://{host} or https://{host}, on any port")
    )
    verb, _, table = value.partition(" ")
    yield {
        "under": tr("{value}, and everything in it at any depth", value=short_path(value)),
        "host": tr(pages, host=value),
        "prefix": tr("{value}, and the items below it", value=value),
        "inside": tr("Any path that stays inside {value}", value=value)
        if argument == EVERY_PATH
        else tr("Any {argument} that stays inside {value}", argument=argument, value=value),
        "command": tr("{value}, with other ordinary arguments too", value=value),
        "exact": tr(
            "This command, letter for letter, whatever the files that it runs hold by then"
        ),
        "sql": tr("Any one {verb} statement on {table}", verb=verb, table=table)
        if table
        else tr("Any one {verb}", verb=verb),
    }.get(
        condition.kind,
        tr("Calls in which {argument} is exactly {value}", argument=argument, value=value),
    )


def _excluded(condition: Condition, call: CallSubject, offer: GrantOffer) -> Iterator[str]:
    kind, value = condition.kind, condition.value
    if kind == "under" and not _is_exact(offer):
        folder = short_path(value)
        yield tr(
            "{folder}-old, {folder}/../other, or a call with a second path outside it",
            folder=folder,
        )
        yield (
            tr("A link in it that leads out")
            if call.disk.follow_links
            else tr("Paths are compared as text: links on a remote server cannot be seen")
        )
    elif kind == "host":
        yield tr("other.{value}, {value}.example.net or {value}@example.net", value=value)
    elif kind == "prefix":
        yield tr("Any other item, or one with “..” in its address")
    elif kind == "command":
        yield tr("Substitutions, redirections, and flags that delete or run another program")
    elif kind == "sql":
        yield tr("Another verb or table, a second statement, or a change to every row")
    elif kind in ("equals", "target"):
        yield tr("Any other {argument}", argument=condition.argument)
