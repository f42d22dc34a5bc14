"""The line above a chat that names its project."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import tr
from doorsill.core.messages.projects import Project
from doorsill.core.text import visible
from doorsill.desktop.kit.parts import Glyph
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import ElidedLabel, button, row


class ProjectBar(QWidget):
    def __init__(self, theme: Theme, open_settings: Callable[[], object]) -> None:
        super().__init__()
        self.name, self.folder = ElidedLabel(role="heading"), ElidedLabel(role="muted")
        settings = button(tr("Project settings"), open_settings, "quiet")
        parts = (Glyph(theme, "folder"), self.name, self.folder, settings)
        self.setLayout(row(*parts, margin=(16, 6, 12, 2), grow=[self.folder]))

    def show_project(self, project: Project | None) -> None:
        self.setVisible(project is not None)
        if project:
            self.name.setText(visible(project.name))
            self.folder.setText(visible(project.folder and short_path(project.folder)))
