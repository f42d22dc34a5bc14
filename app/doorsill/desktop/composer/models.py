"""The model picker, and the menu button that it shares with the effort picker."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QMenu, QToolButton

from doorsill.core.formats.policy_words import locked_by
from doorsill.core.language import tr
from doorsill.core.messages.account import BUILT_IN_MODELS, ListModels, Model
from doorsill.core.text import one_line, scrub, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import literal, tip


def _caption(model: Model) -> str:
    return literal(visible(one_line(model.name or model.id, 40)))


class MenuPicker(QToolButton):
    """A name with an arrow, which offers its choices in a menu above it."""

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self._menu: QMenu | None = None
        self.setProperty("role", "picker")
        self.setAccessibleName(name)
        self.setIcon(icon(theme, "chevron-down"))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # puts the arrow after the name

    def show_lock(self, owner: str, usual_tip: str = "") -> None:
        self.setEnabled(not owner)
        self.setToolTip(tip(locked_by(owner)) if owner else usual_tip)

    def offer(
        self,
        captions: dict[str, str],
        chosen: str,
        pick: Callable[[str], object],
        note: str = "",
        last: tuple[str, Callable[[], object]] | None = None,
    ) -> None:
        from PySide6.QtGui import QActionGroup

        self._menu = menu = self._menu or QMenu(self.window())
        menu.setAccessibleName(self.accessibleName())
        menu.clear()
        if note:
            menu.addAction(note).setEnabled(False)
        group = menu.findChild(QActionGroup) or QActionGroup(menu)
        for key, caption in captions.items():
            action = menu.addAction(caption)
            action.setCheckable(True)
            action.setActionGroup(group)
            action.setChecked(key == chosen)
            action.triggered.connect(lambda _=False, key=key: pick(key))
        if last:
            menu.addSeparator()
            menu.addAction(last[0]).triggered.connect(lambda: last[1]())
        size = menu.sizeHint()
        menu.popup(self.mapToGlobal(QPoint(self.width() - size.width(), -size.height() - 4)))
        menu.setActiveAction(group.checkedAction())


class ModelPicker(MenuPicker):
    """Offers the built-in models at once, and the endpoint's own when they have been fetched."""

    picked = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__(context.theme, tr("Model"))
        self._engine = context.engine
        self._models: Sequence[Model] = BUILT_IN_MODELS
        self.model = ""
        self.clicked.connect(self._open)

    def show_model(self, model: str) -> None:
        owner = self._engine.owner_of_lock("model")
        self.show_lock(owner)
        self.model = model = self._engine.settings.model if owner else model
        current = next(choice for choice in self._choices() if choice.id == model)
        self.setText(_caption(current))
        self.setAccessibleDescription(current.name)

    def _choices(self) -> list[Model]:
        if any(model.id == self.model for model in self._models):
            return list(self._models)
        known = (model for model in BUILT_IN_MODELS if model.id == self.model)
        return [next(known, Model(self.model, self.model)), *self._models]

    def _open(self) -> None:
        self._pop_up()
        # If the endpoint cannot list its models, the menu keeps those that it has.
        self._engine.send(ListModels(), self._take_models, lambda _: None, owner=self)

    def _pop_up(self) -> None:
        from doorsill.core.formats.model_words import PRICE_UNIT, model_summary

        settings = self._engine.settings
        # A menu puts what follows a tab in a second column.
        captions = {
            m.id: f"{_caption(m)}\t{model_summary(m.id, settings)}" for m in self._choices()
        }
        another = (tr("Another model…"), self._ask_for_id)
        self.offer(captions, self.model, self._pick, tr(PRICE_UNIT), another)

    def _ask_for_id(self) -> None:
        from PySide6.QtWidgets import QInputDialog

        dialog = QInputDialog(self.window())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(tr("Another model"))
        dialog.setLabelText(tr("Type the ID of any model or deployment that your provider offers."))
        dialog.setOkButtonText(tr("Use this model"))
        dialog.setTextValue(self.model)
        dialog.textValueSelected.connect(self._pick_typed)
        dialog.open()

    def _pick_typed(self, text: str) -> None:
        if model := scrub(text).strip().strip("\"'`"):
            self._pick(model)

    def _take_models(self, models: list[Model]) -> None:
        if models and models != list(self._models):
            self._models = models
            self.show_model(self.model)
            if self._menu and self._menu.isVisible():
                self._menu.hide()
                self._pop_up()

    def _pick(self, model: str) -> None:
        self.show_model(model)
        self.picked.emit(model)
