"""Doorsill.app for Apple silicon. Only a Mac can seal the bundle and make the disk image."""

import os
import plistlib
import tomllib
from pathlib import Path

from doorsill import __version__
from installers import binaries, icons, macho, signing
from installers.runtime import Options, search_path, stage
from installers.targets import HOST, MACOS
from installers.tools import CACHE, DIST, PACKAGING, BuildError, fresh, run, say, write

IDENTIFIER = "app.doorsill.Doorsill"
_AD_HOC = "codesign --force --sign -"
# macOS asks in Doorsill's name for what its servers do, and refuses where a text is missing.
_USAGES = tomllib.loads((PACKAGING / "macos/usages.toml").read_text(encoding="utf-8"))
_BUNDLE_TYPE = "app.doorsill.mcpb"
INFO = {
    "CFBundleName": "Doorsill",
    "CFBundleDisplayName": "Doorsill",
    "CFBundleIdentifier": IDENTIFIER,
    "CFBundleExecutable": "Doorsill",
    "CFBundleIconFile": "doorsill.icns",
    # The system's own dialogs and menu items use only the languages that a bundle declares.
    "CFBundleDevelopmentRegion": "en",
    "CFBundleLocalizations": list(_USAGES),
    "CFBundlePackageType": "APPL",
    "CFBundleInfoDictionaryVersion": "6.0",
    "CFBundleShortVersionString": __version__,
    "CFBundleVersion": __version__,
    "LSApplicationCategoryType": "public.app-category.productivity",
    "LSMinimumSystemVersion": "14.4",  # Qt's own
    "LSRequiresNativeExecution": True,
    "NSHighResolutionCapable": True,
    "NSPrincipalClass": "NSApplication",
    **_USAGES["en"],
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "MCP bundle",
            "CFBundleTypeRole": "Viewer",
            "LSHandlerRank": "Alternate",
            "LSItemContentTypes": [_BUNDLE_TYPE],
        },
        # The type above does not apply where another host has declared the extension first.
        {
            "CFBundleTypeName": "MCP bundle",
            "CFBundleTypeRole": "Viewer",
            "LSHandlerRank": "Alternate",
            "CFBundleTypeExtensions": ["mcpb"],
        },
    ],
    "UTImportedTypeDeclarations": [
        {
            "UTTypeIdentifier": _BUNDLE_TYPE,
            "UTTypeDescription": "MCP bundle",
            "UTTypeConformsTo": ["public.data", "public.archive"],
            "UTTypeTagSpecification": {"public.filename-extension": ["mcpb"]},
        }
    ],
}


def build(options: Options) -> list[Path]:
    work = fresh(CACHE / "build" / "macos")
    app = work / "Doorsill.app"
    stage(MACOS, app / "Contents/Resources", options)
    build_launcher(app / "Contents/MacOS/Doorsill")
    finish_bundle(app / "Contents")
    if HOST is MACOS:
        sign_bundle(app, options.sign_command)
        run("codesign", "--verify", "--deep", "--strict", app)
    say(f"Checked the signatures of {check(app)} binaries")
    if HOST is MACOS:
        path = DIST / f"Doorsill-{__version__}-macos-arm64.dmg"
        (work / "Applications").symlink_to("/Applications")
        image = ["-volname", "Doorsill", "-fs", "HFS+", "-format", "ULMO", "-ov"]
        run("hdiutil", "create", *image, "-srcfolder", work, path)
        signing.sign(options.sign_command or _AD_HOC, [path])
    else:
        path = DIST / f"Doorsill-{__version__}-macos-arm64.zip"
        path.unlink(missing_ok=True)
        compact = ["-9", "-X", "--no-dir-entries"]
        run("zip", "--quiet", "--recurse-paths", "--symlinks", *compact, path, app.name, cwd=work)
    return [path]


