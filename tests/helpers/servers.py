"""Entries for servers.json that start real MCP servers. Keywords become further keys."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from helpers.programs import need, running

HTTP_TRANSPORTS = {
    "http": ("streamableHttp", "/mcp"),
    "streamableHttp": ("streamableHttp", "/mcp"),
    "sse": ("sse", "/sse"),
}


def write_servers(home, /, **entries):
    path = Path(home, "servers.json")
    path.write_text(json.dumps({"mcpServers": entries}, indent=2), encoding="utf-8")
    return path


def filesystem(folder, **more):
    need("node")
    return {"command": need("mcp-server-filesystem"), "args": [str(folder)], **more}


def everything(**more):
    """Its gzip-file-as-resource tool fetches an internet address by default: never call it."""
    need("node")
    return {"command": need("mcp-server-everything"), "args": ["stdio"], **more}


def git(folder, **more):
    """Serves `folder`, which is made a repository if it is not one yet."""
    subprocess.run([need("git"), "init", "--quiet", str(folder)], check=True, capture_output=True)
    return {"command": need("mcp-server-git"), "args": ["--repository", str(folder)], **more}


def time_server(**more):
    return {"command": need("mcp-server-time"), "args": ["--local-timezone", "UTC"], **more}


@contextmanager
def everything_over_http(transport="streamableHttp", *, port=0):
    """Run server-everything on loopback and yield its URL. Give `port` to bring one back."""
    argument, path = HTTP_TRANSPORTS[transport]
    need("node")
    preload = Path(__file__).with_name("listen_on_loopback.cjs").as_posix()
    env = {**os.environ, "PORT": str(port), "NODE_OPTIONS": f'--require "{preload}"'}
    command = [need("mcp-server-everything"), argument]
    with running(command, env=env, stdout=subprocess.PIPE) as server:
        bound = next((line.split()[1] for line in server.stdout if line.startswith("port ")), None)
        assert bound, "server-everything ended before it listened"
        yield f"http://127.0.0.1:{bound}{path}"
