"""The titles in the menu bar, which are all that the first paint shows of the menus."""

from PySide6.QtWidgets import QMenu, QMenuBar

from doorsill.core.language import tr

# No title takes Alt+A or Alt+C: pressed once too often in a question, they would open its menu.
# English: the keys are those of `LAYOUT`.
TITLES = {
    "File": tr("&File"),
    "Edit": tr("&Edit"),
    "Chat": tr("Cha&t"),
    "View": tr("&View"),
    "Help": tr("&Help"),
}


def add_empty_menus(bar: QMenuBar) -> dict[str, QMenu]:
    return {name: bar.addMenu(title) for name, title in TITLES.items()}
