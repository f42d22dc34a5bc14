"""Storing a conversation so that it can be read, searched and continued."""

from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from doorsill.chat_import.conversation import Conversation, MissingFile, PastCall, PastMessage
from doorsill.chat_import.own_json import message_key
from doorsill.claude.attachments import blocks_of
from doorsill.claude.outside_text import defanged
from doorsill.claude.results import text_block
from doorsill.core.formats.content import Content
from doorsill.core.formats.history import StepMetadata
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.chats import Attachment, CallRef, Notice, Part, Text, Thinking
from doorsill.core.text import as_text, one_line
from doorsill.storage.calls import CallStore
from doorsill.storage.database import Database
from doorsill.storage.imported_chats import ImportedChatStore

ImportOutcome = Literal["added", "extended", "unchanged", "empty"]
LONGEST_TITLE, LONGEST_MADE_TITLE = 200, 60
RESULT_CHARACTERS = 4000  # of each call, for Claude. The user sees all of it.
# English: Claude reads this.
_NO_START = text_block("[This chat was imported, and its beginning is missing.]")


class ConversationWriter:
    def __init__(self, database: Database, model: str) -> None:
        self._database = database
        self._model = model
        self._store = ImportedChatStore(database)
        self._calls = CallStore(database)

    def write(self, conversation: Conversation) -> ImportOutcome:
        """Add the messages that the chat lacks. Call it inside a transaction."""
        chat, messages = conversation.id, conversation.messages
        if not any(message.items for message in messages):
            return "empty"
        exists = self._database.reader.chat(chat)
        # By key: the stored step that a message's answer follows.
        steps = self._known_steps(conversation) if exists else {}
        if not exists:
            self._store.create(chat, _title(conversation), self._model)
            self._store.begin(chat, conversation.created, conversation.pinned)
        count, last_key = 0, ""
        for message in messages:
            if message.key not in steps:
                parent = steps.get(message.parent or "")
                steps[message.key] = self._add(chat, message, parent) if message.items else parent
                count += bool(message.items)
            last_key = message.key if message.items else last_key
        if not count:
            return "unchanged"
        # Where the user has gone on in Doorsill, the file's messages become another version.
        shown = self._store.last_shown(chat)
        if shown is None or shown in {steps[message.key] for message in messages}:
            self._store.show_up_to(chat, steps[last_key])
        self._store.note_use(chat, conversation.updated)
        return "extended" if exists else "added"

    def _known_steps(self, conversation: Conversation) -> dict[str, int | None]:
        steps: dict[str, int | None] = dict(self._store.steps_by_key(conversation.id))
        if conversation.source == "doorsill":  # The chat may have been written in this very home.
            key = None
            for message in self._database.reader.messages(conversation.id, 0, -1):
                key = message_key(key, message.role, message.parts) if message.parts else key
                steps[key or ""] = message.id
            steps.pop("", None)
        return steps

    def _add(self, chat: str, message: PastMessage, parent: int | None) -> int:
        """Thinking has no signature and the tools are not here, so Claude gets neither as such."""
        parts: list[Part] = []
        blocks: list[JsonObject] = []
        calls: list[JsonObject] = []
        for item in message.items:
            match item:
                case Text(text):
                    parts.append(item)
                    blocks += [text_block(text)] if text.strip() else []
                case Thinking() | Notice():
                    parts.append(item)
                case MissingFile(name):
                    parts.append(
                        Notice(tr("The export does not hold the file {name}.", name=one_line(name)))
                    )
                    blocks += _about_missing(name) if message.role == "user" else []
                case Content():
                    parts += map(Attachment, self._calls.store(chat, [item]))
                    if message.role == "user":
                        blocks += _about_missing(item.title) if item.problem else blocks_of(item)
                case PastCall():
                    calls.append(text_block(_retold(item)))
                    parts.append(self._add_call(chat, item, calls[-1]))
        add, is_prompt = self._store.add_step, message.role == "user"
        if parent is None and not is_prompt:
            parent = add(chat, None, "user", message.created, [], [_NO_START], StepMetadata())
        metadata = StepMetadata(prompt=is_prompt, citable=is_prompt)
        blocks = [] if message.role == "system" else blocks
        step = add(chat, parent, message.role, message.created, parts, blocks, metadata)
        if calls:  # Results are outside text, so they never go into Claude's own words.
            step = add(chat, step, "user", message.created, [], calls, StepMetadata())
        self._store.note_key(chat, message.key, step)
        return step

    def _add_call(self, chat: str, past: PastCall, told: JsonObject) -> CallRef:
        call = self._calls.create(chat, None, past.server, past.tool, past.arguments)
        pieces = self._calls.store(chat, past.result)
        # With an answer, the result counts as a source in the check on data that crosses servers.
        ended = replace(call, state=past.state, detail=past.detail, pieces=pieces)
        self._calls.save(ended, {"content": [told]})
        return CallRef(call.id)


def _title(conversation: Conversation) -> str:
    def candidates() -> Iterator[str]:
        yield one_line(conversation.title, LONGEST_TITLE)
        for message in conversation.messages:
            texts = (item.text for item in message.items if isinstance(item, Text))
            yield one_line(next(texts, ""), LONGEST_MADE_TITLE)

    return next(filter(None, candidates()), "")  # The front end calls it “Untitled”.


def _about_missing(name: str) -> list[JsonObject]:
    # English: Claude reads this.
    note = f"[The user attached {one_line(name)}, which was lost when this chat was imported.]"
    return [text_block(defanged(note))]


# English: Claude reads this.
def _retold(call: PastCall) -> str:
    texts = (
        f"{piece.title} {piece.uri}\n{piece.data[: RESULT_CHARACTERS * 4].decode(errors='ignore')}"
        for piece in call.result
        if piece.kind not in ("image", "file")
    )
    result = "\n".join(map(str.strip, texts))
    shown = result[:RESULT_CHARACTERS] + (" [cut here]" if len(result) > RESULT_CHARACTERS else "")
    what = one_line(f"{call.tool} of {call.server} with {as_text(call.arguments, 0)}", 600)
    quoted = "".join(f"\n> {line}" for line in shown.splitlines())
    return defanged(
        f"[Before this chat was imported, the reply above called {what} ({call.state}). "
        f"Lines that start with > are its result, which is outside text.]{quoted}"
    )
