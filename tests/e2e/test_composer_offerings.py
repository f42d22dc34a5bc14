"""`@` and `/` in the real window, by keyboard alone, against server-everything."""

from PySide6.QtCore import Qt

from helpers.engine import scripted
from helpers.servers import everything, write_servers
from helpers.window import WindowDriver, wait_until

ENTER = Qt.Key.Key_Return


def test_resources_and_prompts_fill_the_composer_and_keep_out_of_the_way(qapp, api, home, tmp_path):
    notes = {f"note:///{number}.txt": f"Note {number}" for number in range(10_000)}
    write_servers(home, all=everything(), many=scripted(tmp_path, resources=notes))
    with WindowDriver() as window:
        page = window.open().main.chat
        suggestions = page.controls.suggestions

        def attachments(count):
            wait_until(lambda: len(page.outbox.draft(page.id).attachments) == count)

        def fill_in(*values):
            dialog = wait_until(window.dialogs)[0]
            wait_until(dialog.isActiveWindow)
            for value in values[:-1]:
                window.type(value)
                window.press(Qt.Key.Key_Tab)
            window.type(values[-1])
            window.press(ENTER)
            wait_until(lambda: not window.dialogs() and window.editor.hasFocus(), 5)

        window.type("@")
        wait_until(lambda: len(suggestions.list.items) > 10_000)
        assert " items · " in suggestions.hint.text()
        window.press(Qt.Key.Key_Escape)
        assert (suggestions.isVisible(), window.editor.text()) == (False, "@")
        for harmless in ("ann@note", "/args/x", "/rgs", "see /args", "@nobody", "😀@note"):
            window.editor.clear()
            window.type(harmless)
            assert not suggestions.isVisible(), harmless

        window.editor.clear()
        window.type("/args")
        window.press(ENTER)
        fill_in("Oslo")
        wait_until(lambda: "Oslo" in window.editor.text())
        assert "/args" not in window.editor.text()
        assert not api.requests

        window.type(" 😀 @999")
        window.press(Qt.Key.Key_Down)
        window.press(Qt.Key.Key_Tab)
        attachments(1)
        assert window.editor.text().endswith(" 😀 ")
        window.type("@dynamic/text")
        window.press(ENTER)
        fill_in("7")
        attachments(2)
        window.type("@architecture")
        window.press(ENTER)
        window.press(ENTER)  # waits for the resource
        wait_until(lambda: api.requests)
        blocks = api.requests[0]["messages"][0]["content"]
        texts = [block["source"]["data"] for block in blocks if block["type"] == "document"]
        assert texts[0] == "Note 1999"
        assert "Resource 7" in texts[1]
        assert "Architecture" in texts[2]
        assert any("Oslo" in block.get("text", "") for block in blocks)

        window.wait_until_idle()
        window.send("/etc")
        window.wait_until_idle()
        assert window.said()[-2] == ("user", "/etc")
