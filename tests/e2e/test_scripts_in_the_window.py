"""A script's loop on the real filesystem server: one dialog, one card, a file, Stop and undo."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from doorsill.desktop.results.text_box import TextBox
from doorsill.desktop.transcript.card import CardRow
from doorsill.desktop.transcript.output_row import OutputRow
from doorsill.desktop.transcript.script_calls import InnerCallList, ScriptCounts
from helpers.scripts import script
from helpers.servers import filesystem, write_servers
from helpers.window import WindowDriver, wait_until


def test_a_loop_asks_once_and_makes_one_card(qapp, home, api, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for number in range(12):
        (folder / f"{number}.txt").write_text("A scan")
    write_servers(home, files=filesystem(folder))
    code = f"""
        # Rename the scans
        for n in range(12):
            old = f"{folder.as_posix()}/{{n}}"
            await call("files/move_file", {{"source": old + ".txt", "destination": old + ".md"}})
            if n == 0:
                await save_file("list.csv", [["name"], [old]])
    """
    api.script([script(code)], "You stopped it.")
    with WindowDriver() as window:
        window.open()
        window.send("Rename them")
        dialog = window.dialog("Allow move_file from files?")
        assert "Claude’s script asks" in dialog.subheading.text()
        window.click("Show the script", dialog)
        assert dialog.findChild(TextBox)
        dialog.scope.number.clear()
        QTest.keyClicks(dialog.scope.number, "8")
        assert dialog.scope.words.toPlainText().startswith("Up to 8 more like this")
        window.click("Allow in this script", dialog)

        area = window.main.chat.load_transcript().area
        counts = wait_until(lambda: area.findChild(ScriptCounts))
        wait_until(lambda: counts.lines.text() == "files/move_file: 9 done, 1 waiting")
        counts.stop.click()
        window.wait_until_idle()
        wait_until(lambda: not window.dialogs())
        assert len(list(folder.glob("*.md"))) == 9
        assert "9 done" in str(api.requests[-1]["messages"][-1])

        window.click("Undo")
        wait_until(lambda: len(list(folder.glob("*.txt"))) == 12)

        wait_until(lambda: area.findChild(OutputRow) in area.shown.values())
        (card,) = (row for row in area.findChildren(CardRow) if row.isVisible())
        assert card.content.call.inner_calls == 10
        card.line.click()
        inner = wait_until(lambda: area.findChild(InnerCallList))
        wait_until(lambda: len(inner.list.items) == 10)
        QTest.keyClick(inner.list, Qt.Key.Key_End)
        assert inner.list.look_at(9).ending == "Stopped"

        window.click("Tools")
        panel = wait_until(qapp.activePopupWidget)
        panel.here["scripts"].click()
        panel.close()
        window.main.activateWindow()
        wait_until(window.main.isActiveWindow)
        window.send("Thanks")
        window.wait_until_idle()
        assert ["doorsill_script" in tools for tools in api.tools_in_force] == [True, True, False]
