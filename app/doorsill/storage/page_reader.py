"""What a call's card shows of its page."""

from typing import Literal, NamedTuple

from msgspec.json import decode

from doorsill.core.messages.pages import PageDeclaration
from doorsill.storage.reader import Reader

Drawn = Literal["", "light", "dark", "live"]  # "live": the page as the user left it


class PageSummary(NamedTuple):
    drawn: Drawn
    picture_size: int
    origins: tuple[str, ...]


def page_summary(reader: Reader, call: int) -> PageSummary | None:
    """The summary of a call's page, or None if the call has none."""
    query = "SELECT drawn, length(picture), declared FROM pages WHERE id = ?"
    for drawn, size, declared in reader.rows(query, call):
        return PageSummary(drawn, size, decode(declared, type=PageDeclaration).network.origins)
    return None


def page_picture(reader: Reader, call: int) -> bytes:
    rows = reader.rows("SELECT picture FROM pages WHERE id = ?", call)
    return rows[0][0] if rows else b""
