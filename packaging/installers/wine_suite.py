"""Running the tests that depend on the system with the installer's Python, under wine."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path, PureWindowsPath

from installers import runtime, wine
from installers.targets import WINDOWS
from installers.tools import CACHE, ROOT, fresh, say, write

PATHS = """tests/consent tests/storage tests/engine/undo tests/servers/process
    tests/servers/test_server_lifecycle.py""".split()
_TEST_PACKAGES = "pytest pytest-asyncio pytest-timeout hypothesis".split()
_FOLDER = CACHE / "build" / "wine-suite"


def run_suite(arguments: list[str]) -> int:
    """`arguments` go to pytest, in place of the usual paths. Returns its exit status."""
    say("Adding the test libraries to a copy of the Windows runtime")
    shutil.copytree(runtime.dependencies(WINDOWS) / "runtime", fresh(_FOLDER), dirs_exist_ok=True)
    site = _FOLDER / WINDOWS.site_packages
    runtime.install_wheels(WINDOWS, site, *_TEST_PACKAGES)
    write(site / "checkout.pth", f"win32\nwin32\\lib\n{PureWindowsPath('Z:', ROOT / 'app')}\n")
    wine.build_missing_libraries()
    command = wine.isolated([sys.executable, "-m", __name__, *(arguments or PATHS)])
    return subprocess.call(command, cwd=ROOT)


def _run_in_new_prefix(arguments: list[str]) -> int:
    with tempfile.TemporaryDirectory(prefix="wine", ignore_cleanup_errors=True) as prefix:
        env = {"PATH": os.defpath, "HOME": prefix, "LANG": "C.UTF-8", "PYTHONUTF8": "1"}
        env |= wine.make_prefix(Path(prefix))
        # pytest-qt is not installed, so its options are unknown.
        options = ["-W", "ignore::pytest.PytestConfigWarning", "-p", "no:cacheprovider"]
        options.append("--timeout=600")  # On Windows, one test past its limit ends the whole run.
        command = ["wine", str(_FOLDER / WINDOWS.python), "-m", "pytest", *options, *arguments]
        # Under wine, Python can start only with pipes or a terminal as its streams.
        with subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as tests:
            while tests.stdout and (output := os.read(tests.stdout.fileno(), 4096)):
                os.write(1, output)
        return tests.returncode


if __name__ == "__main__":
    sys.exit(_run_in_new_prefix(sys.argv[1:]))
