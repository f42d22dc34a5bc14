"""What a tool returned, each piece as what it is."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from doorsill.core.formats.diffs import diff_start
from doorsill.core.formats.json_tree import JsonNode
from doorsill.core.language import figure, tr, tr_plural
from doorsill.core.messages.calls import Piece
from doorsill.core.text import byte_size, one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.links import can_open, open_link, real_address
from doorsill.desktop.kit.parts import frame_around
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import (
    ENTER_KEYS,
    STRETCH,
    ElidedLabel,
    button,
    column,
    icon_button,
    label,
    row,
    tip,
)
from doorsill.desktop.results import table
from doorsill.desktop.results.actions import confirming_button, copy_button, file_name, save_piece
from doorsill.desktop.results.html_preview import is_html, preview_button
from doorsill.desktop.results.json_tree import JsonSource, JsonTree
from doorsill.desktop.results.opening import open_piece
from doorsill.desktop.results.paging import BytePages, DiffPages
from doorsill.desktop.results.picture_viewer import StoredPicture
from doorsill.desktop.results.text_box import TextBox
from doorsill.desktop.results.titles import shown_title

PIECES_AT_ONCE = 10


class ResultView(QWidget):
    """A call's result. The view is as tall as its content, so put it in a scroll area."""

    def __init__(self, context: Context, pieces: Sequence[Piece]) -> None:
        super().__init__()
        self._context = context
        self._waiting = [part for piece in pieces for part in (piece, *piece.converted)]
        self.setAccessibleName(tr("Result"))
        self._list = column()
        self._more = button("", self._add_some, "quiet")
        nothing = [] if pieces else [label(tr("The result is empty."), "muted")]
        self.setLayout(column(*nothing, self._list, self._more))
        self._add_some()

    def _add_some(self) -> None:
        for piece in self._waiting[:PIECES_AT_ONCE]:
            self._list.addWidget(self._view(piece))
        del self._waiting[:PIECES_AT_ONCE]
        self._more.setText(tr("Show more ({count} left)", count=figure(f"{len(self._waiting):,}")))
        self._more.setVisible(bool(self._waiting))

    def _view(self, piece: Piece) -> QWidget:
        if piece.kind in ("text", "json"):
            return _Text(self._context, piece)
        if piece.kind == "link":
            return _link(self._context.theme, piece)
        if picture := StoredPicture.load(self._context, piece):
            copy = confirming_button(self._context.theme, tr("Copy the picture"), picture.copy)
            caption = _caption(self._context, piece, picture.facts, copy)
            return frame_around(column(row(picture, STRETCH), caption, spacing=2))
        return _file(self._context, piece)


class _Text(QWidget):
    """Text or JSON. Rows open as a table and other small JSON as a tree, with a switch to raw."""

    def __init__(self, context: Context, piece: Piece) -> None:
        super().__init__()
        self._context = context
        read = partial(context.reader.piece_bytes, piece.id)
        pages = BytePages(read, piece.size)
        is_diff = piece.kind == "text" and diff_start(piece.preview) is not None
        self._pages = DiffPages(pages) if is_diff else pages
        kind = "JSON" if piece.kind == "json" else tr("Diff") if is_diff else tr("Text")
        may_be_rows = piece.kind == "json" or piece.preview.startswith("[{'")
        small = piece.size <= table.MAX_JSON_BYTES
        rows = table.rows_in_result(read()) if may_be_rows and small else None
        self._raw: TextBox | None = None
        self._formatted: QWidget | None = None  # the table or the tree
        self._format_name = tr("Table") if rows else tr("Tree")
        is_tree = piece.kind == "json" and not rows
        self._source = JsonSource(context, piece, self) if is_tree else None
        self._switch = button(self._format_name, self._toggle, "quiet")
        copy = copy_button(
            context.theme, tr("Copy the result"), lambda: read().decode(errors="replace")
        )
        kind = tr_plural("{count} row", "{count} rows", len(rows.rows)) if rows else kind
        preview = [preview_button(context, piece)] if is_html(piece) else []
        self._box = column(_caption(context, piece, kind, *preview, self._switch, copy), spacing=2)
        self.setLayout(self._box)
        self._switch.setVisible(bool(self._source or rows))
        if rows:
            self._add_table(rows)
        elif self._source and self._source.small:
            self._toggle()
        else:  # Large JSON is read as a tree only when the user asks.
            self._show(formatted=False)

    def _toggle(self) -> None:
        if self._formatted:
            self._show(formatted=self._formatted.isHidden())
        elif self._source:
            self._source.list_under(JsonNode(()), partial(self._add_tree, self._source))

    def _add_table(self, rows: table.DataRows) -> None:
        box = column(table.RowsTable(self._context.theme, rows, tr("Result as a table")), spacing=4)
        if rows.beside:
            box.addWidget(label(visible(rows.beside), "muted", shrinks=True))
        self._formatted = frame_around(box)
        self._box.insertWidget(0, self._formatted)
        self._show(formatted=True)

    def _add_tree(self, source: JsonSource, top: list[JsonNode]) -> None:
        if not top:
            self._switch.hide()
        elif not self._formatted:
            self._formatted = JsonTree(self._context.theme, source, top)
            self._formatted.hide()
            self._box.insertWidget(0, self._formatted)
        self._show(formatted=bool(top))

    def _show(self, *, formatted: bool) -> None:
        if not formatted and not self._raw:
            self._raw = TextBox(self._context.theme, self._pages, tr("Result text"), trimmed=True)
            self._box.insertWidget(0, self._raw)
        for view, wanted in ((self._formatted, formatted), (self._raw, not formatted)):
            if view:
                view.setVisible(wanted)
        self._switch.setText(tr("Raw") if formatted else self._format_name)


