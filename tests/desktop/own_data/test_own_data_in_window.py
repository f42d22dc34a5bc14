"""Import, naming, backup and restore from the menus."""

from pathlib import Path

from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QApplication

from doorsill.core.messages.chats import RenameChat
from helpers.claude_export import conversation, write_export
from helpers.window import wait_until


def run_with_file(window, action, picker_title, path, title):
    window.main.run(action)
    picker = window.dialog(picker_title)
    picker.reject()
    picker.fileSelected.emit(str(path))
    dialog = window.dialog(title)
    wait_until(dialog.bar.isHidden)
    return dialog


def test_chats_are_imported_named_saved_and_restored(window, api, home, tmp_path, monkeypatch):
    reopened, quits = [], []
    monkeypatch.setattr(QApplication, "quit", lambda: quits.append(True))
    monkeypatch.setattr(QProcess, "startDetached", lambda *command: reopened.append(command))
    export = write_export(tmp_path / "data.zip", [conversation("c", "Old", "Tea?", "Green.")])
    window.open()
    dialog = run_with_file(
        window, "import_chats", "Choose the export to import", export, "Import chats"
    )
    assert dialog.status.text() == "Imported 1 chat."
    window.click("Close", dialog)
    [chat] = window.context.reader.chats()
    window.main.open_chat(chat.id)
    api.script("Green tea")
    window.main.run("name")
    wait_until(lambda: window.main.windowTitle() == "Green tea – Doorsill")

    file = tmp_path / "backup.zip"
    dialog = run_with_file(window, "back_up", "Save the backup", file, "Back up")
    assert "Saved 1 chat" in dialog.status.text()
    window.click("Close", dialog)
    window.request(RenameChat(chat.id, "Later"))
    dialog = run_with_file(
        window, "restore", "Choose the backup to restore", file, "Restore a backup"
    )
    window.click("Restore and reopen", dialog)
    assert (window.main.isVisible(), quits) == (False, [True])
    window.reopen()
    assert [chat.title for chat in window.context.reader.chats()] == ["Green tea"]
    assert len(reopened) == 1
    assert [Path(p).name for p in home.glob("before-restore-*/doorsill.db")] == ["doorsill.db"]
    assert not list(home.glob(".transfer-*"))
