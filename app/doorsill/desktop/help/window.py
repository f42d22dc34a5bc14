"""The manual's window: contents or search results on the left, and a page on the right."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import (
    QDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTextBrowser,
    QTextEdit,
    QWidget,
)

from doorsill.core.language import language_code, tr
from doorsill.desktop.help import manual
from doorsill.desktop.help.shortcuts import shortcut_sheet
from doorsill.desktop.help.topics import SHORTCUTS
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.links import open_link
from doorsill.desktop.kit.parts import boxed, fit_screen
from doorsill.desktop.kit.theme import TOKENS, Theme
from doorsill.desktop.kit.widgets import column, icon_button, label, row, single_shot

ADDRESS = Qt.ItemDataRole.UserRole
PICTURE_WIDTH = 640
MOST_HIGHLIGHTS = 200
# English: a style sheet.
_SHEET = """
a[href] {{ color: {accent}; }}
h2, h3 {{ margin-top: 20px; }}
li {{ margin-bottom: 4px; }}
img {{ max-width: 100%; }}
pre {{ background-color: {sunken}; white-space: pre-wrap; }}
table {{ border-collapse: collapse; margin-top: 8px; margin-bottom: 8px; }}
td, th {{ border: 1px solid {border}; padding: 4px 8px; text-align: left; }}
th {{ background-color: {sunken}; }}
"""


class _PageView(QTextBrowser):
    def loadResource(self, _: int, name: QUrl | str) -> QImage:
        """Qt's own scaling would make the words in a picture jagged."""
        picture, ratio = QImage(str(manual.FOLDER / QUrl(name).path())), self.devicePixelRatioF()
        if picture.width() > (width := round(PICTURE_WIDTH * ratio)):
            picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            picture.setDevicePixelRatio(ratio)
        return picture


