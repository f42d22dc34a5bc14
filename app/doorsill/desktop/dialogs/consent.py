"""The consent dialog: what will happen, why Doorsill asks, and what a lasting yes would allow."""

import sys
from typing import Literal

from PySide6.QtWidgets import QLineEdit, QWidget

from doorsill.core.formats.call_actions import ActionKind
from doorsill.core.formats.consent_words import (
    origin_words,
    question_headline,
    reasons_for_asking,
    route_sentence,
    who_asks,
)
from doorsill.core.formats.undo_words import forecast_lines
from doorsill.core.language import tr
from doorsill.core.messages.rules import ConsentAnswer, ConsentQuestion
from doorsill.desktop.context import Context
from doorsill.desktop.dialogs.arguments_card import ArgumentsCard
from doorsill.desktop.dialogs.base import CHAT_KEYS, QuestionDialog
from doorsill.desktop.dialogs.grants import OfferBar, OfferList, ScopeBar
from doorsill.desktop.dialogs.renewal import renewal_notice
from doorsill.desktop.kit.parts import Callout, Glyph, beside, boxed
from doorsill.desktop.kit.text import TextBlock, spelled_name
from doorsill.desktop.kit.widgets import ElidedLabel, button, column, row
from doorsill.desktop.shell.actions import shortcut_text

# Qt's "Ctrl" is the Command key on macOS.
ALLOW_KEYS = "Ctrl+Y" if sys.platform == "darwin" else "Alt+A"
PROJECT_KEYS = "Alt+P"
SCOPE_KEYS = "Alt+S"
HEIGHT = 540
_ICONS: dict[ActionKind, str] = {
    "read": "file",
    "list": "folder",
    "make_folder": "folder",
    "move": "folder",
    "search": "search",
    "write": "edit",
    "edit": "edit",
    "delete": "trash",
    "run": "play",
    "run_code": "play",
    "query": "server",
    "visit": "globe",
    "search_web": "globe",
    "send": "send",
}


