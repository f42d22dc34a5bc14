"""Every link into the manual and inside it leads somewhere, and the window follows them."""

import re
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLabel, QToolButton

from doorsill.core.messages.servers import ServerStatus
from doorsill.desktop.help import manual
from doorsill.desktop.help.shortcuts import shortcut_sheet
from doorsill.desktop.help.topics import SHORTCUTS, TOPICS
from doorsill.desktop.help.window import HelpWindow
from doorsill.desktop.settings.dialog import TABS
from doorsill.desktop.shell.actions import ACTIONS
from doorsill.desktop.welcome.ideas import ideas_for
from helpers.claude_api import Failure
from helpers.programs import CHECKOUT
from helpers.servers import write_servers
from helpers.window import wait_until

PAGES = sorted(path.name for path in manual.FOLDER.glob("*.md"))


def leads_somewhere(link, page=""):
    name, _, anchor = link.partition("#")
    if not (manual.FOLDER / (name := name or page)).exists():
        return False
    return not anchor or anchor in [section.anchor for section in manual.read_page(name).sections]


def test_each_link_inside_the_manual_leads_somewhere():
    links = [(page, link) for page in PAGES for link in manual.read_page(page).links]
    assert len(links) > len(PAGES)
    local = [(page, link) for page, link in links if not QUrl(link).scheme()]
    assert [(page, link) for page, link in local if not leads_somewhere(link, page)] == []
    assert not leads_somewhere("window.md#nothing")


def test_each_link_into_the_manual_leads_somewhere():
    assert [link for link in TOPICS.values() if not leads_somewhere(link)] == [SHORTCUTS]
    source = "".join(path.read_text("utf-8") for path in (CHECKOUT / "app").rglob("*.py"))
    used = set(re.findall(r'(?:help_button|title_with_help)\(.*?, "(\w+)"\)', source))
    used |= set(re.findall(r'_add_tab\("(\w+)"', source))
    assert {"skills", "addons"} <= used
    assert used | set(TABS) <= set(TOPICS)


def test_the_contents_list_each_page_once():
    listed = [name for pages in manual.contents().values() for name in pages]
    assert sorted([manual.CONTENTS, *listed]) == PAGES, "Add the page to docs/README.md."


def test_the_sheet_has_each_action_with_a_shortcut(qapp):
    sheet = shortcut_sheet()
    assert "| Add a line | `" in sheet
    assert "| Allow once | `" in sheet
    for action in ACTIONS.values():
        assert (f"| {action.text.removesuffix('…')} |" in sheet) == bool(action.keys)


def test_servers_take_turns_in_the_suggestions():
    files = ServerStatus("files", "ready", roots=(str(Path("/home/Taxes")),), tools=3)
    ideas = ideas_for([files, ServerStatus("crm", "idle", tools=1), ServerStatus("bare", "ready")])
    assert ["Taxes" in ideas[0], "crm" in ideas[1], "Taxes" in ideas[2]] == [True] * 3
    assert len(ideas_for([])) == 3


def test_a_new_user_finds_ideas_the_next_step_and_the_manual(window, home, api, monkeypatch):
    opened = []
    monkeypatch.setenv("ANTHROPIC_API_KEY", api.key)
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url) or True)
    write_servers(home, notes={"builtin": "notes", "roots": [str(home.parent)]})
    main = window.open().main
    window.click("What can you do for me with notes?")
    window.click(idea := "List my notes, and summarise the latest one.")
    assert (window.editor.text(), main.chat.id) == (idea, "")

    api.script(Failure(402, message="Your credit balance is too low."), "Here they are.")
    window.send("")
    window.click("Add credit")
    assert opened == [QUrl("https://platform.claude.com/settings/billing")]
    window.click("Try again")
    cost = wait_until(
        lambda: [
            x for x in main.chat.load_transcript().findChildren(QLabel) if "Output:" in x.toolTip()
        ]
    )
    assert re.fullmatch(r"(about|under) \$[\d.]+", cost[0].text())

    main.run("spending")
    main.run("manual")
    reader = main.findChild(HelpWindow)
    assert reader.address == "spending.md"
    reader.field.setText("PROTECTED paths")
    assert reader.address == "permissions.md#protected-paths"
    assert reader.view.verticalScrollBar().value() > 0
    reader.follow(QUrl("#rules"))
    reader.back.click()
    assert reader.address == "permissions.md#protected-paths"
    reader.field.setText("<b>zzzz")
    assert reader.nothing.isVisible()

    settings, reached = main.open_settings(), set()
    for tab in range(settings.tabs.count()):
        settings.tabs.setCurrentIndex(tab)
        settings.findChild(QToolButton, "help").click()
        reached.add(settings.findChild(HelpWindow).address)
    assert len(reached) == settings.tabs.count()
