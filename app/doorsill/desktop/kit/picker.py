"""The drop-down list that pages and forms use."""

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QListView,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
)


class Picker(QComboBox):
    """A combo box that fits any width, and that scrolling past it leaves unchanged."""

    def __init__(self, name: str) -> None:
        super().__init__(minimumContentsLength=8)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def offer(self, texts: list[str]) -> None:
        """Replace the choices. `addItems` would make an object of each."""
        self.setModel(QStringListModel(texts, self))
        if isinstance(view := self.view(), QListView):
            view.setUniformItemSizes(True)  # or each change of style would measure every choice

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, _: QPaintEvent) -> None:
        # Qt would cut a long choice off without a sign, and a path ends in what matters most.
        option, control = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        field = QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(control, option, field, self).width() - 2
        middle = Qt.TextElideMode.ElideMiddle
        option.currentText = self.fontMetrics().elidedText(self.currentText(), middle, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(control, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
