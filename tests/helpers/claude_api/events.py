"""Between a whole message and its server-sent events."""

import json

CALLS = {"tool_use", "server_tool_use", "mcp_tool_use"}


def encode(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()


def split_recording(recorded):
    return [event + b"\n\n" for event in recorded.split(b"\n\n") if event.strip()]


def message_events(message, chunk):
    ending = {key: message[key] for key in ("stop_reason", "stop_details", "container")}
    opening = {**message, **dict.fromkeys(ending), "content": []}
    opening["usage"] = {**message["usage"], "output_tokens": 1}
    events = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(message["content"]):
        start, deltas = _take_apart(block, chunk)
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    delta = {**ending, "stop_sequence": None}
    events.append({"type": "message_delta", "delta": delta, "usage": message["usage"]})
    events.append({"type": "message_stop"})
    return [encode(event) for event in events]


def _take_apart(block, chunk):
    def deltas(kind, key, whole):
        return [{"type": kind, key: whole[at : at + chunk]} for at in range(0, len(whole), chunk)]

    kind = block["type"]
    if kind == "text":
        cited = [{"type": "citations_delta", "citation": c} for c in block.get("citations") or []]
        start = {**block, "text": "", **({"citations": []} if cited else {})}
        return start, cited + deltas("text_delta", "text", block["text"])
    if kind == "thinking":
        signature = {"type": "signature_delta", "signature": block["signature"]}
        start = {**block, "thinking": "", "signature": ""}
        return start, [*deltas("thinking_delta", "thinking", block["thinking"]), signature]
    if kind in CALLS:
        source = block["input"] or ""
        source = source if isinstance(source, str) else json.dumps(source, ensure_ascii=False)
        parts = deltas("input_json_delta", "partial_json", source)
        return {**block, "input": {}}, [{"type": "input_json_delta", "partial_json": ""}, *parts]
    if kind == "compaction" and "signature" not in block:
        summary = {key: block[key] for key in ("content", "encrypted_content") if key in block}
        return {**block, **dict.fromkeys(summary)}, [{"type": "compaction_delta", **summary}]
    return block, []


def assemble(events):
    """The message that a complete stream of encoded events stands for."""
    message, inputs = {}, {}
    for encoded in events:
        event = json.loads(encoded.partition(b"data:")[2])
        match event["type"]:
            case "message_start":
                message = event["message"]
            case "content_block_start":
                message["content"].append(event["content_block"])
            case "content_block_delta" if "partial_json" in event["delta"]:
                inputs.setdefault(event["index"], []).append(event["delta"]["partial_json"])
            case "content_block_delta":
                _apply(event["delta"], message["content"][event["index"]])
            case "content_block_stop" if source := "".join(inputs.get(event["index"], [])):
                message["content"][event["index"]]["input"] = json.loads(source)
            case "message_delta":
                message.update(event["delta"])
                message["usage"].update(event["usage"])
    return message


def _apply(delta, block):
    if delta["type"] == "citations_delta":
        block["citations"] = [*(block.get("citations") or []), delta["citation"]]
        return
    for key, part in delta.items():
        if key != "type" and part is not None:
            block[key] = (block.get(key) or "") + part
