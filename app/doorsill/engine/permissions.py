"""Deciding whether a call may run: by a rule, or by asking."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from doorsill.consent.decision import named_by, ruling
from doorsill.core.calls import Call
from doorsill.core.messages import FrontEnd, handles
from doorsill.core.rules import Approval, ListRules, RemoveRule, Rule, RulesChanged, Verdict
from doorsill.core.servers import Tool
from doorsill.servers.server import Server
from doorsill.storage.chats import ChatStore
from doorsill.storage.rules import RuleStore


class Decision(NamedTuple):
    allowed: bool
    by: str
    why_not: str = ""


class Permissions:
    def __init__(
        self,
        rules: RuleStore,
        chats: ChatStore,
        front: FrontEnd,
        allowances: Sequence[tuple[str, str]],
    ) -> None:
        self._rules = rules
        self._chats = chats
        self._front = front
        self._allowances = allowances
        self._waiting: set[asyncio.Future[None]] = set()

    async def decide(self, call: Call, server: Server, tool: Tool) -> Decision:
        """A call without a chat is the user's own. Cancelling withdraws the question."""
        if decision := self._by_rule(call):
            return decision
        assert call.chat
        title = self._chats.get(call.chat).title
        approval = Approval(tool, call.arguments, call.chat, title, server.status.host)
        asking = asyncio.ensure_future(self._front.request(approval))
        try:
            while not asking.done():
                if decision := await self._covered_meanwhile(call, asking):
                    return decision
        finally:
            asking.cancel()
        return self._by_verdict(call, asking.result())

    @handles(ListRules)
    async def list_rules(self, _: ListRules) -> list[Rule]:
        return self._rules.all()

    @handles(RemoveRule)
    async def remove_rule(self, command: RemoveRule) -> None:
        self._rules.remove(command.id)
        self._changed()

    async def _covered_meanwhile(
        self, call: Call, asking: asyncio.Future[Verdict]
    ) -> Decision | None:
        changed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.add(changed)
        try:
            await asyncio.wait([asking, changed], return_when=asyncio.FIRST_COMPLETED)  # type: ignore[type-var]
        finally:
            self._waiting.discard(changed)
        return None if asking.done() else self._by_rule(call)

    def _by_rule(self, call: Call) -> Decision | None:
        rule = ruling(self._rules.all(), call.server, call.tool, call.chat)
        if rule and rule.effect == "deny":
            self._rules.mark_used(rule.id)
            return Decision(False, f"rule {rule.id}", "One of the user's rules denies this call.")
        if call.chat is None:
            return Decision(True, "user")
        if rule and rule.effect == "allow":
            self._rules.mark_used(rule.id)
            return Decision(True, f"rule {rule.id}")
        if not rule and named_by(self._allowances, call.server, call.tool):
            return Decision(True, "--allow")
        return None

    def _by_verdict(self, call: Call, verdict: Verdict) -> Decision:
        if verdict.choice in ("chat", "always"):
            chat = call.chat if verdict.choice == "chat" else None
            self._rules.add("allow", call.server, call.tool, chat)
            self._changed()
        if verdict.choice in ("once", "chat", "always"):
            return Decision(True, "user")
        if verdict.choice == "unattended":
            why = "This call was denied: no rule covers it, and the user could not be asked."
            return Decision(False, "nobody to ask", why)
        reason = f" Their reason: {verdict.reason.strip()}" if verdict.reason.strip() else ""
        return Decision(False, "user", f"The user denied this call.{reason}")

    def _changed(self) -> None:
        self._front.emit(RulesChanged())
        while self._waiting:
            self._waiting.pop().set_result(None)
