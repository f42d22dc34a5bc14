"""Finding the commands in a call's arguments, and the paths that each part of them uses."""

# English file: its words are matched against calls, and never shown.

import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from doorsill.consent.arguments import declared, plain_name, words_of
from doorsill.consent.commands.effects import CommandPart, parts_of
from doorsill.consent.commands.programs import HAZARDS, LISTED_SUBCOMMANDS_ONLY, PROGRAMS
from doorsill.consent.commands.syntax import CommandLine, ShellDialect, split_list, split_text
from doorsill.consent.locations import PathUse, locate
from doorsill.consent.matching import CallSubject
from doorsill.consent.verbs import RUNNING
from doorsill.core.messages.servers import Tool

_COMMAND_NAMES = frozenset(
    "command commands cmd cmds commandline cmdline shellcommand argv program executable".split()
)
_ARGUMENT_NAMES = ("args", "arguments", "argv")
_ABOUT_A_SHELL = re.compile(
    r"(?i)\b(shell|terminal|bash|command[- ]line|(run|execut)\w* .*command)"
)
_LISTERS = ("ls", "dir", "du", "tree", "find")


class LocatedPart(NamedTuple):
    """One simple command of a chain, with the paths that it uses and the folder that it runs in."""

    part: CommandPart
    paths: tuple[PathUse, ...]


def command_arguments(tool: Tool) -> list[str]:
    """The names of the arguments that hold a command, if the tool's definition says it runs one."""
    names = [
        name
        for name, schema in declared(tool).items()
        if is_command_name(name) and not (isinstance(schema, dict) and "enum" in schema)
    ]
    return names if names and _runs_commands(tool) else []


def is_command_name(name: str) -> bool:
    return plain_name(name) in _COMMAND_NAMES


def _runs_commands(tool: Tool) -> bool:
    named = not RUNNING.isdisjoint(words_of(tool.name))
    return named or bool(_ABOUT_A_SHELL.search(tool.description[:500]))


def commands_in(call: CallSubject) -> tuple[list[CommandLine], list[str]]:
    """The commands, in whichever form they come, and the arguments that hold them."""
    given = call.arguments
    names = command_arguments(call.tool)
    if not call.tool.schema.get("properties") and _runs_commands(call.tool):
        names = list(filter(is_command_name, given))
    names = [name for name in names if given.get(name)]
    more = [name for name in _ARGUMENT_NAMES if given.get(name) and name not in names[:1]]
    if not names:
        return [], []
    dialect, lines = _dialect(call), []
    for name in (name for name in names if name not in more):
        value = given[name]
        if name.lower().endswith("s") and isinstance(value, list) and not more:
            lines += [_line(item, [], dialect) for item in value]
        else:
            lines.append(_line(value, [given[other] for other in more], dialect))
    return lines, [*names, *more]


def _dialect(call: CallSubject) -> ShellDialect:
    named = f"{call.tool.server} {call.tool.name} {call.arguments.get('shell', '')}".lower()
    if "powershell" in named or "pwsh" in named:
        return "powershell"
    return "windows" if call.disk.windows else "posix"


def _line(command: Any, more: list[Any], dialect: ShellDialect) -> CommandLine:
    values = [command, *more]
    if all(isinstance(value, str) for value in values):
        return split_text(" ".join(values), dialect)
    words = [word for value in values for word in (value if isinstance(value, list) else [value])]
    if not all(isinstance(word, str) for word in words):
        return CommandLine(repr(words), obstacle="unparsed")
    if dialect != "posix" or (isinstance(command, str) and re.search(r"\s", command)):
        # The server must join these words, and hand them to a shell.
        as_list = split_list(words[1:] or ["true"], _is_program)
        text = f"{words[0]} {shlex.join(words[1:])}".strip()
        if as_list.obstacle:
            return CommandLine(text, obstacle=as_list.obstacle)
        return split_text(text, dialect)
    return split_list(words, _is_program)


def _is_program(name: str) -> bool:
    known = name in HAZARDS or name in PROGRAMS or name in LISTED_SUBCOMMANDS_ONLY
    return known or bool(shutil.which(name))


def located_parts(call: CallSubject, line: CommandLine, bases: Sequence[str]) -> list[LocatedPart]:
    """`bases` are the folders in which the command may start."""
    return [LocatedPart(part, tuple(_paths(call, part, bases))) for part in parts_of(line)]


def _paths(call: CallSubject, part: CommandPart, bases: Sequence[str]) -> Iterator[PathUse]:
    located = [locate(call, directory, bases) for directory in part.directories]
    folders = tuple(place for places in located for place in places) if all(located) else ()
    # In `head -n 5 /a/b`, the number is no file.
    counts = {word for flag, word in pairwise(part.words) if flag[:1] == "-" and word.isdigit()}
    part = part._replace(reads=tuple(path for path in part.reads if path not in counts))
    if _uses_its_folder(part):
        yield PathUse(part.directories[0], folders, "read", is_folder=True)
    for path in dict.fromkeys((*part.reads, *part.writes)):
        # To Git, HEAD is a revision and not the file of that name.
        writes = path in part.writes and not (path == "HEAD" and part.name.startswith("git"))
        yield PathUse(path, locate(call, path, folders), "write" if writes else "read")
    for path, use, suffixes in part.trees:
        yield PathUse(
            path,
            locate(call, path, folders),
            "write" if use == "move" else "read",
            "unignored" if use == "read_unless_ignored" else "all",
            suffixes=suffixes,
        )


def _uses_its_folder(part: CommandPart) -> bool:
    """Whether the working folder counts as read. `cat shop/a` reads only that one file."""
    if not part.reads_only or part.name.startswith("git") or not part.reads:
        return True
    if part.name in _LISTERS:  # The only path may be a flag's value, as in `ls -I /a`.
        words = [word for word in part.words[1:] if not re.fullmatch(r"-[laAhRrsS1]+", word)]
        return words[0].startswith("-")
    return False
