"""Painting formulas on the baseline, over the empty images that hold their places."""

from functools import lru_cache
from typing import NamedTuple, cast

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QTextDocument

from doorsill.core.messages.typesetting import Drawing


class PlacedFormula(NamedTuple):
    position: int
    width: float  # of the image that holds its place
    drawing: Drawing


def formula_area(document: QTextDocument, formula: PlacedFormula, ratio: float) -> QRectF:
    """Where a formula goes, starting on a whole pixel of the screen so that it stays sharp."""
    paragraph, drawing = document.findBlock(formula.position), formula.drawing
    corner = document.documentLayout().blockBoundingRect(paragraph).topLeft()
    at = formula.position - paragraph.position()
    line = paragraph.layout().lineForTextPosition(at)
    if not line.isValid():
        return QRectF()
    (start, _), (end, _) = (cast(tuple[float, int], line.cursorToX(n)) for n in (at, at + 1))
    left = start if end >= start else start - formula.width
    scale = min(1, formula.width / drawing.width)
    top = corner.y() + line.y() + line.ascent() - (drawing.height - drawing.depth) * scale
    x, y = (round(value * ratio) / ratio for value in (corner.x() + left, top))
    return QRectF(x, y, drawing.width * scale, drawing.height * scale)


def paint_formula(painter: QPainter, area: QRectF, drawing: Drawing, colour: str) -> None:
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(area, _tinted(drawing.png, colour))


@lru_cache(maxsize=512)
def _tinted(png: bytes, colour: str) -> QImage:
    """A formula's picture in the colour of the text around it."""
    image = QImage.fromData(png).convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    with QPainter(image) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(image.rect(), QColor(colour))
    return image
