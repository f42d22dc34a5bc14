"""Splitting a command line into the simple commands that a shell would run.

Only plain words joined by `&&`, `||`, `;` and `|` are understood. Anything else is an obstacle,
and a command with an obstacle can be allowed only exactly as it is written.
"""

# English file: its words are matched against calls, and never shown.

import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_CHARACTERS = 20_000

Obstacle = Literal["substitution", "redirection", "variable", "powershell", "unparsed"]
ShellDialect = Literal["posix", "windows", "powershell"]

_OPERATORS = frozenset({"&&", "||", ";", "|"})
_CHAINS = frozenset({"program", "list", "pipeline", "redirected_statement"})
_WORDS = frozenset(
    'command_name word number raw_string string string_content concatenation "'.split()
)
_OBSTACLES: dict[str, Obstacle] = {
    "command_substitution": "substitution",
    "process_substitution": "substitution",
    "file_redirect": "redirection",
    "heredoc_redirect": "redirection",
    "herestring_redirect": "redirection",
    "variable_assignment": "variable",
    "declaration_command": "variable",
    "simple_expansion": "variable",
    "expansion": "variable",
}
# These redirections name no file that can be read or changed.
_HARMLESS_REDIRECTION = re.compile(r"2>&1|[12]?> ?/dev/null")
# The grammar and the shells disagree about control characters and escaped white space.
_DISPUTED = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]|\\\n|(^|[\s;&|])\\\s|\n\\|[^\S \t\n]")
# cmd.exe and PowerShell give these a meaning that bash does not, or take away bash's.
_SPECIAL_ON_WINDOWS = re.compile(r"[%^'$(){}@\\`!,]")


class CommandLine(NamedTuple):
    """A command as the shell would see it."""

    text: str
    commands: tuple[tuple[str, ...], ...] = ()  # the words of each, with quotes removed
    operators: tuple[str, ...] = ()  # one between each two commands
    obstacle: Obstacle | None = None


class _ObstacleFoundError(Exception):
    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle


def split_text(text: str, dialect: ShellDialect = "posix") -> CommandLine:
    """Read a command that a server hands to a shell."""
    if dialect == "powershell":
        return CommandLine(text, obstacle="powershell")
    if (
        len(text) > MAX_CHARACTERS
        or _DISPUTED.search(text)
        or (dialect == "windows" and _SPECIAL_ON_WINDOWS.search(text))
    ):
        return CommandLine(text, obstacle="unparsed")
    try:
        commands, operators = _chain(_parser().parse(text.encode(errors="replace")).root_node)
    except _ObstacleFoundError as found:
        return CommandLine(text, obstacle=found.obstacle)
    return CommandLine(text, tuple(commands), tuple(operators))


def split_list(words: Sequence[str], is_program: Callable[[str], bool]) -> CommandLine:
    """Read a command that is given as a list of words.

    Servers differ in what they make of shell syntax in a list. Some split the list at operators,
    and some join it and hand it to a shell, so such syntax inside a word is an obstacle wherever
    it could start another program.
    """
    if len(words) == 1:
        return split_text(words[0])
    text = " ".join(word if word in _OPERATORS else shlex.quote(word) for word in words)
    commands: list[list[str]] = [[]]
    for word in words:
        if word in _OPERATORS:
            commands.append([])
        elif obstacle := _obstacle_in_word(word, is_program):
            return CommandLine(text, obstacle=obstacle)
        else:
            commands[-1].append(word)
    if len(text) > MAX_CHARACTERS or not all(commands):
        return CommandLine(text, obstacle="unparsed")
    operators = tuple(word for word in words if word in _OPERATORS)
    return CommandLine(text, tuple(map(tuple, commands)), operators)


def _obstacle_in_word(word: str, is_program: Callable[[str], bool]) -> Obstacle | None:
    if re.search(r"\$\(|`|[<>]\(", word):
        return "substitution"
    if re.search(r"\$[{\w]", word):
        return "variable"
    if re.match(r"[\d&]?[<>]", word) or re.search(r">\s*[/~.]", word):
        return "redirection"
    if re.search(r"^\s*[;&|]|[;&|]\s*$|\x00", word):
        return "unparsed"
    followers = re.findall(r"[;&|\n][ \t]*([^\s;&|]+)", word)
    return "unparsed" if any("/" in name or is_program(name) for name in followers) else None


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _chain(root: "Node") -> tuple[list[tuple[str, ...]], list[str]]:
    commands: list[tuple[str, ...]] = []
    operators: list[str] = []
    if root.has_error:
        raise _ObstacleFoundError("unparsed")
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in _CHAINS:
            pending += reversed(node.children)
        elif node.type in _OPERATORS:
            operators.append(node.type)
        elif node.type == "command":
            operators += [";"] * (len(commands) - len(operators))  # A line break separates too.
            commands.append(_words(node))
        elif not (node.type == "file_redirect" and _HARMLESS_REDIRECTION.fullmatch(_text(node))):
            raise _ObstacleFoundError(_OBSTACLES.get(node.type, "unparsed"))
    if not commands:
        raise _ObstacleFoundError("unparsed")
    return commands, operators[: len(commands) - 1]


def _words(command: "Node") -> tuple[str, ...]:
    pending = list(command.children)
    while pending:
        node = pending.pop()
        if node.type not in _WORDS:
            raise _ObstacleFoundError(_OBSTACLES.get(node.type, "unparsed"))
        # Braces expand to several words. shlex keeps a backslash before "$" or "`"; bash does not.
        special = {"word": r"[{}$`\n]|^[=#]", "string_content": r"[$`]"}.get(node.type)
        if special and re.search(special, _text(node)):
            raise _ObstacleFoundError("unparsed")
        pending += node.children
    words: list[str] = []
    with suppress(ValueError):
        words = shlex.split(_text(command))
    # Two parsers must agree on where the words end.
    if len(words) != command.child_count:
        raise _ObstacleFoundError("unparsed")
    return tuple(words)


def _text(node: "Node") -> str:
    return (node.text or b"").decode()
