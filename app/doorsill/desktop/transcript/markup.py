"""Restricted Markdown as the HTML that Qt draws: no raw HTML and no images."""

import re
from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING, Any

from doorsill.desktop.transcript.blocks import Block, cells

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# About how many characters fit across the column.
TABLE_CHARS = 100
_ADDRESS = re.compile(r"(https?://(?:[^\s<>()\"]|\([^\s<>()\"]*\))+(?<![.,;:!?'*]))")
_WITHOUT_MARKUP = re.compile(r"[A-Za-z0-9 .,%$/()+-]*")
_TASK = re.compile(r"<li>(\s*<p>)?\[([ xX])\] ")
# Qt would keep these as spaces at the ends of lines.
_LOOSE_NEWLINE = re.compile(r"(</(?:p|h\d|li|ul|ol|pre|table)>)\n|\n(<(?:ul|ol|p|table)\b)")
_HIDDEN_TARGET = re.compile(r"\]\([^)\s]{0,2000}\)")
# Qt draws borders only on table cells.
_QUOTE = '<table class="quote" width="100%" cellspacing="0"><tr><td class="quote">'


@cache
def parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"html": False, "breaks": True})
    markdown.enable(["table", "strikethrough"]).disable("image")
    markdown.add_render_rule("text", _text)
    return markdown


def _text(_: object, tokens: "list[Token]", at: int, *__: Any) -> str:
    """Plain text, in which a bare web address becomes a link."""
    text = tokens[at].content
    if "://" not in text or sum(t.tag == "a" for t in tokens[:at]) % 2:  # inside a link
        return escape(text)
    parts = [escape(part) for part in _ADDRESS.split(text)]
    parts[1::2] = [f'<a href="{address}">{address}</a>' for address in parts[1::2]]
    return "".join(parts)


def html(block: Block) -> str:
    if block.kind == "table":
        return _table(block)
    page: str = parser().render(f"{block.info}\n{block.text}")
    page = _TASK.sub(lambda m: f'<li class="{"un" * (m[2] == " ")}checked">{m[1] or ""}', page)
    page = page.replace("<table>", '<table class="grid" width="100%">')
    page = page.replace("<blockquote>", _QUOTE).replace("</blockquote>", "</td></tr></table>")
    page = _LOOSE_NEWLINE.sub(r"\1\2", page)
    return page.replace("<br />\n", "<br>").replace("\n</code></pre>", "</code></pre>")


def searchable(block: Block) -> str:
    """Close to the text that a block shows, at a fraction of the cost of drawing it."""
    if block.kind not in ("prose", "table"):
        return block.text
    text = _HIDDEN_TARGET.sub("]", block.text)
    for mark in ("*", "`", "~~"):
        text = text.replace(mark, "")
    return text


def _table(block: Block) -> str:
    """Every piece of a table takes its column widths from the first, so that they line up."""
    head, marks, *sample = (block.info or block.text).split("\n")
    columns = [(_alignment(mark), [name]) for mark, name in _pairs(marks, head)]
    for line in sample:
        for (_, texts), cell in zip(columns, cells(line), strict=False):
            texts.append(cell)
    widths = _widths([texts for _, texts in columns])
    lines = [("th", head)] if block.first else []
    lines += [("td", line) for line in (sample if block.first else block.text.split("\n"))]
    page = ['<table class="grid" width="100%">']
    for tag, line in lines:
        page.append("<tr>")
        padded = cells(line) + [""] * len(columns)
        for (align, _), width, cell in zip(columns, widths, padded, strict=False):
            inner = _cell(cell.strip())
            page.append(f'<{tag} align="{align}" width="{width:.2f}%">{inner}</{tag}>')
        page.append("</tr>")
    return "".join(page) + "</table>"


@lru_cache(maxsize=512)  # the piece that is growing is drawn again in every frame
def _cell(text: str) -> str:
    if _WITHOUT_MARKUP.fullmatch(text):
        return text
    return re.sub(r"&lt;br ?/?&gt;", "<br>", parser().renderInline(text.replace("\\|", "|")))


def _pairs(first: str, second: str) -> list[tuple[str, str]]:
    return list(zip(cells(first), cells(second), strict=False))


def _alignment(mark: str) -> str:
    mark = mark.strip()
    return "left" if not mark.endswith(":") else "center" if mark.startswith(":") else "right"


def _widths(columns: list[list[str]]) -> list[float]:
    """Percentages: each column gets room for its longest word, then a share of what is left."""
    texts = [[_HIDDEN_TARGET.sub("", cell).strip() for cell in column] for column in columns]
    least = [min(24, max(map(len, " ".join(t).split()), default=0)) + 5 for t in texts]
    wanted = [max(0, max(map(len, t)) + 5 - low) for t, low in zip(texts, least, strict=True)]
    share = min(1, max(0, TABLE_CHARS - sum(least)) / (sum(wanted) or 1))
    weights = [low + more * share for low, more in zip(least, wanted, strict=True)]
    return [100 * weight / sum(weights) for weight in weights]
