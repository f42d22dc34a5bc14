"""Start-up time and idle memory beside a bare Qt window and Chromium, with 5,000 chats stored."""

import compileall
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import doorsill
from benchmarks.bench_frames import desk
from benchmarks.bench_long_chat import REPLY
from benchmarks.setting import report
from benchmarks.stored_chats import store_chats, store_projects
from helpers.claude_api import tool_use
from helpers.desk import Desk
from helpers.engine import results_in, scripted
from helpers.programs import private_display
from helpers.servers import write_servers
from helpers.skills import write_many_skills

TOOL = Path(__file__).with_name("launch_timer.py")
CHATS, IDLE_SECONDS, TURNS = 5000, 2, 10
# Launch times vary far more than memory does, and need no idle period.
TIME_RUNS, MEMORY_RUNS = 31, 3
PROJECTS, SKILLS = 200, 500
TIME_LIMIT, MEMORY_LIMIT = 1.6, 0.5
COLUMNS = {"cpu_s": "CPU s", "pss_mib": "PSS MiB"}
QUIET_CHROMIUM = (
    "--no-first-run --disable-background-networking --disable-component-update --disable-sync "
    '--user-data-dir="$RUN_DIR/profile" --app=data:text/html,Empty'
)


def ours(folder, projects=0):
    # Not DOORSILL_HOME, which would spare Doorsill the search for the platform's folders.
    home = folder / "doorsill"
    home.mkdir(parents=True)
    store_chats(home / "doorsill.db", CHATS)
    if projects:
        store_projects(home / "doorsill.db", projects, ["box"])
        write_many_skills(home / "skills", SKILLS)
    (home / "window.json").write_text(json.dumps({"chat": "chat0"}))
    write_servers(home, box=scripted(folder / "box"))
    places = [f"XDG_{kind}_HOME={shlex.quote(str(folder))}" for kind in ("DATA", "CONFIG")]
    return " ".join([*places, shlex.join([sys.executable, "-m", "doorsill"])])


def script(name):
    return shlex.join([sys.executable, str(Path(__file__).with_name(name))])


def after_chatting():
    """The memory of window and engine, and of all processes, once both SDKs have been used."""
    with private_display() as display, desk(display) as (home, api):
        store_chats(home / "doorsill.db", CHATS)
        write_servers(home, box=scripted(home.parent / "box"))
        allow = [sys.executable, "-m", "doorsill", "rules", "add", "allow", "box/echo"]
        subprocess.run(allow, check=True, capture_output=True)
        api.default = lambda request: REPLY if results_in(request) else [tool_use("echo", {})]
        screen = Desk(display)
        with screen.doorsill() as program:
            for turn in range(1, TURNS + 1):
                screen.send(f"Question {turn}")
                api.wait_for_requests(2 * turn)
                time.sleep(0.3)
            time.sleep(IDLE_SECONDS)
            window = psutil.Process(program.pid)
            trees = (window.children(recursive=deep) for deep in (False, True))
            return [sum(p.memory_full_info().pss for p in (window, *t)) / 2**20 for t in trees]


def launch(programs, runs, idle_seconds):
    command = [sys.executable, TOOL, f"--runs={runs}", f"--idle={idle_seconds}"]
    command += [f"{name}={line}" for name, line in programs.items()]
    results = json.loads(subprocess.check_output(command))
    return {name: result["median"] for name, result in results.items()}


def run():
    if sys.platform != "linux":
        print("Skipped: it needs Linux and Xvfb.")
        return True
    compileall.compile_dir(Path(doorsill.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        programs = {
            "bare": script("bare_window.py"),
            "doorsill": ours(Path(folder)),
            "projects": ours(Path(folder, "projects"), PROJECTS),
        }
        times = launch(programs, TIME_RUNS, 0)
        if shutil.which("chromium"):  # As root it starts only without its sandbox.
            programs["chromium"] = f"chromium {QUIET_CHROMIUM}" + " --no-sandbox" * (
                not os.geteuid()
            )
        rows = launch(programs, MEMORY_RUNS, IDLE_SECONDS)
    print(" " * 14 + "".join(f"{title:>10}" for title in COLUMNS.values()))
    for name, row in rows.items():
        print(f"  {name:12}" + "".join(f"{row[key]:10.3g}" for key in COLUMNS))
    print("  drawn s:", ", ".join(f"{name} {row['drawn_s']}" for name, row in times.items()))
    slower = times["doorsill"]["drawn_s"] / times["bare"]["drawn_s"]
    held = report("drawn, against the bare window", f"{slower:.2f} times", slower <= TIME_LIMIT)
    slower = times["projects"]["drawn_s"] / times["bare"]["drawn_s"]
    held &= report(
        f"the same with {PROJECTS} projects and {SKILLS} skills",
        f"{slower:.2f} times",
        slower <= TIME_LIMIT,
    )
    in_use, everything = after_chatting()
    print(f"  after {TURNS} turns: {in_use:.0f} MiB, or {everything:.0f} with server and keepers")
    if "chromium" not in rows:
        print("  Chromium is not installed, so it is not compared.")
        return held
    drawn, memory = (rows["doorsill"][k] / rows["chromium"][k] for k in ("drawn_s", "pss_mib"))
    later = in_use / rows["chromium"]["pss_mib"]
    figures = f"{drawn:.2f} of its time, {memory:.2f} of its memory, {later:.2f} after the turns"
    return report("against Chromium", figures, max(memory, later) <= MEMORY_LIMIT) and held
