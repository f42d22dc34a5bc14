"""The HTML of `PaperWriter` as a Word file, with Word's own headings, lists, tables and links."""

# English file: Word's names for styles and fonts are English in every language.

import io
import re
from base64 import b64decode
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Pt, RGBColor
from lxml import html

from doorsill.exports.tables import TABLE_POINTS, TEXT_POINTS

EMU_PER_PIXEL = 9525
INDENT_TWIPS = 400
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_HEADINGS = {f"h{level}": f"Heading {level}" for level in range(1, 7)}
_BLOCKS = {"p", "pre", "hr", "ul", "ol", "table", "blockquote", "div", *_HEADINGS}
_CLASS_STYLES = {"title": "Title", "speaker": "Speaker", "note": "Note"}
_FONT_SWITCHES = {
    "strong": "bold",
    "th": "bold",
    "em": "italic",
    "s": "strike",
    "sub": "subscript",
    "sup": "superscript",
}
_ALIGNMENTS = {"center": WD_ALIGN_PARAGRAPH.CENTER, "right": WD_ALIGN_PARAGRAPH.RIGHT}


class _Nesting(NamedTuple):
    depth: int = 0
    style: str = ""


def word_file(title: str, body: str) -> bytes:
    page = f"<html><body>{_NOT_XML.sub('�', body)}</body></html>"
    writer = _WordWriter(_NOT_XML.sub("", title))
    writer.blocks(
        html.document_fromstring(page, html.HTMLParser(huge_tree=True)).find("body"), _Nesting()
    )
    return writer.finish()


def _element(tag: str, *children: Any, **attributes: object) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{k}"): str(v) for k, v in attributes.items()})
    element.extend(children)
    return element


