"""Testing a rule's conditions against a call. An allow rule covers only what it surely names."""

# English file: its words are matched against calls, and never shown.

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import msgspec

from doorsill.consent.arguments import (
    Leaf,
    is_address,
    is_anchor,
    is_path,
    is_surely_path,
    leaves,
    words_of,
)
from doorsill.consent.paths import (
    Disk,
    ResolvedPath,
    contains,
    file_path,
    is_above,
    is_at,
    is_file_uri,
    is_under,
    resolve_path,
    starts_with,
)
from doorsill.consent.windows_paths import share_of
from doorsill.core.formats.forms import defaults_left_out, field_names
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.rules import EVERY_PATH, Condition, Rule
from doorsill.core.messages.servers import Tool
from doorsill.core.text import as_text

_RECURSIVE_VERBS = frozenset(
    "move mv rename copy cp delete remove rm link symlink extract unzip zip archive sync".split()
)


def name_matches(pattern: str, name: str) -> bool:
    """Match a server's or tool's name against a pattern in which only "*" is special."""
    if "*" not in pattern:
        return pattern == name
    return fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))


class CallSubject:
    """A call as rules see it. Each path is looked up once, however many rules there are.

    `cwd` and `folders` are where the server might resolve a relative path. `earlier_results`
    gives what the server has returned in this chat, oldest first.
    """

    def __init__(
        self,
        tool: Tool,
        arguments: JsonObject,
        disk: Disk,
        cwd: str = "",
        folders: Sequence[str] = (),
        *,
        skips_denied_folders: bool = False,
        is_notes: bool = False,
        earlier_results: Callable[[], Sequence[bytes]] = tuple,
    ) -> None:
        self.is_notes = is_notes
        self.earlier_results = earlier_results
        self.cwd = cwd
        self.folders = folders
        self.skips_denied_folders = skips_denied_folders
        self.tool = tool
        self.arguments = arguments
        self.disk = disk
        self._resolved: dict[str, ResolvedPath | None] = {}

    @property
    def server_bases(self) -> list[str]:
        """The bundled notes server is known to use its folders alone."""
        return list(self.folders) if self.is_notes else [self.cwd, *self.folders]

    @cached_property
    def declared_names(self) -> list[str]:
        return field_names(self.tool.schema)

    @cached_property
    def leaves(self) -> list[Leaf]:
        return list(leaves(self.arguments))

    @cached_property
    def paths(self) -> list[Leaf]:
        return list(filter(is_path, self._with_defaults))

    @cached_property
    def sure_paths(self) -> set[str]:
        return {leaf.text for leaf in self.paths if is_surely_path(leaf)}

    @cached_property
    def anchors(self) -> list[str]:
        """The absolute paths, such as a repository's, that the call's other paths start from."""
        return [p.text for p in self.paths if is_anchor(p.argument) and self.resolve(p.text)]

    @cached_property
    def indirect_paths(self) -> dict[str, tuple[str, ...]]:
        """The paths that go through a link or "..", and where each may really lead."""
        return {
            path: target.real
            for path in (leaf.text for leaf in self.paths)
            if (target := self.resolve(path))
            and (target.real != (target.written,) or ".." in path.replace("\\", "/").split("/"))
        }

    @cached_property
    def addresses(self) -> list[Leaf]:
        return list(filter(is_address, self._with_defaults))

    @cached_property
    def acts_on_contents(self) -> bool:
        """Whether the tool acts on everything below a path that it is given."""
        return not _RECURSIVE_VERBS.isdisjoint(words_of(self.tool.name))

    @cached_property
    def _with_defaults(self) -> list[Leaf]:
        return self.leaves + list(leaves(defaults_left_out(self.tool.schema, self.arguments)))

    @cached_property
    def _real_paths(self) -> str:
        """The real paths of all values in one string, so that one search rules out a folder."""
        targets = (self.resolve(leaf.text) for leaf in self._with_defaults)
        return "\0".join(path for target in targets if target for path in target.real)

    def is_surely_outside(self, condition: Condition) -> bool:
        local_folder = condition.kind == "under" and self.disk.follow_links is not None
        return local_folder and condition.resolved not in self._real_paths

    def resolve(self, path: str) -> ResolvedPath | None:
        if path not in self._resolved:
            self._resolved[path] = resolve_path(path, self.disk)
        return self._resolved[path]

    def may_look_at(self, place: str) -> bool:
        """A look at a share contacts its host, so the user must have set that share up."""
        share = share_of(place)
        if not share:
            return self.disk.follow_links is not None
        targets = filter(None, self._resolved.values())
        mapped = (target.real[0] for target in targets if not share_of(target.written))
        return share in map(share_of, (self.cwd, *self.folders, *mapped))

    def items(self, argument: str) -> list[Any]:
        """The values that a condition on this argument tests. A missing argument has none."""
        if argument == EVERY_PATH:
            return [leaf.text for leaf in self.paths]
        if argument not in self.arguments:
            return []
        value = self.arguments[argument]
        return value if isinstance(value, list) else [value]


