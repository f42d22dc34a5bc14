"""All of the composer that the first paint does without: attachments, tools, effort and usage."""

from functools import partial
from itertools import pairwise

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from doorsill.core.formats.attachments import CodeTools
from doorsill.core.language import tr
from doorsill.core.messages.calls import Piece
from doorsill.core.messages.resources import FilledPrompt
from doorsill.desktop.composer.box import Composer
from doorsill.desktop.composer.catalogs import FetchedCatalogs
from doorsill.desktop.composer.dropping import DropTarget
from doorsill.desktop.composer.editing import EditedAttachments
from doorsill.desktop.composer.effort import EffortPicker
from doorsill.desktop.composer.intake import AttachmentReader, PendingAttachment
from doorsill.desktop.composer.meter import UsageMeter
from doorsill.desktop.composer.outbox import Outbox, PromptDraft, edit_draft
from doorsill.desktop.composer.suggestions import Suggestions
from doorsill.desktop.composer.switches import ToolSwitches
from doorsill.desktop.composer.tools_button import ToolsButton
from doorsill.desktop.composer.tools_panel import ToolsPanel
from doorsill.desktop.composer.tray import AttachmentTray
from doorsill.desktop.context import Context
from doorsill.desktop.kit.file_pickers import pick_files, pick_path
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.widgets import icon_button
from doorsill.desktop.state import NEW_CHAT, WindowState
from doorsill.desktop.transcript.message_rows import EditorRow
from doorsill.desktop.transcript.rows import EditedMessage