def finish_bundle(contents: Path) -> None:
    """macOS knows a process as Doorsill, in the Dock and for files, if it runs from MacOS/."""
    python = contents / "Resources/runtime" / MACOS.python
    python.rename(contents / "MacOS/python")
    python.parent.rmdir()
    # A signed bundle may hold only code and links in MacOS/.
    write(contents / "Resources/python._pth", search_path(MACOS, "../Resources/runtime"))
    (contents / "MacOS/python._pth").symlink_to("../Resources/python._pth")
    icons.write_icns(contents / "Resources/doorsill.icns")
    (contents / "Info.plist").write_bytes(plistlib.dumps(INFO))
    for language, texts in _USAGES.items():
        (folder := contents / f"Resources/{language}.lproj").mkdir()
        (folder / "InfoPlist.strings").write_bytes(plistlib.dumps(texts, fmt=plistlib.FMT_BINARY))
    write(contents / "PkgInfo", "APPL????")


def check(app: Path) -> int:
    """Count the bundle's binaries, or raise `BuildError` with all that would stop it running."""
    contents = app.resolve() / "Contents"
    info = plistlib.loads((contents / "Info.plist").read_bytes())
    faults = []
    for program in (info["CFBundleExecutable"], "python"):
        if not os.access(contents / "MacOS" / program, os.X_OK):
            faults.append(f"MacOS/{program} cannot be run")
        elif not (contents / "MacOS" / program).read_bytes().startswith(macho.THIN):
            faults.append(f"MacOS/{program} is not a Mach-O binary")
    folders = (contents / "MacOS/python._pth").read_text(encoding="utf-8").split()
    for name in (f"Resources/{info['CFBundleIconFile']}", *(f"MacOS/{f}" for f in folders)):
        if not (contents / name).exists():
            faults.append(f"{name} is missing")
    for link in filter(Path.is_symlink, contents.rglob("*")):
        if not (link.exists() and link.resolve().is_relative_to(contents)):
            faults.append(f"{link.relative_to(contents)} leads out of the bundle")
    native = binaries.binaries_in(contents)
    for path in native:
        if fault := macho.fault(path.read_bytes()) or _missing_library(path, contents):
            faults.append(f"{path.relative_to(contents)} {fault}")
    if faults:
        raise BuildError("\n  ".join([f"{app.name} would not run:", *faults]))
    return len(native)


def _missing_library(path: Path, contents: Path) -> str | None:
    """Looks where Apple's loader would: along the binary's own search path, then Python's."""
    binary, python = path.read_bytes(), contents / "MacOS/python"
    folders = [
        folder.replace("@loader_path", str(loader.parent))
        for loader, data in ((path, binary), (python, python.read_bytes()))
        for folder in macho.search_folders(data)
    ]
    for library in macho.libraries(binary):
        place = library.replace("@loader_path", str(path.parent))
        places = [Path(place.replace("@rpath", folder)) for folder in [*folders, "@rpath"]]
        if library.startswith("@") and not any(map(Path.exists, places)):
            return f"loads {library}, which is not in the bundle"
    return None


def sign_bundle(app: Path, command: str | None) -> None:
    """From the inside out. Without a command the signature is ad hoc, which still seals it."""
    options: list[str | Path] = []
    if command:
        options += ["--options", "runtime"]
        signing.sign(command, binaries.binaries_in(app / "Contents/Resources"), *options)
        options += ["--entitlements", PACKAGING / "macos/entitlements.plist"]
    for path in (app / "Contents/MacOS/python", app):
        signing.sign(command or _AD_HOC, [path], *options, "--identifier", IDENTIFIER)


def build_launcher(path: Path) -> None:
    """macOS grants access to Documents and the like only to an app that starts as a binary."""
    flags: list[str | Path] = ["-target", "arm64-apple-macos14", "-Os", "-Wall", "-Werror"]
    if HOST is not MACOS:  # Apple's SDK is not here, and the linker signs the result ad hoc.
        flags += ["-nostdlib", "-fno-stack-protector", "-fuse-ld=lld"]
        flags += ["-Wl,-platform_version,macos,14.0,14.0", PACKAGING / "macos/libSystem.tbd"]
    path.parent.mkdir(parents=True, exist_ok=True)
    run("clang", *flags, PACKAGING / "macos/launcher.c", "-o", path)
