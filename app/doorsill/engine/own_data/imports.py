"""Importing a file of chats. A thread reads, and short transactions write, so turns go on."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from doorsill.chat_import import claude_ai, own_json
from doorsill.chat_import.conversation import Conversation
from doorsill.chat_import.files import WHAT_TO_CHOOSE, values_in
from doorsill.chat_import.writing import ConversationWriter
from doorsill.consent.masking import Masker
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.config_text import quoted
from doorsill.core.formats.content import Content
from doorsill.core.language import tr
from doorsill.core.messages.base import FrontEnd, JsonObject
from doorsill.core.messages.chats import BranchChanged
from doorsill.core.messages.own_data import ImportProgress, ImportReport
from doorsill.core.text import one_line, visible
from doorsill.engine.documents import DocumentReader
from doorsill.engine.servers.secrets import HeldSecrets
from doorsill.engine.settings import CurrentSettings
from doorsill.storage.database import Database

BATCH_CHATS, BATCH_SECONDS = 25, 0.02
# A file that begins with this many things that are no chats is some other kind of file.
MOST_NON_CHATS = 25


@dataclass
class ChatImporter:
    """One run of an import."""

    database: Database
    settings: CurrentSettings
    secrets: HeldSecrets
    documents: DocumentReader
    front: FrontEnd

    async def run(self, path: Path) -> ImportReport:
        writer = ConversationWriter(self.database, self.settings.current().model)
        await self.secrets.gather()
        reader, counts = _ChatReader(path, self.secrets.masker), Counter[str]()
        while batch := await asyncio.to_thread(reader.next_batch):
            for conversation in batch:
                await self._read_documents(conversation)
            with self.database.transaction():
                for conversation in batch:
                    if self.database.reader.is_in_turn(conversation.id):
                        reader.problems.append(
                            tr(
                                "The chat {title} is in the middle of a turn. Import the file "
                                "again when that has ended.",
                                title=quoted(conversation.title),
                            )
                        )
                    else:
                        counts[outcome := writer.write(conversation)] += 1
                        if outcome == "extended":
                            changed = partial(self.front.emit, BranchChanged(conversation.id))
                            self.database.once_committed(changed)
            self.front.emit(ImportProgress(counts.total(), reader.share))
        if reader.problems and not counts:
            raise ConfigError(reader.problems[0])
        return ImportReport(**counts, problems=tuple(reader.problems))

    async def _read_documents(self, conversation: Conversation) -> None:
        """Our own JSON holds each attached file as it was, and not what Claude got of it."""
        for message in conversation.messages:
            for at, item in enumerate(message.items):
                if isinstance(item, Content) and item.kind in ("image", "file"):
                    try:
                        message.items[at] = await self.documents.read_attachment(item)
                    except DoorsillError as error:
                        message.items[at] = item._replace(kind="file", problem=str(error))


class _ChatReader:
    """Turns a file's values into conversations. A faulty chat does not stop the others."""

    def __init__(self, path: Path, masker: Masker) -> None:
        self.problems: list[str] = []
        self.share = 0.0
        self._path = path
        self._masker = masker
        self._chats = self._read()

    def next_batch(self) -> list[Conversation]:
        batch, deadline = [], time.monotonic() + BATCH_SECONDS
        for conversation in self._chats:
            batch.append(conversation)
            if len(batch) == BATCH_CHATS or time.monotonic() > deadline:
                break
        return batch

    def _read(self) -> Iterator[Conversation]:
        non_chats = number = 0
        try:
            for number, (value, share) in enumerate(values_in(self._path), 1):
                self.share = share
                if not (read := _reader_for(value)):
                    self.problems.append(
                        tr("Item {number} of the file is not a chat.", number=number)
                    )
                    if (non_chats := non_chats + 1) == number == MOST_NON_CHATS:
                        break
                    continue
                try:
                    yield read(self._masker.mask(value))
                except (msgspec.ValidationError, RecursionError) as error:
                    title = quoted(self._masker.mask(value.get("name") or value.get("title") or ""))
                    self.problems.append(
                        tr(
                            "Chat {number}, {title}, cannot be read: {cause}.",
                            number=number,
                            title=title,
                            cause=_cause(error),
                        )
                    )
        except ConfigError as error:
            self.problems.insert(0, str(error))
            return
        if non_chats == number:
            self.problems = [
                tr(
                    "{path} holds no chats. {advice}",
                    path=visible(str(self._path)),
                    advice=WHAT_TO_CHOOSE,
                )
            ]


def _reader_for(value: Any) -> Callable[[JsonObject], Conversation] | None:
    match value:
        case {"chat_messages": _}:
            return claude_ai.read_chat
        case {"messages": list(), "id": _, "updated": _}:
            return own_json.read_chat
    return None


def _cause(error: Exception) -> str:
    """The library's message is for programmers, but it ends with the place of the fault."""
    said, found, place = str(error).rpartition(" - at `$.")
    if found and "missing" not in said:
        return tr("its field {name} has a wrong value", name=visible(one_line(place[:-1], 200)))
    return visible(one_line(str(error).replace("`", ""), 200))
