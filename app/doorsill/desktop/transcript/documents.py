"""A block as a text document that loads nothing, and the text and links read back from one."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QImage,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextList,
    QTextListFormat,
    QTextOption,
)

from doorsill.core.markdown.blocks import Block
from doorsill.core.markdown.plain import script_text
from doorsill.core.messages.typesetting import Drawing, Figure
from doorsill.core.text import visible
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.results import syntax
from doorsill.desktop.transcript.fonts import fixed_font, line_height, prose_font
from doorsill.desktop.transcript.formulas import PlacedFormula
from doorsill.desktop.transcript.rows import FOOTNOTE_LINK

INDENT = 24
CELL_TOP = 6  # the padding above a cell's text

# `strong` keeps its full weight. Below that, Qt leaves a font without a bold face as it is, and
# many Chinese and Japanese fonts have none.
# English: a style sheet.
_SHEET = """
p, li, h1, h2, h3, h4, h5, h6 {{ line-height: {line}px; }}
p {{ margin: 8px 0; }}
ul, ol {{ margin: 2px 0; }}
ul {{ list-style-type: none; }}
ol {{ list-style-type: decimal; }}
li {{ margin: 2px 0; }}
h1, h2, h3, h4, h5, h6 {{ margin: 8px 0 4px 0; font-weight: 600; }}
h1 {{ font-size: x-large; }}
h2 {{ font-size: large; }}
h3, h4, h5, h6 {{ font-size: medium; }}
a {{ color: {accent}; }}
.note {{ color: {accent}; text-decoration: none; }}
code {{ font-family: "{family}"; font-size: {code_size}pt; background-color: {hover}; }}
code, pre {{ white-space: pre-wrap; }}
pre {{ margin: 8px 0; }}
hr {{ background-color: {border}; }}
th {{ font-weight: 600; background-color: {sunken}; }}
table.quote {{ border-collapse: collapse; }}
td.quote {{
    padding: 0 0 0 14px; color: {muted};
    border-bottom: none; border-left: 3px solid {border_strong};
}}
"""
# English: a style sheet.
_CELLS_IN_PROSE = """
table.grid {{ border-collapse: collapse; }}
th, td {{ padding: {top}px 10px; border-bottom: 1px solid {border}; }}
"""
# Qt's borders double the time that a cell takes, so a table's piece paints its own rules.
_CELLS_IN_PIECE = "th, td {{ padding: {top}px 10px 7px; }}"  # English: a style sheet.
_LIST_START = re.compile(r'<ol start="(\d+)"')
_CITATION = re.compile(r"\[\d+\]")
_TASKS = {
    QTextBlockFormat.MarkerType.Checked: "[x] ",
    QTextBlockFormat.MarkerType.Unchecked: "[ ] ",
}
SCRIPTS = {
    QTextCharFormat.VerticalAlignment.AlignSuperScript: "sup",
    QTextCharFormat.VerticalAlignment.AlignSubScript: "sub",
}
_IMAGE = "\ufffc"
_SHEET_TOKENS = ("accent", "hover", "border", "border_strong", "muted", "sunken")


class LinkSpan(NamedTuple):
    start: int
    end: int
    url: str
    label: str


class BlockDocument(QTextDocument):
    """A document that loads nothing. Its only images are the empty placeholders of formulas."""

    formulas: tuple[PlacedFormula, ...] = ()

    def loadResource(self, kind: int, _: QUrl | str) -> QImage | str:
        # If this returned None or empty bytes, Qt would read the file itself.
        if kind == QTextDocument.ResourceType.ImageResource.value:
            blank = QImage(1, 1, QImage.Format.Format_ARGB32_Premultiplied)
            blank.fill(Qt.GlobalColor.transparent)
            return blank
        return " "


def document(
    block: Block,
    theme: Theme,
    find_drawing: Callable[[Figure], Drawing | None] | None = None,
    *,
    small: bool = False,
    room: float = float("inf"),
) -> BlockDocument:
    """A formula that is wider than `room` is made smaller."""
    made = BlockDocument()
    made.setUndoRedoEnabled(False)
    made.setDocumentMargin(0)
    font, fixed = prose_font(small=small), fixed_font(small=small)
    made.setDefaultFont(fixed if block.kind == "code" else font)
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    page, drawings = "", []
    if block.kind in ("prose", "table"):
        from doorsill.desktop.transcript.markup import QtWriter

        writer = QtWriter(find_drawing, QFontMetrics(font).xHeight(), room)
        page, drawings = writer.block(block), writer.formulas
        if '<table class="grid"' in page:
            option.setWrapMode(QTextOption.WrapMode.WordWrap)
    option.setTabStopDistance(3.2 * fixed.pointSizeF())
    made.setDefaultTextOption(option)
    if block.kind in ("prose", "table"):
        made.setDefaultStyleSheet(
            ((_CELLS_IN_PIECE if block.kind == "table" else _CELLS_IN_PROSE) + _SHEET).format(
                top=CELL_TOP,
                line=line_height(font),
                family=fixed.family(),
                code_size=fixed.pointSizeF(),
                **{token: theme.hex(token) for token in _SHEET_TOKENS},
            )
        )
        # A list's numbers hang in its indent.
        digits = max(map(len, _LIST_START.findall(page)), default=1)
        made.setIndentWidth(max(INDENT, QFontMetrics(font).horizontalAdvance("0" * digits + ".  ")))
        made.setHtml(page)
        if drawings:
            made.formulas = tuple(
                PlacedFormula(*image, drawing)
                for image, drawing in zip(_images(made), drawings, strict=True)
            )
        return made
    cursor = QTextCursor(made)
    cursor.beginEditBlock()
    lines = QTextBlockFormat()
    at_least = QTextBlockFormat.LineHeightTypes.MinimumHeight.value
    lines.setLineHeight(line_height(made.defaultFont()), at_least)
    cursor.setBlockFormat(lines)
    if block.kind == "plain":
        cursor.insertText(block.text)
    else:
        formats = {"": QTextCharFormat()}
        # People copy code into terminals, so nothing in it may be invisible.
        for text, colour in syntax.coloured(visible(block.text), block.info, theme.dark):
            if colour not in formats:
                formats[colour] = QTextCharFormat()
                formats[colour].setForeground(QColor(colour))
            cursor.insertText(text, formats[colour])
    cursor.endEditBlock()
    return made


def _images(source: QTextDocument) -> Iterator[tuple[int, float]]:
    """The position and the width of each image."""
    for paragraph in paragraphs(source):
        for span in paragraph.textFormats():
            if span.format.isImageFormat():
                start = paragraph.position() + span.start
                width = span.format.toImageFormat().width()
                yield from ((at, width) for at in range(start, start + span.length))


def is_numbered(items: QTextList) -> bool:
    return items.format().style() == QTextListFormat.Style.ListDecimal


def paragraphs(source: QTextDocument) -> Iterator[QTextBlock]:
    paragraph = source.firstBlock()
    while paragraph.isValid():
        yield paragraph
        paragraph = paragraph.next()


def links(source: QTextDocument) -> list[LinkSpan]:
    found: list[LinkSpan] = []
    for paragraph in paragraphs(source):
        for span in paragraph.textFormats():
            if url := span.format.anchorHref():
                start = paragraph.position() + span.start
                end = start + span.length
                if found and found[-1].end == start and found[-1].url == url:
                    start = found.pop().start
                found.append(
                    LinkSpan(start, end, url, cursor_between(source, start, end).selectedText())
                )
    return found


def cursor_between(source: QTextDocument, start: int, end: int) -> QTextCursor:
    cursor = QTextCursor(source)
    last = source.characterCount() - 1
    cursor.setPosition(min(start, last))
    cursor.setPosition(min(end, last), QTextCursor.MoveMode.KeepAnchor)
    return cursor


def text_between(source: QTextDocument, start: int, end: int) -> str:
    """The text as it reads: list items keep their markers, and tabs separate a row's cells.

    A citation, and a source that fills a list item, keep their addresses.
    """
    text = ""
    whole = [link for link in links(source) if start <= link.start and link.end <= end]
    for paragraph in paragraphs(source):
        first, last = paragraph.position(), paragraph.position() + paragraph.length() - 1
        if last < start or first > end:
            continue
        inside = QTextCursor(paragraph)
        table = inside.currentTable()
        if not table and first == last and source.rootFrame().childFrames():
            continue  # Qt keeps an empty paragraph on each side of a table
        text += "\t" if table and table.cellAt(inside).column() else "\n"
        if (items := paragraph.textList()) and start <= first and end > last - 1:
            number = items.itemText(paragraph).strip(".")  # From right to left, the dot is first.
            text += "  " * (items.format().indent() - 1)
            text += f"{number}. " if is_numbered(items) else "- "
            text += _TASKS.get(paragraph.blockFormat().marker(), "")
        at = max(start, first)
        for link in (link for link in whole if first <= link.start and link.end <= last):
            text += as_written(paragraph, at, link.end)
            at = link.end
            if link.url.startswith(FOOTNOTE_LINK):
                continue
            if _CITATION.fullmatch(link.label):
                text += f"({link.url})"
            elif items and (link.start, link.end) == (first, last) and link.label != link.url:
                text += f" ({link.url})"
        text += as_written(paragraph, at, min(end, last))
    return text[1:].replace("\u2028", "\n")


def as_written(paragraph: QTextBlock, start: int, end: int) -> str:
    """Part of a paragraph, with each formula as its source, and 10³ kept apart from 103."""
    source, parts, at = paragraph.document(), [], start
    for span in paragraph.textFormats():
        look, first = span.format, paragraph.position() + span.start
        script = SCRIPTS.get(look.verticalAlignment())
        first, last = max(start, first), min(end, first + span.length)
        if first < last and (script or look.isImageFormat()):
            text = cursor_between(source, first, last).selectedText()
            if look.isImageFormat():
                formula = unquote(look.stringProperty(QTextFormat.Property.ImageAltText))
                text = text.replace(_IMAGE, formula)
            elif script:
                text = script_text(script, text)
            parts += [cursor_between(source, at, first).selectedText(), text]
            at = last
    return "".join(parts) + cursor_between(source, at, end).selectedText()
