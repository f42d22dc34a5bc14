"""SIGKILL at 500 random moments of real turns.

KILLS sets another count, and SEED another seed.
"""

import os
import random

from benchmarks.setting import fresh_home
from faults.kills import kill_repeatedly

ONLY_BY_NAME = True


def run():
    seed, count = int(os.environ.get("SEED", "1")), int(os.environ.get("KILLS", "500"))
    targets = random.Random(seed).choices(["engine", "window", "both"], k=count)
    with fresh_home() as (api, home):
        counts = kill_repeatedly(api, home, targets, seed)
        api.verify()
    print("  Nothing was lost, broken or repeated.", dict(counts))
    return True
