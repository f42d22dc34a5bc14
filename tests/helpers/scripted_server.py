"""A handshake-era MCP server that does what FOLDER/script.json says, and notes each call.

The script has `tools`, and may have `instructions`, `resources` (URI: text) and `lists` (whole
entries under "resources" or "prompts"). A call returns the script's `result`, or else echoes its
arguments, unless one of them is `result` (returned as it is), `seconds` (waited first), `exit` (the
process dies), `tools` (the new tool list), or `ask` (a request to the client, whose answer is
returned).
"""

import json
import os
import queue
import sys
import threading
import time

folder = sys.argv[1]
with open(os.path.join(folder, "script.json"), encoding="utf-8") as file:  # noqa: PTH118, PTH123
    script = json.load(file)
writing = threading.Lock()
answers = queue.SimpleQueue()


def send(**message):
    with writing:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value):
    return {"content": [{"type": "text", "text": json.dumps(value)}]}


def call(number, arguments):
    time.sleep(arguments.get("seconds", 0))
    if "exit" in arguments:
        os._exit(arguments["exit"])
    if "tools" in arguments:
        script["tools"] = arguments["tools"]
        send(method="notifications/tools/list_changed")
    if "ask" in arguments:
        send(id="ask", **arguments["ask"])
        return send(id=number, result=text(answers.get()))
    return send(id=number, result=arguments.get("result", script.get("result") or text(arguments)))


def answer(method, params):
    resources, lists = script.get("resources", {}), script.get("lists", {})
    if method == "initialize":
        capabilities = {"tools": {"listChanged": True}} | ({"resources": {}} if resources else {})
        return {
            "protocolVersion": "2025-11-25",
            "capabilities": capabilities | {kind: {} for kind in lists},
            "serverInfo": {"name": "scripted", "version": "1"},
            "instructions": script.get("instructions", ""),
        }
    if method == "tools/list":
        return {"tools": [{"inputSchema": {"type": "object"}} | tool for tool in script["tools"]]}
    if (kind := method.removesuffix("/list")) in lists:
        return {kind: lists[kind]}
    if method == "resources/list":
        return {"resources": [{"uri": uri, "name": uri} for uri in resources]}
    if method == "resources/read":
        return {"contents": [{"uri": params["uri"], "text": resources[params["uri"]]}]}
    return None


for line in sys.stdin:
    message = json.loads(line)
    method, params = message.get("method"), message.get("params") or {}
    if not method:
        answers.put(message.get("result") or {"error": message["error"]})
    elif method == "tools/call":
        with open(f"{folder}/calls.jsonl", "a") as file:  # noqa: PTH123
            print(json.dumps({key: params.get(key) for key in ("name", "arguments")}), file=file)
        work = (message["id"], params.get("arguments") or {})
        threading.Thread(target=call, args=work, daemon=True).start()
    elif "id" in message and (result := answer(method, params)) is not None:
        send(id=message["id"], result=result)
    elif "id" in message:
        send(id=message["id"], error={"code": -32601, "message": "Method not found"})