class HelpWindow(QDialog):
    def __init__(self, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme = theme
        self._sheet = manual.parse_page(SHORTCUTS, shortcut_sheet())
        self._earlier: list[tuple[str, int]] = []  # each address, and how far it was scrolled
        self.address = ""
        self._drawn = ""  # the name of the page in the view
        self._names = list({name: None for pages in manual.contents().values() for name in pages})
        self._unread = self._names[:]
        self._reading = single_shot(self, 0, self._read_ahead)
        self._reading.start()
        self.setWindowTitle(tr("Doorsill manual"))
        self.back = icon_button(icon(theme, "chevron-left"), tr("Back"), self._go_back)
        self.field = QLineEdit(placeholderText=tr("Search the manual"))
        self.field.setAccessibleName(tr("Search the manual"))
        self.entries = QListWidget()
        self.entries.setAccessibleName(tr("Contents and search results"))
        self.entries.setWordWrap(True)
        self.entries.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.nothing = label(tr("No section has all of these words. Try fewer."), "muted")
        self.view = _PageView(openLinks=False)
        self.view.setAccessibleName(tr("Page of the manual"))
        self.view.setObjectName("manual")
        self.view.document().setDocumentMargin(16)
        only_english = [label(tr("The manual is in English."), "muted")] * (language_code() != "en")
        searching = row(self.back, self.field, spacing=4)
        side = boxed(column(searching, *only_english, self.nothing, self.entries))
        side.setFixedWidth(round(250 * theme.zoom))
        self.setLayout(row(side, self.view, spacing=12, margin=16))
        fit_screen(self, 1000, 700, theme.zoom)
        self.field.textChanged.connect(self._list)
        self.field.returnPressed.connect(self.entries.setFocus)
        self.entries.currentItemChanged.connect(self._open_entry)
        self.entries.itemClicked.connect(self._open_entry)
        self.view.anchorClicked.connect(self.follow)
        theme.changed.connect(self._redraw)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.field.setFocus)
        QShortcut(QKeySequence.StandardKey.Back, self).activated.connect(self._go_back)
        if isinstance(parent, QDialog):
            parent.finished.connect(self.reject)
        self._list()

    def present(self, address: str) -> None:
        self.field.clear()
        self.show()
        self.go_to(address)
        self.raise_()
        self.activateWindow()
        self.field.setFocus()

    def go_to(self, address: str) -> None:
        if self.address and address != self.address:
            self._earlier.append((self.address, self.view.verticalScrollBar().value()))
        self._draw(address)

    def follow(self, link: QUrl) -> None:
        if link.scheme():
            open_link(self, link.toString())
        else:
            self.go_to(f"{link.path() or self.address.partition('#')[0]}#{link.fragment()}")

    def _page(self, name: str) -> manual.ManualPage:
        return self._sheet if name == SHORTCUTS else manual.read_page(name)

    def _open_entry(self, item: QListWidgetItem | None) -> None:
        if item and item.data(ADDRESS):
            self.go_to(item.data(ADDRESS))

    def _go_back(self) -> None:
        if self._earlier:
            self._draw(*self._earlier.pop())

    def _read_ahead(self) -> None:
        """Parse one page at a time, so that the first search does not pause for all of them."""
        if self._unread:
            manual.read_page(self._unread.pop())
            self._reading.start()

    def _redraw(self) -> None:
        self._drawn = ""
        self._draw(self.address, self.view.verticalScrollBar().value())

    def _draw(self, address: str, scrolled: int | None = None) -> None:
        self.address = address
        name, _, anchor = address.partition("#")
        if name != self._drawn:
            self._drawn = name
            colours = {token: self._theme.hex(token) for token in TOKENS}
            self.view.document().setDefaultStyleSheet(_SHEET.format_map(colours))
            self.view.setHtml(self._page(name).html)
            self.view.document().size()  # This lays the whole page out, so that it can be scrolled.
        self.view.verticalScrollBar().setValue(scrolled or 0)
        if scrolled is None:
            self.view.scrollToAnchor(anchor)
        self.back.setEnabled(bool(self._earlier))
        self._highlight()
        self._mark_entry()

    def _mark_entry(self) -> None:
        here = (self.address, self.address.partition("#")[0])
        rows = range(self.entries.count())
        found = (at for at in rows if self.entries.item(at).data(ADDRESS) in here)
        self.entries.blockSignals(True)
        self.entries.setCurrentRow(next(found, -1))
        self.entries.blockSignals(False)

    def _highlight(self) -> None:
        marks: list[QTextEdit.ExtraSelection] = []
        document = self.view.document()
        for word in self.field.text().split():
            found = document.find(word, QTextCursor(document))
            while not found.isNull() and len(marks) < MOST_HIGHLIGHTS:
                marks.append(mark := QTextEdit.ExtraSelection())
                mark.cursor = found
                mark.format.setBackground(self._theme.colour("accent"))
                mark.format.setForeground(self._theme.colour("window"))
                found = document.find(word, found)
        self.view.setExtraSelections(marks)

    def _list(self) -> None:
        self.entries.blockSignals(True)  # Or Qt would open each row as it removes the one before.
        self.entries.clear()
        self.entries.blockSignals(False)
        if query := self.field.text().strip():
            for section in manual.search([*map(self._page, (SHORTCUTS, *self._names))], query):
                title = self._page(section.page).sections[0].title
                words = title if title == section.title else f"{title} › {section.title}"
                self._add(words, section.address)
            if self.entries.count():  # Back does not return through each letter's first result.
                self._draw(self.entries.item(0).data(ADDRESS))
        else:
            self._add(tr("Contents"), manual.CONTENTS)
            self._add(tr("Keyboard shortcuts"), SHORTCUTS)
            for group, pages in manual.contents().items():
                self._add(group)
                for name, title in pages.items():
                    self._add(title, name)
            self._mark_entry()
        self._highlight()
        self.nothing.setVisible(not self.entries.count())

    def _add(self, words: str, address: str = "") -> None:
        """An entry without an address is a heading."""
        item = QListWidgetItem(words, self.entries)
        item.setData(ADDRESS, address)
        if not address:
            item.setFlags(Qt.ItemFlag.NoItemFlags)
            font = item.font()
            font.setBold(True)
            item.setFont(font)
