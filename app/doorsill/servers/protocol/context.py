"""What the parts of one server share."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field

from doorsill.core.messages.servers import Catalog, ServerEntry
from doorsill.servers.log import ServerLog
from doorsill.servers.owner import Owner
from doorsill.servers.protocol.timeouts import Clocks, Reporter, ReportProgress


@dataclass
class ServerContext:
    """The values that outlast each connection, and the two callbacks that a connection has."""

    name: str
    owner: Owner
    log: ServerLog
    on_catalog: Callable[[Catalog], None]
    restart: Callable[[], None]
    entry: ServerEntry | None = None  # None while the entry is invalid, and after removal
    identity: str = ""  # a digest of what the entry launches or contacts
    folder: str = ""  # of the project that it runs for; then that is the only root in `entry`
    on_roots_asked: Callable[[], None] = lambda: None
    clocks: Clocks = field(default_factory=Clocks)
    followed: set[str] = field(default_factory=set)  # the URIs of subscribed resources

    @asynccontextmanager
    async def timed(self, on_progress: ReportProgress = lambda *_: None) -> AsyncIterator[Reporter]:
        """Hold one request to the entry's timeouts."""
        entry = self.entry or ServerEntry("stdio")
        async with self.clocks.limit(entry.max_seconds, silence=entry.timeout_seconds) as clock:
            with closing(Reporter(on_progress, self.clocks, clock)) as reporter:
                yield reporter
