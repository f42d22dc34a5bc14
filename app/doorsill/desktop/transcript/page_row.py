"""The picture of a call's page, below its card. A click opens the live page."""

from PySide6.QtCore import QSize, Qt

from doorsill.core.language import tr, translated
from doorsill.core.messages.pages import VIEWER_ADDON, DrawPage, OpenPage
from doorsill.core.messages.viewer import PICTURE_WIDTH, TALLEST_PICTURE
from doorsill.desktop.addons.notice import AddonNotice
from doorsill.desktop.kit.parts import Callout
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row
from doorsill.desktop.results.html_preview import window_area
from doorsill.desktop.results.picture import Picture, probe
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget
from doorsill.desktop.transcript.rows import CallPage, DraftPage, RowPosition
from doorsill.storage.page_reader import page_picture

LARGEST = QSize(PICTURE_WIDTH, TALLEST_PICTURE) * 0.8


def _picture(theme: Theme, png: bytes) -> Picture | None:
    if not (found := probe(png)):
        return None
    picture = Picture(theme, png, *found, LARGEST * theme.zoom)
    picture.setAccessibleName(tr("Picture of the page"))
    return picture


class DraftPageRow(RowWidget):
    def __init__(self, host: RowHost, place: RowPosition, content: DraftPage) -> None:
        super().__init__(host, place, content)
        self.setLayout(row(_picture(self.theme, content.png), STRETCH, margin=(0, 4, 0, 6)))


class PageRow(RowWidget):
    content: CallPage

    def __init__(self, host: RowHost, place: RowPosition, content: CallPage) -> None:
        super().__init__(host, place, content)
        self._engine = host.context.engine
        self.opener = button(tr("Open the page"), self._open)
        self.caption = label(role="muted")
        self._show_caption()
        self.problem = Callout(self.theme)
        self.offer: AddonNotice | None = None
        self._box = column(
            row(self.opener, self.caption, spacing=12, grow=[self.caption]),
            self.problem,
            margin=(0, 4, 0, 8),
        )
        self.picture = _picture(self.theme, page_picture(host.context.reader, content.call))
        if self.picture:
            self.picture.setCursor(Qt.CursorShape.PointingHandCursor)
            self.picture.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.picture.setAccessibleDescription(tr("The button below opens the page."))
            self.picture.clicked.connect(self.opener.click)
            self._box.insertLayout(0, row(self.picture, STRETCH))
        self.setLayout(self._box)
        self._draw()

    def _show_caption(self, status: str = "") -> None:
        """Without a `status`, the caption names the origins that the page can reach."""
        self._lists_origins = not status
        if not status and (sites := ", ".join(self.content.origins)):
            status = tr("Once it is open, it can connect to {sites}.", sites=sites)
        self.caption.setText(status)

    def _draw(self) -> None:
        fitting = ("live", "dark" if self.theme.dark else "light")
        if self.content.has_ended and self.content.drawn not in fitting:
            if not self.picture:
                self._show_caption(tr("Drawing the page…"))
            self._engine.send(DrawPage(self.content.call), self._drawn, self._fail, owner=self)

    def _drawn(self, has_viewer: bool) -> None:
        if has_viewer or not self.picture:
            self._settle(has_viewer)

    def _open(self) -> None:
        self.problem.say("")
        self.opener.setText(tr("Opening…"))
        # The user has seen the origins only if they stand on the card now.
        is_in_view = self.caption.visibleRegion().boundingRect() == self.caption.rect()
        seen = self.content.origins if self._lists_origins and is_in_view else ()
        command = OpenPage(self.content.call, window_area(self), seen)
        self._engine.send(command, self._settle, self._fail, owner=self)

    def _settle(self, has_viewer: bool) -> None:
        self.opener.setText(tr("Open the page"))
        self.opener.setVisible(has_viewer)
        self._show_caption("" if has_viewer else tr("This tool has an interactive page."))
        if not (has_viewer or self.offer):
            self.offer = AddonNotice(self.host.context)
            self.offer.provided.connect(self._provided)
            self._box.addWidget(self.offer)
            self.offer.require(VIEWER_ADDON)

    def _provided(self) -> None:
        self._settle(True)
        self._draw()

    def _fail(self, why: str) -> None:
        self._settle(True)
        self.problem.say(translated(why))
