"""The names that Doorsill gives to results and attachments. They are stored in English."""

import re

from doorsill.core.language import marked, tr, tr_in

_WHOLE = (
    marked("Output"),
    marked("Error"),
    marked("Errors"),
    marked("Pasted picture"),
    marked("Pasted text"),
)
_INSIDE_A_FILE = re.compile(r", (picture|page) (\d+)(?:, under the heading (.+))?$")


def shown_title(title: str) -> str:
    """A file's own name is shown exactly."""
    if title in _WHOLE:
        return tr(title)
    if not (found := _INSIDE_A_FILE.search(title[:2000])):
        return title
    name, (kind, number, heading) = title[: found.start()], found.groups()
    if heading:
        return tr_in(
            "title",
            "{name}, picture {number}, under the heading {heading}",
            name=name,
            number=number,
            heading=heading,
        )
    if kind == "page":
        return tr_in("title", "{name}, page {number}", name=name, number=number)
    return tr_in("title", "{name}, picture {number}", name=name, number=number)
