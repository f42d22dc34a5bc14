"""Servers: their entries, states and catalogs, and the messages that manage them."""

from typing import Any, Literal

from msgspec import field

from doorsill.core.language import marked, tr
from doorsill.core.language.labels import described
from doorsill.core.messages.base import Command, Event, JsonObject, Value

# An "idle" server belongs to a project, and starts when one of its chats needs it.
ServerState = Literal["starting", "ready", "failed", "disabled", "needs-auth", "idle"]


class ServerEntry(Value, frozen=True):
    """A checked entry of servers.json, with its variables not yet expanded."""

    transport: Literal["stdio", "http", "sse"]
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    cwd: str = ""
    builtin: str = ""  # a bundled server, run in place of `command`
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    oauth: dict[str, str] = field(default_factory=dict)  # see formats/sign_in_keys.py
    roots: tuple[str, ...] = ()
    timeout_seconds: float = 120
    max_seconds: float = 3600
    disabled: bool = False
    sandbox: Literal["off", "offline", "online"] = "off"
    watch: tuple[str, ...] = ()  # development mode: restart when one of these paths changes
    enabled_tools: tuple[str, ...] = ()  # patterns; if there are any, each other tool is off
    disabled_tools: tuple[str, ...] = ()


class ServerStatus(Value, frozen=True):
    name: str
    state: ServerState
    target: str = ""  # the command line or address, with variables unexpanded and secrets hidden
    host: str = ""  # where a remote server is; empty for one on this computer
    error: str = ""  # the cause and the next step
    roots: tuple[str, ...] = ()
    protocol: str = ""
    tools: int = 0
    resources: int = 0
    prompts: int = 0
    signed_in: bool = False
    sandbox: str = "off"
    developing: bool = False  # it restarts when its files change, and has no timeouts
    unapproved: bool = False  # it was changed outside Doorsill, and is off until the user agrees
    workarounds: tuple[str, ...] = ()  # the server's faults since its entry last changed
    builtin: bool = False  # it is part of Doorsill
    # Each project's copy, with that project's folder as its root.
    copies: tuple["ServerStatus", ...] = ()


_HINT_WORDS = {
    ("readOnlyHint", True): marked("only reads"),
    ("readOnlyHint", False): marked("makes changes"),
    ("destructiveHint", True): marked("may delete or overwrite"),
    ("idempotentHint", True): marked("is safe to repeat"),
    ("openWorldHint", True): marked("reaches outside systems"),
}


class Tool(Value, frozen=True):
    server: str
    name: str
    definition: JsonObject  # as the server sent it, in MCP's own spelling

    @property
    def description(self) -> str:
        return described(self.definition.get("description") or "")

    @property
    def schema(self) -> JsonObject:
        schema: JsonObject = self.definition["inputSchema"]
        return schema

    @property
    def title(self) -> str:
        return described(self.definition.get("title") or self._annotations.get("title") or "")

    @property
    def hints(self) -> list[tuple[str, bool]]:
        """The server's hints that say something. They are labels, never permission."""
        return [(hint, on) for hint, on in _HINT_WORDS if self._annotations.get(hint) is on]

    @property
    def only_reads(self) -> bool:
        return ("readOnlyHint", True) in self.hints

    @property
    def claims(self) -> list[str]:
        """The hints in plain words, for display alone."""
        return [tr(_HINT_WORDS[hint]) for hint in self.hints]

    @property
    def page_uri(self) -> str:
        """The resource that holds its interactive page, or "" if it has none."""
        match self.definition.get("_meta"):
            case {"ui": {"resourceUri": str(uri)}} | {"ui/resourceUri": str(uri)}:
                return uri if uri.startswith("ui://") else ""
        return ""

    def is_for(self, caller: Literal["model", "app"]) -> bool:
        """A server can keep a tool for Claude alone, or for its own pages alone."""
        match self.definition:
            case {"_meta": {"ui": {"visibility": list(callers)}}}:
                return caller in callers
        return True

    @property
    def _annotations(self) -> dict[str, Any]:
        return self.definition.get("annotations") or {}


class Catalog(Value, frozen=True):
    """What a server offers. Resources, templates and prompts are in MCP's own spelling."""

    tools: tuple[Tool, ...] = ()
    resources: tuple[JsonObject, ...] = ()
    templates: tuple[JsonObject, ...] = ()
    prompts: tuple[JsonObject, ...] = ()
    skills: tuple[JsonObject, ...] | None = None  # None: it lacks the skills extension
    instructions: str = ""
    set_aside: dict[str, str] = field(default_factory=dict)  # tool name: why it cannot be used


class ServerDraft(Value, frozen=True):
    """An entry that is shown to the user before it is saved in servers.json."""

    name: str
    entry: JsonObject  # in the file's own form
    target: str = ""  # the whole command line or address
    needs: dict[str, str] = field(default_factory=dict)  # variable: what to ask the user for
    folders: tuple[str, ...] = ()  # of the projects in which another host has it


class ServersChanged(Event, frozen=True):
    """The state of every server, sent when the engine starts and at each change."""

    servers: tuple[ServerStatus, ...]
    problem: str = ""  # why servers.json cannot be read; the last good one stays in force


class ServerRenamed(Event, frozen=True):
    old: str
    new: str


class CatalogChanged(Event, frozen=True):
    server: str


class GetCatalog(Command[Catalog], frozen=True):
    """Get a server's catalog, after waiting for it to start."""

    server: str
    brief: bool = False  # then it has only Claude's tools, each with only its description
    project: str = ""  # the id of a project, to ask its copy of the server


class ParseServerText(Command[list[ServerDraft]], frozen=True):
    """Read what a README gives: a JSON snippet, a command line or a URL."""

    text: str


class AddServer(Command[None], frozen=True):
    """Save and start a server. `secrets` go to the keyring, by variable name."""

    name: str
    entry: JsonObject
    secrets: dict[str, str] = field(default_factory=dict)
    folders: tuple[str, ...] = ()  # as in `ServerDraft`; each gets a project with this server


class AddServers(Command[None], frozen=True):
    """Add several servers in one save. If one is refused, none is added."""

    servers: tuple[AddServer, ...]


class RemoveServer(Command[None], frozen=True):
    name: str


class RestartServer(Command[None], frozen=True):
    """Restart a server. If its entry is not approved, ask the user about it again."""

    name: str


class EnableServer(Command[None], frozen=True):
    name: str
    enabled: bool


class SetRoots(Command[None], frozen=True):
    name: str
    roots: tuple[str, ...]
