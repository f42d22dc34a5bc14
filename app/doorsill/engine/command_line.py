"""Handlers for the commands that only the command line sends."""

from contextlib import suppress
from dataclasses import dataclass

from doorsill.consent.masking import mask_keys
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.language import tr
from doorsill.core.messages import command_line as messages
from doorsill.core.messages.base import FrontEnd, JsonObject, Trouble, handles
from doorsill.core.messages.exports import RenderChat
from doorsill.core.messages.servers import ServerStatus
from doorsill.engine.account import Accounts, NoKey
from doorsill.engine.calls.gate import Gate
from doorsill.engine.chats.export import ChatExports
from doorsill.engine.servers.browse import CatalogCommands
from doorsill.engine.servers.log import LogBuffer
from doorsill.engine.servers.secrets import HeldSecrets
from doorsill.engine.servers.sync import ServerSync, no_such_server
from doorsill.servers.hub import Hub
from doorsill.storage.calls import CallStore
from doorsill.storage.chats import ChatStore
from doorsill.storage.errors import StorageError

HISTORY_LENGTH = 200


@dataclass
class CommandLineCommands:
    front: FrontEnd
    accounts: Accounts
    secrets: HeldSecrets
    servers: ServerSync
    hub: Hub
    log: LogBuffer
    catalogs: CatalogCommands
    gate: Gate
    calls: CallStore
    exports: ChatExports

    @handles(messages.StartServers)
    async def start_servers(self, command: messages.StartServers) -> None:
        self.log.tracing, self.servers.only = command.trace, command.only
        self.servers.only_project = command.project
        self.servers.off_in_chat = command.off_in_chat
        self.servers.reload()
        if self.servers.problem and command.only != ():
            raise ConfigError(self.servers.problem)
        for name in set(command.only or ()) - set(self.servers.configured):
            raise no_such_server(name, self.servers.configured)
        for name in command.only or () if command.off_in_chat is not None else ():
            self._check_offered(name, command.project)
        with suppress(StorageError):
            self.calls.delete_expired()

    @handles(messages.AwaitServers)
    async def await_servers(self, _: messages.AwaitServers) -> tuple[ServerStatus, ...]:
        for server in self.hub.servers.values():
            server.wake()
        await self.hub.settle()
        return self.servers.statuses()

    @handles(messages.ListServerNames)
    async def server_names(self, _: messages.ListServerNames) -> list[str]:
        return self.servers.configured

    @handles(messages.GatherSecrets)
    async def gather_secrets(self, command: messages.GatherSecrets) -> None:
        if command.need_key and (account := await self.accounts.announce()).key_source == "none":
            if problem := account.keyring_problem:
                raise ConfigError(
                    tr(
                        "There is no API key that this run can read. {problem} A scheduled job "
                        "often cannot reach the keyring, so set {key_variable} for it.",
                        problem=problem,
                        key_variable=account.key_variable,
                    )
                )
            raise NoKey(account.key_variable)
        await self.secrets.gather()

    @handles(messages.MaskTexts)
    async def mask_texts(self, command: messages.MaskTexts) -> tuple[str, ...]:
        await self.secrets.gather()
        return tuple(map(self.secrets.masker.mask, command.texts))

    @handles(messages.ListRecentPrompts)
    async def recent_prompts(self, _: messages.ListRecentPrompts) -> list[str]:
        await self.secrets.gather()
        prompts = ChatStore(self.servers.database).recent_prompts(HISTORY_LENGTH)
        return mask_keys(self.secrets.masker.mask(prompts))

    @handles(messages.GetRawResult)
    async def raw_result(self, command: messages.GetRawResult) -> tuple[JsonObject, bool]:
        await self.secrets.gather()
        asked = command.call
        outcome = await self.gate.by_hand(asked.server, asked.tool, asked.arguments)
        if outcome.result is None:
            raise (ConfigError if outcome.misuse else DoorsillError)(outcome.call.detail)
        return outcome.result, outcome.call.state == "done"

    @handles(messages.GetRawPrompt)
    async def raw_prompt(self, command: messages.GetRawPrompt) -> JsonObject:
        return await self.catalogs.fetch_prompt(command.prompt)

    @handles(messages.GetChatFile)
    async def chat_file(self, command: messages.GetChatFile) -> bytes:
        if problem := self.servers.problem:
            self.front.emit(
                Trouble(tr("Servers' secrets may not all be masked: {problem}", problem=problem))
            )
        render = RenderChat(command.chat, command.format, language=command.language)
        return await self.exports.render(render)

    def _check_offered(self, name: str, project: str) -> None:
        """A server that the user named for a chat must not be left out in silence."""
        if name not in self.hub.servers:
            raise ConfigError(
                tr(
                    "{name} is not in this project. Add it with “doorsill projects edit”.",
                    name=name,
                )
                if project
                else tr("{name} belongs to a project. Name that project with --project.", name=name)
            )
        if (entry := self.hub.servers[name].entry) and entry.disabled:
            raise ConfigError(
                tr("{name} is switched off. Switch it on, on the Servers page.", name=name)
            )
