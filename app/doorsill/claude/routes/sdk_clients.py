"""The SDK's own client for each route. Making one may block, while credentials are looked for."""

import socket
import urllib.request
import warnings
from typing import Any, NamedTuple, cast

import anthropic
from msgspec.structs import replace

from doorsill.claude.failures import ApiFailure
from doorsill.claude.routes.google_tokens import ProxiedCredentials
from doorsill.claude.routes.libraries import require_libraries
from doorsill.claude.routes.route import (
    ANTHROPIC_ADDRESS,
    AwsRoute,
    BedrockRoute,
    FoundryRoute,
    Route,
    VertexRoute,
)
from doorsill.core.errors import ConfigError
from doorsill.core.language import marked, tr
from doorsill.core.proxies import ProxyChooser
from doorsill.core.text import one_line

WORKSPACE_HEADER = "anthropic-workspace-id"
# The SDK sets these only on a transport of its own. They keep a quiet stream open through a NAT.
_PROBES = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60, "TCP_KEEPCNT": 5}
_SIGN_IN = {
    "botocore": marked(
        "AWS gave no credentials. Run “aws sso login” or “aws configure”, or enter a key."
    ),
    "google": marked("Google gave no credentials. Run “gcloud auth application-default login”."),
}


class SdkClients(NamedTuple):
    route: Route  # with the region or project that the credentials supplied
    main: Any  # The SDK's clients have no public base class.
    invoke_model: Any = None  # Bedrock's second endpoint


def sdk_clients(route: Route, key: str) -> SdkClients:
    """Raises `ConfigError` for what is not set or installed, and `ApiFailure` for a sign-in."""
    try:
        return _clients(route, key)
    except Exception as error:
        if failure := credentials_failure(error):
            raise failure from error
        raise


def credentials_failure(error: Exception) -> ApiFailure | None:
    """Explain an error of a cloud's library. Checking its class would load that library."""
    advice = _SIGN_IN.get(type(error).__module__.partition(".")[0])
    return ApiFailure("key", f"{advice} ({one_line(str(error), 300)})") if advice else None


def _clients(route: Route, key: str) -> SdkClients:
    if isinstance(route, AwsRoute):
        return _aws_clients(route, key)
    if isinstance(route, VertexRoute):
        return _vertex_clients(route)
    if isinstance(route, FoundryRoute):
        if not (route.resource or route.address):
            raise _unset(
                tr("Microsoft Foundry needs the name of your resource."), "foundry_resource"
            )
        auth = {"azure_ad_token_provider": lambda: key} if route.key_is_token else {"api_key": key}
        options = _options(route) | auth
        return SdkClients(
            route, anthropic.AsyncAnthropicFoundry(base_url=route.endpoint, **options)
        )
    # The SDK sends only `Authorization`, and some gateways read only `x-api-key`.
    headers = {} if route.origin == ANTHROPIC_ADDRESS else {"x-api-key": key}
    headers |= {WORKSPACE_HEADER: route.workspace} if route.workspace else {}
    options = _options(route, headers)
    return SdkClients(
        route, anthropic.AsyncAnthropic(api_key=key, base_url=route.endpoint, **options)
    )


def _aws_clients(route: AwsRoute, key: str) -> SdkClients:
    if route.provider == "aws" and not route.workspace:
        raise _unset(tr("Claude Platform on AWS needs the ID of your workspace."), "workspace_id")
    if not key:
        require_libraries("aws")
        import boto3
        from botocore.exceptions import NoCredentialsError

        session = boto3.Session(profile_name=route.profile or None)
        route = replace(route, region=route.region or session.region_name or "")
        if route.region and not session.get_credentials():
            raise NoCredentialsError
    if not route.region:
        raise _unset(tr("AWS needs a region, such as us-east-1."), "aws_region")
    options = _options(route)
    options["aws_region"] = route.region
    options |= {"api_key": key} if key else {"aws_profile": route.profile or None}
    if not isinstance(route, BedrockRoute):
        options |= {"workspace_id": route.workspace, "base_url": route.endpoint}
        return SdkClients(route, anthropic.AsyncAnthropicAWS(**options))
    # The SDK's top level has these from a `*`, so taking them there would load all of it.
    from anthropic.lib.bedrock import AsyncAnthropicBedrock, AsyncAnthropicBedrockMantle

    messages = AsyncAnthropicBedrockMantle(base_url=route.endpoint, **options)
    # With any middleware, the SDK turns AWS's binary stream into server-sent events.
    options |= {"base_url": route.invoke_endpoint, "middleware": [_pass_on]}
    return SdkClients(route, messages, AsyncAnthropicBedrock(**options))


async def _pass_on(request: Any, call_next: Any) -> Any:
    return await call_next(request)


def _vertex_clients(route: VertexRoute) -> SdkClients:
    require_libraries("google")
    import google.auth
    from anthropic.lib.vertex import AsyncAnthropicVertex

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It warns of quotas, which are the project's here.
        scopes = ["https://www.googleapis.com/auth/cloud-platform"]
        credentials, project = google.auth.default(scopes=scopes)
    route = replace(route, project=route.project or project or "")
    if not route.project:
        raise _unset(tr("Google Vertex AI needs the ID of your project."), "vertex_project")
    if urllib.request.getproxies():
        credentials = cast(Any, ProxiedCredentials(credentials))
    client = AsyncAnthropicVertex(
        region=route.region,
        project_id=route.project,
        credentials=credentials,
        base_url=route.endpoint,
        **_options(route),
    )
    return SdkClients(route, client)


def _options(route: Route, headers: dict[str, str] | None = None) -> dict[str, Any]:
    keep_alive = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
        (socket.IPPROTO_TCP, getattr(socket, name), value)
        for name, value in _PROBES.items()
        if hasattr(socket, name)
    ]
    try:
        transport = ProxyChooser(socket_options=keep_alive)
    except OSError as error:
        raise ConfigError(
            tr("The certificates cannot be read: {error}. Check SSL_CERT_FILE.", error=error)
        ) from None
    return {
        "max_retries": 0,
        "open_telemetry": False,
        "default_headers": (headers or {}) | {k.lower(): v for k, v in route.headers.items()},
        # A redirect would carry the chat to an address that the user did not choose.
        "http_client": anthropic.DefaultAsyncHttpxClient(
            transport=transport, follow_redirects=False
        ),
    }


def _unset(need: str, setting: str) -> ConfigError:
    return ConfigError(
        need
        + " "
        + tr(
            "Enter it where you choose the provider, or set {setting} in settings.toml.",
            setting=setting,
        )
    )
