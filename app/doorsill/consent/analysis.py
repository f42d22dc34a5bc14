"""What a call does and touches, worked out from the tool's definition and the arguments."""

# English file: its words are matched against calls, and never shown.

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from doorsill.consent import verbs
from doorsill.consent.arguments import Leaf, declared, leaves, plain_name, words_of
from doorsill.consent.commands.in_call import (
    LocatedPart,
    commands_in,
    is_command_name,
    located_parts,
)
from doorsill.consent.commands.syntax import CommandLine
from doorsill.consent.locations import PathUse, existing, is_relative, locate
from doorsill.consent.matching import CallSubject
from doorsill.consent.path_uses import (
    implied_use,
    is_output,
    names_a_folder,
    path_leaves,
    uses_of,
)
from doorsill.consent.paths import host_of, is_file_uri
from doorsill.consent.sql import QueryEffect, effect_of
from doorsill.consent.tool_traits import (
    hint,
    is_action_name,
    is_code_name,
    is_place_name,
    is_recipient_name,
    is_sql_name,
    named_effect,
)
from doorsill.core.formats.forms import defaults_left_out
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.resources import READ_RESOURCE
from doorsill.core.messages.rules import CallEffect, OnceReason
from doorsill.core.messages.servers import Tool

MAX_COMMANDS = 50

_SURELY_SQL = re.compile(
    r"(?is)\b(delete\s+from|(drop|alter|truncate)\s+table|insert\s+into|update\s+\S+\s+set)\b"
    r"|^\s*select\b.{1,2000}\bfrom\b"
)
_SQL_NAMES = re.compile(r"(table|schema|database|column)(name)?s?")
_ADDRESS_NAMES = frozenset("url urls uri uris endpoint link href address".split())
_BUTTON_NAMES = frozenset("element selector label button locator".split())
_REFERENCES = ("ref", "target", "uid")
_FORCING = frozenset("force hard delete remove prune purge permanent permanently amend".split())
_ELEVATING = frozenset("sudo root admin elevated elevate privileged".split())
_SAVING = frozenset("write save export update edit".split())
# These arguments of a shell tool change nothing about what runs.
_COMMAND_REMARKS = frozenset("description explanation reason comment title timeout".split())
_HAZARD_EFFECTS: dict[str | None, CallEffect] = {
    "deletes": "delete",
    "publishes": "send",
    "network": "send",
}


class CallTarget(NamedTuple):
    """An argument that says where a call goes, or which of several things it does."""

    kind: str  # "place", "recipient" or "action"
    argument: str
    value: str


class Query(NamedTuple):
    text: str
    effect: QueryEffect


class CallAnalysis(NamedTuple):
    effect: CallEffect
    paths: tuple[PathUse, ...] = ()  # with those of its commands
    foreign_paths: tuple[PathUse, ...] = ()  # names in another system, such as a hosted repository
    commands: tuple[CommandLine, ...] = ()
    parts: tuple[LocatedPart, ...] = ()  # of the commands that could be parsed
    directories: tuple[str, ...] = ()  # where the commands may start
    queries: tuple[Query, ...] = ()
    addresses: tuple[str, ...] = ()
    targets: tuple[CallTarget, ...] = ()
    doubt: OnceReason | None = None  # why no grant made for a job can cover the call

    @property
    def sql_writes(self) -> list[str]:
        return [f"{effect.verb} {effect.table}" for _, effect in self.queries if effect.verb]

    @property
    def stays_local(self) -> bool:
        """Whether the call only reads or changes the paths that it names."""
        elsewhere = self.addresses or self.foreign_paths or self.queries
        aimed = any(target.kind != "action" for target in self.targets)
        ordinary = self.effect in ("read", "change") or (
            bool(self.parts) and not any(item.part.hazard for item in self.parts)
        )
        return bool(self.paths) and ordinary and not (elsewhere or aimed or self.doubt)

    @property
    def changed_paths(self) -> list[str]:
        """The real paths that the call may write, move or delete."""
        places = (place for use in self.paths if use.access == "write" for place in use.real)
        return list(dict.fromkeys(places))


