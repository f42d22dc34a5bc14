"""What to tell the user about undo before a call runs."""

import os

from doorsill.core.messages.changes import PlannedWrite, SkippedFile, UndoForecast
from doorsill.undo.copies import CopyStore
from doorsill.undo.history import shown_path, text_diff
from doorsill.undo.reach import CallReach
from doorsill.undo.scanner import Scanner, Snapshot

MAX_NAMED = 5


def forecast_of(reach: CallReach, scanner: Scanner, copies: CopyStore) -> UndoForecast:
    """Files are read only if undo can be promised, so a command's question never waits."""
    scan = scanner.survey if reach.beyond in ("command", "repository") else scanner.snapshot
    snapshot = scan(reach.targets)
    found = snapshot.without_copy()
    if not reach.beyond:
        # A new file that gets no copy cannot be removed either, since every undo is kept.
        paths = (os.path.realpath(target.path) for target in reach.targets)
        found |= {path: "protected" for path in paths if scanner.is_protected(path)}
    without_copy = sorted(found.items())
    return UndoForecast(
        reach.beyond,
        bool(snapshot.targets),
        tuple(SkippedFile(shown_path(path), why) for path, why in without_copy[:MAX_NAMED]),
        len(without_copy[MAX_NAMED:]),
        _planned_write(reach, snapshot, copies)
        if reach.writes_file and reach.beyond != "repository"
        else None,
    )


def _planned_write(reach: CallReach, snapshot: Snapshot, copies: CopyStore) -> PlannedWrite | None:
    """A relative path has several candidates, of which at most one may exist."""
    paths = list(dict.fromkeys(os.path.realpath(target.path) for target in reach.targets))
    existing = [path for path in paths if path in snapshot.states]
    if snapshot.refused or len(existing) > 1:
        return None
    if not existing:
        # Where the path may mean another disk, its absence from this one says nothing.
        return None if reach.beyond else PlannedWrite(shown_path(paths[0]), is_new=True)
    state = snapshot.states[existing[0]]
    if state.kind != "file":
        return None
    old = None if state.no_copy else copies.read(state.content)
    new = None if reach.content is None else reach.content.encode(errors="replace")
    diff = "" if old is None or new is None else text_diff(old, new)
    return PlannedWrite(shown_path(existing[0]), is_new=False, diff=diff)
