"""The stored rules, and ways to add, change and withdraw them."""

import time
from datetime import datetime

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from doorsill.core.formats.policy_words import locked_by, policy_rule_words
from doorsill.core.formats.rule_words import rule_words
from doorsill.core.language import tr, tr_plural
from doorsill.core.language.dates import short_date
from doorsill.core.messages.calls import CallChanged
from doorsill.core.messages.rules import (
    HostedToolUse,
    ListHostedTools,
    ListRules,
    RemoveRule,
    Rule,
    RulesChanged,
    WithdrawHostedTool,
)
from doorsill.core.messages.settings import SettingsChanged
from doorsill.core.text import one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.parts import EmptyState, boxed, framed, open_dialog
from doorsill.desktop.kit.rows import ListRow, RowList, matching
from doorsill.desktop.kit.text import TextBlock
from doorsill.desktop.kit.widgets import TAB_MARGIN, button, column, label, row, single_shot
from doorsill.desktop.permissions.editor import RuleEditor
from doorsill.desktop.permissions.rule_groups import (
    FOLDED,
    GroupedRuleList,
    RuleGroup,
    chats_by_last_use,
)

_LOCKED = "policy:"  # the prefix of the key of a row that the user cannot change
# In the order in which they are listed: what forbids comes first.
_ICONS = {
    "deny": "denied",
    "ask": "shield",
    "review": "search",
    "allow": "check",
    "flow": "link",
    "sampling": "chat",
    "descriptions": "retry",
}


