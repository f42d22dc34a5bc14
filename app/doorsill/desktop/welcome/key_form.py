"""The form that takes a provider and an API key, and has them tested."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QHideEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from doorsill.core.formats.account_words import describe_saving
from doorsill.core.language import tr, translated
from doorsill.core.messages.account import KEY_PAGE, Account, AccountChanged, KeySaved, SaveKey
from doorsill.core.messages.settings import SettingsChanged
from doorsill.core.text import scrub, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.widgets import button, column, label, row, show_or_hide, tip
from doorsill.desktop.welcome.key_resender import KeyResender
from doorsill.desktop.welcome.provider_form import ANTHROPIC, GATEWAY, ProviderForm

if TYPE_CHECKING:
    from doorsill.desktop.addons.notice import AddonNotice

_ADDON_OF = {"bedrock": "aws", "aws": "aws", "vertex": "google"}
# The SDK must send a key. A local server that asks for none takes any.
KEY_FOR_OPEN_SERVERS = "doorsill-has-no-key"


class KeyForm(QWidget):
    """Without `with_provider`, the form is for the provider that the settings name."""

    saved = Signal(object)  # the `Account`

    def __init__(self, context: Context, *, with_provider: bool = True) -> None:
        super().__init__()
        self._context, self._engine = context, context.engine
        self.provider = ProviderForm()
        self._about = label(role="muted")
        self.field = QLineEdit()
        self.field.setEchoMode(QLineEdit.EchoMode.Password)
        self.field.setAccessibleName(tr("API key"))
        self.field.returnPressed.connect(self._save)
        self.save_button = button(tr("Save"), self._save, "primary")
        self.save_button.setAccessibleName(tr("Test and save the key"))
        self.problem = label(role="error", selectable=True)
        self.success = label()
        self.key_link = button(
            tr("Get a key"), lambda: QDesktopServices.openUrl(QUrl(KEY_PAGE)), "quiet"
        )
        self.key_link.setToolTip(tip(KEY_PAGE))
        entry = row(self.field, self.save_button, self.key_link, grow=[self.field])
        entry.addStretch(0)  # This takes the room while the field is hidden.
        self.libraries: AddonNotice | None = None
        self._layout = column(self.provider, self._about, entry, self.problem, self.success)
        self.setLayout(self._layout)
        self.provider.setVisible(with_provider)
        self.provider.changed.connect(self._show_choice)
        self.provider.submitted.connect(self._save)
        self._show_choice()
        self._engine.follow(SettingsChanged, self._follow_settings, self)

    def setFocus(self, reason: Qt.FocusReason = Qt.FocusReason.OtherFocusReason, /) -> None:
        # With a focus proxy, Tab would pass over the provider's controls.
        (self.save_button if self.field.isHidden() else self.field).setFocus(reason)

    def _follow_settings(self, event: SettingsChanged) -> None:
        self.provider.show_settings(event.settings)
        self.provider.show_locks(event)

    def _show_choice(self) -> None:
        choice = self.provider.choice
        self._about.setText(choice.about)
        hint = tr("Paste your key") if choice.key == "needed" else tr("An API key, if you have one")
        self.field.setPlaceholderText(
            tr("Paste your key: sk-ant-…") if choice is ANTHROPIC else hint
        )
        self.field.setVisible(choice.key != "none")
        self.key_link.setVisible(choice is ANTHROPIC)
        self._show(testing=self.field.isReadOnly())
        self._offer_libraries(_ADDON_OF.get(choice.provider))

    def _offer_libraries(self, addon: str | None) -> None:
        if addon and not self.libraries:
            # This form is on the first page, and most people never choose a cloud.
            from doorsill.desktop.addons.notice import AddonNotice

            self.libraries = AddonNotice(self._context)
            self.libraries.provided.connect(self.problem.hide)
            self._layout.insertWidget(2, self.libraries)
            control, last_field = self.libraries.control, [*self.provider.fields.values()][-1]
            self.setTabOrder(last_field, control.install)
            self.setTabOrder(control.install, control.cancel)
        if self.libraries:
            self.libraries.require(addon) if addon else self.libraries.clear()

    def _save(self) -> None:
        self.setFocus()
        if self.field.isReadOnly():
            return
        choice, values = self.provider.choice, self.provider.values()
        key = scrub(self.field.text()).strip() if choice.key != "none" else ""
        if choice is GATEWAY and not values["base_url"].lower().startswith(("http://", "https://")):
            self._show(problem=tr("Type an address that starts with https:// or http://."))
        elif key or choice.key != "needed" or self.provider.edited:
            if choice is GATEWAY and not key and not self._has_key_for(values["base_url"]):
                key = KEY_FOR_OPEN_SERVERS
            self._show(testing=True)
            command = SaveKey(key, values if self.provider.edited or not key else {})
            self._engine.send(command, partial(self._accepted, key), self._refused, owner=self)
        else:
            self._show(problem=tr("Paste a key first."))

    def _has_key_for(self, address: str) -> bool:
        event = self._engine.latest(AccountChanged)
        if not event or event.account.key_source == "none":
            return False
        return f"{address.lower()}/".startswith(f"{event.account.origin}/")

    def _accepted(self, key: str, account: Account) -> None:
        if key and account.key_source == "memory":
            KeyResender(self._engine, key, account.origin)
        self.provider.edited = False
        self._show()
        if self.isVisible() and (saved := self._engine.latest(KeySaved)):
            show_or_hide(self.success, describe_saving(saved))
        self.field.setText("")  # unlike `clear`, this also empties the undo history
        self.saved.emit(account)

    def _refused(self, problem: str) -> None:
        self._show(problem=problem)
        self.field.selectAll()

    def _show(self, *, testing: bool = False, problem: str = "") -> None:
        self.field.setReadOnly(testing)
        self.save_button.setEnabled(not testing)
        action = tr("Connect") if self.provider.choice.key != "needed" else tr("Save")
        self.save_button.setText(tr("Testing…") if testing else action)
        show_or_hide(self.problem, visible(translated(problem)))
        self.success.hide()

    def hideEvent(self, _: QHideEvent) -> None:
        self.success.hide()
