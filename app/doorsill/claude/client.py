"""Requests by way of the Anthropic SDK. It imports slowly, so use `core.sdk_loading`."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, Protocol, TypeVar

import httpx2
import msgspec
from anthropic import (
    APIConnectionError,
    APIStatusError,
    APITimeoutError,
    AsyncStream,
    NotFoundError,
    RequestOptions,
)

from doorsill.claude.error_texts import mentions_workspace, said_in
from doorsill.claude.failures import ApiFailure, FailureCause, cut_off, from_status
from doorsill.claude.routes.libraries import require_libraries
from doorsill.claude.routes.route import Route
from doorsill.claude.routes.sdk_clients import WORKSPACE_HEADER, credentials_failure, sdk_clients
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.proxies import UnusableProxy

T = TypeVar("T")
MODEL_PAGES = 20


class WorkspaceSource(Protocol):
    """Finds the workspace for a key that spans several."""

    async def ask(self, problem: str) -> str:
        """An id to try, or nothing. `problem` is why the last one was refused."""

    async def accept(self, workspace: str) -> None: ...


class Client:
    """Turns every failure into an `ApiFailure`. Callers retry, where the user can see it.

    For a cloud, making one blocks while its library loads and looks for credentials.
    """

    def __init__(self, route: Route, key: str, workspaces: WorkspaceSource | None = None) -> None:
        self.route, self.sdk, self._invoke_model = sdk_clients(route, key)
        self._host = httpx2.URL(self.route.endpoint).netloc.decode()
        self._workspaces = workspaces if route.takes_workspace else None
        self._asking = asyncio.Lock()
        self.credentials = f"{self.sdk.base_url} {key}"

    async def events(self, body: bytes, betas: Sequence[str]) -> AsyncGenerator[JsonObject]:
        """The raw events of one reply. The body is sent byte for byte, in its route's envelope."""
        path, body, betas, invoke_model = self.route.envelope(body, betas)
        if invoke_model:  # Its stream is in AWS's own format.
            await asyncio.to_thread(require_libraries, "aws")
        headers = {"anthropic-beta": ",".join(betas)} if betas else {}
        async with self._stream(path, body, {"headers": headers}, invoke_model) as response:
            if "html" in response.headers.get("content-type", ""):
                raise self._web_page("account")
            async for event in AsyncStream.raw_events(response):
                if event.data and event.data != "[DONE]":
                    yield self._decode(event.data.encode(), JsonObject)

    async def call(self, path: str, kind: type[T], body: bytes | None = None, **query: object) -> T:
        """Post `body`, or get `path` if there is none, and decode the answer as `kind`."""
        options: RequestOptions = {} if body else {"params": query, "timeout": 60}
        async with self._stream(path, body, options) as response:
            return self._decode(await response.aread(), kind)

    async def lines(self, path: str, kind: type[T]) -> AsyncGenerator[list[T]]:
        """The lines of a JSONL download, decoded as they arrive."""
        async with self._stream(path, None, {}) as response:
            rest = b""
            async for chunk in response.aiter_bytes(1 << 20):
                *lines, rest = (rest + chunk).split(b"\n")
                yield [self._decode(line, kind) for line in lines if line.strip()]
            if rest.strip():
                yield [self._decode(rest, kind)]

    async def models(self) -> list[JsonObject]:
        found: list[JsonObject] = []
        query: dict[str, object] = {"limit": 1000}
        options: RequestOptions = {"params": query, "timeout": 10}
        for _ in range(MODEL_PAGES):
            page = await self._send(
                lambda sdk: sdk.get("/v1/models", cast_to=object, options=options)
            )
            if not isinstance(page, dict) or not isinstance(page.get("data"), list):
                raise ApiFailure(
                    "model", tr("{host} does not list its models.", host=self._host), status=404
                )
            entries = (item for item in page["data"] if isinstance(item, dict))
            found += [entry for entry in entries if isinstance(entry.get("id"), str)]
            if not page.get("has_more"):
                break
            query["after_id"] = page.get("last_id")
        return found

    async def upload(self, name: str, data: bytes, mime: str, kept_seconds: int) -> str:
        self.route.require("files")
        file = (name, data, mime)
        stored = await self._send(
            lambda sdk: sdk.files.upload(file=file, expires_in_seconds=kept_seconds)
        )
        return str(stored.id)

    async def delete_file(self, file: str) -> None:
        """A file that has expired, or was deleted before, counts as deleted."""
        self.route.require("files")
        with self._explained(), suppress(NotFoundError):
            await self.sdk.files.delete(file, timeout=10)

    async def download(self, file: str, limit: int) -> tuple[str, str, bytes]:
        """A file's name, type and content."""
        with self._explained():
            about = await self.sdk.files.retrieve_metadata(file)
            if about.size_bytes > limit:
                raise ApiFailure(
                    "too_long", tr("{filename} is too large to keep.", filename=about.filename)
                )
            data = await (await self.sdk.files.download(file)).read()
            return about.filename, about.mime_type, data

    async def close(self) -> None:
        await self.sdk.close()

    @asynccontextmanager
    async def _stream(
        self, path: str, body: bytes | None, options: RequestOptions, invoke_model: bool = False
    ) -> AsyncIterator[httpx2.Response]:
        if path.startswith("/v1/messages/batches"):
            self.route.require("batches")

        def begin(sdk: Any) -> Any:
            sdk = self._invoke_model if invoke_model else sdk
            send, content = (sdk.get, {}) if body is None else (sdk.post, {"content": body})
            streamed = {"stream": True, "stream_cls": AsyncStream[object]}
            return send(path, cast_to=object, options=options, **streamed, **content)

        stream = await self._send(begin)
        with self._explained():
            async with stream:
                yield stream.response

    async def _send(self, request: Callable[[Any], Awaitable[Any]]) -> Any:
        """Make a request with the SDK's client, and again once a missing workspace is known."""
        sdk = self.sdk
        try:
            with self._explained():
                return await request(sdk)
        except ApiFailure as failure:
            if failure.cause != "workspace" or not (workspaces := self._workspaces):
                raise
            first = failure
        async with self._asking:
            problem = ""
            while sdk is self.sdk:  # Otherwise another request has found it meanwhile.
                if not (workspace := await workspaces.ask(problem)):
                    raise first
                chosen = sdk.with_options(default_headers={WORKSPACE_HEADER: workspace})
                try:
                    with self._explained():
                        await chosen.get("/v1/models", cast_to=object, options={"timeout": 10})
                except ApiFailure as refusal:
                    if refusal.cause == "key" or mentions_workspace(refusal.said):
                        problem = refusal.said or str(refusal)
                        continue
                await workspaces.accept(workspace)
                self.sdk = chosen
        with self._explained():
            return await request(self.sdk)

    def _decode(self, data: bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, RecursionError):
            is_page = data.lstrip().startswith(b"<")
            raise (self._web_page("passing") if is_page else cut_off()) from None

    def _web_page(self, cause: FailureCause) -> ApiFailure:
        advice = tr("Check the API address, and whether this network wants you to sign in.")
        return ApiFailure(
            cause, tr("{host} answered with a web page. {advice}", host=self._host, advice=advice)
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except APIStatusError as error:
            said, headers = said_in(error.body), error.response.headers
            raise from_status(error.status_code, said, headers, self.route.provider) from error
        except (APITimeoutError, httpx2.TimeoutException) as error:
            raise ApiFailure(
                "passing", tr("{host} did not answer in time.", host=self._host)
            ) from error
        except APIConnectionError as error:
            raise self._unreachable(error) from error
        except (httpx2.RequestError, UnicodeDecodeError) as error:
            raise cut_off() from error
        except Exception as error:
            if failure := credentials_failure(error):
                raise failure from error
            raise

    def _unreachable(self, error: APIConnectionError) -> ApiFailure:
        host, cause = error.request.url.netloc.decode(), error.__cause__
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            return ApiFailure(
                "account",
                tr(
                    "The certificate of {host} is not trusted. If your network inspects "
                    "traffic, add its certificate to the system's or set SSL_CERT_FILE.",
                    host=host,
                ),
            )
        if isinstance(cause, httpx2.ProxyError):
            return ApiFailure(
                "account" if isinstance(cause, UnusableProxy) else "passing",
                tr(
                    "Doorsill cannot reach {host}: {cause}. Check your proxy settings.",
                    host=host,
                    cause=cause,
                ),
            )
        return ApiFailure(
            "passing", tr("Doorsill cannot reach {host}. Check your connection.", host=host)
        )
