"""One chat as rows, read a page at a time, with its live reply at the end."""

from collections.abc import Iterator

from msgspec.structs import replace

from doorsill.core.formats.call_actions import action_of, short_name, summarize_actions
from doorsill.core.language import figure, marked, tr, tr_plural
from doorsill.core.markdown.blocks import Block, Splitter, joined, pieces_from
from doorsill.core.markdown.plain import searchable_text
from doorsill.core.messages.calls import Call
from doorsill.core.messages.chats import Attachment, CallRef, Message, Notice, Text, Thinking
from doorsill.core.text import one_line, visible
from doorsill.desktop.results.html_preview import is_html
from doorsill.desktop.transcript.block_rows import prompt_rows, reply_rows
from doorsill.desktop.transcript.call_words import live_title, title_of
from doorsill.desktop.transcript.figures import Figures
from doorsill.desktop.transcript.live import LiveChat
from doorsill.desktop.transcript.rows import (
    AFTER,
    BEFORE,
    CallOutput,
    CallPage,
    Card,
    ChangedFiles,
    Chips,
    DraftPage,
    EditedMessage,
    Fold,
    Footer,
    NoticeLine,
    RowContent,
    RowPosition,
    Rows,
    TableTools,
    Tone,
)
from doorsill.storage.page_reader import page_summary
from doorsill.storage.reader import Reader
from doorsill.storage.turn_changes import changes_version, has_changes, turn_at

PAGE = 8
KEPT_MESSAGES = 400
KEPT_TEXTS = 16
MIN_GROUP = 3
# A group of calls never crosses a multiple of this position, so the search for its ends is short.
GROUP_SPAN = 128
GROUP = BEFORE - 1
_PROBLEMS = {
    "failed": (marked("{name} failed"), marked("{count} calls failed")),
    "denied": (marked("{name} was denied"), marked("{count} calls were denied")),
    "stopped": (marked("{name} was stopped"), marked("{count} calls were stopped")),
    "unknown": (marked("the outcome of {name} is unknown"), marked("{count} outcomes are unknown")),
}

CallGroup = list[tuple[int, int, Call]]  # position, part and call


def split(message: Message, text: str) -> list[Block]:
    return Splitter(text, markdown=message.role != "user").blocks()


def is_prompt(message: Message) -> bool:
    return message.role == "user" and any(isinstance(p, Text | Attachment) for p in message.parts)


