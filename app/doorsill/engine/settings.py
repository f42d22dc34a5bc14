"""The settings in force."""

from collections.abc import Callable

from doorsill.claude.routes.choice import route_of
from doorsill.claude.routes.route import Route
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.messages.base import FrontEnd, JsonObject, handles
from doorsill.core.messages.settings import ChangeSettings, Settings, SettingsChanged
from doorsill.core.paths import Home
from doorsill.policy.enforcement import Policy
from doorsill.storage.settings_file import change_settings, read_settings, settings_with

_ROUTE_KEYS = (
    "base_url",
    "workspace_id",
    "aws_region",
    "vertex_project",
    "vertex_region",
    "foundry_resource",
)


class CurrentSettings:
    """Reads and changes settings.toml under the policy's locks, and announces each change."""

    def __init__(self, home: Home, front: FrontEnd, policy: Policy) -> None:
        self.policy = policy
        self._path = home.settings
        self._front = front
        self._policies = policy.summaries()
        self._last_good: Settings | None = None
        self._announced: SettingsChanged | None = None
        # It is given changed settings before anything else sees them.
        self.before_use: Callable[[Settings], None] = lambda _: None
        self.after_change: Callable[[Settings], None] = lambda _: None

    def current(self) -> Settings:
        """Read the file again, so that an edit by hand counts at once.

        A faulty file leaves the last good one in force. With none it raises `ConfigError`:
        the defaults might send data where the file forbids it.
        """
        try:
            if (settings := self.policy.applied_to(read_settings(self._path))) != self._last_good:
                self.before_use(settings)
            self._last_good = settings
            self._announce(SettingsChanged(self._last_good, "", self._policies))
        except DoorsillError as error:
            shown = self._last_good or self.policy.applied_to(Settings())
            self._announce(
                SettingsChanged(shown, str(error), self._policies, isinstance(error, ConfigError))
            )
            if self._last_good is None:
                raise
        return self._last_good

    def route(self) -> Route:
        return route_of(self.current())

    @handles(ChangeSettings)
    async def change(self, command: ChangeSettings) -> None:
        values = self.policy.unlocked(command.values)
        self._check_route(values)
        change_settings(self._path, values)
        self.current()

    def _check_route(self, values: JsonObject) -> None:
        """A slip must not break a route that works. A broken one may be mended in steps."""
        if not (entered := {key: values[key] for key in _ROUTE_KEYS if values.get(key)}):
            return
        try:
            route_of(before := self.current())
        except ConfigError:
            return
        provider = values.get("provider") or before.provider
        route_of(settings_with(before, entered | {"provider": provider}))

    def _announce(self, event: SettingsChanged) -> None:
        if event != self._announced:
            self._announced = event
            self._front.emit(event)
            self.after_change(event.settings)
