"""The offer of a newer pin, on the page of a server that runs an older one."""

from PySide6.QtWidgets import QWidget

from doorsill.core.language import tr
from doorsill.core.messages.directory import FindUpdate, ServerUpdate
from doorsill.core.messages.servers import ServerStatus
from doorsill.core.text import visible
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.parts import Glyph
from doorsill.desktop.kit.widgets import button, label, row


class UpdateNotice(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._engine = context.engine
        self._finding = LatestCommand(context.engine, self)
        self._launch = ("", "")
        self.words = label(role="muted", shrinks=True)
        self.update_button = button(tr("Update"), self._update)
        glyph = Glyph(context.theme, "info")
        self.setLayout(row(glyph, self.words, self.update_button, grow=[self.words]))
        self.hide()

    def show_server(self, server: ServerStatus) -> None:
        if (launch := (server.name, server.target)) != self._launch:
            self._launch = launch
            self.hide()
            self._finding.send(FindUpdate(server.name), self._offer, lambda _: None)

    def _offer(self, update: ServerUpdate | None) -> None:
        self.setVisible(bool(update))
        self.update_button.setEnabled(True)
        if update:
            self.words.setText(
                tr(
                    "This server runs version {installed}, and the directory now has {version}. "
                    "After an update, Doorsill asks again about what you allowed.",
                    installed=update.installed,
                    version=update.version,
                )
            )

    def _update(self) -> None:
        def fail(message: str) -> None:
            self.update_button.setEnabled(True)
            self.words.setText(visible(message))

        def apply(update: ServerUpdate | None) -> None:
            if update:
                self._engine.send(update.edit, failed=fail, owner=self)
            else:
                self.hide()

        self.update_button.setEnabled(False)
        # The entry's folders or timeouts may have changed since the offer was made.
        self._finding.send(FindUpdate(self._launch[0]), apply, fail)
