"""Loading a server's skill: the user's rules and approval come first, and then the checks."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.json import encode
from msgspec.structs import replace

from doorsill.claude.own_tools import LOAD_SKILL
from doorsill.consent.decision import named_by
from doorsill.core.errors import DoorsillError
from doorsill.core.formats.rule_words import rule_words
from doorsill.core.formats.server_entry import launch_fields
from doorsill.core.language import marked, tr
from doorsill.core.messages.base import Confirmation, FrontEnd, JsonObject, decider
from doorsill.core.messages.calls import Call
from doorsill.core.messages.resources import READ_RESOURCE
from doorsill.core.messages.rules import ResultReview
from doorsill.core.messages.servers import Tool
from doorsill.core.messages.skills import MAX_SKILL_BYTES, SKILL_FILE, Skill
from doorsill.core.text import byte_size, visible
from doorsill.engine.calls.assess import Assessment, Assessor
from doorsill.engine.calls.run import Reviewer
from doorsill.engine.calls.wording import cautions_for_user
from doorsill.engine.skills import served
from doorsill.servers.protocol.skills import SkillMismatch, file_address
from doorsill.servers.server import Server
from doorsill.storage.audit import AuditLog
from doorsill.storage.skills import LoadedSkill, SkillStore

_REVOKED = "revoked"  # It stands in for the digest, so that the next question can say why it asks.
_READ = {"inputSchema": {"type": "object", "properties": {"uri": {"type": "string"}}}}
_FIRST = marked("Claude wants to follow this skill of the server {server}.")
_CHANGED = marked("This skill of the server {server} has changed since you agreed to it.")
_DYNAMIC = marked(
    "Claude wants to follow this skill of the server {server}. The server writes it anew each "
    "time, so your answer holds only this once."
)
_EFFECT = marked(
    "It grants no permission. For the rest of this chat, Doorsill asks before a server runs any "
    "code. You can read the skill on the Skills page."
)


@dataclass
class ServedLoader:
    store: SkillStore
    assessor: Assessor
    reviewer: Reviewer
    audit: AuditLog
    front: FrontEnd
    allowances: Sequence[tuple[str, str]]
    _received: Counter[tuple[str | None, str]] = field(default_factory=Counter)

    async def load(self, call: Call, server: Server, skill: Skill) -> tuple[bytes, list[str]]:
        """The skill's SKILL.md, and the names of its other files."""
        uri = skill.location
        await self._check_rules(call, server, uri)
        entry = await server.get_skill(uri)  # The listed one may be out of date.
        await self._approve(call, server, skill, entry)
        data = await served.fetch(server, entry, SKILL_FILE)
        self.store.hold(call.chat or "", LoadedSkill(server.name, uri, skill.name), entry)
        return await self._reviewed(call, server, uri, data), served.files_of(entry)

    async def read(self, call: Call, server: Server, skill: Skill, file: str) -> bytes:
        """Another file, as the entry that the skill was loaded from describes it."""
        if not (entry := self.store.held_entry(call.chat or "", server.name, skill.location)):
            raise DoorsillError(tr("Load the skill first, by its name alone."))
        try:
            await self._check_rules(call, server, uri := file_address(entry, file))
            data = await served.fetch(server, entry, file)
        except SkillMismatch:
            if (fresh := await server.get_skill(skill.location)) == entry:
                raise
            self._is_approved(server, fresh)
            raise DoorsillError(
                tr("The skill has changed since you loaded it. Load it again, which asks the user.")
            ) from None
        if entry["resources"] == served.DYNAMIC:
            self._received[call.chat, skill.name] += len(data)
            if self._received[call.chat, skill.name] > MAX_SKILL_BYTES:
                raise DoorsillError(
                    tr("The skill has sent over {size}.", size=byte_size(MAX_SKILL_BYTES))
                )
        return await self._reviewed(call, server, uri, data)

    async def _approve(self, call: Call, server: Server, skill: Skill, entry: JsonObject) -> None:
        now = served.skill_from(server, entry, by_address=False)
        if now.problem:
            raise DoorsillError(tr("The skill cannot be used. {problem}", problem=now.problem))
        if now.manual and not self.store.was_picked(call.chat or "", skill.name):
            raise DoorsillError(tr("Only the user may pick this skill."))
        for_this_run = named_by(self.allowances, server.name, LOAD_SKILL["name"])
        if not (self._is_approved(server, entry) or for_this_run):
            is_dynamic, uri = entry["resources"] == served.DYNAMIC, entry["uri"]
            again = self.store.approved_digest(server.name, uri) == _REVOKED
            text = _DYNAMIC if is_dynamic else _CHANGED if again else _FIRST
            question = Confirmation(
                tr(
                    "Use the skill “{skill}” from {server}?",
                    skill=entry["frontmatter"]["name"],
                    server=server.name,
                ),
                f"{text.format(server=server.name)} {_EFFECT}",
                tr("Use it"),
                tr("Not now"),
                verbatim=visible("\n".join((now.description, "", uri, *served.files_of(entry)))),
            )
            digest = _digest(server, entry)
            await self._ask(call, server, uri, question)
            if not is_dynamic:
                self.store.approve(server.name, uri, digest)

    def _is_approved(self, server: Server, entry: JsonObject) -> bool:
        """An approval that was given for other files is revoked for good."""
        approved = self.store.approved_digest(server.name, entry["uri"])
        if approved and approved != _digest(server, entry):
            self.store.approve(server.name, entry["uri"], _REVOKED)
            return False
        return bool(approved)

    async def _check_rules(self, call: Call, server: Server, uri: str) -> None:
        """What would deny an ordinary read of the address, or ask despite a grant, does so here."""
        found = self._assess(call, server, uri)
        if rule := found.rules.deny:
            why = self.assessor.policy.denial(rule)
            raise DoorsillError(
                why or tr("The user's rule denies this: {reason}.", reason=rule_words(rule))
            )
        cautions = cautions_for_user(
            found.subject, found.rules, found.ask_reasons, None, runs_project_code=False
        )
        if not served.is_listed(server, uri):  # Claude chose the address, so it may carry data.
            cautions += tuple(
                tr("It carries data from {source}.", source=item.source) for item in found.crossings
            )
        if cautions:
            title = tr("Let Claude read this from {server}?", server=server.name)
            question = Confirmation(
                title, " ".join(cautions), tr("Allow once"), tr("Deny"), verbatim=visible(uri)
            )
            await self._ask(call, server, uri, question)

    async def _ask(self, call: Call, server: Server, uri: str, question: Confirmation) -> None:
        asking = replace(question, chat=call.chat)
        agreed = call.origin.attended and await self.front.request(asking)
        self.audit.record(
            "resource",
            server.name,
            LOAD_SKILL["name"],
            {"uri": uri},
            decided_by=decider(self.front),
            allowed=agreed,
            chat=call.chat,
        )
        if not agreed and self.front.attended:
            raise DoorsillError(tr("The user did not agree to this skill being read."))
        if not agreed:
            raise DoorsillError(
                tr("Reading it needs the user's consent, and they could not be asked.")
            )

    async def _reviewed(self, call: Call, server: Server, uri: str, data: bytes) -> bytes:
        if not self._assess(call, server, uri).rules.review:
            return data
        text = data.decode(errors="replace")
        review = ResultReview(server.name, LOAD_SKILL["name"], text, call.chat or "")
        if (passed := await self.reviewer.ask(review, text)) is None:
            raise DoorsillError(tr("The user withheld this file."))
        return data if passed == text else passed.encode()

    def _assess(self, call: Call, server: Server, uri: str) -> Assessment:
        """A rule holds whether it names the reading of resources or the loading of skills."""

        def as_tool(tool: str) -> Assessment:
            read = replace(call, server=server.name, tool=tool, arguments={"uri": uri})
            return self.assessor.assess(read, server, Tool(server.name, tool, _READ))

        read, load = as_tool(READ_RESOURCE), as_tool(LOAD_SKILL["name"])
        rules = read.rules._replace(
            deny=read.rules.deny or load.rules.deny,
            perhaps_deny=read.rules.perhaps_deny or load.rules.perhaps_deny,
            ask=read.rules.ask or load.rules.ask,
            review=read.rules.review or load.rules.review,
        )
        reasons = tuple(dict.fromkeys((*read.ask_reasons, *load.ask_reasons)))
        return read._replace(rules=rules, ask_reasons=reasons)


def _digest(server: Server, entry: JsonObject) -> str:
    """An approval holds for these files, from the same program or address."""
    files = entry["resources"]
    listed = files if files == served.DYNAMIC else sorted((f["uri"], f["digest"]) for f in files)
    launch = server.entry and launch_fields(server.entry, without=("headers",))
    return hashlib.sha256(encode([launch, listed], order="sorted")).hexdigest()
