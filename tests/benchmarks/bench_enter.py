"""From Enter to the request on the wire, in the real program, with 20 servers seen before.

The clock starts before the key goes to the X server, and stops when the whole request has arrived.
"""

import subprocess
import sys
import time
from contextlib import closing
from statistics import median

from benchmarks.bench_frames import desk
from benchmarks.bench_scale import LINEAR, some_tools
from benchmarks.setting import report
from benchmarks.stored_chats import store_chats, store_messages, store_projects
from doorsill.storage.reader import Reader
from helpers.desk import Desk, eventually
from helpers.engine import scripted
from helpers.programs import need, private_display, running
from helpers.servers import write_servers
from helpers.skills import write_many_skills
from sample_servers.entries import unruly

ONLY_BY_NAME = True
SERVERS, TURNS, LIMIT_MS, PATIENCE_MS = 20, 15, 30, 1000
SETTLING_SECONDS, TYPING_SECONDS = 6, 0.4
LARGER = {
    "3,000 tools": {"tools": 3000},
    "2,000 messages": {"messages": 2000},
}
# These must also stay under `LIMIT_MS`.
FILLED_HOMES = {
    "in one of 200 projects": {"projects": 200},
    "500 skills": {"skills": 500},
    "200 projects and 500 skills": {"projects": 200, "skills": 500},
}


def turns(screen, home, api):
    """The milliseconds for each prompt of one launch."""
    times = []
    with (
        screen.doorsill(),
        running([need("xdotool"), "-"], env=screen.env, stdin=subprocess.PIPE) as keyboard,
        closing(Reader(home / "doorsill.db")) as reader,
    ):
        eventually(lambda: screen.focused_title().endswith("Doorsill"))
        time.sleep(SETTLING_SECONDS)
        for turn in range(TURNS):
            screen.xdotool("type", f"Question {turn}")
            time.sleep(TYPING_SECONDS if turn else 2)
            began = time.perf_counter()
            print("key --delay 0 Return", file=keyboard.stdin, flush=True)
            api.wait_for_requests(turn + 1)
            times.append((api.calls[-1].arrived - began) * 1000)
            eventually(lambda: not reader.rows("SELECT 1 FROM chats WHERE in_turn"))
    return times


def measure(display, *, tools=300, messages=0, projects=0, skills=0, stuck=False):
    with desk(display) as (home, api):
        each, trap = some_tools(tools // SERVERS), home.parent / "trap"
        entries = {f"s{n}": scripted(home.parent / f"s{n}", each) for n in range(SERVERS)}
        if stuck:
            entries["s0"] = unruly(env={"STALL_ONCE": str(trap)})
        write_servers(home, **entries)
        subprocess.run([sys.executable, "-m", "doorsill", "tools"], capture_output=True, check=True)
        trap.touch()
        write_many_skills(home / "skills", skills)
        if messages:
            store_messages(home, 1, messages)
            (home / "window.json").write_text('{"chat": "0"}')
        if projects:
            store_chats(home / "doorsill.db", 5000)
            store_projects(home / "doorsill.db", projects, entries)
            (home / "window.json").write_text('{"project": "p7"}')
        first, *later = turns(Desk(display), home, api)
        api.verify()
    return first, median(later), max(later)


def run():
    if sys.platform != "linux":
        print("Skipped: it needs Linux and Xvfb.")
        return True
    words = "first {:.1f} ms, then median {:.1f} ms and at most {:.1f} ms".format
    with private_display() as display:
        usual = measure(display)
        held = [report("300 tools", words(*usual), max(usual[:2]) < LIMIT_MS)]
        first, later, _ = times = measure(display, stuck=True)
        holds = first < PATIENCE_MS + LIMIT_MS and later < LIMIT_MS
        held.append(report("one server stuck in its start", words(*times), holds))
        for what, size in FILLED_HOMES.items():
            times = measure(display, **size)
            held.append(report(what, words(*times), max(times[:2]) < LIMIT_MS))
        for what, size in LARGER.items():
            times = measure(display, **size)
            held.append(report(what, words(*times), times[1] < LINEAR * usual[1]))
    return all(held)