def analysis_of(call: CallSubject) -> CallAnalysis:
    """Analyse a call. This looks at the disk, but walks no folder unless a wildcard needs it."""
    if call.tool.name == READ_RESOURCE:
        return _analyse_resource(call)
    lines, holders = commands_in(call)
    analysis = _analyse_commands(call, lines, holders) if lines else _analyse_arguments(call)
    # A server ignores a `cwd` that it does not declare, and we would judge the call by it.
    names, is_open = declared(call.tool), call.tool.schema.get("additionalProperties")
    if names and not is_open and not names.keys() >= call.arguments.keys():
        return analysis._replace(doubt="undeclared")
    return analysis


def _analyse_arguments(call: CallSubject) -> CallAnalysis:
    given = [*call.leaves, *leaves(defaults_left_out(call.tool.schema, call.arguments))]
    given = [leaf for leaf in given if leaf.key and leaf.text]
    sql = [leaf for leaf in given if _is_sql(call.tool, leaf)]
    queries = tuple(Query(leaf.text, effect_of(leaf.text)) for leaf in sql)
    paths = path_leaves(call, [leaf.argument for leaf in sql])
    addresses = tuple(leaf.text for leaf in call.addresses if _is_visited(call, leaf))
    targets = tuple(dict.fromkeys(_targets(call, given, paths)))
    effect = _effect(call, given, queries, addresses, targets)
    # Beside a repository's or a bucket's name, a relative path is not on this computer.
    elsewhere = not call.disk.follow_links or (
        not call.anchors and any(target.kind == "place" for target in targets)
    )
    foreign = [leaf for leaf in paths if elsewhere and is_relative(leaf.text)]
    local = [leaf for leaf in paths if not (elsewhere and is_relative(leaf.text))]
    if effect != "read" and not any(target.kind == "place" for target in targets):
        targets += tuple(CallTarget("place", leaf.key, leaf.text) for leaf in foreign)
    if effect == "read" and any(is_output(call, leaf) for leaf in local):
        effect = "change"
    elif effect == "send" and local and not call.anchors:
        effect = "upload"
    uses = list(uses_of(call, local, effect))
    if not paths and not elsewhere and (implied := implied_use(call, effect)):
        uses.append(implied)
    analysis = CallAnalysis(
        effect,
        tuple(uses),
        tuple(PathUse(leaf.text, (), "read" if effect == "read" else "write") for leaf in foreign),
        queries=queries,
        addresses=addresses,
        targets=targets,
    )
    return analysis._replace(doubt=_doubt(call, analysis, given))


def _analyse_resource(call: CallSubject) -> CallAnalysis:
    uri = str(call.arguments.get("uri", ""))
    if is_file_uri(uri):
        use = PathUse(uri, locate(call, uri, ()), "read")
        return CallAnalysis("read", (use,), doubt=None if use.real else "unclear_path")
    on_the_web = uri[:4].lower() == "http"
    return CallAnalysis("read", (), (PathUse(uri, (), "read"),), addresses=(uri,) * on_the_web)


def _analyse_commands(
    call: CallSubject, lines: list[CommandLine], holders: list[str]
) -> CallAnalysis:
    others = [leaf for leaf in call.leaves if leaf.argument not in holders and leaf.text]
    named = [leaf for leaf in others if leaf.key == "path" or names_a_folder(leaf.key)]
    directories = locate(call, named[0].text if named else ".", call.server_bases)
    # Anything else, such as a variable, input or another host, can change what the command does.
    targets = tuple(
        CallTarget("place", leaf.key or leaf.argument, leaf.text)
        for leaf in others
        if leaf not in named[:1] and _COMMAND_REMARKS.isdisjoint(words_of(leaf.argument))
    )
    targets += tuple(
        CallTarget("place", name, "true")
        for name, value in call.arguments.items()
        if value is True and _ELEVATING.intersection(words_of(name))
    )
    if len(lines) > MAX_COMMANDS:
        lines = [CommandLine("\n".join(line.text for line in lines), obstacle="unparsed")]
    parts = tuple(part for line in lines for part in located_parts(call, line, directories))
    obstacle = next((line.obstacle for line in lines if line.obstacle), None)
    # A server may run a list of commands in one shell, where a `cd` moves the later ones.
    if len(lines) > 1 and any(item.part.name == "cd" for item in parts):
        obstacle = "unparsed"
    effect: CallEffect = "run"
    if not obstacle and not targets and all(item.part.reads_only for item in parts):
        effect = "read"
    hazards = (_HAZARD_EFFECTS.get(item.part.hazard) for item in parts)
    return CallAnalysis(
        next(filter(None, hazards), effect),
        tuple(use for item in parts for use in item.paths),
        commands=tuple(lines),
        parts=parts,
        directories=directories,
        targets=targets,
        doubt=obstacle,
    )


