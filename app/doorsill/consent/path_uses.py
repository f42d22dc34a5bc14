"""The paths in the arguments of a call that is no command, and what the call does to each."""

# English file: its words are matched against calls, and never shown.

import re
from collections.abc import Iterator, Sequence

from doorsill.consent import verbs
from doorsill.consent.arguments import (
    Leaf,
    declared,
    is_anchor,
    is_surely_path,
    plain_name,
    words_of,
)
from doorsill.consent.locations import Depth, PathUse, existing, is_relative, locate
from doorsill.consent.matching import CallSubject
from doorsill.consent.protected import protection_of
from doorsill.consent.tool_traits import handles_files, is_place_name
from doorsill.core.messages.rules import CallEffect

# These arguments hold data, in which "/" or "// note" is no path.
_DATA_WORDS = frozenset(
    "string str replacement regex value values rows cells data observations selector".split()
)
_SOURCES = frozenset("source sources src from input".split())
_OUTPUTS = frozenset("output out destination dest dst save".split())
_FOLDERS = frozenset("dir directory folder cwd workdir root mkdir".split())
_ABOUT_CONTENTS = re.compile(r"(?i)content|\btext\b|grep|\blines\b|\bcode\b|(within|inside) files")


def names_a_folder(name: str) -> bool:
    words = words_of(name)
    return not _FOLDERS.isdisjoint(words) or (is_anchor(name) and words[-1] == "path")


def path_leaves(call: CallSubject, skipped: Sequence[str]) -> list[Leaf]:
    """The values that are paths. `skipped` names the arguments that hold something else."""
    found = [leaf for leaf in call.paths if leaf.argument not in skipped and _is_path(call, leaf)]
    # As in `git show HEAD:.env`.
    return found + [
        leaf._replace(text=leaf.text.partition(":")[2])
        for leaf in call.leaves
        if leaf.key in ("revision", "ref", "object", "target")
        and call.anchors
        and leaf.text.partition(":")[2]
    ]


def _is_path(call: CallSubject, leaf: Leaf) -> bool:
    if _DATA_WORDS.intersection(words_of(leaf.key)[-1:]):
        return False
    if is_place_name(leaf.key) and is_relative(leaf.text):  # "shop" may be a repository anywhere.
        return leaf.text[0] == "." or ("owner" not in call.arguments and _exists(call, leaf.text))
    if is_surely_path(leaf) or handles_files(call.tool):
        return True
    # A `source` or a `target` may also be a branch, a range of cells or a button.
    if not re.search(r"[./\\]", leaf.text) or "\n" in leaf.text:
        return False
    is_output = not _OUTPUTS.isdisjoint(words_of(leaf.key))
    return is_output or bool(protection_of(leaf.text, "read")) or _exists(call, leaf.text)


def _exists(call: CallSubject, path: str) -> bool:
    return bool(call.disk.follow_links and existing(call, locate(call, path, bases_of(call))))


def bases_of(call: CallSubject) -> list[str]:
    """The folders that the server might resolve a relative path against."""
    return call.anchors or call.server_bases


def is_output(call: CallSubject, leaf: Leaf) -> bool:
    """Whether even a tool that reads writes here, as a screenshot with a `filename` does."""
    words = words_of(leaf.key)
    optional = leaf.argument not in (call.tool.schema.get("required") or ())
    saves = optional and plain_name(leaf.key) == "filename" and not handles_files(call.tool)
    return saves or not _OUTPUTS.isdisjoint(words)


def uses_of(call: CallSubject, leaves: Sequence[Leaf], effect: CallEffect) -> Iterator[PathUse]:
    words = words_of(call.tool.name)
    moves = not verbs.MOVING.isdisjoint(words)
    stages = bool(call.anchors) and not {"add", "stage", "commit"}.isdisjoint(words)
    stages = stages and "git" in (*words, *words_of(call.tool.server))
    for leaf in leaves:
        anchor = leaf.text in call.anchors and is_anchor(leaf.argument)
        is_source = not moves and not _SOURCES.isdisjoint(words_of(leaf.key))
        reads = effect in ("read", "upload") or is_source or (stages and not anchor)
        real = locate(call, leaf.text, bases_of(call))
        if reads and is_relative(leaf.text) and call.disk.follow_links and not stages:
            real = existing(call, real) or real  # Nothing can be read where nothing is.
        depth = _depth(call, effect, anchor=anchor)
        if stages and not anchor:
            depth = "unignored" if not call.arguments.get("force") else "all"
            # Git's own patterns, such as ":/" and "*.txt", match at any depth.
            real = locate(call, ".", call.anchors) if re.search(r"^:|\*", leaf.text) else real
        is_folder = names_a_folder(leaf.key) or not _FOLDERS.isdisjoint(words)
        yield PathUse(leaf.text, real, "read" if reads else "write", depth, is_folder)
    if stages and any(call.arguments.get(name) is True for name in ("all", "add_all", "addAll")):
        yield PathUse(".", locate(call, ".", call.anchors), "read", "unignored")


def implied_use(call: CallSubject, effect: CallEffect) -> PathUse | None:
    """Where a tool works when its optional folder is left out: wherever its server does."""
    words = words_of(call.tool.name)
    browses = not (verbs.SEARCHING | {"list", "ls", "glob", "tree", "git"}).isdisjoint(words)
    if not any(names_a_folder(n) or (n == "path" and browses) for n in declared(call.tool)):
        return None
    real = locate(call, ".", call.folders or call.server_bases)
    depth = _depth(call, effect, anchor=True)
    return PathUse(".", real, "read" if effect == "read" else "write", depth, is_folder=True)


def _depth(call: CallSubject, effect: CallEffect, *, anchor: bool) -> Depth:
    words = words_of(call.tool.name)
    if not verbs.SEARCHING.isdisjoint(words):
        about = f"{' '.join(words)} {call.tool.description[:300]}"
        takes_query = any(name in call.arguments for name in ("query", "regex", "text"))
        by_content = takes_query or bool(_ABOUT_CONTENTS.search(about))
        # The bundled notes server reads only notes.
        return "all" if by_content and not call.is_notes else "itself"
    whole = effect == "delete" or not (verbs.MOVING | verbs.COPYING).isdisjoint(words)
    return "all" if whole and not anchor else "itself"
