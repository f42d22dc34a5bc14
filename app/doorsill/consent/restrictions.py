"""Whether a deny, ask or review rule concerns a call: surely, perhaps, or not."""

# English file: its words are matched against calls, and never shown.

import os.path
import re
from collections.abc import Sequence
from enum import IntEnum
from typing import Any
from urllib.parse import unquote

from doorsill.consent.analysis import CallAnalysis
from doorsill.consent.arguments import Leaf, is_surely_path, words_of
from doorsill.consent.commands.effects import may_run, mentioned_words
from doorsill.consent.locations import locate
from doorsill.consent.matching import CallSubject, holds, lies_under, values
from doorsill.consent.paths import (
    MAX_PATH,
    file_path,
    host_of,
    is_above,
    is_file_uri,
    is_under,
)
from doorsill.consent.windows_paths import without_long_prefix
from doorsill.core.messages.rules import EVERY_PATH, Condition, Rule

# Tools with these words in their names return what lies below the folder that they are given.
_SEARCHING = frozenset(
    "search find grep glob list ls tree walk scan index diff show query recent".split()
)
_ABOUT_WHAT_IT_DOES = ("command", "exact", "sql", "target")
_NOTE_URI = "note:///"


class RuleMatch(IntEnum):
    NO = 0
    PERHAPS = 1
    YES = 2


def restricts(rule: Rule, call: CallSubject, analysis: CallAnalysis) -> RuleMatch:
    """Each argument's conditions must match, and one matching item of a list is enough."""

    def match(condition: Condition) -> RuleMatch:
        if condition.kind in _ABOUT_WHAT_IT_DOES:
            return _analysis_match(condition, analysis)
        by_argument = _match(rule, condition, call)
        return max(by_argument, _command_match(condition, call, analysis))

    groups: dict[tuple[str, bool, bool], list[Condition]] = {}
    for item in rule.conditions:
        # A command and a folder both have the argument "*", and are no alternatives.
        key = (item.argument, item.kind in ("command", "exact"), item.kind == "sql")
        groups.setdefault(key, []).append(item)
    return min((max(map(match, group)) for group in groups.values()), default=RuleMatch.YES)


def _analysis_match(condition: Condition, analysis: CallAnalysis) -> RuleMatch:
    value = condition.value
    answers: list[bool | None]
    if condition.kind == "command":
        answers = [may_run(line, value) for line in analysis.commands]
    elif condition.kind == "exact":
        answers = [line.text.split() == value.split() for line in analysis.commands]
    elif condition.kind == "sql":
        verb, _, table = value.partition(" ")
        answers = [
            None
            if effect.obstacle
            else effect.verb == verb and table.split(".")[-1] == effect.table.split(".")[-1]
            for _, effect in analysis.queries
        ]
    else:
        # A recipient may stand in a list in one string, or beside a name.
        answers = [
            value.casefold() in re.split(r"[\s,;<>]+", target.value.casefold())
            or value.casefold() == target.value.casefold()
            for target in analysis.targets
            if condition.argument in ("*", target.argument)
        ]
    return RuleMatch.YES if any(answers) else RuleMatch.PERHAPS if None in answers else RuleMatch.NO


def _command_match(condition: Condition, call: CallSubject, analysis: CallAnalysis) -> RuleMatch:
    """Whether a command names the folder or the host."""
    if not analysis.commands or condition.kind not in ("under", "host"):
        return RuleMatch.NO
    words = [word for line in analysis.commands for word in mentioned_words(line)]
    if condition.kind == "host":
        domain = re.escape(condition.value.removeprefix("*.").partition(":")[0])
        named = re.compile(rf"(^|[/@.]){domain}\.?([/:?#]|$)", re.IGNORECASE)
        return RuleMatch.YES if any(map(named.search, words)) else RuleMatch.NO
    folder, resolved = condition.value, condition.resolved or condition.value
    places = [place for use in analysis.paths for place in use.real]
    if analysis.doubt or any(item.part.hazard for item in analysis.parts):
        plain = (re.sub(r"^\$(HOME\b|\{HOME\})", "~", word) for word in dict.fromkeys(words))
        places += [place for word in plain for place in locate(call, word, analysis.directories)]
    targets = list(filter(None, map(call.resolve, places)))
    if any(is_under(target, folder, resolved) is not False for target in targets):
        return RuleMatch.YES
    # Most programs go down into a folder that they are given, or that they run in.
    is_unknown = analysis.doubt or not all(use.real for use in analysis.paths)
    above = any(is_above(target, folder, resolved) for target in targets)
    return RuleMatch.PERHAPS if is_unknown or above else RuleMatch.NO


def denied_folders(rules: Sequence[Rule]) -> list[str]:
    """The folders that the deny rules among these close, for a server that can skip them."""
    folders = (item for rule in rules if rule.effect == "deny" for item in values(rule, "under"))
    return list(dict.fromkeys(folders))


