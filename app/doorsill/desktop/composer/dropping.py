"""Dropping files and pictures anywhere on the chat."""

from PySide6.QtCore import QEvent, QMimeData, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QDropEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from doorsill.core.language import tr
from doorsill.desktop.composer.intake import is_picture
from doorsill.desktop.kit.file_pickers import accept_as_copy, files_in
from doorsill.desktop.kit.theme import Theme


class DropTarget(QWidget):
    """Covers `page` while something is dragged over it, or over `others`, which take drops."""

    dropped = Signal(QMimeData)

    def __init__(self, theme: Theme, page: QWidget, *others: QWidget) -> None:
        super().__init__(page)
        self._theme = theme
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        page.setAcceptDrops(True)
        for widget in (page, *others):
            widget.installEventFilter(self)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            self.hide()
        if not isinstance(event, QDropEvent):
            return False
        data = event.mimeData()
        if not (files_in(data) or is_picture(data)):
            return False
        accept_as_copy(event)
        if event.type() == QEvent.Type.Drop:
            self.hide()
            self.dropped.emit(data)
        elif page := self.parentWidget():
            self.setGeometry(page.rect())
            self.raise_()
            self.show()
        return True

    def paintEvent(self, _: QPaintEvent) -> None:
        veil = self._theme.colour("accent_soft")
        veil.setAlphaF(0.94)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 1.5)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self._theme.colour("accent"), 1.5, Qt.PenStyle.DashLine))
            painter.setBrush(veil)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(8, 8, -8, -8), 14, 14)
            painter.setFont(font)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, tr("Drop to attach"))
