import ast
import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from doorsill.core.sdk_loading import DEFERRED


def deferred_packages():
    for sdk in ("anthropic", "mcp"):
        folder = Path(find_spec(sdk).origin).parent
        for file in folder.rglob("__init__.py"):
            name = ".".join(file.parent.relative_to(folder.parent).parts)
            if DEFERRED.fullmatch(name):
                yield name, ast.parse(file.read_text("utf-8")).body


def printed_by(code, given=None):
    done = subprocess.run(
        [sys.executable, "-c", code], input=json.dumps(given), capture_output=True, text=True
    )
    assert not done.stderr
    return json.loads(done.stdout)


def test_the_files_that_are_not_run_do_nothing_that_doorsill_relies_on():
    others = [
        (name, first_line)
        for name, body in deferred_packages()
        for node in body
        if not isinstance(node, ast.Import | ast.ImportFrom)
        and not (first_line := ast.unparse(node).splitlines()[0]).startswith(("__all__", "'", '"'))
    ]
    assert others == [
        ("anthropic", "if not _t.TYPE_CHECKING:"),  # makes `resources` lazy, as we do
        ("anthropic", "del _aws, _vertex, _bedrock, _foundry, _google_cloud"),
        ("anthropic", "_setup_logging()"),  # lets ANTHROPIC_LOG print whole requests
        ("anthropic", "__locals = locals()"),
        ("anthropic", "for __name in __all__:"),  # shortens class names in tracebacks
    ]


def test_every_name_of_the_sdks_is_the_object_that_a_plain_import_gives():
    names = {
        package: [
            name
            for node in body
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
            if (name := alias.asname or alias.name)[0] not in "_*"
        ]
        for package, body in deferred_packages()
    }
    names["anthropic"].append("MessageStream")  # from a `*`
    code = """if True:
        import json, sys
        from importlib import import_module
        from doorsill.core.sdk_loading import defer_reexports
        defer_reexports()
        names = json.load(sys.stdin)
        lazy = {(p, n): getattr(import_module(p), n) for p in names for n in names[p]}
        for package in names:
            getattr(sys.modules[package], "__all__", None)  # runs the whole file
        unrun = [p for p in names if "__getattr__" in vars(sys.modules[p])]
        differ = [key for key in lazy if getattr(sys.modules[key[0]], key[1]) is not lazy[key]]
        print(json.dumps([len(lazy), unrun, differ]))"""
    count, unrun, differ = printed_by(code, names)
    assert count > 3000
    # That one name stands for a function that is loaded when it is called.
    assert (unrun, differ) == ([], [["anthropic.lib._tracing", "finish_api_call_span"]])


def test_a_refusal_raises_the_same_error_as_after_a_plain_import(api):
    code = """if True:
        import json, sys
        from doorsill.core.sdk_loading import defer_reexports
        if json.load(sys.stdin):
            defer_reexports()
        from anthropic import Anthropic, APIStatusError
        errors = []
        for _ in range(2):
            try:
                Anthropic(api_key="wrong").get("/v1/models", cast_to=object)
            except APIStatusError as error:
                errors.append([type(error).__name__, error.status_code, error.body["error"]])
        print(json.dumps(errors))"""
    errors = printed_by(code, True)
    assert [status for _, status, _ in errors] == [401, 401]
    assert errors == printed_by(code, False)


def test_a_chat_with_local_servers_loads_no_web_server_cloud_client_or_sign_in():
    code = """if True:
        import asyncio, json, sys
        from doorsill.core.sdk_loading import load
        for module in ("doorsill.servers.protocol.session", "doorsill.claude.client"):
            asyncio.run(load(module))
        from doorsill.claude.client import Client
        from doorsill.claude.routes.route import Route
        Client(Route(address="http://127.0.0.1:9"), "key").sdk.files
        print(json.dumps(list(sys.modules)))"""
    loaded = set(printed_by(code))
    unused = "mcp.server uvicorn cryptography anthropic._cloud_clients anthropic.resources.beta"
    types = {"anthropic.types.message", "anthropic.types.file_expired_error"}
    assert not loaded & {*unused.split(), *types}
    assert {"mcp.shared.jsonrpc_dispatcher", "anthropic._client"} <= loaded


def test_a_second_thread_waits_for_a_file_that_the_first_is_running():
    code = """if True:
        import json, sys, threading, time
        from concurrent.futures import ThreadPoolExecutor
        from doorsill.core.sdk_loading import defer_reexports
        defer_reexports()
        import anthropic
        running = threading.Event()

        class Slow:
            def find_spec(name, *_):
                if name == "anthropic.lib.streaming":  # Only the whole file imports it.
                    running.set()
                    time.sleep(0.2)

        sys.meta_path.insert(0, Slow)
        with ThreadPoolExecutor() as pool:
            first = pool.submit(getattr, anthropic, "AsyncAnthropicVertex")  # from a `*`
            running.wait()
            print(json.dumps(anthropic.AsyncAnthropicVertex is first.result()))"""
    assert printed_by(code) is True


def test_a_bedrock_client_does_not_run_the_whole_sdk():
    code = """if True:
        import asyncio, json, sys
        from doorsill.core.sdk_loading import load
        asyncio.run(load("doorsill.claude.client"))
        from doorsill.claude.client import Client
        from doorsill.claude.routes.route import BedrockRoute
        Client(BedrockRoute(address="http://127.0.0.1:9", region="us-east-1"), "key")
        print(json.dumps("__getattr__" in vars(sys.modules["anthropic"])))"""
    assert printed_by(code) is True
