"""Stand-ins for the parts of Windows 10 that wine 8 lacks. They are never shipped."""

import re
import shutil

from installers import binaries, conda
from installers.tools import CACHE, PACKAGING, fresh, run, write
from installers.windows import MINGW

LIBRARIES = CACHE / "wine"
# Without propsys, Python does not load its WMI module, which would abort. Without the debugger,
# a crash ends the program instead of hanging it.
OVERRIDES = "mscoree,mshtml,winedbg.exe,winemenubuilder.exe,propsys=;mscms=n"
_ICU = "78"


def build_missing_libraries() -> None:
    (icu,) = conda.fetch("win-64", conda.lock_of("wine"))
    fresh(LIBRARIES)
    for name in (f"icuuc{_ICU}.dll", f"icudt{_ICU}.dll"):
        shutil.copy(icu.folder / "Library/bin" / name, LIBRARIES)
    # Windows' own ICU has the same functions, without the version in their names.
    exports = binaries.headers_of(LIBRARIES / f"icuuc{_ICU}.dll")
    converters = sorted(set(re.findall(rf"(?i)\b(ucnv_\w+)_{_ICU}\b", exports)))
    colours = "OpenColorProfileW CloseColorProfile GetColorProfileFromHandle WcsCreateIccProfile"
    for library, functions in {
        "icuuc": [f"{name} = icuuc{_ICU}.{name}_{_ICU}" for name in converters],
        "mscms": [f"{name} = fail" for name in colours.split()],
        "bcryptprimitives": ["ProcessPrng"],
    }.items():
        definition = LIBRARIES / f"{library}.def"
        write(definition, "\n".join(["EXPORTS", *functions, ""]))
        source = PACKAGING / "windows/wine.c"
        run(f"{MINGW}gcc", "-shared", source, definition, "-o", definition.with_suffix(".dll"))
