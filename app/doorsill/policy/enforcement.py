"""The policy in force, and the decisions that follow from it."""

import os
from collections.abc import Sequence
from typing import Any, TypeVar

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from doorsill.core.errors import ConfigError
from doorsill.core.formats.rule_words import rule_words
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.policy import PolicySummary
from doorsill.core.messages.rules import HOSTED_TOOLS, Rule
from doorsill.core.messages.servers import ServerEntry
from doorsill.core.messages.settings import Settings
from doorsill.core.text import sentences, visible
from doorsill.policy.file import PolicyFile, PolicyRule, read_policy_file
from doorsill.policy.location import policy_files
from doorsill.servers.config import variables

S = TypeVar("S", bound=Struct)

_AWS_ADDRESSES = (
    "ANTHROPIC_AWS_BASE_URL",
    "ANTHROPIC_BEDROCK_BASE_URL",
    "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
)
_VERTEX_ADDRESS, _FOUNDRY_ADDRESS = "ANTHROPIC_VERTEX_BASE_URL", "ANTHROPIC_FOUNDRY_BASE_URL"
# The variables that would beat each setting, in Doorsill or inside the SDK.
_OVERRIDING_VARIABLES = {
    "base_url": ("ANTHROPIC_BASE_URL", *_AWS_ADDRESSES, _VERTEX_ADDRESS, _FOUNDRY_ADDRESS),
    "aws_region": _AWS_ADDRESSES,
    "aws_profile": ("AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY"),
    "vertex_region": (_VERTEX_ADDRESS,),
    "foundry_resource": (_FOUNDRY_ADDRESS,),
    "workspace_id": ("ANTHROPIC_WORKSPACE_ID", "ANTHROPIC_AWS_WORKSPACE_ID"),
    "custom_headers": ("ANTHROPIC_CUSTOM_HEADERS",),
}


def load_policy() -> "Policy":
    """Raises `ConfigError`: with a policy that cannot be read, nothing may run."""
    files: list[PolicyFile] = []
    for path in policy_files():
        try:
            files.append(read_policy_file(path, sum(len(file.rules) for file in files)))
        except ConfigError as error:
            stopped = tr("Doorsill has stopped, because it cannot read a policy.")
            then = tr("Ask your administrator to repair that file.")
            raise ConfigError(sentences(stopped, str(error), then)) from error
    return Policy(files)


