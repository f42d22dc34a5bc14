"""Keeps pages in step with the window: its look goes out, and what they offer comes in."""

import asyncio

from PySide6.QtCore import QLocale, QObject, QTimeZone, Signal

from doorsill.core.language import tr
from doorsill.core.messages.calls import Piece
from doorsill.core.messages.pages import (
    DestinationQuestion,
    PageContextChanged,
    PageLook,
    PageWrote,
    SetPageLook,
)
from doorsill.core.messages.resources import DropAttachments, FilledPrompt
from doorsill.desktop.chat_page import ChatPage
from doorsill.desktop.context import Context
from doorsill.desktop.kit.file_pickers import pick_destination
from doorsill.desktop.kit.theme import TOKENS
from doorsill.desktop.results.actions import file_name


class PagesInWindow(QObject):
    """Sends the theme to the pages, and puts what a page writes or attaches in its chat's draft."""

    message_written = Signal(str)  # the chat

    def __init__(self, context: Context, chat: ChatPage) -> None:
        super().__init__(chat)
        self._context, self._chat = context, chat
        context.theme.changed.connect(self._send_look)
        context.engine.started.connect(self._send_look)
        context.engine.on(PageWrote, self._take_message, self)
        context.engine.on(PageContextChanged, self._take_context, self)
        context.engine.answer(DestinationQuestion, self._pick_destination)
        self._send_look()

    def _send_look(self) -> None:
        theme, zone = self._context.theme, bytes(QTimeZone.systemTimeZoneId().data()).decode()
        colours = {token: theme.hex(token) for token in TOKENS}
        language = QLocale.system().name().replace("_", "-")
        look = PageLook(
            theme.dark, theme.zoom, colours, "en-US" if language == "C" else language, zone or "UTC"
        )
        self._context.engine.send(SetPageLook(look), failed=lambda _: None, owner=self)

    def _take_message(self, event: PageWrote) -> None:
        if self._chat_exists(event.chat, event.attachments):
            self._chat.controls.fill(event.chat, FilledPrompt(event.text, event.attachments))
            if not self._chat.isActiveWindow():  # Otherwise the user may be typing in another chat.
                self.message_written.emit(event.chat)

    def _take_context(self, event: PageContextChanged) -> None:
        if self._chat_exists(event.chat, event.attachments):
            intake = self._chat.controls.intake
            for piece in self._chat.outbox.draft(event.chat).attachments:
                if piece.uri == event.uri:
                    intake.remove(event.chat, piece)
            intake.add(event.chat, event.attachments)

    def _chat_exists(self, chat: str, attachments: tuple[Piece, ...]) -> bool:
        """A page can outlive its chat. Its attachments are then dropped."""
        if not (exists := self._context.reader.chat(chat) is not None):
            self._context.engine.send(DropAttachments(attachments))
        return exists

    async def _pick_destination(self, question: DestinationQuestion) -> str:
        name = file_name(Piece(0, "file", mime=question.mime, title=question.name))
        picked: list[str] = []
        ended = asyncio.Event()
        picker = pick_destination(self._chat.window(), tr("Save"), name, picked.append)
        picker.destroyed.connect(ended.set)
        try:
            await ended.wait()
        finally:
            if not ended.is_set():
                picker.reject()
        return picked[0] if picked else ""
