"""A server's prompts: fill one in, preview it, and take it to the chat."""

from collections.abc import Iterator

from PySide6.QtCore import Signal

from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.resources import FilledPrompt, GetPrompt
from doorsill.core.messages.servers import Catalog
from doorsill.desktop.context import Context
from doorsill.desktop.kit.parts import boxed, framed
from doorsill.desktop.kit.rows import ListRow
from doorsill.desktop.kit.text import TextBlock
from doorsill.desktop.kit.widgets import column
from doorsill.desktop.results.view import ResultView
from doorsill.desktop.servers.catalog import CatalogWords
from doorsill.desktop.servers.comparison import shown_json
from doorsill.desktop.servers.item_page import ItemPage, ItemTab
from doorsill.desktop.servers.item_words import description_of, title_of


class PromptsTab(ItemTab):
    prompt_chosen = Signal(object)
    words = CatalogWords(
        tr("Prompts"),
        tr("Filter prompts"),
        lambda count: tr_plural("Filter {count} prompt", "Filter {count} prompts", count),
        tr("This server offers no prompts"),
        tr("The prompts could not be listed"),
    )

    def rows_of(self, catalog: Catalog) -> Iterator[ListRow]:
        return (
            ListRow(
                item["name"],
                title_of(item),
                description_of(item)[:1000] or tr("No description"),
                "chat",
                note=item["name"] if item.get("title") else "",
            )
            for item in catalog.prompts
        )

    def open(self, key: str) -> None:
        prompts = self._feed.catalog.prompts if self._feed.catalog else ()
        if item := next((each for each in prompts if each["name"] == key), None):
            page = PromptPage(self._context, self._feed.server.name, item)
            self.show_item(page, self.prompt_chosen)


class PromptPage(ItemPage):
    def __init__(self, context: Context, server: str, item: JsonObject) -> None:
        super().__init__(context, server, item, tr("Use in chat"))
        self._name = item["name"]
        self._shown: tuple[object, FilledPrompt] | None = None  # with its arguments
        self.use_button.setToolTip(tr("Puts it in the message box, for you to read before sending"))
        if not self.form.rows:
            self.load()

    def load(self) -> None:
        self._fetch(use=False)

    def use(self) -> None:
        if self._shown and self._shown[0] == self.form.value():
            self.chosen.emit(self._shown[1])
        else:
            self._fetch(use=True)

    def _fetch(self, *, use: bool) -> None:
        if not isinstance(arguments := self.form.value(), dict):
            return

        def show(prompt: FilledPrompt) -> None:
            self._shown = (arguments, prompt)
            parts = column()
            if prompt.text or not prompt.attachments:
                text = shown_json(prompt.text) or tr("The prompt is empty.")
                parts.addWidget(framed("well", TextBlock(tr("The prompt’s text"), text)))
            if prompt.attachments:
                parts.addWidget(ResultView(self._context, prompt.attachments))
            self._show_preview(boxed(parts), tr("Nothing is sent to Claude until you send it."))
            if use:
                self.chosen.emit(prompt)

        self._shown = None
        self._request(GetPrompt(self._server, self._name, arguments), show)
