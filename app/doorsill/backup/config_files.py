"""What a backup takes from servers.json and settings.toml. Its copies hold no secret."""

import logging
import os
import re
from pathlib import Path

from doorsill.consent.masking import Masker, mask_keys
from doorsill.core.errors import ConfigError
from doorsill.core.formats.config_text import read_text
from doorsill.core.formats.secret_names import is_secret_name, variable_name
from doorsill.core.messages.servers import ServerEntry
from doorsill.core.paths import Home
from doorsill.servers.config.secrets import HIDDEN, is_secret_variable, lift_secrets, secrets_within
from doorsill.servers.config.variables import expand
from doorsill.storage.servers_file import ServersFile
from doorsill.storage.settings_file import change_settings, read_settings

log = logging.getLogger(__name__)

# Each pattern steps over strings, and captures a comment.
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_JSON_COMMENT = rf"{_STRING}|(//.*|/\*(?s:.*?)\*/)"
_TOML_COMMENT = rf"{_STRING}|(#.*)"
_EVERY_LINE = "(.+)"
_PASSWORD = re.compile(r"(://[^:/]*):[^/]*@")


def servers_without_secrets(source: Path, copy: Path, masker: Masker) -> bytes:
    """A secret that is written out becomes a variable, whose value the restore then asks for."""
    copy.write_bytes(source.read_bytes())
    file, unread = ServersFile(copy), _JSON_COMMENT
    try:
        names = list(file.read())
    except ConfigError:
        names, unread = [], _EVERY_LINE
    for name in names:
        try:
            entry, secrets = lift_secrets(file.raw(name))
            if secrets:
                file.replace(name, name, entry)
        except ConfigError:
            unread = _EVERY_LINE
    return _masked(copy, unread, masker)


def settings_without_secrets(source: Path, copy: Path, masker: Masker) -> bytes:
    copy.write_bytes(source.read_bytes())
    try:
        settings = read_settings(copy)
        for key in ("base_url", "registry_url"):
            if _PASSWORD.search(address := getattr(settings, key)):
                change_settings(copy, {key: _PASSWORD.sub(r"\1@", address)})
        headers = settings.custom_headers
        if variables := {
            name: f"${{HEADER_{variable_name(name)}}}"
            for name, value in headers.items()
            if is_secret_name(name) and "${" not in value
        }:
            change_settings(copy, {"custom_headers": headers | variables})
    except ConfigError:
        return _masked(copy, _EVERY_LINE, masker)
    return _masked(copy, _TOML_COMMENT, masker)


def _masked(file: Path, unread: str, masker: Masker) -> bytes:
    """`unread` captures the text that no parser has seen, where an old secret may be left."""

    def hidden(found: re.Match[str]) -> str:
        text = found[0]
        as_json = re.sub(
            r"""["']?([\w-]+)["']? += +["']([^"']*)["']""", r'"\1": "\2"', found[1] or ""
        )
        for secret in (each.rstrip("\"',]}") for each in secrets_within(as_json)):
            if len(secret) > len(HIDDEN) and is_secret_variable("TOKEN", secret):
                text = text.replace(secret, HIDDEN)
        return text

    return mask_keys(masker.mask(re.sub(unread, hidden, read_text(file)))).encode()


def usable_entries(home: Home) -> dict[str, ServerEntry]:
    try:
        entries = ServersFile(home.servers).read()
    except ConfigError as error:
        log.info("The servers are not known: %s", error)
        return {}
    return {name: entry for name, entry in entries.items() if isinstance(entry, ServerEntry)}


def notes_folders(home: Home) -> tuple[list[Path], bool]:
    """The bundled server's folders, and whether servers.json gave all of them."""
    file = ServersFile(home.servers)
    try:
        faulty = (name for name, entry in file.read().items() if isinstance(entry, ConfigError))
        is_complete = not any("builtin" in file.raw(name) for name in faulty)
    except ConfigError:
        is_complete = False
    bundled = (entry for entry in usable_entries(home).values() if entry.builtin)
    folders = []
    for root in (root for entry in bundled for root in entry.roots):
        alone = ServerEntry("stdio", builtin="notes", roots=(root,))
        try:
            folders += [Path.home() / each for each in expand(alone, os.environ.get).roots]
        except ConfigError:  # One unset variable must not cost the other folders.
            is_complete = False
    return list(dict.fromkeys(folders)), is_complete
