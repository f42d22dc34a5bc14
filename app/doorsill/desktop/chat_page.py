"""The open chat: its transcript or the welcome page, above the composer."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from doorsill.core.messages.account import CONSOLE_PAGES, AccountChanged
from doorsill.core.messages.chats import (
    ChatChanged,
    Notice,
    Regenerate,
    ResumeTurn,
    Rewind,
    SwitchVersion,
    WarmUp,
    new_chat_id,
)
from doorsill.core.messages.settings import ChangeSettings, SettingsChanged
from doorsill.core.text import one_line, scrub, visible
from doorsill.desktop.composer.box import Composer
from doorsill.desktop.composer.outbox import Outbox, PromptDraft, chat_of
from doorsill.desktop.context import Context
from doorsill.desktop.kit.widgets import centred, column
from doorsill.desktop.state import NEW_CHAT, WindowState

if TYPE_CHECKING:
    from doorsill.core.messages.calls import Piece
    from doorsill.core.messages.resources import FilledPrompt
    from doorsill.desktop.composer.controls import ComposerControls
    from doorsill.desktop.transcript.view import Transcript
    from doorsill.desktop.welcome.page import WelcomePage

_SETTING_OF_ACTION = {"limits": "turn_spending_limit", "provider": "provider"}
_PAGES: dict[int, int] = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}


class ChatPage(QWidget):
    """Knows which chat is open, and turns what is done in it into commands for the engine."""

    export_menu_requested = Signal(object, str, int)  # as in `Transcript`
    changed = Signal()  # another chat is open, or this one has a new title
    action_requested = Signal(str)  # a key of `ACTIONS`
    setting_requested = Signal(str)  # its key
    rerun_requested = Signal(object)  # a `Call`
    retried = Signal()  # the user pressed Try again or Continue
    released = Signal()  # another process has ended its turn in the open chat

    def __init__(self, context: Context, state: WindowState) -> None:
        super().__init__()
        self._context = context
        self._state = state
        self._picked_models: dict[str, str] = {}
        self._transcript: Transcript | None = None
        self._controls: ComposerControls | None = None
        self._warmed_up = False
        self._idea = ""
        self._busy_elsewhere: str | None = None
        self.id = self._last_shown = NEW_CHAT
        self.title = ""
        self.project = ""  # the id of the open chat's project, or of the one that it begins in
        self._project_model = ""
        self.outbox = Outbox(context, state, self)
        self.composer = Composer(context)
        self._views = QStackedWidget()
        self._views.addWidget(QWidget())  # until the transcript is loaded
        self._below = centred(self.composer, context.theme.column_width, margin=(24, 0, 24, 24))
        self._column = column(self._views, self._below, spacing=0, grow=[self._views])
        self.setLayout(self._column)
        self.setFocusProxy(self.composer.editor)
        self._wire()
        self.move_edits_to_drafts()
        self._show(state.saved.chat if context.reader.chat(state.saved.chat) else NEW_CHAT)

    def open(self, chat: str) -> None:
        if chat != NEW_CHAT:
            self.load_transcript()
        if chat != self.id:
            self._show(chat)

    def open_new(self, project: str) -> None:
        """Show the new chat, which then begins in this project, or with "" in none."""
        if self._project_model or project != self._state.saved.project:
            self._picked_models.pop(NEW_CHAT, None)
        self._state.saved.project = project
        self._state.save_soon()
        self.open(NEW_CHAT)
        self._show_details()

    def add_bar(self, bar: QWidget) -> None:
        self._column.insertWidget(0, bar)

    def stop(self) -> None:
        self.outbox.stop(self.id)

    def send_waiting(self) -> None:
        """Send the message that failed for lack of a key, in this chat or the one just left."""
        reader, chat = self._context.reader, self.id or self._last_shown
        if chat in self._state.saved.deleting or not (length := reader.length(chat)):
            return
        parts = (part for last in reader.messages(chat, length - 1, 1) for part in last.parts)
        if any(isinstance(part, Notice) and "key" in part.actions for part in parts):
            self.open(chat)
            self._act_on_notice("retry")

    def open_find(self) -> None:
        if self.id and self.isVisible():
            self.load_transcript().highlights.open_find()

    def attach(self, pieces: "Iterable[Piece]") -> None:
        self.controls.intake.add(self.id, pieces)

    def attach_files(self) -> None:
        self.controls.pick_files()

    def use_prompt(self, prompt: "FilledPrompt") -> None:
        self.controls.fill(self.id, prompt)

    def jump_to(self, position: int, highlight: str = "") -> None:
        self.load_transcript().highlights.jump_to(position, highlight)

    def refresh_fonts(self) -> None:
        """Fit the composer to a new zoom. The transcript follows the theme by itself."""
        self.composer.setMaximumWidth(self._context.theme.column_width)
        self.controls.refresh_fonts()
        self._make_room_for_meter()

    def forget(self, chat: str) -> None:
        """Drop all that is kept for a deleted chat, on disk too."""
        if chat == self.id:
            self._show(NEW_CHAT)
        self._picked_models.pop(chat, None)
        for name in {chat, *self._state.saved.attachments}:
            if chat_of(name) == chat:
                self.controls.intake.forget(name)
        self.load_transcript().forget(chat)
        self._keep_edits()
        self.outbox.forget(chat)

    def move_edits_to_drafts(self) -> None:
        """An edit that was not sent when the window closed or crashed joins its chat's draft."""
        edits, self._state.saved.edits = self._state.saved.edits, []
        for chat, text in edits:
            self.outbox.keep_draft(chat, (self.outbox.draft(chat) + PromptDraft(text)).text)
        for name in [name for name in self._state.saved.attachments if chat_of(name) != name]:
            pieces = self.outbox.take_draft(name).attachments
            if chat_of(name) in dict(edits):
                self.outbox.attach(chat_of(name), pieces, {})

    def forget_missing(self) -> None:
        """Drop the drafts of chats that were deleted, and rescue those of other missing chats."""
        saved = self._state.saved
        with_drafts = {*saved.drafts, *map(chat_of, saved.attachments)}
        for chat in with_drafts - {NEW_CHAT, *self.outbox.working}:
            if self._context.reader.is_deleted(chat):
                self.forget(chat)
            elif self._context.reader.is_missing(chat):
                self.outbox.rescue(chat)

    def catch_up(self) -> None:
        """Show what another process has added to the open chat, or leave it if it was deleted."""
        reader = self._context.reader
        self.forget_missing()
        if not self.id:
            self._show_details()  # Its project may have changed.
        if not self.id or self.id in self.outbox.working:
            return
        if reader.is_deleted(self.id):
            self.forget(self.id)
            return
        if reader.is_missing(self.id):
            self._show(NEW_CHAT)
            return
        self._show_view()
        self._show_details()
        self.controls.meter.show_chat(self.id)
        was_busy = self._busy_elsewhere == self.id
        self._busy_elsewhere = self.id if reader.is_in_turn(self.id) else None
        if was_busy and not self._busy_elsewhere:
            self.released.emit()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        """Page Up and Down in the message box scroll the chat, unless the draft itself scrolls."""
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        has_modifier = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        is_long = self.composer.editor.verticalScrollBar().maximum() > 0
        if event.key() not in _PAGES or has_modifier or is_long or not self.id:
            return False
        self.load_transcript().area.scroll_pages(_PAGES[event.key()])
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Words typed after a click in the transcript are meant for the composer."""
        editor, keys = self.composer.editor, Qt.KeyboardModifier
        command = event.modifiers() & (keys.ControlModifier | keys.AltModifier | keys.MetaModifier)
        if event.text().strip() and event.text().isprintable() and not command:
            editor.setFocus()
            editor.keyPressEvent(event)
        else:
            event.ignore()

    @property
    def controls(self) -> "ComposerControls":
        self.load_transcript()
        assert self._controls
        return self._controls

    def load_transcript(self) -> "Transcript":
        """Build the transcript and the composer's controls, which the first paint does without."""
        if not self._transcript:
            from doorsill.desktop.composer.controls import ComposerControls
            from doorsill.desktop.transcript.view import Transcript

            self._transcript = transcript = Transcript(self._context)
            transcript.action_requested.connect(self._act_on_notice)
            transcript.stop_requested.connect(self.stop)
            transcript.rerun_requested.connect(self.rerun_requested)
            transcript.edit_requested.connect(self._edit)
            transcript.edits_changed.connect(self._keep_edits)
            transcript.regenerate_requested.connect(self._regenerate)
            transcript.export_menu_requested.connect(self.export_menu_requested)
            transcript.version_requested.connect(self._switch_version)
            self.outbox.sent.connect(transcript.show_pending)
            self.outbox.answered.connect(transcript.clear_pending)
            self._views.addWidget(transcript)
            self._show_view()
            self._controls = ComposerControls(
                self._context, self._state, self.outbox, self.composer, self
            )
            transcript.editor_built.connect(self._controls.equip_editor)
            transcript.edit_cancelled.connect(self._controls.cancel_edit)
            self._controls.action_requested.connect(self.action_requested)
            self._controls.show_chat(self.id)
            self._controls.catalogs.show_project(self.project)
            self._make_room_for_meter()
        return self._transcript

    @cached_property
    def welcome(self) -> "WelcomePage":
        from doorsill.desktop.welcome.page import WelcomePage

        page = WelcomePage(self._context, self._state)
        page.action_requested.connect(self.action_requested)
        page.step_done.connect(self.setFocus)
        page.idea_chosen.connect(self._use_idea)
        self._views.addWidget(page)
        return page

    def _use_idea(self, idea: str) -> None:
        """Put a suggestion after what the user has typed, in place of the last suggestion."""
        typed = self.composer.editor.text().removesuffix(self._idea).rstrip()
        self._idea = idea
        self.composer.editor.set_text(f"{typed}\n\n{idea}" if typed else idea)
        self.setFocus()

    def _make_room_for_meter(self) -> None:
        self._below.setContentsMargins(
            24, 0, 24, max(24, self.controls.meter.sizeHint().height() + 4)
        )

    def _wire(self) -> None:
        composer, outbox = self.composer, self.outbox
        composer.editor.textChanged.connect(self._keep_draft)
        composer.editor.installEventFilter(self)
        composer.submitted.connect(self._submit)
        composer.stop_requested.connect(self.stop)
        composer.unqueue_requested.connect(lambda: outbox.unqueue(self.id))
        composer.steer_requested.connect(lambda: outbox.steer_with_queued(self.id))
        composer.hold_requested.connect(lambda: outbox.withdraw(self.id, "queue"))
        composer.withdraw_requested.connect(lambda: outbox.withdraw(self.id, "draft"))
        composer.models.picked.connect(self._pick_model)
        outbox.working_changed.connect(self._show_turn)
        outbox.queue_changed.connect(self._show_turn)
        outbox.returned.connect(self._show_returned)
        # When the engine sends this event, it has made or migrated the database.
        self._context.engine.on(AccountChanged, lambda _: self.forget_missing(), self)
        self._context.engine.on(ChatChanged, self._follow_chat, self)
        self._context.engine.on(SettingsChanged, self._follow_settings, self)

    def _show(self, chat: str) -> None:
        self._last_shown = self.id
        self.id = self._state.saved.chat = chat
        self._state.save_soon()
        self.composer.editor.set_text(self.outbox.draft(chat).text)
        if self._controls:
            self._controls.show_chat(chat)
        self._show_view()
        self._show_turn()
        self._show_details()

    def _show_view(self) -> None:
        if self._transcript:
            self._transcript.show_chat(self.id or None)
        if view := self._transcript if self.id else self.welcome:
            self._views.setCurrentWidget(view)

    def _show_turn(self) -> None:
        chat, outbox = self.id, self.outbox
        self.composer.show_turn(chat in outbox.working, outbox.queued(chat), outbox.steering(chat))

    def _show_details(self) -> None:
        chat = self._context.reader.chat(self.id)
        self.title = visible(one_line(chat.title)) if chat else ""
        self.project, self._project_model = chat.project if chat else "", ""
        if not chat and self._state.saved.project:
            from doorsill.storage.project_reader import ProjectReader

            if found := ProjectReader(self._context.reader).find(self._state.saved.project):
                self.project, self._project_model = found.id, found.model
        if self._controls:
            self._controls.catalogs.show_project(self.project)
        if not self.id:
            self.welcome.show_project(self.project)
        own_model = chat.model if chat else self._project_model or self._state.saved.model
        self.composer.models.show_model(self._picked_models.get(self.id, own_model))
        self.changed.emit()

    def _show_returned(self, chat: str, draft_of: str) -> None:
        if self.id in (chat, draft_of):
            self._show(draft_of)

    def _keep_draft(self) -> None:
        text = self.composer.editor.text()
        self.outbox.keep_draft(self.id, text)
        if text and self._transcript:
            self._transcript.warmer.start()
        if text and not self._warmed_up:
            self._warmed_up = True
            # A failure is ignored here, because sending the prompt will repeat and explain it.
            self._context.engine.send(WarmUp(), failed=lambda _: None)

    def _keep_edits(self) -> None:
        self._state.saved.edits = [(c, scrub(text)) for c, text in self.load_transcript().edits()]
        self._state.save_soon()

    def _edit(self, prompt: int, text: str) -> None:
        model = self._picked_models.get(self.id)
        draft = PromptDraft(scrub(text), self.controls.take_edited(prompt))
        kept = self.outbox.keep_edit(self.id, draft)
        self._confirm_new_version(
            prompt,
            lambda go_on: self.outbox.close_edit(kept, model, prompt if go_on else None),
            edited=True,
        )

    def _regenerate(self, prompt: int) -> None:
        command = Regenerate(self.id, prompt, self._picked_models.get(self.id))
        self._confirm_new_version(
            prompt, lambda go_on: go_on and self._context.engine.send(command), edited=False
        )

    def _confirm_new_version(
        self, prompt: int, answered: Callable[[bool], object], *, edited: bool
    ) -> None:
        """Ask first, if calls after this prompt have changed something."""
        from doorsill.storage.replaced_calls import replaced_calls

        calls = replaced_calls(self._context.reader, self.id, prompt, edited=edited)
        if not calls or self.id in self.outbox.working:
            answered(True)
            return
        from doorsill.desktop.changes.already_ran import AlreadyRanDialog
        from doorsill.desktop.kit.parts import open_dialog

        dialog = AlreadyRanDialog(self._context, self.window(), self.id, calls)
        dialog.finished.connect(lambda result: answered(bool(result)))
        open_dialog(dialog)

    def _switch_version(self, message: int) -> None:
        self._context.engine.send(SwitchVersion(self.id, message))

    def _submit(self) -> None:
        self.load_transcript()
        # Spaces before the first word stay: they may be the indent of pasted code.
        text = self.composer.editor.text().rstrip().lstrip("\n")
        draft, options = PromptDraft(text, self.outbox.draft(self.id).attachments), None
        if self.controls.must_wait() or not draft:
            return
        self.outbox.take_draft(self.id)
        self.controls.intake.dismiss(self.id)
        self.composer.editor.clear()
        chat = self.id or new_chat_id()
        if self.id == NEW_CHAT:
            if NEW_CHAT in self._picked_models:
                self._picked_models[chat] = self._picked_models[NEW_CHAT]
            if self.project:  # In a project, a choice of model is for one chat.
                self._picked_models.pop(NEW_CHAT, None)
            options = self.controls.switches.move_to_new_chat(chat)
        hold, self.composer.editor.holds = self.composer.editor.holds, False
        model = self._picked_models.get(chat)
        self.outbox.send(chat, draft, model, options=options, hold=hold, project=self.project)
        if self.id == NEW_CHAT:
            self._show(chat)
        else:
            self.controls.show_chat(chat)

    def _pick_model(self, model: str) -> None:
        if self.id == NEW_CHAT and not self.project:
            self._state.saved.model = model
            self._context.engine.send(ChangeSettings({"model": model}))
        self._picked_models[self.id] = model
        self.setFocus()

    def _act_on_notice(self, action: str) -> None:
        from doorsill.desktop.kit.links import open_link

        self.setFocus()
        if action in ("key", "diagnostics"):
            self.action_requested.emit(action)
        elif action in CONSOLE_PAGES:
            open_link(self, CONSOLE_PAGES[action])
        elif action in _SETTING_OF_ACTION:
            self.setting_requested.emit(_SETTING_OF_ACTION[action])
        elif action == "model":
            self.composer.models.click()
        elif action == "rewind":
            self._context.engine.send(Rewind(self.id))
        elif self.id not in self.outbox.working:
            self.retried.emit()
            self._context.engine.send(ResumeTurn(self.id, self._picked_models.get(self.id)))

    def _follow_chat(self, event: ChatChanged) -> None:
        if event.chat.id == self.id:
            self._show_details()

    def _follow_settings(self, event: SettingsChanged) -> None:
        self._state.saved.model = event.settings.model
        if self._picked_models.get(NEW_CHAT) == event.settings.model and not self.project:
            del self._picked_models[NEW_CHAT]
        self._show_details()
