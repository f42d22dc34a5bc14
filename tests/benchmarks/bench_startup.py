"""Start-up time and idle memory beside a bare Qt window, with 5,000 chats stored."""

import compileall
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import doorsill
from benchmarks.stored_chats import store_chats

TOOL = Path(__file__).resolve().parents[3] / "shared" / "tools" / "startup.py"
CHATS, RUNS, IDLE_SECONDS = 5000, 9, 2
TIME_LIMIT = 1.5
COLUMNS = {"window_s": "mapped s", "drawn_s": "drawn s", "cpu_s": "CPU s", "pss_mib": "PSS MiB"}


def run():
    if sys.platform != "linux" or not TOOL.exists():
        print(f"Skipped: it needs Linux and {TOOL}.")
        return True
    compileall.compile_dir(Path(doorsill.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        # Not DOORSILL_HOME, which would spare Doorsill the search for the platform's folders.
        home = Path(folder, "doorsill")
        home.mkdir()
        store_chats(home / "doorsill.db", CHATS)
        (home / "window.json").write_text(json.dumps({"chat": "chat0"}))
        bare = [sys.executable, str(Path(__file__).with_name("bare_window.py"))]
        ours = shlex.join([sys.executable, "-m", "doorsill"])
        command = [sys.executable, TOOL, "--json", f"--runs={RUNS}", f"--idle={IDLE_SECONDS}"]
        command += [
            f"bare={shlex.join(bare)}",
            f"doorsill=XDG_DATA_HOME={shlex.quote(folder)} {ours}",
        ]
        measured = subprocess.run(command, stdout=subprocess.PIPE)
    if measured.returncode:
        return False
    rows = {name: result["median"] for name, result in json.loads(measured.stdout).items()}
    rows["ratio"] = {key: rows["doorsill"][key] / rows["bare"][key] for key in COLUMNS}
    print(" " * 10 + "".join(f"{title:>10}" for title in COLUMNS.values()))
    for name, row in rows.items():
        print(f"{name:10}" + "".join(f"{row[key]:10.3g}" for key in COLUMNS))
    held = rows["ratio"]["drawn_s"] <= TIME_LIMIT
    print(f"Drawn within {TIME_LIMIT} times the bare window's time: {'yes' if held else 'NO'}")
    return held
