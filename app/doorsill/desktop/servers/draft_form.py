"""A server about to be saved: all that it will run or contact, and what it needs."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from doorsill.core.errors import ConfigError
from doorsill.core.formats.secret_names import is_plain_name
from doorsill.core.formats.server_entry import (
    TYPE_KEYS,
    URL_KEYS,
    join_command,
    split_command,
    with_scheme,
)
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.servers import AddServer, ServerDraft
from doorsill.core.text import as_text
from doorsill.desktop.forms.form import FieldRow, SchemaForm
from doorsill.desktop.kit.parts import Glyph, beside, framed
from doorsill.desktop.kit.text import GrowingEdit, TextBlock
from doorsill.desktop.kit.theme import Theme, code_font
from doorsill.desktop.kit.widgets import column, label
from doorsill.desktop.servers.options import KEYS, AdvancedOptions
from doorsill.desktop.servers.pairs import HEADERS, VARIABLES, PairsEditor

_TARGET_KEYS = ("command", "args", "builtin", *URL_KEYS, *TYPE_KEYS)
_RUNS = tr(
    "This runs a program on your computer, with all your permissions. Add only what you trust."
)
_CONTACTS = tr("Whatever you allow Claude to pass to its tools is sent to this address.")
_BUNDLED = tr("This server is part of Doorsill, and stays inside its folders.")


class DraftForm(QWidget):
    """A pasted, typed or saved entry, all of which can be edited."""

    submitted = Signal()
    changed = Signal()

    def __init__(self, theme: Theme, draft: ServerDraft, kept: Sequence[str] = ()) -> None:
        """`kept` are the variables that have a value in the keyring, which can be replaced."""
        super().__init__()
        self._draft = draft
        self.runtimes: dict[str, str] = {}
        self.name = QLineEdit(draft.name, placeholderText=tr("A short name, such as files"))
        self.name.setAccessibleName(tr("Name"))
        self.name.returnPressed.connect(self.submitted)
        self.target = GrowingEdit(code=True, most_lines=12)
        self.target.setAccessibleName(tr("Command line or address"))
        self.target.setPlaceholderText("npx -y some-server   or   https://example.com/mcp")
        self.target.setText(draft.target or _written_target(draft.entry))
        self.target.submitted.connect(self.submitted)
        self.target.textChanged.connect(self._follow_target)
        self.env = PairsEditor(theme, VARIABLES, _texts(draft.entry, "env"))
        self.headers = PairsEditor(theme, HEADERS, _texts(draft.entry, "headers"))
        self.needs = SchemaForm(needs_schema(draft, kept))
        self.needs.submitted.connect(self.submitted)
        self.options = AdvancedOptions(draft.entry)
        self._effect = label(role="muted")

        shown_elsewhere = (*_TARGET_KEYS, *KEYS, "env", "headers", "bundle")
        others = {key: value for key, value in draft.entry.items() if key not in shown_elsewhere}
        layout = column(spacing=16, margin=(0, 0, 4, 0))
        layout.addLayout(_titled(tr("Name"), self.name))
        target = _titled(tr("Command line or address"), self.target)
        target.addItem(beside(Glyph(theme, "info"), self._effect))
        layout.addLayout(target)
        if others:
            layout.addLayout(_titled(tr("Settings"), _code(tr("Other settings"), _listed(others))))
        layout.addWidget(self.env)
        layout.addWidget(self.headers)
        if self.needs.rows:
            layout.addWidget(self.needs)
        layout.addWidget(self.options)
        self.setLayout(layout)
        self._follow_target()
        for signal in (self.target.textChanged, self.env.changed, self.headers.changed):
            signal.connect(self.changed)
        for field in self.findChildren(FieldRow):
            field.input.changed[0].connect(lambda *_: self.changed.emit())
        needed = [row.input.widget for name, row in self.needs.rows.items() if name in draft.needs]
        self.setFocusProxy(needed[0] if needed else self.name)

    def command(self) -> AddServer | None:
        """Returns None if a field is marked as wrong. Other mistakes raise `ConfigError`."""
        if (needs := self.needs.values()) is None:
            return None
        secrets = {name: value.strip() for name, value in needs.items()}
        entry = self._with_target(dict(self._draft.entry))
        key, editor = ("headers", self.headers) if self._remote else ("env", self.env)
        values = editor.read()
        if values != _texts(entry, key) or not self._unchanged:
            entry = {k: item for k, item in entry.items() if k not in ("env", "headers")}
            entry |= {key: values} if values else {}
        if (complete := self.options.applied_to(entry)) is None:
            return None
        for name, words in self._draft.needs.items():
            unset = name not in secrets and name not in os.environ
            if unset and f"${{{name}}}" in as_text(complete) and not complete.get("disabled"):
                raise ConfigError(
                    tr("The server needs a value for “{words}”. Enter it above.", words=words)
                )
        return AddServer(self.name.text().strip(), complete, secrets)

    def launch(self) -> JsonObject:
        """The entry with the command line as it now stands, or nothing if that cannot be read."""
        with suppress(ConfigError):
            return self._with_target(dict(self._draft.entry))
        return {}

    @property
    def _line(self) -> str:
        return with_scheme(self.target.text().strip())

    @property
    def _remote(self) -> bool:
        if self._unchanged:
            return any(key in self._draft.entry for key in URL_KEYS)
        return bool(re.match(r"\w+://", self._line))

    @property
    def _unchanged(self) -> bool:
        return bool(self._draft.target) and self.target.text() == self._draft.target

    def _with_target(self, entry: JsonObject) -> JsonObject:
        if self._unchanged:
            return entry
        line = self._line
        rest = {key: value for key, value in entry.items() if key not in _TARGET_KEYS}
        if self._remote:
            return {"url": line} | ({"type": "sse"} if entry.get("type") == "sse" else {}) | rest
        if not (words := split_command(line)):
            raise ConfigError(tr("Enter the command line that starts the server, or its address."))
        return {"command": words[0], "args": words[1:]} | rest

    def _follow_target(self) -> None:
        bundled = self._unchanged and "builtin" in self._draft.entry
        self._effect.setText(_BUNDLED if bundled else _CONTACTS if self._remote else _RUNS)
        self.options.set_remote(self._remote)
        self.env.setVisible(not self._remote)
        self.headers.setVisible(self._remote)


def needs_schema(draft: ServerDraft, kept: Sequence[str] = ()) -> JsonObject:
    def about(variable: str) -> str:
        if variable in os.environ:
            return tr(
                "{variable} is set in the environment, and that value is used.", variable=variable
            )
        if variable in kept:
            return tr("It has a value in the system keyring. Enter one only to replace that.")
        return tr(
            "Kept in the system keyring as {variable}, for this server alone.", variable=variable
        )

    return {
        "properties": {
            name: {"type": "string", "title": words, "description": about(name)}
            | {"writeOnly": not is_plain_name(name)}
            for name, words in (draft.needs | {name: name for name in kept}).items()
        },
    }


def _texts(entry: JsonObject, key: str) -> dict[str, str]:
    given = entry.get(key)
    pairs = given.items() if isinstance(given, dict) else ()
    return {name: as_text(value, 0) for name, value in pairs if value is not None}


def _written_target(entry: JsonObject) -> str:
    """As much of a faulty entry's command or address as can be made out."""
    start = next((entry[key] for key in ("command", *URL_KEYS) if entry.get(key)), "")
    words = (
        each if isinstance(each, str) else join_command(map(str, each))
        for each in (start, entry.get("args"))
        if isinstance(each, str | list)
    )
    return " ".join(words).strip()


def _listed(settings: JsonObject) -> str:
    lines = []
    for key, value in settings.items():
        if isinstance(value, dict):
            lines += [f"{key}: {name} = {as_text(item, 0)}" for name, item in value.items()]
        else:
            items = value if isinstance(value, list) else [value]
            lines += [f"{'folder' if key == 'roots' else key}: {as_text(i, 0)}" for i in items]
    return "\n".join(lines)


def _code(name: str, text: str) -> QWidget:
    return framed("well", TextBlock(name, text, font=code_font()), margin=8)


def _titled(title: str, widget: QWidget) -> QLayout:
    return column(label(title, "heading"), widget, spacing=6)
