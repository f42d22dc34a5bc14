"""Loading the renderers while the user types, so that the first reply does not wait for them."""

import gc
from importlib import import_module

from PySide6.QtCore import QObject, QTimer

_MODULES = (
    "html.entities",
    "markdown_it",
    "doorsill.core.markdown.parsing",
    "doorsill.desktop.transcript.markup",
    "doorsill.desktop.transcript.table_rows",
    "pygments.lexer",
    "pygments.lexers",
    "doorsill.desktop.dialogs.consent",
)


class Warmer(QTimer):
    """Imports one module in each turn of the event loop."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._remaining = list(_MODULES)
        self.timeout.connect(self._import_next)

    def _import_next(self) -> None:
        if not self._remaining:
            self.stop()
            return
        import_module(self._remaining.pop(0))
        gc.freeze()  # A full collection would take two frames to walk the loaded code.
