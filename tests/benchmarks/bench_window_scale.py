"""Each feature at its usual size and at ten times that, through the window.

Each scene gets a fresh window process at each size, so first-use costs count. A step's time runs
until its result is drawn. Its pause is the longest gap between two ticks of a 2 ms timer, also
given in the CPU time of the window's own thread, which other load hardly moves. Its work is the CPU
time of all else: other threads, the engine, its workers and the servers.

This benchmark sets no limit: it shows where to look. SCENES names the scenes to run.
"""

import json
import os
import sys
import time
from contextlib import nullcontext, suppress
from itertools import pairwise

import psutil

from benchmarks.addon_channel import use_served_pins
from benchmarks.bench_frames import desk, in_own_process, linger, real_window, ticking
from benchmarks.window_homes import HOMES
from helpers.programs import private_display

ONLY_BY_NAME = True


def background_seconds():
    own = psutil.Process()
    seconds = time.process_time() - time.thread_time() + sum(own.cpu_times()[2:4])
    for child in own.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:4])
    return seconds


class Stopwatch:
    def __init__(self):
        self.figures = {}

    def __call__(self, step, actions, done=lambda: True):
        """Time one action or several. Each is `done` and drawn before the next."""
        from PySide6.QtWidgets import QApplication

        from helpers.window import wait_until

        before = background_seconds()
        with ticking() as ticks:
            began = time.perf_counter()
            for action in [actions] if callable(actions) else actions:
                action()
                wait_until(done, timeout=120)
                for _ in range(2):  # layout, then painting
                    QApplication.processEvents()
            taken = time.perf_counter() - began
            linger(0.1)  # What an action puts off still counts as a pause.
        gaps = [max(b[clock] - a[clock] for a, b in pairwise(ticks)) for clock in (0, 1)]
        work = background_seconds() - before
        self.figures[step] = [1000 * seconds for seconds in (taken, *gaps, work)]


def measure(scene, size, timed):
    use_served_pins()
    with real_window(ready=False) as window:
        from benchmarks import feature_scenes, window_scenes

        steps = getattr(feature_scenes, scene, None) or getattr(window_scenes, scene)
        window_scenes.play(steps, window, timed, size)
    return timed.figures


def measured(display, scene, size):
    with desk(display) as (home, api), HOMES[scene][0](home, api, size) or nullcontext():
        return in_own_process(__name__, scene, str(size))


def show(display, scene):
    _, size, unit = HOMES[scene]
    usual, large = (measured(display, scene, each) for each in (size // 10, size))
    print(f"{size:,} {unit}")
    for step, (taken, *others) in large.items():
        small_taken, *small = usual[step]
        times = f"{small_taken:9.0f}{taken:9.0f}{taken / small_taken:7.1f}"
        rest = "".join(f"{a:8.0f}{b:8.0f}" for a, b in zip(small, others, strict=True))
        print(f"  {step:38}{times}{rest}", flush=True)


def run():
    if sys.platform != "linux":
        print("Skipped: it needs Linux and Xvfb.")
        return True
    print(f"{'':40}{'takes, ms':>18}{'':7}{'pause, ms':>16}{'in CPU time':>16}{'work, ms':>16}")
    print(f"{'':40}{'a tenth':>9}{'full':>9}{'times':>7}" + f"{'a tenth':>8}{'full':>8}" * 3)
    with private_display() as display:
        for scene in os.environ.get("SCENES", "").split() or HOMES:
            show(display, scene)
    return True


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]), Stopwatch())))
