"""What consent needs to know of a server: what it launches or contacts, and the disk it sees."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from doorsill.consent.masking import Masker
from doorsill.consent.paths import Disk, local_disk, resolve_path
from doorsill.consent.pins import Pin, changes_between, digest_of, pin_digest, pinned_part, readable
from doorsill.consent.windows_paths import share_of
from doorsill.core.errors import ConfigError
from doorsill.core.formats.secret_names import is_secret_name
from doorsill.core.formats.server_entry import launch_fields
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.rules import PinChange
from doorsill.core.messages.servers import ServerEntry, Tool
from doorsill.core.text import as_text
from doorsill.servers.config.secrets import HIDDEN, is_secret_variable, public_part, without_secrets
from doorsill.servers.config.variables import GENERATED_REFERENCE, expand, map_texts
from doorsill.servers.server import Server
from doorsill.servers.status import shown_host

MAX_SHOWN = 20_000


class ServerIdentity:
    def __init__(self, server: Server) -> None:
        self.server = server
        entry = written = (server.entry and server.configured) or ServerEntry("stdio")
        # A variable can change the command or the address as much as an edit can.
        with suppress(ConfigError):
            entry = expand(entry, lambda name: _public_value(name, server.keyring_values))
        # A project's folder is no part of a pin, or each project would lapse the others' grants.
        in_project = server.folder and not entry.url
        self._entry = replace(entry, roots=(server.folder,)) if in_project else entry
        self.host = server.status.host and shown_host(entry.url, server.status.host)
        self.disk = Disk() if entry.url else local_disk()
        # A pin holds no secret, so that rotating one lapses no grant. It holds only a hash of
        # what a variable fills in, so that no such value reaches the database.
        self._launch = _pinned_fields(without_secrets(written))
        self._filled_in = {
            field: value
            for field, value in _pinned_fields(without_secrets(entry, public_part)).items()
            if value != self._launch.get(field)
        }
        for field, value in self._filled_in.items():
            self._launch[f"{field}.hash_of_value"] = digest_of({field: value}, {})[:24]

    def launch_digest(self) -> str:
        return digest_of(self._launch, {})

    def digest(self, tool: Tool, masker: Masker | None = None) -> str:
        """A stored digest needs the `masker`, so that it outlives a secret that the tool quotes."""
        definition = pinned_part(tool.definition)
        return pin_digest(
            self._launch, definition, masker.mask(definition) if masker else definition
        )

    def pin(self, tool: Tool, masker: Masker) -> Pin:
        shown = readable(masker.mask(self._launch), masker.mask(pinned_part(tool.definition)))
        if len(shown) > MAX_SHOWN:
            rest = hashlib.sha256(shown[MAX_SHOWN:].encode()).hexdigest()[:12]
            # English: this is stored and compared.
            shown = f"{shown[:MAX_SHOWN]}\nthe rest, too long to show: {rest}"
        return Pin(tool.server, tool.name, self.digest(tool, masker), shown)

    def changes_since(self, shown: str, tool: Tool, masker: Masker) -> list[PinChange]:
        """How the tool and its server differ from a stored pin, with the variables' new values."""
        changes, found = [], changes_between(tool.name, shown, self.pin(tool, masker).shown)
        edited = {change.field for change in found if not change.tool}
        for change in found:
            field = change.field.removesuffix(".hash_of_value")
            if change.tool or field == change.field:
                changes.append(change)
            elif field in self._filled_in and field not in edited:
                # The earlier value was stored only as a hash.
                value = masker.mask({field: self._filled_in[field]})[field]
                changes.append(PinChange("", field, None, as_text(value, indent=-1)))
        return changes

    def project_folder(self, paths: Iterable[str]) -> str:
        """The repository or the server's folder that holds the first absolute path, if any."""
        target = next(filter(None, (resolve_path(path, self.disk) for path in paths)), None)
        if self._entry.url or not target or not self._is_set_up(target.written):
            return ""
        place, home = Path(target.written), Path.home()
        folders = {Path(folder).expanduser() for folder in self.folders()}
        holders = [folder for folder in (place, *place.parents) if not home.is_relative_to(folder)]
        repositories = (folder for folder in holders if self._is_folder(f"{folder}/.git"))
        return str(next(repositories, None) or next(filter(folders.__contains__, holders), ""))

    def folders(self) -> list[str]:
        """The server's roots, and the folders on its command line."""
        named = [arg for arg in self._entry.args if arg[:1] in "/\\~" or arg[1:2] == ":"]
        return [*self._entry.roots, *filter(self._is_folder, map(os.path.expanduser, named))]

    def bases(self) -> list[str]:
        """The folders against which the server might resolve a relative path."""
        return [str(Path.home() / self._entry.cwd), *self.folders()]

    def new_part(self, path: str) -> str:
        """A path without the part that exists, which is no news to a server on this computer."""
        if self._entry.url or share_of(path) or not resolve_path(path, self.disk):
            return path
        existing = path
        while not os.path.lexists(os.path.expanduser(existing)):  # noqa: PTH111
            if existing == (existing := os.path.dirname(existing)):  # noqa: PTH120
                return path
        return path[len(existing) :]

    def _is_set_up(self, path: str) -> bool:
        """A look at any other share would contact a host that only the call has named."""
        return share_of(path) in ("", *map(share_of, self.bases()))

    def _is_folder(self, path: str) -> bool:
        return not self._entry.url and os.path.isdir(path)  # noqa: PTH112


def _pinned_fields(entry: ServerEntry) -> JsonObject:
    # Sign-in and a header with a secret say who the user is, and not which server this is.
    fields = launch_fields(entry, without=("headers", "oauth", "env"))
    fields["sandbox"] = entry.sandbox != "off" and entry.sandbox
    fields["roots"] = list(entry.roots)
    fields = {field: value for field, value in fields.items() if value}
    fields |= {f"env.{name}": value for name, value in entry.env.items()}
    fields |= {
        f"headers.{name}": value
        for name, value in entry.headers.items()
        if not is_secret_name(name)
    }
    # Each secret that is saved gets a variable with a new name.
    return dict(map_texts(fields, lambda text: GENERATED_REFERENCE.sub(HIDDEN, text)))


def _public_value(name: str, keyring: dict[str, str]) -> str:
    """A variable's value, with what is secret in it left out."""
    value, reference = os.environ.get(name) or keyring.get(name), f"${{{name}}}"
    if not value or GENERATED_REFERENCE.fullmatch(reference):
        return reference
    if is_secret_variable(name, value, in_keyring=not os.environ.get(name)):
        public = public_part(name, value)
        return reference if public == HIDDEN else public
    return value
