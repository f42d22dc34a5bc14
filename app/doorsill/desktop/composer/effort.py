"""The effort picker, beside the model."""

from doorsill.core.language import tr
from doorsill.core.messages.settings import ChangeSettings, SettingsChanged
from doorsill.desktop.composer.models import MenuPicker
from doorsill.desktop.context import Context

ABOUT = tr("How hard Claude thinks. A model without this level uses its own.")
LEVELS = {
    "default": tr("The model’s own"),
    "low": tr("Low"),
    "medium": tr("Medium"),
    "high": tr("High"),
    "xhigh": tr("Extra high"),
    "max": tr("Maximum"),
}


class EffortPicker(MenuPicker):
    def __init__(self, context: Context) -> None:
        super().__init__(context.theme, tr("Effort"))
        self._engine = context.engine
        self.clicked.connect(self._pop_up)
        self._engine.on(SettingsChanged, lambda _: self._show_level(), self)
        self._show_level()

    def _show_level(self) -> None:
        self._level = self._engine.settings.effort
        self.setText(tr("Effort") if self._level == "default" else LEVELS[self._level])
        self.show_lock(self._engine.owner_of_lock("effort"), ABOUT)
        self.setAccessibleDescription(LEVELS[self._level])

    def _pop_up(self) -> None:
        self.offer(LEVELS, self._level, self._pick, tr("Effort in all chats"))

    def _pick(self, level: str) -> None:
        self._engine.send(ChangeSettings({"effort": level}))
