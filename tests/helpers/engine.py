"""The real engine in the test's own process, with a scripted person in front of it."""

import asyncio
import inspect
import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from doorsill.core.messages.chats import Notice, SendMessage, Text, TurnEnded, new_chat_id
from doorsill.core.messages.rules import ConsentAnswer, ConsentQuestion
from doorsill.core.paths import Home
from doorsill.engine.host import Host
from helpers.systems import PATIENCE_SECONDS

SCRIPTED_SERVER = Path(__file__).with_name("scripted_server.py")


class Person:
    """A front end. `answers` maps a question's type to its answer, or to a function of it.

    A question with no answer there stays open until it is withdrawn.
    """

    attended = True

    def __init__(self):
        self.answers = {ConsentQuestion: ConsentAnswer("once")}
        self.events = []
        self.questions = []
        self.withdrawn = []
        self._news = asyncio.Event()

    def emit(self, event):
        self.events.append(event)
        self._news.set()

    async def request(self, question):
        self.questions.append(question)
        self._news.set()
        try:
            answer = self.answers.get(type(question), lambda _: asyncio.Event().wait())
            answer = answer(question) if callable(answer) else answer
            return await answer if inspect.isawaitable(answer) else answer
        except asyncio.CancelledError:
            self.withdrawn.append(question)
            raise

    def seen(self, kind):
        return [item for item in (*self.events, *self.questions) if isinstance(item, kind)]

    async def until(self, condition, seconds=PATIENCE_SECONDS):
        async with asyncio.timeout(seconds):
            while not (result := condition()):
                self._news.clear()
                await self._news.wait()
        return result


class Engine:
    def __init__(self, host, person):
        self.host, self.person, self.run = host, person, host.run
        self.reader = host.database.reader
        self.chat = None
        self._turns_before = 0

    async def start(self, command):
        """Send a command that starts a turn, without waiting for the turn."""
        self._turns_before = len(self.person.seen(TurnEnded))
        await self.run(command)

    async def send(self, text, *, new=False, **more):
        new = new or self.chat is None
        self.chat = new_chat_id() if new else self.chat
        await self.start(SendMessage(self.chat, text, new_chat=new, **more))

    async def ended(self):
        ends = await self.person.until(lambda: self.person.seen(TurnEnded)[self._turns_before :])
        return ends[0]

    async def ask(self, text="Hello", **more):
        await self.send(text, **more)
        return await self.ended()

    async def turn(self, command):
        await self.start(command)
        return await self.ended()

    def messages(self):
        return self.reader.messages(self.chat, 0, 100_000)

    def parts(self, kind):
        return [part for m in self.messages() for part in m.parts if isinstance(part, kind)]

    def texts(self):
        return [part.text for part in self.parts(Text)]

    def notices(self):
        return self.parts(Notice)

    def calls(self):
        return [call for message in self.messages() for call in message.calls]

    def audit(self, kind="call"):
        query = "SELECT tool, decision, decided_by, outcome FROM audit WHERE kind = ? ORDER BY id"
        return self.host.database.rows(query, kind)


@asynccontextmanager
async def running_engine(*, chat=None, allowances=(), answers=()):
    person = Person()
    person.answers.update(answers)
    host = Host(Home.locate(), person, allowances)
    try:
        engine = Engine(host, person)
        engine.chat = chat
        await host.start_for_window()
        yield engine
    finally:
        await host.close()


@pytest.fixture
async def engine(home, api):
    """An engine with no servers yet: write servers.json, then `await connect(engine)`."""
    async with running_engine() as running:
        yield running


async def connect(engine):
    engine.host.servers.reload()
    await engine.host.hub.settle()


def scripted(folder, tools=None, **script):
    """An entry for a server that starts in milliseconds. See `scripted_server.py`."""
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    tools = [{"name": "echo"}] if tools is None else tools
    (folder / "script.json").write_text(json.dumps({"tools": tools, **script}))
    return {"command": sys.executable, "args": ["-IS", str(SCRIPTED_SERVER), str(folder)]}


def calls_received(folder):
    """The `tools/call` parameters that the scripted server in `folder` has got."""
    path = Path(folder, "calls.jsonl")
    *whole, _being_written = (path.read_text() if path.exists() else "").split("\n")
    return list(map(json.loads, whole))


def results_in(request):
    """The tool results of a request's last user message."""
    last = next(m for m in reversed(request["messages"]) if m["role"] == "user")
    return [block for block in last["content"] if block["type"] == "tool_result"]


def words_of(result):
    return "\n".join(
        block["text"] if block["type"] == "text" else f"{block['source']}\n{words_of(block)}"
        for block in result["content"]
        if block["type"] in ("text", "search_result")
    )
