"""`doorsill rules`: what runs without asking, what always asks, and what never runs."""

import os
from collections.abc import Callable
from typing import Any

import click
import msgspec

from doorsill.cli import options
from doorsill.cli.projects import project_named
from doorsill.cli.running import Send, with_engine
from doorsill.cli.stored import open_database
from doorsill.cli.terminal.output import note, print_list, say
from doorsill.core.errors import ConfigError
from doorsill.core.formats.rule_words import rule_words
from doorsill.core.language import tr
from doorsill.core.language.dates import date_and_time
from doorsill.core.messages.calls import ANTHROPIC
from doorsill.core.messages.command_line import GatherSecrets, ListServerNames, StartServers
from doorsill.core.messages.rules import (
    EVERY_PATH,
    HOSTED_TOOLS,
    WHOLE_CALL_KINDS,
    Condition,
    Effect,
    Rule,
    RuleAccess,
    SaveRule,
)
from doorsill.core.paths import Home
from doorsill.core.text import scrub
from doorsill.policy.location import policy_files
from doorsill.storage.database import Database

_CONDITIONS = {
    "under": (
        "[ARG=]FOLDER",
        tr("Only paths in this folder. With no ARG, every path in the call."),
    ),
    "host": ("ARG=DOMAIN", tr("Only addresses at this host. *.DOMAIN takes in subdomains.")),
    "equals": ("ARG=VALUE", tr("Only this value.")),
    "prefix": (
        "ARG=URI",
        tr("Only addresses that start with this text, as for SERVER/doorsill_read_resource."),
    ),
    "target": ("ARG=VALUE", tr("Only this repository, recipient, method or other target.")),
    "command": ("PROGRAM", tr("Only this program and subcommand, such as 'git commit'.")),
    "exact": ("COMMAND", tr("Only this whole command, letter for letter.")),
    "sql": ("'VERB TABLE'", tr("Only this change to a database, such as 'UPDATE customers'.")),
}
_access = click.option(
    "--access",
    type=click.Choice(["read", "edit", "send", "any"]),
    help="Allow only calls that read, that also make ordinary changes, or that also send.",
)


def condition_options(command: Callable[..., None]) -> Callable[..., None]:
    for kind, (form, about) in reversed(_CONDITIONS.items()):
        command = click.option(f"--{kind}", multiple=True, metavar=form, help=about)(command)
    return command


@click.group()
def rules() -> None:
    """Choose which calls are allowed, asked about or denied.

    When several rules match a call, the strictest one applies.
    """


@rules.command()
@click.argument("effect", type=click.Choice(["allow", "ask", "deny", "review", "flow"]))
@click.argument("targets", nargs=-1, required=True, metavar="SERVER/TOOL | FROM TO")
@click.option("--project", metavar="NAME", help="Only in the chats of this project.")
@_access
@condition_options
def add(
    effect: Effect,
    targets: tuple[str, ...],
    project: str | None,
    access: RuleAccess | None,
    **conditions: tuple[str, ...],
) -> None:
    """Add a rule for SERVER/TOOL, in which * matches any name.

    "review" shows you a result before Claude gets it. "flow FROM TO" lets text from one
    server's results go to another.

    \b
    doorsill rules add allow '*/*' --access edit --under ~/code/shop
    doorsill rules add allow 'db/*' --access read
    doorsill rules add allow 'shell/*' --command pytest --under ~/code/shop
    """
    if len(targets) != (2 if effect == "flow" else 1):
        raise ConfigError(
            tr("Give one SERVER/TOOL (quote a *), or for a flow two servers: FROM TO.")
        )
    if effect == "flow":
        rule = Rule(0, effect, scrub(targets[1]), "*", _conditions(conditions), scrub(targets[0]))
    else:
        server, tool = options.split_target(targets[0])
        rule = Rule(0, effect, server, tool, _conditions(conditions), access=access or "any")
    _save(msgspec.structs.replace(rule, project=project_named(project).id if project else ""))


@rules.command()
@click.argument("number", metavar="ID", type=click.IntRange(1, 2**53))
@click.option("--effect", type=click.Choice(["allow", "ask", "deny", "review"]))
@_access
@condition_options
def edit(
    number: int, effect: Effect | None, access: RuleAccess | None, **conditions: tuple[str, ...]
) -> None:
    """Change a rule's effect or access, or replace all its conditions."""
    from doorsill.storage.rules import RuleStore

    with open_database() as database:
        rule = RuleStore(database).get(number)
    changed = _conditions(conditions) or rule.conditions
    effect = effect or rule.effect
    access = access or (rule.access if effect == "allow" else "any")
    _save(msgspec.structs.replace(rule, effect=effect, access=access, conditions=changed))


