"""Writing to the terminal. Outside text can move no cursor and send no escape sequence."""

import os
import re
import sys
from collections.abc import Iterable, Sequence

import click
import msgspec

from doorsill.core.language import tr, tr_in
from doorsill.core.text import visible

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def inert(text: str) -> str:
    return _CONTROLS.sub(lambda found: visible(found[0]), text.replace("\r\n", "\n"))


def say(text: str = "") -> None:
    _write(inert(text) + "\n")


def _write(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:  # As with `| head`. The work goes on, and is stored.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def note(text: str, *, bold: bool = False, dim: bool = False, end: str = "\n") -> None:
    """Progress and questions go to standard error, so that the result can be piped."""
    text = inert(text)
    if (bold or dim) and sys.stderr.isatty() and not os.environ.get("NO_COLOR"):
        text = click.style(text, bold=bold or None, dim=dim or None)
    print(text, end=end, file=sys.stderr, flush=True)


def complain(message: str) -> None:
    from doorsill.core.formats.quoted_rules import translated_detail  # Only a failure needs this.

    note(f"doorsill: {translated_detail(message)}")


def print_json(value: object, *, indent: int = -1) -> None:
    print_encoded(msgspec.json.format(msgspec.json.encode(value), indent=indent) + b"\n")


def print_json_lines(values: Sequence[object]) -> None:
    print_encoded(msgspec.json.Encoder().encode_lines(values))


def print_encoded(data: bytes) -> None:
    # JSON escapes the C0 control characters, but not DEL or the C1 ones.
    text = re.sub(r"[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", data.decode())
    _write(text)


def print_table(rows: Iterable[Sequence[str]]) -> None:
    cells = [[visible(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 48) for column in zip(*cells, strict=True)]
    say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


def print_list(
    items: Sequence[object], rows: Iterable[Sequence[str]], if_empty: str, as_json: bool
) -> None:
    """Print `items` as JSON, or else their `rows` as a table."""
    if as_json:
        print_json(items, indent=2)
    elif items:
        print_table(rows)
    else:
        note(if_empty)


def is_yes(typed: str) -> bool:
    """The English answers work in every language."""
    return typed.strip().lower() in ("y", "yes", *tr_in("answers", "y yes").split())


def agrees(question: str) -> bool:
    """Ask a question whose default is no. `click.confirm` takes only English answers."""
    prompt, refusals = (
        f"{question} {tr('[y/N]')}",
        ("", "n", "no", *tr_in("answers", "n no").split()),
    )
    while not is_yes(typed := click.prompt(prompt, "", show_default=False, err=True)):
        if typed.strip().lower() in refusals:
            return False
        note(tr("Type y for yes or n for no."))
    return True


def has_terminal() -> bool:
    """Whether there is somebody to ask."""
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()
