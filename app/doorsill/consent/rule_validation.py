"""Checking a rule that the user wrote, and putting its values in the form that is matched."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from msgspec.structs import replace

from doorsill.consent.commands.effects import parts_of
from doorsill.consent.commands.in_call import command_arguments
from doorsill.consent.commands.syntax import split_text
from doorsill.consent.matching import name_matches
from doorsill.consent.paths import Disk, file_path, host_of, is_file_uri, resolve_path
from doorsill.core.errors import ConfigError
from doorsill.core.language import tr
from doorsill.core.messages.rules import EVERY_PATH, WHOLE_CALL_KINDS, Condition, Rule, RuleAccess
from doorsill.core.messages.servers import Tool
from doorsill.core.text import as_text


def checked(rule: Rule, disk: Disk, kept: Sequence[Condition] = ()) -> Rule:
    """Raises `ConfigError` for a bad rule. Conditions in `kept` keep their resolved folders."""
    if not (rule.server and rule.tool) or (rule.effect == "flow") != bool(rule.source):
        raise ConfigError(tr("A rule needs a server and a tool, and a flow rule two servers."))
    rule = replace(rule, access=_access(rule))
    kinds = {item.kind for item in rule.conditions}
    is_bounded = rule.access in ("read", "edit", "run") and "under" in kinds
    if rule.effect == "allow" and not (rule.server + rule.tool).strip("*") and not is_bounded:
        raise ConfigError(
            tr(
                "No rule may allow every tool of every server. Name a server or a tool, or "
                "allow only reading or editing in a folder."
            )
        )
    if rule.effect == "flow" and (rule.conditions or rule.tool != "*"):
        raise ConfigError(
            tr("A flow rule is about two servers, and takes no tool and no condition.")
        )
    before = {replace(item, resolved=""): item for item in kept}
    fresh = [_checked(item, disk) for item in rule.conditions]
    if rule.effect == "allow":
        fresh = [
            replace(c, value=_command_name(c.value)) if c.kind == "command" and c not in kept else c
            for c in fresh
        ]
    return replace(rule, conditions=tuple(before.get(replace(c, resolved=""), c) for c in fresh))


def _access(rule: Rule) -> RuleAccess:
    """The rule's access, or the one that its conditions imply."""
    kinds = {item.kind for item in rule.conditions}
    if rule.effect != "allow":
        if rule.access != "any":
            raise ConfigError(
                tr("Only an allow rule can be limited to reading, editing or sending.")
            )
        return "any"
    if kinds & {"command", "exact"}:
        if rule.access not in ("any", "run") or "sql" in kinds:
            raise ConfigError(tr("A rule for commands covers nothing else. Make a second rule."))
        if "under" not in kinds:
            raise ConfigError(tr("A rule for a command needs the folder that it runs in."))
        return "run"
    if rule.access == "run":
        raise ConfigError(tr("A rule for commands needs a command, such as “git commit”."))
    if rule.access == "read" and "sql" in kinds:
        raise ConfigError(tr("A rule for reading cannot allow SQL that writes."))
    return "edit" if rule.access == "any" and kinds & {"sql", "target"} else rule.access


def why_unmatched(rule: Rule, tools: Sequence[Tool]) -> str:
    """Why a rule matches no call of any of its servers' `tools`, or "" if it can match one."""
    named = [tool for tool in tools if name_matches(rule.tool, tool.name)]
    if not named:
        hint = _suggestion(rule.tool, [tool.name for tool in tools])
        return tr(
            "No tool matches {server}/{tool}. {advice}",
            server=rule.server,
            tool=rule.tool,
            advice=hint or tr("The command “doorsill tools” lists them."),
        )
    kinds = {item.kind for item in rule.conditions}
    if kinds & {"command", "exact"} and not any(map(command_arguments, named)):
        return tr(
            "No tool of {server}/{tool} takes a shell command.", server=rule.server, tool=rule.tool
        )
    for condition in rule.conditions:
        if problem := _why_never_true(condition, named, rule.effect == "allow"):
            return problem
    return ""


