"""Making, changing and removing a project in the window, and moving a chat into one."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QDialog, QMenu, QWidget

from doorsill.core.language import tr
from doorsill.core.messages.projects import (
    AddFolderProject,
    MoveChat,
    Project,
    ProjectsChanged,
    RemoveProject,
    ReviewFolder,
)
from doorsill.core.text import visible
from doorsill.desktop.chat_page import ChatPage
from doorsill.desktop.context import Context
from doorsill.desktop.kit.file_pickers import FileDrops
from doorsill.desktop.kit.parts import open_dialog
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, literal, popup_menu, row
from doorsill.desktop.projects.bar import ProjectBar
from doorsill.desktop.sidebar.chats import PROJECT
from doorsill.desktop.sidebar.panel import Sidebar
from doorsill.storage.project_reader import ProjectReader


def _for_project(act: Callable[..., None]) -> Callable[..., None]:
    """A slot for a signal of the chat list, which acts only on a project's row."""
    return lambda key, *rest: (
        act(key.removeprefix(PROJECT), *rest) if key.startswith(PROJECT) else None
    )


class ProjectActions(QObject):
    """The project menus, the bar above a project's chat, and folders dropped on the sidebar."""

    chat_requested = Signal(str)  # a new one, in the project with this id
    search_requested = Signal(str)
    skills_requested = Signal(str)
    _changed = Signal()

    def __init__(self, context: Context, sidebar: Sidebar, page: ChatPage, window: QWidget) -> None:
        super().__init__(window)
        self._context = context
        self._projects = ProjectReader(context.reader)
        self._window = window
        FileDrops(sidebar, self._add_folders, lambda paths: [p for p in paths if Path(p).is_dir()])
        self._page = page
        self.bar: ProjectBar | None = None
        chats = sidebar.chats
        chats.menu_requested.connect(_for_project(self.pop_up))
        chats.rename_requested.connect(_for_project(self.edit))
        chats.delete_requested.connect(_for_project(self.remove))
        for refresh in (chats.refresh, page.catch_up, self._show_bar):
            self._changed.connect(refresh)
        context.engine.on(ProjectsChanged, lambda _: self._changed.emit(), self)
        page.changed.connect(self._show_bar)
        self._show_bar()

    def pop_up(self, project: str, place: QPoint) -> None:
        if found := self._projects.find(project):
            menu = popup_menu(self._window, tr("Project"))
            menu.addAction(tr("New chat"), lambda: self.chat_requested.emit(project))
            menu.addAction(
                tr("Search in this project…"), lambda: self.search_requested.emit(project)
            )
            menu.addAction(tr("Project settings…"), lambda: self.edit(project))
            menu.addAction(
                tr("Skills in this project"), lambda: self.skills_requested.emit(project)
            )
            if found.folder:
                menu.addAction(
                    tr("Review what the folder offers…"), lambda: self._review(project, again=True)
                )
            menu.addSeparator()
            menu.addAction(tr("Remove project…"), lambda: self.remove(project))
            menu.popup(place)

    def add_move_menu(self, menu: QMenu, chat: str) -> None:
        moving = menu.addMenu(tr("Move to project"))
        moving.aboutToShow.connect(lambda: self._list_destinations(moving, chat))

    def offer_move(self, chat: str) -> None:
        self._list_destinations(menu := popup_menu(self._window, tr("Move to project")), chat)
        menu.popup(self._page.mapToGlobal(QPoint(24, 24)))

    def _list_destinations(self, moving: QMenu, chat: str) -> None:
        found, send = self._context.reader.chat(chat), self._context.engine.send
        if not found or moving.actions():
            return
        moving.addAction(tr("New project…"), lambda: self.edit(chat=chat))
        moving.addSeparator()
        moving.setStyleSheet("QMenu { menu-scrollable: 1; }")
        for project, name in {"": tr("No project"), **self._projects.names()}.items():
            action = moving.addAction(literal(visible(name)))
            action.setCheckable(True)
            action.setChecked(project == found.project)
            action.triggered.connect(lambda _=False, to=project: send(MoveChat(chat, to)))

    def edit(self, project: str = "", chat: str = "") -> None:
        """Open a project's settings. With no id, make a new project and move `chat` there."""
        from doorsill.desktop.projects.dialog import ProjectDialog

        before = self._projects.find(project)
        dialog = ProjectDialog(self._context, before, self._window)
        if chat:
            dialog.saved.connect(lambda saved: self._context.engine.send(MoveChat(chat, saved.id)))
        dialog.saved.connect(
            (lambda saved: self._review(saved.id)) if before or chat else self._begin
        )
        open_dialog(dialog)

    def remove(self, project: str) -> None:
        if not (found := self._projects.find(project)):
            return
        dialog = QDialog(self._window)
        dialog.setWindowTitle(tr("Remove project"))
        dialog.setMinimumWidth(440)
        heading = label(tr("Remove “{name}”?", name=visible(found.name)), "title")
        about = label(
            tr(
                "Its instructions, its copies of reference files and its permissions are deleted, "
                "and its own servers are disabled. Its chats stay, and its folder is not touched."
            )
        )
        cancel = button(tr("Cancel"), dialog.reject)
        buttons = row(STRETCH, cancel, button(tr("Remove"), dialog.accept, "danger"))
        dialog.setLayout(column(heading, about, buttons, spacing=12, margin=24))
        cancel.setDefault(True)
        dialog.accepted.connect(lambda: self._context.engine.send(RemoveProject(project)))
        open_dialog(dialog)

    def _add_folders(self, folders: list[str]) -> None:
        for folder in folders:
            self._context.engine.send(AddFolderProject(folder), self._begin, owner=self)

    def _show_bar(self) -> None:
        project = self._projects.find(self._page.project)
        if project and not self.bar:
            self.bar = ProjectBar(self._context.theme, lambda: self.edit(self._page.project))
            self._page.add_bar(self.bar)
        if self.bar:
            self.bar.show_project(project)

    def _begin(self, project: Project) -> None:
        self.chat_requested.emit(project.id)
        self._review(project.id)

    def _review(self, project: str, *, again: bool = False) -> None:
        self._context.engine.send(ReviewFolder(project, again))
