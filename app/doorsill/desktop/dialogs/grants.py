"""The consent dialog's offers: the chosen one, the others, and that for a script or a page."""

from PySide6.QtCore import QRegularExpression, Qt, Signal
from PySide6.QtGui import QFont, QMouseEvent, QRegularExpressionValidator
from PySide6.QtWidgets import (
    QAbstractButton,
    QButtonGroup,
    QCheckBox,
    QFrame,
    QLayout,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QWidget,
)

from doorsill.core.formats.consent_words import (
    descriptions_offer,
    flow_offer,
    offer_caption,
    offer_words,
    origin_words,
    scope_offer,
    why_only_once,
)
from doorsill.core.language import tr, translated
from doorsill.core.messages.rules import ConsentQuestion, Grant
from doorsill.desktop.kit.parts import Glyph, beside, boxed, discard
from doorsill.desktop.kit.text import TextBlock, spelled_name
from doorsill.desktop.kit.theme import Theme
from doorsill.desktop.kit.widgets import button, column, label, row


class WrappingChoice(QWidget):
    """A checkbox or a radio button whose label wraps. Qt's own would cut it off."""

    def __init__(self, control: QAbstractButton, text: str = "") -> None:
        super().__init__()
        self.control = control
        self.words = TextBlock(tr("Choice"))
        self.words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.words.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = row(control, self.words, spacing=0, grow=[self.words])
        layout.setAlignment(control, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)
        self._set_text(text)

    def offer(self, text: str) -> None:
        """Show the choice unticked, or hide it if there is no text."""
        self._set_text(text)
        self.control.setChecked(False)
        self.setVisible(bool(text))

    def mousePressEvent(self, _: QMouseEvent) -> None:
        self.control.click()

    def _set_text(self, text: str) -> None:
        self.words.set_text(spelled_name(text))
        self.control.setAccessibleName(spelled_name(text))


class OfferBar(QWidget):
    """The chosen offer in full, above the buttons that take it."""

    def __init__(self) -> None:
        super().__init__()
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        self.caption = label(role="muted")
        self.words = TextBlock(tr("The offer"), font=font, most_lines=6)
        self.explain = button("", lambda: None, "quiet")
        self.explain.setCheckable(True)
        self.flow = WrappingChoice(QCheckBox())
        self.descriptions = WrappingChoice(QCheckBox())
        offered = column(self.caption, self.words, spacing=2)
        top = row(offered, self.explain, grow=[offered])
        self.setLayout(column(top, self.flow, self.descriptions, spacing=4))

    def offer(self, question: ConsentQuestion) -> None:
        self._question = question
        self.explain.setChecked(False)
        has_others = len(question.grants) > 1 or question.broad_grants
        self.explain.setText(tr("Other offers") if has_others else tr("What it covers"))
        self.explain.setVisible(bool(question.all_grants))
        self.flow.offer(flow_offer(question))
        self.descriptions.offer(descriptions_offer(question))

    def show_grant(self, grant: Grant | None) -> None:
        self.caption.setText(offer_caption(self._question, grant))
        self.words.set_text(
            spelled_name(offer_words(self._question, grant))
            if grant
            else why_only_once(self._question)
        )
        self.words.setVisible(bool(self.words.toPlainText()))
        self.flow.setVisible(bool(grant and flow_offer(self._question)))
        self.descriptions.setVisible(bool(grant and descriptions_offer(self._question)))


class OfferList(QFrame):
    """Every offer, with examples of what the chosen one covers. It is built when first shown."""

    chosen_changed = Signal()

    def __init__(self, theme: Theme, question: ConsentQuestion) -> None:
        super().__init__()
        self.number = 0 if question.grants else -1  # A broad grant is never preselected.
        self.choices = QButtonGroup(self)
        self.choices.idToggled.connect(self._choose)
        self._theme, self._question, self._grants = theme, question, question.all_grants
        self._examples: QWidget | None = None
        self._box = column(spacing=6, margin=12)
        self.setProperty("role", "well")
        self.setLayout(self._box)
        self.hide()

    @property
    def chosen(self) -> Grant | None:
        return self._grants[self.number] if self.number >= 0 else None

    def set_open(self, wanted: bool) -> None:
        if wanted and not self.choices.buttons():
            for number, grant in enumerate(self._grants):
                choice = WrappingChoice(QRadioButton(), offer_words(self._question, grant))
                self.choices.addButton(choice.control, number)
                self._box.addWidget(choice)
            self._box.addSpacing(8)
            if self.chosen:
                self.choices.button(self.number).setChecked(True)
        self.setVisible(wanted)

    def _choose(self, number: int, checked: bool) -> None:
        if not checked:
            return
        self.number, grant = number, self._grants[number]
        discard(self._examples)
        self._examples = boxed(
            column(
                self._lines(tr("Runs without asking"), grant.covers, "check", "accent"),
                self._lines(tr("Still asks"), grant.excludes, "shield", "muted"),
            )
        )
        self._box.addWidget(self._examples)
        self._examples.show()
        self.chosen_changed.emit()

    def _lines(self, title: str, examples: tuple[str, ...], icon: str, token: str) -> QLayout:
        lines = (
            beside(Glyph(self._theme, icon, token), TextBlock(title, spelled_name(example)))
            for example in map(translated, examples)
        )
        return column(label(title, "muted"), *lines, spacing=4)


class ScopeBar(QWidget):
    """`allow` is the dialog's guarded button, which takes the offer."""

    def __init__(self, allow: QPushButton) -> None:
        super().__init__()
        self._allow, self._grant = allow, -1
        self.words = TextBlock(tr("The offer for this script or page"), most_lines=4)
        self.number = QLineEdit()
        self.number.setAccessibleName(tr("How many more calls"))
        self.number.setValidator(QRegularExpressionValidator(QRegularExpression("[1-9][0-9]{0,5}")))
        self.number.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 6) + 24)
        self.number.textEdited.connect(self._show_words)
        self.setLayout(row(self.words, self.number, allow, grow=[self.words]))

    @property
    def count(self) -> int | None:
        """An empty field counts as one call, which is the least that it can mean."""
        most = self._question.scope and self._question.scope.most
        return min(int(self.number.text() or 1), most) if most else None

    def offer(self, question: ConsentQuestion) -> None:
        self._question, usual = question, question.scope and question.scope.usual
        self.number.setText(str(usual or ""))
        self.number.setVisible(bool(usual))
        self._allow.setText(origin_words(question).scope_button)

    def show_grant(self, grant: int) -> None:
        """A negative `grant` hides the offer."""
        self._grant = grant
        self._show_words()

    def _show_words(self) -> None:
        words = scope_offer(self._question, self._grant, self.count)
        self.words.set_text(spelled_name(words))
        self.setVisible(bool(words))
