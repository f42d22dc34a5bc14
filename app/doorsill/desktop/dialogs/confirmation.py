"""The dialog for a question that is answered with yes or no."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from doorsill.core.language import tr, translated
from doorsill.core.language.labels import with_translated_labels
from doorsill.core.messages.base import Confirmation
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.dialogs.base import QuestionDialog
from doorsill.desktop.kit.parts import discard, framed
from doorsill.desktop.kit.text import TextBlock, spelled_name
from doorsill.desktop.kit.theme import code_font
from doorsill.desktop.kit.widgets import ButtonRole, button, literal, row


class ConfirmationDialog(QuestionDialog[Confirmation]):
    def __init__(self, context: Context, parent: QWidget, role: ButtonRole = "primary") -> None:
        super().__init__(context, parent, "info", False)
        self.no = button("", self.escape)
        self.yes = self.guarded_button("", lambda: self.answered.emit(True), role)
        self.footer.addLayout(row(None, self.no, self.yes))

    def draw(self, question: Confirmation) -> None:
        self.no.setText(literal(translated(question.no)))
        self.yes.setText(literal(translated(question.yes)))
        parts: list[QWidget] = [TextBlock(tr("Explanation"), translated(question.text))]
        if details := question.verbatim:
            details = with_translated_labels(details) if question.is_launch else details
            parts.append(framed("well", TextBlock(tr("Details"), details, font=code_font())))
        chat = self.context.reader.chat(question.chat) if question.chat else None
        where = tr("Doorsill asks in a chat") if chat else ""
        if chat and chat.title:
            where = tr("Doorsill asks in “{title}”", title=visible(one_line(chat.title, 60)))
        self.set_content(spelled_name(translated(question.title)), where, *parts)


def confirm(
    context: Context,
    parent: QWidget,
    question: Confirmation,
    answered: Callable[[bool], object],
    role: ButtonRole,
    closed: Callable[[], object] = lambda: None,
) -> None:
    """Ask one of the window's own questions. Closing the dialog does not count as an answer."""
    dialog = ConfirmationDialog(context, parent, role)
    for ended in (dialog.answered, dialog.closed):
        ended.connect(lambda _: discard(dialog))
    dialog.answered.connect(lambda yes: answered(yes))
    dialog.closed.connect(lambda _: closed())
    dialog.setModal(True)
    dialog.present(question)
