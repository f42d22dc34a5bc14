"""Renaming, pinning, exporting and deleting a chat, and undoing a deletion."""

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QWidget

from doorsill.core.language import tr, tr_plural
from doorsill.core.messages.chats import DeleteChat, PinChat
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.parts import open_dialog
from doorsill.desktop.kit.widgets import popup_menu
from doorsill.desktop.shell.toasts import Toast, Toasts
from doorsill.desktop.sidebar.exporting import Exporter
from doorsill.desktop.state import WindowState

UNDO_MS = 10_000
QUIT_WAIT_SECONDS = 5


class ChatLibraryActions(QObject):
    """A deleted chat is only hidden, in `saved.deleting`, for as long as Undo is on offer."""

    hidden_changed = Signal()
    restored = Signal(str)
    deleted = Signal(str)  # for good
    menu_built = Signal(object, str)  # a chat's menu, to which listeners may add items

    def __init__(
        self, context: Context, state: WindowState, toasts: Toasts, window: QWidget
    ) -> None:
        super().__init__(window)
        self._context = context
        self._state = state
        self._window = window
        self._toasts = toasts
        self.exporter = Exporter(context, toasts, window)
        self.undoable: list[str] = []
        self.offer = toasts.add(Toast((tr("Undo"), self.undo)))
        self.offer.expired.connect(self._delete_for_good)

    def pop_up(self, chat: str, place: QPoint) -> None:
        if found := self._context.reader.chat(chat):
            menu = popup_menu(self._window, tr("Chat"))
            menu.addAction(tr("Rename…"), lambda: self.rename(chat))
            menu.addAction(tr("Have Claude name it"), lambda: self.name(chat))
            menu.addAction(
                tr("Unpin") if found.pinned else tr("Pin"), lambda: self.toggle_pin(chat)
            )
            self.menu_built.emit(menu, chat)
            menu.addSeparator()
            self.exporter.add_to(menu, chat)
            menu.addSeparator()
            menu.addAction(tr("Delete"), lambda: self.delete(chat))
            menu.popup(place)

    def rename(self, chat: str) -> None:
        from doorsill.desktop.sidebar.rename import RenameDialog

        if found := self._context.reader.chat(chat):
            open_dialog(RenameDialog(self._context, found, self._window))

    def name(self, chat: str) -> None:
        from doorsill.core.messages.own_data import NameChat

        def named(title: str) -> None:
            self._toasts.say(tr("Named it “{title}”", title=visible(title)))

        self._toasts.say(tr("Asking for a title…"))
        self._context.engine.send(NameChat(chat), named, owner=self)

    def show_changes(self, chat: str) -> None:
        from doorsill.desktop.changes.dialog import ChangesDialog

        open_dialog(ChangesDialog(self._context, self._window, chat, None))

    def toggle_pin(self, chat: str) -> None:
        if found := self._context.reader.chat(chat):
            self._context.engine.send(PinChat(chat, not found.pinned))

    def delete(self, chat: str) -> None:
        found = self._context.reader.chat(chat)
        if found and chat not in self._state.saved.deleting:
            self._state.saved.deleting.append(chat)
            self.undoable.append(chat)
            count, title = len(self.undoable), visible(one_line(found.title, 40))
            self.offer.say(
                tr_plural("Deleted {count} chat", "Deleted {count} chats", count)
                if count > 1
                else tr("Deleted “{title}”", title=title),
                UNDO_MS,
            )
            self._announce()

    def undo(self) -> None:
        chats, self.undoable = self.undoable, []
        self.offer.withdraw()
        for chat in chats:
            self._unhide(chat)
        if chats:
            self.restored.emit(chats[-1])

    def resume(self) -> None:
        """Offer Undo again for the deletions that a crash interrupted."""
        chats = self._state.saved.deleting.copy()
        self._state.saved.deleting.clear()
        for chat in chats:
            self.delete(chat)

    async def finish(self) -> None:
        """End the offer to undo, and give the engine time to delete."""
        self._delete_for_good()
        if self._state.saved.deleting:
            await self._context.engine.wait_for_replies(DeleteChat, QUIT_WAIT_SECONDS)

    def _delete_for_good(self) -> None:
        chats, self.undoable = self.undoable, []
        for chat in chats:
            self._send_delete(chat)
        self._announce()

    def _send_delete(self, chat: str) -> None:
        def settle(problem: str | None) -> None:
            if not self._context.reader.chat(chat):
                self.deleted.emit(chat)
            self._unhide(chat)
            if problem:
                self._context.engine.failed.emit(problem)

        self._context.engine.send(DeleteChat(chat), settle, settle, owner=self)

    def _unhide(self, chat: str) -> None:
        self._state.saved.deleting.remove(chat)
        self._announce()

    def _announce(self) -> None:
        self._state.save_soon()
        self.hidden_changed.emit()
