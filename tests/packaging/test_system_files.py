"""What each system is told about Doorsill, and how its launcher starts it."""

import configparser
import os
import runpy
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from installers import icons, linux, windows
from installers.tools import PACKAGING, BuildError, filled, write
from PIL import Image

from doorsill import __version__

changed_path = runpy.run_path(str(PACKAGING / "windows/user_path.py"))["changed"]
BIN = r"C:\Users\Zoë\Doorsill\bin"


def test_depends_names_debians_packages():
    libraries = (
        "libm.so.6 ld-linux-x86-64.so.2 libX11-xcb.so.1 libX11.so.6 libdbus-1.so.3 libz.so.1"
    )
    libraries += " libstdc++.so.6 libgthread-2.0.so.0 libglib-2.0.so.0 libxkbcommon-x11.so.0"
    assert linux.depends(libraries.split(), "2.34").startswith(
        "libc6 (>= 2.34), libdbus-1-3, libglib2.0-0, libstdc++6, libx11-6, libx11-xcb1, "
        "libxkbcommon-x11-0, zlib1g, ca-certificates, fonts-"
    )
    with pytest.raises(BuildError, match="was left out"):
        linux.depends(["libQt6Quick.so.6"], "2.34")


def test_the_desktop_entry_file_type_and_catalogue_data_agree(tmp_path):
    linux.write_desktop_files(tmp_path)
    details = ElementTree.parse(next(tmp_path.glob("metainfo/*.xml")))
    file = configparser.ConfigParser(interpolation=None)
    file.read(tmp_path / "applications" / details.findtext("launchable"), encoding="utf-8")
    entry = file["Desktop Entry"]
    (kind,) = ElementTree.parse(tmp_path / "mime/packages/doorsill.xml").getroot()
    assert kind.find("{*}glob").get("pattern") == "*.mcpb"
    assert (entry["MimeType"], entry["Exec"]) == (f"{kind.get('type')};", "doorsill %f")
    assert details.find("releases/release").get("version") == __version__
    with Image.open(tmp_path / f"icons/hicolor/48x48/apps/{entry['Icon']}.png") as icon:
        assert icon.size == (48, 48)
        assert (icon.getpixel((0, 0))[3], icon.getpixel((24, 24))[3]) == (0, 255)


def test_the_windows_icon_has_every_size(tmp_path):
    icons.write_ico(tmp_path / "a.ico")
    with Image.open(tmp_path / "a.ico") as icon:
        assert icon.info["sizes"] == {(side, side) for side in icons.SIDES}


def write_script(path):
    write(path, filled("launcher.sh"), 0o755)


def compile_for_this_system(path):
    """Linux gets a stand-in for the one function that only macOS has."""
    if not (compiler := shutil.which("cc")):
        pytest.skip("There is no C compiler")
    own_path = """#include <string.h>
        #include <sys/auxv.h>
        int _NSGetExecutablePath(char *path, unsigned *room) {
            return !strcpy(path, (char *)getauxval(AT_EXECFN));
        }"""
    write(stand_in := path.with_suffix(".c"), own_path if sys.platform == "linux" else "")
    subprocess.run([compiler, PACKAGING / "macos/launcher.c", stand_in, "-o", path], check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="These are the launchers of Linux and macOS")
@pytest.mark.parametrize("make", [write_script, compile_for_this_system])
def test_the_launcher_finds_its_python_through_a_link_and_passes_arguments_on(tmp_path, make):
    folder = tmp_path / "my $apps"
    make(folder / "doorsill")
    write(folder / "python", '#!/bin/sh\nprintf "%s|" "$@"\nexit 3\n', 0o755)
    (tmp_path / "link").symlink_to(os.path.relpath(folder / "doorsill", tmp_path))
    done = subprocess.run([tmp_path / "link", "a  b", "*", ""], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (3, "-I|-m|doorsill|a  b|*||")


@pytest.mark.parametrize(
    ("version", "numbers"),
    [("0.1.0", "0.1.0.0"), ("2.10", "2.10.0.0"), ("1.2.3rc4", "1.2.3.0"), ("1.2.dev5", "1.2.0.0")],
)
def test_a_version_becomes_four_numbers(version, numbers):
    assert ".".join(windows.version_numbers(version)) == numbers


def test_a_path_too_long_for_windows_is_left_out_only_if_it_is_bytecode(tmp_path):
    write(tmp_path / f"{'a' * 177}.py", "")
    write(tmp_path / f"{'a' * 177}.pyc", "")
    windows.fit_lengths(tmp_path)
    assert [path.suffix for path in tmp_path.iterdir()] == [".py"]
    write(tmp_path / f"{'a' * 178}.py", "")
    with pytest.raises(BuildError, match="longer than 180"):
        windows.fit_lengths(tmp_path)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["", r"%USERPROFILE%\bin", BIN + "2", "x" * 2000])).map(";".join))
def test_installing_twice_and_uninstalling_leaves_path_as_it_was(path):
    added = changed_path(path, "add", BIN)
    assert added.split(";").count(BIN) == 1
    assert changed_path(added, "add", BIN.upper()) == added
    assert changed_path(added, "remove", BIN) == path
