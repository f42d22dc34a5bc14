"""Help's "Check for updates". It asks only when clicked, and downloads and installs nothing."""

import threading
from contextlib import suppress

import msgspec
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QWidget

from doorsill import __version__
from doorsill.core.errors import DoorsillError
from doorsill.core.language import tr
from doorsill.core.release import Release, is_safe, release_address, version_order
from doorsill.desktop.kit.links import open_link, real_address
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row

TIMEOUT_SECONDS = 15
MAX_BYTES = 64_000
MAX_REDIRECTS = 5


def check_for_updates(parent: QWidget) -> None:
    """Show a dialog at once, and then the answer in it. Without an address, do nothing."""
    if address := release_address():
        UpdateDialog(parent, address).open()


def fetch_release(address: str) -> Release:
    """Blocks. Raises `DoorsillError` with the cause and the next step."""
    import asyncio

    import httpx2

    from doorsill.core.proxies import ProxyChooser

    async def refuse_plain_http(request: httpx2.Request) -> None:
        if not is_safe(str(request.url)):
            raise DoorsillError(
                tr("The release address leads to an unencrypted one, so it was not read.")
            )

    async def download() -> bytes:
        async with (
            httpx2.AsyncClient(
                transport=ProxyChooser(),
                timeout=TIMEOUT_SECONDS,
                follow_redirects=True,
                max_redirects=MAX_REDIRECTS,
                event_hooks={"request": [refuse_plain_http]},
            ) as client,
            client.stream("GET", address) as response,
        ):
            if not response.is_success:
                raise DoorsillError(
                    tr(
                        "The release address answered with HTTP {status_code}. Try again later.",
                        status_code=response.status_code,
                    )
                )
            return await anext(response.aiter_bytes(MAX_BYTES), b"")

    try:
        body = asyncio.run(download())
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        cause = str(error).rstrip(".") or type(error).__name__
        raise DoorsillError(
            tr(
                "The release address cannot be reached: {cause}. "
                "Check your connection and try again.",
                cause=cause,
            )
        ) from error
    with suppress(ValueError, RecursionError):
        release = msgspec.json.decode(body, type=Release)
        version_order(release.version)
        if is_safe(release.url):
            return release
    raise DoorsillError(
        tr("The release address gave no version and download page. Try again later.")
    )


class UpdateDialog(QDialog):
    _answered = Signal(object)

    def __init__(self, parent: QWidget, address: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Check for updates"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self._page = ""
        self.heading = label(tr("Checking for updates…"), "heading")
        self.details = label(
            tr("You have Doorsill {version}.", version=__version__), "muted", selectable=True
        )
        self.download = button(tr("Open the download page"), self._open_page, "primary")
        self.download.hide()
        buttons = row(STRETCH, button(tr("Close"), self.reject), self.download)
        self.setLayout(column(self.heading, self.details, STRETCH, buttons, spacing=16, margin=24))
        self._answered.connect(self._show, Qt.ConnectionType.QueuedConnection)
        # Not a pool's thread, which would keep Doorsill from quitting until the answer came.
        threading.Thread(target=self._ask, args=[address], name="updates", daemon=True).start()

    def _ask(self, address: str) -> None:
        answer: Release | str
        try:
            answer = fetch_release(address)
        except DoorsillError as error:
            answer = str(error)
        with suppress(RuntimeError):  # The dialog was closed meanwhile.
            self._answered.emit(answer)

    def _show(self, answer: Release | str) -> None:
        if isinstance(answer, str):
            self.heading.setText(tr("Doorsill could not check for updates"))
            self.details.setText(answer)
        elif version_order(answer.version) > version_order(__version__):
            self._page = answer.url
            self.heading.setText(
                tr("Doorsill {version} is available", version=answer.version.removeprefix("v"))
            )
            self.details.setText(
                tr(
                    "You have {version}. Installing the new version keeps your chats and keys.",
                    version=__version__,
                )
                + f"\n\n{real_address(answer.url)}"
            )
            self.download.show()
        else:
            self.heading.setText(tr("Doorsill is up to date"))

    def _open_page(self) -> None:
        self.accept()
        open_link(self.parentWidget() or self, self._page)
