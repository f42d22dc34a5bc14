"""The window of one page: a bar that says whose it is, above the page itself."""

import asyncio
import time

from PySide6.QtCore import QBuffer, QEvent, QObject, QRect, QSize, Qt, QUrl
from PySide6.QtGui import QCloseEvent, QImage, QImageWriter, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWebEngineCore import QWebEnginePermission
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication, QWidget

from doorsill.core.language import tr
from doorsill.core.link import Link
from doorsill.core.messages.pages import Permission
from doorsill.core.messages.viewer import (
    MAX_MESSAGE_CHARS,
    PICTURE_WIDTH,
    TALLEST_PICTURE,
    DisplayMode,
    FromPage,
    PageDismissed,
    PagePlaced,
    PageUsed,
    PermissionWanted,
    ShowPage,
)
from doorsill.core.text import scrub
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import Callout, Glyph, frame_around
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import (
    ElidedLabel,
    column,
    icon_button,
    literal_title,
    row,
    single_shot,
    tip,
)
from doorsill.desktop.viewer.frame import PageFrame
from doorsill.desktop.viewer.guards import HOLDER
from doorsill.desktop.viewer.placing import FLOATING, place_beside

MESSAGES_A_SECOND = 1000
SHORTEST_PAGE = 120
MOST_SHOTS = 12
NOTICE_MS = 8000
RESIZE_MS = 300
_Asked = QWebEnginePermission.PermissionType
_PERMISSIONS: dict[object, tuple[Permission, ...]] = {
    _Asked.MediaVideoCapture: ("camera",),
    _Asked.MediaAudioCapture: ("microphone",),
    _Asked.MediaAudioVideoCapture: ("camera", "microphone"),
    _Asked.Geolocation: ("geolocation",),
    _Asked.ClipboardReadWrite: ("clipboardWrite",),
}


