"""What a tool call does, as a code, and what a group of calls did, in words.

The code follows from the tool's name and the shape of its arguments. A server chooses both, so
an action is a label for the user and never a reason to allow a call.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from doorsill.core.language import figure, marked_in, tr_in
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import SCRIPT_TOOL
from doorsill.core.text import command_line, one_line

ActionKind = Literal[
    "read",
    "list",
    "search",
    "write",
    "edit",
    "move",
    "delete",
    "make_folder",
    "run",
    "run_code",
    "query",
    "visit",
    "search_web",
    "send",
    "other",
]


class CallAction(NamedTuple):
    """The subjects are a call's paths, command line, query, address or recipients.

    For the kind "other", the one subject is the tool's name.
    """

    kind: ActionKind
    subjects: tuple[str, ...]


COMMAND_KEYS = ("command", "cmd", "argv")
MAX_NAMED = 3  # A summary names at most this many programs or unknown tools.
_PATH_KEYS = ("path", "paths", "file_path", "filePath", "filepath", "filename", "file", "source")
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
_FOLDER_WORDS = frozenset({"directory", "folder", "dir"})
# A tool with any other noun, such as delete_sheet, changes only a part of its file.
_WHOLE_FILE_WORDS = _FOLDER_WORDS | {"file", "files", "note", "text", "workbook", "document"}
_FILE_VERBS: dict[str, ActionKind] = {
    **dict.fromkeys(("read", "get", "view", "describe"), "read"),
    **dict.fromkeys(("write", "create", "save"), "write"),
    **dict.fromkeys(("edit", "append", "update", "replace", "insert", "patch"), "edit"),
    **dict.fromkeys(("set", "format", "clear"), "edit"),
    **dict.fromkeys(("move", "rename"), "move"),
    **dict.fromkeys(("delete", "remove"), "delete"),
}
_COUNTED_BY_SUBJECT = ("read", "list", "write", "edit", "move", "delete", "make_folder", "visit")
# One subject is named, and several are counted.
_DONE = marked_in(
    "done",
    {
        "read": ("read {name}", "read {count} files"),
        "list": ("listed {name}", "listed {count} folders"),
        "search": ("searched once", "searched {count} times"),
        "write": ("wrote {name}", "wrote {count} files"),
        "edit": ("edited {name}", "edited {count} files"),
        "move": ("moved {name}", "moved {count} items"),
        "delete": ("deleted {name}", "deleted {count} items"),
        "make_folder": ("made the folder {name}", "made {count} folders"),
        "run": ("ran {name}", "ran {count} commands"),
        "run_code": ("ran code", "ran code {count} times"),
        "query": ("ran a query", "ran {count} queries"),
        "visit": ("opened {name}", "opened {count} pages"),
        "search_web": ("searched the web", "searched the web {count} times"),
        "send": ("sent a message to {name}", "sent {count} messages"),
        "other": ("used {name}", "made {count} other calls"),
    },
)


def name_words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def action_of(tool: str, arguments: JsonObject) -> CallAction:
    other = CallAction("other", (tool,))
    if arguments.get("dryRun") or arguments.get("dry_run"):
        return other
    words = name_words(tool)
    paths = texts_under(arguments, *_PATH_KEYS)
    if "editor" in words:  # Anthropic's text editor names its action in an argument.
        words = [str(arguments.get("command")).removeprefix("str_")]

    def named(*some: str) -> bool:
        return not set(some).isdisjoint(words)

    runs = named("run", "exec", "execute", "execution", "shell", "bash", "command", "process")
    if runs and (command := command_of(arguments)):
        return CallAction("run", (command,))
    if (runs or tool == SCRIPT_TOOL) and (code := texts_under(arguments, "code")):
        return CallAction("run_code", code)
    if named("query", "sql") and (query := texts_under(arguments, "sql", "query")):
        return CallAction("query", query)
    if named("search", "websearch", "find", "grep", "glob") and not named("replace"):
        kind: ActionKind = "search_web" if named("web", "websearch") else "search"
        return CallAction(kind, texts_under(arguments, "query", "pattern"))
    if named("fetch", "navigate") and (address := texts_under(arguments, "url")):
        return CallAction("visit", address)
    if named("send") and (recipients := texts_under(arguments, "to", "recipients", "channel")):
        return CallAction("send", recipients)
    if paths and named("list", "tree") and named(*_FOLDER_WORDS):
        return CallAction("list", paths)
    if paths and (verb := next((word for word in words if word in _FILE_VERBS), None)):
        kind, nouns = _FILE_VERBS[verb], set(words) - {verb}
        if kind == "write" and nouns & _FOLDER_WORDS:
            kind = "make_folder"
        elif kind != "read" and not nouns <= _WHOLE_FILE_WORDS:
            kind = "edit"
        return other if named("info") else CallAction(kind, paths)
    return other


def short_name(action: CallAction) -> str:
    """The file's name, the program, the host or the recipients, in a few characters."""
    subject = action.subjects[0] if action.subjects else ""
    if action.kind == "send":
        subject = ", ".join(action.subjects)
    elif action.kind == "visit":
        subject = subject.split("://", 1)[-1].partition("/")[0].rpartition("@")[2]
    elif action.kind == "run":
        # The first word of a compound command would hide the programs that follow it.
        if not re.search(r"[|;&\n`]|\$\(|^\w+=|\s-c\s", subject):
            subject = _last_part(re.sub(r"^\S*python[\d.]* -m ", "", subject).partition(" ")[0])
    elif action.kind != "other":
        subject = _last_part(subject)
    return one_line(subject, 40)


def summarize_actions(actions: Iterable[CallAction]) -> str:
    """Say what finished calls did, such as "Read 10 files, ran pytest"."""
    by_kind: dict[ActionKind, list[CallAction]] = {}
    for action in actions:
        by_kind.setdefault(action.kind, []).append(action)
    by_kind["other"] = by_kind.pop("other", [])  # It comes last.
    text = ", ".join(phrase for kind, same in by_kind.items() for phrase in _phrases(kind, same))
    return text[:1].upper() + text[1:]


def _phrases(kind: ActionKind, actions: list[CallAction]) -> list[str]:
    if kind in ("run", "other") and len(names := Counter(map(short_name, actions))) <= MAX_NAMED:
        return [_phrase(kind, name, 1) + f" ×{n}" * (n > 1) for name, n in names.items()]
    count = len(actions)
    if kind in _COUNTED_BY_SUBJECT:
        count = len({subject for action in actions for subject in action.subjects})
    return [_phrase(kind, short_name(actions[0]), count)]


def _phrase(kind: ActionKind, name: str, number: int) -> str:
    return tr_in("done", _DONE[kind][number != 1], name=name, count=figure(f"{number:,}"))


def command_of(arguments: JsonObject) -> str:
    """The call's command with its `args`, as one command line, or ""."""
    value = next((arguments[key] for key in COMMAND_KEYS if key in arguments), None)
    line = value if isinstance(value, str) else command_line(value)
    return f"{line} {command_line(arguments.get('args'))}".strip() if line else ""


def texts_under(arguments: JsonObject, *keys: str) -> tuple[str, ...]:
    """The text, or the list of texts, under the first of the keys that is present."""
    value = next((arguments[key] for key in keys if key in arguments), None)
    values = value if isinstance(value, list) else [value]
    return tuple(text for text in values if isinstance(text, str) and text)


def _last_part(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1] or path
