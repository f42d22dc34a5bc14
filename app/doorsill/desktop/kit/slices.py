"""Running a long job on the window's thread in slices, with input and painting between them."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QObject, QTimer

SLICE_SECONDS = 0.002  # A slice ends with the step that passes this.


class SlicedJob(QTimer):
    """Runs one generator at a time, which yields after each step. It is active until that ends."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._steps: Iterator[None] = iter(())
        self.in_step = False
        self.timeout.connect(self._run_slice)

    def begin(self, steps: Iterator[None]) -> None:
        """Abandon the running job, and run the first slice of this one."""
        self._steps = steps
        self.start(0)
        self._run_slice()

    def run_whole(self, steps: Iterator[None]) -> None:
        """Abandon the running job, and run all of this one."""
        self._steps = steps
        self._run_for(float("inf"))

    def _run_slice(self) -> None:
        self._run_for(SLICE_SECONDS)

    def _run_for(self, seconds: float) -> None:
        end, self.in_step = time.perf_counter() + seconds, True
        try:
            if all(time.perf_counter() < end for _ in self._steps):
                self.stop()
            else:
                self.start(0)  # Restarting lets the timers that came due meanwhile go first.
        finally:
            self.in_step = False
