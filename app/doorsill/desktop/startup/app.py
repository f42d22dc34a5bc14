"""Opening the window, or saying why that cannot be done."""

import gc
import os
import signal
import sys

from doorsill.core.errors import DoorsillError
from doorsill.core.language import tr
from doorsill.core.paths import Home

NO_WINDOW = 2


def main(bundle: str = "") -> int:
    """Run the window until it is closed, or raise the one that is open on this home."""
    if sys.platform == "linux" and not any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    ):
        return _explain(tr("there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)."))
    # Until the event loop takes the signal over, there is nothing to save.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # Starting up makes many objects and no garbage.
    home = Home.locate()
    try:
        # PySide6 reads the source of each module that is imported after it, so these come first.
        import json  # noqa: F401

        import doorsill.core.messages.settings
        import doorsill.storage.reader  # noqa: F401
        from doorsill.desktop.startup.application import Application
        from doorsill.desktop.startup.instance import SingleInstance
        from doorsill.desktop.startup.program import Program

        app, instance = Application(on_fatal=_explain), SingleInstance(home)
        if not instance.claim(bundle):
            return 0
    except DoorsillError as error:
        return _explain(str(error))
    except ImportError as error:
        return _explain(
            tr("Qt cannot load: {error}.\nInstall what it names, and try again.", error=error)
        )
    program = Program(app, home)
    app.file_opened.connect(program.open_bundle)
    program.show_until_painted()

    # Importing asyncio takes long enough to see, so it waits until the window is on the screen.
    from doorsill.desktop.startup.event_loop import run

    return run(app, program, instance, bundle)


def _explain(cause: str) -> int:
    print(
        tr(
            "Doorsill cannot open its window: {cause}\nTo chat in the terminal, run: "
            'doorsill ask "your question"',
            cause=cause,
        ),
        file=sys.stderr,
        flush=True,
    )
    return NO_WINDOW
