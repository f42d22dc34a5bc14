"""The sheet of shortcuts, made from the actions that the menus hold."""

from PySide6.QtGui import QKeySequence

from doorsill.core.language import tr
from doorsill.desktop.shell.actions import ACTIONS
from doorsill.desktop.shell.menu_bar import TITLES
from doorsill.desktop.shell.menus import LAYOUT


def shortcut_sheet() -> str:
    """The sheet as Markdown, with the keys as this system writes them."""
    parts = [f"# {tr('Keyboard shortcuts')}"]
    parts.append(tr("Tab moves to the next control. The command palette lists every command."))
    for menu, groups in LAYOUT.items():
        actions = [ACTIONS[name] for name in " ".join(groups).split() if name in ACTIONS]
        rows = [
            f"| {tr(action.text).removesuffix('…')} | {_keys(action.keys)} |"
            for action in actions
            if action.keys
        ]
        head = [f"| {tr('Command')} | {tr('Keys')} |", "| --- | --- |"]
        parts += [f"## {TITLES[menu].replace('&', '')}", "\n".join(head + rows)]
    return "\n\n".join(parts)


def _keys(keys: str) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    return ", ".join(f"`{QKeySequence(each).toString(native)}`" for each in keys.split())
