"""Build Doorsill's downloads into dist/."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from doorsill.core.release import is_safe
from installers import downloads, linux, macos, windows, wine, wine_suite
from installers.runtime import Options, build_wheel
from installers.targets import HOST, LINUX, MACOS
from installers.tools import DIST, PACKAGING, ROOT, BuildError, say

BUILDS: dict[str, Callable[[Options], list[Path]]] = {
    "linux": linux.build,
    "windows": windows.build,
    "macos": macos.build,
    "wheel": lambda _: [build_wheel()],
}


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="dev.py package", description=__doc__)
    parser.add_argument("system", choices=BUILDS)
    parser.add_argument("--smoke", action="store_true", help="then install the result and use it")
    parser.add_argument("--smoke-only", action="store_true", help="do that to what dist/ holds")
    parser.add_argument("--release-address", metavar="URL", help="what Check for updates reads")
    parser.add_argument("--upgrade-from", metavar="FILE", help="an older download, for --smoke")
    parser.add_argument("--sign", metavar="COMMAND", help="run on every binary, with its path last")
    parser.add_argument(
        "--suite",
        nargs=argparse.REMAINDER,
        help="build nothing, and run tests under wine; what follows goes to pytest",
    )
    given = parser.parse_args(arguments)
    if given.release_address and not is_safe(given.release_address):
        parser.error("--release-address must start with https://, or be on this computer")
    if given.system not in (HOST.name, "wheel") and HOST is not LINUX:
        parser.error(f"build the {given.system} package on that system or on Linux")
    if given.sign and given.system != "windows" and (given.system, HOST) != ("macos", MACOS):
        parser.error("--sign works for windows, and for macos on a Mac")
    if given.upgrade_from and given.system not in ("linux", "windows"):
        parser.error("--upgrade-from works for linux and windows")
    if given.upgrade_from and not (given.smoke or given.smoke_only):
        parser.error("--upgrade-from needs --smoke or --smoke-only")
    if given.upgrade_from and not Path(given.upgrade_from).is_file():
        parser.error(f"--upgrade-from names {given.upgrade_from}, which is not a file")
    if given.suite is not None and (given.system, HOST) != ("windows", LINUX):
        parser.error("--suite works for windows on Linux")
    return given


def smoke_test(system: str, older: str | None) -> int:
    folder = ROOT / "tests" / "packaging" / "smoke"
    command = [sys.executable, "-m", "pytest", "--timeout=900", "--verbose"]
    command.append(str(folder / f"smoke_{system}.py"))
    if system == "windows" and HOST is LINUX:
        command = wine.isolated(command)
    env = {"PYTHONPATH": os.pathsep.join(map(str, (folder, PACKAGING))), "CI": "true"}
    if older:
        env["TEST_OLDER_DOWNLOAD"] = str(Path(older).resolve())
    return subprocess.call(command, cwd=ROOT, env=os.environ | env)


def main(arguments: list[str]) -> int:
    given = parse(arguments)
    os.umask(0o022)
    try:
        if given.suite is not None:
            return wine_suite.run_suite(given.suite)
        if not given.smoke_only:
            DIST.mkdir(exist_ok=True)
            for path in BUILDS[given.system](Options(given.release_address, given.sign)):
                say(f"Wrote {path.relative_to(ROOT)} ({downloads.checked_size(path)})")
            downloads.write_sums(DIST)
        if not (given.smoke or given.smoke_only):
            return 0
        if given.system == "windows" and HOST is LINUX:
            wine.build_missing_libraries()
        return smoke_test(given.system, given.upgrade_from)
    except BuildError as error:
        say(str(error))
        return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
