"""A server's process, run through the keeper: its output, its exit and what it leaves running."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import msgspec

from doorsill.core.errors import ConfigError
from doorsill.core.language import tr
from doorsill.core.text import one_line
from doorsill.servers import limits
from doorsill.servers.log import ServerLog
from doorsill.servers.process import keeper
from doorsill.servers.process.install_advice import how_to_install, missed_commands
from doorsill.servers.process.keeper import KILL_SECONDS
from doorsill.servers.process.launch import ServerProgram

# This variable finds a daemon, which leaves its parent and session but keeps its environment.
MARK = "DOORSILL_LAUNCH"

if sys.platform == "linux":

    def end_marked(mark: str) -> None:
        """Kill each process with this value of `MARK`, repeatedly, as one may fork meanwhile."""
        wanted, deadline = f"{MARK}={mark}".encode(), time.monotonic() + KILL_SECONDS
        while _kill_each(wanted) and time.monotonic() < deadline:
            time.sleep(0.005)

    def _kill_each(wanted: bytes) -> bool:
        found = False
        for folder in Path("/proc").iterdir():
            with suppress(OSError, ValueError):
                pid = int(folder.name)
                if wanted in (folder / "environ").read_bytes().split(b"\0"):
                    os.kill(pid, signal.SIGKILL)
                    found = True
        return found


_QUOTED_LINES = 8
_STDERR_LINE_BYTES = 64_000
_EDGE_BYTES = 200
_QUEUED_LINES = 256
_DRAIN_SECONDS = 0.2
_NEWLINE_SECONDS = 0.2


@dataclass(frozen=True)
class Overlong:
    """The two ends of a line that was longer than the limit."""

    head: bytes
    tail: bytes


class Lines:
    """Splits a stream into lines of bounded length."""

    def __init__(self, limit: int, deliver: Callable[[bytes | Overlong], None]) -> None:
        self._limit = limit
        self._deliver = deliver
        self._buffer = bytearray()
        self._head = b""

    def feed(self, data: bytes) -> None:
        *ended, rest = data.split(b"\n")
        for piece in ended:
            self._add(piece)
            self.flush()
        self._add(rest)

    def flush(self) -> None:
        if self._head:
            self._deliver(Overlong(self._head, bytes(self._buffer)))
        elif line := bytes(self._buffer.rstrip()):
            self._deliver(line)
        self._buffer = bytearray()
        self._head = b""

    @property
    def unfinished(self) -> bool:
        return bool(self._buffer)

    def flush_if_whole(self) -> None:
        """Some servers end a message with no newline."""
        if self._buffer.startswith(b"{") and self._buffer.endswith(b"}"):
            with suppress(ValueError, RecursionError):
                msgspec.json.decode(self._buffer, type=msgspec.Raw)
                self.flush()

    def _add(self, piece: bytes) -> None:
        self._buffer += piece
        if not self._head and len(self._buffer) > self._limit:
            self._head = bytes(self._buffer[:_EDGE_BYTES])
        if self._head:
            del self._buffer[:-_EDGE_BYTES]


class Process(asyncio.SubprocessProtocol):
    """A running local server. Closing its `lifeline` pipe tells the keeper to end it."""

    _transport: asyncio.SubprocessTransport

    def __init__(self, log: ServerLog, lifeline: int | None, advice: str) -> None:
        self._advice = advice
        self._newline_due: asyncio.TimerHandle | None = None
        self._log = log
        self._lifeline = lifeline
        self._queue: asyncio.Queue[bytes | Overlong | None] = asyncio.Queue()
        self._last_stderr: deque[bytes] = deque(maxlen=_QUOTED_LINES)
        self._streams = {
            1: Lines(limits.MESSAGE_BYTES, self._queue.put_nowait),
            2: Lines(_STDERR_LINE_BYTES, self._on_stderr),
        }
        self._stopping = False
        self._mark = os.urandom(8).hex()
        self.ended = asyncio.Event()

    @classmethod
    async def start(cls, program: ServerProgram, log: ServerLog) -> "Process":
        start = asyncio.get_running_loop().subprocess_exec
        python = [sys.executable, "-I", "-S", str(Path(keeper.__file__))]
        if sys.platform == "win32":
            process = cls(log, None, program.advice)
            theirs, options = os.getpid(), {"creationflags": subprocess.CREATE_NO_WINDOW}
        else:
            theirs, ours = os.pipe()
            process = cls(log, ours, program.advice)
            # A session of its own keeps the terminal's Ctrl+C and prompts away from the server.
            options: dict[str, object] = {"pass_fds": [theirs], "start_new_session": True}
        command = [*python, str(theirs), *program.command]
        env = program.env | {MARK: process._mark}
        starting = asyncio.ensure_future(
            start(lambda: process, *command, env=env, cwd=program.cwd, **options)  # type: ignore[arg-type]
        )
        try:
            # On cancellation, asyncio would kill the keeper and leave the server running.
            await asyncio.shield(starting)
        except (OSError, ValueError) as error:
            process._close_lifeline()
            raise ConfigError(
                tr("The command cannot be run: {error}. Check its entry.", error=error)
            ) from None
        except asyncio.CancelledError:
            await asyncio.wait([starting])
            process._close_lifeline()
            if not starting.exception():
                await process.stop()
            raise
        finally:
            if sys.platform != "win32":
                os.close(theirs)
        return process

    async def read(self) -> bytes | Overlong | None:
        """The next line of output, or None once the process has ended."""
        if self._queue.empty() and not self.ended.is_set():
            self._stdout.resume_reading()
        return await self._queue.get()

    def write(self, line: bytes) -> bool:
        """Return False if the process no longer reads."""
        if self._stdin.is_closing() or self._stdin.get_write_buffer_size() > limits.MESSAGE_BYTES:
            return False
        self._stdin.write(line + b"\n")
        return True

    async def stop(self) -> None:
        """End the process and its children. Not even cancellation leaves them running."""
        self._begin_stop()
        try:
            await self.ended.wait()
        finally:
            await self.ended.wait()

    def describe_exit(self) -> str:
        code = self._transport.get_returncode()
        status = str(code)
        if code is not None and os.name != "nt" and code - 128 in list(signal.Signals):
            status += f" ({signal.Signals(code - 128).name})"
        said = [one_line(line.decode(errors="replace"), 400) for line in self._last_stderr]
        if said:
            ended = tr(
                "The server ended with exit code {status}. Its last words may say why:",
                status=status,
            )
        else:
            ended = tr(
                "The server ended with exit code {status} and gave no reason. Try its "
                "command in a terminal.",
                status=status,
            )
        missing = (how_to_install(name, sys.platform) for name in missed_commands(" ".join(said)))
        advice = self._advice or next(filter(None, missing), "")
        return "\n".join(filter(None, [advice, ended, *said]))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        self._stdout = cast(asyncio.ReadTransport, self._transport.get_pipe_transport(1))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1 and self._stopping:
            return
        self._streams[fd].feed(data)
        if fd == 1:
            if self._newline_due:
                self._newline_due.cancel()
            if (lines := self._streams[1]).unfinished:
                loop = asyncio.get_running_loop()
                self._newline_due = loop.call_later(_NEWLINE_SECONDS, lines.flush_if_whole)
        if self._queue.qsize() > _QUEUED_LINES and self._transport.get_returncode() is None:
            self._stdout.pause_reading()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd:
            self._streams[fd].flush()
        if fd == 1:
            self._begin_stop()

    def process_exited(self) -> None:
        self._stdout.resume_reading()
        # Outside Linux, a daemon that left the process group may hold the pipes open.
        asyncio.get_running_loop().call_later(_DRAIN_SECONDS, self._transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._close_lifeline()
        self._transport.close()
        if sys.platform == "linux" and (self._transport.get_returncode() or 0) < 0:
            sweep = asyncio.get_running_loop().run_in_executor(None, end_marked, self._mark)
            sweep.add_done_callback(lambda _: self._end())
        else:
            self._end()

    def _end(self) -> None:
        self._queue.put_nowait(None)
        self.ended.set()

    def _on_stderr(self, line: bytes | Overlong) -> None:
        text = line.head if isinstance(line, Overlong) else line
        # Node's stack frames and Python's underlining would push out the message.
        if not text.startswith(b"    at ") and text.strip(b" ^~"):
            self._last_stderr.append(text)
        self._log.write("stderr", text)

    def _begin_stop(self) -> None:
        if self._stopping:
            return
        self._stopping = True
        if not self._stdin.is_closing():
            self._stdin.abort() if self._stdin.get_write_buffer_size() else self._stdin.close()
        self._close_lifeline()
        if sys.platform == "win32":
            asyncio.get_running_loop().call_later(keeper.TERM_SECONDS, self._transport.close)

    def _close_lifeline(self) -> None:
        if self._lifeline is not None:
            os.close(self._lifeline)
            self._lifeline = None
