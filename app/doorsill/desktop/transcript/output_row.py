"""A picture or file that a call returned, shown below its closed card."""

from PySide6.QtCore import QSize

from doorsill.core.language import tr
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.widgets import STRETCH, button, column, icon_button, row
from doorsill.desktop.results.actions import confirming_button, file_name, save_piece
from doorsill.desktop.results.chip import Chip
from doorsill.desktop.results.html_preview import is_html, preview_button
from doorsill.desktop.results.opening import open_piece
from doorsill.desktop.results.picture_viewer import StoredPicture
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget
from doorsill.desktop.transcript.rows import CallOutput, RowPosition

PICTURE = QSize(520, 280)


class OutputRow(RowWidget):
    def __init__(self, host: RowHost, place: RowPosition, content: CallOutput) -> None:
        super().__init__(host, place, content)
        context, piece = host.context, content.piece

        def save() -> None:
            save_piece(context, piece, self)

        if picture := StoredPicture.load(context, piece, PICTURE):
            buttons = column(
                confirming_button(self.theme, tr("Copy the picture"), picture.copy),
                icon_button(icon(self.theme, "save"), tr("Save the picture…"), save),
                STRETCH,
                spacing=0,
            )
            box = row(picture, buttons, STRETCH, spacing=4)
        else:
            chip = Chip(context, file_name(piece), piece)
            if is_html(piece):
                opens = preview_button(context, piece)
            else:
                opens = button(tr("Open"), lambda: open_piece(context, piece, self), "quiet")
            chip.clicked.connect(opens.click)
            box = row(chip, opens, button(tr("Save…"), save, "quiet"), STRETCH, spacing=4)
        box.setContentsMargins(0, 4, 0, 6)
        self.setLayout(box)
