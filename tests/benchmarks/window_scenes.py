"""What the user does in each scene of `bench_window_scale.py`. `timed` is its stopwatch."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from benchmarks.bench_frames import linger
from benchmarks.varied import Varied
from doorsill.core.messages.calls import CallTool
from doorsill.core.messages.servers import ServersChanged
from doorsill.desktop.transcript.find import FindBar
from helpers.window import wait_until

Key = Qt.Key
PAGES = [Key.Key_PageDown] * 8


def play(scene, window, timed, size):
    """`scene` is a function of this module or of `feature_scenes.py`."""
    wait_until(lambda: window.program.started)
    if scene.__name__ in ("tools", "servers", "chats"):
        timed("start, once the window is built", window.wait_until_ready)
    window.wait_until_ready()
    linger(0.3)
    scene(window, timed, size)


def typing(window, field, text):
    """Each key, and then a Backspace for each."""
    field.setFocus()
    erase = partial(window.press, Key.Key_Backspace)
    return [partial(window.type, letter) for letter in text] + [erase] * len(text)


def pressing(window, widget, *keys):
    widget.setFocus()
    return [partial(window.press, key) for key in keys]


def to_the_end(view):
    bar = view.verticalScrollBar()
    bar.setValue(bar.maximum())


def opened(timed, step, show, is_filled):
    """Time `show` until the page that it returns `is_filled`."""
    shown = []
    timed(step, lambda: shown.append(show()), lambda: is_filled(shown[0]))
    return shown[0]


def has_tools(page):
    return page.detail.tools.list.rows


def servers_page(window, timed):
    return opened(timed, "Servers page: open", window.main.show_servers, has_tools)


def catalog_tab(window, timed, name):
    detail = window.main.show_servers().detail
    tab = getattr(detail, name)
    wait_until(lambda: detail.tools.list.rows)
    if name != "tools":
        timed(f"{name} tab: open", lambda: detail.tabs.setCurrentWidget(tab), lambda: tab.list.rows)
    timed(f"{name} tab: filter, 16 keys", typing(window, tab.filter, "re file "))
    timed(f"{name} tab: open the last", pressing(window, tab.list, Key.Key_End, Key.Key_Return))
    assert not tab.list.isVisible()
    window.main.show_chat()


def suggestions(window, timed, sign):
    controls = window.main.chat.controls
    window.editor.setFocus()
    timed(
        f"{sign} list: open",
        lambda: window.type(sign),
        lambda: controls.suggestions.list.items and not controls.catalogs.loading,
    )
    timed(f"{sign} list: filter, 12 keys", typing(window, window.editor, "update"))
    window.editor.clear()


def tools_panel(window, timed):
    catalogs = window.main.chat.controls.catalogs
    timed("tools panel: open", lambda: window.click("Tools"), lambda: not catalogs.loading)
    panel = QApplication.activePopupWidget()
    timed("tools panel: filter, 12 keys", typing(window, panel.filter, "e_file"))
    keys = (Key.Key_Home, Key.Key_Right, Key.Key_Down, Key.Key_Space, Key.Key_Up, Key.Key_Space)
    timed("tools panel: a tool and a server off", pressing(window, panel.list, *keys))
    options = window.main.chat.controls.switches.options
    assert options.servers_off
    assert options.tools_off
    panel.close()


def tools(window, timed, _):
    servers_page(window, timed)
    catalog_tab(window, timed, "tools")
    tools_panel(window, timed)


def resources(window, timed, _):
    suggestions(window, timed, "@")
    servers_page(window, timed)
    catalog_tab(window, timed, "resources")


def prompts(window, timed, _):
    suggestions(window, timed, "/")
    catalog_tab(window, timed, "prompts")


def servers(window, timed, size):
    assert [s.state for s in window.engine.latest(ServersChanged).servers] == ["ready"] * size
    timed("sidebar: 8 pages down", pressing(window, window.main.sidebar.servers, *PAGES))
    tools_panel(window, timed)
    suggestions(window, timed, "@")
    page = servers_page(window, timed)
    each = pressing(window, page.list, *[Key.Key_Down] * (size - 1), Key.Key_Home)
    timed("Servers page: visit each", each, partial(has_tools, page))


def importing(window, timed, size):
    page = window.main.show_servers()
    dialog = page.open_import()
    sources = wait_until(lambda: dialog.sources)
    read = partial(dialog.read, sources.rows[0].key)
    timed("dialog: read the file", read, lambda: dialog.go.isVisible())
    timed("dialog: 8 pages down", pressing(window, dialog.body, *PAGES))
    bar = dialog.body.verticalScrollBar()

    def at_the_end():
        bar.setValue(bar.maximum())
        return len(dialog.cards) == size and dialog.go.text() != "Show the rest"

    timed("dialog: read again, scroll through all", read, at_the_end)
    timed("dialog: untick one", dialog.cards[1].wanted.click)
    wait_until(dialog.go.isEnabled)

    def imported():
        listed = window.engine.latest(ServersChanged).servers
        started = len(listed) == size - 1 and all(each.state != "starting" for each in listed)
        return started and not window.dialogs()

    timed("confirm, until they have started", dialog.go.click, imported)


def save_as(window, path):
    """Answer the file dialog that is open, by the returned action."""
    picker = wait_until(lambda: [d for d in window.dialogs() if isinstance(d, QFileDialog)])[0]
    picker.selectFile(str(path))
    linger(0.1)
    return picker.accept


def audit(window, timed, size):
    def show():
        return window.main.show_permissions().show_audit()

    def settled():
        return tab.status.text() != "Searching…"

    tab, pages = opened(timed, "open", show, lambda tab: tab.list.rows), size // 10_000
    timed("scroll through a hundredth", [partial(to_the_end, tab.list)] * pages, settled)
    assert len(tab.list.rows) > pages * 50
    timed("select a record", pressing(window, tab.list, Key.Key_End), tab.detail.isVisible)
    tab.search.setFocus()
    timed("search for the oldest", lambda: window.type("T1X"), lambda: len(tab.list.rows) == 1)
    tab.search.clear()
    wait_until(lambda: len(tab.list.rows) > 1)
    tab.export.click()
    save = save_as(window, Path.home() / "audit.jsonl")
    timed("export", save, lambda: tab.status.text().startswith("Exported"))


def rules(window, timed, size):
    tab = opened(timed, "open", window.main.show_permissions, lambda p: p.rules.list.rows).rules
    timed("filter, 16 keys", typing(window, tab.filter, "re file "))
    timed("select the last", pressing(window, tab.list, Key.Key_End))
    timed("editor: open", tab.edit.click, lambda: window.dialogs()[0].tool.count() > size)
    editor = window.dialogs()[0]
    editor.activateWindow()
    wait_until(editor.isActiveWindow)
    name = editor.tool.name()
    editor.tool.clearEditText()
    timed("editor: every tool, and back", typing(window, editor.tool, "*"))
    editor.tool.setEditText(name)
    editor.conditions[0].value.setText(str(Path.home()))
    before = tab.list.rows
    timed("editor: save", editor.save.click, lambda: tab.list.rows != before)
    timed("select all", tab.list.selectAll)
    timed("filter with all selected, 4 keys", typing(window, tab.filter, "bo"))
    timed("withdraw all", tab.withdraw.click, lambda: not tab.list.rows)


def chats(window, timed, size):
    listed, library = window.main.sidebar.chats, window.main.library

    def change(where, number):
        chat = listed.rows[number].key
        library.rename(chat)
        dialog = window.dialog("Rename chat")
        dialog.field.setText("Renamed")
        rename = partial(window.click, "Rename", dialog)
        timed(f"rename, {where}", rename, lambda: listed.rows[number].text == "Renamed")
        timed(f"open, {where}", partial(window.main.open_chat, chat))
        delete = partial(library.delete, chat)
        timed(f"delete, {where}", delete, lambda: listed.rows[number].key != chat)
        expire = library.offer.expired.emit
        timed(f"delete for good, {where}", expire, lambda: not window.program.state.saved.deleting)

    def scrolling():
        while listed.rows[-1].key != str(size - 1):
            yield lambda: (to_the_end(listed), linger(0.005))

    timed("8 pages down", pressing(window, listed, *PAGES))
    assert listed.verticalScrollBar().value()
    listed.scrollToTop()
    change("at the top", 12)
    timed("scroll to the oldest", scrolling())
    to_the_end(listed)
    change("at the end", -1)


def finder(window, timed, _):
    timed("open", lambda: window.main.run("search"))
    box = window.main.finder
    keys = typing(window, box.field, "the file descriptor is closed")[:-1]
    timed(f"{len(keys)} keys, each to its hits", keys, lambda: not box._searching)
    keys = pressing(window, box.field, Key.Key_PageDown, Key.Key_PageDown, Key.Key_Return)
    timed("open a hit", keys)
    assert window.main.chat.id


def long_chat(window, timed, _):
    window.main.open_chat("0")
    linger(0.3)
    timed("find: open", lambda: window.main.run("find"))
    bar = window.main.findChild(FindBar)
    timed("find: 12 keys", typing(window, bar.field, "socket"))
    for words, what in (("descriptor", "a rare word"), ("zebra crossing", "what is not there")):
        search = partial(bar.field.setText, words)
        bar.field.clear()
        wait_until(lambda: not bar.tally.text())
        timed(f"find: {what}", search, lambda: bar.tally.text()[-1:] not in ("", "+"))
    for form, suffix in (("markdown", "md"), ("json", "json")):
        window.main.library.exporter.run(f"export_{form}", "0")
        path = Path.home() / f"chat.{suffix}"
        timed(f"export as {form}", save_as(window, path), path.exists)


def all_read(window):
    """It agrees to each question about a folder or a costly file."""
    intake, chat = window.main.chat.controls.intake, window.main.chat.id
    for reading in intake.readings(chat):
        if reading.question:
            intake.agree(reading)
    assert not intake.refusals, intake.refusals
    return not intake.readings(chat)


def attached(window, count):
    page = window.main.chat
    return all_read(window) and len(page.outbox.draft(page.id).attachments) == count


def pasting(window, timed, size):
    path, varied = window.context.home.data.parent / "notes.txt", Varied()
    paste = window.editor.paste
    QApplication.clipboard().setText(path.read_text("utf-8"))
    timed("paste", paste, partial(attached, window, 1))
    attach = partial(window.main.chat.controls.intake.read_files, window.main.chat.id, [str(path)])
    timed("attach as a file", attach, partial(attached, window, 2))
    QApplication.clipboard().setText(varied.text(size // 200))
    timed("paste a 200th, 10 times, as text", [paste] * 10)
    timed("12 keys after that", typing(window, window.editor, "Thanks"))


def attaching(window, timed, size):
    paths = [str(path) for path in (window.context.home.data.parent / "files").iterdir()]
    controls = window.main.chat.controls
    attach = partial(controls.intake.read_files, window.main.chat.id, paths)
    timed("attach", attach, lambda: attached(window, size) and len(controls.tray.chips) == size)
    remove = controls.tray.buttons[1].click  # The first button is the chip itself.
    timed("remove one", remove, partial(attached, window, size - 1))


def is_whole(card):
    return len(card.form.rows) == len(card.arguments)


def consent(window, timed, _):
    questions = window.main.questions
    window.editor.setFocus()
    window.type("Go")
    linger(2.5)  # the time it takes to write a prompt
    for kind in ("a short call", "one text", "an edit", "a list of records", "100 arguments"):
        window.main.new_chat()
        timed(f"{kind}: show", lambda: window.send("Go"), lambda: questions.dialog)
        card = questions.dialog.card
        if kind != "a short call":
            timed(f"{kind}: Edit", card.edit.click, partial(is_whole, card))
        questions.dialog.escape()
        window.wait_until_idle()


def form(window, timed, size):
    varied, questions = Varied(), window.main.questions

    def has_form(schema):
        return questions.dialog and len(questions.dialog.form.rows) == len(schema["properties"])

    options = [{"const": name, "title": varied.title()} for name in varied.names(size * 40)]
    several = {"type": "array", "items": {"anyOf": options}}
    choices = {"one": {"type": "string", "oneOf": options}, "several": several}
    for kind, schema in (
        ("one field", varied.schema(1)),
        ("fields", varied.schema(size)),
        ("40 times as many options", {"type": "object", "properties": choices}),
    ):
        params = {"message": varied.prose(1, 3), "requestedSchema": schema}
        call = CallTool("box", "echo", {"ask": {"method": "elicitation/create", "params": params}})
        answers = []
        ask = partial(window.engine.send, call, answers.append)
        timed(f"{kind}: show", ask, partial(has_form, schema))
        dialog = questions.dialog
        wait_until(dialog.send.isEnabled)
        if "options" in kind:
            picker = dialog.form.rows["one"].input.widget
            timed(f"{kind}: list", picker.showPopup)
            picker.hidePopup()
        timed(f"{kind}: accept", dialog.send.click, partial(len, answers))
