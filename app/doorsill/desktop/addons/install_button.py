"""The button that installs add-ons. It gives way to their progress and to Cancel."""

from collections.abc import Sequence

from PySide6.QtWidgets import QProgressBar, QWidget

from doorsill.core.formats.addon_words import progress_words
from doorsill.core.language import tr, translated
from doorsill.core.messages.addons import (
    AddonProgress,
    AddonsChanged,
    AddonStatus,
    CancelInstall,
    InstallAddons,
)
from doorsill.core.text import visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.parts import boxed
from doorsill.desktop.kit.widgets import (
    ButtonRole,
    ElidedLabel,
    button,
    column,
    label,
    row,
    show_or_hide,
)


class InstallButton(QWidget):
    """The button also shows an install that was started elsewhere. Closing it cancels nothing."""

    def __init__(self, context: Context, role: ButtonRole = "") -> None:
        super().__init__()
        self._engine = context.engine
        self._titles: dict[str, str] = {}
        self._busy_with = ""
        self.install = button(tr("Install"), self._install, role)
        self.cancel = button(tr("Cancel install"), self._cancel)
        self.words = ElidedLabel()
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName(tr("Progress of the install"))
        self.problem = label(role="error", selectable=True)
        progress = column(self.words, self.bar, spacing=4)
        self._progress = boxed(row(progress, self.cancel, spacing=16, grow=[progress]))
        self.buttons = row(self.install, None)  # The owner may add to them.
        self._idle = boxed(self.buttons)
        self.setLayout(column(self.problem, self._idle, self._progress))
        self._engine.on(AddonProgress, self._advance, self)
        self._engine.on(AddonsChanged, self._note_end, self)
        self._engine.started.connect(self._show_idle)
        self.say_problem("")

    def offer(self, addons: Sequence[AddonStatus]) -> None:
        titles = {addon.name: translated(addon.title) for addon in addons if not addon.obstacle}
        if titles != self._titles and self._busy_with not in titles:
            self.say_problem("")
        self._titles = titles
        is_update = all(addon.state == "outdated" for addon in addons)
        self.install.setText(tr("Update") if is_update else tr("Install"))
        self.install.setAccessibleDescription(", ".join(titles.values()))
        self.install.setVisible(bool(titles))
        for addon in addons:
            if addon.progress:
                self._advance(addon.progress)

    def _install(self) -> None:
        name, title = next(iter(self._titles.items()))
        self.say_problem("")
        self._show_work(name, tr("Preparing to download {title}…", title=title))
        self.cancel.setFocus()
        self._engine.send(InstallAddons(tuple(self._titles)), None, self.say_problem, owner=self)

    def _cancel(self) -> None:
        self._engine.send(CancelInstall(self._busy_with))

    def _advance(self, progress: AddonProgress) -> None:
        if title := self._titles.get(progress.name):
            self._show_work(progress.name, progress_words(title, progress))
            if progress.fetched < progress.total:
                self.bar.setRange(0, progress.total)
                self.bar.setValue(progress.fetched)

    def _show_work(self, name: str, words: str) -> None:
        self._busy_with = name
        self.words.setText(words)
        self.bar.setRange(0, 0)
        self._progress.show()
        self._idle.hide()

    def _note_end(self, event: AddonsChanged) -> None:
        if self._busy_with in event.names:
            self._show_idle()

    def _show_idle(self) -> None:
        self._busy_with = ""
        self._idle.show()
        self._progress.hide()

    def say_problem(self, problem: str) -> None:
        self._show_idle()
        show_or_hide(self.problem, visible(problem))