def _why_never_true(condition: Condition, tools: Sequence[Tool], allows: bool) -> str:
    argument, value = condition.argument, condition.value
    if allows and condition.kind == "prefix" and not re.fullmatch(r"[\w+.-]*[:/].*", value):
        return tr(
            "A prefix is the start of a URI, and {value} is not one, so it cannot tell "
            "one {argument} from another. Use an equals condition to allow one exact "
            "value.",
            value=value,
            argument=argument,
        )
    declared = [tool.schema.get("properties") for tool in tools]
    # A tool that declares no arguments may take any.
    if (
        argument == EVERY_PATH
        or condition.kind == "target"
        or not all(isinstance(item, dict) for item in declared)
    ):
        return ""
    names = [name for item in declared for name in item or ()]
    schemas = [item[argument] for item in declared if item and argument in item]
    if not schemas:
        hint = _suggestion(argument, names) or (
            tr("The arguments are: {names}.", names=", ".join(sorted(set(names))))
            if names
            else tr("The arguments are: none.")
        )
        return tr(
            "No tool of this rule has an argument named {argument}. {advice}",
            argument=argument,
            advice=hint,
        )
    match schemas:
        case [{"enum": list(choices)}] if condition.kind == "equals":
            texts = [as_text(choice, indent=-1) for choice in choices]
            return (
                ""
                if value in texts
                else tr(
                    "{argument} is always one of: {texts}.",
                    argument=argument,
                    texts=", ".join(texts),
                )
            )
        case [{"type": "integer" | "number" | "boolean"}] if condition.kind != "equals":
            return tr(
                "{argument} is not text, so only an equals condition can match it.",
                argument=argument,
            )
    return ""


def _suggestion(typed: str, names: Sequence[str]) -> str:
    return "".join(
        tr("Did you mean {name}?", name=name) for name in get_close_matches(typed, names, 1)
    )


def _sql_write(value: str) -> str:
    found = re.fullmatch(
        r"(?i)\s*(insert|update|delete|create)\s+((into|from|table|on)\s+)?(\S+)\s*", value
    )
    if not found:
        raise ConfigError(
            tr(
                "{value} is not a verb and a table. Write one such as “UPDATE customers”, with "
                "INSERT, UPDATE, DELETE or CREATE.",
                value=value,
            )
        )
    return f"{found[1].upper()} {found[4].lower()}"


def _command_name(value: str) -> str:
    """The program and subcommand as calls are matched. Raises for one that no grant can cover."""
    parts = parts_of(split_text(value.strip().removesuffix("…")))
    if len(parts) != 1 or parts[0].hazard or " ".join(parts[0].words) != parts[0].name:
        raise ConfigError(
            tr(
                "“{value}” cannot be allowed with any arguments. Name an ordinary program "
                "and its subcommand, such as “git commit”, or allow the exact command.",
                value=value,
            )
        )
    return parts[0].name


def _checked(condition: Condition, disk: Disk) -> Condition:
    kind, argument, value = condition.kind, condition.argument.strip(), condition.value
    if not argument or (not value and kind != "equals"):
        raise ConfigError(tr("A condition needs the name of an argument, and a value."))
    if kind == "under":
        if not (target := resolve_path(value.strip(), disk)):
            raise ConfigError(
                tr(
                    "{value} is not a plain absolute folder. Write one such as ~/notes.",
                    value=value,
                )
            )
        return Condition(
            kind, argument, target.written if disk.follow_links else value, target.real[0]
        )
    if kind in WHOLE_CALL_KINDS:
        return Condition(kind, EVERY_PATH, _sql_write(value) if kind == "sql" else value.strip())
    if kind == "host":
        bare = re.sub(r"(?i)^https?://", "", value.strip())
        if re.search(r"[/?#].", bare):
            raise ConfigError(
                tr(
                    "{value} has a path. Give the host alone, or use a prefix condition.",
                    value=value,
                )
            )
        wildcard = "*." if bare.startswith("*.") else ""
        if not (host := host_of(f"https://{bare.removeprefix('*.')}")):
            raise ConfigError(
                tr(
                    "{value} is not a host. Write one such as docs.python.org, in ASCII or in "
                    "its xn-- form, or *.python.org to take in subdomains.",
                    value=value,
                )
            )
        return Condition(kind, argument, wildcard + host)
    on_disk = kind == "prefix" and is_file_uri(value) and resolve_path(file_path(value), disk)
    return Condition(kind, argument, value, on_disk.real[0] if on_disk else "")
