"""A route holds what differs between providers: credentials, envelope, model ids and gaps."""

import re
from collections.abc import Sequence
from typing import ClassVar, NamedTuple
from urllib.parse import quote, urlsplit

from msgspec import Raw, field
from msgspec.json import decode, encode
from msgspec.structs import replace

from doorsill.claude.models import Traits
from doorsill.core.errors import ConfigError
from doorsill.core.formats.account_words import not_offered
from doorsill.core.language import tr
from doorsill.core.messages.account import Feature, Provider
from doorsill.core.messages.base import Value
from doorsill.core.model_ids import plain_id

API_VERSION = "2026-10-21"
ANTHROPIC_ADDRESS = "https://api.anthropic.com"
_NO_CLOUD_HAS: tuple[Feature, ...] = ("model_list", "batches")
_NO_CONTAINER: tuple[Feature, ...] = ("web_fetch", "code_execution", "files")


class Envelope(NamedTuple):
    """A Messages request in the form that its platform takes."""

    path: str
    body: bytes
    betas: Sequence[str] = ()  # for the header
    invoke_model: bool = False  # It goes to Bedrock's InvokeModel endpoint.


class Route(Value, frozen=True, kw_only=True):
    """Anthropic's own API, or any endpoint that speaks it. The clouds are subclasses."""

    provider: ClassVar[Provider] = "anthropic"
    key_variables: ClassVar[tuple[str, ...]] = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    needs_key: ClassVar[bool] = True  # False: without one, the cloud's library finds credentials.
    takes_workspace: ClassVar[bool] = True
    lacks: ClassVar[tuple[Feature, ...]] = ()

    address: str = ""  # Empty means the provider's usual one.
    workspace: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)  # a deployment's name: its model

    @property
    def endpoint(self) -> str:
        return self.address or self._usual_address()

    @property
    def place(self) -> str:
        """The endpoint without any password in it. Refused features are remembered by this."""
        return self.origin + urlsplit(self.endpoint).path

    @property
    def origins(self) -> tuple[str, ...]:
        """A secret goes to these, and nowhere else."""
        return (api_origin(self.endpoint),)

    @property
    def origin(self) -> str:
        """The name under which the keyring keeps this route's secrets."""
        return " and ".join(self.origins)

    def require(self, feature: Feature) -> None:
        if feature in self.lacks:
            advice = tr("Choose another provider for that.")
            raise ConfigError(f"{not_offered(self.provider, [feature])} {advice}")

    def adapt(self, traits: Traits) -> Traits:
        """The model as this platform names and serves it."""
        return traits.without(self.lacks)

    def envelope(self, body: bytes, betas: Sequence[str]) -> Envelope:
        return Envelope("/v1/messages", body, betas)

    def _usual_address(self) -> str:
        return ANTHROPIC_ADDRESS


class AwsRoute(Route, frozen=True, kw_only=True):
    """Claude Platform on AWS."""

    provider: ClassVar[Provider] = "aws"
    key_variables: ClassVar[tuple[str, ...]] = ("ANTHROPIC_AWS_API_KEY",)
    needs_key = False

    region: str = ""  # Empty means the profile's.
    profile: str = ""

    def _usual_address(self) -> str:
        return f"https://aws-external-anthropic.{self.region or '*'}.api.aws"


class BedrockRoute(AwsRoute, frozen=True, kw_only=True):
    """A model's id decides between Bedrock's Messages endpoint and InvokeModel."""

    provider = "bedrock"
    key_variables = ("AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY")  # as the SDK reads them
    takes_workspace = False
    lacks = ("web_search", *_NO_CONTAINER, *_NO_CLOUD_HAS)

    invoke_address: str = ""

    @property
    def invoke_endpoint(self) -> str:
        return self.invoke_address or f"https://bedrock-runtime.{self.region or '*'}.amazonaws.com"

    @property
    def origins(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(api_origin, (self.endpoint, self.invoke_endpoint))))

    def adapt(self, traits: Traits) -> Traits:
        if re.fullmatch(r"claude-[a-z]+-4-[0-6]", traits.model):
            raise ConfigError(
                tr(
                    "Doorsill reaches only Claude 4.7 and later on Amazon Bedrock, and "
                    "{name} is older. Choose another model.",
                    name=traits.id,
                )
            )
        model = traits.id
        if model == plain_id(model):
            # Fable 5.2 is only on InvokeModel, where it needs an inference profile.
            model = f"{'global.' * (model == 'claude-fable-5-2')}anthropic.{model}"
        traits = replace(traits.without(self.lacks), id=model, tools_by_name=True)
        if _is_for_invoke_model(model):
            return replace(traits, marks_blocks=True, request_bytes=20_000_000)
        return traits

    def envelope(self, body: bytes, betas: Sequence[str]) -> Envelope:
        model, fields = _without_model(body)
        if not _is_for_invoke_model(model):
            return Envelope("/v1/messages", body, betas)
        fields.pop("stream", None)
        fields |= {"anthropic_beta": list(betas)} if betas else {}
        path = f"/model/{quote(model, safe=':')}/invoke-with-response-stream"
        return Envelope(path, encode(fields), invoke_model=True)

    def _usual_address(self) -> str:
        return f"https://bedrock-mantle.{self.region or '*'}.api.aws/anthropic"


class VertexRoute(Route, frozen=True, kw_only=True):
    """Google Vertex AI."""

    provider = "vertex"
    key_variables = ()
    needs_key = False
    takes_workspace = False
    lacks = (*_NO_CONTAINER, *_NO_CLOUD_HAS)

    region: str = "global"
    project: str = ""  # Empty means that of the credentials.

    def adapt(self, traits: Traits) -> Traits:
        traits = traits.without(self.lacks)
        return replace(traits, tools_by_name=True, basic_search=True, request_bytes=30_000_000)

    def envelope(self, body: bytes, betas: Sequence[str]) -> Envelope:
        model, fields = _without_model(body)
        place = f"/projects/{self.project}/locations/{self.region}"
        path = f"{place}/publishers/anthropic/models/{quote(model, safe='@')}:streamRawPredict"
        return Envelope(path, encode(fields), betas)

    def _usual_address(self) -> str:
        if self.region in ("us", "eu"):
            return f"https://aiplatform.{self.region}.rep.googleapis.com/v1"
        prefix = "" if self.region == "global" else f"{self.region}-"
        return f"https://{prefix}aiplatform.googleapis.com/v1"


class FoundryRoute(Route, frozen=True, kw_only=True):
    """Microsoft Foundry, where a model goes by the name of its deployment."""

    provider = "foundry"
    key_variables = ("ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN")
    takes_workspace = False
    lacks = _NO_CLOUD_HAS

    resource: str = ""
    key_is_token: bool = False  # The key is a Microsoft Entra ID token.

    def adapt(self, traits: Traits) -> Traits:
        deployments = (name for name, model in self.aliases.items() if model == traits.id)
        name = traits.id if traits.id in self.aliases else next(deployments, traits.id)
        return replace(traits.without(self.lacks), id=name)

    def _usual_address(self) -> str:
        return f"https://{self.resource or '*'}.services.ai.azure.com/anthropic"


def api_origin(address: str) -> str:
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"


def _is_for_invoke_model(model: str) -> bool:
    return not model.startswith("anthropic.") or bool(re.search(r"-v\d+(:\d+)?$", model))


def _without_model(body: bytes) -> tuple[str, dict[str, object]]:
    """Only the top level is decoded, so the history keeps its bytes."""
    fields = decode(body, type=dict[str, Raw])
    model = decode(fields.pop("model"), type=str)
    return model, {**fields, "anthropic_version": API_VERSION}
