"""A server whose task lives in a folder, and so outlasts its process.

Arguments: FOLDER, and `stateless` for the tasks extension in place of the tasks of 2025-11-25.
Each method that it gets is noted in FOLDER/received. The task ends once FOLDER/finish exists.
"""

import json
import sys
from pathlib import Path

FOLDER, STATELESS = Path(sys.argv[1]), "stateless" in sys.argv
TOOL = {"name": "job", "inputSchema": {"type": "object"}, "execution": {"taskSupport": "required"}}
RESULT = {"content": [{"type": "text", "text": "Finished at last."}]}


def result_of(method):
    status = "completed" if (FOLDER / "finish").exists() else "working"
    task = {"taskId": "t1", "status": status, "pollInterval": 20, "pollIntervalMs": 20}
    common = {"tools/list": {"tools": [TOOL]}, "tasks/cancel": task}
    if STATELESS:
        return {
            "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
            "tools/call": task | {"resultType": "task"},
            "tasks/get": task | ({"result": RESULT} if status == "completed" else {}),
        }.get(method, common.get(method))
    capabilities = {"tools": {}, "tasks": {"requests": {"tools": {"call": {}}}}}
    return {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": capabilities},
        "tools/call": {"task": task},
        "tasks/get": task,
        "tasks/result": RESULT,
    }.get(method, common.get(method))


for line in sys.stdin:
    request = json.loads(line)
    with (FOLDER / "received").open("a") as received:
        print(request["method"], file=received)
    if "id" in request:
        result = result_of(request["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
