"""Choosing who serves Claude, with the few settings that this provider needs."""

from typing import Literal, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from doorsill.core.formats.account_words import PROVIDER_NAMES
from doorsill.core.formats.policy_words import locked_by
from doorsill.core.language import tr
from doorsill.core.messages.account import Provider
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.settings import Settings, SettingsChanged
from doorsill.core.text import scrub
from doorsill.desktop.kit.picker import Picker
from doorsill.desktop.kit.widgets import label

SETTINGS_OF: dict[Provider, tuple[str, ...]] = {
    "anthropic": ("base_url", "workspace_id", "custom_headers"),
    "bedrock": ("aws_region", "aws_profile"),
    "aws": ("aws_region", "aws_profile", "workspace_id"),
    "vertex": ("vertex_project", "vertex_region"),
    "foundry": ("foundry_resource",),
}
ROUTE_SETTINGS = frozenset(key for keys in SETTINGS_OF.values() for key in keys)

# The title of each setting here, and what its empty field shows.
_FIELDS = {
    "base_url": (tr("Address"), "https://gateway.example.com"),
    "aws_region": (tr("Region"), tr("Such as us-east-1, or empty for your profile's")),
    "aws_profile": (tr("Profile"), tr("Leave empty for the default profile")),
    "workspace_id": (tr("Workspace ID"), "wrkspc_…"),
    "vertex_project": (tr("Project"), tr("Leave empty for your credentials' project")),
    "vertex_region": (tr("Region"), "global"),
    "foundry_resource": (tr("Resource"), tr("Its name or its address")),
}


class ProviderChoice(NamedTuple):
    provider: Provider
    name: str
    fields: tuple[str, ...]
    key: Literal["needed", "optional", "none"]
    about: str


def _cloud(
    provider: Provider, key: Literal["needed", "optional", "none"], about: str
) -> ProviderChoice:
    return ProviderChoice(provider, tr(PROVIDER_NAMES[provider]), SETTINGS_OF[provider], key, about)


_AWS = tr(
    "Doorsill uses your AWS credentials, as the aws command does, unless you paste an API key."
)
ANTHROPIC = ProviderChoice(
    "anthropic",
    PROVIDER_NAMES["anthropic"],
    (),
    "needed",
    tr(
        "Anthropic bills an API key by use, apart from any Claude subscription: a Pro "
        "or Max plan does not include one."
    ),
)
GATEWAY = ProviderChoice(
    "anthropic",
    tr("A gateway or a local server"),
    ("base_url",),
    "optional",
    tr("Any address that speaks the Messages API works, such as LiteLLM's or llama.cpp's."),
)
CHOICES = (
    ANTHROPIC,
    _cloud("bedrock", "optional", _AWS),
    _cloud("aws", "optional", _AWS),
    _cloud(
        "vertex", "none", tr("Doorsill uses your Google Cloud application default credentials.")
    ),
    _cloud("foundry", "needed", tr("The key is on your deployment's page in the Foundry portal.")),
    GATEWAY,
)


class ProviderForm(QWidget):
    """The form shows the saved settings until the user changes something in it."""

    changed = Signal()
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.edited = False
        self.picker = Picker(tr("Provider"))
        self.picker.addItems([choice.name for choice in CHOICES])
        self.fields = {key: QLineEdit(placeholderText=hint) for key, (_, hint) in _FIELDS.items()}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 4, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._add_row(tr("Provider"), self.picker)
        for key, field in self.fields.items():
            self._add_row(_FIELDS[key][0], field)
            field.textEdited.connect(self._note_edit)
            field.returnPressed.connect(self.submitted)
        self.lock = label(role="muted")
        self._form.addRow(self.lock)
        self._form.setRowVisible(self.lock, False)
        self.picker.activated.connect(self._note_edit)
        self.picker.currentIndexChanged.connect(self._show_fields)
        self._show_fields()

    @property
    def choice(self) -> ProviderChoice:
        return CHOICES[self.picker.currentIndex()]

    def values(self) -> JsonObject:
        values = {key: scrub(self.fields[key].text()).strip() for key in self.choice.fields}
        own_address = {"base_url": Settings().base_url} if self.choice is ANTHROPIC else {}
        return {"provider": self.choice.provider, **own_address, **values}

    def show_settings(self, settings: Settings) -> None:
        if self.edited:
            return
        has_gateway = settings.base_url.rstrip("/") != Settings().base_url
        for key, field in self.fields.items():
            field.setText(getattr(settings, key) if key != "base_url" or has_gateway else "")
        choice = next(choice for choice in CHOICES if choice.provider == settings.provider)
        choice = GATEWAY if choice is ANTHROPIC and has_gateway else choice
        self.picker.setCurrentIndex(CHOICES.index(choice))

    def show_locks(self, event: SettingsChanged) -> None:
        controls: dict[str, QWidget] = {"provider": self.picker, **self.fields}
        owners = {key: event.owner_of_lock(key) for key in controls}
        if event.settings.provider == "anthropic" and not owners["base_url"]:
            owners["provider"] = ""  # The picker also leads to a gateway, which is still open.
        for key, control in controls.items():
            control.setEnabled(not owners[key])
        named = dict.fromkeys(filter(None, owners.values()))
        self.lock.setText("\n".join(map(locked_by, named)))
        self._form.setRowVisible(self.lock, bool(named))

    def _add_row(self, title: str, control: QWidget) -> None:
        control.setAccessibleName(title)
        words = label(title, wrap=False)
        words.setMinimumHeight(control.sizeHint().height())
        self._form.addRow(words, control)

    def _note_edit(self) -> None:
        self.edited = True

    def _show_fields(self) -> None:
        for key, field in self.fields.items():
            self._form.setRowVisible(field, key in self.choice.fields)
        self.changed.emit()
