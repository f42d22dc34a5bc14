"""The signature check and the bundle's structure, on binaries made to Apple's format."""

import hashlib
import plistlib
import struct
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from installers import macho, macos, trimming
from installers.targets import MACOS
from installers.tools import BuildError, files_in, write

from doorsill.core.language.choice import OFFERED

ARM64, INTEL = 0x0100000C, 0x01000007
CODE_BYTES = 9000  # two whole pages and part of a third


def path_command(kind, path):
    return struct.pack("<III", kind, 136, 24).ljust(24, b"\0") + path.encode().ljust(112, b"\0")


def binary(*libraries, search=(), signed=True, processor=ARM64):
    commands = [path_command(0x0C, library) for library in libraries]
    commands += [path_command(0x8000001C, folder) for folder in search]
    if signed:
        commands.append(struct.pack("<4I", 0x1D, 16, CODE_BYTES, 20 + 44 + 96))
    header = macho.THIN + struct.pack("<7I", processor, 0, 6, len(commands), 0, 0, 0)
    code = b"".join([header, *commands]).ljust(CODE_BYTES, b"x")
    hashes = b"".join(hashlib.sha256(code[at : at + 4096]).digest() for at in (0, 4096, 8192))
    directory = struct.pack(
        ">9I4BI", 0xFADE0C02, 140, 0, 0, 44, 0, 0, 3, CODE_BYTES, 32, 2, 0, 12, 0
    )
    return code + struct.pack(">5I", 0xFADE0CC0, 160, 1, 0, 20) + directory + hashes


@pytest.mark.parametrize(
    ("made", "fault"),
    [
        (binary("/usr/lib/libSystem.B.dylib", "@rpath/libz.dylib"), None),
        (binary(signed=False), "has no code signature"),
        (binary(processor=INTEL), "is not an arm64 binary"),
        (binary("/opt/homebrew/lib/a"), "loads /opt/homebrew/lib/a, which a Mac does not have"),
    ],
    ids=["whole", "unsigned", "intel", "foreign library"],
)
def test_what_apple_silicon_refuses(made, fault):
    assert macho.fault(made) == fault


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(48, CODE_BYTES - 1))
def test_any_changed_byte_breaks_the_signature(at):
    changed = bytearray(binary())
    changed[at] ^= 1
    assert macho.fault(bytes(changed)) == "was changed after it was signed"


def test_the_arm64_part_is_cut_out_of_a_universal_binary():
    intel, arm = binary(processor=INTEL), binary()
    table = struct.pack(
        ">11I", 2, INTEL, 0, 48, len(intel), 0, ARM64, 0, 48 + len(intel), len(arm), 0
    )
    assert macho.arm64_part(macho.UNIVERSAL + table + intel + arm) == arm
    assert macho.arm64_part(arm) == arm


@pytest.mark.skipif(sys.platform == "win32", reason="The bundle holds links")
def test_a_bundle_is_checked_as_apples_loader_would_read_it(tmp_path):
    runtime = tmp_path / "Contents/Resources/runtime"
    for folder in ("bin", MACOS.extensions, MACOS.site_packages):
        (runtime / folder).mkdir(parents=True)
    (runtime / MACOS.python).write_bytes(binary())
    (runtime / MACOS.python).chmod(0o755)
    ssl = binary("@rpath/libssl.dylib", search=["@loader_path/../../"])
    (runtime / MACOS.extensions / "_ssl.so").write_bytes(ssl)
    (runtime / "lib/libssl.dylib").write_bytes(binary())
    write(launcher := tmp_path / "Contents/MacOS/Doorsill", "#!/bin/sh", 0o755)
    macos.finish_bundle(tmp_path / "Contents")
    with pytest.raises(BuildError, match="MacOS/Doorsill is not a Mach-O binary"):
        macos.check(tmp_path)
    launcher.write_bytes(binary())
    assert macos.check(tmp_path) == 4
    usages = {name for name in macos.INFO if name.endswith("UsageDescription")}
    assert "NSRemindersFullAccessUsageDescription" in usages
    for language in OFFERED:
        texts = runtime.with_name(f"{language}.lproj") / "InfoPlist.strings"
        assert set(plistlib.loads(texts.read_bytes())) == usages

    (runtime / "lib/libssl.dylib").rename(runtime / "libssl.dylib")
    (runtime / "stray").symlink_to(sys.executable)
    (tmp_path / "Contents/MacOS/Doorsill").chmod(0o644)
    with pytest.raises(BuildError) as refusal:
        macos.check(tmp_path)
    assert "_ssl.so loads @rpath/libssl.dylib, which is not in the bundle" in str(refusal.value)
    assert "stray leads out of the bundle" in str(refusal.value)
    assert "MacOS/Doorsill cannot be run" in str(refusal.value)


def test_the_maintainers_command_signs_every_binary_from_the_inside_out(tmp_path):
    app, log = tmp_path / "My.app", tmp_path / "signed"
    inner = [app / "Contents/Resources" / name for name in ("a.dylib", "lib/b.so")]
    for path in (*inner, python := app / "Contents/MacOS/python"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(binary())
    write(app / "Contents/Resources/a.py", "")
    write(
        tmp_path / "my signer.py", f"import sys; print(sys.argv[-1], file=open({str(log)!r}, 'a'))"
    )
    macos.sign_bundle(app, f'"{sys.executable}" -S "{tmp_path / "my signer.py"}"')
    assert log.read_text().splitlines() == list(map(str, (*inner, python, app)))


def test_trimming_keeps_what_the_imported_modules_and_our_plugins_load(tmp_path):
    qt = f"{MACOS.site_packages}/PySide6"
    kept = {
        MACOS.python: binary(),
        f"{MACOS.stdlib}/os.py": b"",
        f"{qt}/QtCore.abi3.so": binary("@rpath/QtCore.framework/QtCore"),
        f"{qt}/Qt/lib/QtCore.framework/QtCore": binary(),
        f"{qt}/Qt/plugins/platforms/libqcocoa.dylib": binary("@rpath/libonly.dylib"),
        f"{qt}/Qt/lib/libonly.dylib": binary(),
    }
    unused = {
        "bin/openssl": binary(),
        "include/Python.h": b"",
        f"{MACOS.stdlib}/tkinter/ttk.py": b"",
        f"{qt}/QtQuick.abi3.so": binary("@rpath/QtQuick.framework/QtQuick"),
        f"{qt}/Qt/lib/QtQuick.framework/QtQuick": binary(),
        f"{qt}/Qt/lib/QtQuick.framework/Info.plist": b"",
        f"{qt}/Qt/plugins/imageformats/libqtiff.dylib": binary(),
    }
    worker = f"{MACOS.site_packages}/pydantic_monty"
    kept[f"{worker}/__init__.py"] = b""
    moved = dict.fromkeys(("bin/micromamba", f"{MACOS.site_packages}/bin/monty"), binary())
    for name, content in (kept | unused | moved).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    trimming.trim(tmp_path, MACOS, ["QtCore"])
    left = {path.relative_to(tmp_path).as_posix() for path in files_in(tmp_path)}
    assert left == {*kept, "micromamba", f"{worker}/monty"}
