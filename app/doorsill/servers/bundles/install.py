"""Installing .mcpb bundles. These functions block, so the engine runs them in a thread.

Each install gets a new folder. To update, install with the old entry as `previous`, copy what the
server stored, save the new entry, then remove the old one: a failure at any step leaves a version
that works.
"""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from doorsill.core.errors import ConfigError
from doorsill.core.formats.config_text import check_plain, naming, quoted, read_text
from doorsill.core.formats.server_entry import describe, parse_entry
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.server_setup import Bundle
from doorsill.core.text import one_line, visible
from doorsill.servers.bundles.archive import Archive, open_archive
from doorsill.servers.bundles.manifest import (
    SETTING,
    Manifest,
    apply_settings,
    fill_in,
    parse_manifest,
)
from doorsill.servers.bundles.stored_files import record_shipped
from doorsill.servers.config.variables import map_texts, names_read, secret_name
from doorsill.servers.json_values import as_list, part

SettingTexts = dict[str, list[str]]


class BundleSettings(NamedTuple):
    """An installed bundle's settings, as read back from its entry."""

    settings: SettingTexts
    own_env: dict[str, str]  # variables that the user added
    complete: bool  # False if the entry has changes that neither of those can express


def read_back(
    manifest: Manifest, launch: JsonObject, folder: Path, saved: SettingTexts, raw: JsonObject
) -> BundleSettings:
    entry, made = parse_entry(raw), apply_settings(launch, folder, saved)
    settings = dict(saved)
    for name, template in launch["env"].items():
        if (value := entry.env.get(name, "")) != made["env"].get(name, ""):
            for key, text in _values([template], [value], folder):
                several = manifest.user_config[key].multiple
                settings[key] = list(filter(None, text.split(",") if several else [text]))
    if list(entry.args) != made["args"]:
        for key, text in _values(launch["args"], entry.args, folder):
            settings[key] = list(filter(None, text.split("\0")))
    own_env = {name: value for name, value in entry.env.items() if name not in launch["env"]}
    made = apply_settings(launch, folder, settings)
    again = (made["command"], tuple(made["args"]), made["env"] | own_env)
    return BundleSettings(settings, own_env, again == (entry.command, entry.args, entry.env))


def _values(
    templates: Sequence[str], texts: Sequence[str], folder: Path
) -> Iterator[tuple[str, str]]:
    """Yield each setting that `templates` name and its value in `texts`. NUL joins a list."""
    keys, pattern = [], ""
    for template in templates:
        if whole := SETTING.fullmatch(template):
            keys.append(whole[1])
            pattern += "(?:\0(.*?))?"
        else:
            parts = SETTING.split(template)
            keys += parts[1::2]
            fixed = (re.escape(fill_in(piece, {"__dirname": str(folder)})) for piece in parts[::2])
            pattern += "\0" + "([^\0]*)".join(fixed)
    if found := re.fullmatch(pattern, "".join(f"\0{text}" for text in texts), re.DOTALL):
        yield from zip(keys, found.groups(""), strict=True)


def inspect_bundle(path: Path, platform: str = sys.platform) -> Bundle:
    """Describe a bundle without unpacking it. Raises `ConfigError` if it cannot be installed."""
    with open_archive(path) as archive:
        manifest = _manifest(archive)
        launch = map_texts(manifest.launch(platform), lambda text: fill_in(text, {}))
        entry = parse_entry(launch)
    # Defaults end up in the entry too, and so does any variable that they name.
    defaults = [
        str(text) for each in manifest.user_config.values() for text in as_list(each.initial())
    ]
    read = names_read(entry) + names_read(parse_entry({"command": "-", "args": defaults}))
    return Bundle(
        name=_slug(manifest.name),
        title=visible(one_line(manifest.display_name or manifest.name)),
        version=visible(one_line(manifest.version)),
        maker=visible(one_line(manifest.author.name)),
        description=visible(manifest.description),
        target=describe(entry),
        env=entry.env,
        reads=tuple(name for name in dict.fromkeys(read) if name != "__dirname"),
        form=manifest.form(),
        digest=archive.digest,
        entry={"command": entry.command, "args": list(entry.args), "env": entry.env},
        runtimes=manifest.runtime_for(entry.command),
    )


