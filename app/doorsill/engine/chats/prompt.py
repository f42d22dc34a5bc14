"""Turning what the user typed and attached into a message."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.json import encode

from doorsill.claude import attachments
from doorsill.claude.hosted_tools import is_on
from doorsill.claude.models import Traits
from doorsill.claude.overflow import check_prompt
from doorsill.claude.results import text_block
from doorsill.consent.masking import Masker
from doorsill.core.errors import ConfigError
from doorsill.core.formats.attachments import (
    CodeTools,
    is_only_uploaded,
    is_outlined,
    is_uploaded,
    refusal_of,
)
from doorsill.core.formats.content import Content
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject, handles
from doorsill.core.messages.calls import Piece
from doorsill.core.messages.chats import ChatOptions
from doorsill.core.messages.resources import (
    MAX_ATTACHMENTS,
    MAX_FILE_BYTES,
    AttachData,
    AttachFile,
    AttachPiece,
    DropAttachments,
    FolderListing,
    ListFolder,
)
from doorsill.core.paths import Home
from doorsill.core.text import byte_size, scrub
from doorsill.documents import folders
from doorsill.engine.calls.hosted import HostedConsent
from doorsill.engine.chats.uploads import Uploads
from doorsill.engine.documents import DocumentReader
from doorsill.engine.servers.secrets import HeldSecrets
from doorsill.storage.calls import CallStore


class Prompt(NamedTuple):
    """A message that is ready to be stored and sent, with the held secrets masked."""

    text: str
    contents: list[Content]
    blocks: list[JsonObject]


@dataclass
class Prompting:
    """Keeps attachments until they are sent, and turns them and the user's text into blocks."""

    store: CallStore
    hosted: HostedConsent
    secrets: HeldSecrets
    masker: Masker
    uploads: Uploads
    documents: DocumentReader
    home: Home
    # The files of a folder arrive together, and must not all be in memory at once.
    _reading: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(4), init=False)

    @handles(AttachFile)
    async def attach_file(self, command: AttachFile) -> Piece:
        path = Path(command.path)
        async with self._reading:
            if path.is_dir():
                listing = await self.list_folder(ListFolder(command.path))
                data = await asyncio.to_thread(folders.packed, listing)
                return await self.attach_data(AttachData(f"{listing.name}.zip", data))
            data = await asyncio.to_thread(_read_file, path)
            return await self.attach_data(AttachData(command.name or scrub(path.name), data))

    @handles(ListFolder)
    async def list_folder(self, command: ListFolder) -> FolderListing:
        own_folders = (self.home.config, self.home.data)
        return await asyncio.to_thread(folders.list_folder, Path(command.path), own_folders)

    @handles(AttachPiece)
    async def attach_piece(self, command: AttachPiece) -> Piece:
        return await self.attach(self._stored(command.piece))

    @handles(AttachData)
    async def attach_data(self, command: AttachData) -> Piece:
        if len(command.data) > MAX_FILE_BYTES:
            limit = byte_size(MAX_FILE_BYTES)
            raise ConfigError(
                tr(
                    "{name} is over the {limit} for a file. Attach a part of it.",
                    name=command.name,
                    limit=limit,
                )
            )
        return await self.attach(Content("file", command.data, title=command.name))

    @handles(DropAttachments)
    async def drop(self, command: DropAttachments) -> None:
        self.store.delete_unsent(command.pieces)

    async def prepare(
        self, chat: str, text: str, pieces: Sequence[Piece], options: ChatOptions, traits: Traits
    ) -> Prompt:
        """Raises `ConfigError`, with the limit, before anything is stored."""
        if not text.strip() and not pieces:
            raise ConfigError(tr("The message is empty. Write something to send."))
        if len(text) > attachments.MAX_TEXT_BYTES:
            raise ConfigError(
                tr(
                    "The message is over {limit} characters. Send a part of it.",
                    limit=f"{attachments.MAX_TEXT_BYTES:,}",
                )
            )
        if len(pieces) > MAX_ATTACHMENTS:
            raise ConfigError(
                tr("A message takes {limit} attachments at most.", limit=MAX_ATTACHMENTS)
            )
        await self.secrets.gather()
        text = self.masker.mask(scrub(text))
        contents = [await self._load(piece) for piece in pieces]
        blocks = []
        if contents:
            settings, options = self.hosted.restrict(options)
            uploads = is_on("code_execution", settings, options.server_tools)
            uploads &= not settings.zero_data_retention and self.uploads.are_offered()
            code_tools = CodeTools(uploads, self.hosted.runs_scripts(options))
            for at, content in enumerate(contents):
                if refusal := refusal_of(content, code_tools):
                    raise ConfigError(refusal)
                if is_uploaded(content, code_tools):  # A secret may be new since it was attached.
                    contents[at] = await self.documents.without_hidden_secrets(content)
            for content in contents:
                if is_uploaded(content, code_tools):
                    blocks.append(await self.uploads.upload(chat, content))
                if is_outlined(content, code_tools):
                    outline = self.masker.mask(content.outline)
                    blocks += attachments.outline_blocks(content.title, outline)
                elif not is_only_uploaded(content, code_tools):
                    blocks += await asyncio.to_thread(attachments.blocks_of, content)
        if text.strip():
            blocks.append(text_block(text))
        if (size := len(encode(blocks))) > attachments.MAX_PROMPT_BYTES:
            raise ConfigError(
                tr(
                    "The message comes to {size} as sent, and the limit is {limit}. Remove an "
                    "attachment.",
                    size=byte_size(size),
                    limit=byte_size(attachments.MAX_PROMPT_BYTES),
                )
            )
        if pieces and traits.context:
            await asyncio.to_thread(check_prompt, blocks, traits)
        return Prompt(text, contents, blocks)

    async def attach(self, content: Content) -> Piece:
        await self.secrets.gather()
        content = await self._read(content)
        content = await asyncio.to_thread(self._without_secrets, content)
        return self.store.store(None, [content])[0]

    async def _load(self, piece: Piece) -> Content:
        """A piece is read again if it was never judged, or holds a secret that is new since."""
        content = self._stored(piece)
        is_judged = content.tokens or content.problem
        if not is_judged or await asyncio.to_thread(self.documents.holds_secret, content):
            content = await self._read(content)
        return await asyncio.to_thread(self._without_secrets, content)

    async def _read(self, content: Content) -> Content:
        return await self.documents.with_outline(await self.documents.read_attachment(content))

    def _stored(self, piece: Piece) -> Content:
        if content := self.store.load(piece):
            return content
        raise ConfigError(
            tr("The attachment {title} is no longer kept. Attach it again.", title=piece.title)
        )

    def _without_secrets(self, content: Content) -> Content:
        masker = self.masker
        # Replacing bytes in a binary file would damage it.
        if content.kind == "file" and masker.secrets_in(content.data.decode("latin-1")):
            raise ConfigError(
                tr(
                    "{title} holds one of your secrets, which Doorsill can hide only in text. "
                    "Remove the secret from the file, or save the file as UTF-8 text.",
                    title=masker.mask(content.title),
                )
            )
        return masker.mask_content(content)


def _read_file(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise ConfigError(tr("{path} is not an ordinary file. Attach another.", path=path))
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ConfigError(
            tr("{path} cannot be read: {cause}.", path=path, cause=error.strerror)
        ) from error
