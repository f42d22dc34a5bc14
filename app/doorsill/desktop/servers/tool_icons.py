"""The pictures that servers give their tools. Only `data:` ones are drawn: nothing is fetched."""

from base64 import b64decode
from functools import lru_cache

from PySide6.QtCore import QBuffer, QByteArray, Qt
from PySide6.QtGui import QImage, QImageReader

from doorsill.core.servers import Tool

MOST_CHARACTERS = 200_000
LONGEST_SIDE = 1024
DRAWN_SIDE = 54
# SVG is left out: Qt would let one read local files.
_FORMATS = {
    "data:image/png;base64": b"png",
    "data:image/jpeg;base64": b"jpeg",
    "data:image/jpg;base64": b"jpeg",
    "data:image/webp;base64": b"webp",
}


def tool_picture(tool: Tool) -> QImage | None:
    """The first of the tool's icons that is safe to draw."""
    icons = tool.definition.get("icons")
    for described in icons[:8] if isinstance(icons, list) else ():
        source = described.get("src") if isinstance(described, dict) else None
        if isinstance(source, str) and len(source) <= MOST_CHARACTERS and (image := _read(source)):
            return image
    return None


@lru_cache(maxsize=64)
def _read(source: str) -> QImage | None:
    heading, _, encoded = source.partition(",")
    try:
        kind, data = _FORMATS[heading.lower()], b64decode(encoded)
    except (KeyError, ValueError):
        return None
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer, kind)
    reader.setAutoDetectImageFormat(False)
    if not reader.canRead() or not 0 < max(reader.size().toTuple()) <= LONGEST_SIDE:
        return None
    image = reader.read()
    if image.isNull():
        return None
    return image.scaled(DRAWN_SIDE, DRAWN_SIDE, mode=Qt.TransformationMode.SmoothTransformation)
