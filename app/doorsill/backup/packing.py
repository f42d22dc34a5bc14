"""Writing a backup. This blocks, so the engine runs it on a thread."""

import os
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from doorsill.addons.catalog import ADDONS
from doorsill.addons.store import AddonStore
from doorsill.backup import contents
from doorsill.backup.config_files import (
    notes_folders,
    servers_without_secrets,
    settings_without_secrets,
    usable_entries,
)
from doorsill.consent.masking import MASK, Masker, mask_keys
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.files import replacing
from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import marked, tr
from doorsill.core.messages.own_data import BackupReport
from doorsill.core.paths import Home, portable_path
from doorsill.core.text import scrub
from doorsill.notes.folders import SUFFIXES as NOTE_SUFFIXES
from doorsill.servers.config.secrets import token_folder
from doorsill.storage.snapshots import snapshot

MAX_SEARCHED_BYTES = 50_000_000  # Larger files are copied without a search for secrets.
MOST_NAMED = 5
_LINK = marked("These links and special files are left out: {files}.")
_KEY_FILE = marked("These files are left out, because they may hold keys: {files}.")
_MASKED = marked("In the backup, a secret is hidden in each of these files: {files}.")
_NOTES_UNKNOWN = marked(
    "Notes may be left out, because their folders cannot all be read from {files}. Correct that "
    "file, and back up again."
)
_UNREADABLE = marked("These cannot be read, and are left out: {files}.")


