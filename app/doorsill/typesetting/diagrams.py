"""Mermaid and SVG as pictures, drawn without reading a file or fetching an address."""

import json
import re
import struct
import subprocess
import sys
from functools import cache
from math import sqrt
from xml.etree import ElementTree

import resvg_py

from doorsill.core.errors import DoorsillError
from doorsill.core.language import tr
from doorsill.core.messages.typesetting import Drawing
from doorsill.core.text import one_line

MAX_PIXELS = 8_000_000
MAX_SIDE = 8000
LAYOUT_WORK = 2_000_000  # The profile's own limit refuses a flowchart of 50 boxes.
DARK_BACKGROUND = "#1c1d1f"
_SVG = "http://www.w3.org/2000/svg"
_LOCAL_REFERENCE = re.compile(r"#[\w:.-]+|data:image/(png|jpeg|gif|webp);base64,[\w+/=\s]*")
_LENGTH = re.compile(r"(\d+\.?\d*)(px|pt|mm|cm|in)?")
_UNITS = {"pt": 96 / 72, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96}
# resvg leaves out text whose font is missing, so each generic family names one that is there.
# English: these are the names of fonts.
_SANS, _SERIF, _MONO = {
    "win32": ("Arial", "Times New Roman", "Consolas"),
    "darwin": ("Helvetica", "Times", "Menlo"),
}.get(sys.platform, ("", "", ""))


def draw_mermaid(source: str, zoom: float, pixel_ratio: float, dark: bool) -> Drawing:
    try:
        import merman
    except (ImportError, OSError) as error:  # On Linux, its library needs glibc 2.35.
        raise DoorsillError(tr("Mermaid diagrams cannot be drawn on this system.")) from error
    options = {
        "svg": {"pipeline": "resvg-safe"},
        "site_config": {"theme": "dark" if dark else "default", "look": "classic"},
        "resources": {"profile": "constrained", "limits": {"max_layout_work_units": LAYOUT_WORK}},
    }
    try:
        svg = merman.Merman().render_svg(source, json.dumps(options))
    except merman.MermanError as error:
        if getattr(error, "resource", None):
            raise DoorsillError(tr("It is too large. Ask for it in several parts.")) from error
        raise DoorsillError(one_line(getattr(error, "message", str(error)), 200)) from error
    # Each label is clipped to a guess of its width, which cuts off letters in a wider font.
    svg = re.sub(r'(overflow(?::|="))hidden', r"\1visible", svg)
    return draw_svg(svg, zoom, pixel_ratio, DARK_BACKGROUND if dark else "white")


def draw_svg(source: str, zoom: float, pixel_ratio: float, background: str = "white") -> Drawing:
    root = _self_contained(source)
    width, height = _size(root)
    if "viewBox" not in root.attrib:
        root.set("viewBox", f"0 0 {width} {height}")
    scale = min(
        zoom * pixel_ratio, sqrt(MAX_PIXELS / (width * height)), MAX_SIDE / max(width, height)
    )
    root.set("width", str(max(1, round(width * scale))))
    root.set("height", str(max(1, round(height * scale))))
    sans = _SANS or _installed("sans-serif")
    try:
        png = resvg_py.svg_to_bytes(
            ElementTree.tostring(root, "unicode"),
            background=background,
            dpi=96,
            font_family=sans,
            sans_serif_family=sans,
            serif_family=_SERIF or _installed("serif"),
            monospace_family=_MONO or _installed("monospace"),
        )
    except ValueError as error:
        raise DoorsillError(one_line(str(error), 200)) from error
    across, down = struct.unpack(">II", png[16:24])
    return Drawing(png, across / scale * zoom, down / scale * zoom)


@cache
def _installed(family: str) -> str:
    """The font that fontconfig, which Qt needs on Linux too, gives a generic family."""
    try:
        command = ["fc-match", "--format=%{family[0]}", family]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout
    except OSError:
        return "DejaVu Sans"


def _self_contained(source: str) -> ElementTree.Element:
    """Parse an SVG, and drop every reference to something outside it, which resvg would read."""
    if "<!ENTITY" in source:
        raise DoorsillError(tr("It defines entities."))
    try:
        root = ElementTree.fromstring(source.strip())
    except (ElementTree.ParseError, ValueError) as error:
        raise DoorsillError(tr("It is not valid SVG: {error}.", error=error)) from error
    for element in root.iter():
        if not element.tag.startswith("{"):  # An SVG that was written for a web page has none.
            element.tag = f"{{{_SVG}}}{element.tag}"
        # To an image, "#name" is the name of a file.
        is_image = element.tag.endswith("}image")
        for name, value in list(element.attrib.items()):
            is_local = _LOCAL_REFERENCE.fullmatch(value) and not (is_image and value[0] == "#")
            if name.rpartition("}")[2] == "href" and not is_local:
                del element.attrib[name]
    if root.tag != f"{{{_SVG}}}svg":
        raise DoorsillError(tr("It is not an SVG picture."))
    return root


def _size(root: ElementTree.Element) -> tuple[float, float]:
    """The size in CSS pixels, or a browser's default for an SVG that gives none."""
    width, height = (_pixels(root.get(name, "")) for name in ("width", "height"))
    box = [_pixels(n) for n in root.get("viewBox", "").replace(",", " ").split()[2:]]
    if len(box) == 2 and all(box) and not (width and height):
        scale = width / box[0] or height / box[1] or 1
        return box[0] * scale, box[1] * scale
    return width or 300, height or 150


def _pixels(length: str) -> float:
    found = _LENGTH.fullmatch(length.strip()[:20])
    return float(found[1]) * _UNITS.get(found[2], 1) if found else 0
