"""The least that a chat window in Qt Widgets can be: a list, a transcript and a text field."""

from PySide6.QtWidgets import (
    QApplication,
    QHBoxLayout,
    QListWidget,
    QPlainTextEdit,
    QPushButton,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)


def main():
    app = QApplication([])
    window, chats, transcript = QWidget(), QListWidget(), QTextBrowser()
    chats.addItems([f"Chat {number}" for number in range(20)])
    transcript.setPlainText("Hello")
    sides, chat = QHBoxLayout(window), QVBoxLayout()
    sides.addWidget(chats)
    sides.addLayout(chat, 1)
    for widget in (transcript, QPlainTextEdit(), QPushButton("Send")):
        chat.addWidget(widget)
    window.resize(1100, 760)
    window.show()
    app.exec()


if __name__ == "__main__":
    main()
