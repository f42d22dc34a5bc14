"""A scheduled frame prepares its rows between other events, and then shows them all at once."""

import pytest
from PySide6.QtCore import QTimer

from doorsill.desktop.kit import slices
from doorsill.desktop.transcript.table_rows import TablePieceRow


@pytest.fixture(autouse=True)
def streaming(stage, monkeypatch):
    monkeypatch.setattr(slices, "SLICE_SECONDS", 0)  # Each slice is one step, on any machine.
    stage.view.show_chat("a")
    stage.stream("| No. | Name |\n| - | - |\n" + rows(0, 40))
    stage.settle()


def rows(first, end):
    return "".join(f"| {n} | Item {'W' * (n // 10 % 30)} |\n" for n in range(first, end))


def pieces(stage):
    return [row for row in stage.area.shown.values() if isinstance(row, TablePieceRow)]


def at_each_turn(stage, action):
    timer = QTimer(stage.view)
    timer.timeout.connect(action)
    timer.start(0)
    return timer


def test_the_old_rows_stay_until_the_new_ones_are_ready(stage, qtbot):
    before, seen = dict(stage.area.shown), []

    def look():
        if stage.area.shown == before:
            assert all(row.isVisible() for row in before.values())
            seen.append(len(stage.area.findChildren(TablePieceRow)))

    timer = at_each_turn(stage, look)
    with qtbot.waitSignal(stage.area.arranged):
        stage.stream(rows(40, 100))
    timer.stop()
    assert len(set(seen)) > 2  # Events were handled between one new piece and the next.
    assert "99" in pieces(stage)[-1].text


def test_frames_end_with_aligned_columns_although_the_stream_never_pauses(stage, qtbot):
    numbers, frames = iter(range(40, 100_000)), []

    def note():
        assert all(row.updatesEnabled() for row in stage.area.shown.values())
        assert not any(piece.is_outdated for piece in pieces(stage))
        frames.append(pieces(stage)[-1].text)

    stage.area.arranged.connect(note)
    timer = at_each_turn(stage, lambda: stage.stream(rows(n := next(numbers), n + 1)))
    qtbot.waitUntil(lambda: len(set(frames)) >= 3)
    timer.stop()
    last = str(next(numbers) - 1)
    qtbot.waitUntil(lambda: last in frames[-1])


@pytest.mark.parametrize("turns", [1, 3, 6])
@pytest.mark.parametrize("action", ["scroll", "leave"])
def test_the_user_overtakes_a_frame_that_is_half_done(stage, qtbot, turns, action):
    stage.stream(rows(40, 100))
    known = set(stage.area.viewport().children())
    while set(stage.area.viewport().children()) <= known:
        stage.app.processEvents()
    for _ in range(turns):
        stage.app.processEvents()
    stage.area.scroll_by(-100) if action == "scroll" else stage.view.show_chat("b")
    shown = dict(stage.area.shown)
    qtbot.wait(30)
    assert stage.area.shown == shown
    assert stage.area.following == (action == "leave")
    assert {row for row in stage.area.viewport().children() if row.isVisible()} == {*shown.values()}
    assert all(row.updatesEnabled() for row in shown.values())
