"""Which tools Claude is offered, and what it is told of their servers."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from copy import copy
from typing import NamedTuple
from weakref import WeakKeyDictionary

from doorsill.claude import hosted_tools
from doorsill.claude.models import Traits
from doorsill.claude.outside_text import briefing
from doorsill.claude.own_tools import LOAD_SKILL, READ_MORE
from doorsill.claude.request import ToolState
from doorsill.claude.script_tool import RUN_SCRIPT
from doorsill.claude.tool_schemas import (
    OfferedTool,
    api_name,
    offer,
    readable_name,
    readable_prefix,
)
from doorsill.claude.tool_trimming import as_held, superseded, trimmed
from doorsill.consent.masking import Masker
from doorsill.core.formats.json_schema import UnusableSchema
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.chats import ChatOptions
from doorsill.core.messages.servers import Catalog, Tool
from doorsill.engine.calls.hosted import HostedConsent
from doorsill.engine.calls.providers import callable_tools
from doorsill.servers.hub import Hub
from doorsill.servers.server import Server

# A server that is still starting gets this long before its cached catalog is used.
START_WAIT_SECONDS = 1
# An ordinary start is over by then, and is not worth a notice.
QUIET_SECONDS = 3.0
DEFER_ABOVE = 40
NAMES_IN_BRIEFING = 25


class OfferedTools(NamedTuple):
    """One server's tools in the form that the API accepts, and why any were left out."""

    catalog: Catalog
    offers: dict[str, OfferedTool]  # by the server's own name for the tool
    set_aside: dict[str, str]
    prefix: str  # of its tools' names


class Selection(NamedTuple):
    """The tool definitions for one request, and what Claude is told of each server."""

    definitions: list[JsonObject]
    briefings: dict[str, str]