def sql_texts(tool: Tool, arguments: JsonObject) -> list[str]:
    return [leaf.text for leaf in leaves(arguments) if leaf.text and _is_sql(tool, leaf)]


def _is_sql(tool: Tool, leaf: Leaf) -> bool:
    if is_sql_name(tool, leaf.key):
        return True
    searches = not verbs.SEARCHING.isdisjoint(words_of(tool.name))
    return leaf.key == "query" and not searches and bool(_SURELY_SQL.search(leaf.text[:10_000]))


def _is_visited(call: CallSubject, leaf: Leaf) -> bool:
    """Whether the call contacts this address. One in a cell, a note or a field is only text."""
    last_word = words_of(leaf.key)[-1:]
    if hint(call.tool, "openWorldHint") is False:
        return leaf.key == leaf.argument and last_word in (["url"], ["urls"], ["endpoint"])
    return leaf.key == leaf.argument or not _ADDRESS_NAMES.isdisjoint(last_word)


def _targets(
    call: CallSubject, given: Sequence[Leaf], paths: Sequence[Leaf]
) -> Iterator[CallTarget]:
    is_closed = hint(call.tool, "openWorldHint") is False
    sends = named_effect(call.tool) == "send"
    numbers = [Leaf(k, k, str(v)) for k, v in call.arguments.items() if type(v) is int]
    path_leaves = set(paths)
    for leaf in (*given, *numbers):
        is_top = leaf.key == leaf.argument
        if leaf in path_leaves:
            continue
        if is_recipient_name(leaf.key) or is_recipient_name(leaf.argument):
            # A `to` may also be a language, a date or a node of a graph.
            if sends or leaf.key != "to" or re.match(r"[^@\s]+@|\+\d", leaf.text):
                yield CallTarget("recipient", leaf.argument, leaf.text)
        elif sends and (words_of(leaf.key)[:1] in (["user"], ["email"], ["username"])):
            yield CallTarget("recipient", leaf.argument, leaf.text)
        elif is_place_name(leaf.key) and (is_top or not is_closed) and not (is_closed and paths):
            yield CallTarget("place", leaf.key, leaf.text)
        elif is_action_name(leaf.key) and len(leaf.text) <= 80:
            yield CallTarget("action", leaf.key, leaf.text)


def _effect(
    call: CallSubject,
    given: Sequence[Leaf],
    queries: Sequence[Query],
    addresses: Sequence[str],
    targets: Sequence[CallTarget],
) -> CallEffect:
    tool, words = call.tool, words_of(call.tool.name)
    if _carries_code(call, given, bool(queries)):
        return "run"
    if queries:
        # In `execute_query` and `write_query`, the query says what happens.
        words = [word for word in words if word not in verbs.RUNNING | {"write"}]
        if grave := verbs.grave_effect(words, reads=True):
            return grave
        if any(query.effect.obstacle for query in queries):
            return "run"
        if any(query.effect.verb == "DELETE" for query in queries):
            return "delete"
        reads = all(query.effect.reads_only for query in queries)
        return "read" if reads and not verbs.starts_by_changing(words) else "change"
    chosen = [target.value for target in targets if target.kind == "action"]
    if addresses and (by_method := next(filter(None, map(verbs.effect_of_method, chosen)), None)):
        return by_method
    effect = named_effect(tool)
    chosen_words = [word for value in chosen for word in words_of(value)]
    if effect not in ("read", "change"):
        return effect
    if grave := verbs.grave_effect(chosen_words, reads=effect == "read"):
        return grave
    if effect == "read":
        return "change" if verbs.starts_by_changing(chosen_words) else "read"
    return _kind_of_change(call, given, addresses, targets, chosen_words)


