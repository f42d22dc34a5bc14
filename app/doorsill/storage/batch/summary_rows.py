"""Finding the rows of a table that hold units or totals, and so no data."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal

RowKind = Literal["units", "totals"]
Row = Sequence[str]

_SIGNS = "$€£¥₹%"
_NUMBER = re.compile(
    rf"([-−(]?)[{_SIGNS}]?\s?(-?)(\d[\d.,'’\s]{{0,30}}?)\s?(?:[{_SIGNS}]|[a-zA-Z]{{1,3}})?\)?"
)
_FILLER = re.compile(r"[-–—]*|n/a", re.IGNORECASE)
_UNIT_OF_TEXT = re.compile(r"[(\[].{0,20}[)\]]|units?:?|einheit|unités?|text", re.IGNORECASE)
_TOTAL = re.compile(
    r"\b((sub-?|grand )?total(s|e|es)?|totaal|totaux|sum|summa|somme|(zwischen|gesamt)?summe|"
    r"(ins)?gesamt|average|mean|итого|合計|合计|总计)\b",
    re.IGNORECASE,
)
_SUM_FORMULA = re.compile(r"=\s*(SUM|SUBTOTAL|AVERAGE)", re.IGNORECASE)
_LONGEST_UNIT, _LONGEST_LABEL = 15, 30
_ROWS_SAMPLED = 50


def summary_rows(rows: Sequence[Row], id_column: int | None) -> dict[int, RowKind]:
    """The rows of units or totals by index. In doubt a row is data, so no answer is missed."""
    kinds: dict[int, RowKind] = {}
    if len(rows) > 1 and _is_units(rows[0], rows[1:_ROWS_SAMPLED]):
        kinds[0] = "units"
    # Running sums keep this linear. They are made only once a row needs them.
    whole, section, pending = _Sums(), _Sums(), list[Row]()
    for index, row in enumerate(rows):
        last = index == len(rows) - 1
        if index in kinds:
            continue
        if (last or _TOTAL.search(" ".join(row)[:200])) and (found := _figures(row, id_column)):
            while pending:
                whole.add(pending[-1])
                section.add(pending.pop())
            if _is_totals(row, *found, whole, section, last=last):
                kinds[index], section = "totals", _Sums()
                continue
        pending.append(row)
    return kinds


class _Sums:
    """Each column's sum and count of numbers, and how many of its cells are filled."""

    def __init__(self) -> None:
        self.rows = 0
        self.filled, self.counts = Counter[int](), Counter[int]()
        self.sums = defaultdict[tuple[int, int], float](float)  # by column and reading

    def add(self, row: Row) -> None:
        self.rows += 1
        for column, cell in enumerate(row):
            self.filled[column] += bool(cell.strip())
            readings = _readings(cell)
            self.counts[column] += bool(readings)
            for reading, number in enumerate(readings):
                self.sums[column, reading] += number

    def give(self, column: int, cell: str, *, least: int, mean: bool) -> bool:
        """Whether `cell` is the sum, or the mean, of at least `least` numbers in the column."""
        if (count := self.counts[column]) < least:
            return False
        return bool(_SUM_FORMULA.match(cell)) or any(
            stated and abs(stated - self.sums[column, reading] / (count if mean else 1)) < 0.011
            for reading, stated in enumerate(_readings(cell))
        )


def _is_units(row: Row, below: Sequence[Row]) -> bool:
    """A unit or a dash stands over a column of numbers, and no column holds a real value."""
    found = False
    for column, cell in enumerate(map(str.strip, row)):
        values = [r[column] for r in below if not _FILLER.fullmatch(r[column].strip())]
        if cell and values and all(map(_readings, values)):
            if _readings(cell) or len(cell) > _LONGEST_UNIT:
                return False
            found = True
        elif not (_FILLER.fullmatch(cell) or _UNIT_OF_TEXT.fullmatch(cell)):
            return False
    return found


def _figures(row: Row, id_column: int | None) -> tuple[str, dict[int, str]] | None:
    """The row's label and its figures by column, if it holds nothing else."""
    cells = {n: cell.strip() for n, cell in enumerate(row) if not _FILLER.fullmatch(cell.strip())}
    figures = {
        n: cell
        for n, cell in cells.items()
        if n != id_column and (_readings(cell) or _SUM_FORMULA.match(cell))
    }
    label, *other_texts = [cell for n, cell in cells.items() if n not in figures] or [""]
    if not figures or other_texts or len(label) > _LONGEST_LABEL:
        return None
    return (label, figures) if not label or _TOTAL.search(label) else None


def _is_totals(
    row: Row, label: str, figures: dict[int, str], whole: _Sums, section: _Sums, *, last: bool
) -> bool:
    """Total is also a company, and a prompt may ask for a sum, so a label alone never decides."""
    empty = (n for n, cell in enumerate(row) if _FILLER.fullmatch(cell.strip()))
    has_gap = any(whole.filled[n] == whole.rows > 0 for n in empty)
    mean = label.casefold().startswith(("average", "mean"))
    adds_up = any(
        sums.give(n, cell, least=1 if has_gap and label else 2, mean=mean)
        for n, cell in figures.items()
        for sums in (section, whole)
    )
    if _TOTAL.fullmatch(label.rstrip(": ")):
        return (adds_up and not mean) or (has_gap and (adds_up or last))
    return adds_up and has_gap


def _readings(cell: str) -> tuple[float, ...]:
    """The cell's number if "." is the decimal mark, and if "," is. Empty for any other cell."""
    if not (found := _NUMBER.fullmatch(cell.strip())):
        return ()
    sign, readings = -1 if found[1] or found[2] else 1, []
    for mark in ".,":
        whole, _, fraction = found[3].partition(mark)
        digits = ".".join(re.sub(r"\D", "", part) for part in (whole, fraction))
        readings.append(sign * float(digits))
    return tuple(readings)