class ConsentDialog(QuestionDialog[ConsentQuestion]):
    """The dialog has one size for every call, so that its buttons stay where they are."""

    fixed_height = HEIGHT
    question: ConsentQuestion
    card: ArgumentsCard
    offers: OfferList

    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(context, parent, "shield", ConsentAnswer("dismiss"))
        theme = context.theme
        self.why = Callout(theme, most_lines=6)
        self.undo_icon, self.route_icon = Glyph(theme, "retry"), Glyph(theme, "computer")
        self.undo = TextBlock(tr("Whether it can be undone"), most_lines=4)
        self.route = TextBlock(tr("Where the data goes"), most_lines=3)
        self._undo_line = boxed(beside(self.undo_icon, self.undo))
        facts = column(self.why, self._undo_line, beside(self.route_icon, self.route), spacing=6)
        self.above_footer.addLayout(facts)

        self.offer = OfferBar()
        self.offer.explain.toggled.connect(self._show_offers)
        self.reason = QLineEdit(placeholderText=tr("If you deny, tell Claude why (optional)"))
        self.reason.setAccessibleName(tr("Reason for denying, sent to Claude"))
        self.reason.returnPressed.connect(self.escape)
        self.keys = ElidedLabel(role="muted")
        self.deny = button(tr("Deny"), self.escape)
        self.deny.setToolTip(tr("Esc"))
        self.allow_always = self.guarded_button(tr("Always allow"), lambda: self._allow("always"))
        self.allow_project = self.guarded_button(
            tr("Allow in this project"), lambda: self._allow("project")
        )
        self.allow_chat = self.guarded_button(
            tr("Allow for this chat"), lambda: self._allow("chat")
        )
        self.allow_once = self.guarded_button(
            tr("Allow once"), lambda: self._allow("once"), "primary"
        )
        self.allow_scope = self.guarded_button("", self._allow_in_scope)
        self.scope = ScopeBar(self.allow_scope)
        self.discard_edit = button(tr("Discard the edit"), lambda: self.card.restore())
        self.finish_edit = button(tr("Done editing"), lambda: self.card.finish(), "primary")
        self.add_shortcut(ALLOW_KEYS, self.allow_once)
        self.add_shortcut(SCOPE_KEYS, self.allow_scope)
        self.add_shortcut(CHAT_KEYS, self.allow_chat)
        self.add_shortcut(PROJECT_KEYS, self.allow_project)

        self.yielded_changed.connect(self._show_keys)
        denial = row(self.reason, self.keys, spacing=12, grow=[self.reason])
        self.footer.setSpacing(10)
        self.footer.addWidget(self.scope)
        self.footer.addWidget(self.offer)
        self.footer.addLayout(denial)
        allowing = (self.allow_always, self.allow_project, self.allow_chat, self.allow_once)
        self.footer.addLayout(row(self.deny, None, *allowing, self.discard_edit, self.finish_edit))

    @property
    def holds_input(self) -> bool:
        return bool(self.card.form or self.card.edited is not None or self.reason.text())

    def draw(self, question: ConsentQuestion) -> None:
        self.question, tool, theme = question, question.tool, self.context.theme
        name, server = spelled_name(tool.name), spelled_name(tool.server)
        self.card, self.offers = ArgumentsCard(theme, question), OfferList(theme, question)
        self.card.changed.connect(self._follow_edit)
        self.card.unfolded.connect(self.reveal)
        self.offers.chosen_changed.connect(self._show_choices)
        self.reason.clear()
        self.reason.setVisible(question.origin.kind != "page")  # Claude never hears of that call.
        self.offer.offer(question)
        self.scope.offer(question)
        reasons = list(map(spelled_name, reasons_for_asking(question)))
        self.why.say("\n".join(f"• {line}" if len(reasons) > 1 else line for line in reasons))
        self.route_icon.set_name("globe" if question.host else "computer")
        self.route.set_text(spelled_name(route_sentence(question)))
        changes = [renewal_notice(theme, question.renewal, tool.server)] if question.renewal else []
        self.set_content(
            tr("Allow {name} from {server}?", name=name, server=server),
            " · ".join((tr("{name} from {server}", name=name, server=server), who_asks(question))),
            *changes,
            self.card,
            self.offers,
        )
        self._show_call()

    def escape(self) -> None:
        self.answered.emit(ConsentAnswer("deny", self.reason.text().strip()))

    @property
    def _can_last(self) -> bool:
        # The grants were made for the call as Claude wrote it, and may not fit an edited one.
        return bool(self.offers.chosen) and not self.card.form and self.card.edited is None

    def _allow(self, choice: Literal["once", "chat", "project", "always"]) -> None:
        # A shortcut reaches its button even while that is hidden.
        if self.card.form or (choice != "once" and not self._can_last):
            return
        if choice == "project" and not self.question.project:
            return
        accept = self._can_last and self.offer.descriptions.control.isChecked()
        if choice == "once":
            answer = ConsentAnswer(choice, arguments=self.card.edited, accept_descriptions=accept)
        else:
            flow = self.offer.flow.control.isChecked()
            answer = ConsentAnswer(choice, "", self.offers.number, flow, accept_descriptions=accept)
        self.answered.emit(answer)

    def _allow_in_scope(self) -> None:
        if not self.scope.isHidden():
            self.answered.emit(
                ConsentAnswer("scope", "", self.offers.number, count=self.scope.count)
            )

    def _show_call(self) -> None:
        """Show what depends on the arguments, which the user may have edited."""
        kind, text = question_headline(self.question, self.card.edited)
        self.heading.set_text(text)
        deletes = self.card.edited is None and self.question.summary.effect == "delete"
        self.icon.set_name(_ICONS.get("delete" if deletes else kind, "tool"))
        forecast = self.question.undo if self.card.edited is None else None
        lines = forecast_lines(forecast) if forecast else []
        self.undo.set_text(" ".join(map(spelled_name, lines)))
        self.undo_icon.set_name("retry" if forecast and forecast.can_be_undone else "info")
        self._undo_line.setVisible(bool(lines))
        self._show_choices()

    def _show_choices(self) -> None:
        editing, lasting = self.card.form is not None, self._can_last
        buttons = {
            self.allow_always: lasting,
            self.allow_project: lasting and bool(self.question.project),
            self.allow_chat: lasting,
            self.allow_once: not editing,
            self.discard_edit: editing,
            self.finish_edit: editing,
        }
        # Hiding comes first, or the dialog would widen to hold both sets of buttons.
        for widget in sorted(buttons, key=buttons.__getitem__):
            widget.setVisible(buttons[widget])
        self.offer.setVisible(not editing and self.card.edited is None)
        self.offer.show_grant(self.offers.chosen)
        self.scope.show_grant(self.offers.number if lasting else -1)
        if self.offer.isHidden():
            self.offer.explain.setChecked(False)
        self._show_keys()

    def _show_keys(self) -> None:
        once, chat = self.allow_once.toolTip(), self.allow_chat.toolTip()
        if self.card.form:
            self.keys.setText(tr("Esc denies"))
        elif self.has_yielded:
            self.keys.setText(
                tr("{once} once · {keys} comes here", once=once, keys=shortcut_text("question"))
            )
        elif self._can_last and self.question.project:
            project = self.allow_project.toolTip()
            self.keys.setText(
                tr(
                    "{once} once · {chat} chat · {project} project",
                    once=once,
                    chat=chat,
                    project=project,
                )
            )
        elif not self.scope.isHidden():
            scope = f"{self.allow_scope.toolTip()} {origin_words(self.question).scope_choice}"
            self.keys.setText(
                tr("{once} once · {scope} · {chat} this chat", once=once, scope=scope, chat=chat)
            )
        elif self._can_last:
            self.keys.setText(
                tr("{once} once · {chat} this chat · Esc denies", once=once, chat=chat)
            )
        else:
            self.keys.setText(tr("{once} once · Esc denies", once=once))

    def _follow_edit(self) -> None:
        # "Allow once" takes the place of "Done editing", so a double click must not reach it.
        self.restart_guard()
        self._show_call()
        self.reveal(self.card)
        if self.card.form:
            self.card.form.setFocus()

    def _show_offers(self, wanted: bool) -> None:
        self.offers.set_open(wanted)
        if wanted:
            self.reveal(self.offers)
            self.offers.choices.button(max(self.offers.number, 0)).setFocus()
