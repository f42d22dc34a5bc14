"""Planning an undo, and carrying the plan out. A plan can be run again after a kill."""

import errno
import hashlib
import os
import stat
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path

from doorsill.consent.paths import fold_case
from doorsill.core.files import private_opener
from doorsill.core.messages.changes import FileState, NotUndone, SkippedFile
from doorsill.storage.changes import ChangeRecord
from doorsill.undo.copies import CopyStore
from doorsill.undo.history import NetChange, shown_path
from doorsill.undo.scanner import Scanner, leads_elsewhere, names_a_link

# Windows gives every folder one mode, and with another this one would count as changed.
_NEW_FOLDER = FileState("folder", 0o777 if os.name == "nt" else 0o755)


class _SkipError(Exception):
    def __init__(self, reason: NotUndone) -> None:
        self.reason = reason


def plan(
    changes: Iterable[NetChange], overwrite: Container[str], scanner: Scanner, copies: CopyStore
) -> tuple[list[ChangeRecord], dict[str, SkippedFile]]:
    """The steps, each from a path's present state to its old one, and the paths to leave alone.

    Reading a present state keeps a copy of it, so every step can be reverted.
    """
    steps: dict[str, ChangeRecord] = {}
    skipped: dict[str, NotUndone] = {}
    changes = sorted(changes, key=lambda change: change.path)
    standing = {fold_case(change.path): change.path for change in changes if change.after}
    for change in changes:
        path, wanted = change.path, change.before
        # A link on the way that is itself being undone has nothing of ours below it.
        above = filter(None, map(steps.get, map(str, Path(path).parents)))
        is_absent = any(not _is_folder(step.before) for step in above)
        # After a rename that changes only the case, the old name still finds the file.
        if not change.after and (twin := standing.get(fold_case(path))):
            is_absent = is_absent or _is_same_entry(path, twin)
        if not is_absent and leads_elsewhere(path):
            skipped[path] = "link"
            continue
        present = None if is_absent else scanner.state_of(path)
        for folder in map(str, Path(path).parents if wanted else ()):
            if folder in steps and not _is_folder(steps[folder].after):  # This file needs it.
                del steps[folder]
                skipped[folder] = "not_empty"
        absent = (str(folder) for folder in Path(path).parents if wanted and not folder.is_dir())
        missing = [folder for folder in absent if folder not in steps]
        changed_since = present != wanted and (present != change.after or change.interrupted)
        if changed_since and shown_path(path) not in overwrite:
            skipped[path] = "changed"
        elif wanted and wanted.content and not wanted.no_copy and not copies.has(wanted.content):
            skipped[path] = "expired"
        elif blocked := [folder for folder in missing if folder in skipped]:
            skipped[path] = skipped[blocked[0]]
        else:
            steps |= {folder: ChangeRecord(folder, None, _NEW_FOLDER) for folder in missing}
            steps[path] = ChangeRecord(path, present, wanted)
    # A file without a copy can only be moved back: it can be neither made nor replaced.
    moved = {path for move in _moves(steps.values()).items() for path in move}
    for path, step in steps.items():
        without_copy = [state.no_copy for state in (step.before, step.after) if state]
        reason = next(filter(None, without_copy), None)
        if reason and step.before != step.after and path not in moved:
            skipped[path] = reason
    return (
        [step for path, step in steps.items() if path not in skipped],
        {path: SkippedFile(shown_path(path), reason) for path, reason in skipped.items()},
    )