class Packer:
    """Writes one backup of a home. Set `cancelled` from another thread to stop it."""

    def __init__(self, home: Home, masker: Masker) -> None:
        self.cancelled = False
        self._home = home
        self._masker = masker
        self._chats = 0
        self._remarks: dict[str, list[str]] = {}  # the paths that each sentence is about
        self._own_files: list[Path] = []

    def pack(self, target: Path) -> BackupReport:
        home = self._home
        try:
            self._check(target)
            with (
                tempfile.TemporaryDirectory(prefix=contents.WORK_PREFIX, dir=home.data) as work,
                replacing(target) as file,
                zipfile.ZipFile(
                    file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
                ) as archive,
            ):
                self._own_files = [target.resolve(), Path(file.name)]
                for part, path in contents.top_items(home):
                    self._add_top_item(archive, part, path, Path(work))
                notes = self._add_notes(archive)
                archive.writestr(contents.MANIFEST, msgspec.json.encode(self._manifest(notes)))
            size = target.stat().st_size
        except OSError as error:
            raise ConfigError(
                tr(
                    "The backup cannot be written to {target}: {cause}. Choose another place, or "
                    "free some space.",
                    target=target,
                    cause=error.strerror,
                )
            ) from error
        remarks = (tr(sentence, files=_listed(paths)) for sentence, paths in self._remarks.items())
        return BackupReport(self._chats, size, tuple(remarks))

    def _check(self, target: Path) -> None:
        """A slip of the name must not destroy a file, unless that is an earlier backup."""
        if not target.exists() or (target.is_file() and not target.stat().st_size):
            return
        if target.is_file():
            with suppress(zipfile.BadZipFile), zipfile.ZipFile(target) as archive:
                if contents.MANIFEST in archive.namelist():
                    return
        raise ConfigError(
            tr(
                "{target} exists and is not a backup, so it is left alone. Name a new file, such "
                "as doorsill-backup.zip.",
                target=target,
            )
        )

    def _manifest(self, notes: list[str]) -> contents.BackupManifest:
        home = self._home
        addons = list(filter(AddonStore(home.data).on_disk, ADDONS))
        signed_in = [
            name for name in usable_entries(home) if token_folder(home.data, name).exists()
        ]
        folders = (str(Path.home()), str(home.config), str(home.data))
        return contents.BackupManifest(
            contents.FORMAT, time.time(), *folders, addons, signed_in, notes
        )

    def _add_top_item(self, archive: zipfile.ZipFile, part: str, path: Path, work: Path) -> None:
        name, copy, home = f"{part}/{path.name}", work / path.name, self._home
        if path == home.servers and path.is_file():
            archive.writestr(name, servers_without_secrets(path, copy, self._masker))
        elif path == home.settings and path.is_file():
            archive.writestr(name, settings_without_secrets(path, copy, self._masker))
        elif path == home.database or path.match("batch-*.db"):
            self._chats += snapshot(path, copy, self._masker.secrets, MASK)
            archive.write(copy, name)
        else:
            # People link a skill from elsewhere. A link that a server left could lead anywhere.
            for file, relative in self._files(path, path.name, 2 if part == contents.CONFIG else 1):
                self._add_file(
                    archive, file, f"{part}/{relative}", contents.is_servers_own(relative)
                )

    def _files(self, path: Path, relative: str, link_depth: int) -> Iterator[tuple[Path, str]]:
        if contents.is_left_out(relative):
            return
        try:
            if contents.may_be_key_file(relative):
                self._remark(_KEY_FILE, path)
            elif (path.is_symlink() and link_depth < 1) or not (path.is_dir() or path.is_file()):
                self._remark(_LINK, path)
            elif path.is_dir():
                for child in sorted(path.iterdir()):
                    yield from self._files(child, f"{relative}/{child.name}", link_depth - 1)
            elif path.resolve() not in self._own_files:
                yield path, relative
        except OSError:
            self._remark(_UNREADABLE, path)

    def _add_notes(self, archive: zipfile.ZipFile) -> list[str]:
        """The bundled server's notes are in folders of the user's, outside Doorsill's home."""
        folders, is_complete = notes_folders(self._home)
        if not is_complete:
            self._remark(_NOTES_UNKNOWN, self._home.servers)
        own = (self._home.config, self._home.data)

        def note_unreadable(error: OSError) -> None:
            self._remark(_UNREADABLE, Path(error.filename))

        for number, folder in enumerate(folders):
            for parent, children, names in os.walk(folder, onerror=note_unreadable):
                children[:] = [
                    child
                    for child in children
                    if child[0] != "."
                    and child != "node_modules"
                    and Path(parent, child) not in own
                ]
                for path in (Path(parent, name) for name in names):
                    if path.suffix.lower() in NOTE_SUFFIXES and not path.is_symlink():
                        relative = path.relative_to(folder).as_posix()
                        self._add_file(
                            archive, path, f"{contents.NOTES}/{number}/{relative}", False
                        )
        return [portable_path(str(folder)) for folder in folders]

    def _add_file(self, archive: zipfile.ZipFile, path: Path, name: str, any_key: bool) -> None:
        """With `any_key`, keys of well-known formats are hidden as well as the held secrets."""
        if self.cancelled:
            raise DoorsillError(tr("The backup was cancelled."))
        try:
            entry = zipfile.ZipInfo.from_file(path, scrub(name), strict_timestamps=False)
            is_small = entry.file_size <= MAX_SEARCHED_BYTES
            data = path.read_bytes() if is_small and path.is_file() else b""
        except OSError:
            self._remark(_UNREADABLE, path)
            return
        if not is_small:
            archive.write(path, entry.filename)
            return
        try:
            text = data.decode()
            masked = self._masker.mask(mask_keys(text) if any_key else text)
            if masked != text:
                self._remark(_MASKED, path)
                data = masked.encode()
        except UnicodeDecodeError:  # Replacing bytes in a binary file would damage it.
            if self._masker.secrets_in(data.decode("latin-1")):
                self._remark(_KEY_FILE, path)
                return
        archive.writestr(entry, data, archive.compression, archive.compresslevel)

    def _remark(self, sentence: str, path: Path) -> None:
        self._remarks.setdefault(sentence, []).append(scrub(short_path(str(path))))


def _listed(paths: list[str]) -> str:
    more = len(paths) - MOST_NAMED
    return ", ".join(paths[:MOST_NAMED]) + (f", … (+{more:,})" if more > 0 else "")
