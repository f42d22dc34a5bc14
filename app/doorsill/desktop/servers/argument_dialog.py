"""Asking for the arguments of a prompt or a resource template."""

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QDialog, QWidget

from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import one_line
from doorsill.desktop.context import Context
from doorsill.desktop.kit.parts import ScrollArea, screen_room
from doorsill.desktop.kit.text import TextBlock, spelled_name
from doorsill.desktop.kit.widgets import ElidedLabel, button, column, label, literal_title, row
from doorsill.desktop.servers.argument_form import ArgumentForm
from doorsill.desktop.servers.item_words import description_of, title_of

WIDTH = 520


class ArgumentDialog(QDialog):
    """`item` is in MCP's own spelling. Show it with `open`; it deletes itself when it closes."""

    filled = Signal(object)  # a prompt's arguments, or a template's expanded address

    def __init__(
        self, context: Context, parent: QWidget, server: str, item: JsonObject, project: str = ""
    ) -> None:
        super().__init__(parent)
        title = spelled_name(one_line(title_of(item)))
        self.setWindowTitle(literal_title(title))
        self.finished.connect(self.deleteLater)
        self.form = ArgumentForm(context, server, item, project)
        self.form.submitted.connect(self._finish)
        self.go = button(
            tr("Attach") if "uriTemplate" in item else tr("Use"), self._finish, "primary"
        )

        content = column(spacing=16)
        if about := description_of(item):
            content.addWidget(TextBlock(tr("Description"), about, most_lines=6))
        content.addWidget(
            self.form if self.form.rows else label(tr("There is nothing to fill in."), "muted")
        )
        content.addStretch(1)
        body = ScrollArea(tr("Arguments"))
        body.fill(content)
        source = tr("From {server}", server=server)
        heading = column(
            ElidedLabel(title, "title"), ElidedLabel(spelled_name(source), "muted"), spacing=2
        )
        buttons = row(None, button(tr("Cancel"), self.reject), self.go)
        self.setLayout(column(heading, body, buttons, spacing=16, margin=24))
        height = 320 + 72 * len(self.form.rows)  # with room for suggestions
        self.resize(QSize(WIDTH, min(height, 620)).boundedTo(screen_room(self).size()))
        (self.form if self.form.rows else self.go).setFocus()

    def _finish(self) -> None:
        if (value := self.form.value()) is not None:
            self.accept()
            self.filled.emit(value)
