"""One tool: its description and definition, and a form that runs it by hand."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from doorsill.core.formats.forms import fields_of
from doorsill.core.formats.quoted_rules import translated_detail
from doorsill.core.language import tr, translated
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import STATE_LABELS, Call, CallChanged, CallTool
from doorsill.core.messages.resources import GetOffer
from doorsill.core.messages.servers import Tool
from doorsill.core.text import duration, one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.dialogs.tool_summary import tool_summary
from doorsill.desktop.engine_client import Pending
from doorsill.desktop.forms.form import SchemaForm
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import Callout, ScrollArea, boxed, discard, framed
from doorsill.desktop.kit.text import spelled_name
from doorsill.desktop.kit.widgets import ElidedLabel, button, column, icon_button, label, row
from doorsill.desktop.results.view import ResultView
from doorsill.desktop.servers.comparison import Comparison, answer_words, code_block, shown_json

_STEPS = 1000


class ToolRunner(QWidget):
    back_requested = Signal()

    def __init__(
        self, context: Context, tool: Tool, arguments: JsonObject | None, set_aside: str | None
    ) -> None:
        super().__init__()
        self.tool = tool
        self.result: ResultView | None = None
        self._context = context
        self._pending: Pending | None = None
        self._call: int | None = None
        self._is_withdrawn = False
        self.definition: Comparison | None = None
        self.outcome: Comparison | None = None

        # Values whose fields the tool has lost. They return if a later version has the fields.
        self._spare: JsonObject = {}
        self.form = SchemaForm(tool.schema, arguments)
        self.form.submitted.connect(self.run)
        self.notice = Callout(
            context.theme,
            tr("Set aside: {reason}", reason=translated(set_aside)) if set_aside else "",
        )
        self.problem = Callout(context.theme, failure=True)
        self.status = ElidedLabel(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName(tr("Progress"))
        self.run_button = button(tr("Run"), self.run, "primary")
        self.run_button.setToolTip(tr("Runs at once. Claude does not see the result."))
        self.stop_button = button(tr("Stop"), self.stop)
        self.definition_button = button(tr("Definition"), self._toggle_definition, "quiet")
        self.definition_button.setCheckable(True)
        back = icon_button(
            icon(context.theme, "chevron-left"), tr("All tools"), self.back_requested.emit
        )

        self._outcome = column(self.problem)
        self._described = self._describe()
        parts = (self._described, self._outcome, None)
        self._content = column(*parts, spacing=16, margin=(0, 4, 4, 0))
        self._body = ScrollArea(tr("The tool {name}", name=spelled_name(tool.name)))
        self._body.fill(self._content)
        self.setFocusProxy(self.form if self.form.rows else self._body)
        name = ElidedLabel(spelled_name(tool.name), "heading")
        header = row(back, name, None, self.definition_button, self.stop_button, self.run_button)
        self.status.hide()
        # The notice does not scroll, because a result moves the top of the form out of sight.
        fixed = (header, self.progress, self.status, self.notice)
        self.setLayout(column(*fixed, self._body, margin=(0, 8, 0, 0), grow=[self._body]))
        self._set_pending(None)
        context.engine.on(CallChanged, self._follow, self)

    @property
    def running(self) -> bool:
        return self._pending is not None

    def run(self) -> None:
        if self.running or (arguments := self.form.values(regardless=True)) is None:
            return
        discard(self.outcome)
        self.outcome = self.result = self._call = None
        self.problem.say("")
        self.status.setText(tr("Running…"))
        self.status.show()
        self.progress.setRange(0, 0)
        command = CallTool(self.tool.server, self.tool.name, arguments)
        self._set_pending(self._context.engine.send(command, self._ended, self._failed, owner=self))

    def stop(self) -> None:
        if self._pending:
            self._pending.cancel()
            self._set_pending(None)
            self.status.setText(tr("Stopped. It may have done part of its work."))

    def show_version(self, tool: Tool | None, set_aside: str | None) -> None:
        """Follow the server's new definition, and keep what was typed. None: the tool is gone."""
        if tool is None:
            self._is_withdrawn = True
            self.notice.say(tr("The server no longer offers this tool."))
            return
        if tool == self.tool and not self._is_withdrawn:
            return
        kept, dropped = self.form.carried_over(tool.schema)
        names, spare = {field.name for field in fields_of(tool.schema)}, self._spare | dropped
        self._spare = {name: value for name, value in spare.items() if name not in names}
        kept = {name: value for name, value in spare.items() if name in names} | kept
        focused = [name for name, each in self.form.rows.items() if each.input.widget.hasFocus()]
        self.tool, self._is_withdrawn = tool, False
        self.form = SchemaForm(tool.schema, kept, defaults_too=True)
        self.form.submitted.connect(self.run)
        old, self._described = self._described, self._describe()
        self._content.insertWidget(self._content.indexOf(old), self._described)
        self.setFocusProxy(self.form if self.form.rows else self._body)
        if focused:
            self._described.show()
            same = self.form.rows.get(focused[0])
            (same.input.widget if same else self).setFocus()
        discard(old)
        discard(self.definition)
        self.definition = None
        if self.definition_button.isChecked():
            self._toggle_definition()
        said = [
            tr("Set aside: {reason}", reason=translated(set_aside))
            if set_aside
            else tr("The server has changed this tool.")
        ]
        if dropped:
            names_text = one_line(", ".join(map(spelled_name, dropped)), 200)
            said.append(
                tr("It no longer takes these arguments: {names_text}.", names_text=names_text)
            )
        self.notice.say(" ".join(said))

    def _describe(self) -> QWidget:
        form = self.form if self.form.rows else label(tr("This tool takes no arguments."), "muted")
        return boxed(column(tool_summary(self.tool), form, spacing=16))

    def _set_pending(self, pending: Pending | None) -> None:
        self._pending = pending
        if self.run_button.hasFocus() or self.stop_button.hasFocus():
            self._body.setFocus()
        self.progress.setVisible(self.running)
        self.stop_button.setVisible(self.running)
        self.run_button.setEnabled(not self.running)

    def _follow(self, event: CallChanged) -> None:
        call = event.call
        same_tool = (call.server, call.tool) == (self.tool.server, self.tool.name)
        by_hand = same_tool and call.origin.kind == "user"
        if not (self.running and by_hand and call.state == "running"):
            return
        self._call = self._call or call.id
        if call.id == self._call:
            self.status.setText(visible(one_line(translated(call.detail), 200)) or tr("Running…"))
            if call.progress is not None:
                self.progress.setRange(0, _STEPS)
                self.progress.setValue(round(call.progress * _STEPS))

    def _ended(self, call: Call) -> None:
        self._set_pending(None)
        state = tr(STATE_LABELS[call.state])
        if call.seconds is not None:
            state = tr("{state} in {duration}", state=state, duration=duration(call.seconds))
        self.status.setText(state)
        if call.state != "done":
            self.problem.say(translated_detail(call.detail))
        if call.pieces or call.state == "done":
            self.result = ResultView(self._context, call.pieces)
            self.outcome = Comparison(
                self.result, tr("The server’s result"), tr("As Claude would get it")
            )
            answer = self._context.reader.call_answer(call.id)
            self.outcome.for_claude.set_text(answer_words(answer))
            self._outcome.addWidget(self.outcome)
        self._reveal(self.problem if self.problem.text() else self.outcome)

    def _failed(self, message: str) -> None:
        self._set_pending(None)
        self.status.setText(tr(STATE_LABELS["failed"]))
        self.problem.say(message)
        self._reveal(self.problem)

    def _toggle_definition(self) -> None:
        if not self.definition:
            text = code_block(tr("Definition"), shown_json(self.tool.definition))
            self.definition = Comparison(
                framed("well", text), tr("The server’s definition"), tr("As Claude gets it")
            )
            self._content.insertWidget(0, self.definition)
            say = self.definition.for_claude.set_text
            self._context.engine.send(
                GetOffer(self.tool.server, self.tool.name),
                lambda offer: say(shown_json(offer or tr("Claude is not offered this tool."))),
                say,
                owner=self,
            )
        shown = self.definition_button.isChecked()
        self.definition.setVisible(shown)
        self.definition_button.setText(tr("Hide definition") if shown else tr("Definition"))
        self._body.verticalScrollBar().setValue(0)

    def _reveal(self, widget: QWidget | None) -> None:
        if widget:
            # The scroll waits until the layout has made room for the widget.
            bar = self._body.verticalScrollBar()
            QTimer.singleShot(30, widget, lambda: bar.setValue(widget.y() - 80))
