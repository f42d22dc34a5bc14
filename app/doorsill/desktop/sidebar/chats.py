"""The chats, newest first under date headings, read a page at a time."""

from datetime import date

from PySide6.QtCore import Signal

from doorsill.core.chats import Chat, ChatChanged
from doorsill.core.settings import SettingsChanged
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.sidebar.rows import Row, RowList

PAGE = 80
RECENT = ((0, "Today"), (1, "Yesterday"), (7, "Previous 7 days"), (30, "Previous 30 days"))


def date_heading(day: date, today: date) -> str:
    age = (today - day).days
    return next((name for days, name in RECENT if age <= days), None) or f"{day:%B %Y}"


class ChatList(RowList):
    refreshed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context.theme, "Chats")
        self._reader = context.reader
        self._wanted = PAGE
        self._chats: list[Chat] = []
        self._plain_rows: list[Row] = []
        self._today = date.today()
        self._working: set[str] = set()
        self._waiting: set[str] = set()
        self.verticalScrollBar().valueChanged.connect(self._read_ahead)
        context.engine.started.connect(self.refresh)
        context.engine.on(ChatChanged, lambda _: self.refresh(), self)
        # By this event the engine has migrated a database that could not be read before.
        context.engine.on(SettingsChanged, lambda _: self.refresh(), self)
        self.refresh()

    def refresh(self) -> None:
        """Read again as many chats as have been scrolled to."""
        chats, today = self._reader.chats(self._wanted), date.today()
        if (chats, today) == (self._chats, self._today):
            return
        self._chats, self._today = chats, today
        self._plain_rows = []
        last_heading = ""
        for chat in chats:
            day = date.fromtimestamp(chat.updated)
            heading = "Pinned" if chat.pinned else date_heading(day, today)
            if heading != last_heading:
                self._plain_rows.append(Row("", last_heading := heading))
            self._plain_rows.append(Row(chat.id, visible(one_line(chat.title)) or "Untitled"))
        self._show_marks()
        self.refreshed.emit()

    def mark_working(self, chats: set[str]) -> None:
        self._working = set(chats)
        self._show_marks()

    def mark_waiting(self, chats: set[str]) -> None:
        self._waiting = set(chats)
        self._show_marks()

    def step(self, by: int) -> None:
        """Pick the chat below (1) or above (-1) the open one."""
        keys = [chat.id for chat in self._chats]
        place = keys.index(self.chosen) + by if self.chosen in keys else 0
        if 0 <= place < len(keys):
            self.picked.emit(keys[place])

    def _show_marks(self) -> None:
        marks = dict.fromkeys(self._working, ("Working", "accent"))
        marks |= dict.fromkeys(self._waiting, ("Needs you", "warning"))
        self.show_rows(
            [
                Row(row.key, row.text, *marks[row.key]) if row.key in marks else row
                for row in self._plain_rows
            ]
        )

    def _read_ahead(self, position: int) -> None:
        bar = self.verticalScrollBar()
        if len(self._chats) == self._wanted and position >= bar.maximum() - bar.pageStep():
            self._wanted *= 2
            self.refresh()
