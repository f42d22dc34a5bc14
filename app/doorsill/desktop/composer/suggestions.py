"""`@` for a resource and `/` for a skill or prompt: a list above the composer, driven by typing."""

import re
from typing import NamedTuple

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QWidget

from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.servers import Catalog
from doorsill.core.messages.skills import ListSkills, SkillListing
from doorsill.desktop.composer.box import Composer
from doorsill.desktop.composer.catalogs import FetchedCatalogs
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.choices import ChoiceList, ChoiceStyle
from doorsill.desktop.kit.widgets import ENTER_KEYS, ElidedLabel, column
from doorsill.desktop.servers.argument_dialog import ArgumentDialog
from doorsill.desktop.servers.item_words import address_of, description_of, place_of

MOST_ROWS = 8
# Neither matches inside an e-mail address, and a second slash makes it a path.
_MENTION = re.compile(r"(?:^|(?<=\s))@[^\s@]{0,200}$")
_COMMAND = re.compile(r"/[^\s/]{0,200}")
_WORD_EDGES = str.maketrans("-_.:", "    ")
_PICKS = (*ENTER_KEYS, Qt.Key.Key_Tab)
_STEPS: dict[int, int] = {
    Qt.Key.Key_Up: -1,
    Qt.Key.Key_Down: 1,
    Qt.Key.Key_PageUp: -MOST_ROWS,
    Qt.Key.Key_PageDown: MOST_ROWS,
}


class Suggestion(NamedTuple):
    """A resource, resource template or prompt of one server, or a skill."""

    server: str
    item: JsonObject  # in MCP's own spelling
    is_skill: bool = False

    @property
    def address(self) -> str:
        return address_of(self.item)

    @property
    def title(self) -> str:
        return str(self.item.get("title") or self.item.get("name") or self.address)


def _look(offer: Suggestion) -> ChoiceStyle:
    if offer.address:
        icon = "file" if "uri" in offer.item else "edit"
        # An address means little to most people, and one with {blanks} nothing.
        if "uri" not in offer.item:
            unless_described = tr("You fill in the details next")
        else:
            unless_described = place_of(offer.address) if offer.address != offer.title else ""
        detail = description_of(offer.item) or unless_described
        return ChoiceStyle(offer.title, detail, offer.server, icon)
    about = description_of(offer.item) or offer.item.get("title") or ""
    icon = "book" if offer.is_skill else "chat"
    return ChoiceStyle(f"/{offer.item.get('name')}", str(about), offer.server, icon)


class _SearchIndex:
    """One server's resources or prompts, or the skills, with the text that each is found by."""

    def __init__(self, offers: list[Suggestion], sign: str, catalog: Catalog | None = None) -> None:
        self.catalog = catalog
        self._sign = sign
        self._offers = offers
        self._texts: list[str] = []

    @classmethod
    def of_server(cls, server: str, catalog: Catalog, sign: str) -> "_SearchIndex":
        items = catalog.prompts if sign == "/" else (*catalog.templates, *catalog.resources)
        return cls([Suggestion(server, item) for item in items], sign, catalog)

    def matching(self, query: str) -> list[Suggestion]:
        if not query:
            return self._offers
        self._texts = self._texts or [self._folded(_words(offer)) for offer in self._offers]
        wanted = self._folded(query)
        return [o for o, text in zip(self._offers, self._texts, strict=True) if wanted in text]

    def _folded(self, text: str) -> str:
        # A prompt matches only from the start of a word, so that "/etc" does not find "fetch".
        return (
            f" {text.casefold().translate(_WORD_EDGES)}" if self._sign == "/" else text.casefold()
        )


def _words(offer: Suggestion) -> str:
    get = offer.item.get
    if offer.is_skill:
        return str(get("name"))
    return f"{offer.server}:{get('name') or ''} {get('title') or ''} {offer.address}"


