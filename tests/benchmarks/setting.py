"""What engine benchmarks share: a fresh home with the stand-in API, and a way to print a line."""

import os
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from helpers.claude_api import ClaudeApi
from helpers.environment import clean_environment


@contextmanager
def fresh_home():
    with (
        tempfile.TemporaryDirectory() as folder,
        clean_environment(Path(folder)),
        ClaudeApi() as api,
    ):
        os.environ.update(ANTHROPIC_BASE_URL=api.url, ANTHROPIC_API_KEY=api.key)
        home = Path(os.environ["DOORSILL_HOME"])
        home.mkdir()
        (home / "settings.toml").write_text(
            "daily_spending_limit = 0\nturn_spending_limit = 0\ncalls_per_minute = 99999"
        )
        yield api, home


def report(what, figures, holds):
    print(f"  {what}: {figures}{'' if holds else '  MISSED'}", flush=True)
    return holds


def median_ms(work, runs=9):
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1000
