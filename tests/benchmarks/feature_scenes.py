"""More scenes of `bench_window_scale.py`, for the features of `feature_commands.py`."""

from functools import partial
from pathlib import Path

from benchmarks.bench_frames import linger
from benchmarks.window_scenes import PAGES, Key, all_read, opened, pressing, save_as, typing
from doorsill.core.messages.rules import ConsentAnswer, ConsentQuestion
from doorsill.desktop.transcript.changes_row import ChangesRow
from doorsill.desktop.transcript.code_rows import DiagramRow
from doorsill.desktop.transcript.text_row import TextRow
from helpers.window import wait_until


def turn(window, timed, step, done=lambda: True):
    async def allow(_):
        return ConsentAnswer("chat")

    window.engine.answer(ConsentQuestion, allow)
    window.editor.setFocus()
    window.type("Go")
    linger(1.5)  # the time it takes to write a prompt
    outbox = window.main.chat.outbox
    timed(step, partial(window.press, Key.Key_Return), lambda: not outbox.working and done())


def in_sight(window, kind):
    return [row for row in window.main.findChildren(kind) if row.isVisible()]


def documents(window, timed, _):
    intake, chat = window.main.chat.controls.intake, window.main.chat.id
    for name in ("long.docx", "long.pdf", "sales.xlsx", "files"):
        attach = partial(intake.read_files, chat, [str(Path.home() / name)])
        timed(f"attach {name}", attach, partial(all_read, window))


def replies(window, timed, _):
    def has_formulas():
        return any(row.document.formulas for row in in_sight(window, TextRow))

    def has_diagram():
        return any(row.picture.image for row in in_sight(window, DiagramRow))

    turn(window, timed, "citations")
    turn(window, timed, "formulas, until drawn", has_formulas)
    turn(window, timed, "a diagram, until drawn", has_diagram)


def exports(window, timed, _):
    for form, suffix in (("word", "docx"), ("html", "html"), ("pdf", "pdf")):
        window.main.library.exporter.run(f"export_{form}", "0")
        path = Path.home() / f"chat.{suffix}"
        timed(f"export as {form}", save_as(window, path), path.exists)


def projects(window, timed, size):
    timed("sidebar: 8 pages down", pressing(window, window.main.sidebar.chats, *PAGES))
    timed("a new chat in one", partial(window.main.new_chat, "p7"))
    edit = partial(window.main.projects.edit, "p7")
    timed("settings: open", edit, window.dialogs)
    dialog = window.dialogs()[0]
    files = [str(path) for path in Path.home().glob("files/*")][1:]  # The project has one.

    def are_listed():
        return window.dialogs() and len(window.dialogs()[0]._file_rows) == size

    timed("settings: add as many reference files", partial(dialog.add_files, files), are_listed)
    timed("settings: save", partial(window.click, "Save", dialog), lambda: not window.dialogs())
    timed("settings: open again", edit, are_listed)
    window.dialogs()[0].reject()
    window.main.activateWindow()
    turn(window, timed, "a turn that searches the files")


def skills(window, timed, size):
    page = opened(timed, "page: open", window.main.show_skills, lambda p: p.list.rows)
    timed("page: filter, 10 keys", typing(window, page.filter, "job-1"))
    add = partial(page.add, str(Path.home() / "new"))
    timed("page: add as many again", add, lambda: len(page.list.rows) >= 2 * size)
    window.main.show_chat()
    listed = window.main.chat.controls.suggestions.list
    window.editor.setFocus()
    timed("/ list: open", partial(window.type, "/"), lambda: listed.items)


def own_data(window, timed, _):
    actions, backup = window.main.own_data, str(Path.home() / "backup.zip")
    for step, action in (
        ("import", partial(actions.import_chats, str(Path.home() / "export.zip"))),
        ("back up", partial(actions.back_up, backup)),
        ("check the backup, to restore it", partial(actions.restore, backup)),
    ):
        timed(step, action, lambda: window.dialogs()[0].bar.isHidden())
        assert window.dialogs()[0].failure.isHidden()
        window.dialogs()[0].reject()


def undo(window, timed, size):
    turn(window, timed, "a script edits them", partial(in_sight, window, ChangesRow))
    line = in_sight(window, ChangesRow)[0].line
    timed("changes: open", line.click, lambda: len(window.dialogs()[0].files.rows) == size)
    dialog = window.dialogs()[0]
    timed("changes: undo all", partial(window.click, "Undo all", dialog), dialog.status.text)
    assert all(path.read_text() != "New" for path in Path.home().glob("files/*"))


def spending(window, timed, _):
    opened(timed, "open", window.main.show_spending, lambda page: page.chats.rows)


def addon(window, timed, _):
    settings = window.main.open_settings()
    settings.tabs.setCurrentWidget(settings.addons)
    card = wait_until(lambda: settings.addons.cards.get("node"))
    timed("install", partial(window.click, "Install", card), card.remove.isVisible)
    timed("remove", partial(window.click, "Remove", card), card.control.install.isVisible)


def manual(window, timed, size):
    """The window shows one manual, so only the last step differs between the two columns."""
    from doorsill.desktop.help.manual import FOLDER, read_page, search

    timed("open", partial(window.main.run, "shortcuts"), window.dialogs)
    dialog = window.dialogs()[0]
    dialog.activateWindow()
    wait_until(dialog.isActiveWindow)
    timed("search, 18 keys", typing(window, dialog.field, "protected"))
    pages = [read_page(path.name) for path in FOLDER.glob("*.md")] * size
    timed("the search alone, for one letter", partial(search, pages, "e"))
