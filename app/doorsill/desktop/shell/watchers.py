"""Noticing what other programs change: the database, the settings files and sign-ins."""

import os
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from doorsill.core.files import change_stamp
from doorsill.core.messages.server_setup import ReloadFiles
from doorsill.desktop.context import Context
from doorsill.desktop.kit.widgets import single_shot
from doorsill.storage.reader import Reader

POLL_MS = 500
# An editor may empty or remove a file just before it writes the new one.
SETTLE_MS = 200


class DatabaseWatcher(QTimer):
    """Polls SQLite, because a change to its files comes before the commit can be read.

    It also runs while the window lacks the focus, as it does beside a terminal.
    """

    changed = Signal()  # also after a write by the window's own engine

    def __init__(self, reader: Reader, window: QWidget) -> None:
        super().__init__(window, interval=POLL_MS)
        self._reader = reader
        self._window = window
        self._version = reader.data_version()
        self.timeout.connect(self.check)
        self.start()

    def check(self) -> None:
        if not self._window.isVisible() or self._window.isMinimized():
            return
        if (version := self._reader.data_version()) != self._version:
            self._version = version
            self.changed.emit()


class FileWatcher(QObject):
    """Has the engine reload its files when they change. Create it before the engine starts."""

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self._engine = context.engine
        self._files = (context.home.servers, context.home.settings, context.home.sign_in_stamp)
        self._timer = single_shot(self, SETTLE_MS, self._reload)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(lambda: self._timer.start())
        self._watcher.directoryChanged.connect(self._folder_changed)
        self._watch()
        self._seen = list(map(change_stamp, self._files))

    def _watch(self) -> None:
        """Watch the folders too, because a replaced or missing file cannot be watched."""
        places = {*self._files, *(Path(os.path.realpath(file)) for file in self._files)}
        wanted = {str(place) for place in places if os.path.isfile(place)}  # noqa: PTH113
        for place in places:
            wanted.add(next(str(p) for p in place.parents if os.path.isdir(p)))  # noqa: PTH112
        folders = set(self._watcher.directories())
        # A watch stays with the old file when a link is pointed at another.
        if stale := [*self._watcher.files(), *(folders - wanted)]:
            self._watcher.removePaths(stale)
        if new := wanted - folders:
            self._watcher.addPaths(list(new))

    def _folder_changed(self) -> None:
        # The database and the drafts may share the folder.
        self._watch()
        if (stamps := list(map(change_stamp, self._files))) != self._seen:
            self._seen = stamps
            self._timer.start()

    def _reload(self) -> None:
        self._watch()
        self._seen = list(map(change_stamp, self._files))
        # An engine that is gone reads the files when it comes back.
        self._engine.send(ReloadFiles(), failed=lambda _: None, owner=self)
