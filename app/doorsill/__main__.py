"""`doorsill` alone opens the window; with arguments it is the command line."""

import sys


def main() -> None:
    # Each side loads only its own libraries.
    if len(sys.argv) > 1:
        from doorsill.cli.app import main as run
    else:
        from doorsill.desktop.app import main as run
    sys.exit(run())


if __name__ == "__main__":
    main()
