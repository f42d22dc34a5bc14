"""The rows around messages: footers, notices, attachments and the in-place editor."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QDateTime, QEvent, QLocale, QObject, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QLayout, QWidget

from doorsill.core.language import figure, tr, translated
from doorsill.core.messages.calls import Piece
from doorsill.core.messages.chats import Usage
from doorsill.core.text import visible
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.parts import Glyph, discard, frame_around
from doorsill.desktop.kit.widgets import (
    ENTER_KEYS,
    STRETCH,
    ElidedLabel,
    button,
    column,
    exact_text,
    icon_button,
    label,
    popup_menu,
    row,
    tip,
)
from doorsill.desktop.results.actions import confirming_button, copy_button
from doorsill.desktop.results.chip import Chip, name_of
from doorsill.desktop.results.text_box import FittedText
from doorsill.desktop.results.view import ResultView
from doorsill.desktop.transcript.block_rows import FOLDED_LINES
from doorsill.desktop.transcript.clipboard import copy_markdown
from doorsill.desktop.transcript.row_widget import RowHost, RowWidget, Verb
from doorsill.desktop.transcript.rows import (
    Chips,
    EditedMessage,
    Footer,
    NoticeLine,
    PasteSwitch,
    RowContent,
    RowPosition,
)
from doorsill.desktop.transcript.usage import cost_words, usage_details

CHIPS_PER_LINE = 2
MAX_NOTICE = 4000
_ACTIONS = {
    "retry": tr("Try again"),
    "continue": tr("Continue"),
    "rewind": tr("Leave this turn out"),
    "key": tr("Set the API key"),
    "credit": tr("Add credit"),
    "account_limit": tr("Raise the limit"),
    "limits": tr("Change the limits"),
    "provider": tr("Open account settings"),
    "model": tr("Choose a model"),
    "diagnostics": tr("Copy diagnostics"),
}


class FooterRow(RowWidget):
    """The buttons under a prompt or a reply, with the version switcher and the usage."""

    content: Footer

    def __init__(self, host: RowHost, place: RowPosition, content: Footer) -> None:
        super().__init__(host, place, content)
        self._disabled_while_busy: list[QWidget] = []
        items = self._stepper(content)
        self.time = label(role="muted", wrap=False)
        self.time.setContentsMargins(8, 0, 8, 0)
        if content.tone == "prompt":
            items.append(copy_button(self.theme, tr("Copy the message"), lambda: host.text(place)))
            items[-1].setEnabled(bool(content.message))
            edit = self._button("edit", tr("Edit the message"), "edit")
            box = row(STRETCH, self.time, *items, edit, spacing=0)
        else:
            if content.tone:
                items.append(confirming_button(self.theme, tr("Copy the reply"), self._copy_reply))
                self._export = icon_button(
                    icon(self.theme, "save"), tr("Export or print the reply"), self._offer_exports
                )
                items.append(self._export)
                items.append(self._button("retry", tr("Regenerate"), "regenerate"))
            box = row(*items, spacing=0)
            box.addSpacing(8)
            box.addWidget(self._usage(content.usage), 1)
            box.addWidget(self.time)
        box.setContentsMargins(0, 2, 0, 12 if content.tone == "reply" else 0)
        self.setLayout(box)

    def become(self, content: RowContent) -> bool:
        """Switch the buttons if only `busy` changed. Rebuilding every footer takes a frame."""
        assert isinstance(content, Footer)
        # A button that is switched off would pass the focus on to some other row.
        if self.holds_focus or replace(self.content, busy=content.busy) != content:
            return False
        self.content = content
        for widget in self._disabled_while_busy:
            widget.setEnabled(not content.busy)
        return True

    def show_time(self, shown: bool) -> None:
        created = self.host.context.reader.created(self.content.message) if shown else None
        self.time.setText(_moment(created) if created else "")

    def _offer_exports(self) -> None:
        menu = popup_menu(self.window(), tr("Export"))  # This row may be rebuilt while it is open.
        self.act("export", menu)
        menu.popup(self._export.mapToGlobal(self._export.rect().bottomLeft()))

    def _copy_reply(self) -> None:
        copy_markdown(self.host.text(self.place))

    def _button(
        self, picture: str, name: str, verb: Verb, value: object = None, *, usable: bool = True
    ) -> QWidget:
        widget = icon_button(icon(self.theme, picture), name, lambda: self.act(verb, value))
        widget.setEnabled(usable and not self.content.busy)
        if usable:
            self._disabled_while_busy.append(widget)
        return widget

    def _stepper(self, footer: Footer) -> list[QWidget]:
        if footer.message not in footer.siblings:
            return []
        versions, at = footer.siblings, footer.siblings.index(footer.message)
        earlier, later = versions[at - 1], versions[(at + 1) % len(versions)]
        back = self._button(
            "chevron-left", tr("Previous version"), "version", earlier, usable=at > 0
        )
        forward = self._button(
            "chevron-right", tr("Next version"), "version", later, usable=at < len(versions) - 1
        )
        return [back, label(f"{at + 1}/{len(versions)}", "muted", wrap=False), forward]

    def _usage(self, usage: Usage | None) -> QWidget:
        line = ElidedLabel(cost_words(usage) if usage else "", "muted")
        if usage:
            line.setToolTip(tip(usage_details(usage)))
            line.setAccessibleDescription(usage_details(usage))
        return line


def _moment(seconds: float) -> str:
    """The time in the user's format, with its date unless that is today."""
    moment, short = QDateTime.fromSecsSinceEpoch(int(seconds)), QLocale.FormatType.ShortFormat
    if moment.date() == QDateTime.currentDateTime().date():
        return QLocale().toString(moment.time(), short)
    return QLocale().toString(moment, short)


