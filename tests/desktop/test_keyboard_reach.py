"""Tab walks each page and dialog: every stop is named, shows the focus, and comes in order."""

import asyncio

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QPushButton,
    QTabWidget,
    QTextBrowser,
    QTextEdit,
    QWidget,
)

from benchmarks.stored_chats import store_chats
from doorsill.core.messages.base import Confirmation
from doorsill.core.messages.rules import ConsentQuestion, ResultReview
from doorsill.core.messages.server_requests import (
    FormQuestion,
    LinkQuestion,
    SamplingMessage,
    SamplingRequest,
)
from doorsill.core.messages.servers import GetCatalog, Tool
from doorsill.desktop.transcript.find import FindBar
from helpers.accessibility import accessibility_faults
from helpers.servers import write_servers
from helpers.window import wait_until

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
QUESTIONS = [
    ConsentQuestion(
        Tool("files", "read", {"inputSchema": SCHEMA}), {"path": "/a"}, "chat0", "Trip"
    ),
    ResultReview("files", "read", "Some text", "chat0"),
    FormQuestion("files", "Which file?", SCHEMA),
    LinkQuestion("files", "Sign in", "https://example.com/"),
    SamplingRequest("files", (SamplingMessage("user", "Hello"),), "claude-haiku-5-5", 100),
    Confirmation("Go on?", "Fifty rounds have passed.", "Go on", "Stop"),
]


def name(widget):
    return widget.accessibleName() or getattr(widget, "text", str)() or type(widget).__name__


def tab_round(window, top):
    """The controls in the order of Tab, each with the window's picture while it has the focus."""
    top.activateWindow()
    wait_until(top.isActiveWindow)
    stops, links = {}, 0
    while True:
        window.press(Qt.Key.Key_Tab)
        if (control := QApplication.focusWidget()) in stops:
            if isinstance(control, QTextBrowser) and (links := links + 1) < 200:
                continue  # Tab visits each link before it leaves the page.
            return stops
        stops[control] = control.grab().toImage()


def faults(window, top, place):
    stops = tab_round(window, top)
    found = accessibility_faults(top)
    for control in top.findChildren(QWidget):
        takes_tab = control.focusPolicy() & Qt.FocusPolicy.TabFocus and not control.focusProxy()
        usable = control.isVisible() and control.isEnabled() and control.window() is top
        if takes_tab and usable and not any(map(control.isAncestorOf, stops)):
            found.append(f"Tab does not reach {name(control)}")
    for control, focused in stops.items():
        control.clearFocus()
        has_caret = isinstance(control, QLineEdit | QTextEdit) and not control.isReadOnly()
        if not has_caret and control.grab().toImage() == focused:
            found.append(f"{name(control)} does not show the focus")
    # One round goes back up once, and once more for each further column.
    spots = [(c.mapTo(top, QPoint()), c) for c in stops if not c.visibleRegion().isEmpty()]
    ups = [
        f"{name(a)} to {name(b)}"
        for (p, a), (q, b) in zip(spots, spots[1:] + spots[:1], strict=True)
        if q.y() + b.height() <= p.y() and q.x() < p.x() + a.width()
    ]
    if len(ups) > 1:
        found.append(f"Tab goes backwards: {ups}")
    if top.minimumSizeHint().width() > 800 or top.minimumSizeHint().height() > 600:
        found.append("it does not fit 800x600")
    next(iter(stops)).setFocus()
    return [f"{place}: {fault}" for fault in found]


def is_laid_out(page):
    """New content is squeezed for a few passes of the event loop, until its page has grown."""
    buttons = [button for button in page.findChildren(QPushButton) if button.isVisible()]
    return all(button.height() >= button.sizeHint().height() for button in buttons)


def faults_on_each_tab(window, top, place):
    tabs = next((tabs for tabs in top.findChildren(QTabWidget) if tabs.isVisible()), None)
    if not tabs:
        return faults(window, top, place)
    found = []
    for number in range(tabs.count()):
        tabs.setCurrentIndex(number)
        window.request(GetCatalog("notes"))  # By its reply, the tab has what it asked for.
        wait_until(lambda: is_laid_out(tabs.currentWidget()))
        found += faults(window, top, f"{place}, {tabs.tabText(number)}")
    return found


def test_every_page_and_dialog_can_be_worked_by_keyboard(window, home):
    store_chats(home / "doorsill.db", 3)
    write_servers(home, notes={"builtin": "notes", "roots": [str(home.parent)]})
    main = window.open(size=(800, 600)).main
    found = faults(window, main, "first run")
    for action in (
        "servers",
        "permissions",
        "skills",
        "spending",
        "next_chat",
        "find",
        "log",
        "sidebar",
    ):
        main.run(action)
        found += faults_on_each_tab(window, main, action)
    order = list(tab_round(window, main))
    field, area = main.findChild(FindBar).field, main.chat.load_transcript().area
    assert (order.index(area) - order.index(field)) % len(order) == 4, "after its three buttons"
    for action in (
        "settings",
        "rename",
        "key",
        "about",
        "add_server",
        "import_servers",
        "new_project",
        "manual",
    ):
        main.run(action)
        [dialog] = wait_until(window.dialogs)
        found += faults_on_each_tab(window, dialog, action)
        dialog.reject()
        wait_until(main.isActiveWindow)  # Or it would take the focus from the next dialog.
    for question in QUESTIONS:
        asked = asyncio.ensure_future(main.questions.ask(question))
        [dialog] = wait_until(window.dialogs)
        dialog._enable_guarded(True)  # The wait has its own tests.
        found += faults(window, dialog, dialog.windowTitle())
        asked.cancel()
        wait_until(lambda: not window.dialogs())
    assert not found, "\n".join(found)
