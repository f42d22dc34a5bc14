"""Help's "About Doorsill"."""

from PySide6.QtCore import qVersion
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from doorsill import __version__
from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import tr
from doorsill.core.text import visible
from doorsill.desktop.about.diagnostics import copy_diagnostics
from doorsill.desktop.context import Context
from doorsill.desktop.kit.parts import Glyph, beside
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row


class AboutDialog(QDialog):
    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(parent)
        self._context = context
        self.setWindowTitle(tr("About Doorsill"))
        name = column(
            label("Doorsill", "title"),
            label(tr("Version {version}", version=__version__), "muted", selectable=True),
            spacing=2,
        )
        words = label(
            tr(
                "Chat with Claude, and decide which tools it may use.\n\n"
                "Doorsill is free software under the MIT licence. It uses Qt {version} under the "
                "GNU LGPL 3. It is not made by Anthropic.",
                version=qVersion(),
            )
        )
        words.setFixedWidth(round(400 * context.theme.zoom))
        self.note = label(
            tr("Your chats are in {folder}", folder=visible(short_path(str(context.home.data)))),
            "muted",
            selectable=True,
        )
        close = button(tr("Close"), self.reject)
        buttons = row(button(tr("Copy diagnostics"), self._copy), STRETCH, close)
        heading = beside(Glyph(context.theme, "doorsill", size=48), name, 16)
        layout = column(heading, words, self.note, buttons, spacing=16, margin=24)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        close.setFocus()

    def _copy(self) -> None:
        self.note.setText(copy_diagnostics(self._context))
