"""The arguments of a prompt or a resource template, with the server's suggestions."""

from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QBoxLayout, QListWidget, QWidget

from doorsill.core.formats.uri_templates import expand_template, template_variables
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.resources import Complete
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.forms.form import FieldRow, SchemaForm
from doorsill.desktop.kit.text import GrowingEdit
from doorsill.desktop.kit.widgets import ENTER_KEYS, column, single_shot

DEBOUNCE_MS = 150
SHOWN_SUGGESTIONS = 5


class ArgumentForm(QWidget):
    """`item` is a prompt or a resource template, in MCP's own spelling."""

    submitted = Signal()
    changed = Signal()

    def __init__(self, context: Context, server: str, item: JsonObject, project: str = "") -> None:
        super().__init__()
        self._server = server
        self._project = project
        self._template: str = item.get("uriTemplate") or ""
        self._ref = (
            {"type": "ref/resource", "uri": self._template}
            if self._template
            else {"type": "ref/prompt", "name": item.get("name")}
        )
        self._current: FieldRow | None = None
        self._asking = LatestCommand(context.engine, self)
        self._offered: list[str] = []
        self._timer = single_shot(self, DEBOUNCE_MS, self._ask)

        self._form = SchemaForm(_schema(item))
        self._form.submitted.connect(self.submitted)
        self.rows = self._form.rows
        self.suggestions = QListWidget(self)
        self.suggestions.setAccessibleName(tr("Suggestions"))
        self.suggestions.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.suggestions.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.suggestions.clicked.connect(lambda index: self.pick(index.row()))
        self.suggestions.hide()
        for field_row in self.rows.values():
            field_row.input.widget.installEventFilter(self)
            field_row.input.changed[0].connect(lambda typed_in=field_row: self._edited(typed_in))
        if self.rows:
            self.setFocusProxy(next(iter(self.rows.values())).input.widget)
        self.setLayout(column(self._form))

    def value(self) -> dict[str, str] | str | None:
        """A prompt's arguments or a template's address; None after marking what is missing."""
        self._close_suggestions()
        values = self._form.values()
        if values is not None and self._template:
            return expand_template(self._template, values)
        return values

    def pick(self, number: int) -> None:
        edit = self._current and self._current.input.widget
        if isinstance(edit, GrowingEdit):
            edit.setText(self._offered[number])
            edit.moveCursor(QTextCursor.MoveOperation.End)
        self._close_suggestions()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            entered = next(each for each in self.rows.values() if each.input.widget is watched)
            if entered is not self._current:
                self._suggest_for(entered)
        elif event.type() == QEvent.Type.KeyPress and self.suggestions.isVisible():
            return self._steer(cast(QKeyEvent, event).key())
        return False

    def _steer(self, key: int) -> bool:
        number = self.suggestions.currentRow()
        if key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            step = 1 if key == Qt.Key.Key_Down else -1
            self.suggestions.setCurrentRow(max(number + step, -1) % len(self._offered))
        elif key in ENTER_KEYS and number >= 0:
            self.pick(number)
        elif key == Qt.Key.Key_Escape:
            self._close_suggestions()
        else:
            return False
        return True

    def _edited(self, field_row: FieldRow) -> None:
        self.changed.emit()
        self._suggest_for(field_row)

    def _suggest_for(self, field_row: FieldRow) -> None:
        if field_row is not self._current:
            self._close_suggestions()
        self.suggestions.setCurrentRow(-1)
        self._current = field_row
        self._asking.cancel()
        if not self.suggestions.isHidden():
            # Until the server answers, only what fits the new text can be picked.
            typed = field_row.input.text().casefold()
            self._offer([each for each in self._offered if each.casefold().startswith(typed)])
        self._timer.start()

    def _close_suggestions(self) -> None:
        self._timer.stop()
        self._asking.cancel()
        self.suggestions.hide()

    def _ask(self) -> None:
        assert self._current
        texts = {name: field_row.input.text() for name, field_row in self.rows.items()}
        name = self._current.field.name
        others = {key: text for key, text in texts.items() if text and key != name}
        command = Complete(self._server, self._ref, name, texts[name], others, self._project)
        # A failure is ignored, because the form works without suggestions.
        self._asking.send(command, self._offer, lambda _: None)

    def _offer(self, values: list[str]) -> None:
        assert self._current
        number = self.suggestions.currentRow()
        marked = self._offered[number] if number >= 0 else None
        self._offered = [] if values == [self._current.input.text()] else values
        self.suggestions.clear()
        self.suggestions.addItems([visible(one_line(value, 200)) for value in self._offered])
        if marked in self._offered:  # A late answer must not change what Enter is about to pick.
            self.suggestions.setCurrentRow(self._offered.index(marked))
        if self._offered:
            cast(QBoxLayout, self._current.layout()).addWidget(self.suggestions)
            shown = min(len(self._offered), SHOWN_SUGGESTIONS)
            self.suggestions.setFixedHeight(shown * self.suggestions.sizeHintForRow(0) + 6)
        self.suggestions.setVisible(bool(self._offered))


def _schema(item: JsonObject) -> JsonObject:
    if "uriTemplate" in item:
        variables = template_variables(item["uriTemplate"]).items()
        arguments = [{"name": name, "required": needed} for name, needed in variables]
    else:
        listed = item.get("arguments")
        arguments = [
            each
            for each in (listed if isinstance(listed, list) else ())
            if isinstance(each, dict) and isinstance(each.get("name"), str)
        ]
    return {
        "properties": {
            each["name"]: {"type": "string"}
            | {key: each[key] for key in ("title", "description") if each.get(key)}
            for each in arguments
        },
        "required": [each["name"] for each in arguments if each.get("required")],
    }
