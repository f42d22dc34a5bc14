"""The Import dialog: pick another host's file, see all that it would start, and choose."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFrame, QWidget

from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import tr, tr_plural, translated
from doorsill.core.language.labels import with_translated_labels
from doorsill.core.messages.addons import CheckRuntimes
from doorsill.core.messages.base import Command, R
from doorsill.core.messages.server_setup import (
    FindImports,
    ImportOffer,
    ImportPlan,
    ImportSource,
    ReadImport,
)
from doorsill.core.messages.servers import AddServer, AddServers
from doorsill.core.messages.skills import AddSkills
from doorsill.core.text import one_line, visible
from doorsill.desktop.addons.notice import AddonNotice
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.forms.form import SchemaForm
from doorsill.desktop.kit.file_pickers import pick_path
from doorsill.desktop.kit.parts import CachedColumn, Callout, Glyph, beside, boxed, framed
from doorsill.desktop.kit.rows import ListRow, RowList
from doorsill.desktop.kit.text import TextBlock, spelled_name
from doorsill.desktop.kit.theme import code_font
from doorsill.desktop.kit.widgets import (
    ElidedLabel,
    button,
    column,
    label,
    literal,
    row,
    single_shot,
)
from doorsill.desktop.servers.draft_form import needs_schema
from doorsill.desktop.servers.review_dialog import LaunchReviewDialog

# A file may list 1,000 servers, so only enough cards to fill the dialog are made at first.
CARDS_AHEAD = 8
CARDS_PER_STEP = 4
_HOSTS = tr(
    "Doorsill looked for those of Claude Desktop, Claude Code, VS Code, Cursor, Windsurf, Cline, "
    "Roo, Gemini CLI, Zed, Codex, Goose, opencode, Copilot CLI and Devin. If yours is elsewhere, "
    "choose the file, or a plugin's folder."
)
_NONE_FOUND = tr("Doorsill found no servers in it. You can paste one into Add a server.")
_EFFECT = tr(
    "Each command runs on your computer with all your permissions, and each address gets what you "
    "allow Claude to pass to it. Keys go to the system keyring. The file is left as it is."
)


class OfferCard(QFrame):
    """One server that could be imported, with its command and the values that it needs."""

    def __init__(self, offer: ImportOffer) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.draft = draft = offer.draft
        self.wanted = QCheckBox(literal(one_line(spelled_name(draft.name), 50)))
        self.wanted.setChecked(True)
        self.launch = TextBlock(
            tr("What it runs or contacts"), with_translated_labels(offer.launch), font=code_font()
        )
        self.needs = SchemaForm(needs_schema(draft))
        remarks = [tr("“{name}” is taken", name=offer.renamed_from)] if offer.renamed_from else []
        remarks += [tr("stays disabled")] if draft.entry.get("disabled") else []
        remark = ElidedLabel(spelled_name(" · ".join(remarks)), "muted")
        parts = (row(self.wanted, None, remark), framed("well", self.launch, margin=8), self.needs)
        self.setLayout(column(*parts, margin=12))
        if not draft.needs:
            self.needs.hide()


class ImportDialog(LaunchReviewDialog):
    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(context, parent, tr("Import servers"))
        self.cards: list[OfferCard] = []
        self._offers: list[ImportOffer] = []
        self.skills: dict[str, QCheckBox] = {}  # by folder
        self._scrolled_through = False
        self._card_column = column()
        self.body.verticalScrollBar().valueChanged.connect(self._follow_scroll)
        self.body.verticalScrollBar().rangeChanged.connect(self._count)
        self._filling = single_shot(self, 0, self._fill_view)
        self.body.verticalScrollBar().rangeChanged.connect(lambda: self._filling.start())
        self.sources: RowList | None = None
        self._loading = LatestCommand(context.engine, self)
        self.choose = button(
            tr("Choose a file…"), lambda: pick_path(self, tr("Import from"), self.read)
        )
        self.back = button(tr("Back"), self.find_sources)
        self.choose_plugin = button(
            tr("Choose a plugin…"),
            lambda: pick_path(self, tr("Import a plugin"), self.read, folder=True),
        )
        self.buttons.insertWidget(0, self.choose_plugin)
        self.buttons.insertWidget(0, self.choose)
        self.buttons.insertWidget(0, self.back)
        self.find_sources()

    def find_sources(self) -> None:
        where = tr("From the other programs on this computer")
        self._begin(where, FindImports(every=True), self._list)

    def read(self, path: str) -> None:
        self._begin(spelled_name(short_path(path)), ReadImport(path), self._review)

    def confirm(self) -> None:
        if not self._all_seen():
            bar = self.body.verticalScrollBar()
            bar.setValue(bar.value() + bar.pageStep() * 9 // 10)
            return
        ticked = [card for card in self.cards if card.wanted.isChecked()]
        servers = [
            AddServer(c.draft.name, c.draft.entry, c.needs.values() or {}, c.draft.folders)
            for c in ticked
        ]
        skills = self._ticked_skills()

        def added(_: None) -> None:
            self.added.emit(servers[-1].name)
            self._add_skills(skills, [])

        for widget in (self.go, self.back):
            widget.setEnabled(False)
        if servers:
            self._context.engine.send(AddServers(tuple(servers)), added, self.fail, owner=self)
        else:
            self._add_skills(skills, [])

    def _ticked_skills(self) -> list[str]:
        return [folder for folder, box in self.skills.items() if box.isChecked()]

    def _add_skills(self, folders: list[str], problems: list[str]) -> None:
        """One at a time, so that a faulty skill is left out alone."""
        if folders:
            self._context.engine.send(
                AddSkills(folders[0]),
                lambda _: self._add_skills(folders[1:], problems),
                lambda problem: self._add_skills(folders[1:], [*problems, problem]),
                owner=self,
            )
        elif problems:
            self.show_state(tr("Some skills were left out"), tr("Everything else was imported."))
            self.problem.say("\n".join(problems))
            self.cancel.setText(tr("Close"))
            self.back.setEnabled(True)
        else:
            self.accept()

    def fail(self, message: str) -> None:
        self.back.setEnabled(True)
        super().fail(message)

    def _begin(self, subheading: str, command: Command[R], show: Callable[[R], None]) -> None:
        self.cards, self._offers, self.sources = [], [], None
        self.skills = {}
        self._scrolled_through = False
        self._loading.send(command, show, self._refuse)
        reading = isinstance(command, ReadImport)
        self.subheading.setText(subheading)
        self.back.setVisible(reading)
        self.choose.setVisible(not reading)
        self.choose_plugin.setVisible(not reading)
        self.show_state(
            tr("Reading…") if reading else tr("Looking…"), tr("Nothing is started yet.")
        )

    def _refuse(self, message: str) -> None:
        self.show_state(
            tr("Nothing can be imported"), tr("Fix the problem below, or pick another file.")
        )
        self.problem.say(message)

    def _list(self, sources: list[ImportSource]) -> None:
        if not sources:
            self.show_state(tr("No servers were found"), _HOSTS)
            return
        self.sources = RowList(self._context.theme, tr("Files that were found"))
        self.sources.set_rows([_row(source) for source in sources])
        self.sources.opened.connect(self.read)
        self.show_content(column(self.sources))
        self.sources.setFocus()

    def _review(self, plan: ImportPlan) -> None:
        theme = self._context.theme
        self._offers = [offer for offer in plan.offers if not offer.present]
        present = ", ".join(offer.draft.name for offer in plan.offers if offer.present)
        if not (self._offers or plan.problems or plan.skills):
            advice = (
                tr("Doorsill already has {present}.", present=visible(present))
                if present
                else _NONE_FOUND
            )
            self.show_state(tr("There is nothing new in this file"), advice)
            return
        content = column(spacing=12)
        if self._offers:
            content.addLayout(beside(Glyph(theme, "info"), label(_EFFECT, "muted")))
            self.runtimes = AddonNotice(self._context)
            self.runtimes.check(CheckRuntimes(tuple(o.draft.entry for o in self._offers)))
            content.addWidget(self.runtimes)
        if plan.left_behind:
            content.addWidget(Callout(theme, "\n".join(map(translated, plan.left_behind))))
        if plan.problems:
            problems = "\n".join(
                tr("Not imported: {problem}", problem=translated(problem))
                for problem in plan.problems
            )
            content.addWidget(Callout(theme, problems, failure=True))
        if plan.skills:
            content.addWidget(self._skills_card(plan.skills))
        self._scrolled_through = not self._offers
        if self._offers:
            self._card_column = column(spacing=12)
            content.addLayout(self._card_column)
            self._add_cards(CARDS_AHEAD)
        if present:
            content.addWidget(
                TextBlock(tr("Already here"), tr("Already here: {present}", present=present))
            )
        content.addStretch(1)
        self.show_content(content)
        self._count()
        self._filling.start()

    def _skills_card(self, folders: tuple[str, ...]) -> QWidget:
        for folder in folders:
            box = QCheckBox(literal(one_line(spelled_name(Path(folder).name), 64)))
            box.setChecked(True)
            box.toggled.connect(self._count)
            self.skills[folder] = box
        about = label(tr("Skills: instructions that Claude loads when a job needs them."), "muted")
        return framed("card", about, *self.skills.values(), margin=12)

    def _add_cards(self, count: int) -> QWidget:
        cards = [OfferCard(offer) for offer in self._offers[len(self.cards) :][:count]]
        for card in cards:
            card.wanted.toggled.connect(self._count)
        self.cards += cards
        self._card_column.addWidget(batch := boxed(CachedColumn(*cards, spacing=12)))
        return batch

    def _fill_view(self) -> None:
        """Add cards, a few in each pause, until they reach a page beyond what is in sight."""
        bar = self.body.verticalScrollBar()
        near_the_end = bar.value() >= bar.maximum() - bar.pageStep()
        if near_the_end and len(self.cards) < len(self._offers):
            last = self.cards[-1]
            self._show_below(batch := self._add_cards(CARDS_PER_STEP))
            self.body.order_tabs(last, batch)
            self._follow_scroll()

    def _follow_scroll(self) -> None:
        self._filling.start()
        if not self._scrolled_through and self._all_seen():
            self._scrolled_through = True
            self.pause_button()  # One click too many on "Show the rest" must not import.
            self._count()

    def _show_below(self, batch: QWidget) -> None:
        """Qt would first squeeze every card into the old height, and then lay all out again."""
        content = self.body.widget()
        assert content
        layout = content.layout()
        assert layout
        layout.setEnabled(False)
        batch.show()
        layout.setEnabled(True)
        content.resize(content.width(), content.heightForWidth(content.width()))

    def _all_seen(self) -> bool:
        """Nothing starts before its command has been in view."""
        if self._scrolled_through or not self.cards or len(self.cards) < len(self._offers):
            return self._scrolled_through
        last, view, content = self.cards[-1], self.body.viewport(), self.body.widget() or self
        # Until the content has grown to fit new cards, they are squeezed into view.
        grown = content.height() >= content.heightForWidth(content.width())
        placed = grown and view.isAncestorOf(last)
        return placed and last.mapTo(view, last.rect().bottomLeft()).y() <= view.height()

    def _count(self) -> None:
        if not self._all_seen():
            self.go.setText(tr("Show the rest"))
            self.go.setVisible(bool(self._offers))
            return
        ticked = [card for card in self.cards if card.wanted.isChecked()]
        starting = sum(not card.draft.entry.get("disabled") for card in ticked)
        skills = self._ticked_skills()
        self.go.setText(_import_words(len(ticked), starting, len(skills)))
        self.go.setVisible(bool(ticked or skills))


def _import_words(servers: int, starting: int, skills: int) -> str:
    if skills and not servers:
        return tr_plural("Add {count} skill", "Add {count} skills", skills)
    if skills:
        added = tr_plural("{count} skill", "{count} skills", skills)
        if starting == servers:
            return tr_plural(
                "Add {skills} and start {count} server",
                "Add {skills} and start {count} servers",
                servers,
                skills=added,
            )
        return tr_plural(
            "Add {skills} and {count} server",
            "Add {skills} and {count} servers",
            servers,
            skills=added,
        )
    if starting == servers:
        return tr_plural(
            "Import and start {count} server", "Import and start {count} servers", servers
        )
    if starting:
        return tr_plural(
            "Import {count} server and start {number}",
            "Import {count} servers and start {number}",
            servers,
            number=starting,
        )
    return tr_plural("Import {count} server", "Import {count} servers", servers)


def _row(source: ImportSource) -> ListRow:
    if source.problem:
        return ListRow(
            source.path,
            source.host,
            short_path(source.path),
            "warning",
            tr("Unreadable"),
            "warning",
        )
    note = (
        tr_plural("{count} new server", "{count} new servers", source.servers)
        if source.servers
        else tr("Nothing new")
    )
    return ListRow(source.path, source.host, short_path(source.path), "file", note)
