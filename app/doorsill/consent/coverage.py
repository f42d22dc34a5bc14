"""Whether the grants that were made for a job cover a call, alone or together."""

from collections.abc import Iterable, Iterator, Sequence

from doorsill.consent.analysis import CallAnalysis
from doorsill.consent.commands.in_call import LocatedPart
from doorsill.consent.locations import PathUse
from doorsill.consent.matching import CallSubject, by_argument, holds, values
from doorsill.consent.paths import any_contains, is_at
from doorsill.core.messages.rules import Rule

_EFFECTS = {
    "read": ("read",),
    "edit": ("read", "change"),
    "send": ("read", "change", "send"),
    "run": (),
}


def covering(rules: Sequence[Rule], call: CallSubject, analysis: CallAnalysis) -> list[Rule]:
    """The rules that together cover the call, or none. Those for "any" call are left out."""
    rules = [rule for rule in rules if rule.access != "any" and _meets_argument_tests(rule, call)]
    if analysis.commands:
        return _covering_commands(rules, analysis)
    if analysis.doubt:
        return []
    fitting = [rule for rule in rules if _covers_all_but_paths(rule, analysis)]
    if analysis.paths:
        return _for_each(_covering_path(fitting, use) for use in analysis.paths)
    # A folder grant spans a tool with no arguments, such as one that lists the server's folders.
    is_bare = analysis.effect == "read" and not call.arguments
    return [rule for rule in fitting if is_bare or not values(rule, "under")][:1]


def is_in_edited_folder(rules: Iterable[Rule], path: str, chat: str | None) -> bool:
    """Whether a real path lies in a folder that is opened for editing, in this chat or always."""
    return any(
        _is_in(rule, path)
        for rule in rules
        if (rule.effect, rule.access) == ("allow", "edit") and rule.chat in (None, chat)
    )


def _is_in(rule: Rule, path: str) -> bool:
    return any_contains(values(rule, "under"), path)


def _named_targets(rule: Rule) -> set[tuple[str, str]]:
    return {(item.argument, item.value) for item in rule.conditions if item.kind == "target"}


def _for_each(found: Iterable[list[Rule]]) -> list[Rule]:
    """Join the rules that cover each part of a call. Return none if a part is not covered."""
    used: dict[int, Rule] = {}
    for rules in found:
        if not rules:
            return []
        used |= {rule.id: rule for rule in rules}
    return list(used.values())


def _covering_path(rules: Sequence[Rule], use: PathUse) -> list[Rule]:
    return _for_each([rule for rule in rules if _is_in(rule, place)][:1] for place in use.real)


def _meets_argument_tests(rule: Rule, call: CallSubject) -> bool:
    tests = (item for item in rule.conditions if item.kind in ("equals", "prefix", "inside"))
    return all(
        (items := call.items(argument))
        and all(any(holds(test, item, call) for test in group) for item in items)
        for argument, group in by_argument(tests).items()
    )


def _covers_all_but_paths(rule: Rule, analysis: CallAnalysis) -> bool:
    writes, hosts = values(rule, "sql"), values(rule, "host")
    # A rule that names "DELETE orders" is the only kind here that covers deleting.
    effects = (*_EFFECTS[rule.access], *(["delete"] if analysis.sql_writes else []))
    if analysis.effect not in effects or not set(analysis.sql_writes) <= set(writes):
        return False
    if writes and not analysis.queries:
        return False
    if not all(any(is_at(address, host) for host in hosts) for address in analysis.addresses):
        return False
    return _covers_targets(rule, analysis)


def _covers_targets(rule: Rule, analysis: CallAnalysis) -> bool:
    named = _named_targets(rule)
    if analysis.effect == "read" and not named:
        return True
    # A grant for several tools leaves open which action each takes. The effect bounds that.
    one_tool = "*" not in rule.tool
    fixes_actions = one_tool and bool(named)
    given = {(t.argument, t.value) for t in analysis.targets if fixes_actions or t.kind != "action"}
    if rule.server == "*" and not named:  # A folder says where the change goes.
        return not given
    if not given <= named:
        return False
    # A target that is left out may stand for another one, such as the server's own repository.
    recipients = any(target.kind == "recipient" for target in analysis.targets)
    if one_tool and not recipients:
        return {argument for argument, _ in named} == {argument for argument, _ in given}
    return bool(given) or not named


def _covering_commands(rules: Sequence[Rule], analysis: CallAnalysis) -> list[Rule]:
    if exact := [rule for rule in rules if _is_exactly(rule, analysis)]:
        return exact[:1]
    if analysis.doubt or analysis.targets:
        return []
    return _for_each(covering_parts(rules, analysis.parts))


def covering_parts(rules: Sequence[Rule], parts: Sequence[LocatedPart]) -> Iterator[list[Rule]]:
    """For each part of a chain, the rules that cover it."""
    readers = [rule for rule in rules if rule.access in ("read", "edit")]
    runners = [rule for rule in rules if values(rule, "command")]
    for part, paths in parts:
        able = [rule for rule in runners if part.name in values(rule, "command")]
        if part.reads_only:
            able += readers + (runners if part.name == "cd" else [])
        yield [] if part.hazard else _for_each(_covering_path(able, use) for use in paths)


def _is_exactly(rule: Rule, analysis: CallAnalysis) -> bool:
    """The same commands, in the same folders, with the same other arguments."""
    return (
        {line.text for line in analysis.commands} <= set(values(rule, "exact"))
        and set(analysis.directories) <= set(values(rule, "under"))
        and (bool(analysis.directories) or not values(rule, "under"))
        and {(target.argument, target.value) for target in analysis.targets} == _named_targets(rule)
    )
