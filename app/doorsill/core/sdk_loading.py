"""Importing only the parts of the two SDKs that are used.

WORKAROUND: the `__init__.py` files of anthropic 2.25 and mcp 2.4 import everything that they
re-export: 3,800 modules of types, cloud clients and a web server. Here, each such name is imported
when it is first asked for. Two more modules, with 1,000 modules of types behind them, are run when
their function is first called. This can go once the SDKs do that themselves.
"""

# English file: its errors are for programmers.

import asyncio
import re
import sys
import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from doorsill.core.collector import loading_code

# A test checks that these files do nothing else that Doorsill relies on.
DEFERRED = re.compile(r"anthropic(\.(types|resources)(\.\w+)*|\.lib\._tracing)?|mcp(\.client)?")
# The client imports these functions, but calls them only for a refusal or for telemetry.
RUN_WHEN_CALLED = {
    "anthropic._error_classes": "make_status_error",
    "anthropic.lib._tracing._api_call": "finish_api_call_span",
}
_IMPORT = re.compile(r"^from (\S+) import (\([^)]*\)|.*)", re.MULTILINE)
_NAME = re.compile(r"(\w+)(?: as (\w+))?")


def defer_reexports() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: object = None, /) -> ModuleSpec | None:
        is_ours = name in RUN_WHEN_CALLED or DEFERRED.fullmatch(name)
        spec = PathFinder.find_spec(name, path) if is_ours else None
        if spec and type(spec.loader) is SourceFileLoader:
            if name in RUN_WHEN_CALLED:
                spec.loader = _FunctionLoader(name, spec.loader.path)
            elif spec.submodule_search_locations:
                spec.loader = _PackageLoader(name, spec.loader.path)
        return spec


class _FunctionLoader(SourceFileLoader):
    """Runs a module when its listed function is called, or when another name is asked for."""

    def exec_module(self, module: ModuleType) -> None:
        look_up = _running_at_first_use(module, super().exec_module)
        function = RUN_WHEN_CALLED[module.__name__]
        vars(module)["__getattr__"] = look_up
        vars(module)[function] = lambda *given, **named: look_up(function)(*given, **named)


class _PackageLoader(SourceFileLoader):
    """Imports each name that a package re-exports when it is asked for."""

    def exec_module(self, module: ModuleType) -> None:
        package, from_file = module.__name__, _running_at_first_use(module, super().exec_module)
        origins = {
            alias or name: (origin, name)
            for origin, names in _IMPORT.findall(self.get_source(package) or "")
            for name, alias in _NAME.findall(names)
            if origin != "."
        }

        def look_up(wanted: str) -> object:
            if wanted in origins:
                origin, name = origins[wanted]
                setattr(module, wanted, getattr(import_module(origin, package), name))
                return getattr(module, wanted)
            if PathFinder.find_spec(f"{package}.{wanted}", module.__path__):
                return import_module(f".{wanted}", package)
            return from_file(wanted)  # The name may come from a `*`.

        vars(module)["__getattr__"] = look_up


def _running_at_first_use(
    module: ModuleType, run_file: Callable[[ModuleType], None]
) -> Callable[[str], Any]:
    """A lookup that first runs the module's whole file, while any other thread's lookup waits."""
    lock, running = threading.RLock(), False

    def look_up(wanted: str) -> Any:
        nonlocal running
        if wanted == "__all__" or not wanted.startswith("__"):
            with lock:
                if "__getattr__" in vars(module) and not running:
                    running = True  # The file's own imports may look a name up.
                    try:
                        run_file(module)
                    finally:
                        running = False
                    del vars(module)["__getattr__"]
        if wanted not in vars(module):
            raise AttributeError(f"module {module.__name__!r} has no attribute {wanted!r}")
        return vars(module)[wanted]

    return look_up


# Two threads that import the same libraries can each be handed the other's half-made module.
_importing = threading.Lock()
_loaded: set[str] = set()


async def load(module: str) -> None:
    """Import a slow module on a thread, with the SDKs' re-exports deferred."""
    if module not in _loaded:
        await asyncio.to_thread(_load, module)


def _load(module: str) -> None:
    with _importing:
        if module in _loaded:
            return
        defer_reexports()
        with loading_code():
            import_module(module)
            _loaded.add(module)
