"""Searching a registry that has the API of the official MCP Registry."""

import asyncio
import logging

import httpx2
import msgspec

from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.language import marked, tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.directory import Listing, RegistryResults
from doorsill.core.release import is_safe
from doorsill.core.text import one_line
from doorsill.directory.search import search, search_words
from doorsill.directory.server_json import listings_of
from doorsill.servers.transport.http_client import web_client

log = logging.getLogger(__name__)

PAGE_SIZE = 100  # the most that the API allows
MOST_PAGES = 5
MOST_BYTES = 8 * 2**20  # of one page
SECONDS = 30
_SHORTEST_WORD = 3  # Some registries refuse a shorter search.
_CHECK = marked("Check “Server registry” in Settings.")


class _RegistryRecord(msgspec.Struct):
    server: object = None
    meta: JsonObject | None = msgspec.field(default=None, name="_meta")


class _Paging(msgspec.Struct, rename="camel"):
    next_cursor: str | None = None


class _RegistryPage(msgspec.Struct):
    servers: list[_RegistryRecord] | None
    metadata: _Paging | None = None


async def search_registry(address: str, text: str) -> RegistryResults:
    """A registry matches one piece of a name. It gets the longest word, and the rest filter."""
    if not is_safe(address):
        raise ConfigError(
            tr("The registry's address must start with https://. {advice}", advice=tr(_CHECK))
        )
    word = max(search_words(text), key=len, default="")
    if len(word) < _SHORTEST_WORD:
        raise ConfigError(
            tr(
                "Type a word of at least {limit} letters to search a registry.",
                limit=_SHORTEST_WORD,
            )
        )
    base = address.rstrip("/").removesuffix("/servers").removesuffix("/v0.1")
    query = {"search": word, "version": "latest", "limit": str(PAGE_SIZE)}
    listings: list[Listing] = []
    cursor = None
    try:
        async with asyncio.timeout(SECONDS), web_client() as client:
            for _ in range(MOST_PAGES):
                page = await _page(client, f"{base}/v0.1/servers", query)
                listings += await asyncio.to_thread(_listings, page)
                if not (cursor := page.metadata and page.metadata.next_cursor):
                    break
                query["cursor"] = cursor
    except TimeoutError:
        raise DoorsillError(
            tr("The registry took more than {limit} seconds. Try again.", limit=SECONDS)
        ) from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = one_line(str(error), 200) or type(error).__name__
        raise DoorsillError(
            tr("The registry cannot be reached ({cause}). {advice}", cause=cause, advice=tr(_CHECK))
        ) from None
    return RegistryResults(tuple(search(listings, text)), complete=not cursor)


async def _page(client: httpx2.AsyncClient, url: str, query: dict[str, str]) -> _RegistryPage:
    body = bytearray()
    async with client.stream("GET", url, params=query) as response:
        if (status := response.status_code) != 200:
            advice = tr("Try again later.") if status == 429 or status >= 500 else _CHECK
            raise DoorsillError(
                tr(
                    "The registry answered with HTTP {status}. {advice}",
                    status=status,
                    advice=advice,
                )
            )
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MOST_BYTES:
                raise DoorsillError(
                    tr(
                        "The registry sent more than {limit} MiB. {advice}",
                        limit=MOST_BYTES >> 20,
                        advice=tr(_CHECK),
                    )
                )
    try:
        return msgspec.json.decode(body, type=_RegistryPage)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise DoorsillError(
            tr("That address did not answer as a registry does. {advice}", advice=tr(_CHECK))
        ) from None


def _listings(page: _RegistryPage) -> list[Listing]:
    listings: list[Listing] = []
    for record in page.servers or ():
        match (record.meta or {}).get("io.modelcontextprotocol.registry/official"):
            case {"status": "deleted"}:
                continue  # It may have been removed as malware.
            case {"status": "deprecated"}:
                summary = tr("Its publisher no longer recommends it.") + " {}"
            case _:
                summary = "{}"
        try:
            listings += [
                msgspec.structs.replace(each, summary=summary.format(each.summary))
                for each in listings_of(record.server)
            ]
        except ConfigError as error:  # One faulty record must not hide the others.
            log.info("A registry record was skipped: %s", error)
    return listings
