"""Turning files, pastes, resources and prompts into a draft's attachments."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Thread

from msgspec.structs import replace
from PySide6.QtCore import QBuffer, QMimeData, QObject, Signal
from PySide6.QtGui import QImage, QImageWriter

from doorsill.core.formats.attachments import (
    CodeTools,
    cost_warning,
    folder_summary,
    is_costly,
    is_packed,
    refusal_of,
)
from doorsill.core.formats.quoted_rules import translated_detail
from doorsill.core.language import marked, tr, tr_plural
from doorsill.core.messages.base import Command, R
from doorsill.core.messages.calls import Call, CallTool, Piece
from doorsill.core.messages.resources import (
    MAX_ATTACHMENTS,
    MAX_FILE_BYTES,
    READ_RESOURCE,
    AttachData,
    AttachFile,
    AttachPiece,
    DropAttachments,
    FilledPrompt,
    FolderListing,
    GetPrompt,
    ListFolder,
)
from doorsill.core.text import scrub
from doorsill.desktop.composer.outbox import Outbox
from doorsill.desktop.engine_client import EngineClient, Pending
from doorsill.desktop.kit.file_pickers import files_in

LONG_PASTE = 10_000  # characters


@dataclasses.dataclass(eq=False)
class PendingAttachment:
    """An attachment that the engine is still reading, or that waits for the user to agree."""

    chat: str
    name: str
    rank: int
    code_tools: CodeTools
    pending: Pending | None = None
    question: str = ""
    waiting: Piece | FolderListing | None = None  # what the question is about


def is_picture(data: QMimeData) -> bool:
    """Copied cells and documents come with a picture of themselves, and are meant as text."""
    if not data.hasImage():
        return False
    text = data.text().strip()
    is_its_address = text.startswith(("http://", "https://", "data:")) and len(text.split()) == 1
    return not text or is_its_address


def _named(piece: Piece, name: str) -> Piece:
    """Add the resource's name to the title, which is only the end of its URI."""
    if "." in piece.title:
        return piece
    return replace(piece, title=name if piece.title in name else f"{name}: {piece.title}")


