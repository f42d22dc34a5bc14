"""A state machine over the real engine, two real server processes and the strict stand-in API.

It draws from a plain seeded generator. Hypothesis favours small values, so its sequences seldom
reached a crossing or an overflow, and it cannot shrink a failure that depends on real timing.
"""

import asyncio
import random
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

from doorsill.core.messages.base import Confirmation
from doorsill.core.messages.calls import CallChanged
from doorsill.core.messages.chats import (
    Attachment,
    ChatOptions,
    DeleteChat,
    MessageAdded,
    Regenerate,
    ResumeTurn,
    Rewind,
    SendMessage,
    SetChatOptions,
    SteerTurn,
    StopTurn,
    SwitchVersion,
    Text,
    TurnEnded,
    new_chat_id,
)
from doorsill.core.messages.resources import AttachData, DropAttachments
from doorsill.core.messages.rules import (
    ConsentAnswer,
    ConsentQuestion,
    ListRules,
    RemoveRule,
    ResultReview,
    Rule,
    SaveRule,
)
from doorsill.core.messages.settings import ChangeSettings
from faults.chat_invariants import check_invariants, no_secret_is_on_disk
from faults.chat_plans import (
    SLOW,
    WHOLE,
    CallPlan,
    PlannedClaude,
    TurnPlan,
    phrases_in,
    plan_turn,
)
from faults.chat_world import LISTED_CONTEXT, SECRETS, SERVERS, World, other_than
from helpers.engine import calls_received

MODELS = ["claude-sonnet-5-6", "claude-opus-5-6", "claude-opus-4-8", "claude-haiku-4-5"]
# Two long results overflow the small context. The listed one is large enough to be compacted.
SMALL_CONTEXT = 8000
TOKEN, PASSWORD, OTHER_KEY = SECRETS.values()
ATTACHMENTS = {
    "settings.txt": f"password = {PASSWORD}\n",
    "long.txt": "A line of the report.\n" * 700,
    "too long.txt": "A line of the report.\n" * 2000,  # for the small context
}
LIMITS_OFF = "daily_spending_limit = 0\nturn_spending_limit = 0\ncalls_per_minute = 99999\n"
SEARCH_ON = {"web_search": True}
STEPS = 8


@dataclass
class Permits:
    """What the rules and the user's answers have allowed one call, so far."""

    plan: CallPlan
    to_run: bool
    to_cross: bool
    to_reach_claude: bool
    page: int
    script: str | None
    to_follow_a_read: bool  # of the other server, by the same script


