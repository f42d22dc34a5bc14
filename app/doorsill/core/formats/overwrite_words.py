"""The bundled server's question before it replaces a note. The server asks it in English."""

from pathlib import Path

from doorsill.core.formats.diffs import short_diff
from doorsill.core.language import marked, tr, translated

_QUESTION = marked("{path} already exists. Accept to replace its text, or decline to keep it.")
_NOT_TEXT = marked("What it holds now cannot be shown, because that is not text.")


def overwrite_question(path: Path, texts: tuple[str, str] | None) -> str:
    """`texts` are the old and the new one, or None if the file does not hold text."""
    return f"{tr(_QUESTION, path=path)}\n\n{short_diff(*texts) if texts else tr(_NOT_TEXT)}"


def shown_question(message: str) -> str:
    """A server's question exactly as it came, unless it is this one, which is translated."""
    path, is_ours, change = message.partition(_QUESTION.format(path="") + "\n\n")
    if not is_ours:
        return message
    # Each line of the note itself comes after the first two, and starts with a space or a sign.
    lines = (
        translated(line) if number < 2 or line.startswith("@@ ") else line
        for number, line in enumerate(change.split("\n"))
    )
    return "\n".join([tr(_QUESTION, path=path), "", *lines])