class AttachmentReader(QObject):
    """Has the engine read each attachment, and keeps track of those that are not ready."""

    changed = Signal()
    prompt_arrived = Signal(str, object)  # the chat, and a `FilledPrompt`
    refused = Signal(str)  # the chat
    _encoded = Signal(object, object)

    def __init__(
        self, engine: EngineClient, outbox: Outbox, code_tools: Callable[[], CodeTools]
    ) -> None:
        super().__init__(outbox)
        self.code_tools = code_tools
        self._engine = engine
        self._outbox = outbox
        self._readings: list[PendingAttachment] = []
        # Attachments stand in the order in which they were chosen, whichever is read first.
        self._ranks: dict[int, int] = {}
        self._next_rank = count(1)
        self.refusals: defaultdict[str, list[str]] = defaultdict(list)
        self._encoded.connect(self._send_data)

    def readings(self, chat: str) -> list[PendingAttachment]:
        return [reading for reading in self._readings if reading.chat == chat]

    def take(self, chat: str, data: QMimeData) -> bool:
        """Attach what was pasted or dropped. False for what belongs in the editor."""
        if paths := files_in(data):
            self.read_files(chat, paths)
        elif is_picture(data):
            reading = self._begin(chat, marked("Pasted picture"))
            Thread(target=self._encode, args=(reading, QImage(data.imageData()))).start()
        elif len(text := data.text()) > LONG_PASTE:
            self._send_data(self._begin(chat, marked("Pasted text")), scrub(text).encode())
        else:
            return False
        self.changed.emit()
        return True

    def read_files(self, chat: str, paths: Sequence[str]) -> None:
        self.refusals.pop(chat, None)
        for path in paths[: self._room_for(chat, len(paths))]:
            reading = self._begin(chat, Path(path).name)
            if Path(path).is_dir():
                self._ask(reading, ListFolder(scrub(path)), self._offer_folder)
            else:
                self._ask(reading, AttachFile(scrub(path)), self._add_one)
        self.changed.emit()

    def read_resource(self, chat: str, project: str, server: str, uri: str, name: str) -> None:
        def arrived(reading: PendingAttachment, call: Call) -> None:
            if call.state == "done" and call.pieces:
                self.add(chat, (_named(piece, name) for piece in call.pieces), reading.rank)
            else:
                why = translated_detail(call.detail) or tr("The server sent nothing.")
                self._refuse(
                    chat,
                    tr(
                        "{name} could not be read from {server}. {why}",
                        name=reading.name,
                        server=server,
                        why=why,
                    ),
                )

        command = CallTool(server, READ_RESOURCE, {"uri": uri}, project)
        self._ask(self._begin(chat, name), command, arrived)
        self.changed.emit()

    def read_prompt(
        self, chat: str, project: str, server: str, name: str, arguments: dict[str, str]
    ) -> None:
        def arrived(_: PendingAttachment, prompt: FilledPrompt) -> None:
            self.prompt_arrived.emit(chat, prompt)

        self._ask(self._begin(chat, name), GetPrompt(server, name, arguments, project), arrived)
        self.changed.emit()

    def add(self, chat: str, pieces: Iterable[Piece], rank: int = 0) -> None:
        """Attach stored pieces, such as a resource. The engine first judges each as a file."""
        new = list(pieces)
        for piece in new[: self._room_for(chat, len(new))]:
            if piece.tokens:
                self._keep(chat, piece, rank or next(self._next_rank))
            else:
                reading = self._begin(chat, piece.title or piece.uri or marked("Attachment"))
                reading.rank = rank or reading.rank
                self._ask(reading, AttachPiece(piece), self._add_one)
        self.changed.emit()

    def agree(self, reading: PendingAttachment) -> None:
        """The user wants the folder, or the costly file, that `reading` asked about."""
        if reading not in self._readings:
            return
        self._readings.remove(reading)
        chat, waiting = reading.chat, reading.waiting
        if isinstance(waiting, FolderListing) and is_packed(waiting):
            self._ask(self._begin(chat, reading.name), AttachFile(waiting.path), self._add_one)
        elif isinstance(waiting, FolderListing):
            files = list(waiting.files.items())
            for name, path in files[: self._room_for(chat, len(files))]:
                self._ask(self._begin(chat, name), AttachFile(path, name), self._add_one)
        elif waiting:
            self._keep(chat, waiting, reading.rank)
        self.changed.emit()

    def remove(self, chat: str, item: Piece | PendingAttachment) -> None:
        if isinstance(item, Piece):
            self._outbox.detach(chat, item)
            self._engine.send(DropAttachments((item,)))
        elif item in self._readings:
            self._readings.remove(item)
            if item.pending:
                item.pending.cancel()
            if isinstance(item.waiting, Piece):
                self._engine.send(DropAttachments((item.waiting,)))
        self.changed.emit()

    def dismiss(self, chat: str) -> None:
        if self.refusals.pop(chat, None):
            self.changed.emit()

    def forget(self, chat: str) -> None:
        self.dismiss(chat)
        items: list[Piece | PendingAttachment] = [
            *self.readings(chat),
            *self._outbox.draft(chat).attachments,
        ]
        for item in items:
            self.remove(chat, item)

    def _room_for(self, chat: str, wanted: int) -> int:
        taken = len(self._outbox.draft(chat).attachments) + len(self.readings(chat))
        room = max(0, MAX_ATTACHMENTS - taken)
        if wanted > room:
            self._refuse(
                chat,
                tr_plural(
                    "A message takes {limit} attachments at most. "
                    "Send the other {count} with the next one.",
                    "A message takes {limit} attachments at most. "
                    "Send the other {count} with the next one.",
                    wanted - room,
                    limit=MAX_ATTACHMENTS,
                ),
            )
        return room

    def _begin(self, chat: str, name: str) -> PendingAttachment:
        self._readings.append(
            PendingAttachment(chat, name, next(self._next_rank), self.code_tools())
        )
        return self._readings[-1]

    def _ask(
        self,
        reading: PendingAttachment,
        command: Command[R],
        arrived: Callable[[PendingAttachment, R], None],
    ) -> None:
        def done(reply: R) -> None:
            self._readings.remove(reading)
            arrived(reading, reply)
            self.changed.emit()

        reading.pending = self._engine.send(
            command, done, lambda reason: self._fail(reading, reason), owner=self
        )

    def _add_one(self, reading: PendingAttachment, piece: Piece) -> None:
        if refusal := refusal_of(piece, reading.code_tools):
            self._engine.send(DropAttachments((piece,)))
            self._refuse(reading.chat, refusal)
        elif is_costly(piece, reading.code_tools):
            self._hold(reading, cost_warning(piece), piece)
        else:
            self._keep(reading.chat, piece, reading.rank)

    def _offer_folder(self, reading: PendingAttachment, listing: FolderListing) -> None:
        self._hold(reading, folder_summary(listing), listing)

    def _hold(
        self, reading: PendingAttachment, question: str, waiting: Piece | FolderListing
    ) -> None:
        held = dataclasses.replace(reading, pending=None, question=question, waiting=waiting)
        self._readings.append(held)

    def _keep(self, chat: str, piece: Piece, rank: int) -> None:
        self._ranks[piece.id] = rank
        self._outbox.attach(chat, [piece], self._ranks)

    def _fail(self, reading: PendingAttachment, reason: str) -> None:
        self._readings.remove(reading)
        self._refuse(reading.chat, reason)
        self.changed.emit()

    def _refuse(self, chat: str, reason: str) -> None:
        self.refusals[chat].append(reason)
        self.refused.emit(chat)

    def _encode(self, reading: PendingAttachment, image: QImage) -> None:
        """Encode a PNG. This runs on a thread, because a screenshot takes many frames."""
        buffer = QBuffer()
        QImageWriter(buffer, b"png").write(image)
        with suppress(RuntimeError):  # the window was closed meanwhile
            self._encoded.emit(reading, bytes(buffer.data().data()))

    def _send_data(self, reading: PendingAttachment, data: bytes) -> None:
        if reading not in self._readings:
            return
        if len(data) > MAX_FILE_BYTES:
            self._fail(
                reading, tr("What you pasted is over the limit of 100 MB. Paste a part of it.")
            )
        else:
            self._ask(reading, AttachData(reading.name, data), self._add_one)
