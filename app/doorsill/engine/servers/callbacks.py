"""What the engine does for its servers when they ask."""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from doorsill.consent.masking import Masker
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.messages.base import Event, FrontEnd, JsonObject, Question, R, decider
from doorsill.core.messages.logs import LogLine
from doorsill.core.messages.server_requests import Action, FormAnswer, FormQuestion, LinkQuestion
from doorsill.core.messages.servers import ServerEntry
from doorsill.engine.limits import RateLimits
from doorsill.engine.servers.log import LogBuffer
from doorsill.engine.servers.sampling import Sampler
from doorsill.policy.enforcement import Policy
from doorsill.servers.config.secrets import TOKEN_KEY_NAME, describe_discreetly
from doorsill.servers.owner import calling_chat
from doorsill.storage.audit import AuditLog
from doorsill.storage.database import Database
from doorsill.storage.errors import StorageError
from doorsill.storage.secrets import Secrets


def secrets_scope(server: str) -> str:
    return f"server:{server}"


class ServerOwner:
    """The engine's `Owner`: it limits and audits questions, and stores secrets and caches."""

    def __init__(
        self,
        *,
        front: FrontEnd,
        database: Database,
        secrets: Secrets,
        masker: Masker,
        log: LogBuffer,
        sampler: Sampler,
        limits: RateLimits,
        policy: Policy,
        status_changed: Callable[[], None],
        shows_pages: Callable[[], bool],
    ) -> None:
        self._front = front
        self._db = database
        self._audit = AuditLog(database)
        self._secrets = secrets
        self._masker = masker
        self._log = log
        self._sampler = sampler
        self._limits = limits
        self._policy = policy
        self._status_changed = status_changed
        self._shows_pages = shows_pages

    def shows_pages(self) -> bool:
        return self._shows_pages()

    async def ask_form(self, question: FormQuestion) -> FormAnswer:
        chats = self._chats_behind(question.server)
        answer = await self._ask(question.server, replace(question, chat=calling_chat.get()))
        answer = answer or FormAnswer("decline")
        self._record_answer(question.server, {"message": question.message}, answer.action, chats)
        return answer

    async def ask_link(self, question: LinkQuestion) -> Action:
        chats = self._chats_behind(question.server)
        answer = await self._ask(question.server, replace(question, chat=calling_chat.get()))
        action = answer or "decline"
        # The query of a sign-in address holds one-time secrets.
        asked = {"message": question.message, "url": question.url.partition("?")[0]}
        self._record_answer(question.server, asked, action, chats)
        return action

    async def sample(self, server: str, params: JsonObject) -> JsonObject:
        if not await self._limits.admit(server, "samplings", calling_chat.get()):
            # English: the audit log stores this.
            self._audit.record("sampling", server, decided_by="rate limit", allowed=False)
            # English: this goes to the server, not to the user.
            raise DoorsillError("There are too many sampling requests. Try again in a minute.")
        chats = self._chats_behind(server)
        return await self._sampler.sample(server, params, calling_chat.get(), chats)

    async def launching(self, server: str, entry: ServerEntry, expanded: ServerEntry) -> None:
        started = {"target": describe_discreetly(entry), "sandbox": entry.sandbox}
        if refusal := self._policy.refusal(expanded):
            self._audit.record("start", server, "", started, decided_by="policy", allowed=False)
            raise ConfigError(refusal)
        self._audit.record("start", server, "", started, decided_by="user", outcome="started")

    async def secret(self, server: str, name: str) -> str | None:
        value = await self._secrets.get(secrets_scope(server), name, fresh=name == TOKEN_KEY_NAME)
        # `launch.expand` says which of the others are secrets.
        if value and name == TOKEN_KEY_NAME:
            self._masker.hold(value)
        return value

    async def keep_secret(self, server: str, name: str, value: str | None) -> None:
        if value is None:
            await self._secrets.delete(secrets_scope(server), name)
        else:
            await self._secrets.set(secrets_scope(server), name, value)

    def hold(self, value: str) -> None:
        self._masker.hold(value)

    def recall(self, key: str) -> str | None:
        return self._db.recall(key)

    def remember(self, key: str, value: str) -> None:
        with suppress(StorageError):  # The value can be learnt again.
            # A catalog may quote the server's key.
            self._db.remember(key, "" if self._masker.finds_secret(value) else value)

    def log(self, line: LogLine) -> None:
        self._log.add(line)

    def status_changed(self, server: str) -> None:
        self._status_changed()

    def emit(self, event: Event) -> None:
        self._front.emit(event)

    async def _ask(self, server: str, question: Question[R]) -> R | None:
        admitted = await self._limits.admit(server, "questions", calling_chat.get())
        return await self._front.request(question) if admitted else None

    def _chats_behind(self, server: str) -> list[str | None]:
        """The chats that a request may come from. The older protocol ties none to a call."""
        return [chat] if (chat := calling_chat.get()) else self._audit.chats_calling(server)

    def _record_answer(
        self, server: str, asked: JsonObject, action: Action, chats: list[str | None]
    ) -> None:
        """Audit an answer before the server gets it, without what the user typed."""
        self._audit.record_request(
            "elicitation",
            server,
            asked,
            chats,
            decided_by=decider(self._front),
            allowed=action == "accept",
            outcome=action,
        )
