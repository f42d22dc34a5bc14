"""A server's resources and templates: browse, preview, follow and attach."""

import time
from collections.abc import Iterator

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox

from doorsill.core.formats.quoted_rules import translated_detail
from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import Call, CallTool
from doorsill.core.messages.resources import READ_RESOURCE, FollowResource, ResourceUpdated
from doorsill.core.messages.servers import Catalog
from doorsill.core.text import one_line
from doorsill.desktop.context import Context
from doorsill.desktop.kit.rows import ListRow
from doorsill.desktop.kit.widgets import single_shot, tip
from doorsill.desktop.results.view import ResultView
from doorsill.desktop.servers.catalog import CatalogWords
from doorsill.desktop.servers.item_page import ItemPage, ItemTab
from doorsill.desktop.servers.item_words import address_of, description_of, place_of, title_of

# However often a server reports a change, the resource is read at most once in this time.
REREAD_MS = 500


class ResourcesTab(ItemTab):
    attach_requested = Signal(object)
    words = CatalogWords(
        tr("Resources"),
        tr("Filter resources"),
        lambda count: tr_plural("Filter {count} resource", "Filter {count} resources", count),
        tr("This server offers no resources"),
        tr("The resources could not be listed"),
    )

    def rows_of(self, catalog: Catalog) -> Iterator[ListRow]:
        return map(_row, (*catalog.templates, *catalog.resources))

    def open(self, key: str, *, read: bool = True) -> None:
        catalog = self._feed.catalog or Catalog()
        items = (*catalog.templates, *catalog.resources)
        # A call may have read a resource that the server does not list.
        item = next((each for each in items if address_of(each) == key), {"uri": key})
        page = ResourcePage(self._context, self._feed.server.name, item)
        self.show_item(page, self.attach_requested)
        if read and not page.form.rows:
            page.load()


def _row(item: JsonObject) -> ListRow:
    address, about = address_of(item), description_of(item)[:300]
    if "uriTemplate" in item:
        return ListRow(address, title_of(item), about, "edit", tr("To fill in"))
    detail = "  ·  ".join(filter(None, (place_of(address), about)))
    mime = str(item.get("mimeType") or "")
    icon = "image" if mime.startswith("image/") else "file"
    return ListRow(address, title_of(item), detail, icon, _kind(mime))


def _kind(mime: str) -> str:
    family, _, subtype = mime.partition(";")[0].strip().lower().partition("/")
    if subtype in ("pdf", "json", "csv", "html", "xml"):
        return subtype.upper()
    return {"": "", "text": tr("Text"), "image": tr("Picture")}.get(family, tr("File"))


class ResourcePage(ItemPage):
    def __init__(self, context: Context, server: str, item: JsonObject) -> None:
        super().__init__(context, server, item, tr("Attach to chat"))
        self._item = item
        self.address.setToolTip(tip(one_line(str(item.get("mimeType") or ""))))
        self._shown: Call | None = None
        self._followed = ""
        self.follow = QCheckBox(tr("Follow updates"))
        self.follow.setEnabled(False)
        self.follow.setToolTip(tr("Read it again whenever the server says that it has changed"))
        self.follow.toggled.connect(self._set_following)
        self.status_row.addWidget(self.follow)
        self._reread = single_shot(self, REREAD_MS, self._read_again)
        context.engine.on(ResourceUpdated, self._note_update, self)
        context.engine.started.connect(self._stop_following)

    def load(self) -> None:
        if uri := self._uri():
            self._read(uri)

    def use(self) -> None:
        """Attach what is on show, or else read what the form now asks for."""
        if not (uri := self._uri()):
            return
        if self._shown and self._shown.arguments["uri"] == uri:
            self.chosen.emit(self._shown.pieces)
        else:
            self._read(uri, attach=True)

    def close_page(self) -> None:
        super().close_page()
        self._stop_following()

    def _uri(self) -> str:
        return str(self.form.value() or "") if "uriTemplate" in self._item else self._item["uri"]

    def _read(self, uri: str, *, attach: bool = False) -> None:
        if uri != self._followed:
            self._stop_following()

        def show(call: Call) -> None:
            if call.state != "done":
                self._fail(translated_detail(call.detail) or tr("The server could not read it."))
                return
            self._shown = call
            self._show_address(uri)
            self.follow.setEnabled(True)
            self._show_preview(
                ResultView(self._context, call.pieces),
                tr("Read at {time}", time=time.strftime("%H:%M:%S")),
            )
            if attach:
                self.chosen.emit(call.pieces)

        self._request(CallTool(self._server, READ_RESOURCE, {"uri": uri}), show)

    def _fail(self, message: str) -> None:
        self._shown = None
        self.follow.setEnabled(self.follow.isChecked())
        super()._fail(message)

    def _stop_following(self) -> None:
        self.follow.setChecked(False)

    def _set_following(self, following: bool) -> None:
        engine = self._context.engine
        if following and self._shown:
            self._followed = self._shown.arguments["uri"]
            command = FollowResource(self._server, self._followed)
            engine.send(command, failed=self._cannot_follow, owner=self)
        elif self._followed:
            engine.send(FollowResource(self._server, self._followed, False), failed=lambda _: None)
            self._followed = ""
            self._reread.stop()

    def _cannot_follow(self, message: str) -> None:
        self._stop_following()
        self.problem.say(
            tr("Its updates cannot be followed. {reason}", reason=one_line(message, 400))
        )

    def _note_update(self, event: ResourceUpdated) -> None:
        # A server may name a part of the resource that was asked for.
        ours = event.server == self._server and event.uri.startswith(self._followed)
        if self._followed and ours and not self._reread.isActive():
            self._reread.start()

    def _read_again(self) -> None:
        if self.loading.waiting:
            self._reread.start()
        else:
            self._read(self._followed)
