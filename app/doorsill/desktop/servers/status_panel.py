"""What a server needs from the user, if anything, with the buttons that give it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from doorsill.core.language import tr, translated
from doorsill.core.messages.addons import CheckRuntimes
from doorsill.core.messages.resources import SignIn, SignOut
from doorsill.core.messages.server_setup import GetServer, SavedServer
from doorsill.core.messages.servers import RestartServer, ServerStatus
from doorsill.desktop.addons.notice import AddonNotice
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import Pending
from doorsill.desktop.kit.parts import Callout, boxed
from doorsill.desktop.kit.widgets import button, column, row

_IN_BROWSER = tr("Waiting for you to finish signing in, in your browser.")


class StatusPanel(QWidget):
    edit_requested = Signal(bool)  # whether for its sign-in settings

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._engine = context.engine
        self._server = ServerStatus("", "starting")
        # A sign-in goes on while the user looks at another server.
        self._signing_in: dict[str, Pending] = {}
        self._refusal = ""
        self._lacks_values = False
        self._command = ""
        self._sign_in_once_started = ""  # a server that was added with “Add and sign in”
        self.error = Callout(context.theme, failure=True, most_lines=12)
        self.caution = Callout(context.theme, most_lines=3)
        self.runtimes = AddonNotice(context, "primary", offers_only=True)
        self.sign_in = button(tr("Sign in"), self._sign_in, "primary")
        self.give_up = button(tr("Cancel sign-in"), self._cancel_sign_in)
        self.client_id = button(
            tr("Use a client ID…"), lambda: self.edit_requested.emit(True), "quiet"
        )
        self.review = button(tr("Review and start…"), self._review, "primary")
        self.give_values = button(
            tr("Enter values…"), lambda: self.edit_requested.emit(False), "primary"
        )
        buttons = (self.sign_in, self.give_up, self.client_id, self.review, self.give_values)
        self._buttons = boxed(row(*buttons, None))
        self.setLayout(column(self.runtimes, self.error, self.caution, self._buttons))
        self.runtimes.updated.connect(self._draw)

    def show_server(self, server: ServerStatus) -> None:
        before, self._server = self._server, server
        if (server.name, server.state, server.error) != (before.name, before.state, before.error):
            self._refusal, self._lacks_values = "", False
            self.runtimes.clear()
            if server.state == "failed":
                command = GetServer(server.name)
                self._engine.send(command, self._note_needs, lambda _: None, owner=self)
        self._draw()
        if server.name == self._sign_in_once_started and server.state != "starting":
            self._sign_in_once_started = ""
            # Some servers list their tools to anyone, and ask only at the first call.
            if server.state in ("needs-auth", "ready") and not server.signed_in:
                self._sign_in()

    def sign_in_when_asked(self, name: str) -> None:
        """Start signing in as soon as this server has answered."""
        self._sign_in_once_started = name
        self.show_server(self._server)

    def sign_out(self) -> None:
        self._engine.send(SignOut(self._server.name))

    def _note_needs(self, saved: SavedServer) -> None:
        if (saved.draft.name, "failed") == (self._server.name, self._server.state):
            self._lacks_values = bool(saved.draft.needs)
            self._command = saved.draft.entry.get("command", "")
            self.runtimes.check(CheckRuntimes((saved.draft.entry,), error=self._server.error))
            self._draw()

    def _draw(self) -> None:
        server = self._server
        waiting = server.name in self._signing_in
        needs_auth = server.state == "needs-auth" and not waiting
        calm = needs_auth or server.unapproved
        failure = self._refusal or ("" if calm or waiting else translated(server.error))
        caution = (
            _IN_BROWSER if waiting else translated(server.error) if calm and not failure else ""
        )
        # The button says all that the error would, which gives the steps for a terminal.
        offered = [addon for addon in self.runtimes.offered if not addon.obstacle]
        self.error.say("" if any(self._command in a.commands for a in offered) else failure)
        self.caution.say(caution)
        shown = {
            self.sign_in: needs_auth,
            self.client_id: needs_auth,
            self.give_up: waiting,
            self.review: server.unapproved,
            self.give_values: self._lacks_values,
        }
        for widget, wanted in shown.items():
            widget.setVisible(wanted)
        self._buttons.setVisible(any(shown.values()))
        self.setVisible(any((failure, caution, *shown.values())))

    def _review(self) -> None:
        self._engine.send(RestartServer(self._server.name))

    def _sign_in(self) -> None:
        name = self._server.name

        def end(problem: str | None) -> None:
            del self._signing_in[name]
            if name == self._server.name:
                self._refusal = problem or ""
            self._draw()

        self._refusal = ""
        self._signing_in[name] = self._engine.send(SignIn(name), end, end, owner=self)
        self._draw()

    def _cancel_sign_in(self) -> None:
        self._signing_in.pop(self._server.name).cancel()
        self._draw()
