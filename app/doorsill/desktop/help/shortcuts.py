"""The sheet of shortcuts, made from the actions that the menus hold."""

from PySide6.QtGui import QKeySequence

from doorsill.core.language import tr
from doorsill.desktop.dialogs.base import CHAT_KEYS
from doorsill.desktop.dialogs.consent import ALLOW_KEYS, PROJECT_KEYS, SCOPE_KEYS
from doorsill.desktop.shell.actions import ACTIONS, MAC
from doorsill.desktop.shell.menu_bar import TITLES
from doorsill.desktop.shell.menus import LAYOUT

_ENTER = "Return" if MAC else "Enter"  # English: keys.
_IN_MESSAGE_BOX = {
    tr("Send"): _ENTER,
    tr("Add a line"): f"Shift+{_ENTER}",
    tr("Send when the turn has ended"): f"Alt+{_ENTER}",
    tr("Attach an item from a server"): "@",
    tr("Pick a skill or a template"): "/",
}
_IN_CONSENT = {
    tr("Allow once"): ALLOW_KEYS,
    tr("Allow for this chat"): CHAT_KEYS,
    tr("Allow in this project"): PROJECT_KEYS,
    tr("Allow in this script"): SCOPE_KEYS,
    tr("Deny"): "Esc",  # English: a key.
}


def shortcut_sheet() -> str:
    """The sheet as Markdown, with the keys as this system writes them."""
    parts = [f"# {tr('Keyboard shortcuts')}"]
    parts.append(tr("Tab moves to the next control. The command palette lists every command."))
    parts += _table(tr("In the message box"), _IN_MESSAGE_BOX)
    parts += _table(tr("When Claude asks to use a tool"), _IN_CONSENT)
    for menu, groups in LAYOUT.items():
        actions = [ACTIONS[name] for name in " ".join(groups).split() if name in ACTIONS]
        keys = {action.text.removesuffix("…"): action.keys for action in actions if action.keys}
        parts += _table(TITLES[menu].replace("&", ""), keys)
    return "\n\n".join(parts)


def _table(title: str, keys: dict[str, str]) -> list[str]:
    head = [f"| {tr('Command')} | {tr('Keys')} |", "| --- | --- |"]
    rows = [f"| {command} | {_keys(each)} |" for command, each in keys.items()]
    return [f"## {title}", "\n".join(head + rows)]


def _keys(keys: str) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    return ", ".join(f"`{QKeySequence(each).toString(native)}`" for each in keys.split())
