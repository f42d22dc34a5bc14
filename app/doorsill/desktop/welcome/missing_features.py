"""What the provider does not offer, and what its endpoint has refused."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from doorsill.core.formats.account_words import not_offered, refusal_lines
from doorsill.core.language import tr
from doorsill.core.messages.account import (
    AccountChanged,
    ListRefusedFeatures,
    RefusedFeature,
    RetryRefusedFeatures,
)
from doorsill.core.text import visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row, show_or_hide


class MissingFeatures(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._engine = context.engine
        self.lacking = label(role="muted")
        self.refused = label(role="muted", selectable=True)
        self.retry_button = button(tr("Try these features again"), self._retry)
        self.setLayout(column(self.lacking, self.refused, row(self.retry_button, STRETCH)))
        self._show_refused([])
        self._engine.on(AccountChanged, lambda _: self.refresh(), self)

    def showEvent(self, _: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        event = self._engine.latest(AccountChanged)
        lacks = event.account.lacks if event else ()
        words = not_offered(event.account.provider, lacks) if event and lacks else ""
        show_or_hide(self.lacking, words)
        self._engine.send(ListRefusedFeatures(), self._show_refused, lambda _: None, owner=self)

    def _show_refused(self, refused: list[RefusedFeature]) -> None:
        show_or_hide(self.refused, visible("\n".join(refusal_lines(refused))) if refused else "")
        self.retry_button.setVisible(bool(refused))

    def _retry(self) -> None:
        self._engine.send(RetryRefusedFeatures(), lambda _: self.refresh(), owner=self)
