"""A stored picture that can be enlarged, copied and saved."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QContextMenuEvent, QImage, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QDialog, QScrollArea, QWidget

from doorsill.core.language import figure, tr
from doorsill.core.messages.calls import Piece
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.parts import screen_room
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import (
    ENTER_KEYS,
    STRETCH,
    button,
    column,
    label,
    literal_title,
    popup_menu,
    row,
)
from doorsill.desktop.results.actions import save_piece
from doorsill.desktop.results.picture import MAX_BYTES, SHOWN, Decoder, Picture, probe
from doorsill.desktop.results.titles import shown_title

# The viewer's margins and buttons take this much room around the picture.
_AROUND = QSize(48, 88)


class StoredPicture(Picture):
    """A click opens the viewer. Ctrl+C and the context menu copy the picture at its full size."""

    def __init__(
        self, context: Context, piece: Piece, data: bytes, kind: bytes, size: QSize, limit: QSize
    ) -> None:
        super().__init__(context.theme, data, kind, size, limit)
        self._context = context
        self._piece = piece
        self._source = (data, kind, size)
        self.facts = _facts(kind, size)
        self.setAccessibleName(visible(one_line(shown_title(piece.title), 200)) or tr("Picture"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self.enlarge)

    @classmethod
    def load(cls, context: Context, piece: Piece, limit: QSize = SHOWN) -> "StoredPicture | None":
        """Return None if the piece is not a picture that may be drawn."""
        if piece.kind != "image" or piece.size > MAX_BYTES:
            return None
        data = context.reader.piece_bytes(piece.id)
        return cls(context, piece, data, *found, limit) if (found := probe(data)) else None

    def enlarge(self) -> None:
        save = partial(save_piece, self._context, self._piece)
        title = shown_title(self._piece.title)
        PictureViewer(self._theme, title, self._source, save, self.window()).show()

    def copy(self) -> None:
        _copy(self._source)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() in (*ENTER_KEYS, Qt.Key.Key_Space):
            self.enlarge()
        else:
            event.ignore()  # The arrows scroll the transcript.

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = popup_menu(self, tr("Picture"))
        menu.addAction(tr("Enlarge"), self.enlarge)
        menu.addAction(tr("Copy the picture"), self.copy)
        menu.addAction(tr("Save…"), lambda: save_piece(self._context, self._piece, self))
        menu.popup(event.globalPos())


class PictureViewer(QDialog):
    """Fits the picture to its width, or shows it at its actual size."""

    def __init__(
        self,
        theme: Theme,
        title: str,
        source: tuple[bytes, bytes, QSize],
        save_as: Callable[[QWidget], object],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(literal_title(visible(one_line(title))) or tr("Picture"))
        self._size = size = source[2]
        self.picture = Picture(theme, *source, size)
        self.picture.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.picture.setAccessibleName(self.windowTitle())
        self.picture.setAccessibleDescription(tr("The Actual size button does the same."))
        self.picture.clicked.connect(self._toggle_size)
        area = QScrollArea(widgetResizable=True)
        area.setFrameShape(QScrollArea.Shape.NoFrame)
        area.setAccessibleName(tr("Picture"))
        area.setWidget(self.picture)
        for widget in (area.viewport(), self.picture):
            widget.setAutoFillBackground(False)
        self._zoom = button(tr("Actual size"), self._toggle_size)
        about = label(_facts(*source[1:]), "muted", wrap=False)
        copy = button(tr("Copy"), lambda: _copy(source))
        save = button(tr("Save…"), lambda: save_as(self))
        buttons = row(about, STRETCH, self._zoom, copy, save, button(tr("Close"), self.close))
        self.setLayout(column(area, buttons, margin=16))
        QShortcut(QKeySequence.StandardKey.Copy, self).activated.connect(copy.click)
        room = screen_room(parent).size() * 0.9 - _AROUND
        whole = size.scaled(room.boundedTo(size), Qt.AspectRatioMode.KeepAspectRatio)
        # A tall page would be too narrow to read if all of it had to fit, so it scrolls.
        is_tall = size.height() > 2 * size.width()
        self.resize((size.boundedTo(room) if is_tall else whole) + _AROUND)

    def _toggle_size(self) -> None:
        fitted = not self.picture.minimumWidth()
        self.picture.setMinimumWidth(self._size.width() if fitted else 0)
        self._zoom.setText(tr("Fit") if fitted else tr("Actual size"))


class _Copier(Decoder):
    """Belongs to the application, because the picture's row may scroll away while it decodes."""

    def __init__(self) -> None:
        super().__init__(QApplication.instance())
        self.decoded.connect(self._finish)

    def _finish(self, image: QImage) -> None:
        if not image.isNull():
            QApplication.clipboard().setImage(image)
        self.deleteLater()


def _facts(kind: bytes, size: QSize) -> str:
    return f"{kind.decode().upper()} · " + figure(f"{size.width():,} × {size.height():,}")


def _copy(source: tuple[bytes, bytes, QSize]) -> None:
    _Copier().start(*source, source[2])
