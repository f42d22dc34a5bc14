"""The commands that list, install and remove add-ons, and that check a server's runtimes."""

import asyncio
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from doorsill.addons.catalog import ADDONS, Addon, addon_named, addon_with
from doorsill.addons.store import RECEIPT
from doorsill.addons.tools import run_tool
from doorsill.addons.versions import in_range
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.server_entry import parse_entry
from doorsill.core.language import tr
from doorsill.core.messages.addons import (
    AddonProgress,
    AddonsChanged,
    AddonStatus,
    CancelInstall,
    CheckRuntimes,
    InstallAddons,
    ListAddons,
    MissingRuntimes,
    RemoveAddon,
)
from doorsill.core.messages.base import FrontEnd, handles
from doorsill.core.messages.pages import VIEWER_ADDON
from doorsill.core.sdk_loading import load
from doorsill.core.text import one_line, visible
from doorsill.servers.process.install_advice import how_to_install
from doorsill.servers.process.launch import child_environment
from doorsill.servers.process.runtimes import CommandFinder, commands_needed

_PROGRESS_SECONDS = 0.1
_VERSION_SECONDS = 10


@dataclass
class AddonCommands:
    finder: CommandFinder
    front: FrontEnd
    restart_failed_servers: Callable[[], None]
    announce_viewer: Callable[[], None]
    _installing: dict[asyncio.Task[None], tuple[str, ...]] = field(default_factory=dict)
    _progress: dict[str, AddonProgress] = field(default_factory=dict)

    @handles(ListAddons)
    async def list_addons(self, command: ListAddons) -> list[AddonStatus]:
        addons = [addon_named(name) for name in command.names or ADDONS]
        await asyncio.to_thread(self.finder.addons.sweep_all)
        return list(await asyncio.gather(*map(self._status, addons)))

    @handles(InstallAddons)
    async def install(self, command: InstallAddons) -> None:
        task = asyncio.ensure_future(self._install(command.names))
        self._installing[task] = command.names
        try:
            await task
        except asyncio.CancelledError:
            if (own := asyncio.current_task()) and own.cancelling():
                raise
        finally:
            del self._installing[task]
            self.finder.addons.activate_installed()
            self.front.emit(AddonsChanged(command.names))

    @handles(CancelInstall)
    async def cancel(self, command: CancelInstall) -> None:
        for task, names in self._installing.items():
            if command.name in names and not task.cancelling():
                task.cancel()

    async def _install(self, names: tuple[str, ...]) -> None:
        await load("doorsill.addons.install")
        from doorsill.addons.install import install

        told = float("-inf")

        def tell(name: str, fetched: int, total: int) -> None:
            nonlocal told
            if fetched in (0, total) or time.monotonic() - told > _PROGRESS_SECONDS:
                told = time.monotonic()
                self._progress[name] = AddonProgress(name, fetched, total)
                self.front.emit(self._progress[name])

        has_new_runtime = False
        try:
            for name in names:
                await install(self.finder.addons, name, partial(tell, name))
                has_new_runtime |= bool(ADDONS[name].commands)
                if name == VIEWER_ADDON:
                    self.announce_viewer()
        finally:
            for name in names:
                self._progress.pop(name, None)
            if has_new_runtime:
                self.restart_failed_servers()

    @handles(RemoveAddon)
    async def remove(self, command: RemoveAddon) -> None:
        await asyncio.to_thread(self.finder.addons.remove, command.name)
        self.front.emit(AddonsChanged((command.name,)))

    @handles(CheckRuntimes)
    async def check(self, command: CheckRuntimes) -> MissingRuntimes:
        needs: dict[str, str] = {}
        for entry in command.entries:
            with suppress(ConfigError):  # An entry's own faults are reported when it is saved.
                needs |= dict.fromkeys(commands_needed(parse_entry(entry), command.error), "")
        needs |= {name: wanted for name, wanted in command.runtimes.items() if addon_with(name)}
        addons: dict[str, AddonStatus] = {}
        problems = []
        for name, program in zip(needs, await asyncio.gather(*map(self._find, needs)), strict=True):
            addon = addon_with(name)
            if program:
                version = await _version_of(program) if needs[name] else ""
            elif addon:
                status = addons[addon.name] = await self._status(addon)
                version = status.version if name == "node" else ""
            else:
                advice = how_to_install(name, sys.platform) or tr(
                    "Install it, or give its whole path."
                )
                problems.append(
                    tr(
                        "The command {name} was not found. {advice}",
                        name=visible(name),
                        advice=advice,
                    )
                )
                continue
            if version and not in_range(version, needs[name]):
                wanted = visible(one_line(needs[name]))
                problems.append(
                    tr(
                        "This server asks for {name} {wanted}, but {program} is version "
                        "{version}. It may not start until you install a version that fits.",
                        name=name,
                        wanted=wanted,
                        program=program,
                        version=version,
                    )
                    if program
                    else tr(
                        "This server asks for {name} {wanted}, but the add-on is version "
                        "{version}. It may not start until you install a version that fits.",
                        name=name,
                        wanted=wanted,
                        version=version,
                    )
                )
        return MissingRuntimes(tuple(addons.values()), tuple(problems))

    async def _find(self, command: str, *, own: bool = False) -> str:
        locate = self.finder.locate_own if own else self.finder.locate
        with suppress(ConfigError):
            return (await locate(command, child_environment(os.environ, {}), Path.home()))[0]
        return ""

    async def _status(self, addon: Addon) -> AddonStatus:
        store = self.finder.addons
        pin, folder = store.pins.addons.get(addon.name), store.on_disk(addon.name)
        if addon.module:
            origin = store.activate(addon.name)
            own_copy = origin is not None and not origin.is_relative_to(store.root)
        else:
            found = await asyncio.gather(*(self._find(c, own=True) for c in addon.commands))
            own_copy = all(found)
        sources = {"conda-forge": pin.packages, "PyPI": pin.wheels} if pin else {}
        return AddonStatus(
            addon.name,
            addon.title,
            addon.purpose,
            "absent" if not folder else "installed" if store.is_current(folder) else "outdated",
            version=pin.version if pin else "",
            size=pin.size if pin else 0,
            sources=tuple(source for source, files in sources.items() if files),
            installed_version=(folder / RECEIPT).read_text(errors="replace") if folder else "",
            folder=str(folder or ""),
            own_copy=own_copy,
            usable=own_copy or store.usable(addon.name) is not None,
            obstacle=store.obstacle(addon.name),
            commands=addon.commands,
            progress=self._progress.get(addon.name),
        )


async def _version_of(program: str) -> str:
    """What one of the well-known runtimes gives as its version, or "" if it gives none."""
    env = child_environment(os.environ, {})
    with suppress(DoorsillError, OSError, TimeoutError):
        async with asyncio.timeout(_VERSION_SECONDS):
            said = await run_tool(program, program, "--version", env=env)
        return found[0] if (found := re.search(r"\d{1,9}(\.\d{1,9})+", said)) else ""
    return ""
