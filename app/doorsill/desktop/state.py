"""What the window remembers between runs: drafts, geometry and the open chat."""

import json
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QObject, Signal

from doorsill.core.files import write_atomically
from doorsill.core.language import tr
from doorsill.core.messages.account import DEFAULT_MODEL, FindSecrets
from doorsill.core.messages.calls import Piece
from doorsill.core.messages.chats import ChatOptions
from doorsill.desktop.kit.widgets import single_shot

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

    from doorsill.desktop.engine_client import EngineClient

NEW_CHAT = ""  # stands for the chat that has no first message yet
SAVE_DELAY_MS = 300
# If the engine takes longer, text is saved with only the known secrets masked, so none is lost.
CHECK_WAIT_MS = 1000
QUIT_WAIT_SECONDS = 3


class Unsent(msgspec.Struct):
    chat: str
    text: str
    attachments: tuple[Piece, ...] = ()
    id: str = ""  # as in `SendMessage`; empty while the prompt is queued


class Saved(msgspec.Struct):
    geometry: bytes = b""
    sidebar_width: int = 240
    sidebar_hidden: bool = False
    zoom: float = 1
    deleting: list[str] = msgspec.field(default_factory=list)  # chats, while Undo is on offer
    chat: str = NEW_CHAT
    project: str = ""  # the id of the one that the new chat begins in
    drafts: dict[str, str] = msgspec.field(default_factory=dict)
    attachments: dict[str, tuple[Piece, ...]] = msgspec.field(default_factory=dict)  # of drafts
    # The chat and the new text of each message that is being edited.
    edits: list[tuple[str, str]] = msgspec.field(default_factory=list)
    new_chat_options: ChatOptions = msgspec.field(default_factory=ChatOptions)
    # Prompts that have left the composer, and that the engine has not stored yet.
    unsent: list[Unsent] = msgspec.field(default_factory=list)
    server_step_skipped: bool = False
    # The settings as last seen, so that the first paint need not wait for them.
    theme: str = "system"
    model: str = DEFAULT_MODEL


class WindowState(QObject):
    """Change `saved`, then call `save_soon`. A damaged file is renamed, never overwritten."""

    problem_changed = Signal(str)  # why the file cannot be written; empty once it can

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._writer: ThreadPoolExecutor | None = None
        self._written = b""
        self._problem = ""
        self._timer = single_shot(self, SAVE_DELAY_MS, self.save)
        self._engine: EngineClient | None = None
        self._checked: set[str] = set()  # the typed texts that the engine has searched for secrets
        self._masks: dict[str, str] = {}
        self._check_wait = single_shot(self, CHECK_WAIT_MS, self._write_on_thread)
        self.saved = Saved()
        self.damage = ""  # what to tell the user, if the file could not be read in full
        self._may_write = True
        if not self._load():
            self._set_aside()

    def save_soon(self) -> None:
        # A running timer is left alone, or steady typing would never be saved.
        if not self._timer.isActive():
            self._timer.start()

    def hide_secrets(self, engine: "EngineClient") -> None:
        """Keep the held secrets out of the file, once an engine has said what they are."""

        def use(running: "EngineClient | None") -> None:
            self._engine = running
            if running:
                self._check(running)

        engine.started.connect(lambda: use(engine))
        engine.died.connect(lambda *_: use(None))

    def save(self) -> None:
        """Write as soon as the engine has searched any new text for secrets."""
        self._timer.stop()
        if not self._engine or self._typed() <= self._checked:
            self._write_on_thread()
            return
        if not self._check_wait.isActive():
            self._check_wait.start()
        self._check(self._engine)

    async def finish_check(self) -> None:
        """Before `close`: give the engine time to search the last words that were typed."""
        if self._engine and not self._typed() <= self._checked:
            self._check_wait.stop()
            self._check(self._engine)
            await self._engine.wait_for_replies(FindSecrets, QUIT_WAIT_SECONDS)

    def close(self) -> None:
        """Write, and wait until that is done."""
        self._timer.stop()
        self._engine = None
        self._write_on_thread()
        if self._writer:
            self._writer.shutdown()
            self._writer = None

    def _check(self, engine: "EngineClient") -> None:
        typed = self._typed()

        def found(masks: dict[str, str]) -> None:
            self._masks, self._checked = masks, typed
            if self._engine and self._typed():
                self.save()

        engine.send(FindSecrets("\n".join(typed)), found, lambda _: None, owner=self)

    def _typed(self) -> set[str]:
        saved = self.saved
        unsent = (prompt.text for prompt in saved.unsent)
        return {*saved.drafts.values(), *unsent, *(text for _, text in saved.edits)}

    def _write_on_thread(self) -> None:
        """Waiting for the disk would drop frames."""
        from concurrent.futures import ThreadPoolExecutor

        self._check_wait.stop()
        data = msgspec.json.encode(self.saved)
        for secret, mask in self._masks.items():
            data = data.replace(msgspec.json.encode(secret)[1:-1], mask.encode())
        self._writer = self._writer or ThreadPoolExecutor(max_workers=1)
        # The pool logs what a callback raises, and would otherwise hide an unexpected error.
        self._writer.submit(self._write, data).add_done_callback(lambda write: write.result())

    def _load(self) -> bool:
        """Read every value that is valid, and return whether all were."""
        try:
            values = dict(json.loads(self._path.read_bytes() or b"{}"))
        except (FileNotFoundError, NotADirectoryError):
            return True
        except (OSError, TypeError, ValueError, RecursionError):
            return False
        for field in msgspec.structs.fields(Saved):
            with suppress(KeyError, ValueError, msgspec.ValidationError):
                setattr(self.saved, field.name, msgspec.convert(values[field.name], field.type))
                del values[field.name]
        return values.keys().isdisjoint(Saved.__struct_fields__)

    def _set_aside(self) -> None:
        names = (self._path.with_suffix(f".damaged-{number}.json") for number in count(1))
        try:
            kept = self._path.rename(next(name for name in names if not name.exists()))
            self.damage = tr(
                "Doorsill could not read all of the file that holds your drafts, and has kept "
                "it as {kept}. If a draft is missing, copy it from there in a text editor.",
                kept=kept,
            )
        except OSError as error:
            self._may_write = False
            self.damage = tr(
                "Doorsill cannot read or rename {path}: {cause}. Fix that and open Doorsill "
                "again. Until then, unsent text lasts only while this window is open.",
                path=self._path,
                cause=error.strerror,
            )

    def _write(self, data: bytes) -> None:
        if data == self._written or not self._may_write:
            return
        problem = ""
        try:
            write_atomically(self._path, data)
            self._written = data
        except OSError as error:
            problem = tr(
                "Drafts cannot be saved to {path}: {cause}. Until that is fixed, unsent text "
                "lasts only while this window is open.",
                path=self._path,
                cause=error.strerror,
            )
        if problem != self._problem:
            self._problem = problem
            self.problem_changed.emit(problem)
