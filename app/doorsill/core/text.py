"""Making outside text safe to store, send and show."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from doorsill.core.language import figure, tr_in

# Letters and marks that draw nothing, although Unicode does not class them as format characters.
_BLANK = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0")
_HIDDEN_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"})  # English


def scrub(text: str) -> str:
    """Replace lone surrogates, which no UTF-8 encoder takes."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def visible(text: str) -> str:
    """Spell out control, invisible and direction-changing characters; keep newlines and tabs."""
    if text.isascii() and text.isprintable():
        return text
    hidden = {ord(char): f"⟦U+{ord(char):04X}⟧" for char in set(text) if _is_hidden(char)}
    return text.translate(hidden) if hidden else text


def visible_line(text: str) -> str:
    """Like `visible`, with newlines spelled out too, so that a name cannot forge another line."""
    return visible(text).replace("\n", "⟦U+000A⟧")


def _is_hidden(char: str) -> bool:
    if char in "\n\t":
        return False
    # U+FE0F only picks the coloured form of an emoji; the other selectors can carry hidden data.
    selector = "\ufe00" <= char <= "\ufe0e" or "\U000e0100" <= char <= "\U000e01ef"
    return selector or char in _BLANK or unicodedata.category(char) in _HIDDEN_CATEGORIES


def one_line(text: str, limit: int = 80) -> str:
    """The start of `text` on a single line of at most `limit` characters."""
    line = " ".join(text.lstrip()[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def as_text(value: Any, indent: int = 2) -> str:
    """A string as it is, and any other JSON value as JSON."""
    if isinstance(value, str):
        return value
    return msgspec.json.format(msgspec.json.encode(value), indent=indent).decode()


def command_line(words: Any) -> str:
    """A list of words as a shell would spell it. Any other value gives an empty string."""
    from shlex import quote

    if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
        return ""
    # Shell servers take these words as operators, and quotes would make them look harmless.
    operators = ("|", "||", "&&", ";", "<", ">", ">>")
    return " ".join(word if word in operators else quote(word) for word in words)


def markdown_literal(line: str) -> str:
    """One line that Markdown shows as it is written."""
    return line.translate({ord(char): f"\\{char}" for char in "\\`*_[]<>&|~"})


def json_string(text: str) -> str:
    """The text in quotes, with JSON's escapes, so that it cannot end its own quotation."""
    return as_text([text], 0)[1:-1]


def counted(number: int, noun: str) -> str:
    """Only for text that stays English, such as Claude's. Users' text takes `tr_plural`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def byte_size(size: float) -> str:
    for unit in ("bytes", "KB", "MB"):
        if size < 999.5:  # Three digits would round a larger one to 1e+03.
            return figure(f"{size:.3g} {unit}")
        size /= 1000
    return figure(f"{size:.3g} GB")


# English: the symbols of units are the same in French.
def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{max(1, round(seconds * 1000))} ms"
    if seconds < 59.95:
        return figure(f"{seconds:.1f} s")
    return "{} min {} s".format(*divmod(round(seconds), 60))


def sentences(*texts: str) -> str:
    """Join sentences, adding a full stop to any that lacks one."""
    said = filter(None, map(str.strip, texts))
    return " ".join(text if text[-1] in ".!?:…" else f"{text}." for text in said)


def and_list(texts: Iterable[str]) -> str:
    """The texts as "a and b and c". Each may hold commas of its own."""
    return tr_in("list", "{first} and {second}", first="", second="").join(texts)


def or_list(texts: Iterable[str]) -> str:
    return tr_in("list", "{first} or {second}", first="", second="").join(texts)


def comma_list(texts: Sequence[str]) -> str:
    """The texts as "a, b and c"."""
    return and_list(filter(None, (", ".join(texts[:-1]), *texts[-1:])))
