"""Fail unless the tests take every branch of the modules in which a mistake would cost most.

Run it with `python3 dev.py coverage`. Measuring slows tests down, so it runs only those that are
named here. To hold another module to this, add it with its tests.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parent.parent
FORMAT_1_PINS = "storage/test_format_1_pins.py::test_a_format_1_pin_is_carried_over"
# Patterns of files under app/doorsill, each with the files or folders under tests that cover them.
COVERED_BY = {
    "consent/**/*.py": ["consent"],
    "core/formats/secret_names.py": ["consent/test_masking.py"],
    "core/logfile.py": ["core/test_logfile.py"],
    "engine/calls/format_1_pins.py": [FORMAT_1_PINS],
    "engine/servers/no_keyring.py": ["engine/servers/test_no_keyring_names.py"],
    "engine/servers/secrets.py": ["engine/test_secrets.py", "core/test_logfile.py"],
    "servers/config/secrets.py": [
        "servers/importing/test_pasting.py",
        "servers/config/test_secret_places.py",
        "engine/test_secrets.py",
    ],
    "storage/format_1_pins.py": [FORMAT_1_PINS],
    "storage/secrets.py": ["storage/test_secrets.py", "storage/test_windows_storage.py"],
}


def main():
    package = ROOT / "app" / "doorsill"
    if missing := [pattern for pattern in COVERED_BY if not any(package.glob(pattern))]:
        sys.exit(f"No module matches {', '.join(missing)}. Update the list in {__file__}.")
    modules = sorted({str(path) for pattern in COVERED_BY for path in package.glob(pattern)})
    tests = sorted({f"tests/{test}" for tests in COVERED_BY.values() for test in tests})
    with TemporaryDirectory() as folder:

        def coverage(command, *arguments):
            start = [sys.executable, "-m", "coverage", command, f"--data-file={folder}/data"]
            return subprocess.call([*start, *arguments], cwd=ROOT)

        failed = coverage(
            "run", "--branch", f"--include={','.join(modules)}", "-m", "pytest", *tests
        )
        # Naming the files makes one that no test imports count as not covered.
        return failed or coverage("report", "--fail-under=100", "--show-missing", *modules)


if __name__ == "__main__":
    sys.exit(main())
