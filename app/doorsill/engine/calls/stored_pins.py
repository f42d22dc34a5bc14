"""Checking stored pins against a server as it is now, and renewing those that have lapsed."""

from collections.abc import Iterator

from msgspec.structs import replace

from doorsill.consent.masking import Masker
from doorsill.consent.pins import Pin, still_holds
from doorsill.core.messages.rules import Renewal, Rule
from doorsill.core.messages.servers import Tool
from doorsill.engine.calls.identity import ServerIdentity
from doorsill.engine.calls.providers import callable_tools
from doorsill.storage.rules import RuleStore


class StoredPins:
    """The pins of one server."""

    def __init__(self, rules: RuleStore, identity: ServerIdentity, masker: Masker) -> None:
        self._rules = rules
        self._server = identity.server
        self._identity = identity
        self._masker = masker

    def digests(self, tool: Tool) -> tuple[dict[int, str], str]:
        """Each rule's digest for a tool, and the present one, which those that hold are given."""
        stored = self._rules.digests(tool.server, tool.name)
        current = self._identity.digest(tool, self._masker) if stored else ""
        held = {digest for digest in set(stored.values()) if self._holds(digest, current)}
        return {rule: current if old in held else old for rule, old in stored.items()}, current

    def renewal(self, called: Tool, chat: str | None) -> Renewal:
        """All that has changed under the grants which apply in this chat, the called tool first."""
        # Where several rules pin one tool, the latest shows what the user saw last.
        lapsed = {
            old.tool: (old, tool)
            for rule, old, tool in self._lapsed(called, chat)
            if rule.chat in (None, chat)
        }
        changes, digests, only_prose = [], {}, bool(lapsed)
        for old, tool in sorted(lapsed.values(), key=lambda pair: pair[1].name != called.name):
            digests[tool.name] = digest = self._identity.digest(tool, self._masker)
            changes += self._identity.changes_since(old.shown, tool, self._masker)
            only_prose &= still_holds(old.digest, digest, any_description=True)
        return Renewal(tuple(dict.fromkeys(changes)), digests, only_prose)

    def renew(
        self, renewal: Renewal, called: Tool, chat: str | None, *, always: bool, project: str
    ) -> None:
        """Pin the tools as they were shown. A rule wider than the chosen scope is copied."""
        renewed: dict[Rule, list[Pin]] = {}
        for rule, _, tool in self._lapsed(called, chat):
            pin = self._identity.pin(tool, self._masker)
            if rule.chat in (None, chat) and renewal.digests.get(tool.name) == pin.digest:
                renewed.setdefault(rule, []).append(pin)
        for rule, pins in renewed.items():
            if always or rule.chat or (project and rule.project):
                self._rules.pin(rule.id, pins)
            else:
                self._rules.save(
                    replace(rule, id=0, chat=None if project else chat, project=project), pins
                )

    def accept_descriptions(self) -> None:
        self._rules.save(Rule(0, "descriptions", self._server.name, ""))

    def _holds(self, stored: str, current: str) -> bool:
        if still_holds(stored, current):
            return True
        return still_holds(stored, current, any_description=True) and any(
            (rule.effect, rule.server) == ("descriptions", self._server.name)
            for rule in self._rules.about(self._server.name, "")
        )

    def _lapsed(self, called: Tool, chat: str | None) -> Iterator[tuple[Rule, Pin, Tool]]:
        """Each lapsed pin, oldest rule first, with its rule and the tool as it is now."""
        name = self._server.name
        tools = callable_tools(name, self._server.catalog) | {called.name: called}
        current: dict[str, str] = {}
        for rule, row in self._rules.allow_pins(name, chat):
            old = Pin(*row)
            if tool := tools.get(old.tool):
                if tool.name not in current:
                    current[tool.name] = self._identity.digest(tool, self._masker)
                if not self._holds(old.digest, current[tool.name]):
                    yield rule, old, tool
