"""Documents and folders are judged on their chips, and an edit can change attachments."""

from PySide6.QtWidgets import QDialog

from doorsill.desktop.composer.tray import AttachmentTray
from doorsill.desktop.results.text_box import TextBox
from doorsill.desktop.transcript.message_rows import EditorRow
from helpers.documents import SAMPLES, sample
from helpers.window import wait_until


def chips(tray):
    return [chip.accessibleName() for chip in tray.chips.values()]


def sent(api):
    blocks = api.requests[-1]["messages"][-1]["content"]
    return [block["title"] for block in blocks if block["type"] == "document"]


def test_chips_say_what_claude_gets_and_ask_before_folders_and_costly_files(window, api, tmp_path):
    folder = tmp_path / "reports"
    folder.mkdir()
    (folder / "q1.docx").write_bytes(sample("report.docx"))
    (folder / ".env").write_text("KEY=1")
    (folder / "rows.jsonl").write_text("".join(f"{n},North,10412\n" for n in range(50_000)))
    page = window.open().main.chat
    intake, tray = page.controls.intake, page.controls.tray
    intake.read_files(page.id, [str(folder), str(SAMPLES / "locked.xlsx")])
    wait_until(lambda: tray.question.text() and tray.refusals.text())
    assert tray.question.text().startswith("reports holds 2 readable files, 9")
    assert tray.question.text().endswith("Protected, and left out: 1.")
    assert "locked.xlsx needs a password" in tray.refusals.text()
    window.click("Attach")
    wait_until(lambda: "rows.jsonl comes to about" in tray.question.text())
    wait_until(lambda: page.outbox.draft(page.id).attachments)
    assert chips(tray)[0].startswith("reports/q1.docx, Text, 1 picture · ~")

    next(iter(tray.chips.values())).click()
    preview = wait_until(lambda: window.main.findChild(QDialog))
    assert preview.findChild(TextBox)
    preview.accept()

    page.controls.switches.turn("code_execution", True)
    assert chips(tray)[1].startswith("reports/rows.jsonl, Uploaded for code")
    page.controls.switches.turn("code_execution", False)
    window.send("Sum up")
    assert page.outbox.working == set()
    window.click("Leave out")
    window.click("Send")
    window.wait_until_idle()
    assert sent(api) == ["reports/q1.docx"]


def test_an_edit_shows_the_attachments_and_can_change_them(window, api, tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(name)
    page = window.open().main.chat
    intake = page.controls.intake
    intake.read_files(page.id, [str(tmp_path / "a"), str(tmp_path / "b")])
    window.send("Compare")
    wait_until(lambda: api.requests)
    window.wait_until_idle()

    def edit():
        window.click("Edit the message")
        editor = wait_until(lambda: [e for e in page.findChildren(EditorRow) if e.isVisible()])[0]
        return editor, editor.findChild(AttachmentTray)

    edit()
    window.click("Remove a")
    window.click("Cancel")
    editor, tray = edit()
    assert [piece.title for piece in tray.chips] == ["a", "b"]
    window.click("Remove a")
    (draft,) = window.program.state.saved.attachments
    intake.read_files(draft, [str(tmp_path / "c")])
    wait_until(lambda: not intake.readings(draft))
    editor._send.click()
    wait_until(lambda: len(api.requests) == 2)
    window.wait_until_idle()
    assert sent(api) == ["b", "c"]

    edit()
    window.click("Remove b")
    page = window.reopen().main.chat
    assert [piece.title for piece in page.outbox.draft(page.id).attachments] == ["c"]
    assert window.editor.text() == "Compare"


def test_a_folder_of_more_files_than_a_message_takes_is_one_attachment(window, api, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for name in (".env", *(f"{number}.txt" for number in range(101))):
        (folder / name).write_text(name)
    page = window.open().main.chat
    page.controls.intake.read_files(page.id, [str(folder)])
    wait_until(lambda: "101 readable files" in page.controls.tray.question.text())
    window.click("Attach")
    (piece,) = wait_until(lambda: page.outbox.draft(page.id).attachments)
    assert piece.title == "notes.zip"
    window.send("Sum up")
    wait_until(lambda: api.requests)
    window.wait_until_idle()
    assert len(sent(api)) == 102
    assert ".env" not in str(api.requests[-1]["messages"])
