"""Rules in groups: those for every chat, each project's, and each chat's, with old chats folded."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.rules import Rule
from doorsill.core.text import one_line, visible
from doorsill.desktop.kit.rows import ListRow, RowList
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import Index

FOLDED = "chat:"  # the prefix of the key of a row that stands for all the rules of one chat
MOST_RECENT_CHATS = 3
RECENT_SECONDS = 7 * 24 * 60 * 60


class RuleGroup(NamedTuple):
    chat: str | None  # None: the rules for every chat or, with a title, those of that project
    title: str
    rows: Sequence[ListRow]
    is_old: bool = False


def chats_by_last_use(rules: Sequence[Rule], now: float) -> list[tuple[str, bool]]:
    """Each chat that has rules, latest first, and whether it counts as old."""
    last: dict[str, float] = {}
    for rule in rules:
        if rule.chat:
            last[rule.chat] = max(last.get(rule.chat, 0), rule.created, rule.last_used or 0)
    ordered = sorted(last, key=last.__getitem__, reverse=True)
    return [
        (chat, place >= MOST_RECENT_CHATS or now - last[chat] > RECENT_SECONDS)
        for place, chat in enumerate(ordered)
    ]


class GroupedRuleList(RowList):
    """A heading is drawn above its group's first row, so that it cannot be selected."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, tr("Rules"))
        self.headings: Mapping[str, str] = {}  # by the key of the row below
        self.setUniformItemSizes(False)
        self.setItemDelegate(_HeadingPainter(theme, self))

    def set_groups(self, groups: Sequence[RuleGroup], unfolded: Container[str | None]) -> None:
        rows: list[ListRow] = []
        headings, folding = {}, False
        for group in (group for group in groups if group.rows):
            title = visible(one_line(group.title, 60)) or tr("Untitled")
            if group.is_old and group.chat not in unfolded:
                count = tr_plural("{count} rule", "{count} rules", len(group.rows))
                rows.append(ListRow(f"{FOLDED}{group.chat}", title, count, "chevron-right"))
                headings[rows[-1].key] = "" if folding else tr("Older chats")
                folding = True
            else:
                rows += group.rows
                lasting = (
                    tr("In the project “{title}”", title=title) if group.title else tr("Always")
                )
                headings[group.rows[0].key] = (
                    tr("In “{title}”", title=title) if group.chat else lasting
                )
                folding = False
        self.headings = headings
        self.set_rows(rows)


class _HeadingPainter(QStyledItemDelegate):
    def __init__(self, theme: Theme, view: GroupedRuleList) -> None:
        super().__init__(view)
        self._theme, self._view, self._rows = theme, view, view.itemDelegate()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._rows.sizeHint(option, index) + QSize(0, self._room(option, index))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        below, room = QStyleOptionViewItem(option), self._room(option, index)
        below.rect = option.rect.adjusted(0, room, 0, 0)
        self._rows.paint(painter, below, index)
        if room:
            font = QFont(option.font)
            font.setWeight(QFont.Weight.DemiBold)
            area = QRect(option.rect.x() + 12, option.rect.y(), option.rect.width() - 24, room - 2)
            painter.save()
            painter.setFont(font)
            painter.setPen(self._theme.colour("muted"))
            painter.drawText(area, Qt.AlignmentFlag.AlignBottom, self._heading(index))
            painter.restore()

    def _heading(self, index: Index) -> str:
        return self._view.headings.get(self._view.rows[index.row()].key, "")

    def _room(self, option: QStyleOptionViewItem, index: Index) -> int:
        return option.fontMetrics.height() + 14 if self._heading(index) else 0
