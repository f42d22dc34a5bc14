from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from doorsill.core.messages.chats import ChatOptions
from doorsill.core.messages.server_setup import EditServer
from doorsill.core.messages.settings import ChangeSettings
from doorsill.desktop.composer.tools_button import ToolsButton
from helpers.claude_api import Reply
from helpers.engine import scripted
from helpers.pages import CROWDED, unnamed_controls
from helpers.servers import write_servers
from helpers.window import wait_until


def open_tools(window):
    window.click("Tools")
    return wait_until(QApplication.activePopupWidget)


def ask(window, text):
    window.main.activateWindow()
    wait_until(window.main.isActiveWindow)
    window.send(text)
    window.wait_until_idle()


def test_switches_reach_the_request_and_stay_with_their_chat(window, api, home, tmp_path):
    write_servers(home, crowd=CROWDED, few=scripted(tmp_path, [{"name": "keep"}, {"name": "drop"}]))
    api.script(Reply("Hi", usage={"input_tokens": 10_000, "cache_read_input_tokens": 30_000}))
    page = window.open().main.chat
    panel = open_tools(window)
    wait_until(lambda: not page.controls.catalogs.loading)
    assert unnamed_controls(panel) == []
    QTest.keyClick(panel.list, Qt.Key.Key_Right)
    assert len(panel.list.items) > 2000
    QTest.mouseClick(panel.list.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(14, 10))
    QTest.keyClicks(panel.filter, "drop")
    assert [entry.tool for entry in panel.list.items] == ["", "drop"]
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Space):
        QTest.keyClick(panel.list, key)
    panel.here["web_search"].click()
    panel.close()
    assert "asking you: Web search" in page.findChild(ToolsButton).accessibleDescription()

    ask(window, "One")
    names = " ".join(tool["name"] for tool in api.requests[0]["tools"])
    assert [name in names for name in ("web_search", "keep", "drop", "tool_1")] == [1, 1, 0, 0]
    chat, options = page.id, window.context.reader.options(page.id)
    assert options == ChatOptions({"web_search": True}, ("crowd",), (("few", "drop"),))
    assert page.controls.meter.text().startswith("This chat: about $")
    assert "context 4% full" in page.controls.meter.text()
    assert "% cached" in page.controls.meter.text()

    panel = open_tools(window)
    panel.here["web_search"].click()
    panel.always["code_execution"].click()
    wait_until(lambda: window.engine.settings.code_execution.enabled)
    # The new default does not reach this chat, which is older.
    switches = window.context.reader.options(chat).server_tools
    assert switches == {"web_search": False, "code_execution": False}
    window.request(ChangeSettings({"zero_data_retention": True}))
    assert "Zero data retention" in panel.objection.text()
    panel.always["code_execution"].click()
    wait_until(lambda: not panel.here["code_execution"].isEnabled())
    actions = []
    page.action_requested.disconnect()
    page.action_requested.connect(actions.append)
    window.click("Domain filters…", panel)
    assert actions == ["settings"]

    window.main.new_chat()
    assert (page.controls.switches.options, page.controls.meter.text()) == (ChatOptions(), "")
    window.click("Effort")
    menu = wait_until(QApplication.activePopupWidget)
    next(action for action in menu.actions() if action.text() == "Extra high").trigger()
    menu.close()
    ask(window, "Two")
    assert api.requests[1]["output_config"] == {"effort": "xhigh"}
    window.main.open_chat(chat)
    assert page.controls.switches.options.servers_off == ("crowd",)


def test_what_is_off_in_an_unsent_chat_stays_off_when_its_server_is_renamed(
    window, api, home, tmp_path
):
    entries = {name: scripted(tmp_path / name, [{"name": "a"}, {"name": "b"}]) for name in "xy"}
    write_servers(home, **entries)
    switches = window.open().main.chat.controls.switches
    switches.toggle_server("x")
    switches.toggle_tool("y", "a")
    for name, entry in entries.items():
        window.request(EditServer(name, f"new{name}", entry, entry))
    ask(window.wait_until_ready(), "Hello")
    assert [t["name"] for t in api.requests[0]["tools"] if "__" in t["name"]] == ["newy__b"]