def _match(rule: Rule, condition: Condition, call: CallSubject) -> RuleMatch:
    given, declared = call.items(condition.argument), call.declared_names
    if (condition.kind, condition.argument) == ("host", EVERY_PATH):
        return max(
            (_value_match(condition, a.text, call) for a in call.addresses), default=RuleMatch.NO
        )
    left_out = condition.argument in declared or "*" not in rule.tool
    if not given and not left_out:
        # A tool with no such argument may take the same thing under another name.
        given = _similar_values(condition, call)
    if condition.kind != "under":
        if not given and left_out:
            return RuleMatch.YES
        return max((_value_match(condition, v, call) for v in given), default=RuleMatch.NO)
    if given := [value for value in given if value != ""]:
        return max(_path_match(rule, condition, value, call) for value in given)
    # With no path given, a tool works wherever its server does.
    takes_path = left_out or any(is_surely_path(Leaf(name, name, "x")) for name in declared)
    if left_out and not (call.folders and call.disk.follow_links):
        return RuleMatch.PERHAPS
    bases = (call.folders or [call.cwd]) if takes_path else call.folders if _searches(call) else ()
    reached = any(_absolute_match(rule, condition, base, call) for base in bases if base)
    return RuleMatch.PERHAPS if reached else RuleMatch.NO


def _similar_values(condition: Condition, call: CallSubject) -> list[str]:
    notes = [leaf for leaf in call.addresses if leaf.text.startswith(_NOTE_URI)]
    similar = {
        "under": call.paths + notes,
        "host": call.addresses,
        "prefix": call.addresses + [p for p in call.paths if is_surely_path(p) or "/" in p.text],
    }
    return [leaf.text for leaf in similar.get(condition.kind, ())]


def _value_match(condition: Condition, value: Any, call: CallSubject) -> RuleMatch:
    held = holds(condition, value, call)
    if held is None and condition.kind == "host" and not host_of(str(value)):
        named = condition.value.removeprefix("*.") in str(value).lower()
        return RuleMatch.YES if named else RuleMatch.PERHAPS
    return RuleMatch.NO if held is False else RuleMatch.YES


def _path_match(rule: Rule, condition: Condition, path: Any, call: CallSubject) -> RuleMatch:
    if not isinstance(path, str):
        return RuleMatch.PERHAPS
    plain = plain_path(path)
    is_sure = (
        call.acts_on_contents or path in call.sure_paths or condition.argument in call.arguments
    )
    if not is_sure and "\n" in plain:
        return RuleMatch.NO
    if is_rooted(path) and call.resolve(path):
        return _absolute_match(rule, condition, path, call)
    if is_rooted(plain):
        match = _absolute_match(rule, condition, plain, call)
    else:
        match = _relative_match(rule, condition, plain, call)
    if not is_sure and not re.search(r"[/\\]", path):
        # A branch, a recipient or a town counts only if a folder of that name may be meant.
        return (
            min(match, RuleMatch.PERHAPS)
            if call.resolve(f"/{plain}") or ":" in plain
            else RuleMatch.NO
        )
    # The server may expand a wildcard or a variable, to somewhere that we cannot see.
    written = without_long_prefix(path).replace("\\", "/") if call.disk.windows else path
    is_clear = plain == written or path.lower().startswith(("file:", _NOTE_URI))
    return match if is_clear else max(match, RuleMatch.PERHAPS)


def _relative_match(rule: Rule, condition: Condition, path: str, call: CallSubject) -> RuleMatch:
    """A match is sure only if the path leads into the folder from every likely base."""
    if not call.cwd or not (call.disk.follow_links or "*" in rule.server):
        return RuleMatch.PERHAPS  # Nothing tells where this server works.

    def match(base: str) -> RuleMatch:
        return _absolute_match(rule, condition, f"{base}/{path}", call)

    likely = [anchor for anchor in call.anchors if anchor != path] or call.folders
    possible = [call.cwd, *(call.folders or [os.path.dirname(condition.value)])]  # noqa: PTH120
    if min(map(match, likely or [call.cwd])) is RuleMatch.YES:
        return RuleMatch.YES
    return min(max(map(match, (*likely, *possible))), RuleMatch.PERHAPS)


def _absolute_match(rule: Rule, condition: Condition, path: str, call: CallSubject) -> RuleMatch:
    folder, resolved = condition.value, condition.resolved or condition.value
    if not (target := call.resolve(path)):
        return RuleMatch.PERHAPS
    if lies_under(call, path, folder, resolved) is not False:
        return RuleMatch.YES
    if path[0] == "~" and call.cwd and not call.disk.follow_links:
        # A server that is reached by its address may still run on this computer.
        return _absolute_match(rule, condition, call.cwd + path[1:], call)
    looks_inside = _searches(call) and not (call.skips_denied_folders and rule.effect == "deny")
    return (
        RuleMatch.PERHAPS if looks_inside and is_above(target, folder, resolved) else RuleMatch.NO
    )


def _searches(call: CallSubject) -> bool:
    words = words_of(call.tool.name)
    return not _SEARCHING.isdisjoint(words) and "allowed" not in words


def plain_path(path: str) -> str:
    """The path as a lenient server takes it: unquoted, decoded, and cut at its first wildcard."""
    path = path.strip(" \t\r\n\"'")[: MAX_PATH + 1].removeprefix(_NOTE_URI)
    path = file_path(path) if is_file_uri(path) else unquote(path)
    return re.split(r"[*{]", without_long_prefix(path).replace("\\", "/"))[0]


def is_rooted(path: str) -> bool:
    return bool(re.match(r"[/~]|[a-zA-Z]:", path))
