"""The calls inside a script's card: their counts by tool, and a list of them all."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from doorsill.core.formats.script_words import count_lines
from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.calls import STATE_LABELS, Call, StopCall
from doorsill.desktop.context import Context
from doorsill.desktop.kit.choices import ChoiceList, ChoiceStyle
from doorsill.desktop.kit.parts import discard, frame_around
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row
from doorsill.desktop.transcript.call_words import subject_of
from doorsill.storage.inner_calls import inner_counts, inner_ids

MOST_TOOLS = 8
ROWS_IN_SIGHT = 7


class ScriptCounts(QWidget):
    """While the script runs, these show even on a closed card, with a button that stops it."""

    def __init__(self, context: Context, script: Call) -> None:
        super().__init__()
        self._context, self._script = context, script.id
        self.lines = label(role="muted", shrinks=True)
        self.stop = button(tr("Stop"), lambda: context.engine.send(StopCall(script.id)), "danger")
        self.stop.setAccessibleName(tr("Stop the script"))
        stop = column(self.stop, STRETCH)
        self.setLayout(row(self.lines, stop, margin=(12, 0, 12, 8), grow=[self.lines]))

    def show_counts(self, *, running: bool) -> None:
        lines = count_lines(inner_counts(self._context.reader, self._script))
        if len(lines) > MOST_TOOLS:
            lines[MOST_TOOLS - 1 :] = [
                tr_plural(
                    "{count} more tool was called.",
                    "{count} more tools were called.",
                    len(lines) - MOST_TOOLS + 1,
                )
            ]
        self.lines.setText("\n".join(lines) or tr("The script has made no calls."))
        self.stop.setVisible(running)


class InnerCallList(QWidget):
    """Only the rows in sight are read, so 1,000 calls cost no more than ten."""

    def __init__(self, context: Context, script: Call, details: Callable[[Call], QWidget]) -> None:
        super().__init__()
        self._reader, self._script, self._details_of = context.reader, script.id, details
        self._details: QWidget | None = None
        self.list = ChoiceList(context.theme, tr("The script’s calls"), self._look)
        self.list.always_marks = True
        self.list.selectionModel().currentChanged.connect(self._show_current)
        heading = row(
            label(tr("Calls"), "heading"),
            label(tr("Choose one to see it."), "muted", wrap=False),
            STRETCH,
        )
        self._box = column(heading, self.list, spacing=4)
        self.setLayout(self._box)

    def refresh(self) -> None:
        numbers = inner_ids(self._reader, self._script)
        if len(numbers) != len(self.list.items):
            self.list.extend_items(numbers)
            self.list.setFixedHeight(min(len(numbers), ROWS_IN_SIGHT) * self.list.row_height)
        self.list.viewport().update()
        self.setHidden(not numbers)

    def _look(self, number: int) -> ChoiceStyle:
        if not (call := self._reader.call(number)):
            return ChoiceStyle("")
        icon = {"done": "check", "denied": "denied", "waiting": "clock", "running": "play"}
        state = tr(STATE_LABELS[call.state])
        return ChoiceStyle(call.tool, subject_of(call), state, icon.get(call.state, "warning"))

    def _show_current(self) -> None:
        discard(self._details)
        self._details = None
        if self.list.current and (call := self._reader.call(self.list.current)):
            self._details = frame_around(column(self._details_of(call)), "card")
            self._box.addWidget(self._details)