class PasteSwitchRow(RowWidget):
    content: PasteSwitch

    def __init__(self, host: RowHost, place: RowPosition, content: PasteSwitch) -> None:
        super().__init__(host, place, content)
        self._switch = button("", lambda: self.act("toggle", not self.content.open), "quiet")
        self.setLayout(row(STRETCH, self._switch, margin=(0, 2, 0, 0)))
        self.become(content)

    def become(self, content: RowContent) -> bool:
        assert isinstance(content, PasteSwitch)
        self.content = content
        if content.open:
            self._switch.setText(tr("Show less"))
        elif content.lines > FOLDED_LINES:
            self._switch.setText(tr("Show all {lines} lines", lines=figure(f"{content.lines:,}")))
        else:
            self._switch.setText(
                tr("Show all {characters} characters", characters=figure(f"{content.characters:,}"))
            )
        return True


class NoticeRow(RowWidget):
    def __init__(self, host: RowHost, place: RowPosition, content: NoticeLine) -> None:
        super().__init__(host, place, content)
        notice, failed = content.notice, content.notice.level == "error"
        sign = Glyph(self.theme, *(("warning", "danger") if failed else ("info", "muted")))
        words = visible(translated(notice.text)[:MAX_NOTICE])
        text = label(words, "" if failed else "muted", selectable=True, shrinks=True)
        box = row(sign, text, margin=10, grow=[text])
        for action in notice.actions:
            box.addWidget(button(_ACTIONS[action], partial(self.act, "action", action)))
        frame = frame_around(box, "failure" if failed else "well")
        self.setLayout(column(frame, margin=(0, 6, 0, 6)))


class ChipsRow(RowWidget):
    """A click on a chip shows the attachment below."""

    def __init__(self, host: RowHost, place: RowPosition, content: Chips) -> None:
        super().__init__(host, place, content)
        self._shown: tuple[Piece, QWidget] | None = None
        chips = [self._chip(piece) for piece in content.pieces]
        lines: list[QLayout] = []
        for start in range(0, len(chips), CHIPS_PER_LINE):
            some = chips[start : start + CHIPS_PER_LINE]
            lines.append(row(STRETCH, *some) if content.tone == "prompt" else row(*some, STRETCH))
        self._box = column(*lines, spacing=6, margin=(0, 8, 0, 0))
        self.setLayout(self._box)

    def _chip(self, piece: Piece) -> QWidget:
        chip = Chip(self.host.context, name_of(piece), piece)
        chip.setCursor(Qt.CursorShape.PointingHandCursor)
        chip.clicked.connect(lambda: self._toggle(piece))
        return chip

    def _toggle(self, piece: Piece) -> None:
        shown, self._shown = self._shown, None
        if shown:
            discard(shown[1])
        if not shown or shown[0] != piece:
            self._shown = (piece, ResultView(self.host.context, [piece]))
            self._box.addWidget(self._shown[1])


class EditorRow(RowWidget):
    holds_input = True

    def __init__(self, host: RowHost, place: RowPosition, content: EditedMessage) -> None:
        super().__init__(host, place, content)
        self.text = FittedText(min_lines=2)
        self.text.setAccessibleName(tr("Your message"))
        self.text.setPlainText(host.text(place))
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        self.text.installEventFilter(self)
        self.setFocusProxy(self.text)
        self._send = button(tr("Send"), self._save, "primary")
        self.show_attached(False, waiting=False)
        self.text.textChanged.connect(self.note_change)
        hint = ElidedLabel(tr("Sending starts a new version. This one is kept."), "muted")
        cancel = button(tr("Cancel"), lambda: self.act("cancel"))
        self._buttons = row(hint, cancel, self._send, grow=[hint])
        self._box = column(self.text, self._buttons, margin=(0, 8, 0, 8))
        self.setLayout(self._box)
        self.act("equip", self)

    def add_attachments(self, tray: QWidget, attach: QWidget) -> None:
        self._box.insertWidget(0, tray)
        self._buttons.insertWidget(0, attach)

    def show_attached(self, attached: bool, *, waiting: bool) -> None:
        self._attached, self._waiting = attached, waiting
        self._send.setEnabled(not waiting and (attached or bool(self._written().strip())))

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        enter = event.key() in ENTER_KEYS
        if not enter and event.key() != Qt.Key.Key_Escape:
            return False
        event.accept()  # also keeps the window's shortcuts from taking the key
        if event.type() != QEvent.Type.KeyPress:
            return True
        if not enter:
            self.act("cancel")
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.text.insertPlainText("\n")  # Qt's own would be U+2028
        elif not event.isAutoRepeat():
            self._save()
        return True

    def _save(self) -> None:
        if self._send.isEnabled():
            self.act("save", self._written())

    def note_change(self) -> None:
        self.show_attached(self._attached, waiting=self._waiting)
        self.act("type", self._written())

    def _written(self) -> str:
        return exact_text(self.text.document())
