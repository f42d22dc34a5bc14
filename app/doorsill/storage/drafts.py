"""Reading which attachments the window's drafts hold, so that they do not expire."""

import logging
from pathlib import Path

import msgspec

log = logging.getLogger(__name__)


class _DraftAttachment(msgspec.Struct):
    id: int
    text_id: int = 0
    converted: tuple["_DraftAttachment", ...] = ()


class _UnsentPrompt(msgspec.Struct):
    attachments: tuple[_DraftAttachment, ...] = ()


class _Drafts(msgspec.Struct):
    """The part of window.json that names pieces. `desktop/state.py` writes the file."""

    attachments: dict[str, tuple[_DraftAttachment, ...]] = {}
    unsent: tuple[_UnsentPrompt, ...] = ()


def pieces_in_drafts(window_state: Path) -> list[int] | None:
    """The ids of the pieces, or None if the file is there and cannot be read."""
    try:
        drafts = msgspec.json.decode(window_state.read_bytes(), type=_Drafts)
    except FileNotFoundError:
        return []
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        log.info("No attachment expires, as the drafts are unreadable: %s", type(error).__name__)
        return None
    groups = [*drafts.attachments.values(), *(prompt.attachments for prompt in drafts.unsent)]
    parts = (part for group in groups for piece in group for part in (piece, *piece.converted))
    return [number for part in parts for number in (part.id, part.text_id) if number]
