"""Writing a new skill, or editing the SKILL.md of one of Doorsill's own."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from doorsill.core.language import tr
from doorsill.core.messages.skills import SaveSkill
from doorsill.core.text import scrub
from doorsill.desktop.context import Context
from doorsill.desktop.kit.parts import Callout, fit_screen
from doorsill.desktop.kit.theme import code_font
from doorsill.desktop.kit.widgets import STRETCH, button, column, exact_text, label, row

TEMPLATE = tr("""---
name: my-skill
description: Say what this skill does, and when Claude should use it.
---

Write the steps that Claude should follow.
""")
_ABOUT = tr("Claude always sees the name and the description, and reads the rest when it needs it.")
_UNSAVED = tr("Your changes are not saved. Cancel again to drop them.")


class SkillEditor(QDialog):
    saved = Signal(str)  # the skill's name

    def __init__(
        self, context: Context, parent: QWidget, folder: str = "", text: str = TEMPLATE
    ) -> None:
        super().__init__(parent)
        self._engine = context.engine
        self._folder = folder
        self._before = text
        self.setWindowTitle(title := tr("Edit skill") if folder else tr("New skill"))
        self.text = QPlainTextEdit(text, tabChangesFocus=True)
        self.text.setAccessibleName("SKILL.md")
        self.text.setFont(code_font())
        self.problem = Callout(context.theme, failure=True)
        self.save_button = button(tr("Save"), self._save, "primary")
        buttons = row(STRETCH, button(tr("Cancel"), self.reject), self.save_button)
        heading = column(label(title, "title"), label(_ABOUT, "muted"), spacing=2)
        self.setLayout(column(heading, self.text, self.problem, buttons, spacing=12, margin=24))
        fit_screen(self, 720, 600, context.theme.zoom)

    def reject(self) -> None:
        document = self.text.document()
        if document.isModified():
            document.setModified(False)
            self.problem.say(_UNSAVED)
        else:
            super().reject()

    def _save(self) -> None:
        self.save_button.setEnabled(False)
        command = SaveSkill(scrub(exact_text(self.text.document())), self._folder, self._before)
        self._engine.send(command, self._finish, self._refused, owner=self)

    def _finish(self, name: str) -> None:
        self.saved.emit(name)
        self.accept()

    def _refused(self, why: str) -> None:
        self.save_button.setEnabled(True)
        self.problem.say(why)
