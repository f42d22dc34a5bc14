"""Which launches the user has agreed to, and asking about the others.

Any program that the user runs can write to servers.json, and an entry there is a command.
"""

import asyncio
import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from logging import getLogger

import msgspec

from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.server_entry import PROGRAM_FIELDS, launch_fields
from doorsill.core.language import marked, tr
from doorsill.core.messages.base import Confirmation, FrontEnd
from doorsill.core.messages.servers import ServerEntry
from doorsill.core.text import sentences
from doorsill.servers.config.launch_words import launch_effect, launch_words
from doorsill.servers.config.variables import names_read
from doorsill.storage.audit import AuditLog
from doorsill.storage.database import Database
from doorsill.storage.launches import LaunchStore

Entries = Mapping[str, ServerEntry | ConfigError]

_WAITING = marked(
    "It was added or changed outside Doorsill, and waits for your answer before it starts."
)
_DECLINED = marked("It was added or changed outside Doorsill, and you chose not to start it.")
_REVIEW = marked("To start it, choose Review and start on its page in the window.")


class LaunchApprovals:
    """Keeps an entry that Doorsill did not write from starting until the user agrees to it."""

    def __init__(self, database: Database, front: FrontEnd) -> None:
        self._store = LaunchStore(database)
        self._audit = AuditLog(database)
        self._front = front
        self._for_this_run: dict[str, str] = {}
        self._questions: dict[tuple[str, str], asyncio.Task[None]] = {}  # by name and digest
        self._to_review: set[str] = set()
        self.asks = False  # Only the window asks, and a command at a terminal does not.
        self.held: Collection[str] = ()

    def adopt_once(self, entries: Entries) -> None:
        """Approve the entries that exist when the window first opens on this home."""
        self.asks = True
        self._store.approve_once(_digests(entries))

    def trust_for_this_run(self, entries: Entries) -> None:
        self._for_this_run = _digests(entries)

    @contextmanager
    def writing(self, name: str, entry: ServerEntry) -> Iterator[None]:
        """Approve an entry as it is saved: beforehand, as another engine may be watching."""
        kept = self._store.decisions(name)
        self._store.replace(name, kept | {_digest(entry): True})
        try:
            yield
            kept = {_digest(entry): True}
        finally:
            self._store.replace(name, kept)

    def allows(self, name: str, entry: ServerEntry) -> bool:
        digest = _digest(entry)
        # A refusal also holds against another edit under that name, and against another name.
        return self._store.decisions(name).get(digest) or (
            digest == self._for_this_run.get(name) and not self._store.has_refusal(name, digest)
        )

    def forget(self, name: str) -> None:
        self._store.replace(name, {})

    def ask_again(self, name: str) -> None:
        """Ask at the next `screen` in spite of a refusal, unless the question is still open."""
        self._to_review.add(name)

    def screen(self, entries: Entries, answered: Callable[[], None]) -> Entries:
        """The entries with a reason in place of each that may not start. Each is asked once."""
        self.held = unapproved = {
            name: entry
            for name, entry in entries.items()
            if isinstance(entry, ServerEntry) and not (entry.disabled or self.allows(name, entry))
        }
        digests = _digests(unapproved)
        for outdated in self._questions.keys() - digests.items():
            self._questions.pop(outdated).cancel()
        reasons = {}
        for name, entry in unapproved.items():
            undecided = digests[name] not in self._store.decisions(name)
            asking = self._questions.get((name, digests[name]))
            again = name in self._to_review and (asking is None or asking.done())
            if self.asks and (again or (undecided and asking is None)):
                asking = asyncio.create_task(self._ask(name, entry))
                asking.add_done_callback(lambda task: None if task.cancelled() else answered())
                self._questions[name, digests[name]] = asking
            reason = _WAITING if (not asking.done() if asking else undecided) else _DECLINED
            reasons[name] = ConfigError(reason if self.asks else sentences(reason, _REVIEW))
        self._to_review.clear()
        return {**entries, **reasons}

    def close(self) -> None:
        for question in self._questions.values():
            question.cancel()

    async def _ask(self, name: str, entry: ServerEntry) -> None:
        change = "changed" if any(self._store.decisions(name).values()) else "added"
        cause = (
            tr("It was changed in servers.json outside Doorsill.")
            if change == "changed"
            else tr("It was added in servers.json outside Doorsill.")
        )
        question = Confirmation(
            tr("Start the server “{name}”?", name=name),
            " ".join((cause, launch_effect(entry), tr("Start it only if you know who did that."))),
            yes=tr("Start it"),
            no=tr("Leave it off"),
            verbatim=launch_words(entry),
            is_launch=True,
        )
        try:
            agreed = await self._front.request(question)
            # English: the audit log stores this.
            self._audit.record(
                "start",
                name,
                decided_by="user",
                allowed=agreed,
                outcome=f"{change} outside, and {'approved' if agreed else 'declined'}",
            )
            earlier = {} if agreed else self._store.decisions(name)
            self._store.replace(name, earlier | {_digest(entry): agreed})
        except DoorsillError as error:  # The server's page offers the question again.
            # English: this is a line of the log.
            getLogger(__name__).warning("The server %s stays off: %s", name, error)


def _digests(entries: Entries) -> dict[str, str]:
    return {name: _digest(e) for name, e in entries.items() if isinstance(e, ServerEntry)}


def _digest(entry: ServerEntry) -> str:
    fields = launch_fields(entry)
    # In a sandbox, one more folder is one more thing that the command can reach.
    fields["sandbox"] = (entry.sandbox, entry.roots if entry.sandbox != "off" else ())
    program = [fields.pop(field) for field in PROGRAM_FIELDS]
    launch = (program, *fields.values(), sorted(names_read(entry)))
    return hashlib.sha256(msgspec.json.encode(launch, order="sorted")).hexdigest()
