"""The bare window, with only the libraries that Doorsill's first paint needs, loaded our way."""

import gc
from importlib import import_module

from doorsill.desktop.qt_loading import load_qt

if __name__ == "__main__":
    gc.disable()
    load_qt()
    from bare_window import main
    from PySide6.QtCore import Qt  # noqa: F401  Naming it makes PySide6 build all its enums.

    for library in ("msgspec", "sqlite3", "platformdirs", "PySide6.QtSvg"):
        import_module(library)
    main()
