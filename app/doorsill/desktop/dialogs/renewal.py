"""What has changed on a server since its tools were allowed."""

from collections.abc import Iterator

from PySide6.QtWidgets import QWidget

from doorsill.core.formats.change_words import change_title, marked_lines, renewal_summary
from doorsill.core.language import tr
from doorsill.core.messages.rules import Renewal
from doorsill.desktop.kit.parts import Callout
from doorsill.desktop.kit.text import spelled_name
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.results.paging import Span, SpanPages
from doorsill.desktop.results.text_box import TextBox

_SIGNS = {"added": "+", "removed": "−"}


def renewal_notice(theme: Theme, renewal: Renewal, server: str) -> QWidget:
    callout = Callout(theme, renewal_summary(renewal, spelled_name(server)))
    if renewal.changes:
        callout.attach(TextBox(theme, SpanPages(_change_spans(renewal)), tr("What changed")))
    return callout


def _change_spans(renewal: Renewal) -> Iterator[Span]:
    for number, change in enumerate(renewal.changes):
        yield Span("\n" if number else "")
        yield Span(spelled_name(change_title(change)), "muted")
        for kind, parts in marked_lines(change):
            yield from (Span("\n"), Span(_SIGNS[kind], kind))
            for text, differs in parts:
                yield from (Span(" ", kind), Span(text, "mark" if differs else "plain"))
