"""The transcript: ties the engine's events, the chat's rows and the reading area together."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from doorsill.core.language import tr
from doorsill.core.messages.account import AccountChanged
from doorsill.core.messages.calls import CallChanged, Piece
from doorsill.core.messages.changes import FilesChanged
from doorsill.core.messages.chats import (
    BranchChanged,
    Message,
    MessageAdded,
    ReplyGrew,
    RetryScheduled,
    ServersAwaited,
    TurnEnded,
    TurnStarted,
)
from doorsill.core.messages.pages import DraftDrawn, PageDrawn
from doorsill.core.messages.typesetting import Figure
from doorsill.desktop.context import Context
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.widgets import button, column
from doorsill.desktop.transcript import rows
from doorsill.desktop.transcript.card import CardRow
from doorsill.desktop.transcript.changes_row import ChangesRow
from doorsill.desktop.transcript.code_rows import CodeLabelRow, DiagramRow
from doorsill.desktop.transcript.figures import Figures
from doorsill.desktop.transcript.highlights import SearchHighlights
from doorsill.desktop.transcript.line import FoldRow
from doorsill.desktop.transcript.live import RETRY_GRACE_SECONDS, LiveChat
from doorsill.desktop.transcript.message_rows import (
    ChipsRow,
    EditorRow,
    FooterRow,
    NoticeRow,
    PasteSwitchRow,
)
from doorsill.desktop.transcript.model import ChatModel, is_prompt
from doorsill.desktop.transcript.output_row import OutputRow
from doorsill.desktop.transcript.reading_area import ReadingArea
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget, Verb
from doorsill.desktop.transcript.rows import AFTER, BEFORE, RowContent, RowPosition
from doorsill.desktop.transcript.status import StatusRow
from doorsill.desktop.transcript.text_row import TextRow
from doorsill.desktop.transcript.warm_up import Warmer

_WIDGETS: dict[type[RowContent], Callable[[RowHost, RowPosition, Any], RowWidget]] = {
    rows.Prose: TextRow,
    rows.PasteSwitch: PasteSwitchRow,
    rows.CodeLabel: CodeLabelRow,
    rows.Diagram: DiagramRow,
    rows.Fold: FoldRow,
    rows.Card: CardRow,
    rows.CallOutput: OutputRow,
    rows.Chips: ChipsRow,
    rows.NoticeLine: NoticeRow,
    rows.ChangedFiles: ChangesRow,
    rows.Footer: FooterRow,
    rows.EditedMessage: EditorRow,
    rows.Status: StatusRow,
}


class Transcript(QWidget):
    """Shows one chat, and follows the running turns of all chats."""

    action_requested = Signal(str)  # a notice's action
    stop_requested = Signal()
    rerun_requested = Signal(object)  # a Call
    edit_requested = Signal(int, str)  # a prompt's id and its new text
    edit_cancelled = Signal(int)
    editor_built = Signal(object, object)  # an `EditorRow` and its `EditedMessage`
    edits_changed = Signal()  # `edits` would answer differently now
    regenerate_requested = Signal(int)  # the id of the prompt that began the turn
    export_menu_requested = Signal(object, str, int)  # a menu to fill, a chat, a reply's position
    version_requested = Signal(int)  # a sibling's id

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._live: defaultdict[str, LiveChat] = defaultdict(LiveChat)
        self._left_at: dict[str, tuple[RowPosition, int]] = {}
        self.warmer = Warmer(self)
        self._host = RowHost(context, self._act, self._text, Figures(context, self), {})
        self._host.figures.arrived.connect(self._show_figure)
        self.area = ReadingArea(self._host, self._make_row)
        self.area.hovered.connect(self._show_time)
        self.area.arranged.connect(self._mark_rows)
        self.area.selection_changed.connect(self._mark_rows)
        box = column(self.area, spacing=0)
        self.setLayout(box)
        self.highlights = SearchHighlights(context, self.area, box)
        self.highlights.changed.connect(self._mark_rows)
        self.setFocusProxy(self.area)
        self._latest = button(tr("Latest"), self.area.follow)
        self._latest.setIcon(icon(context.theme, "arrow-down"))
        self._latest.setAccessibleName(tr("Go to the latest message"))
        self._latest.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._latest.setAccessibleDescription(tr("The End key does the same."))
        self._latest.setParent(self)
        self._latest.hide()
        engine = context.engine
        engine.on(MessageAdded, self._add_message, self)
        engine.on(BranchChanged, lambda event: self._reload(event.chat), self)
        engine.on(TurnStarted, self._start_turn, self)
        engine.on(ReplyGrew, self._grow, self)
        engine.on(RetryScheduled, self._await_retry, self)
        engine.on(ServersAwaited, self._await_servers, self)
        engine.on(TurnEnded, lambda event: self._end_turn(event.chat), self)
        engine.on(FilesChanged, lambda event: self._refresh(event.chat), self)
        engine.on(PageDrawn, lambda event: self._refresh(event.chat), self)
        engine.on(DraftDrawn, self._show_draft, self)
        engine.on(CallChanged, self._change_call, self)
        # An engine that has just started may have migrated the store, or closed abandoned calls.
        engine.on(AccountChanged, lambda _: self._reload(self.chat), self)
        engine.died.connect(self._end_all_turns)
        context.theme.changed.connect(self.refresh_fonts)

    @property
    def chat(self) -> str | None:
        return self.area.model.chat if self.area.model else None

    def show_chat(self, chat: str | None) -> None:
        """Open a chat where the user left it, or at its end. The open chat is reloaded."""
        if chat == self.chat:
            self._reload(chat)
            return
        if left := self.chat:
            self._left_at.pop(left, None)
            if not self.area.following:
                self._left_at[left] = self.area.anchor
        self.highlights.clear()
        self.area.select(None)
        self._host.tables.clear()
        reader, figures = self._context.reader, self._host.figures
        model = ChatModel(reader, chat, self._live[chat], figures) if chat else None
        self.area.set_model(model, self._left_at.get(chat or ""))

    def show_pending(
        self, chat: str, text: str, pieces: tuple[Piece, ...] = (), prompt_id: str = ""
    ) -> None:
        """Show a prompt at once, until the engine has stored it."""
        live = self._live[chat]
        live.pending, live.pending_pieces, live.pending_id = text, pieces, prompt_id
        self._left_at.pop(chat, None)
        if model := self._model(chat):
            self.highlights.clear_result()
            model.invalidate()
            self.area.follow()
        self.warmer.start()

    def clear_pending(self, chat: str) -> None:
        self._live[chat].pending = None
        self._refresh(chat)

    def forget(self, chat: str) -> None:
        self._live.pop(chat, None)
        self._left_at.pop(chat, None)

    def edits(self) -> list[tuple[str, str]]:
        """The chat and the text of each edit that was neither sent nor cancelled."""
        return [(chat, text) for chat, live in self._live.items() for text in live.edits.values()]

    def refresh_fonts(self) -> None:
        self._host.tables.clear()
        if self.area.model:
            self.area.model.invalidate()  # Diagrams are drawn again.
        self.area.rebuild()
        self._place_latest()

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._place_latest()

    def _make_row(self, place: RowPosition, content: RowContent) -> RowWidget:
        if isinstance(content, rows.TablePiece | rows.TableTools):
            # These need the Markdown parser, which start-up does without.
            from doorsill.desktop.transcript.table_rows import TablePieceRow, TableToolsRow

            if isinstance(content, rows.TableTools):
                return TableToolsRow(self._host, place, content)
            return TablePieceRow(self._host, place, content)
        if isinstance(content, rows.CallPage | rows.DraftPage):
            from doorsill.desktop.transcript.page_row import DraftPageRow, PageRow

            if isinstance(content, rows.DraftPage):
                return DraftPageRow(self._host, place, content)
            return PageRow(self._host, place, content)
        return _WIDGETS[type(content)](self._host, place, content)

    def _show_figure(self, figure: Figure) -> None:
        if self.area.model and figure.kind in ("mermaid", "svg"):
            self.area.model.invalidate()
        self.area.schedule()

    def _show_time(self) -> None:
        """The first footer at or below the pointer belongs to the message under it."""
        pointer = self.area.under_pointer
        footers = [row for row in self.area.shown.values() if isinstance(row, FooterRow)]
        below = (row for row in footers if pointer and row.content.tone and row.place >= pointer)
        hovered = next(below, None)
        for footer in footers:
            footer.show_time(footer is hovered)

    def _model(self, chat: str | None) -> ChatModel | None:
        return self.area.model if chat == self.chat else None

    def _refresh(self, chat: str | None) -> None:
        if model := self._model(chat):
            model.invalidate()
            self.area.schedule()

    def _reload(self, chat: str | None) -> None:
        if model := self._model(chat):
            model.reload()
            self.area.schedule()

    def _add_message(self, event: MessageAdded) -> None:
        live, message = self._live[event.chat], event.message
        if message.role == "assistant":
            self._keep_thinking_open(event.chat)
            if model := self._model(event.chat):
                model.keep_live_blocks()
            live.discard_reply()
        elif is_prompt(message):
            live.pending = None
        if model := self._model(event.chat):
            model.add(message)
            self.area.schedule()

    def _start_turn(self, event: TurnStarted) -> None:
        self._live[event.chat].running = True
        if model := self._model(event.chat):
            model.reload()  # regenerating shortens the branch
            model.unfolded_from = min(model.unfolded_from, model.length)
            self.area.schedule()
        self.warmer.start()

    def _grow(self, event: ReplyGrew) -> None:
        live = self._live[event.chat]
        if event.part not in live.parts:
            self._keep_thinking_open(event.chat)
        live.grow(event)
        if event.chat == self.chat:
            self.area.schedule()

    def _show_draft(self, event: DraftDrawn) -> None:
        if part := self._live[event.chat].parts.get(event.part):
            part.picture = event.png
            self._refresh(event.chat)

    def _keep_thinking_open(self, chat: str) -> None:
        """Thinking folds when it ends, unless the user has scrolled up to read it."""
        if (model := self._model(chat)) and not self.area.following:
            for place, row in self.area.shown.items():
                if isinstance(row, TextRow) and row.content.tone == "thinking":
                    model.opened[RowPosition(place.position, (place.key[0], BEFORE))] = True

    def _await_retry(self, event: RetryScheduled) -> None:
        self._live[event.chat].await_retry(event)
        self._refresh(event.chat)
        over = round((event.seconds + RETRY_GRACE_SECONDS) * 1100)  # Qt's timers can be 5% early.
        QTimer.singleShot(over, self, lambda: self._refresh(event.chat))

    def _await_servers(self, event: ServersAwaited) -> None:
        self._live[event.chat].awaited = event.servers
        self._refresh(event.chat)

    def _change_call(self, event: CallChanged) -> None:
        # A script's own card counts the calls inside it.
        if (chat := event.call.chat) and not event.call.origin.parent:
            self._live[chat].track_call(event.call)
            if model := self._model(chat):
                model.change_call(event.call)
                self.area.schedule()

    def _end_turn(self, chat: str) -> None:
        live = self._live[chat]
        live.running = False
        live.discard_reply()
        live.calls.clear()
        if (model := self._model(chat)) and self.area.following:
            model.unfolded_from = AFTER
        self._reload(chat)

    def _end_all_turns(self) -> None:
        for chat, live in self._live.items():
            live.pending = None
            self._end_turn(chat)

    def _text(self, place: RowPosition) -> str:
        if not (model := self.area.model):
            return ""
        content = model.content(place)
        if isinstance(content, rows.EditedMessage):
            return model.live.edits.get(content.message, content.text)
        is_block = isinstance(content, rows.CodeLabel | rows.TableTools)
        return model.source(place) if is_block else model.text(place.position)

    def _act(self, verb: Verb, place: RowPosition, value: Any) -> None:
        """Do what a row asks for. `Verb` says what `value` is."""
        if not (model := self.area.model):
            return
        match verb:
            case "action":
                self.action_requested.emit(value)
            case "equip":
                self.editor_built.emit(value, value.content)
            case "export":
                self.export_menu_requested.emit(value, model.chat, place.position)
            case "link":
                self.area.follow_link(place, value)
            case "rerun":
                self.rerun_requested.emit(value)
            case "stop":
                self.stop_requested.emit()
            case "toggle":
                self._set_open(model, place, value)
            case "version":
                self.version_requested.emit(value)
            case _ if prompt := model.message(model.turn_start(place.position)):
                self._act_on_prompt(verb, model, prompt, value)

    def _set_open(self, model: ChatModel, place: RowPosition, is_open: bool) -> None:
        model.set_open(place, is_open)
        # The clicked row stays under the pointer, also when it folds what is above it.
        clicked = self.area.shown.get(place)
        if isinstance(clicked, PasteSwitchRow) and not is_open:
            self.area.go_to(place, clicked.y())
        else:
            self.area.go_to(*self.area.anchor)

    def _act_on_prompt(self, verb: Verb, model: ChatModel, prompt: Message, text: str) -> None:
        place = RowPosition(prompt.position, (0, 0))
        match verb:
            case "regenerate":
                self.area.follow()
                self.regenerate_requested.emit(prompt.id)
            case "edit":
                self._show_editor(model, prompt.id)
                if editor := self.area.shown.get(place):
                    editor.setFocus()
            case "type":
                model.live.edits[prompt.id] = text
                self.edits_changed.emit()
            case "cancel":
                self._end_edit(model, prompt.id)
                self.edit_cancelled.emit(prompt.id)
                if place in self.area.shown:
                    self.area.setFocus()
            case "save":
                self._end_edit(model, prompt.id)
                self.area.follow()
                self.edit_requested.emit(prompt.id, text)

    def _end_edit(self, model: ChatModel, prompt: int) -> None:
        model.live.edits.pop(prompt, None)
        self.edits_changed.emit()
        self._show_editor(model, None)

    def _show_editor(self, model: ChatModel, prompt: int | None) -> None:
        model.live.editing = prompt
        model.invalidate()
        self.area.arrange()

    def _mark_rows(self) -> None:
        for place, row in self.area.shown.items():
            if isinstance(row, TextRow):
                row.mark(self.highlights.marks(row) + self.area.selected_in(place))
        self._latest.setVisible(not self.area.following and self.area.model is not None)

    def _place_latest(self) -> None:
        self._latest.adjustSize()
        size = self._latest.size()
        self._latest.move((self.width() - size.width()) // 2, self.height() - size.height() - 12)
