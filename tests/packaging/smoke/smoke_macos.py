"""The bundle as it comes out of its download. Only a Mac can start it."""

import json
import os
import sys
from pathlib import Path

import installed
import psutil
import pytest
from installed import Installed, download, eventually, run
from installers import macos
from installers.targets import MACOS


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my apps")
    if sys.platform == "darwin":
        image, volume = download("Doorsill-{version}-*.dmg"), folder / "volume"
        run("hdiutil", "attach", "-nobrowse", "-readonly", "-mountpoint", volume, image)
        run("ditto", volume / "Doorsill.app", folder / "Doorsill.app")
        run("hdiutil", "detach", volume)
    else:
        run("unzip", "-q", download("Doorsill-{version}-macos-*.zip"), cwd=folder)
    return folder / "Doorsill.app"


@pytest.fixture
def doorsill(app, home):
    if sys.platform != "darwin":
        pytest.skip("Only a Mac can start the bundle")
    command, python = [app / "Contents/MacOS/Doorsill"], str(app / "Contents/MacOS/python")
    return Installed(command, command, python, str(app / "Contents/Resources"), home, Path.home())


def test_the_download_holds_a_whole_bundle(app):
    assert macos.check(app) > 50
    site = app / "Contents/Resources/runtime" / MACOS.site_packages
    parts = """PySide6/Qt/plugins/platforms/libqcocoa.dylib PySide6/Qt/translations/qtbase_fr.qm
        doorsill/resources/locale/fr.mo doorsill/docs/README.md"""
    assert [part for part in parts.split() if not (site / part).is_file()] == []
    assert os.access(site / "pydantic_monty/monty", os.X_OK)


def test_ask_calls_a_tool(doorsill, api):
    installed.check_ask_calls_a_tool(doorsill, api)


def test_a_script_runs(doorsill, api):
    installed.check_a_script_runs(doorsill, api)


def test_documents_go_in_and_out(doorsill, api):
    installed.check_documents_go_in_and_out(doorsill, api)


def test_nothing_that_is_needed_was_left_out(doorsill):
    installed.check_pictures_and_libraries([doorsill.python])


def test_the_finder_opens_it_and_its_servers_get_the_profiles_proxy(doorsill, app):
    """`open` starts the bundle through Launch Services, which passes on only what it is told."""
    record = installed.add_a_recorder(doorsill)
    (Path.home() / ".zprofile").write_text("export NO_PROXY=from.the.profile")
    names = ("HOME", "DOORSILL_HOME", "PYTHON_KEYRING_BACKEND")
    variables = [
        *(f"{n}={os.environ[n]}" for n in names),
        "SHELL=/bin/zsh",
        "QT_QPA_PLATFORM=cocoa",
    ]
    run("open", "-n", *(word for variable in variables for word in ("--env", variable)), app)
    lock = doorsill.home / "locks/window.lock"
    try:
        inherited = json.loads(eventually(lambda: record.exists() and record.read_text()))
    finally:
        window = psutil.Process(int(lock.read_text().split()[0]))
        window.terminate()
        eventually(lambda: not installed.is_alive(window))
    assert inherited["NO_PROXY"] == "from.the.profile"
    doorsill.check_nothing_went_wrong()


def test_the_window_opens_and_running_leaves_the_seal_whole(doorsill, app):
    installed.check_python_stays_apart(doorsill, {"QT_QPA_PLATFORM": "cocoa"})
    run("codesign", "--verify", "--deep", "--strict", app)