class ToolOffers:
    """Converts each server's catalog for Claude once, and selects the tools for a request."""

    def __init__(self, hub: Hub, masker: Masker, hosted: HostedConsent) -> None:
        self.hosted = hosted
        self._hub = hub
        self._masker = masker
        self._by_server: WeakKeyDictionary[Server, OfferedTools] = WeakKeyDictionary()
        self._chat: str | None = None
        self._additions: Sequence[Callable[[ToolState], Selection]] = ()

    def for_chat(self, chat: str, *additions: Callable[[ToolState], Selection]) -> "ToolOffers":
        """The offers of one chat's servers, together with what its skills and project add."""
        offers = copy(self)
        offers._chat, offers._additions = chat, additions
        return offers

    async def settle(
        self, options: ChatOptions, on_wait: Callable[[tuple[str, ...]], None]
    ) -> None:
        """Give a chat's servers time to start, and to list tools that a call has changed.

        Once a wait is long enough to notice, `on_wait` is told each change of whom it is for.
        """
        awaited: list[str] = []

        def tell(server: Server) -> None:
            if server.holds_up_chats:
                awaited.append(server.name)
                on_wait(tuple(awaited))

        async def settle_one(server: Server) -> None:
            server.wake()
            telling = asyncio.get_running_loop().call_later(QUIET_SECONDS, tell, server)
            try:
                await server.settle(START_WAIT_SECONDS, for_chat=True)
            finally:
                telling.cancel()
                if server.name in awaited:
                    awaited.remove(server.name)
                    on_wait(tuple(awaited))
            await server.catalog_settled()

        await asyncio.gather(*map(settle_one, first := self._servers_on(options)))
        # A server that has just asked for roots is replaced by the project's own copy.
        await asyncio.gather(*map(settle_one, {*self._servers_on(options)} - {*first}))

    def of_server(self, server: str) -> OfferedTools:
        return self.offered_by(self._hub.in_chat(self._chat).get(server))

    def offered_by(self, server: Server) -> OfferedTools:
        catalog, prefix, known = server.catalog, self._prefix(server), self._by_server.get(server)
        if not known or known.catalog is not catalog or known.prefix != prefix:
            offered = self._by_server[server] = OfferedTools(
                catalog, {}, dict(catalog.set_aside), prefix
            )
            for name, tool in callable_tools(server.name, catalog).items():
                try:
                    if tool.is_for("model"):
                        made = offer(tool)
                        definition = self._masker.mask(trimmed(made.definition))
                        definition["name"] = readable_name(prefix, tool)
                        offered.offers[name] = made._replace(definition=definition)
                except UnusableSchema as error:
                    offered.set_aside[name] = tr("Claude cannot be given it: {error}.", error=error)
        return self._by_server[server]

    def _prefix(self, server: Server) -> str:
        """A prefix that would fit two servers goes only to one that has exactly that name."""
        if (prefix := readable_prefix(server.name)) == server.name:
            return prefix
        others = (name for name in self._hub.servers if name != server.name)
        return "" if prefix in map(readable_prefix, others) else prefix

    def offers(self, options: ChatOptions, known: Collection[str] = ()) -> dict[str, OfferedTool]:
        """A chat's tools by API name. They are sorted, so that the prompt cache holds.

        `known` has the names that the chat already uses, which its tools keep.
        """
        off = set(options.tools_off)
        items = (
            _as_known(item, known)
            for server in self._servers_on(options)
            for name, item in sorted(self.offered_by(server).offers.items())
            if (server.name, name) not in off
        )
        return {item.definition["name"]: item for item in items}

    def find(self, options: ChatOptions, server: str, tool: str) -> OfferedTool | None:
        """One of `offers`, by the server's own name for it."""
        named = (found for found in self._servers_on(options) if found.name == server)
        if (server, tool) in options.tools_off or not (found := next(named, None)):
            return None
        return self.offered_by(found).offers.get(tool)

    def tool_named(self, name: str) -> Tool | None:
        """The tool that Claude knows by this name."""
        offered = map(self.offered_by, self._hub.in_chat(self._chat).servers.values())
        items = (item for each in offered for item in each.offers.values())
        named = (item for item in items if _as_known(item, [name]).definition["name"] == name)
        return next((item.tool for item in named), None)

    def set_aside(self, item: OfferedTool, why: str) -> None:
        """Stop offering a tool until its server's catalog changes."""
        offered = self.of_server(item.tool.server)
        offered.offers.pop(item.tool.name, None)
        offered.set_aside[item.tool.name] = why

    def select(
        self,
        offers: dict[str, OfferedTool],
        options: ChatOptions,
        traits: Traits,
        tool_state: ToolState,
        *,
        has_pointers: bool,
    ) -> Selection:
        """`has_pointers` says that the chat tells Claude to read on in something."""
        settings, options = self.hosted.restrict(options)
        if left_out := superseded(offers) - tool_state.tools.keys():
            offers = {name: item for name, item in offers.items() if name not in left_out}
        searching = traits.uses("tool_search") and (
            len(offers) > DEFER_ABOVE or hosted_tools.TOOL_SEARCH["name"] in tool_state.tools
        )
        definitions = hosted_tools.definitions(settings, options.server_tools, traits)
        # The API takes no new tool while one of its own calls waits, as one may beside a long
        # result. A search can wait too, but Claude can then find a deferred tool.
        can_add_later = traits.inline_tools and not traits.tools_by_name and not definitions
        added = [addition(tool_state) for addition in self._additions]
        definitions += [definition for part in added for definition in part.definitions]
        held = tool_state.tools.get(READ_MORE["name"])
        may_need = offers or held or LOAD_SKILL in definitions
        is_loaded = held and not held.get("defer_loading")
        if has_pointers or is_loaded or (may_need and not can_add_later):
            definitions.append(READ_MORE)
        elif may_need and searching:
            definitions.append(READ_MORE | {"defer_loading": True})
        if self.hosted.runs_scripts(options):
            definitions.append(RUN_SCRIPT)
        if searching:
            definitions.append(hosted_tools.TOOL_SEARCH)
        deferred: dict[str, list[str]] = {}
        for name, item in offers.items():
            definition = as_held(item.definition, tool_state.tools.get(name))
            # A tool that the chat already has loaded stays so: changing it would cost the cache.
            if searching and tool_state.tools.get(name) != definition:
                definitions.append({**definition, "defer_loading": True})
                deferred.setdefault(item.tool.server, []).append(item.tool.name)
            else:
                definitions.append(definition)
        briefings = {key: text for part in added for key, text in part.briefings.items()}
        for server in self._servers_on(options):
            notes = [self._masker.mask(server.catalog.instructions.strip())]
            if names := deferred.get(server.name):
                some = ", ".join(names[:NAMES_IN_BRIEFING])
                # English: Claude reads this.
                notes.append(f"Tool search finds this server's {len(names)} tools, such as {some}.")
            if any(notes):
                briefings[server.name] = briefing(server.name, "\n".join(filter(None, notes)))
        return Selection(definitions, briefings)

    def _servers_on(self, options: ChatOptions) -> list[Server]:
        return [
            server
            for name, server in sorted(self._hub.in_chat(self._chat).servers.items())
            if server.status.state in ("ready", "starting", "idle")
            and name not in options.servers_off
        ]


def _as_known(item: OfferedTool, known: Collection[str]) -> OfferedTool:
    if known:
        name = api_name(item.tool.server, item.tool.name)
        if name in known and name != item.definition["name"]:
            return item._replace(definition=item.definition | {"name": name})
    return item
