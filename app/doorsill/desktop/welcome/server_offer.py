"""The first server: the bundled one for notes, or the way to any other."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from doorsill.core.language import marked, tr, tr_plural, translated
from doorsill.core.messages.directory import ListDirectory, Listing
from doorsill.core.messages.server_setup import FindImports, ImportSource
from doorsill.core.messages.servers import AddServer
from doorsill.core.text import visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row, show_or_hide

OFFER = marked(
    "Servers give Claude tools, and each call waits for your yes. The built-in "
    "notes server reads and writes Markdown files in {folder} and nowhere else."
)


class ServerOffer(QWidget):
    other_requested = Signal()
    import_requested = Signal()
    skipped = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._engine = context.engine
        self._notes: AddServer | None = None
        self.words = label(tr(OFFER, folder=tr("one folder")), "muted")
        self.problem = label(role="error", selectable=True)
        self.add_button = button(tr("Add notes"), self._add, "primary")
        self.add_button.setEnabled(False)  # until the folder can be shown
        other = button(tr("Add another…"), self.other_requested.emit)
        skip = button(tr("Not now"), self.skipped.emit, "quiet")
        self.import_button = button(tr("Import…"), self.import_requested.emit)
        self.found = label()
        buttons = row(self.add_button, self.import_button, other, STRETCH, skip)
        self.setLayout(column(self.words, self.found, buttons, self.problem))
        self.import_button.hide()
        self.found.hide()
        self.problem.hide()
        self._engine.send(ListDirectory(("notes",)), self._offer, self._show_outcome, owner=self)
        self._engine.send(FindImports(), self._offer_import, lambda _: None, owner=self)

    def _offer_import(self, sources: list[ImportSource]) -> None:
        if count := sum(source.servers for source in sources):
            hosts = ", ".join(dict.fromkeys(source.host for source in sources))
            self.found.setText(
                tr_plural(
                    "You can also import {count} server from {hosts}.",
                    "You can also import {count} servers from {hosts}.",
                    count,
                    hosts=hosts,
                )
            )
            self.found.show()
            self.import_button.show()

    def _offer(self, listings: list[Listing]) -> None:
        from doorsill.core.formats.rule_words import short_path
        from doorsill.directory.filling import fill

        (notes,) = listings
        entry = fill(notes, {blank.name: blank.default for blank in notes.blanks})
        self._notes = AddServer(notes.name, entry)
        self.words.setText(tr(OFFER, folder=", ".join(map(short_path, entry["roots"]))))
        self._show_outcome("")

    def _add(self) -> None:
        if self._notes:
            self.add_button.setEnabled(False)
            self._engine.send(
                self._notes, lambda _: self._show_outcome(""), self._show_outcome, owner=self
            )

    def _show_outcome(self, problem: str) -> None:
        self.add_button.setEnabled(self._notes is not None)
        show_or_hide(self.problem, visible(translated(problem)))
