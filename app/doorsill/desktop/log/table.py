"""The rows of the log. Only those in view are ever laid out."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView

from doorsill.core.logs import LogLine
from doorsill.desktop.log.lines import COLUMNS, LogModel, exported
from doorsill.desktop.theme import code_font

_CHARACTERS = {"Time": 8, "Server": 12, "Kind": 10}


class LogTable(QTableView):
    """Follows the newest line, until the user scrolls up or selects one."""

    def __init__(self, lines: LogModel) -> None:
        super().__init__(showGrid=False, wordWrap=False, tabKeyNavigation=False)
        self._lines = lines
        self.setAccessibleName("Log lines")
        self.setModel(lines)
        self.setFont(code_font())
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setMinimumSectionSize(1)
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 6)
        columns.hide()
        columns.setStretchLastSection(True)
        for name, characters in _CHARACTERS.items():
            width = self.fontMetrics().horizontalAdvance("0" * characters) + 16
            self.setColumnWidth(COLUMNS.index(name), width)
        lines.modelReset.connect(self.scrollToBottom)

    def append(self, lines: list[LogLine]) -> None:
        bar = self.verticalScrollBar()
        position = bar.value()
        following = position == bar.maximum() and not self.selectionModel().hasSelection()
        gone = self._lines.append(lines)
        self.updateGeometries()
        bar.setValue(bar.maximum() if following else position - gone)

    def selected_lines(self) -> list[LogLine]:
        spans = sorted((span.top(), span.bottom()) for span in self.selectionModel().selection())
        return [line for top, bottom in spans for line in self._lines.shown[top : bottom + 1]]

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 48)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText(exported(self.selected_lines()))
        else:
            super().keyPressEvent(event)
