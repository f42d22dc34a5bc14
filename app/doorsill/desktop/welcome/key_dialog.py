"""Replacing or forgetting the API key."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from doorsill.core.account import Account, AccountChanged, ForgetKey
from doorsill.core.text import visible
from doorsill.desktop.context import Context
from doorsill.desktop.welcome.key_form import KeyForm, describe_key
from doorsill.desktop.widgets import STRETCH, button, column, label, row


class KeyDialog(QDialog):
    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(parent)
        self._engine = context.engine
        self.setWindowTitle("API key")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.status = label("Looking for a saved key…")
        self.status.setFixedWidth(460)
        self._origin = label(role="muted")
        self.form = KeyForm(context)
        self.form.saved.connect(self._saved)
        self.forget_button = button("Forget key", self._forget, "danger")
        buttons = row(self.forget_button, STRETCH, button("Close", self.reject))
        about = column(self.status, self._origin, spacing=4)
        layout = column(label("API key", "title"), about, self.form, buttons, spacing=16, margin=24)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.forget_button.hide()
        self.form.setFocus()
        self._engine.on(AccountChanged, self._show_account, self)
        if event := self._engine.latest(AccountChanged):
            self._show_account(event)

    def open(self) -> None:
        super().open()
        self.activateWindow()

    def _show_account(self, event: AccountChanged) -> None:
        self.status.setText(describe_key(event.account))
        self._origin.setText(visible(f"A key is sent to {event.account.origin} and nowhere else."))
        self.forget_button.setVisible(event.account.key_source in ("keyring", "memory"))

    def _saved(self, account: Account) -> None:
        # Otherwise the status line has something to say, and the dialog stays to say it.
        if account.key_source == "keyring":
            self.accept()

    def _forget(self) -> None:
        self.form.setFocus()
        self._engine.send(ForgetKey())
