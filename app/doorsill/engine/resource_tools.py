"""A server's resources as two tools, so that listing and reading them pass the gate."""

from doorsill.core.messages import JsonObject
from doorsill.core.offerings import LIST_RESOURCES, READ_RESOURCE
from doorsill.core.servers import Catalog, Tool
from doorsill.core.text import as_text
from doorsill.servers.server import Server

PAGE = 200
_SHOWN = ("uri", "uriTemplate", "name", "description", "mimeType")

_DEFINITIONS: tuple[JsonObject, ...] = (
    {
        "name": LIST_RESOURCES,
        "title": "List resources",
        "description": "List this server's resources and resource templates.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "containing": {"type": "string", "description": "Only those that hold this text."},
                "offset": {"type": "integer", "minimum": 0},
            },
        },
    },
    {
        "name": READ_RESOURCE,
        "title": "Read a resource",
        "description": "Read one of this server's resources by its URI.",
        "inputSchema": {
            "type": "object",
            "properties": {"uri": {"type": "string"}},
            "required": ["uri"],
            "additionalProperties": False,
        },
    },
)


def callable_tools(server: str, catalog: Catalog) -> dict[str, Tool]:
    """The server's own tools and ours, by name."""
    ours = _DEFINITIONS if catalog.resources or catalog.templates else ()
    own = {t.name: t for t in catalog.tools if t.name not in (LIST_RESOURCES, READ_RESOURCE)}
    return own | {about["name"]: Tool(server, about["name"], about) for about in ours}


def find_tool(server: Server, name: str) -> Tool | None:
    # A result may link to a resource that the server does not list.
    for about in _DEFINITIONS:
        if about["name"] == name:
            return Tool(server.name, name, about)
    return next((tool for tool in server.catalog.tools if tool.name == name), None)


async def read_resource(server: Server, arguments: JsonObject) -> JsonObject:
    result = await server.read_resource(arguments["uri"])
    return {"content": [{"type": "resource", "resource": item} for item in result["contents"]]}


def list_resources(server: Server, arguments: JsonObject) -> JsonObject:
    wanted, start = arguments.get("containing", "").casefold(), int(arguments.get("offset", 0))
    entries = [
        {key: entry[key] for key in _SHOWN if entry.get(key)}
        for entry in (*server.catalog.templates, *server.catalog.resources)
    ]
    found = [entry for entry in entries if wanted in " ".join(map(str, entry.values())).casefold()]
    page = {"total": len(found), "offset": start, "resources": found[start : start + PAGE]}
    return {"content": [{"type": "text", "text": as_text(page, indent=0)}]}
