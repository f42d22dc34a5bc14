"""A compact button for an attachment, with its picture or icon, its name and its size."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QAbstractButton

from doorsill.core.language import tr
from doorsill.core.messages.calls import Piece
from doorsill.core.text import byte_size, one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.icons import paint_icon
from doorsill.desktop.kit.widgets import ENTER_KEYS, tip
from doorsill.desktop.results import picture
from doorsill.desktop.results.titles import shown_title

WIDTH_IN_LINES = 12
THUMBNAIL = QSize(240, 240)
PADDING = 6
ICON = 18
_KINDS = {
    "text": tr("Text"),
    "json": "JSON",
    "image": tr("Picture"),
    "link": tr("Link"),
    "file": tr("File"),
}


def name_of(piece: Piece) -> str:
    return piece.title or piece.uri or _KINDS[piece.kind]


class Chip(QAbstractButton):
    """A chip without a piece stands for an attachment that is still being read."""

    def __init__(self, context: Context, name: str, piece: Piece | None = None) -> None:
        super().__init__()
        self._theme = context.theme
        self._name = visible(one_line(shown_title(name), 200))
        self._facts, self._icon = tr("Reading…"), "clock"
        self.thumbnail = QImage()
        self.kept_free = 0  # at the right, for a button
        if piece:
            kind = "PDF" if piece.mime == "application/pdf" else _KINDS[piece.kind]
            kind = (
                tr("Document")
                if piece.converted and piece.kind == "file" and piece.mime != "application/pdf"
                else kind
            )
            self._facts = kind if piece.kind == "link" else f"{kind} · {byte_size(piece.size)}"
            self._icon = piece.kind if piece.kind in ("image", "link") else "file"
            if piece.kind == "image" and piece.size <= picture.MAX_BYTES:
                self._load_thumbnail(context.reader.piece_bytes(piece.id))
        self.setAccessibleName(f"{self._name}, {self._facts}")
        self.setToolTip(tip(self._name))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_facts(self, facts: str, icon: str = "") -> None:
        if facts and facts != self._facts:
            self._facts, self._icon = facts, icon or self._icon
            self.setAccessibleName(f"{self._name}, {facts}")
            self.setToolTip(tip(f"{self._name}\n{facts}"))
            self.update()

    def sizeHint(self) -> QSize:
        line = self.fontMetrics().height()
        return QSize(WIDTH_IN_LINES * line, 2 * line + 2 * PADDING + 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(self.sizeHint().width() // 2, self.sizeHint().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, _: QPaintEvent) -> None:
        theme, side = self._theme, self.height() - 2 * PADDING
        square = QRect(PADDING, PADDING, side, side)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(theme.colour("accent" if self.hasFocus() else "border"))
            painter.setBrush(theme.colour("window"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            left = square.right() + 9
            line = QRect(left, PADDING, self.width() - left - PADDING - self.kept_free, side // 2)
            for text, token in ((self._name, "text"), (self._facts, "muted")):
                painter.setPen(theme.colour(token))
                fitted = self.fontMetrics().elidedText(
                    text, Qt.TextElideMode.ElideMiddle, line.width()
                )
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, fitted)
                line.translate(0, side // 2)
            outline = QPainterPath()
            outline.addRoundedRect(QRectF(square), 5, 5)
            painter.fillPath(outline, theme.colour("accent_soft"))
            if self.thumbnail.isNull():
                inset = (side - ICON) // 2
                area = QRect(PADDING + inset, PADDING + inset, ICON, ICON)
                paint_icon(painter, area, self._icon, theme.hex("accent"))
            else:
                middle = QRect(0, 0, *[min(self.thumbnail.width(), self.thumbnail.height())] * 2)
                middle.moveCenter(self.thumbnail.rect().center())
                painter.setClipPath(outline)
                painter.drawImage(square, self.thumbnail, middle)

    def _load_thumbnail(self, data: bytes) -> None:
        if found := picture.probe(data):
            decoder = picture.Decoder(self)
            decoder.decoded.connect(self._show_thumbnail)
            decoder.start(data, *found, THUMBNAIL)

    def _show_thumbnail(self, image: QImage) -> None:
        self.thumbnail = image
        self.update()
