"""The Spending page: a month's total, its days, and its totals by model and by chat."""

from collections.abc import Collection
from datetime import date

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QProgressBar, QWidget

from doorsill.core.formats import spending_words as words
from doorsill.core.language import tr, translated
from doorsill.core.messages.settings import Settings, SettingsChanged
from doorsill.core.messages.spending import ChatSpending, ModelSpending, MonthSpending
from doorsill.desktop.context import Context
from doorsill.desktop.help.button import title_with_help
from doorsill.desktop.kit.parts import Callout, EmptyState, ScrollArea, boxed, framed
from doorsill.desktop.kit.picker import Picker
from doorsill.desktop.kit.rows import ListRow, RowList
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row
from doorsill.desktop.spending.chart import DayChart
from doorsill.storage.spending_report import month_spending, month_totals

_ICONS = {"chat": "chat", "deleted": "trash", "sampling": "server", "check": "key"}


class SpendingPage(QWidget):
    chat_chosen = Signal(str)
    setting_requested = Signal(str)  # the key of a setting to edit

    def __init__(self, context: Context, hidden_chats: Collection[str]) -> None:
        super().__init__()
        self._context = context
        self._hidden_chats = hidden_chats
        self._totals: dict[str, float] = {}
        self._chosen = ""  # empty for the current month, whichever that is
        self._spent: MonthSpending | None = None
        self.setAccessibleName(tr("Spending"))
        self.months = Picker(tr("Month"))
        self.months.setMinimumContentsLength(20)
        self.total = label(role="title")
        self.limits = label(role="muted")
        self.share = QProgressBar(textVisible=False)
        self.share.setAccessibleName(tr("Share of the monthly limit"))
        self.chart = DayChart(context.theme)
        self.warning = Callout(context.theme)
        prices = button(tr("Enter a price…"), lambda: self.setting_requested.emit("model_prices"))
        self.warning.attach(boxed(row(prices, STRETCH)))
        self.models = RowList(context.theme, tr("Spending by model"))
        self.chats = RowList(context.theme, tr("Spending by chat"))
        self.empty = EmptyState()
        self.empty.say(
            tr("Nothing spent yet this month"), tr("What each reply costs is added up here.")
        )
        self._lay_out()
        self.setFocusProxy(self.months)
        self.months.activated.connect(self._choose)
        self.chats.opened.connect(self._open)
        context.engine.on(SettingsChanged, lambda _: self.refresh(), self)

    def showEvent(self, _: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        reader, now = self._context.reader, str(date.today())[:7]
        totals = dict(sorted(({now: 0.0} | month_totals(reader)).items(), reverse=True))
        month = self._chosen if self._chosen in totals else now
        if totals != self._totals:
            self._totals = totals
            self.months.offer(
                [f"{words.month_name(name)}  ·  {words.dollars(totals[name])}" for name in totals]
            )
            self.months.setCurrentIndex(list(totals).index(month))
        spent = month_spending(reader, month, self._hidden_chats)
        self._show_total(spent, is_current=month == now)
        if spent != self._spent:
            self._spent = spent
            self._show_details(spent)

    def _lay_out(self) -> None:
        change = button(
            tr("Change limits…"), lambda: self.setting_requested.emit("monthly_spending_limit")
        )
        figures = column(self.total, self.limits, spacing=2)
        summary = row(figures, change, spacing=16, grow=[figures])
        lists = row(
            _titled(tr("By model"), self.models), _titled(tr("By chat"), self.chats), spacing=16
        )
        self._lists = boxed(lists)
        self._lists.setMinimumHeight(200)
        card = framed("card", summary, self.share, self.chart, margin=16)
        below = (self._lists, self.empty)
        body = column(card, self.warning, *below, spacing=16, grow=below)
        body.addWidget(label(translated(words.ESTIMATES), "muted"))
        area = ScrollArea(tr("Spending"))
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Its controls scroll it.
        area.fill(body)
        title = title_with_help(self._context.theme, tr("Spending"), "spending")
        heading = row(title, STRETCH, self.months)
        self.setLayout(column(heading, area, spacing=12, margin=16))

    def _show_total(self, spent: MonthSpending, *, is_current: bool) -> None:
        event = self._context.engine.latest(SettingsChanged)
        settings = event.settings if event else Settings()
        limit = settings.monthly_spending_limit if is_current else 0
        total = words.dollars(spent.dollars)
        self.total.setText(
            tr("{total} of {limit}", total=total, limit=words.rate(limit)) if limit else total
        )
        self.limits.setText(words.limits_line(settings) if event else "")
        self.share.setValue(round(100 * min(spent.dollars / limit, 1)) if limit else 0)
        self.share.setVisible(bool(limit))

    def _show_details(self, spent: MonthSpending) -> None:
        self.chart.show_month(spent)
        self.warning.say(" ".join(words.price_warnings(spent.models)))
        self.models.set_rows([_model_row(model) for model in spent.models])
        self.chats.set_rows([_chat_row(chat, spent.dollars) for chat in spent.chats])
        self.chart.setVisible(bool(spent.days))
        self._lists.setVisible(bool(spent.days))
        self.empty.setVisible(not spent.days)

    def _choose(self, index: int) -> None:
        self._chosen = list(self._totals)[index] if index else ""
        self.refresh()

    def _open(self, key: str) -> None:
        if self._context.reader.chat(key):
            self.chat_chosen.emit(key)


def _titled(heading: str, rows: RowList) -> QLayout:
    return column(label(heading, "heading"), rows)


def _model_row(spent: ModelSpending) -> ListRow:
    unsure = spent.price_assumed or spent.price_missing
    icon, token = ("warning", "warning") if unsure else ("thinking", "muted")
    title, detail = words.model_label(spent), words.model_detail(spent)
    return ListRow(spent.model, title, detail, icon, words.model_cost(spent), token)


def _chat_row(spent: ChatSpending, month_total: float) -> ListRow:
    share = spent.dollars / month_total if month_total else 0
    detail = (
        tr("Under 1% of the month")
        if share < 0.01
        else tr("{number}% of the month", number=round(share * 100))
    )
    icon, cost = _ICONS.get(spent.kind, "clock"), words.dollars(spent.dollars)
    return ListRow(spent.chat or spent.kind, words.chat_label(spent), detail, icon, cost)
