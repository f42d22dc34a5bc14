"""What an endpoint has refused for a model, remembered so that it is not asked for again."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.json import decode

from doorsill.core.messages.account import Feature, RefusedFeature
from doorsill.core.text import one_line
from doorsill.storage.database import Database, as_json

NAMED_SECONDS = 30 * 86_400  # Gateways and platforms catch up.
# The plainer request may have worked by chance, and going without the cache is expensive.
GUESSED_SECONDS = 3600


@dataclass
class RefusedFeatures:
    """The record of one endpoint."""

    database: Database
    endpoint: str

    def current(self) -> list[RefusedFeature]:
        stored = decode(self.database.recall(self._key) or "[]", type=list[RefusedFeature])
        return [refused for refused in stored if refused.until > time.time()]

    def of_model(self, model: str) -> list[Feature]:
        return [refused.feature for refused in self.current() if refused.model == model]

    def add(self, model: str, features: Iterable[Feature], said: str, *, guessed: bool) -> None:
        until = time.time() + (GUESSED_SECONDS if guessed else NAMED_SECONDS)
        added = [RefusedFeature(model, feature, one_line(said, 400), until) for feature in features]
        latest = {(item.model, item.feature): item for item in (*self.current(), *added)}
        self._store(latest.values())

    def remove(self, model: str, feature: Feature) -> None:
        self._store(old for old in self.current() if (old.model, old.feature) != (model, feature))

    def clear(self) -> None:
        self._store(())

    def _store(self, refused: Iterable[RefusedFeature]) -> None:
        self.database.remember(self._key, as_json(list(refused)))

    @property
    def _key(self) -> str:
        return f"refused:{self.endpoint}"
