"""Read-only text that is as tall as it needs to be, up to a limit, with a pager for the rest."""

from itertools import groupby
from math import ceil

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import (
    QColor,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QWidget

from doorsill.core.language import figure, tr
from doorsill.core.text import visible
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.theme import Theme, code_font
from doorsill.desktop.kit.widgets import STRETCH, column, icon_button, label, row
from doorsill.desktop.results import syntax
from doorsill.desktop.results.paging import Pages, Span, Style

MAX_LINES = 14
# style: (text token, background token)
_LOOKS: dict[Style, tuple[str, str]] = {
    "plain": ("text", ""),
    "muted": ("muted", ""),
    "literal": ("accent", ""),
    "mark": ("warning", "warning_soft"),
    "space": ("text", "border"),
    "added": ("accent", ""),
    "removed": ("danger", ""),
}
_LINE_BACKGROUNDS: dict[Style, str] = {"added": "accent_soft", "removed": "danger_soft"}


class FittedText(QPlainTextEdit):
    """Grows with its text, and scrolls past `most_lines`."""

    def __init__(self, min_lines: int = 1, most_lines: int = MAX_LINES) -> None:
        super().__init__()
        self._min_lines, self._most_lines = min_lines, most_lines
        self.setTabChangesFocus(True)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(2)
        self.textChanged.connect(self._fit)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        self.ensurePolished()
        line = self.fontMetrics().lineSpacing()
        height, block = 0.0, self.document().firstBlock()
        while block.isValid() and height <= line * (self._most_lines + 2):
            height += self.blockBoundingRect(block).height()
            block = block.next()
        # A full box ends between two lines. Its scroll bar shows that there is more.
        first = self.document().firstBlock().layout()
        exact = first.lineAt(0).height() if first.lineCount() else line
        if height > exact * self._most_lines + 4:
            height = exact * self._most_lines - 2
        height = max(height, line * self._min_lines)
        margins = self.contentsMargins()
        self.setFixedHeight(ceil(height) + margins.top() + margins.bottom() + 4)


class TextBox(QWidget):
    def __init__(
        self,
        theme: Theme,
        pages: Pages,
        name: str,
        language: str = "",
        *,
        trimmed: bool = False,
        most_lines: int = MAX_LINES,
    ) -> None:
        """With `trimmed`, empty lines at the very end are left out."""
        super().__init__()
        self._trimmed = trimmed
        self._language = language
        self._theme = theme
        self._pages = pages
        self._number = 0
        self.text = FittedText(most_lines=most_lines)
        self.text.setReadOnly(True)
        self.text.setUndoRedoEnabled(False)
        self.text.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.text.setProperty("role", "well")
        self.text.setAccessibleName(name)
        self._use_code_font()
        box = column(self.text, spacing=2)
        if pages.count > 1:
            self._where = label(role="muted", wrap=False)
            self._back = icon_button(
                icon(theme, "chevron-left"), tr("Previous page"), lambda: self._turn(-1)
            )
            self._forward = icon_button(
                icon(theme, "chevron-right"), tr("Next page"), lambda: self._turn(1)
            )
            box.addLayout(row(self._back, self._where, self._forward, STRETCH, spacing=4))
        self.setLayout(box)
        theme.changed.connect(self._draw)
        self._draw()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ApplicationFontChange:
            self._use_code_font()
        return super().event(event)

    def _use_code_font(self) -> None:
        self.text.setFont(code_font())
        self.text.setTabStopDistance(4 * self.text.fontMetrics().horizontalAdvance(" "))

    def _turn(self, step: int) -> None:
        # Turning back from the first page reaches the last, where that is known.
        self._number = (self._number + step) % self._pages.count
        self._draw()

    def _draw(self) -> None:
        cursor = QTextCursor(self.text.document())
        cursor.beginEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.removeSelectedText()
        cursor.setBlockFormat(QTextBlockFormat())
        formats = {style: self._format(style) for style in _LOOKS}
        for style, spans in groupby(self._pages.page(self._number), lambda span: span.style):
            self._write(cursor, Span("".join(span.text for span in spans), style), formats)
        trim = self._trimmed and self._number == self._pages.count - 1
        while trim and cursor.atBlockStart() and not cursor.atStart():
            cursor.deletePreviousChar()
        cursor.endEditBlock()
        self.text.moveCursor(QTextCursor.MoveOperation.Start)
        if self._pages.count > 1:
            number, total = self._number + 1, self._pages.count
            self._where.setText(
                tr(
                    "Page {number} of {total}",
                    number=figure(f"{number:,}"),
                    total=figure(f"{total:,}"),
                )
                if self._pages.complete
                else tr("Page {number} of many", number=figure(f"{number:,}"))
            )
            self._back.setEnabled(self._pages.complete or self._number > 0)

    def _write(
        self, cursor: QTextCursor, span: Span, formats: dict[Style, QTextCharFormat]
    ) -> None:
        if span.style in _LINE_BACKGROUNDS and cursor.atBlockStart():
            line = QTextBlockFormat()
            line.setBackground(self._theme.colour(_LINE_BACKGROUNDS[span.style]))
            cursor.setBlockFormat(line)
        elif span.text.startswith("\n"):
            # A line would otherwise inherit the colour of the changed line above it.
            cursor.insertBlock(QTextBlockFormat())
            span = span._replace(text=span.text[1:])
        shown = visible(span.text)
        if self._language:
            for text, colour in syntax.coloured(shown, self._language, self._theme.dark):
                look = QTextCharFormat(formats[span.style])
                if colour:
                    look.setForeground(QColor(colour))
                cursor.insertText(text, look)
        elif shown == span.text:
            cursor.insertText(shown, formats[span.style])
        else:
            hidden = {char for char in set(span.text) if visible(char) != char}
            for spelled, chars in groupby(span.text, hidden.__contains__):
                style = "mark" if spelled else span.style
                cursor.insertText(visible("".join(chars)), formats[style])

    def _format(self, style: Style) -> QTextCharFormat:
        text, background = _LOOKS[style]
        look = QTextCharFormat()
        look.setForeground(self._theme.colour(text))
        if background:
            look.setBackground(self._theme.colour(background))
        return look
