"""Finding text in a call's arguments that came from another server's result.

It finds copies, also URL-encoded ones. It cannot see a paraphrase, a translation or a cipher.
"""

import os.path
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from urllib.parse import unquote_plus

from doorsill.core.rules import Crossing

SHORTEST_STRETCH = 24
MARKS_PER_SOURCE = 12
# Any shared stretch of SHORTEST_STRETCH holds a whole probe, whichever side is cut up.
_PROBE, _STRIDE = 16, 8
# Up to here, one search for each probe is quicker than one pass over the source.
_FEW = 64
_MOST_ATTEMPTS = 200

# Keys, account numbers and mail addresses matter although they are short.
_TOKEN = re.compile(r"[A-Za-z0-9][\w@.+-]{10,200}[A-Za-z0-9]", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_COMMON = re.compile(
    r"https?://(www\.)?|\b(the|and|for|that|this|with|from|are|was|were|not|you|your|has|have|"
    r"been|will|can|its|but|all|there|which|of|to|in|is|it|on|as|at|be|by|or|an|a|no|true|false|"
    r"null|error|success|successfully|result|results|found)\b|[\W_]",
    re.IGNORECASE,
)


def crossings(
    texts: Iterable[str], sources: Mapping[str, str], known: Callable[[], list[str]]
) -> tuple[Crossing, ...]:
    """`known` gives what crosses nothing: what the user typed, and the receiver's own words."""
    written = "\0".join(dict.fromkeys(form for text in texts for form in (text, *_decoded(text))))
    known = cache(known)  # Most calls never need it.
    found = []
    for server, source in sources.items():
        marks: dict[str, None] = {}
        for stretch in (*_shared(written, source), *_shared_tokens(written, source)):
            if len(marks) < MARKS_PER_SOURCE and not any(stretch in mark for mark in marks):
                marks |= dict.fromkeys(_unknown_parts(stretch, known()))
        if marks:
            found.append(Crossing(server, tuple(marks)))
    return tuple(found)


def _decoded(text: str) -> list[str]:
    return [unquote_plus(text)] if "%" in text or ("+" in text and "=" in text) else []


def _unknown_parts(stretch: str, known: list[str]) -> list[str]:
    if any(stretch in text for text in known):
        return []
    parts = [stretch]
    for familiar in (shared for text in known for shared in _shared(stretch, text)):
        parts = [piece for part in parts for piece in part.split(familiar)]
    return [part.strip() for part in parts if _is_telling(part.strip())]


def _is_telling(text: str) -> bool:
    """Neither short nor common."""
    if any(map(_is_identifier, _TOKEN.findall(text[:1000]))):
        return True
    rare = _COMMON.sub("", text[:1000])
    return len(text) >= SHORTEST_STRETCH and len(rare) >= 16 and len(set(rare)) >= 8


def _is_identifier(token: str) -> bool:
    digits = sum(map(str.isdigit, token))
    return ("@" in token or digits >= 4) and len(set(token)) > 1 and not _DATE.match(token)


def _shared_tokens(text: str, source: str) -> list[str]:
    tokens = [token for token in dict.fromkeys(_TOKEN.findall(text)) if _is_identifier(token)]
    haystack = source if len(tokens) <= _FEW else set(_TOKEN.findall(source))
    return [token for token in tokens if token in haystack]


def _shared(text: str, source: str) -> list[str]:
    """The longest stretches that both hold."""
    stretches: list[str] = []
    end = attempts = 0
    for start in _seeds(text, source):
        if start < end:
            continue
        probe = text[start : start + _PROBE]
        at = source.find(probe)
        if at < 0:
            continue
        attempts += 1
        if attempts > _MOST_ATTEMPTS:  # So much is shared that the rest counts as a copy.
            return [*stretches, text[start:].replace("\0", "\n")]
        first, last = _widest(text, start, source, at)
        if last - first >= SHORTEST_STRETCH:
            stretches += text[first:last].split("\0")
            end = last
    return stretches


def _seeds(text: str, source: str) -> Iterable[int]:
    """Where in `text` a probe may match."""
    starts = range(len(text) - _PROBE + 1)
    if len(text) <= _FEW * _STRIDE:
        return starts[::_STRIDE]
    windows = {text[start : start + _PROBE] for start in starts}
    tiles = (source[at : at + _PROBE] for at in range(0, len(source), _STRIDE))
    shared = windows.intersection(tiles)
    return [start for start in starts if text[start : start + _PROBE] in shared] if shared else []


def _widest(text: str, start: int, source: str, at: int) -> tuple[int, int]:
    """The probe's best match among its first few places in the source."""
    probe, best = text[start : start + _PROBE], (start, start)
    for _ in range(20):
        before = [text[max(start - 64, 0) : start][::-1], source[max(at - 64, 0) : at][::-1]]
        after = [text[start : start + 4096], source[at : at + 4096]]
        back, on = (len(os.path.commonprefix(pair)) for pair in (before, after))  # noqa: RUF071
        best = max(best, (start - back, start + on), key=lambda pair: pair[1] - pair[0])
        if best[1] - best[0] >= SHORTEST_STRETCH or (at := source.find(probe, at + 1)) < 0:
            break
    return best
