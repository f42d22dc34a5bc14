"""A folder whose changes are recorded and undone, with no engine around it."""

import asyncio
import os
import stat
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from doorsill.consent.masking import Masker
from doorsill.core.messages.changes import ListChanges, UndoChanges
from doorsill.engine.undo.commands import UndoCommands
from doorsill.engine.undo.recorder import ChangeRecorder
from doorsill.storage.changes import ChangeStore
from doorsill.undo.pending import CallPlace
from doorsill.undo.scanner import Target
from helpers.file_commands import run_file_commands


class Silent:
    def emit(self, event):
        pass


class Workspace:
    def __init__(self, home, database, folder):
        self.home, self.database, self.folder = home, database, folder
        self.calls = count(1)
        self.restart()

    def restart(self):
        store = ChangeStore(self.database)
        masker = Masker()
        masker.hold("hush-4471-hush")
        self.recorder = ChangeRecorder(self.home, store, masker, Silent())
        self.commands = UndoCommands(
            self.home, store, self.recorder, masker, lambda: asyncio.sleep(0), Silent()
        )

    def shell(self, script):
        run_file_commands(script, self.folder)

    @asynccontextmanager
    async def recording(self, *named, turn=1):
        targets = [Target(str(self.folder / name)) for name in named]
        watched = [Target(str(self.folder), skip_ignored=True, watched=True)]
        place = CallPlace("c", turn, next(self.calls))
        pending = await self.recorder.begin(place, targets or watched)
        yield pending
        await self.recorder.end(pending)

    async def call(self, script, *named, turn=1):
        async with self.recording(*named, turn=turn):
            self.shell(script)

    async def listed(self, turn=None):
        found = await self.commands.list_changes(ListChanges("c", turn))
        return {self.name_of(change.path): change for change in found}

    async def undo(self, **options):
        return await self.commands.undo(UndoChanges("c", **options))

    def name_of(self, path):
        return Path(path).relative_to(self.folder).as_posix()

    def reasons(self, result):
        return {self.name_of(item.path): item.reason for item in result.skipped}

    def tree(self):
        def content(path):
            if path.is_symlink():
                return path.readlink()
            return stat.S_IMODE(path.stat().st_mode), path.is_dir() or path.read_bytes()

        walked = os.walk(self.folder)
        paths = [Path(top, name) for top, folders, files in walked for name in folders + files]
        return {self.name_of(path): content(path) for path in paths}

    def copies(self):
        return [path.read_bytes() for path in (self.home.data / "undo/copies").iterdir()]
