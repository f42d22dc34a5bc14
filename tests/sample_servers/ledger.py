"""A server for the soak run. It notes its pid, its daemon's and each call in the folder given."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

FOLDER, STATELESS = Path(sys.argv[1]), "stateless" in sys.argv


def note(name, line):
    with (FOLDER / name).open("a") as file:
        print(line, file=file)


def result_of(method, params):
    if method == ("server/discover" if STATELESS else "initialize"):
        versions = {"protocolVersion": "2025-11-25", "supportedVersions": ["2026-07-28"]}
        return versions | {"capabilities": {"tools": {}}}
    if method == "tools/list":
        return {"tools": [{"name": "act", "inputSchema": {"type": "object"}}]}
    if method == "tools/call":
        note("calls", params["arguments"]["number"])
        time.sleep(params["arguments"]["seconds"])
        return {"content": [{"type": "text", "text": str(params["arguments"]["number"])}]}
    return None


start = ["sh", "-c", "sleep 3600 >/dev/null 2>&1 & echo $!"]
note("pids", f"{os.getpid()} {int(subprocess.check_output(start, start_new_session=True))}")
if (FOLDER / "trap").exists():
    (FOLDER / "trap").unlink()
    os.kill(os.getpid(), signal.SIGSTOP)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = result_of(request["method"], request.get("params"))
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
