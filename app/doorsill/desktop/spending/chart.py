"""A month's spending as one bar a day."""

import calendar
import math
from datetime import date

from PySide6.QtCore import QDate, QEvent, QLineF, QLocale, QRectF, QSize, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from doorsill.core.formats.spending_words import dollars, rate
from doorsill.core.language import tr
from doorsill.core.messages.spending import MonthSpending
from doorsill.desktop.kit.theme import Theme

_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_CENTRED = Qt.AlignmentFlag.AlignCenter


def axis_top(most: float) -> float:
    """The least round amount that is at least `most`, and whose half is round too."""
    most = max(most, 0.02)
    unit = 10.0 ** math.floor(math.log10(most))
    return next(top for step in (1, 2, 4, 6, 8, 10) if (top := round(step * unit, 2)) >= most)


class DayChart(QWidget):
    """The line above the bars gives the figure of the day under the mouse or the arrow keys."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._month = ""
        self.amounts: dict[date, float] = {}
        self._marked = 0
        self.setAccessibleName(tr("Spending by day"))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_month(self, spent: MonthSpending) -> None:
        first = date.fromisoformat(f"{spent.month}-01")
        length = calendar.monthrange(first.year, first.month)[1]
        days = (first.replace(day=number + 1) for number in range(length))
        self.amounts = {day: spent.days.get(str(day), 0) for day in days}
        self._mark(self._marked if spent.month == self._month else self._usual_day())
        self._month = spent.month

    def sizeHint(self) -> QSize:
        return QSize(320, 10 * self.fontMetrics().height())

    def paintEvent(self, _: QPaintEvent) -> None:
        if not self.amounts:
            return
        with QPainter(self) as painter:
            self._paint_axis(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_days(painter)
            painter.setPen(self._theme.colour("accent" if self.hasFocus() else "text"))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignRight, self.accessibleDescription())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        plot = self._plot()
        self._mark(int((event.position().x() - plot.left()) / plot.width() * len(self.amounts)))

    def leaveEvent(self, _: QEvent) -> None:
        self._mark(self._usual_day())

    def focusOutEvent(self, _: QFocusEvent) -> None:
        self._mark(self._usual_day())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEPS.get(event.key()):
            self._mark(self._marked + step)
        else:
            super().keyPressEvent(event)

    def _usual_day(self) -> int:
        """Today, or in another month the day that cost most."""
        today, amounts = date.today(), self.amounts
        return (today if today in amounts else max(amounts, key=amounts.__getitem__)).day - 1

    def _mark(self, index: int) -> None:
        self._marked = min(max(index, 0), len(self.amounts) - 1)
        day, amount = list(self.amounts.items())[self._marked]
        # English: this is a date format.
        weekday = QLocale().toString(QDate(day.year, day.month, day.day), "dddd d MMMM")
        name = tr("Today") if day == date.today() else weekday
        self.setAccessibleDescription(tr("{day}: {amount}", day=name, amount=dollars(amount)))
        self.update()

    def _top(self) -> float:
        return axis_top(max(self.amounts.values()))

    def _plot(self) -> QRectF:
        metrics, top = self.fontMetrics(), self._top()
        left = max(metrics.horizontalAdvance(rate(level)) for level in (top, top / 2)) + 8
        line = metrics.height()
        return QRectF(self.rect()).adjusted(left, line + 12, 0, -line - 4)

    def _paint_axis(self, painter: QPainter) -> None:
        plot, line = self._plot(), self.fontMetrics().height()
        for share in (0, 0.5, 1):
            level = round(plot.bottom() - share * plot.height())
            painter.setPen(self._theme.colour("border"))
            painter.drawLine(QLineF(plot.left(), level, plot.right(), level))
            painter.setPen(self._theme.colour("muted"))
            place = QRectF(0, level - line / 2, plot.left() - 8, line)
            painter.drawText(place, Qt.AlignmentFlag.AlignRight, rate(share * self._top()))

    def _paint_days(self, painter: QPainter) -> None:
        plot, metrics, top = self._plot(), self.fontMetrics(), self._top()
        width = plot.width() / len(self.amounts)
        numbers_every = 1 if width > metrics.horizontalAdvance("000") else 5
        for index, amount in enumerate(self.amounts.values()):
            slot = QRectF(plot.left() + index * width, plot.top(), width, plot.height())
            if index == self._marked:
                painter.fillRect(slot, self._theme.colour("accent_soft"))
            if amount:
                bar = slot.adjusted(width * 0.18, 0, -width * 0.18, 0)
                bar.setTop(slot.bottom() - max(slot.height() * amount / top, 2))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(self._theme.colour("accent"))
                painter.drawRoundedRect(bar, 2, 2)
            if index == 0 or (index + 1) % numbers_every == 0:
                painter.setPen(self._theme.colour("muted"))
                place = QRectF(slot.left() - width, slot.bottom() + 4, 3 * width, metrics.height())
                painter.drawText(place, _CENTRED, str(index + 1))
