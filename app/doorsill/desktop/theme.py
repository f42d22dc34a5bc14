"""The look: one table of colour tokens, and the style sheet and palette made from it."""

from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from doorsill.core.paths import RESOURCES

COLUMN_WIDTH = 760

# token: (light, dark). Text tokens keep a contrast of 4.5:1 on every surface token.
TOKENS = {
    "window": ("#fcfcfb", "#1c1d1f"),
    "sidebar": ("#f4f4f2", "#161718"),
    "raised": ("#ffffff", "#26272a"),
    "sunken": ("#f3f3f1", "#141516"),
    "hover": ("#ebebe8", "#2c2e31"),
    "selected": ("#e4e4e0", "#303236"),
    "accent_soft": ("#e3f1ee", "#1c3532"),
    "danger_soft": ("#fcecea", "#3a2120"),
    "warning_soft": ("#fbf1d9", "#382e17"),
    "border": ("#e0e0dc", "#34363a"),
    "border_strong": ("#b9b9b4", "#565960"),
    "text": ("#1e2022", "#e9e9e7"),
    "muted": ("#5e6266", "#a4a7ac"),
    "accent": ("#0c6e63", "#5fcdbd"),
    "accent_hover": ("#095a51", "#80dccf"),
    "on_accent": ("#ffffff", "#0b1f1c"),
    "danger": ("#b3261e", "#ff958c"),
    "warning": ("#7d5700", "#e8c066"),
}

_PALETTE = {
    QPalette.ColorRole.Window: "window",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Base: "raised",
    QPalette.ColorRole.AlternateBase: "sunken",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.Button: "raised",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.PlaceholderText: "muted",
    QPalette.ColorRole.Highlight: "accent",
    QPalette.ColorRole.HighlightedText: "on_accent",
    QPalette.ColorRole.Accent: "accent",
    QPalette.ColorRole.Link: "accent",
    QPalette.ColorRole.ToolTipBase: "raised",
    QPalette.ColorRole.ToolTipText: "text",
}


class Theme(QObject):
    """Applies the look to the application. Whatever paints itself repaints on `changed`."""

    changed = Signal()

    def __init__(self, app: QApplication, choice: str = "system") -> None:
        super().__init__(app)
        self._app = app
        self._choice = choice
        self.dark = self._wants_dark()
        app.styleHints().colorSchemeChanged.connect(self._follow)
        self._apply()

    def choose(self, choice: str) -> None:
        """Switch to "light", "dark" or "system"."""
        self._choice = choice
        self._follow()

    def hex(self, token: str) -> str:
        return TOKENS[token][self.dark]

    def colour(self, token: str) -> QColor:
        return QColor(self.hex(token))

    def _wants_dark(self) -> bool:
        if self._choice == "system":
            return self._app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        return self._choice == "dark"

    def _follow(self) -> None:
        if self._wants_dark() != self.dark:
            self.dark = not self.dark
            self._apply()
            self.changed.emit()

    def _apply(self) -> None:
        palette = QPalette(self.colour("raised"), self.colour("window"))
        for role, token in _PALETTE.items():
            palette.setColor(role, self.colour(token))
        self._app.setPalette(palette)
        values = {token: self.hex(token) for token in TOKENS}
        values["icons"] = (RESOURCES / "icons").as_posix()
        values["mode"] = "dark" if self.dark else "light"
        sheet = Template((RESOURCES / "theme.qss").read_text("utf-8"))
        self._app.setStyleSheet(sheet.substitute(values))


def code_font() -> QFont:
    """The system's fixed-width font, a little smaller than the text around it."""
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(QApplication.font().pointSizeF() * 0.92)
    return font
