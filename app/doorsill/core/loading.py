"""Importing an SDK, which takes a third of a second, without stopping the event loop."""

import asyncio
import gc
import importlib
import threading

from doorsill.core.reexports import defer_reexports

# Two threads that import the same libraries can each be handed the other's half-made module.
_importing = threading.Lock()
_loaded: set[str] = set()


async def load(module: str) -> None:
    if module not in _loaded:
        await asyncio.to_thread(_load, module)


def _load(module: str) -> None:
    with _importing:
        if module in _loaded:
            return
        defer_reexports()
        # An import leaves little garbage, and looking for it adds half again to the time.
        gc.disable()
        try:
            importlib.import_module(module)
            _loaded.add(module)
        finally:
            gc.freeze()
            gc.enable()
