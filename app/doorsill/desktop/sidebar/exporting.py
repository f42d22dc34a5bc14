"""Exporting and printing a chat or one of its answers."""

import asyncio
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QObject, QStandardPaths
from PySide6.QtWidgets import QDialog, QMenu, QWidget

from doorsill.core.language import language_code, tr
from doorsill.core.messages.exports import ExportChat, RenderChat
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.file_pickers import pick_destination
from doorsill.desktop.shell.actions import ACTIONS, EXPORT_ACTIONS
from doorsill.desktop.shell.toasts import Toasts

FileType = Literal["docx", "pdf", "html", "md", "json"]
# By action: the file type, and its name in the dialog.
FILE_TYPES: dict[str, tuple[FileType, str]] = {
    "export_word": ("docx", "Word"),  # English
    "export_pdf": ("pdf", "PDF"),
    "export_html": ("html", "HTML"),
    "export_markdown": ("md", "Markdown"),  # English
    "export_json": ("json", "JSON"),
}


def file_stem(title: str) -> str:
    """A title as the start of a name that every system takes."""
    return one_line(re.sub(r"[^\w ,'()-]", " ", title), 60).removesuffix("…") or tr("Chat")


class Exporter(QObject):
    """`answer` is the position of a message in the one turn to export, or None for the chat."""

    def __init__(self, context: Context, toasts: Toasts, window: QWidget) -> None:
        super().__init__(window)
        self._context = context
        self._toasts = toasts
        self._window = window
        self._folder = QStandardPaths.writableLocation(
            QStandardPaths.StandardLocation.DocumentsLocation
        )

    def add_to(self, menu: QMenu, chat: str, answer: int | None = None) -> None:
        for action in EXPORT_ACTIONS:
            menu.addAction(ACTIONS[action].text, partial(self.run, action, chat, answer))

    def run(self, action: str, chat: str, answer: int | None = None) -> None:
        if not (found := self._context.reader.chat(chat)):
            return
        pages = RenderChat(chat, "print", answer, language_code())
        if action == "print":
            self._choose_printer(pages, found.title)
            return
        suffix, kind = FILE_TYPES[action]
        pick_destination(
            self._window,
            tr("Export chat") if answer is None else tr("Export answer"),
            f"{file_stem(found.title)}.{suffix}",
            lambda path: self._write(pages, Path(path), suffix, found.title),
            kind=kind,
            folder=self._folder,
        )

    def _write(self, pages: RenderChat, path: Path, suffix: FileType, title: str) -> None:
        from doorsill.desktop.sidebar.printing import save_pdf

        self._folder = str(path.parent)
        done = tr("Exported to {name}", name=visible(path.name))
        self._toasts.say(tr("Exporting to {name}…", name=visible(path.name)))
        if suffix == "pdf":
            self._lay_out(pages, lambda page: save_pdf(page, path, title), done)
        else:
            command = ExportChat(pages.chat, str(path), suffix, pages.answer, pages.language)
            self._context.engine.send(command, lambda _: self._toasts.say(done), owner=self)

    def _choose_printer(self, pages: RenderChat, title: str) -> None:
        from PySide6.QtPrintSupport import QPrintDialog, QPrinter

        from doorsill.desktop.sidebar.printing import print_page

        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setDocName(file_stem(title))

        dialog = QPrintDialog(printer, self._window)
        send = partial(print_page, printer=printer)
        dialog.accepted.connect(lambda: self._lay_out(pages, send, tr("Sent to the printer")))
        dialog.finished.connect(dialog.deleteLater)
        # Its own `open` takes a slot. The system's dialogs on Windows and macOS hook into showing.
        QDialog.open(dialog)

    def _lay_out(self, pages: RenderChat, work: Callable[[bytes], None], done: str) -> None:
        def report(job: asyncio.Future[None]) -> None:
            try:
                job.result()
            except OSError as error:
                self._context.engine.failed.emit(
                    tr(
                        "The pages cannot be written: {cause}. Choose another destination.",
                        cause=error.strerror,
                    )
                )
            else:
                self._toasts.say(done)

        def start(page: bytes) -> None:
            asyncio.get_event_loop().run_in_executor(None, work, page).add_done_callback(report)

        self._context.engine.send(pages, start, owner=self)
