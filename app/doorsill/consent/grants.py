"""The grants that the dialog offers for a call: what its job will need, and nothing graver."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from doorsill.consent import verbs
from doorsill.consent.analysis import CallAnalysis
from doorsill.consent.arguments import declared, words_of
from doorsill.consent.commands.in_call import command_arguments
from doorsill.consent.coverage import covering, covering_parts
from doorsill.consent.locations import PathUse
from doorsill.consent.matching import CallSubject, allows, values
from doorsill.consent.offered_folders import folders_for, is_offerable
from doorsill.consent.paths import any_contains, contains, file_path, host_of, is_file_uri
from doorsill.consent.tool_traits import folder_tools, is_sql_name, named_effect
from doorsill.core.messages.resources import READ_RESOURCE
from doorsill.core.messages.rules import (
    EVERY_PATH,
    Condition,
    ConditionKind,
    OnceReason,
    Rule,
    RuleAccess,
    WhyAsked,
)
from doorsill.core.messages.servers import Tool

# After this many of a server's changing tools, its ordinary changes are offered together.
TOOLS_BEFORE_A_GROUP = 2

Conditions = tuple[Condition, ...]


class GrantOffer(NamedTuple):
    """An allow rule that would cover the call. The engine puts it into words."""

    tools: tuple[str, ...]
    conditions: Conditions
    access: RuleAccess = "any"
    spans: tuple[tuple[str, str], ...] = ()  # for a folder: each local server and tool
    renews: int | None = None  # an earlier rule that lapsed when its tool or server changed

    def as_rule(self, server: str, chat: str | None = None) -> Rule:
        tool = "*" if self.spans or len(self.tools) > 1 else self.tools[0]
        server = "*" if self.spans else server
        return Rule(0, "allow", server, tool, self.conditions, chat=chat, access=self.access)


class GrantOffers(NamedTuple):
    narrow: Sequence[GrantOffer] = ()  # The first is preselected.
    broad: Sequence[GrantOffer] = ()
    once_reason: OnceReason | None = None  # why there is no narrow one


class Surroundings(NamedTuple):
    """What is known beyond the call itself."""

    tools: Sequence[Tool]  # all of the called server's
    local_tools: Mapping[str, Sequence[Tool]]  # those of every server on this computer
    chat_grants: Sequence[Rule] = ()  # the allow rules that count in this chat, for any server
    held: Sequence[Rule] = ()  # those of them that are pinned to this tool as it is now


def grants_for(
    call: CallSubject, analysis: CallAnalysis, around: Surroundings, lapsed: Rule | None = None
) -> GrantOffers:
    """Each offer is tested against the call, so taking one always lets the same call run again."""

    def covers(offer: GrantOffer) -> bool:
        if offer.access == "any":
            return allows(offer.conditions, call)
        return bool(covering([offer.as_rule(call.tool.server), *around.held], call, analysis))

    builder = _OfferBuilder(call, analysis, around)
    narrow = list(filter(covers, dict.fromkeys(builder.narrow())))
    broad = [
        offer for offer in dict.fromkeys(builder.broad(in_folder=not narrow)) if offer not in narrow
    ]
    # Beside this tool on no conditions, "any arguments" would read as the same offer twice.
    if not analysis.queries and any(
        o.tools == (call.tool.name,) and not o.conditions for o in narrow
    ):
        broad = []
    if lapsed:
        again = GrantOffer((call.tool.name,), lapsed.conditions, lapsed.access, (), lapsed.id)
        same = (lapsed.conditions, lapsed.access)
        narrow = [again, *(o for o in narrow if (o.conditions, o.access) != same)]
        broad = [o for o in broad if (o.conditions, o.access) != same]
    reason = None if narrow else _once_reason(analysis)
    return GrantOffers(narrow, list(filter(covers, broad)), reason)


def grants_for_protected(call: CallSubject, why: Sequence[WhyAsked]) -> GrantOffers:
    """A call that asks under every grant. A protected file can be opened by its own name."""
    codes = {item.code for item in why}
    if not codes <= {"protected_read", "protected_write"} or not all(
        call.resolve(item.path) for item in why
    ):
        return GrantOffers(once_reason="always_asks")
    access: RuleAccess = "edit" if "protected_write" in codes else "read"
    files = _conditions("under", (item.path for item in why))
    return GrantOffers((), [GrantOffer((call.tool.name,), files, access)], "always_asks")


def _once_reason(analysis: CallAnalysis) -> OnceReason:
    if analysis.doubt:
        return analysis.doubt
    if analysis.effect not in ("read", "change"):
        return analysis.effect
    return "wide_folder" if analysis.paths else "open_ended"


def _conditions(kind: ConditionKind, items: Iterable[str]) -> Conditions:
    return tuple(
        Condition(kind, EVERY_PATH, item, item if kind == "under" else "")
        for item in dict.fromkeys(items)
    )


class _OfferBuilder:
    """Makes the offers that might fit one call, best first."""

    def __init__(self, call: CallSubject, analysis: CallAnalysis, around: Surroundings) -> None:
        self._call = call
        self._analysis = analysis
        self._around = around
        self._name = (call.tool.name,)
        self._opened = [
            folder
            for rule in around.chat_grants
            if rule.access in ("read", "edit")
            for folder in values(rule, "under")
        ]

    def narrow(self) -> Iterator[GrantOffer]:
        analysis = self._analysis
        if analysis.commands:
            yield from self._for_commands()
        elif analysis.effect == "read":
            yield from self._for_reading()
        elif analysis.effect == "change" or analysis.sql_writes:
            yield from self._for_changing()
        elif analysis.effect == "send" and (analysis.addresses or self._targets(actions=False)):
            yield GrantOffer(self._name, self._limits(), "send")
        elif analysis.effect == "run" and self._takes_only_paths():
            folders = self._folders(analysis.paths)
            yield from [GrantOffer(self._name, folders)] if folders or not analysis.paths else []

    def broad(self, *, in_folder: bool) -> Iterator[GrantOffer]:
        if self._analysis.commands:
            yield self._exact_command()
        elif in_folder and (folders := self._folders(self._analysis.paths)):
            yield GrantOffer(self._name, folders)
        yield GrantOffer(self._name, ())

    def _for_commands(self) -> Iterator[GrantOffer]:
        analysis = self._analysis
        if analysis.effect == "read":
            yield from self._in_folders("read", analysis.paths)
        covered = covering_parts(self._around.held, analysis.parts)
        wanted = [item for item, by in zip(analysis.parts, covered, strict=True) if not by]
        wanted = [item for item in wanted or analysis.parts if item.part.name != "cd"]
        # Only the folder that it runs in is offered, so a path that leaves it is not covered.
        if folders := self._folders([item.paths[0] for item in wanted]):
            names = _conditions("command", (item.part.name for item in wanted))
            yield GrantOffer(self._name, names + folders, "run")
        if analysis.doubt in (None, "powershell"):
            yield self._exact_command()

    def _exact_command(self) -> GrantOffer:
        texts = _conditions("exact", (line.text for line in self._analysis.commands))
        folders = _conditions("under", self._analysis.directories)
        return GrantOffer(self._name, texts + folders + self._targets(actions=True), "run")

    def _for_reading(self) -> Iterator[GrantOffer]:
        call, analysis = self._call, self._analysis
        in_folders: list[GrantOffer] = []
        if analysis.paths or not call.arguments:
            # A tool such as `list_allowed_directories` starts a job in the server's one folder.
            roots = [call.resolve(folder) for folder in call.folders[:2]]
            only = [PathUse("", root.real, "read", is_folder=True) for root in roots if root]
            in_folders += self._in_folders("read", analysis.paths or only[: len(call.folders) == 1])
        places = self._folders(analysis.paths) + self._hosts()
        # One server's readers in a folder differ too little from every server's to list both.
        is_enough = in_folders and not (analysis.addresses or analysis.queries)
        yield from in_folders if is_enough else [GrantOffer(self._group(_may_read), places, "read")]
        yield GrantOffer(self._name, places, "read")
        if call.tool.name == READ_RESOURCE:
            yield from (GrantOffer(self._name, prefix) for prefix in _prefixes(call))

    def _for_changing(self) -> Iterator[GrantOffer]:
        yield from self._in_folders("edit", self._analysis.paths)
        alone = GrantOffer(self._name, self._limits(), "edit")
        earlier = [
            rule
            for rule in self._around.chat_grants
            if rule.server == self._call.tool.server and _allows_a_changing_tool(rule)
        ]
        targets = self._targets(actions=False)
        known = {item for rule in earlier for item in rule.conditions}
        if not earlier or self._analysis.queries or not known.issuperset(targets):
            yield alone
            return
        hosts = [host for rule in earlier for host in values(rule, "host")]
        limits = (*self._folders(self._analysis.paths), *self._hosts(hosts), *targets)
        together = GrantOffer(self._group(_may_change), limits, "edit")
        is_due = len({rule.tool for rule in earlier}) >= TOOLS_BEFORE_A_GROUP
        yield from (together, alone) if is_due else (alone, together)

    def _in_folders(self, access: RuleAccess, uses: Sequence[PathUse]) -> Iterator[GrantOffer]:
        spans = tuple(
            (server, tool.name)
            for server, tools in self._around.local_tools.items()
            for tool in folder_tools(tools, access)
        )
        if (self._call.tool.server, self._call.tool.name) not in spans:
            return
        tools = tuple(dict.fromkeys(tool for _, tool in spans))
        enough = [rule for rule in self._around.held if rule.access in (access, "edit")]
        have = [folder for rule in enough for folder in values(rule, "under")]
        missing = [use for use in uses if not all(any_contains(have, place) for place in use.real)]
        if folders := self._folders(missing or uses):
            yield GrantOffer(tools, folders, access, spans)
            # The job may go on in the whole of a folder that is already open for reading.
            for wider in self._opened:
                if all(contains(wider, item.value) for item in folders):
                    yield GrantOffer(tools, _conditions("under", [wider]), access, spans)

    def _folders(self, uses: Sequence[PathUse]) -> Conditions:
        found = folders_for(uses, self._call, self._opened)
        offerable = all(is_offerable(folder, self._call) for folder in found)
        return _conditions("under", found if offerable else ())

    def _hosts(self, earlier: Sequence[str] = ()) -> Conditions:
        return _conditions(
            "host", (*earlier, *filter(None, map(host_of, self._analysis.addresses)))
        )

    def _targets(self, *, actions: bool) -> Conditions:
        return tuple(
            Condition("target", target.argument, target.value)
            for target in self._analysis.targets
            if actions or target.kind != "action"
        )

    def _limits(self) -> Conditions:
        """The conditions that hold one tool to this call's table, folders, hosts and targets."""
        writes = _conditions("sql", self._analysis.sql_writes)
        places = self._folders(self._analysis.paths) + self._hosts()
        return writes + places + self._targets(actions=True)

    def _group(self, belongs: Callable[[Tool], bool]) -> tuple[str, ...]:
        others = (tool.name for tool in self._around.tools if belongs(tool))
        return tuple(dict.fromkeys((*self._name, *others)))

    def _takes_only_paths(self) -> bool:
        """Whether the tool, like `run_tests`, runs the same thing whatever it is given."""
        paths = {leaf.argument for leaf in self._call.paths}
        has_schema = "properties" in self._call.tool.schema
        return has_schema and all(
            name in paths
            or (isinstance(kind, dict) and kind.get("type") in ("boolean", "integer", "number"))
            for name, kind in declared(self._call.tool).items()
        )


def _allows_a_changing_tool(rule: Rule) -> bool:
    """Opening a host's pages counts, since a browser's tool for that claims to make changes."""
    if rule.access == "read":
        return bool(values(rule, "host"))
    return rule.access in ("edit", "send") and not values(rule, "sql")


def _may_read(tool: Tool) -> bool:
    """Whether some calls of the tool only read. The arguments of each call decide."""
    opens_pages = "url" in declared(tool) and not verbs.OPENING.isdisjoint(words_of(tool.name))
    takes_sql = any(is_sql_name(tool, name) for name in declared(tool))
    return named_effect(tool) == "read" or opens_pages or takes_sql


def _may_change(tool: Tool) -> bool:
    return _may_read(tool) or (named_effect(tool) == "change" and not command_arguments(tool))


def _prefixes(call: CallSubject) -> Iterator[Conditions]:
    uri = call.arguments["uri"]
    parent = re.match(r"[^?#]*[/:](?=[^/])", uri)
    for prefix in filter(None, (uri, parent and parent[0])):
        target = call.resolve(file_path(prefix)) if is_file_uri(prefix) else None
        yield (Condition("prefix", "uri", prefix, target.real[0] if target else ""),)
