"""Which tools and servers are switched on in each chat, even an unsaved one."""

from typing import NamedTuple

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from doorsill.core.formats.account_words import not_offered
from doorsill.core.language import tr, tr_in, translated
from doorsill.core.messages.account import AccountChanged
from doorsill.core.messages.chats import ChatOptions, ChatOptionsChanged, SetChatOptions
from doorsill.core.messages.rules import ListDeniedHostedTools, RulesChanged
from doorsill.core.messages.servers import ServerRenamed, ServersChanged
from doorsill.core.messages.settings import ChangeSettings, SettingsChanged
from doorsill.desktop.composer.outbox import Outbox
from doorsill.desktop.context import Context
from doorsill.desktop.state import NEW_CHAT, WindowState


class ServerTool(NamedTuple):
    """How the window names a tool that runs at Anthropic, such as web search."""

    title: str
    short: str
    icon: str


SCRIPTS = "scripts"
SERVER_TOOLS = {
    "web_search": ServerTool(tr("Web search"), tr_in("tool", "Search"), "search"),
    "web_fetch": ServerTool(tr("Web fetch"), tr("Fetch"), "globe"),
    "code_execution": ServerTool(tr("Code execution"), tr("Code"), "play"),
}


class ToolSwitches(QObject):
    """`options` are those of the chat that was last shown."""

    changed = Signal()

    def __init__(self, context: Context, state: WindowState, outbox: Outbox) -> None:
        super().__init__(outbox)
        self._engine = context.engine
        self._reader = context.reader
        self._state = state
        self._outbox = outbox
        self._chat = NEW_CHAT
        self._unsaved: dict[str, ChatOptions] = {}
        self._unstored: set[str] = set()  # new chats whose first prompt is on its way
        self._denied: list[str] = []
        self.options = ChatOptions()
        outbox.answered.connect(self._prompt_answered)
        # A changed default also changes the options of stored chats.
        self._engine.on(SettingsChanged, lambda _: self.show_chat(self._chat), self)
        self._engine.on(ChatOptionsChanged, lambda _: self.show_chat(self._chat), self)
        self._engine.on(AccountChanged, lambda _: self.changed.emit(), self)
        self._engine.on(SettingsChanged, lambda _: self.check_rules(), self)
        self._engine.on(RulesChanged, lambda _: self.check_rules(), self)
        self._engine.on(ServerRenamed, self._follow_rename, self)
        # Another process may have renamed a server, which changes the stored options.
        self._engine.on(ServersChanged, lambda _: self.show_chat(self._chat), self)

    def show_chat(self, chat: str) -> None:
        self._chat = chat
        if chat == NEW_CHAT:
            self.options = self._state.saved.new_chat_options
        else:
            self.options = self._unsaved.get(chat) or self._reader.options(chat)
        self.changed.emit()

    def check_rules(self) -> None:
        """Learn which tools a deny rule keeps off, so that none of them is shown as on."""

        def learn(denied: list[str]) -> None:
            if denied != self._denied:
                self._denied = denied
                self.changed.emit()

        self._engine.send(ListDeniedHostedTools(), learn, lambda _: None, owner=self)

    def move_to_new_chat(self, chat: str) -> ChatOptions:
        """The new chat's options go with its first prompt, to the chat with this id."""
        self._unstored.add(chat)
        self._unsaved[chat] = self._state.saved.new_chat_options
        return self._unsaved[chat]

    def is_default(self, name: str) -> bool:
        return bool(getattr(self._engine.settings, name).enabled)

    def owner_of_lock(self, name: str) -> str:
        return self._engine.owner_of_lock(f"{name}.enabled")

    def is_on(self, name: str) -> bool:
        chosen = self.options.server_tools.get(name, self.is_default(name))
        return chosen and not self._absence(name)

    def _absence(self, name: str) -> str:
        """Why the policy, a rule or the provider does not offer the tool, if one does not."""
        if (owner := self.owner_of_lock(name)) and not self.is_default(name):
            if name == SCRIPTS:
                return tr("Scripts are locked off by {owner}.", owner=translated(owner))
            return tr(
                "{title} is locked off by {owner}.",
                title=SERVER_TOOLS[name].title,
                owner=translated(owner),
            )
        if name in self._denied:
            return tr(
                "{title} is denied by a rule on the Permissions page.",
                title=SERVER_TOOLS[name].title,
            )
        event = self._engine.latest(AccountChanged)
        lacking = [feature for feature in event.account.lacks if feature == name] if event else []
        return not_offered(event.account.provider, lacking) if event and lacking else ""

    def objection(self, name: str) -> str:
        if name == "code_execution" and self._engine.settings.zero_data_retention:
            return tr(
                "Zero data retention rules out code execution, which stores data at Anthropic."
            )
        return self._absence(name)

    def turn(self, name: str, on: bool) -> None:
        # A tool that is on by default stores no choice, so turning the default off reaches it.
        self._choose(name, None if on and self.is_default(name) else on)

    def turn_default(self, name: str, on: bool) -> None:
        if self._chat == NEW_CHAT:
            self._choose(name, None)
        self._engine.send(ChangeSettings({f"{name}.enabled": on}), failed=self._fail, owner=self)

    def toggle_server(self, server: str) -> None:
        off = set(self.options.servers_off) ^ {server}
        self._change(replace(self.options, servers_off=tuple(sorted(off))))

    def toggle_tool(self, server: str, tool: str) -> None:
        off = set(self.options.tools_off) ^ {(server, tool)}
        self._change(replace(self.options, tools_off=tuple(sorted(off))))

    def _choose(self, name: str, on: bool | None) -> None:
        chosen = {key: value for key, value in self.options.server_tools.items() if key != name}
        self._change(
            replace(self.options, server_tools=chosen | ({} if on is None else {name: on}))
        )

    def _change(self, options: ChatOptions) -> None:
        if self._chat == NEW_CHAT:
            self._keep_for_new_chat(options)
        else:
            self._unsaved[self._chat] = options
            if not self._outbox.is_sending(self._chat):
                self._save(self._chat)
        self.show_chat(self._chat)

    def _follow_rename(self, event: ServerRenamed) -> None:
        options = self._state.saved.new_chat_options
        self._keep_for_new_chat(options.after_rename(event.old, event.new))
        self.show_chat(self._chat)

    def _keep_for_new_chat(self, options: ChatOptions) -> None:
        self._state.saved.new_chat_options = options
        self._state.save_soon()

    def _save(self, chat: str) -> None:
        options = self._unsaved[chat]

        def settled(reason: str | None) -> None:
            if self._unsaved.get(chat) is options:
                del self._unsaved[chat]
            if reason:
                self._fail(reason)

        self._engine.send(SetChatOptions(chat, options), settled, settled, owner=self)

    def _fail(self, reason: str) -> None:
        self._engine.failed.emit(reason)
        self.show_chat(self._chat)

    def _prompt_answered(self, chat: str) -> None:
        stored = self._reader.chat(chat) is not None
        if chat in self._unstored:
            self._unstored.remove(chat)
            self._keep_for_new_chat(ChatOptions() if stored else self._unsaved.pop(chat))
        if chat in self._unsaved and self._unsaved[chat] != self._reader.options(chat):
            self._save(chat)
        else:
            self._unsaved.pop(chat, None)
        self.show_chat(self._chat)
