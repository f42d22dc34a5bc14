"""Colouring code. Pygments loads at first need."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Pygments token: (light, dark), each with a contrast of 4.5:1 on the "sunken" surface.
COLOURS = {
    "Token.Comment": ("#666b70", "#8f949b"),
    "Token.Keyword": ("#8a3ab0", "#cf9bf0"),
    "Token.Operator.Word": ("#8a3ab0", "#cf9bf0"),
    "Token.Literal.String": ("#22702f", "#9bd29a"),
    "Token.Literal": ("#a14a08", "#f0b072"),
    "Token.Name.Function": ("#1d5cb8", "#85b8f5"),
    "Token.Name.Class": ("#1d5cb8", "#85b8f5"),
    "Token.Name.Tag": ("#1d5cb8", "#85b8f5"),
    "Token.Name.Builtin": ("#0c6e63", "#5fcdbd"),
    "Token.Name.Attribute": ("#0c6e63", "#5fcdbd"),
    "Token.Name.Variable": ("#0c6e63", "#5fcdbd"),
    "Token.Name.Decorator": ("#a14a08", "#f0b072"),
    "Token.Generic.Inserted": ("#22702f", "#9bd29a"),
    "Token.Generic.Deleted": ("#b3261e", "#ff958c"),
    "Token.Generic.Heading": ("#1d5cb8", "#85b8f5"),
    "Token.Generic.Subheading": ("#1d5cb8", "#85b8f5"),
}


@cache
def languages() -> frozenset[str]:
    from pygments.lexers import get_all_lexers

    return frozenset(alias for _, aliases, *_ in get_all_lexers(plugins=False) for alias in aliases)


@lru_cache(maxsize=64)
def lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name

    # An unknown name would make Pygments search every installed package for plug-ins.
    if language not in languages():
        return None
    return get_lexer_by_name(language, startinline=True)


def load_in_steps(language: str) -> Iterator[None]:
    """Compile a lexer's patterns one by one into `re`'s cache: at once, they take two frames."""
    from pygments.lexer import RegexLexer
    from pygments.lexers import find_lexer_class_by_name

    yield
    kind = find_lexer_class_by_name(language)
    if issubclass(kind, RegexLexer):
        for rules in kind.tokens.values():
            for rule in rules:
                if type(rule) is tuple and isinstance(rule[0], str):
                    yield
                    re.compile(rule[0], kind.flags)
    yield
    lexer(language)


def coloured(code: str, language: str, dark: bool) -> Iterator[tuple[str, str]]:
    """Stretches of `code` with their colours; the colour is empty for ordinary text."""
    found = lexer(language.lower()) if language else None
    tokens = list(found.get_tokens_unprocessed(code + "\n")) if found else []
    if "".join(text for _, _, text in tokens) != code + "\n":
        yield code, ""  # some lexers drop or rewrite text
        return
    start = end = 0
    colour = ""
    for _, token, text in tokens:
        if not text.isspace() and (wanted := _colour(token, dark)) != colour:
            yield code[start:end], colour
            start, colour = end, wanted
        end += len(text)
    yield code[start:], colour


@cache
def _colour(token: object, dark: bool) -> str:
    name = str(token)
    while name and name not in COLOURS:
        name = name.rpartition(".")[0]
    return COLOURS[name][dark] if name else ""
