"""The draft's attachments, above the editor, and the reasons why others were refused."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QScrollArea, QWidget

from doorsill.core.formats.attachments import CodeTools
from doorsill.core.language import tr, tr_plural, translated
from doorsill.core.messages.calls import Piece
from doorsill.core.text import one_line, visible
from doorsill.desktop.composer.attachment_facts import facts_of, show_preview
from doorsill.desktop.composer.intake import PendingAttachment
from doorsill.desktop.context import Context
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import Glyph, discard, frame_around
from doorsill.desktop.kit.widgets import STRETCH, button, column, icon_button, label, row
from doorsill.desktop.results import chip

GAP = 6
MOST_ROWS = 2.5  # half a row peeks out, to show that there is more
MOST_REFUSALS = 3
SCROLL_BAR = 12
CHIP_WIDTH_IN_LINES = 17  # room for what Claude gets and the estimate of its tokens


class AttachmentTray(QWidget):
    removed = Signal(object)  # a `Piece` or a `PendingAttachment`
    agreed = Signal(object)  # the `PendingAttachment` whose question was shown
    dismissed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.chips: dict[Piece | PendingAttachment, chip.Chip] = {}
        self._sheet = QWidget()
        self._area = QScrollArea()
        self._area.setWidget(self._sheet)
        self._area.setAccessibleName(tr("Attachments"))
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._area.viewport().setAutoFillBackground(False)
        self._sheet.setAutoFillBackground(False)
        self.refusals = label(selectable=True, shrinks=True)
        close = icon_button(icon(context.theme, "close"), tr("Dismiss"), self.dismissed.emit)
        sign = Glyph(context.theme, "warning", "warning")
        parts = (sign, self.refusals, column(close, STRETCH))
        line = row(*parts, margin=(10, 6, 4, 6), grow=[self.refusals])
        self._caution = frame_around(line, "caution")
        self._code_tools = CodeTools()
        self._asked: PendingAttachment | None = None
        self.question = label(shrinks=True)
        no = button(tr("Leave out"), lambda: self.removed.emit(self._asked))
        yes = button(tr("Attach"), lambda: self.agreed.emit(self._asked), "primary")
        line = row(self.question, no, yes, margin=(10, 6, 6, 6), grow=[self.question])
        self._asking = frame_around(line, "well")
        self.hide()
        self.setLayout(
            column(self._caution, self._asking, self._area, spacing=GAP, margin=(0, 0, 0, 2))
        )

    @property
    def buttons(self) -> list[QAbstractButton]:
        return [found for found in self.findChildren(QAbstractButton) if found.isVisibleTo(self)]

    def show_items(
        self,
        items: Sequence[Piece | PendingAttachment],
        refusals: Sequence[str],
        code_tools: CodeTools,
    ) -> None:
        self._code_tools = code_tools
        before = self.chips
        self.chips = {item: before.get(item) or self._chip(item) for item in items}
        for gone in before.keys() - self.chips.keys():
            discard(before[gone])
        for item, widget in self.chips.items():
            piece = item if isinstance(item, Piece) else item.waiting
            if isinstance(piece, Piece):
                widget.show_facts(facts_of(piece, code_tools))
            elif piece:
                widget.show_facts(
                    tr_plural("Folder · {count} file", "Folder · {count} files", len(piece.files)),
                    "folder",
                )
        asking = (item for item in items if isinstance(item, PendingAttachment) and item.question)
        self._asked = next(asking, None)
        self.question.setText(visible(translated(self._asked.question)) if self._asked else "")
        self._asking.setVisible(bool(self._asked))
        lines = [visible(one_line(translated(reason), 300)) for reason in refusals[:MOST_REFUSALS]]
        if more := len(refusals) - len(lines):
            lines.append(
                tr_plural(
                    "{count} more could not be attached.",
                    "{count} more could not be attached.",
                    more,
                )
            )
        self.refusals.setText("\n".join(lines))
        self._caution.setVisible(bool(lines))
        self._area.setVisible(bool(items))
        self.setVisible(bool(items or lines))
        self.arrange()

    def arrange(self) -> None:
        if not self.chips:
            return
        wanted = next(iter(self.chips.values())).sizeHint()
        height, room = wanted.height() + GAP, self.width() - SCROLL_BAR + GAP
        roomy = room // (CHIP_WIDTH_IN_LINES * self.fontMetrics().height() + GAP)
        across = max(1, roomy, min(2, room // (wanted.width() + GAP)))
        for number, widget in enumerate(self.chips.values()):
            down, along = divmod(number, across)
            widget.setGeometry(
                along * room // across, down * height, room // across - GAP, height - GAP
            )
        rows = -(-len(self.chips) // across)
        self._sheet.resize(room - GAP, rows * height - GAP)
        self._area.setFixedHeight(int(min(rows, MOST_ROWS) * height) - GAP)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.arrange()

    def _chip(self, item: Piece | PendingAttachment) -> chip.Chip:
        name, held = (
            (chip.name_of(item), item) if isinstance(item, Piece) else (item.name, item.waiting)
        )
        piece = held if isinstance(held, Piece) else None
        widget = chip.Chip(self._context, name, piece)
        if piece:
            widget.setCursor(Qt.CursorShape.PointingHandCursor)
            widget.clicked.connect(
                lambda: show_preview(self._context, self, piece, self._code_tools)
            )
        remove = icon_button(
            icon(self._context.theme, "close"),
            tr("Remove {name}", name=visible(one_line(name))),
            lambda: self.removed.emit(item),
        )
        widget.setLayout(row(STRETCH, remove, margin=4))
        widget.kept_free = remove.sizeHint().width()
        widget.setParent(self._sheet)
        widget.show()
        return widget
