"""The question before an edit or a regeneration that leaves calls' effects behind."""

from collections.abc import Sequence

from PySide6.QtWidgets import QDialog, QWidget

from doorsill.core.formats import undo_words
from doorsill.core.language import tr
from doorsill.core.messages.changes import FileChange, ListChanges, UndoChanges, UndoResult
from doorsill.core.text import one_line
from doorsill.desktop.changes.undoing import UndoFlow
from doorsill.desktop.context import Context
from doorsill.desktop.kit.parts import Callout
from doorsill.desktop.kit.text import TextBlock
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row
from doorsill.storage.replaced_calls import ReplacedCall

_WITH_FILES = tr(
    "A new version of the chat does not take back what these calls did. Doorsill "
    "can put the changed files back first. Claude is told what already ran."
)
_WITHOUT_FILES = tr(
    "A new version of the chat does not take back what these calls did, and "
    "Doorsill cannot undo it. Claude is told what already ran."
)


class AlreadyRanDialog(QDialog):
    """The dialog is accepted once the user wants to go on, after any undo that they chose."""

    def __init__(
        self, context: Context, parent: QWidget, chat: str, calls: Sequence[ReplacedCall]
    ) -> None:
        super().__init__(parent)
        self._engine, self._chat = context.engine, chat
        self._turns = list(dict.fromkeys(item.turn for item in calls if item.changed_files))
        self._left: list[str] = []  # what the undo could not put back
        self._flow = UndoFlow(context, self)
        self._flow.finished.connect(self._turn_undone)
        self._flow.failed.connect(self._show_problem)
        self._flow.cancelled.connect(lambda: self._show_problem(""))
        title = tr("This call already ran") if len(calls) == 1 else tr("These calls already ran")
        self.calls = TextBlock(
            tr("Calls"), undo_words.listing(list(map(_line, calls))), most_lines=10
        )
        self.problem = Callout(context.theme)
        self._undo = button(tr("Undo the files and go on"), self._undo_next, "primary")
        self._keep = button(tr("Keep the changes and go on"), self.accept)
        cancel = button(tr("Cancel"), self.reject)
        words = label(_WITH_FILES if self._turns else _WITHOUT_FILES)
        buttons = row(STRETCH, cancel, self._keep, self._undo)
        parts = (label(title, "title"), words, self.calls, self.problem, STRETCH, buttons)
        self.setLayout(column(*parts, spacing=12, margin=20))
        self.setWindowTitle(title)
        self.setMinimumWidth(round(560 * context.theme.zoom))
        self._undo.setVisible(bool(self._turns))
        (self._undo if self._turns else self._keep).setFocus()

    def _undo_next(self) -> None:
        """The newest turn goes first, because it may have built on the files of older ones."""
        self._set_busy(True)
        self.problem.say("")
        turn = self._turns[-1]

        def start(changes: list[FileChange]) -> None:
            if self.isVisible():
                self._flow.start(UndoChanges(self._chat, turn), changes)

        self._engine.send(ListChanges(self._chat, turn), start, self._show_problem, owner=self)

    def _turn_undone(self, result: UndoResult) -> None:
        self._turns.pop()
        self._left += filter(None, [undo_words.skipped_text(result)])
        if self._turns:
            self._undo_next()
        elif self._left:
            self._undo.hide()
            self._keep.setText(tr("Go on"))
            self._show_problem("\n".join(self._left))
        else:
            self.accept()

    def _show_problem(self, text: str) -> None:
        self._set_busy(False)
        self.problem.say(text)

    def _set_busy(self, busy: bool) -> None:
        self._undo.setEnabled(not busy)
        self._keep.setEnabled(not busy)


def _line(item: ReplacedCall) -> str:
    call = item.call
    words = one_line(f"{call.server}/{call.tool}  {call.main_argument}", 160)
    return words if item.changed_files else tr("{words} (cannot be undone)", words=words)
