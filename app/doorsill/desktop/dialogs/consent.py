"""The consent dialog: who wants to run what, with which arguments, and where the data goes."""

import sys
from typing import Literal

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from doorsill.core.forms import defaults_left_out, fields_of
from doorsill.core.rules import Approval, Verdict
from doorsill.desktop.context import Context
from doorsill.desktop.dialogs.base import QuestionDialog
from doorsill.desktop.dialogs.tool_summary import tool_summary
from doorsill.desktop.forms.parts import Glyph, beside, framed
from doorsill.desktop.forms.text import TextBlock, spelled_name
from doorsill.desktop.results.arguments import ArgumentsView
from doorsill.desktop.widgets import ElidedLabel, button, column, label, row

# Qt's "Ctrl" is the Command key on macOS.
ALLOW_KEYS = "Ctrl+Y" if sys.platform == "darwin" else "Alt+A"


class ConsentDialog(QuestionDialog[Approval]):
    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(context, parent, "shield", Verdict("dismiss"))
        self.route_icon = Glyph(context.theme, "computer")
        self.route = TextBlock("Where the data goes", most_lines=4)
        # What a lasting grant covers, and the place for choices that narrow it.
        self.grants = row(label("“Always” and “for this chat” cover any arguments.", "muted"))
        self.reason = QLineEdit(placeholderText="If you deny, tell Claude why (optional)")
        self.reason.setAccessibleName("Reason for denying, sent to Claude")
        self.reason.returnPressed.connect(self.escape)

        self.deny = button("Deny", self.escape)
        self.allow_always = self.guarded_button("Always allow", lambda: self._allow("always"))
        self.allow_chat = self.guarded_button("Allow for this chat", lambda: self._allow("chat"))
        self.allow_once = self.guarded_button("Allow once", lambda: self._allow("once"), "primary")
        keys = QKeySequence(ALLOW_KEYS)
        QShortcut(keys, self, autoRepeat=False).activated.connect(self.allow_once.click)
        spelled_keys = keys.toString(QKeySequence.SequenceFormat.NativeText)
        self.allow_once.setToolTip(spelled_keys)
        self.deny.setToolTip("Esc")
        keys_hint = ElidedLabel(f"{spelled_keys} allows once · Esc denies", "muted")

        self.footer.addLayout(beside(self.route_icon, self.route))
        self.footer.addWidget(self.reason)
        buttons = row(self.deny, None, self.allow_always, self.allow_chat, self.allow_once)
        small_print = row(self.grants, keys_hint)
        small_print.setStretch(0, 1)
        self.footer.addLayout(column(buttons, small_print))

    def draw(self, question: Approval) -> None:
        tool = question.tool
        name, server = spelled_name(tool.name), spelled_name(tool.server)
        self.reason.clear()
        self.route_icon.set_name("globe" if question.host else "computer")
        self.route.set_text(
            f"The arguments leave this computer for {spelled_name(question.host)}. "
            "The result goes on to Claude."
            if question.host
            else f"The arguments go to {server}, a program on this computer. "
            "The result goes on to Claude."
        )
        self.set_content(
            f"Allow {name} from {server}?",
            f"Claude wants to run this tool {self.chat_phrase(question.chat_title)}",
            tool_summary(tool),
            framed("card", self._arguments(question)),
        )

    def escape(self) -> None:
        self.answered.emit(Verdict("deny", self.reason.text().strip()))

    def _allow(self, choice: Literal["once", "chat", "always"]) -> None:
        self.answered.emit(Verdict(choice))

    def _arguments(self, question: Approval) -> ArgumentsView:
        schema = question.tool.schema
        return ArgumentsView(
            self.context.theme,
            question.arguments,
            defaults=defaults_left_out(schema, question.arguments),
            notes={field.name: field.description for field in fields_of(schema)},
        )
