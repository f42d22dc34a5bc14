"""Projects as the user meets them in the window."""

import json

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from benchmarks.stored_chats import store_chats, store_projects
from doorsill.core.messages.projects import Project, SaveProject
from doorsill.desktop.servers.argument_form import ArgumentForm
from doorsill.desktop.sidebar.chats import FEW_CHATS, FEW_PROJECTS, MORE, PROJECT
from doorsill.storage.project_reader import ProjectReader
from helpers.claude_api import tool_use
from helpers.engine import scripted
from helpers.policy import write_policy
from helpers.servers import write_servers
from helpers.window import wait_until


def keys(window):
    return [row.key for row in window.main.sidebar.chats.rows if row.key]


def press_on(window, key, pressed=Qt.Key.Key_Return):
    chats = window.main.sidebar.chats
    window.main.activateWindow()
    chats.setFocus()
    wait_until(chats.hasFocus)
    chats.setCurrentIndex(chats.row_model.index([row.key for row in chats.rows].index(key)))
    window.press(pressed)


def test_a_project_from_a_dropped_folder_to_its_removal(window, home, api, tmp_path):
    (folder := tmp_path / "R&D").mkdir()
    (folder / "AGENTS.md").write_text("Use tabs.")
    (prices := tmp_path / "prices.txt").write_text("A kettle costs 30 euros.")
    box = {**scripted(tmp_path / "box"), "roots": [str(tmp_path / "box")]}
    write_servers(home, box=box, other=scripted(tmp_path / "other"))
    store_chats(home / "doorsill.db", 2)
    main = window.open().main
    window.drop(main.sidebar.chats, folder)
    window.click("Use them", window.dialog("Give Claude AGENTS.md?"))
    [project] = ProjectReader(window.context.reader).all()
    assert (main.chat.project, project.servers) == (project.id, ("box", "other"))
    assert main.chat.welcome.ideas.buttons[0].text() == "Give me an overview of the folder R&&D."

    window.click("Project settings")
    dialog = window.dialog("Project settings")
    dialog.servers["other"].click()
    dialog.model.setCurrentText("claude-haiku-4-5")
    dialog.add_files([str(prices), str(tmp_path / "gone.txt")])
    window.click("Save", dialog)
    wait_until(dialog.problem.isVisible)
    window.click("Remove gone.txt", dialog)
    window.click("Save", dialog)
    wait_until(lambda: window.composer.models.model == "claude-haiku-4-5")
    assert list(main.chat.controls.catalogs.states) == ["box"]

    for is_first in (True, False):
        window.shortcut("Ctrl+Shift+N")
        api.script([tool_use("box__echo", {})], "Done.")
        window.send("Price the kettle")
        if is_first:
            window.click("Allow in this project", wait_until(lambda: main.questions.dialog))
        window.wait_until_idle()
    sent = json.dumps(api.requests[-1])
    assert ("Use tabs." in sent, "30 euros" in sent, "other__echo" in sent) == (True, True, False)
    assert api.requests[-1]["model"] == "claude-haiku-4-5"
    assert keys(window)[:2] == [PROJECT + project.id, main.chat.id]

    main.open_chat("chat1")
    assert main.projects.bar.isHidden()
    main.run("move")
    window.choose("R&&D")
    wait_until(main.projects.bar.isVisible)
    assert keys(window)[-2:] == ["chat1", "chat0"]

    press_on(window, PROJECT + project.id, Qt.Key.Key_Delete)
    window.click("Remove", window.dialog("Remove project"))
    wait_until(main.projects.bar.isHidden)
    assert len(keys(window)) == 4
    assert [path.name for path in folder.iterdir()] == ["AGENTS.md"]