class PageWindow(QWidget):
    def __init__(self, shown: ShowPage, link: Link, theme: Theme) -> None:
        super().__init__()
        self._shown, self._link, self._theme = shown, link, theme
        self.loaded: asyncio.Future[bool] = asyncio.get_event_loop().create_future()
        self._mode: DisplayMode = "inline"
        self._follows_content = shown.fits_content
        self._second, self._posts = 0, 0
        self._placed: PagePlaced | None = None
        self.frame = PageFrame(shown, self)
        self.frame.posted.connect(self._pass_on)
        self.frame.alerted.connect(self._notify)
        self.frame.permissionRequested.connect(self._ask_permission)
        self.frame.loadFinished.connect(lambda _: self._finish_loading(True))
        self.frame.renderProcessTerminated.connect(self._crashed)
        self._view = QWebEngineView(self.frame)
        self.frame.setParent(self._view)
        self._view.setAcceptDrops(False)
        self._view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._notice = Callout(theme)
        self._notice_timer = single_shot(self, NOTICE_MS, lambda: self._notice.say(""))
        self._resize_timer = single_shot(self, RESIZE_MS, self._note_chosen_size)
        self._bar = self._build_bar()
        self.setLayout(column(self._bar, self._notice, self._view, spacing=0, grow=[self._view]))
        self.setWindowTitle(f"{literal_title(shown.title)} – Doorsill")
        QShortcut(QKeySequence("Ctrl+W"), self, self.close)
        theme.changed.connect(self._restyle)
        self._restyle()
        self._home = self._place()
        self._asked_size = self.size()
        self.show()
        self.windowHandle().installEventFilter(self)
        self._view.setFocus()
        self._report_place()
        self._load()

    def fit(self, height: int) -> None:
        """Follow the height of the content, until the user chooses a size."""
        if self._follows_content and self._mode == "inline":
            around = self.height() - self._view.height()
            wanted = round(max(height, SHORTEST_PAGE) * self._zoom) + around
            self._asked_size = QSize(self.width(), min(wanted, self._home.height()))
            self.resize(self._asked_size)

    def display(self, mode: DisplayMode) -> None:
        if mode != self._mode:
            was_floating, self._mode = self._mode == "pip", mode
            if was_floating or mode == "pip":
                self.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint, mode == "pip")
            if mode == "fullscreen":  # The bar stays, so that no page can pass for another program.
                self.showMaximized()
            else:
                corner = self.screen().availableGeometry().bottomRight()
                floating = QRect(corner, FLOATING).translated(-FLOATING.width(), -FLOATING.height())
                area = floating.translated(-24, -24) if mode == "pip" else self._home
                self._asked_size = area.size()
                self.showNormal()
                self.setGeometry(area)
            self.windowHandle().installEventFilter(self)  # New flags make a new native window.
            self._report_place()
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    async def picture(self) -> bytes:
        """Take screenshots until three are the same, or up to a limit if the page keeps moving."""
        shots: list[QImage] = []
        for _ in range(MOST_SHOTS):
            await self.frame.painted()
            shots = [*shots[-2:], self._view.grab().toImage()]
            if shots.count(shots[-1]) == 3 and not _is_blank(shots[-1]):
                break
        return _png(shots[-1])

    def discard(self) -> None:
        self._finish_loading(False)
        self.hide()
        self.deleteLater()

    def closeEvent(self, event: QCloseEvent) -> None:
        """The page is told first, and the engine then has the window discarded."""
        event.ignore()
        top = QRect(0, 0, self.width(), self.width() * TALLEST_PICTURE // PICTURE_WIDTH)
        image = self._view.grab(top & self._view.rect()).toImage()
        self.hide()
        width = min(round(PICTURE_WIDTH * image.devicePixelRatio()), image.width())
        image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        self._link.emit(PageDismissed(self._shown.page, b"" if _is_blank(image) else _png(image)))

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.KeyPress):
            self._link.emit(PageUsed(self._shown.page))
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.spontaneous():
            self._resize_timer.start()
        self._report_place()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange and self._mode != "pip":
            self._mode = "fullscreen" if self.isMaximized() or self.isFullScreen() else "inline"
            self._report_place()

    @property
    def _zoom(self) -> float:
        return self._theme.zoom if self._shown.beside else 1

    def _build_bar(self) -> QWidget:
        title, caption = ElidedLabel(self._shown.title, "heading"), self._shown.caption
        about = ElidedLabel(caption, "muted")
        about.setToolTip(tip(caption))
        words = column(title, about, spacing=0)
        again = icon_button(icon(self._theme, "retry"), tr("Load the page again"), self._load)
        close = icon_button(icon(self._theme, "close"), tr("Close the page"), self.close)
        glyph = Glyph(self._theme, "globe" if self._shown.network.origins else "shield", "muted")
        parts = row(glyph, words, again, close, margin=(12, 6, 6, 6), grow=[words])
        return frame_around(parts, "page-bar")

    def _place(self) -> QRect:
        if not self._shown.beside:
            self.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
            self._bar.hide()
            area = QRect(0, 0, PICTURE_WIDTH, TALLEST_PICTURE)
        else:
            chat = QRect(*self._shown.beside)
            screen = QApplication.screenAt(chat.center()) or self.screen()
            others = sum(
                isinstance(w, PageWindow) and w.is_on_screen for w in QApplication.topLevelWidgets()
            )
            area = place_beside(chat, screen.availableGeometry(), others)
        self.setGeometry(area)
        return area

    @property
    def is_on_screen(self) -> bool:
        return self.isVisible() and bool(self._shown.beside)

    def _load(self) -> None:
        self._notice.say("")
        self._view.show()
        self.frame.load(QUrl(f"{HOLDER}/"))

    def _restyle(self) -> None:
        self.frame.setBackgroundColor(self._theme.colour("window"))
        self.frame.setZoomFactor(self._zoom)
        self.frame.set_scheme("dark" if self._theme.dark else "light")

    def _note_chosen_size(self) -> None:
        """Our own resizing and maximising arrive in steps, so only a size that lasts is chosen."""
        if self._mode == "inline" and self.size() != self._asked_size:
            self._follows_content = False
            self._report_place()

    def _report_place(self) -> None:
        can_grow = self._follows_content and self._mode == "inline"
        bar = self._bar.sizeHint().height() if self._shown.beside else 0
        height = (self._home.height() if can_grow else self.height()) - bar
        size = round(self.width() / self._zoom), round(height / self._zoom)
        placed = PagePlaced(self._shown.page, self._mode, *size, can_grow)
        if placed != self._placed:
            self._placed = placed
            self._link.emit(placed)

    def _pass_on(self, message: str) -> None:
        second = int(time.monotonic())
        self._second, self._posts = second, self._posts + 1 if second == self._second else 1
        if self._posts <= MESSAGES_A_SECOND and len(message) <= MAX_MESSAGE_CHARS:
            self._link.emit(FromPage(self._shown.page, scrub(message)))
        elif self._posts == MESSAGES_A_SECOND + 1:
            self._notify(tr("The page sends too many messages, so Doorsill drops some."))

    def _notify(self, text: str) -> None:
        if self._shown.beside:
            self._notice.say(text)
            self._notice_timer.start()

    def _ask_permission(self, asked: QWebEnginePermission) -> None:
        asked = QWebEnginePermission(asked)  # The signal's own does not outlive it.
        wanted = _PERMISSIONS.get(asked.permissionType(), ())
        if not wanted or not set(wanted) <= set(self._shown.permissions):
            asked.deny()
            return

        def decide(reply: asyncio.Future[bool]) -> None:
            asked.grant() if not reply.exception() and reply.result() else asked.deny()

        self._link.begin(PermissionWanted(self._shown.page, wanted)).add_done_callback(decide)

    def _finish_loading(self, worked: bool) -> None:
        if not self.loaded.done():
            self.loaded.set_result(worked)

    def _crashed(self) -> None:
        self._finish_loading(False)
        self._notice_timer.stop()
        self._notice.say(tr("The page has stopped working. Load it again, or close it."))
        if not self._shown.beside:
            self.close()


def _is_blank(image: QImage) -> bool:
    if image.isNull():
        return True
    plain = QImage(image)
    plain.fill(image.pixelColor(0, 0))
    return image == plain


def _png(image: QImage) -> bytes:
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())
