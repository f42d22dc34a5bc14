"""A form drawn from a JSON Schema, for a server's question or a tool's arguments."""

from contextlib import suppress
from typing import Any

from msgspec import UNSET, DecodeError
from msgspec.json import decode
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QScrollArea, QWidget

from doorsill.core.formats.forms import Field, fields_of
from doorsill.core.language import tr, translated
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import one_line, scrub, visible
from doorsill.desktop.forms.inputs import input_for
from doorsill.desktop.kit.parts import CachedColumn
from doorsill.desktop.kit.widgets import ElidedLabel, column, label, row, show_or_hide, tip

# A schema with more properties than this is filled in as one JSON object.
MOST_FIELDS = 150
_WHOLE = Field(
    "",
    "json",
    tr("All values"),
    tr(
        "This form has more than {most_fields} fields, so enter them together as JSON.",
        most_fields=MOST_FIELDS,
    ),
    shape="object",
)


class FieldRow(QWidget):
    """One field with its label, description and error."""

    def __init__(self, form: QWidget, field: Field, given: Any, prefill: bool) -> None:
        super().__init__(form)  # A later change of parent would style each control again.
        self.field = field
        self._given = given
        use_default = given is UNSET and prefill and field.default is not None
        self.input = input_for(field, field.default if use_default else given)
        self._first_text = self.input.text()
        self.error = label(role="error", shrinks=True)
        self.error.hide()
        control = self.input.widget
        control.setAccessibleName(field.label)
        control.setAccessibleDescription(field.description[:1000])
        for signal in self.input.changed:
            signal.connect(self.error.hide)

        layout = column(spacing=4)
        if not isinstance(control, QCheckBox):
            need = [label(tr("required"), "muted", wrap=False)] if field.required else []
            layout.addLayout(row(ElidedLabel(field.label, "heading"), *need, None))
        layout.addWidget(control)
        if field.description:
            about = label(one_line(field.description, 600), "muted", selectable=True, shrinks=True)
            about.setToolTip(tip(field.description[:4000]) if len(field.description) > 600 else "")
            layout.insertWidget(1, about)
        layout.addWidget(self.error)
        self.setLayout(layout)

    def value(self) -> Any:
        """`UNSET` for an empty optional field. A wrong value is marked, and raises `ValueError`."""
        text = self.input.text()
        if self._given is not UNSET and text == self._first_text:
            return self._given
        blank = not (text if self.field.kind == "text" and not self.field.format else text.strip())
        if blank and not self.field.required:
            return UNSET
        try:
            return self.field.parse(text)
        except ValueError as error:
            show_or_hide(self.error, translated(str(error)))
            raise

    @property
    def is_entered(self) -> bool:
        """Whether the field holds something other than the schema's default."""
        return self._given is not UNSET or self.input.text() != self._first_text

    def as_typed(self) -> Any:
        """The nearest value to a text that does not fit the field; `UNSET` if there is no text."""
        text = scrub(self.input.text())
        if not text.strip():
            return UNSET
        try:
            return text if self.field.kind == "text" else decode(text)
        except (DecodeError, RecursionError):
            return text


class SchemaForm(QWidget):
    """Without `values` the form starts from the schema's defaults; with them, from those alone.

    With `defaults_too`, a field that `values` leaves out still starts from its default.
    """

    submitted = Signal()  # Enter in a text field

    def __init__(
        self, schema: JsonObject, values: JsonObject | None = None, *, defaults_too: bool = False
    ) -> None:
        super().__init__()
        given = values or {}
        fields = fields_of(schema)
        known = {field.name for field in fields}
        fields += [Field(name, "json", visible(name)) for name in given if name not in known]
        self._whole = len(fields) > MOST_FIELDS
        if self._whole:
            fields, given = [_WHOLE], {_WHOLE.name: given}
        self.rows = {
            field.name: FieldRow(
                self, field, given.get(field.name, UNSET), prefill=defaults_too or values is None
            )
            for field in fields
        }
        for field_row in self.rows.values():
            if field_row.input.submitted is not None:
                field_row.input.submitted.connect(self.submitted)
        self.setLayout(CachedColumn(*self.rows.values(), spacing=16))
        if self.rows:
            self.setFocusProxy(next(iter(self.rows.values())).input.widget)

    def carried_over(self, schema: JsonObject) -> tuple[JsonObject, JsonObject]:
        """What was entered, as values for a changed schema, and what that has no field for."""
        if self._whole:
            return self.values() or {}, {}
        fields = {field.name: field for field in fields_of(schema)}
        kept: JsonObject = {}
        dropped: JsonObject = {}
        for name, field_row in self.rows.items():
            if not field_row.is_entered or (value := field_row.as_typed()) is UNSET:
                continue
            field = fields.get(name, field_row.field)
            with suppress(ValueError):  # A text that does not fit is kept as it was typed.
                value = field.parse(field_row.input.text())
            (kept if name in fields else dropped)[name] = value
        return kept, dropped

    def values(self, *, regardless: bool = False) -> JsonObject | None:
        """What was entered, or None after marking each mistake and going to the first.

        A given value that was not touched comes back exactly as it was, and unchecked. With
        `regardless`, a mistake is marked and still returned, for the server to judge.
        """
        values: JsonObject = {}
        wrong: list[FieldRow] = []
        for name, field_row in self.rows.items():
            try:
                if (value := field_row.value()) is not UNSET:
                    values[name] = value
            except ValueError:
                if not regardless or self._whole:
                    wrong.append(field_row)
                elif (value := field_row.as_typed()) is not UNSET:
                    values[name] = value
        if wrong:
            wrong[0].input.widget.setFocus()
            scroll_to(wrong[0])
            return None
        return (values.get(_WHOLE.name) or {}) if self._whole else values


def scroll_to(widget: QWidget) -> None:
    """Bring a field into view, also once the error labels have taken their room."""
    for delay in (0, 50):
        QTimer.singleShot(delay, widget, lambda: _scroll_to(widget))


def _scroll_to(widget: QWidget) -> None:
    parent = widget.parentWidget()
    while parent and not isinstance(parent, QScrollArea):
        parent = parent.parentWidget()
    if isinstance(parent, QScrollArea):
        parent.ensureWidgetVisible(widget)
