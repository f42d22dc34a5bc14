"""What a live page or a preview may ask of the user: links, downloads and devices."""

import asyncio
import binascii
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import unquote

from msgspec import convert

from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.files import write_atomically
from doorsill.core.language import marked, tr
from doorsill.core.messages.base import Confirmation, FrontEnd, JsonObject, Trouble
from doorsill.core.messages.pages import DestinationQuestion, Permission
from doorsill.core.messages.server_requests import LinkQuestion
from doorsill.core.text import byte_size, one_line, visible
from doorsill.engine.pages.bridge import PageMethod
from doorsill.servers.json_values import part

MAX_FILES = 10
MAX_URL_CHARS = 8000
# Each question is worded for a server's page, and then for a preview.
_DEVICES: dict[tuple[Permission, ...], tuple[str, str]] = {
    ("camera",): (
        marked("Let the page of {server} use your camera?"),
        marked("Let the preview use your camera?"),
    ),
    ("microphone",): (
        marked("Let the page of {server} use your microphone?"),
        marked("Let the preview use your microphone?"),
    ),
    ("camera", "microphone"): (
        marked("Let the page of {server} use your camera and your microphone?"),
        marked("Let the preview use your camera and your microphone?"),
    ),
    ("geolocation",): (
        marked("Let the page of {server} know your location?"),
        marked("Let the preview know your location?"),
    ),
    ("clipboardWrite",): (
        marked("Let the page of {server} copy to your clipboard?"),
        marked("Let the preview copy to your clipboard?"),
    ),
}

ReadLinked = Callable[[str], Awaitable[JsonObject]]


class PageQuestions:
    """A page asks one thing at a time. After a no, it waits until the user uses it again."""

    def __init__(self, front: FrontEnd, server: str, read_linked: ReadLinked | None = None) -> None:
        """A preview has no `server`."""
        self._front = front
        self._asker = server
        self._read_linked = read_linked
        self._lock = asyncio.Lock()
        self._declined = False

    @property
    def methods(self) -> dict[str, PageMethod]:
        return {"ui/open-link": self._open_link, "ui/download-file": self._download}

    def note_use(self) -> None:
        self._declined = False

    async def permit(self, permissions: tuple[Permission, ...]) -> bool:
        if permissions not in _DEVICES:
            return False
        for_page, for_preview = _DEVICES[permissions]
        title = tr(for_page, server=visible(self._asker)) if self._asker else tr(for_preview)
        async with self._lock:  # Chromium remembers each answer, so these cannot pile up.
            text = tr("Your answer holds until you close the page.")
            return await self._front.request(
                Confirmation(title, text, tr("Allow"), tr("Don’t allow"))
            )

    @asynccontextmanager
    async def _one_at_a_time(self) -> AsyncIterator[None]:
        if self._lock.locked() or self._declined:
            # English: this goes to the page, not to the user.
            raise DoorsillError("The user has not agreed to this page's last request.")
        async with self._lock:
            yield

    async def _open_link(self, params: JsonObject) -> JsonObject:
        if len(url := convert(params.get("url"), str)) > MAX_URL_CHARS:
            # English: this goes to the page, not to the user.
            raise ConfigError(f"The address is over {MAX_URL_CHARS:,} characters.")
        async with self._one_at_a_time():
            text = tr("This link comes from the page that you opened. All of it goes to the site.")
            answer = await self._front.request(LinkQuestion(self._asker, text, url))
            self._declined = answer != "accept"
            return {"isError": self._declined}

    async def _download(self, params: JsonObject) -> JsonObject:
        blocks = convert(params.get("contents"), list[JsonObject])
        if not 0 < len(blocks) <= MAX_FILES:
            # English: this goes to the page, not to the user.
            raise ConfigError(f"A download takes from 1 to {MAX_FILES} files.")
        async with self._one_at_a_time():
            for block in blocks:
                if not await self._save(block):
                    self._declined = True
                    return {"isError": True}
        return {}

    async def _save(self, block: JsonObject) -> bool:
        if block.get("type") == "resource_link":
            uri = convert(block.get("uri"), str)
            if uri.startswith(("http://", "https://")):  # The user's browser fetches it.
                question = LinkQuestion(
                    self._asker, tr("The page offers this file to download."), uri
                )
                return await self._front.request(question) == "accept"
            if not self._read_linked:
                # English: this goes to the page, not to the user.
                raise ConfigError("A preview has no server to read that file from.")
            file = await self._read_linked(uri)
        else:
            file = convert(block.get("resource"), JsonObject)
        name = unquote(part(file, "uri", str)).rpartition("/")[2] or "download"
        data = _bytes_of(file)
        # A file dialog alone would take the key that the user was pressing in the page.
        asked = Confirmation(
            tr("Save a file from the page of {server}?", server=visible(self._asker))
            if self._asker
            else tr("Save a file from the preview?"),
            tr(
                "Its size is {size}. Doorsill has not checked what it holds.",
                size=byte_size(len(data)),
            ),
            tr("Choose where to save…"),
            tr("Don’t save"),
            verbatim=visible(one_line(name, 200)),
        )
        if not await self._front.request(asked):
            return False
        where = DestinationQuestion(name, part(file, "mimeType", str))
        if not (path := await self._front.request(where)):
            return False
        try:
            await asyncio.to_thread(write_atomically, Path(path), data)
        except OSError as error:
            text = tr(
                "Doorsill cannot write {path}: {cause}. Choose another folder.",
                path=path,
                cause=error.strerror,
            )
            self._front.emit(Trouble(text))
            return False
        return True


def _bytes_of(file: JsonObject) -> bytes:
    if isinstance(text := file.get("text"), str):
        return text.encode()
    try:
        return binascii.a2b_base64(convert(file.get("blob"), str) + "==")
    except ValueError:
        # English: this goes to the page, not to the user.
        raise ConfigError("The file has neither text nor valid base64.") from None
