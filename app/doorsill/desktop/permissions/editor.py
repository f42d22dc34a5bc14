"""Writing or changing a rule. The engine checks it, and its refusal is shown here."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QWidget

from doorsill.core.formats.forms import field_names
from doorsill.core.formats.rule_words import rule_words, short_path
from doorsill.core.language import tr
from doorsill.core.messages.rules import EVERY_PATH, Condition, Rule, RuleAccess, SaveRule
from doorsill.core.messages.servers import Catalog, GetCatalog, ServersChanged
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import Callout, ScrollArea, boxed, discard, fit_screen, framed
from doorsill.desktop.kit.picker import Picker
from doorsill.desktop.kit.text import TextBlock
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import button, column, icon_button, label, literal, row

# effect: (its name, what to know of it)
_EFFECTS = {
    "allow": (
        tr("Allow without asking"),
        tr("It covers tools as they are now, and asks if one changes."),
    ),
    "ask": (
        tr("Always ask"),
        tr("Doorsill asks even if another rule allows the call, and for tools that appear later."),
    ),
    "deny": (
        tr("Deny"),
        tr(
            "Doorsill refuses even if another rule allows the call, and for tools that appear "
            "later."
        ),
    ),
    "review": (
        tr("Review results"),
        tr("You see, trim or withhold each result before Claude gets it."),
    ),
    "flow": (
        tr("Let data cross servers"),
        tr("Allowed calls may then carry text from that server."),
    ),
}
# kind: (its name, an example of its value)
_KINDS = {
    "under": (tr("is under the folder"), "~/notes"),
    "host": (tr("is at the host"), "docs.python.org"),
    "equals": (tr("is exactly"), "list"),
    "prefix": (tr("starts with the address"), "notes://work/"),
    "inside": (tr("is inside the argument"), "repo_path"),
    "target": (tr("is the target"), "ana@example.com"),
    "command": (tr("runs the program"), "git commit"),  # English
    "exact": (tr("is the exact command"), "python manage.py test"),  # English
    "sql": (tr("is the SQL write"), "UPDATE customers"),
}
# These test the whole call, so their argument is always "*".
_WITHOUT_AN_ARGUMENT = ("command", "exact", "sql")
# access: (its name, nothing more to know)
_ACCESS = {
    "any": (tr("Any call that meets the conditions"), ""),
    "read": (tr("Calls that only read"), ""),
    "edit": (tr("Reads and ordinary changes"), ""),
    "send": (tr("Reads, ordinary changes and sending"), ""),
    "run": (tr("The commands named below"), ""),
}


def _choice(name: str, options: Mapping[str, tuple[str, str]], chosen: str) -> Picker:
    picker = Picker(name)
    for key, (words, _) in options.items():
        picker.addItem(words, key)
    picker.setCurrentIndex(picker.findData(chosen))
    return picker


class NameBox(Picker):
    """Takes any name, and suggests those that are known."""

    def __init__(self, name: str, text: str, placeholder: str) -> None:
        super().__init__(name)
        self.setEditable(True)
        self.setInsertPolicy(Picker.InsertPolicy.NoInsert)
        # Completing "read" to "read_file" unasked would change the rule.
        self.setCompleter(None)  # type: ignore[arg-type]
        self.setEditText(text)
        if edit := self.lineEdit():
            edit.setPlaceholderText(placeholder)

    def name(self) -> str:
        return self.currentText().strip()

    def suggest(self, names: Iterable[str]) -> None:
        text = self.currentText()
        self.blockSignals(True)
        self.offer(shown := [name for name in dict.fromkeys(names) if visible(name) == name])
        self.setCurrentIndex(shown.index(text) if text in shown else -1)
        self.setEditText(text)
        self.blockSignals(False)


class ConditionRow(QWidget):
    changed = Signal()
    removed = Signal()

    def __init__(self, theme: Theme, condition: Condition) -> None:
        super().__init__()
        self.argument = NameBox(tr("Argument"), condition.argument, tr("Argument"))
        self.kind = _choice(tr("Kind of condition"), _KINDS, condition.kind)
        self.kind.setMinimumContentsLength(16)
        folder = condition.kind == "under"
        self.value = QLineEdit(short_path(condition.value) if folder else condition.value)
        self.value.setAccessibleName(tr("Value"))
        remove = icon_button(icon(theme, "close"), tr("Remove this condition"), self.removed.emit)
        layout = row(self.argument, self.kind, self.value, remove)
        layout.setStretch(0, 2)
        layout.setStretch(2, 3)
        self.setLayout(layout)
        for signal in (self.argument.editTextChanged, self.kind.currentIndexChanged):
            signal.connect(self._follow)
        self.value.textChanged.connect(self._follow)
        self._follow()

    def condition(self) -> Condition:
        kind = self.kind.currentData()
        argument = EVERY_PATH if kind in _WITHOUT_AN_ARGUMENT else self.argument.name()
        return Condition(kind, argument, self.value.text())

    def _follow(self) -> None:
        self.value.setPlaceholderText(_KINDS[self.kind.currentData()][1])
        self.argument.setEnabled(self.kind.currentData() not in _WITHOUT_AN_ARGUMENT)
        self.changed.emit()


class RuleEditor(QDialog):
    def __init__(self, context: Context, parent: QWidget, rule: Rule) -> None:
        super().__init__(parent)
        self._context, self._before = context, rule
        self._catalog = Catalog()
        self.conditions: list[ConditionRow] = []
        self.setWindowTitle(tr("Edit the rule") if rule.id else tr("Add a rule"))
        self.effect = _choice(tr("What the rule does"), _EFFECTS, rule.effect)
        self.access = _choice(tr("Which calls it covers"), _ACCESS, rule.access)
        self.source = NameBox(
            tr("The server that data comes from"), rule.source, tr("A server, or *")
        )
        self.server = NameBox(tr("Server"), rule.server, tr("A server, or * for any"))
        self.tool = NameBox(
            tr("Tool"), rule.tool if rule.id else "", tr("A tool, or * for every tool")
        )
        known = context.engine.latest(ServersChanged)
        self._servers = [server.name for server in known.servers] if known else []
        for box in (self.source, self.server):
            box.suggest([*self._servers, "*"])
        title = visible(one_line(rule.chat_title, 50))
        self.one_chat = QCheckBox(literal(tr("Only in “{title}”", title=title)))
        if rule.project:
            self.one_chat.setText(
                literal(
                    tr(
                        "Only in the project “{project_name}”",
                        project_name=visible(rule.project_name),
                    )
                )
            )
        self.one_chat.setChecked(bool(rule.chat or rule.project))
        self.about = label(role="muted")
        self.words = TextBlock(tr("The rule in plain words"), most_lines=4)
        self.problem = Callout(context.theme, failure=True)
        self.save = button(tr("Save"), self._save, "primary")
        self.save.setDefault(True)

        self._form = form = QFormLayout()
        form.setSpacing(8)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft)
        form.addRow(tr("Rule"), self.effect)
        form.addRow("", self.about)
        self._server_label = label(wrap=False)
        form.addRow(tr("From server"), self.source)
        form.addRow(self._server_label, self.server)
        form.addRow(tr("Tool"), self.tool)
        form.addRow(tr("Covers"), self.access)
        form.addRow("", self.one_chat)
        form.setRowVisible(self.one_chat, bool(rule.chat or rule.project))
        self._rows = column()
        add = button(tr("Add a condition"), self._add_blank, "quiet")
        hint = tr(
            "If an argument has several conditions, one of them is enough. * stands for every "
            "path in the call."
        )
        heading = row(label(tr("Only when"), "heading"), None, add)
        self._only_when = boxed(column(heading, self._rows, label(hint, "muted"), spacing=4))
        body = ScrollArea(tr("The rule"))
        body.fill(column(form, self._only_when, None, spacing=12))
        buttons = row(None, button(tr("Cancel"), self.reject), self.save)
        parts = (label(self.windowTitle(), "title"), body, framed("well", self.words), self.problem)
        self.setLayout(column(*parts, buttons, spacing=16, margin=24, grow=[body]))
        fit_screen(self, 640, 560, context.theme.zoom)

        for condition in rule.conditions:
            self.add_condition(condition)
        for picker in (self.effect, self.access):
            picker.currentIndexChanged.connect(self._follow)
        self.server.editTextChanged.connect(self._load_catalog)
        for box in (self.source, self.tool):
            box.editTextChanged.connect(self._follow)
        self.tool.editTextChanged.connect(self._suggest_arguments)
        self._load_catalog()
        self.effect.setFocus()

    def rule(self) -> Rule:
        before, effect, server = self._before, self.effect.currentData(), self.server.name()
        chat, project = (before.chat, before.project) if self.one_chat.isChecked() else (None, "")
        if effect == "flow":
            return Rule(
                before.id, effect, server, source=self.source.name(), chat=chat, project=project
            )
        tool, conditions = self.tool.name(), tuple(item.condition() for item in self.conditions)
        access: RuleAccess = self.access.currentData() if effect == "allow" else "any"
        same = (effect, server, tool) == (before.effect, before.server, before.tool)
        tools = before.tools if same else ()
        return Rule(
            before.id,
            effect,
            server,
            tool,
            conditions,
            chat=chat,
            tools=tools,
            access=access,
            project=project,
        )

    def add_condition(self, condition: Condition) -> ConditionRow:
        item = ConditionRow(self._context.theme, condition)
        item.changed.connect(self._follow)
        item.removed.connect(lambda: self._remove(item))
        self.conditions.append(item)
        self._rows.addWidget(item)
        self._suggest_arguments()
        self._follow()
        return item

    def _add_blank(self) -> None:
        self.add_condition(Condition("under", EVERY_PATH, "")).value.setFocus()

    def _remove(self, item: ConditionRow) -> None:
        self.conditions.remove(item)
        discard(item)
        self._follow()

    def _load_catalog(self) -> None:
        def loaded(catalog: Catalog) -> None:
            if name == self.server.name():
                self._catalog = catalog
                self.tool.suggest([*(tool.name for tool in catalog.tools), "*"])
                self._suggest_arguments()

        name = self.server.name()
        loaded(Catalog())
        if name in self._servers:
            # Without suggestions a name can still be typed.
            self._context.engine.send(GetCatalog(name), loaded, lambda _: None, owner=self)
        self._follow()

    def _suggest_arguments(self) -> None:
        chosen = self.tool.name()
        tools = [tool for tool in self._catalog.tools if chosen in ("*", tool.name)]
        names = [name for tool in tools for name in field_names(tool.schema)]
        for item in self.conditions:
            item.argument.suggest([EVERY_PATH, *names])

    def _follow(self) -> None:
        rule = self.rule()
        flow = rule.effect == "flow"
        self._form.setRowVisible(self.source, flow)
        self._form.setRowVisible(self.tool, not flow)
        self._form.setRowVisible(self.access, rule.effect == "allow")
        self._only_when.setVisible(not flow)
        self._server_label.setText(tr("To server") if flow else tr("Server"))
        self.about.setText(_EFFECTS[rule.effect][1])
        whole = bool(rule.server and (rule.source if flow else rule.tool))
        missing = tr("Choose two servers.") if flow else tr("Choose a server and a tool.")
        self.words.set_text(rule_words(rule) if whole else missing)
        self.save.setEnabled(whole)
        self.problem.say("")

    def _save(self) -> None:
        def failed(message: str) -> None:
            self.save.setEnabled(True)
            self.problem.say(message)

        self.save.setEnabled(False)
        self._context.engine.send(
            SaveRule(self.rule()), lambda _: self.accept(), failed, owner=self
        )
