"""The Skills page: the list of skills beside the chosen one, for all chats or for a project."""

from functools import partial
from itertools import count

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QMenu, QStackedWidget, QWidget

from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import tr, tr_in, translated
from doorsill.core.messages.projects import ProjectsChanged
from doorsill.core.messages.servers import CatalogChanged
from doorsill.core.messages.skills import (
    AddSkills,
    ListSkills,
    Skill,
    SkillListing,
    SkillsChanged,
    SkillSource,
    SwitchSkillSource,
)
from doorsill.core.text import visible
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.help.button import title_with_help
from doorsill.desktop.kit.file_pickers import FileDrops, pick_path
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import Callout, EmptyState, boxed, discard, open_dialog
from doorsill.desktop.kit.picker import Picker
from doorsill.desktop.kit.rows import ListRow, RowList, matching
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, popup_menu, row, tip
from doorsill.desktop.skills.detail import SkillDetail
from doorsill.desktop.skills.editor import SkillEditor
from doorsill.storage.project_reader import ProjectReader

_ICONS = {"own": "book", "program": "computer", "project": "folder", "server": "server"}


class SkillsPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._listing = LatestCommand(context.engine, self)
        self._skills: dict[str, Skill] = {}
        self._scopes: dict[str, str] = {}
        self._project = ""
        self._wanted = ""  # the name of a skill that the next listing will have
        self.sources: dict[str, QCheckBox] = {}
        self._places = count()
        self.setAccessibleName(tr("Skills"))
        FileDrops(self, lambda paths: self.add(*paths))
        self.scope = Picker(tr("Skills of"))
        self.scope.setMinimumContentsLength(16)
        self.add_button = button(tr("Add skill"), self.offer_adding, "primary")
        self.add_button.setIcon(icon(context.theme, "plus", "on_accent"))
        self.notice = Callout(context.theme, failure=True)
        self.filter = QLineEdit(placeholderText=tr("Filter skills"), clearButtonEnabled=True)
        self.filter.setAccessibleName(tr("Filter skills"))
        self.list = RowList(context.theme, tr("Skills"))
        self.detail = SkillDetail(context)
        self.empty = EmptyState()
        self.empty.say(tr("Looking for skills…"), "")
        self._lay_out()
        self.setFocusProxy(self.add_button)
        self.scope.activated.connect(lambda at: self.show_project(list(self._scopes)[at]))
        self.filter.textChanged.connect(self._show_rows)
        self.list.selection_changed.connect(self._show_chosen)
        self.list.removal_requested.connect(self.detail.ask_to_remove)
        self.detail.saved.connect(self.select)
        self.detail.copy_requested.connect(self.add)
        for kind in (SkillsChanged, CatalogChanged, ProjectsChanged):
            context.engine.on(kind, lambda _: self.refresh(), self)

    def showEvent(self, _: QShowEvent) -> None:
        self.refresh()

    def show_project(self, project: str) -> None:
        self._project = project
        self.refresh()

    def select(self, name: str) -> None:
        self._wanted = name
        self.filter.clear()
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        scopes = {"": tr("All chats"), **ProjectReader(self._context.reader).names()}
        if list(scopes.items()) != list(self._scopes.items()):
            self._scopes = scopes
            self.scope.offer(list(map(visible, scopes.values())))
        self._project = self._project if self._project in scopes else ""
        self.scope.setCurrentIndex(list(scopes).index(self._project))
        self.scope.setVisible(len(scopes) > 1)
        self._listing.send(ListSkills(self._project), self._show_listing, self.notice.say)

    def offer_adding(self) -> QMenu:
        menu = popup_menu(self, tr("Add skill"))
        pick = partial(pick_path, self, tr("Add skills"), self.add)
        menu.addAction(tr("From a folder…"), lambda: pick(folder=True))
        menu.addAction(tr("From a zip file…"), lambda: pick(tr("Skills (*.zip *.skill)")))
        menu.addAction(tr("Write a new one…"), self.write_new)
        menu.popup(self.add_button.mapToGlobal(self.add_button.rect().bottomLeft()))
        return menu

    def add(self, *paths: str) -> None:
        def added(names: tuple[str, ...]) -> None:
            self.select(names[0] if names else "")

        self.notice.say("")
        for path in paths:
            self._context.engine.send(AddSkills(path), added, self.notice.say, owner=self)

    def write_new(self) -> SkillEditor:
        editor = SkillEditor(self._context, self.window())
        editor.saved.connect(self.select)
        open_dialog(editor)
        return editor

    def _lay_out(self) -> None:
        side = boxed(column(self.filter, self.list))
        side.setMaximumWidth(round(300 * self._context.theme.zoom))
        self._content = boxed(sides := row(side, boxed(column(self.detail)), spacing=16))
        sides.setStretch(0, 2)
        sides.setStretch(1, 3)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._content)
        self._source_grid = QGridLayout()
        heading = label(tr("Use the skills of other programs"), "heading")
        self._programs = boxed(column(heading, row(self._source_grid, STRETCH), spacing=4))
        self._programs.hide()
        title = title_with_help(self._context.theme, tr("Skills"), "skills")
        header = row(title, STRETCH, self.scope, self.add_button)
        header.setAlignment(title, Qt.AlignmentFlag.AlignTop)  # where other pages have theirs
        parts = (header, self.notice, self._stack, self._programs)
        self.setLayout(column(*parts, spacing=12, margin=16, grow=[self._stack]))

    def _show_listing(self, listing: SkillListing) -> None:
        self._skills = {f"{s.origin} {s.location}": s for s in listing.skills}
        self.empty.say(
            tr("No skills yet"),
            tr(
                "A skill teaches Claude how you want a job done, and Claude reads it when that "
                "job comes up. Drop a skill's folder or zip file here, or write one."
            ),
            tr("Write a skill"),
            self.write_new,
        )
        self._stack.setCurrentWidget(self._content if listing.skills else self.empty)
        self._show_sources(listing.sources)
        self._show_rows()

    def _show_sources(self, sources: tuple[SkillSource, ...]) -> None:
        for name in self.sources.keys() - {source.name for source in sources}:
            discard(self.sources.pop(name))
        for source in sources:
            if source.name not in self.sources:
                box = self.sources[source.name] = QCheckBox(source.program)
                box.setToolTip(tip(visible(short_path(source.folder))))
                box.clicked.connect(partial(self._switch_source, source.name))
                self._source_grid.addWidget(box, *divmod(next(self._places), 3))
            self.sources[source.name].setChecked(source.on)
        self._programs.setVisible(bool(sources))

    def _switch_source(self, name: str, *_: object) -> None:
        self._context.engine.send(SwitchSkillSource(name, self.sources[name].isChecked()))

    def _show_rows(self) -> None:
        rows = matching([_row(*pair) for pair in self._skills.items()], self.filter.text())
        if rows != self.list.rows:
            self.list.set_rows(rows)
        wanted = [item.key for item in rows if item.title == self._wanted]
        if chosen := wanted or self.list.selected_keys() or [item.key for item in rows[:1]]:
            self.list.select(chosen[0])
        self._wanted = ""
        self._show_chosen()

    def _show_chosen(self) -> None:
        key = next(iter(self.list.selected_keys()), "")
        self.detail.show_skill(self._skills.get(key), self._project)


def _row(key: str, skill: Skill) -> ListRow:
    if skill.problem:
        return ListRow(
            key, skill.name, translated(skill.problem), "warning", tr("Not used"), "warning"
        )
    return ListRow(
        key,
        skill.name,
        skill.description,
        _ICONS[skill.kind],
        "" if skill.on else tr_in("skill", "Off"),
    )
