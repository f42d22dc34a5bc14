"""The protected files that a call would read or write, by their names or through a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from doorsill.consent.analysis import CallAnalysis
from doorsill.consent.commands.effects import mentioned_words
from doorsill.consent.locations import PathUse, locate
from doorsill.consent.matching import CallSubject, values
from doorsill.consent.protected import Access, may_end_a_protected_path, protection_of
from doorsill.core.folder_walk import walk
from doorsill.core.messages.rules import AskCode, Rule, WhyAsked

MAX_ENTRIES = 30_000
MOST_REPORTED = 5


def protected_in_reach(
    call: CallSubject, analysis: CallAnalysis, rules: Sequence[Rule]
) -> list[WhyAsked]:
    """`rules` are the allow rules for this tool. One that names a file lifts its protection."""
    found: dict[str, WhyAsked] = {}
    for why in _reached(call, analysis):
        if not any(_lifts(rule, why, call) for rule in rules):
            found.setdefault(why.path, why)
        if len(found) == MOST_REPORTED:
            break
    return list(found.values())


def _lifts(rule: Rule, why: WhyAsked, call: CallSubject) -> bool:
    is_unchecked = why.code in ("too_many_files", "unchecked_share")
    if is_unchecked or (rule.access, why.code) == ("read", "protected_write"):
        return False
    exact = (call.resolve(value) for value in values(rule, "equals"))
    # The folder of a rule for commands is where they run, and names no file.
    named = [] if rule.access == "run" else values(rule, "under")
    return why.path in named or any(target and why.path in target.real for target in exact)


def _reached(call: CallSubject, analysis: CallAnalysis) -> Iterator[WhyAsked]:
    uses = dict.fromkeys((*analysis.paths, *analysis.foreign_paths, *_mentioned(call, analysis)))
    for use in sorted(uses, key=lambda use: use.access != "write"):
        for place in use.real or (use.written,):
            # A protected name may be a link to a file with a plain one.
            yield from _check(place, use.access, place) or _check(use.written, use.access, place)
    destinations = [place for use in uses if use.access == "write" for place in use.real]
    for use in uses:
        if use.depth != "itself" and call.disk.follow_links:
            for folder in use.real:
                if not call.may_look_at(folder):
                    yield WhyAsked("unchecked_share", folder)
                elif os.path.isdir(folder):  # noqa: PTH112  (`Path` raises for a long name)
                    yield from _below(
                        folder, use, () if analysis.effect == "read" else destinations
                    )


def _check(spelling: str, access: Access, place: str) -> list[WhyAsked]:
    protection = protection_of(spelling, access)
    if not protection:
        return []
    code: AskCode = "protected_write" if access == "write" else "protected_read"
    return [WhyAsked(code, place, protection.group)]


def _below(folder: str, use: PathUse, destinations: Sequence[str]) -> Iterator[WhyAsked]:
    entries = walk(
        folder,
        skip_ignored=use.depth == "unignored",
        matters=may_end_a_protected_path,
        enter_junctions=True,  # Many programs take a junction for a plain folder.
    )
    for entry in islice(entries, MAX_ENTRIES):
        if not may_end_a_protected_path(entry.name):
            continue
        # A file with any ending may lie in a protected folder, so a folder always counts.
        if use.suffixes and not (entry.name.lower().endswith(use.suffixes) or entry.is_dir()):
            continue
        yield from _check(entry.path, use.access, entry.path)
        # A folder that holds "workflows" makes CI workflows when it is renamed to ".github".
        for destination in destinations if use.depth == "all" else ():
            moved = destination + entry.path[len(folder) :]
            yield from _check(moved, "write", moved) if destination != folder else ()
    if next(entries, None):
        yield WhyAsked("too_many_files", folder)


def _mentioned(call: CallSubject, analysis: CallAnalysis) -> Iterator[PathUse]:
    """The words that may be paths, in a command or a query whose effect cannot be known."""
    is_opaque = analysis.doubt or any(i.part.hazard == "runs_anything" for i in analysis.parts)
    words = [word for line in analysis.commands if is_opaque for word in mentioned_words(line)]
    for text, effect in analysis.queries:
        words += re.findall(r"['\"]([^'\"\s]+)['\"]", text) if effect.obstacle else ()
    for word in dict.fromkeys(words):
        # HEAD is a revision far more often than a file, and `process.env` is code.
        if word not in ("HEAD", "process.env") and protection_of(word, "write"):
            yield PathUse(word, locate(call, word, analysis.directories), "write")