def allows(conditions: Sequence[Condition], call: CallSubject) -> bool:
    if len(conditions) == 1 and call.is_surely_outside(conditions[0]):
        return False
    groups = by_argument(conditions)
    for argument, group in groups.items():
        items = call.items(argument)
        if not items or not all(_any_holds(group, item, call) for item in items):
            return False
    located = [item for group in groups.values() for item in group if item.kind != "equals"]
    if not located:
        return True
    # Any other path or address, such as a move's destination, must meet the conditions too.
    folders = [item for item in located if item.kind == "under"]
    hosts = [item for item in located if item.kind == "host"]
    paths = [] if EVERY_PATH in groups else call.paths
    return all(
        leaf.argument in groups or _any_holds(alternatives, leaf.text, call)
        for alternatives, found in ((folders, paths), (hosts, call.addresses))
        for leaf in found
    )


def values(rule: Rule, kind: str) -> list[str]:
    """The values of a rule's conditions of one kind. A folder is given by its real path."""
    return [item.resolved or item.value for item in rule.conditions if item.kind == kind]


def by_argument(conditions: Iterable[Condition]) -> dict[str, list[Condition]]:
    groups: dict[str, list[Condition]] = {}
    for condition in conditions:
        groups.setdefault(condition.argument, []).append(condition)
    return groups


def _any_holds(conditions: list[Condition], value: Any, call: CallSubject) -> bool:
    return any(holds(condition, value, call) for condition in conditions)


def holds(condition: Condition, value: Any, call: CallSubject) -> bool | None:
    if condition.kind == "equals":
        return _equals(value, condition.value)
    if not isinstance(value, str):
        return None
    if condition.kind == "under":
        return lies_under(call, value, condition.value, condition.resolved or condition.value)
    if condition.kind == "host":
        return is_at(value, condition.value)
    if condition.kind == "inside":
        return _inside(call, value, call.arguments.get(condition.value))
    matches = starts_with(value, condition.value)
    if condition.resolved and is_file_uri(value):  # Its links must stay inside.
        on_disk = is_under(call.resolve(file_path(value)), condition.resolved, condition.resolved)
        return matches if matches == on_disk else None
    return matches


def lies_under(call: CallSubject, path: str, folder: str, resolved: str) -> bool | None:
    if not call.disk.follow_links:
        as_written = call.resolve(folder)
        folder = resolved = as_written.written if as_written else ""
    target = call.resolve(path) if folder else None
    matches = is_under(target, folder, resolved)
    # Moving a parent folder moves the protected one too, to where no rule covers it.
    if matches is False and call.acts_on_contents and target and is_above(target, folder, resolved):
        return None
    return matches


def _inside(call: CallSubject, path: str, folder: Any) -> bool | None:
    base = call.resolve(folder) if isinstance(folder, str) else None
    if base is None or re.match(r"[\s\"'~:-]|file:", path):
        return None
    rooted = re.match(r"[/\\]|[a-zA-Z]:", path)
    target = call.resolve(path if rooted else f"{folder}/{path}")
    return target and all(contains(root, real) for root in base.real for real in target.real)


def _equals(value: Any, wanted: str) -> bool | None:
    written = as_text(value, indent=-1)
    if written == wanted:
        return True
    if value is None or isinstance(value, dict | list):
        return None
    # A server may well take " Delete" for "delete", or 1.0 for 1.
    if written.strip().casefold() == wanted.strip().casefold():
        return None
    try:
        return None if msgspec.json.decode(written) == msgspec.json.decode(wanted) else False
    except (msgspec.DecodeError, RecursionError):
        return False
