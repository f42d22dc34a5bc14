from pathlib import Path

from PySide6.QtGui import QDesktopServices

from doorsill.core.messages.chats import SendMessage
from doorsill.core.messages.resources import AttachData
from doorsill.desktop.transcript.reading_area import ReadingArea
from doorsill.desktop.transcript.text_row import TextRow
from helpers.claude_api import text
from helpers.window import wait_until


def test_a_citation_shows_its_passage_and_opens_the_right_version(window, api, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url) or True)
    place = {"type": "char_location", "document_index": 1, "document_title": "lease.txt"}
    api.script([text("It rose.", citations=[place | {"cited_text": "Rent is <b>950"}])])
    main = window.open().main
    versions = (b"Rent is 900", b"Rent is <b>950")
    pieces = tuple(window.request(AttachData("lease.txt", data)) for data in versions)
    window.request(SendMessage("c1", "And?", new_chat=True, attachments=pieces))
    main.open_chat("c1")

    def linked():
        return [row for row in main.findChildren(TextRow) if row.isVisible() and row.links]

    wait_until(linked)
    row, area = linked()[0], main.findChild(ReadingArea)
    assert area._describe_link(row.place, row.links[0].url) == "“Rent is <b>950”\n\nlease.txt"
    row.act("link", row.links[0])
    assert Path(opened[0].toLocalFile()).read_bytes() == versions[1]