class ChatMachine:
    """One sequence, which is the life of one chat."""

    def __init__(self, world, chance):
        self.world, self.api, self.chance, self.pick = world, world.api, chance, chance.choice
        self.chat = new_chat_id()
        self.model = self.pick(MODELS)
        self.permits, self.shown, self.visible, self.messages = {}, {}, [], []
        self.history = []  # what was done, for the report of a failure
        self.api.context_tokens = self.pick([SMALL_CONTEXT] * 3 + [LISTED_CONTEXT])
        (world.home / "settings.toml").write_text(LIMITS_OFF)
        (world.folder / "calls.jsonl").unlink(missing_ok=True)

    @property
    def engine(self):
        self.world.engine.chat = self.chat
        return self.world.engine

    def command(self, command):
        self.history.append(command)
        return self.world.run(self.engine.run(command))

    def run(self):
        weights = {
            self.send: 6,
            self.resume: 3,
            self.edit_or_regenerate: 3,
            self.switch_version: 2,
            self.switch_model_and_tools: 4,
            self.change_rules: 1,
            self.change_settings: 2,
            self.rewind: 1,
            self.attach_and_drop: 0.3,
            self.add_or_remove_a_server: 0.2,
            self.restart: 0.2,
        }
        steps = self.chance.choices(list(weights), list(weights.values()), k=STEPS - 1)
        for step in (self.begin, *steps, self.finish):
            self.history.append(step.__name__)
            self.world.counts[step.__name__] += 1
            step()
            check_invariants(self)
        assert self.shown.items() <= self.every_version().items(), "A version is gone or changed"
        for call in self.calls_that_ran():
            self.world.counts["calls run"] += 1
            self.world.counts["calls after an append"] += bool(call["found"])
            self.world.counts["quotes that crossed"] += bool(call["arguments"]["quote"])
        self.command(DeleteChat(self.chat))  # A small database is quick to search for secrets.

    def begin(self):
        self.change_rules()
        self.turn(SendMessage(self.chat, "Hello", True, self.model, ChatOptions(SEARCH_ON)))

    def send(self):
        words = self.pick(["More", "More", f"My token is {TOKEN}"])
        name = self.pick([*[None] * 5, *ATTACHMENTS])
        pieces = (self.attach(name, ATTACHMENTS[name]),) if name else ()
        self.turn(SendMessage(self.chat, words, model=self.model, attachments=pieces))

    def resume(self):
        self.turn(ResumeTurn(self.chat, self.model))

    def edit_or_regenerate(self):
        prompt, edit = self.pick(self.prompts()), self.pick([True, False])
        self.visible = self.visible[: prompt.position + (not edit)]
        edited = SendMessage(self.chat, "Rather", model=self.model, replacing=prompt.id)
        self.turn(edited if edit else Regenerate(self.chat, prompt.id, self.model))

    def switch_version(self):
        if versions := [other for message in self.messages for other in message.siblings]:
            self.command(SwitchVersion(self.chat, self.pick(versions)))
            self.visible = []

    def switch_model_and_tools(self):
        self.model = self.pick(MODELS)
        off = self.pick([(), (), (), ("box",), ("desk",), SERVERS])
        self.command(SetChatOptions(self.chat, ChatOptions(self.pick([SEARCH_ON, {}]), off)))

    def change_rules(self):
        """A flow rule is listed under the server that the text may go to."""
        self.rules = {
            "allow": self.pick([SERVERS, SERVERS, ("box",), ("desk",), ()]),
            "review": self.pick([(), (), ("box",), ("desk",), SERVERS]),
            "flow": self.pick([(), (), (), ("box",), ("desk",)]),
        }
        for old in self.command(ListRules()):
            self.command(RemoveRule(old.id))
        for effect, servers in self.rules.items():
            for server in servers:
                source = other_than(server) if effect == "flow" else ""
                self.command(SaveRule(Rule(0, effect, server, source=source)))

    def change_settings(self):
        effort = self.pick(["default", "low", "max"])
        values = {
            "effort": effort,
            "system_prompt": effort,
            "max_tool_rounds": self.chance.randint(1, 3),
            "max_continuations": self.chance.randint(0, 2),
        }
        self.command(ChangeSettings(values))

    def rewind(self):
        self.command(Rewind(self.chat))

    def attach_and_drop(self):
        piece = self.attach("keys.txt", f"key = {OTHER_KEY}\n")
        no_secret_is_on_disk(self)
        self.command(DropAttachments((piece,)))

    def add_or_remove_a_server(self):
        self.world.add_or_remove_a_server()

    def restart(self):
        self.world.restart()

    def finish(self):
        """Whatever happened before, a new prompt gets its reply, and no card is left waiting."""
        end = self.turn(SendMessage(self.chat, "Last", model=self.model), TurnPlan([]))
        assert end.stop_reason == "end_turn", end
        assert not [call for call in self.engine.calls() if call.state in ("waiting", "running")]

    def calls_that_ran(self):
        """A call that an earlier sequence stopped may be noted late, and is left out."""
        calls = calls_received(self.world.folder)
        return [call for call in calls if call["arguments"]["n"] in self.permits]

    def every_version(self):
        """The deepest versions are visited first, since a switch hides those below it."""
        parts = {}
        while True:
            messages = self.engine.messages()
            parts |= {message.id: message.parts for message in messages}
            unseen = [other for m in messages for other in m.siblings if other not in parts]
            if not unseen:
                return parts
            self.command(SwitchVersion(self.chat, unseen[-1]))

    def prompts(self):
        own = (message for message in self.messages if message.role == "user")
        return [message for message in own if any(isinstance(p, Text) for p in message.parts)]

    def attach(self, name, words):
        return self.command(AttachData(name, words.encode()))

    def turn(self, command, plan=None):
        steer_after = None if plan else self.pick([None, None, self.chance.randint(0, 12)])
        plan = plan or plan_turn(self.chance)
        self.history += [command, plan, f"steer after {steer_after} events"]
        # The stand-in may answer a request after its turn was stopped, and must not stop the next.
        self.must_stop, loop = asyncio.Event(), self.world.runner.get_loop()
        stop_soon = partial(loop.call_soon_threadsafe, loop.call_later, 0.01, self.must_stop.set)
        claude = self.api.default = PlannedClaude(plan, self.world, self.note_call, stop_soon)
        end = self.world.run(self.play(command, plan.stop_after, steer_after))
        for stall in claude.stalls:
            stall.set()
        for event in self.engine.person.seen(MessageAdded):
            self.shown[event.message.id] = event.message.parts
        assert end.stop_reason not in WHOLE or "[whole]" in end.text or not end.text
        if end.stop_reason == "error" and "HTTP 401" not in end.text:
            no_summary = claude.summarised and plan.summary == "cut"
            assert no_summary or self.prompt_is_too_long(), (end.text, self.api.refusals)
        self.world.counts["turns"] += 1
        self.world.counts[f"ended: {end.stop_reason}"] += 1
        return end

    def prompt_is_too_long(self):
        self.messages = self.engine.messages()
        names = [p.piece.title for p in self.prompts()[-1].parts if isinstance(p, Attachment)]
        return "too long.txt" in names and self.api.context_tokens == SMALL_CONTEXT

    async def play(self, command, stop_after, steer_after):
        engine, person = self.engine, self.engine.person
        person.events.clear()
        person.questions.clear()
        self.review_began = asyncio.Event()
        person.answers = {
            ConsentQuestion: self.consent,
            ResultReview: self.review,
            Confirmation: stop_after is None,
        }
        await engine.start(command)
        steering = asyncio.ensure_future(self.steer(steer_after))
        enough = 10**6 if stop_after is None else len(person.events) + stop_after

        def is_over():
            return len(person.events) >= enough or person.seen(TurnEnded) or self.runs_slowly()

        waits = [asyncio.ensure_future(w) for w in (self.must_stop.wait(), person.until(is_over))]
        done, _ = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()
        await asyncio.gather(*done)  # This raises if the turn hung.
        if self.runs_slowly():
            await asyncio.sleep(0.01)
        await engine.run(StopTurn(self.chat))
        end = await engine.ended()
        await steering
        return end

    async def steer(self, after):
        """The message is stored once or handed back, and no call overtakes it."""
        if after is None:
            return
        engine, person = self.engine, self.engine.person
        await person.until(lambda: len(person.events) > after or person.seen(TurnEnded))
        name = f"steer {len(self.history)}"
        sending = asyncio.ensure_future(engine.run(SteerTurn(self.chat, name, id=name)))
        for _ in range(3):  # The engine takes the message, and then holds back the calls.
            await asyncio.sleep(0)
        sent_at, stored = len(person.events), await sending
        assert stored == engine.reader.has_prompt(self.chat, name)
        assert engine.texts().count(name) == stored
        self.world.counts["steered" if stored else "steering handed back"] += 1
        began = {e.call.id for e in person.events[:sent_at] if is_start(e)}
        for event in person.events[sent_at:]:
            if isinstance(event, MessageAdded) and Text(name) in event.message.parts:
                break
            assert not is_start(event) or event.call.id in began, "A call overtook the message"

    def runs_slowly(self):
        calls = (event.call for event in self.engine.person.seen(CallChanged))
        return any(c.state == "running" and c.arguments.get("seconds") == SLOW for c in calls)

    async def stop_instead_of_answering(self):
        self.must_stop.set()
        await asyncio.Event().wait()

    def note_call(self, number, plan, quote, page, script):
        """Rules change only between turns, so those of this moment decide the call."""
        self.permits[number] = Permits(
            plan,
            to_run=plan.server in self.rules["allow"],
            to_cross=not quote or plan.server in self.rules["flow"],
            to_reach_claude=plan.server not in self.rules["review"],
            page=page,
            script=script,
            to_follow_a_read=plan.server in self.rules["flow"],
        )

    async def consent(self, question):
        permits = self.permits[question.arguments["n"]]
        self.world.counts["crossings asked"] += bool(question.crossings)
        if permits.plan.consent == "stop":
            await self.stop_instead_of_answering()
        if permits.plan.consent == "deny":
            return ConsentAnswer("deny")
        if permits.plan.consent == "allow late":
            # The call is then assessed again while an earlier result is under review.
            with suppress(TimeoutError):
                await asyncio.wait_for(self.review_began.wait(), 0.02)
        crosses = other_than(permits.plan.server) in [c.source for c in question.crossings]
        for_script = permits.plan.consent == "allow" and question.scope and question.scope.words
        for other in self.permits.values() if for_script else [permits]:
            if (other.page, other.plan[:2]) == (permits.page, permits.plan[:2]):
                other.to_run = True
                other.to_cross |= crosses
                other.to_follow_a_read |= crosses
        self.world.counts["allowed for a script"] += bool(for_script)
        return ConsentAnswer("scope" if for_script else "once")

    async def review(self, question):
        self.world.counts["reviews"] += 1
        self.review_began.set()
        self.review_began = asyncio.Event()
        await asyncio.sleep(0.005)
        if not (phrase := next(phrases_in(question.text), None)):
            return question.text
        permits = self.permits[int(phrase[2])]
        if permits.plan.review == "stop":
            await self.stop_instead_of_answering()
        permits.to_reach_claude = permits.plan.review != "withhold"
        return {"pass": question.text, "trim": phrase[0], "withhold": None}[permits.plan.review]


def is_start(event):
    call = event.call if isinstance(event, CallChanged) else None
    return bool(call) and call.state == "running"


def run_sequences(api, home, seeds):
    """Runs one sequence for each seed, and returns what was done. Raises at the first fault."""
    with closing(World(api, home)) as world:
        for seed in seeds:
            machine = ChatMachine(world, random.Random(seed))
            try:
                machine.run()
            except Exception as error:
                steps = "\n".join(str(entry)[:2000] for entry in machine.history)
                error.add_note(f"Seed {seed}, with a context of {api.context_tokens}:\n{steps}")
                raise
            world.counts["sequences"] += 1
    return world.counts
