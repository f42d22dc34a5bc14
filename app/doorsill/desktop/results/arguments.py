"""A call's arguments as labelled values, each readable in full."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QLayout, QWidget

from doorsill.core.formats.call_actions import COMMAND_KEYS
from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import as_text, command_line, one_line, visible
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import STRETCH, ElidedLabel, column, label, row, tip
from doorsill.desktop.results.paging import SpanPages
from doorsill.desktop.results.table import CELL_CHARS, DataRows, RowsTable, rows_in
from doorsill.desktop.results.text_box import TextBox
from doorsill.desktop.results.values import Writer, describe, edit_keys, fields, key_text

# Arguments past this many, and any with a longer name, share one outline.
MAX_FIELDS = 16
MAX_NAME = 40
MAX_NOTE = 1000
MAX_CELLS = 2000
_PLAIN = re.compile(r"[ -~\t\r\n]+")


class ArgumentsView(QWidget):
    """A call's arguments. The view is as tall as its content, so put it in a scroll area.

    `defaults` are what the server will assume for arguments that were left out, `notes` describe
    arguments by name, and `marks` are stretches of text to highlight.
    """

    def __init__(
        self,
        theme: Theme,
        arguments: JsonObject,
        *,
        defaults: JsonObject | None = None,
        notes: Mapping[str, str] | None = None,
        marks: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self._theme = theme
        self._writer = Writer(marks)
        self._notes = notes or {}
        self.setAccessibleName(tr("Arguments"))
        assumed = {key: value for key, value in (defaults or {}).items() if key not in arguments}
        parts = self._group(arguments, default=False) + self._group(assumed, default=True)
        nothing = [] if arguments else [label(tr("No arguments"), "muted")]
        self.setLayout(column(*nothing, *parts, spacing=12))

    def _group(self, values: JsonObject, *, default: bool) -> list[QLayout]:
        edit = edit_keys(values) or ()
        own: JsonObject = {}
        rest: JsonObject = {}
        for key, value in values.items():
            fits = len(own) < MAX_FIELDS and len(key_text(key)) <= MAX_NAME
            (own if fits or key in edit else rest)[key] = value
        parts = [self._field(name, value, default) for name, value in fields(own)]
        if rest:
            parts.append(
                self._field(
                    tr_plural("{count} more argument", "{count} more arguments", len(rest)),
                    rest,
                    default,
                )
            )
        return parts

    def _field(self, name: str, value: Any, default: bool) -> QLayout:
        kind, rows = describe(value), self._short_rows(value)
        if isinstance(value, tuple):
            kind, spans = tr("change"), self._writer.diff(*value)
        elif name in COMMAND_KEYS and (command := self._command_line(value)):
            kind, value, spans = tr("command line"), command, self._writer.value(command)
        else:
            spans = self._writer.value(value)
        if rows:
            kind = tr_plural("{count} row", "{count} rows", len(rows.rows))
        title, facts = label(visible(name), "heading", wrap=False), label(kind, "muted", wrap=False)
        chips = [label(tr("default"), "chip")] if default else []
        if caution := self._caution(value):
            chips.append(label(caution, "warning", wrap=False))
        parts: list[QWidget | QLayout] = [row(title, facts, *chips, STRETCH)]
        if note := self._notes.get(name):
            line = ElidedLabel(visible(one_line(note, MAX_NOTE)), "muted")
            line.setToolTip(tip(line.text()))
            parts.append(line)
        about = f"{visible(name)}, {kind}"
        if rows:
            parts.append(RowsTable(self._theme, rows, about))
        else:
            parts.append(TextBox(self._theme, SpanPages(spans), about))
        return column(*parts, spacing=4)

    def _command_line(self, value: Any) -> str:
        """A list of words as one line, unless quoting would break up text to be highlighted."""
        line = command_line(value)
        is_marked = self._writer.is_marked
        return "" if line and any("'" in word and is_marked(word) for word in value) else line

    def _short_rows(self, value: Any) -> DataRows | None:
        """The value as a table, if that would show every character of it and nothing to flag."""
        if not isinstance(value, list) or len(value) > MAX_CELLS or not (rows := rows_in(value)):
            return None
        if len(value) * len(rows.columns) > MAX_CELLS or edit_keys(value[0]):
            return None
        cells = (c for row in value for c in (row.values() if isinstance(row, dict) else row))
        for text in map(as_text, (*rows.columns, *cells)):
            is_plain = text == text.strip() == visible(text) and text.isprintable()
            if len(text) > CELL_CHARS or not is_plain or self._writer.is_marked(text):
                return None
        return rows

    def _caution(self, value: Any) -> str:
        """Warn of highlighted or invisible text, which may be on a later page."""
        texts = value if isinstance(value, tuple) else (value,) if isinstance(value, str) else ()
        if any(map(self._writer.is_marked, texts)):
            return tr("has highlighted text")
        used = "".join(set().union(*(_PLAIN.sub("", text) for text in texts)))
        return tr("has invisible characters") if visible(used) != used else ""
