"""The route to Claude, its key and headers, and the client that carries them."""

import asyncio
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from msgspec.json import encode
from msgspec.structs import replace

from doorsill.claude.routes.choice import (
    check_header,
    is_workspace_id,
    key_in_environment,
    route_of,
)
from doorsill.claude.routes.route import Route
from doorsill.consent.masking import Masker
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.secret_names import is_secret_name, variable_name
from doorsill.core.language import tr
from doorsill.core.messages.account import (
    KEY_PAGE,
    Account,
    AccountChanged,
    ForgetKey,
    GetAccount,
    KeySaved,
    KeySource,
    SaveHeaders,
    SaveKey,
    WorkspaceQuestion,
)
from doorsill.core.messages.base import FrontEnd, handles
from doorsill.core.messages.settings import ChangeSettings, Settings
from doorsill.core.sdk_loading import load
from doorsill.engine.models import AvailableModels
from doorsill.engine.settings import CurrentSettings
from doorsill.storage.database import Database
from doorsill.storage.secrets import Secrets
from doorsill.storage.settings_file import settings_with

if TYPE_CHECKING:
    from doorsill.claude.client import Client

KEY_NAME = "ANTHROPIC_API_KEY"  # in the keyring, for every provider
_LOGIN = re.compile(r"(?:[^:]*://)?+[^:]*:(?P<password>.+)@")
_VARIABLE = re.compile(r"\$\{(\w+)\}")


class NoKey(ConfigError):
    def __init__(self, variable: str = KEY_NAME) -> None:
        text = tr(
            "There is no API key yet. Enter one under File > API key, or set {variable}.",
            variable=variable,
        )
        where = tr("You can get one at {address}", address=KEY_PAGE)
        super().__init__(f"{text} {where}" if variable == KEY_NAME else text)


class _Key(NamedTuple):
    value: str
    source: KeySource
    variable: str


@dataclass
class _WorkspacePrompt:
    """Asks the user for the workspace, and saves the one that the API accepts."""

    settings: CurrentSettings
    front: FrontEnd

    async def ask(self, problem: str) -> str:
        if self.settings.policy.owner_of_lock("workspace_id"):
            return ""
        while True:
            answer = (await self.front.request(WorkspaceQuestion(problem))).strip(" \t\n\"'")
            if not answer or is_workspace_id(answer):
                return answer
            problem = tr("A workspace ID has only letters, digits and underscores.")

    async def accept(self, workspace: str) -> None:
        await self.settings.change(ChangeSettings({"workspace_id": workspace}))


