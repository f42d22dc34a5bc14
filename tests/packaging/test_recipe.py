"""The steps that all downloads share."""

import hashlib
import json
import re
import sys

import pytest
from installers import binaries, conda, downloads, licences, trimming
from installers.__main__ import parse
from installers.targets import LINUX, MACOS, PYTHON, WINDOWS
from installers.tools import BuildError, run, write


@pytest.mark.parametrize("target", [LINUX, WINDOWS, MACOS], ids=lambda target: target.name)
def test_a_lock_pins_each_build_and_its_sum_and_names_no_host(target):
    lines = conda.lock_of(target.conda).splitlines()
    assert all(re.fullmatch(r"[\w-]+=[\w.]+=\w+ [0-9a-f]{64}", line) for line in lines)
    assert any(line.startswith(f"python={PYTHON}.") for line in lines)


def test_a_cached_package_is_used_only_if_its_sum_is_the_pinned_one(tmp_path):
    folder = tmp_path / "conda/linux-64/https/host/channel/linux-64/zlib-1.3-h0_1"
    record = {"name": "zlib", "version": "1.3", "license": "Zlib", "sha256": "aa"}
    write(folder / "info/repodata_record.json", json.dumps(record))
    found = conda.fetch("linux-64", "zlib=1.3=h0_1 aa", tmp_path)
    assert found == [conda.Package("zlib", "1.3", "Zlib", folder)]
    with pytest.raises(BuildError, match="not the pinned bb"):
        conda.fetch("linux-64", "zlib=1.3=h0_1 bb", tmp_path)


def test_relocating_keeps_every_offset():
    before = b"a\0/placeholder/ssl:/placeholder/lib\0b\0/placeholder\0"
    after = conda.relocated(before, b"/placeholder", b"/opt")
    assert after == b"a\0/opt/ssl:/opt/lib" + b"\0" * 17 + b"b\0/opt" + b"\0" * 9
    assert len(after) == len(before)


def test_qt_modules_follow_from_the_imports(tmp_path):
    write(tmp_path / "a.py", "from PySide6.QtSvg import QSvgRenderer\nfrom PySide6 import QtDBus")
    write(tmp_path / "b/c.py", "from PySide6 import (\n    QtNetwork,\n)\n# QtQuick is not used")
    write(tmp_path / "d.py", "from PySide6.QtCore import QtMsgType")
    expected = ["QtCore", "QtDBus", "QtGui", "QtNetwork", "QtSvg", "QtWidgets"]
    assert trimming.qt_modules(tmp_path) == expected


@pytest.mark.parametrize("target", [LINUX, WINDOWS, MACOS], ids=lambda target: target.name)
def test_the_program_for_scripts_moves_into_its_package(tmp_path, target):
    site, name = tmp_path / target.site_packages, "monty" + ".exe" * (target is WINDOWS)
    for path in (site / "bin" / name, site / "pydantic_monty/a.py", tmp_path / "vcruntime140.dll"):
        write(path, "")
    assert trimming.keep_script_worker(tmp_path, target) == site / "pydantic_monty" / name
    assert (site / "pydantic_monty" / name).is_file()
    assert (site / "pydantic_monty/vcruntime140.dll").exists() == (target is WINDOWS)


def test_libraries_are_followed_through_cycles_and_any_case(tmp_path):
    needs = {"app": ["QT.dll", "kernel32.dll"], "qt.dll": ["app", "gdi32.dll"], "unused.dll": ["x"]}
    for name in needs:
        write(tmp_path / name[0] / name, "")
    reached, outside = binaries.follow(tmp_path, [tmp_path / "a/app"], lambda p: needs[p.name])
    assert {path.name for path in reached} == {"app", "qt.dll"}
    assert outside == {"kernel32.dll", "gdi32.dll"}


def test_every_package_brings_its_terms_and_qt_gets_the_lgpl(tmp_path):
    for name in ("pyside6_essentials-6.12.1", "shiboken6-6.12.1", "tidy-2.0"):
        write(tmp_path / f"{name}.dist-info/METADATA", "License-Expression: MIT\n")
    with pytest.raises(BuildError, match="tidy comes without its licence"):
        licences.collect([], tmp_path)
    write(tmp_path / "tidy-2.0.dist-info/licenses/terms.txt", "Be tidy.")
    write(tmp_path / "zlib/info/licenses/README", "Be small.")
    text = licences.collect([conda.Package("zlib", "1.3", "Zlib", tmp_path / "zlib")], tmp_path)
    for words in ("tidy 2.0 (MIT)", "Be tidy.", "Be small.", "archive/qt/6.12/"):
        assert words in text
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in text
    assert "GNU GENERAL PUBLIC LICENSE" in text


def test_sums_list_the_downloads_and_one_too_large_is_refused(tmp_path):
    write(tmp_path / "a.deb", "deb")
    for _ in range(2):
        downloads.write_sums(tmp_path)
    assert (tmp_path / "SHA256SUMS").read_text() == f"{hashlib.sha256(b'deb').hexdigest()}  a.deb\n"
    with (tmp_path / "a.deb").open("wb") as file:
        file.truncate(120 * 2**20)
        assert downloads.checked_size(tmp_path / "a.deb") == "120.0 MiB"
        file.truncate(120 * 2**20 + 1)
    with pytest.raises(BuildError, match="may be 120"):
        downloads.checked_size(tmp_path / "a.deb")


def test_a_program_that_is_missing_or_fails_is_named():
    with pytest.raises(BuildError, match="no-such-tool is not installed"):
        run("no-such-tool")
    with pytest.raises(BuildError, match="exit code 1:\nno room"):
        run(sys.executable, "-c", "raise SystemExit('no room')")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["wheel", "--release-address", "http://example.invalid/latest.json"], "https://"),
        (["wheel", "--sign", "me"], "--sign works for"),
        (["wheel", "--smoke", "--upgrade-from", __file__], "works for linux and windows"),
        (["freebsd"], "invalid choice"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_built(arguments, words, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(arguments)
    assert words in capsys.readouterr().err
