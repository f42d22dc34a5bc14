"""The gate that every tool call passes: validate, decide, ask if need be, record, and run."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.json import encode
from msgspec.structs import replace

from doorsill.consent.analysis import sql_texts
from doorsill.consent.masking import Masker
from doorsill.consent.matching import CallSubject
from doorsill.consent.sql import effect_of
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.json_schema import validation_error
from doorsill.core.formats.rule_words import rule_words
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject, handles
from doorsill.core.messages.calls import SKIP_FOLDERS, Call, CallOrigin, CallTool
from doorsill.core.messages.rules import ConsentAnswer, Rule
from doorsill.core.text import as_text
from doorsill.engine.calls.assess import Assessment, Assessor
from doorsill.engine.calls.interruption import run_unless_interrupted
from doorsill.engine.calls.ledger import CallLedger
from doorsill.engine.calls.order import QueuePosition, run_in_order, task_group
from doorsill.engine.calls.permissions import Permissions
from doorsill.engine.calls.providers import ToolProvider, ToolProviders
from doorsill.engine.calls.run import CallOutcome, Runner
from doorsill.engine.calls.scopes import CallScope
from doorsill.engine.calls.shown_servers import ShownServers
from doorsill.engine.calls.wording import denial_for_claude
from doorsill.engine.limits import RateLimits
from doorsill.engine.undo.watcher import CallWatcher
from doorsill.servers.hub import Hub
from doorsill.storage.audit import AuditLog
from doorsill.storage.errors import StorageError

log = logging.getLogger(__name__)

_ALONE = QueuePosition()


class GateDecision(NamedTuple):
    call: Call  # with the arguments as the user left them
    by: str  # who or what decided, for the audit log
    why_not: str = ""
    provider: ToolProvider | None = None  # set when the call is allowed
    review: bool = False
    subject: CallSubject | None = None  # set when an allowed call goes to a server


class Gate:
    """Decides whether a call may run. Nothing else holds the `Runner`, so no call can skip it."""

    def __init__(
        self,
        *,
        hub: Hub,
        assessor: Assessor,
        permissions: Permissions,
        limits: RateLimits,
        runner: Runner,
        undo: CallWatcher,
        ledger: CallLedger,
        audit: AuditLog,
        masker: Masker,
    ) -> None:
        self._providers = ToolProviders(hub, ledger.store, masker)
        self._hub = hub
        self._assessor = assessor
        self.scopes = assessor.scopes
        self._permissions = permissions
        self._limits = limits
        self._runner = runner
        self._undo = undo
        self._ledger = ledger
        self._audit = audit
        self._masker = masker
        # For each call of a running reply, what tells of a message from the user.
        self.interruptions: dict[int, asyncio.Future[None]] = {}

    @property
    def closing(self) -> bool:
        return self._runner.closing

    def add_own_tool(self, provider: ToolProvider) -> None:
        """The tool's name must be among `OWN_TOOLS`."""
        self._providers.own[provider.tool.name] = provider

    def end_turn(self, chat: str) -> None:
        for provider in self._providers.own.values():
            provider.end_turn(chat)

    async def run_in_order(self, calls: Sequence[Call], interrupted: asyncio.Future[None]) -> None:
        """Run the waiting calls of one reply. All have ended when this returns or raises.

        Once `interrupted` is done, no further call starts.
        """
        run = partial(run_unless_interrupted, self.run, self._ledger, interrupted)
        waiting = [call for call in calls if call.state == "waiting"]
        self.interruptions |= {call.id: interrupted for call in waiting}
        try:
            await run_in_order(waiting, self._only_reads, run)
        except StorageError:
            self._ledger.show_as_not_run(waiting)
            raise
        finally:
            for call in waiting:
                del self.interruptions[call.id]

    async def run(self, requested: Call, position: QueuePosition = _ALONE) -> CallOutcome:
        """Decide and run one call. An error ends the call unrun; only `StorageError` is raised."""
        try:
            decision = await self._decide(requested, position)
        except StorageError:
            raise
        except asyncio.CancelledError:
            self._record(GateDecision(requested, "stop"))
            raise
        except DoorsillError as error:
            self._record(GateDecision(requested, "check"))
            ended = self._ledger.end(requested, "failed", self._masker.mask(str(error)))
            return CallOutcome(ended, misuse=isinstance(error, ConfigError))
        except Exception:
            log.exception("The gate could not decide")
            why = tr("Doorsill could not check this call, so denied it.")
            decision = GateDecision(requested, "error", why)
        call, provider, notes = decision.call, decision.provider, []
        with self._ledger.transaction():
            self._record(decision)
            if not provider:
                return CallOutcome(self._ledger.end(call, "denied", decision.why_not))
            sent = call = self._ledger.begin(call)
            self._ledger.observer.began(call, provider.tool)
        if _differ(call.arguments, requested.arguments):
            edited = as_text(self._masker.mask(call.arguments), indent=0)
            # English: Claude reads this.
            notes.append(f"[The user edited the arguments. The call ran with: {edited}]")
        if provider.server and (skipped := self._assessor.folders_to_skip(call, provider.server)):
            sent = replace(call, arguments=call.arguments | {SKIP_FOLDERS: skipped})
        async with self._undo.watching(
            call, decision.subject, partial(provider.call, sent)
        ) as work:
            outcome = await self._runner.run(call, work, notes, decision.review)
        return outcome._replace(
            is_local=bool(decision.subject and decision.subject.disk.follow_links)
        )

    async def resume_all(self, tasks: Iterable[tuple[Call, str]]) -> None:
        """Rejoin the tasks that were allowed and sent before a restart. Nothing is sent again."""
        async with task_group() as group:
            for call, task in tasks:
                group.create_task(self._resume(call, task))

    async def by_hand(
        self, server: str, tool: str, arguments: JsonObject, project: str = ""
    ) -> CallOutcome:
        origin = CallOrigin("user", project=project)
        call = self._ledger.store.create(None, None, server, tool, arguments, origin)
        return await self.run(call)

    @handles(CallTool)
    async def call_tool(self, command: CallTool) -> Call:
        outcome = await self.by_hand(
            command.server, command.tool, command.arguments, command.project
        )
        return outcome.call

    async def _resume(self, call: Call, task: str) -> CallOutcome:
        try:
            provider = await self._providers.find(call)
        except DoorsillError:
            return CallOutcome(self._ledger.abandon(call))
        review = self._assess(call, provider, _ALONE).rules.review is not None
        return await self._runner.run(call, partial(provider.resume, task), (), review)

    async def _decide(self, call: Call, position: QueuePosition) -> GateDecision:
        """The call is assessed again after every wait, so that no stale answer lets it run."""
        by_hand = call.origin.kind == "user"
        approved_for: object = None  # the fingerprint that the user said yes to
        scope = self.scopes.of(call.origin)
        admitted, edited = by_hand or bool(scope and scope.calls_left is not None), False
        parsed: object = None
        while True:
            provider = await self._providers.find(call)
            unchecked = by_hand and provider.validates_arguments
            problem = None if unchecked else validation_error(provider.tool.schema, call.arguments)
            if problem and not edited:
                raise ConfigError(
                    tr(
                        "The arguments do not fit {tool}, so it was not run: {problem}",
                        tool=call.tool,
                        problem=problem,
                    )
                )
            if not provider.server:
                if rule := self._assessor.own_denial(call):
                    return self._denied_by(rule, call)
                # English: the audit log stores this.
                return GateDecision(call, "built in", provider=provider)
            self._assessor.skills.check_read(call)
            if not parsed and (queries := sql_texts(provider.tool, call.arguments)):
                # The first parse loads a large library. The assessment finds the results cached.
                parsed = await asyncio.to_thread(list, map(effect_of, queries))
                continue
            assessment = self._assess(call, provider, position)
            if rule := assessment.rules.deny:
                return self._denied_by(rule, call)
            approved = (
                bool(approved_for) and not problem and approved_for == assessment.fingerprint()
            )
            if not approved and (edited or not assessment.allowed_by):
                ask = partial(self._ask, call, provider, assessment, position, problem, edited)
                asked = await (_ask_in_scope(scope, call, ask) if scope else ask())
                if isinstance(asked, GateDecision):
                    return asked
                edited |= asked[0] is not call
                call, approved_for = asked
            elif not position.is_next:
                await position.wait()
            elif approved or admitted or self._limits.admit_now(call.server, "calls"):
                used, review = () if approved else assessment.rules_used, assessment.rules.review
                self._permissions.mark_used(*used, review)
                if assessment.scoped_grant and not approved:
                    assessment.scoped_grant.use()
                by = "user" if approved else assessment.allowed_by
                is_reviewed = bool(review) and call.origin.kind not in ("user", "page")
                return GateDecision(call, by, "", provider, is_reviewed, assessment.subject)
            elif call.origin.attended and await self._limits.admit(call.server, "calls", call.chat):
                admitted = True
            else:
                why = tr(
                    "This call was denied: {server} is being called too often.", server=call.server
                )
                # English: the audit log stores this.
                return GateDecision(call, "rate limit", why)

    def _denied_by(self, rule: Rule, call: Call) -> GateDecision:
        if why := self._assessor.policy.denial(rule):
            return GateDecision(call, "policy", why)
        self._permissions.mark_used(rule)
        why = tr(
            "The user's rule {rule} denies this call: {reason}.",
            rule=rule.id,
            reason=rule_words(rule),
        )
        # English: the audit log stores this.
        return GateDecision(call, f"rule {rule.id}", why)

    async def _ask(
        self,
        call: Call,
        provider: ToolProvider,
        assessment: Assessment,
        position: QueuePosition,
        problem: str | None,
        edited: bool,
    ) -> GateDecision | tuple[Call, object]:
        """Returns a denial, or the call as the user left it and the fingerprint of their yes.

        The fingerprint is None if the call must be assessed or shown again first.
        """

        def is_settled() -> bool:
            later = self._assess(call, provider, position)
            return bool(later.rules.deny or (later.allowed_by and not edited))

        self._permissions.mark_used(assessment.rules.ask)
        servers, shown = ShownServers(self._hub.in_chat(call.chat)), assessment.fingerprint()
        question = self._assessor.question(call, assessment, servers, problem)
        digest = assessment.identity.digest(provider.tool)
        if scope := self.scopes.of(call.origin):
            offer = scope.offer(question, can_last=not assessment.ask_reasons)
            question = replace(question, scope=offer)
        answer: ConsentAnswer | None = ConsentAnswer("unattended")
        if call.origin.attended:
            forecast = await self._undo.forecast(call, assessment.subject, position.earlier)
            question = replace(question, undo=forecast)
            if is_settled():  # A rule was made while the forecast waited or looked at the disk.
                return call, None
            answer = await self._permissions.ask(question, is_settled)
        if answer is None:
            return call, None
        if answer.choice in ("deny", "dismiss", "unattended"):
            # English: the audit log stores this.
            by = "nobody to ask" if answer.choice == "unattended" else "user"
            return GateDecision(call, by, denial_for_claude(answer, question))
        if answer.arguments is None or not _differ(answer.arguments, call.arguments):
            self._permissions.grant(question, answer, assessment.identity, servers)
            if scope and answer.choice == "scope":
                scope.grant(question, answer, digest)
            return call, None if answer.choice == "edit" else shown
        call = replace(call, arguments=answer.arguments)
        # The yes is for the server as it was shown, even if that has changed since.
        assessment = self._assess(call, provider, position)._replace(identity=assessment.identity)
        cautions = self._assessor.question(call, assessment, servers).cautions
        unseen = set(cautions) - set(question.cautions)
        return call, assessment.fingerprint() if answer.choice == "once" and not unseen else None

    def _assess(self, call: Call, provider: ToolProvider, position: QueuePosition) -> Assessment:
        assert provider.server
        return self._assessor.assess(call, provider.server, provider.tool, position.unseen)

    def _only_reads(self, call: Call) -> bool:
        provider = self._providers.find_cached(call)
        return bool(provider and provider.only_reads)

    def _record(self, decision: GateDecision) -> None:
        call = decision.call
        provider = decision.provider or self._providers.find_cached(call)
        self._audit.record(
            provider.audit_kind if provider else "call",
            call.server,
            call.tool,
            call.arguments,
            decided_by=decision.by,
            allowed=decision.provider is not None,
            chat=call.chat,
            call=call.id,
        )


async def _ask_in_scope(
    scope: CallScope, call: Call, ask: Callable[[], Awaitable[GateDecision | tuple[Call, object]]]
) -> GateDecision | tuple[Call, object]:
    """A loop asks once, also if the answer is no: a script may catch the denial and go on."""
    if why := scope.denials.get((call.server, call.tool)):
        # English: the audit log stores this.
        return GateDecision(call, f"user, for the {call.origin.kind}", why)
    if scope.answered and not scope.answered.is_set():
        await scope.answered.wait()
        return call, None
    scope.answered = answered = asyncio.Event()
    try:
        asked = await ask()
    finally:
        answered.set()
    if isinstance(asked, GateDecision) and asked.by == "user":
        scope.denials[call.server, call.tool] = asked.why_not
    return asked


def _differ(one: JsonObject, other: JsonObject) -> bool:
    """The arguments are compared as JSON, because Python takes `True` for 1."""
    return one is not other and encode(one, order="sorted") != encode(other, order="sorted")
