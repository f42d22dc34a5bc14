"""Reading the JSON and TOML that people write, with errors that give the line and the cause."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from doorsill.core.errors import ConfigError
from doorsill.core.language import figure, marked, tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import byte_size, one_line, scrub, visible

MAX_BYTES = 1_000_000
MAX_RELAXED_CHARACTERS = 200_000  # the JSON5 parser is far slower than the plain one
MAX_DEPTH = 32
_TOO_DEEP = marked("It is nested more than {limit} levels deep.")

# A comment, a string, a punctuation mark or a bare word. Unclosed ones match too, so that
# scanning never goes back.
_TOKEN = r"""(?sx) //[^\r\n]* | /\*.*?(?:\*/|\Z)
    | "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]++|\\.)*+'?
    | [{}\[\]:,] | [^\s{}\[\]:,"'/]+"""
_LONE_BACKSLASH = r"""(?:[^\\]++|\\["'\\/bfnrt\r\n]|\\u[0-9a-fA-F]{4})*+\\"""


class Repeated:
    """Stands for the value of a key that one object gives twice."""


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Prefix the message of any `ConfigError` with the name of a file or server."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{visible(str(subject))}: {error}") from error


def quoted(value: object) -> str:
    """Quote a value from a file, shortened and escaped for an error message."""
    return f'"{visible(one_line(str(value)))}"'


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """A file's text. A missing file is an empty one."""
    try:
        with path.open("rb") as file:
            return decode(file.read(limit + 1), limit)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ConfigError(tr("It cannot be read: {cause}.", cause=error.strerror)) from error


