"""Servers from other hosts' files and from bundles."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from doorsill.core.errors import ConfigError
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject, handles
from doorsill.core.messages.server_setup import (
    Bundle,
    BundleOffer,
    EditServer,
    FindImports,
    ImportPlan,
    ImportSource,
    InstallBundle,
    ReadBundle,
    ReadImport,
)
from doorsill.core.messages.servers import AddServer
from doorsill.core.text import one_line, sentences, visible
from doorsill.engine.servers.edit import ServerEditor
from doorsill.engine.servers.sync import ServerSync
from doorsill.policy.enforcement import Policy
from doorsill.servers.bundles import install
from doorsill.servers.bundles.stored_files import copy_stored
from doorsill.servers.config.launch_words import as_lines, variable_lines
from doorsill.servers.importing.plan import find_sources, free_name, plan_import


@dataclass
class ServerImports:
    """Handles the commands that import servers and install bundles."""

    sync: ServerSync
    editor: ServerEditor
    policy: Policy

    @handles(FindImports)
    async def find(self, command: FindImports) -> list[ImportSource]:
        return await asyncio.to_thread(
            find_sources, self.sync.file.read(), self.policy.refusal_to_add, every=command.every
        )

    @handles(ReadImport)
    async def read_import(self, command: ReadImport) -> ImportPlan:
        return await asyncio.to_thread(
            plan_import, Path(command.path), self.sync.file.read(), self.policy.refusal_to_add
        )

    @handles(ReadBundle)
    async def read_bundle(self, command: ReadBundle) -> BundleOffer:
        bundle = await asyncio.to_thread(install.inspect_bundle, Path(command.path))
        lines = [bundle.target, *variable_lines(bundle.env)]
        lines += [tr("Reads: {reads}", reads=", ".join(bundle.reads))] if bundle.reads else []
        launch = as_lines(lines)
        name, previous = self._name_and_previous(bundle)
        if not previous:
            return BundleOffer(bundle, name, launch)
        now = await asyncio.to_thread(install.current_settings, self.editor.bundles, previous)
        version, maker = (
            visible(one_line(str(previous["bundle"].get(key)))) for key in ("version", "maker")
        )
        notes = [
            tr(
                "It replaces version {version} by {maker}, and gets its settings, secrets and "
                "files.",
                version=version,
                maker=maker,
            )
        ]
        if maker != bundle.maker:
            notes.append(
                tr("The maker is not the same. If you did not expect that, do not update.")
            )
        if not now.complete:
            notes.append(
                tr("Your other changes to its command or its variables are not carried over.")
            )
        form = _starting_from(bundle.form, now.settings)
        return BundleOffer(replace(bundle, form=form), name, launch, tuple(notes))

    @handles(InstallBundle)
    async def install(self, command: InstallBundle) -> None:
        # A cancelled install would leave files behind that no entry names.
        await asyncio.shield(self._install(command))

    async def _install(self, command: InstallBundle) -> None:
        path, folder = Path(command.path), self.editor.bundles
        name, previous = self._name_and_previous(
            await asyncio.to_thread(install.inspect_bundle, path)
        )
        if name != command.name:
            raise ConfigError(tr("Your servers have changed since it was shown. Open it again."))
        entry, secrets = await asyncio.to_thread(
            install.install_bundle,
            path,
            folder,
            command.values,
            digest=command.digest,
            previous=previous,
        )
        try:
            if previous:
                await self.sync.stop(name)
                if old := install.unpacked_folder(folder, previous):
                    await asyncio.to_thread(copy_stored, old, folder / entry["bundle"]["folder"])
                await self.editor.edit(EditServer(name, name, previous, entry, secrets))
            else:
                await self.editor.add(AddServer(name, entry, secrets))
        finally:
            self.sync.refresh()
            in_use = self.editor.raw_or_empty(name).get("bundle")
            for each in (entry, previous):
                if each and (not in_use or each["bundle"]["folder"] != in_use.get("folder")):
                    await asyncio.to_thread(install.remove_bundle, folder, each)

    def _name_and_previous(self, bundle: Bundle) -> tuple[str, JsonObject | None]:
        """The name for its server, and the entry that it updates."""
        names = self.sync.file.read()
        for name in names:
            match raw := self.editor.raw_or_empty(name):
                case {"bundle": {"folder": str(folder)}}:
                    if folder.rpartition("-")[0] == bundle.name:
                        return name, raw
        return free_name(bundle.name, names), None


def _starting_from(form: JsonObject, saved: dict[str, list[str]]) -> JsonObject:
    """A bundle's form with the saved settings as defaults. A saved secret need not be retyped."""
    properties, required = dict(form.get("properties", {})), list(form.get("required", ()))
    for key, texts in saved.items():
        if not (schema := properties.get(key)):
            continue
        if not texts:
            properties[key] = {word: value for word, value in schema.items() if word != "default"}
        elif schema.get("writeOnly"):
            about = sentences(schema["description"], tr("Leave it empty to keep the saved one."))
            properties[key] = schema | {"description": about}
            required = [name for name in required if name != key]
        else:
            kind = {"number": int | float, "boolean": bool}.get(schema["type"], str)
            with suppress(msgspec.ValidationError):  # The setting is now of another type.
                one = msgspec.convert(texts[0], kind, strict=False)
                properties[key] = schema | {"default": texts if "items" in schema else one}
    return form | {"properties": properties, "required": required}
