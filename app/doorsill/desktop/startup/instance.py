"""One window for each home. A later launch hands its request to that window, and ends."""

import json
import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QObject, Signal

from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.files import write_atomically
from doorsill.core.language import tr
from doorsill.core.paths import Home

if TYPE_CHECKING:  # Loading QtNetwork would delay the first paint.
    from PySide6.QtNetwork import QLocalServer, QLocalSocket

TIMEOUT_MS = 15_000
# On Wayland a window may come to the front only with the token that the launcher gave out.
TOKEN = "XDG_ACTIVATION_TOKEN"


class SingleInstance(QObject):
    """The lock decides which process has the window, and a local socket lets others reach it."""

    launched_again = Signal(str)  # the path of a bundle to open, or an empty text

    def __init__(self, home: Home) -> None:
        super().__init__()
        self._home = home
        self._lock = QLockFile(str(home.locks / "window.lock"))
        # The socket's name is random, so that another user of the computer cannot take it first.
        self._name_file = home.locks / "window.socket-name"

    def claim(self, bundle: str) -> bool:
        """True if this process is to open the window; False once the open one has the bundle."""
        with suppress(ConfigError):  # The window explains a home that cannot be written to.
            self._home.create()
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        held_elsewhere = QLockFile.LockError.LockFailedError
        while not self._lock.tryLock(0) and self._lock.error() == held_elsewhere:
            if self._hand_over(bundle):
                return False
            if time.monotonic() > deadline:
                raise DoorsillError(tr("one is open already, and does not answer. End it first."))
            time.sleep(0.05)  # The other window is still opening, or is closing.
        return True

    def listen(self) -> "QLocalServer":
        """Answer later launches, until the server that is returned is closed."""
        from PySide6.QtNetwork import QLocalServer

        server = QLocalServer(self, socketOptions=QLocalServer.SocketOption.UserAccessOption)
        server.newConnection.connect(lambda: self._answer(server.nextPendingConnection()))
        if self._lock.isLocked() and server.listen(f"doorsill-{os.urandom(6).hex()}"):
            if left_by_a_crash := self._socket_name():
                QLocalServer.removeServer(left_by_a_crash)
            try:
                write_atomically(self._name_file, os.fsencode(server.fullServerName()))
            except OSError as error:
                import logging

                logging.getLogger(__name__).info("No later launch can reach this window: %s", error)
        return server

    def _socket_name(self) -> str:
        with suppress(OSError):
            return os.fsdecode(self._name_file.read_bytes())
        return ""

    def _hand_over(self, bundle: str) -> bool:
        from PySide6.QtNetwork import QLocalSocket

        socket = QLocalSocket()
        socket.connectToServer(self._socket_name())
        if not socket.waitForConnected(TIMEOUT_MS):
            return False
        if sys.platform == "win32":  # Only the program that the user just started may give this.
            import ctypes

            ctypes.windll.user32.AllowSetForegroundWindow(self._lock.getLockInfo()[0])
        socket.write(json.dumps([os.environ.get(TOKEN, ""), bundle]).encode() + b"\n")
        return socket.waitForReadyRead(TIMEOUT_MS)

    def _answer(self, socket: "QLocalSocket") -> None:
        def read() -> None:
            if socket.canReadLine():
                token, bundle = json.loads(bytes(socket.readLine().data()))
                socket.write(b"\n")
                if token:
                    os.environ[TOKEN] = token
                self.launched_again.emit(bundle)

        socket.disconnected.connect(socket.deleteLater)
        socket.readyRead.connect(read)
        read()
