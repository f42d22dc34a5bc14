"""From a call to the paths that get a copy before it runs, and to what undo cannot reach."""

import os
from pathlib import Path
from typing import NamedTuple

from doorsill.consent.analysis import CallAnalysis, analysis_of
from doorsill.consent.commands.syntax import CommandLine
from doorsill.consent.locations import PathUse, is_relative
from doorsill.consent.matching import CallSubject
from doorsill.core.formats.call_actions import CallAction, action_of
from doorsill.core.messages.changes import BeyondUndo
from doorsill.undo.command_reach import command_targets, only_reads
from doorsill.undo.scanner import Target, is_local_path

_FILE_ACTIONS = ("write", "edit", "move", "delete", "make_folder")
_READ_ACTIONS = ("read", "list", "search")
_CONTENT_KEYS = ("content", "contents", "text", "file_text")


class CallReach(NamedTuple):
    """What is copied before a call, and what an undo of it would leave."""

    targets: tuple[Target, ...] = ()
    beyond: BeyondUndo | None = None
    only_reads: bool = False  # so nothing is said about undo, before the call or after it
    writes_file: bool = False  # it makes or replaces one file, which is among the targets
    content: str | None = None  # the text of that file


def reach_of(subject: CallSubject) -> CallReach:
    """Work out what a call may change. This looks at the disk, so it blocks."""
    analysis, action = analysis_of(subject), action_of(subject.tool.name, subject.arguments)
    lines = analysis.commands
    if not lines and action.kind == "run_code":
        lines = tuple(CommandLine(code, obstacle="unparsed") for code in action.subjects)
    reads = all(map(only_reads, lines)) if lines else analysis.effect == "read"
    if not subject.disk.follow_links:
        return CallReach(only_reads=True) if reads else CallReach(beyond="remote")
    if lines:
        folders = [Path(folder) for folder in analysis.directories or [subject.cwd]]
        found = (t for line in lines for folder in folders for t in command_targets(line, folder))
        return CallReach(only_reads=True) if reads else CallReach(tuple(found), "command")
    if reads:
        return CallReach(_copied_despite_labels(subject, analysis, action), only_reads=True)
    written = [use for use in analysis.paths if use.access == "write"]
    targets = [
        Target(path, skip_ignored=watched, watched=watched)
        for use in written
        for watched in [use.written in (*subject.anchors, ".") and use.depth == "itself"]
        for path in _places(use)
        if not (action.kind == "make_folder" and _is_folder(path))
    ]
    texts = [subject.arguments.get(key) for key in _CONTENT_KEYS]
    appends = subject.arguments.get("append") or subject.arguments.get("mode") == "append"
    return CallReach(
        tuple(targets),
        _beyond(subject, analysis, action, written),
        writes_file=action.kind == "write" and len(written) == 1 and not appends,
        content=next((text for text in texts if isinstance(text, str)), None),
    )


def _copied_despite_labels(
    subject: CallSubject, analysis: CallAnalysis, action: CallAction
) -> tuple[Target, ...]:
    """A tool's hint and its name are only labels, so a file goes uncopied only if both agree.

    A file is cheap to copy. A folder that is merely listed or searched is not, and gets no copy.
    """
    if subject.tool.only_reads and action.kind in _READ_ACTIONS:
        return ()
    paths = (path for use in analysis.paths for path in _places(use))
    return tuple(Target(path, watched=True) for path in paths if not _is_folder(path))


def _beyond(
    subject: CallSubject, analysis: CallAnalysis, action: CallAction, written: list[PathUse]
) -> BeyondUndo | None:
    if analysis.effect in ("send", "pay", "upload"):
        return "sends"
    if analysis.queries:
        return "database"
    if not written:
        return "no_files"
    if subject.anchors:
        return "repository"
    # A server in a container, or one for a cloud drive, has paths that are not on this disk.
    is_exact = all(
        not is_relative(use.written) and len(use.real) == 1 and _is_on_disk(use.real[0])
        for use in written
    )
    aimed = any(target.kind != "action" for target in analysis.targets)
    goes_out = aimed or analysis.addresses or ("openWorldHint", True) in subject.tool.hints
    is_plain = action.kind in _FILE_ACTIONS and analysis.effect != "run"
    return None if is_plain and is_exact and not goes_out else "unknown"


def _places(use: PathUse) -> list[str]:
    """Where the path may lead, and the path as written, which may be a link."""
    as_written = [] if is_relative(use.written) else [os.path.expanduser(use.written)]  # noqa: PTH111
    return [path for path in dict.fromkeys((*use.real, *as_written)) if is_local_path(path)]


def _is_folder(path: str) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  (`Path` raises for a name that is too long)


def _is_on_disk(path: str) -> bool:
    places = (Path(path), *Path(path).parents[:-1])
    return is_local_path(path) and any(map(os.path.lexists, places))
