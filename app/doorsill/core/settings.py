"""The one declaration of settings.toml: each setting's type, default and help text."""

from typing import Annotated, Literal

from msgspec import Meta

from doorsill.core.account import DEFAULT_MODEL
from doorsill.core.messages import Command, Event, JsonObject, Value


class Settings(Value, frozen=True):
    model: Annotated[
        str, Meta(title="Model", description="The model for new chats.", min_length=1)
    ] = DEFAULT_MODEL
    base_url: Annotated[
        str,
        Meta(
            title="API address",
            description="Any Messages API endpoint. ANTHROPIC_BASE_URL overrides it.",
        ),
    ] = "https://api.anthropic.com"
    theme: Annotated[
        Literal["system", "light", "dark"],
        Meta(title="Theme", description="Light, dark, or whichever the system uses."),
    ] = "system"
    max_tool_rounds: Annotated[
        int,
        Meta(
            title="Tool rounds per turn",
            description="How many rounds of tool calls a turn makes before asking to go on.",
            ge=1,
        ),
    ] = 50


class SettingsChanged(Event, frozen=True):
    """Sent when the engine starts and at each change."""

    settings: Settings
    problem: str = ""  # why settings.toml cannot be read; the last good one stays in force


class ChangeSettings(Command[None], frozen=True):
    """Save some values, by key; one inside a table is `table.key`."""

    values: JsonObject
