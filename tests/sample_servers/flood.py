"""A server for benchmarks: `dump` returns megabytes of JSON, and `chatter` logs steadily."""

import json
import sys
import time

BURSTS = 100  # a second


def dump(megabytes):
    row = {"id": 123456, "name": "A row of an ordinary table", "tags": ["a", "b"], "price": 12.5}
    return json.dumps([row] * (megabytes * 10**6 // (len(json.dumps(row)) + 2)))


def chatter(rate, seconds):
    began = time.monotonic()
    for burst in range(seconds * BURSTS):
        sys.stderr.write("".join(f"Handled request {burst}.{n}\n" for n in range(rate // BURSTS)))
        sys.stderr.flush()
        time.sleep(max(0, began + (burst + 1) / BURSTS - time.monotonic()))
    return "Logged."


TOOLS = {"dump": dump, "chatter": chatter}


def result_of(method, params):
    if method == "initialize":
        about = {"name": "flood", "version": "1"}
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]}
    if method == "tools/call":
        return {"content": [{"type": "text", "text": TOOLS[params["name"]](**params["arguments"])}]}
    return None


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = result_of(request["method"], request.get("params"))
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
