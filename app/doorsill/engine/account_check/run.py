"""Running the probes in order, paying for them, and setting aside what does not hold."""

import asyncio
import re
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from msgspec.structs import replace

from doorsill import __version__
from doorsill.claude import hosted_tools, replies
from doorsill.claude.failures import ApiFailure
from doorsill.claude.models import Traits, usage_of
from doorsill.claude.request import ApiRequest
from doorsill.claude.routes.route import ANTHROPIC_ADDRESS
from doorsill.claude.stream import Reply, receive
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.check_words import explanation
from doorsill.core.language import tr
from doorsill.core.messages.account import Feature
from doorsill.core.messages.account_check import (
    CheckFinished,
    CheckName,
    CheckOutcome,
    CheckPlan,
    CheckReport,
    Finding,
    PlanAccountCheck,
    RunAccountCheck,
)
from doorsill.core.messages.base import FrontEnd, JsonObject, handles
from doorsill.core.messages.calls import ANTHROPIC
from doorsill.core.messages.chats import Usage
from doorsill.core.messages.settings import Settings
from doorsill.core.prices import SEARCH_DOLLARS
from doorsill.engine.account import Accounts
from doorsill.engine.account_check.probe_chat import ProbeChat, ProbeEnded
from doorsill.engine.account_check.probes import PROBES, Probe
from doorsill.engine.calls.hosted import apply_deny_rules
from doorsill.engine.limits import Spending
from doorsill.storage.audit import AuditLog
from doorsill.storage.rules import RuleStore

if TYPE_CHECKING:
    from doorsill.claude.client import Client

MAX_OUTPUT_TOKENS = 2000  # for each reply, thinking included
ATTEMPTS = 3
WAIT_SECONDS, LONGEST_WAIT_SECONDS = 1.0, 20
_HOSTED = ("web_search", "web_fetch", "code_execution")


@dataclass
class AccountCheck:
    accounts: Accounts
    spending: Spending
    front: FrontEnd

    @handles(PlanAccountCheck)
    async def plan(self, command: PlanAccountCheck) -> CheckPlan:
        run = await self._prepare(command.model)
        probes, price = run.probes(), run.traits.price
        cost = None
        if price:
            paid = [probe for probe in probes if not run.why_skipped(probe)]
            cost = sum(price.cost(*probe.tokens) for probe in paid)
            cost += SEARCH_DOLLARS * any(probe.name == "web_search" for probe in paid)
        names, assumed = tuple(p.name for p in probes), bool(price and price.source == "assumed")
        return CheckPlan(run.traits.id, names, cost, assumed)

    @handles(RunAccountCheck)
    async def run(self, command: RunAccountCheck) -> CheckReport:
        run = await self._prepare(command.model)
        if limit := await self.spending.stopping_limit(run.settings, None):
            raise DoorsillError(
                tr(
                    "Nothing was sent, because {setting} has been reached. Raise it in Settings "
                    "or in settings.toml.",
                    setting=f"{limit}_spending_limit",
                )
            )
        route, model = run.route, run.traits.id
        refused = self.accounts.models.refused(route)
        for probe in run.probes():
            finding = await run.attempt(probe)
            if finding.set_aside:
                said = finding.said or explanation(replace(finding, set_aside=None))
                refused.add(model, [finding.set_aside], said, guessed=False)
            elif probe.feature and finding.outcome == "holds":
                refused.remove(model, probe.feature)
            self.front.emit(CheckFinished(finding))
        findings = list(run.findings.values())
        day, cost, model = str(date.today()), run.usage.cost, run.publishable(model)
        return CheckReport(__version__, day, route.provider, run.is_custom, model, cost, findings)

    async def _prepare(self, model: str | None) -> "_CheckRun":
        accounts = self.accounts
        settings, _ = apply_deny_rules(RuleStore(accounts.database), accounts.settings)
        model = accounts.settings.policy.model(model)
        client = await accounts.client()
        traits = await accounts.models.offered_traits(model or settings.model)
        traits = replace(traits, max_tokens=min(traits.max_tokens, MAX_OUTPUT_TOKENS))
        return _CheckRun(accounts, self.spending, client, settings, traits)


