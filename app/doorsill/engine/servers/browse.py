"""The commands that look into a server: its catalog, resources and prompts, and signing in."""

from dataclasses import dataclass

from msgspec.structs import replace

from doorsill.consent.masking import Masker
from doorsill.core.formats.content import content_of
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject, handles
from doorsill.core.messages.command_line import GetWorkarounds
from doorsill.core.messages.resources import (
    Complete,
    FilledPrompt,
    FollowResource,
    GetOffer,
    GetPrompt,
    SignIn,
    SignOut,
)
from doorsill.core.messages.servers import Catalog, GetCatalog
from doorsill.engine.calls.offered import ToolOffers
from doorsill.servers.hub import Hub
from doorsill.storage.audit import AuditLog
from doorsill.storage.calls import CallStore


@dataclass
class CatalogCommands:
    hub: Hub
    offers: ToolOffers
    calls: CallStore
    audit: AuditLog
    masker: Masker

    @handles(GetCatalog)
    async def catalog(self, command: GetCatalog) -> Catalog:
        await (server := self.hub.in_project(command.project).get(command.server)).ready()
        offered = self.offers.offered_by(server)
        tools = offered.catalog.tools
        if command.brief:
            tools = tuple(
                replace(tool, definition={"description": tool.description})
                for tool in tools
                if tool.is_for("model")
            )
        return replace(offered.catalog, tools=tools, skills=None, set_aside=offered.set_aside)

    @handles(GetWorkarounds)
    async def workarounds(self, command: GetWorkarounds) -> JsonObject:
        """What was worked around for a server, and the tools for which that was not possible."""
        offered = self.offers.of_server(command.server)
        logged = self.hub.get(command.server).log.workarounds
        workarounds = [text for text, kind in logged.items() if kind != "set-aside"]
        for name, offer in offered.offers.items():
            if not offer.definition["name"].endswith(name):
                workarounds.append(
                    tr(
                        "Claude knows the tool {name} as {alias}.",
                        name=name,
                        alias=offer.definition["name"],
                    )
                )
            if _outline(offer.definition["input_schema"]) != _outline(offer.tool.schema):
                workarounds.append(
                    tr("The schema of the tool {name} is rewritten for Claude.", name=name)
                )
        return self.masker.mask({"mended": workarounds, "set_aside": offered.set_aside})

    @handles(GetOffer)
    async def offer(self, command: GetOffer) -> JsonObject | None:
        offer = self.offers.of_server(command.server).offers.get(command.tool)
        return offer.definition if offer else None

    async def fetch_prompt(self, command: GetPrompt) -> JsonObject:
        """Fetch and audit a prompt, and return the result in MCP's own spelling."""
        server = self.hub.in_project(command.project).get(command.server)
        arguments = self.masker.mask(command.arguments)
        record = self.audit.record(
            "prompt", server.name, command.name, arguments, decided_by="user"
        )
        with self.audit.concluding(record):
            result = await server.get_prompt(command.name, command.arguments)
        return self.masker.mask(result)

    @handles(GetPrompt)
    async def prompt(self, command: GetPrompt) -> FilledPrompt:
        messages = (await self.fetch_prompt(command))["messages"]
        # The prompt becomes one message from the user, who can read and edit every word.
        has_replies = any(message["role"] != "user" for message in messages)
        texts, attachments = [], []
        for message in messages:
            block = message["content"]
            if block["type"] == "text":
                speaker = f"{message['role'].capitalize()}: " if has_replies else ""
                texts.append(speaker + block["text"])
            else:
                attachments.append(content_of(block))
        return FilledPrompt("\n\n".join(texts), self.calls.store(None, attachments))

    @handles(Complete)
    async def complete(self, command: Complete) -> list[str]:
        server = self.hub.in_project(command.project).get(command.server)
        return await server.complete(command.ref, command.argument, command.value, command.context)

    @handles(FollowResource)
    async def follow(self, command: FollowResource) -> None:
        await self.hub.get(command.server).follow(command.uri, command.following)

    @handles(SignIn)
    async def sign_in(self, command: SignIn) -> None:
        await self.hub.get(command.server).sign_in()

    @handles(SignOut)
    async def sign_out(self, command: SignOut) -> None:
        await self.hub.get(command.server).sign_out()


def _outline(schema: JsonObject) -> JsonObject:
    """A schema without what may be added or dropped with no change of meaning."""
    return {k: value for k, value in schema.items() if value and k not in ("$schema", "type")}
