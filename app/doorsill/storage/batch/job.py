"""What one input file has sent and received, kept so that nothing is paid for twice."""

import hashlib
import logging
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec.json import decode

from doorsill.core.errors import DoorsillError
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject, Value
from doorsill.core.paths import Home
from doorsill.storage.database import Database, as_json
from doorsill.storage.errors import StorageError
from doorsill.storage.locks import Busy, take_lock

log = logging.getLogger(__name__)

KEPT_SECONDS = 31 * 24 * 3600  # from the last run; the API keeps results for 29 days

# The released format calls a submission a "parcel".
_MIGRATIONS = (
    """
    CREATE TABLE answers (key TEXT PRIMARY KEY, answer TEXT NOT NULL);
    CREATE TABLE parcels (id TEXT PRIMARY KEY, parcel TEXT NOT NULL);
    CREATE TABLE awaited (key TEXT PRIMARY KEY, parcel TEXT NOT NULL);
    CREATE TABLE choices (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE written (digest TEXT PRIMARY KEY)
    """,
)


class Answer(Value, frozen=True):
    """The state of one prompt. With an `error`, any `text` is incomplete."""

    text: str = ""
    stop_reason: str = ""
    error: str = ""
    unpaid: bool = False  # the last request failed without a charge, so a later run sends it again
    cost: float = 0
    paused: tuple[list[JsonObject], ...] = ()  # each reply so far, while the turn is unfinished
    container: JsonObject | None = None
    cells: tuple[str, ...] = ()  # a structured answer's values, read from `text` for the output


class Submission(Value, frozen=True):
    """One request to create a batch. It is stored before it is sent."""

    id: str  # starts the custom_id of each request, which proves a batch to be this one
    count: int
    size: int
    time: float
    account: str
    newest_before: str  # the id of the workspace's newest batch before this one was sent
    batch: str = ""  # empty until the API is known to have made it


class Job:
    """One input file's stored answers and submissions. A prompt's key is a hash of its content."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self._forgotten = Path(f"{database.path}.forgotten")
        rows = database.rows
        self.answers = {key: decode(a, type=Answer) for key, a in rows("SELECT * FROM answers")}
        self.submissions = {
            key: decode(p, type=Submission) for key, p in rows("SELECT * FROM parcels")
        }
        self.awaited: dict[str, str] = dict(rows("SELECT * FROM awaited"))  # each key's submission
        self.choices: dict[str, str] = dict(rows("SELECT * FROM choices"))  # of the last run
        self.written = {digest for (digest,) in rows("SELECT * FROM written")}  # output files

    @property
    def paid(self) -> set[str]:
        """The keys that were answered or are still running."""
        return {key for key, a in self.answers.items() if not a.unpaid}.union(self.awaited)

    def others(self) -> Iterator["Job"]:
        """Other files' jobs, newest first. After `forget` there are none: the user wants to pay."""
        paths = set(self._db.path.parent.glob("batch-*.db")) - {self._db.path}
        for path in () if self._forgotten.exists() else sorted(paths, key=os.path.getmtime)[::-1]:
            try:
                with closing(Database(path, _MIGRATIONS)) as database:
                    job = Job(database)
            except StorageError as error:  # A damaged job must not stop the other files' runs.
                log.info("A batch job was skipped: %s", error)
                continue
            if job.paid:
                yield job

    def copy_from(self, other: "Job", keys: set[str]) -> None:
        """Take these keys' answers and running requests. The other job stays whole."""
        with self._db.transaction():
            self.choose(other.choices)
            self.receive({key: other.answers[key] for key in keys & other.answers.keys()})
            for submission in other.submissions.values():
                if running := [key for key in keys if other.awaited.get(key) == submission.id]:
                    self.put(submission, running)
            for digest in other.written:
                self.note_written(digest)

    def choose(self, choices: dict[str, str]) -> None:
        with self._db.transaction():
            for name, value in choices.items():
                self._db.write("REPLACE INTO choices VALUES (?, ?)", name, value)  # English
        self.choices = choices

    def put(self, submission: Submission, keys: Iterable[str] = ()) -> None:
        with self._db.transaction():
            # English: this is SQL.
            self._db.write("REPLACE INTO parcels VALUES (?, ?)", submission.id, as_json(submission))
            for key in keys:
                self._db.write("INSERT INTO awaited VALUES (?, ?)", key, submission.id)
                self.awaited[key] = submission.id
        self.submissions[submission.id] = submission

    def receive(self, answers: Mapping[str, Answer]) -> None:
        with self._db.transaction():
            for key, answer in answers.items():
                # English: this is SQL.
                self._db.write("REPLACE INTO answers VALUES (?, ?)", key, as_json(answer))
                self._db.write("DELETE FROM awaited WHERE key = ?", key)
                self.awaited.pop(key, None)
        self.answers.update(answers)

    def drop(self, submission: Submission) -> None:
        """Remove a submission, so that its unanswered prompts can be sent again."""
        with self._db.transaction():
            self._db.write("DELETE FROM awaited WHERE parcel = ?", submission.id)
            self._db.write("DELETE FROM parcels WHERE id = ?", submission.id)
        self.awaited = {key: owner for key, owner in self.awaited.items() if owner != submission.id}
        del self.submissions[submission.id]

    def forget(self) -> None:
        self._forgotten.touch(0o600)
        with self._db.transaction():
            for table in ("answers", "parcels", "awaited", "choices"):
                self._db.write(f"DELETE FROM {table}")
        self.answers, self.submissions, self.awaited, self.choices = {}, {}, {}, {}

    def note_written(self, digest: str) -> None:
        self._db.write("REPLACE INTO written VALUES (?)", digest)  # English
        self.written.add(digest)


@contextmanager
def open_job(home: Home, source: Path) -> Iterator[Job]:
    """Open an input file's job, and lock it against other processes."""
    home.create()
    name = hashlib.sha256(os.fsencode(os.path.normcase(source.resolve()))).hexdigest()[:24]
    path = home.data / f"batch-{name}.db"
    _drop_old_jobs(home)
    try:
        lock = take_lock(home, path.name)
    except Busy:
        raise DoorsillError(
            tr(
                "Another Doorsill is running a batch from {source}. Wait for it, or stop it first.",
                source=source,
            )
        ) from None
    try:
        with closing(Database(path, _MIGRATIONS)) as database:
            # A submission that a power cut erased would be paid for again.
            database.write("PRAGMA synchronous = FULL")
            path.touch()
            yield Job(database)
    finally:
        lock.release()


def _drop_old_jobs(home: Home) -> None:
    for path in home.data.glob("batch-*.db"):
        with suppress(Busy, OSError):
            if time.time() - path.stat().st_mtime > KEPT_SECONDS:
                lock = take_lock(home, path.name)
                try:
                    for ending in ("-wal", "-shm", ".lock", ".forgotten", ""):
                        Path(f"{path}{ending}").unlink(missing_ok=True)
                finally:
                    lock.release()
