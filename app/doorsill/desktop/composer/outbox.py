"""Drafts, queued prompts and prompts being sent. Each is in window.json until it is stored."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from doorsill.core.language import tr
from doorsill.core.messages.calls import Piece
from doorsill.core.messages.chats import (
    ChatOptions,
    SendMessage,
    SteerTurn,
    StopTurn,
    TurnEnded,
    TurnStarted,
    WithdrawSteering,
)
from doorsill.desktop.context import Context
from doorsill.desktop.state import NEW_CHAT, Unsent, WindowState

NORMAL_ENDINGS = ("end_turn", "stop_sequence")


def edit_draft(chat: str, prompt: int) -> str:
    """The name of the draft that holds the attachments of a message while it is edited."""
    return f"{chat}/{prompt}"


def chat_of(draft: str) -> str:
    return draft.partition("/")[0]


class PromptDraft:
    """The text and attachments of a prompt that has not been stored yet."""

    def __init__(self, text: str = "", attachments: Iterable[Piece] = ()) -> None:
        self.text = text
        self.attachments = tuple(attachments)

    @classmethod
    def of(cls, prompt: Unsent) -> "PromptDraft":
        return cls(prompt.text, prompt.attachments)

    def __bool__(self) -> bool:
        return bool(self.text or self.attachments)

    def __add__(self, later: "PromptDraft") -> "PromptDraft":
        text = "\n\n".join(filter(None, (self.text, later.text)))
        return PromptDraft(text, self.attachments + later.attachments)


class _Steer(Struct, eq=False):
    """A message for the running turn, which the engine has not stored yet."""

    prompt: Unsent
    model: str | None
    is_sent: bool = False  # False while the prompt that starts the turn is still on its way
    # Where the message goes if the turn does not take it.
    then: Literal["queue", "draft"] = "queue"


class Outbox(QObject):
    """Keeps each chat's draft and queued message, and knows which chats are working."""

    sent = Signal(str, str, object, str)  # chat, text, attachments and the prompt's id
    answered = Signal(str)  # the engine stored that chat's prompt, or refused it
    # A prompt for the first chat is back in the second's draft. They differ for a new chat.
    returned = Signal(str, str)
    failed = Signal(str)
    working_changed = Signal(object)  # the set of chats
    queue_changed = Signal()

    def __init__(self, context: Context, state: WindowState, parent: QObject) -> None:
        super().__init__(parent)
        self._engine = context.engine
        self._reader = context.reader
        self._state = state
        self._sending: list[Unsent] = []
        self._queued: dict[str, tuple[PromptDraft, str | None]] = {}  # with the model
        self._steers: list[_Steer] = []
        self._open_edits: list[Unsent] = []  # They wait for the user's answer to a question.
        self._stop_wanted: set[str] = set()
        # Chats in which a turn started before the engine answered a prompt, with that turn's end.
        # If the prompt is then refused, that was the engine picking up an interrupted turn.
        self._overtaken: dict[str, TurnEnded | None] = {}
        self.working: set[str] = set()
        left_over, state.saved.unsent = state.saved.unsent, []
        for prompt in reversed(left_over):
            if not self._was_stored(prompt):
                self._give_back(prompt.chat, PromptDraft.of(prompt))
        self._engine.on(TurnStarted, self._turn_started, self)
        self._engine.on(TurnEnded, self._turn_ended, self)
        self._engine.died.connect(self._engine_died)

    def draft(self, chat: str) -> PromptDraft:
        saved = self._state.saved
        return PromptDraft(saved.drafts.get(chat, ""), saved.attachments.get(chat, ()))

    def keep_draft(self, chat: str, text: str) -> None:
        self._keep(chat, PromptDraft(text, self.draft(chat).attachments))

    def attach(self, chat: str, pieces: Iterable[Piece], ranks: dict[int, int]) -> None:
        """Add attachments, ordered by `ranks`. Their content is not written to window.json."""
        draft = self.draft(chat)
        held = {piece.id for piece in draft.attachments}
        new = (replace(piece, preview="") for piece in pieces if piece.id not in held)
        in_order = sorted((*draft.attachments, *new), key=lambda piece: ranks.get(piece.id, 0))
        self._keep(chat, PromptDraft(draft.text, in_order))

    def detach(self, chat: str, piece: Piece) -> None:
        draft = self.draft(chat)
        self._keep(chat, PromptDraft(draft.text, (p for p in draft.attachments if p != piece)))

    def take_draft(self, chat: str) -> PromptDraft:
        draft = self.draft(chat)
        self._keep(chat, PromptDraft())
        return draft

    def queued(self, chat: str) -> PromptDraft:
        return self._queued[chat][0] if chat in self._queued else PromptDraft()

    def steering(self, chat: str) -> PromptDraft:
        """The messages that wait for the running turn's next request."""
        return sum((PromptDraft.of(steer.prompt) for steer in self._steers_of(chat)), PromptDraft())

    def is_sending(self, chat: str) -> bool:
        return any(prompt.chat == chat for prompt in self._sending)

    def send(
        self,
        chat: str,
        draft: PromptDraft,
        model: str | None,
        *,
        options: ChatOptions | None = None,
        replacing: int | None = None,
        hold: bool = False,
        project: str = "",
    ) -> None:
        """Send a prompt. It steers a running turn, or with `hold` waits for its normal end.

        A prompt that the engine refuses becomes a draft again.
        """
        if chat in self.working and replacing is not None:
            self._give_back(chat, draft)  # A queued edit would become a new message.
            self.failed.emit(tr("Claude is still answering, so your edit is in the message box."))
        elif chat in self.working and not hold:
            prompt = Unsent(chat, draft.text, draft.attachments, id=os.urandom(8).hex())
            self._steers.append(_Steer(prompt, model))
            self._send_steers(chat)
            self.queue_changed.emit()
        elif chat in self.working:
            self._queued[chat] = (self.queued(chat) + draft, model)
            self.queue_changed.emit()
        else:
            text, pieces, is_new = draft.text, draft.attachments, self._reader.chat(chat) is None
            prompt = Unsent(chat, text, pieces, id=os.urandom(8).hex())
            self._sending.append(prompt)
            self._engine.send(
                SendMessage(
                    chat, text, is_new, model, options, pieces, replacing, prompt.id, project
                ),
                lambda _: self._accepted(prompt),
                lambda reason: self._refused(prompt, reason, model, replacing is None),
                owner=self,
            )
            self._set_working(chat, True)
            if replacing is None:
                self.sent.emit(chat, text, pieces, prompt.id)
        self._record_unsent()

    def stop(self, chat: str) -> None:
        if chat in self.working:
            self._stop_wanted.add(chat)
            self._engine.send(StopTurn(chat))
            self.unqueue(chat)
            self.withdraw(chat, "draft")

    def unqueue(self, chat: str) -> None:
        if queued := self._queued.pop(chat, None):
            self._give_back(chat, queued[0])
            self._record_unsent()
            self.queue_changed.emit()

    def withdraw(self, chat: str, to: Literal["queue", "draft"]) -> None:
        """Take back the steering messages, unless Claude has got them meanwhile."""
        steers = self._steers_of(chat)
        for steer in steers:
            steer.then = to
        if any(steer.is_sent for steer in steers):
            self._engine.send(WithdrawSteering(chat), lambda _: self._reclaim(steers), owner=self)
        else:
            self._reclaim(steers)

    def steer_with_queued(self, chat: str) -> None:
        if queued := self._queued.pop(chat, None):
            self.send(chat, *queued)

    def keep_edit(self, chat: str, draft: PromptDraft) -> Unsent:
        """Keep an edited message safe while the user is asked about it. `close_edit` ends that."""
        self._open_edits.append(prompt := Unsent(chat, draft.text, draft.attachments))
        self._record_unsent()
        return prompt

    def close_edit(self, prompt: Unsent, model: str | None, replacing: int | None) -> None:
        """Send the edit, or without `replacing` move it to the message box."""
        self._open_edits.remove(prompt)
        draft = PromptDraft.of(prompt)
        if replacing is None:
            self._give_back(prompt.chat, draft)
            self._record_unsent()
        else:
            self.send(prompt.chat, draft, model, replacing=replacing)

    def rescue(self, chat: str) -> None:
        """Move the draft of a chat that the database lacks to where the user can reach it."""
        self._give_back(chat, self.take_draft(NEW_CHAT))
        self.failed.emit(
            tr("A chat is missing from the database. Its draft is now under New chat.")
        )

    def forget(self, chat: str) -> None:
        self._queued.pop(chat, None)
        self._steers = [steer for steer in self._steers if steer.prompt.chat != chat]
        self._sending = [prompt for prompt in self._sending if prompt.chat != chat]
        self._keep(chat, PromptDraft())
        self._set_working(chat, False)
        self._record_unsent()

    def _keep(self, chat: str, draft: PromptDraft) -> None:
        saved = self._state.saved
        saved.drafts.pop(chat, None)
        saved.attachments.pop(chat, None)
        if draft.text:
            saved.drafts[chat] = draft.text
        if draft.attachments:
            saved.attachments[chat] = draft.attachments
        self._state.save_soon()

    def _settle(self, prompt: Unsent) -> None:
        self._sending = [other for other in self._sending if other is not prompt]
        self._record_unsent()
        if not self.is_sending(prompt.chat):
            self.answered.emit(prompt.chat)

    def _accepted(self, prompt: Unsent) -> None:
        self._settle(prompt)
        if ended := self._overtaken.pop(prompt.chat, None):
            self._turn_ended(ended)
        self._send_steers(prompt.chat)

    def _steers_of(self, chat: str) -> list[_Steer]:
        return [steer for steer in self._steers if steer.prompt.chat == chat]

    def _send_steers(self, chat: str) -> None:
        for steer in () if self.is_sending(chat) else self._steers_of(chat):
            if not steer.is_sent:
                steer.is_sent, prompt = True, steer.prompt
                self._engine.send(
                    SteerTurn(chat, prompt.text, prompt.attachments, prompt.id),
                    partial(self._steer_answered, steer),
                    partial(self._steer_refused, steer),
                    owner=self,
                )

    def _steer_answered(self, steer: _Steer, stored: bool) -> None:
        """A message that was not stored is reclaimed with the rest, so they keep their order."""
        if stored:
            self._reclaim([steer])

    def _steer_refused(self, steer: _Steer, reason: str) -> None:
        if steer in self._steers and not self._was_stored(steer.prompt):
            self.failed.emit(reason)
        steer.then = "draft"
        self._reclaim([steer])

    def _reclaim(self, steers: list[_Steer]) -> None:
        """Stop waiting for these messages. Those that are not stored go to the queue or draft."""
        for steer in reversed(steers):
            if steer not in self._steers:
                continue
            self._steers.remove(steer)
            chat = steer.prompt.chat
            if self._was_stored(steer.prompt):
                continue
            if steer.then == "draft":
                self._give_back(chat, PromptDraft.of(steer.prompt))
            else:
                self._queued[chat] = (PromptDraft.of(steer.prompt) + self.queued(chat), steer.model)
        if steers:
            self._record_unsent()
            self.queue_changed.emit()

    def _refused(self, prompt: Unsent, reason: str, model: str | None, can_wait: bool) -> None:
        if prompt not in self._sending:
            return  # its chat was deleted
        chat = prompt.chat
        self._reclaim(self._steers_of(chat))
        if can_wait and chat in self._overtaken and chat not in self._stop_wanted:
            self._queued[chat] = (PromptDraft.of(prompt) + self.queued(chat), model)
            self._settle(prompt)
            self.queue_changed.emit()
            if self._overtaken[chat]:
                self._end_and_send_queued(chat)
            return
        self._end_without_sending(chat)
        if not self._was_stored(prompt):
            self._give_back(chat, PromptDraft.of(prompt))
            self.failed.emit(reason)
        self._settle(prompt)

    def _was_stored(self, prompt: Unsent) -> bool:
        """A crash can come between the engine's storing a prompt and its saying so."""
        return self._reader.has_prompt(prompt.chat, prompt.id)

    def _give_back(self, chat: str, draft: PromptDraft) -> None:
        draft_of = chat if chat in self.working or self._reader.chat(chat) else NEW_CHAT
        self._keep(draft_of, draft + self.take_draft(chat) + self.take_draft(draft_of))
        self.returned.emit(chat, draft_of)

    def _record_unsent(self) -> None:
        queued = [
            Unsent(c, draft.text, draft.attachments) for c, (draft, _) in self._queued.items()
        ]
        steers = (steer.prompt for steer in self._steers)
        self._state.saved.unsent = [*self._sending, *self._open_edits, *steers, *queued]
        self._state.save()

    def _set_working(self, chat: str, working: bool) -> None:
        if not working:
            self._stop_wanted.discard(chat)
            self._overtaken.pop(chat, None)
        self.working = self.working | {chat} if working else self.working - {chat}
        self.working_changed.emit(self.working)

    def _turn_started(self, event: TurnStarted) -> None:
        self._set_working(event.chat, True)
        if event.chat in self._stop_wanted:  # Stop came before there was a turn to stop.
            self._engine.send(StopTurn(event.chat))
        elif self.is_sending(event.chat):
            self._overtaken[event.chat] = None

    def _turn_ended(self, event: TurnEnded) -> None:
        if event.chat in self._overtaken and self.is_sending(event.chat):
            self._overtaken[event.chat] = event
            return
        self._reclaim(self._steers_of(event.chat))
        if event.chat in self._overtaken or event.stop_reason in NORMAL_ENDINGS:
            self._end_and_send_queued(event.chat)
        else:
            self._end_without_sending(event.chat)

    def _end_and_send_queued(self, chat: str) -> None:
        self._set_working(chat, False)
        if queued := self._queued.pop(chat, None):
            self.send(chat, *queued)

    def _end_without_sending(self, chat: str) -> None:
        self._set_working(chat, False)
        self.unqueue(chat)

    def _engine_died(self) -> None:
        for chat in self.working:
            self._reclaim(self._steers_of(chat))
            self._end_without_sending(chat)
