"""One dialog for a long job: its progress, then its outcome."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from doorsill.core.language import tr
from doorsill.core.text import visible
from doorsill.desktop.kit.parts import Callout
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row, show_or_hide


class JobDialog(QDialog):
    def __init__(self, theme: Theme, title: str, status: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(round(520 * theme.zoom))
        self.status = label(status, selectable=True)
        self.bar = QProgressBar(textVisible=False, maximum=0)
        self.bar.setAccessibleName(title)
        self.caution = Callout(theme, most_lines=12)
        self.failure = Callout(theme, failure=True)
        self.close_button = button(tr("Cancel"), self.reject)
        self._buttons = row(STRETCH, self.close_button)
        parts = (label(title, "title"), self.status, self.bar, self.caution, self.failure)
        self.setLayout(column(*parts, None, self._buttons, spacing=12, margin=24))

    def show_progress(self, status: str, share: float) -> None:
        self.status.setText(status)
        self.bar.setMaximum(100)
        self.bar.setValue(int(share * 100))

    def show_outcome(self, lines: Sequence[str], cautions: Sequence[str] = ()) -> None:
        self.bar.hide()
        show_or_hide(self.status, visible("\n\n".join(lines)))
        self.caution.say("\n".join(cautions))
        self.close_button.setText(tr("Close"))
        self.close_button.setDefault(True)
        self.resize(self.width(), self.heightForWidth(self.width()))

    def show_failure(self, problem: str) -> None:
        self.failure.say(problem)
        self.show_outcome(())

    def offer(self, text: str, chosen: Callable[[], object]) -> None:
        """Add the button that goes on. Enter still cancels."""
        self.close_button.setText(tr("Cancel"))
        self._buttons.addWidget(button(text, chosen, "primary"))
