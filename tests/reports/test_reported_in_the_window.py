from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication, QWidget

from doorsill.core.messages.chats import Text
from doorsill.core.paths import Home
from doorsill.desktop.transcript.text_row import TextRow
from doorsill.desktop.transcript.view import Transcript
from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database
from helpers.window import wait_until


class Paints(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def test_a_keystroke_in_a_long_chat_does_not_redraw_the_transcript(window):
    database = Database(Home.locate().database)
    chats = ChatStore(database)
    chats.create("long", "Long", "model")
    with database.transaction():
        for turn in range(300):
            chats.append("long", "user", [Text(f"Question {turn}")])
            chats.append("long", "assistant", [Text(f"Answer {turn}")])
    database.close()
    window.open()
    window.main.open_chat("long")
    transcript = window.main.findChild(Transcript)
    wait_until(lambda: transcript.area.shown)
    assert any(row.text == "Answer 299" for row in transcript.findChildren(TextRow))
    window.editor.setFocus()
    window.type("a")
    paints = Paints()
    for _ in range(5):
        QApplication.processEvents()
    for widget in transcript.findChildren(QWidget):
        widget.installEventFilter(paints)
    for letter in " few words":
        window.type(letter)
        QApplication.processEvents()
    assert (window.editor.text(), paints.count) == ("a few words", 0)
    assert len(transcript.findChildren(TextRow)) < 40
