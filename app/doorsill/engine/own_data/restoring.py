"""The two steps of a restore. They run with no engine, since a damaged home may not start one.

The terminal calls them directly, and the window calls them in a worker.
"""

import asyncio
import shutil
import tempfile
import time
from collections.abc import Collection
from contextlib import closing
from itertools import count
from pathlib import Path

from doorsill.addons.catalog import ADDONS
from doorsill.addons.store import AddonStore
from doorsill.backup import contents, placing
from doorsill.backup.relocation import Relocation
from doorsill.backup.unpacking import unpack
from doorsill.core.errors import ConfigError
from doorsill.core.formats.rule_words import short_path
from doorsill.core.language import tr
from doorsill.core.messages.own_data import RestorePlan
from doorsill.core.paths import Home
from doorsill.engine.own_data.missing import missing_folders, missing_keys, missing_sign_ins
from doorsill.storage.database import Database
from doorsill.storage.errors import StorageError, explained
from doorsill.storage.snapshots import has_user_data

ABANDONED_SECONDS = 86_400


def prepare(path: str, variables: Collection[str]) -> RestorePlan:
    """Unpack and check a backup. `variables` are the names that the user's environment sets."""
    home = Home.locate()
    home.create()
    with explained(home.data):
        for old in home.data.glob(f"{contents.WORK_PREFIX}*"):
            if time.time() - old.stat().st_mtime > ABANDONED_SECONDS:
                discard(str(old))
        work = Path(tempfile.mkdtemp(prefix=contents.WORK_PREFIX, dir=home.data))
    try:
        return _plan(home, Path(path), work, variables)
    except BaseException:
        discard(str(work))
        raise


def finish(unpacked: str, keep_in: str) -> None:
    try:
        placing.place(Home.locate(), Path(unpacked), Path(keep_in))
    finally:
        discard(unpacked)


def discard(unpacked: str) -> None:
    shutil.rmtree(unpacked, ignore_errors=True)


def _plan(home: Home, path: Path, work: Path, variables: Collection[str]) -> RestorePlan:
    manifest = unpack(path, work)
    unpacked, relocation = (
        Home(work / contents.CONFIG, work / contents.DATA),
        Relocation(manifest, home),
    )
    relocation.apply_to_servers(unpacked.servers)
    notes = list(placing.notes_to_place(manifest, work))
    arriving = [*placing.notes_folders(manifest), *(target for _, target in notes if target)]
    arriving += [home.data / p.relative_to(unpacked.data) for p in unpacked.data.rglob("*")]
    try:
        with closing(Database(unpacked.database)) as database:  # This migrates an older format.
            relocation.apply_to_rules(database)
            chats = len(database.reader.chats())
            attention = list(missing_folders(unpacked, database, arriving))
    except StorageError as error:
        raise ConfigError(
            tr(
                "{path}: Its chats cannot be opened, so nothing was changed. {error}",
                path=path,
                error=str(error).replace(str(unpacked.database), unpacked.database.name),
            )
        ) from error
    attention[:0] = [
        *asyncio.run(missing_keys(unpacked, home, variables)),
        *missing_sign_ins(manifest.signed_in, home),
    ]
    stem = f"{contents.KEPT_PREFIX}{time.strftime('%Y-%m-%d')}"
    keep_in = next(kept for n in count(1) if not (kept := home.data / f"{stem}-{n}").exists())
    if aside := sum(target is None for _, target in notes):
        attention.append(
            tr(
                "Notes that differ from yours, or have no place here: {count}. Yours stay as they "
                "are, and the backup's go to {folder}.",
                count=f"{aside:,}",
                folder=short_path(str(keep_in / placing.NOTES_SET_ASIDE)),
            )
        )
    store = AddonStore(home.data)
    if addons := [name for name in ADDONS if name in manifest.addons and not store.on_disk(name)]:
        attention.append(
            tr("Install these add-ons again, in Settings: {addons}.", addons=", ".join(addons))
        )
    names = (item.name for part in (unpacked.config, unpacked.data) for item in part.glob("*"))
    places = [folder / name for name in names for folder in (home.config, home.data)]
    others = (place for place in places if place.is_dir())
    replaces = any(map(Path.exists, (home.servers, home.settings, *others)))
    replaces = replaces or has_user_data(home.database)
    return RestorePlan(str(work), manifest.made, chats, str(keep_in), replaces, tuple(attention))
