"""The tab of Settings that lists the add-ons, to install, update and remove them."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from doorsill.core.formats.addon_words import state_words, with_download
from doorsill.core.language import tr, translated
from doorsill.core.messages.addons import AddonsChanged, AddonStatus, ListAddons, RemoveAddon
from doorsill.desktop.addons.install_button import InstallButton
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.parts import ScrollArea
from doorsill.desktop.kit.widgets import STRETCH, button, column, label

_ABOUT = tr(
    "An add-on is a private copy of a program or library, which only Doorsill uses. It needs no "
    "administrator. If this computer has its own copy, Doorsill uses that one."
)


class AddonCard(QFrame):
    def __init__(self, context: Context, addon: AddonStatus) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._engine, self._name = context.engine, addon.name
        self.state = label(selectable=True)
        self.control = InstallButton(context)
        self.remove = button(tr("Remove"), self._remove)
        self.remove.setAccessibleDescription(translated(addon.title))
        self.control.buttons.insertWidget(1, self.remove)
        words = column(
            label(translated(addon.title), "heading"),
            label(translated(addon.purpose), "muted"),
            spacing=2,
        )
        self.setLayout(column(words, self.state, self.control, margin=16))

    def show_addon(self, addon: AddonStatus) -> None:
        wanted = addon.state != "installed" and not addon.own_copy
        forbidden = addon.state != "absent" and not addon.usable
        state = state_words(addon)
        self.state.setText(with_download(state, addon) if wanted or forbidden else state)
        self.control.offer([addon] if wanted else [])
        self.remove.setVisible(addon.state != "absent")
        self.control.setVisible(addon.state != "absent" or (wanted and not addon.obstacle))

    def _remove(self) -> None:
        self.control.say_problem("")
        self._engine.send(RemoveAddon(self._name), None, self.control.say_problem, owner=self)


class AddonsPage(ScrollArea):
    """The page lists the add-ons only while it is shown, since that may start the user's shell."""

    def __init__(self, context: Context) -> None:
        super().__init__(tr("Add-ons"))
        self._context = context
        self._latest = LatestCommand(context.engine, self)
        self.cards: dict[str, AddonCard] = {}
        self._about = label(tr("Loading…"), "muted")
        self._cards = column(self._about, spacing=12, margin=(0, 16, 12, 8))
        self.fill(column(self._cards, STRETCH))
        context.engine.on(AddonsChanged, lambda _: self._load(), self)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._load()

    def _load(self) -> None:
        if self.isVisible():
            self._latest.send(ListAddons(), self._list, self._about.setText)

    def _list(self, addons: list[AddonStatus]) -> None:
        self._about.setText(_ABOUT)
        for addon in addons:
            if addon.name not in self.cards:
                self.cards[addon.name] = AddonCard(self._context, addon)
                self._cards.addWidget(self.cards[addon.name])
            self.cards[addon.name].show_addon(addon)
        self.order_tabs()
