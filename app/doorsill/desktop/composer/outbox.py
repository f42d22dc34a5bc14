"""A prompt's way from draft to stored message. At each step it is in the window's own file."""

from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from doorsill.core.chats import SendMessage, StopTurn, TurnEnded, TurnStarted
from doorsill.desktop.context import Context
from doorsill.desktop.state import NEW_CHAT, WindowState

NORMAL_ENDINGS = ("end_turn", "stop_sequence")


class Queued(NamedTuple):
    text: str
    model: str | None


def _joined(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


class Outbox(QObject):
    """Keeps each chat's draft and queued message, and knows which chats are working."""

    sent = Signal(str, str)  # chat, text
    answered = Signal(str)  # the engine stored that chat's prompt, or refused it
    # Text of the first chat went back to the draft of the second: the same, if it was stored.
    returned = Signal(str, str)
    failed = Signal(str)
    working_changed = Signal(object)  # the set of chats
    queue_changed = Signal()

    def __init__(self, context: Context, state: WindowState, parent: QObject) -> None:
        super().__init__(parent)
        self._engine = context.engine
        self._reader = context.reader
        self._state = state
        self._sending: list[SendMessage] = []
        self._queued: dict[str, Queued] = {}
        self._stop_wanted: set[str] = set()
        self.working: set[str] = set()
        left_over, state.saved.unsent = state.saved.unsent, {}
        for chat, text in left_over.items():
            self._give_back(chat, text)
        self._engine.on(TurnStarted, self._turn_started, self)
        self._engine.on(TurnEnded, self._turn_ended, self)
        self._engine.died.connect(self._engine_died)

    def draft(self, chat: str) -> str:
        return self._state.saved.drafts.get(chat, "")

    def keep_draft(self, chat: str, text: str) -> None:
        if text:
            self._state.saved.drafts[chat] = text
        else:
            self._state.saved.drafts.pop(chat, None)
        self._state.save_soon()

    def queued(self, chat: str) -> str:
        return self._queued[chat].text if chat in self._queued else ""

    def send(self, chat: str, text: str, model: str | None, replacing: int | None = None) -> None:
        """Send now, or when the chat's turn has ended normally. On failure it is a draft again."""
        if chat in self.working and replacing is not None:
            self._give_back(chat, text)  # Queued, an edit would become a new message.
            self.failed.emit("Claude is still answering, so your edit is in the message box.")
        elif chat in self.working:
            self._queued[chat] = Queued(_joined(self.queued(chat), text), model)
            self.queue_changed.emit()
        else:
            is_new = self._reader.chat(chat) is None
            command = SendMessage(chat, text, is_new, model, replacing=replacing)
            self._sending.append(command)
            self._set_working(chat, True)
            if replacing is None:
                self.sent.emit(chat, text)
            self._engine.send(
                command,
                lambda _: self._settle(command),
                lambda reason: self._refused(command, reason),
                owner=self,
            )
        self._record_unsent()

    def stop(self, chat: str) -> None:
        if chat in self.working:
            self._stop_wanted.add(chat)
            self._engine.send(StopTurn(chat))
            self.unqueue(chat)

    def unqueue(self, chat: str) -> None:
        if queued := self._queued.pop(chat, None):
            self._give_back(chat, queued.text)
            self._record_unsent()
            self.queue_changed.emit()

    def _settle(self, command: SendMessage) -> None:
        self._sending.remove(command)
        self._record_unsent()
        if not self._is_sending(command.chat):
            self.answered.emit(command.chat)

    def _refused(self, command: SendMessage, reason: str) -> None:
        self._set_working(command.chat, False)
        self.unqueue(command.chat)
        self._give_back(command.chat, command.text)
        self._settle(command)
        self.failed.emit(reason)

    def _give_back(self, chat: str, text: str) -> None:
        if chat in self.working or self._reader.chat(chat):
            draft_of, draft = chat, self.draft(chat)
        else:
            draft_of, draft = NEW_CHAT, _joined(self.draft(chat), self.draft(NEW_CHAT))
            self.keep_draft(chat, "")
        self.keep_draft(draft_of, _joined(text, draft))
        self.returned.emit(chat, draft_of)

    def _record_unsent(self) -> None:
        unsent = {chat: queued.text for chat, queued in self._queued.items()}
        for command in reversed(self._sending):
            unsent[command.chat] = _joined(command.text, unsent.get(command.chat, ""))
        self._state.saved.unsent = unsent
        self._state.save()

    def _is_sending(self, chat: str) -> bool:
        return any(command.chat == chat for command in self._sending)

    def _set_working(self, chat: str, working: bool) -> None:
        if not working:
            self._stop_wanted.discard(chat)
        self.working = self.working | {chat} if working else self.working - {chat}
        self.working_changed.emit(self.working)

    def _turn_started(self, event: TurnStarted) -> None:
        self._set_working(event.chat, True)
        if event.chat in self._stop_wanted:  # Stop came before there was a turn to stop.
            self._engine.send(StopTurn(event.chat))

    def _turn_ended(self, event: TurnEnded) -> None:
        self._set_working(event.chat, False)
        if event.stop_reason not in NORMAL_ENDINGS:
            self.unqueue(event.chat)
        elif queued := self._queued.pop(event.chat, None):
            self.send(event.chat, *queued)

    def _engine_died(self) -> None:
        for chat in self.working:
            self._set_working(chat, False)
            self.unqueue(chat)
