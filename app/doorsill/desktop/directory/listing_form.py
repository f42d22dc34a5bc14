"""A listing about to be added: what it is, what the user must give, and all that it will run."""

from contextlib import suppress

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLayout, QLineEdit, QWidget

from doorsill.core.errors import ConfigError
from doorsill.core.language import tr, translated
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.directory import Listing
from doorsill.core.messages.servers import AddServer
from doorsill.desktop.directory.blank_row import BlankRow
from doorsill.desktop.forms.form import scroll_to
from doorsill.desktop.kit.links import open_link
from doorsill.desktop.kit.parts import Callout, Glyph, beside, framed
from doorsill.desktop.kit.text import TextBlock
from doorsill.desktop.kit.theme import Theme, code_font
from doorsill.desktop.kit.widgets import button, column, label, row
from doorsill.directory import words
from doorsill.directory.filling import fill, secrets_of


class ListingForm(QWidget):
    submitted = Signal()
    changed = Signal()

    def __init__(self, theme: Theme, listing: Listing, name: str) -> None:
        super().__init__()
        self.listing = listing
        self.runtimes = listing.runtimes
        self.name = QLineEdit(name)
        self.name.setAccessibleName(tr("Name"))
        self.name.returnPressed.connect(self.submitted)
        self.blanks = {blank.name: BlankRow(blank) for blank in listing.blanks}
        self.preview = TextBlock(tr("Command or address"), font=code_font())
        self.warning = Callout(theme, "" if listing.reviewed else translated(words.UNREVIEWED))

        layout = column(self.warning, spacing=16, margin=(0, 0, 4, 0))
        summary = translated(listing.summary) if listing.reviewed else listing.summary
        layout.addLayout(column(TextBlock(tr("Summary"), summary), _table(words.facts(listing))))
        if listing.steps:
            layout.addLayout(self._steps())
        for blank in self.blanks.values():
            layout.addWidget(blank)
            blank.submitted.connect(self.submitted)
            blank.changed.connect(self._show_preview)
            blank.changed.connect(self.changed)
        heading = label(tr("Address") if "url" in listing.entry else tr("Runs"), "heading")
        effect = beside(Glyph(theme, "info"), label(words.confinement(listing.entry), "muted"))
        layout.addLayout(column(heading, framed("well", self.preview, margin=8), effect, spacing=6))
        layout.addLayout(column(label(tr("Name in Doorsill"), "heading"), self.name, spacing=6))
        if provenance := words.provenance(listing):
            source = button(
                tr("Open the source…"), lambda: open_link(self, listing.source), "quiet"
            )
            source.setToolTip(listing.source)
            note = label(provenance, "muted")
            layout.addLayout(row(note, source, grow=[note]))
        self.setLayout(layout)
        self._show_preview()
        # Focusing a field below the steps would scroll them out of sight.
        needed = [b for b in self.blanks.values() if not b.blank.optional and not b.text()]
        self.first_field = needed[0] if needed and not listing.steps else None

    def command(self) -> AddServer | None:
        """Returns None if a field is marked as wrong. Other mistakes raise `ConfigError`."""
        checked = {name: blank.value() for name, blank in self.blanks.items()}
        if wrong := [self.blanks[name] for name, value in checked.items() if value is None]:
            wrong[0].setFocus()
            scroll_to(wrong[0])
            return None
        values = {name: value or "" for name, value in checked.items()}
        entry = fill(self.listing, values)
        return AddServer(self.name.text().strip(), entry, secrets_of(self.listing, values))

    def launch(self) -> JsonObject:
        """The entry as it now stands, or nothing if it would be refused."""
        with suppress(ConfigError):
            return fill(self.listing, {name: blank.text() for name, blank in self.blanks.items()})
        return {}

    def _show_preview(self) -> None:
        entry = self.launch()
        self.preview.set_text(words.launch_preview(entry) if entry else "")

    def _steps(self) -> QLayout:
        steps = {
            f"{number}.": translated(step) for number, step in enumerate(self.listing.steps, 1)
        }
        link = self.listing.steps_link
        start = button(tr("Open the page for this…"), lambda: open_link(self, link), "quiet")
        start.setToolTip(link)
        heading = row(label(tr("Register an app first"), "heading", wrap=False), None, start)
        return column(heading, _table(steps), spacing=6)


def _table(lines: dict[str, str]) -> QLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setHorizontalSpacing(12)
    grid.setVerticalSpacing(4)
    grid.setColumnStretch(1, 1)
    for number, (title, text) in enumerate(lines.items()):
        grid.addWidget(label(title, "muted", wrap=False), number, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(label(text, selectable=True, shrinks=True), number, 1)
    return grid
