"""A column that remembers its heights answers as Qt's own does."""

from doorsill.desktop.kit.parts import CachedColumn, boxed
from doorsill.desktop.kit.widgets import column, label


def test_heights_follow_the_width_and_each_change_within(qapp, qtbot):
    def heights(make):
        words, error = label("word " * 40), label("wrong " * 40)
        qtbot.addWidget(outer := boxed(make(boxed(column(words, error)), label("end"), spacing=7)))
        outer.show()
        found, box = [], outer.layout()
        for change in (error.hide, error.show, lambda: words.setText("word " * 90)):
            change()
            for _ in range(3):  # Each nested layout takes a pass.
                qapp.processEvents()
            found += [(box.heightForWidth(w), box.minimumHeightForWidth(w)) for w in (99, 300, 99)]
        return found

    assert heights(CachedColumn) == heights(column)
    assert len(set(heights(column))) == 6
