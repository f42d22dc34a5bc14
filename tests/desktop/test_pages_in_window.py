"""Pages and previews in the window, on a computer that has no browser for them."""

import pytest

from doorsill.core.messages.calls import Piece
from doorsill.core.messages.pages import PageContextChanged, PageWrote
from doorsill.core.messages.resources import AttachData
from doorsill.desktop.results.html_preview import is_html
from doorsill.desktop.transcript.code_rows import CodeLabelRow
from doorsill.desktop.transcript.output_row import OutputRow
from doorsill.desktop.transcript.page_row import PageRow
from helpers.claude_api import tool_use
from helpers.servers import write_servers
from helpers.viewer_stand_in import install_empty_viewer, server_with_page
from helpers.window import wait_until


def test_a_page_and_a_preview_offer_the_viewer(window, api, home, tmp_path):
    write_servers(home, board=server_with_page(tmp_path))
    file = {"type": "resource", "resource": {"uri": "file:///plan.html", "text": "<p>Plan"}}
    api.script([tool_use("show", {"result": {"content": [file]}})], "```html\n<h1>Plan</h1>\n```")
    window.open().send("Show me")
    window.click("Allow once", wait_until(lambda: window.main.questions.dialog))
    window.wait_until_idle()

    def row():
        return next((row for row in window.main.findChildren(PageRow) if row.isVisible()), None)

    wait_until(lambda: row() and row().offer and row().offer.text())
    assert "Page viewer" in row().offer.text()
    assert row().opener.isHidden()
    window.click("Preview", window.main.findChild(CodeLabelRow))
    window.dialog("Preview").reject()
    window.click("Preview", window.main.findChild(OutputRow))
    offer = window.dialog("Preview")
    wait_until(lambda: "Page viewer" in offer.notice.text())
    offer.reject()

    chat, uri = window.main.chat, "doorsill-page:1/board"
    for words in (b"first", b"second"):
        piece = window.request(AttachData("From the page", words))
        piece = Piece(piece.id, "text", piece.size, uri=uri, tokens=1)
        window.engine._deliver(PageContextChanged(chat.id, uri, (piece,)))
    window.engine._deliver(PageWrote(chat.id, "Explain March"))
    assert chat.outbox.draft(chat.id).attachments == (piece,)
    assert (window.editor.text(), len(api.requests)) == ("Explain March", 2)

    install_empty_viewer(home)
    row().offer.control.install.click()
    assert "cannot load Qt WebEngine" in wait_until(lambda: row().problem.text())


@pytest.mark.parametrize(
    ("piece", "expected"),
    [
        (Piece(1, "file", title="Report.HTML"), True),
        (Piece(1, "file", mime="text/html; charset=utf-8"), True),
        (Piece(1, "text", preview="\ufeff\n<!DOCTYPE html>"), True),
        (Piece(1, "text", preview="Use <html> tags"), False),
        (Piece(1, "link", uri="https://a.example/index.html"), False),
    ],
)
def test_html_from_a_tool_is_recognised(piece, expected):
    assert is_html(piece) == expected
