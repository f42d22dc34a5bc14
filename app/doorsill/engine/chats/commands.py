"""The commands that start, stop and branch turns. Each chat runs one turn at a time."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from doorsill.claude.hosted_tools import check_retention, definitions
from doorsill.claude.models import Traits, traits_of
from doorsill.claude.results import text_block
from doorsill.claude.routes.choice import route_of
from doorsill.core.language import tr
from doorsill.core.messages.base import FrontEnd, JsonObject, Trouble, handles
from doorsill.core.messages.calls import Piece
from doorsill.core.messages.chats import (
    Attachment,
    BranchChanged,
    ChatChanged,
    ChatOptions,
    Part,
    Regenerate,
    ResumeTurn,
    Rewind,
    SendMessage,
    SetChatOptions,
    SteerTurn,
    StopTurn,
    SwitchVersion,
    Text,
    TurnEnded,
    TurnStarted,
    WithdrawSteering,
)
from doorsill.core.messages.settings import Settings
from doorsill.core.paths import Home
from doorsill.core.text import one_line
from doorsill.engine.chats.already_ran import note_for_claude, notice_for_user
from doorsill.engine.chats.prompt import Prompt, Prompting
from doorsill.engine.settings import CurrentSettings
from doorsill.engine.turn import endings
from doorsill.engine.turn.branch import Branch, Draft
from doorsill.engine.turn.endings import Ending
from doorsill.engine.turn.loop import Turn
from doorsill.engine.turn.steering import Steering, StoreMessage
from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database
from doorsill.storage.locks import Busy, take_lock
from doorsill.storage.projects import ProjectStore
from doorsill.storage.replaced_calls import ReplacedCall, replaced_calls

TITLE_LENGTH = 60


class _RunningTurn(NamedTuple):
    work: asyncio.Task[Ending]
    steering: Steering


@dataclass
class ChatCommands:
    home: Home
    database: Database
    chats: ChatStore
    settings: CurrentSettings
    prompting: Prompting
    front: FrontEnd
    open_branch: Callable[[str], Branch]
    new_turn: Callable[[Branch], Turn]
    after_turn: Callable[[TurnEnded], None] = lambda _: None
    _turns: dict[str, _RunningTurn] = field(default_factory=dict)

    @handles(SendMessage)
    async def send(self, command: SendMessage) -> None:
        chat, settings = command.chat, self.settings.current()
        # A window that lost the reply to its first try may ask for the same new chat again.
        new = command.new_chat and not self.database.reader.chat(chat)
        projects = ProjectStore(self.database)
        project = projects.get(command.project) if new and command.project else None
        first_model = (project and project.model) or settings.model
        usual_model = first_model if new else self.chats.get(chat).model
        model = self.settings.policy.model(command.model) or usual_model
        traits = _known_traits(model, settings)
        options = command.options or (ChatOptions() if new else self.chats.options(chat))
        check_retention(settings, traits)
        definitions(settings, options.server_tools, traits)  # It raises before anything is stored.
        pieces = list(command.attachments)
        with self.holding(chat) as lock:
            position = None
            if command.replacing is not None:
                position = self.chats.position(chat, command.replacing)
            prompt = await self.prompting.prepare(chat, command.text, pieces, options, traits)
            with self.database.transaction():
                if new:
                    title = (
                        one_line(prompt.text, TITLE_LENGTH)
                        or prompt.contents[0].title
                        or tr("Attachment")
                    )
                    self.chats.create(chat, title, traits.id)
                    projects.move_chat(chat, projects.get(project.id).id if project else "")
                if new or not command.scripted:
                    self.chats.change(chat, scripted=command.scripted)
                if command.options:
                    self.chats.set_options(chat, command.options)
                branch = self._branch(chat, position)
                ran = self._already_ran(chat, command.replacing, edited=True)
                self._store(prompt, pieces, command.id, branch, _note_about(ran))
                if ran:
                    branch.add(Draft("system", [notice_for_user(ran)]))
                self.chats.change(chat, model=traits.id, in_turn=True)
            self._start(branch, lock)

    @handles(SteerTurn)
    async def steer(self, command: SteerTurn) -> bool:
        running = self._turns.get(command.chat)
        return await running.steering.submit(self._prepare_steering(command)) if running else False

    @handles(WithdrawSteering)
    async def withdraw_steering(self, command: WithdrawSteering) -> None:
        if running := self._turns.get(command.chat):
            running.steering.withdraw()

    @handles(ResumeTurn)
    async def resume(self, command: ResumeTurn) -> None:
        self._ask_again(command.chat, command.model, None)

    @handles(Regenerate)
    async def regenerate(self, command: Regenerate) -> None:
        self._ask_again(command.chat, command.model, command.prompt)

    @handles(SwitchVersion)
    async def switch_version(self, command: SwitchVersion) -> None:
        with self.holding(command.chat):
            self._branch(command.chat)
            self.chats.switch_to(command.chat, command.message)
        self.front.emit(BranchChanged(command.chat))

    @handles(Rewind)
    async def rewind(self, command: Rewind) -> bool:
        with self.holding(command.chat):
            return self._branch(command.chat).rewind()

    @handles(SetChatOptions)
    async def set_options(self, command: SetChatOptions) -> None:
        self.chats.set_options(command.chat, command.options)

    @handles(StopTurn)
    async def stop(self, command: StopTurn) -> None:
        """Replies once the turn has ended."""
        if running := self._turns.get(command.chat):
            if not running.work.cancelling():
                running.work.cancel()
            await asyncio.wait([running.work])

    def recover(self, chat: str, *, pick_up: bool = False) -> None:
        """End a turn that a crash cut off, or `pick_up` the tasks that its servers still run."""
        if chat in self.chats.in_turn():
            with suppress(Busy), self.holding(chat) as lock:
                if pick_up and (branch := self.open_branch(chat)).tasks():
                    self._start(branch, lock)
                else:
                    self._branch(chat)

    async def close(self) -> None:
        await asyncio.gather(*(self.stop(StopTurn(chat)) for chat in list(self._turns)))

    async def _prepare_steering(self, command: SteerTurn) -> StoreMessage:
        chat, pieces = command.chat, command.attachments
        options = self.chats.options(chat)
        traits = _known_traits(self.chats.get(chat).model, self.settings.current())
        prompt = await self.prompting.prepare(chat, command.text, pieces, options, traits)
        return partial(self._store, prompt, pieces, command.id)

    def _store(
        self,
        prompt: Prompt,
        pieces: Sequence[Piece],
        prompt_id: str,
        branch: Branch,
        notes: list[JsonObject],
    ) -> None:
        """Add the user's message to the branch. Claude reads the `notes` ahead of it."""
        branch.ledger.store.delete_unsent(pieces)
        stored = branch.ledger.store.store(branch.chat, prompt.contents)
        parts: list[Part] = [*map(Attachment, stored)]
        parts += [Text(prompt.text)] if prompt.text.strip() else []
        branch.add_prompt(parts, [*notes, *prompt.blocks])
        self.chats.record_prompt_id(branch.chat, prompt_id)

    def _already_ran(self, chat: str, prompt: int | None, *, edited: bool) -> list[ReplacedCall]:
        return replaced_calls(self.database.reader, chat, prompt, edited=edited) if prompt else []

    def _ask_again(self, chat: str, model: str | None, prompt: int | None) -> None:
        """Go on from the chat's end, or answer `prompt` on a new branch."""
        position = None if prompt is None else self.chats.position(chat, prompt) + 1
        model = self.settings.policy.model(model) or self.chats.get(chat).model
        with self.holding(chat) as lock:
            with self.database.transaction():
                branch = self._branch(chat, position)
                branch.answer_calls()
                last = next(reversed(branch.sent), None)
                if ran := self._already_ran(chat, prompt, edited=False):
                    branch.add_prompt((), _note_about(ran))
                    branch.add(Draft("system", [notice_for_user(ran)]))
                elif not last or (last.role == "assistant" and not last.metadata.paused):
                    # English: Claude reads this.
                    branch.add_prompt((), [text_block("[Continue from where you stopped.]")])
                elif branch.has_undo_to_report():
                    branch.add_prompt((), [])
                self.chats.change(chat, model=model, in_turn=True)
            self._start(branch, lock)

    def _branch(self, chat: str, position: int | None = None) -> Branch:
        """Open the branch, end a turn that a crash cut off, and cut at `position` if given."""
        branch = self.open_branch(chat)
        if chat in self.chats.in_turn():  # We hold the lock, so nobody is running it.
            branch.end_turn(endings.INTERRUPTED)
        if position is not None:
            branch.cut(position)
        return branch

    @contextmanager
    def holding(self, chat: str) -> Iterator[ExitStack]:
        """Hold the chat's lock to the end of the block, unless `_start` takes it over."""
        with ExitStack() as lock:
            lock.callback(take_lock(self.home, chat).release)
            yield lock

    def _start(self, branch: Branch, lock: ExitStack) -> None:
        front, chat = self.front, self.chats.get(branch.chat)
        turn, held = self.new_turn(branch), lock.pop_all()

        def ended(work: asyncio.Task[Ending]) -> None:
            del self._turns[chat.id]
            with held:
                event = turn.close(work)
            front.emit(event)
            if not event.stored:
                front.emit(Trouble(event.text))
            self.after_turn(event)

        front.emit(ChatChanged(chat))
        front.emit(TurnStarted(chat.id))
        work = asyncio.create_task(turn.work(chat.model))
        self._turns[chat.id] = _RunningTurn(work, turn.steering)
        work.add_done_callback(ended)


def _known_traits(model: str, settings: Settings) -> Traits:
    """What is known of a model without a request, which a message must not wait for."""
    route = route_of(settings)
    return route.adapt(traits_of(model, None, route.aliases))


def _note_about(ran: Sequence[ReplacedCall]) -> list[JsonObject]:
    return [text_block(note_for_claude(ran))] if ran else []
