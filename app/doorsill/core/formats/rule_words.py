"""Rules in plain words, the same in the dialog, on the Permissions page and in the terminal."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from doorsill.core.language import marked, marked_in, tr, tr_in
from doorsill.core.messages.resources import LIST_RESOURCES, READ_RESOURCE
from doorsill.core.messages.rules import EVERY_PATH, WHOLE_CALL_KINDS, Condition, OnceReason, Rule
from doorsill.core.text import and_list, comma_list, or_list, visible

OUR_TOOLS = {
    READ_RESOURCE: marked("reading items"),
    LIST_RESOURCES: marked("listing items"),
}
_ONCE: dict[OnceReason, str] = {
    "always_asks": marked("A call like this one asks every time."),
    "delete": marked("It deletes or discards something, so each call asks."),
    "send": marked(
        "It sends something, and names no recipient that a lasting permission could be limited to."
    ),
    "pay": marked("It may spend money, so each call asks."),
    "upload": marked("It uploads a file, so each call asks."),
    "run": marked("It runs code, which can do anything."),
    "substitution": marked("The command runs another command to make its own words."),
    "redirection": marked("The command reads from or writes to a file with < or >."),
    "variable": marked("The command uses a variable, whose value Doorsill cannot see."),
    "powershell": marked("Doorsill cannot check PowerShell commands."),
    "unparsed": marked("Doorsill cannot tell what this command runs."),
    "option": marked("One of its values could be read as a command’s option."),
    "undeclared": marked("It has an argument that the tool does not declare."),
    "sql": marked("The SQL does more than one simple read or one simple change to a table."),
    "every_row": marked("The SQL changes every row of the table."),
    "unclear_path": marked("Doorsill cannot tell where one of its paths leads."),
    "unclear_address": marked("Doorsill cannot tell which host its address names."),
    "wide_folder": marked("It may work in your whole home folder, which is too wide to offer."),
    "credentials": marked("It handles passwords or other secrets."),
    "open_ended": marked(
        "It names no folder, host or recipient that a lasting permission could be limited to."
    ),
}
_CONDITIONS = marked_in(
    "rule",
    {
        "under": "with {argument} under {values}",
        "host": "with {argument} at {values}",
        "prefix": "with {argument} starting with {values}",
        "inside": "with {argument} inside {values}",
        "equals": "when {argument} is {values}",
        "target": "when {argument} is {values}",
        "command": "when it runs {values}",
        "exact": "when the command is {values}",
        "sql": "when the SQL is {values}",
    },
)
_UNNAMED_CONDITIONS = marked_in(
    "rule", {"under": "under {values}", "host": "at {values}", "prefix": "starting with {values}"}
)


def once_words(reason: OnceReason) -> str:
    """Why the dialog offers only Allow once."""
    return tr(_ONCE[reason])


def rule_words(rule: Rule) -> str:
    server = tr_in("rule", "any server") if rule.server == "*" else rule.server
    if rule.effect == "flow":
        source = tr_in("rule", "any server or attachment") if rule.source == "*" else rule.source
        if (file := source.removeprefix("attachment:")) != source:
            source = tr("the attached file {file}", file=file)
        elif (file := source.removeprefix("reference:")) != source:
            source = tr("the reference file {file}", file=file)
        return visible(tr("Let data from {source} go to {server}", source=source, server=server))
    if rule.effect == "sampling":
        return visible(tr("Let {server} ask Claude without a review", server=server))
    if rule.effect == "descriptions":
        return visible(tr("Accept changed descriptions from {server}", server=server))
    if rule.access != "any":
        return tr_in("rule", "Allow: {words}", words=grant_words(rule))
    words = _effect_words(rule.effect, rule.tools or (rule.tool,), server)
    return visible(f"{words} {condition_words(rule.conditions)}".strip())


def _effect_words(effect: str, names: Sequence[str], server: str) -> str:
    if tuple(names) == ("*",):
        return {
            "allow": tr("Allow every tool from {server}", server=server),
            "ask": tr("Always ask before every tool from {server}", server=server),
            "deny": tr("Deny every tool from {server}", server=server),
            "review": tr("Review the results of every tool from {server}", server=server),
        }[effect]
    tools = tool_words(names)
    return {
        "allow": tr("Allow {tools} from {server}", tools=tools, server=server),
        "ask": tr("Always ask before {tools} from {server}", tools=tools, server=server),
        "deny": tr("Deny {tools} from {server}", tools=tools, server=server),
        "review": tr("Review the results of {tools} from {server}", tools=tools, server=server),
    }[effect]


def grant_words(rule: Rule) -> str:
    """An allow rule as the label of an offer."""
    named = {
        kind: [item.value for item in rule.conditions if item.kind == kind]
        for kind in WHOLE_CALL_KINDS
    }
    limits = _limit_words([item for item in rule.conditions if item.kind not in named])
    server, tool = rule.server, tool_words([rule.tool])
    if named["command"] or named["exact"]:
        exact = (tr_in("rule", "exactly “{text}”", text=text) for text in named["exact"])
        commands = and_list([*(f"{name} …" for name in named["command"]), *exact])
        words = tr_in("rule", "Run {commands} {limits}", commands=commands, limits=limits)
    elif named["sql"]:
        sql = and_list(map(sql_words, named["sql"]))
        words = tr_in(
            "rule", "Run {sql} in {server} {limits}", sql=sql, server=server, limits=limits
        )
    elif rule.access == "any":
        words = (
            tr_in("rule", "Use {tool} {limits}", tool=tool, limits=limits)
            if limits
            else tr_in("rule", "Use {tool} with any arguments", tool=tool)
        )
    elif rule.tool != "*" and rule.access == "read":
        words = tr_in(
            "rule",
            "Read from {server} with {tool} {limits}",
            server=server,
            tool=tool,
            limits=limits,
        )
    elif rule.tool != "*":
        words = tr_in(
            "rule", "Use {tool} from {server} {limits}", tool=tool, server=server, limits=limits
        )
    elif rule.access == "read":
        words = (
            tr_in("rule", "Read {limits}", limits=limits)
            if server == "*"
            else tr_in("rule", "Read from {server} {limits}", server=server, limits=limits)
        )
    elif rule.access == "edit" and server == "*":
        words = tr_in("rule", "Read and edit {limits}", limits=limits)
    elif rule.access == "edit":
        words = tr_in(
            "rule",
            "Read and make ordinary changes in {server} {limits}",
            server=server,
            limits=limits,
        )
    else:
        words = tr_in("rule", "Use {server} {limits}", server=server, limits=limits)
    return visible(words.strip())


def sql_words(write: str) -> str:
    """A verb and its table, such as "INSERT orders", in words."""
    verb, _, table = write.partition(" ")
    return tr_in("rule", "{verb} on {table}", verb=verb, table=table) if table else verb


def _limit_words(conditions: Sequence[Condition]) -> str:
    def joined(kind: str) -> str:
        found = (c.value for c in conditions if (c.kind, c.argument) == (kind, EVERY_PATH))
        return and_list(map(short_path, found))

    others = [c for c in conditions if c.argument != EVERY_PATH or c.kind not in ("under", "host")]
    folders, hosts = joined("under"), joined("host")
    phrases = (
        folders and tr_in("rule", "in {folders}", folders=folders),
        hosts and tr_in("rule", "at {hosts}", hosts=hosts),
        condition_words(others),
    )
    return " ".join(filter(None, phrases))


def tool_words(tools: Sequence[str]) -> str:
    ours = {"*": tr_in("rule", "every tool")} | {key: tr(text) for key, text in OUR_TOOLS.items()}
    names = [ours.get(tool, tool) for tool in tools]
    if len(names) > 3:
        return tr_in(
            "rule",
            "{first}, {second} and {count} more tools",
            first=names[0],
            second=names[1],
            count=len(names) - 2,
        )
    return comma_list(names)


def condition_words(conditions: Sequence[Condition]) -> str:
    # The words leave out the condition that every other path stays inside the folder.
    conditions = [c for c in conditions if (c.kind, c.argument) != ("inside", EVERY_PATH)]
    ordered = sorted(conditions, key=lambda item: (item.kind == "equals", item.argument, item.kind))
    alone = len({item.argument for item in conditions if item.kind != "equals"}) == 1
    phrases = []
    for (kind, argument), group in groupby(ordered, key=lambda item: (item.kind, item.argument)):
        values = or_list(
            short_path(item.value) if kind == "under" else item.value or '""' for item in group
        )
        obvious = argument == EVERY_PATH or (
            alone and argument in ("path", "repo_path", "url", "uri")
        )
        phrases.append(condition_phrase(kind, argument, values, obvious=obvious))
    return ", ".join(phrases)


def condition_phrase(kind: str, argument: str, values: str, *, obvious: bool) -> str:
    """An `obvious` argument is not named, where the kind of condition allows that."""
    if kind == "target" and argument == EVERY_PATH:
        return tr_in("rule", "when a target is {values}", values=values)
    words = _UNNAMED_CONDITIONS.get(kind) if obvious else None
    return tr_in("rule", words or _CONDITIONS[kind], argument=argument, values=values)


def short_path(path: str) -> str:
    home = str(Path.home())
    inside = path == home or path.startswith((f"{home}/", f"{home}\\"))
    return f"~{path[len(home) :]}" if inside and len(home) > 1 else path
