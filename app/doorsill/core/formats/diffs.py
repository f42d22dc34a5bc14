"""Comparing two texts line by line, and recognising a diff in a text."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from doorsill.core.language import marked, tr

LineKind = Literal["plain", "added", "removed"]

CONTEXT_LINES = 2
HUNK_CONTEXT_LINES = 3
MAX_RUN_LINES = 60
MAX_LINE_CHARS = 4000
MAX_DIFF_CHARS = 40_000
SIGNS = {"plain": " ", "added": "+", "removed": "-"}
_SKIPPED = {
    "plain": marked("@@ {count} unchanged lines"),
    "added": marked("@@ {count} more added lines"),
    "removed": marked("@@ {count} more removed lines"),
}
_DIFF_START = re.compile(
    r"^(?:diff --git |--- .*\n\+\+\+ |@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@)", re.MULTILINE
)


def diff_start(text: str) -> int | None:
    """Where the first unified diff in `text` begins, if it has one."""
    return found.start() if (found := _DIFF_START.search(text)) else None


def diff_lines(old: str, new: str, most_pairs: int) -> Iterator[tuple[LineKind, str]]:
    """Every line of both texts.

    Matching takes quadratic time or worse. So if the parts that differ make more than
    `most_pairs` pairs of lines, all of those lines count as changed.
    """
    from difflib import SequenceMatcher

    before, after = (text.split("\n") if text else [] for text in (old, new))
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    gone, come = before[head : len(before) - tail], after[head : len(after) - tail]
    small = len(gone) * len(come) <= most_pairs
    matches = SequenceMatcher(None, gone, come).get_matching_blocks() if small else []
    yield from (("plain", line) for line in before[:head])
    left = right = 0
    for at_left, at_right, size in (*matches, (len(gone), len(come), 0)):
        yield from (("removed", line) for line in gone[left:at_left])
        yield from (("added", line) for line in come[right:at_right])
        left, right = at_left + size, at_right + size
        yield from (("plain", line) for line in gone[at_left:left])
    yield from (("plain", line) for line in before[len(before) - tail :])


def short_diff(old: str, new: str) -> str:
    """The changed lines with a little context, for a person. It says what it leaves out."""
    if old.endswith("\n") and new.endswith("\n"):
        old, new = old[:-1], new[:-1]
    shown, size = [tr("--- Before"), tr("+++ After")], 0
    for kind, run in groupby(diff_lines(old, new, 1_000_000), lambda pair: pair[0]):
        if size > MAX_DIFF_CHARS:
            shown.append(tr("@@ The rest is too long to show."))
            break
        lines = [SIGNS[kind] + line for _, line in run]
        keep = CONTEXT_LINES if kind == "plain" else MAX_RUN_LINES // 2
        if (skipped := len(lines) - 2 * keep) > 1:
            lines[keep:-keep] = [tr(_SKIPPED[kind], count=f"{skipped:,}")]
        shown += [line[:MAX_LINE_CHARS] + "…" * (len(line) > MAX_LINE_CHARS) for line in lines]
        size += sum(map(len, lines))
    return "\n".join(shown)


def unified_diff(old: str, new: str, most_pairs: int) -> str:
    """Every changed line with its context, as a unified diff without its header."""
    if all(text.endswith("\n") for text in (old, new) if text):
        old, new = old.removesuffix("\n") or old, new.removesuffix("\n") or new
    lines = list(diff_lines(old, new, most_pairs))
    hunks: list[list[int]] = []
    for at in (at for at, (kind, _) in enumerate(lines) if kind != "plain"):
        if not hunks or at - HUNK_CONTEXT_LINES > hunks[-1][1]:
            hunks.append([max(at - HUNK_CONTEXT_LINES, 0), 0])
        hunks[-1][1] = at + HUNK_CONTEXT_LINES + 1
    shown, old_line, new_line, done = [], 1, 1, 0
    for start, end in hunks:
        old_line, new_line = old_line + start - done, new_line + start - done
        hunk = lines[start:end]
        olds = sum(kind != "added" for kind, _ in hunk)
        news = sum(kind != "removed" for kind, _ in hunk)
        shown.append(f"@@ -{old_line - (not olds)},{olds} +{new_line - (not news)},{news} @@")
        shown += [SIGNS[kind] + line for kind, line in hunk]
        old_line, new_line, done = old_line + olds, new_line + news, end
    return "\n".join(shown)


def _shared(first: list[str], second: list[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))
