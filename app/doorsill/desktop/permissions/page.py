"""The Permissions page: what has been granted, and a way to take it back."""

import time

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from doorsill.core.calls import CallChanged
from doorsill.core.rules import ListRules, RemoveRule, Rule, RulesChanged
from doorsill.core.text import visible
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import Pending
from doorsill.desktop.forms.parts import EmptyState, boxed
from doorsill.desktop.forms.rows import Row, RowList
from doorsill.desktop.permissions.wording import last_use, what, where
from doorsill.desktop.theme import COLUMN_WIDTH
from doorsill.desktop.widgets import button, centred, column, label, row

_ICONS = {"allow": "check", "ask": "shield", "deny": "denied"}


class PermissionsPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._engine = context.engine
        self._rows: list[Row] = []
        self._loading: Pending | None = None
        self.setAccessibleName("Permissions")
        self.filter = QLineEdit(placeholderText="Filter by tool, server or chat")
        self.filter.setAccessibleName("Filter permissions")
        self.filter.textChanged.connect(self._show_rows)
        self.withdraw = button("Withdraw", self._withdraw)
        self.withdraw.setAccessibleName("Withdraw the selected permissions")
        self.list = RowList(context.theme, "Permissions")
        self.list.setSelectionMode(RowList.SelectionMode.ExtendedSelection)
        self.list.selection_changed.connect(self._enable_withdrawal)
        self.list.removal_requested.connect(self._withdraw)
        self.empty = EmptyState()
        self._tools = boxed(row(self.filter, self.withdraw))
        about = label(
            "Doorsill asks before every tool call, except as listed here. "
            "Select a line and withdraw it to be asked again.",
            "muted",
        )
        titles = column(label("Permissions", "title"), about, spacing=4)
        layout = column(titles, self._tools, self.list, self.empty, spacing=12, margin=16)
        layout.setStretch(2, 1)
        layout.setStretch(3, 1)
        self.setLayout(centred(boxed(layout), COLUMN_WIDTH))
        self._show_rows()
        self.empty.say("Loading…", "Your permissions will be listed here in a moment.")
        self._engine.on(RulesChanged, lambda _: self._load(), self)
        self._engine.on(CallChanged, self._note_use, self)
        self._engine.started.connect(self._load)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._load()

    def _note_use(self, event: CallChanged) -> None:
        if event.call.state not in ("waiting", "running"):
            self._load()

    def _load(self) -> None:
        if self.isVisible():
            if self._loading:
                self._loading.cancel()
            self._loading = self._engine.send(ListRules(), self._loaded, self._failed, owner=self)

    def _loaded(self, rules: list[Rule]) -> None:
        now = time.time()
        ordered = sorted(rules, key=lambda rule: (rule.chat is not None, rule.server, rule.tool))
        self._rows = [
            Row(str(rule.id), what(rule), where(rule), _ICONS[rule.effect], last_use(rule, now))
            for rule in ordered
        ]
        self._show_rows()

    def _failed(self, message: str) -> None:
        self._loaded([])
        self.empty.say("The permissions could not be listed", visible(message), "Retry", self._load)

    def _show_rows(self) -> None:
        words = self.filter.text().casefold().split()
        rows = [
            item
            for item in self._rows
            if all(word in f"{item.title} {item.detail}".casefold() for word in words)
        ]
        self.list.set_rows(rows)
        self.list.setVisible(bool(rows))
        self.empty.setVisible(not rows)
        self._tools.setVisible(bool(self._rows))
        self._enable_withdrawal()
        if self._rows:
            self.empty.say("Nothing matches", "Try another word.", "Show all", self.filter.clear)
        else:
            self.empty.say(
                "Nothing is allowed in advance",
                "When Claude wants a tool, choose “Allow for this chat” or “Always allow”, "
                "and it will be listed here.",
            )

    def _enable_withdrawal(self) -> None:
        chosen = len(self.list.selected_keys())
        self.withdraw.setEnabled(chosen > 0)
        self.withdraw.setText(f"Withdraw {chosen}" if chosen > 1 else "Withdraw")

    def _withdraw(self) -> None:
        for key in self.list.selected_keys():
            self._engine.send(RemoveRule(int(key)))
