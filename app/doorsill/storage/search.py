"""Full-text search of all chats, ignoring case and accents. The window calls it directly."""

import re
import unicodedata
from bisect import bisect_right
from collections import ChainMap
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from msgspec.json import decode, encode

from doorsill.core.messages.chats import Attachment, Hit, Part, Text
from doorsill.core.text import one_line, scrub
from doorsill.storage.reader import Reader

MOST_WORDS, LONGEST_QUERY = 12, 500
# Words in different messages are looked for in the chats of this many matches of the rarest one.
MATCHES_READ = 500
CHATS_AT_ONCE = 100
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe0f]")
_PLAIN_LETTERS = str.maketrans("øłđħı", "oldhi")
# Scripts that put no spaces between words, and emoji. Each character is indexed by itself,
# and a word is found as a phrase.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u2600-\u27bf\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U0001f300-\U0003ffff])"
)
_FIGURE = re.compile(r"[$€£¥]?([1-9][0-9]{0,2}(?:[,.'’][0-9]{3})+|[1-9][0-9]{4,14})[$€£¥]?")


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def indexed(text: str) -> str:
    """Text as the index stores it. A change here needs a migration that rebuilds the index."""
    return _UNSPACED.sub(r" \1 ", folded(text))


def searchable(parts: Sequence[Part]) -> str:
    texts = [part.text for part in parts if isinstance(part, Text)]
    return "\n".join(texts + [part.piece.title for part in parts if isinstance(part, Attachment)])


def search(reader: Reader, typed: str, limit: int = 50, project: str = "") -> list[Hit]:
    """Titles, then the newest messages on each chat's current branch. Any text is legal.

    Last come the chats that have every word, but in different messages or in the title.
    With a `project`'s id, only its chats are searched.
    """
    words = scrub(typed[:LONGEST_QUERY]).replace("\0", " ").split()
    words = [w for w in words if re.search(r"[^\W_]", folded(w)) or _UNSPACED.search(folded(w))]
    words = words[:MOST_WORDS]
    if not words:
        return []
    terms = list(map(_term, words))
    query = " AND ".join(terms)
    titles = reader.rows(
        """SELECT id, title, updated FROM title_search JOIN chats ON id = chat
           WHERE title_search MATCH ? AND ? IN ('', project) ORDER BY updated DESC LIMIT ?""",
        query,
        project,
        limit // 5,
    )
    messages = reader.rows(
        """SELECT chats.id, title, updated, position, parts
           FROM message_search
           CROSS JOIN branch ON branch.message = message_search.rowid
           CROSS JOIN messages ON messages.id = branch.message
           CROSS JOIN chats ON chats.id = branch.chat
           WHERE message_search MATCH ? AND ? IN ('', project)
           ORDER BY message_search.rowid DESC LIMIT ?""",
        query,
        project,
        limit,
    )
    if len(terms) > 1 and len(messages) < limit:
        found = {row[0] for row in (*titles, *messages)}
        messages += _across_messages(reader, terms, found, limit - len(messages), project)
    return [Hit(chat, title, updated, None) for chat, title, updated in titles] + [
        Hit(chat, title, updated, position, *_excerpt(decode(parts, type=tuple[Part, ...]), words))
        for chat, title, updated, position, parts in messages
    ]


def _term(word: str) -> str:
    """The query for one word. A figure is found with or without its thousands separators."""
    phrases = [indexed(word).replace('"', " ")]
    if digits := _figure(word):
        phrases = [digits, re.sub(r"\B(?=(\d{3})+$)", " ", digits)]
    return "(" + " OR ".join(f'"{phrase}"*' for phrase in phrases) + ")"


def _figure(word: str) -> str:
    """The digits of a whole number from a thousand up. Four bare digits are likelier a year."""
    found = _FIGURE.fullmatch(word)
    return re.sub(r"\D", "", found[1]) if found else ""


