"""Text of any length, cut into pages that are quick to lay out."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple, Protocol

PAGE = 6000  # characters, or bytes of a stored piece
PAGE_SPANS = 600
PAGE_LINES = 200
# How far a page's edge moves to meet the end of a line.
SLACK = 300
# Pages are cut ahead of the reader until this many spans are done, to learn their number.
LOOKAHEAD_SPANS = 2400

Style = Literal["plain", "muted", "literal", "mark", "space", "added", "removed"]


class Span(NamedTuple):
    text: str
    style: Style = "plain"


class Pages(Protocol):
    @property
    def count(self) -> int:
        """How many pages are known; one more than was read, if there is one."""

    @property
    def complete(self) -> bool:
        """Whether `count` is final."""

    def page(self, number: int) -> list[Span]: ...


class SpanPages:
    """Pages of styled text, which is produced only as far as it is read."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._coming = _paginate(spans)
        self._pages: list[list[Span]] = []
        self.complete = False
        spans_done = 0
        while not self.complete and (spans_done < LOOKAHEAD_SPANS or self.count < 2):
            self._advance()
            spans_done += len(self._pages[-1])

    @property
    def count(self) -> int:
        return len(self._pages)

    def page(self, number: int) -> list[Span]:
        while not self.complete and self.count < number + 2:
            self._advance()
        return self._pages[number]

    def _advance(self) -> None:
        if (page := next(self._coming, None)) is None:
            self.complete = True
        else:
            self._pages.append(page)


def _paginate(spans: Iterable[Span]) -> Iterator[list[Span]]:
    page: list[Span] = []
    room, lines = PAGE, PAGE_LINES
    for text, style in spans:
        start = 0
        while start < len(text):
            crowded = len(page) >= PAGE_SPANS and page[-1].text.endswith("\n")
            if room <= 0 or lines <= 0 or crowded or len(page) >= 2 * PAGE_SPANS:
                yield page
                page, room, lines = [], PAGE, PAGE_LINES
            end = text.find("\n", start + room, start + room + SLACK) + 1 or start + room
            part = text[start:end]
            if part.count("\n") > lines:
                part = "\n".join(part.split("\n", lines)[:lines]) + "\n"
            page.append(Span(part, style))
            start += len(part)
            room -= len(part)
            lines -= part.count("\n")
    yield page


def diff_spans(text: str, *, continued: bool = False) -> Iterator[Span]:
    """Colour the unified diffs in a text. A `continued` text may begin inside one."""
    inside = continued
    lines = text.split("\n")
    for number, line in enumerate(lines):
        style: Style = "plain"
        other = number + 1 if line[:1] == "-" else number - 1
        is_header = {line[:4], "".join(lines[other : other + 1])[:4]} == {"--- ", "+++ "}
        if is_header or line.startswith(("@@", "diff --git ")):
            style, inside = "muted", True
        elif inside and line.startswith(("+", "-")):
            style = "added" if line[0] == "+" else "removed"
        elif number and line[:1] not in " \\":
            inside = False
        yield from (Span("\n" if number else ""), Span(line, style))


class DiffPages:
    """Other pages, with the lines of their diffs coloured."""

    def __init__(self, pages: "BytePages") -> None:
        self._pages = pages
        self.count, self.complete = pages.count, pages.complete

    def page(self, number: int) -> list[Span]:
        text = "".join(span.text for span in self._pages.page(number))
        return [span for span in diff_spans(text, continued=number > 0) if span.text]


class BytePages:
    """Pages of stored UTF-8, each read by itself."""

    complete = True

    def __init__(self, read: Callable[[int, int], bytes], size: int) -> None:
        self._read = read
        self._size = size
        self.count = max(1, -(-(size - SLACK) // PAGE))

    def page(self, number: int) -> list[Span]:
        start, end = self._edge(number), self._edge(number + 1)
        text = self._read(start, end - start).decode(errors="replace")
        return [Span(text.replace("\r\n", "\n"))]

    def _edge(self, number: int) -> int:
        if number in (0, self.count):
            return self._size if number else 0
        near = self._read(number * PAGE, SLACK)
        character = next((at for at, byte in enumerate(near) if byte & 0xC0 != 0x80), 0)
        return number * PAGE + (near.find(b"\n") + 1 or character)
