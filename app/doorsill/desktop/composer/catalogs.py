"""A cache of the ready servers' catalogs, which are fetched only when a list shows them."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from doorsill.core.messages.servers import (
    Catalog,
    CatalogChanged,
    GetCatalog,
    ServersChanged,
    ServerState,
)
from doorsill.desktop.context import Context
from doorsill.storage.project_reader import ProjectReader


class FetchedCatalogs(QObject):
    changed = Signal()  # call `ready` again, if its answer is on show

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self._engine = engine = context.engine
        self._projects = ProjectReader(context.reader)
        self.project = ""
        self._known: dict[str, Catalog] = {}
        self._fresh: set[str] = set()
        self._asked: set[str] = set()
        engine.on(CatalogChanged, self._expire, self)
        engine.on(ServersChanged, self._follow_servers, self)

    @property
    def states(self) -> dict[str, ServerState]:
        """The state of each server that the open chat may use."""
        event = self._engine.latest(ServersChanged)
        states = {server.name: server.state for server in event.servers} if event else {}
        return {name: states[name] for name in self._projects.usable_servers(self.project, states)}

    def show_project(self, project: str) -> None:
        if project != self.project:
            self.project = project
            self._known, self._fresh = {}, set()  # Each project may have its own copy of a server.
            self.changed.emit()

    @property
    def loading(self) -> bool:
        started = self._engine.latest(ServersChanged) is not None
        return bool(self._asked) or not started or "starting" in self.states.values()

    def ready(self) -> dict[str, Catalog]:
        """Return the cached catalogs by server, and request those that are missing or stale."""
        names = [name for name, state in self.states.items() if state in ("ready", "idle")]
        for name in set(names) - self._fresh - self._asked:
            self._fresh.add(name)
            self._asked.add(name)
            done = partial(self._take, self.project, name)
            # A server that cannot answer offers nothing; its own state says why.
            failed = partial(self._take_nothing, self.project, name)
            command = GetCatalog(name, brief=True, project=self.project)
            self._engine.send(command, done, failed, owner=self)
        return {name: self._known[name] for name in names if name in self._known}

    def _take(self, project: str, name: str, catalog: Catalog) -> None:
        self._asked.discard(name)
        if project == self.project:
            self._known[name] = catalog
        self.changed.emit()

    def _take_nothing(self, project: str, name: str, _reason: str) -> None:
        self._take(project, name, Catalog())

    def _expire(self, event: CatalogChanged) -> None:
        self._fresh.discard(event.server)
        self.changed.emit()

    def _follow_servers(self, event: ServersChanged) -> None:
        ready = {server.name for server in event.servers if server.state in ("ready", "idle")}
        self._fresh &= ready
        self._known = {name: catalog for name, catalog in self._known.items() if name in ready}
        self.changed.emit()
