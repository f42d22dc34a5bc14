"""One skill on the Skills page: where it is from, its text, and what can be done with it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QMessageBox, QPlainTextEdit, QWidget

from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import marked, tr, tr_in, translated
from doorsill.core.messages.projects import ReviewFolder
from doorsill.core.messages.skills import ReadSkill, RemoveSkill, Skill, SkillText, SwitchSkill
from doorsill.core.text import visible
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.parts import Callout, message_box, open_dialog
from doorsill.desktop.kit.text import TextBlock
from doorsill.desktop.kit.theme import code_font
from doorsill.desktop.kit.widgets import STRETCH, ElidedLabel, button, column, row, tip
from doorsill.desktop.skills.editor import SkillEditor

_ORIGINS = {
    "own": marked("Your own skill"),
    "program": marked("From {origin}, in {place}"),
    "project": marked("From the project's folder, in {place}"),
    "server": marked("From the server {origin}. Doorsill asks before Claude first uses it."),
}
_MANUAL = marked("Claude does not see this skill. Type /{name} in a message to use it.")


class SkillDetail(QWidget):
    saved = Signal(str)  # a skill's name
    copy_requested = Signal(str)  # a skill's folder

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._reading = LatestCommand(context.engine, self)
        self._project = ""
        self._read: SkillText | None = None
        self.skill: Skill | None = None
        self.name, self.origin = ElidedLabel(role="subtitle"), ElidedLabel(role="muted")
        self.switch = QCheckBox()
        self.switch.clicked.connect(self._switch)
        self.notice = Callout(context.theme, most_lines=3)
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName(tr("The skill's instructions"))
        self.text.setFont(code_font())
        self.files = TextBlock(tr("Other files"), "", most_lines=2)
        self.edit_button = button(tr("Edit…"), self.open_editor)
        self.remove_button = button(tr("Remove…"), self.ask_to_remove)
        self._copy = button(tr("Copy to my skills"), self._request_copy)
        self._review = button(tr("Review the folder…"), self._review_folder)
        self.fetch_button = button(tr("Show its instructions"), self._load)
        actions = (self.edit_button, self.remove_button, self._copy, self._review)
        heading = column(row(self.name, self.switch, grow=[self.name]), self.origin, spacing=2)
        footer = row(*actions, self.fetch_button, STRETCH)
        self.setLayout(
            column(heading, self.notice, self.text, self.files, footer, grow=[self.text])
        )

    def show_skill(self, skill: Skill | None, project: str) -> None:
        is_same = bool(skill and self.skill and skill.location == self.skill.location)
        self.skill, self._project = skill, project
        self.setVisible(skill is not None)
        if not skill:
            return
        self.name.setText(visible(skill.name))
        place = short_path(skill.location)
        self.origin.setText(visible(tr(_ORIGINS[skill.kind], origin=skill.origin, place=place)))
        self.origin.setToolTip(tip(visible(skill.location)))
        self.switch.setText(tr("On in this project") if project else tr_in("skill", "On"))
        self.switch.setChecked(skill.on)
        self.switch.setVisible(not skill.problem)
        manual = tr(_MANUAL, name=skill.name) if skill.manual else ""
        self.notice.say(translated(skill.problem or skill.warning) or manual)
        self.edit_button.setVisible(skill.kind == "own")
        self.remove_button.setVisible(skill.kind == "own")
        self._copy.setVisible(skill.kind in ("program", "project"))
        self._review.setVisible(skill.kind == "project")
        self.fetch_button.setVisible(skill.kind == "server")
        if not is_same or self._read is None:
            self._reading.cancel()
            self._show_text(None, skill.description)
        if skill.kind != "server":  # A server's files are fetched only when they are asked for.
            self._load()

    def open_editor(self) -> SkillEditor | None:
        if not (self.skill and self._read):
            return None
        editor = SkillEditor(self._context, self.window(), self.skill.location, self._read.text)
        editor.saved.connect(self.saved)
        open_dialog(editor)
        return editor

    def ask_to_remove(self) -> QMessageBox | None:
        if not (skill := self.skill) or skill.kind != "own":
            return None
        text = tr(
            "Remove “{name}”? Its folder is deleted, with all its files.", name=visible(skill.name)
        )
        box = message_box(self, tr("Remove skill"), text)
        remove = box.addButton(tr("Remove"), QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        command = RemoveSkill(skill.name, skill.location)
        remove.clicked.connect(lambda: self._context.engine.send(command))
        box.open()
        return box

    def _load(self) -> None:
        if self.skill:
            self._reading.send(ReadSkill(self.skill), self._show_text, self.notice.say)

    def _show_text(self, read: SkillText | None, instead: str = "") -> None:
        if read is None or read != self._read:
            self.text.setPlainText(visible(read.text if read else instead))
        self._read, files = read, read.files if read else ()
        self.edit_button.setEnabled(read is not None)
        self.files.set_text(visible(tr("Other files: {names}", names=", ".join(files))))
        self.files.setVisible(bool(files))

    def _switch(self, on: bool) -> None:
        if self.skill:
            self._context.engine.send(SwitchSkill(self.skill.name, on, self._project))

    def _request_copy(self) -> None:
        if self.skill:
            self.copy_requested.emit(self.skill.location)

    def _review_folder(self) -> None:
        self._context.engine.send(ReviewFolder(self._project, again=True))
