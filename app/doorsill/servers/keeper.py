"""Runs one server, and ends all its processes when it exits or the engine goes.

Usage: python -I -S keeper.py LIFELINE PROGRAM [ARGUMENT]...

The server inherits the standard streams, so nothing is relayed. LIFELINE is the reading end of a
pipe that only the engine can write to, which the system closes however the engine ends. On Windows
it is the engine's process id, and the one ARGUMENT is the whole command line. The keeper exits
with the server's code, or 128 plus the signal that ended it.
"""

import os
import sys

EXIT_SECONDS = 0.5  # from the end of its input to SIGTERM
TERM_SECONDS = 1.5  # from SIGTERM to SIGKILL
LEFTOVER_SECONDS = 0.3  # the same, for what a server that exited has left behind
CANNOT_RUN = 126

if sys.platform == "win32":
    import ctypes
    import subprocess
    import threading
    from ctypes import wintypes

    def keep(engine: int, command: list[str]) -> int:
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        for function in (kernel.CreateJobObjectW, kernel.OpenProcess, kernel.GetCurrentProcess):
            function.restype = wintypes.HANDLE
        # The job ends its members when the keeper, which holds its only handle, exits.
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        limits = (wintypes.DWORD * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, 64-bit
        limits[4] = 0x2000  # LimitFlags: JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, wintypes.HANDLE(kernel.GetCurrentProcess()))
        handle = wintypes.HANDLE(kernel.OpenProcess(0x100000, False, engine))  # SYNCHRONIZE
        server = subprocess.Popen(command[1], executable=command[0], stdin=0, stdout=1, stderr=2)

        def watch() -> None:
            kernel.WaitForSingleObject(handle, wintypes.DWORD(0xFFFFFFFF))
            try:
                server.wait(EXIT_SECONDS)
            finally:
                os._exit(1)

        threading.Thread(target=watch, daemon=True).start()
        return server.wait()

else:
    import select
    import signal
    import time

    def keep(lifeline: int, command: list[str]) -> int:
        os.set_inheritable(lifeline, False)
        signalled, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup)
        stops = {signal.SIGTERM, signal.SIGHUP, signal.SIGINT}
        for number in (signal.SIGCHLD, *stops):
            signal.signal(number, lambda *_: None)
        ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
        pid = os.posix_spawn(
            command[0], command, os.environ, setpgroup=0, setsigdef=ignored_by_python
        )
        # Without these copies, the engine sees it when the server closes either stream.
        os.close(0)
        os.close(1)
        code: int | None = None

        def exited() -> bool:
            nonlocal code
            if code is None and (ended := os.waitpid(pid, os.WNOHANG))[0]:
                code = os.waitstatus_to_exitcode(ended[1])
            return code is not None

        def signal_group(number: int) -> bool:
            try:
                os.killpg(pid, number)
            except OSError:
                return False
            return True

        grace = LEFTOVER_SECONDS
        while not exited():
            readable = select.select([lifeline, signalled], [], [])[0]
            if lifeline in readable or stops.intersection(os.read(signalled, 64)):
                grace = TERM_SECONDS
                deadline = time.monotonic() + EXIT_SECONDS
                while not exited() and time.monotonic() < deadline:
                    time.sleep(0.005)
                break
        signal_group(signal.SIGTERM)
        deadline = time.monotonic() + grace
        while (not exited() or signal_group(0)) and time.monotonic() < deadline:
            time.sleep(0.005)
        if code is None or signal_group(0):
            signal_group(signal.SIGKILL)
        if code is None:
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        return code if code >= 0 else 128 - code


if __name__ == "__main__":
    try:
        sys.exit(keep(int(sys.argv[1]), sys.argv[2:]))
    except OSError as error:
        print(f"Cannot run {sys.argv[2]}: {error.strerror}", file=sys.stderr)
        sys.exit(CANNOT_RUN)
