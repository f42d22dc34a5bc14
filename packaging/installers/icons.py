"""The application's icon in each system's format."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from installers.tools import ROOT

SOURCE = ROOT / "resources" / "icons" / "doorsill.svg"
SIDES = (16, 24, 32, 48, 64, 128, 256)
_APPLE_MARGIN = 0.07  # Icons in the Dock fill about four fifths of their square.


def draw(side: int, margin: float = 0) -> Image.Image:
    canvas = QImage(side, side, QImage.Format.Format_RGBA8888)
    canvas.fill(Qt.GlobalColor.transparent)
    edge = side * margin
    with QPainter(canvas) as painter:
        area = QRectF(edge, edge, side - 2 * edge, side - 2 * edge)
        QSvgRenderer(str(SOURCE)).render(painter, area)
    return Image.frombytes("RGBA", (side, side), bytes(canvas.constBits()))


def write_theme(hicolor: Path) -> None:
    for side in SIDES:
        folder = hicolor / f"{side}x{side}" / "apps"
        folder.mkdir(parents=True)
        draw(side).save(folder / "doorsill.png")
    (hicolor / "scalable/apps").mkdir(parents=True)
    (hicolor / "scalable/apps/doorsill.svg").write_bytes(SOURCE.read_bytes())


def write_ico(path: Path) -> None:
    *smaller, largest = (draw(side) for side in SIDES)
    largest.save(path, append_images=smaller, sizes=[(side, side) for side in SIDES])


def write_icns(path: Path) -> None:
    draw(1024, _APPLE_MARGIN).save(path)
