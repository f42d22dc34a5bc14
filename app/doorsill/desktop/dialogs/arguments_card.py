"""A call's arguments in the consent dialog. An edit is shown again before it can be allowed."""

from functools import partial

from msgspec.json import encode
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from doorsill.core.formats.forms import defaults_left_out, fields_of
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.rules import ConsentQuestion
from doorsill.desktop.dialogs.call_view import CallView
from doorsill.desktop.dialogs.tool_summary import tool_summary
from doorsill.desktop.forms.form import SchemaForm
from doorsill.desktop.kit.parts import discard, framed
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import button, column, label, row, show_or_hide
from doorsill.desktop.results.arguments import ArgumentsView
from doorsill.desktop.results.paging import Span, SpanPages
from doorsill.desktop.results.text_box import TextBox


class ArgumentsCard(QFrame):
    changed = Signal()
    unfolded = Signal(QWidget)

    def __init__(self, theme: Theme, question: ConsentQuestion) -> None:
        super().__init__()
        self.form: SchemaForm | None = None  # set while the user is editing
        self.edited: JsonObject | None = None
        self._theme, self._question = theme, question
        self._content: QWidget | None = None
        self._details: QWidget | None = None
        self._notes = {field.name: field.description for field in fields_of(question.tool.schema)}
        self.caption = label(role="muted")
        self.undo = button(tr("Undo the edit"), self.restore, "quiet")
        self.edit = button(tr("Edit"), self._start_editing, "quiet")
        self.edit.setAccessibleName(tr("Edit the arguments"))
        self.about = button(tr("About this tool"), self._toggle_details, "quiet")
        self._code: QWidget | None = None
        buttons = row(None, self.undo, self.edit, self.about, spacing=0)
        if question.scope and question.scope.code:
            self.script = button(
                tr("Show the script"), partial(self._toggle_code, question.scope.code), "quiet"
            )
            buttons.addWidget(self.script)
        self._box = column(self.caption, buttons, spacing=4)
        self.setLayout(self._box)
        self._show_values()

    @property
    def arguments(self) -> JsonObject:
        return self._question.arguments if self.edited is None else self.edited

    def finish(self) -> None:
        """Leave the form, unless it has mistakes, which it then shows."""
        if self.form and (values := self.form.values()) is not None:
            # As JSON, since Python takes true for 1.
            same = len({encode(v, order="sorted") for v in (values, self._question.arguments)}) == 1
            self.edited = None if same else values
            self._show_values()

    def restore(self) -> None:
        """Drop the open form, or else the finished edit."""
        self.edited = self.edited if self.form else None
        self._show_values()

    def _start_editing(self) -> None:
        self.form = SchemaForm(self._question.tool.schema, self.arguments)
        self.form.submitted.connect(self.finish)
        self._show(self.form, tr("You will see the result of your edit before you allow it."))

    def _show_values(self) -> None:
        self.form, question = None, self._question
        marks = [text for crossing in question.crossings for text in crossing.texts]
        write = question.undo.write if question.undo and self.edited is None else None
        view = CallView(self._theme, question.tool.name, self.arguments, marks, write)
        edited = tr("As you edited it, for this one call. Claude is told what ran.")
        self._show(view, "" if self.edited is None else edited)

    def _show(self, content: QWidget, caption: str) -> None:
        if self._details:
            self._toggle_details()
        discard(self._content)
        self._content = content
        self._box.insertWidget(1, content)
        content.lower()  # The tab order follows the order of the children.
        content.show()
        show_or_hide(self.caption, caption)
        self.edit.setVisible(not self.form and bool(self._notes or self._question.arguments))
        self.undo.setVisible(not self.form and self.edited is not None)
        self.changed.emit()

    def _toggle_code(self, code: str) -> None:
        self.script.setText(tr("Show the script") if self._code else tr("Hide the script"))
        if self._code:
            discard(self._code)
            self._code = None
            return
        self._code = TextBox(self._theme, SpanPages([Span(code)]), tr("The script"), "python")
        self._box.addWidget(self._code)
        self._code.show()
        self.unfolded.emit(self.script)

    def _toggle_details(self) -> None:
        """The details are the tool's description and hints, and its types and defaults."""
        self.about.setText(tr("About this tool") if self._details else tr("Hide the details"))
        if self._details:
            discard(self._details)
            self._details = None
            return
        tool = self._question.tool
        defaults = defaults_left_out(tool.schema, self.arguments)
        self._details = framed(
            "card",
            tool_summary(tool, own_server=self._question.own_server),
            ArgumentsView(self._theme, self.arguments, defaults=defaults, notes=self._notes),
        )
        self._box.addWidget(self._details)
        self._details.show()
        self.unfolded.emit(self.about)