class RulesTab(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._engine = context.engine
        self._rules: dict[str, Rule] = {}
        self._groups: list[RuleGroup] = []
        self._unfolded: set[str | None] = set()
        self._hosted: list[ListRow] = []
        self._loading = LatestCommand(context.engine, self)
        # Withdrawing many rules brings an event for each.
        self._soon = single_shot(self, 0, self._load)
        self.filter = QLineEdit(placeholderText=tr("Filter by tool, server, folder or chat"))
        self.filter.setAccessibleName(tr("Filter rules"))
        self.filter.textChanged.connect(self._show_rows)
        self.edit = button(tr("Edit"), self._edit)
        self.edit.setAccessibleName(tr("Edit the selected rule"))
        self.withdraw = button(tr("Withdraw"), self._withdraw)
        self.withdraw.setAccessibleName(tr("Withdraw the selected rules"))
        self.list = GroupedRuleList(context.theme)
        self.list.opened.connect(self._unfold)
        self.list.setSelectionMode(RowList.SelectionMode.ExtendedSelection)
        self.list.selection_changed.connect(self._follow_selection)
        self.list.removal_requested.connect(self._withdraw)
        self.list.doubleClicked.connect(self._edit)
        self.empty = EmptyState()
        self.whole = TextBlock(tr("The selected rule in full"), most_lines=5)
        self._whole_frame = framed("well", self.whole)
        add = button(tr("Add a rule"), self._add, "primary")
        self._tools = boxed(row(self.filter, self.edit, self.withdraw, add))
        about = label(
            tr(
                "Doorsill asks before every tool call, except as listed here. When several rules "
                "cover a call, the strictest one applies."
            ),
            "muted",
        )
        parts = (about, self._tools, self.list, self.empty, self._whole_frame)
        self.setLayout(column(*parts, spacing=12, margin=TAB_MARGIN, grow=[self.list, self.empty]))
        self._show_rows()
        self.empty.say(tr("Loading…"), tr("Your rules will be listed here in a moment."))
        self._engine.on(RulesChanged, lambda _: self._soon.start(), self)
        self._engine.on(SettingsChanged, lambda _: self._soon.start(), self)
        self._engine.on(CallChanged, self._note_use, self)
        self._engine.started.connect(self._load)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._unfolded.clear()
        self._load()

    def _note_use(self, event: CallChanged) -> None:
        if event.call.state not in ("waiting", "running") and not event.call.origin.parent:
            self._load()

    def _load(self) -> None:
        if self.isVisible():
            self._loading.send(ListHostedTools(), self._load_rules, lambda _: self._load_rules([]))

    def _load_rules(self, hosted: list[HostedToolUse]) -> None:
        self._hosted = list(map(_hosted_row, hosted))
        self._loading.send(ListRules(), self._loaded, self._failed)

    def _loaded(self, rules: list[Rule]) -> None:
        now, effects = time.time(), list(_ICONS)
        rules.sort(key=lambda r: (r.chat is not None, effects.index(r.effect), r.server, r.tool))
        self._rules = {str(rule.id): rule for rule in rules}
        rows: dict[str | None, list[ListRow]] = {None: []}
        by_project: dict[str, list[ListRow]] = {}
        for key, rule in self._rules.items():
            about = ListRow(
                key, rule_words(rule), _scope(rule), _ICONS[rule.effect], last_use(rule, now)
            )
            if rule.project:
                by_project.setdefault(rule.project_name, []).append(about)
            else:
                rows.setdefault(rule.chat, []).append(about)
        titles = {rule.chat: rule.chat_title for rule in rules}
        self._groups = [RuleGroup(None, "", self._policy_rows() + rows[None] + self._hosted)]
        self._groups += [RuleGroup(None, name, by_project[name]) for name in sorted(by_project)]
        self._groups += [
            RuleGroup(chat, titles[chat], rows[chat], is_old)
            for chat, is_old in chats_by_last_use(rules, now)
        ]
        self._show_rows()

    def _policy_rows(self) -> list[ListRow]:
        event = self._engine.latest(SettingsChanged)
        rules = [
            (policy_rule_words(rule), locked_by(policy.owner), _ICONS[effect])
            for policy in (event.policies if event else ())
            for effect, listed in (("deny", policy.deny_rules), ("ask", policy.ask_rules))
            for rule in listed
        ]
        return [ListRow(f"{_LOCKED}{number}", *rule) for number, rule in enumerate(rules)]

    def _failed(self, message: str) -> None:
        self._loaded([])
        self.empty.say(
            tr("The rules could not be listed"), visible(message), tr("Retry"), self._load
        )

    def _show_rows(self) -> None:
        typed, any_rules = self.filter.text().strip(), any(group.rows for group in self._groups)
        groups = [group._replace(rows=matching(group.rows, typed)) for group in self._groups]
        self.list.set_groups(groups, {group.chat for group in groups} if typed else self._unfolded)
        rows = self.list.rows
        self.list.setVisible(bool(rows))
        self.empty.setVisible(not rows)
        self._tools.setVisible(any_rules)
        self._follow_selection()
        if any_rules:
            self.empty.say(
                tr("Nothing matches"), tr("Try another word."), tr("Show all"), self.filter.clear
            )
        else:
            self.empty.say(
                tr("Nothing is allowed in advance"),
                tr(
                    "When Claude wants a tool, choose “Allow for this chat” or “Always allow”, "
                    "and it will be listed here."
                ),
                tr("Add a rule"),
                self._add,
            )

    def _unfold(self, key: str) -> None:
        if key.startswith(FOLDED):
            self._unfolded.add(key.removeprefix(FOLDED))
            self._show_rows()

    def _selected(self) -> list[str]:
        """The keys of the selected rules. A folded chat stands for all of its own."""
        folded = {f"{FOLDED}{g.chat}": [item.key for item in g.rows] for g in self._groups}
        own = (key for key in self.list.selected_keys() if not key.startswith(_LOCKED))
        return [key for chosen in own for key in folded.get(chosen, [chosen])]

    def _follow_selection(self) -> None:
        keys = self._selected()
        chosen = len(keys)
        if rule := self._rules.get(keys[0]) if chosen == 1 else None:
            tools = (
                "\n" + tr("The tools: {names}", names=", ".join(rule.tools))
                if len(rule.tools) > 3
                else ""
            )
            self.whole.set_text(rule_words(rule) + tools)
        self._whole_frame.setVisible(rule is not None)
        self.edit.setEnabled(bool(rule and rule.tool))
        self.withdraw.setEnabled(chosen > 0)
        self.withdraw.setText(
            tr("Withdraw {count}", count=chosen) if chosen > 1 else tr("Withdraw")
        )

    def _add(self) -> None:
        open_dialog(RuleEditor(self._context, self, Rule(0, "allow", "")))

    def _edit(self) -> None:
        for key in self._selected()[:1]:
            if (rule := self._rules.get(key)) and rule.tool:
                open_dialog(RuleEditor(self._context, self, rule))

    def _withdraw(self) -> None:
        for key in self._selected():
            self._engine.send(RemoveRule(int(key)) if key.isdigit() else WithdrawHostedTool(key))


def _hosted_row(use: HostedToolUse) -> ListRow:
    scope = tr_plural("On in {count} chat", "On in {count} chats", use.chats)
    if use.by_default:
        scope = tr_plural(
            "On by default in new chats · on in {count} chat",
            "On by default in new chats · on in {count} chats",
            use.chats,
        )
    return ListRow(
        use.name, tr("Let Anthropic run {name} without asking", name=use.name), scope, "globe"
    )


def _scope(rule: Rule) -> str:
    if rule.project:
        return tr(
            "Only in the project “{project_name}” · rule {id}",
            project_name=rule.project_name,
            id=rule.id,
        )
    where = (
        tr("Only in “{chat_title}”", chat_title=one_line(rule.chat_title, 60))
        if rule.chat_title
        else tr("Only in one chat")
    )
    return tr(
        "{scope} · rule {id}", scope=tr("In every chat") if rule.chat is None else where, id=rule.id
    )


def last_use(rule: Rule, now: float) -> str:
    if rule.last_used is None:
        return tr("Not used yet")
    minutes = int(now - rule.last_used) // 60
    if minutes < 1:
        return tr("Used just now")
    if minutes < 60:
        return tr_plural("Used {count} minute ago", "Used {count} minutes ago", minutes)
    if minutes < 24 * 60:
        return tr_plural("Used {count} hour ago", "Used {count} hours ago", minutes // 60)
    return tr("Used on {date}", date=short_date(datetime.fromtimestamp(rule.last_used).date()))