class _LinkTitle(ElidedLabel):
    def __init__(self, theme: Theme, title: str, url: str) -> None:
        super().__init__(title, "heading")
        self._theme = theme
        self._url = url
        self.setAccessibleName(tr("Link: {title}", title=title))
        self.setToolTip(tip(one_line(real_address(url), 500)))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.rect().contains(event.pos()):
            open_link(self, self._url, self.text())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*ENTER_KEYS, Qt.Key.Key_Space):
            open_link(self, self._url, self.text())
        else:
            super().keyPressEvent(event)

    def paintEvent(self, _: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        font = self.font()
        font.setUnderline(self.hasFocus())
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.setPen(self._theme.colour("accent"))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


def _link(theme: Theme, piece: Piece) -> QWidget:
    address = one_line(real_address(piece.uri), 500)
    title = _title(piece) or address
    opens = can_open(piece.uri)
    lines: list[QWidget] = [
        _LinkTitle(theme, title, piece.uri) if opens else ElidedLabel(title, "heading")
    ]
    if title != address:
        lines.append(ElidedLabel(address, "muted"))
    if piece.preview:
        lines.append(label(visible(one_line(piece.preview, 300)), shrinks=True))
    copy = copy_button(theme, tr("Copy the address"), lambda: piece.uri)
    words = column(*lines, spacing=2)
    return frame_around(row(words, column(copy, STRETCH), margin=8, grow=[words]), "well")


def _file(context: Context, piece: Piece) -> QWidget:
    suffix = file_name(piece).rpartition(".")[2].upper()
    facts = tr("{kind} file", kind=suffix) if suffix.isalnum() and len(suffix) < 5 else tr("File")
    if piece.kind == "image":
        facts += " · " + tr("Doorsill cannot show this picture")
    lines = column(
        ElidedLabel(_title(piece) or file_name(piece), "heading"),
        ElidedLabel(f"{facts} · {byte_size(piece.size)}", "muted"),
        spacing=2,
    )
    save = button(tr("Save…"), lambda: save_piece(context, piece, save))
    if is_html(piece):
        opens = preview_button(context, piece)
    else:
        opens = button(tr("Open"), lambda: open_piece(context, piece, save))
    return frame_around(row(lines, opens, save, margin=8, grow=[lines]), "well")


def _caption(context: Context, piece: Piece, kind: str, *buttons: QWidget) -> QBoxLayout:
    facts = (_title(piece) or visible(one_line(piece.uri)), kind, byte_size(piece.size))
    save = icon_button(
        icon(context.theme, "save"), tr("Save…"), lambda: save_piece(context, piece, save)
    )
    words = ElidedLabel(" · ".join(filter(None, facts)), "muted")
    return row(words, *buttons, save, spacing=2, grow=[words])


def _title(piece: Piece) -> str:
    return visible(one_line(shown_title(piece.title), 200))
