"""The look: one table of colour tokens, and the style sheet and palette made from it."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from doorsill.core.paths import RESOURCES

COLUMN_WIDTH = 760
ZOOMS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)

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


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Qt restyles from a list of all widgets, and crashes if Python frees one of them meanwhile."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Theme(QObject):
    """Applies the look to the application. Whatever paints itself repaints on `changed`."""

    changed = Signal()  # the colours or the zoom
    zoomed = Signal()

    def __init__(self, app: QApplication, choice: str = "system", zoom: float = 1) -> None:
        super().__init__(app)
        self._app = app
        self._choice = choice
        self._tell_the_system()
        self.zoom = zoom if zoom in ZOOMS else 1.0
        self.dark = self._wants_dark()
        app.styleHints().colorSchemeChanged.connect(self._follow)
        self._apply()

    def choose(self, choice: str) -> None:
        """Switch to "light", "dark" or "system"."""
        self._choice = choice
        self._tell_the_system()
        self._follow()

    def step_zoom(self, steps: int) -> float:
        """Larger (1), smaller (-1) or the system's size (0). Returns the new zoom."""
        place = min(max(ZOOMS.index(self.zoom) + steps, 0), len(ZOOMS) - 1)
        self.set_zoom(ZOOMS[place] if steps else 1.0)
        return self.zoom

    def set_zoom(self, zoom: float) -> None:
        if zoom != self.zoom:
            factor, self.zoom = zoom / self.zoom, zoom
            self._restyle(factor)
            self.zoomed.emit()
            self.changed.emit()

    @property
    def column_width(self) -> int:
        """The widest that a chat's text gets. It holds as many words at every zoom."""
        return round(COLUMN_WIDTH * self.zoom)

    def hex(self, token: str) -> str:
        return TOKENS[token][self.dark]

    def colour(self, token: str) -> QColor:
        return QColor(self.hex(token))

    def _tell_the_system(self) -> None:
        """The system draws the title bar and the file dialogs."""
        schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
        self._app.styleHints().setColorScheme(schemes.get(self._choice, Qt.ColorScheme.Unknown))

    def _wants_dark(self) -> bool:
        if self._choice == "system":
            return self._app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        return self._choice == "dark"

    def _follow(self) -> None:
        if self._wants_dark() != self.dark:
            self.dark = not self.dark
            self._restyle(1)
            self.changed.emit()

    @_collector_paused()
    def _restyle(self, factor: float) -> None:
        # A font that was set on a widget does not follow the application's, and a new style
        # sheet takes it back to what it was when the widget was first shown.
        own = Qt.WidgetAttribute.WA_SetFont
        fonts = [(w, w.font()) for w in self._app.allWidgets() if w.testAttribute(own)]
        self._apply()
        for widget, font in fonts:
            if font.pointSizeF() > 0:
                font.setPointSizeF(font.pointSizeF() * factor)
                widget.setFont(font)

    @_collector_paused()
    def _apply(self) -> None:
        palette = QPalette(self.colour("raised"), self.colour("window"))
        for role, token in _PALETTE.items():
            palette.setColor(role, self.colour(token))
        self._app.setPalette(palette)
        font, points = self._app.font(), _system_points() * self.zoom
        if font.pointSizeF() != points:
            font.setPointSizeF(points)
            self._app.setFont(font)
        values = {token: self.hex(token) for token in TOKENS}
        values["icons"] = (RESOURCES / "icons").as_posix()
        values["mode"] = "dark" if self.dark else "light"
        values["title_size"] = f"{(_system_points() + 6) * self.zoom:.1f}pt"
        values["subtitle_size"] = f"{(_system_points() + 2) * self.zoom:.1f}pt"
        values["icon_size"] = f"{round(16 * self.zoom)}px"
        values["mark_size"] = f"{round(14 * self.zoom)}px"
        values["mark_radius"] = f"{round(14 * self.zoom) // 2 + 1}px"
        sheet = Template((RESOURCES / "theme.qss").read_text("utf-8"))
        self._app.setStyleSheet(sheet.substitute(values))


@cache
def _system_points() -> float:
    """The size of the system's font, as it was before any zoom."""
    return QApplication.font().pointSizeF()


def code_font() -> QFont:
    """The system's fixed-width font, at a size that suits the text around it."""
    from PySide6.QtGui import QFontDatabase

    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    scale = 0.92
    if sys.platform == "win32":  # Qt would choose Courier New, beside text that is only 9 points.
        font, scale = QFont(["Consolas", font.family()]), 1.1  # English
    font.setPointSizeF(QApplication.font().pointSizeF() * scale)
    return font
