"""The way to Claude: the provider, its key, and the models and features that it offers."""

from typing import Literal

from msgspec import field

from doorsill.core.messages.base import Command, Event, JsonObject, Question, Value

DEFAULT_MODEL = "claude-sonnet-5-6"
KEY_PAGE = "https://platform.claude.com/settings/keys"
# The page that each of these actions of a `Notice` opens.
CONSOLE_PAGES = {
    "credit": "https://platform.claude.com/settings/billing",
    "account_limit": "https://platform.claude.com/settings/limits",
}

Provider = Literal["anthropic", "bedrock", "aws", "vertex", "foundry"]
# "memory": there is no working keyring, so the key lasts for this run only.
# "cloud": there is no key, and the cloud's own library finds the credentials.
KeySource = Literal["environment", "keyring", "memory", "cloud", "none"]
# What a platform may lack, or an endpoint may refuse.
Feature = Literal[
    "caching",
    "thinking",
    "thinking_display",
    "thinking_binding",
    "thinking_replay",
    "effort",
    "compaction",
    "tool_changes",
    "tool_search",
    "documents",
    "citations",
    "web_search",
    "web_fetch",
    "code_execution",
    "files",
    "batches",
    "model_list",
]


class Model(Value, frozen=True):
    id: str
    name: str


# English: these are names of products.
BUILT_IN_MODELS = (
    Model(DEFAULT_MODEL, "Claude Sonnet 5.6"),
    Model("claude-opus-5-6", "Claude Opus 5.6"),
    Model("claude-fable-5-2", "Claude Fable 5.2"),
    Model("claude-haiku-5-5", "Claude Haiku 5.5"),
)


class Account(Value, frozen=True):
    key_source: KeySource
    origin: str
    keyring_problem: str = ""
    provider: Provider = "anthropic"
    key_variable: str = "ANTHROPIC_API_KEY"  # the one that holds the key, or that could
    lacks: tuple[Feature, ...] = ()  # what the platform does not offer
    origins: tuple[str, ...] = ()  # where the key goes; `origin` is the name that it is kept under


class AccountChanged(Event, frozen=True):
    """Where the API key comes from, sent when the engine starts and at each change."""

    account: Account


class GetAccount(Command[Account], frozen=True):
    pass


class SaveKey(Command[Account], frozen=True):
    """Try the key with a request that costs nothing, and keep it only if it is accepted.

    `settings` are tried and saved together with it. With `settings`, an empty key means
    the key that is already there, or a cloud's own credentials.
    """

    key: str
    settings: JsonObject = field(default_factory=dict)
    quiet: bool = False  # The user did not ask for it, so no `KeySaved` follows.


class KeySaved(Event, frozen=True):
    """The user has saved a key, or chosen a cloud's credentials."""

    tested: bool  # False: the provider has no free request to try them with.
    source: KeySource


class SaveHeaders(Command[dict[str, str]], frozen=True):
    """Replace the custom headers. Secret values go to the keyring; the reply is what is written."""

    headers: dict[str, str]


class ForgetKey(Command[None], frozen=True):
    pass


class WorkspaceQuestion(Question[str], frozen=True):
    """The API wants to know the workspace of a key that spans several. An empty answer declines."""

    problem: str = ""  # why the last answer was refused


class RefusedFeature(Value, frozen=True):
    """A feature that the endpoint refused for one model, and that is left out for a while."""

    model: str
    feature: Feature
    said: str  # the endpoint's own words
    until: float


class ListRefusedFeatures(Command[list[RefusedFeature]], frozen=True):
    pass


class RetryRefusedFeatures(Command[None], frozen=True):
    """Forget what the endpoint refused, so that the next request asks for everything."""


class ListModels(Command[list[Model]], frozen=True):
    """The endpoint's models, or the built-in list. Send it when the user opens the picker."""


class FindSecrets(Command[dict[str, str]], frozen=True):
    """What to replace, in order and with what, before the window saves a text.

    The reply has every held secret, so that the window can mask drafts while no engine answers.
    It also has each line of `text` in which an ordinary word stands as a password.
    """

    text: str
