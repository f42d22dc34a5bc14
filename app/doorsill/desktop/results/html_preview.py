"""The Preview button of HTML, which offers the viewer if that is not installed."""

import re
from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from doorsill.core.language import tr
from doorsill.core.messages.calls import Piece
from doorsill.core.messages.pages import VIEWER_ADDON, Area, PreviewHtml
from doorsill.core.text import scrub
from doorsill.desktop.context import Context
from doorsill.desktop.kit.parts import open_dialog
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row

_WHOLE_PAGE = re.compile(r"\ufeff?\s*<(!doctype html|html[\s>])", re.IGNORECASE)


def is_html_language(language: str) -> bool:
    return language.strip().lower() in ("html", "htm", "xhtml")


def is_html(piece: Piece) -> bool:
    is_named = (piece.title or piece.uri).lower().endswith((".html", ".htm"))
    looks_so = piece.mime.startswith("text/html") or bool(_WHOLE_PAGE.match(piece.preview))
    return piece.kind in ("text", "file") and (is_named or looks_so)


def window_area(widget: QWidget) -> Area:
    area = widget.window().geometry()
    return area.x(), area.y(), area.width(), area.height()


def preview_button(context: Context, source: Piece | Callable[[], str]) -> QPushButton:
    def clicked() -> None:
        area = window_area(widget)
        if isinstance(source, Piece):
            _preview(context, PreviewHtml(area, file=source), widget.window())
        else:
            _preview(context, PreviewHtml(area, scrub(source())), widget.window())

    widget = button(tr("Preview"), clicked, "quiet")
    return widget


def _preview(context: Context, command: PreviewHtml, window: QWidget) -> None:
    def answered(shown: bool) -> None:
        if not shown:
            offer = ViewerOffer(context, window)
            offer.accepted.connect(lambda: _preview(context, command, window))
            open_dialog(offer)

    context.engine.send(command, answered, owner=window)


class ViewerOffer(QDialog):
    """Offers the viewer add-on. The dialog is accepted once that has been installed."""

    def __init__(self, context: Context, parent: QWidget) -> None:
        from doorsill.desktop.addons.notice import AddonNotice

        super().__init__(parent)
        self.setWindowTitle(tr("Preview"))
        self.notice = AddonNotice(context, "primary")
        self.notice.provided.connect(self.accept)
        self.notice.require(VIEWER_ADDON)
        about = label(tr("Doorsill shows pages in a browser of its own, apart from your files."))
        close = row(STRETCH, button(tr("Close"), self.reject))
        heading = label(tr("Install the viewer to see this page"), "subtitle")
        self.setLayout(column(heading, about, self.notice, STRETCH, close, spacing=12, margin=24))
        self.resize(520, 280)
