"""The consent question at a terminal."""

from doorsill.cli.keyboard import Keyboard
from doorsill.cli.output import note
from doorsill.cli.questions import name, quote
from doorsill.core.forms import defaults_left_out
from doorsill.core.messages import handles
from doorsill.core.rules import Approval, Verdict
from doorsill.core.text import as_text

_GRANTS = {"y": Verdict("once"), "c": Verdict("chat"), "a": Verdict("always")}


class Approvals:
    def __init__(self, keyboard: Keyboard) -> None:
        self._keyboard = keyboard

    @handles(Approval)
    async def approve(self, question: Approval) -> Verdict:
        tool = question.tool
        note(f"Allow {name(tool.name)} from {name(tool.server)}?", bold=True)
        if tool.description:
            quote(tool.description)
        if tool.claims:
            note(f"  The server claims that it {', '.join(tool.claims)}.")
        defaults = defaults_left_out(tool.schema, question.arguments)
        for key, value in (question.arguments | defaults).items():
            note(f"  {name(key)}{' (default)' if key in defaults else ''}:", bold=True)
            quote(as_text(value) or '""')
        where = name(question.host) or "a program on this computer"
        note(f"  This goes to {where}, and the result on to Claude.")
        typed = await self._keyboard.read("[y] once, [c] for this chat, [a] always, [N] deny:")
        # Only the letter itself or "yes" allows: "cancel" and "abort" must not.
        if verdict := _GRANTS.get(typed.strip().lower().replace("yes", "y")):
            return verdict
        return Verdict("deny", await self._keyboard.read("Reason for Claude (optional):"))