def decode(data: bytes, limit: int = MAX_BYTES) -> str:
    if len(data) > limit:
        raise ConfigError(tr("It is larger than the limit of {size}.", size=byte_size(limit)))
    try:
        return re.sub(r"\r(?!\n)", "\n", data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ConfigError(
            tr("line {line}: This is not UTF-8 text. Save it as UTF-8.", line=line)
        ) from error


def parse_toml(text: str, *, floats_as_text: bool = False) -> JsonObject:
    import tomllib

    try:
        return tomllib.loads(text, parse_float=str if floats_as_text else float)
    except tomllib.TOMLDecodeError as error:
        # English: it goes into the parser's own message.
        place = f"(at line {len(text.splitlines())}, the end)"
        cause = str(error).replace("(at end of document)", place)  # English
        # English: the keys are the parser's own words.
        hints = {
            "Invalid value": tr('Text goes between straight double quotes, as in name = "value".'),
            "Cannot overwrite": tr("That key is given twice: keep one."),
            "Unescaped": tr("Write each backslash twice, or put the text in single quotes."),
            "Invalid hex": tr("Write each backslash twice, or put the text in single quotes."),
        }
        hint = next((f" {hint}" for start, hint in hints.items() if cause.startswith(start)), "")
        raise ConfigError(f"{visible(cause)}.{paste_hint(text) or hint}") from error
    except (RecursionError, ValueError) as error:
        raise ConfigError(tr("A value is too long, or nested too deeply.")) from error


def paste_hint(text: str) -> str:
    """A hint that names the hard-to-see characters that pasting left in TOML or YAML."""
    if text.lstrip().startswith("```"):
        return " " + tr("Remove the ``` lines around the text.")
    if space := re.search(r"(?m)^[\w .\"=:-]{0,200}?\xa0", text):
        line = text.count("\n", 0, space.end()) + 1
        return " " + tr(
            "Line {line} has a no-break space: type a plain one in its place.", line=line
        )
    return ""


def json_tokens(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    """The tokens of a JSON5 text, without its comments."""
    tokens = re.compile(_TOKEN).finditer(text, start)
    return (token for token in tokens if not token[0].startswith("/"))


def without_fences(text: str) -> str:
    """Blank the lines of a Markdown code fence."""
    return re.sub(r"(?m)^[ \t]*(?:```|~~~)[^`\r\n]*(?=\r|$)", "", text)


def complete_json(text: str) -> str:
    """Drop a code fence and add the outer braces that READMEs leave out. Lines keep their place."""
    text = without_fences(text)
    tokens = json_tokens(text)
    first, second = next(tokens, None), next(tokens, None)
    if first is None:
        return f"{text}\n{{}}\n".lstrip()
    return f"{{{text}\n}}\n" if second and second[0] == ":" and first[0] != "{" else text


def parse_json(text: str) -> JsonObject:
    """An object, in JSON or JSON5. A number that would print differently is kept as its text."""
    text = complete_json(text)
    hooks: dict[str, Any] = {
        "object_pairs_hook": _object,
        "parse_float": _number,
        "parse_int": _number,
        "parse_constant": str,
    }
    try:
        document = json.loads(text, **hooks)
    except (ValueError, RecursionError):
        document = _parse_relaxed(text, hooks)
    if not isinstance(document, dict):
        raise ConfigError(tr("line 1: It must hold a JSON object, which starts with {."))
    return document


def check_plain(value: object, depth: int = 0) -> None:
    """Refuse repeated keys, deep nesting, and text that no command or header can carry."""
    if depth > MAX_DEPTH:
        raise ConfigError(tr(_TOO_DEEP, limit=MAX_DEPTH))
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, Repeated):
                raise ConfigError(
                    tr("{key} is given twice. Keep one, or rename the other.", key=quoted(key))
                )
            check_plain(key, depth + 1)
            check_plain(item, depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            check_plain(item, depth + 1)
    elif isinstance(value, str):
        if "\0" in value or scrub(value) != value:
            raise ConfigError(tr("A value holds a null or a broken character. Type it again."))
    elif not isinstance(value, int | float | None):
        raise ConfigError(tr("{value} must be put in quotes.", value=quoted(value)))


def scalar_text(value: object, key: str) -> str:
    """The value of `key` as text. Raises `ConfigError` for a list or an object."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str | int | float):
        raise ConfigError(
            tr("A value in {key} must be text, not a list or an object.", key=quoted(key))
        )
    return str(value)


def _object(pairs: Iterable[tuple[str, Any]]) -> JsonObject:
    members: JsonObject = {}
    for written, value in pairs:
        key = scrub(written)
        members[key] = Repeated() if key in members else value
    return members


def _number(text: str) -> int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            if len(text) < 19 and str(number := kind(text)) == text:
                return number
    return text


def _parse_relaxed(text: str, hooks: dict[str, Any]) -> Any:
    if len(text) > MAX_RELAXED_CHARACTERS:
        try:
            json.loads(text, **hooks)
        except json.JSONDecodeError as error:
            advice = tr(
                "Past {limit} characters, use plain JSON.",
                limit=figure(f"{MAX_RELAXED_CHARACTERS:,}"),
            )
            raise _at(text, error.pos, f"{error.msg}. {advice}") from error
        except RecursionError as error:
            raise ConfigError(tr(_TOO_DEEP, limit=MAX_DEPTH)) from error
    depth = 0
    for token in json_tokens(text):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if depth > MAX_DEPTH:
            raise _at(text, token.start(), tr(_TOO_DEEP, limit=MAX_DEPTH))
        # JSON5 would read C:\Users as C:Users and report no error.
        if lone := re.match(_LONE_BACKSLASH, token[0]):
            cause = tr("A backslash must be written twice, as in C:\\\\Users. Or use / instead.")
            raise _at(text, token.start() + lone.end() - 1, cause)
    import json5

    document, problem, position = json5.parse(text, **hooks)
    if problem:
        if text[position - 1] in "“”‘’#":
            position -= 1  # the parser stops just after a character that cannot start a key
        raise _at(text, position, _cause(text, position))
    return document


def _cause(text: str, position: int) -> str:
    before = [token[0] for token in json_tokens(text[:position])]
    last, found = before[-1] if before else "", text[position : position + 1]
    if last[:1] in ("'", '"') and found in ("\r", "\n", ""):
        return tr("A closing quote is missing.")
    if not found:
        return tr("The text ends too early. A closing bracket is missing.")
    if found in "“”‘’":
        return tr('This is a curly quote. Use a straight one: ".')
    if found == "#":
        return tr("A comment starts with //, not with #.")
    if before.count("{") == before.count("}") > 0:
        return tr(
            "There is more text after the last closing brace. Keep everything inside one { }."
        )
    if found in "\"'{[" and last not in "{[,:":
        in_object = before.count("[") == before.count("]")
        is_key = in_object and last[0] in "\"'" and before[-2:-1] in (["{"], [","])
        return (
            tr("A colon is missing before this.")
            if is_key
            else tr("A comma is missing before this.")
        )
    return tr(
        "{found} was not expected. Check the commas, quotes and brackets here.", found=quoted(found)
    )


def _at(text: str, position: int, cause: str) -> ConfigError:
    lines = re.split(r"\r\n?|\n", text[: min(position, len(text.rstrip()))])
    return ConfigError(
        tr(
            "line {line}, column {column}: {cause}",
            line=len(lines),
            column=len(lines[-1]) + 1,
            cause=cause,
        )
    )
