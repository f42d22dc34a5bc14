"""A server with 2,000 tools, one that no model could be given, and one that floods stderr."""

import json
import sys

TOOLS = [
    {"name": f"tool_{number}", "description": f"Number {number}", "inputSchema": {"type": "object"}}
    for number in range(2000)
]
TOOLS += [
    {"name": "shout", "inputSchema": {"type": "object"}},
    {"name": "shapeless", "inputSchema": {"type": "string"}},
]


def result_of(method, params):
    if method == "initialize":
        about = {"name": "crowded", "version": "1"}
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": TOOLS}
    if method == "tools/call":
        arguments = params["arguments"]
        sys.stderr.write(f"{arguments['text']}\n" * arguments.get("times", 1))
        sys.stderr.flush()
        return {"content": [{"type": "text", "text": "Shouted."}]}
    return None


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = result_of(request["method"], request.get("params"))
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
