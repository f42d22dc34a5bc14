import sys

import pytest

from faults.kills import kill_repeatedly


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGKILL")
def test_a_kill_in_mid_turn_loses_nothing(api, home):
    counts = kill_repeatedly(api, home, ["engine", "window", "both"], seed=1)
    assert counts["messages shown"] > 0
