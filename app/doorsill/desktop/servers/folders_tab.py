"""The roots editor: the folders that one server is told to work in."""

import sys
from collections.abc import Iterable
from pathlib import Path, PurePath

from PySide6.QtWidgets import QWidget

from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import tr
from doorsill.core.messages.servers import ServerStatus, SetRoots
from doorsill.desktop.context import Context
from doorsill.desktop.kit.file_pickers import FileDrops, pick_path
from doorsill.desktop.kit.parts import Callout, EmptyState
from doorsill.desktop.kit.rows import ListRow, RowList
from doorsill.desktop.kit.text import spelled_name
from doorsill.desktop.kit.widgets import TAB_MARGIN, button, column, label, row

ADVICE = tr(
    "These folders are advice to the server: Doorsill cannot stop it from reaching others. For "
    "some servers they replace the folders on the command line."
)
BOUNDARY = tr(
    "This server runs in a sandbox, so these folders are a real boundary: it cannot reach your "
    "other files."
)
_SANDBOX_HINT = tr("To make them a real boundary, turn on the sandbox under Edit, More settings.")


class FoldersTab(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._engine = context.engine
        self._server = ServerStatus("", "starting")
        FileDrops(self, self.add)
        self.list = RowList(context.theme, tr("Folders"))
        self.list.setSelectionMode(RowList.SelectionMode.ExtendedSelection)
        self.list.selection_changed.connect(self._enable_removal)
        self.list.removal_requested.connect(self._remove)
        self.empty = EmptyState()
        self.empty.say(
            tr("No folders"), tr("Drop a folder here, or add one, to tell the server about it.")
        )
        self.problem = Callout(context.theme, failure=True)
        self.add_button = button(tr("Add folder…"), self._pick)
        self.remove_button = button(tr("Remove"), self._remove)
        self.remove_button.setAccessibleName(tr("Remove the selected folders"))
        self.advice = label(ADVICE, "muted")
        buttons = row(self.add_button, self.remove_button, None)
        parts = (self.advice, self.list, self.empty, self.problem, buttons)
        self.setLayout(column(*parts, margin=TAB_MARGIN, grow=[self.list, self.empty]))

    def show_server(self, server: ServerStatus) -> None:
        if server.name != self._server.name:
            self.problem.say("")
        self._server = server
        if server.host:
            self.advice.setText(
                ADVICE + " " + tr("Their paths are sent to {host}.", host=spelled_name(server.host))
            )
        elif server.builtin and server.sandbox == "off":
            self.advice.setText(tr("This server is part of Doorsill, and keeps to these folders."))
        elif sys.platform == "linux":
            self.advice.setText(
                f"{ADVICE} {_SANDBOX_HINT}" if server.sandbox == "off" else BOUNDARY
            )
        else:
            self.advice.setText(ADVICE)
        self.list.set_rows(
            [
                ListRow(root, PurePath(root).name or root, short_path(root), "folder")
                for root in server.roots
            ]
        )
        self.list.setVisible(bool(server.roots))
        self.empty.setVisible(not server.roots)
        self._enable_removal()

    def add(self, paths: Iterable[str]) -> None:
        folders = [Path(path) for path in paths]
        if wrong := next((folder for folder in folders if not folder.is_dir()), None):
            self.problem.say(
                tr("{path} is not a folder. Add the folder that holds it instead.", path=wrong)
            )
        else:
            self._save([*self._server.roots, *map(str, folders)])

    def _pick(self) -> None:
        pick_path(self, tr("Add a folder"), lambda path: self.add([path]), folder=True)

    def _enable_removal(self) -> None:
        self.remove_button.setEnabled(bool(self.list.selected_keys()))

    def _remove(self) -> None:
        if chosen := self.list.selected_keys():
            self._save(root for root in self._server.roots if root not in chosen)

    def _save(self, roots: Iterable[str]) -> None:
        self.problem.say("")
        command = SetRoots(self._server.name, tuple(dict.fromkeys(roots)))
        self._engine.send(command, failed=self.problem.say, owner=self)
