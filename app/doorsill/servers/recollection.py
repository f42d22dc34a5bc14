"""What is remembered of a server between runs: its protocol era and its catalog."""

import hashlib

import msgspec
from msgspec.structs import replace

from doorsill.core.servers import Catalog, ServerEntry
from doorsill.servers.owner import Owner


def launch_of(entry: ServerEntry) -> ServerEntry:
    """The entry without what can change while the server runs."""
    return replace(entry, roots=(), timeout_seconds=0, max_seconds=0)


class Recollection:
    """It is kept by entry: other headers may be another account, with a catalog of its own."""

    def __init__(self, server: str, entry: ServerEntry | None, owner: Owner) -> None:
        launch = msgspec.json.encode(entry and launch_of(entry), order="sorted")
        self._key = f"{server}/{hashlib.sha256(launch).hexdigest()[:32]}"
        self._owner = owner

    def catalog(self) -> Catalog | None:
        kept = self._owner.recall(f"catalog/{self._key}")
        try:
            return msgspec.json.decode(kept or "", type=Catalog)
        except msgspec.DecodeError:
            return None

    def keep_catalog(self, catalog: Catalog | None) -> None:
        if catalog != self.catalog():
            kept = msgspec.json.encode(catalog).decode() if catalog else ""
            self._owner.remember(f"catalog/{self._key}", kept)

    def handshake_first(self) -> bool:
        return self._owner.recall(f"era/{self._key}") == "handshake"

    def keep_era(self, *, stateless: bool) -> None:
        self._owner.remember(f"era/{self._key}", "stateless" if stateless else "handshake")
