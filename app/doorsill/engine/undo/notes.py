"""What Claude is told about the files that the user put back."""

# English file: Claude reads these texts.

from doorsill.core.text import json_string
from doorsill.storage.changes import ChangeStore
from doorsill.undo.history import shown_path

MAX_NAMED = 50


def undo_notes(store: ChangeStore, chat: str) -> list[str]:
    """One note for each undo that no message on the current branch has told of.

    The notes go into the next message, so the history and the cache stay as they are. The caller
    stores that message, and then calls `ChangeStore.mark_reported`.
    """
    notes = []
    for undo, reverts in store.unreported_undos(chat):
        steps = [step for step in store.of_undo(chat, undo) if step.before != step.after]
        if not steps:
            continue
        lines = [
            "[The user took back an undo, so these paths are again as they were before that undo:"
            if reverts
            else "[The user undid changes from this chat. These paths are as they were before them:"
        ]
        for step in steps[:MAX_NAMED]:
            # A name is quoted as JSON, so that it cannot pass for the user's own words.
            name = json_string(shown_path(step.path))
            lines.append(f"{name} ({'restored' if step.after else 'removed'})")
        if more := len(steps[MAX_NAMED:]):
            lines.append(f"and {more:,} more")
        notes.append("\n".join(lines) + "\nRead a file again before you rely on it.]")
    return notes