class Suggestions(QFrame):
    """Takes keys only while it lists something, so that anything else can be typed and sent."""

    resource_picked = Signal(str, str, str)  # server, address and name
    prompt_picked = Signal(str, str, object)  # server, name and arguments

    def __init__(
        self, context: Context, catalogs: FetchedCatalogs, composer: Composer, page: QWidget
    ) -> None:
        super().__init__(page)
        self._context = context
        self._catalogs = catalogs
        self._composer = composer
        self._editor = editor = composer.editor
        self._indexes: dict[tuple[str, str], _SearchIndex] = {}
        self._skills = _SearchIndex([], "/")
        self._listing = LatestCommand(context.engine, self)
        self._skills_project = ""
        self._start: int | None = None  # where the sign was typed
        self._shown = ""
        self.list = ChoiceList(context.theme, tr("Suggestions"), _look)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.clicked.connect(self._pick_clicked)
        self.hint = ElidedLabel(role="muted")
        self.hint.setContentsMargins(8, 4, 8, 4)
        self.setProperty("role", "card")
        self.setLayout(column(self.list, self.hint, spacing=0, margin=4))
        self.hide()
        editor.installEventFilter(self)
        composer.installEventFilter(self)
        editor.cursorPositionChanged.connect(self._follow_text)
        catalogs.changed.connect(self._refresh)

    def begin(self) -> None:
        """Open the list for the "@" or "/" just typed, unless it is part of other text."""
        if not self._typed():  # else it is a slash in the address that is being looked for
            self._start, self._shown = self._editor.textCursor().position() - 1, ""
            if self._typed() == "/":
                self._list_skills()
            self._refresh()

    def dismiss(self) -> None:
        self._start = None
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self._start is None:
            return False
        if event.type() in (QEvent.Type.Move, QEvent.Type.Resize):
            self._place()
        elif event.type() == QEvent.Type.FocusOut:
            self.dismiss()
        elif watched is self._editor and isinstance(event, QKeyEvent) and self._wants(event):
            event.accept()  # also keeps the window's shortcuts from taking the key
            if event.type() == QEvent.Type.KeyPress:
                self._press(event.key())
            return True
        return False

    def _list_skills(self) -> None:
        """List the skills for each "/", as another program may have changed their folders."""
        if self._skills_project != self._catalogs.project:
            self._skills_project, self._skills = self._catalogs.project, _SearchIndex([], "/")
        command = ListSkills(self._skills_project)
        self._listing.send(command, self._take_skills, lambda _: self._take_skills(SkillListing()))

    def _take_skills(self, listing: SkillListing) -> None:
        offers = [
            Suggestion(tr("Skill"), {"name": skill.name, "description": skill.description}, True)
            for skill in listing.skills
            if skill.on and not skill.problem
        ]
        self._skills = _SearchIndex(offers, "/")
        self._refresh()

    def _wants(self, event: QKeyEvent) -> bool:
        modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if self.isHidden() or modifiers or self._editor.composing:
            return False
        steers = event.key() in _PICKS or event.key() in _STEPS
        return event.key() == Qt.Key.Key_Escape or (steers and bool(self.list.items))

    def _press(self, key: int) -> None:
        if key in _STEPS:
            self.list.go_to(self.list.currentIndex().row() + _STEPS[key])
        elif key in _PICKS:
            self._pick(self.list.current)
        else:
            self.dismiss()

    def _typed(self) -> str:
        """The text from the "@" or "/" to the cursor, or "" if that is no longer a query."""
        cursor = self._editor.textCursor()
        if self._start is None or cursor.hasSelection() or cursor.position() <= self._start:
            return ""
        cursor.setPosition(max(0, self._start - 1), QTextCursor.MoveMode.KeepAnchor)
        text = cursor.selectedText()
        if not self._start:
            return text if _COMMAND.fullmatch(text) or _MENTION.match(text) else ""
        return text[1:] if _MENTION.match(text, 1) else ""

    def _follow_text(self) -> None:
        if self._start is not None and self._typed() != self._shown:
            self._refresh()

    def _refresh(self) -> None:
        if not (typed := self._typed()):
            self.dismiss()
            return
        sign, query = typed[0], typed[1:]
        offers = [*self._skills.matching(query)] if sign == "/" else []
        offers.sort(key=lambda offer: not offer.title.startswith(query.casefold()))
        for server, catalog in self._catalogs.ready().items():
            index = self._indexes.get((server, sign))
            if not index or index.catalog is not catalog:
                index = self._indexes[server, sign] = _SearchIndex.of_server(server, catalog, sign)
            offers += index.matching(query)
        # A catalog that arrives must not change what Enter is about to pick.
        kept = self.list.current if typed == self._shown else None
        self.list.show_items(offers, offers.index(kept) if kept and kept in offers else 0)
        self._shown = typed
        self.hint.setText(self._hint(sign, offers))
        self.list.setVisible(bool(offers))
        self._place()
        self.setVisible(bool(offers) or not query)
        self.raise_()

    def _hint(self, sign: str, offers: list[Suggestion]) -> str:
        """The window calls MCP's resources items, and its prompts templates."""
        if not offers:
            if self._catalogs.loading or (sign == "/" and self._listing.waiting):
                return tr("Loading…")
            if sign == "/":
                return tr("There are no skills or templates yet. Add some under Skills or Servers.")
            return tr("No server has anything to attach. The paper clip attaches a file.")
        if sign == "@":
            items = tr_plural("{count} item", "{count} items", len(offers))
            return f"{items} · {tr('type to filter · Enter attaches · Esc closes')}"
        skills = sum(offer.is_skill for offer in offers)
        templates = len(offers) - skills
        facts = (
            tr_plural("{count} skill", "{count} skills", skills) if skills else "",
            tr_plural("{count} template", "{count} templates", templates) if templates else "",
            tr("type to filter · Enter picks · Esc closes"),
        )
        return " · ".join(filter(None, facts))

    def _place(self) -> None:
        page = self.parentWidget()
        corner = self._composer.mapTo(page, QPoint()) if page else QPoint()
        rest, step = self.hint.sizeHint().height() + 10, self.list.row_height
        rows = min(len(self.list.items), MOST_ROWS, max(1, (corner.y() - rest - 12) // step))
        self.list.setFixedHeight(rows * step)
        height = rows * step + rest
        self.setFixedSize(self._composer.width(), height)
        self.move(corner.x(), corner.y() - height - 6)

    def _pick_clicked(self, index: QModelIndex) -> None:
        self._pick(self.list.items[index.row()])

    def _pick(self, offer: Suggestion) -> None:
        cursor = self._editor.textCursor()
        cursor.setPosition(self._start or 0, QTextCursor.MoveMode.KeepAnchor)
        self.dismiss()
        cursor.removeSelectedText()
        if offer.is_skill:  # The engine adds the skill to a message that begins with its name.
            cursor.insertText(f"/{offer.item['name']} ")
        elif "uriTemplate" in offer.item or offer.item.get("arguments"):
            dialog = ArgumentDialog(
                self._context, self.window(), offer.server, offer.item, self._catalogs.project
            )
            dialog.filled.connect(lambda filled: self._use(offer, filled))
            dialog.finished.connect(self._editor.activateWindow)
            dialog.open()
        else:
            self._use(offer, offer.address or {})

    def _use(self, offer: Suggestion, filled: str | dict[str, str]) -> None:
        if isinstance(filled, str):
            self.resource_picked.emit(offer.server, filled, offer.title)
        else:
            self.prompt_picked.emit(offer.server, offer.item["name"], filled)
