"""The audit log. Only the pages that were scrolled to are fetched."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QSplitter, QWidget

from doorsill.core.language import figure, tr, tr_plural
from doorsill.core.messages.audit import AuditRecord, ExportAudit, SearchAudit
from doorsill.core.messages.calls import CallChanged
from doorsill.core.messages.rules import RulesChanged
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.file_pickers import pick_destination
from doorsill.desktop.kit.parts import Callout, EmptyState, ScrollArea, framed
from doorsill.desktop.kit.rows import RowList
from doorsill.desktop.kit.text import TextBlock
from doorsill.desktop.kit.widgets import TAB_MARGIN, ElidedLabel, button, column, row, single_shot
from doorsill.desktop.permissions.audit_words import (
    details_of,
    moment_of,
    row_of,
    title_of,
    verdict_of,
)
from doorsill.desktop.results.arguments import ArgumentsView

PAGE = 100
TYPING_MS = 200


class AuditTab(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._records: dict[str, AuditRecord] = {}
        self._words = ""  # that the listed records were searched for
        self._more = False
        self._loading = LatestCommand(context.engine, self)
        self._soon = single_shot(self, TYPING_MS, self._load)
        self.search = QLineEdit(placeholderText=tr("Search by server, tool, argument or decision"))
        self.search.setAccessibleName(tr("Search the audit log"))
        self.search.textChanged.connect(lambda: self._soon.start())
        self.export = button(tr("Export…"), self._choose_file)
        self.export.setToolTip(tr("Save the records that match the search, as JSON Lines"))
        self.status = ElidedLabel(role="muted")
        self.problem = Callout(context.theme, failure=True)
        self.list = RowList(context.theme, tr("Audit records"))
        self.list.selection_changed.connect(self._show_record)
        self.list.verticalScrollBar().valueChanged.connect(self._load_older)
        self.detail = ScrollArea(tr("The selected record"))
        self.empty = EmptyState()
        self.empty.say(tr("Loading…"), "")
        self._split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._split.setStyleSheet("QSplitter::handle { background: transparent; }")
        self._split.setHandleWidth(8)
        self._split.addWidget(self.list)
        self._split.addWidget(self.detail)
        self.detail.hide()
        self._split.hide()
        parts = (row(self.search, self.export), self.problem, self._split, self.empty, self.status)
        self.setLayout(
            column(*parts, spacing=12, margin=TAB_MARGIN, grow=[self._split, self.empty])
        )
        for kind in (CallChanged, RulesChanged):
            context.engine.on(kind, self._show_new_records, self)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._load()

    def export_to(self, path: str) -> None:
        def done(count: int) -> None:
            self.export.setEnabled(True)
            self.status.setText(
                tr_plural(
                    "Exported {count} record to {path}",
                    "Exported {count} records to {path}",
                    count,
                    path=visible(path),
                )
            )

        def failed(message: str) -> None:
            self.export.setEnabled(True)
            self.status.setText(tr("Nothing was exported"))
            self.problem.say(message)

        self.problem.say("")
        self.export.setEnabled(False)
        self.status.setText(tr("Exporting…"))
        self._context.engine.send(ExportAudit(path, self.search.text()), done, failed, owner=self)

    def _show_new_records(self, _: object) -> None:
        """New records appear by themselves, unless that would move what is being read."""
        reading = self._words or self.list.verticalScrollBar().value() or self.detail.isVisible()
        if self.isVisible() and not reading and not self._soon.isActive():
            self._soon.start()

    def _load(self) -> None:
        self._words = self.search.text()
        self._fetch(None)

    def _load_older(self, position: int) -> None:
        bar = self.list.verticalScrollBar()
        if self._more and not self._loading.waiting and position >= bar.maximum() - bar.pageStep():
            self._fetch(int(self.list.rows[-1].key))

    def _fetch(self, before: int | None) -> None:
        self.status.setText(tr("Searching…"))
        show = partial(self._loaded, older=before is not None)
        self._loading.send(SearchAudit(self._words, before, PAGE), show, self._failed)

    def _loaded(self, records: list[AuditRecord], *, older: bool) -> None:
        self._more = False  # Changing the rows moves the scroll bar, which must not fetch a page.
        found, rows = {str(r.id): r for r in records}, list(map(row_of, records))
        if older:
            self._records |= found
            self.list.add_rows(rows)
        else:
            self._records = found
            self.list.set_rows(rows)
            self.list.scrollToTop()
        self._more = len(records) == PAGE
        self._split.setVisible(bool(self._records))
        self.empty.setVisible(not self._records)
        count = len(self._records)
        every = tr_plural("{count} record", "{count} records", count) if count else ""
        self.status.setText(
            tr("The newest {count} records. Scroll for older ones.", count=figure(f"{count:,}"))
            if self._more
            else every
        )
        if self._words:
            self.empty.say(
                tr("Nothing matches"), tr("Try another word."), tr("Show all"), self.search.clear
            )
        else:
            self.empty.say(
                tr("Nothing is recorded yet"), tr("Every call and decision will be listed here.")
            )

    def _failed(self, message: str) -> None:
        self._loaded([], older=False)
        self.empty.say(tr("The log could not be read"), visible(message), tr("Retry"), self._load)

    def _show_record(self) -> None:
        keys = self.list.selected_keys()
        if keys:
            record = self._records[keys[0]]
            chat = self._context.reader.chat(record.chat) if record.chat else None
            when = moment_of(record)
            if chat:
                when = tr("{time}, in “{chat}”", time=when, chat=one_line(chat.title, 60))
            font = self.font()
            font.setWeight(font.Weight.DemiBold)
            card = framed(
                "card",
                TextBlock(tr("What happened"), title_of(record), font=font),
                TextBlock(tr("When, and who decided"), f"{when} · {verdict_of(record)}"),
                ArgumentsView(self._context.theme, details_of(record)),
                None,
            )
            self.detail.fill(column(card))
            if self.detail.isHidden():
                self.detail.show()
                self._split.setSizes([self._split.height() // 2] * 2)
        else:
            self.detail.hide()

    def _choose_file(self) -> None:
        pick_destination(self, tr("Export the audit log"), "doorsill-audit.jsonl", self.export_to)
