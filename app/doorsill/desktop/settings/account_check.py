"""The account check's dialog. Nothing is paid for until the user, told the cost, starts it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from doorsill.core.formats import check_words as words
from doorsill.core.language import tr, translated
from doorsill.core.messages.account_check import (
    CheckFinished,
    CheckName,
    CheckPlan,
    CheckReport,
    Finding,
    PlanAccountCheck,
    RunAccountCheck,
)
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.parts import Callout, Glyph, ScrollArea, beside, fit_screen
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row

ABOUT_CHECK = tr("Find out which features work with your account. This costs a few cents.")
_OUTCOMES = {
    "holds": tr("Works"),
    "fails": tr("Fails"),
    "unclear": tr("Unclear"),
    "skipped": tr("Skipped"),
}
_LOOKS = {
    "holds": ("check", "accent"),
    "fails": ("close", "danger"),
    "unclear": ("warning", "warning"),
    "skipped": ("denied", "muted"),
}


class AccountCheckDialog(QDialog):
    checked = Signal()  # what is set aside may have changed

    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme = context.theme
        self._request = LatestCommand(context.engine, self)
        self._checks: tuple[CheckName, ...] = ()
        self._plan_text = ""
        self._running = False
        self.findings: dict[CheckName, Finding] = {}
        self.report = ""
        self.setWindowTitle(tr("Check the account"))
        self.about = label(tr("Working out the cost…"), selectable=True)
        self.problem = Callout(context.theme, failure=True)
        self._list = ScrollArea(tr("Checks"))
        self.start_button = button(tr("Start the check"), self._start, "primary")
        self.start_button.setEnabled(False)
        self.copy_button = button(tr("Copy the report"), self._copy)
        self.copy_button.hide()
        self._close = button(tr("Close"), self.reject)
        buttons = row(self.copy_button, STRETCH, self._close, self.start_button)
        title = label(tr("Check the account"), "title")
        layout = column(title, self.about, self.problem, self._list, buttons, spacing=12, margin=24)
        self.setLayout(layout)
        fit_screen(self, 560, 600, context.theme.zoom)
        self.finished.connect(lambda: self._request.cancel())
        context.engine.on(CheckFinished, self._take_finding, self)
        self._request.send(PlanAccountCheck(), self._show_plan, self._fail)

    def _show_plan(self, plan: CheckPlan) -> None:
        self._checks, self._plan_text = plan.checks, words.plan_text(plan)
        self.about.setText(self._plan_text)
        self._show(running=False)

    def _start(self) -> None:
        self.findings = {}
        self.about.setText(self._plan_text)
        self.problem.say("")
        self.copy_button.hide()
        self._close.setFocus()
        self._show(running=True)
        self._request.send(RunAccountCheck(), self._show_report, self._fail)

    def _take_finding(self, event: CheckFinished) -> None:
        if self._running:
            self.findings[event.finding.check] = event.finding
            self._show(running=True)
            self.checked.emit()

    def _show_report(self, report: CheckReport) -> None:
        self.findings = {finding.check: finding for finding in report.findings}
        self.report = words.report_text(report)
        self.about.setText(words.summary(report))
        self.start_button.setText(tr("Check again"))
        self.copy_button.setText(tr("Copy the report"))
        self.copy_button.show()
        self._show(running=False)

    def _fail(self, problem: str) -> None:
        self.about.setVisible(bool(self._checks))
        self.problem.say(problem)
        self._show(running=False)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.report)
        self.copy_button.setText(tr("Copied"))

    def _show(self, *, running: bool) -> None:
        self._running = running
        self.start_button.setEnabled(bool(self._checks) and not running)
        self._close.setText(tr("Stop and close") if running else tr("Close"))
        current = next((name for name in self._checks if name not in self.findings), None)
        lines = column(spacing=8)
        for name in self._checks:
            finding = self.findings.get(name)
            icon, token = _LOOKS[finding.outcome] if finding else ("clock", "muted")
            state = _OUTCOMES[finding.outcome] if finding else ""
            state = tr("Checking…") if running and name == current else state
            title = label(translated(words.CHECK_NAMES[name]))
            heading = row(title, label(state, "muted"), margin=(0, 0, 12, 0), grow=[title])
            text = column(heading, spacing=2)
            if finding and (why := words.explanation(finding)):
                text.addWidget(label(why, "muted", selectable=True))
            lines.addLayout(beside(Glyph(self._theme, icon, token), text))
        self._list.fill(column(lines, STRETCH))