class Policy:
    """Every file's limits hold together. Where two lock one setting, the first one's value does."""

    def __init__(self, files: Sequence[PolicyFile] = ()) -> None:
        self._files = files
        self._locks = {key: file for file in reversed(files) for key in file.settings}

    def owner_of_lock(self, key: str) -> str:
        """Who has locked a setting, or "" if nobody has."""
        return self._locks[key].owner if key in self._locks else ""

    def applied_to(self, settings: Settings) -> Settings:
        for key, file in self._locks.items():
            settings = _with_value(settings, key.split("."), file.settings[key])
        return settings

    def drop_overriding_variables(self) -> None:
        """Unset the variables that would beat a lock, since the SDK reads some by itself."""
        for key in self._locks:
            for name in _OVERRIDING_VARIABLES.get(key, ()):
                os.environ.pop(name, None)

    def unlocked(self, changes: JsonObject) -> JsonObject:
        """The changes to save. Raises `ConfigError` if one would alter a locked setting."""
        for key, file in self._locks.items():
            same = key not in changes or _plain(changes[key]) == _plain(file.settings[key])
            if not same or key.rpartition(".")[0] in changes:
                raise ConfigError(
                    tr("The setting {key} is locked by {owner}.", key=key, owner=file.owner)
                )
        return {key: value for key, value in changes.items() if key not in self._locks}

    def model(self, asked_for: str | None = None) -> str | None:
        """The locked model, or else `asked_for`. Raises `ConfigError` if the two differ."""
        if not (file := self._locks.get("model")):
            return asked_for
        locked: str = file.settings["model"]
        if asked_for and asked_for != locked:
            raise ConfigError(
                tr(
                    "The model is locked to {locked} by {owner}, so {asked_for} cannot be "
                    "used. Leave the choice of model out.",
                    locked=visible(locked),
                    owner=file.owner,
                    asked_for=visible(asked_for),
                )
            )
        return locked

    def refusal(self, entry: ServerEntry) -> str:
        """Why an entry, with its variables expanded, may not run, or "" if it may."""
        for file in self._files:
            if denied := next((p for p in file.denied if p.resembles(entry)), None):
                return tr(
                    "The policy of {owner} forbids {server}.",
                    owner=file.owner,
                    server=visible(denied.describe()),
                )
            if file.allowed is None:
                continue
            extras = [p.unlisted_extras(entry) for p in file.allowed if p.is_exactly(entry)]
            if not extras:
                return tr(
                    "The policy of {owner} does not permit this server. Settings and "
                    "“doorsill policy” list those that it does.",
                    owner=file.owner,
                )
            if all(extras):
                fewest = min(extras, key=len)
                names = visible(", ".join(fewest))
                return tr(
                    "The policy of {owner} permits this server only without {names}.",
                    owner=file.owner,
                    names=names,
                )
        return ""

    def refusal_to_add(self, entry: ServerEntry, secrets: dict[str, str]) -> str:
        """As `refusal`, by the variables that are known now. Each start is checked again."""
        if not self._files:
            return ""
        try:
            known = variables.expand(entry, lambda n: os.environ.get(n) or secrets.get(n, ""))
        except ConfigError:
            known = entry
        return self.refusal(known)

    def refusal_of_addon(self, name: str) -> str:
        """Why an add-on may be neither installed nor used, or "" if it may."""
        for file in self._files:
            if file.addons is not None and name not in file.addons:
                return tr(
                    "The policy of {owner} does not permit the add-on {name}.",
                    owner=file.owner,
                    name=name,
                )
        return ""

    def rules_for(self, entry: ServerEntry | None) -> list[Rule]:
        """The rules for a server. All of them hold for one whose launch is not known."""
        return [
            rule
            for file in self._files
            for rule, server in file.rules
            if server is None or entry is None or server.resembles(entry)
        ]

    def hosted_rules(self) -> list[Rule]:
        """The rules for the tools that Anthropic runs. A tool that is locked off is denied."""
        rules = [rule for file in self._files for rule, server in file.rules if server is None]
        return rules + [Rule(0, "deny", "*", name) for name in filter(self.locks_off, HOSTED_TOOLS)]

    def locks_off(self, tool: str) -> bool:
        key = f"{tool}.enabled"
        return key in self._locks and not self._locks[key].settings[key]

    def denial(self, rule: Rule) -> str:
        """Why a call was denied, if one of the policy's rules did it, and otherwise ""."""
        for file in self._files:
            for own in file.rules:
                if own.rule == rule:
                    return tr(
                        "The policy of {owner} denies this call: {rule}.",
                        owner=file.owner,
                        rule=rule_words(_as_shown(own)),
                    )
        return ""

    def summaries(self) -> tuple[PolicySummary, ...]:
        return tuple(
            PolicySummary(
                file.owner,
                str(file.path),
                {k: _plain(v) for k, v in file.settings.items() if self._locks[k] is file},
                None if file.allowed is None else tuple(p.describe() for p in file.allowed),
                tuple(pattern.describe() for pattern in file.denied),
                _shown_rules(file, "deny"),
                _shown_rules(file, "ask"),
                file.addons,
            )
            for file in self._files
        )


def _with_value(struct: S, names: list[str], value: Any) -> S:
    first, *rest = names
    inner = _with_value(getattr(struct, first), rest, value) if rest else value
    return replace(struct, **{first: inner})


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else to_builtins(value)


def _as_shown(own: PolicyRule) -> Rule:
    return replace(own.rule, server=own.server.describe() if own.server else "*")


def _shown_rules(file: PolicyFile, effect: str) -> tuple[JsonObject, ...]:
    return tuple(to_builtins(_as_shown(own)) for own in file.rules if own.rule.effect == effect)
