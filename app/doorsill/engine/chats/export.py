"""The commands that export a chat or one of its answers."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from doorsill.consent.masking import Masker
from doorsill.core.errors import ConfigError
from doorsill.core.files import write_atomically
from doorsill.core.language import Translations, speaking, tr
from doorsill.core.messages.base import handles
from doorsill.core.messages.exports import ExportChat, RenderChat
from doorsill.core.text import as_text
from doorsill.engine.chats import text_export
from doorsill.engine.chats.commands import ChatCommands
from doorsill.engine.chats.sections import answer_at, answer_sections, chat_sections
from doorsill.engine.servers.secrets import HeldSecrets
from doorsill.engine.typesetting import Typesetter
from doorsill.storage.chats import ChatStore
from doorsill.storage.reader import Reader


@dataclass
class ChatExports:
    reader: Reader
    chats: ChatStore
    commands: ChatCommands
    secrets: HeldSecrets
    masker: Masker
    typesetter: Typesetter

    @handles(ExportChat)
    async def export(self, command: ExportChat) -> None:
        render = RenderChat(command.chat, command.format, command.answer, command.language)
        data = await self.render(render)
        try:
            write_atomically(Path(command.path), data)
        except OSError as error:
            raise ConfigError(
                tr(
                    "{path} cannot be written: {cause}. Choose another place.",
                    path=command.path,
                    cause=error.strerror,
                )
            ) from error

    @handles(RenderChat)
    async def render(self, command: RenderChat) -> bytes:
        reader, masker, chat = self.reader, self.masker, self.chats.get(command.chat)
        words = await _translations(command.language)
        await self.secrets.gather()
        self.commands.recover(chat.id)
        messages = reader.messages(chat.id, 0, -1)
        if command.answer is not None:
            messages = answer_at(messages, command.answer)
        if command.format == "json":
            return (as_text(text_export.as_data(reader, chat, messages, masker)) + "\n").encode()
        with speaking(words):
            chat = replace(chat, title=chat.title or tr("Untitled"))
            if command.answer is not None:
                sections = answer_sections(reader, messages)
            elif command.format == "md":
                return text_export.as_markdown(reader, chat, messages, masker).encode()
            else:
                sections = chat_sections(reader, chat.title, messages)
        sections = [replace(section, text=masker.mask(section.text)) for section in sections]
        if command.format == "md":
            return ("\n\n".join(s.text for s in sections if s.kind == "markdown") + "\n").encode()
        return await self.typesetter.document(masker.mask(chat.title), sections, command.format)


async def _translations(language: str) -> Translations | None:
    if language == "en":
        return None
    from doorsill.core.language.catalog import load_translations

    return await asyncio.to_thread(load_translations, language)
