"""Importing PySide6 without the two things in it that cost time and that a window does not use."""

import builtins
import sys
from functools import cache
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any

_SUPPORT = "shibokensupport"
_SIGNATURE_TOOLS = "errorhandler layout parser lib.enum_sig lib.pyi_generator lib.tool"
_CHECKED_VERSION = (6, 12)  # its C++ side looks into `mapping`, and into none of the above


def load_qt() -> None:
    """Raises `ImportError`. With a PySide6 that is built otherwise, this is a plain import."""
    plain_import = builtins.__import__

    # WORKAROUND: at each start PySide6 6.12 takes 35 ms to compile, from a zip inside itself, the
    # modules that write help texts, .pyi files and the message of a TypeError.
    def importing(name: str, *arguments: Any, **options: Any) -> ModuleType:
        if name == f"{_SUPPORT}.signature" and (archive := _archive()):
            for tool in _SIGNATURE_TOOLS.split():
                _load_on_first_use(f"{name}.{tool}", archive)
        return plain_import(name, *arguments, **options)

    builtins.__import__ = importing
    try:
        import PySide6.QtWidgets  # noqa: F401
    finally:
        # WORKAROUND: this also drops PySide6 6.12's hook for `from __feature__ import`, which
        # reads and keeps the source of every module that is imported after it.
        builtins.__import__ = plain_import


def _archive() -> Any:
    version = getattr(sys.modules.get("shiboken6"), "__version_info__", ())
    loader = getattr(sys.modules.get(_SUPPORT), "__loader__", None)
    return loader if version[:2] == _CHECKED_VERSION and hasattr(loader, "find_spec") else None


def _load_on_first_use(name: str, archive: Any) -> None:
    @cache
    def loaded() -> ModuleType:
        module = module_from_spec(archive.find_spec(name, None))
        archive.exec_module(module)
        return module

    def look_up(attribute: str) -> object:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        return getattr(loaded(), attribute)

    if name not in sys.modules and (spec := archive.find_spec(name, None)):
        sys.modules[name] = module_from_spec(spec)
        vars(sys.modules[name])["__getattr__"] = look_up
