"""Which models the route in use has, and what each of them supports there."""

import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.json import decode, encode
from msgspec.structs import replace

from doorsill.claude.failures import ApiFailure
from doorsill.claude.hosted_tools import check_retention
from doorsill.claude.models import Traits, traits_of
from doorsill.claude.routes.choice import route_of
from doorsill.claude.routes.route import Route
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.language import tr
from doorsill.core.messages.account import (
    BUILT_IN_MODELS,
    ListModels,
    ListRefusedFeatures,
    Model,
    RefusedFeature,
    RetryRefusedFeatures,
)
from doorsill.core.messages.base import Confirmation, FrontEnd, JsonObject, handles
from doorsill.core.model_ids import plain_id
from doorsill.core.prices import entered_price, price_of
from doorsill.engine.settings import CurrentSettings
from doorsill.storage.database import Database
from doorsill.storage.refused_features import RefusedFeatures

if TYPE_CHECKING:
    from doorsill.claude.client import Client

log = logging.getLogger(__name__)

MODELS_FRESH_SECONDS = 3600


@dataclass
class AvailableModels:
    """Caches each endpoint's list of models, and knows the features that it has refused."""

    settings: CurrentSettings
    database: Database
    front: FrontEnd
    client: Callable[[], Awaitable["Client"]]
    _listed_at: dict[str, float] = field(default_factory=dict)
    _unplaced_allowed: set[tuple[str, str]] = field(default_factory=set)  # endpoint and model

    def refused(self, route: Route) -> RefusedFeatures:
        return RefusedFeatures(self.database, route.place)

    async def traits(self, model: str, chat: str | None = None) -> Traits:
        """The model's offered traits, without what the endpoint has refused."""
        traits = await self.offered_traits(model, chat)
        return traits.without(self.refused(self.settings.route()).of_model(traits.id))

    async def offered_traits(self, model: str, chat: str | None = None) -> Traits:
        """Asks the Models API about an unknown id. Raises `ConfigError` if settings forbid it."""
        settings = self.settings.current()
        route = route_of(settings)
        if model not in self._listing(route) and not traits_of(model, None, route.aliases).known:
            await self.list_models(ListModels())
        listing = self._listing(route)
        traits = traits_of(model, listing.get(model), route.aliases)
        # llama.cpp's server answers to any id, Claude's too, with the one model that it has.
        if listing and all(about.get("owned_by") == "llamacpp" for about in listing.values()):
            traits = Traits(model, price=entered_price(model, settings))
        else:
            traits = replace(traits, price=price_of(model, settings, is_claude=traits.known))
        check_retention(settings, traits)
        if settings.zero_data_retention and not traits.model:
            await self._confirm_unplaced(route, model, chat)
        return route.adapt(traits)

    def listed(self) -> list[Model]:
        route = self.settings.route()
        listed = [
            Model(model, str(about.get("display_name") or model))
            for model, about in self._listing(route).items()
            if about.get("lifecycle") != "retired"
        ]
        names = {model.id: model.name for model in BUILT_IN_MODELS}
        models = {model.id: model for model in listed or BUILT_IN_MODELS}
        for name, model in route.aliases.items():
            models[name] = Model(name, f"{name} ({names.get(plain_id(model), model)})")
        if locked := self.settings.policy.model():
            return [models.get(locked) or Model(locked, locked)]
        return list(models.values())

    async def try_key(self, route: Route, client: "Client") -> bool:
        """Try a key on the Models API, which is free. Returns False if there is no such API."""
        self._listed_at.clear()
        if "model_list" in route.lacks:
            return False
        try:
            await self._refresh(route, client)
        except ApiFailure as failure:
            if failure.is_missing_route:
                return False
            raise
        return True

    @handles(ListModels)
    async def list_models(self, _: ListModels) -> list[Model]:
        with suppress(DoorsillError):
            if "model_list" not in (route := self.settings.route()).lacks:
                await self._refresh(route, await self.client())
        return self.listed()

    @handles(ListRefusedFeatures)
    async def list_refused(self, _: ListRefusedFeatures) -> list[RefusedFeature]:
        return self.refused(self.settings.route()).current()

    @handles(RetryRefusedFeatures)
    async def retry_refused(self, _: RetryRefusedFeatures) -> None:
        self.refused(self.settings.route()).clear()

    async def _confirm_unplaced(self, route: Route, model: str, chat: str | None) -> None:
        if owner := self.settings.policy.owner_of_lock("zero_data_retention"):
            raise ConfigError(
                tr(
                    "Nothing was sent. Zero data retention is locked on by {owner}, and Doorsill "
                    "cannot tell which model {model} is. Choose another, or ask them to name it "
                    "under model_aliases in the policy.",
                    owner=owner,
                    model=model,
                )
            )
        if (route.endpoint, model) in self._unplaced_allowed:
            return
        text = tr(
            "Zero data retention is on, and Doorsill cannot tell which model {model} is. Some "
            "Claude models keep data for 30 days. To settle this, say which model the name stands "
            "for in Settings, or under [model_aliases] in settings.toml.",
            model=model,
        )
        question = Confirmation(
            tr("Use an unknown model?"), text, tr("Use it"), tr("Do not send"), chat
        )
        if not await self.front.request(question):
            raise ConfigError(tr("Nothing was sent. {reason}", reason=text))
        self._unplaced_allowed.add((route.endpoint, model))

    def _listing(self, route: Route) -> dict[str, JsonObject]:
        stored = self.database.recall(f"models:{route.origin}")
        return decode(stored or "{}", type=dict[str, JsonObject])

    async def _refresh(self, route: Route, client: "Client") -> None:
        origin = route.origin
        if time.time() - self._listed_at.get(origin, 0) > MODELS_FRESH_SECONDS:
            try:
                listing = {model["id"]: model for model in await client.models()}
            except ApiFailure as failure:
                log.info("The models of %s could not be listed: %s", origin, failure)
                if failure.cause == "model":  # No Models API here: do not ask at every turn.
                    self._listed_at[origin] = time.time()
                raise
            self._listed_at[origin] = time.time()
            self.database.remember(f"models:{origin}", encode(listing).decode())
