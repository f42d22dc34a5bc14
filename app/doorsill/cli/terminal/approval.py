"""The questions of consent, at a terminal."""

import re
from typing import Any, Literal

import click

from doorsill.cli.options import parse_arguments
from doorsill.cli.terminal.keyboard import Keyboard
from doorsill.cli.terminal.output import is_yes, note
from doorsill.cli.terminal.questions import quote
from doorsill.core.errors import ConfigError
from doorsill.core.formats.call_actions import COMMAND_KEYS
from doorsill.core.formats.change_words import change_title, marked_lines, renewal_summary
from doorsill.core.formats.consent_words import (
    descriptions_offer,
    flow_offer,
    hints_sentence,
    offer_caption,
    offer_words,
    origin_words,
    question_headline,
    reasons_for_asking,
    route_sentence,
    scope_offer,
    why_only_once,
)
from doorsill.core.formats.diffs import SIGNS, diff_lines
from doorsill.core.formats.forms import defaults_left_out
from doorsill.core.formats.undo_words import forecast_lines
from doorsill.core.language import figure, tr, tr_in, translated
from doorsill.core.messages.base import JsonObject, handles
from doorsill.core.messages.rules import ConsentAnswer, ConsentQuestion, Renewal, ResultReview
from doorsill.core.text import as_text, command_line, visible_line

LONG_CALL = 800  # characters
_LASTING: dict[str, Literal["chat", "project", "always"]] = {
    "c": "chat",
    "p": "project",
    "a": "always",
}


class ConsentPrompts:
    """Asks whether a call may run, and whether Claude may have a result."""

    def __init__(self, keyboard: Keyboard) -> None:
        self._keyboard = keyboard

    @handles(ConsentQuestion)
    async def approve(self, question: ConsentQuestion) -> ConsentAnswer:
        _show(question)
        typed = await self._choice(question)
        if typed == "e":
            return ConsentAnswer("edit", arguments=_edited(question.arguments))
        if typed != "o" and is_yes(typed):  # Here, o stands for the other offers.
            return ConsentAnswer("once")
        if typed == "s":
            return await self._for_scope(question)
        if typed not in _LASTING:
            return ConsentAnswer(
                "deny", await self._keyboard.read(tr("Reason for Claude (optional):"))
            )
        if (grant := await self._grant(question)) is None:
            return ConsentAnswer("once")
        flow, descriptions = flow_offer(question), descriptions_offer(question)
        return ConsentAnswer(
            _LASTING[typed],
            grant=grant,
            allow_flow=await self._confirm(flow),
            accept_descriptions=await self._confirm(descriptions),
        )

    @handles(ResultReview)
    async def review(self, question: ResultReview) -> str | None:
        text = question.text
        while True:
            note(
                tr(
                    "{tool} from {server} returned:",
                    tool=visible_line(question.tool),
                    server=visible_line(question.server),
                ),
                bold=True,
            )
            quote(text)
            note(translated(question.note))
            typed = await self._keyboard.read_word(tr("Give it to Claude? [y]es, [e]dit or [N]o:"))
            if typed != "e":
                return text if is_yes(typed) else None
            edited = click.edit(text)
            text = text if edited is None else edited

    async def _choice(self, question: ConsentQuestion) -> str:
        """Only the letter itself or "yes" allows: "cancel" and "abort" must not."""
        can_last = bool(question.grants)
        while True:
            others = [tr("[o] other offers")] if question.broad_grants else []
            project = [tr("[p] in this project")] if question.project else []
            lasting = [tr("[c] for this chat"), *project, tr("[a] always")] if can_last else others
            has_scope = can_last and bool(scope_offer(question, 0, None))
            scoped = (
                [tr("[s] in {scope}", scope=tr(origin_words(question).scope_choice))]
                if has_scope
                else []
            )
            code = question.scope.code if question.scope else ""
            more = [*scoped, *lasting, *([tr("[v] view the code")] if code else [])]
            choices = (tr("[y] once"), *more, tr("[e] edit, [?] about, [N] deny:"))
            typed = await self._keyboard.read_word(", ".join(choices))
            if typed == "?":
                _show_details(question)
            elif typed == "v" and code:
                quote(code)
            elif typed == "s":
                return typed if has_scope else "n"
            elif typed == "o" and others:
                can_last = True
                _show_grants(question)
            else:
                is_offered = can_last and (typed != "p" or project)
                return "n" if typed in _LASTING and not is_offered else typed

    async def _for_scope(self, question: ConsentQuestion) -> ConsentAnswer:
        """The preselected offer was shown with the call. Without one, the user chooses."""
        assert question.scope
        if (grant := 0 if question.grants else await self._grant(question)) is None:
            return ConsentAnswer("once")
        count, most = question.scope.usual, question.scope.most
        if not question.grants:
            note(f"  {visible_line(scope_offer(question, grant, count))}")
        while most and (
            typed := await self._keyboard.read_word(
                tr("How many more? [{number}]:", number=figure(f"{count:,}"))
            )
        ):
            if (digits := re.sub(r"[,.\s](?=\d{3})", "", typed)).isdecimal() and len(digits) < 10:
                if not int(digits):
                    return ConsentAnswer("once")
                return ConsentAnswer("scope", grant=grant, count=min(int(digits), most))
            note(tr("Type a number from 0 to {limit}.", limit=figure(f"{most:,}")))
        return ConsentAnswer("scope", grant=grant, count=count)

    async def _confirm(self, offer: str) -> bool:
        return bool(offer) and await self._keyboard.confirm(
            tr("{question}?", question=visible_line(offer))
        )

    async def _grant(self, question: ConsentQuestion) -> int | None:
        """A broad grant is never the default. Enter then allows the call only once."""
        numbers = [str(number) for number in range(1, len(question.all_grants) + 1)]
        none = tr_in("grant", "none")
        default, typed = "1" if question.grants else none, ""
        while typed not in ("none", none):
            _show_grants(question, examples=typed == "?")
            prompt = tr("Which? [{default}], or ? for what each covers:", default=default)
            typed = await self._keyboard.read_word(prompt) or default
            if typed in numbers:
                return numbers.index(typed)
        return None