class ComposerControls(QObject):
    action_requested = Signal(str)

    def __init__(
        self,
        context: Context,
        state: WindowState,
        outbox: Outbox,
        composer: Composer,
        page: QWidget,
    ) -> None:
        super().__init__(page)
        self._context = context
        self._outbox = outbox
        self._composer = composer
        self._page = page
        self._chat = NEW_CHAT
        self._send_when_read = False
        self.tray = AttachmentTray(context)
        self.catalogs = FetchedCatalogs(context, self)
        self.suggestions = Suggestions(context, self.catalogs, composer, page)
        self.intake = AttachmentReader(context.engine, outbox, self._code_tools)
        self._edits: set[str] = set()  # the drafts that were filled from an edited message
        self.switches = ToolSwitches(context, state, outbox)
        self.meter = UsageMeter(context, composer, page)
        self._attach = icon_button(
            icon(context.theme, "attach"), tr("Attach files"), self.pick_files
        )
        self._folder = icon_button(
            icon(context.theme, "folder"), tr("Attach a folder"), self._pick_folder
        )
        self._tools = ToolsButton(context.theme, self.switches)
        self._effort = EffortPicker(context)
        composer.add_tray(self.tray)
        composer.add_controls([self._attach, self._folder, self._tools], [self._effort])
        composer.editor.setPlaceholderText(
            tr("Message Claude. Type @ to attach, or / for a skill or template")
        )
        composer.editor.take_paste = self._take
        composer.editor.sign_typed.connect(self.suggestions.begin)
        composer.editor.textChanged.connect(self._stop_waiting)
        DropTarget(context.theme, page, composer.editor.viewport()).dropped.connect(self._take)
        self._tools.clicked.connect(self._open_tools)
        self.intake.changed.connect(self._show_attachments)
        self.intake.refused.connect(self._stop_waiting)
        self.intake.prompt_arrived.connect(self.fill)
        self.tray.removed.connect(self._remove)
        self.tray.agreed.connect(self._agree)
        self.switches.changed.connect(self.intake.changed)
        self.tray.dismissed.connect(self._dismiss_refusals)
        self.suggestions.resource_picked.connect(
            lambda *what: self.intake.read_resource(self._chat, self.catalogs.project, *what)
        )
        self.suggestions.prompt_picked.connect(
            lambda *what: self.intake.read_prompt(self._chat, self.catalogs.project, *what)
        )

    def show_chat(self, chat: str) -> None:
        self._chat, self._send_when_read = chat, False
        self.suggestions.dismiss()
        self.switches.show_chat(chat)
        self.meter.show_chat(chat)
        self._show_attachments()

    def must_wait(self) -> bool:
        """Whether something is still being read. If so, the message is submitted once it is."""
        self._send_when_read = bool(self.intake.readings(self._chat))
        self._composer.show_waiting(self._send_when_read)
        return self._send_when_read

    def pick_files(self) -> None:
        chat = self._chat
        self._composer.editor.setFocus()
        pick_files(self._page.window(), tr("Attach files"), partial(self.intake.read_files, chat))

    def equip_editor(self, editor: EditorRow, edited: EditedMessage) -> None:
        """Show a message's attachments in its editor, and let them be changed."""
        draft = edit_draft(self._chat, edited.message)
        if draft not in self._edits:
            self._edits.add(draft)
            self._outbox.attach(draft, edited.pieces, {})
        EditedAttachments(self._context, self.intake, self._outbox, draft, editor)

    def take_edited(self, prompt: int) -> tuple[Piece, ...]:
        draft = edit_draft(self._chat, prompt)
        self._edits.discard(draft)
        self.intake.dismiss(draft)
        return self._outbox.take_draft(draft).attachments

    def cancel_edit(self, prompt: int) -> None:
        self._edits.discard(draft := edit_draft(self._chat, prompt))
        self.intake.forget(draft)

    def fill(self, chat: str, prompt: FilledPrompt) -> None:
        """Put a server's prompt before whatever is written there, for the user to read."""
        self._stop_waiting()
        if chat == self._chat:
            editor = self._composer.editor
            gap = "\n\n" if prompt.text and not editor.document().isEmpty() else ""
            QTextCursor(editor.document()).insertText(prompt.text + gap)
            editor.moveCursor(QTextCursor.MoveOperation.End)
        else:
            self._outbox.keep_draft(
                chat, (PromptDraft(prompt.text) + self._outbox.draft(chat)).text
            )
        self.intake.add(chat, prompt.attachments)

    def refresh_fonts(self) -> None:
        self.meter.refresh_font()
        self.tray.arrange()

    def _code_tools(self) -> CodeTools:
        switches = self.switches
        uploads = switches.is_on("code_execution") and not switches.objection("code_execution")
        return CodeTools(uploads, switches.is_on("scripts"))

    def _pick_folder(self) -> None:
        chat = self._chat
        self._composer.editor.setFocus()
        pick_path(
            self._page.window(),
            tr("Attach a folder"),
            lambda path: self.intake.read_files(chat, [path]),
            folder=True,
        )

    def _agree(self, reading: PendingAttachment) -> None:
        self._composer.editor.setFocus()
        self.intake.agree(reading)

    def _take(self, data: QMimeData) -> bool:
        self._composer.editor.setFocus()
        return self.intake.take(self._chat, data)

    def _stop_waiting(self) -> None:
        """Cancel a delayed send, because the message has changed since Enter was pressed."""
        if self._send_when_read:
            self._send_when_read = False
            self._composer.show_waiting(False)

    def _remove(self, item: Piece | PendingAttachment) -> None:
        self._stop_waiting()
        self._composer.editor.setFocus()
        self.intake.remove(self._chat, item)

    def _dismiss_refusals(self) -> None:
        self._composer.editor.setFocus()
        self.intake.dismiss(self._chat)

    def _show_attachments(self) -> None:
        readings = self.intake.readings(self._chat)
        items: list[Piece | PendingAttachment] = [
            *self._outbox.draft(self._chat).attachments,
            *readings,
        ]
        refusals = self.intake.refusals.get(self._chat, [])
        self.tray.show_items(items, refusals, self._code_tools())
        self._order_tabs()
        self._composer.show_attached(bool(items))
        self._composer.show_waiting(self._send_when_read)
        if self._send_when_read and not readings:
            self._stop_waiting()
            self._composer.submit()

    def _order_tabs(self) -> None:
        box = self._composer
        stops = [box.editor, *self.tray.buttons, self._attach, self._folder, self._tools]
        stops += [box.models, self._effort, box.stop_button, box.send_button]
        for first, second in pairwise(stops):
            QWidget.setTabOrder(first, second)

    def _open_tools(self) -> None:
        panel = ToolsPanel(self._context.theme, self.switches, self.catalogs, self._tools)
        panel.action_requested.connect(self.action_requested)
        panel.pop_up()