def _across_messages(
    reader: Reader, terms: list[str], found: set[str], limit: int, project: str
) -> list[Any]:
    """For each chat that has all the words, the newest message with the rarest of them."""
    matches = {
        term: reader.rows(
            """SELECT chat, message FROM message_search
               CROSS JOIN branch ON message = message_search.rowid
               WHERE message_search MATCH ?
                 AND (? = '' OR +chat IN (SELECT id FROM chats WHERE project = ?))
               ORDER BY message_search.rowid DESC LIMIT ?""",
            term,
            project,
            project,
            MATCHES_READ,
        )
        for term in terms
    }
    # Among common words, the rarest is the one whose matches reach furthest back.
    by_rarity = sorted(matches.items(), key=lambda m: (len(m[1]), m[1] and m[1][-1][1]))
    rarest, *others = (_Word(reader, term, rows) for term, rows in by_rarity)
    # A chat with the word only in its title ranks no higher than its last message.
    ranks = rarest.newest | dict(
        reader.rows(
            """SELECT value, (SELECT ifnull(max(message), 0) FROM branch WHERE chat = value)
               FROM json_each(?)""",
            encode(rarest.titled - rarest.newest.keys()).decode(),
        )
    )
    ranked = sorted(ranks.keys() - found, key=ranks.__getitem__, reverse=True)
    numbers: list[int] = []
    for start in range(0, len(ranked), CHATS_AT_ONCE):
        # The newest chats usually fill the list, and a common word's older matches stay unread.
        if sum(number > ranks[ranked[start]] for number in numbers) >= limit:
            break
        numbers += _with_all(set(ranked[start : start + CHATS_AT_ONCE]), rarest, others)
    return reader.rows(
        """SELECT chats.id, title, updated, position, parts FROM json_each(?) AS wanted
           CROSS JOIN branch ON branch.message = wanted.value
           CROSS JOIN messages ON messages.id = branch.message
           CROSS JOIN chats ON chats.id = branch.chat""",
        str(sorted(numbers, reverse=True)[:limit]),
    )


class _Word:
    """Where one word of a query is. `rows` are its newest matches, as chats and messages."""

    def __init__(self, reader: Reader, term: str, rows: list[Any]) -> None:
        self._reader, self._term = reader, term
        self._has_older = len(rows) == MATCHES_READ
        self.newest: dict[str, int] = dict(reversed(rows))  # each chat's newest message with it

    @cached_property
    def titled(self) -> set[str]:
        query = "SELECT chat FROM title_search WHERE title_search MATCH ? LIMIT ?"
        return {chat for (chat,) in self._reader.rows(query, self._term, MATCHES_READ)}

    def among(self, chats: set[str]) -> set[str]:
        """The given chats that have the word. `newest` gains their older matches."""
        if self._has_older and (unknown := chats - self.newest.keys()):
            # The plus makes SQLite read the word's matches once, and not search for each message.
            self.newest |= self._reader.rows(
                """WITH wanted AS (
                       SELECT message FROM json_each(?) CROSS JOIN branch ON chat = value)
                   SELECT chat, max(message) FROM message_search
                   CROSS JOIN branch ON message = message_search.rowid
                   WHERE message_search MATCH ? AND +message_search.rowid IN wanted
                     AND message_search.rowid >= (SELECT min(message) FROM wanted)
                     AND message_search.rowid <= (SELECT max(message) FROM wanted)
                   GROUP BY chat""",
                encode(unknown).decode(),
                self._term,
            )
        return {chat for chat in chats if chat in self.newest or chat in self.titled}


def _with_all(chats: set[str], rarest: _Word, others: list[_Word]) -> list[int]:
    """For each chat with the other words too, the newest message with its rarest word."""
    for word in others:
        chats = word.among(chats)
    newest = ChainMap(*(word.newest for word in (rarest, *others)))
    return [newest[chat] for chat in chats if chat in newest]


def _pattern(word: str) -> str:
    """Matches a word in folded text. As in the index, any punctuation separates its parts."""
    if digits := _figure(word):
        return r"(?<![a-z0-9])" + re.sub(r"\B(?=(\d{3})+$)", r"\\W?", digits)
    parts = re.findall(r"\w+", folded(word)) or [folded(word)]
    edge = "" if _UNSPACED.match(parts[0]) else r"(?<![a-z0-9])"
    return edge + r"\W{0,3}".join(map(re.escape, parts))


def _excerpt(parts: tuple[Part, ...], words: list[str]) -> tuple[str, str]:
    text = searchable(parts)
    plain = folded(text)
    found = next(filter(None, (re.search(_pattern(word), plain) for word in words)), None)
    if not found:
        return one_line(text, 120), ""
    start, end = (_unfolded(text, plain, at) for at in found.span())
    before = text[max(start - 30, 0) : start]
    before = f"…{before.split(' ', 1)[-1]}" if start > 30 else before
    return one_line(before + text[start : start + 200], 120), text[start:end]


def _unfolded(text: str, plain: str, at: int) -> int:
    """Convert an offset in the folded text to the offset in the original text."""
    if len(text) == len(plain):
        return at
    return bisect_right(range(len(text) + 1), at, key=lambda end: len(folded(text[:end]))) - 1
