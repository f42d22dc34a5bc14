"""A server asks the user to fill in a form."""

from PySide6.QtWidgets import QWidget

from doorsill.core.formats.diffs import diff_start
from doorsill.core.formats.overwrite_words import shown_question
from doorsill.core.language import tr
from doorsill.core.messages.server_requests import FormAnswer, FormQuestion
from doorsill.core.text import one_line
from doorsill.desktop.context import Context
from doorsill.desktop.dialogs.base import WAKE_MS, QuestionDialog
from doorsill.desktop.forms.form import SchemaForm
from doorsill.desktop.kit.text import TextBlock, spelled_name
from doorsill.desktop.kit.widgets import button, label, row, single_shot
from doorsill.desktop.results.paging import SpanPages, diff_spans
from doorsill.desktop.results.text_box import TextBox


class FormDialog(QuestionDialog[FormQuestion]):
    """The first field takes the focus after a moment, so that no stray key or Enter answers."""

    form: SchemaForm

    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(context, parent, "edit", FormAnswer("cancel"))
        self._focus_timer = single_shot(self, 0, self._focus_first_field)
        self.note = label(role="muted")
        self.cancel = button(tr("Cancel"), self.escape)
        self.cancel.setToolTip(tr("Close this without answering"))
        self.decline = button(tr("Decline"), lambda: self.answered.emit(FormAnswer("decline")))
        self.decline.setToolTip(tr("Tell the server no"))
        self.send = self.guarded_button(tr("Accept"), self._accept, "primary")
        self.footer.addWidget(self.note)
        self.footer.addLayout(row(self.cancel, None, self.decline, self.send))

    @property
    def holds_input(self) -> bool:
        return bool(self.form.rows)

    def draw(self, question: FormQuestion) -> None:
        server = spelled_name(question.server)
        self.form = SchemaForm(question.schema)
        self.form.submitted.connect(self.send.click)
        self.note.setText(
            tr(
                "Accept sends your answers to {server}. A server should never ask for a "
                "password or a key here.",
                server=one_line(server, 40),
            )
            if self.form.rows
            else tr("Accept tells {server} to go ahead.", server=one_line(server, 40))
        )
        message = shown_question(question.message).strip()
        start = diff_start(message)
        parts: list[QWidget] = [TextBlock(tr("The server’s message"), message[:start].rstrip())]
        if start is not None:
            diff = SpanPages(diff_spans(message[start:]))
            parts.append(TextBox(self.context.theme, diff, tr("The change")))
        self.set_content(
            tr("{server} has a question", server=server),
            self.server_subheading(question.chat),
            *parts,
            self.form,
        )

    def restart_guard(self) -> None:
        super().restart_guard()
        self._focus_timer.start(WAKE_MS)

    def _focus_first_field(self) -> None:
        if self.form.rows and self.focusWidget() is self.body:
            self.form.setFocus()

    def _accept(self) -> None:
        if (values := self.form.values()) is not None:
            self.answered.emit(FormAnswer("accept", values))
