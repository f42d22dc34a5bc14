"""What every row's widget has in common."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from doorsill.desktop.context import Context
from doorsill.desktop.transcript.figures import Figures
from doorsill.desktop.transcript.rows import RowContent, RowPosition, TableKey

# What a row can ask of the transcript, and the value that goes with it.
Verb = Literal[
    "toggle",  # whether the row is to be open
    "edit",
    "equip",  # a new `EditorRow`, which needs its attachments
    "export",  # a menu to fill
    "type",  # the editor's text
    "save",  # the editor's text
    "cancel",
    "regenerate",
    "version",  # a sibling's id
    "rerun",  # a `Call`
    "action",  # a notice's action
    "stop",
    "link",  # a `LinkSpan`
]


class RowHost(NamedTuple):
    """The context and the callbacks that the transcript gives each row."""

    context: Context
    act: Callable[[Verb, RowPosition, object], None]
    # The text that the row's Copy button copies, or that its editor starts with.
    text: Callable[[RowPosition], str]
    figures: Figures
    tables: dict[TableKey, QObject]  # what the rows of each table share


class RowWidget(QWidget):
    resized = Signal()
    # A row that holds the user's typing is kept when it scrolls out of sight.
    holds_input = False
    # A wide row gets the window's width, and not only the column's.
    is_wide = False

    def __init__(self, host: RowHost, place: RowPosition, content: RowContent) -> None:
        super().__init__()
        self.host = host
        self.theme = host.context.theme
        self.place = place
        self.content = content

    def act(self, verb: Verb, value: object = None) -> None:
        self.host.act(verb, self.place, value)

    def become(self, content: RowContent) -> bool:
        """Show other content of the same type, or return False to be replaced."""
        return False

    def height_at(self, width: int) -> int:
        return self.heightForWidth(width) if self.hasHeightForWidth() else self.sizeHint().height()

    def paint_ahead(self) -> None:
        """Do the slow part of painting, before the row is placed."""

    @property
    def is_outdated(self) -> bool:
        """Whether measuring another row has changed this one's layout."""
        return False

    def scroll_sideways(self, pixels: int) -> bool:
        """Return False if the row has nothing to scroll to."""
        return False

    @property
    def holds_focus(self) -> bool:
        focused = QApplication.focusWidget()
        return focused is not None and self.isAncestorOf(focused)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.resized.emit()
        return super().event(event)
