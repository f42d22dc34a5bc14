"""What the front ends are shown of a server."""

from urllib.parse import urlsplit

from msgspec.structs import replace

from doorsill.core.messages.servers import Catalog, ServerEntry, ServerState, ServerStatus
from doorsill.servers.config.secrets import describe_discreetly
from doorsill.servers.config.tool_switches import without_switched_off
from doorsill.servers.protocol.context import ServerContext
from doorsill.servers.supervisor import Down, Ready, Starting, Supervisor


def current_status(context: ServerContext, supervisor: Supervisor) -> tuple[ServerStatus, Catalog]:
    """Until a server that starts or is idle has listed its tools, the cached ones stand in."""
    state: ServerState = "disabled"
    entry, catalog, error, protocol = context.entry, Catalog(), "", ""
    match supervisor.state:
        case Starting(error):
            state, catalog = "starting", supervisor.cache.catalog() or catalog
        case Ready(session, catalog):
            state, protocol = "ready", session.connection.version
        case Down("idle"):
            state, catalog = "idle", supervisor.cache.catalog() or catalog
        case Down(kind, error) if kind != "closed":
            state = kind
    catalog = without_switched_off(catalog, entry)
    status = replace(
        status_of(context.name, state, entry),
        host=shown_host(supervisor.url) if entry else "",
        error=error,
        protocol=protocol,
        tools=len(catalog.tools),
        resources=len(catalog.resources) + len(catalog.templates),
        prompts=len(catalog.prompts),
        workarounds=tuple(context.log.workarounds),
        signed_in=bool(state != "needs-auth" and supervisor.oauth and supervisor.oauth.signed_in),
    )
    return status, catalog


def status_of(name: str, state: ServerState, entry: ServerEntry | None) -> ServerStatus:
    """The part of a status that follows from the entry alone."""
    if entry is None:
        return ServerStatus(name, state)
    return ServerStatus(
        name,
        state,
        target=describe_discreetly(entry),
        host=shown_host(entry.url),
        roots=entry.roots,
        sandbox=entry.sandbox,
        developing=bool(entry.watch),
        builtin=bool(entry.builtin),
    )


def shown_host(url: str, default: str = "") -> str:
    """The host's name. An address that cannot be parsed gives `default`, or else itself."""
    try:
        return urlsplit(url).hostname or default or url
    except ValueError:
        return default or url
