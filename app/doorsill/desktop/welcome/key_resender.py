"""Without a keyring the engine keeps the key in memory, so the window resends it on a restart."""

from PySide6.QtCore import QObject

from doorsill.core.messages.account import AccountChanged, SaveKey
from doorsill.desktop.engine_client import EngineClient


class KeyResender(QObject):
    """Lives as long as `engine`, or until the key for `origin` is replaced or forgotten."""

    def __init__(self, engine: EngineClient, key: str, origin: str) -> None:
        for earlier in engine.findChildren(KeyResender, origin):
            earlier.deleteLater()
        super().__init__(engine)
        self.setObjectName(origin)
        self._engine, self._key, self._lost = engine, key, False
        engine.died.connect(self._note_loss)
        engine.on(AccountChanged, self._follow, self)

    def _note_loss(self) -> None:
        self._lost = True

    def _follow(self, event: AccountChanged) -> None:
        if event.account.origin != self.objectName():
            return
        lost, self._lost = self._lost, False
        if lost:
            self._engine.send(SaveKey(self._key, quiet=True))
        elif event.account.key_source != "memory":
            self.deleteLater()
