"""Searching on a thread, so that no query holds up a key."""

import sqlite3
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from doorsill.core.errors import DoorsillError
from doorsill.core.language import tr
from doorsill.storage.reader import Reader
from doorsill.storage.search import search


class Searcher(QObject):
    found = Signal(object, object, str)  # what was asked, its hits, and why it failed if it did

    def __init__(self, database: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._reader = Reader(database)  # used on the thread alone
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._wanted = ("", "")

    def ask(self, typed: str, project: str) -> None:
        self._wanted = (typed, project)
        # The pool logs what a callback raises, and would otherwise hide an unexpected error.
        self._thread.submit(self._search, typed, project).add_done_callback(Future.result)

    def stop(self) -> None:
        self._wanted = ("", "")
        self._thread.submit(self._reader.close)
        self._thread.shutdown()

    def _search(self, typed: str, project: str) -> None:
        if (asked := (typed, project)) == self._wanted:
            try:
                self.found.emit(asked, search(self._reader, typed, project=project), "")
            except (sqlite3.Error, DoorsillError) as error:
                self.found.emit(asked, [], tr("The chats cannot be searched: {error}", error=error))
