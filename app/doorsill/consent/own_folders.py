"""Whether a call reaches into Doorsill's own folders, where it could rewrite its own consent."""

# English file: its words are matched against calls, and never shown.

import re
from collections.abc import Sequence

from doorsill.consent.analysis import CallAnalysis
from doorsill.consent.arguments import is_surely_path
from doorsill.consent.matching import CallSubject, lies_under
from doorsill.consent.paths import contains, fold_case
from doorsill.consent.restrictions import is_rooted, plain_path

_HOME = r"~|\$\{?(home|(env:)?userprofile)\}?|%userprofile%|(%homedrive%)?%homepath%"
# Windows and macOS keep applications' data here, however the way to the home folder is written.
_APPLICATION_DATA = {
    "/appdata/local/": r"(appdata/local|localappdata[%}!]?|appdata[%}!]?/\.\./local)/",
    "/library/application support/": "library/application support/",
}


def touches_own_folders(call: CallSubject, folders: Sequence[str], bases: Sequence[str]) -> bool:
    """Whether a path or text names one of `folders`. A relative path may start at any base."""
    follow = call.disk.follow_links
    if follow is None:
        return False
    own = [(folder, follow(folder)) for folder in folders]
    # A folder may also be named inside a longer text, such as a command line.
    mention = "|".join(_mention_of(name, call.disk.home) for pair in own for name in pair)
    if any(re.search(rf"({mention})(?![\w.-])", _unquoted(leaf.text)) for leaf in call.leaves):
        return True
    anchors = [*bases, *(leaf.text for leaf in call.paths[:8] if call.resolve(leaf.text))]
    return any(
        lies_under(call, path, *pair) is not False if call.resolve(path) else is_surely_path(leaf)
        for leaf in call.paths
        for path in _interpretations(leaf.text, anchors)
        for pair in own
    )


def command_reaches(call: CallSubject, analysis: CallAnalysis, folders: Sequence[str]) -> bool:
    """Whether a command names one of the folders, or searches or moves a folder that holds one."""
    follow = call.disk.follow_links
    if not (follow and analysis.commands):
        return False
    return any(
        contains(own, place) or (use.depth != "itself" and contains(place, own))
        for own in map(fold_case, map(follow, folders))
        for use in analysis.paths
        for place in map(fold_case, use.real)
    )


def _mention_of(folder: str, home: str) -> str:
    """A pattern for the folder in a text that has been through `_unquoted`."""
    folder, home = _unquoted(folder), re.escape(_unquoted(home))
    for parent, pattern in _APPLICATION_DATA.items():
        if parent in folder:
            return pattern + re.escape(folder.rpartition(parent)[2])
    return re.escape(folder).replace(home, f"({home}|{_HOME})", 1)


def _unquoted(text: str) -> str:
    """The text without the quotes and escapes of any shell, and with one kind of slash."""
    text = re.sub(r"[\"'`^]|\\(?= )", "", text.casefold()).replace("%20", " ")
    return re.sub(r"//+", "/", text.replace("\\", "/"))


def _interpretations(path: str, anchors: Sequence[str]) -> list[str]:
    """The absolute paths that a server might take this for."""
    path = plain_path(path)
    return [path] if is_rooted(path) else [f"{anchor}/{path}" for anchor in anchors]
