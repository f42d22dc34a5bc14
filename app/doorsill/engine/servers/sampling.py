"""Sampling: the user reviews each request and answer, or allows a server's for a chat."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from doorsill.claude.models import usage_of
from doorsill.claude.sampling import Sampling, choose_model, passage_of
from doorsill.claude.stream import Reply, receive
from doorsill.consent.masking import Masker
from doorsill.core.errors import DoorsillError
from doorsill.core.messages.base import FrontEnd, JsonObject, decider
from doorsill.core.messages.rules import Rule, RulesChanged
from doorsill.core.messages.server_requests import SamplingAnswer, SamplingForChat, SamplingRequest
from doorsill.engine.account import Accounts
from doorsill.engine.calls.identity import ServerIdentity
from doorsill.engine.limits import Spending
from doorsill.engine.settings import CurrentSettings
from doorsill.servers.server import Server
from doorsill.storage.audit import AuditLog
from doorsill.storage.rules import RuleStore


@dataclass
class Sampler:
    """Answers a server's request for a model completion, which the user pays for."""

    front: FrontEnd
    accounts: Accounts
    settings: CurrentSettings
    spending: Spending
    audit: AuditLog
    masker: Masker
    rules: RuleStore
    find_server: Callable[[str], Server | None]

    # English: this goes to the server, not to the user.
    async def sample(
        self, server: str, params: JsonObject, chat: str | None, possible_chats: list[str | None]
    ) -> JsonObject:
        """Raises `DoorsillError`, whose words the server gets, when there is no answer for it."""
        params = self.masker.mask(params)
        settings = self.settings.current()
        available = [model.id for model in self.accounts.models.listed()]
        model = choose_model(params.get("modelPreferences"), available, settings.model)
        traits = await self.accounts.models.traits(model)
        sampling = Sampling(server, params, traits)
        # The older protocol names no call. If one chat alone is calling, the request is its own.
        chat = possible_chats[0] if len(possible_chats) == 1 else chat
        found = self.find_server(server)
        launch = ServerIdentity(found).launch_digest() if found and chat else ""
        question = SamplingRequest(
            server,
            sampling.passages(),
            model,
            sampling.max_tokens,
            tuple(sampling.tools),
            chat,
            grantable=bool(launch),
        )
        texts, decided_by = await self._review(question, launch)
        texts = texts and tuple(map(self.masker.mask, texts))  # The user may have edited them.
        allowed = texts is not None and not await self.spending.stopping_limit(settings, chat)
        asked = list(filter(None, texts or (passage.text for passage in sampling.passages())))
        record = self.audit.record_request(
            "sampling",
            server,
            {"model": model, "max_tokens": sampling.max_tokens, "messages": asked},
            possible_chats,
            decided_by=decided_by,
            allowed=allowed,
        )
        if texts is None or not allowed:
            raise DoorsillError("The user declined the sampling request.")
        outcome, reply = "failed", Reply()
        try:
            client = await self.accounts.client()
            body = await asyncio.to_thread(sampling.body, texts)  # It may resize pictures.
            await receive(client.events(body, ()), reply)
            blocks = sampling.answer_blocks(reply)
            passages = tuple(passage_of("assistant", block) for block in blocks)
            outcome = "withheld"
            if self._grant(question, launch):
                texts = tuple(passage.text for passage in passages)
            else:
                texts = await self.front.request(SamplingAnswer(server, passages, model, chat))
            if texts is None:
                raise DoorsillError("The user withheld the model's answer.")
            outcome = "done"
        finally:
            self.spending.add(usage_of(reply.billed(), traits), traits.id, "sampling", chat)
            self.audit.conclude(record, outcome)
        return sampling.result(reply, blocks, texts)

    async def _review(
        self, question: SamplingRequest, launch: str
    ) -> tuple[tuple[str, ...] | None, str]:
        """The texts to send, or None, and who decided."""
        if rule := self._grant(question, launch):
            self.rules.mark_used(rule.id)
            # English: the audit log stores this.
            return tuple(passage.text for passage in question.passages), f"rule {rule.id}"
        answer = await self.front.request(question)
        if isinstance(answer, SamplingForChat):
            if question.grantable:
                rule = Rule(0, "sampling", question.server, "", chat=question.chat)
                self.rules.save(rule, [(question.server, "", launch, "")])
                self.front.emit(RulesChanged())
            answer = answer.texts
        return answer, decider(self.front)

    def _grant(self, question: SamplingRequest, launch: str) -> Rule | None:
        """The rule that lets the server sample in this chat, if its entry is still the same."""
        pins = self.rules.digests(question.server, "")
        for rule in self.rules.about(question.server, ""):
            if (rule.effect, rule.chat, pins.get(rule.id)) == ("sampling", question.chat, launch):
                return rule
        return None
