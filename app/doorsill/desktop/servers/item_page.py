"""The frame around one resource or prompt: its description, its arguments and a preview."""

from collections.abc import Callable

from PySide6.QtCore import Signal, SignalInstance
from PySide6.QtWidgets import QWidget

from doorsill.core.language import tr
from doorsill.core.messages.base import Command, JsonObject, R
from doorsill.core.text import one_line
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import Callout, ScrollArea, discard
from doorsill.desktop.kit.text import TextBlock, spelled_name
from doorsill.desktop.kit.theme import code_font
from doorsill.desktop.kit.widgets import ElidedLabel, button, column, icon_button, row
from doorsill.desktop.servers.argument_form import ArgumentForm
from doorsill.desktop.servers.catalog import CatalogTab
from doorsill.desktop.servers.item_words import address_of, description_of, place_of, title_of


class ItemPage(QWidget):
    back_requested = Signal()
    chosen = Signal(object)  # what `use` hands to the chat

    def __init__(self, context: Context, server: str, item: JsonObject, verb: str) -> None:
        super().__init__()
        self._context = context
        self._server = server
        self.loading = LatestCommand(context.engine, self)
        self.preview: QWidget | None = None
        self.form = ArgumentForm(context, server, item)
        self.form.submitted.connect(self.load)
        self.problem = Callout(context.theme, failure=True)
        self.status = ElidedLabel(role="muted")
        self.load_button = button(tr("Preview") if self.form.rows else tr("Reload"), self.load)
        self.use_button = button(verb, self.use, "primary")
        self.status_row = row(self.status, None)

        self._content = column(spacing=12, margin=(0, 4, 4, 0))
        if about := description_of(item):
            self._content.addWidget(TextBlock(tr("Description"), about, most_lines=8))
        self.address = TextBlock(tr("Address"), "", font=code_font(), most_lines=4)
        self._content.addWidget(self.address)
        self._content.addWidget(self.form)
        if not self.form.rows:
            self.form.hide()
        self._content.addLayout(self.status_row)
        self._content.addWidget(self.problem)
        self._content.addStretch(1)
        title = spelled_name(one_line(title_of(item), 200))
        body = ScrollArea(title or tr("Details"))
        body.fill(self._content)
        self.setFocusProxy(self.form if self.form.rows else body)
        back = icon_button(
            icon(context.theme, "chevron-left"), tr("Back to the list"), self.back_requested.emit
        )
        header = row(back, ElidedLabel(title, "heading"), None, self.load_button, self.use_button)
        self.setLayout(column(header, body, margin=(0, 8, 0, 0)))
        self._show_address(address_of(item))

    def load(self) -> None:
        raise NotImplementedError

    def use(self) -> None:
        raise NotImplementedError

    def close_page(self) -> None:
        self.loading.cancel()

    def _show_address(self, address: str) -> None:
        """A server's author needs the exact address. The reader of a note needs only its path."""
        if address.startswith("note:///"):
            address = "" if "{" in address else place_of(address)
        self.address.set_text(address)
        self.address.setVisible(bool(address))

    def _request(self, command: Command[R], show: Callable[[R], None]) -> None:
        self.status.setText(tr("Loading…"))
        self.loading.send(command, show, self._fail)

    def _show_preview(self, preview: QWidget | None, status: str = "", problem: str = "") -> None:
        discard(self.preview)
        self.preview = preview
        if preview:
            self._content.insertWidget(self._content.count() - 1, preview)
        self.status.setText(status)
        self.problem.say(problem)

    def _fail(self, message: str) -> None:
        self._show_preview(None, problem=message)


class ItemTab(CatalogTab):
    """The tab of a server's resources or prompts, which shows one `ItemPage` at a time."""

    page: ItemPage | None = None

    def show_item(self, page: ItemPage, chosen: SignalInstance) -> None:
        page.back_requested.connect(self.go_back)
        page.chosen.connect(chosen)
        self.show_page(page)
        self.page = page

    def leave(self, page: QWidget) -> None:
        if self.page:
            self.page.close_page()
        self.page = None
        super().leave(page)
