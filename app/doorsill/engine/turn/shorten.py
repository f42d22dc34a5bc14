"""Shortening a history that the API will not take: the oldest content goes first.

No stored block changes. Each result is a draft step, which is stored only if a reply follows.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from msgspec import Raw
from msgspec.json import decode, encode
from msgspec.structs import replace

from doorsill.claude.containers import uploads_in
from doorsill.claude.outside_text import defanged, retell
from doorsill.claude.overflow import Bulky, Overflow, bulky_items, size_of, with_texts
from doorsill.claude.own_tools import READ_MORE
from doorsill.claude.replies import SUMMARISED
from doorsill.claude.request import ToolState, sent_steps, unfinished_from
from doorsill.claude.results import excerpt, text_block
from doorsill.core.formats.history import Setup, Step, StepMetadata
from doorsill.core.language import marked, tr
from doorsill.core.messages.calls import DOORSILL
from doorsill.core.messages.chats import Notice
from doorsill.core.text import json_string
from doorsill.core.worker.client import Worker
from doorsill.engine.turn.branch import Branch, Draft
from doorsill.engine.turn.pdf_texts import read_pdf

# Old results go until this share of the limit is left, so that the cache then holds for a while.
TARGET_SHARE = 0.7
# A summary is followed by the newest attachments that fit in this share of the limit.
CARRIED_SHARE = 0.3
MAX_POINTERS = 40

# A stored pointer is text for Claude and nothing else, so this form of it must never change.
_ATTACHMENT_POINTER = re.compile(
    r"^\[Left out to fit the model's limits: the attachment .* and offset=0\.\]$", re.MULTILINE
)
# English: Claude reads this.
_GO_ON = text_block("[Go on from here. Do not repeat a call that already ran.]")
_RETOLD = Notice(
    marked(
        "The API refused this chat's history, so Claude now gets it retold as text. Claude can "
        "read earlier results and attachments again when it needs them. You still see all of it."
    )
)
_UPLOADS_LOST = Notice(
    marked(
        "Anthropic no longer has a file that you attached for code execution. Attach it again if "
        "Claude still needs it."
    )
)


class Sections(NamedTuple):
    """A history, divided by how much Claude needs each part word for word."""

    earlier: list[Step]
    prompt: list[Step]  # the user's latest message, if the history holds one
    latest: list[Step]  # what follows it from Claude's last reply on

    @classmethod
    def of(cls, sent: Sequence[Step]) -> "Sections":
        asked = max((at for at, step in enumerate(sent) if step.metadata.prompt), default=-1)
        replies = (at for at in range(asked + 1, len(sent)) if sent[at].role == "assistant")
        # The result of one of Anthropic's own calls cannot be sent without that call.
        start = unfinished_from(sent[: max(replies, default=asked + 1 or len(sent))])
        earlier = [step for at, step in enumerate(sent[:start]) if at != asked]
        return cls(earlier, list(sent[asked : asked + 1]), list(sent[start:]))


class Shortener:
    """Holds what one request leaves out, while the API is tried with less and less."""

    def __init__(self, branch: Branch) -> None:
        self._branch = branch
        self._calls = branch.ledger.store
        self._restart: Draft | None = None
        self._texts: dict[tuple[int, ...], tuple[Bulky, str]] = {}  # by step and path
        self._replaced: dict[int, Raw] = {}
        self._summarised = False
        self._worker = Worker(idle_seconds=1)  # Its process ends by itself.

    def drafts(self) -> list[Draft]:
        drafts = [self._restart] if self._restart else []
        if self._texts:
            notice = _trimmed([item for item, _ in self._texts.values()])
            metadata = StepMetadata(replaced=self._replaced, has_pointers=True)
            drafts.append(Draft("system", [notice], (), metadata))
        return drafts

    def sent(self) -> list[Step]:
        return sent_steps([*self._branch.steps, *map(Draft.step, self.drafts())])

    async def fit(self, overflow: Overflow, summarise: Callable[[str], Awaitable[str]]) -> bool:
        """Leave more out. False means that only the user's latest message could still go."""
        sent, unit = self.sent(), overflow.unit
        earlier, prompt, _ = Sections.of(sent)
        spare = [item for item in overflow.items if not prompt or item.step != prompt[0].id]
        unseen = [item for item in spare if item.use and item.step == sent[-1].id]
        seen = spare[: len(spare) - len(unseen)]
        excess = overflow.total - overflow.limit
        ids = {step.id for step in earlier}
        length = sum(len(step.blocks) for step in earlier)
        earlier_size = size_of(length, [item for item in seen if item.step in ids], unit)
        # A summary is paid for, so it is made only if it may suffice and nothing free does.
        possible = not self._summarised and Sections.of(self._branch.sent).earlier
        may_suffice = unit in ("bytes", "tokens") and earlier_size >= excess / 2
        if possible and may_suffice and sum(item.size[unit] for item in seen) < excess:
            await self._summarise(overflow, summarise)
        elif seen:
            await self._drop(_oldest(seen, overflow))
        elif texts := [item for item in unseen if item.block["type"] == "text"]:
            share = 1 - excess / sum(item.size[unit] for item in texts)
            await self._cut(texts, max(share, 0.05) * TARGET_SHARE)
        elif len(unseen) > 1:
            await self._drop(_oldest(unseen[:-1], overflow))
        else:
            return False
        return True

    # English: Claude reads this.
    async def retell(self, *, everything: bool, lost: Callable[[str], bool]) -> None:
        """Restart from the history as text. The latest message keeps its attachments.

        `lost` says whether the API has reported the upload with a given id as gone.
        """
        sent = self._branch.sent
        earlier, prompt, latest = Sections.of(sent)
        kept, replaced = prompt + latest, {}
        if everything or not earlier:
            earlier, kept = [step for step in sent if step not in prompt], prompt
            replaced = {step.id: _attachments(step, _GO_ON) for step in prompt}
        told = sent if replaced else sent[: sent.index(earlier[-1]) + 1]
        text = f"[The chat so far, retold as text:]\n\n{retell(told)}"
        gone = set(filter(lost, uploads_in(self._branch.steps))) - set(uploads_in(prompt))
        if gone:
            text += "\n\n[An uploaded file has expired. If you need it, ask the user for it.]"
        notices = [_RETOLD, _UPLOADS_LOST] if gone else [_RETOLD]
        metadata = StepMetadata(replaced=replaced, lost_uploads=tuple(sorted(gone)))
        items = await asyncio.to_thread(bulky_items, earlier)
        await self._start_again(notices, text, kept, items, metadata)

    async def point_past_compaction(self) -> tuple[Draft, list[str]] | None:
        """Pointers to the attachments that the API's own summary has just replaced, if any."""
        steps = self._branch.sent
        compacted = max((step.id for step in steps if step.metadata.compacted), default=0)
        later = (step for step in self._branch.steps if step.id > compacted)
        if not compacted or any(step.metadata.follows_compaction for step in later):
            return None
        gone = [s for s in steps if s.id < compacted and (s.metadata.prompt or s.metadata.restart)]
        items = [item for item in await asyncio.to_thread(bulky_items, gone) if not item.use]
        pointers = [*_pointers_in(gone), *[await self._pointer(item) for item in items]]
        if not pointers:
            return None
        metadata = StepMetadata(has_pointers=True, follows_compaction=True)
        return Draft("system", [_trimmed(items)], (), metadata), pointers

    # English: Claude reads this.
    async def _summarise(
        self, overflow: Overflow, summarise: Callable[[str], Awaitable[str]]
    ) -> None:
        self._summarised = True
        sent = self._branch.sent
        earlier, prompt, latest = Sections.of(sent)
        summary = await summarise(retell(sent[: sent.index(earlier[-1]) + 1]))
        items = await asyncio.to_thread(bulky_items, earlier)
        carried: list[Step] = []
        room = overflow.limit * CARRIED_SHARE
        for step in reversed(earlier):
            sizes = [i.size[overflow.unit] for i in items if i.step == step.id and not i.use]
            if sizes and (room := room - sum(sizes)) >= 0:
                carried.append(step)
        note = text_block("[The user attached the above earlier in the chat.]")
        replaced = {step.id: _attachments(step, note) for step in carried}
        gone = [item for item in items if item.step not in replaced]
        attached = [item for item in gone if not item.use]
        await self._start_again(
            [SUMMARISED, _trimmed(attached)] if attached else [SUMMARISED],
            f"[A summary of the chat so far:]\n\n{summary}",
            carried + prompt + latest,
            gone,
            StepMetadata(replaced=replaced),
        )

    async def _start_again(
        self,
        notices: list[Notice],
        text: str,
        kept: Sequence[Step],
        gone: Sequence[Bulky],
        metadata: StepMetadata,
    ) -> None:
        newest_results = [item for item in gone if item.use][-MAX_POINTERS:]
        listed = [item for item in gone if not item.use] + newest_results
        earlier = _pointers_in([step for step in self._branch.sent if step not in kept])
        pointers = [*earlier, *[await self._pointer(item) for item in listed]]
        text = "\n\n".join([text, *dict.fromkeys(pointers)])
        state = ToolState.after(self._branch.sent)
        metadata = replace(
            metadata,
            restart=True,
            kept=tuple(step.id for step in kept),
            setup=Setup(state.system, tuple(state.tools.values())) if state.system else None,
            has_pointers=bool(pointers),
        )
        blocks = [text_block(text)] if kept else [text_block(text), _GO_ON]
        self._restart = Draft("user", notices, blocks, metadata)
        self._texts, self._replaced = {}, {}

    async def _drop(self, items: Sequence[Bulky]) -> None:
        self._replace([(item, await self._pointer(item)) for item in items])

    async def _cut(self, items: Sequence[Bulky], share: float) -> None:
        """Cut texts to their beginnings. A second cut still points into the whole text."""
        texts = []
        for item in items:
            whole = self._texts.get((item.step, *item.path), (item,))[0]
            data, length = whole.data(), int(len(item.data()) * share)
            texts.append((whole, excerpt(data[:length], await self._store(whole), 0, len(data))))
        self._replace(texts)

    def _replace(self, texts: Sequence[tuple[Bulky, str]]) -> None:
        self._replaced |= with_texts(self.sent(), texts)
        self._texts |= {(item.step, *item.path): (item, text) for item, text in texts}

    # English: Claude reads this.
    async def _pointer(self, item: Bulky) -> str:
        what = f"the attachment {defanged(json_string(item.name))}"
        if call := self._calls.by_use(self._branch.chat, item.use):
            kind = "a picture" if item.size["pictures"] else "a result"
            what = f"{kind} of {defanged(json_string(call.tool))}"
        return (
            f"[Left out to fit the model's limits: {what}. To read it, call {READ_MORE['name']} "
            f"with result={await self._store(item)} and offset=0.]"
        )

    async def _store(self, item: Bulky) -> int:
        """The id of a piece that holds exactly what Claude got, and that Claude may read."""
        data = await asyncio.to_thread(item.data)
        # Text gets masked.
        content = await read_pdf(self._worker, data) if item.size["pages"] else data
        call = self._calls.by_use(self._branch.chat, item.use)
        server = call.server if call else DOORSILL
        return self._calls.keep_readable(self._branch.chat, content, server)


