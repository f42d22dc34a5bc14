"""What a call is about to do, in one line for the user who is asked about it.

The arguments come first: a command, code, SQL or a recipient sets the headline whatever the tool
is called. A mild verb such as "Read" needs a fitting name, and no argument that we do not know.
Every other call is only named. A headline is a label, and never decides consent.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from doorsill.core.formats.call_actions import (
    ActionKind,
    action_of,
    command_of,
    name_words,
    texts_under,
)
from doorsill.core.formats.rule_words import short_path, sql_words
from doorsill.core.language import figure, marked_in, tr_in
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.changes import PlannedWrite
from doorsill.core.messages.rules import CallSummary
from doorsill.core.messages.servers import Tool
from doorsill.core.text import visible_line

LONGEST_SUBJECT = 72
CODE_KEYS = ("code", "script", "function", "expression")
_RECIPIENT_KEYS = ("to", "cc", "bcc", "recipient", "recipients", "channel", "channel_id")
_FOLDER_KEYS = ("cwd", "directory", "workdir", "working_directory", "repo_path")
_PATH_KEY = re.compile(r"(?i)(paths?|files?|filename|folder|directory|dir)$|^(source|destination)$")
_SQL = re.compile(r"(?i)\s*(select|with|insert|update|delete|drop|create|alter|pragma|copy)\s")
_SQL_CHANGES = re.compile(
    r"(?i)\b(insert|update|delete|drop|create|alter|truncate|merge|replace|grant|revoke|copy|attach)"
    r"\b(?!\()"
)
# English: these words are matched against a call.
_SENDING = frozenset("send reply forward post publish".split())
# English: these words are matched against a call.
_DRASTIC = _SENDING | frozenset(
    "delete remove rm drop purge wipe erase destroy truncate reset upload share pay run exec "
    "execute kill and then".split()
)
# The arguments, besides its one subject, that a call may have and still get a mild verb.
# English: these words are matched against a call.
_NARROWING = frozenset(
    "head tail offset limit start_line end_line encoding sheet range max_cells max_results count "
    "sortBy excludePatterns recursive depth case_sensitive exact context_lines max_count "
    "max_length start_index raw".split()
)
# English: these words are matched against a call.
_CONTENT = frozenset(
    "content text edits oldText newText old_string new_string old_str new_str at rows cell style "
    "sheets".split()
)
# One file is named, and several are counted.
_FILE_WORDS = marked_in(
    "headline",
    {
        "read": ("Read {name}", "Read {count} files"),
        "list": ("List the files in {name}", "List the files in {count} folders"),
        "write": ("Write {name}", "Write {count} files"),
        "edit": ("Edit {name}", "Edit {count} files"),
        "delete": ("Delete {name}", "Delete {count} items"),
        "make_folder": ("Make the folder {name}", "Make {count} folders"),
    },
)
# The keys say whether the call names a folder, and whether it has input.
_RUN_WORDS = marked_in(
    "headline",
    {
        (False, False): "Run {command}",
        (False, True): "Run {command}, with input",
        (True, False): "Run {command} in {folder}",
        (True, True): "Run {command} in {folder}, with input",
    },
)
_COUNTS = marked_in(
    "headline",
    {
        "recipients": "{count} recipients",
        "addresses": "{count} addresses",
        "pages": "{count} pages",
        "items": "{count} items",
        "writes": "{count} SQL changes",
        "files": "{count} files",
        "places": "{count} places",
    },
)
# The tools of the reference Git server.
_GIT_WORDS = marked_in(
    "headline",
    {
        "git_status": "Show the Git status of {folder}",
        "git_log": "Show the Git history of {folder}",
        "git_diff_unstaged": "Show the unstaged changes in {folder}",
        "git_diff_staged": "Show the staged changes in {folder}",
        "git_diff": "Compare {folder} with {subject}",
        "git_show": "Show the revision {subject} of {folder}",
        "git_add": "Stage {subject} in {folder}",
        "git_commit": "Commit the staged changes in {folder}",
        "git_reset": "Unstage all changes in {folder}",
        "git_create_branch": "Create the branch {subject} in {folder}",
        "git_checkout": "Check out {subject} in {folder}",
    },
)
# The argument that holds the subject, for those that have one.
_GIT_SUBJECTS = {
    "git_diff": "target",
    "git_show": "revision",
    "git_add": "files",
    "git_commit": "message",
    "git_create_branch": "branch_name",
    "git_checkout": "branch_name",
}


class Headline(NamedTuple):
    kind: ActionKind
    text: str


def headline_of(
    tool: Tool,
    arguments: JsonObject,
    folder: str = "",
    write: PlannedWrite | None = None,
    summary: CallSummary | None = None,
) -> Headline:
    """Paths inside `folder` are given from there. The engine supplies `write` and `summary`."""
    call = _Call(tool, arguments, folder, summary or CallSummary())
    kind, text = call.by_arguments() or call.by_name(write) or call.generic()
    return Headline(kind, visible_line(text))


def sql_key(tool: str, arguments: JsonObject) -> str | None:
    """The argument that holds SQL, if there is one."""
    for key in ("sql", "query", "statement"):
        if isinstance(text := arguments.get(key), str):
            named = not {"sql", "query"}.isdisjoint(name_words(tool))
            if key == "sql" or named or _SQL.match(text):
                return key
    return None


class _Call:
    """Makes the headline of one call. A `by_` method returns None if it has none to offer."""

    def __init__(
        self, tool: Tool, arguments: JsonObject, folder: str, summary: CallSummary
    ) -> None:
        self._summary = summary
        self._tool, self._arguments, self._folder = tool, arguments, folder
        self._words = set(name_words(tool.name))
        self._path_keys = [key for key in arguments if _PATH_KEY.search(key)]
        self._paths = self._all(self._path_keys)

    def by_arguments(self) -> Headline | None:
        arguments, server = self._arguments, self._tool.server
        if command := command_of(arguments) or "; ".join(self._summary.commands):
            return Headline("run", self._command_words(command))
        if texts_under(arguments, *CODE_KEYS):
            return Headline("run_code", tr_in("headline", "Run code on {server}", server=server))
        if key := sql_key(self._tool.name, arguments):
            return Headline("query", self._query_words(arguments[key]))
        recipients = self._summary.recipients or self._all(_RECIPIENT_KEYS)
        is_mail = all("@" in text[1:] for text in recipients)
        if recipients and self._words & _SENDING:
            names = _listed(recipients, "recipients")
            if is_mail:
                return Headline("send", tr_in("headline", "Send mail to {names}", names=names))
            return Headline("send", tr_in("headline", "Send a message to {names}", names=names))
        if recipients and is_mail:
            names = _listed(recipients, "addresses")
            return Headline(
                "send", tr_in("headline", "Use {tool} with {names}", tool=self._name, names=names)
            )
        return None

    def by_name(self, write: PlannedWrite | None) -> Headline | None:
        if self._tool.name in _GIT_WORDS:
            return self._git()
        kind, subjects = action_of(self._tool.name, self._arguments)
        if kind == "move" and set(self._arguments) == {"source", "destination"}:
            ends = list(map(self._place, self._all(("source", "destination"))))
            if len(ends) != 2:
                return None
            text = tr_in("headline", "Move {source} to {target}", source=ends[0], target=ends[1])
            return Headline(kind, text)
        drastic = self._words & _DRASTIC or self._summary.effect not in ("read", "change")
        if drastic and kind != "delete":
            return None
        if kind == "visit" and self._has_only("url"):
            pages = _listed(list(map(_address, subjects)), "pages")
            return Headline(kind, tr_in("headline", "Open {pages}", pages=pages))
        hints = self._tool.hints
        changes = ("readOnlyHint", False) in hints or (
            ("destructiveHint", True) in hints and not self._tool.only_reads
        )
        if len(self._path_keys) > 1:
            return None
        if changes and kind in ("read", "list", "search", "search_web"):
            return None
        if kind in ("search", "search_web"):
            text = self._search_words(kind, subjects)
        else:
            text = self._file_words(kind, subjects, write)
        return Headline(kind, text) if text else None

    def generic(self) -> Headline:
        addresses = list(map(_address, self._all(("url", "uri"))))
        subjects = _listed([*addresses, *map(self._place, self._paths)], "items")
        kind: ActionKind = "delete" if self._words & {"delete", "remove"} else "other"
        subject = subjects or self._tool.server
        return Headline(
            kind, tr_in("headline", "Use {tool} on {subject}", tool=self._name, subject=subject)
        )

    @property
    def _name(self) -> str:
        name = self._tool.name
        return name if len(name) <= LONGEST_SUBJECT else f"{name[:LONGEST_SUBJECT]}…"

    def _search_words(self, kind: ActionKind, subjects: Sequence[str]) -> str:
        is_short = len(subjects) == 1 and len(subjects[0]) <= LONGEST_SUBJECT
        if not (is_short and self._has_only("query", "pattern", *self._path_keys)):
            return ""
        if kind == "search_web":
            return tr_in("headline", "Search the web for “{words}”", words=subjects[0])
        place = _listed(list(map(self._place, self._paths)), "places") or self._tool.server
        return tr_in("headline", "Search {place} for “{words}”", place=place, words=subjects[0])

    def _file_words(
        self, kind: ActionKind, paths: Sequence[str], write: PlannedWrite | None
    ) -> str:
        content = () if kind in ("read", "list") else _CONTENT
        if kind not in _FILE_WORDS or not self._has_only(*self._path_keys, *content):
            return ""
        name, count = self._place(paths[0]), figure(f"{len(paths):,}")
        one, several = _FILE_WORDS[kind]
        if len(paths) > 1:
            return tr_in("headline", several, count=count)
        if write and write.is_new:
            return tr_in("headline", "Create {name}", name=name)
        if write:
            return tr_in("headline", "Replace {name}", name=name)
        if "append" in self._words:
            return tr_in("headline", "Add to {name}", name=name)
        return tr_in("headline", one, name=name)

    def _command_words(self, command: str) -> str:
        # A command is never cut short, because its end may do what its start does not.
        if "\n" in command:
            count = command.count("\n") + 1
            command = tr_in("headline", "a command of {count} lines", count=count)
        elif len(command) > LONGEST_SUBJECT:
            command = tr_in("headline", "a long command")
        folders = texts_under(self._arguments, *_FOLDER_KEYS)
        words = _RUN_WORDS[bool(folders), bool(self._arguments.get("stdin"))]
        folder = self._place(folders[0]) if folders else ""
        return tr_in("headline", words, command=command, folder=folder)

    def _query_words(self, query: str) -> str:
        """The engine's parse counts if there is one, since a verb may be only a quoted value."""
        summary, server = self._summary, self._tool.server
        is_parsed = query in summary.queries and summary.effect in ("read", "change", "delete")
        if is_parsed and summary.sql_writes:
            writes = _listed(list(map(sql_words, summary.sql_writes)), "writes")
            return tr_in("headline", "Run {writes} in {server}", writes=writes, server=server)
        verbs = dict.fromkeys(map(str.upper, _SQL_CHANGES.findall(query)))
        if verbs and not (is_parsed and summary.effect == "read"):
            return tr_in(
                "headline",
                "Run SQL with {verbs} on {server}",
                verbs=", ".join(verbs),
                server=server,
            )
        return tr_in("headline", "Run a query on {server}", server=server)

    def _git(self) -> Headline | None:
        key = _GIT_SUBJECTS.get(self._tool.name, "")
        folders, subjects = self._all(("repo_path",)), self._all((key,))
        if len(folders) != 1 or (key and not subjects) or not self._has_only("repo_path", key):
            return None
        folder, subject = self._place(folders[0]), _listed(subjects, "files")
        words = _GIT_WORDS[self._tool.name]
        return Headline("other", tr_in("headline", words, folder=folder, subject=subject))

    def _has_only(self, *keys: str) -> bool:
        """Whether each other argument only narrows the call, or is switched off."""
        return all(
            key in keys
            or key in _NARROWING
            or (key, value) in (("dryRun", False), ("method", "GET"))
            for key, value in self._arguments.items()
        )

    def _all(self, keys: Sequence[str]) -> list[str]:
        return [text for key in keys for text in texts_under(self._arguments, key)]

    def _place(self, path: str) -> str:
        """A path from the call's folder if it plainly lies there, and otherwise in full."""
        path, folder = short_path(path), short_path(self._folder)
        if folder and ".." not in re.split(r"[/\\]", path):
            if path.rstrip("/\\") == folder:
                return re.split(r"[/\\]", folder)[-1]
            if path.startswith((f"{folder}/", f"{folder}\\")):
                path = path[len(folder) :].lstrip("/\\")
        half = LONGEST_SUBJECT // 2
        return path if len(path) <= LONGEST_SUBJECT else f"{path[:half]}…{path[-half:]}"


def _listed(texts: Sequence[str], kind: str) -> str:
    """List all of the texts or only their number, so that none can hide behind the others."""
    joined = ", ".join(texts)
    if len(texts) > 1 and len(joined) > LONGEST_SUBJECT:
        return tr_in("headline", _COUNTS[kind], count=figure(f"{len(texts):,}"))
    return joined if len(joined) <= 4 * LONGEST_SUBJECT else f"{joined[: 4 * LONGEST_SUBJECT]}…"


def _address(url: str) -> str:
    """A web address with its whole host. One whose host could be misread stays as it is."""
    if not (plain := re.fullmatch(r"(?s)https?://([\w.:-]+)([/?#].*)?", url)):
        return url
    rest = "" if plain[2] in (None, "/") else plain[2]
    return plain[1] + (rest if len(rest) <= 32 else f"{rest[:32]}…")
