"""The installer's whole life, in order: under wine, or on a Windows account that can be spared."""

import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import installed
import psutil
import pytest
from installed import Installed, download, eventually, run
from installers import wine

from helpers.programs import need, private_display

NATIVE = sys.platform == "win32"
OUTSIDE = dict(os.environ)  # The installer asks Windows for its folders, not the tests' variables.
UNINSTALL_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\Doorsill"
BUNDLE_KEY = r"HKCU\Software\Classes\Doorsill.mcpb"


class Windows:
    def __init__(self, folder, display):
        self.display = display
        self.env = {"DOORSILL_HOME": "", "PYTHON_KEYRING_BACKEND": "", "QT_QPA_PLATFORM": "windows"}
        if NATIVE:
            self.start, self.profile = [], Path(OUTSIDE["USERPROFILE"])
            self.env |= {name: OUTSIDE[name] for name in ("USERPROFILE", "APPDATA", "LOCALAPPDATA")}
            assert not (self.profile / "AppData/Local/doorsill").exists(), "Doorsill is used here"
        else:
            self._make_prefix(folder)
        self.folder = self.profile / "AppData/Local/Programs/Doorsill"
        self.link = self.profile / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs"
        self.link /= "Doorsill.lnk"

    def _make_prefix(self, prefix):
        self.start, self.drive = [need("wine")], prefix / "drive_c"
        self.env |= wine.make_prefix(prefix, self.display)
        (self.profile,) = (path for path in self.drive.glob("users/*") if path.name != "Public")

    def __call__(self, *command, **options):
        return run(*self.start, *command, env=self.env, **options)

    def inside(self, path):
        return str(path) if NATIVE else f"C:/{path.relative_to(self.drive)}".replace("/", "\\")

    def install(self, status=0):
        self(download("Doorsill-{version}-windows-*.exe"), "/S", status=status)

    def registry(self, key):
        query = [*self.start, "reg", "query", key, "/s"]
        done = subprocess.run(query, env={**os.environ, **self.env}, capture_output=True)
        return done.stdout.decode(errors="replace") if done.returncode == 0 else ""


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    with nullcontext() if NATIVE else private_display() as display:
        system = Windows(tmp_path_factory.mktemp("wine"), display)
        system.variables_before = system.registry(r"HKCU\Environment")
        if installed.OLDER_DOWNLOAD:
            system(installed.OLDER_DOWNLOAD, "/S")
        else:
            system.install()
        yield system
        if not NATIVE:
            run(need("wineserver"), "--kill", env=system.env)  # this prefix's alone
            shutil.rmtree(system.drive, ignore_errors=True)


@pytest.fixture
def doorsill(windows):
    home, documents = windows.profile / "AppData/Local/doorsill", windows.profile / "Doorsill notes"
    for folder in (home, documents):
        folder.mkdir(exist_ok=True)
    yield Installed(
        [*windows.start, windows.inside(windows.folder / "bin/doorsill.exe")],
        [*windows.start, windows.inside(windows.folder / "Doorsill.exe")],
        windows.inside(windows.folder / "runtime/python.exe"),
        windows.inside(windows.folder),
        home,
        documents,
        windows.env,
        windows.inside,
    )
    # Under wine the engine is no child of the window, so it is waited for by name.
    eventually(lambda: not running_from(windows.inside(windows.folder)))


def running_from(folder):
    lines = (process.info["cmdline"] for process in psutil.process_iter(["cmdline"]))
    return [line for line in lines if line and line[0].startswith(folder)]


@installed.with_an_older_download
def test_an_upgrade_keeps_chats_rules_and_keys(doorsill, windows, api, monkeypatch):
    """It comes first, and leaves the new version installed for the others."""
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    monkeypatch.delitem(windows.env, "PYTHON_KEYRING_BACKEND")
    python = [*windows.start, doorsill.python]
    installed.check_an_upgrade_keeps_everything(doorsill, api, python, windows.install)


def test_it_is_in_the_start_menu_on_the_path_and_opens_bundles(windows):
    assert windows.link.exists()
    assert r"\Programs\Doorsill\bin" in windows.registry(r"HKCU\Environment")
    assert r'\Programs\Doorsill\Doorsill.exe" "%1"' in windows.registry(BUNDLE_KEY)
    assert "Doorsill.mcpb" in windows.registry(r"HKCU\Software\Classes\.mcpb")
    assert "Uninstall.exe" in windows.registry(UNINSTALL_KEY)


def test_ask_calls_a_tool(doorsill, api):
    installed.check_ask_calls_a_tool(doorsill, api)


def test_a_script_runs(doorsill, api):
    installed.check_a_script_runs(doorsill, api)


def test_documents_go_in_and_out(doorsill, api):
    installed.check_documents_go_in_and_out(doorsill, api)


def test_nothing_that_is_needed_was_left_out(doorsill, windows):
    installed.check_pictures_and_libraries([*windows.start, doorsill.python], windows.env)


@pytest.mark.skipif(NATIVE, reason="The keyboard is driven through X11")
def test_the_window_runs_a_tool_after_consent(doorsill, windows, api):
    installed.check_the_window_runs_a_tool_after_consent(doorsill, api, windows.display)


def test_python_stays_apart(doorsill, api):
    installed.check_python_stays_apart(doorsill, {})


def test_an_upgrade_waits_for_doorsill_to_close_and_replaces_every_module(doorsill, windows):
    stale = windows.folder / "runtime/Lib/site-packages/doorsill/stale.py"
    stale.touch()
    wait = [*windows.start, doorsill.python, "-c", "print(flush=True); open(0).read()"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(wait, env={**os.environ, **windows.env}, **pipes) as python:
        python.stdout.readline()
        windows.install(status=2)
        assert stale.exists()
    windows.install()
    assert not stale.exists()
    assert windows.registry(r"HKCU\Environment").count(r"\Doorsill\bin") == 1
    assert doorsill("servers", "list")


def test_another_programs_folder_is_refused(windows):
    (folder := windows.profile / "Other").mkdir()
    (folder / "LICENSE.txt").write_text("Theirs")
    setup = download("Doorsill-{version}-windows-*.exe")
    windows(setup, "/S", f"/D={windows.inside(folder)}", status=2)
    assert [path.read_text() for path in folder.iterdir()] == ["Theirs"]


def test_uninstalling_removes_everything_but_the_users_data(doorsill, windows):
    said = doorsill.said()
    windows(windows.inside(windows.folder / "Uninstall.exe"), "/S")
    eventually(lambda: not windows.registry(UNINSTALL_KEY))  # It goes on in a copy of itself.
    eventually(lambda: not windows.folder.exists())
    assert not windows.link.exists()
    assert not windows.registry(BUNDLE_KEY)
    assert "Doorsill" not in windows.registry(r"HKCU\Software\Classes\.mcpb")
    assert windows.registry(r"HKCU\Environment") == windows.variables_before
    assert doorsill.said() == said != []
    assert (doorsill.home / "servers.json").exists()
