"""The engine's questions, put to a person at a terminal."""

import textwrap
import webbrowser
from typing import Any
from urllib.parse import urlsplit

import click

from doorsill.cli.terminal.keyboard import Keyboard
from doorsill.cli.terminal.output import is_yes, note
from doorsill.core.formats.account_words import WORKSPACE_HELP
from doorsill.core.formats.forms import Field, fields_of
from doorsill.core.formats.link_warnings import link_warnings
from doorsill.core.formats.overwrite_words import shown_question
from doorsill.core.language import figure, tr, translated
from doorsill.core.language.labels import with_translated_labels
from doorsill.core.messages.account import WorkspaceQuestion
from doorsill.core.messages.base import Confirmation, handles
from doorsill.core.messages.server_requests import (
    Action,
    FormAnswer,
    FormQuestion,
    LinkQuestion,
    SamplingAnswer,
    SamplingForChat,
    SamplingMessage,
    SamplingRequest,
)
from doorsill.core.text import one_line, visible, visible_line

LEFT_OUT = object()


def quote(text: str) -> None:
    """Outside text, marked on every line so that it cannot pass for our own."""
    note(textwrap.indent(visible(text), "  │ ", lambda _: True))


class QuestionPrompts:
    """Asks every question of the engine that is not about consent."""

    def __init__(self, keyboard: Keyboard) -> None:
        self._keyboard = keyboard

    @handles(Confirmation)
    async def confirm(self, question: Confirmation) -> bool:
        note(translated(question.title), bold=True)
        note(translated(question.text))
        if question.verbatim:
            text = question.verbatim
            quote(with_translated_labels(text) if question.is_launch else text)
        return await self._keyboard.confirm(tr("{question}?", question=translated(question.yes)))

    @handles(WorkspaceQuestion)
    async def workspace(self, question: WorkspaceQuestion) -> str:
        note(one_line(translated(question.problem), 400) or tr(WORKSPACE_HELP))
        return await self._keyboard.read(tr("Workspace ID (Enter gives up):"))

    @handles(FormQuestion)
    async def form(self, question: FormQuestion) -> FormAnswer:
        note(tr("The server {server} asks:", server=visible_line(question.server)), bold=True)
        quote(shown_question(question.message))
        fields = fields_of(question.schema)
        choice = await self._choose(
            tr("[a]nswer, [d]ecline or [c]ancel?")
            if fields
            else tr("[a]ccept, [d]ecline or [c]ancel?")
        )
        if choice == "a" and not fields:
            return FormAnswer("accept", {})
        while choice in ("a", "e"):
            answers = {field.name: await self._field(field) for field in fields}
            choice = await self._choose(tr("[s]end, [e]dit, [d]ecline or [c]ancel?"))
            if choice == "s":
                content = {key: value for key, value in answers.items() if value is not LEFT_OUT}
                return FormAnswer("accept", content)
        return FormAnswer("decline" if choice == "d" else "cancel")

    @handles(LinkQuestion)
    async def link(self, question: LinkQuestion) -> Action:
        note(
            tr(
                "The server {server} wants you to open a page:",
                server=visible_line(question.server),
            ),
            bold=True,
        )
        quote(f"{question.message}\n{question.url}")
        address = urlsplit(question.url)
        if address.scheme not in ("http", "https") or not (host := address.hostname):
            note(tr("That is not a web address, so it is declined."))
            return "decline"
        for warning in link_warnings(question.url):
            note(warning, bold=True)
        if not await self._keyboard.confirm(
            tr("Open {host} in your browser?", host=visible_line(host))
        ):
            return "decline"
        if not webbrowser.open(question.url):
            note(tr("No browser could be started. Open the address yourself."))
        return "accept"

    @handles(SamplingRequest)
    async def sampling_request(
        self, question: SamplingRequest
    ) -> tuple[str, ...] | SamplingForChat | None:
        note(
            tr(
                "The server {server} wants to ask {model}, at your expense, for up to {limit} "
                "tokens. It gets nothing of your chat.",
                server=visible_line(question.server),
                model=question.model,
                limit=figure(f"{question.max_tokens:,}"),
            ),
            bold=True,
        )
        if question.tools:
            note(
                tr(
                    "It offers its own tools: {names}",
                    names=visible_line(", ".join(question.tools)),
                )
            )
        prompt = (
            tr("Send it? [y]es, [c] for this chat with no more reviews, [e]dit or [N]o")
            if question.grantable
            else tr("Send it? [y]es, [e]dit or [N]o")
        )
        choice, texts = await self._review(question.passages, prompt)
        if choice == "c" and question.grantable:
            return SamplingForChat(texts)
        return texts if choice[:1] == "y" or is_yes(choice) else None

    @handles(SamplingAnswer)
    async def sampling_answer(self, question: SamplingAnswer) -> tuple[str, ...] | None:
        note(tr("{model} answered:", model=question.model), bold=True)
        prompt = tr(
            "Give it to {server}? [y]es, [e]dit or [N]o", server=visible_line(question.server)
        )
        choice, texts = await self._review(question.passages, prompt)
        return texts if choice[:1] == "y" or is_yes(choice) else None

    async def _choose(self, prompt: str) -> str:
        return (await self._keyboard.read_word(prompt))[:1]

    async def _review(
        self, passages: tuple[SamplingMessage, ...], prompt: str
    ) -> tuple[str, tuple[str, ...]]:
        """The whole word that the user typed, so that "cancel" is not "c", and the edited texts."""
        texts = [passage.text for passage in passages]
        while True:
            for passage, text in zip(passages, texts, strict=True):
                if text:
                    note(f"  {passage.role}:", dim=True)
                    quote(text)
            choice = await self._keyboard.read_word(prompt)
            if choice[:1] != "e":
                return choice, tuple(texts)
            for index, passage in enumerate(passages):
                if passage.editable and texts[index]:
                    edited = click.edit(texts[index])
                    texts[index] = texts[index] if edited is None else edited.rstrip("\n")

    async def _field(self, field: Field) -> Any:
        if about := " ".join(filter(None, (field.description, field.hint))):
            quote(about)
        for choice in field.choices:
            quote(f"{field.text_of(choice.value)}: {choice.label}")
        default = "" if field.default is None else field.text_of(field.default)
        prompt = (
            visible_line(field.label)
            if field.required
            else tr("{label} (optional)", label=visible_line(field.label))
        )
        while True:
            typed = await self._keyboard.read(
                f"{prompt}{f' [{visible_line(default)}]' if default else ''}:"
            )
            if not (typed or default or field.required):
                return LEFT_OUT
            try:
                return field.parse(typed or default)
            except ValueError as error:
                note(translated(str(error)))
