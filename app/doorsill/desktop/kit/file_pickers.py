"""Choosing files by a drop, or in the system's dialogs, none of which blocks."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, QStandardPaths, Qt
from PySide6.QtGui import QDropEvent, QWindow
from PySide6.QtWidgets import QFileDialog, QWidget

from doorsill.desktop.kit.parts import open_dialog


def files_in(data: QMimeData) -> list[str]:
    return [url.toLocalFile() for url in data.urls() if url.isLocalFile()]


def accept_as_copy(event: QDropEvent) -> None:
    """A drop is never a move, after which its source would delete the files."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()


class FileDrops(QObject):
    """Takes the files that are dropped on `target`, before `target` itself sees them.

    `choose` returns those of the dragged paths that are wanted. With none, the drag passes on.
    """

    def __init__(
        self,
        target: QWidget | QWindow,
        take: Callable[[list[str]], object],
        choose: Callable[[list[str]], list[str]] = list,
    ) -> None:
        super().__init__(target)
        self._take, self._choose = take, choose
        if isinstance(target, QWidget):
            target.setAcceptDrops(True)
        target.installEventFilter(self)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if isinstance(event, QDropEvent) and (paths := self._choose(files_in(event.mimeData()))):
            accept_as_copy(event)
            if event.type() == QEvent.Type.Drop:
                self._take(paths)
            return True
        return False


def pick_path(
    parent: QWidget,
    title: str,
    picked: Callable[[str], object],
    kinds: str = "",
    *,
    folder: bool = False,
) -> None:
    picker = QFileDialog(parent, title, str(Path.home()), kinds)
    modes = QFileDialog.FileMode
    picker.setFileMode(modes.Directory if folder else modes.ExistingFile)
    picker.setOption(QFileDialog.Option.ShowDirsOnly, folder)
    picker.fileSelected.connect(picked)
    open_dialog(picker)


def pick_files(
    parent: QWidget, title: str, picked: Callable[[list[str]], object], folder: str = ""
) -> None:
    picker = QFileDialog(parent, title, folder)
    picker.setFileMode(QFileDialog.FileMode.ExistingFiles)
    picker.filesSelected.connect(picked)
    open_dialog(picker)


def pick_destination(
    parent: QWidget,
    title: str,
    name: str,
    picked: Callable[[str], object],
    *,
    kind: str = "",
    folder: str = "",
) -> QFileDialog:
    """Ask where to save `name`, starting in Downloads. A named `kind` keeps the name's suffix."""
    downloads = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation)
    picker = QFileDialog(parent, title, folder or downloads)
    picker.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    if kind:
        picker.setNameFilter(f"{kind} (*{Path(name).suffix})")
        picker.setDefaultSuffix(Path(name).suffix)
    picker.selectFile(name)
    picker.fileSelected.connect(picked)
    open_dialog(picker)
    return picker