def _show_grants(question: ConsentQuestion, *, examples: bool = False) -> None:
    for number, grant in enumerate(question.all_grants, 1):
        note(f"  {number}. {visible_line(offer_words(question, grant))}")
        if examples:
            yes = (tr("yes: {example}", example=translated(line)) for line in grant.covers)
            no = (tr("no:  {example}", example=translated(line)) for line in grant.excludes)
            quote("\n".join(yes))
            quote("\n".join(no))


def _show(question: ConsentQuestion) -> None:
    tool, forecast = question.tool, question.undo
    note(
        tr(
            "Allow {tool} from {server}?",
            tool=visible_line(tool.name),
            server=visible_line(tool.server),
        ),
        dim=True,
    )
    if question.scope:
        note(tr("{label}:", label=tr(origin_words(question).asker)), dim=True)
    note(headline := question_headline(question).text, bold=True)
    for key, value in question.arguments.items():
        _show_argument(key, value)
    if forecast and forecast.write and forecast.write.diff:
        note("  " + tr("The change to the file:"))
        quote(forecast.write.diff)
    if question.renewal:
        _show_renewal(question.renewal, visible_line(tool.server))
    if len(as_text(question.arguments)) > LONG_CALL:
        note(headline, bold=True)  # The first one may have scrolled away.
    for reason in reasons_for_asking(question):
        note(f"  ! {visible_line(reason)}", bold=True)
    for crossing in question.crossings:
        if len(crossing.texts) > 1 or len("".join(crossing.texts)) > 60:  # The reason cuts these.
            quote("\n".join(crossing.texts))
    for fact in (*(forecast_lines(forecast) if forecast else ()), route_sentence(question)):
        note(f"  {visible_line(fact)}", dim=True)
    grant = next(iter(question.grants), None)
    words = visible_line(offer_words(question, grant)) if grant else why_only_once(question)
    note(f"  {offer_caption(question, grant)} {words}".rstrip())
    if grant and question.scope and (scoped := scope_offer(question, 0, question.scope.usual)):
        note(f"  {visible_line(scoped)}")


def _show_argument(key: str, value: Any) -> None:
    text = (key in (*COMMAND_KEYS, "args") and command_line(value)) or as_text(value) or '""'
    if key == "edits" and (diff := _edits_as_diff(value)):
        text = diff
    if "\n" in text or text != text.strip():
        note(f"  {visible_line(key)}:")
        quote(text)
    else:
        note(f"  {visible_line(key)}: {visible_line(text)}")


def _edits_as_diff(edits: Any) -> str:
    """A list of edits as a diff, if they hold nothing but their old and new text."""
    diffs = []
    for edit in edits if isinstance(edits, list) else ():
        if not isinstance(edit, dict) or set(edit) != {"oldText", "newText"}:
            return ""
        lines = diff_lines(as_text(edit["oldText"]), as_text(edit["newText"]), 1_000_000)
        diffs.append("\n".join(f"{SIGNS[kind]} {line}" for kind, line in lines))
    return "\n@@\n".join(diffs)


def _show_details(question: ConsentQuestion) -> None:
    """The server's description and hints, and the defaults of the arguments that are left out."""
    tool = question.tool
    quote(tool.description or tr("The server does not describe this tool."))
    if hints := hints_sentence(tool, own_server=question.own_server):
        note(f"  {hints}")
    for key, value in defaults_left_out(tool.schema, question.arguments).items():
        _show_argument(tr("{name} (default)", name=key), value)


def _show_renewal(renewal: Renewal, server: str) -> None:
    note(f"  ! {renewal_summary(renewal, server)}", bold=True)
    for change in renewal.changes:
        note(f"  {visible_line(change_title(change))}:")
        for kind, parts in marked_lines(change):
            marked = " ".join(f"«{text}»" if differs else text for text, differs in parts)
            quote(f"{SIGNS[kind]} {marked}")


def _edited(arguments: JsonObject) -> JsonObject:
    text = click.edit(as_text(arguments), extension=".json")
    try:
        return arguments if text is None else parse_arguments(text, tr("Your edit"))
    except ConfigError as error:
        note(str(error))
        return arguments
