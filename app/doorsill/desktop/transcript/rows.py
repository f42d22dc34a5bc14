"""What the transcript is made of: rows, each small enough to draw within a frame."""

from typing import Literal, NamedTuple

from doorsill.core.markdown.blocks import Block
from doorsill.core.messages.base import Value
from doorsill.core.messages.calls import Call, Piece
from doorsill.core.messages.chats import Notice, Usage
from doorsill.core.messages.typesetting import Drawing, Figure

# A row's key is (part, block). These stand before and after a message's real parts and blocks.
BEFORE, AFTER = -1, 1 << 30
Key = tuple[int, ...]  # A third number places a row between two blocks.
FOOTNOTE_LINK = "#footnote-"
Tone = Literal["reply", "prompt", "thinking"]


class RowPosition(NamedTuple):
    """A message's position and a row's key in it. Both stay the same when rows fold or grow."""

    position: int
    key: Key


class Prose(Value, frozen=True):
    block: Block
    tone: Tone
    folded: str = ""  # the whole of a long prompt, of which the block is the start


class PasteSwitch(Value, frozen=True):
    """The button that shows all of a long prompt, or folds it again."""

    open: bool
    lines: int
    characters: int


class TableKey(NamedTuple):
    """Tells one table of a chat from the others, also while it streams."""

    position: int
    part: int
    first_block: int
    head: str
    nested: bool
    in_thinking: bool


class TablePiece(Prose, frozen=True, kw_only=True):
    table: TableKey


class TableTools(Value, frozen=True):
    table: TableKey


class CodeLabel(Value, frozen=True):
    language: str
    nested: bool
    shows: Literal["picture", "source"] | None = None  # None: there is no picture
    problem: str = ""  # why a diagram has no picture


class Diagram(Value, frozen=True):
    figure: Figure
    drawing: Drawing
    nested: bool


class Fold(Value, frozen=True):
    """The line that heads thinking, a group of calls, or a call still being written."""

    icon: str
    title: str
    summary: str
    open: bool | None  # None: there is nothing to open
    problems: str = ""


class Card(Value, frozen=True):
    call: Call
    open: bool


class CallOutput(Value, frozen=True):
    """A picture or file that a call returned."""

    piece: Piece


class CallPage(Value, frozen=True):
    """A call's interactive page."""

    call: int
    has_ended: bool
    drawn: str  # These three are as in `PageSummary`.
    picture_size: int
    origins: tuple[str, ...]


class DraftPage(Value, frozen=True):
    """The page of a call that Claude is still writing."""

    png: bytes


class Chips(Value, frozen=True):
    pieces: tuple[Piece, ...]
    tone: Tone


class NoticeLine(Value, frozen=True):
    notice: Notice


class Footer(Value, frozen=True):
    """The actions for a prompt or a reply. Without a tone, only the version switcher shows."""

    tone: Tone | None
    message: int
    siblings: tuple[int, ...]
    busy: bool
    usage: Usage | None = None


class ChangedFiles(Value, frozen=True):
    chat: str
    turn: int
    version: tuple[int, int]  # It differs after each change or undo, so the row counts again.
    busy: bool


class EditedMessage(Value, frozen=True):
    message: int
    text: str
    pieces: tuple[Piece, ...] = ()


class Status(Value, frozen=True):
    """The last row of every chat."""

    working: bool = False
    retry: str = ""  # the reason
    attempt: str = ""
    retry_at: float = 0  # by time.monotonic
    awaited: tuple[str, ...] = ()  # the servers whose first start the turn waits for


RowContent = (
    Prose
    | PasteSwitch
    | TableTools
    | CodeLabel
    | Diagram
    | Fold
    | Card
    | CallOutput
    | CallPage
    | DraftPage
    | Chips
    | NoticeLine
    | ChangedFiles
    | Footer
    | EditedMessage
    | Status
)
Rows = dict[Key, RowContent]  # in the order of their keys


def guess_height(content: RowContent) -> int:
    """Estimate a row's height for the scroll bar, until the row has been drawn."""
    if isinstance(content, CallOutput):
        return 290 if content.piece.kind == "image" else 56
    if isinstance(content, CallPage | DraftPage):
        return 400
    if isinstance(content, Diagram):
        return round(content.drawing.height)
    if not isinstance(content, Prose):
        return 36
    text, kind = content.block.text, content.block.kind
    lines = text.count("\n") + 1
    if kind == "table":
        return lines * 30
    return max(lines, len(text) // 110 + 1) * (20 if kind == "code" else 22) + 10
