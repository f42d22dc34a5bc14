"""The sentences of a consent question, the same in the window and at the terminal."""

from typing import NamedTuple

from doorsill.core.formats.call_headline import Headline, headline_of
from doorsill.core.formats.quoted_rules import with_rules
from doorsill.core.formats.rule_words import grant_words, once_words
from doorsill.core.language import figure, marked, speaking, tr, tr_in, tr_plural
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import ANTHROPIC
from doorsill.core.messages.rules import ConsentQuestion, Crossing, Grant, Rule
from doorsill.core.messages.servers import Tool
from doorsill.core.text import and_list, comma_list, one_line, visible


class OriginWords(NamedTuple):
    """The words that depend on who makes a call."""

    asker: str
    asker_in_chat: str
    asker_in_titled_chat: str
    result: str  # where the result goes
    scope: str = ""  # the offer that lasts only as long as the asker does
    scope_button: str = ""
    scope_choice: str = ""  # at the terminal, and beside the shortcut


_CLAUDE = OriginWords(
    marked("Claude asks"),
    marked("Claude asks in a chat"),
    marked("Claude asks in “{title}”"),
    marked("The result goes to Claude."),
)
_ORIGINS = {
    "script": OriginWords(
        marked("Claude’s script asks"),
        marked("Claude’s script asks in a chat"),
        marked("Claude’s script asks in “{title}”"),
        marked("The result goes to the script."),
        marked("Up to {count} more like this, in this script: {words}"),
        marked("Allow in this script"),
        marked("this script"),
    ),
    "page": OriginWords(
        marked("A page asks"),
        marked("A page asks in a chat"),
        marked("A page asks in “{title}”"),
        marked("The result goes to the page."),
        marked("While this page is open: {words}"),
        marked("Allow while it is open"),
        marked("this page"),
    ),
}


def origin_words(question: ConsentQuestion) -> OriginWords:
    words = _ORIGINS.get(question.origin.kind, _CLAUDE)
    return OriginWords(*(text and tr(text) for text in words))


def who_asks(question: ConsentQuestion) -> str:
    words, title = origin_words(question), visible(one_line(question.chat_title, 60))
    return words.asker_in_titled_chat.format(title=title) if title else words.asker_in_chat


def question_headline(question: ConsentQuestion, edited: JsonObject | None = None) -> Headline:
    if edited is not None:  # What was known of the file does not hold for other arguments.
        return headline_of(question.tool, edited, question.folder)
    write = question.undo.write if question.undo else None
    return headline_of(question.tool, question.arguments, question.folder, write, question.summary)


def reasons_for_asking(question: ConsentQuestion) -> list[str]:
    """Why this call needs a closer look."""
    crossings = (_crossing(crossing, question.tool.server) for crossing in question.crossings)
    return [*(with_rules(text, question.cited_rules) for text in question.cautions), *crossings]


def offer_caption(question: ConsentQuestion, grant: Grant | None) -> str:
    if not grant:
        return tr("Only “Allow once” is offered.")
    if question.project and grant.renews:
        return tr("For this chat, this project or always, accept all the changes, and allow:")
    if question.project:
        return tr("For this chat, this project or always, allow:")
    if grant.renews:
        return tr("For this chat or always, accept all the changes, and allow:")
    return tr("For this chat or always, allow:")


def offer_words(question: ConsentQuestion, grant: Grant) -> str:
    """The grant's label in the user's language."""
    tool = grant.tools[0] if len(grant.tools) == 1 and not grant.spans else "*"
    return _worded_again(grant.words, grant, "*" if grant.spans else question.tool.server, tool)


def _worded_again(english: str, grant: Grant, server: str, tool: str) -> str:
    """The engine's label is rebuilt from its rule, and kept if that would say anything else."""
    rule = Rule(0, "allow", server, tool, grant.conditions, access=grant.access)
    with speaking(None):
        plain = grant_words(rule)
    if english == f"{plain}, as before":  # English
        return tr_in("rule", "{words}, as before", words=grant_words(rule))
    return grant_words(rule) if english == plain else english


def why_only_once(question: ConsentQuestion) -> str:
    return once_words(question.once_reason) if question.once_reason else ""


def flow_offer(question: ConsentQuestion) -> str:
    """The flow rule that may go with a grant, or "" if none would cover this call's data."""
    sources = [_source(crossing) for crossing in question.crossings if not crossing.secret]
    # A flow rule to that name is about the web tools, so none is made for such a server.
    if not sources or question.tool.server == ANTHROPIC:
        return ""
    return tr(
        "Also let data from {sources} go to {server}",
        sources=and_list(sources),
        server=question.tool.server,
    )


def descriptions_offer(question: ConsentQuestion) -> str:
    if question.renewal and question.renewal.only_descriptions:
        return tr(
            "From now on, accept changed descriptions from {server}", server=question.tool.server
        )
    return ""


def route_sentence(question: ConsentQuestion) -> str:
    if question.host:
        route = tr("These details leave this computer for {host}.", host=question.host)
    else:
        route = tr("These details go to {server}, on this computer.", server=question.tool.server)
    return f"{route} {origin_words(question).result}"


def scope_offer(question: ConsentQuestion, grant: int, count: int | None) -> str:
    """What a yes for this script or page allows, or "" if none is offered with this grant."""
    if not (question.scope and 0 <= grant < len(question.scope.words)):
        return ""
    words, tool = question.scope.words[grant], question.tool
    for offer in question.all_grants[grant : grant + 1]:
        words = _worded_again(words, offer, tool.server, tool.name)
    if question.crossings:
        sources = and_list(map(_source, question.crossings))
        words = tr_in("rule", "{words}, with data from {sources}", words=words, sources=sources)
    return origin_words(question).scope.format(count=figure(f"{count or 0:,}"), words=words)


def hints_sentence(tool: Tool, *, own_server: bool) -> str:
    """What the tool's hints say. Only for Doorsill's own server are they known to be true."""
    if not tool.claims:
        return ""
    claims = comma_list(tool.claims)
    if own_server:
        return tr("This tool is part of Doorsill. It {claims}.", claims=claims)
    return tr("The server claims that it {claims}. Doorsill cannot check that.", claims=claims)


def _source(crossing: Crossing) -> str:
    if crossing.kind == "reference":
        return tr("the reference file {source}", source=crossing.source)
    return (
        crossing.source
        if crossing.kind == "server"
        else tr("the attached file {source}", source=crossing.source)
    )


def _crossing(crossing: Crossing, server: str) -> str:
    if not crossing.texts:
        if crossing.secret:
            return tr(
                "The script has read a password or key from {source}, and could pass it to "
                "{server}.",
                source=_source(crossing),
                server=server,
            )
        return tr(
            "The script has read data from {source}, and could pass it to {server}.",
            source=_source(crossing),
            server=server,
        )
    if crossing.secret:
        return tr(
            "A password or key from {source} would go to {server}. Doorsill asks about "
            "that every time.",
            source=_source(crossing),
            server=server,
        )
    # A quotation too, since the highlight may be pages away, or the text be URL-encoded.
    first, *others = crossing.texts
    quote = one_line(first, 60)
    if others:
        return tr_plural(
            "Text from {source} would go to {server}: “{quote}” and {count} more.",
            "Text from {source} would go to {server}: “{quote}” and {count} more.",
            len(others),
            source=_source(crossing),
            server=server,
            quote=quote,
        )
    text = tr(
        "Text from {source} would go to {server}: “{quote}”.",
        source=_source(crossing),
        server=server,
        quote=quote,
    )
    return text.removesuffix(".") if quote.endswith((".", "!", "?")) else text
