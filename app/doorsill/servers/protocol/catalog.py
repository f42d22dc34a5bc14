"""Fetching a server's lists, and repairing or setting aside what is malformed in them."""

from typing import Any, NamedTuple

import msgspec
from mcp.shared.inbound import find_invalid_x_mcp_header
from mcp_types import METHOD_NOT_FOUND

from doorsill.core.formats.json_schema import MAX_NESTING, too_deep
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import byte_size, one_line
from doorsill.servers import limits
from doorsill.servers.errors import Refused
from doorsill.servers.json_values import number, part
from doorsill.servers.log import ServerLog
from doorsill.servers.protocol.connection import Connection

_OPTIONAL: dict[str, type] = {
    **dict.fromkeys(("title", "description", "mimeType"), str),
    **dict.fromkeys(("annotations", "_meta", "outputSchema", "execution"), dict),
    **dict.fromkeys(("icons", "arguments"), list),
}


class ListKind(NamedTuple):
    """How to fetch one of a server's lists."""

    capability: str
    method: str
    key: str  # of the list in the result
    identifier: str


KINDS = {
    "tools": ListKind("tools", "tools/list", "tools", "name"),
    "resources": ListKind("resources", "resources/list", "resources", "uri"),
    "templates": ListKind(
        "resources", "resources/templates/list", "resourceTemplates", "uriTemplate"
    ),
    "prompts": ListKind("prompts", "prompts/list", "prompts", "name"),
    # Skills are made of resources, so a change of those may be a change of these.
    "skills": ListKind("resources", "skills/list", "skills", "uri"),
}


async def fetch(kind: ListKind, connection: Connection, log: ServerLog) -> tuple[list[Any], float]:
    """Return all pages of a list, and for how many seconds the server calls it fresh."""
    items: list[Any] = []
    cursors: set[str] = set()
    params: JsonObject = {}
    size = 0
    while True:
        try:
            page = await connection.request(kind.method, params)
        except Refused as refusal:
            if refusal.code != METHOD_NOT_FOUND:
                raise
            # Many servers with resources have no templates.
            if kind.key == kind.capability:
                log.workaround(f"It does not know {kind.method}, so it has no {kind.key}.")
            return items, float("inf")
        if not isinstance(page.get(kind.key), list):
            log.workaround(f'Took "{kind.key}" in its answer to {kind.method} for an empty list.')
        items += part(page, kind.key, list)
        size += len(msgspec.json.encode(page))
        cursor = page.get("nextCursor")
        # An empty cursor is a cursor, but earlier servers send one to mean the end.
        if not isinstance(cursor, str) or not (cursor or connection.stateless):
            cursor = None
        elif cursor in cursors:
            log.workaround(f"Stopped {kind.method} where its pages began to repeat.")
            cursor = None
        too_long = len(cursors) + 1 >= limits.LIST_PAGES or size > limits.MESSAGE_BYTES
        if len(items) + (cursor is not None) > limits.LIST_ITEMS or (cursor and too_long):
            log.workaround(
                f"Stopped {kind.method} at the limit of {limits.LIST_ITEMS:,} items, "
                f"{limits.LIST_PAGES:,} pages or {byte_size(limits.MESSAGE_BYTES)}."
            )
            cursor = None
        if cursor is None:
            fresh = number(page, "ttlMs")
            return items[: limits.LIST_ITEMS], float("inf") if fresh is None else fresh / 1000
        cursors.add(cursor)
        params = {"cursor": cursor}


def repair_items(kind: ListKind, items: list[Any], log: ServerLog) -> list[JsonObject]:
    """Resources, templates or prompts, with every known field of its proper type."""
    repaired: dict[str, JsonObject] = {}
    for item in items:
        identifier = part(item, kind.identifier, str)
        if not identifier or too_deep(item):
            log.workaround(f"Left out a malformed item of {kind.method}.")
            continue
        item = _typed(item) | {"name": part(item, "name", str) or identifier}
        if "arguments" in item:
            item["arguments"] = [_typed(a) for a in item["arguments"] if part(a, "name", str)]
        repaired.setdefault(identifier, item)
    return list(repaired.values())


def repair_tools(
    items: list[Any], log: ServerLog, *, mirrors_arguments: bool
) -> tuple[dict[str, JsonObject], dict[str, str]]:
    """The usable tools by name, and why each other one is set aside."""
    tools: dict[str, JsonObject] = {}
    set_aside: dict[str, str] = {}
    for position, item in enumerate(items, 1):
        name = part(item, "name", str)
        try:
            tool = _repair_tool(item, log)
            if mirrors_arguments and (problem := find_invalid_x_mcp_header(tool["inputSchema"])):
                raise ValueError(tr("Its x-mcp-header is not valid: {problem}.", problem=problem))
            if tools.setdefault(name, tool) != tool:
                raise ValueError(tr("The server lists different tools under this one name."))
        except ValueError as error:
            set_aside[name or tr("(tool {position})", position=position)] = str(error)
    for name, why in set_aside.items():
        tools.pop(name, None)
        log.workaround(f"Set aside {one_line(name)}. {why}", "set-aside")
    return tools, set_aside


def _repair_tool(item: Any, log: ServerLog) -> JsonObject:
    if not part(item, "name", str):
        raise ValueError(tr("It has no name."))
    if too_deep(item):
        raise ValueError(tr("Its definition is nested more than {limit} deep.", limit=MAX_NESTING))
    given = item.get("inputSchema") or {}
    if not isinstance(given, dict):
        raise ValueError(tr("Its input schema is not a JSON object."))
    declared = given.get("type") or "object"
    if "object" not in (declared if isinstance(declared, list) else [declared]):
        raise ValueError(tr("Its input schema does not describe an object."))
    # PHP writes an empty object as [], and Go an empty list as null.
    schema = _typed(given, {"properties": dict, "required": list}) | {"type": "object"}
    tool = _typed(item) | {"inputSchema": schema}
    if "annotations" in tool:
        tool["annotations"] = _typed(tool["annotations"])
    if schema != item.get("inputSchema"):
        log.workaround(f"Repaired the input schema of {one_line(item['name'])}.")
    return tool


def _typed(item: JsonObject, kinds: dict[str, type] = _OPTIONAL) -> JsonObject:
    return {key: value for key, value in item.items() if isinstance(value, kinds.get(key, object))}
