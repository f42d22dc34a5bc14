"""The control for each kind of field. Each reads back as text for `Field.parse`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec import UNSET
from PySide6.QtCore import SignalInstance
from PySide6.QtWidgets import (
    QCheckBox,
    QLineEdit,
    QWidget,
)

from doorsill.core.formats.forms import Choice, Field
from doorsill.core.language import figure, tr
from doorsill.core.text import as_text, one_line, visible
from doorsill.desktop.kit.parts import boxed
from doorsill.desktop.kit.picker import Picker
from doorsill.desktop.kit.text import GrowingEdit
from doorsill.desktop.kit.widgets import column, label, literal, tip

# A multiple choice with more options than this is typed.
MOST_BOXES = 60
# A text box takes too long to lay out more characters than this.
LONGEST_EDIT = 50_000


class Input(NamedTuple):
    """The widget for one field, with the way to read it and the signals that it emits."""

    widget: QWidget
    text: Callable[[], str]  # empty: nothing was entered
    changed: tuple[SignalInstance, ...]
    submitted: SignalInstance | None = None


def input_for(field: Field, value: Any) -> Input:
    """A control that shows `value`, which is `UNSET` for an empty one."""
    if field.kind == "boolean":
        # A check box cannot tell "no" from "left out".
        if isinstance(value, bool) or (field.required and value is UNSET):
            return _box(field, value is True)
        return _one_of(field, (Choice(True, tr("Yes")), Choice(False, tr("No"))), value)
    if field.kind == "choice":
        return _one_of(field, field.choices, value)
    if field.kind == "choices" and len(field.choices) <= MOST_BOXES:
        chosen = [] if value is UNSET else value
        offered = [choice.value for choice in field.choices]
        if isinstance(chosen, list) and all(item in offered for item in chosen):
            return _several_of(field, chosen)
    return _typed(field, "" if value is UNSET else field.text_of(value))


def _check_box(text: str, checked: bool) -> QCheckBox:
    box = QCheckBox(literal(one_line(text, 60)))
    box.setChecked(checked)
    box.setAccessibleName(text)
    box.setToolTip(tip(text))
    box.setMinimumWidth(80)
    return box


def _box(field: Field, checked: bool) -> Input:
    box = _check_box(field.label, checked)
    return Input(box, lambda: field.text_of(box.isChecked()), (box.toggled,))


def _one_of(field: Field, choices: tuple[Choice, ...], value: Any) -> Input:
    if value is not UNSET and all(choice.value != value for choice in choices):
        choices += (Choice(value, visible(as_text(value, indent=0))),)
    picker = Picker(field.label)
    blank = tr("Choose…") if field.required else tr("Not set")
    picker.offer([blank, *(one_line(choice.label, 200) for choice in choices)])
    values = [UNSET, *(choice.value for choice in choices)]
    picker.setCurrentIndex(values.index(value))

    def text() -> str:
        return field.text_of(values[picker.currentIndex()]) if picker.currentIndex() else ""

    return Input(picker, text, (picker.currentIndexChanged,))


def _several_of(field: Field, chosen: list[Any]) -> Input:
    boxes = {_check_box(c.label, c.value in chosen): c.value for c in field.choices}
    group = boxed(column(*boxes, spacing=6))
    group.setFocusProxy(next(iter(boxes)))

    def text() -> str:
        values = [value for box, value in boxes.items() if box.isChecked()]
        return field.text_of(values) if values or field.required else ""

    return Input(group, text, tuple(box.toggled for box in boxes))


def _typed(field: Field, text: str) -> Input:
    if len(text) > LONGEST_EDIT:
        note = tr(
            "{count} characters are too many to edit here. They stay as they are.",
            count=figure(f"{len(text):,}"),
        )
        return Input(label(note, "warning"), lambda: text, ())
    edit: QLineEdit | GrowingEdit
    if field.secret:
        edit = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        submitted = edit.returnPressed
    else:
        edit = GrowingEdit(code=field.kind == "json")
        submitted = edit.submitted
    if text:  # Measuring would style the box now, and again under each new parent.
        edit.setText(text)
    if field.default is None or field.secret:
        edit.setPlaceholderText(field.hint)
    elif not field.required:
        edit.setPlaceholderText(
            tr("Default: {default}", default=visible(one_line(field.text_of(field.default))))
        )
    return Input(edit, edit.text, (edit.textChanged,), submitted)
