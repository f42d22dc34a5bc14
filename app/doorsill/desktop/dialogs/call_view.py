"""Every argument of a call, arranged for a quick reading: no types, and no server's words."""

from collections.abc import Iterator, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from doorsill.core.formats.call_actions import COMMAND_KEYS, command_of
from doorsill.core.formats.call_headline import CODE_KEYS, sql_key
from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.changes import PlannedWrite
from doorsill.core.text import as_text, command_line, visible
from doorsill.desktop.kit.text import TextBlock
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import column, label
from doorsill.desktop.results.arguments import MAX_FIELDS, ArgumentsView
from doorsill.desktop.results.paging import Span, SpanPages, diff_spans
from doorsill.desktop.results.text_box import TextBox
from doorsill.desktop.results.values import Writer, edit_keys, key_text

LONGEST_NAME = 24
LONGEST_SHORT_VALUE = 200
LONGEST_BOXED = 2000  # A longer text goes to `ArgumentsView`, which warns of what later pages hold.
MOST_LISTED = 6


class CallView(QWidget):
    """Each argument is in exactly one of four parts, so none can go missing."""

    def __init__(
        self,
        theme: Theme,
        tool: str,
        arguments: JsonObject,
        marks: Sequence[str] = (),
        write: PlannedWrite | None = None,
    ) -> None:
        super().__init__()
        self.setAccessibleName(tr("Arguments"))
        self._theme, self._writer = theme, Writer(marks)
        self._left = dict(arguments)
        parts: list[QWidget | QLayout | None] = [self._program(tool), self._short_values()]
        parts.append(self._edits())
        if write and write.diff:
            diff = SpanPages(diff_spans(write.diff, continued=True))
            parts.append(TextBox(theme, diff, tr("The change to the file"), trimmed=True))
        if self._left or not arguments:
            parts.append(ArgumentsView(theme, self._left, marks=marks))
        self.setLayout(column(*filter(None, parts), spacing=12))

    def _program(self, tool: str) -> QWidget | None:
        """The command, query or code that the call would run."""
        left = self._left
        if text := command_of(left):
            keys = [next(key for key in COMMAND_KEYS if key in left)]
            keys += ["args"] if command_line(left.get("args")) else []
            if self._writer.is_marked(as_text([left[key] for key in keys])) and "'" in text:
                return None  # Quoting might break up the text that is to be highlighted.
        elif key := sql_key(tool, left) or next(filter(left.get, CODE_KEYS), None):
            text, keys = left[key], [key]
        if not (isinstance(text, str) and 0 < len(text) <= LONGEST_BOXED and text.count("\n") < 14):
            return None
        for key in keys:
            del left[key]
        return TextBox(self._theme, SpanPages(self._writer.value(text)), keys[0])

    def _short_values(self) -> QLayout | None:
        grid, count = QGridLayout(), 0
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(4)
        edit = edit_keys(self._left) or ()
        for key, value in list(self._left.items()):
            fits = count < MAX_FIELDS and len(key_text(key)) <= LONGEST_NAME and key not in edit
            if fits and (text := self._short_text(value)):
                name = label(key_text(key), "muted", wrap=False)
                grid.addWidget(name, count, 0, Qt.AlignmentFlag.AlignTop)
                grid.addWidget(TextBlock(key_text(key), text), count, 1)
                del self._left[key]
                count += 1
        grid.setColumnStretch(1, 1)
        return grid if count else None

    def _short_text(self, value: Any) -> str:
        """The value in a line or a few, if that shows all of it and there is nothing to flag."""
        items = value if isinstance(value, list) else [value]
        if len(items) > MOST_LISTED or any(isinstance(item, dict | list) for item in items):
            return ""
        texts = list(map(as_text, items))
        for text in texts:
            if not 0 < len(text) <= LONGEST_SHORT_VALUE or not text.isprintable():
                return ""
            if not text == text.strip() == visible(text) or self._writer.is_marked(text):
                return ""
        return "\n".join(map(short_path, texts))

    def _edits(self) -> QWidget | None:
        """One diff for a list of edits that hold nothing but their old and new text."""
        for key, value in self._left.items():
            if not (isinstance(value, list) and 0 < len(value) <= 100):
                continue
            names = [edit_keys(item) for item in value]
            if all(names) and all(len(item) == 2 for item in value):
                pairs = [
                    (item[n[0]], item[n[1]]) for item, n in zip(value, names, strict=True) if n
                ]
                del self._left[key]
                return TextBox(self._theme, SpanPages(self._edit_spans(pairs)), key_text(key))
        return None

    def _edit_spans(self, pairs: list[tuple[str, str]]) -> Iterator[Span]:
        for number, (old, new) in enumerate(pairs, 1):
            if len(pairs) > 1:
                yield Span("\n" if number > 1 else "")
                yield from (
                    Span(tr("Edit {number} of {count}", number=number, count=len(pairs)), "muted"),
                    Span("\n"),
                )
            yield from self._writer.diff(old, new)