def _kind_of_change(
    call: CallSubject,
    given: Sequence[Leaf],
    addresses: Sequence[str],
    targets: Sequence[CallTarget],
    chosen_words: Sequence[str],
) -> CallEffect:
    words = words_of(call.tool.name)
    if _discards_work(call):
        return "delete"
    if any(target.kind == "recipient" for target in targets):
        return "send"
    if "merge" in words and any(target.kind == "place" for target in targets):
        return "send"  # It publishes a branch in a hosted repository.
    if not {"click", "tap", "press"}.isdisjoint((*words, *chosen_words)):
        labels = [leaf.text for leaf in given if leaf.key in _BUTTON_NAMES | {"text", "name"}]
        # Claude's own description of the element may be false, so the page's counts too.
        labels += [_label_on_page(call, leaf.text) for leaf in given if leaf.key in _REFERENCES]
        return verbs.effect_of_button(words_of(" ".join(labels))) or "change"
    has_body = any(call.arguments.get(name) for name in ("body", "data", "json", "payload"))
    if addresses and has_body:
        return "send"
    opens = not verbs.OPENING.isdisjoint((*words, *chosen_words))
    return "read" if addresses and opens and not verbs.starts_by_changing(words) else "change"


def _label_on_page(call: CallSubject, reference: str) -> str:
    """The line of the latest snapshot that holds the reference, as in `button "Pay" [ref=e3]`."""
    marks = [mark.format(reference).encode() for mark in ("[ref={}]", "uid={} ")]
    for result in reversed(call.earlier_results()):
        if (at := max(map(result.rfind, marks))) >= 0:
            start = result.rfind(b"\n", 0, at) + 1
            return result[start : at + 200].partition(b"\n")[0].decode(errors="replace")
    return ""


def _discards_work(call: CallSubject) -> bool:
    words = words_of(call.tool.name)
    flags = {word for name, on in call.arguments.items() if on is True for word in words_of(name)}
    if flags & _FORCING or ("overwrite" in flags and _SAVING.isdisjoint(words)):
        return True
    # Checking out a file, and not a branch, throws away its edits.
    names = (leaf.text for leaf in call.leaves if leaf.key and leaf.text not in call.anchors)
    return "checkout" in words and any(
        existing(call, locate(call, name, call.anchors)) for name in names
    )


def _carries_code(call: CallSubject, given: Sequence[Leaf], has_sql: bool) -> bool:
    reads = named_effect(call.tool) == "read"
    for leaf in given:
        if leaf.key != leaf.argument and not is_command_name(leaf.key):
            continue
        is_plain = bool(re.fullmatch(r"[\w-]{1,40}", leaf.text))  # A `code` may be a country's.
        if is_code_name(leaf.key) and not is_plain:
            return True
        if is_command_name(leaf.key) and "enum" not in str(declared(call.tool).get(leaf.argument)):
            return True
        if leaf.key == "query" and not (has_sql or reads) and "query" in words_of(call.tool.name):
            return True  # It is in a language that we cannot parse.
        if (
            re.match(r"(?i)\s*(javascript|data|vbscript):", leaf.text)
            and leaf.key in _ADDRESS_NAMES
        ):
            return True
    return False


def _doubt(call: CallSubject, analysis: CallAnalysis, given: Sequence[Leaf]) -> OnceReason | None:
    for query in analysis.queries:
        if query.effect.obstacle or query.effect.every_row:
            return "every_row" if query.effect.every_row else "sql"
    for leaf in given:
        # A server may paste a table's name into a query, or hand a revision to Git as a flag.
        if _SQL_NAMES.fullmatch(plain_name(leaf.key)) and re.search(r";|--|/\*", leaf.text):
            return "sql"
        is_flag = re.match(r"--?[a-zA-Z]", leaf.text) and leaf.key not in ("message", "content")
        if call.anchors and is_flag and leaf.key == leaf.argument:
            return "option"
    if not all(use.real for use in analysis.paths):
        return "unclear_path"
    if not all(map(host_of, analysis.addresses)):
        return "unclear_address"
    return "credentials" if verbs.SECRETS.intersection(words_of(call.tool.name)) else None