def _oldest(items: Sequence[Bulky], overflow: Overflow) -> list[Bulky]:
    """The items to drop. An attachment, or the newest item, goes only if it must."""
    chosen: list[Bulky] = []
    total = overflow.total
    for item in items:
        spare = item.use and item is not overflow.items[-1]
        if not chosen or total > overflow.limit * (TARGET_SHARE if spare else 1):
            chosen.append(item)
            total -= item.size[overflow.unit]
    return chosen


def _pointers_in(steps: Sequence[Step]) -> list[str]:
    """The pointers to attachments that these steps hold, which must outlast their summary."""
    holders = (step for step in steps if step.metadata.prompt or step.metadata.restart)
    texts = (block.get("text", "") for step in holders for block in decode(step.blocks))
    return [line for text in texts for line in _ATTACHMENT_POINTER.findall(text)]


def _attachments(prompt: Step, note: dict[str, str]) -> Raw:
    return Raw(encode([*(b for b in decode(prompt.blocks) if b["type"] != "text"), note]))


def _trimmed(items: Sequence[Bulky]) -> Notice:
    names = [item.name for item in items if not item.use]
    pictures = sum(item.size["pictures"] for item in items if item.use)
    results = len({item.use for item in items if item.use and not item.size["pictures"]})
    sentences = [
        tr("The chat reached the model's limit, so some content is left out for Claude."),
        tr("Attachments: {names}.", names=", ".join(names)) if names else "",
        tr("Pictures from tools: {count}.", count=pictures) if pictures else "",
        tr("Long tool results: {count}.", count=results) if results else "",
        tr("Claude can read it again when it needs to, and you still see all of it."),
        tr("Of a PDF, Claude can then read only the text.")
        if any(item.size["pages"] for item in items)
        else "",
    ]
    return Notice(" ".join(filter(None, sentences)))
