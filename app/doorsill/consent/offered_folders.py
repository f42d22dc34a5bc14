"""Which folder a grant is offered for: the repository, or else the one that the call names."""

import ntpath
import os
import posixpath
from collections.abc import Sequence

from doorsill.consent.locations import PathUse
from doorsill.consent.matching import CallSubject
from doorsill.consent.paths import any_contains, contains, is_above
from doorsill.consent.windows_paths import is_team_share

MAX_FOLDERS = 4


def folders_for(uses: Sequence[PathUse], call: CallSubject, opened: Sequence[str]) -> list[str]:
    """The fewest folders that hold the paths. `opened` are those that have a grant already."""
    found = dict.fromkeys(_folder(place, use, call, opened) for use in uses for place in use.real)
    outermost: list[str] = []
    for folder in sorted(found, key=len):
        if not any_contains(outermost, folder):
            outermost.append(folder)
        if len(outermost) > MAX_FOLDERS:
            return [_common_parent(list(found))]
    return [folder for folder in found if folder in outermost]


def is_offerable(folder: str, call: CallSubject) -> bool:
    """The home folder is too wide, as is any that holds it, and the top of a disk."""
    home, target = call.resolve("~"), call.resolve(folder)
    holds_home = home and target and is_above(target, *home.folded)
    is_top = _parent(folder) == folder and not is_team_share(folder)
    return not is_top and not holds_home


def _folder(place: str, use: PathUse, call: CallSubject, opened: Sequence[str]) -> str:
    is_local, parent = call.may_look_at(place), _parent(place)
    if is_local and os.path.isdir(place):  # noqa: PTH112  (`Path` raises for a long name)
        named = place
    elif use.is_folder and not (is_local and os.path.lexists(place)):
        # A job that makes a folder in one that is open, or beside one, tends to make several.
        is_near = any(contains(folder, parent) or _parent(folder) == parent for folder in opened)
        named = parent if is_near and is_offerable(parent, call) else place
    else:
        # A file that lies in the home folder itself is offered alone. A relative path lands
        # there only as one possibility among several.
        is_alone = not is_offerable(parent, call) and len(use.real) == 1
        named = place if is_alone else parent
    return (_repository(named, call) if is_local else None) or named


def _repository(folder: str, call: CallSubject) -> str | None:
    while is_offerable(folder, call) and _parent(folder) != folder:
        if os.path.lexists(f"{folder}/.git"):
            return folder
        folder = _parent(folder)
    return None


def _parent(path: str) -> str:
    return posixpath.dirname(path) if path.startswith("/") else ntpath.dirname(path)


def _common_parent(folders: Sequence[str]) -> str:
    shared = folders[0]
    while _parent(shared) != shared and not all(contains(shared, other) for other in folders):
        shared = _parent(shared)
    return shared
