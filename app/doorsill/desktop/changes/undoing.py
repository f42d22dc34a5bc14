"""Carrying out an undo, with the questions that must come first."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from doorsill.core.formats import undo_words
from doorsill.core.language import tr
from doorsill.core.messages.base import Confirmation
from doorsill.core.messages.changes import FileChange, RevertUndo, UndoChanges, UndoResult
from doorsill.desktop.context import Context
from doorsill.desktop.dialogs.confirmation import confirm
from doorsill.desktop.kit.widgets import ButtonRole


class UndoFlow(QObject):
    """Each `start` ends in exactly one of the three signals."""

    finished = Signal(object)  # an UndoResult
    failed = Signal(str)
    cancelled = Signal()

    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(parent)
        self._context = context
        self._window = parent

    def start(self, command: UndoChanges | RevertUndo, changes: Sequence[FileChange] = ()) -> None:
        """`changes` are those that the command takes back."""

        def try_out(confirmed: bool) -> None:
            if confirmed:
                dry_run = replace(command, dry_run=True)
                self._send(dry_run, lambda trial: self._ask_about_later_edits(command, trial))
            else:
                self.cancelled.emit()

        if seen := undo_words.seen_during_commands(changes):
            title, text = undo_words.SEEN_QUESTION
            self._ask(Confirmation(title, text, tr("Undo"), tr("Cancel"), verbatim=seen), try_out)
        else:
            try_out(True)

    def _ask_about_later_edits(self, command: UndoChanges | RevertUndo, trial: UndoResult) -> None:
        edited = tuple(file.path for file in trial.skipped if file.reason == "changed")

        def run(overwrite: bool) -> None:
            self._send(replace(command, overwrite=edited * overwrite), self.finished.emit)

        if edited:
            title, text = undo_words.edited_question(command)
            names = undo_words.listing(edited)
            self._ask(
                Confirmation(title, text, tr("Replace them"), tr("Keep them"), verbatim=names),
                run,
                "danger",
            )
        else:
            run(False)

    def _send(
        self, command: UndoChanges | RevertUndo, done: Callable[[UndoResult], object]
    ) -> None:
        self._context.engine.send(command, done, self.failed.emit, owner=self)

    def _ask(
        self, question: Confirmation, answered: Callable[[bool], None], role: ButtonRole = "primary"
    ) -> None:
        confirm(self._context, self._window, question, answered, role, self.cancelled.emit)
