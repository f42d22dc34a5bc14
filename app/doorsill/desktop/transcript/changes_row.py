"""The line at the end of a turn that says how many files it changed."""

from doorsill.core.formats.undo_words import count_title
from doorsill.core.language import tr
from doorsill.core.messages.changes import ChangeCount, CountChanges
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.parts import frame_around, open_dialog
from doorsill.desktop.kit.widgets import button, row
from doorsill.desktop.transcript.line import CardLine, LineStyle, Words
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget
from doorsill.desktop.transcript.rows import ChangedFiles, RowContent, RowPosition


class ChangesRow(RowWidget):
    content: ChangedFiles

    def __init__(self, host: RowHost, place: RowPosition, content: ChangedFiles) -> None:
        super().__init__(host, place, content)
        self._counting = LatestCommand(host.context.engine, self)
        self._in_force = True
        self.line = CardLine(self.theme, in_card=True)
        self.line.clicked.connect(lambda: self._open(undo=False))
        self._undo = button(tr("Undo"), lambda: self._open(undo=True), "quiet")
        self._undo.setToolTip(tr("Put these files back as they were before this turn"))
        inner = row(self.line, self._undo, spacing=0, margin=(0, 2, 4, 2), grow=[self.line])
        self.setLayout(row(frame_around(inner, "card"), margin=(0, 8, 0, 4)))
        self._write(tr("Changed files"), "")
        self.become(content)

    def become(self, content: RowContent) -> bool:
        assert isinstance(content, ChangedFiles)
        self.content = content
        self._undo.setEnabled(self._in_force and not content.busy)
        # If the count fails, the line keeps its general title, and the dialog shows the error.
        self._counting.send(CountChanges(content.chat, content.turn), self._show, lambda _: None)
        return True

    def _show(self, count: ChangeCount) -> None:
        self._in_force = count.undone < count.files
        self._undo.setEnabled(self._in_force and not self.content.busy)
        names = ", ".join(count.names) + ", …" * (count.files > len(count.names))
        self._write(count_title(count), names)

    def _write(self, title: str, names: str) -> None:
        words = (Words(title, "text", strong=True), Words(names))
        self.line.set_style(LineStyle("file", "muted", words, Words(""), False))
        self.line.setAccessibleDescription(tr("Opens the list of changed files"))

    def _open(self, *, undo: bool) -> None:
        from doorsill.desktop.changes.dialog import ChangesDialog

        chat, turn = self.content.chat, self.content.turn
        open_dialog(ChangesDialog(self.host.context, self.window(), chat, turn, undo=undo))
