"""The Test button, which starts or contacts a server once, and the outcome of that."""

from collections.abc import Callable

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from doorsill.core.errors import ConfigError
from doorsill.core.language import tr, tr_in, tr_plural, translated
from doorsill.core.messages.addons import CheckRuntimes
from doorsill.core.messages.server_setup import TryServer
from doorsill.core.messages.servers import AddServer, ServerStatus
from doorsill.desktop.addons.notice import AddonNotice
from doorsill.desktop.context import Context
from doorsill.desktop.directory.listing_form import ListingForm
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.parts import Callout, Glyph, beside, framed
from doorsill.desktop.kit.text import spelled_name
from doorsill.desktop.kit.widgets import button, column, label, single_shot
from doorsill.desktop.servers.draft_form import DraftForm

_TYPING_PAUSE_MS = 400


class ConnectionCheck(QWidget):
    """The owner places `button` and `runtimes`. `read` is like `DraftForm.command`."""

    def __init__(
        self, context: Context, read: Callable[[], AddServer | None], saved_as: str = ""
    ) -> None:
        super().__init__()
        self._read = read
        self._saved_as = saved_as
        self._trial = LatestCommand(context.engine, self)
        self.button = button(tr_in("verb", "Test"), self._press)
        self.button.setToolTip(tr("Run or contact it once, without saving anything"))
        self.words = label(shrinks=True)
        self.problem = Callout(context.theme, failure=True, most_lines=9)
        self._glyph = Glyph(context.theme, "check", "accent")
        self._note = framed("well", beside(self._glyph, self.words))
        self.setLayout(column(self._note, self.problem))
        self.runtimes = AddonNotice(context)
        self.runtimes.provided.connect(self.clear)
        self._form: DraftForm | ListingForm | None = None
        self._after_typing = single_shot(self, _TYPING_PAUSE_MS, self._check_runtimes)
        self.clear()

    def follow(self, form: DraftForm | ListingForm | None) -> None:
        """Say what this form's command lacks, now and whenever it changes."""
        self._form = form
        self.runtimes.clear()
        self._check_runtimes()
        if form:
            form.changed.connect(self._after_typing.start)

    def _check_runtimes(self, error: str = "") -> None:
        if self._form:
            self.runtimes.check(CheckRuntimes((self._form.launch(),), self._form.runtimes, error))

    def clear(self) -> None:
        """Stop a test, and hide an outcome that is out of date."""
        self.say()

    def say(self, problem: str = "", words: str = "", glyph: str = "check") -> None:
        self._stop()
        self.problem.say(problem)
        self.words.setText(words)
        self._glyph.set_name(glyph)
        self._note.setVisible(bool(words))
        self.setVisible(bool(words or problem))

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous():
            self._stop()

    def _stop(self) -> None:
        self._trial.cancel()
        self.button.setText(tr_in("verb", "Test"))

    def _press(self) -> None:
        if self._trial.waiting:
            self.clear()
            return
        try:
            values = self._read()
        except ConfigError as error:
            self.say(translated(str(error)))
            return
        if values:
            self.say(words=tr("Connecting… A first start may download it."), glyph="clock")
            self.button.setText(tr("Stop test"))
            command = TryServer(values.name, values.entry, values.secrets, self._saved_as)
            self._trial.send(command, self._report, self.say)

    def _report(self, status: ServerStatus) -> None:
        if status.state == "ready":
            offered = ", ".join(
                (
                    tr_plural("{count} tool", "{count} tools", status.tools),
                    tr_plural("{count} resource", "{count} resources", status.resources),
                    tr_plural("{count} prompt", "{count} prompts", status.prompts),
                )
            )
            self.say(
                words=tr(
                    "It works: {offered}, over MCP {protocol}.",
                    offered=offered,
                    protocol=spelled_name(status.protocol),
                )
            )
        elif status.state == "needs-auth":
            self.say(
                words=tr("It answers, and wants you to sign in once it is saved."), glyph="key"
            )
        else:
            self.say(translated(status.error))
            self._check_runtimes(status.error)