class _WordWriter:
    def __init__(self, title: str) -> None:
        self.document: Any = docx.Document()
        about = self.document.core_properties
        about.title, about.author, about.comments = title[:255], "", ""
        about.created = about.modified = datetime.now(UTC)
        page = self.document.sections[0]
        page.page_width, page.page_height = Cm(21), Cm(29.7)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
        self._numbering = self.document.part.numbering_part.element
        self._list_ids, self._picture_ids = count(100), count(1)
        self._finished = _element("body")
        self._add_styles()
        # The library searches all styles each time that one is assigned, which is slow in a table.
        self._style_ids = {style.name: style.style_id for style in self.document.styles}

    def blocks(self, parent: Any, nesting: _Nesting, marker: int = 0) -> None:
        """Write an element's children. `marker` is the list that the first paragraph joins."""
        paragraph = None
        has_text = (parent.text or "").strip() or (len(parent) and parent[0].tag not in _BLOCKS)
        if has_text or (marker and not (len(parent) and parent[0].tag == "p")):
            paragraph, marker = self._paragraph(parent, nesting, marker), 0
            self._text(paragraph, parent.text, ())
        for child in parent:
            if child.tag in _BLOCKS:
                self._block(child, nesting, marker)
                paragraph, marker = None, 0
            else:
                paragraph = paragraph or self._paragraph(parent, nesting)
                self._inline(paragraph, child, ())
            if paragraph or (child.tail or "").strip():
                paragraph = paragraph or self._paragraph(parent, nesting)
                self._text(paragraph, child.tail, ())

    def finish(self) -> bytes:
        self.document.element.body[:0] = list(self._finished)
        self.document.save(file := io.BytesIO())
        return file.getvalue()

    def _set_aside(self) -> None:
        """The library searches the whole body for each block or picture, so it is kept short."""
        self._finished.extend(self.document.element.body[:-1])  # The last is the page's layout.

    def _block(self, element: Any, nesting: _Nesting, marker: int) -> None:
        self._set_aside()
        if element.tag == "table":
            self._table(element)
        elif element.tag in ("ul", "ol"):
            self._list(element, nesting._replace(depth=nesting.depth + 1))
        elif element.tag in ("blockquote", "div"):
            style = "Quote" if element.tag == "blockquote" else nesting.style
            self.blocks(element, _Nesting(nesting.depth + 1, style))
        elif element.tag == "hr":
            line = _element("bottom", val="single", sz=4, color="B9B9B4")
            properties = self.document.add_paragraph().paragraph_format.element.get_or_add_pPr()
            properties.append(_element("pBdr", line))
        else:
            style = _CLASS_STYLES.get(element.get("class")) or _HEADINGS.get(element.tag, "")
            style = "Code" if element.tag == "pre" else style or nesting.style
            paragraph = self._paragraph(element, nesting._replace(style=style), marker)
            self._children(paragraph, element, ())

    def _list(self, element: Any, nesting: _Nesting) -> None:
        marker, expected = 0, 0
        for item in element.findall("li"):
            number = int(item.get("value") or 0)
            if not marker or (element.tag == "ol" and number != expected):
                marker = self._new_list(number if element.tag == "ol" else None, nesting.depth)
            expected = number + 1
            self.blocks(item, nesting._replace(style=nesting.style or "List Paragraph"), marker)

    def _new_list(self, start: int | None, depth: int) -> int:
        level = _element(
            "lvl",
            _element("start", val=1 if start is None else start),
            _element("numFmt", val="bullet" if start is None else "decimal"),
            _element("lvlText", val="•" if start is None else "%1."),
            _element("pPr", _element("ind", left=INDENT_TWIPS * depth, hanging=INDENT_TWIPS)),
            ilvl=0,
        )
        number = next(self._list_ids)
        self._numbering.insert(0, _element("abstractNum", level, abstractNumId=number))
        self._numbering.append(_element("num", _element("abstractNumId", val=number), numId=number))
        return number

    def _table(self, element: Any) -> None:
        rows = list(element.iter("tr"))
        table = self.document.add_table(0, len(rows[0]))
        table.autofit = False
        if element.get("dir") == "rtl":
            table.table_direction = 1
        for column, cell in zip(table.columns, rows[0], strict=True):
            column.width = Emu(int(cell.get("width")) * EMU_PER_PIXEL)
        style = f"Table Text {element.get('data-points')}"
        for row in rows:
            for cell, source in zip(table.add_row().cells, row, strict=True):
                self._format(paragraph := cell.paragraphs[0], source, style)
                self._children(paragraph, source, (source,))
        head = table.rows[0].cells[0].paragraphs[0].paragraph_format.element.getparent().getparent()
        head.getparent().tblPr.style = self._style_ids["Table Grid"]
        head.get_or_add_trPr().append(_element("tblHeader"))  # It repeats on each page.
        for cell in head.tc_lst:
            cell.get_or_add_tcPr().append(_element("shd", val="clear", fill="F4F4F1"))
        # Word joins two tables that have no paragraph between them.
        self.document.add_paragraph().paragraph_format.space_after = Pt(0)

    def _paragraph(self, element: Any, nesting: _Nesting, marker: int = 0) -> Any:
        self._set_aside()
        paragraph = self.document.add_paragraph()
        self._format(paragraph, element, nesting.style)
        if marker:
            numbering = paragraph.paragraph_format.element.get_or_add_pPr().get_or_add_numPr()
            numbering.get_or_add_ilvl().val = 0
            numbering.get_or_add_numId().val = marker
        if nesting.depth:
            paragraph.paragraph_format.left_indent = Pt(nesting.depth * INDENT_TWIPS / 20)
        return paragraph

    def _format(self, paragraph: Any, element: Any, style: str) -> None:
        properties = paragraph.paragraph_format.element.get_or_add_pPr()
        if style:
            properties.style = self._style_ids[style]
        direction = element.get("dir")
        if direction == "rtl" or (direction == "auto" and _RIGHT_TO_LEFT.match(element.text or "")):
            properties.append(_element("bidi"))
        if alignment := _ALIGNMENTS.get(element.get("align")):
            paragraph.alignment = alignment

    def _children(self, paragraph: Any, element: Any, around: tuple[Any, ...]) -> None:
        self._text(paragraph, element.text, around)
        for child in element:
            self._inline(paragraph, child, around)
            self._text(paragraph, child.tail, around)

    def _inline(self, paragraph: Any, element: Any, around: tuple[Any, ...]) -> None:
        if element.tag == "br":
            paragraph.add_run().add_break()
        elif element.tag == "img":
            self._picture(paragraph, element)
        else:
            self._children(paragraph, element, (*around, element))

    def _picture(self, paragraph: Any, element: Any) -> None:
        run = paragraph.add_run()
        size = (Emu(int(element.get(side)) * EMU_PER_PIXEL) for side in ("width", "height"))
        run.add_picture(io.BytesIO(b64decode(element.get("src").partition(",")[2])), *size)
        number, about = next(self._picture_ids), run.element.xpath(".//wp:docPr")[0]
        about.attrib.update({"id": str(number), "name": f"Picture {number}"})
        about.set("descr", element.get("alt"))
        for side in ("distT", "distB", "distL", "distR"):  # LibreOffice's default is 3 mm.
            run.element.xpath(".//wp:inline")[0].set(side, "0")
        if half_points := round(float(element.get("data-depth", 0)) * 1.5):
            run.element.get_or_add_rPr().append(_element("position", val=-half_points))

    def _text(self, paragraph: Any, text: str | None, around: tuple[Any, ...]) -> None:
        """`around` holds the inline elements that the text is in."""
        if not text:
            return
        run = paragraph.add_run(text)
        if _RIGHT_TO_LEFT.search(text):
            run.font.rtl = True
        for element in around:
            if switch := _FONT_SWITCHES.get(element.tag):
                setattr(run.font, switch, True)
                if run.font.rtl and switch in ("bold", "italic"):  # Such scripts have their own.
                    setattr(run.font, f"cs_{switch}", True)
            elif element.tag == "code":
                run.font.name = "Consolas"
            elif address := element.get("href"):
                run.element.style = self._style_ids["Hyperlink"]
                target = paragraph.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, True)
                run.element.addprevious(link := _element("hyperlink"))
                link.set(qn("r:id"), target)
                link.append(run.element)

    def _add_styles(self) -> None:
        styles, grey = self.document.styles, RGBColor(0x5C, 0x5C, 0x57)
        normal = styles["Normal"]
        normal.font.name, normal.font.size = "Calibri", Pt(TEXT_POINTS)
        normal.paragraph_format.space_after = Pt(6)

        def add(name: str, points: float) -> Any:
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style.base_style, style.font.size = normal, Pt(points)
            return style

        speaker = add("Speaker", TEXT_POINTS)
        speaker.font.bold, speaker.font.color.rgb = True, grey
        speaker.paragraph_format.space_before = Pt(14)
        speaker.paragraph_format.keep_with_next = True
        add("Note", 9).font.color.rgb = grey
        code = add("Code", 9)
        code.font.name = "Consolas"
        code.element.get_or_add_pPr().append(_element("shd", val="clear", fill="F4F4F1"))
        for points in TABLE_POINTS:
            spacing = add(f"Table Text {points}", points).paragraph_format
            spacing.space_before = spacing.space_after = Pt(2)
            spacing.line_spacing = 1
        link = styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER, builtin=True)
        link.font.underline, link.font.color.rgb = True, RGBColor(0x1A, 0x56, 0xB0)
