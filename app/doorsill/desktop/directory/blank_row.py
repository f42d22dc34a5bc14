"""The control for one blank of a listing: a picker, a key field, a choice or a line of text."""

from msgspec import UNSET
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from doorsill.core.errors import ConfigError
from doorsill.core.formats.forms import Choice, Field
from doorsill.core.language import tr, translated
from doorsill.core.messages.directory import Blank
from doorsill.core.text import sentences, visible
from doorsill.desktop.forms.inputs import input_for
from doorsill.desktop.kit.file_pickers import pick_path
from doorsill.desktop.kit.links import open_link
from doorsill.desktop.kit.picker import Picker
from doorsill.desktop.kit.text import GrowingEdit
from doorsill.desktop.kit.widgets import ElidedLabel, button, column, label, row, show_or_hide
from doorsill.directory.filling import checked_value, is_in_environment


class BlankRow(QWidget):
    changed = Signal()
    submitted = Signal()

    def __init__(self, blank: Blank) -> None:
        super().__init__()
        self.blank = blank
        field = Field(
            blank.name,
            "choice" if blank.choices else "text",
            blank.title,
            required=not blank.optional,
            secret=blank.kind == "secret",
            choices=tuple(Choice(choice, visible(choice)) for choice in blank.choices),
        )
        self._input = input_for(field, blank.default or UNSET)
        self.control = self._input.widget
        self.control.setAccessibleName(translated(blank.title))
        self.setFocusProxy(self.control)
        self.error = label(role="error", shrinks=True)
        for signal in self._input.changed:
            signal.connect(self._note_change)
        if self._input.submitted is not None:
            self._input.submitted.connect(self.submitted)
        line = row(self.control, grow=[self.control])
        if blank.kind in ("folder", "file"):
            self.action = button(self._picker_words(), self._pick)
            line.addWidget(self.action)
        elif blank.link:
            self.action = button(tr("Get a key…"), lambda: open_link(self, blank.link))
            self.action.setToolTip(blank.link)
            line.addWidget(self.action)
        need = label(tr("optional") if blank.optional else "", "muted")
        about = label(self._about(), "muted", selectable=True, shrinks=True)
        title = row(ElidedLabel(translated(blank.title), "heading"), need, None)
        self.setLayout(column(title, about, line, self.error, spacing=4))
        about.setHidden(not about.text())
        self.error.hide()

    def text(self) -> str:
        if isinstance(self.control, Picker) and self._input.text():
            offered = (*self.blank.choices, self.blank.default)
            return offered[self.control.currentIndex() - 1]
        return self._input.text().strip()

    def value(self) -> str | None:
        """The value, or None once a mistake in it has been marked."""
        try:
            return checked_value(self.blank, self.text())
        except ConfigError as error:
            show_or_hide(self.error, visible(translated(str(error))))
            return None

    def _note_change(self, *_: object) -> None:
        self.error.hide()
        self.changed.emit()

    def _about(self) -> str:
        blank, more = self.blank, ""
        if is_in_environment(blank):
            more = tr("{name} is set in the environment, and that value is used.", name=blank.name)
        elif blank.kind == "secret":
            more = tr("It is kept in the system keyring, for this server alone.")
        elif blank.repeated and blank.kind == "text":
            more = tr("Put each on its own line. Shift+Enter starts a new line.")
        return sentences(translated(blank.about), more)

    def _picker_words(self) -> str:
        if self.blank.kind == "file":
            return tr("Choose a file…")
        return tr("Add a folder…") if self.blank.repeated else tr("Choose a folder…")

    def _pick(self) -> None:
        def take(path: str) -> None:
            if isinstance(self.control, GrowingEdit):
                kept = self.text().splitlines() if self.blank.repeated else []
                self.control.setText("\n".join(dict.fromkeys([*kept, path])))
                self.control.setFocus()

        pick_path(self, self._picker_words().rstrip("…"), take, folder=self.blank.kind == "folder")
