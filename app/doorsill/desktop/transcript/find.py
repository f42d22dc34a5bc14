"""Find within a chat: over the store, newest first, a few milliseconds at a time."""

import re
import time
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from doorsill.core.language import figure, tr
from doorsill.core.markdown.blocks import Block
from doorsill.core.markdown.plain import searchable_text
from doorsill.core.messages.chats import Message, Text, Thinking
from doorsill.desktop.context import Context
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import boxed
from doorsill.desktop.kit.widgets import ENTER_KEYS, centred, icon_button, label, row
from doorsill.desktop.transcript.model import ChatModel, split
from doorsill.desktop.transcript.rows import RowPosition
from doorsill.desktop.transcript.scroller import MARGIN

PAGE = 32
SLICE_SECONDS = 0.004
MAX_HITS = 10_000


class FindMatch(NamedTuple):
    place: RowPosition
    number: int  # among the matches in its row


class _BaseLetters(dict[int, int]):
    """Maps each character to one lower-case letter without accents, so that offsets are kept."""

    def __missing__(self, code: int) -> int:
        base, *rest = list(unicodedata.normalize("NFD", chr(code).casefold()[0]))
        accented = all("\u0300" <= mark <= "\u036f" for mark in rest)
        self[code] = ord(base) if accented else code
        return self[code]


_BASES = _BaseLetters()


class SearchPattern:
    """Text to look for, ignoring case and accents."""

    def __init__(self, *phrases: str) -> None:
        plain = (unicodedata.normalize("NFC", p).translate(_BASES) for p in phrases if p.strip())
        spelled = ("".join(f"{re.escape(char)}[\u0300-\u036f]*" for char in p) for p in plain)
        self._pattern = re.compile("|".join(spelled) or "(?!)")

    def count(self, text: str) -> int:
        return len(
            self._pattern.findall(text.lower() if text.isascii() else text.translate(_BASES))
        )

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the pattern occurs, in UTF-16 units as Qt counts."""

        def units(at: int) -> int:
            return at if text.isascii() else len(text[:at].encode("utf-16-le", "replace")) // 2

        found = self._pattern.finditer(text.translate(_BASES))
        return [(units(match.start()), units(match.end())) for match in found]

    def hits(self, message: Message) -> Iterator[FindMatch]:
        for number, part in enumerate(message.parts):
            if not isinstance(part, Text | Thinking):
                continue
            if self.count(part.text) or self.count(searchable_text(Block("prose", part.text))):
                for index, block in enumerate(split(message, part.text)):
                    place = RowPosition(message.position, (number, index))
                    yield from (
                        FindMatch(place, n) for n in range(self.count(searchable_text(block)))
                    )


class FindBar(QWidget):
    changed = Signal()  # the pattern or the current hit
    closed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._reader = context.reader
        self._model: ChatModel | None = None
        self.pattern: SearchPattern | None = None
        self._hits: list[FindMatch] = []  # newest first
        self._at = 0
        self._unread = 0  # messages before this position are still to be searched
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._search)
        self.field = QLineEdit(placeholderText=tr("Find in this chat"), maxLength=200)
        self.field.setAccessibleName(tr("Find in this chat"))
        self.field.textChanged.connect(self._restart)
        self.field.installEventFilter(self)
        self.tally = label(role="muted", wrap=False)
        self.tally.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.tally.setMinimumWidth(self.fontMetrics().horizontalAdvance("100 of 1,000+"))
        theme = context.theme
        older = icon_button(icon(theme, "chevron-up"), tr("Earlier match"), lambda: self._step(1))
        newer = icon_button(icon(theme, "chevron-down"), tr("Later match"), lambda: self._step(-1))
        close = icon_button(icon(theme, "close"), tr("Close"), self.dismiss)
        self.controls = (self.field, older, newer, close)
        bar = boxed(row(self.field, self.tally, older, newer, close, spacing=4))
        self._bar, self._theme = bar, theme
        theme.zoomed.connect(self._follow_zoom)
        self.setLayout(centred(bar, theme.column_width, margin=(MARGIN, 8, MARGIN, 8)))

    @property
    def hit(self) -> FindMatch | None:
        return self._hits[self._at] if self._hits else None

    def open(self, model: ChatModel) -> None:
        self._model = model
        self.show()
        self.field.setFocus()
        self.field.selectAll()
        self._restart()

    def dismiss(self) -> None:
        self._timer.stop()
        self.pattern, self._hits, self._model = None, [], None
        self.closed.emit()
        self.hide()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        keys = (Qt.Key.Key_Escape, *ENTER_KEYS)
        if not isinstance(event, QKeyEvent) or event.key() not in keys:
            return False
        event.accept()  # also keeps the window's shortcuts from taking the key
        if event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.dismiss()
            else:
                self._step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        return True

    def _follow_zoom(self) -> None:
        self._bar.setMaximumWidth(self._theme.column_width)

    def _restart(self) -> None:
        text = self.field.text()
        self.pattern = SearchPattern(text) if text.strip() else None
        self._hits, self._at = [], 0
        self._unread = self._model.length if self._model and self.pattern else 0
        self._timer.start(0)
        self.changed.emit()

    def _search(self) -> None:
        deadline, had_hits = time.monotonic() + SLICE_SECONDS, bool(self._hits)
        while self._model and self.pattern and self._unread and time.monotonic() < deadline:
            start = max(0, self._unread - PAGE)
            messages = self._reader.messages(self._model.chat, start, self._unread - start)
            self._hits += reversed([hit for m in messages for hit in self.pattern.hits(m)])
            self._unread = start
        if not self._unread or len(self._hits) >= MAX_HITS:
            self._timer.stop()
        self._count()
        if self._hits and not had_hits:
            self.changed.emit()

    def _step(self, step: int) -> None:
        if self._hits:
            self._at = (self._at + step) % len(self._hits)
            self._count()
            self.changed.emit()

    def _count(self) -> None:
        if self._hits:
            self.tally.setText(
                tr(
                    "{number} of {total}",
                    number=figure(f"{self._at + 1:,}"),
                    total=figure(f"{len(self._hits):,}"),
                )
                + "+" * bool(self._unread)
            )
        else:
            self.tally.setText(tr("No matches") if self.pattern and not self._unread else "")
