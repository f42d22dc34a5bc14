import json
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit

from doorsill.core.formats import forms
from doorsill.core.language import speaking
from doorsill.core.language.catalog import load_translations
from doorsill.core.messages.audit import SearchAudit
from doorsill.core.messages.rules import Condition, ListRules, Rule
from doorsill.desktop.permissions.audit_tab import PAGE
from doorsill.desktop.permissions.audit_words import details_of
from doorsill.desktop.permissions.editor import RuleEditor
from doorsill.storage.audit import AuditLog
from doorsill.storage.database import Database
from helpers.claude_api import tool_use
from helpers.engine import scripted
from helpers.pages import unnamed_controls
from helpers.servers import filesystem, write_servers
from helpers.window import wait_until


def test_a_grant_from_the_dialog_is_listed_and_can_be_withdrawn(qtbot, home, tmp_path, api, window):
    def make(name):
        return tool_use("create_directory", {"path": str(tmp_path / name)})

    def say(text):
        main.show_chat()
        window.send(text)
        return window.dialog("Allow create_directory from files?")

    write_servers(home, files=filesystem(tmp_path))
    api.script([make("a"), make("a/two")], make("a/three"), "Made.", make("a/four"), "Left.")
    main = window.open().main
    page = main.show_permissions().rules
    wait_until(lambda: "Nothing is allowed" in page.empty.heading.text())

    dialog = say("Make folders")
    wait_until(dialog.allow_chat.isEnabled)
    assert dialog.position.text() == "1 of 2"
    assert unnamed_controls(dialog) == []
    assert not (tmp_path / "a").exists()
    dialog.allow_chat.click()
    wait_until(lambda: len(api.responses) == 3 and not main.chat.outbox.working)
    assert all((tmp_path / name).is_dir() for name in ("a", "a/two", "a/three"))
    assert main.questions.dialog is None

    main.show_permissions()
    wait_until(lambda: page.list.rows)
    (row,) = page.list.rows
    assert row.title == f"Allow: Read and edit in {tmp_path}/a"
    assert (row.detail, row.note) == ("Only in “Make folders” · rule 1", "Used just now")
    assert unnamed_controls(page) == []
    assert not page.withdraw.isEnabled()
    page.list.select(row.key)
    page.withdraw.click()
    wait_until(page.empty.isVisible)

    dialog = say("One more")
    wait_until(dialog.isActiveWindow)
    dialog.reason.setText("Three is enough")
    qtbot.keyClick(dialog.windowHandle(), Qt.Key.Key_Escape)
    wait_until(lambda: len(api.requests) == 5)
    assert "Three is enough" in str(api.requests[-1]["messages"][-1])
    assert not (tmp_path / "four").exists()
    wait_until(window.editor.hasFocus)


def test_rules_are_written_and_edited_and_the_audit_log_tells_of_it(home, tmp_path, window):
    with closing(Database(home / "doorsill.db")) as database, database.transaction():
        for number in range(PAGE * 2 + 50):
            arguments = {"path": f"/old/{number}.md", "content": "<b>long</b> " * 30 + "END"}
            AuditLog(database).record("call", "box", "echo", arguments, decided_by="user")
    schema = {"type": "object", "properties": {"path": {"type": "string"}}}
    write_servers(home, box=scripted(tmp_path / "box", [{"name": "echo", "inputSchema": schema}]))
    page = window.open(size=(800, 600)).main.show_permissions()
    rules = page.rules

    window.click("Add a rule", rules)
    editor = window.dialog("Add a rule")
    assert not editor.save.isEnabled()
    editor.server.setCurrentIndex(editor.server.findText("box"))
    wait_until(lambda: editor.tool.findText("echo") >= 0)
    editor.tool.setEditText("echo")
    window.click("Add a condition", editor)
    (condition,) = editor.conditions
    condition.argument.setCurrentIndex(condition.argument.findText("path"))
    condition.value.setText("notes")
    editor.save.click()
    wait_until(lambda: "not a plain absolute folder" in editor.problem.text())
    condition.value.setText("~/notes")
    assert editor.words.toPlainText() == "Allow echo from box under ~/notes"
    editor.save.click()
    wait_until(lambda: rules.list.rows and not window.dialogs())

    rules.list.select(rules.list.rows[0].key)
    rules.edit.click()
    editor = window.dialog("Edit the rule")
    editor.effect.setCurrentIndex(editor.effect.findData("deny"))
    editor.save.click()
    wait_until(lambda: rules.list.rows[0].title == "Deny echo from box under ~/notes")
    assert rules.whole.toPlainText() == "Deny echo from box under ~/notes"
    (rule,) = window.request(ListRules())
    folder = str(Path.home() / "notes")
    assert rule.conditions == (Condition("under", "path", folder, folder),)

    wait_until(lambda: not window.dialogs())
    window.click("Add a rule", rules)
    editor = window.dialog("Add a rule")
    editor.effect.setCurrentIndex(editor.effect.findData("flow"))
    editor.source.setEditText("search")
    editor.server.setEditText("box")
    assert not editor.tool.isVisible()
    editor.save.click()
    wait_until(lambda: rules.list.rows[-1].title == "Let data from search go to box")

    audit = page.show_audit()
    wait_until(lambda: len(audit.list.rows) == PAGE)
    assert audit.list.rows[0].detail == "Let data from search go to box"
    [flow] = window.request(SearchAudit(limit=1))
    with speaking(load_translations("fr")):
        assert details_of(flow)["Rule"] == "Laisser passer les données de search vers box"
    audit.list.scrollToBottom()
    wait_until(lambda: len(audit.list.rows) == 2 * PAGE)
    assert len({row.key for row in audit.list.rows}) == 2 * PAGE
    audit.search.setText("echo /old/7.md")
    wait_until(lambda: len(audit.list.rows) == 1)
    audit.list.select(audit.list.rows[0].key)
    shown = [box.toPlainText() for box in audit.detail.findChildren(QPlainTextEdit)]
    assert shown == ["/old/7.md", "<b>long</b> " * 30 + "END"]
    assert unnamed_controls(page) == []
    audit.export_to(str(tmp_path))
    wait_until(lambda: "cannot be written" in audit.problem.text())
    audit.export_to(str(tmp_path / "out.jsonl"))
    wait_until(lambda: "Exported 1 record" in audit.status.text())
    assert json.loads((tmp_path / "out.jsonl").read_text())["arguments"]["path"] == "/old/7.md"
    audit.search.setText("no such thing")
    wait_until(audit.empty.isVisible)
    assert not audit.detail.isVisible()


def test_every_tools_arguments_are_suggested_by_name_alone(window, home, tmp_path, monkeypatch):
    tools = [
        {"name": f"t{n}", "inputSchema": {"properties": {f"a{n}": {}}, "required": ["path"]}}
        for n in range(2)
    ]
    write_servers(home, box=scripted(tmp_path / "box", tools))
    monkeypatch.setattr(forms, "_field", None)
    rule = Rule(1, "deny", "box", "*", (Condition("equals", "a1", "x"),))
    editor = RuleEditor(window.open().context, window.main, rule)
    box = editor.conditions[0].argument
    wait_until(lambda: box.count() > 1)
    assert list(map(box.itemText, range(box.count()))) == ["*", "a0", "path", "a1"]
    assert editor.rule() == rule


def test_a_burst_of_changes_lists_the_rules_once(window, monkeypatch):
    page = window.open().main.show_permissions().rules
    wait_until(lambda: "Nothing is allowed" in page.empty.heading.text())
    page.list.selectAll()
    page.withdraw.click()
    wait_until(page.empty.isVisible)
    assert window.request(ListRules()) == []
