"""Asking for a chat's new title."""

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from doorsill.core.language import tr
from doorsill.core.messages.chats import Chat, RenameChat
from doorsill.core.text import scrub, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row, show_or_hide


class RenameDialog(QDialog):
    def __init__(self, context: Context, chat: Chat, parent: QWidget) -> None:
        super().__init__(parent)
        self._engine = context.engine
        self._chat = chat.id
        self.setWindowTitle(tr("Rename chat"))
        self.setMinimumWidth(440)
        self.field = QLineEdit(chat.title)
        self.field.setAccessibleName(tr("Title"))
        self.field.selectAll()
        self.problem = label(role="error")
        save = button(tr("Rename"), self._save, "primary")
        buttons = row(STRETCH, button(tr("Cancel"), self.reject), save)
        heading = label(tr("Rename chat"), "title")
        self.setLayout(column(heading, self.field, self.problem, buttons, spacing=12, margin=24))
        save.setDefault(True)
        self.problem.hide()

    def _save(self) -> None:
        command = RenameChat(self._chat, scrub(self.field.text()))
        self._engine.send(command, lambda _: self.accept(), self._refused, owner=self)

    def _refused(self, problem: str) -> None:
        show_or_hide(self.problem, visible(problem))
        self.field.setFocus()
