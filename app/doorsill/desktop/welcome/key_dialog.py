"""Replacing or forgetting the API key."""

from PySide6.QtWidgets import QDialog, QLayout, QWidget

from doorsill.core.formats.account_words import describe_key
from doorsill.core.language import tr
from doorsill.core.messages.account import Account, AccountChanged, ForgetKey
from doorsill.core.text import and_list, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row
from doorsill.desktop.welcome.key_form import KeyForm


class KeyPanel(QWidget):
    """Where the key is kept, above the form for a new one."""

    def __init__(self, context: Context, *, with_provider: bool = True) -> None:
        super().__init__()
        self._engine = context.engine
        self.status = label(tr("Looking for a saved key…"))
        self._origin = label(role="muted")
        self.form = KeyForm(context, with_provider=with_provider)
        self.forget_button = button(tr("Forget key"), self._forget, "danger")
        words = column(self.status, self._origin, spacing=4)
        about = row(words, self.forget_button, spacing=16, grow=[words])
        self.setLayout(column(about, self.form, spacing=12))
        self.forget_button.hide()
        self._engine.follow(AccountChanged, self._show_account, self)

    def _show_account(self, event: AccountChanged) -> None:
        self.status.setText(describe_key(event.account))
        origin = visible(and_list(event.account.origins))
        self._origin.setText(tr("A key is sent to {origin} and nowhere else.", origin=origin))
        # A star stands for a part of the address that is not known yet.
        self._origin.setVisible(bool(event.account.key_variable) and "*" not in origin)
        self.forget_button.setVisible(event.account.key_source in ("keyring", "memory"))

    def _forget(self) -> None:
        self.form.setFocus()
        self.form.success.hide()
        self._engine.send(ForgetKey())


class KeyDialog(QDialog):
    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("API key"))
        self.panel = KeyPanel(context)
        self.panel.setFixedWidth(round(500 * context.theme.zoom))
        self.form = self.panel.form
        self.form.saved.connect(self._saved)
        buttons = row(STRETCH, button(tr("Close"), self.reject))
        layout = column(label(tr("API key"), "title"), self.panel, buttons, spacing=16, margin=24)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.form.setFocus()

    def _saved(self, account: Account) -> None:
        # Otherwise the status line has something to say, and the dialog stays to say it.
        if account.key_source in ("keyring", "cloud"):
            self.accept()
