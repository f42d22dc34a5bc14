"""The providers behind the gate: an MCP server's tools, its resources, and reading more."""

import re
from abc import ABC, abstractmethod
from typing import NamedTuple

from doorsill.claude.own_tools import OWN_TOOLS, READ_MORE
from doorsill.claude.results import PAGE_BYTES, encoded_block, excerpt, text_block
from doorsill.consent.masking import Masker, mask_keys
from doorsill.core.errors import ConfigError, DoorsillError, OutcomeUnknown
from doorsill.core.formats.content import Content, contents_of, text_content
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import DOORSILL, Call
from doorsill.core.messages.resources import LIST_RESOURCES, READ_RESOURCE
from doorsill.core.messages.servers import Catalog, Tool
from doorsill.core.text import as_text
from doorsill.servers.hub import Hub, ServerGroup
from doorsill.servers.owner import calling_chat
from doorsill.servers.protocol.timeouts import ReportProgress
from doorsill.servers.protocol.vendor_quirks import read_clovis
from doorsill.servers.server import Server
from doorsill.storage.calls import CallStore

RESOURCES_PER_PAGE = 200
_LISTED_KEYS = ("uri", "uriTemplate", "name", "description", "mimeType")
# A picture that was left out of a long chat. No text starts in one of these ways.
_PICTURE = re.compile(rb"(?s)(\x89PNG)|(\xff\xd8\xff)|(GIF8[79]a.[\0-\7])|(RIFF...\0WEBP)")
_PICTURE_TYPES = {1: "image/png", 2: "image/jpeg", 3: "image/gif", 4: "image/webp"}
# English: Claude reads this.
RESOURCE_TOOLS: dict[str, JsonObject] = {
    LIST_RESOURCES: {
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
    READ_RESOURCE: {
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
}
# English: Claude reads this.
_HAD_NO_FOLDER = (
    "[Doorsill: this server first asked for its roots during this call, and was given none. "
    "From the next call on, it has the project's folder.]"
)


class ToolResult(NamedTuple):
    """A call's whole result, with secrets masked. The ledger makes Claude's excerpt of it."""

    raw: JsonObject  # in MCP's own spelling
    contents: list[Content]
    failed: bool = False
    source: str = ""  # the server whose data this is, if that is not the call's own
    is_excerpt: bool = False  # It is already cut to size, so Claude gets it as it is.
    notes: tuple[str, ...] = ()  # Claude reads these ahead of the result.
    stopped: bool = False  # The user stopped it, and this is how far it got.
    inner_calls: int = 0


class ToolProvider(ABC):
    """Runs one tool. Only the `Runner` calls it, after the gate has allowed the call."""

    tool: Tool
    server: Server | None = None  # whose rules apply; None if the tool needs no consent
    only_reads = True
    validates_arguments = False  # If it does, a call by hand skips the gate's validation.
    audit_kind = "call"

    @abstractmethod
    async def call(self, call: Call, report: ReportProgress) -> ToolResult:
        """Raises `DoorsillError` if there is no result."""

    async def resume(self, task: str, report: ReportProgress) -> ToolResult:
        """Wait for a task that `call` started before the engine restarted."""
        raise OutcomeUnknown(tr("{name} cannot be resumed.", name=self.tool.name))

    def end_turn(self, chat: str) -> None:  # noqa: B027
        """Let go of what one of Doorsill's own tools has kept for a turn."""


class McpToolProvider(ToolProvider):
    """Sends `tools/call` to a server."""

    validates_arguments = True

    def __init__(
        self, server: Server, tool: Tool, hub: Hub, store: CallStore, masker: Masker
    ) -> None:
        self._hub = hub
        self.server = self._server = server
        self.tool, self.only_reads = tool, tool.only_reads
        self._store = store
        self._masker = masker

    async def call(self, call: Call, report: ReportProgress) -> ToolResult:
        calling_chat.set(call.chat)
        used_roots = self._server.uses_roots
        raw = await self._server.call_tool(
            call.tool,
            call.arguments,
            on_progress=report,
            on_task=lambda task: self._store.set_task(call.id, task),
        )
        if self._server.uses_roots and not used_roots:
            now = self._hub.in_chat(call.chat).servers.get(call.server, self._server)
            if now is not self._server:
                raw = raw | {"content": [*(raw.get("content") or ()), text_block(_HAD_NO_FOLDER)]}
        return _masked_result(raw, self._server, self._masker, call)

    async def resume(self, task: str, report: ReportProgress) -> ToolResult:
        try:
            raw = await self._server.resume_task(task, on_progress=report)
        except DoorsillError as error:
            raise OutcomeUnknown(str(error)) from error
        return _masked_result(raw, self._server, self._masker)


class ResourceProvider(ToolProvider):
    """Lists or reads a server's resources, under the same rules as that server's tools."""

    audit_kind = "resource"

    def __init__(self, server: Server, name: str, masker: Masker) -> None:
        self.server = self._server = server
        self.tool = Tool(server.name, name, RESOURCE_TOOLS[name])
        self._masker = masker

    async def call(self, call: Call, _: ReportProgress) -> ToolResult:
        calling_chat.set(call.chat)
        if call.tool == READ_RESOURCE:
            read = await self._server.read_resource(call.arguments["uri"])
            blocks = [{"type": "resource", "resource": item} for item in read["contents"]]
        else:
            blocks = [text_block(self._listing(call.arguments))]
        return _masked_result({"content": blocks}, self._server, self._masker, call)

    def _listing(self, arguments: JsonObject) -> str:
        wanted, start = arguments.get("containing", "").casefold(), int(arguments.get("offset", 0))
        entries = [
            {key: entry[key] for key in _LISTED_KEYS if entry.get(key)}
            for entry in (*self._server.catalog.templates, *self._server.catalog.resources)
        ]
        found = [item for item in entries if wanted in " ".join(map(str, item.values())).casefold()]
        page = found[start : start + RESOURCES_PER_PAGE]
        return as_text({"total": len(found), "offset": start, "resources": page}, indent=0)


class ReadMoreProvider(ToolProvider):
    """Reads on in a stored result. It needs no consent, since the result was already for Claude."""

    tool = Tool(DOORSILL, READ_MORE["name"], {"inputSchema": READ_MORE["input_schema"]})

    def __init__(self, store: CallStore) -> None:
        self._store = store

    async def call(self, call: Call, _: ReportProgress) -> ToolResult:
        piece, offset = int(call.arguments["result"]), int(call.arguments["offset"])
        if not (found := self._store.readable(call.chat, piece)):
            raise DoorsillError(tr("This chat has no text result {result}.", result=piece))
        source, size = found
        if start := _PICTURE.match(self._store.page(piece, 0, 16)):
            mime = _PICTURE_TYPES[start.lastindex or 1]
            data = self._store.page(piece, 0, size)  # It was resized before it was first sent.
            picture = Content("image", data, mime, block=encoded_block("image", mime, data))
            return ToolResult({}, [picture], source=source)
        if offset >= size:
            raise DoorsillError(tr("That result ends at offset {size}.", size=size))
        text = excerpt(self._store.page(piece, offset, PAGE_BYTES), piece, offset, size)
        # English: Claude reads this.
        page = text_content(text if text.strip() else "(only white space)")
        return ToolResult({}, [page], source=source, is_excerpt=True)


class ToolProviders:
    """Finds the provider of a call. The names of Doorsill's own tools hide a server's."""

    def __init__(self, hub: Hub, store: CallStore, masker: Masker) -> None:
        self.own: dict[str, ToolProvider] = {READ_MORE["name"]: ReadMoreProvider(store)}
        self._hub = hub
        self._store = store
        self._masker = masker

    async def find(self, call: Call) -> ToolProvider:
        """Waits for the server to start. Raises `ConfigError` if there is no such tool."""
        provider = self.find_cached(call)
        if provider and not provider.server:
            return provider
        server = None
        # A server that asks for roots as it starts is replaced by the project's own copy.
        while server is not (server := self._servers(call).get(call.server)):
            await server.ready()
        if provider := self.find_cached(call):
            return provider
        if why := server.catalog.set_aside.get(call.tool):
            raise ConfigError(
                tr(
                    "{tool} of {server} cannot be used: {reason}",
                    tool=call.tool,
                    server=call.server,
                    reason=why,
                )
            )
        raise ConfigError(
            tr(
                "{server} has no tool {tool}. “doorsill tools” lists them.",
                server=call.server,
                tool=call.tool,
            )
        )

    def find_cached(self, call: Call) -> ToolProvider | None:
        if call.tool in self.own and call.origin.kind != "page":
            return self.own[call.tool]
        if not (server := self._servers(call).servers.get(call.server)):
            return None
        # A result may link to a resource, even if its server lists none.
        if call.tool in RESOURCE_TOOLS:
            return ResourceProvider(server, call.tool, self._masker)
        tool = next((tool for tool in server.catalog.tools if tool.name == call.tool), None)
        caller = call.origin.kind
        if not tool or not (
            caller == "user" or tool.is_for("app" if caller == "page" else "model")
        ):
            return None
        return McpToolProvider(server, tool, self._hub, self._store, self._masker)

    def _servers(self, call: Call) -> ServerGroup:
        hub = self._hub
        return hub.in_chat(call.chat) if call.chat else hub.in_project(call.origin.project)


def callable_tools(server: str, catalog: Catalog) -> dict[str, Tool]:
    """A server's own tools, and the resource tools if it has resources, by name."""
    reserved = (*RESOURCE_TOOLS, *OWN_TOOLS)
    tools = {tool.name: tool for tool in catalog.tools if tool.name not in reserved}
    if catalog.resources or catalog.templates:
        tools |= {name: Tool(server, name, about) for name, about in RESOURCE_TOOLS.items()}
    return tools


def _masked_result(
    raw: JsonObject, server: Server, masker: Masker, call: Call | None = None
) -> ToolResult:
    # A call by hand goes to the user alone, who may well have asked for a key.
    hides_keys = not (call and call.origin.kind == "user")
    raw = masker.mask(mask_keys(raw) if hides_keys else raw)
    contents, failed = read_clovis(server.entry.url if server.entry else "", contents_of(raw))
    # Text that came as base64 could not be masked before.
    contents = [
        masker.mask_content(item, keys=hides_keys) if item.uri else item for item in contents
    ]
    return ToolResult(raw, contents, failed or bool(raw.get("isError")))
