"""One setting's line: its title, its help, its control and what is wrong with it."""

from collections.abc import Callable

from msgspec import inspect
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from doorsill.core.formats.account_words import PROVIDER_NAMES
from doorsill.core.formats.policy_words import locked_by
from doorsill.core.language import tr, translated
from doorsill.core.messages.account import BUILT_IN_MODELS
from doorsill.core.text import visible
from doorsill.desktop.kit.picker import Picker
from doorsill.desktop.kit.text import GrowingEdit
from doorsill.desktop.kit.widgets import column, label, row, show_or_hide
from doorsill.desktop.settings.declared import Setting

# English: each language is named in its own words.
_LANGUAGES = {"en": "English", "fr": "Français"}
CHOICE_NAMES = (
    {
        "default": tr("Default"),
        "low": tr("Low"),
        "medium": tr("Medium"),
        "high": tr("High"),
        "xhigh": tr("Extra high"),
        "max": tr("Max"),
        "system": tr("System"),
        "light": tr("Light"),
        "dark": tr("Dark"),
    }
    | _LANGUAGES
    | {str(key): translated(name) for key, name in PROVIDER_NAMES.items()}
)
EXAMPLES = {
    "custom_headers": tr("X-Team: research, one on each line"),
    "model_prices": tr("my-model = 3 / 15, one on each line"),
    "model_aliases": tr("my-deployment = claude-sonnet-5-6, one on each line"),
}


class SettingLine(QWidget):
    """Every control is read and set as text."""

    finished = Signal()  # the user has made a choice, or pressed Enter

    text: Callable[[], str]
    _set_text: Callable[[str], object]

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.setting = setting
        self.saved: str | None = ""  # None: the last save failed
        self.problem = label(role="error", selectable=True)
        self.control = self._control()
        table = f"{setting.table.title}: " if setting.table else ""
        self.control.setAccessibleName(table + setting.title)
        self.control.setAccessibleDescription(setting.description)
        self.lock = label()
        self.lock.hide()
        about = label(setting.description, "muted")
        words = column(label(setting.title), about, self.lock, spacing=2)
        if isinstance(self.control, GrowingEdit) or setting.key == "base_url":
            line = column(words, self.control, spacing=6)
        else:
            line = row(words, self.control, spacing=24, grow=[words])
            line.setAlignment(self.control, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(column(line, self.problem, spacing=4))
        self.problem.hide()
        self.saved = self.text()

    @property
    def edited(self) -> bool:
        return self.text() != self.saved

    def show_saved(self, text: str) -> None:
        if text != self.text():
            self._set_text(text)
        self.saved = self.text()
        self.complain("")

    def show_lock(self, owner: str) -> None:
        show_or_hide(self.lock, locked_by(owner) if owner else "")
        self.control.setEnabled(not owner)

    def complain(self, problem: str) -> None:
        show_or_hide(self.problem, visible(problem))

    def _control(self) -> QWidget:
        setting = self.setting
        if isinstance(setting.kind, inspect.BoolType):
            box = QCheckBox()
            box.setProperty("role", "bare")
            box.clicked.connect(self.finished)
            self.text = lambda: setting.text_of(box.isChecked())
            self._set_text = lambda text: box.setChecked(text == "true")
            return box
        if isinstance(setting.kind, inspect.LiteralType):
            return self._picker(setting.choices)
        if setting.key == "model":
            picker = Picker(setting.title)
            picker.setLineEdit(typed := QLineEdit())
            typed.setAccessibleName(setting.title)
            picker.setCompleter(None)  # type: ignore[arg-type]
            picker.setInsertPolicy(Picker.InsertPolicy.NoInsert)
            picker.setMinimumContentsLength(18)
            picker.addItems([model.id for model in BUILT_IN_MODELS])
            picker.activated.connect(self.finished)
            self.text, self._set_text = picker.currentText, picker.setEditText
            return picker
        if setting.is_list or setting.separator or setting.key == "system_prompt":
            area = GrowingEdit(fewest_lines=6 if setting.key == "system_prompt" else 1)
            example = tr("example.com, one on each line") if setting.is_list else ""
            area.setPlaceholderText(EXAMPLES.get(setting.key, example))
            area.submitted.connect(lambda: area.insertPlainText("\n"))
            self.text, self._set_text = area.text, area.setText
            return area
        field = QLineEdit()
        if setting.is_number:
            field.setAlignment(Qt.AlignmentFlag.AlignRight)
            field.setFixedWidth(112)
        elif setting.key != "base_url":
            field.setFixedWidth(200)
        field.returnPressed.connect(self.finished)
        self.text, self._set_text = field.text, field.setText
        return field

    def _picker(self, values: tuple[str, ...]) -> Picker:
        picker = Picker(self.setting.title)
        picker.addItems([CHOICE_NAMES[value] for value in values])
        if self.setting.key == "provider":
            picker.setMinimumContentsLength(20)
        picker.activated.connect(self.finished)
        self.text = lambda: values[picker.currentIndex()]
        self._set_text = lambda text: picker.setCurrentIndex(values.index(text))
        return picker
