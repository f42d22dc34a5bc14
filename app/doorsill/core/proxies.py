"""Which proxy serves an address, from the variables and the system's settings."""

import asyncio
import ipaddress
import re
import urllib.request
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote

import httpx2

from doorsill.core.language import tr

_PADDING = " \t\r\n\"'"
# GNOME writes `socks`, and Python calls Windows's `socks4`. Such proxies speak version 5 too.
_SOCKS = ("socks", "socks4", "socks4a", "socks5", "socks5h")
_SOCKS_PORT = 1080


class UnusableProxy(httpx2.ProxyError):
    """The proxy is written wrongly or refuses us, so that trying again cannot help."""


def proxy_for(url: httpx2.URL) -> httpx2.Proxy | None:
    """The proxy, or None for a direct connection. This may block on a lookup of the host."""
    if _is_this_computer(url.host):
        return None
    written = {kind: text.strip(_PADDING) for kind, text in urllib.request.getproxies().items()}
    kind = next((kind for kind in (url.scheme, "all", "socks") if written.get(kind)), None)
    if not kind or any(_covers(entry, url) for entry in _entries(written.get("no", ""))):
        return None
    # Windows and macOS keep the exceptions to their own proxy outside the variables.
    if not urllib.request.getproxies_environment() and urllib.request.proxy_bypass(url.host):
        return None
    return _parse(kind, written[kind])


def usual_form(name: str, value: str) -> str:
    """A proxy variable for another program, whose library may know no form but the usual one."""
    value = value.strip(_PADDING)
    if name.upper() == "NO_PROXY":
        return ",".join(_entries(value))
    return re.sub(r"(?i)^socks://", "socks5://", value)


def _is_this_computer(host: str) -> bool:
    """A proxy cannot reach this computer, and would be shown what is sent here unencrypted."""
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified  # LiteLLM prints 0.0.0.0.
    return host.rstrip(".").rpartition(".")[2] == "localhost"


def _parse(kind: str, text: str) -> httpx2.Proxy:
    scheme, _, rest = text.partition("://") if "://" in text else ("http", "", text)
    # People do not escape the `@`, `#` or `/` in a password.
    login, _, place = rest.rpartition("@")
    user, _, password = map(unquote, login.partition(":"))
    scheme = "socks5h" if scheme.lower() in _SOCKS or kind == "socks" else scheme.lower()
    with suppress(ValueError, httpx2.InvalidURL):
        address = httpx2.URL(f"{scheme}://{place}")
        port = address.port or (_SOCKS_PORT if scheme == "socks5h" else None)
        if address.host and "%" not in address.host and (port or 0) < 65536:
            address = httpx2.URL(scheme=scheme, host=address.host, port=port)
            return httpx2.Proxy(address, auth=(user, password) if login else None)
    raise UnusableProxy(
        tr(
            "{kind}_PROXY, or the system's proxy, is not an address such as "
            "http://proxy.example.com:8080 or socks5://proxy.example.com:1080",
            kind=kind.upper(),
        )
    )


def _entries(exceptions: str) -> list[str]:
    """GNOME prints its list as `['localhost', '10.0.0.0/8']`, and Windows uses semicolons."""
    listed = re.findall(r"['\"]([^'\"]+)['\"]", exceptions) if exceptions.startswith("[") else []
    return [entry.lower() for entry in listed or re.findall(r"[^\s,;|'\"]+", exceptions)]


def _covers(entry: str, url: httpx2.URL) -> bool:
    host = url.host.rstrip(".")
    if entry == "<local>":
        return not {".", ":"} & set(host)
    entry = entry.rpartition("://")[2].rstrip("/")
    if with_port := re.fullmatch(r"([^:]+|\[.+\]):(\d+)", entry):
        if with_port[2] != str(url.port or {"http": 80, "https": 443}.get(url.scheme)):
            return False
        entry = with_port[1]
    entry = entry.strip("[]")
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    domain = entry.removeprefix("*.").strip(".")
    return fnmatchcase(host, domain) or fnmatchcase(host, f"*.{domain}")


class ProxyChooser(httpx2.AsyncBaseTransport):
    """Sends each request directly or through its proxy. `options` are those of each transport."""

    def __init__(self, **options: Any) -> None:
        self._options = {"verify": httpx2.create_ssl_context(), **options}
        self._by_origin: dict[tuple[str, bytes], tuple[httpx2.AsyncHTTPTransport, str]] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        transport, proxy = await self._transport_for(request.url)
        if not proxy:
            return await transport.handle_async_request(request)
        from socksio import ProtocolError

        try:
            response = await transport.handle_async_request(request)
        except ProtocolError as error:
            raise UnusableProxy(
                tr("the proxy {proxy} does not speak SOCKS 5", proxy=proxy)
            ) from error
        except httpx2.ProxyError as error:
            if not re.search(r"^407\b|username/password|Requested .* from proxy", str(error)):
                raise httpx2.ProxyError(
                    tr("the proxy {proxy} answered: {error}", proxy=proxy, error=error)
                ) from error
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            reason = str(error) or tr("no answer")
            raise httpx2.ProxyError(
                tr("the connection by way of {proxy} failed: {reason}", proxy=proxy, reason=reason)
            ) from error
        else:
            if response.status_code != httpx2.codes.PROXY_AUTHENTICATION_REQUIRED:
                return response
            await response.aclose()
        raise UnusableProxy(
            tr(
                "the proxy {proxy} wants a valid name and password, written as "
                "name:password@{proxy}",
                proxy=proxy,
            )
        )

    async def aclose(self) -> None:
        for transport, _ in list(self._by_origin.values()):
            await transport.aclose()

    async def _transport_for(self, url: httpx2.URL) -> tuple[httpx2.AsyncHTTPTransport, str]:
        origin = (url.scheme, url.netloc)
        if origin not in self._by_origin:
            is_direct = _is_this_computer(url.host)
            proxy = None if is_direct else await asyncio.to_thread(proxy_for, url)
            transport = httpx2.AsyncHTTPTransport(proxy=proxy, **self._options)
            name = proxy.url.netloc.decode() if proxy else ""
            self._by_origin.setdefault(origin, (transport, name))
        return self._by_origin[origin]
