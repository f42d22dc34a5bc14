"""The window's end of the link, and the engine process behind it.

Nothing here imports asyncio before `start`, because that would delay the first paint.
"""

import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from doorsill.core.errors import DoorsillError
from doorsill.core.language import tr, translated
from doorsill.core.messages.base import Command, EngineFailed, Event, Question, R
from doorsill.core.messages.settings import Settings, SettingsChanged

if TYPE_CHECKING:
    import asyncio

    from PySide6.QtCore import QProcess

    from doorsill.core.link import Link

E = TypeVar("E", bound=Event)
Q = TypeVar("Q", bound=Question[Any])

# This many deaths within this many seconds mean that restarting does not help.
DEATHS, DEATH_WINDOW = 3, 30
QUIT_WAIT_MS = 3000


class Pending:
    """A command that has been sent or queued, and has no reply yet."""

    def __init__(
        self, command: Command[Any], settle: Callable[["asyncio.Future[Any]"], None]
    ) -> None:
        self.command = command
        self.settle = settle
        self.reply: asyncio.Future[Any] | None = None
        self.cancelled = self.settled = False

    def cancel(self) -> None:
        """Stop the command in the engine. Neither of its callbacks is called."""
        self.cancelled = True
        if self.reply:
            self.reply.cancel()


class EngineClient(QObject):
    """Sends commands, and hands events and questions to whoever registered for them."""

    started = Signal()  # also after each restart
    died = Signal(str, bool)  # what happened, and whether it is being restarted
    failed = Signal(str)  # a command without a `failed` callback went wrong
    recovered = Signal(str)  # the text of `failed`, once a command of that kind has worked

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._process: QProcess | None = None
        self._link: Link | None = None
        self._routes: dict[type[Any], Callable[[Any], Any]] = {}
        self._listeners: dict[type[Any], list[Callable[[Any], object]]] = {}
        self._latest: dict[type[Any], Any] = {}
        self._queued: list[Pending] = []
        self._running: set[Pending] = set()
        self._deaths: list[float] = []
        self._failures: dict[type[Any], str] = {}
        self._refusal = ""
        self.on(EngineFailed, self._note_refusal, self)

    def send(
        self,
        command: Command[R],
        done: Callable[[R], object] | None = None,
        failed: Callable[[str], object] | None = None,
        *,
        owner: QObject | None = None,
    ) -> Pending:
        """Send now, or once the engine is up. No callback is made after `owner` is deleted."""

        def settle(reply: "asyncio.Future[R]") -> None:
            try:
                value = reply.result()
            except DoorsillError as error:
                _log_failure(command, error)
                if failed and (owner is None or isValid(owner)):
                    failed(str(error))
                else:
                    self._failures[type(command)] = str(error)
                    self.failed.emit(str(error))
            else:
                if failure := self._failures.pop(type(command), None):
                    self.recovered.emit(failure)
                if done and (owner is None or isValid(owner)):
                    done(value)

        pending = Pending(command, settle)
        if self._link or self._deaths:
            self._run(pending)
        else:
            self._queued.append(pending)
        return pending

    def on(self, kind: type[E], listener: Callable[[E], object], owner: QObject) -> None:
        """Call `listener` with each event of this kind, until `owner` is deleted."""
        listeners = self._listeners.setdefault(kind, [])
        listeners.append(listener)
        if owner is not self:
            owner.destroyed.connect(lambda: listeners.remove(listener))
        self._route(kind, self._deliver)

    def follow(self, kind: type[E], listener: Callable[[E], object], owner: QObject) -> None:
        """Like `on`, but `listener` gets the last such event at once, if there was one."""
        self.on(kind, listener, owner)
        if event := self.latest(kind):
            listener(event)

    def latest(self, kind: type[E]) -> E | None:
        """The last event of a kind that somebody listens to."""
        return self._latest.get(kind)

    @property
    def settings(self) -> Settings:
        """The settings in force, or the defaults until the engine has sent them."""
        event = self.latest(SettingsChanged)
        return event.settings if event else Settings()

    def owner_of_lock(self, key: str) -> str:
        """Who has locked a setting, or "" if nobody has."""
        event = self.latest(SettingsChanged)
        return event.owner_of_lock(key) if event else ""

    def answer(self, kind: type[Q], ask: Callable[[Q], Awaitable[object]]) -> None:
        """Let a coroutine answer this kind of question. It is cancelled on withdrawal."""
        self._route(kind, ask)

    def start(self) -> None:
        """Start the engine. An asyncio loop must be running."""
        from PySide6.QtCore import QProcess

        from doorsill.core.link import Link

        self._refusal = ""
        self._process = process = QProcess(self)
        self._link = link = Link(partial(_write_now, process))
        for kind, route in self._routes.items():
            link.handle(kind, route)
        process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
        # Flushing a write can emit these signals, and their handlers must not run inside `send`.
        process.readyReadStandardOutput.connect(self._read, Qt.ConnectionType.QueuedConnection)
        process.finished.connect(self._restart_if_dead, Qt.ConnectionType.QueuedConnection)
        process.errorOccurred.connect(self._note_failed_start)
        # -P keeps a stray module in the working folder from being imported.
        process.start(sys.executable, ["-P", "-m", "doorsill.engine"])
        queued, self._queued = self._queued, []
        for pending in queued:
            self._run(pending)
        self.started.emit()

    async def wait_for_replies(self, kind: type[Command[Any]], seconds: float) -> None:
        import asyncio

        if replies := [p.reply for p in self._running if p.reply and isinstance(p.command, kind)]:
            await asyncio.wait(replies, timeout=seconds)

    async def stop(self) -> None:
        """Close the pipe, which ends the engine, and give it time to stop its servers."""
        import asyncio

        for pending in self._running:
            pending.cancel()
        if self._process and self._link:
            process, self._process = self._process, None
            self._link.close()
            self._link = None
            process.closeWriteChannel()
            if not process.waitForFinished(QUIT_WAIT_MS):
                process.kill()
                process.waitForFinished(QUIT_WAIT_MS)
        # Open questions and notifications have been cancelled, and need the loop to unwind.
        if cancelled := [task for task in asyncio.all_tasks() if task.cancelling()]:
            await asyncio.wait(cancelled, timeout=1)

    @property
    def pid(self) -> int:
        return self._process.processId() if self._process else 0

    def _route(self, kind: type[Any], route: Callable[[Any], Any]) -> None:
        self._routes[kind] = route
        if self._link:
            self._link.handle(kind, route)

    def _deliver(self, event: Event) -> None:
        self._latest[type(event)] = event
        for listener in tuple(self._listeners[type(event)]):
            try:
                listener(event)
            except Exception as error:  # Report it, and still tell the other listeners.
                sys.excepthook(type(error), error, error.__traceback__)

    def _run(self, pending: Pending) -> None:
        import asyncio

        def settle(reply: asyncio.Future[Any]) -> None:
            self._running.remove(pending)
            pending.settled = True
            if not pending.cancelled:
                pending.settle(reply)
            elif not reply.cancelled():
                reply.exception()  # Otherwise asyncio logs an exception that was never retrieved.

        if pending.cancelled:
            return
        if self._link:
            pending.reply = self._link.begin(pending.command)
        else:
            pending.reply = asyncio.get_event_loop().create_future()
            stopped = DoorsillError(self._refusal or tr("Doorsill's engine is not running."))
            pending.reply.set_exception(stopped)
        self._running.add(pending)
        pending.reply.add_done_callback(settle)

    def _read(self) -> None:
        if self._process and self._link:
            self._link.feed(bytes(self._process.readAllStandardOutput().data()))

    def _restart_if_dead(self) -> None:
        """This ignores the late signal of an engine that `stop` has closed."""
        if self._process and self._process.state() == self._process.ProcessState.NotRunning:
            self._restart()

    def _note_refusal(self, event: EngineFailed) -> None:
        self._refusal = translated(event.message)

    def _note_failed_start(self, error: "QProcess.ProcessError") -> None:
        """`finished` does not follow this error."""
        if self._process and error == type(error).FailedToStart:
            self._refusal = tr(
                "Doorsill cannot start its engine, {program}: {cause}. If Doorsill was moved "
                "or updated, open it again.",
                program=self._process.program(),
                cause=self._process.errorString(),
            )
            self._restart()

    def _restart(self) -> None:
        if self._process and self._link:
            self._link.close()
            self._process.deleteLater()
        self._process = self._link = None
        now = time.monotonic()
        self._deaths = [moment for moment in self._deaths if now - moment < DEATH_WINDOW] + [now]
        if self._refusal:
            self.died.emit(self._refusal, False)
        elif len(self._deaths) >= DEATHS:
            self.died.emit(
                tr("Doorsill's engine keeps stopping. The cause is in doorsill.log."), False
            )
        else:
            self.died.emit(
                tr("Doorsill's engine stopped and was restarted. Your chats are kept."), True
            )
            self.start()


