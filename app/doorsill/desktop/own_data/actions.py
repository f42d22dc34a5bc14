"""The File menu's Import chats, Back up and Restore."""

import asyncio
import os
import shutil
import sys
import time
from pathlib import Path

from PySide6.QtCore import QObject, QProcess
from PySide6.QtWidgets import QApplication, QWidget

from doorsill.core.errors import DoorsillError
from doorsill.core.formats import own_data_words as words
from doorsill.core.language import tr, translated
from doorsill.core.messages.own_data import (
    ImportChats,
    ImportProgress,
    ImportReport,
    MakeBackup,
    RestorePlan,
)
from doorsill.core.text import visible
from doorsill.core.worker.client import Worker
from doorsill.desktop.context import Context
from doorsill.desktop.kit.file_pickers import pick_destination, pick_path
from doorsill.desktop.kit.parts import message_box, open_dialog
from doorsill.desktop.own_data.dialog import JobDialog

RESTORE_SECONDS = 3600
_RESTORING = "doorsill.engine.own_data.restoring"


class OwnDataActions(QObject):
    """A restore is prepared while the window is open, and put in place once that has closed."""

    def __init__(self, context: Context, window: QWidget) -> None:
        super().__init__(window)
        self._context = context
        self._window = window
        self._worker = Worker()
        self._prepared: RestorePlan | None = None
        self._accepted = False

    def choose_import(self) -> None:
        kinds = tr("Exports from claude.ai or Doorsill (*.zip *.json *.dms);;All files (*)")
        pick_path(self._window, tr("Choose the export to import"), self.import_chats, kinds)

    def choose_backup(self) -> None:
        name = tr("Doorsill backup {date}.zip", date=time.strftime("%Y-%m-%d"))
        pick_destination(self._window, tr("Save the backup"), name, self.back_up, kind=tr("Backup"))

    def choose_restore(self) -> None:
        kinds = tr("Backups (*.zip);;All files (*)")
        pick_path(self._window, tr("Choose the backup to restore"), self.restore, kinds)

    def import_chats(self, path: str) -> None:
        dialog, engine = (
            self._open(tr("Import chats"), tr("Reading the file…")),
            self._context.engine,
        )
        dialog.close_button.setText(tr("Stop"))

        def advance(event: ImportProgress) -> None:
            dialog.show_progress(words.import_progress(event), event.share)

        def done(report: ImportReport) -> None:
            dialog.show_outcome(words.import_summary(report), words.import_problems(report))

        engine.on(ImportProgress, advance, dialog)
        pending = engine.send(ImportChats(path), done, dialog.show_failure, owner=dialog)
        dialog.finished.connect(lambda: pending.cancel())

    def back_up(self, path: str) -> None:
        dialog = self._open(tr("Back up"), tr("Writing {name}…", name=visible(Path(path).name)))
        pending = self._context.engine.send(
            MakeBackup(path),
            lambda report: dialog.show_outcome(
                words.backup_summary(report, path), [*map(translated, report.remarks)]
            ),
            dialog.show_failure,
            owner=dialog,
        )
        dialog.finished.connect(lambda: pending.cancel())

    def restore(self, path: str) -> None:
        dialog = self._open(
            tr("Restore a backup"), tr("Checking {name}…", name=visible(Path(path).name))
        )
        preparing = asyncio.ensure_future(self._prepare(path, dialog))
        dialog.finished.connect(lambda: preparing.cancel())
        dialog.rejected.connect(self._discard)

    async def finish(self) -> None:
        """Call this last, when the engine has ended and the database is closed."""
        if self._prepared and self._accepted:
            plan = self._prepared
            try:
                await self._worker.run(
                    f"{_RESTORING}:finish",
                    plan.unpacked,
                    plan.keep_in,
                    returns=type(None),
                    seconds=RESTORE_SECONDS,
                )
            except DoorsillError as error:
                closed = asyncio.Event()
                box = message_box(
                    self._window, tr("Restore a backup"), visible(translated(str(error)))
                )
                box.finished.connect(closed.set)
                box.show()
                await closed.wait()
            # The new process waits for this one's lock on the window.
            QProcess.startDetached(sys.executable, ["-P", "-m", "doorsill"])
        self._discard()
        self._worker.close()

    async def _prepare(self, path: str, dialog: JobDialog) -> None:
        # A worker gets no secret variables, so it is told which ones are set.
        variables = [name for name, value in os.environ.items() if value]
        try:
            self._prepared = plan = await self._worker.run(
                f"{_RESTORING}:prepare",
                path,
                variables,
                returns=RestorePlan,
                seconds=RESTORE_SECONDS,
            )
        except DoorsillError as error:
            dialog.show_failure(translated(str(error)))
            return
        restart = tr(
            "Doorsill closes and opens again. Any answer that is being written is stopped."
        )
        steps = [f"• {translated(step)}" for step in plan.attention]
        cautions = [tr("After the restore, these need your attention:"), *steps] if steps else []
        dialog.show_outcome([*words.restore_summary(plan), restart], cautions)
        dialog.offer(tr("Restore and reopen"), lambda: self._accept(dialog))

    def _accept(self, dialog: JobDialog) -> None:
        self._accepted = True
        dialog.accept()
        self._window.close()
        QApplication.quit()  # On macOS the program outlives its window, and the restore would wait.

    def _discard(self) -> None:
        if plan := self._prepared:
            self._prepared = None
            shutil.rmtree(plan.unpacked, ignore_errors=True)

    def _open(self, title: str, status: str) -> JobDialog:
        open_dialog(dialog := JobDialog(self._context.theme, title, status, self._window))
        return dialog
