"""The one place where the window tells of a failure that belongs to no chat or form."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from doorsill.core.errors import DoorsillError
from doorsill.core.language import tr, translated
from doorsill.core.messages.base import Trouble
from doorsill.core.text import visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.widgets import button, column, icon_button, label, row, tip

SHOWN_CHARACTERS = 500
NextStep = tuple[str, Callable[[], object]]  # a button's text, and what it does


class Banner(QWidget):
    """Holds one message for each source, until it is dismissed or its cause has gone."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._notes: dict[str, tuple[str, QFrame]] = {}
        self._problems: dict[str, str] = {}
        self._layout = column(margin=(16, 8, 16, 0))
        self.setLayout(self._layout)
        self.hide()
        context.reader.on_trouble = lambda problem: self.track("database", problem)
        engine = context.engine
        engine.started.connect(lambda: self.track("database", ""))
        engine.failed.connect(self.tell)
        engine.recovered.connect(self._withdraw)
        engine.died.connect(self._engine_died)
        engine.on(Trouble, lambda event: self.tell(translated(event.message)), self)

    def follow_files(self) -> None:
        """Tell of faults in the files that the user may edit, as the engine finds them."""
        from doorsill.core.messages.servers import ServersChanged
        from doorsill.core.messages.settings import SettingsChanged

        engine, home = self._context.engine, self._context.home
        engine.on(ServersChanged, lambda event: self._track_file(home.servers, event.problem), self)
        engine.on(
            SettingsChanged,
            lambda event: self._track_file(home.settings, event.problem, event.is_file_faulty),
            self,
        )

    @property
    def messages(self) -> list[str]:
        return [text for text, _ in self._notes.values()]

    def tell(self, text: str, source: str = "", action: NextStep | None = None) -> None:
        """Show `text` in place of the last message from `source`."""
        # Showing the same text again would repaint, so an error in painting would loop.
        if not action and text == self._notes.get(source, ("",))[0]:
            return
        self.dismiss(source)
        if text in self.messages:
            return
        from doorsill.desktop.kit.parts import Glyph, frame_around

        shown = text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…"
        words = label(visible(shown), selectable=True)
        if shown != text:
            words.setToolTip(tip(text[: SHOWN_CHARACTERS * 8]))
        sign = Glyph(self._context.theme, "warning", "warning")
        line = row(sign, words, margin=(12, 8, 8, 8), grow=[words])
        if action:
            line.addWidget(button(*action))
        close = icon_button(
            icon(self._context.theme, "close"), tr("Dismiss"), lambda: self.dismiss(source)
        )
        line.addWidget(close, 0, Qt.AlignmentFlag.AlignVCenter)
        note = frame_around(line, "caution")
        self._notes[source] = (text, note)
        self._layout.addWidget(note)
        self.show()

    def track(self, source: str, problem: str, action: NextStep | None = None) -> None:
        """Show a lasting problem once, and dismiss it when `problem` becomes empty."""
        if problem != self._problems.get(source, ""):
            self._problems[source] = problem
            if problem:
                self.tell(problem, source, action)
            else:
                self.dismiss(source)

    def dismiss(self, source: str = "") -> None:
        if source in self._notes:
            _, note = self._notes.pop(source)
            note.hide()
            note.deleteLater()
            self.setVisible(bool(self._notes))

    def dismiss_past(self) -> None:
        """Dismiss the messages about past events, and keep those about lasting problems."""
        self.dismiss()
        if self._context.engine.pid:
            self.dismiss("engine")

    def unexpected(self, error: BaseException) -> None:
        """Log an exception that nothing caught, and say so without its details."""
        import logging

        from doorsill.core.link import UNEXPECTED

        logging.getLogger(__name__).error("Unexpected exception", exc_info=error)
        self.tell(translated(str(error) if isinstance(error, DoorsillError) else UNEXPECTED))

    def _track_file(self, file: Path, problem: str, is_faulty: bool = True) -> None:
        step = (tr("Open the file"), lambda: self._open(file)) if is_faulty else None
        self.track(file.name, translated(problem), step)

    def _open(self, file: Path) -> None:
        from PySide6.QtCore import QUrl
        from PySide6.QtGui import QDesktopServices

        # Many computers have no program for .toml or .json, so the folder is the second choice.
        places = (QUrl.fromLocalFile(place) for place in (file, file.parent))
        if not any(map(QDesktopServices.openUrl, places)):
            self.tell(tr("No program opens {path}. Open it in a text editor.", path=file))

    def _withdraw(self, text: str) -> None:
        if text == self._notes.get("", ("",))[0]:
            self.dismiss()

    def _engine_died(self, text: str, restarting: bool) -> None:
        self._withdraw(text)
        self.tell(text, "engine", None if restarting else (tr("Restart"), self._restart))

    def _restart(self) -> None:
        self.dismiss("engine")
        self._context.engine.start()
