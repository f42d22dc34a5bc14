"""Marking text for translation. docs/translating.md gives the patterns.

Only a front end translates. The engine and its workers always get English from these functions,
so what they send to Claude, store or log is English. A front end shows it through `translated`.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")


class Translations(Protocol):
    code: str

    def gettext(self, message: str, /) -> str: ...

    def ngettext(self, singular: str, plural: str, count: int, /) -> str: ...

    def pgettext(self, context: str, message: str, /) -> str: ...

    def translate_finished(self, text: str, /) -> str: ...

    def figure(self, english: str, /) -> str: ...


# None means English. The terminal runs its engine in its own process, so this is no plain global.
in_force: ContextVar[Translations | None] = ContextVar("translations", default=None)
_recent: deque[tuple[str, str]] = deque(maxlen=500)
_SHORTEST_SENTENCE = 12


def tr(text: str, /, **values: object) -> str:
    """`text` in the user's language, with `values` in its {named} placeholders."""
    words = in_force.get()
    return _fill(words.gettext(text) if words else text, text, values)


def tr_plural(singular: str, plural: str, count: int, /, **values: object) -> str:
    """The form that suits `count`, which is also the value of {count}."""
    words, english = in_force.get(), singular if count == 1 else plural
    text = words.ngettext(singular, plural, count) if words else english
    return _fill(text, english, {"count": figure(f"{count:,}"), **values})


def tr_in(context: str, text: str, /, **values: object) -> str:
    """Like `tr`, for a word with several meanings. `context` tells the translator which."""
    words = in_force.get()
    return _fill(words.pgettext(context, text) if words else text, text, values)


def marked(text: str, /) -> str:
    """Put a constant in the catalog, and leave it English until it is passed to `tr`."""
    return text


def marked_in(context: str, table: T, /) -> T:
    """Like `marked`, for each text among a table's values. They are later passed to `tr_in`."""
    return table


def translated(text: str, /) -> str:
    """Finished English from the engine or the database, in the user's language."""
    words = in_force.get()
    return _fill(words.translate_finished(text), text, {}) if words else text


def figure(english: str, /) -> str:
    """A number, sum or size that is written the English way, as the user's language writes it."""
    words = in_force.get()
    return words.figure(english) if words else english


def language_code() -> str:
    words = in_force.get()
    return words.code if words else "en"


@contextmanager
def speaking(words: Translations | None) -> Iterator[None]:
    """Use `words`, or English for None, in this block and in the tasks that it starts."""
    token = in_force.set(words)
    try:
        yield
    finally:
        in_force.reset(token)


def back_in_english(text: str) -> str:
    """Undo the latest translations in `text`, since a front end logs errors that it also shows."""
    for shown, english in reversed(_recent.copy()):
        text = text.replace(shown, english)
    return text


def _fill(text: str, english: str, values: dict[str, object]) -> str:
    shown = text.format_map(values) if values else text
    if text != english and len(shown) >= _SHORTEST_SENTENCE:
        _recent.append((shown, english.format_map(values) if values else english))
    return shown
