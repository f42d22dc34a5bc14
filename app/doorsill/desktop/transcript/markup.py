"""A block as the subset of HTML that Qt draws. It loads after the first paint, with the parser."""

# English file: it writes only HTML.

from collections.abc import Sequence
from html import escape
from math import ceil
from urllib.parse import quote

from markdown_it.token import Token

from doorsill.core.markdown.blocks import Block, table_lines
from doorsill.core.markdown.html import FindDrawing, HtmlWriter
from doorsill.core.markdown.parsing import parse
from doorsill.core.markdown.tables import PipeTable, read_table
from doorsill.core.messages.typesetting import Drawing
from doorsill.desktop.transcript.rows import FOOTNOTE_LINK

MIN_FORMULA_SCALE = 0.5  # A formula that needs more room than this is shown as its source.
# Qt draws borders only on table cells.
_QUOTE = '<table class="quote" width="100%" cellspacing="0"><tr><td class="quote">'


class QtWriter(HtmlWriter):
    """A formula becomes an empty image of its size, which the row paints over."""

    def __init__(self, find_drawing: FindDrawing | None, x_height: float, room: float) -> None:
        super().__init__(find_drawing)
        self._x_height = x_height
        self._room = room
        self.formulas: list[Drawing] = []  # in the order of their images

    def block(self, block: Block) -> str:
        if block.kind == "table":
            return self.table(read_table(table_lines(block)), with_head=block.first)
        return self.tokens(parse(block.text, block.info))

    def opening_tag(self, tokens: Sequence[Token], at: int, more: str = "") -> str:
        if tokens[at].meta.get("formula"):
            more += ' align="center"'
        return super().opening_tag(tokens, at, more)

    def list_item(self, tokens: Sequence[Token], at: int) -> str:
        item = tokens[at]
        page = self.opening_tag(tokens, at)
        if item.info and tokens[at - 1].type == "list_item_close":
            # Qt counts by itself, so each item is a list that starts at the written number.
            page = f'</ol><ol start="{item.info}">{page}'
        # Qt draws no marker for an item that does not begin with text.
        has_text = tokens[at + 1].type == "paragraph_open" and tokens[at + 2].content
        return page if has_text else page + "&nbsp;"

    def link(self, address: str) -> str:
        return f'<a href="{escape(address)}">'

    def quote(self, *, opening: bool) -> str:
        return _QUOTE if opening else "</td></tr></table>"

    def footnote(self, token: Token) -> str:
        if token.type == "footnote_label":
            return f'<span class="note">{escape(token.content)}</span>'
        return f'<a class="note" href="{FOOTNOTE_LINK}{token.info}">{super().footnote(token)}</a>'

    def formula(self, token: Token) -> str:
        if not (drawing := self.drawing(token.meta["figure"])):
            return super().formula(token)
        self.formulas.append(drawing)
        scale = min(1, max(MIN_FORMULA_SCALE, self._room / drawing.width))
        # Qt puts an image's middle a quarter of an x above the baseline.
        below = drawing.depth * scale + self._x_height / 4
        height = 2 * max(below, drawing.height * scale - below)
        return (
            f'<img src="doorsill:formula" alt="{quote(token.content)}" align="middle"'
            f' width="{ceil(drawing.width * scale)}" height="{ceil(height)}">'
        )

    def table(self, table: PipeTable, *, with_head: bool = True) -> str:
        page = ['<table class="grid" cellspacing="0">']
        for tag, row in [("th", table.head)] * with_head + [("td", row) for row in table.rows]:
            page.append("<tr>")
            for align, cell in zip(table.alignments, row, strict=True):
                page.append(f'<{tag} align="{align}">{self.cell(cell)}</{tag}>')
            page.append("</tr>")
        return "".join(page) + "</table>"
