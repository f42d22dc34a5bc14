"""A large table as its size, its header and a sample, which Claude gets in place of its rows."""

# English file: its text is written for Claude.

from collections.abc import Callable, Mapping

from doorsill.core.text import as_text, counted, json_string, one_line
from doorsill.documents.parts import TableSample

MAX_SHEETS_SAMPLED = 10
MAX_SHEETS_NAMED = 200
MAX_CELL_CHARS = 80
MAX_ROW_CHARS = 1500


def outline_of(samples: Mapping[str, TableSample], mask: Callable[[str], str]) -> str:
    """A cell is masked before it is cut, as the cut could fall in the middle of a secret."""
    lines = []
    for number, (title, sample) in enumerate(list(samples.items())[:MAX_SHEETS_NAMED]):
        size = f"{counted(sample.height, 'row')} and {counted(sample.width, 'column')}"
        lines.append(f"Sheet {json_string(mask(title))} has {size}.")
        lines += ["Its hidden or filtered rows and columns are left out."] * sample.has_hidden
        for place, row in sample.rows if number < MAX_SHEETS_SAMPLED else ():
            cells = [one_line(mask(c), MAX_CELL_CHARS) if isinstance(c, str) else c for c in row]
            text = mask(as_text(cells, indent=0))
            lines.append(f"rows[{place}] = {one_line(text, MAX_ROW_CHARS * (1 if place else 8))}")
    if len(samples) > MAX_SHEETS_NAMED:
        lines.append(f"{len(samples) - MAX_SHEETS_NAMED:,} more sheets are not named here.")
    return "\n".join(lines)
