"""Reading lines from the terminal without blocking the engine."""

import asyncio
import sys
import threading
from contextlib import suppress

from doorsill.cli.terminal.output import is_yes, note
from doorsill.core.language import tr


class Keyboard:
    def __init__(self) -> None:
        self._line: asyncio.Future[bytes] | None = None

    def forget_typing(self) -> None:
        """Discard pending keys, so that earlier typing cannot answer a new question."""
        if self._line and self._line.done():
            self._line = None
        if sys.platform == "win32":
            import msvcrt

            while msvcrt.kbhit():
                msvcrt.getwch()
        else:
            import termios

            with suppress(termios.error):
                termios.tcflush(sys.stdin, termios.TCIFLUSH)

    async def read(self, prompt: str) -> str:
        """Raises `EOFError` at Ctrl+D. If a question is withdrawn, the next reuses its read."""
        note(prompt, bold=True, end=" ")
        loop = asyncio.get_running_loop()
        if not self._line:
            await _until_typed()
            self._line = line = loop.create_future()

            def wait() -> None:
                # A thread that is blocked on sys.stdin would hold its lock while Python exits.
                with suppress(RuntimeError), open(0, "rb", buffering=0, closefd=False) as keys:
                    loop.call_soon_threadsafe(line.set_result, keys.readline())

            threading.Thread(target=wait, daemon=True).start()
        data = await asyncio.shield(self._line)
        self._line = None
        if not data:
            note("")
            raise EOFError
        return data.decode(errors="replace").rstrip("\r\n")

    async def read_word(self, prompt: str) -> str:
        """Like `read`, for a choice: the answer comes trimmed and in lower case."""
        return (await self.read(prompt)).strip().lower()

    async def confirm(self, prompt: str) -> bool:
        return is_yes(await self.read(f"{prompt} {tr('[y/N]')}"))


async def _until_typed() -> None:
    """A blocked read cannot be cancelled, and would take the line that follows a Ctrl+C."""
    if sys.platform == "win32":
        import msvcrt

        while not msvcrt.kbhit():
            await asyncio.sleep(0.02)
    else:
        loop, typed = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(0, typed.set)
        try:
            await typed.wait()
        finally:
            loop.remove_reader(0)