@rules.command("list")
@options.as_json
def list_rules(as_json: bool) -> None:
    """List the rules, and when each was last used."""
    from doorsill.storage.rules import RuleStore

    with open_database() as database:
        stored = RuleStore(database).all()
        hosted = _hosted_tools_on(database, stored)
    if hosted:
        note(
            tr(
                "Anthropic runs these without asking, where they are on: {names}.",
                names=", ".join(hosted),
            )
        )
    if policy_files():
        note(tr("An administrator's policy is also in force. “doorsill policy” shows its rules."))
    items = [msgspec.structs.asdict(rule) | {"words": rule_words(rule)} for rule in stored]
    advice = tr(
        "There are no rules, so every call to a server asks. “doorsill rules add --help” says more."
    )
    print_list(items, map(_row, stored), advice, as_json)


def _hosted_tools_on(database: Database, stored: list[Rule]) -> list[str]:
    from doorsill.consent.hosted_rules import restricted_settings
    from doorsill.policy.enforcement import load_policy
    from doorsill.storage.hosted_switches import HostedSwitches
    from doorsill.storage.settings_file import read_settings

    policy = load_policy()
    try:
        chosen = policy.applied_to(read_settings(Home.locate().settings))
    except ConfigError:  # No request is made with a faulty file, and the rules can still be listed.
        return []
    uses = HostedSwitches(database).in_use(
        *restricted_settings(chosen, [*policy.hosted_rules(), *stored])
    )
    return [use.name for use in uses]


def _row(rule: Rule) -> tuple[str, ...]:
    used = tr("not used yet")
    if rule.last_used:
        used = tr("used {date}", date=date_and_time(rule.last_used))
    return str(rule.id), _scope(rule), used, rule_words(rule)


@rules.command()
@click.argument("number", metavar="ID", type=click.IntRange(1, 2**53))
def remove(number: int) -> None:
    """Withdraw a rule. It stops counting at once, in an open window too."""
    from doorsill.storage.rules import RuleStore

    with open_database() as database:
        RuleStore(database).remove(number)
    say(tr("Withdrew rule {number}.", number=number))


def _conditions(given: dict[Any, tuple[str, ...]]) -> tuple[Condition, ...]:
    conditions = []
    for kind, pairs in given.items():
        for pair in pairs:
            if kind in WHOLE_CALL_KINDS or (kind == "under" and "=" not in pair):
                argument, value = EVERY_PATH, scrub(pair)
            else:
                ((argument, value),) = options.parse_pairs(f"--{kind}", (pair,)).items()
            if kind == "under" and value and value[0] not in "/~" and value[1:2] != ":":
                value = os.path.abspath(value)  # noqa: PTH100
            conditions.append(Condition(kind, argument, value))
    return tuple(conditions)


def _scope(rule: Rule) -> str:
    if rule.project:
        return tr("project {project_name}", project_name=rule.project_name)
    return tr("chat {chat}", chat=rule.chat) if rule.chat else tr("always")


def _save(rule: Rule) -> None:
    from doorsill.consent.matching import name_matches

    # An allow rule is tied to live tools. Any other is only checked against them, if it names one.
    needed = [] if rule.effect != "allow" else None if "*" in rule.server else [rule.server]

    async def save(send: Send) -> Rule:
        await send(GatherSecrets())
        configured = await send(ListServerNames())
        for name in filter(None, (rule.source, rule.server)):
            if name not in ("*", ANTHROPIC) and not any(name_matches(name, n) for n in configured):
                note(
                    tr(
                        "No server is named {name} now. The rule holds for one that is added "
                        "later.",
                        name=name,
                    )
                )
        named = tuple(name for name in configured if name_matches(rule.server, name))
        if rule.effect != "allow" and rule.tool not in ("*", *HOSTED_TOOLS):
            await send(StartServers(named, False))
        return await send(SaveRule(rule))

    saved = with_engine(save, servers=needed)
    say(tr("Rule {number}: {rule}", number=saved.id, rule=rule_words(saved)))
