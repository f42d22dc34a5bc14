"""The list of changed files, with the diff of the chosen one and the buttons that undo."""

import os

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QSplitter, QWidget

from doorsill.core.formats import undo_words
from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import tr
from doorsill.core.messages.changes import (
    FileChange,
    FileDiff,
    FilesChanged,
    GetDiff,
    LastingCall,
    ListChanges,
    ListLastingCalls,
    RevertUndo,
    UndoChanges,
    UndoResult,
    count_of,
)
from doorsill.desktop.changes.undoing import UndoFlow
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.help.button import help_button
from doorsill.desktop.kit.parts import Callout, ScrollArea, fit_screen
from doorsill.desktop.kit.rows import ListRow, RowList
from doorsill.desktop.kit.text import TextBlock
from doorsill.desktop.kit.widgets import ElidedLabel, button, column, label, row
from doorsill.desktop.results.paging import PAGE_LINES, SpanPages, diff_spans
from doorsill.desktop.results.text_box import TextBox

_ICONS = {"created": "plus", "edited": "edit", "moved": "chevron-right", "deleted": "trash"}


class ChangesDialog(QDialog):
    """Shows one turn, or the whole chat if `turn` is None. With `undo`, it undoes them at once."""

    def __init__(
        self, context: Context, parent: QWidget, chat: str, turn: int | None, *, undo: bool = False
    ) -> None:
        super().__init__(parent)
        self._context, self._chat, self._own_turn = context, chat, turn
        self._undo_when_loaded, self._busy = undo, False
        self._changes: dict[str, FileChange] = {}
        engine, theme = context.engine, context.theme
        self._listing, self._comparing, self._listing_calls = (
            LatestCommand(engine, self) for _ in range(3)
        )
        self._flow = UndoFlow(context, self)
        self._flow.finished.connect(self._show_result)
        self._flow.failed.connect(self._fail)
        self._flow.cancelled.connect(lambda: self._set_busy(False))

        self.heading = ElidedLabel(tr("Changed files"), "title")
        self.scope = QComboBox()
        self.scope.setAccessibleName(tr("Which changes to show"))
        self.scope.addItems([tr("This turn"), tr("The whole chat")][turn is None :])
        self.scope.currentIndexChanged.connect(self._load)
        self.files = RowList(theme, tr("Changed files"))
        self.files.selection_changed.connect(self._show_chosen)
        self.detail = ScrollArea(tr("The chosen file's changes"))
        halves = QSplitter(childrenCollapsible=False)
        halves.addWidget(self.files)
        halves.addWidget(self.detail)
        halves.setSizes([320, 620])
        self.lasting = Callout(theme, most_lines=4)
        self.skipped = Callout(theme, most_lines=4)
        self.problem = Callout(theme, failure=True)
        self.status = ElidedLabel(role="muted")
        self._redo = button(tr("Take back the undo"), self._revert)
        self._undo_file = button(tr("Undo this file"), lambda: self._undo(self._chosen()))
        self._undo_all = button(tr("Undo all"), lambda: self._undo(None), "primary")
        top = row(
            self.heading, self.scope, help_button(context.theme, "changes"), grow=[self.heading]
        )
        buttons = (self._redo, self._undo_file, self._undo_all, button(tr("Close"), self.reject))
        bottom = row(self.status, *buttons, grow=[self.status])
        callouts = (self.lasting, self.skipped, self.problem)
        self.setLayout(column(top, halves, *callouts, bottom, spacing=12, margin=20, grow=[halves]))
        self.setWindowTitle(tr("Changed files"))
        fit_screen(self, 980, 620, theme.zoom)
        self.files.setFocus(Qt.FocusReason.OtherFocusReason)
        engine.on(FilesChanged, lambda event: self._load() if event.chat == chat else None, self)
        self._set_busy(False)
        self._load()

    @property
    def _turn(self) -> int | None:
        return None if self.scope.currentIndex() else self._own_turn

    def _load(self) -> None:
        chat, turn = self._chat, self._turn
        self._listing.send(ListChanges(chat, turn), self._show_list, self._fail)
        self._listing_calls.send(ListLastingCalls(chat, turn), self._show_calls, self._fail)
        self._set_busy(self._busy)

    def _show_list(self, changes: list[FileChange]) -> None:
        self._changes = {str(change.id): change for change in changes}
        self.heading.setText(undo_words.count_title(count_of(changes)))
        shared = _shared_folder(changes)
        self.files.set_rows([_row(change, shared) for change in changes])
        if changes and not self._chosen():
            self.files.select(str(changes[0].id))
        else:
            self._show_chosen()
        if self._undo_when_loaded:
            self._undo_when_loaded = False
            self._undo(None)

    def _show_calls(self, calls: list[LastingCall]) -> None:
        self.lasting.say(undo_words.lasting_text(calls))

    def _chosen(self) -> FileChange | None:
        return next(map(self._changes.get, self.files.selected_keys()), None)

    def _show_chosen(self) -> None:
        self._set_busy(self._busy)
        if change := self._chosen():
            command = GetDiff(self._chat, change.id, self._turn)
            self._comparing.send(command, lambda diff: self._show_diff(change, diff), self._fail)
        else:
            self._comparing.cancel()
            self.detail.fill(column(None))

    def _show_diff(self, change: FileChange, diff: FileDiff) -> None:
        parts: list[QWidget] = [TextBlock(tr("Path"), short_path(change.path), most_lines=3)]
        if change.during_command:
            parts.append(label(tr("This file changed while a command ran."), "muted"))
        if diff.text and change.kind != "moved":
            pages = SpanPages(diff_spans(diff.text))
            parts.append(
                TextBox(self._context.theme, pages, tr("Diff"), most_lines=10 * PAGE_LINES)
            )
        else:
            parts.append(TextBlock(tr("What changed"), undo_words.without_diff(change, diff)))
        self.detail.fill(column(*parts, None, margin=(12, 6, 0, 0)))

    def _undo(self, only: FileChange | None) -> None:
        self._begin()
        command = UndoChanges(self._chat, self._turn, (only.id,) if only else None)
        self._flow.start(command, [only] if only else list(self._changes.values()))

    def _last_undo(self) -> int | None:
        return max(filter(None, (c.undone_by for c in self._changes.values())), default=None)

    def _revert(self) -> None:
        if undo := self._last_undo():
            self._begin()
            self._flow.start(RevertUndo(self._chat, undo))

    def _begin(self) -> None:
        self.files.setFocus()  # A button that is disabled would hand the focus to Close.
        self.problem.say("")
        self.skipped.say("")
        self.status.setText("")
        self._set_busy(True)

    def _show_result(self, result: UndoResult) -> None:
        self._set_busy(False)
        self.status.setText(undo_words.result_title(result))
        self.skipped.say(undo_words.skipped_text(result))

    def _fail(self, message: str) -> None:
        self._set_busy(False)
        self.problem.say(message)

    def _set_busy(self, busy: bool) -> None:
        """The buttons also wait while the list is loading, so that they act on what is shown."""
        self._busy, chosen = busy, self._chosen()
        ready = not busy and not self._listing.waiting
        in_force = any(change.undone_by is None for change in self._changes.values())
        self._undo_all.setEnabled(ready and in_force)
        self._undo_file.setEnabled(ready and bool(chosen and chosen.undone_by is None))
        self._redo.setEnabled(ready)
        self._redo.setHidden(not self._last_undo())
        self.scope.setEnabled(not busy and self._own_turn is not None)


def _shared_folder(changes: list[FileChange]) -> str:
    """The start that the rows leave out. They keep the name of the folder that holds them all."""
    start = os.path.commonprefix([change.path for change in changes])  # noqa: RUF071
    return start[: start.rfind(os.sep, 0, max(start.rfind(os.sep), 0)) + 1]


def _row(change: FileChange, shared: str) -> ListRow:
    folder, _, name = change.path.removeprefix(shared).rpartition(os.sep)
    note, token = undo_words.state_label(change), "muted"
    if change.no_copy and change.undone_by is None:
        token = "warning"
    if change.moved_from:
        folder = f"{folder} ← {change.moved_from.removeprefix(shared)}"
    return ListRow(str(change.id), name, folder, _ICONS[change.kind], note, token)
