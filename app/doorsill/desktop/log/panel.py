"""The log panel: what servers print and log, how their state changes, and the wire."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from doorsill.core.files import write_atomically
from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.logs import WIRE, LogGrew, LogLine, WatchLog
from doorsill.core.messages.servers import ServersChanged
from doorsill.core.text import visible
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.help.button import help_button
from doorsill.desktop.kit.file_pickers import pick_destination
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import Callout, EmptyState, framed
from doorsill.desktop.kit.picker import Picker
from doorsill.desktop.kit.text import TextBlock, spelled_name
from doorsill.desktop.kit.theme import code_font
from doorsill.desktop.kit.widgets import column, icon_button, row
from doorsill.desktop.log.lines import LogColumn, LogModel, exported, text_of
from doorsill.desktop.log.table import LogTable

_LEVELS = {
    "debug": tr("All levels"),
    "info": tr("Info and up"),
    "warning": tr("Warnings"),
    "error": tr("Errors"),
}


class LogPanel(QWidget):
    close_requested = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._engine = context.engine
        self._loading = LatestCommand(context.engine, self)
        self._early: list[LogLine] = []  # arrived while loading
        self.setAccessibleName(tr("Log"))
        self.lines = LogModel(context.theme, self)
        self.table = LogTable(self.lines)
        self.table.selectionModel().selectionChanged.connect(self._show_selected)
        self.whole = TextBlock(tr("The selected line in full"), font=code_font(), most_lines=1000)
        self.empty = EmptyState()
        self.problem = Callout(context.theme, failure=True)

        self.server = Picker(tr("Server"))
        self.server.addItem(tr("All servers"), "")
        self.server.setMinimumContentsLength(len(self.server.itemText(0)) - 3)
        self.server.activated.connect(self._reload)
        self.level = Picker(tr("Lowest level"))
        for level, words in _LEVELS.items():
            self.level.addItem(words, level)
        self.level.currentIndexChanged.connect(self._filter)
        self.search = QLineEdit(placeholderText=tr("Search"))
        self.search.setAccessibleName(tr("Search the log"))
        self.search.setMinimumWidth(self.fontMetrics().horizontalAdvance(tr("Search")) + 28)
        self.search.textChanged.connect(self._filter)
        self.wire = QCheckBox(tr("Wire"))
        self.wire.setAccessibleName(tr("Show the JSON-RPC messages"))
        self.wire.setToolTip(tr("Show the JSON-RPC messages, with the time that each reply took"))
        self.wire.toggled.connect(self._reload)
        self.export_button = icon_button(
            icon(context.theme, "save"), tr("Export…"), self._pick_file
        )
        close = icon_button(
            icon(context.theme, "close"), tr("Close the log"), self.close_requested.emit
        )

        hide_detail = icon_button(
            icon(context.theme, "close"), tr("Hide it"), self.table.clearSelection
        )
        self._detail = framed("well", row(self.whole, column(hide_detail, None)), margin=8)
        body = row(self.table, self._detail, self.empty)
        for place, share in enumerate((3, 2, 3)):
            body.setStretch(place, share)
        buttons = (self.export_button, help_button(context.theme, "log"), close)
        tools = row(self.server, self.level, self.search, self.wire, *buttons)
        self.setLayout(column(tools, self.problem, body, margin=8, grow=[body]))
        self._show_state()

        self._engine.on(LogGrew, self._grow, self)
        self._engine.follow(ServersChanged, self._list_servers, self)
        self._engine.started.connect(self._reload)

    def show_server(self, name: str) -> None:
        self._offer([name])
        self.server.setCurrentIndex(self.server.findData(name))
        self._clear_filters()
        self._reload()

    def export(self, path: str) -> None:
        """Save the lines that pass the filters."""
        try:
            write_atomically(Path(path), exported(self.lines.shown).encode())
        except OSError as error:
            self.problem.say(
                tr(
                    "{path} cannot be written: {reason}. Choose another place.",
                    path=path,
                    reason=error.strerror,
                )
            )
        else:
            self.problem.say("")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._reload()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._loading.cancel()
        self.lines.replace(())
        # An engine that is gone sends nothing anyway.
        self._engine.send(WatchLog(watching=False), failed=lambda _: None)

    def _list_servers(self, event: ServersChanged) -> None:
        self._offer(server.name for server in event.servers)

    def _offer(self, names: Iterable[str]) -> None:
        # A removed server stays on offer, as its lines do.
        for name in names:
            if self.server.findData(name) < 0:
                self.server.addItem(spelled_name(name), name)

    def _reload(self) -> None:
        """Only the chosen server and view are kept, so a flood elsewhere pushes nothing out."""
        if self.isVisible():
            self._early = []
            view = WatchLog(server=self.server.currentData(), wire=self.wire.isChecked())
            self._loading.send(view, self._loaded, self._failed)
            self._show_state()

    def _loaded(self, lines: list[LogLine]) -> None:
        newest = lines[-1].time if lines else 0
        lines += (line for line in self._early if line.time > newest)
        self._early = []
        self.problem.say("")
        self.lines.replace(self._in_view(lines))
        self.table.setColumnHidden(LogColumn.SERVER, bool(self.server.currentData()))
        self._show_state()

    def _failed(self, message: str) -> None:
        self._loaded([])
        self.empty.say(tr("The log could not be read"), visible(message), tr("Retry"), self._reload)

    def _in_view(self, lines: Iterable[LogLine]) -> list[LogLine]:
        server, wire = self.server.currentData(), self.wire.isChecked()
        return [
            line for line in lines if server in ("", line.server) and (line.source in WIRE) == wire
        ]

    def _grow(self, event: LogGrew) -> None:
        if self._loading.waiting:
            self._early += event.lines
        elif self.isVisible() and (lines := self._in_view(event.lines)):
            if event.skipped:
                words = tr_plural(
                    "{count} line came too fast to be shown.",
                    "{count} lines came too fast to be shown.",
                    event.skipped,
                )
                lines.insert(0, LogLine(lines[0].time, "Doorsill", "state", words, "warning"))
            self.table.append(lines)
            if self.table.isHidden():
                self._show_state()

    def _filter(self) -> None:
        self.lines.set_filter(self.level.currentData(), self.search.text())
        self._show_state()

    def _clear_filters(self) -> None:
        self.search.clear()
        self.level.setCurrentIndex(0)

    def _show_state(self) -> None:
        shown = bool(self.lines.shown)
        self.table.setVisible(shown)
        self.empty.setVisible(not shown)
        self.export_button.setEnabled(shown)
        self._show_selected()
        if self._loading.waiting:
            self.empty.say(tr("Loading…"), tr("The log will be here in a moment."))
        elif self.lines.kept:
            self.empty.say(tr("No line matches"), "", tr("Clear the filters"), self._clear_filters)
        else:
            self.empty.say(
                tr("Nothing yet"), tr("Lines appear here when a server starts or runs a tool.")
            )

    def _show_selected(self) -> None:
        chosen = self.table.selected_lines()
        self._detail.setVisible(len(chosen) == 1)
        if len(chosen) == 1:
            text = text_of(chosen[0])
            if chosen[0].source in WIRE:
                with suppress(msgspec.DecodeError, RecursionError):  # a long message is cut short
                    text = msgspec.json.format(text)
            self.whole.set_text(text)

    def _pick_file(self) -> None:
        name = time.strftime("doorsill-%Y-%m-%d-%H%M%S.log")
        pick_destination(self, tr("Export the log"), name, self.export)
