"""The loop of `doorsill chat`: read a message or a command, act on it, and read the next."""

import asyncio
import os
import shlex
import signal
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from pathlib import Path

from doorsill.cli.attaching import attach_all
from doorsill.cli.conversation import RunOptions, TerminalChat
from doorsill.cli.running import Send
from doorsill.cli.terminal.line_editor import read_message
from doorsill.cli.terminal.output import note
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.language import tr, translated
from doorsill.core.messages.calls import Piece
from doorsill.core.messages.chats import Rewind
from doorsill.core.messages.command_line import ListRecentPrompts
from doorsill.core.messages.resources import AttachFile, DropAttachments
from doorsill.core.messages.skills import ListSkills
from doorsill.core.text import scrub, visible_line

HINTS = {
    "retry": tr("/continue tries again."),
    "continue": tr("/continue goes on from there."),
    "rewind": tr("/rewind leaves this turn out."),
}
_COMMANDS = {
    "/attach": tr("Attach the file or folder that follows to your next message. Tab completes it."),
    "/detach": tr("Remove what you have attached."),
    "/model": tr("Use the model that follows, from the next message on."),
    "/continue": tr("Try again, or go on after a pause."),
    "/rewind": tr("Leave out a turn that the API refused."),
    "/help": tr("Show this list."),
    "/exit": tr("Leave, as Ctrl+D does. The chat is kept."),
}
_LEAVING = ("/exit", "/quit")
_KEYS = tr(
    "Enter sends. Alt+Enter, or \\ and then Enter, adds a line. Ctrl+C stops a reply.\nUp and "
    "Ctrl+R find earlier messages. /help lists the commands, and Ctrl+D leaves."
)


class ChatLoop:
    def __init__(self, conversation: TerminalChat, send: Send) -> None:
        self._conversation = conversation
        self._send = send
        self._pieces: list[Piece] = []  # attached to the next message
        self._unsent = ""  # a message that was not stored, which the editor offers again
        self._action: asyncio.Task[None] | None = None
        self._options_are_stored = False

    async def run(self, request: RunOptions) -> None:
        loop, main = asyncio.get_running_loop(), asyncio.current_task()
        assert main
        if self._conversation.title:
            note(visible_line(self._conversation.title), bold=True)
        note(_KEYS, dim=True)
        # A fault in the arguments ends the command, as it does for `ask`.
        await self._attach(request.attach)
        if request.rewind:
            await self._send(Rewind(self._conversation.id))
        signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(self._interrupt))
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(main.cancel))
        with suppress(EOFError, asyncio.CancelledError):
            if request.resume:
                await self._act(self._resume())
            elif request.prompt:
                await self._act(self._send_message(request.prompt))
            while (text := await self._read()).strip() not in _LEAVING:
                if text.strip() or self._pieces:
                    await self._act(self._handle_input(text))
        await self._send(DropAttachments(tuple(self._pieces)))

    async def _read(self) -> str:
        history = await self._send(ListRecentPrompts())
        skills = (await self._send(ListSkills(self._conversation.project))).skills
        picks = (f"/{s.name}" for s in skills if s.on and not s.problem and s.name.isprintable())
        commands = list(dict.fromkeys((*_COMMANDS, *picks)))
        draft, self._unsent = self._unsent, ""
        note("")
        async with self._conversation.terminal.reserved():
            return scrub(await read_message(history, commands, draft))

    async def _act(self, action: Coroutine[None, None, None]) -> None:
        """Run one action, which Ctrl+C cancels. Its failure does not end the chat."""
        self._action = task = asyncio.create_task(action)
        await asyncio.wait([task])
        try:
            task.result()
        except asyncio.CancelledError:
            note(tr("Stopped."))
        except DoorsillError as error:
            note(translated(str(error)))

    def _interrupt(self) -> None:
        if self._action and not self._action.cancelling():
            self._action.cancel()

    async def _handle_input(self, text: str) -> None:
        """Any other word after a slash goes to Claude, because it may name a skill or a path."""
        word, _, rest = text.strip().partition(" ")
        match word, rest.strip():
            case "/attach" | "/model", "":
                note(f"{word}: {_COMMANDS[word]}")
            case "/attach", paths:
                await self._attach(_paths_in(paths))
            case "/detach", "":
                await self._send(DropAttachments(tuple(self._pieces)))
                self._pieces = []
                note(tr("Nothing is attached now."))
            case "/model", model if len(model.split()) == 1:
                self._conversation.model = model
                note(tr("The next message goes to {model}.", model=visible_line(model)))
            case "/continue" | "/rewind", "" if not self._conversation.is_stored:
                note(tr("This chat has no turn yet. Write a message first."))
            case "/continue", "":
                await self._resume()
            case "/rewind", "":
                if not await self._send(Rewind(self._conversation.id)):
                    note(tr("The API accepted the last turn, so nothing is left out."))
            case "/help", "":
                note("\n".join(f"{command:<10} {does}" for command, does in _COMMANDS.items()))
                note(tr("Begin a message with /NAME to pick a skill. Tab completes the name."))
                note(_KEYS)
            case _:
                await self._send_message(text)

    async def _attach(self, paths: Sequence[str]) -> None:
        files = [AttachFile(path) for path in paths]
        for piece in await attach_all(self._send, files, self._conversation.options):
            self._pieces.append(piece)
            note(
                tr("{title} goes with your next message.", title=visible_line(piece.title)),
                dim=True,
            )

    async def _send_message(self, text: str) -> None:
        self._unsent = text
        self._refresh_options()
        await self._conversation.begin_turn(self._send, text, self._pieces)
        self._unsent, self._pieces = "", []
        await self._follow()

    async def _resume(self) -> None:
        self._refresh_options()
        await self._conversation.resume_turn(self._send)
        await self._follow()

    async def _follow(self) -> None:
        self._options_are_stored = True
        note("")
        await self._conversation.follow_turn(self._send)

    def _refresh_options(self) -> None:
        if self._options_are_stored:
            self._conversation.reload_options()


def _paths_in(text: str) -> list[str]:
    """One path as it stands, or several as a terminal quotes the files that are dropped on it."""
    words = [text]
    if not os.path.lexists(os.path.expanduser(text)):  # noqa: PTH111
        with suppress(ValueError):
            words = [word.strip('"') for word in shlex.split(text, posix=os.name != "nt")]
    paths = [os.path.expanduser(word) for word in words]  # noqa: PTH111
    if not all(map(os.path.lexists, paths)):
        raise ConfigError(
            tr("{text} was not found. Paths start at {folder}.", text=text, folder=Path.cwd())
        )
    return paths