def install_bundle(
    path: Path,
    folder: Path,
    values: JsonObject,
    *,
    digest: str = "",
    previous: JsonObject | None = None,
    platform: str = sys.platform,
) -> tuple[JsonObject, dict[str, str]]:
    """Unpack into a new folder under `folder`; return the entry, and its secrets by variable.

    What `values` leaves out is taken from `previous`, then from the defaults. `digest` is the one
    that `inspect_bundle` gave. Raises `ConfigError`, leaving nothing behind.
    """
    with open_archive(path) as archive:
        if digest and digest != archive.digest:
            raise ConfigError(tr("It has changed since it was shown. Open it again."))
        manifest = _manifest(archive)
        launch = manifest.launch(platform)
        before = current_settings(folder, previous or {}, platform)
        settings, secrets = _settings(manifest, values, before.settings)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        target = Path(tempfile.mkdtemp(prefix=f"{_slug(manifest.name)}-", dir=folder.absolute()))
        try:
            record = {"name": manifest.name, "version": manifest.version, "folder": target.name}
            entry = (previous or {}) | apply_settings(launch, target, settings)
            entry["env"] = before.own_env | entry["env"]
            entry["bundle"] = record | {"maker": manifest.author.name, "settings": settings}
            program = Path(parse_entry(entry).command)
            archive.unpack(target)
            record_shipped(target)
            if program.resolve().is_relative_to(target.resolve()) and program.is_file():
                program.chmod(0o755)  # an archive packed on Windows marks nothing as a program
        except BaseException:
            shutil.rmtree(target, ignore_errors=True)
            raise
    return entry, secrets


def current_settings(
    folder: Path, entry: JsonObject, platform: str = sys.platform
) -> BundleSettings:
    """Read an installed bundle's settings, which an update starts from."""
    record, saved = part(entry, "bundle", dict), {}
    try:
        saved = msgspec.convert(record.get("settings"), SettingTexts)
        unpacked = folder.absolute() / Path(str(record.get("folder"))).name
        manifest = parse_manifest(read_text(unpacked / "manifest.json"))
        every: SettingTexts = {key: saved.get(key, []) for key in manifest.user_config}
        return read_back(manifest, manifest.launch(platform), unpacked, every, entry)
    except (ConfigError, msgspec.ValidationError):  # The files or the entry are damaged.
        return BundleSettings(saved, {}, complete=not entry)


def unpacked_folder(folder: Path, entry: JsonObject) -> Path | None:
    """The folder under `folder` that holds an entry's bundle, if it has one."""
    name = part(entry, "bundle", dict).get("folder")
    # The entry can be edited by hand, so it only picks among what is there.
    return next((each for each in folder.glob("*") if each.name == name), None)


def remove_bundle(folder: Path, entry: JsonObject) -> None:
    """Delete what was unpacked for an entry, once its server has stopped. Others are left alone."""
    if target := unpacked_folder(folder, entry):
        try:
            shutil.rmtree(target)
        except OSError as error:
            raise ConfigError(
                tr("{target} cannot be removed. Delete it by hand.", target=target)
            ) from error


def _manifest(archive: Archive) -> Manifest:
    with naming("manifest.json"):
        return parse_manifest(archive.read("manifest.json"))


def _settings(
    manifest: Manifest, values: JsonObject, saved: SettingTexts
) -> tuple[SettingTexts, dict[str, str]]:
    """Each setting's texts, with a reference in place of each secret, and the secrets."""
    check_plain(values)
    for key in values.keys() - manifest.user_config.keys():
        raise ConfigError(tr("It has no setting named {key}.", key=quoted(key)))
    settings: SettingTexts = {}
    secrets: dict[str, str] = {}
    for key, setting in manifest.user_config.items():
        kept = saved.get(key)
        if setting.sensitive and not values.get(key) and _are_references(kept):
            settings[key] = as_list(kept)
            continue
        unchanged = setting.initial() if kept is None else kept
        settings[key] = setting.texts(key, values.get(key, unchanged))
        for index, secret in enumerate(settings[key] if setting.sensitive else ()):
            name = secret_name(key)
            secrets[name], settings[key][index] = secret, f"${{{name}}}"
    return settings, secrets


def _are_references(texts: object) -> bool:
    return bool(texts) and all(str(text).startswith("${") for text in as_list(texts))


def _slug(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:50] or "bundle"
