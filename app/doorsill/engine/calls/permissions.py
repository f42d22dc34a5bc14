"""Asking the user about a call, and storing the grant that they choose."""

import asyncio
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from doorsill.consent.grants import GrantOffer
from doorsill.consent.masking import Masker
from doorsill.consent.pins import Pin
from doorsill.core.messages.base import FrontEnd
from doorsill.core.messages.calls import ANTHROPIC
from doorsill.core.messages.rules import (
    ConsentAnswer,
    ConsentQuestion,
    Grant,
    Rule,
    RulesChanged,
    Source,
)
from doorsill.core.messages.servers import Tool
from doorsill.engine.calls.identity import ServerIdentity
from doorsill.engine.calls.shown_servers import ShownServers
from doorsill.engine.calls.stored_pins import StoredPins
from doorsill.storage.rules import RuleStore


class Permissions:
    """Keeps a consent question open until the user answers it, or a new rule settles its call."""

    def __init__(self, rules: RuleStore, masker: Masker, front: FrontEnd) -> None:
        self._rules = rules
        self._masker = masker
        self._front = front
        self._waiting: set[asyncio.Future[ConsentAnswer | None]] = set()

    async def ask(
        self, question: ConsentQuestion, is_settled: Callable[[], bool]
    ) -> ConsentAnswer | None:
        """Returns None, and withdraws the question, if a change of rules decides the call first."""
        asking: asyncio.Future[ConsentAnswer | None] = asyncio.ensure_future(
            self._front.request(question)
        )
        try:
            while True:
                changed: asyncio.Future[ConsentAnswer | None] = asyncio.Future()
                self._waiting.add(changed)
                try:
                    await asyncio.wait([asking, changed], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    self._waiting.discard(changed)
                if asking.done():
                    return asking.result()
                if is_settled():
                    return None
        finally:
            asking.cancel()

    def grant(
        self,
        question: ConsentQuestion,
        answer: ConsentAnswer,
        identity: ServerIdentity,
        servers: ShownServers,
    ) -> None:
        """Store what the user chose beyond this one call, tied to what the dialog showed."""
        chat = question.chat if answer.choice == "chat" else None
        project = question.project if answer.choice == "project" else ""
        always = answer.choice == "always"
        stored, renewal = StoredPins(self._rules, identity, self._masker), question.renewal
        if renewal and renewal.only_descriptions and answer.accept_descriptions:
            stored.accept_descriptions()
            self.announce_change()
        if not (question.all_grants and (chat or project or always)):
            return
        grant, shown = question.all_grants[answer.grant], question.tool
        pins = self._shown_pins(grant, shown, identity, servers)
        rules = self._rules.about(shown.server, shown.name, question.chat)
        earlier = next((rule for rule in rules if rule.id == grant.renews), None)
        if earlier and renewal:
            stored.renew(renewal, shown, question.chat, always=always, project=project)
        if not earlier:
            offer = GrantOffer(grant.tools, grant.conditions, grant.access, grant.spans)
            rule = replace(offer.as_rule(shown.server, chat), project=project)
            self._save_grant(rule, pins, shown, question.chat)
        elif (earlier.chat and not chat) or (earlier.project and always):
            wider = replace(earlier, id=0, chat=None, project=project)
            self._rules.save(wider, self._rules.pinned(earlier.id))
        # For a server named Anthropic, the rule would open the web tools instead.
        allows_flow = answer.allow_flow and shown.server != ANTHROPIC
        for crossing in question.crossings if allows_flow else ():
            if not crossing.secret:
                source = Source(crossing.kind, crossing.source).in_rules
                flow = Rule(0, "flow", shown.server, source=source, chat=chat, project=project)
                # A file's name means nothing outside its chat or its project.
                if crossing.kind == "reference" and question.project and not chat:
                    flow = replace(flow, project=question.project)
                elif crossing.kind != "server":
                    flow = replace(flow, chat=question.chat, project="")
                self._rules.save(flow)
        self.announce_change()

    def _shown_pins(
        self, grant: Grant, called: Tool, identity: ServerIdentity, servers: ShownServers
    ) -> list[Pin]:
        identities = servers.identities | {called.server: identity}
        names = grant.spans or [(called.server, name) for name in grant.tools]
        others = (servers.tool(*name) for name in names if name != (called.server, called.name))
        tools = (called, *filter(None, others))
        return [identities[tool.server].pin(tool, self._masker) for tool in tools]

    def _save_grant(self, rule: Rule, pins: Sequence[Pin], called: Tool, chat: str) -> None:
        """Taking an offer again adds new tools to its rule, and renews none that was not shown."""
        equal = [
            other
            for other in self._rules.about(called.server, called.name, chat)
            if replace(other, id=0) == rule
        ]
        kept = {row[:2] for other in equal for row in self._rules.pinned(other.id)}
        kept.discard((called.server, called.name))
        self._rules.save(rule, [pin for pin in pins if (pin.server, pin.tool) not in kept])

    def mark_used(self, *rules: Rule | None) -> None:
        for rule in filter(None, rules):
            self._rules.mark_used(rule.id)

    def announce_change(self) -> None:
        """Have the front end show the rules again, and each open question checked against them."""
        self._front.emit(RulesChanged())
        while self._waiting:
            self._waiting.pop().set_result(None)
