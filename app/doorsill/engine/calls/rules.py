"""The commands that list, save and remove rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from doorsill.claude.own_tools import OWN_TOOLS
from doorsill.consent.decision import applies_to, denies_own_tool
from doorsill.consent.masking import Masker
from doorsill.consent.matching import name_matches
from doorsill.consent.paths import local_disk
from doorsill.consent.pins import Pin
from doorsill.consent.rule_validation import checked, why_unmatched
from doorsill.consent.tool_traits import folder_tools
from doorsill.core.errors import ConfigError
from doorsill.core.language import tr
from doorsill.core.messages.base import FrontEnd, Trouble, handles
from doorsill.core.messages.calls import ANTHROPIC
from doorsill.core.messages.rules import (
    HOSTED_TOOLS,
    CheckAllowances,
    ListRules,
    RemoveRule,
    Rule,
    SaveRule,
)
from doorsill.core.messages.servers import Tool
from doorsill.engine.calls.identity import ServerIdentity
from doorsill.engine.calls.providers import callable_tools
from doorsill.engine.calls.shown_servers import ShownServers
from doorsill.servers.hub import Hub
from doorsill.storage.rules import RuleStore

# How long a rule about several servers waits for one that is still starting.
STARTING_SECONDS = 20


@dataclass
class RuleCommands:
    """Pins the tools of a new allow rule, and says so if a rule matches nothing."""

    rules: RuleStore
    hub: Hub
    masker: Masker
    front: FrontEnd
    allowances: Sequence[tuple[str, str]]
    announce_change: Callable[[], None]

    @handles(ListRules)
    async def list_rules(self, _: ListRules) -> list[Rule]:
        return self.rules.all()

    @handles(SaveRule)
    async def save_rule(self, command: SaveRule) -> Rule:
        named = self.hub.servers.get(command.rule.server)
        kept = self.rules.get(command.rule.id).conditions if command.rule.id else ()
        rule = checked(command.rule, ServerIdentity(named).disk if named else local_disk(), kept)
        saved = self.rules.save(rule, await self._pins(rule) if rule.effect == "allow" else ())
        self.announce_change()
        if rule.effect not in ("allow", "flow") and (warning := await self._why_idle(rule)):
            self.front.emit(
                Trouble(tr("Rule {rule} is stored. {problem}", rule=saved.id, problem=warning))
            )
        return saved

    @handles(CheckAllowances)
    async def check_allowances(self, _: CheckAllowances) -> None:
        for server, tool in self.allowances:
            if problem := await self._why_unmatched(Rule(0, "allow", server, tool)):
                self.front.emit(
                    Trouble(
                        tr(
                            "--allow {server}/{tool} allows nothing. {problem}",
                            server=server,
                            tool=tool,
                            problem=problem,
                        )
                    )
                )

    @handles(RemoveRule)
    async def remove_rule(self, command: RemoveRule) -> None:
        self.rules.remove(command.id)
        self.announce_change()

    async def _pins(self, rule: Rule) -> list[Pin]:
        before = self.rules.get(rule.id) if rule.id else None
        if before and (before.effect, before.access, before.server, before.tool) == (
            "allow",
            rule.access,
            rule.server,
            rule.tool,
        ):
            # Editing its conditions must not take in tools that have changed or appeared since.
            return [Pin(*row) for row in self.rules.pinned(rule.id)]
        if "*" in rule.server:
            await self.hub.settle(STARTING_SECONDS)
        else:
            await self.hub.get(rule.server).ready()
        if problem := await self._why_unmatched(rule):
            raise ConfigError(tr("This rule would allow nothing. {problem}", problem=problem))
        servers = ShownServers(self.hub)
        tools = self._tools(rule)
        if rule.server == "*" and rule.access in ("read", "edit"):
            local = servers.local_tools().values()
            tools = [tool for catalog in local for tool in folder_tools(catalog, rule.access)]
        pins = [
            servers.identities[tool.server].pin(tool, self.masker)
            for tool in tools
            if name_matches(rule.tool, tool.name)
        ]
        if not pins:
            raise ConfigError(
                tr("This rule would allow nothing. No local server's tool takes a path.")
            )
        return pins

    async def _why_idle(self, rule: Rule) -> str:
        """Why a deny, ask or review rule does less than it says, or "" if it does not."""
        if rule.tool != "*" and any(
            applies_to(rule, ANTHROPIC, n, rule.chat) for n in HOSTED_TOOLS
        ):
            if rule.effect == "deny":
                return ""
            return tr(
                "Doorsill cannot ask about Anthropic's tools or review them. Deny them instead."
            )
        if any(denies_own_tool(rule, tool, rule.chat) for tool in OWN_TOOLS):
            return ""
        # A rule with a wildcard also tests the like arguments of tools that lack the named one.
        conditions = () if "*" in rule.tool else rule.conditions
        if rule.tool == "*" or not any(name_matches(rule.server, s) for s in self.hub.servers):
            return ""
        return await self._why_unmatched(replace(rule, conditions=conditions))

    async def _why_unmatched(self, rule: Rule) -> str:
        """The cached catalogs are tried first, so a correct rule waits for no server."""
        if not why_unmatched(rule, self._tools(rule)):
            return ""
        await self.hub.settle(STARTING_SECONDS)
        return why_unmatched(rule, self._tools(rule))

    def _tools(self, rule: Rule) -> list[Tool]:
        """Every tool of the servers that a rule names."""
        return [
            tool
            for server in self.hub.servers.values()
            if name_matches(rule.server, server.name)
            for tool in callable_tools(server.name, server.catalog).values()
        ]
