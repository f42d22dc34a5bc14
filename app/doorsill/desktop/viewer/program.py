"""The viewer's end of its link, and its windows."""

import asyncio
import os
import sys

import qasync
from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWebEngineCore import QWebEngineProfile
from PySide6.QtWidgets import QApplication

from doorsill.core.errors import DoorsillError
from doorsill.core.language import marked
from doorsill.core.link import Link
from doorsill.core.messages.base import handlers_of, handles
from doorsill.core.messages.pages import PageLook
from doorsill.core.messages.viewer import (
    ClosePage,
    DisplayPage,
    FitPage,
    RestylePages,
    ShowPage,
    TakePicture,
    ToPage,
    ViewerReady,
)
from doorsill.core.paths import RESOURCES
from doorsill.core.pipes import Pipes
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.viewer.guards import register_scheme
from doorsill.desktop.viewer.window import PageWindow


class PageWindows:
    def __init__(self, link: Link, theme: Theme) -> None:
        self._link = link
        self._theme = theme
        self._open: dict[int, PageWindow] = {}

    @handles(ViewerReady)
    async def ready(self, _: ViewerReady) -> None:
        """The first profile starts Chromium, which ends the process if it has no sandbox."""
        QWebEngineProfile(self._theme)

    @handles(ShowPage)
    async def show(self, shown: ShowPage) -> None:
        self._follow(shown.look)
        self._open[shown.page] = window = PageWindow(shown, self._link, self._theme)
        if not await asyncio.shield(window.loaded):
            raise DoorsillError(marked("The page stopped working while it loaded."))

    @handles(TakePicture)
    async def take_picture(self, wanted: TakePicture) -> bytes:
        if window := self._open.get(wanted.page):
            return await window.picture()
        raise DoorsillError(marked("The page was closed."))

    @handles(ToPage)
    def deliver(self, event: ToPage) -> None:
        if window := self._open.get(event.page):
            window.frame.deliver(event.message)

    @handles(FitPage)
    def fit(self, event: FitPage) -> None:
        if window := self._open.get(event.page):
            window.fit(event.height)

    @handles(DisplayPage)
    def display(self, event: DisplayPage) -> None:
        if window := self._open.get(event.page):
            window.display(event.mode)

    @handles(RestylePages)
    def restyle(self, event: RestylePages) -> None:
        self._follow(event.look)

    @handles(ClosePage)
    def close(self, event: ClosePage) -> None:
        if window := self._open.pop(event.page, None):
            window.discard()

    def _follow(self, look: PageLook) -> None:
        self._theme.choose("dark" if look.dark else "light")
        self._theme.set_zoom(look.zoom)


def run() -> None:
    pipes = Pipes()
    register_scheme()
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    app = QApplication(["doorsill", "-style", "fusion"])
    app.setApplicationName("Doorsill")
    app.setDesktopFileName("doorsill")
    if sys.platform != "darwin":  # The Dock shows the bundle's icon, which has Apple's margin.
        app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "doorsill.svg")))
    app.setQuitOnLastWindowClosed(False)
    link = Link(pipes.write)
    for kind, handler in handlers_of(PageWindows(link, Theme(app))).items():
        link.handle(kind, handler)
    with qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        # Nothing is kept on disk, and a page that hangs would hold up an orderly end.
        loop.call_soon(pipes.listen, link.feed, lambda: os._exit(0))
        loop.run_forever()