@dataclass
class Accounts:
    """Finds the route and the key in use, and caches their client."""

    settings: CurrentSettings
    secrets: Secrets
    database: Database
    masker: Masker
    front: FrontEnd
    _clients: dict[tuple[str, bytes, str], "Client"] = field(default_factory=dict)
    _connecting: asyncio.Lock = field(default_factory=asyncio.Lock)
    _announced: Route | None = None
    _announcing: asyncio.Task[None] | None = None
    _awaits_settings: bool = False  # A faulty settings.toml kept the account from being announced.

    def __post_init__(self) -> None:
        self.models = AvailableModels(self.settings, self.database, self.front, self.client)
        for name in (*Route.key_variables, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
            self.masker.hold(os.environ.get(name, "").strip())
        for line in os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines():
            self._hold_header(*line.partition(":")[::2])
        # Local servers inherit the proxy's password, and may print it in a result.
        for name, value in os.environ.items():
            if name.upper().endswith(("_PROXY", "_BASE_URL")):
                self._hold_password(value)
        self.settings.after_change = self._follow_settings

    async def announce(self) -> Account:
        try:
            self._announced = route = self.settings.route()
        except ConfigError:
            self._awaits_settings = True
            raise
        _, source, variable = await self._key(route)
        with suppress(ConfigError):  # This makes their secrets known to the masker.
            await self._with_header_values(route)
        problem = self.secrets.problem
        account = Account(
            source, route.origin, problem, route.provider, variable, route.lacks, route.origins
        )
        self.front.emit(AccountChanged(account))
        return account

    async def client(self) -> "Client":
        """Raises `NoKey`, or another error that says what is missing. It may load the SDK."""
        route = self.settings.route()
        key = await self._key(route)
        if key.source == "none":
            raise NoKey(key.variable)
        return await self._client_for(route, key.value)

    async def close(self) -> None:
        if self._announcing:
            self._announcing.cancel()
        for client in self._clients.values():
            await client.close()

    @handles(GetAccount)
    async def get_account(self, _: GetAccount) -> Account:
        return await self.announce()

    @handles(SaveKey)
    async def save_key(self, command: SaveKey) -> Account:
        before = self.settings.current()
        route = route_of(settings_with(before, self.settings.policy.unlocked(command.settings)))
        typed = key = command.key.strip().strip("\"'")
        if command.settings and not typed:
            key, source, variable = await self._key(route)
            if source == "none":
                raise ConfigError(tr("Paste a key first, or set {variable}.", variable=variable))
        elif not route.key_variables:
            raise ConfigError(tr("This provider takes no API key. It uses your cloud credentials."))
        else:
            _check_key(typed)
        tested = await self.models.try_key(route, await self._client_for(route, key))
        if typed:
            await self.secrets.set(key_scope(route), KEY_NAME, typed)
        # An unchanged value is not written, since the workspace may have been found meanwhile.
        if changed := {k: v for k, v in command.settings.items() if v != getattr(before, k)}:
            self._announced = None  # It is announced below.
            await self.settings.change(ChangeSettings(changed))
        account = await self.announce()
        if not command.quiet:
            self.front.emit(KeySaved(tested, account.key_source))
        return account

    @handles(ForgetKey)
    async def forget_key(self, _: ForgetKey) -> None:
        await self.secrets.delete(key_scope(self.settings.route()), KEY_NAME)
        await self.announce()

    @handles(SaveHeaders)
    async def save_headers(self, command: SaveHeaders) -> dict[str, str]:
        self.settings.policy.unlocked({"custom_headers": command.headers})
        scope, written = key_scope(self.settings.route()), dict(command.headers)
        before = header_variables(self.settings.current().custom_headers)
        for name, value in written.items():
            check_header(name, value)
        for name, value in written.items():
            if value and is_secret_name(name) and not _VARIABLE.search(value):
                self._hold_header(name, value)
                variable = f"HEADER_{variable_name(name)}"
                await self.secrets.set(scope, variable, value)
                written[name] = f"${{{variable}}}"
        await self.settings.change(ChangeSettings({"custom_headers": written or None}))
        for variable in before - header_variables(written) - {KEY_NAME}:
            await self.secrets.delete(scope, variable)
        return written

    def _follow_settings(self, settings: Settings) -> None:
        async def announce() -> None:
            with suppress(DoorsillError):
                await self.announce()

        with suppress(ConfigError):  # The next request says what is wrong.
            route, before = route_of(settings), self._announced
            moved = before and (route.provider, route.origin) != (before.provider, before.origin)
            if moved or self._awaits_settings:
                self._announced, self._awaits_settings = route, False
                self._announcing = asyncio.create_task(announce())

    async def _key(self, route: Route) -> _Key:
        variable, key = key_in_environment(route)
        if key:
            self.masker.hold(key)
            return _Key(key, "environment", variable)
        variable = next(iter(route.key_variables), "")
        if variable and (stored := await self.secrets.get(key_scope(route), KEY_NAME)):
            self.masker.hold(stored)
            return _Key(stored, "memory" if self.secrets.problem else "keyring", variable)
        return _Key("", "none" if route.needs_key else "cloud", variable)

    async def _with_header_values(self, route: Route) -> Route:
        """Fill each `${NAME}` from the environment, and then from this origin's keyring entry."""
        values = {}
        for variable in sorted(header_variables(route.headers)):
            value = os.environ.get(variable) or await self.secrets.get(key_scope(route), variable)
            if not value:
                raise ConfigError(
                    tr(
                        "A custom header needs {variable}, and none is kept for {origin}. Enter "
                        "the header again in Settings, remove it, or set that variable.",
                        variable=variable,
                        origin=route.origin,
                    )
                )
            values[variable] = value.strip()
            self.masker.hold(values[variable])
        headers = {
            name: _VARIABLE.sub(lambda found: values[found[1]], value).strip()
            for name, value in route.headers.items()
        }
        for name, value in headers.items():
            check_header(name, value)
            self._hold_header(name, value)
        return replace(route, headers=headers)

    def _hold_password(self, address: str) -> None:
        if login := _LOGIN.match(address):
            self.masker.hold(login["password"])

    def _hold_header(self, name: str, value: str) -> None:
        if is_secret_name(name.strip()):
            self.masker.hold(value.strip().rpartition(" ")[2])  # without a word such as `Bearer`

    async def _client_for(self, route: Route, key: str) -> "Client":
        if key or route.needs_key:
            _check_key(key)
        route = await self._with_header_values(route)
        self._hold_password(route.address)
        identity = (route.provider, encode(route), key)
        await load("doorsill.claude.client")
        async with self._connecting:
            if identity not in self._clients:
                from doorsill.claude.client import Client

                prompt = _WorkspacePrompt(self.settings, self.front)
                self._clients[identity] = await asyncio.to_thread(Client, route, key, prompt)
        return self._clients[identity]


def key_scope(route: Route) -> str:
    return f"api:{route.origin}"


def header_variables(headers: dict[str, str]) -> set[str]:
    return {name for value in headers.values() for name in _VARIABLE.findall(value)}


def _check_key(key: str) -> None:
    if not (key and key.isascii() and key.isprintable()) or " " in key:
        raise ConfigError(
            tr(
                "The API key is empty, or holds a space or a character that no key has. Copy it "
                "again."
            )
        )
