"""What a tool's definition says that it takes and does. This shapes offers, and allows nothing."""

# English file: its words are matched against calls, and never shown.

import re
from collections.abc import Iterator, Sequence
from typing import Any

from doorsill.consent import verbs
from doorsill.consent.arguments import (
    Leaf,
    declared,
    is_address,
    is_path,
    is_surely_path,
    plain_name,
    words_of,
)
from doorsill.consent.commands.in_call import command_arguments, is_command_name
from doorsill.core.messages.resources import LIST_RESOURCES, READ_RESOURCE
from doorsill.core.messages.rules import CallEffect
from doorsill.core.messages.servers import Tool

MAX_SCHEMA_NODES = 500

_CODE = re.compile(
    r"(source|python|js|java|shell)?(code|script)|js|function|expression|snippet|macro|cypher"
)
_SQL = re.compile(r"sql(query|statements?|text)?|statements?|stmt|ddl")
_ABOUT_SQL = re.compile(r"SQL|SELECT|(?i:sqlite|postgres|duckdb|mysql)")
_RECIPIENT = re.compile(
    r"(to|cc|bcc|replyto|recipient|attendee|invitee|participant|guest|phone|channel|chat|room"
    r"|conversation)(s|ids?|names?|emails?|address(es)?|numbers?|recipients)?"
)
_PLACE = re.compile(
    r"(owner|org|organi[sz]ation|repo|repository|project|workspace|team|account|tenant|database|db"
    r"|schema|table|dataset|collection|bucket|namespace|cluster|context|container|pod|host|domain"
    r"|calendar|spreadsheet|document|board|base|site|zone|region|environment)(s|id|key|name|slug)?"
)
_ACTIONS = frozenset("action operation op method mode verb subcommand command cmd".split())
_FILE_WORDS = frozenset("file files dir directory folder path".split())


def is_code_name(name: str) -> bool:
    return bool(_CODE.fullmatch(plain_name(name)))


def is_recipient_name(name: str) -> bool:
    return bool(_RECIPIENT.fullmatch(plain_name(name)))


def is_place_name(name: str) -> bool:
    """Whether the argument says where a change goes, as a repository or a database does."""
    return bool(_PLACE.fullmatch(plain_name(name)))


def is_action_name(name: str) -> bool:
    return not _ACTIONS.isdisjoint(words_of(name)[-1:])


def is_sql_name(tool: Tool, name: str) -> bool:
    if plain_name(name) not in ("query", "queries", "q"):
        return bool(_SQL.fullmatch(plain_name(name)))
    about = f"{tool.name.upper()} {tool.description[:500]}"
    return verbs.SEARCHING.isdisjoint(words_of(tool.name)) and bool(_ABOUT_SQL.search(about))


def hint(tool: Tool, name: str) -> bool | None:
    value = (tool.definition.get("annotations") or {}).get(name)
    return value if isinstance(value, bool) else None


def named_effect(tool: Tool) -> CallEffect:
    """What the tool does by its hints and its name. A name that says more than a hint wins."""
    words, claim = words_of(tool.name), hint(tool, "readOnlyHint")
    if tool.name in (LIST_RESOURCES, READ_RESOURCE):
        return "read"
    reads = verbs.starts_by_reading(words) if claim is None else claim
    reads = reads and not verbs.starts_by_changing(words)
    return verbs.grave_effect(words, reads=reads) or ("read" if reads else "change")


def handles_files(tool: Tool) -> bool:
    """Whether arguments such as `source` and `to` are paths, as they are in `move_file`."""
    words = words_of(tool.name)
    only_moves = len(words) == 1 and words[0] in verbs.MOVING | verbs.COPYING
    return only_moves or not _FILE_WORDS.isdisjoint(words)


def takes_paths(tool: Tool) -> bool:
    test = is_path if handles_files(tool) else is_surely_path
    return any(test(Leaf(name, name, "x")) for name in _argument_names(tool.schema))


def is_file_server(tools: Sequence[Tool]) -> bool:
    """Whether most of a server's tools work on paths and nothing else."""
    return 2 * sum(takes_paths(tool) and _is_confined(tool) for tool in tools) > len(tools)


def folder_tools(tools: Sequence[Tool], access: str) -> list[Tool]:
    """The tools of one local server that a grant to read, or to edit, in a folder spans."""
    effects = ("read", "change") if access == "edit" else ("read",)
    file_server = is_file_server(tools)

    def belongs(tool: Tool) -> bool:
        if command_arguments(tool):  # Of its commands, the grant covers those that only read.
            return True
        effect = named_effect(tool)
        if not declared(tool):  # It can only say what the server has, such as its folders.
            return file_server and effect == "read" and _is_confined(tool)
        return effect in effects and takes_paths(tool) and _is_confined(tool)

    return list(filter(belongs, tools))


def _is_confined(tool: Tool) -> bool:
    """Whether the definition suggests that the tool runs nothing and uses no network."""
    open_world = hint(tool, "openWorldHint")
    is_known = (
        hint(tool, "readOnlyHint") is not None
        or verbs.starts_by_reading(words := words_of(tool.name))
        or verbs.starts_by_changing(words)
    )
    return (
        is_known
        and not open_world
        and not any(
            is_code_name(name)
            or is_sql_name(tool, name)
            or (is_command_name(name) and "enum" not in str(schema))
            or name in ("args", "owner")
            or is_address(Leaf(name, name, "x"))
            for name, schema in declared(tool).items()
        )
    )


def _argument_names(schema: Any) -> Iterator[str]:
    """The names of the properties at any depth."""
    pending = [schema]
    for _ in range(MAX_SCHEMA_NODES):
        if not pending:
            return
        node = pending.pop(0)
        if isinstance(node, dict) and isinstance(node.get("properties"), dict):
            yield from node["properties"]
        children = node.values() if isinstance(node, dict) else node
        pending += [child for child in children if isinstance(child, dict | list)]
