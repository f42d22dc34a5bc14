"""The effort picker, beside the model."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QToolButton

from doorsill.core.settings import ChangeSettings, SettingsChanged
from doorsill.desktop.context import Context
from doorsill.desktop.icons import icon

LEVELS = {
    "default": "The model's own",
    "low": "Low",
    "medium": "Medium",
    "high": "High",
    "xhigh": "Extra high",
    "max": "Maximum",
}


class EffortPicker(QToolButton):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._engine = context.engine
        self.setAccessibleName("Effort")
        self.setToolTip("How hard Claude thinks. A model without this level uses its own.")
        self.setIcon(icon(context.theme, "chevron-down"))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # puts the arrow after the name
        self.clicked.connect(self._pop_up)
        self._engine.on(SettingsChanged, self._follow_settings, self)
        self._follow_settings(self._engine.latest(SettingsChanged))

    def _follow_settings(self, event: SettingsChanged | None) -> None:
        self._level = event.settings.effort if event else "default"
        self.setText("Effort" if self._level == "default" else LEVELS[self._level])
        self.setAccessibleDescription(LEVELS[self._level])

    def _pop_up(self) -> None:
        menu = QMenu(self.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.setAccessibleName("Effort")
        menu.addAction("Effort in all chats").setEnabled(False)
        group = QActionGroup(menu)
        for level, caption in LEVELS.items():
            action = menu.addAction(caption)
            action.setCheckable(True)
            action.setActionGroup(group)
            action.setChecked(level == self._level)
            action.triggered.connect(lambda _=False, level=level: self._pick(level))
        size = menu.sizeHint()
        menu.popup(self.mapToGlobal(QPoint(self.width() - size.width(), -size.height() - 4)))
        menu.setActiveAction(group.checkedAction())

    def _pick(self, level: str) -> None:
        self._engine.send(ChangeSettings({"effort": level}))
