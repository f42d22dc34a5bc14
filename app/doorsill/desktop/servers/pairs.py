"""The editor for a server's environment variables or headers."""

import re

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from doorsill.core.errors import ConfigError
from doorsill.desktop.icons import icon
from doorsill.desktop.theme import Theme
from doorsill.desktop.widgets import button, column, icon_button, label, row

_SECRET_NAME = re.compile(r"(?i)key|token|secret|passw|auth|cookie|credential|_(pat|pass|pwd)$")
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/@\s]*:[^/@\s]*@")
_REFERENCE = re.compile(r"\$\{|^\$[A-Za-z_]\w*$")
_SCHEME = re.compile(r"(?i)(bearer|basic|token) +(?=\S)")


class Pair(QWidget):
    removed = Signal()

    def __init__(self, theme: Theme, name: str, value: str) -> None:
        super().__init__()
        self._decided = False  # by the user, so no longer guessed
        self.name = QLineEdit(name, placeholderText="Name")
        self.value = QLineEdit(value, placeholderText="Value")
        self.secret = QCheckBox("Secret")
        self.secret.setToolTip("Keep this value in the system keyring instead of servers.json")
        for widget, words in ((self.name, "Name"), (self.value, "Value"), (self.secret, "Secret")):
            widget.setAccessibleName(words)
        self.name.setCursorPosition(0)
        self.name.textChanged.connect(self._guess)
        self.value.textChanged.connect(self._guess)
        self.secret.clicked.connect(self._decide)
        remove = icon_button(icon(theme, "close"), "Remove this line", self.removed.emit)
        self.setLayout(row(self.name, self.value, self.secret, remove))
        self._guess()

    def _decide(self) -> None:
        self._decided = True
        self._guess()

    def _guess(self) -> None:
        value = self.value.text()
        refers = bool(_REFERENCE.search(value))
        self.secret.setEnabled(not refers)
        if refers or not self._decided:
            likely = _SECRET_NAME.search(self.name.text()) or _PASSWORD_IN_ADDRESS.search(value)
            self.secret.setChecked(bool(likely) and not refers)
        modes = QLineEdit.EchoMode
        self.value.setEchoMode(modes.Password if self.secret.isChecked() else modes.Normal)


class PairsEditor(QWidget):
    def __init__(self, theme: Theme, title: str, noun: str, values: dict[str, str]) -> None:
        super().__init__()
        self.pairs: list[Pair] = []
        self._theme = theme
        self._noun = noun
        self._lines = column()
        self.add_button = button(f"Add {noun}", lambda: self.add().name.setFocus(), "quiet")
        heading = label(title, "heading")
        heading.setWordWrap(False)
        self.setLayout(column(row(heading, None, self.add_button), self._lines, spacing=4))
        for name, value in values.items():
            self.add(name, value)

    def add(self, name: str = "", value: str = "") -> Pair:
        pair = Pair(self._theme, name, value)
        pair.removed.connect(lambda: self._remove(pair))
        self.pairs.append(pair)
        self._lines.addWidget(pair)
        return pair

    def read(self) -> tuple[dict[str, str], dict[str, str]]:
        """The values for the file, and by variable the secrets that those refer to."""
        values: dict[str, str] = {}
        secrets: dict[str, str] = {}
        for pair in self.pairs:
            name, value = pair.name.text().strip(), pair.value.text()
            if not name and not value:
                continue
            if not name or name in values:
                raise ConfigError(f"Give each {self._noun} a name of its own, or remove its line.")
            if pair.secret.isChecked() and (value := value.strip()):
                # A name of our own, because a variable in the environment would win over it.
                variable = "DOORSILL_SECRET_" + re.sub(r"[^A-Z0-9]", "_", name.upper())
                while variable in secrets:
                    variable += "_"
                start = scheme.end() if (scheme := _SCHEME.match(value)) else 0
                secrets[variable] = value[start:]
                value = f"{value[:start]}${{{variable}}}"
            values[name] = value
        return values, secrets

    def _remove(self, pair: Pair) -> None:
        self.pairs.remove(pair)
        self.add_button.setFocus()
        pair.hide()
        pair.deleteLater()
