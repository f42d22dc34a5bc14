"""A warning that something is missing from this computer, with the button that installs it."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal

from doorsill.core.formats.addon_words import lacking_words
from doorsill.core.language import translated
from doorsill.core.messages.addons import (
    AddonsChanged,
    AddonStatus,
    CheckRuntimes,
    ListAddons,
    MissingRuntimes,
)
from doorsill.desktop.addons.install_button import InstallButton
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.parts import Callout
from doorsill.desktop.kit.widgets import ButtonRole


class AddonNotice(Callout):
    """The notice is hidden while nothing is missing, and checks again when an add-on changes."""

    updated = Signal()
    provided = Signal()  # The offered add-ons have been installed.

    def __init__(
        self, context: Context, role: ButtonRole = "", *, offers_only: bool = False
    ) -> None:
        """With `offers_only`, the notice leaves out the problems that no add-on can fix."""
        super().__init__(context.theme, most_lines=8)
        self._latest = LatestCommand(context.engine, self)
        self._offers_only = offers_only
        self._ask: Callable[[], None] = lambda: None
        self.offered: Sequence[AddonStatus] = ()
        self.control = InstallButton(context, role)
        self.attach(self.control)
        context.engine.on(AddonsChanged, lambda _: self._ask(), self)

    def check(self, command: CheckRuntimes) -> None:
        """Show what these servers lack."""
        self._ask = lambda: self._latest.send(command, self._show, lambda _: self.clear())
        self._ask()

    def require(self, name: str) -> None:
        """Offer this add-on, unless it or the user's own copy is there."""

        def show(addons: list[AddonStatus]) -> None:
            self._show(MissingRuntimes(tuple(addon for addon in addons if not addon.usable)))

        self._ask = lambda: self._latest.send(ListAddons((name,)), show, lambda _: self.clear())
        self._ask()

    def clear(self) -> None:
        self._ask, self.offered = lambda: None, ()
        self._latest.cancel()
        self._show(MissingRuntimes())

    def _show(self, missing: MissingRuntimes) -> None:
        before, self.offered = self.offered, missing.addons
        problems = () if self._offers_only else missing.problems
        self.say("\n".join([*map(lacking_words, missing.addons), *map(translated, problems)]))
        self.control.offer(missing.addons)
        self.control.setVisible(any(not addon.obstacle for addon in missing.addons))
        self.updated.emit()
        if before and not missing.addons:
            self.provided.emit()
