"""The top of a code block, and the picture that stands in for a diagram's source."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent

from doorsill.core.language import tr, translated
from doorsill.core.markdown.code import file_name_for
from doorsill.core.text import one_line, scrub, visible
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.widgets import STRETCH, ElidedLabel, button, icon_button, row, tip
from doorsill.desktop.results.actions import copy_button, save_bytes
from doorsill.desktop.results.html_preview import is_html_language, preview_button
from doorsill.desktop.results.picture import Picture, probe
from doorsill.desktop.results.picture_viewer import PictureViewer
from doorsill.desktop.transcript.documents import INDENT
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget
from doorsill.desktop.transcript.rows import CodeLabel, Diagram, RowContent, RowPosition
from doorsill.desktop.transcript.text_row import GAP, PADDING, paint_panel


class CodeLabelRow(RowWidget):
    """The language, with Copy and Save. A diagram also has the switch to its source."""

    content: CodeLabel

    def __init__(self, host: RowHost, place: RowPosition, content: CodeLabel) -> None:
        super().__init__(host, place, content)
        words = visible(one_line(content.language))
        if content.problem:
            words = f"{words} · " + tr(
                "Not drawn: {problem}", problem=visible(translated(content.problem))
            )
        name = ElidedLabel(words, "muted")
        name.setToolTip(tip(visible(translated(content.problem))))
        margin = (INDENT * content.nested + PADDING, GAP + 4, 6, 0)
        box = row(name, spacing=0, margin=margin, grow=[name])
        if content.shows:
            self._switch = button("", self._toggle, "quiet")
            box.addWidget(self._switch)
            self.become(content)
        if is_html_language(content.language):
            box.addWidget(preview_button(host.context, lambda: host.text(place)))
        box.addWidget(copy_button(self.theme, tr("Copy the code"), lambda: host.text(place)))
        box.addWidget(icon_button(icon(self.theme, "save"), tr("Save the code…"), self._save))
        self.setLayout(box)

    def become(self, content: RowContent) -> bool:
        """The switch keeps the keyboard's focus."""
        if not (isinstance(content, CodeLabel) and content.shows and self.content.shows):
            return False
        if (content.language, content.nested) != (self.content.language, self.content.nested):
            return False
        self.content = content
        self._switch.setText(
            tr("Show the source") if content.shows == "picture" else tr("Show the picture")
        )
        return True

    def paintEvent(self, _: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(INDENT * self.content.nested, GAP, 0, 0)
        with QPainter(self) as painter:
            paint_panel(painter, area, self.theme.colour("sunken"), True, False)

    def _toggle(self) -> None:
        self.act("toggle", self.content.shows == "picture")

    def _save(self) -> None:
        data = scrub(self.host.text(self.place) + "\n").encode()
        save_bytes(self, file_name_for(self.content.language), lambda: data)


class DiagramRow(RowWidget):
    """A click opens the picture in the viewer."""

    content: Diagram

    def __init__(self, host: RowHost, place: RowPosition, content: Diagram) -> None:
        super().__init__(host, place, content)
        drawing = content.drawing
        self._source = (drawing.png, *(probe(drawing.png) or (b"png", QSize(1, 1))))
        size = QSize(round(drawing.width), round(drawing.height)).expandedTo(QSize(1, 1))
        self.picture = Picture(self.theme, *self._source, size)
        self.picture.setAccessibleName(tr("Diagram"))
        self.picture.setCursor(Qt.CursorShape.PointingHandCursor)
        self.picture.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.picture.clicked.connect(self._enlarge)
        margin = (INDENT * content.nested + PADDING, 4, PADDING, PADDING + GAP)
        self.setLayout(row(STRETCH, self.picture, STRETCH, spacing=0, margin=margin))

    def paintEvent(self, _: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(INDENT * self.content.nested, 0, 0, -GAP)
        with QPainter(self) as painter:
            paint_panel(painter, area, self.theme.colour("sunken"), False, True)

    def _enlarge(self) -> None:
        png, window = self.content.drawing.png, self.window()
        PictureViewer(
            self.theme,
            tr("Diagram"),
            self._source,
            lambda viewer: save_bytes(viewer, "diagram.png", lambda: png),
            window,
        ).show()
