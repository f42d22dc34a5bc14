"""Where the areas of the main window are placed, and which of them are on show."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QWidget

from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import column, row
from doorsill.desktop.state import WindowState

if TYPE_CHECKING:
    from doorsill.desktop.shell.toasts import Toasts


class WindowLayout(QWidget):
    """The sidebar or its rail, beside a column of the banner, one page and the log."""

    action_requested = Signal(str)  # by the rail: a key of `ACTIONS`

    def __init__(
        self,
        window: QMainWindow,
        theme: Theme,
        state: WindowState,
        *,
        sidebar: QWidget,
        banner: QWidget,
        first_page: QWidget,
    ) -> None:
        super().__init__()
        self._theme, self._state = theme, state
        self._sidebar, self._banner = sidebar, banner
        self.page = first_page  # the one in front
        self._rail: QWidget | None = None
        # From the outside in: each new parent makes Qt style all the children again.
        window.setCentralWidget(self)
        sides = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._row = row(sides, spacing=0)
        self.setLayout(self._row)
        self._main = QWidget()
        sides.addWidget(sidebar)
        sides.addWidget(self._main)
        sides.setStretchFactor(1, 1)
        sides.setSizes([min(state.saved.sidebar_width, sidebar.maximumWidth()), 1])
        self._stack = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._main.setLayout(layout := column(banner, spacing=0))
        layout.addWidget(self._stack, 1)
        self.pages = QStackedWidget()
        self._stack.addWidget(self.pages)
        self.pages.addWidget(first_page)
        self._show_sidebar()

    @cached_property
    def toasts(self) -> "Toasts":
        from doorsill.desktop.shell.toasts import Toasts

        return Toasts(self._main)

    def show_page(self, page: QWidget) -> None:
        if self.pages.indexOf(page) < 0:
            self.pages.addWidget(page)
        self.page = page
        self.pages.setCurrentWidget(page)
        page.setFocus()

    def add_below_pages(self, panel: QWidget) -> None:
        self._stack.addWidget(panel)
        self._stack.setStretchFactor(0, 1)
        height = self.window().height()
        self._stack.setSizes([height * 2 // 3, height // 3])

    def toggle_sidebar(self) -> None:
        self.keep_sidebar_width()
        self._state.saved.sidebar_hidden = not self._state.saved.sidebar_hidden
        self._state.save_soon()
        self.page.setFocus()
        self._show_sidebar()

    def keep_sidebar_width(self) -> None:
        if self._sidebar.isVisible():
            self._state.saved.sidebar_width = self._sidebar.width()

    def tab_order(self, composer: QWidget) -> list[QWidget | None]:
        above = [self._rail, self._sidebar, self._banner, self.toasts]
        return [*above, self.pages, composer, self._stack]

    def _show_sidebar(self) -> None:
        self._sidebar.setHidden(hidden := self._state.saved.sidebar_hidden)
        if hidden and not self._rail:
            from doorsill.desktop.sidebar.rail import Rail

            self._rail = rail = Rail(self._theme)
            rail.action_requested.connect(self.action_requested)
            self._row.insertWidget(0, rail)
        if self._rail:
            self._rail.setVisible(hidden)
