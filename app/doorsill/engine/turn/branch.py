"""A chat's current branch, which every change here leaves in a form that the API accepts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Raw
from msgspec.json import encode

from doorsill.claude.outside_text import retell
from doorsill.claude.request import last_reply, live_steps, sent_steps, unfinished_from
from doorsill.claude.results import text_block
from doorsill.core.formats.history import Step, StepMetadata
from doorsill.core.language import tr
from doorsill.core.messages.base import FrontEnd, JsonObject
from doorsill.core.messages.calls import Call
from doorsill.core.messages.chats import BranchChanged, MessageAdded, Notice, Part, Role, Usage
from doorsill.engine.calls.ledger import CallLedger
from doorsill.engine.turn.endings import Ending
from doorsill.engine.undo.notes import undo_notes
from doorsill.storage.changes import ChangeStore
from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database


class Draft(NamedTuple):
    """A step that is not stored yet: `parts` are for the user, and `blocks` for the API."""

    role: Role
    parts: Sequence[Part] = ()
    blocks: Sequence[JsonObject] = ()
    metadata: StepMetadata = StepMetadata()

    def step(self, number: int = 0) -> Step:
        return Step(number, self.role, self.metadata, Raw(encode(self.blocks)))


@dataclass
class Branch:
    """Reads and extends the steps of one chat. Only the holder of the chat's lock may use it."""

    database: Database
    chats: ChatStore
    ledger: CallLedger
    front: FrontEnd
    chat: str
    steps: list[Step] = field(init=False)

    def __post_init__(self) -> None:
        self.reload()

    def reload(self) -> None:
        self.steps = self.chats.steps(self.chat)

    @property
    def sent(self) -> list[Step]:
        return sent_steps(self.steps)

    @property
    def is_waiting(self) -> bool:
        """Whether Anthropic is in the middle of a reply, so that nothing but results may follow."""
        last = last_reply(sent := self.sent)
        return bool(last.pending or (last.paused and sent[-1].role == "assistant"))

    def add(self, draft: Draft, turn_usage: Usage | None = None) -> None:
        message = self.chats.append(self.chat, *draft, turn_usage)
        self.steps.append(draft.step(message.id))
        self.database.once_committed(lambda: self.front.emit(MessageAdded(self.chat, message)))

    def cut(self, position: int) -> None:
        """End the branch before `position`. What followed stays in the chat as another version."""
        self.chats.branch_at(self.chat, position)
        del self.steps[position:]
        self.database.once_committed(lambda: self.front.emit(BranchChanged(self.chat)))

    def end_turn(self, ending: Ending, usage: Usage | None = None) -> None:
        with self.database.transaction():
            self.answer_calls()
            if ending.notice:
                metadata = StepMetadata(tell=ending.tell)
                self.add(Draft("system", [ending.notice], (), metadata), usage)
            self.chats.change(self.chat, in_turn=False)

    def add_prompt(self, parts: Sequence[Part], blocks: Sequence[JsonObject]) -> None:
        """Add the user's message, after what Claude must hear of how the last turn ended."""
        self.answer_calls()
        changes = ChangeStore(self.database)
        undone, notes = undo_notes(changes, self.chat), []
        for step in reversed(self.steps):
            if step.role == "user" and step.is_sent:
                break
            notes += [f"[{step.metadata.tell}]"] if step.metadata.tell else []
        if unfinished := self._abandon_unfinished():
            told = retell(unfinished)
            # English: Claude reads this.
            notes.append(f"[Your last turn was not finished. It got this far:]\n{told}")
        skip_from = unfinished[0].id if unfinished else None
        metadata = StepMetadata(prompt=bool(parts), skip_from=skip_from, citable=True)
        self.add(
            Draft(
                "user",
                parts,
                [*map(text_block, [*undone, *dict.fromkeys(notes)]), *blocks],
                metadata,
            )
        )
        changes.mark_reported(self.chat, self.steps[-1].id)

    def has_undo_to_report(self) -> bool:
        return bool(undo_notes(ChangeStore(self.database), self.chat))

    def _unanswered(self) -> dict[str, Call]:
        """The calls of a last reply that has no results after it yet, by the API's id."""
        last = next((step for step in reversed(self.steps) if step.is_sent), None)
        return self._calls(last.metadata.uses if last else ())

    def tasks(self) -> list[tuple[Call, str]]:
        """The unanswered calls that their servers may still be running, with each one's task."""
        running = (call for call in self._unanswered().values() if call.state == "running")
        return [(call, task) for call in running if (task := self.ledger.store.task(call.id))]

    def answer_calls(self) -> None:
        """Give every call of the last reply its result, in order. None is run here."""
        blocks = []
        for use, call in self._unanswered().items():
            self.ledger.abandon(call)
            answer = self.ledger.store.answer(call.id) or {}
            blocks.append({"type": "tool_result", "tool_use_id": use, **answer})
        if blocks:
            self.add(Draft("user", (), blocks, StepMetadata(citable=True)))

    def rewind(self) -> bool:
        """Leave out everything after the last turn that ended well, and tell Claude what ran."""
        self.answer_calls()
        live = live_steps(self.steps)
        accepted = max((step.id for step in live if _ends_a_turn(step)), default=0)
        start = next((step for step in live if step.id > accepted and step.is_sent), None)
        if not start:
            return False
        self._abandon_unfinished()
        # Skipped steps count too: the message that told of their calls may be left out now.
        uses = [use for step in self.steps if step.id > accepted for use in step.metadata.uses]
        calls = self._calls(uses).values()
        ran = ", ".join(f"{call.tool} of {call.server} ({call.state})" for call in calls)
        # English: Claude reads this.
        tell = "Part of this chat is left out, because the API refused it."
        notice = Notice(tr("Claude no longer sees the part that the API refused. Write to go on."))
        # English: Claude reads this.
        metadata = StepMetadata(skip_from=start.id, tell=f"{tell} Calls in it: {ran or 'none'}.")
        self.add(Draft("system", [notice], (), metadata))
        return True

    def _abandon_unfinished(self) -> list[Step]:
        """End the calls that wait at Anthropic. Returns their steps, which no prompt may follow."""
        sent = self.sent
        unfinished = sent[unfinished_from(sent) :]
        for call in self._calls(use for s in unfinished for use in s.metadata.pending).values():
            self.ledger.abandon(call)
        return unfinished

    def _calls(self, uses: Iterable[str]) -> dict[str, Call]:
        found = ((use, self.ledger.store.by_use(self.chat, use)) for use in uses)
        return {use: call for use, call in found if call}


def _ends_a_turn(step: Step) -> bool:
    unfinished = step.metadata.uses or step.metadata.pending or step.metadata.paused
    return step.role == "assistant" and step.is_sent and not unfinished