def _log_failure(command: Command[Any], error: DoorsillError) -> None:
    """Some callers show no failure. Its text is left out, since only the engine masks secrets."""
    import logging

    logging.getLogger(__name__).info("%s failed: %s", type(command).__name__, type(error).__name__)


def _write_now(process: "QProcess", data: bytes) -> None:
    """On Unix, QProcess would hold the bytes back until the window has finished drawing."""
    # Bytes that still wait mean a full pipe, and flushing would then read for as long as it can.
    can_flush = process.state() == process.ProcessState.Running and not process.bytesToWrite()
    process.write(data)
    if can_flush and sys.platform != "win32":
        process.waitForBytesWritten(0)


class LatestCommand:
    """Sends the commands of one widget. Each one cancels the one before, whose reply is stale."""

    def __init__(self, engine: EngineClient, owner: QObject) -> None:
        self._engine, self._owner = engine, owner
        self._pending: Pending | None = None

    @property
    def waiting(self) -> bool:
        return bool(self._pending and not self._pending.settled)

    def send(
        self, command: Command[R], done: Callable[[R], object], failed: Callable[[str], object]
    ) -> None:
        self.cancel()
        self._pending = self._engine.send(command, done, failed, owner=self._owner)

    def cancel(self) -> None:
        if self._pending:
            self._pending.cancel()
        self._pending = None
