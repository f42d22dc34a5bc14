"""`doorsill` alone opens the window; with arguments it is the command line."""

import os
import sys


def main() -> None:
    # Each side loads only its own libraries.
    if len(sys.argv) > 1 or "_DOORSILL_COMPLETE" in os.environ:
        from doorsill.cli.app import main as run
    else:
        from doorsill.desktop.app import main as run
    sys.exit(run())


if __name__ == "__main__":
    main()
