"""Making a project, or changing one."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from doorsill.core.formats.policy_words import locked_by
from doorsill.core.language import marked, tr, tr_in
from doorsill.core.messages.account import BUILT_IN_MODELS
from doorsill.core.messages.projects import (
    INLINE_REFERENCE_BYTES,
    Project,
    SaveProject,
    new_project_id,
)
from doorsill.core.messages.servers import ServersChanged
from doorsill.core.text import byte_size, one_line, scrub, visible
from doorsill.desktop.context import Context
from doorsill.desktop.help.button import title_with_help
from doorsill.desktop.kit.file_pickers import pick_files, pick_path
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import Callout, ScrollArea, boxed, discard, fit_screen
from doorsill.desktop.kit.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    exact_text,
    icon_button,
    label,
    literal,
    row,
    single_shot,
)
from doorsill.storage.project_reader import ProjectReader

_ROWS_AT_ONCE = 10
_FILES_HINT = marked(
    "Doorsill keeps a copy of each file's text. Up to {size} in all goes into each chat. Past "
    "that, Claude searches the files."
)


class ProjectDialog(QDialog):
    saved = Signal(object)  # the `Project`

    def __init__(self, context: Context, project: Project | None, parent: QWidget) -> None:
        super().__init__(parent)
        self._context = context
        self._before = before = project or Project(new_project_id(), "")
        projects = ProjectReader(context.reader)
        self._added: dict[str, str] = {}  # each new file's path, by its name
        self._stored = {file.name: file.size for file in projects.files(before.id)}
        self._file_rows: dict[str, QWidget] = {}
        # Each listed file's name, with its size or "New".
        self._notes = {name: byte_size(size) for name, size in self._stored.items()}
        self._listing = single_shot(self, 0, self._list_more)
        self.setWindowTitle(title := tr("Project settings") if project else tr("New project"))
        self.name = QLineEdit(before.name)
        self.folder = QLineEdit(before.folder, placeholderText=tr("Optional"))
        self.instructions = QPlainTextEdit(before.instructions, tabChangesFocus=True)
        self.instructions.setPlaceholderText(tr("What Claude should know in each of its chats"))
        self.instructions.setFixedHeight(self.fontMetrics().height() * 6)
        self.model = _model_choice(before.model)
        for control, name in (
            (self.name, tr("Name")),
            (self.folder, tr("Folder")),
            (self.instructions, tr("Instructions")),
            (self.model, tr("Model")),
            (self.model.lineEdit(), tr("Model")),
        ):
            if control:
                control.setAccessibleName(name)
        self.servers = self._server_boxes(projects.server_owners(), is_new=project is None)
        self._files = column(spacing=0)
        self.problem = Callout(context.theme, failure=True)
        self._save_button = button(
            tr("Save") if project else tr("Create project"), self._save, "primary"
        )
        self._body = ScrollArea(title)
        self._body.fill(column(self._form(), STRETCH))
        buttons = row(STRETCH, button(tr("Cancel"), self.reject), self._save_button)
        heading = title_with_help(context.theme, title, "projects")
        self.setLayout(column(heading, self._body, self.problem, buttons, spacing=12, margin=24))
        self._list_more()
        self._save_button.setDefault(True)
        self.name.setFocus()
        fit_screen(self, 620, 660, context.theme.zoom)

    def add_files(self, paths: list[str]) -> None:
        for path in paths:
            self._remove_file(name := scrub(Path(path).name))
            self._added[name] = path
            self._notes[name] = tr_in("file", "New")
        self._list_more()

    def _form(self) -> QFormLayout:
        choose = button(tr("Choose…"), self._pick_folder)
        about_folder = label(
            tr(
                "Servers on this computer are told to work in this folder. Changing it withdraws "
                "the project's permissions."
            ),
            "muted",
        )
        about_files = label(tr(_FILES_HINT, size=byte_size(INLINE_REFERENCE_BYTES)), "muted")
        add = row(button(tr("Add files…"), self._pick_files), STRETCH)
        servers: list[QWidget] = [*self.servers.values()] or [
            label(tr("There are no servers yet."), "muted")
        ]
        form = QFormLayout()
        form.setSpacing(12)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow(tr("Name"), self.name)
        form.addRow(tr("Folder"), column(row(self.folder, choose), about_folder, spacing=4))
        form.addRow(tr("Instructions"), self.instructions)
        form.addRow(tr("Model"), self.model)
        if owner := self._context.engine.owner_of_lock("model"):
            self.model.setEnabled(False)
            form.addRow("", label(locked_by(owner), "muted"))
        form.addRow(tr("Reference files"), column(boxed(self._files), add, about_files, spacing=4))
        form.addRow(tr("Servers"), column(*servers, spacing=4))
        return form

    def _server_boxes(self, owners: dict[str, str], *, is_new: bool) -> dict[str, QCheckBox]:
        """A new project starts with the servers that are on. Another project's own are left out."""
        event, before = self._context.engine.latest(ServersChanged), self._before
        states = {server.name: server.state for server in event.servers} if event else {}
        boxes = {}
        for name in dict.fromkeys((*states, *before.servers)):
            if owners.get(name, before.id) == before.id:
                boxes[name] = box = QCheckBox(literal(visible(one_line(name, 60))))
                box.setChecked(states[name] != "disabled" if is_new else name in before.servers)
        return boxes

    def _list_more(self) -> None:
        """Add a few rows at a time, so that many files do not pause the window."""
        if waiting := [name for name in self._notes if name not in self._file_rows]:
            rows = {name: self._file_row(name) for name in waiting[:_ROWS_AT_ONCE]}
            self._file_rows |= rows
            # In one box, the rows make Qt lay the list out once, and not for each of them.
            self._files.addWidget(boxed(column(*rows.values(), spacing=0)))
            if len(waiting) > len(rows):
                self._listing.start()
            else:
                self._body.order_tabs()

    def _file_row(self, name: str) -> QWidget:
        cross = icon(self._context.theme, "close")
        remove = icon_button(
            cross, tr("Remove {name}", name=visible(name)), lambda: self._remove_file(name)
        )
        title = ElidedLabel(visible(name))
        return boxed(row(title, ElidedLabel(self._notes[name], "muted"), remove, grow=[title]))

    def _remove_file(self, name: str) -> None:
        self._added.pop(name, None)
        self._notes.pop(name, None)
        discard(self._file_rows.pop(name, None))

    def _pick_folder(self) -> None:
        def picked(folder: str) -> None:
            self.folder.setText(folder)
            self.name.setText(self.name.text() or Path(folder).name)

        pick_path(self, tr("The project's folder"), picked, folder=True)

    def _pick_files(self) -> None:
        folder = self.folder.text() or str(Path.home())
        pick_files(self, tr("Add reference files"), self.add_files, folder)

    def _save(self) -> None:
        shown = self.model.findText(typed := self.model.currentText(), Qt.MatchFlag.MatchExactly)
        project = Project(
            self._before.id,
            scrub(self.name.text()),
            scrub(exact_text(self.instructions.document())),
            scrub(self.folder.text()).strip().strip('"'),
            tuple(name for name, box in self.servers.items() if box.isChecked()),
            self.model.itemData(shown) if shown >= 0 else scrub(typed),
        )
        removed = tuple(self._stored.keys() - self._notes.keys())
        self._save_button.setEnabled(False)
        command = SaveProject(project, tuple(self._added.values()), removed)
        self._context.engine.send(command, self._done, self._refused, owner=self)

    def _done(self, project: Project) -> None:
        self.accept()
        self.saved.emit(project)

    def _refused(self, problem: str) -> None:
        self._save_button.setEnabled(True)
        self.problem.say(problem)


def _model_choice(model: str) -> QComboBox:
    """The ID of any other model can be typed."""
    choice = QComboBox(editable=True)
    choice.addItem(tr("The usual model"), "")
    for known in BUILT_IN_MODELS:
        choice.addItem(known.name, known.id)
    if choice.findData(model) < 0:
        choice.addItem(model, model)
    choice.setCurrentIndex(choice.findData(model))
    return choice
