"""Start-up time and idle memory beside a bare Qt window and Chromium, with 5,000 chats stored."""

import compileall
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import doorsill
from benchmarks.setting import report
from benchmarks.stored_chats import store_chats
from helpers.engine import scripted
from helpers.servers import write_servers

TOOL = Path(__file__).resolve().parents[3] / "shared" / "tools" / "startup.py"
CHATS, RUNS, IDLE_SECONDS = 5000, 9, 3
TIME_LIMIT, MEMORY_LIMIT = 1.5, 0.5
COLUMNS = {"window_s": "mapped s", "drawn_s": "drawn s", "cpu_s": "CPU s", "pss_mib": "PSS MiB"}
QUIET_CHROMIUM = (
    "--no-first-run --disable-background-networking --disable-component-update --disable-sync "
    '--user-data-dir="$RUN_DIR/profile" --app=data:text/html,Empty'
)


def ours(folder, *, with_server):
    # Not DOORSILL_HOME, which would spare Doorsill the search for the platform's folders.
    home = folder / "doorsill"
    home.mkdir(parents=True)
    store_chats(home / "doorsill.db", CHATS)
    (home / "window.json").write_text(json.dumps({"chat": "chat0"}))
    if with_server:
        write_servers(home, box=scripted(folder / "box"))
    places = [f"XDG_{kind}_HOME={shlex.quote(str(folder))}" for kind in ("DATA", "CONFIG")]
    return " ".join([*places, shlex.join([sys.executable, "-m", "doorsill"])])


def run():
    if sys.platform != "linux" or not TOOL.exists():
        print(f"Skipped: it needs Linux and {TOOL}.")
        return True
    compileall.compile_dir(Path(doorsill.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        programs = {
            "bare": shlex.join([sys.executable, str(Path(__file__).with_name("bare_window.py"))]),
            "doorsill": ours(Path(folder, "alone"), with_server=False),
            "with server": ours(Path(folder, "served"), with_server=True),
        }
        if shutil.which("chromium"):  # As root it starts only without its sandbox.
            programs["chromium"] = f"chromium {QUIET_CHROMIUM}" + " --no-sandbox" * (
                not os.geteuid()
            )
        command = [sys.executable, TOOL, "--json", f"--runs={RUNS}", f"--idle={IDLE_SECONDS}"]
        command += [f"{name}={line}" for name, line in programs.items()]
        measured = subprocess.run(command, stdout=subprocess.PIPE)
    if measured.returncode:
        return False
    rows = {name: result["median"] for name, result in json.loads(measured.stdout).items()}
    print(" " * 14 + "".join(f"{title:>10}" for title in COLUMNS.values()))
    for name, row in rows.items():
        print(f"  {name:12}" + "".join(f"{row[key]:10.3g}" for key in COLUMNS))
    slower = rows["with server"]["drawn_s"] / rows["bare"]["drawn_s"]
    held = report("drawn, against the bare window", f"{slower:.2f} times", slower <= TIME_LIMIT)
    if "chromium" not in rows:
        print("  Chromium is not installed, so it is not compared.")
        return held
    time, memory = (rows["with server"][k] / rows["chromium"][k] for k in ("drawn_s", "pss_mib"))
    figures = f"{time:.2f} of its time, {memory:.2f} of its memory"
    return report("against Chromium", figures, memory <= MEMORY_LIMIT) and held
