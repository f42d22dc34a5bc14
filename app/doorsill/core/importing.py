"""Servers that come from elsewhere: other hosts' files, and .mcpb bundles."""

from msgspec import field

from doorsill.core.messages import JsonObject, Value
from doorsill.core.servers import ServerDraft


class FoundFile(Value, frozen=True):
    host: str
    path: str


class Imported(Value, frozen=True):
    drafts: tuple[ServerDraft, ...] = ()
    problems: dict[str, str] = field(default_factory=dict)  # server: why it cannot be imported
    left_behind: tuple[str, ...] = ()  # one sentence for each setting that was not carried over


class Bundle(Value, frozen=True):
    """What to show before installing. Every text is the bundle's own claim."""

    name: str
    title: str
    version: str
    maker: str
    description: str
    target: str  # ${__dirname} is the bundle's folder, and ${user_config.KEY} a field of `form`
    env: dict[str, str]  # what it sets for its command
    reads: tuple[str, ...]  # variables that it takes from the user's environment
    form: JsonObject  # a JSON Schema object; `writeOnly` marks secrets
    digest: str  # of the file, so that what is installed is what was shown
