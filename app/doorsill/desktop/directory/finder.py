"""The first page of the Add dialog: one box to search the directory or to paste into."""

from collections.abc import Container, Sequence

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from doorsill.core.language import tr, translated
from doorsill.core.messages.directory import (
    ListDirectory,
    Listing,
    ReadServerJson,
    RegistryResults,
    SearchRegistry,
)
from doorsill.core.messages.servers import ParseServerText
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.parts import EmptyState
from doorsill.desktop.kit.picker import Picker
from doorsill.desktop.kit.rows import ListRow, RowList
from doorsill.desktop.kit.text import GrowingEdit
from doorsill.desktop.kit.widgets import button, column, label, row, show_or_hide
from doorsill.directory.search import looks_pasted, search

_LIST_KEYS = (Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_PageDown, Qt.Key.Key_PageUp)


class ServerFinder(QWidget):
    chosen = Signal(object)  # a `Listing`
    pasted = Signal(object)  # a list of `ServerDraft`s
    changed = Signal()
    failed = Signal(str)

    def __init__(self, context: Context, taken: Container[str]) -> None:
        super().__init__()
        self._engine, self._taken = context.engine, taken
        self._asking = LatestCommand(context.engine, self)
        self._directory: list[Listing] | None = None
        self._unreviewed: Sequence[Listing] = ()  # from a registry, or from a pasted server.json
        self._shown: dict[str, Listing] = {}
        self._entered_early = False
        self._categories: list[str] = []
        self.box = GrowingEdit(most_lines=8)
        self.box.setAccessibleName(tr("Search, or paste a server"))
        self.box.setPlaceholderText(tr("Search by name, or paste a server’s setup text"))
        self.box.submitted.connect(self.go_on)
        self.box.textChanged.connect(self._start_again)
        self.box.installEventFilter(self)
        self.category = Picker(tr("Category"))
        self.category.setMinimumContentsLength(16)
        self.category.offer([tr("All categories")])
        self.category.activated.connect(self._draw)
        self.list = RowList(context.theme, tr("Servers to add"))
        self.list.opened.connect(lambda key: self.chosen.emit(self._shown[key]))
        self.list.selection_changed.connect(self.changed)
        self.empty = EmptyState()
        self.ask_registry = button(tr("Search the registry too"), self._search_registry, "quiet")
        self.note = label(role="muted")
        self._results = QStackedWidget()
        self._results.addWidget(self.empty)
        self._results.addWidget(self.list)
        top = row(self.box, self.category, grow=[self.box])
        top.setAlignment(self.category, Qt.AlignmentFlag.AlignTop)
        parts = (top, self._results, self.note, row(self.ask_registry, None))
        self.setLayout(column(*parts, grow=[self._results]))
        self.setFocusProxy(self.box)
        self._load()

    @property
    def can_go_on(self) -> bool:
        return bool(self.list.selected_keys()) or looks_pasted(self.box.text())

    def go_on(self) -> None:
        if keys := self.list.selected_keys():
            self.chosen.emit(self._shown[keys[0]])
        elif looks_pasted(self.box.text()):
            self._asking.send(ReadServerJson(self.box.text()), self._offer_ways, self.failed.emit)
        else:
            self._entered_early = self._directory is None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The arrow keys move through the results while the user stays in the box."""
        pressed = event.type() == QEvent.Type.KeyPress
        if pressed and isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS and self._shown:
            return QApplication.sendEvent(self.list, event)
        return super().eventFilter(watched, event)

    def _load(self) -> None:
        def fail(message: str) -> None:
            self.empty.say(tr("The list could not be loaded"), message, tr("Retry"), self._load)

        self._draw()
        self._engine.send(ListDirectory(), self._take_directory, fail, owner=self)

    def _take_directory(self, listings: list[Listing]) -> None:
        self._directory = listings
        self._categories = list(dict.fromkeys(each.category for each in listings))
        self.category.offer([tr("All categories"), *map(translated, self._categories)])
        if looks_pasted(self.box.text()):
            return  # Drawing again would wipe what has been said about the pasted text.
        self._draw()
        if self._entered_early:
            self.go_on()

    def _start_again(self) -> None:
        self._asking.cancel()
        self._unreviewed, self._entered_early = (), False
        self.category.setCurrentIndex(0)  # A name is looked for in every category.
        self._draw()

    def _draw(self, *_: object, note: str = "") -> None:
        text = self.box.text().strip()
        is_pasted = looks_pasted(text)
        found = [] if is_pasted else search(self._directory or (), text)
        if (place := self.category.currentIndex()) > 0:
            found = [each for each in found if each.category == self._categories[place - 1]]
        self._shown = {each.name: each for each in found}
        self._shown |= {f"unreviewed/{n}": each for n, each in enumerate(self._unreviewed)}
        self.list.set_rows([self._row(key, each) for key, each in self._shown.items()])
        self.list.clearSelection()
        self.list.scrollToTop()
        if text and self._shown:
            self.list.select(next(iter(self._shown)))
        self._results.setCurrentWidget(self.list if self._shown else self.empty)
        self._explain_nothing(text, is_pasted)
        has_registry = bool(self._engine.settings.registry_url)
        self.ask_registry.setVisible(has_registry and bool(text) and not is_pasted and not note)
        self.category.setVisible(not is_pasted)
        show_or_hide(self.note, note)
        self.changed.emit()

    def _explain_nothing(self, text: str, is_pasted: bool) -> None:
        if is_pasted:
            self.empty.say(
                tr("Ready to read this"), tr("Continue shows it in full. Nothing starts yet.")
            )
        elif self._directory is None:
            self.empty.say(
                tr("Loading…"), tr("Well-known servers will be listed here in a moment.")
            )
        else:
            self.empty.say(
                tr("Nothing here matches “{text}”", text=visible(one_line(text, 40))),
                tr(
                    "If the service has an MCP server, paste the address, command or JSON from "
                    "its documentation into the box."
                ),
                tr("Use it as a command"),
                self._read_as_entry,
            )

    def _row(self, key: str, listing: Listing) -> ListRow:
        glyph = "globe" if "url" in listing.entry else "computer"
        if not listing.reviewed:
            detail = f"{listing.maker} · {translated(listing.obstacle) or listing.summary}"
            return ListRow(key, listing.title, detail, glyph, tr("Unreviewed"), "warning")
        note = tr("Added") if listing.name in self._taken else translated(listing.category)
        return ListRow(key, translated(listing.title), translated(listing.summary), glyph, note)

    def _offer_ways(self, listings: list[Listing]) -> None:
        if not listings:
            self._read_as_entry()
        elif len(listings) == 1:
            self.chosen.emit(listings[0])
        else:
            self._unreviewed = listings
            self._draw(note=tr("This server can be added in several ways. Choose one."))

    def _read_as_entry(self) -> None:
        self._asking.send(ParseServerText(self.box.text()), self.pasted.emit, self.failed.emit)

    def _search_registry(self) -> None:
        def show(results: RegistryResults) -> None:
            self._unreviewed = results.listings
            if not results.complete:
                note = tr("The registry has more results than these. Type a more exact name.")
            elif results.listings:
                note = tr("Doorsill has not reviewed the registry’s results.")
            else:
                note = tr("The registry has no server with that name.")
            self._draw(note=note)

        def fail(message: str) -> None:
            self._draw()
            self.failed.emit(message)

        self.box.setFocus()
        self._draw(note=tr("Searching the registry…"))
        self._asking.send(SearchRegistry(self.box.text().strip()), show, fail)
