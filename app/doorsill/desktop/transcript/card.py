"""A tool call: one line that opens to its arguments, its result and what Claude received."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.json import encode, format
from PySide6.QtWidgets import QApplication, QWidget

from doorsill.core.formats.quoted_rules import translated_detail
from doorsill.core.language import tr, tr_plural, translated
from doorsill.core.messages.calls import DOORSILL, STATE_LABELS, Call, CallState, StopCall
from doorsill.core.text import duration, one_line, visible
from doorsill.desktop.kit.parts import discard, frame_around
from doorsill.desktop.kit.slices import SlicedJob
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row
from doorsill.desktop.results.arguments import ArgumentsView
from doorsill.desktop.results.paging import Span, SpanPages
from doorsill.desktop.results.text_box import TextBox
from doorsill.desktop.results.view import ResultView
from doorsill.desktop.transcript import call_words
from doorsill.desktop.transcript.line import CardLine, LineStyle, Words
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget
from doorsill.desktop.transcript.rows import Card, RowContent, RowPosition
from doorsill.desktop.transcript.script_calls import InnerCallList, ScriptCounts

SHORT_DETAIL = 300
_ICONS: dict[CallState, tuple[str, str]] = {
    "waiting": ("clock", "warning"),
    "running": ("play", "accent"),
    "done": ("check", "accent"),
    "failed": ("warning", "danger"),
    "denied": ("denied", "muted"),
    "stopped": ("stop", "muted"),
    "unknown": ("warning", "warning"),
}


# English: a command for a shell.
def as_command(call: Call, platform: str = sys.platform) -> str:
    """The call for a POSIX shell, or on Windows for PowerShell 7.3 or later."""
    text = encode(call.arguments).decode()
    # JSON's own escapes keep control and invisible characters out of the terminal.
    text = text.translate({ord(c): _escaped(c) for c in set(text) if visible(c) != c})
    quote = _powershell_quote if platform == "win32" else shlex.quote
    target = quote(f"{call.server}/{call.tool}")
    if call.server.startswith("-"):
        return f"doorsill call --args {quote(text)} -- {target}"
    return f"doorsill call {target} --args {quote(text)}"


def _escaped(char: str) -> str:
    return "\\u" + char.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")


def _powershell_quote(text: str) -> str:
    # PowerShell also ends a string at a typographic single quote.
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def _line_style(card: Card) -> LineStyle:
    call = card.call
    icon, token = _ICONS[call.state]
    running = call.state == "running"
    facts = [tr(STATE_LABELS[call.state])] if call.state != "done" or call.seconds is None else []
    if running and call.detail:
        facts = [visible(one_line(translated(call.detail), 36))]
    if call.inner_calls and not running:
        facts.append(tr_plural("{count} call", "{count} calls", call.inner_calls))
    if call.state == "done" and (summary := call_words.result_summary(call)):
        facts = [summary]
    elif running and call.progress is not None:
        facts.append(f"{call.progress:.0%}")
    elif call.seconds is not None:
        facts.append(duration(call.seconds))
    words = (
        Words(one_line(call.server)),
        Words(one_line(call_words.title_of(call)), "text", strong=True),
        Words(call_words.subject_of(call)),
    )
    status = Words(" · ".join(facts), "muted" if call.state == "done" else token)
    return LineStyle(icon, token, words, status, card.open, call.progress if running else None)


class CardRow(RowWidget):
    """One tool call. Its details exist only while the card is open."""

    content: Card

    def __init__(self, host: RowHost, place: RowPosition, content: Card) -> None:
        super().__init__(host, place, content)
        self.line = CardLine(self.theme, in_card=True)
        self.line.clicked.connect(self._toggle)
        self._details: _Details | None = None
        self._counts: ScriptCounts | None = None
        self._opening = SlicedJob(self)
        self._box = column(self.line, spacing=0)
        self.setLayout(column(frame_around(self._box, "card"), margin=(0, 3, 0, 3)))
        self._show(content, renew=True)

    def become(self, content: RowContent) -> bool:
        assert isinstance(content, Card)
        old, new = self.content.call, content.call
        # The files that code made arrive after its call has ended.
        changed = (old.id, old.state, old.pieces) != (new.id, new.state, new.pieces)
        self._show(content, renew=changed)
        return True

    def _show(self, card: Card, *, renew: bool) -> None:
        self.content = card
        self.line.set_style(_line_style(card))
        if self._details and (renew or not card.open):
            if self.holds_focus:
                self.line.setFocus()
            discard(self._details)
            self._details = None
        if card.open:
            self._ensure_details().finished().show()
        if card.call.is_script:
            self._show_script(card)

    def _show_script(self, card: Card) -> None:
        running = card.call.state == "running"
        if self._counts and not running and self._counts.stop.hasFocus():
            self.line.setFocus()
        if not self._counts and (running or card.open):
            self._counts = ScriptCounts(self.host.context, card.call)
            self._box.insertWidget(1, self._counts)
        if self._counts:
            self._counts.setVisible(running or card.open)
            self._counts.show_counts(running=running)
        if self._details and self._details.inner_calls:
            self._details.inner_calls.refresh()

    def _toggle(self) -> None:
        if self.content.open:
            self.act("toggle", False)
        else:  # Building the details and laying them out would together take more than a frame.
            self._opening.begin(self._open())

    def _open(self) -> Iterator[None]:
        details = self._ensure_details()
        # If the call changes meanwhile, these details are deleted.
        while details is self._details and details.add_part():
            yield
        self.act("toggle", True)

    def _ensure_details(self) -> "_Details":
        if not self._details:
            self._details = _Details(self.host, self.content.call, partial(self.act, "rerun"))
            self._details.hide()
            self._box.addWidget(self._details)
        return self._details


class _Details(QWidget):
    """The arguments, result and buttons of an open card. It is empty until its parts are added."""

    def __init__(self, host: RowHost, call: Call, rerun: Callable[[Call], None]) -> None:
        super().__init__()
        self._context = host.context
        self._call = call
        self._answer: QWidget | None = None
        self.inner_calls: InnerCallList | None = None
        self._box = column(margin=(12, 4, 12, 8))
        self.setLayout(self._box)
        self._parts = self._add_parts(host, rerun)

    def add_part(self) -> bool:
        """Return False if there was none left."""
        return next(self._parts, False)

    def finished(self) -> "_Details":
        while self.add_part():
            pass
        return self

    def _add_parts(self, host: RowHost, rerun: Callable[[Call], None]) -> Iterator[bool]:
        context, call, box = self._context, self._call, self._box
        code, arguments = call_words.code_of(call)
        if arguments or not call.arguments:
            box.addWidget(ArgumentsView(context.theme, arguments))
        if code:
            text = self._text_box(code.text, code.heading, code.language)
            box.addLayout(column(label(code.heading, "heading"), text, spacing=4))
        yield True
        ended = call.state not in ("waiting", "running")
        if call.is_script:
            self.inner_calls = InnerCallList(
                context, call, lambda inner: _Details(host, inner, rerun).finished()
            )
            box.addWidget(self.inner_calls)
        if ended and call.detail:
            box.addWidget(self._detail())
        if call.pieces or call.state == "done":
            box.addSpacing(4)
            box.addWidget(label(call_words.result_heading(call), "heading"))
            box.addWidget(ResultView(context, call.pieces))
        buttons = []
        ours = not call.hosted
        if ours and call.server != DOORSILL:
            if call.state == "running":
                buttons.append(
                    button(tr("Stop"), lambda: context.engine.send(StopCall(call.id)), "danger")
                )
            if ended:
                buttons.append(button(tr("Edit and run again"), lambda: rerun(call), "quiet"))
            self._copy = button(tr("Copy as a command"), self._copy_command, "quiet")
            buttons.append(self._copy)
        if ours and ended and not call.origin.parent:
            self._reveal = button(tr("What Claude received"), self._toggle_answer, "quiet")
            buttons.append(self._reveal)
        box.addLayout(row(*buttons, STRETCH, spacing=4))
        yield True

    def _detail(self) -> QWidget:
        detail = translated_detail(self._call.detail)
        if len(detail) > SHORT_DETAIL:
            return self._text_box(detail, tr("What went wrong"))
        failed = self._call.state == "failed"
        return label(visible(detail), "error" if failed else "muted", shrinks=True)

    def _copy_command(self) -> None:
        QApplication.clipboard().setText(as_command(self._call))
        self._copy.setText(tr("Command copied"))

    def _toggle_answer(self) -> None:
        if self._answer:
            self._answer.setVisible(self._answer.isHidden())
        else:
            answer = self._context.reader.call_answer(self._call.id)
            text = format(answer) if answer else tr("Claude has received nothing for this call.")
            self._answer = self._text_box(text, tr("What Claude received"))
            self._box.addWidget(self._answer)

    def _text_box(self, text: str, name: str, language: str = "") -> QWidget:
        return TextBox(self._context.theme, SpanPages([Span(text)]), name, language)
