"""How often something has happened in the last minute."""

from collections import deque

WINDOW_SECONDS = 60


class Rate:
    def __init__(self) -> None:
        self._times: deque[float] = deque()
        self.refused = False  # the user said no, which holds until the window has room again

    def admit(self, now: float, limit: int) -> bool:
        while self._times and now - self._times[0] >= WINDOW_SECONDS:
            self._times.popleft()
        if len(self._times) >= limit:
            return False
        self._times.append(now)
        self.refused = False
        return True

    def start_afresh(self) -> None:
        self._times.clear()