def carry_out(
    steps: Sequence[ChangeRecord], scanner: Scanner, copies: CopyStore
) -> dict[str, SkippedFile]:
    """Returns the steps that could not be taken. A step that was already taken is passed over."""
    skipped: dict[str, SkippedFile] = {}
    moves = _moves(steps)
    sources = set(moves.values())
    ordered = sorted((s for s in steps if s.before != s.after), key=lambda step: step.path)

    def attempt(action: Callable[[ChangeRecord], object], chosen: Iterable[ChangeRecord]) -> None:
        for step in chosen:
            if step.path in skipped:
                continue
            try:
                if leads_elsewhere(step.path):
                    raise _SkipError("link")
                action(step)
            except _SkipError as skip:
                skipped[step.path] = SkippedFile(shown_path(step.path), skip.reason)
            except OSError as error:
                full = error.errno in (errno.ENOTEMPTY, errno.EEXIST) and _is_folder(step.before)
                reason: NotUndone = "not_empty" if full else "failed"
                detail = "" if full else str(error.strerror)
                skipped[step.path] = SkippedFile(shown_path(step.path), reason, detail)
            if step.path in skipped and step.path in moves:
                source = moves[step.path]
                skipped[source] = SkippedFile(shown_path(source), skipped[step.path].reason)

    def is_due(step: ChangeRecord) -> bool:
        present = scanner.state_of(step.path)
        # Between a file and a folder of one name, there is a moment when neither exists.
        half_done = _is_folder(step.before) != _is_folder(step.after) and (
            present is None or (_is_folder(present) and _is_folder(step.after))
        )
        if present not in (step.before, step.after) and not half_done:
            raise _SkipError("changed")
        return present != step.after

    def make_folder(step: ChangeRecord) -> None:
        path = Path(step.path)
        if is_due(step) and (names_a_link(step.path) or not path.is_dir()):
            path.unlink(missing_ok=True)
            path.mkdir(mode=0o700)

    def move_back(step: ChangeRecord) -> None:
        source = moves[step.path]
        if is_due(step):
            if leads_elsewhere(source) or scanner.state_of(source) != step.after:
                raise _SkipError("changed")
            Path(source).rename(step.path)

    def remove(step: ChangeRecord) -> None:
        if is_due(step) and os.path.lexists(step.path):
            _allow_removal(Path(step.path))
            (os.rmdir if _is_folder(step.before) else os.unlink)(step.path)

    def write(step: ChangeRecord) -> None:
        if step.after and is_due(step):
            _write(Path(step.path), step.after, copies)

    def set_mode(step: ChangeRecord) -> None:
        Path(step.path).chmod(step.after.mode if step.after else 0)

    plain = [step for step in ordered if step.path not in moves and step.path not in sources]
    folders = [step for step in plain if _is_folder(step.after)]
    others = [step for step in plain if not _is_folder(step.after)]
    gone = [step for step in others if not step.after or _is_folder(step.before)]
    # Where case is ignored, a name must be given up before it can be spelled the old way.
    spellings = Counter(fold_case(step.path) for step in ordered)
    respelled = {name for name, count in spellings.items() if count > 1}
    first = {
        step.path
        for step in (gone if respelled else ())
        if any(fold_case(str(name)) in respelled for name in (step.path, *Path(step.path).parents))
    }
    attempt(remove, (step for step in reversed(gone) if step.path in first))
    attempt(make_folder, folders)
    attempt(move_back, (step for step in ordered if step.path in moves))
    attempt(remove, (step for step in reversed(gone) if step.path not in first))
    attempt(write, (step for step in others if step.after))
    attempt(set_mode, reversed(folders))  # Last, since a folder may be read-only.
    return skipped


def _is_folder(state: FileState | None) -> bool:
    return bool(state and state.kind == "folder")


def _is_same_entry(path: str, other: str) -> bool:
    try:
        return os.path.samestat(os.lstat(path), os.lstat(other))
    except OSError:
        return False


def _allow_removal(path: Path) -> None:
    """Windows neither deletes nor replaces a file that is marked read-only."""
    if os.name == "nt" and path.exists() and not names_a_link(str(path)):
        path.chmod(stat.S_IWRITE)


def _moves(steps: Iterable[ChangeRecord]) -> dict[str, str]:
    """For each file without a copy that is to come back, the path where it stands now."""
    steps = list(steps)
    standing = {s.before: s.path for s in steps if s.before and s.before.no_copy and not s.after}
    return {
        step.path: standing.pop(step.after)
        for step in steps
        if step.after and not step.before and step.after in standing
    }


def _write(path: Path, state: FileState, copies: CopyStore) -> None:
    data = copies.read(state.content)
    if data is None:
        raise _SkipError("expired")
    # The name is always the same, so that running the plan again removes what a kill left.
    draft = path.with_name(f".doorsill-{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}")
    _allow_removal(draft)
    draft.unlink(missing_ok=True)
    try:
        if state.kind == "link":
            draft.symlink_to(os.fsdecode(data))
        else:
            with open(draft, "xb", opener=private_opener) as file:
                file.write(data)
            draft.chmod(state.mode)
        _allow_removal(path)
        draft.replace(path)
    finally:
        _allow_removal(draft)
        draft.unlink(missing_ok=True)
