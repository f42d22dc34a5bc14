"""Which rule, if any, speaks for a call."""

from collections.abc import Iterable

from doorsill.core.rules import Rule

_STRICTEST_FIRST = ("deny", "ask", "allow")


def ruling(rules: Iterable[Rule], server: str, tool: str, chat: str | None) -> Rule | None:
    """The strictest rule that covers the call. With none, the user is asked."""
    covering = [
        rule
        for rule in rules
        if (rule.server, rule.tool) == (server, tool) and rule.chat in (None, chat)
    ]
    return min(covering, key=lambda rule: _STRICTEST_FIRST.index(rule.effect), default=None)


def named_by(patterns: Iterable[tuple[str, str]], server: str, tool: str) -> bool:
    """Whether a `SERVER/TOOL` pattern, in which only `*` is special, covers the tool."""
    return any(_matches(left, server) and _matches(right, tool) for left, right in patterns)


def _matches(pattern: str, name: str) -> bool:
    from fnmatch import fnmatchcase

    return fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))
