"""The paths that a command may change: its working folder, and what its words name."""

import glob
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from doorsill.consent.commands.effects import CommandPart, mentioned_words, parts_of
from doorsill.consent.commands.syntax import CommandLine
from doorsill.undo.scanner import MAX_FILES, Target, is_local_path

MAX_WORDS = 1000
MAX_FOLDERS = 8
# These act on all that a folder holds, whatever .gitignore says.
# English: these are commands.
_RECURSIVE_COMMANDS = frozenset(
    """rm rmdir rmtree rd del erase trash rimraf shred mv move ren find rsync robocopy ditto chmod
    clean remove-item ri move-item rename-item""".split()
)
_ENTERING = ("cd", "pushd", "chdir", "sl", "set-location")
_HOME = re.compile(r"^(~|\$HOME|\$\{HOME\}|(?i:%USERPROFILE%|\$env:USERPROFILE))(?=[/\\]|$)")
_PLAIN_COPY_FLAG = re.compile(r"-[afinprRuv]+")


def only_reads(line: CommandLine) -> bool:
    parts = parts_of(line)
    return bool(parts) and all(part.reads_only for part in parts)


def command_targets(line: CommandLine, folder: Path) -> tuple[Target, ...]:
    """The paths to copy. All count as watched, since the user may be editing them too."""
    parts = parts_of(line)
    is_clear = bool(parts) and not any(part.hazard == "runs_anything" for part in parts)
    folders, named = _from_parts(parts, folder) if is_clear else _from_words(line, folder)
    # A command that starts in the home folder usually leaves it first.
    folders = [path for path in folders if not Path.home().is_relative_to(path)] or folders
    watched = (Target(path, skip_ignored=True, watched=True) for path in folders)
    whole = (Target(path, watched=True) for path in named)
    return tuple(target for target in (*watched, *whole) if is_local_path(target.path))


def _from_parts(parts: Iterable[CommandPart], start: Path) -> tuple[list[str], list[str]]:
    folders, named = [str(start)], []
    for part in (part for part in parts if not part.reads_only):
        is_recursive = not _RECURSIVE_COMMANDS.isdisjoint(
            (*part.name.split(), Path(part.words[0]).name)
        )
        for folder in (_from(start, directory) for directory in part.directories):
            folders.append(folder)
            words = [*part.writes, "."] if part.name == "git clean" else part.writes
            paths = _copied(part, folder) or _expanded(words, folder)
            # `ruff format .` names its working folder, and does not mean node_modules by that.
            named += [path for path in paths if is_recursive or path != folder]
    return folders, named


def _copied(part: CommandPart, folder: str) -> list[str]:
    """What a plain `cp` or `mv` into a folder changes. The rest of that folder needs no copy."""
    operands = [word for word in part.words[1:] if not _PLAIN_COPY_FLAG.fullmatch(word)]
    if part.name not in ("cp", "mv") or not operands:
        return []
    merges = any(word == "." or word.endswith(("/.", "..")) for word in operands[:-1])
    if merges or any(word.startswith("-") for word in operands):
        return []
    if not _is_folder(destination := _from(folder, operands[-1])):
        return []
    sources = _expanded(operands[:-1], folder)
    arrivals = [str(Path(destination, Path(source).name)) for source in sources]
    return arrivals + sources * (part.name == "mv")


def _from_words(line: CommandLine, start: Path) -> tuple[list[str], list[str]]:
    """For a command that cannot be parsed, any word may be a path, from any folder it enters."""
    words = mentioned_words(line)[:MAX_WORDS]
    for text in (line.text, *(word for command in line.commands for word in command)):
        with suppress(ValueError):  # This finds quoted names with spaces in them.
            words += [word.rstrip(";") for word in shlex.split(text[: 100 * MAX_WORDS])[:MAX_WORDS]]
    folders = [str(start)]
    # In `cd /d D:\\shop` and `Set-Location -Path shop`, the folder follows a switch.
    steps = list(pairwise(word for word in words if word.lower() not in ("/d", "-path")))
    for word, following in steps:
        entered = (_from(folder, following) for folder in folders if word.lower() in _ENTERING)
        folders = list(dict.fromkeys((*folders, *filter(_is_folder, entered))))[:MAX_FOLDERS]
    entering = {following for word, following in steps if word.lower() in _ENTERING}
    entering -= {following for word, following in steps if word.lower() not in _ENTERING}
    unique = dict.fromkeys(word for word in words if word and word not in entering)
    paths = [path for folder in folders for path in _expanded(unique, folder)]
    # A folder that a script only mentions, such as /usr/share, is not worth minutes of copying.
    is_recursive = any(
        re.split(r"[/.]", word.lower())[-1] in _RECURSIVE_COMMANDS for word in unique
    )
    return folders, [path for path in paths if is_recursive or not _is_folder(path)]


def _is_folder(path: str) -> bool:
    return is_local_path(path) and os.path.isdir(path)  # noqa: PTH112


def _expanded(words: Iterable[str], folder: str) -> list[str]:
    """Each word as it stands, and all that it matches as a wildcard."""

    def paths() -> Iterator[str]:
        for word in (word for word in words if "\0" not in word):
            yield _from(folder, word)
            if re.search(r"[*?\[]", word) and is_local_path(_from(folder, word)):
                found = glob.iglob(_with_home(word), root_dir=folder)  # noqa: PTH207
                yield from (_from(folder, name) for name in islice(found, MAX_FILES))

    return list(dict.fromkeys(paths()))


def _from(folder: str | Path, word: str) -> str:
    return str(Path(folder, _with_home(word)))


def _with_home(word: str) -> str:
    return _HOME.sub(lambda _: str(Path.home()), word)
