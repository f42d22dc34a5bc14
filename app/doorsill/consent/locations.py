"""Where on the disk a path in a call may lead: from each base, through links and wildcards."""

import glob
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import islice
from typing import Literal, NamedTuple

from doorsill.consent.matching import CallSubject
from doorsill.consent.paths import file_path, is_file_uri
from doorsill.consent.windows_paths import without_long_prefix

MAX_MATCHES = 2000

# "all": everything below the path is used. "unignored": all that Git does not ignore.
Depth = Literal["itself", "all", "unignored"]

_ROOTED = re.compile(r"[/\\~]|[a-zA-Z]:")
_WILDCARD = re.compile(r"[*?\[]")


class PathUse(NamedTuple):
    """One path of a call, and what the call does to it."""

    written: str
    real: tuple[str, ...]  # every absolute place that it may be; none if that cannot be known
    access: Literal["read", "write"]
    depth: Depth = "itself"
    is_folder: bool = False  # The call says so, whether or not it exists yet.
    suffixes: tuple[str, ...] = ()  # If any are given, only such files below the path are used.


def is_relative(path: str) -> bool:
    return not _ROOTED.match(path) and not is_file_uri(path)


def locate(call: CallSubject, path: str, bases: Sequence[str]) -> tuple[str, ...]:
    """Every place that the path may be. A wildcard gives its matches and the folder above them."""
    if is_file_uri(path):
        path = file_path(path)
    elif re.match(r"[\s\"']", path):  # A server may trim these, and find an absolute path.
        return ()
    elif call.disk.windows:
        path = without_long_prefix(path)
    spellings = [f"{base}/{path}" for base in bases] if is_relative(path) else [path]
    places: list[str] = []
    for spelling in spellings:
        expanded = _expand(call, spelling) if _WILDCARD.search(path) else [spelling]
        targets = [call.resolve(item) for item in expanded]
        if not targets or None in targets:
            return ()
        places += [real for target in targets if target for real in target.real]
    return tuple(dict.fromkeys(places))


def _expand(call: CallSubject, pattern: str) -> list[str]:
    names = re.split(r"[/\\]" if call.disk.windows else "/", pattern)
    first = next(index for index, name in enumerate(names) if _WILDCARD.search(name))
    above = call.resolve("/".join(names[:first]) + "/")
    # Some shells let ".*" match "..".
    climbs = any(name[:1] == "." and fnmatchcase("..", name) for name in names[first:])
    if not above or climbs or not call.may_look_at(above.real[0]):
        return []
    folder, rest = above.real[0], "/".join(names[first:])
    found = glob.iglob(rest, root_dir=folder, recursive=True)  # noqa: PTH207
    matches = [f"{folder}/{name}" for name in islice(found, MAX_MATCHES + 1)]
    if len(matches) > MAX_MATCHES:
        return []
    # A name such as "[id].tsx" may be meant as it is written.
    return [*above.real, *matches] if "*" in pattern else [pattern, *matches]


def existing(call: CallSubject, places: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(os.path.lexists, filter(call.may_look_at, places)))