def test_many_reference_files_are_all_listed_and_kept_by_an_early_save(window, home, tmp_path):
    store_projects(home / "doorsill.db", 1)
    paths = [tmp_path / f"{number:02}.txt" for number in range(25)]
    for path in paths:
        path.write_text("A fact.")
    projects, stored = window.open().main.projects, ProjectReader(window.context.reader)
    projects.edit("p0")
    dialog = window.dialog("Project settings")
    dialog.add_files(list(map(str, paths)))
    window.click("Remove 24.txt", dialog)
    window.click("Save", dialog)
    wait_until(lambda: not window.dialogs())
    projects.edit("p0")
    [dialog] = window.dialogs()
    dialog._save_button.click()  # Most rows are not built yet.
    wait_until(lambda: not window.dialogs())
    assert {file.name for file in stored.files("p0")} == {"facts.md", *(p.name for p in paths[:24])}


def test_many_projects_stay_short_and_can_be_searched(window, home):
    store_chats(home / "doorsill.db", 200)
    store_projects(home / "doorsill.db", 10)
    main = window.open().main
    chats, finder = main.sidebar.chats, main.finder
    assert keys(window).index(MORE) == FEW_PROJECTS
    press_on(window, MORE)
    assert keys(window).index(MORE) == 10
    press_on(window, f"{PROJECT}p3", Qt.Key.Key_Right)
    assert keys(window).index(MORE) == 10 + FEW_CHATS + 1
    press_on(window, f"{MORE}p3")
    inside = {chat.id for chat in window.context.reader.chats(project="p3")}
    assert inside < set(keys(window))
    press_on(window, f"{PROJECT}p3", Qt.Key.Key_Left)
    chats.mark_waiting({min(inside)})
    assert [row.key for row in chats.rows if row.note == "Needs you"] == [f"{PROJECT}p3"]

    press_on(window, f"{PROJECT}p3")
    main.run("search_project")
    finder.field.setText(word := window.context.reader.chat(min(inside)).title.split()[0])

    def found():
        return {row.key.partition("/")[0] for row in finder.results.rows if row.key}

    assert wait_until(lambda: not finder._searching and found()) <= inside, word
    finder.only_project.click()
    wait_until(lambda: found() - inside)
    finder.field.setText("project 7")
    window.press(Qt.Key.Key_Return)
    wait_until(lambda: chats.chosen == f"{PROJECT}p7")
    assert window.reopen().main.projects.bar.name.text() == "Project 7"


def test_a_mention_and_a_prompt_read_from_the_projects_own_folder(window, home, api, tmp_path):
    for name in ("shared", "own"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.md").write_text(f"The {name} note")
    write_servers(home, notes={"builtin": "notes", "roots": [str(tmp_path / "shared")]})
    main = window.open().main
    window.request(SaveProject(Project("p", "P", "", str(tmp_path / "own"), ("notes",))))
    offered = main.chat.controls.suggestions.list
    for project, name in (("", "shared"), ("p", "own")):
        main.new_chat(project)
        window.type("@.md")
        wait_until(lambda name=name: [name in item.address for item in offered.items] == [True])
        window.press(Qt.Key.Key_Return)
        window.send("Read it")
        wait_until(lambda: main.chat.id)
        window.wait_until_idle()
        assert f"The {name} note" in json.dumps(api.requests[-1])
    window.type("/summ")
    wait_until(lambda: [item.title for item in offered.items if not item.is_skill])
    window.press(Qt.Key.Key_Return)
    form = wait_until(window.dialogs)[0].findChild(ArgumentForm)
    form.rows["path"].input.widget.setText("own.md")
    form.submitted.emit()
    wait_until(lambda: "note" in window.editor.text())
    copies = main.show_servers().detail.copies
    wait_until(lambda: "own: Ready." in copies.text())


def test_a_locked_model_is_shown_as_locked_in_a_project(window):
    write_policy('owner = "Acme IT"\n[settings]\nmodel = "claude-haiku-5-5"')
    window.open().click("New project")
    dialog = window.dialog("New project")
    assert not dialog.model.isEnabled()
    assert any("Acme IT" in each.text() for each in dialog.findChildren(QLabel))