@dataclass
class _CheckRun:
    accounts: Accounts
    spending: Spending
    client: "Client"
    settings: Settings
    traits: Traits  # with all that the platform offers, whatever the endpoint refused before
    usage: Usage = field(default_factory=Usage)
    findings: dict[CheckName, Finding] = field(default_factory=dict)
    _off: set[Feature] = field(default_factory=lambda: {p.feature for p in PROBES if p.feature})

    def __post_init__(self) -> None:
        self.route = self.accounts.settings.route()
        self.is_custom = self.route.address not in ("", ANTHROPIC_ADDRESS)

    def probes(self) -> list[Probe]:
        off = [name for name in _HOSTED if not hosted_tools.is_on(name, self.settings, {})]
        return [probe for probe in PROBES if probe.name not in off]

    def why_skipped(self, probe: Probe) -> Finding | None:
        if probe.feature in self.traits.lacks:
            return Finding(probe.name, "skipped", "not_offered")
        if not probe.applies(self.traits):
            return Finding(probe.name, "skipped", "not_for_model")
        earlier = (self.findings.get(name) for name in ("reply", probe.needs))
        if any(finding and finding.outcome != "holds" for finding in earlier):
            return Finding(probe.name, "skipped", "needs_earlier")
        try:
            self._hosted_tool(probe)
        except ConfigError as error:
            return Finding(probe.name, "skipped", "forbidden", str(error))
        return None

    async def attempt(self, probe: Probe) -> Finding:
        finding = self.why_skipped(probe) or await self._outcome(probe)
        # A feature that broke its request stays off, or every later probe would be blamed.
        if probe.feature and not finding.set_aside and finding.reason != "error":
            self._off.discard(probe.feature)
        self.findings[probe.name] = replace(finding, said=self.publishable(finding.said))
        return self.findings[probe.name]

    async def _outcome(self, probe: Probe) -> Finding:
        """A model may ignore a request by chance, which must not cost a feature for a month."""
        for _ in range(ATTEMPTS):
            finding = await self._outcome_once(probe)
            if finding.outcome != "fails" or finding.reason not in ("not_used", "not_arrived"):
                break
        return finding

    async def _outcome_once(self, probe: Probe) -> Finding:
        traits = self.traits.without(self._off - {probe.feature})
        try:
            await probe.run(ProbeChat(self._send, traits, self._hosted_tool(probe)))
        except ProbeEnded as end:
            set_aside = probe.feature if end.set_aside else None
            return Finding(probe.name, end.outcome, end.reason, end.said, set_aside)
        except ApiFailure as failure:
            if failure.cause == "refused":
                said = f"HTTP {failure.status}: {failure.said}"
                return Finding(probe.name, "fails", "refused", said, probe.feature)
            # Any other error says nothing certain about a feature.
            outcome: CheckOutcome = "fails" if probe.name == "reply" else "unclear"
            return Finding(probe.name, outcome, "error", str(failure))
        return Finding(probe.name, "holds")

    def _hosted_tool(self, probe: Probe) -> JsonObject:
        only = {name: name == probe.name for name in _HOSTED}
        for tool in hosted_tools.definitions(self.settings, only, self.traits):
            return tool | {"max_uses": 1} if "max_uses" in tool else tool
        return {}

    async def _send(self, request: ApiRequest) -> Reply:
        for _ in range(ATTEMPTS - 1):
            try:
                return await self._send_once(request)
            except ApiFailure as failure:
                wait = WAIT_SECONDS if failure.retry_after is None else failure.retry_after
                if failure.cause != "passing" or wait > LONGEST_WAIT_SECONDS:
                    raise
            await asyncio.sleep(wait)
        return await self._send_once(request)

    async def _send_once(self, request: ApiRequest) -> Reply:
        reply, audit = Reply(), AuditLog(self.accounts.database)
        try:
            await receive(self.client.events(request.body, request.betas), reply)
        finally:
            if reply.usage:
                usage = usage_of(reply.billed(), self.traits)
                self.usage += usage
                self.spending.add(usage, self.traits.id, "check")
            for use in (block for block in reply.blocks() if block["type"] in replies.SERVER_USES):
                audit.record("anthropic", ANTHROPIC, use["name"], use["input"], decided_by="switch")
        return reply

    def publishable(self, text: str) -> str:
        """The text without secrets, an ARN's account number or a private endpoint's name."""
        text = re.sub(r"(?<=:)\d{12}(?=:)", "<account>", self.accounts.masker.mask(text))
        host = urlsplit(self.route.endpoint).hostname if self.is_custom else None
        return text.replace(host, "<endpoint>") if host else text
