import json

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from doorsill.core.messages.servers import EnableServer
from doorsill.desktop.servers.import_dialog import CARDS_AHEAD
from helpers.engine import scripted
from helpers.pages import unnamed_controls
from helpers.servers import write_servers
from helpers.window import wait_until
from sample_servers.entries import unruly


def entries(folder, count):
    return {f"s{n}": scripted(folder / "box") | {"disabled": True} for n in range(count)}


def test_cards_are_made_as_they_are_scrolled_to_and_none_is_imported_unseen(window, home, tmp_path):
    theirs = entries(tmp_path, 30)
    del theirs["s0"]["disabled"]
    (path := tmp_path / "theirs.json").write_text(json.dumps({"mcpServers": theirs}))
    dialog, added = window.open().main.show_servers().open_import(), []
    dialog.added.connect(added.append)
    dialog.read(str(path))
    wait_until(lambda: dialog.cards and dialog.go.isEnabled())
    assert len(dialog.cards) < len(theirs)
    seen = set()

    def at_the_end():
        seen.update(card for card in dialog.cards if not card.visibleRegion().isEmpty())
        if not (done := dialog.go.text() != "Show the rest"):
            dialog.go.click()
        return done

    wait_until(at_the_end)
    assert len(seen) == len(theirs)
    assert not (home / "servers.json").exists()
    assert unnamed_controls(dialog) == []
    dialog.cards[-1].wanted.click()
    del theirs[dialog.cards[-1].draft.name]
    window.click("Import 29 servers and start 1", dialog)
    assert wait_until(lambda: added) == ["s28"]
    assert json.loads((home / "servers.json").read_text())["mcpServers"] == theirs


def test_the_last_card_can_be_reached(window, tmp_path):
    theirs = entries(tmp_path, 2 * CARDS_AHEAD + 1)
    (path := tmp_path / "theirs.json").write_text(json.dumps({"mcpServers": theirs}))
    dialog = window.open().main.show_servers().open_import()
    dialog.read(str(path))
    bar = dialog.body.verticalScrollBar()

    def at_the_last():
        bar.setValue(bar.maximum())
        return len(dialog.cards) == len(theirs) and not dialog.cards[-1].visibleRegion().isEmpty()

    wait_until(at_the_last)
    assert [card.draft.name for card in dialog.cards] == list(theirs)


def test_a_tall_dialog_fills_with_cards_although_nothing_scrolls(window, tmp_path):
    theirs = entries(tmp_path, CARDS_AHEAD + 5)
    (path := tmp_path / "theirs.json").write_text(json.dumps({"mcpServers": theirs}))
    dialog = window.open().main.show_servers().open_import()
    dialog.resize(900, 4000)
    dialog.read(str(path))
    wait_until(lambda: dialog.go.text() == f"Import {len(theirs)} servers")
    assert not dialog.body.verticalScrollBar().maximum()
    assert all(card.visibleRegion().boundingRect() == card.rect() for card in dialog.cards)


def test_a_server_that_changes_is_shown_anew_in_both_lists(window, home, tmp_path):
    write_servers(home, **entries(tmp_path, 5))
    page = window.open().main.show_servers()
    window.request(EnableServer("s3", True))
    wait_until(lambda: page.list.rows[3].detail == "Ready, 1 tool")
    assert window.main.sidebar.servers.rows[3].note == "1 tool"


def test_a_failed_server_is_in_sight_in_the_sidebar_and_workarounds_are_on_the_page(
    window, home, tmp_path
):
    write_servers(home, **entries(tmp_path, 5), odd=unruly("malformed"), bad={"command": "false"})
    assert window.open().main.sidebar.servers.rows[0].key == "bad"
    page = window.main.show_servers()
    page.select("odd")
    assert not page.detail.workarounds.isVisible()
    page.detail.show_workarounds.click()
    assert "Set aside scalar" in page.detail.workarounds.text()
    page.select("s0")
    assert not page.detail.workarounds.isVisible()
    assert not page.detail.show_workarounds.isVisible()


def test_cards_that_are_left_are_deleted(window, tmp_path):
    theirs = entries(tmp_path, 3 * CARDS_AHEAD)
    (path := tmp_path / "theirs.json").write_text(json.dumps({"mcpServers": theirs}))
    dialog = window.open().main.show_servers().open_import()
    dialog.read(str(path))
    bar = dialog.body.verticalScrollBar()
    for leave in (lambda: dialog.read(str(path)), dialog.close):
        wait_until(lambda: bar.setValue(bar.maximum()) or len(dialog.cards) == len(theirs))
        leave()
        assert not dialog.go.isVisible()
    assert (window.dialogs(), QApplication.activeModalWidget()) == ([], None)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    wait_until(lambda: not isValid(dialog))
