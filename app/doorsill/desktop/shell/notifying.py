"""Desktop notifications. They show a chat's title, and nothing else of the chat."""

import asyncio
import logging
import sys
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from doorsill.core.language import tr
from doorsill.core.messages.chats import TurnEnded
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context

SERVICE = "org.freedesktop.Notifications"
SERVICE_PATH = "/org/freedesktop/Notifications"
WAITING = tr("Doorsill is waiting for your answer.")


class Notifier(QObject):
    clicked = Signal(str)  # the chat, if the note has one

    def __init__(self, context: Context, window: QWidget) -> None:
        super().__init__(window)
        self._reader = context.reader
        self._window = window
        self._waiting: set[str] = set()
        self._desktop = (_Bus if sys.platform == "linux" else _Tray)(self.clicked.emit)
        context.engine.on(TurnEnded, self._turn_ended, self)
        window.windowHandle().activeChanged.connect(self._withdraw_if_seen)

    def follow_waiting(self, chats: set[str]) -> None:
        for chat in chats - self._waiting:
            self._show_for_chat(chat, WAITING)
        self._waiting = set(chats)

    def tell_of_question(self) -> None:
        """Notify the user of a question that belongs to no chat."""
        self._show("", "", WAITING)

    def close(self) -> None:
        self._desktop.withdraw()

    def _turn_ended(self, event: TurnEnded) -> None:
        if event.stop_reason == "error":
            self._show_for_chat(event.chat, tr("Claude could not finish."))
        elif event.stop_reason != "stopped":
            self._show_for_chat(event.chat, tr("Claude has finished."))

    def _show_for_chat(self, chat: str, words: str) -> None:
        if found := self._reader.chat(chat):
            self._show(chat, found.title, words)

    def _show(self, chat: str, title: str, words: str) -> None:
        if not QApplication.activeWindow():
            QApplication.alert(self._window)
            self._desktop.show(chat, visible(one_line(title)) or "Doorsill", words)

    def _withdraw_if_seen(self) -> None:
        if self._window.isActiveWindow():
            self._desktop.withdraw()


class _Tray:
    """Windows and macOS notify only from a tray icon, which stays until the user is back."""

    def __init__(self, clicked: Callable[[str], object]) -> None:
        self._clicked = clicked
        self._icon: QSystemTrayIcon | None = None
        self._chat = ""

    def show(self, chat: str, title: str, words: str) -> None:
        if not self._icon:
            self._icon = QSystemTrayIcon(QApplication.windowIcon())
            self._icon.messageClicked.connect(lambda: self._clicked(self._chat))
            self._icon.activated.connect(lambda: self._clicked(self._chat))
        self._chat = chat
        self._icon.show()
        self._icon.showMessage(title, words, QApplication.windowIcon())

    def withdraw(self) -> None:
        if self._icon:
            self._icon.hide()


class _Bus:
    """Notifies over D-Bus. Qt would do so only through a tray icon, which GNOME lacks."""

    def __init__(self, clicked: Callable[[str], object]) -> None:
        self._clicked = clicked
        self._notes: dict[str, asyncio.Task[None]] = {}

    def show(self, chat: str, title: str, words: str) -> None:
        if earlier := self._notes.get(chat):
            earlier.cancel()
        self._notes[chat] = asyncio.ensure_future(self._note(chat, title, words))

    def withdraw(self) -> None:
        while self._notes:
            self._notes.popitem()[1].cancel()

    async def _note(self, chat: str, title: str, words: str) -> None:
        """Show a note until it is clicked or this is cancelled. The service may be missing."""
        import jeepney  # type: ignore[import-untyped]
        from jeepney.io.asyncio import open_dbus_connection  # type: ignore[import-untyped]

        address = jeepney.DBusAddress(SERVICE_PATH, SERVICE, SERVICE)
        clicks = jeepney.MatchRule(type="signal", interface=SERVICE, member="ActionInvoked")
        # The title goes in the summary, which is plain text. The body may be read as markup.
        hints = {"desktop-entry": ("s", "doorsill")}
        note = ("Doorsill", 0, "doorsill", title, words, ["default", tr("Open")], hints, -1)

        async def call(message: Any) -> Any:
            await bus.send(message, serial=(serial := next(bus.outgoing_serial)))
            while True:
                reply = await bus.receive()
                if reply.header.fields.get(jeepney.HeaderFields.reply_serial) == serial:
                    return jeepney.wrappers.unwrap_msg(reply)

        no_service = (OSError, EOFError, RuntimeError, ValueError)
        try:
            async with await open_dbus_connection() as bus:
                await call(jeepney.message_bus.AddMatch(clicks))
                shown = await call(
                    jeepney.new_method_call(address, "Notify", "susssasa{sv}i", note)  # English
                )
                try:
                    while (await bus.receive()).body != (*shown, "default"):
                        pass
                    self._clicked(chat)
                finally:
                    await bus.send(
                        jeepney.new_method_call(address, "CloseNotification", "u", shown)
                    )
        except KeyError:
            pass  # This desktop has no session bus, which is not a failure.
        except (jeepney.DBusErrorResponse, *no_service) as error:
            logging.getLogger(__name__).info("No notification could be shown: %r", error)
