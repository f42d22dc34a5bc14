"""Chats through two endpoints that we did not write. It is slow, so name this file to run it.

The first run installs both into DOORSILL_GATEWAYS, or .tools/gateways, with uv and micromamba.
"""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest

from doorsill.core.messages.account import SaveKey
from doorsill.core.messages.account_check import RunAccountCheck
from doorsill.core.messages.chats import TurnEnded
from doorsill.core.messages.resources import AttachData
from helpers.claude_api import text, thinking, tool_use
from helpers.claude_api.obedient import obedient
from helpers.engine import calls_received, connect, running_engine, scripted
from helpers.servers import write_servers

pytestmark = pytest.mark.timeout(1800)

HERE = Path(__file__).parent
TOOLS = HERE.parents[1] / ".tools"
FOLDER = Path(os.environ.get("DOORSILL_GATEWAYS") or TOOLS / "gateways")
FOR_INSTALLS = dict(os.environ)  # before the tests replace the environment
# LiteLLM would download each of these when it starts.
LOCAL = "MODEL_COST_MAP ANTHROPIC_BETA_HEADERS AUTOROUTER_PRESETS BLOG_POSTS POLICY_TEMPLATES"


def install(*command):
    subprocess.run(command, env=FOR_INSTALLS, check=True)


def python_with(name, *packages):
    uv, python = shutil.which("uv") or TOOLS / "uv/bin/uv", FOLDER / name / "bin/python"
    if not python.exists():
        install(uv, "venv", FOLDER / name)
    install(uv, "pip", "install", "--quiet", "--python", python, *packages)
    return python


@contextmanager
def serving(command, health, **variables):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    url, place = f"http://127.0.0.1:{port}", ["--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(
        [*command, *place], env=os.environ | variables, cwd=Path.home()
    ) as server:
        try:
            while server.poll() is None:
                with suppress(httpx2.TransportError):
                    if httpx2.get(url + health).is_success:
                        break
                time.sleep(0.5)
            assert server.poll() is None, "The server ended while it started"
            yield url
        finally:
            server.terminate()


@contextmanager
def forcing_a_call(url):
    """Pass requests on, and make the first call a tool, which so small a model does not choose."""
    pending = [{"tool_choice": {"type": "any"}}]

    class Relay(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            # The model repeats its call while it has tools, even with `tool_choice` at none.
            body |= {"max_tokens": 40} | (pending.pop() if pending else {"tools": []})
            answer = httpx2.post(url + self.path, json=body, timeout=600)
            self.send_response(answer.status_code)
            self.send_header("content-type", answer.headers["content-type"])
            self.end_headers()
            self.wfile.write(answer.content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{relay.server_port}"
        finally:
            relay.shutdown()


async def ask_patiently(engine, prompt, **more):
    before = len(engine.person.seen(TurnEnded))
    await engine.send(prompt, new=True, **more)
    [ended] = await engine.person.until(lambda: engine.person.seen(TurnEnded)[before:], 600)
    return ended


async def test_litellm(api, home, tmp_path):
    python = python_with("litellm", "litellm[proxy]==1.108.22")
    upstream = {"model": "anthropic/claude-sonnet-5-6", "api_base": api.url, "api_key": api.key}
    config = {
        "model_list": [{"model_name": "claude-sonnet-5-6", "litellm_params": upstream}],
        "general_settings": {"master_key": "sk-dummy-litellm-key-for-tests-0123456789"},
    }
    (tmp_path / "litellm.yaml").write_text(json.dumps(config))
    command = [python.with_name("litellm"), "--telemetry=False", "-c", tmp_path / "litellm.yaml"]
    offline = {f"LITELLM_LOCAL_{name}": "True" for name in LOCAL.split()}
    api.key_header, api.version = "x-api-key", None
    api.expect_refusals()
    api.refused = {
        "box__odd": "tools.2.custom.input_schema: JSON schema is invalid",
        "compact_2": "'m' does not support the 'compact_20260112' context management strategy",
    }
    write_servers(home, box=scripted(tmp_path / "box", [{"name": "echo"}, {"name": "odd"}]))
    del os.environ["ANTHROPIC_API_KEY"]
    with serving(command, "/health/liveliness", **offline) as url:
        os.environ["ANTHROPIC_BASE_URL"] = f"{url}/v1"
        async with running_engine() as engine:
            await engine.run(SaveKey(config["general_settings"]["master_key"]))
            await connect(engine)
            api.script([thinking("Hm."), tool_use("echo", {"word": "hi"})], [text("It said hi.")])
            assert (await engine.ask()).text == "It said hi."
            [notice] = engine.notices()
            assert engine.messages()[-1].turn_usage.context_limit == 1_000_000
            assert api.tools_in_force[-1] == {"box__echo", "doorsill_script"}
            assert api.requests[-1].keys() >= {"cache_control", "thinking"}
            api.default = obedient
            findings = (await engine.run(RunAccountCheck())).findings
    assert [f.check for f in findings if f.outcome != "holds"] == ["compaction"], findings
    assert calls_received(tmp_path / "box")[0]["arguments"] == {"word": "hi"}
    assert notice.text.endswith(api.refused["compact_2"])


async def test_llama_cpp(home, tmp_path):
    program = FOLDER / "llama/bin/llama-server"
    if not program.exists():
        where = ["--prefix", FOLDER / "llama", "--channel", "conda-forge"]
        install("micromamba", "create", "--yes", *where, "llama.cpp=9222=cpu*")
    if not (FOLDER / "smol.gguf").exists():
        install(
            python_with("convert", "gguf==0.19.0", "huggingface-hub"), HERE / "to_gguf.py", FOLDER
        )
    command = [
        program,
        "--offline",
        "--model",
        FOLDER / "smol.gguf",
        "--temp",
        "0",
        "--parallel",
        "1",
    ]
    command += ["--threads", "1", "--chat-template-file", HERE / "tools.jinja"]
    tool = {"name": "time", "description": "Tells the time."}
    with serving(command, "/health") as url, forcing_a_call(url) as relay:
        os.environ["ANTHROPIC_BASE_URL"] = url
        async with running_engine() as engine:
            # The model stays the default, as for someone who has only typed the address.
            await engine.run(SaveKey("dummy-key"))
            note = await engine.run(AttachData("note.txt", b"The door code is 4711."))
            ended = await ask_patiently(engine, "What is the door code?", attachments=(note,))
            assert "4711" in ended.text
            write_servers(home, box=scripted(tmp_path, [tool]))
            await connect(engine)
            os.environ.update(ANTHROPIC_BASE_URL=relay, ANTHROPIC_API_KEY="dummy-key")
            call = '<tool_call>\n{"name": "box__time", "arguments": {}}\n</tool_call>'
            ended = await ask_patiently(engine, f"Repeat this exactly:\n{call}", model="smol")
            assert ended.stop_reason in ("end_turn", "max_tokens"), ended
            assert ended.text
            assert [call.state for call in engine.calls()] == ["done"], ended.text
    assert calls_received(tmp_path)[0]["name"] == "time"
