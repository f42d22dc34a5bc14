"""Translating an English sentence that quotes a rule.

A rule has too many forms for `translated` to recognise, so its words are made again from the rule.
The English is kept wherever the rule does not give exactly the quoted words.
"""

import re
from collections.abc import Iterable, Iterator
from typing import get_args

from doorsill.core.formats.rule_words import OUR_TOOLS, condition_phrase, rule_words
from doorsill.core.language import speaking, translated
from doorsill.core.messages.rules import EVERY_PATH, Condition, ConditionKind, Rule

_GAP = "\ufffc"
_CONDITION_START = r"(?=(?:under|at|starting|with|when) )"
# A server may write the text. The atomic groups try only the first denial and its first "from".
_DENIAL = re.compile(
    r"(?>(?s:.*?)denies this(?: call)?: Deny )(?>(.{1,200}?) from )(.{1,500}?)"  # English
    rf"(?: {_CONDITION_START}(.{{1,4000}}))?\.$"
)
_WILDCARDS = {"every tool": "*", "any server": "*"}  # English


def with_rules(english: str, rules: Iterable[Rule]) -> str:
    with speaking(None):
        quoted = {rule_words(rule): rule for rule in rules}
    for words in sorted(quoted, key=len, reverse=True):
        if words in english and _GAP not in english:
            frame = translated(english.replace(words, _GAP))
            return frame.replace(_GAP, rule_words(quoted[words]))
    return translated(english)


def translated_detail(english: str) -> str:
    """Why a call ended. A denial outlives its rule, so that rule is read back from its words."""
    if not (found := _DENIAL.match(english[:5000])):
        return translated(english)
    names = _WILDCARDS | {words: tool for tool, words in OUR_TOOLS.items()}
    tool, server = (names.get(name, name) for name in found.group(1, 2))
    with speaking(None):
        phrases = re.split(f", {_CONDITION_START}", found[3] or "")
        conditions = tuple(each for phrase in phrases for each in _conditions_in(phrase))
    return with_rules(english, [Rule(0, "deny", server, tool, conditions)])


def _conditions_in(phrase: str) -> Iterator[Condition]:
    kinds = sorted(get_args(ConditionKind))
    for argument in (EVERY_PATH, r"(?P<argument>\S+)"):
        for kind in kinds:
            pattern = condition_phrase(
                kind, argument, "(?P<values>.+)", obvious=argument == EVERY_PATH
            )
            if found := re.fullmatch(pattern.replace(EVERY_PATH, r"\*"), phrase):
                name = found.groupdict().get("argument", EVERY_PATH)
                yield from (Condition(kind, name, each) for each in found["values"].split(" or "))
                return
