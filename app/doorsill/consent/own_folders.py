"""Whether a call reaches into Doorsill's own folders, where it could rewrite its own consent."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from doorsill.consent.matching import Subject, file_path
from doorsill.consent.places import MAX_PATH, contains, is_under
from doorsill.consent.values import is_path, words_of

# These act on everything below the path that they are given.
_SWEEPING = frozenset(
    "move mv rename copy cp delete remove rm link symlink extract unzip zip archive sync".split()
)


def touches_own_folders(call: Subject, folders: Sequence[str], bases: Sequence[str]) -> bool:
    """`bases` are the folders that the server might resolve a relative path against."""
    follow = call.disk.follow_links
    if follow is None:
        return False
    own = [(folder, follow(folder)) for folder in folders]
    spellings = {name.casefold() for pair in own for name in pair}
    spellings |= {name.replace(call.disk.home.casefold(), "", 1) for name in spellings} - {""}
    # Inside a command line, say, also after "~" or "$HOME".
    mention = re.compile("|".join(rf"{re.escape(name)}(?![\w.-])" for name in spellings))
    sweeping = not _SWEEPING.isdisjoint(words_of(call.tool.name))
    anchors = [*bases, *(leaf.text for leaf in call.paths[:8] if call.place(leaf.text))]
    for leaf in call.leaves:
        if mention.search(leaf.text.casefold()):
            return True
        if not is_path(leaf):
            continue
        for path in _readings(leaf.text, anchors):
            place = call.place(path)
            if place is None:
                return True
            for folder, real in own:
                above = sweeping and any(contains(path, real) for path in place.real)
                if above or is_under(place, folder, real) is not False:
                    return True
    return False


def _readings(path: str, anchors: Sequence[str]) -> list[str]:
    """The absolute paths that a server might take this for."""
    path = path.strip(" \t\r\n\"'")[: MAX_PATH + 1]
    path = file_path(path) if path[:5].lower() == "file:" else unquote(path)
    # Of a pattern, only the folder before its first wildcard is known.
    path = re.split(r"[*{]", path.replace("\\", "/"))[0]
    if re.match(r"[/~]|[a-zA-Z]:", path):
        return [path]
    return [f"{anchor}/{path}" for anchor in anchors]