class ChatModel:
    """Turns the messages of one chat into rows, and remembers which of them are unfolded."""

    def __init__(self, reader: Reader, chat: str, live: LiveChat, figures: Figures) -> None:
        self._figures = figures
        self._reader = reader
        self.chat = chat
        self.live = live
        self.length = self._read_length()
        self._messages: dict[int, Message] = {}
        self._blocks: dict[tuple[bool, str], list[Block]] = {}  # The key is (is Markdown, text).
        self._rows: dict[int, Rows] = {}
        self.opened: dict[RowPosition, bool] = {}  # what the user folded or unfolded
        # Calls from this position on are not grouped, because the user is watching them.
        self.unfolded_from = self.turn_start(self.length - 1) if live.running else AFTER

    @property
    def count(self) -> int:
        """Stored messages, then the live reply, a pending prompt, and the status."""
        return self.length + bool(self.live.parts) + (self.live.pending is not None) + 1

    def rows(self, position: int) -> Rows:
        if position >= self.length:
            return self._live_rows(position - self.length)
        if position not in self._rows:
            message = self.message(position)
            self._rows[position] = self._stored_rows(message) if message else {}
        return self._rows[position]

    def content(self, place: RowPosition) -> RowContent | None:
        return self.rows(place.position).get(place.key)

    def message(self, position: int) -> Message | None:
        if position not in self._messages and 0 <= position < self.length:
            if len(self._messages) > KEPT_MESSAGES:
                self._forget()
            for message in self._reader.messages(self.chat, position - position % PAGE, PAGE):
                calls = tuple(self.live.calls.get(call.id, call) for call in message.calls)
                self._messages.setdefault(message.position, replace(message, calls=calls))
        return self._messages.get(position) if position < self.length else None

    def reload(self) -> None:
        self.length = self._read_length()
        self._forget()

    def invalidate(self) -> None:
        self._rows.clear()

    def add(self, message: Message) -> None:
        if message.position < self.length:
            self._forget()
        self.length = message.position + 1
        self._messages[message.position] = message
        self.invalidate()

    def keep_live_blocks(self) -> None:
        """Cache the live reply's blocks, so that the stored reply need not be split again."""
        for part in self.live.parts.values():
            self._blocks[True, "".join(part.texts)] = part.splitter.blocks()

    def change_call(self, call: Call) -> None:
        for position, message in self._messages.items():
            if any(known.id == call.id for known in message.calls):
                calls = tuple(call if known.id == call.id else known for known in message.calls)
                self._messages[position] = replace(message, calls=calls)
        self.invalidate()

    def set_open(self, place: RowPosition, is_open: bool) -> None:
        self.opened[place] = is_open
        self.invalidate()

    def turn_start(self, position: int) -> int:
        """The position of the prompt that began the turn."""
        while position > 0 and (message := self.message(position)) and not is_prompt(message):
            position -= 1
        return max(position, 0)

    def text(self, position: int) -> str:
        """A prompt's text, or the Markdown of the whole turn that ends with this reply."""
        start = min(self.turn_start(position) + 1, position)
        messages = filter(None, map(self.message, range(start, position + 1)))
        return "\n\n".join(p.text for m in messages for p in m.parts if isinstance(p, Text))

    def source(self, place: RowPosition) -> str:
        """All the code under a label, or the Markdown of the table that a row belongs to."""
        content = self.content(place)
        start = content.table.first_block if isinstance(content, TableTools) else place.key[1] + 1
        return joined(pieces_from(self._part_blocks(place), start))

    def reveal(self, place: RowPosition) -> None:
        """Unfold what hides a block: its thinking, its long prompt or its diagram's picture."""
        position, (part, index, *_) = place
        blocks = self._part_blocks(place)[: index + 1]
        labels = [n for n, block in enumerate(blocks) if block.kind == "label"]
        in_code = bool(blocks) and blocks[-1].kind == "code"
        for key in (BEFORE, AFTER, *labels[-1:] * in_code):
            self.set_open(RowPosition(position, (part, key)), True)

    def _read_length(self) -> int:
        """The engine stores a prompt before it says so, and the prompt must not show twice."""
        length, live = self._reader.length(self.chat), self.live
        if live.pending is None or not self._reader.has_prompt(self.chat, live.pending_id):
            return length
        live.pending = None
        return self._reader.length(self.chat)  # It may have been stored between the two reads.

    def _part_blocks(self, place: RowPosition) -> list[Block]:
        if message := self.message(place.position):
            part = message.parts[place.key[0]]
            return self._split(message, part.text) if isinstance(part, Text | Thinking) else []
        live = self.live.parts.get(place.key[0])
        return live.splitter.blocks() if live else []

    def _split(self, message: Message, text: str) -> list[Block]:
        if (key := (message.role != "user", text)) not in self._blocks:
            self._blocks[key] = split(message, text)
        return self._blocks[key]

    def _text_rows(
        self, position: int, part: int, blocks: list[Block], tone: Tone, *, in_code: bool = False
    ) -> Rows:
        if tone == "prompt":
            return prompt_rows(position, part, blocks, self.opened)
        find = self._figures.drawing
        return reply_rows(position, part, blocks, tone, self.opened, find, in_code=in_code)

    def _forget(self) -> None:
        self._messages, self._rows = {}, {}
        self._blocks = dict(list(self._blocks.items())[-KEPT_TEXTS:])

    def _live_rows(self, index: int) -> Rows:
        live, rows = self.live, Rows()
        if live.parts and index == 0:
            for number, part in sorted(live.parts.items()):
                blocks = part.splitter.blocks()
                if part.kind == "text":
                    in_code = part.splitter.in_code
                    rows |= self._text_rows(self.length, number, blocks, "reply", in_code=in_code)
                elif part.kind == "thinking":
                    rows |= self._thinking(self.length, number, blocks, number == max(live.parts))
                else:
                    words = live_title(one_line(joined(blocks)), number == max(live.parts))
                    rows[number, 0] = Fold("tool", *words, None)
                    if part.picture:
                        rows[number, 1] = DraftPage(part.picture)
        elif live.pending is not None and index == bool(live.parts):
            if live.pending_pieces:
                rows[BEFORE, 1] = Chips(live.pending_pieces, "prompt")
            blocks = Splitter(live.pending, markdown=False).blocks()
            rows |= self._text_rows(self.length + index, 0, blocks, "prompt")
            rows[AFTER, 0] = Footer("prompt", 0, (), busy=True)
        else:
            rows[AFTER, AFTER] = live.status
        return rows

    def _stored_rows(self, message: Message) -> Rows:
        position, busy = message.position, self.live.status.working
        tone: Tone = "prompt" if is_prompt(message) else "reply"
        if tone == "prompt" and message.id == self.live.editing:
            attached = tuple(part.piece for part in message.parts if isinstance(part, Attachment))
            return {(0, 0): EditedMessage(message.id, self.text(position), attached)}
        rows = Rows()
        retried = self._was_retried(message)
        has_footer = tone == "prompt" or (self._ends_turn(message) and not retried)
        if message.siblings and not has_footer:
            rows[BEFORE, 0] = Footer(None, message.id, message.siblings, busy)
        if pieces := tuple(p.piece for p in message.parts if isinstance(p, Attachment)):
            rows[BEFORE, 1] = Chips(pieces, tone)
        group: CallGroup = []
        for number, part in enumerate(message.parts):
            if isinstance(part, Text | Thinking):
                blocks = self._split(message, part.text)
                if isinstance(part, Text):
                    rows |= self._text_rows(position, number, blocks, tone)
                else:
                    rows |= self._thinking(position, number, blocks, streaming=False)
            elif isinstance(part, Notice) and not (retried and "retry" in part.actions):
                current = position == self.length - 1 and not busy
                rows[number, 0] = NoticeLine(part if current else replace(part, actions=()))
            elif isinstance(part, CallRef) and (call := _call(message, part)):
                if not group or group[-1][:2] < (position, number):
                    group = self._group(position, number, call)
                rows |= self._call_rows(position, number, call, group)
        if tone == "reply" and (changed := self._changed_files(position)):
            rows[AFTER, BEFORE] = changed
        if has_footer:
            rows[AFTER, 0] = Footer(tone, message.id, message.siblings, busy, message.turn_usage)
        return rows

    def _changed_files(self, position: int) -> ChangedFiles | None:
        """The row for a turn that ends at this position, however it ended."""
        following, reader = self.message(position + 1), self._reader
        if not (is_prompt(following) if following else not self.live.running):
            return None
        if not has_changes(reader, self.chat):  # Finding the turn can read the whole chat.
            return None
        turn = turn_at(reader, self.chat, position)
        if following and turn_at(reader, self.chat, position + 1) == turn:
            return None
        version = changes_version(reader, self.chat, turn)
        return version and ChangedFiles(self.chat, turn, version, self.live.status.working)

    def _was_retried(self, message: Message) -> bool:
        """Whether this is an error that the user has tried again. A new failure gets its own."""
        if not any(isinstance(part, Notice) and "retry" in part.actions for part in message.parts):
            return False
        if following := self.message(message.position + 1):
            return not is_prompt(following)
        return self.live.running and self.live.pending is None

    def _ends_turn(self, message: Message) -> bool:
        if message.role != "assistant" or message.turn_usage:
            return message.turn_usage is not None
        if not message.parts or isinstance(message.parts[-1], CallRef):
            return False
        following = self.message(message.position + 1)
        if not following:
            return not self.live.running
        # A notice that carries the turn's usage has the footer.
        return following.role != "assistant" and not following.turn_usage

    def _thinking(self, position: int, part: int, blocks: list[Block], streaming: bool) -> Rows:
        if not blocks:
            return {}
        is_open = self.opened.get(RowPosition(position, (part, BEFORE)), streaming)
        first_line = one_line(searchable_text(blocks[0]).partition("\n")[0].lstrip("# "), 200)
        title = tr("Thinking") if is_open else ""
        rows: Rows = {
            (part, BEFORE): Fold("thinking", title, "" if is_open else first_line, is_open)
        }
        if is_open:
            rows |= self._text_rows(position, part, blocks, "thinking", in_code=streaming)
        return rows

    def _call_rows(self, position: int, part: int, call: Call, group: CallGroup) -> Rows:
        card = Card(call, self.opened.get(RowPosition(position, (part, 0)), False))
        rows, is_shown = Rows(), True
        if len(group) >= MIN_GROUP and all(
            c.state not in ("waiting", "running") for *_, c in group
        ):
            in_use = any(self.opened.get(RowPosition(at, (number, 0))) for at, number, _ in group)
            is_shown = self.opened.get(RowPosition(group[0][0], (group[0][1], GROUP)), in_use)
            if group[0][:2] == (position, part):
                rows[part, GROUP] = _summary([call for *_, call in group], is_shown)
        if is_shown:
            rows[part, 0] = card
        if page := page_summary(self._reader, call.id):
            rows[part, 0, 1] = CallPage(call.id, call.state != "running", *page)
        if not (is_shown and card.open):  # An open card shows its own pictures and files.
            outputs = (
                piece
                for piece in call.pieces
                if piece.kind in ("image", "file") or (piece.uri and is_html(piece))
            )
            rows |= {(part, n): CallOutput(piece) for n, piece in enumerate(outputs, 1)}
        return rows

    def _group(self, position: int, part: int, call: Call) -> CallGroup:
        """The calls around this one with nothing else to show between them."""
        if position >= self.unfolded_from:
            return [(position, part, call)]
        before = list(self._neighbours(position, part, -1))
        return [*reversed(before), (position, part, call), *self._neighbours(position, part, 1)]

    def _neighbours(self, position: int, part: int, step: int) -> Iterator[tuple[int, int, Call]]:
        start = position
        while position // GROUP_SPAN == start // GROUP_SPAN and (message := self.message(position)):
            if position >= self.unfolded_from:
                return
            for number, other in list(enumerate(message.parts))[::step]:
                if position == start and (number - part) * step <= 0:
                    continue
                if isinstance(other, CallRef) and (call := _call(message, other)):
                    yield position, number, call
                elif not (isinstance(other, Text | Thinking) and not other.text.strip()):
                    return
            position += step


def _call(message: Message, ref: CallRef) -> Call | None:
    return next((call for call in message.calls if call.id == ref.id), None)


def _summary(calls: list[Call], is_open: bool) -> Fold:
    """Only calls that succeeded count as done. The others are named by their state."""
    done = summarize_actions(action_of(c.tool, c.arguments) for c in calls if c.state == "done")
    problems = []
    for state, (one, several) in _PROBLEMS.items():
        if failed := [call for call in calls if call.state == state]:
            action = action_of(failed[0].tool, failed[0].arguments)
            name = one_line(short_name(action) if action.kind == "run" else title_of(failed[0]), 24)
            phrase = one if len(failed) == 1 else several
            problems.append(tr(phrase, name=visible(name), count=figure(f"{len(failed):,}")))
    return Fold(
        "tool",
        done or tr_plural("{count} tool call", "{count} tool calls", len(calls)),
        "",
        is_open,
        ", ".join(problems),
    )
